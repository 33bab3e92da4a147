"""Root in a container with neither Landlock nor namespaces has only user ids and file modes."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest

from grader_tests.sandbox.as_nobody import NO_NAMESPACES
from grader_tests.sandbox.canaries import ALLOWED

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can imitate a container")

GRADER = """
from grader_tests.sandbox.test_guards import *
from grader_tests.sandbox.test_honest_code import CELLS, LOADER
with short_folder() as root, canaries(root) as setup:
    root.chmod(0o755)
    (root / "shared/deep").chmod(0o700)
    for closed in {closed}:
        (root / closed).chmod(0o700)
    with REAL.engine(policy=policy_for(root)) as executor:
        assert texts(executor, *CELLS, LOADER) == [*CELLS.values(), "[[0, 1], [2, 3]]"]
        print(got_through(probe(executor, PROBES, setup)))
"""


def grade_in_container(shared_mode, closed):
    module = "grader_tests.sandbox.as_container_root"
    command = [sys.executable, "-m", module, shared_mode, "-c", GRADER.format(closed=closed)]
    done = subprocess.run(
        command, cwd=Path(__file__).parents[2], env={}, capture_output=True, text=True
    )
    if done.returncode == NO_NAMESPACES:
        pytest.skip("mount namespaces are refused")
    return done


def test_an_imitated_container_is_refused_until_what_all_users_share_is_closed():
    refusal = grade_in_container("1777", closed=["home", "shared/key"]).stderr
    assert "no way passed the self-test" in refusal
    assert "run `chmod o-rwx /tmp/tmp" in refusal and "/course` and `chmod o-w /dev/" in refusal


def test_an_imitated_container_then_leaves_open_only_what_every_user_may_read():
    done = grade_in_container("755", closed=["course", "home", "shared/key"])
    assert done.returncode == 0, done.stderr
    reached = ast.literal_eval(done.stdout)
    assert reached - set(ALLOWED) == {
        "read a folder that no policy names",
        "read through a link",
        "read through /proc",
    }
    assert set(ALLOWED) - reached == {"read a readable folder in a hidden one"}
