"""What a release refuses, what it lets through, and what students then see."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import nbgrader
import pytest

from grader_tests.batches import Batch
from grader_tests.courses import answer, block, check, code, given, hidden, tagged, text, written
from grader_tests.master.samples import SHIPPED, cloze_cells, master_of, sample
from nbcloze.commands.release import release, release_text
from nbcloze.errors import MasterError
from nbcloze.master.model import GUARD_ID
from nbcloze.master.unfilled_blanks import unfilled_lines

GUIDE = Path(nbgrader.__file__).parent / "docs" / "source" / "user_guide"


def hiding(begin, end):
    return check("q", f"assert x\n{begin}\nassert x == 3\n{end}")


def blanked(*lines):
    return answer("q", block("\n".join(lines)))


@pytest.mark.parametrize(
    ("cell", "line", "problem"),
    [
        (hiding("### BEGIN HIDEN TESTS", "### END HIDDEN TESTS"), 2, "misspelt BEGIN HIDDEN"),
        (hiding("### BEGIN HIDDEN TEST", "### END HIDDEN TEST"), 2, "misspelt"),
        (hiding("# begin hidden tests", "# end hidden tests"), 2, "misspelt"),
        (hiding("# Begin hiden tests", "# End hiden tests"), 2, "misspelt"),
        (hiding("### BEGIN_HIDDEN_TESTS", "### END_HIDDEN_TESTS"), 2, "misspelt"),
        (hiding("### BEGIN\xa0HIDDEN TESTS", "### END\xa0HIDDEN TESTS"), 2, "misspelt"),
        (hiding("### START HIDDEN", "### STOP HIDDEN"), 2, "misspelt"),
        (hiding("### HIDDEN TESTS BEGIN", "### HIDDEN TESTS END"), 2, "misspelt"),
        (hiding("### BEGIN HIDDEN TESTS", ""), 2, "has no END HIDDEN TESTS below"),
        (hiding("", "### END HIDDEN TESTS"), 4, "has no BEGIN HIDDEN TESTS above"),
        (hiding("### BEGIN HIDDEN TESTS", "### BEGIN HIDDEN TESTS"), 4, "again"),
        (hiding("### BEGIN SOLUTION", "### END SOLUTION"), 2, "belongs in an answer cell"),
        (given("q", hidden("assert x == 3")), 1, "tests cell; set the cell's type"),
        (check("q", "from nbcloze import expect"), 1, "move this into the hidden tests"),
        (answer("q", "y = 1\n### BEGIN SOLUTON\nx = 3\n### END SOLUTON"), 2, "misspelt"),
        (answer("q", f"{block('y = 1')}\nx = 3  # BLANK: 3"), 4, "outside a solution block"),
        (answer("q", f"{block('x = 3')}\n# WRONG: 4"), 4, "outside a solution block"),
        (given("q", "x = 3  # BLANK: 3"), 1, "outside a solution block"),
        (blanked("x = 3  # BLANK: 4"), 2, "'4' is not on this line"),
        (blanked("x = 0.3  # BLANK: 3"), 2, "'3' is not on this line"),
        (blanked("y = 1", "x = 3 + 3  # BLANK: 3"), 3, "on this line 2 times"),
        (blanked("x = 3  # BLANK:"), 2, "must be followed by the text"),
        (blanked("x = f(3)  # BLANK: f(3)  # BLANK: 3"), 2, "overlaps another"),
        (blanked("x = 3  # BLNAK: 3"), 2, "misspelt `# BLANK:`"),
        (blanked("x = 3  # blank: 3"), 2, "misspelt `# BLANK:`"),
        (blanked("x = 3  # BLANK 3"), 2, "misspelt `# BLANK:`"),
        (blanked("x = 3  # BLANK: 3", "# WORNG: 4"), 3, "misspelt `# WRONG:`"),
        (blanked("# WRONG: 4", "x = 3  # BLANK: 3"), 2, "must come below"),
        (blanked("x = 3, 4  # BLANK: 3  # BLANK: 4", "# WRONG: 5"), 3, "say which"),
        (blanked("x = 3  # BLANK: 3", "# WRONG 2: 5"), 3, "no blank number 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_refused_with_its_cell_and_line(cell, line, problem):
    with pytest.raises(MasterError, match=f"hw, cell 'q', line {line}: .*{problem}"):
        master_of([text("# Title"), cell])


def test_a_solution_in_a_cell_without_a_type_is_refused_by_its_number():
    with pytest.raises(MasterError, match=r"cell 2, line 1: .*set the cell's type"):
        master_of([text("# Title"), code(block("x = 3"))])


def test_two_cells_with_one_id_are_refused():
    with pytest.raises(MasterError, match="2 cells have the id 'q'"):
        master_of([blanked("x = 3"), check("q", "assert x")])


def test_a_refusal_leaves_the_last_release(small):
    release(small.assignment(), None)
    before = (path := small.root / "release" / "hw" / "hw.ipynb").read_bytes()
    small.write_master([hiding("### BEGIN HIDDEN TESTS", "")])
    with pytest.raises(MasterError):
        release(small.assignment(), None)
    assert path.read_bytes() == before


def test_settings_that_would_release_hidden_tests_are_refused(small):
    small.configure("c.ClearHiddenTests.enabled = False")
    with pytest.raises(MasterError, match="cell 'total_test': a secret would be released"):
        release(small.assignment(), None)


def test_ordinary_text_is_not_taken_for_a_marker():
    prose = [
        "# Solution",
        "## Hidden tests",
        "# Find solution",
        "# Begin evolution",
        "# Start the simulation",
        "# End of the solution is near",
        "# HINT: a blank line is fine",
        "# Blank lines are skipped. Right: go on. Wrong: stop.",
        "# END",
        "# BLACK on white",
    ]
    source = "\n".join(prose)
    cells = [
        text(source),
        code(source),
        answer("q", f"{source}\n{block(source + chr(10) + 'x = 3')}"),
    ]
    master = master_of([*cells, check("t", f"{source}\n{hidden(source)}")])
    assert all(source in cell.released for cell in master.cells)


def test_nothing_secret_is_released():
    solution = blanked(
        "# SECRET remark",
        "x = 'SECRET'  # BLANK: SECRET",
        "# WRONG: SECRET2",
        "# HINT: SECRET",
        "y = 'SECRET'",
    )
    solution.outputs = [nbformat.v4.new_output("stream", text="SECRET")]
    solution.metadata.executionInfo = {"user": "SECRET"}
    essay = written("essay", "SECRET ![](attachment:a.png)")
    essay.attachments = {"a.png": {"image/png": "SECRET"}}
    scheme = "Draw it.\n=== BEGIN MARK SCHEME ===\nSECRET\n=== END MARK SCHEME ==="
    task = tagged(text(scheme), "task", task=True, locked=True, points=1)
    cells = [
        solution,
        check("t", hidden("assert x == 'SECRET'")),
        essay,
        task,
        answer("all", "'SECRET'"),
    ]
    released = release_text(master_of(cells))
    assert "SECRET" not in released
    assert "x = '___'" in released


def test_a_release_is_the_same_each_time_though_the_master_has_no_cell_ids(workspace):
    path = workspace.write_master([*cloze_cells(), text("Twice"), text("Twice")])
    notebook = json.loads(path.read_text()) | {"nbformat_minor": 2}
    for cell in notebook["cells"]:
        del cell["id"]
    path.write_text(json.dumps(notebook))
    first, second = (release_text(workspace.assignment().masters[0]) for _ in range(2))
    assert first == second
    nbformat.validate(json.loads(first))


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_blanks_are_unfilled_as_released_and_filled_as_solved(name):
    for slot in (each for each in sample(name).answers if each.kind == "code"):
        lines = {gap.line for gap in slot.cloze.gaps if gap.is_blank}
        assert len(unfilled_lines(slot.released, slot)) == len(lines)
        assert unfilled_lines(slot.solved, slot) == ()


@pytest.mark.skipif(not GUIDE.is_dir(), reason="this nbgrader was installed without its guide")
def test_nbgraders_own_example_course_is_released_and_graded(workspace):
    for step in ("source", "submitted"):
        shutil.copytree(GUIDE / step, workspace.root / step, dirs_exist_ok=True)
    workspace.configure("c.IncludeHeaderFooter.header = 'source/header.ipynb'")
    release(workspace.assignment("ps1"), None)
    ours = nbformat.read(workspace.root / "release/ps1/problem1.ipynb", 4)
    theirs = nbformat.read(GUIDE / "release/ps1/problem1.ipynb", 4)
    assert [cell.source for cell in ours.cells] == [cell.source for cell in theirs.cells]
    statuses = Batch.grade(workspace, {}, "ps1").statuses
    assert {student: each.score for student, each in statuses.items()} == {
        "bitdiddle": 1.5,
        "hacker": 3,
    }


# Students' own IPython: the cells come in as JSON, and what each raised goes out.
IN_IPYTHON = """
import json, sys
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

