"""Courses that stock nbgrader made and graded, after the one line is added to their settings."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from threading import Event

import nbformat
import nbgrader
import pytest

from grader_tests.courses import (
    Workspace,
    answer,
    cell_of,
    check,
    given,
    tagged,
    text,
    written,
)
from grader_tests.nbgrader_plugin.stock import call, entries
from nbcloze.commands.release import release
from nbcloze.course.executors import master_executor
from nbcloze.course.status import State
from nbcloze.errors import NbclozeError
from nbcloze.master.preprocessors import run_preprocessor

# nbgrader's own gradebook code gives these.
pytestmark = pytest.mark.filterwarnings("ignore:Object of type .* not in session")

THE_LINE = "import nbcloze; nbcloze.configure(c)"
GUIDE = Path(nbgrader.__file__).parent / "docs" / "source" / "user_guide"
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}

SETTINGS = """
c = get_config()
c.CourseDirectory.course_id = "old101"
c.CourseDirectory.directory_structure = "{nbgrader_step}/{assignment_id}/{student_id}"
c.CourseDirectory.source_directory = "masters"
c.CourseDirectory.release_directory = "handouts"
c.CourseDirectory.submitted_directory = "in"
c.CourseDirectory.autograded_directory = "marked"
c.CourseDirectory.feedback_directory = "out"
c.IncludeHeaderFooter.header = "header.ipynb"
c.IncludeHeaderFooter.footer = "footer.ipynb"
c.ClearSolutions.code_stub = {"python": "pass  # over to you"}
c.ClearSolutions.text_stub = "Write here."
c.ClearSolutions.begin_solution_delimeter = "BEGIN KEY"
c.ClearSolutions.end_solution_delimeter = "END KEY"
c.ClearHiddenTests.begin_test_delimeter = "BEGIN SECRET"
c.ClearHiddenTests.end_test_delimeter = "END SECRET"
c.AssignLatePenalties.plugin_class = "old101_plugins.PointPerDay"
c.GenerateAssignment.preprocessors.append("old101_plugins.Sign")
c.Autograde.sanitize_preprocessors.prepend(["old101_plugins.Respell"])
c.Autograde.autograde_preprocessors.append("old101_plugins.Sign")
"""
PLUGINS = """
from nbgrader.plugins import BasePlugin
from nbgrader.preprocessors import NbGraderPreprocessor

class PointPerDay(BasePlugin):
    def late_submission_penalty(self, student_id, score, total_seconds_late):
        return total_seconds_late // 86400

class Sign(NbGraderPreprocessor):
    def preprocess(self, nb, resources):
        nb.metadata.signed = "{assignment} {student}".format(**resources["nbgrader"])
        return nb, resources

class Respell(NbGraderPreprocessor):
    def preprocess_cell(self, cell, resources, index):
        cell.source = cell.source.replace("totale", "total")
        return cell, resources
