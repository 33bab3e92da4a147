"""Ways in which nbgrader courses write tests, graded by nbgrader itself and by nbcloze."""

import json
import shutil
from contextlib import closing
from functools import cache
from pathlib import Path

import nbgrader
import pytest

from grader_tests.courses import Workspace, cell_of, text
from grader_tests.idioms import files, frameworks, magics, plain, science, scoring
from grader_tests.nbgrader_plugin.stock import call, entries
from nbcloze.commands.grade import grade
from nbcloze.commands.release import release
from nbcloze.course.executors import student_executor
from nbcloze.errors import MasterError

# nbgrader's own gradebook code gives these.
pytestmark = pytest.mark.filterwarnings("ignore:Object of type .* not in session")

THEMES = plain, frameworks, magics, scoring, science, files
# Each notebook is an assignment of its own, and is graded when a test first asks for it.
NOTEBOOKS = {name: idioms for theme in THEMES for name, idioms in theme.NOTEBOOKS.items()}
CASES = [(name, idiom) for name, idioms in NOTEBOOKS.items() for idiom in idioms]
STUDENTS = "right", "wrong"
AUTOTESTS = Path(nbgrader.__file__).parent / "docs/source/user_guide/autotests.yml"


def new_course(root, *, stock):
    course = Workspace(root)
    if stock:
        (root / "nbgrader_config.py").write_text("")
    editable = {
        name: [file for idiom in idioms for file in idiom.editable]
        for name, idioms in NOTEBOOKS.items()
    }
    course.configure(f"c.Autograde.exclude_overwriting = {editable}")
    shutil.copy(AUTOTESTS, root)
    return course


def write_source(course, name):
    cells = []
    for idiom in NOTEBOOKS[name]:
        cells.append(text(f"## {idiom.name.replace('_', ' ')}"))
        cells += [cell.node(grade_id) for grade_id, cell in idiom.cells.items()]
    folder = course.write_master(cells, name).parent
    for idiom in NOTEBOOKS[name]:
        for file, content in idiom.files.items():
            (folder / file).parent.mkdir(exist_ok=True)
            (folder / file).write_text(content)


def submit(course, name, released):
    """Each student hands back the released folder, with their answers in it."""
    for at, student in enumerate(STUDENTS):
        shutil.copytree(released, course.root / "submitted" / student / name)
        work = json.loads((released / f"{name}.ipynb").read_text())
        for idiom in NOTEBOOKS[name]:
            for grade_id, cell in idiom.cells.items():
                if cell.work:
                    cell_of(work, grade_id)["source"] = cell.work[at]
            for file, versions in idiom.handed_in.items():
                course.submit(student, versions[at], name, file)
        course.submit(student, work, name)


def grade_with_nbgrader(course, name):
    write_source(course, name)
    with pytest.MonkeyPatch.context() as patch:
        # A kernel that sees this leaves out what its subprocesses print.
        patch.delenv("PYTEST_CURRENT_TEST")
        call(course.root, "generate_assignment", name)
        submit(course, name, course.root / "release" / name)
        call(course.root, "autograde", name, "*")
    return entries(course, name)


def grade_with_nbcloze(course, name, released):
    """The marks, and the message with which the master was refused, if it was."""
    write_source(course, name)
    submit(course, name, released)
    assignment, refusal = course.assignment(name), ""
    with closing(student_executor(assignment.course)) as executor:
        try:
            release(assignment, lambda: executor)
        except MasterError as error:
            refusal = str(error)
        try:
            grade(assignment, lambda: executor)
        except MasterError as error:
            return {}, str(error)
    return entries(course, name), refusal


def scores(marks, name, idiom):
    """The idiom's total for each student, or "held"."""
    totals = []
    for student in STUDENTS:
        own = [marks[student, name, test] for test in idiom.tests]
        held = any(auto is None or flagged for auto, _, _, flagged in own)
        totals.append("held" if held else round(sum(auto for auto, *_ in own), 4))
    return tuple(totals)


def objections(refusal, name, idiom):
    """The lines of a refusal that name this idiom's tests; all of them if it names no test."""
    lines = refusal.splitlines()
    if not any(repr(test) in refusal for each in NOTEBOOKS[name] for test in each.tests):
        return lines
    return [line.strip() for line in lines if any(repr(test) in line for test in idiom.tests)]


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    stock = new_course(tmp_path_factory.mktemp("nbgrader"), stock=True)
    ours = new_course(tmp_path_factory.mktemp("nbcloze"), stock=False)

    @cache
    def both(name):
        stock_marks = grade_with_nbgrader(stock, name)
        return stock_marks, *grade_with_nbcloze(ours, name, stock.root / "release" / name)

    return both


@pytest.mark.parametrize(("name", "idiom"), CASES, ids=[f"{n}-{i.name}" for n, i in CASES])
def test_an_idiom_scores_as_in_nbgrader(graded, name, idiom):
    stock_marks, marks, refusal = graded(name)
    assert scores(stock_marks, name, idiom) == idiom.stock, "nbgrader's own scores"
    assert marks, refusal
    ours, faults = scores(marks, name, idiom), objections(refusal, name, idiom)
    allowed = [idiom.deserved, *([(idiom.deserved[0], "held")] if idiom.timed else [])]
    assert ours in allowed, f"nbcloze: {ours} {idiom.why}"
    assert faults == []
