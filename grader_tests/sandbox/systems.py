"""This machine as it is, and imitations of others, made by leaving some of its features unused."""

import os
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest

from grader_tests.execution.running import engine, pretending
from nbcloze.limits import Limits
from nbcloze.sandbox import landlock, ways
from nbcloze.sandbox.ways import Method, Way

PATIENT = Limits(cell_seconds=300)  # these tests also run in an emulator
NO_NAMESPACES = """
from nbcloze.sandbox import namespaces
def refuse(**options): raise PermissionError
namespaces.enter = refuse
"""
NO_SUPERVISOR = """
from nbcloze.sandbox import referrals
referrals.hand_over = lambda *arguments: False
"""


@dataclass(frozen=True)
class System:
    """With no `way`, the engine chooses. The template runs `startup` first."""

    way: Way | None = None
    startup: str = ""

    @contextmanager
    def engine(self, preload=(), environment=(), **settings):
        if self.way and self.way.abi > landlock.usable_version():
            pytest.skip("this Linux is older than the one to imitate")
        if self.way and self.way.has_own_user and os.geteuid() != 0:
            pytest.skip("only root can change its user id")
        candidates = [self.way] if self.way else ways.candidates()
        with tempfile.TemporaryDirectory() as folder:
            variables = pretending(Path(folder), self.startup) if self.startup else {}
            settings |= {"environment": variables | dict(environment), "limits": PATIENT}
            with ExitStack() as stack:
                with mock.patch.object(ways, "candidates", return_value=candidates):
                    executor = stack.enter_context(engine(preload, **settings))
                yield executor


REAL = System()
OLDEST = System(Way(Method.LANDLOCK, 1), NO_NAMESPACES)
UNSUPERVISED = System(Way(Method.LANDLOCK, 1), NO_NAMESPACES + NO_SUPERVISOR)
# Each of these versions changes what the sandbox does.
SYSTEMS = {
    "real": REAL,
    "imitated ABI 1, no namespaces": OLDEST,
    "imitated ABI 3": System(Way(Method.LANDLOCK, 3)),
    "imitated ABI 5": System(Way(Method.LANDLOCK, 5)),
    "imitated ABI 6": System(Way(Method.LANDLOCK, 6)),
    "imitated user ids": System(Way(Method.USER_ID)),
    "imitated namespaces": System(Way(Method.NAMESPACES)),
    "imitated ABI 1, no supervisor": UNSUPERVISED,
}


def on_systems(*words):
    """Run a test on the real system and on the imitations whose names hold one of `words`."""
    names = [name for name in SYSTEMS if name == "real" or any(word in name for word in words)]
    return pytest.mark.parametrize("system", [SYSTEMS[name] for name in names], ids=names)
