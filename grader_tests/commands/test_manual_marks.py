"""What staff entered is never deleted, and never stands unflagged on something else."""

import shutil

import nbformat
import pytest

from grader_tests.courses import answer, block, cell_of, check, small_master, tagged, written
from nbcloze.course.status import State


def result(workspace, student="ann"):
    status = workspace.statuses()[student]
    return status.state, status.score


@pytest.fixture
def marked(small):
    small.submit("ann", small.work())
    small.grade()
    small.mark("ann", "why", 4, "Well argued.")
    return small


@pytest.mark.parametrize("without", [[], [written("renamed", points=5)]], ids=["gone", "renamed"])
def test_marks_and_comments_come_back_with_their_cell(marked, without):
    marked.write_master([*small_master()[:-1], *without])
    marked.grade()
    assert result(marked)[1] == 5
    assert "Well argued." not in marked.page("ann")
    marked.write_master(small_master())
    marked.grade()
    assert result(marked) == (State.GRADED, 9)
    assert "Well argued." in marked.page("ann")


def test_they_come_back_though_only_releases_lay_between(marked):
    marked.write_master(small_master()[:-1])
    assert "are kept, and come back" in " ".join(marked.run("nbcloze", "release").split())
    marked.write_master(small_master())
    marked.run("nbcloze", "release")
    assert result(marked)[0] is State.OUT_OF_DATE
    marked.grade()
    assert result(marked) == (State.GRADED, 9)


def test_marks_and_extra_credit_come_back_with_their_notebook(marked):
    with marked.gradebook() as book:
        book.find_grade("total_test", "hw", "hw", "ann").extra_credit = 0.5
        book.db.commit()
    master = marked.root / "source/hw/hw.ipynb"
    renamed = master.rename(master.with_name("other.ipynb"))
    marked.grade()
    assert result(marked) == (State.AWAITING, 5)
    renamed.rename(master)
    marked.grade()
    assert result(marked) == (State.GRADED, 9.5)


@pytest.mark.parametrize(("why", "points"), [("Second thoughts.", 5), ("My own words.", 6)])
def test_a_mark_that_comes_back_to_other_work_or_points_is_flagged(marked, why, points):
    marked.submit("ann", marked.work(why=why))
    marked.write_master(small_master()[:-1])
    marked.grade()
    marked.write_master([*small_master()[:-1], written("why", points=points)])
    marked.grade()
    assert result(marked) == (State.AWAITING, 9)


def test_a_change_of_indentation_flags_a_mark_but_empty_lines_do_not(workspace):
    workspace.write_master(
        [tagged(answer("a", block("pass")), "a", solution=True, grade=True, points=2)]
    )
    loop = "for i in range(3):\n    total = i\n{}print(total)"
    changes = {"indented": "    ", "spaced": "  \n\n"}
    for student in changes:
        workspace.submit(student, workspace.work(a=loop.format("")))
    workspace.grade()
    for student, change in changes.items():
        workspace.mark(student, "a", 2)
        workspace.submit(student, workspace.work(a=loop.format(change)))
    workspace.grade()
    assert result(workspace, "indented") == (State.AWAITING, 2)
    assert result(workspace, "spaced") == (State.GRADED, 2)


def test_a_mark_on_a_test_is_flagged_when_its_outcome_changes(workspace):
    first = [answer("k", block("k = 2")), check("k_test", "assert k > 0")]
    workspace.write_master([*first, answer("z", block("z = k * 3")), check("t", "assert z == 6")])
    for student in ("mended", "still_wrong"):
        workspace.submit(student, workspace.work(k="k = 1"))
    workspace.grade()
    for student, k in {"mended": 2, "still_wrong": 3}.items():
        workspace.mark(student, "t", 0.5)
        workspace.submit(student, workspace.work(k=f"k = {k}"))
    workspace.grade()
    assert result(workspace, "mended") == (State.AWAITING, 1.5)
    assert result(workspace, "still_wrong") == (State.GRADED, 1.5)


def test_a_score_is_not_final_while_its_files_are_gone(marked, tmp_path):
    shutil.move(marked.root / "submitted/ann", tmp_path)
    marked.grade()
    assert result(marked)[0] is State.FILES_GONE
    shutil.move(tmp_path / "ann", marked.root / "submitted")
    assert result(marked) == (State.GRADED, 9)


def test_what_staff_try_out_in_the_graded_notebook_never_reaches_the_page(marked):
    folder = marked.root / "autograded/ann/hw"
    notebook = nbformat.read(folder / "hw.ipynb", 4)
    cell_of(notebook, "total").source += "  # tried by staff"
    cell_of(notebook, "total_test").outputs = [nbformat.v4.new_output("stream", text="a secret")]
    nbformat.write(notebook, folder / "hw.ipynb")
    assert marked.grade().graded == 0
    page = marked.page("ann")
    assert "Well argued." in page
    assert "tried by staff" not in page and "a secret" not in page
    others = (path for path in folder.iterdir() if path.suffix != ".ipynb")
    assert not any("total == 6" in path.read_text() for path in others)


def test_work_that_was_marked_by_hand_is_not_shown_as_the_blank_release(small):
    small.submit("ann", b"%PDF-1.7")
    small.grade()
    small.mark("ann", "total_test", 2)
    small.mark("ann", "squares_test", 3)
    small.mark("ann", "why", 4, "Well argued.")
    small.grade()
    page = small.page("ann")
    assert "<strong>9</strong> / 10" in page and "Well argued." in page
    assert "Your answer is not shown" in page
    assert "Your work" not in page and "YOUR CODE HERE" not in page
