"""`nbcloze doctor`, and the commands that must work where nothing can be confined."""

from contextlib import closing
from types import SimpleNamespace

import pytest

from grader_tests.courses import given, small_master
from nbcloze.commands.doctor import examine
from nbcloze.commands.release import release
from nbcloze.course.executors import master_executor, student_executor
from nbcloze.errors import ExecutionError
from nbcloze.sandbox import confine

IMPORTS = """
import json, helper, written, numpy.linalg
from made_up_library.part import thing
try:
    import google.colab
except ImportError:
    pass
"""


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(confine, "sys", SimpleNamespace(platform="win32"))


def test_it_names_the_confinement_and_each_library_that_is_lacking(small):
    cells = [given("script", "%%writefile written.py\nx = 1"), given("imports", IMPORTS)]
    small.write_master([*cells, *small_master()], name="a")
    (small.root / "source/a/helper.py").touch()
    printed = small.run("nbcloze", "doctor", expect=1)
    assert "which passed the self-test" in printed
    assert "Problem: a needs made_up_library, numpy, and lacks made_up_library." in printed
    assert "-m pip install made_up_library`" in printed
    assert "can grade" not in printed


def test_outside_a_course_it_examines_the_machine():
    findings = list(examine(None))
    assert "which passed the self-test" in findings[1].text
    assert not any(finding.is_problem for finding in findings)


def test_on_windows_it_points_to_wsl2(windows):
    [problem] = [finding for finding in examine(None) if finding.is_problem]
    assert "wsl --install" in problem.text


def test_on_windows_a_master_is_run_and_released_but_student_code_is_refused(small, windows):
    assignment = small.assignment("hw")
    with closing(master_executor(assignment.course)) as executor:
        release(assignment, lambda: executor)
    assert (small.root / "release/hw/hw.ipynb").exists()
    with pytest.raises(ExecutionError, match="wsl --install"):
        student_executor(assignment.course)