"""
MASTER = [
    answer("total", "### BEGIN KEY\ntotal = sum(numbers)\n### END KEY"),
    check("total_test", "assert total > 0\n### BEGIN SECRET\nassert total == 6\n### END SECRET", 2),
    answer("squares", "### BEGIN KEY\nsquares = [n * n for n in numbers]\n### END KEY"),
    check("auto", "### AUTOTEST len(squares)\n### HASHED AUTOTEST squares", 2),
    check("partial", "sum(a == b for a, b in zip(squares, [1, 4, 9]))", 3),
    written("why", points=4),
    tagged(
        text("Tidy up.\n=== BEGIN MARK SCHEME ===\nA point a name.\n=== END MARK SCHEME ==="),
        "style",
        task=True,
        locked=True,
        points=2,
    ),
]
WORK = {
    "ada": {"total": "totale = 6", "squares": "squares = [1, 4, 9]", "why": "Because."},
    "ben": {"total": "total = 5", "squares": "squares = [1, 4, 6]", "why": "No idea."},
    "cat": {},
}


def write_notebook(path, cells, kernel=KERNEL):
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


def stock_course(root, settings):
    course = Workspace(root)
    (root / "nbgrader_config.py").write_text(settings)
    return course


def sources(path):
    return [cell.source for cell in nbformat.read(path, 4).cells]


def totals(course, name="hw"):
    with course.gradebook() as book:
        return {
            each.student_id: (each.score, each.late_submission_penalty, each.extension)
            for each in book.assignment_submissions(name)
        }


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """Released, graded and marked by nbgrader alone."""
    course = stock_course(root := tmp_path_factory.mktemp("old101"), SETTINGS)
    (root / "old101_plugins.py").write_text(PLUGINS)
    shutil.copy(GUIDE / "autotests.yml", root)
    write_notebook(root / "header.ipynb", [text("# Old 101"), given("n", "numbers = [1, 2, 3]")])
    write_notebook(root / "footer.ipynb", [text("That is all.")])
    write_notebook(root / "masters/hw/hw.ipynb", MASTER)
    call(root, "generate_assignment", "hw")

    for student, answers in WORK.items():
        notebook = json.loads((root / "handouts/hw/hw.ipynb").read_text())
        for grade_id, source in answers.items():
            cell_of(notebook, grade_id)["source"] = source
        course.submit(student, notebook)
        course.submit(student, "2027-03-07 18:00:00 UTC", file="timestamp.txt")
    with course.gradebook() as book:
        book.update_or_create_assignment("hw", duedate="2027-03-04 17:00:00 UTC")
        book.update_or_create_student("ada", first_name="Ada", last_name="Lovelace")
        book.add_submission("hw", "ada", extension=timedelta(days=2))
    for student in WORK:
        call(root, "autograde", "hw", student)
    course.mark("ada", "why", 3, "Say *why*.")
    course.mark("ada", "style", 2, "Very tidy.")
    with course.gradebook() as book:
        book.find_grade("total_test", "hw", "hw", "ada").extra_credit = 0.5
        book.db.commit()
    return course


@pytest.fixture(scope="module")
def moved(old, tmp_path_factory):
    course = Workspace(tmp_path_factory.mktemp("moved"))
    shutil.copytree(old.root, course.root, dirs_exist_ok=True)
    course.configure(THE_LINE)
    course.grade()
    return course


def test_scores_marks_and_extra_credit_are_kept(old, moved):
    assert entries(moved) == entries(old)
    assert entries(moved)["ben", "hw", "partial"][0] == 2
    assert entries(moved)["ada", "hw", "total_test"] == (2, None, 0.5, False)


def test_the_due_date_extension_and_late_plugin_still_apply(old, moved):
    assert totals(moved) == totals(old)
    assert totals(moved)["ada"] == (12.5, 1, timedelta(days=2))
    assert moved.statuses()["ada"].score == 11.5


def test_clean_work_is_neither_repaired_nor_held(moved):
    statuses = moved.statuses()
    assert [each.state for each in statuses.values()] == [State.GRADED, *[State.AWAITING] * 2]
    assert [[*each.repairs, *each.attention] for each in statuses.values()] == [[], [], []]
    assert not (moved.root / "attempts").exists()


def test_the_page_has_the_old_comments_and_no_secret(moved):
    page = (moved.root / "out/hw/ada/hw.html").read_text()
    for shown in ("Ada Lovelace", "Say <em>why</em>.", "Very tidy.", "Old 101", "That is all."):
        assert shown in page
    assert "A point a name" not in page
    assert "SECRET" not in page


def test_the_courses_own_steps_run_before_and_after_grading(moved):
    graded = json.loads((moved.root / "marked/hw/ada/hw.ipynb").read_text())
    assert cell_of(graded, "total")["source"] == "total = 6"
    assert graded["metadata"]["signed"] == "hw ada"


def test_a_step_that_remembers_its_student_is_not_shared_between_two():
    ada_is_inside, ada_may_leave, ben_has_come = Event(), Event(), Event()

    class Remembering:
        def __call__(self, notebook, resources):
            self.student = resources["student"]
            if self.student == "ada":
                ada_is_inside.set()
                ada_may_leave.wait(120)
            return self.student, resources

    def run(student):
        if student == "ben":
            ben_has_come.set()
        return run_preprocessor(step, None, {"student": student}, NbclozeError)[0]

    step = Remembering()
    with ThreadPoolExecutor(2) as pool:
        ada = pool.submit(run, "ada")
        ada.add_done_callback(lambda _: ada_is_inside.set())  # so that an error shows at once
        assert ada_is_inside.wait(120)
        ben = pool.submit(run, "ben")
        assert ben_has_come.wait(120)
        wait([ben], timeout=1)  # no event says that he is kept out; if he is let in, this ends
        ada_may_leave.set()
        assert (ada.result(), ben.result()) == ("ada", "ben")


def test_the_release_reads_as_before(old, moved):
    call(moved.root, "generate_assignment", "hw")
    handout = "handouts/hw/hw.ipynb"
    assert sources(moved.root / handout) == sources(old.root / handout)
    assert {"pass  # over to you", "Write here."} <= set(sources(moved.root / handout))
    assert nbformat.read(moved.root / handout, 4).metadata.signed == "hw ."
    assert entries(moved) == entries(old)


def test_nbgrader_can_take_the_course_back(old, moved, workspace):
    shutil.copytree(moved.root, workspace.root, dirs_exist_ok=True)
    (workspace.root / "nbgrader_config.py").write_text(SETTINGS)
    call(workspace.root, "autograde", "hw", "ada")
    assert totals(workspace) == totals(old)


def test_nbgraders_quickstart_course_gets_the_same_scores(tmp_path):
    course = stock_course(tmp_path, 'c.IncludeHeaderFooter.header = "source/header.ipynb"')
    left_out = shutil.ignore_patterns("*.html", "ps1_autotest")  # as `nbgrader quickstart` does
    for folder in ("source", "submitted"):
        shutil.copytree(GUIDE / folder, tmp_path / folder, ignore=left_out, dirs_exist_ok=True)
    call(tmp_path, "generate_assignment", "ps1")
    call(tmp_path, "autograde", "ps1", "*")
    before = entries(course, "ps1")
    handouts = {path: sources(path) for path in tmp_path.glob("release/ps1/*.ipynb")}
    assert len(handouts) == 2

    course.configure(THE_LINE)
    call(tmp_path, "generate_assignment", "ps1")
    assert course.grade("ps1").graded == 2
    # He left this cell alone but added others, and the answer could be in one of those.
    doubtful = "bitdiddle", "problem1", "sum_of_squares_application"
    assert before[doubtful][0] == 0
    assert entries(course, "ps1") == before | {doubtful: (None, None, None, True)}
    assert {path: sources(path) for path in handouts} == handouts


@pytest.mark.filterwarnings("ignore:Passing unrecognized arguments")  # in its kernel.json
def test_a_kernel_that_is_not_python_is_released_and_graded_confined(workspace):
    kernel = {"name": "calysto_scheme", "display_name": "Scheme", "language": "scheme"}
    workspace.configure('c.ClearSolutions.code_stub = {"scheme": ";; YOUR CODE HERE"}')
    master = workspace.root / "source/hw/hw.ipynb"
    test = """
        ;; BEGIN HIDDEN TESTS
        (if (= (square 3) 9) 'passed (error 'square "is wrong"))
        ;; END HIDDEN TESTS
    """
    cells = [
        answer("square", ";; BEGIN SOLUTION\n(define (square x) (* x x))\n;; END SOLUTION"),
        check("square_test", test, 2),
    ]
    write_notebook(master, cells, kernel)
    assignment = workspace.assignment()
    with closing(master_executor(assignment.course)) as engine:
        release(assignment, lambda: engine)
    assert sources(workspace.root / "release/hw/hw.ipynb") == [";; YOUR CODE HERE", ""]

    workspace.submit("right", workspace.work())
    workspace.submit("wrong", workspace.work(square="(define (square x) (+ x x))"))
    workspace.submit("prying", workspace.work(square=f'(load "{master}")'))
    scores = {each.student.id: each.score for each in workspace.grade().statuses}
    assert scores == {"right": 2, "wrong": 0, "prying": 0}
    assert "Permission denied" in workspace.page("prying")
