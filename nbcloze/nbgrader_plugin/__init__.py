"""The front end behind nbgrader's own commands and formgrader."""
