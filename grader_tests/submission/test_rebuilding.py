"""Damage never changes a score silently, and never loses work."""

from collections import Counter
from contextlib import closing
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.holding import as_file, damaged, make_work, new_cell, trial
from grader_tests.master.samples import SHIPPED, sample
from nbcloze.execution.local import ExecutorSettings, LocalExecutor
from nbcloze.grading.notebook_grader import NotebookGrader
from nbcloze.render.wording import hold_text
from nbcloze.submission.parsing import parse_notebook
from nbcloze.submission.rebuilding import rebuild

SMALL = ("plain", "cloze", "bare")


def rebuilt(master, cells):
    return rebuild(master, parse_notebook(as_file(cells)))


def solved_cells(master):
    return [{**slot.node, "source": slot.solved} for slot in master.cells]


def unlabelled(cells):
    return [new_cell(cell["cell_type"], cell["source"]) for cell in cells]


def slot_of(master, grade_id):
    return next(slot for slot in master.cells if slot.grade_id == grade_id)


@pytest.mark.parametrize("name", [*SMALL, *SHIPPED])
def test_damage_leaves_the_same_program_or_rarely_a_hold(name):
    count = 200 if name in SMALL else 50
    outcomes = Counter(trial(sample(name), seed) for seed in range(count))
    assert outcomes["same"] + outcomes["held"] == count
    assert outcomes["held"] <= count / 25


@pytest.mark.parametrize("name", ["plain", "cloze"])
def test_damage_leaves_the_real_scores(name):
    master = sample(name)
    with (
        closing(LocalExecutor(ExecutorSettings(), 1)) as executor,
    ):
        grader = NotebookGrader(master, {}, executor)
        totals = set()
        for chance in map(Random, range(10)):
            cells = make_work(master, chance)
            before, after = (
                [verdict.score for verdict in grader.grade(rebuilt(master, each)).verdicts.values()]
                for each in (cells, damaged(cells, chance))
            )
            assert after == before
            totals.add(sum(before))
    assert len(totals) > 2


@settings(max_examples=40)
@given(st.sampled_from(SMALL), st.data())
def test_however_cells_are_shuffled_each_of_the_masters_is_there_once(name, data):
    master = sample(name)
    cells = solved_cells(master)
    choices = st.sampled_from([*cells, *unlabelled(cells)])
    chosen = [*data.draw(st.lists(choices, max_size=25)), new_cell("code", "mine = 1")]
    work = rebuilt(master, chosen)
    assert tuple(cell.slot for cell in work.cells if cell.slot) == master.cells
    assert {cell["source"] for cell in chosen} <= {"", *(cell.source for cell in work.cells)}


@pytest.mark.parametrize("name", [*SMALL, *SHIPPED])
def test_an_intact_notebook_needs_no_repair(name):
    master = sample(name)
    for cells in (master.release["cells"], solved_cells(master)):
        work = rebuilt(master, cells)
        assert (work.repairs, work.holds, len(work.cells)) == ([], (), len(master.cells))


@pytest.mark.parametrize(
    ("name", "other"), list(zip(SHIPPED, SHIPPED[1:] + SHIPPED[:1], strict=True))
)
def test_another_assignment_is_held(name, other):
    cells = solved_cells(sample(other))
    assert "another assignment" in hold_text(*rebuilt(sample(name), cells).holds)
    assert "another assignment" in hold_text(*rebuilt(sample(name), unlabelled(cells)).holds)


def test_an_experiment_does_not_displace_an_unlabelled_answer():
    master = sample("plain")
    cells, total = unlabelled(solved_cells(master)), slot_of(master, "total")
    cells[total.index]["source"] = "total = numbers[0] + numbers[-1]"
    work = rebuilt(master, [*cells, new_cell("code", total.solved)])
    assert (work.source_of(total), work.holds) == ("total = numbers[0] + numbers[-1]", ())


def test_looking_at_the_data_is_not_taken_for_an_answer():
    master = sample("plain")
    cells = master.release["cells"]
    for at in range(len(cells)):
        work = rebuilt(master, [*cells[:at], new_cell("code", "print(numbers)"), *cells[at:]])
        assert (work.repairs, work.holds) == ([], ())


def test_a_version_with_blanks_runs_before_the_finished_one():
    master = sample("cloze")
    cells, mean = solved_cells(master), slot_of(master, "mean")
    draft = f"tries = 1\n{mean.released}"
    cells.insert(mean.index + 1, cells[mean.index] | {"source": draft})
    sources = [cell.source for cell in rebuilt(master, cells).cells]
    assert sources[mean.index : mean.index + 2] == [draft, mean.solved]


def test_a_change_that_may_belong_on_either_side_of_a_deleted_test_is_held():
    master = sample("plain")
    cells = solved_cells(master)
    cells[slot_of(master, "total_test").index] = new_cell("code", "total = 0")
    assert "changes total, and may belong above or below cell 'total_test'" in hold_text(
        *rebuilt(master, cells).holds
    )


def test_a_repeat_with_a_new_comment_is_kept_but_not_run():
    master = sample("plain")
    repeat = f"{slot_of(master, 'data').released}  # why these?"
    work = rebuilt(master, [*solved_cells(master), new_cell("code", repeat)])
    assert [cell.kind for cell in work.cells if cell.source == repeat] == ["raw"]


def test_a_written_answer_is_zeroed_only_if_it_can_be_nowhere_else():
    master = sample("bare")
    cells, second = unlabelled(master.release["cells"]), slot_of(master, "second")
    assert rebuilt(master, cells).is_unanswered(second)
    for at in range(len(cells)):
        stray = new_cell("markdown", "ratio = 3")
        assert not rebuilt(master, [*cells[:at], stray, *cells[at:]]).is_unanswered(second)


def test_the_same_words_can_answer_two_questions_in_a_notebook_with_no_labels():
    master = sample("penguins")
    written = [slot for slot in master.answers if slot.kind == "markdown"]
    cells = solved_cells(master)
    for slot in written:
        cells[slot.index]["source"] = "I do not know."
    work = rebuilt(master, unlabelled(cells))
    assert [work.source_of(slot) for slot in written] == ["I do not know."] * 2
