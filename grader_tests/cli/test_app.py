import subprocess
import sys

import pytest

from grader_tests.courses import REPOSITORY, check, small_master
from nbcloze.course.folder import Course
from nbcloze.errors import NbclozeError


def test_help_and_expect_load_no_jupyter_library():
    script = (
        "import sys, nbcloze.cli.app; from nbcloze import expect;"
        "print({'nbgrader', 'nbformat', 'IPython', 'sqlalchemy', 'zmq', 'nbcloze.web'}"
        " & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_grade_and_status_say_who_needs_attention(small):
    small.submit("[bold]fine", small.work(), file="hw (1).ipynb")
    small.submit("broken", "\x1b[2J")
    small.submit("odd", "x", file="\x1b[2J.pdf")
    assert "3 out of date" in small.run("nbcloze", "status")
    for printed in (small.run("nbcloze", "grade", expect=3), small.run("nbcloze", "status")):
        assert "hw: 1 awaiting marks, 2 held; 1 repaired." in printed
        assert "[bold]fine: repaired. The file hw (1).ipynb was graded." in printed
        assert "Held: 1 student: hw.ipynb cannot be graded: it is a script or other text" in printed
        assert "\x1b" not in printed


def test_one_broken_master_does_not_stop_the_other_assignments(small):
    small.write_master(small_master(), name="a")
    small.submit("student", small.work("a"), name="a")
    small.submit("student", small.work())
    small.write_master([check("odd", "assert (")], name="a")
    assert "a, cell 'odd'" in small.run("nbcloze", "grade", expect=1)
    assert small.statuses()["student"].score == 5


def test_without_the_sandbox_student_code_has_the_graders_rights(small):
    (secret := small.root / "secret").write_text("6")
    small.submit("reader", small.work(total=f"total = int(open({str(secret)!r}).read())"))
    small.grade()
    assert small.statuses()["reader"].score == 3
    small.run("nbcloze", "grade", "--force", "--no-sandbox")
    assert small.statuses()["reader"].score == 5


def test_a_mistyped_assignment_gets_a_suggestion(small):
    assert "Did you mean hw?" in small.run("nbcloze", "grade", "hw1", expect=1)


def test_init_ships_the_four_assignments_and_overwrites_nothing(workspace):
    workspace.run("nbcloze", "init", "new")
    names = Course.open(workspace.root / "new/source/kmeans").assignment_names()
    assert names == ["classifiers", "kmeans", "logistic", "penguins"]
    settings = (workspace.root / "new/nbgrader_config.py").read_text()
    assert settings == (REPOSITORY / "nbgrader_config.py").read_text()
    assert "is a course already" in workspace.run("nbcloze", "init", "new", expect=1)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("c.Sandbox.network = yes", r"nbgrader_config.py, line \d+: NameError"),
        ("c.Sandbox.memory = 1", "no setting 'memory'"),
        ("c.Deadlines.due = {'hw2': '2027-03-04 17:00Z'}", "names no assignment"),
    ],
)
def test_a_broken_settings_file_stops_everything(small, settings, cause):
    small.configure(settings)
    with pytest.raises(NbclozeError, match=cause):
        Course.open(small.root)


def test_a_folder_that_is_no_course_says_so(tmp_path):
    with pytest.raises(NbclozeError, match="is not a course"):
        Course.open(tmp_path)
