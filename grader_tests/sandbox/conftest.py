import pytest

from grader_tests.sandbox.systems import REAL


@pytest.fixture(scope="session")
def unconfined():
    with REAL.engine(policy=None) as executor:
        yield executor
