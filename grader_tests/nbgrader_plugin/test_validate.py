"""`nbgrader validate` confines nothing, so it is kept off students' work."""

import json

import pytest
from traitlets.config import Config

from grader_tests.master.samples import cloze_cells
from nbcloze.nbgrader_plugin.validate import may_hold_submissions


def test_the_command_validates_a_master_and_refuses_a_submission(small):
    trace = small.root / "ran"
    leave_trace = f"open({str(trace)!r}, 'w')"
    small.submit("ada", small.work(total=leave_trace))
    small.submit("ada", leave_trace, file="ipykernel_launcher.py")  # a kernel would import it
    notebooks = ("source/hw/hw.ipynb", "submitted/ada/hw/hw.ipynb")
    said = small.run("nbgrader", "validate", *notebooks, expect=1)
    assert "Success! Your notebook passes" in said
    assert "Not validated" in said
    assert "Traceback" not in said
    assert not trace.exists()


def test_a_student_is_told_of_each_empty_blank(workspace):
    workspace.write_master(cloze_cells())
    work = workspace.work(solved=False, why="My own words.", total="total = sum(numbers)")
    (workspace.root / "hw").mkdir()
    (workspace.root / "hw/hw.ipynb").write_text(json.dumps(work))
    said = workspace.run("nbgrader", "validate", "hw/hw.ipynb")
    assert "VALIDATION FAILED ON 2 CELL(S)" in said
    assert "The task in “The mean” has an empty blank" in said
    assert "squares = [___ for each in numbers]" in said


@pytest.mark.parametrize(
    ("started_in", "folder", "refused"),
    [
        ("course", "course/source/hw", False),
        ("course", "course/release/hw", False),
        ("course", "course/hw", False),  # fetched, to try the exchange
        ("course", "course/submitted/ada/hw", True),
        ("course", "course/autograded/ada/hw", True),
        ("course", "course/downloaded", True),
        ("course", "Downloads", True),
        ("course/submitted/ada/hw", "course/submitted/ada/hw", True),
        (".", "course/submitted/ada/hw", True),
        ("student", "student/hw", False),
        ("student", "student", False),
    ],
)
def test_only_the_courses_notebooks_and_a_students_own_are_run(small, started_in, folder, refused):
    home = small.root.parent
    assert may_hold_submissions(home / folder, home / started_in, Config()) is refused


def test_a_student_is_served_where_the_shared_settings_name_the_course(small):
    config = Config({"CourseDirectory": {"root": str(small.root)}})
    home = small.root.parent / "student"
    assert not may_hold_submissions(home / "hw", home, config)
    assert may_hold_submissions(small.root / "submitted/ada/hw", home, config)
