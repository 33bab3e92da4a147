from concurrent.futures import ThreadPoolExecutor

import pytest

from grader_tests.render.samples import page, words
from nbcloze import limits
from nbcloze.render.model import Cell, CellScore, Outcome, PartScore
from nbcloze.render.page import render_page
from nbcloze.results import Miss, Missed, MissKind


def test_the_summary_says_whose_work_it_is_and_its_score():
    text = words(render_page(page()))
    assert "penguins Ada Example · homework Score 7.25 / 10" in text
    assert not any(phrase in text for phrase in ("not final", "penalty", "Repairs"))


@pytest.mark.parametrize(
    "work",
    [
        page(Cell("markdown", "Essay", mark=CellScore(0, 2, Outcome.AWAITING))),
        page(parts=[PartScore("Essay", 0, 0, 2, Outcome.AWAITING)]),
    ],
)
def test_work_awaiting_marking_has_no_final_score_and_no_zero(work):
    text = words(render_page(work))
    assert "This score is not final" in text
    assert "– / 2" in text


def test_held_work_shows_the_reason_and_no_points_at_all():
    test = Cell("code", "assert x", mark=CellScore(0, 3, Outcome.WRONG))
    parts = [PartScore("Split", 0, 0, 3, Outcome.WRONG)]
    text = words(render_page(page(test, parts=parts, penalty=1, held="The file is cut short.")))
    assert "The file is cut short." in text
    assert not any(phrase in text for phrase in ("7.25", "/ 3", "Wrong", "penalty"))


def test_the_penalty_and_repairs_are_explained():
    work = page(penalty=0.1 + 0.2, penalty_reason="A day late.", repairs=["A test was restored."])
    text = words(render_page(work))
    assert "Late penalty: 0.3 points, already taken off. A day late." in text
    assert "A test was restored." in text


@pytest.mark.parametrize("outcome", Outcome)
def test_a_part_gives_its_outcome_in_words(outcome):
    text = words(render_page(page(parts=[PartScore("Split", 0, 1, 2, outcome)])))
    assert f"{outcome.capitalize()} 1 / 2" in text


@pytest.mark.parametrize("alone", [True, False])
def test_marking_alone_is_explained_only_when_it_happened(alone):
    text = words(render_page(page(parts=[PartScore("Split", 0, 2, 2, Outcome.PASSED, alone)])))
    assert ("Split Marked on its own" in text) == alone
    assert ("correct earlier answers" in text) == alone


def test_a_cell_shows_its_misses_comment_and_notes():
    mark = CellScore(
        1,
        2,
        Outcome.PARTLY,
        [Miss(Missed.CHECK, MissKind.TEXT, ("<Tree>",), label="accuracy", hint="Use `X_test`.")],
        by_staff=True,
    )
    html = render_page(page(Cell("code", "x", mark=mark, comment="*Close*", notes=["a <b>"])))
    assert "Partly right Marked by staff 1 / 2" in words(html)
    assert "accuracy Your code produced <Tree> Hint Use X_test." in words(html)
    assert "<em>Close</em>" in html
    assert "Note: a <b>" in words(html)


def test_lost_points_are_listed_before_the_parts_unless_the_work_is_held():
    miss = Miss(Missed.ANSWER, MissKind.TEXT, ("X",), hint="A leak.")
    mark = CellScore(1, 3, Outcome.PARTLY, [miss], task="the task in “SVM”", wrote="fit(X)")
    cells = Cell("code", "a", mark=CellScore(1, 1, Outcome.PASSED)), Cell("code", "b", mark=mark)
    parts = [PartScore("SVM", 0, 2, 4, Outcome.PARTLY)]
    assert (
        "What to fix The task in “SVM” 2 points lost You wrote fit(X) "
        "Your answer You typed X Hint A leak. Your result in each part"
    ) in words(render_page(page(*cells, parts=parts)))
    assert "What to fix" not in render_page(page(*cells, held="Unclear."))
    assert "What to fix" not in render_page(page(cells[0]))


def test_code_is_coloured_unless_a_line_is_too_long():
    keyword = '<span class="py-keyword">import</span>'
    assert keyword in render_page(page(Cell("code", "import os")))
    assert keyword not in render_page(page(Cell("code", "import os" + " " * limits.PAGE_CODE_LINE)))


@pytest.mark.parametrize("kind", ["code", "markdown", "raw"])
def test_a_huge_line_with_lone_surrogates_makes_a_small_valid_page(kind):
    html = render_page(page(Cell(kind, "\ud800" + "x" * 1_000_000), Cell(kind, "a\udc00b")))
    assert len(html.encode()) < 150_000
    assert "900,001 characters left out" in html
    assert "a?b" in words(html)


def test_threads_render_the_same_pages_as_one_thread():
    pages = [page(Cell("markdown", f"*{n}* $x^{n}$"), Cell("code", f"x = {n}")) for n in range(40)]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(render_page, pages))
    assert together == [render_page(work) for work in pages]
    assert all(f"<em>{n}</em>" in html for n, html in enumerate(together))
