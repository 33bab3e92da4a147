"""nbgrader's own commands and formgrader, as a second front end to the same jobs."""
