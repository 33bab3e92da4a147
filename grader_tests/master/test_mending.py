"""A slip in a marker, or a kernel that only the settings name, does not stop the grading."""

import json
from textwrap import indent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader_tests.batches import Batch
from grader_tests.courses import answer, block, check, code, hidden
from nbcloze.commands.release import release
from nbcloze.errors import MasterError
from nbcloze.master.delimiters import Delimiters
from nbcloze.master.mending import mended
from nbcloze.master.model import check_cell, cloze_of

MARKERS = Delimiters()
CELLS = {
    "double": "def double(n):\n" + indent(block("return 2 * n  # SECRET"), "    "),
    "double_test": "start = double(1)\n" + hidden("assert double(4) == 8  # SECRET") + "\nend = 1",
    "half": block("half = start / 2 * end  # BLANK: 2\n# WRONG: 'SECRET'"),
    "half_test": hidden("assert half == 1  # SECRET"),
}


def master(**changed):
    sources = CELLS | changed
    return [(check if "test" in name else answer)(name, text) for name, text in sources.items()]


@pytest.mark.parametrize(
    ("cell", "old", "new"),
    [
        ("double", "END SOLUTION", "END SOLUTION\n### END SOLUTION"),
        ("double", "BEGIN SOLUTION", "BEGIN SOLUTON"),
        ("double", "    ### BEGIN SOLUTION\n", ""),
        ("double_test", "### BEGIN HIDDEN TESTS\n", ""),
        ("double_test", "### END HIDDEN TESTS\n", ""),
        ("double_test", "HIDDEN TESTS", "SOLUTION"),
    ],
)
def test_a_slip_is_mended_to_the_cell_that_was_released(workspace, cell, old, new):
    workspace.write_master(master())
    release(workspace.assignment(), None)
    (sound,) = workspace.assignment().masters
    workspace.write_master(master(**{cell: CELLS[cell].replace(old, new)}))
    (slipped,) = workspace.assignment().masters
    assert [each.source for each in slipped.cells] == [each.source for each in sound.cells]
    assert slipped.release == sound.release
    with pytest.raises(MasterError, match=f"cell '{cell}', line"):
        release(workspace.assignment(), None)


def test_slips_change_no_score_and_show_no_secret_even_with_no_release(workspace, caplog):
    workspace.write_master(master())
    class_ = {"right": workspace.work(), "wrong": workspace.work(half="half = 3")}
    class_["unreadable"] = ""  # whose page is made of the master's cells alone
    for cell in class_["right"]["cells"] + class_["wrong"]["cells"]:
        cell["source"] = cell["source"].replace("  # SECRET", "")
    slips = {
        "double": CELLS["double"].replace("BEGIN SOLUTION", "BEGIN SOLUTON"),
        "half": CELLS["half"].replace("BLANK: 2", "BLANK: 7"),
        "half_test": CELLS["half_test"].replace("### BEGIN HIDDEN TESTS", ""),
    }
    workspace.write_master([*master(**slips), code(block("untyped = 'SECRET'"))])
    batch = Batch.grade(workspace, class_)
    assert (batch.statuses["right"].score, batch.statuses["wrong"].score) == (2, 1)
    assert not any("SECRET" in batch.html(student) for student in class_)
    assert "cell 'half', line 2: the blank '7' is not on this line" in caplog.text


LINES = [
    *("### BEGIN SOLUTION", "### END SOLUTION", "### BEGIN HIDDEN TESTS", "### END HIDDEN TESTS"),
    *("### END SOLUTON", "shown = 1", "x = 77  # BLANK: 77", "x = 77  # BLANK: 8", "# WRONG: 77"),
    *("# WORNG: 4", "import nbcloze", ""),
]


@settings(max_examples=150, deadline=None, database=None, derandomize=True)
@given(st.sampled_from([answer, check]), st.lists(st.sampled_from(LINES)))
def test_any_cell_is_mended_and_an_answer_keeps_its_code_and_its_secrets(kind, lines):
    cell = kind("q", "\n".join(lines))
    cell.source = mended(cell, MARKERS, ["shown = 1"])
    check_cell(cell, MARKERS)
    if kind is answer:
        cloze = cloze_of(cell, MARKERS)
        assert "77" not in cloze.release("pass")
        assert cloze.fill().count("x = 77") == sum(line.startswith("x") for line in lines)


def test_a_block_left_open_does_not_swallow_the_given_lines_before_the_next():
    cell = answer("q", f"### BEGIN SOLUTION\na = 1\nshown = 2\n{block('b = 3')}")
    cell.source = mended(cell, MARKERS, ["shown = 2"])
    assert cloze_of(cell, MARKERS).release("pass") == "pass\nshown = 2\npass"


def test_an_answer_with_a_blank_but_no_block_stays_wholly_secret():
    cell = answer("q", "secret = 1\nx = 3  # BLANK: 3")
    cell.source = mended(cell, MARKERS, [])
    assert cloze_of(cell, MARKERS).release("pass") == "pass\nx = ___"


def test_the_kernel_in_the_settings_overrides_the_masters(small):
    before = small.assignment().fingerprint
    small.configure("c.Execute.kernel_name = 'python3'")
    assert small.assignment().fingerprint == before  # it is the master's own
    path = small.root / "source/hw/hw.ipynb"
    path.write_text(path.read_text().replace('"python3"', '"conda-env-lab-py"'))
    assert Batch.grade(small, {"ada": small.work()}).statuses["ada"].score == 5
    assert "conda-env-lab-py" in json.dumps(small.assignment().masters[0].release)
