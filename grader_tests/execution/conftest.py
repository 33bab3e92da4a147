import pytest

from grader_tests.execution.running import engine


@pytest.fixture(scope="session")
def warm():
    """A confined engine with the default limits and no library loaded."""
    with engine() as executor:
        yield executor
