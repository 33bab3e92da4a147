"""All that runs beside student code: the template, confinement and the sending half of tests."""
