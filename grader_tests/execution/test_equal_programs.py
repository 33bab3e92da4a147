from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from grader_tests.execution import running
from nbcloze.errors import ExecutionError
from nbcloze.execution.interface import Step
from nbcloze.kernel.protocol import RunCell

UNIQUE = "import uuid; uuid.uuid4()"  # no seed reaches it, so it tells one run from another


run, texts = (partial(each, may_be_shared=True) for each in (running.run, running.texts))


def test_identical_programs_run_once_even_when_asked_for_together(warm):
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda _: run(warm, UNIQUE), range(4))
    assert others == [first] * 3


def test_a_program_that_differs_in_any_way_runs_again(warm):
    shown = [
        *texts(warm, UNIQUE),
        *texts(warm, UNIQUE + " "),
        *texts(warm, Step(UNIQUE, RunCell(draw=False))),
        *texts(warm, UNIQUE, seed=1),
        *texts(warm, UNIQUE, circle="other"),
        *texts(warm, UNIQUE, patience=20),
        *texts(warm, UNIQUE, files={"a": b"1"}),
        *texts(warm, UNIQUE, files={"a": b"2"}),
        *texts(warm, UNIQUE, files={"b": b"2"}),
    ]
    assert len(set(shown)) == 9
    assert texts(warm, UNIQUE) == shown[:1]


def test_files_are_told_apart_by_content_not_by_place(warm, tmp_path):
    (tmp_path / "rows").write_bytes(b"1")
    from_disk = texts(warm, UNIQUE, files={"a": tmp_path / "rows"})
    assert from_disk == texts(warm, UNIQUE, files={"a": b"1"})


def test_a_fault_of_the_machine_is_not_remembered_as_a_result(warm):
    for _ in range(2):
        with pytest.raises(ExecutionError):
            run(warm, "1", kernel="no-such-kernel")


def test_a_program_that_may_not_be_shared_runs_each_time(warm):
    assert running.texts(warm, UNIQUE) != running.texts(warm, UNIQUE)
