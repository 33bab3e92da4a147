from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from grader_tests.execution.running import run, texts
from nbcloze.errors import ExecutionError
from nbcloze.execution.cache import CachingExecutor
from nbcloze.execution.interface import Step

UNIQUE = "import uuid; uuid.uuid4()"  # no seed reaches it, so it tells one run from another


@pytest.fixture
def once(warm):
    with closing(CachingExecutor(warm)) as runner:
        yield runner


def test_identical_programs_run_once_even_when_asked_for_together(once):
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda _: run(once, UNIQUE), range(4))
    assert others == [first] * 3


def test_a_program_that_differs_in_any_way_runs_again(once):
    shown = [
        *texts(once, UNIQUE),
        *texts(once, UNIQUE + " "),
        *texts(once, Step(UNIQUE, {"draw": False})),
        *texts(once, UNIQUE, seed=1),
        *texts(once, UNIQUE, patience=20),
        *texts(once, UNIQUE, files={"a": b"1"}),
        *texts(once, UNIQUE, files={"a": b"2"}),
        *texts(once, UNIQUE, files={"b": b"2"}),
    ]
    assert len(set(shown)) == 8
    assert texts(once, UNIQUE) == shown[:1]


def test_files_are_told_apart_by_content_not_by_place(once, tmp_path):
    (tmp_path / "rows").write_bytes(b"1")
    from_disk = texts(once, UNIQUE, files={"a": tmp_path / "rows"})
    assert from_disk == texts(once, UNIQUE, files={"a": b"1"})


def test_a_fault_of_the_machine_is_not_remembered_as_a_result(once):
    for _ in range(2):
        with pytest.raises(ExecutionError):
            run(once, "1", kernel="no-such-kernel")