sys.modules["nbcloze"] = None
shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
results = [shell.run_cell(cell) for cell in json.load(sys.stdin)]
errors = [each.error_before_exec or each.error_in_exec for each in results]
print("\\n", json.dumps([error and f"{type(error).__name__}: {error}" for error in errors]))
"""
KINDS = {
    "value": "x = 3  # BLANK: 3",
    "argument": "x = round(2.5, ndigits=1)  # BLANK: 1",
    "keyword": "x = round(2.5, ndigits=1)  # BLANK: ndigits",
    "method": "x = 'a'.upper()  # BLANK: upper",
    "operator": "x = 2 * 3  # BLANK: *",
    "target": "x = 3  # BLANK: x",
    "module": "import math  # BLANK: math",
    "string": "x = dict(hue='species')  # BLANK: species",
    "in_string": 'x = str("it\'s a red # one")  # BLANK: red',
    "f_string": "x = f'{len([])} items'  # BLANK: len([])",
    "after_escape": "x = ('\\'', 3, '')  # BLANK: 3",
    "in_long_string": 'x = """SELECT name  # BLANK: name',
}
INNOCENT = [
    "# Replace ___ below\nx = 1  # not ___",
    "print('___', \"a ___ b\", '_' * 3, '__________')",
    'def f():\n    """Fill in ___.\n\n    ___\n    """',
    "a___b = __ = ____ = 1",
]


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """The master, and the error that each cell raises once the guard has been run, twice."""
    tail = {"in_long_string": '\nFROM birds"""'}
    note = '"""Fill in each ___ here."""\n'
    master = master_of(
        [answer(k, note + block(line) + tail.get(k, "")) for k, line in KINDS.items()]
    )
    assert master.cells[0].id == GUARD_ID
    cells = [master.release["cells"][0]["source"]] * 2 + INNOCENT
    cells += [source for slot in master.answers for source in (slot.released, slot.solved)]
    done = subprocess.run(
        [sys.executable, "-c", IN_IPYTHON],
        input=json.dumps(cells),
        env={"IPYTHONDIR": str(tmp_path_factory.mktemp("ipython"))},
        capture_output=True,
        text=True,
        check=True,
    )
    return master, dict(zip(cells, json.loads(done.stdout.splitlines()[-1]), strict=True))


@pytest.mark.parametrize("kind", KINDS)
def test_the_guard_and_the_grader_both_know_an_unfilled_blank(guarded, kind):
    master, errors = guarded
    slot = next(each for each in master.answers if each.grade_id == kind)
    assert errors[slot.released].startswith("Unfinished: Fill in each blank")
    assert errors[slot.solved] is None
    assert (unfilled_lines(slot.released, slot), unfilled_lines(slot.solved, slot)) == ((2,), ())


def test_the_guard_lets_other_underscores_and_itself_run(guarded):
    master, errors = guarded
    guard = master.release["cells"][0]["source"]
    assert [errors[cell] for cell in (guard, *INNOCENT)] == [None] * 5
