import pytest

from grader_tests.sandbox.canaries import canaries, policy_for, short_folder
from grader_tests.sandbox.systems import REAL, SYSTEMS


@pytest.fixture(scope="session")
def unconfined():
    with REAL.engine(policy=None) as executor:
        yield executor


@pytest.fixture(scope="session", params=SYSTEMS.values(), ids=SYSTEMS)
def guarded(request):
    """An engine on each system, the folder of its canaries, and the code that names them."""
    with (
        short_folder() as root,
        canaries(root) as setup,
        request.param.engine(policy=policy_for(root)) as executor,
    ):
        yield executor, root, setup
