import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from grader_tests.sandbox import as_nobody

HERE = Path(__file__).parent


@pytest.mark.skipif(os.geteuid() != 0, reason="the whole suite is running as an ordinary user")
def test_the_sandbox_holds_for_an_imitated_ordinary_user_too():
    clearing_up = HERE.parent / "execution/test_clearing_up.py"
    tests = [
        HERE / "test_guards.py",
        f"{HERE}/test_honest_code.py::test_processes_and_scripts_work",
        f"{clearing_up}::test_a_finished_program_leaves_no_process_or_file",
    ]
    options = ["-q", "--tb=short", "-p", "no:cacheprovider", f"--confcutdir={HERE}"]
    options += ["-k", "not ABI"]
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        os.chown(home, as_nobody.NOBODY, as_nobody.NOBODY)
        done = subprocess.run(
            [sys.executable, as_nobody.__file__, "-m", "pytest", *options, *tests],
            cwd=HERE.parent.parent,
            env={"HOME": home, "TMPDIR": home, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
            capture_output=True,
            text=True,
        )
    if done.returncode == as_nobody.NO_NAMESPACES:
        pytest.skip("only root can reach this Python, and mount namespaces are refused")
    assert done.returncode == 0, done.stdout + done.stderr
