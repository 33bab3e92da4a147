"""The TA's commands that face the LMS."""


def collect() -> None:
    """Put an LMS download into submitted/."""


def export() -> None:
    """Write grades or feedback for the LMS."""
