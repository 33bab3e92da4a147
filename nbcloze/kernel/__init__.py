"""All that runs beside student code: the fork server, the shell and the sending half of tests."""
