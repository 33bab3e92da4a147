"""A mark scheme in a written answer: staff read it, and students never do."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader_tests.courses import answer, block, code, tagged, text, written
from grader_tests.master.samples import master_of
from nbcloze.audit.leaks import leaks
from nbcloze.commands.release import release, release_text
from nbcloze.errors import MasterError
from nbcloze.master.delimiters import Delimiters
from nbcloze.master.mark_schemes import read_scheme, without_scheme

REGION = Delimiters().scheme


def scheme(*lines, sign="==="):
    return "\n".join([f"{sign} BEGIN MARK SCHEME", *lines, f"{sign} END MARK SCHEME"])


SECRET = scheme("- 1 point: SECRET item", "SECRET note")
ESSAYS = [
    f"SECRET answer\n\n{SECRET}",
    f"{SECRET}\nSECRET answer",
    f"Given.\n{block('SECRET answer')}\n{SECRET}",
]


def coded(source):
    return tagged(code(source), "q", grade=True, solution=True, points=2)


@pytest.mark.parametrize(
    "cell",
    [
        *(written("q", essay) for essay in ESSAYS),
        coded(scheme("# - 1: SECRET item", sign="#") + "\n" + block("x = 3  # BLANK: 3")),
    ],
)
def test_it_is_in_neither_the_release_nor_the_model_answer(cell):
    master = master_of([cell])
    (slot,) = master.with_points
    assert "SECRET" not in release_text(master)
    assert "SCHEME" not in release_text(master) + slot.solved
    assert slot.scheme.items == ((1, "SECRET item"),)


@pytest.mark.parametrize("essay", ESSAYS)
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("=== BEGIN MARK SCHEME\n", ""),
        ("\n=== END MARK SCHEME", ""),
        ("MARK SCHEME", "MARK SCHEM"),
        ("MARK SCHEME", "MARKING SCHEME"),
        ("MARK SCHEME", "marking scheme"),
    ],
)
def test_a_slip_is_refused_and_shows_students_nothing_in_grading(workspace, essay, old, new):
    workspace.write_master([written("q", essay)])
    release(workspace.assignment(), None)
    workspace.write_master([written("q", essay.replace(old, new))])
    with pytest.raises(MasterError, match="MARK SCHEME"):
        release(workspace.assignment(), None)
    assert "SECRET" not in release_text(workspace.assignment().masters[0])


@pytest.mark.parametrize("cell", [text(SECRET), answer("q", scheme("# SECRET", sign="#"))])
def test_it_is_refused_where_staff_mark_nothing(cell):
    with pytest.raises(MasterError, match="belongs in a Manually graded answer or task cell"):
        master_of([cell])


def test_the_audit_finds_a_line_of_it_in_the_release():
    line = "Says that the test set leaks into training"
    essay = written("q", "Because.\n" + scheme("Be kind.", f"- 1 point: {line}"))
    assert not list(leaks(master_of([text("Be kind."), essay])))
    ((cell, number, finding),) = leaks(master_of([text(f"Hint. {line}."), essay]))
    assert (cell.grade_id, number, "mark scheme" in finding) == ("q", 4, True)


def test_items_are_told_from_notes():
    lines = ["Accept any of:", "- 2 points: One", "  and more", "* −.5: Two: b", "- 3 is no item"]
    found = read_scheme(scheme(*lines), REGION, is_code=False)
    assert found.items == ((2, "One and more"), (-0.5, "Two: b"))
    assert found.notes == "Accept any of:\n- 3 is no item"


@given(st.lists(st.text("-+*1.: a#", max_size=12), max_size=6), st.booleans())
def test_any_lines_are_read_and_all_are_removed(lines, is_code):
    source = f"before\n{scheme(*lines)}\nafter"
    assert len(read_scheme(source, REGION, is_code=is_code).lines) == len(lines)
    assert without_scheme(source, REGION) == "before\nafter"
