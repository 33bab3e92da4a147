"""Each limit stops the step that breaks it, and no other."""

from dataclasses import replace

import pytest

from grader_tests.execution.running import engine, run, text, texts
from nbcloze.execution.interface import Ending
from nbcloze.limits import MEGABYTE, Limits

PATIENT = Limits(cell_seconds=300, notebook_seconds=600)  # far from any step that ends
LIMITS = replace(
    PATIENT,
    memory_mb=300,
    processes=5,
    file_mb=4,
    disk_mb=10,
    output_mb=0.1,
    notebook_output_mb=0.25,
)
SPAWN = "import subprocess\nchildren = [subprocess.Popen(['sleep', '1000']) for _ in range({})]"
WRITE = "for n in range({}): open(f'file{{n}}', 'wb').write(bytes(3 * 2**20))"
HTML = "display({{'text/html': 'x' * {}, 'text/plain': 'page'}}, raw=True)"
# Long enough for the watchdog to look again, and so to blame the wrong step.
INNOCENT = "import time; time.sleep(0.15); 'fine'"


@pytest.fixture(scope="module")
def limited():
    with engine(limits=LIMITS) as executor:
        yield executor


@pytest.fixture(scope="module")
def patient():
    with engine(limits=PATIENT) as executor:
        yield executor


@pytest.mark.parametrize(
    ("allowed", "excessive", "cause"),
    [
        ("x = b'x' * 50 * 2**20", "x = b'x' * 350 * 2**20", "it used more than 300 MB of memory"),
        (SPAWN.format(3), SPAWN.format(30), "it started more than 5 processes"),
        (WRITE.format(2), WRITE.format(20), "it wrote more than 10 MB, or too many files"),
    ],
    ids=["memory", "processes", "disk"],
)
def test_the_step_that_takes_too_much_is_the_one_that_is_lost(limited, allowed, excessive, cause):
    results = run(limited, allowed, INNOCENT, excessive, INNOCENT)
    assert [result.cause for result in results] == ["", "", cause, ""]
    assert [result.ending for result in results] == [Ending.OK, Ending.OK, Ending.CRASH, Ending.OK]


def test_memory_that_grows_without_end_costs_one_step(limited):
    growing = "import time\nx = []\nwhile True: x.append(b'x' * 2**23); time.sleep(0.005)"
    result, after = run(limited, growing, "'fine'")
    assert (result.cause, text(after)) == ("it used more than 300 MB of memory", "'fine'")


def test_the_memory_of_children_counts(limited):
    child = "!python -c \"import time; x = b'x' * 350 * 2**20; time.sleep(1000)\""
    assert run(limited, child)[0].cause == "it used more than 300 MB of memory"


def test_memory_that_forks_share_counts_once(limited):
    # Four times 100 MB is past the limit. The forks live on, so the watchdog must see them.
    forks = "import multiprocessing\nx = b'x' * 100 * 2**20\npool = multiprocessing.Pool(3)"
    results = run(limited, forks, INNOCENT, "len(multiprocessing.active_children())")
    assert [result.cause for result in results] == ["", "", ""]
    assert text(results[-1]) == "3"


def test_a_file_cannot_grow_past_its_limit(limited):
    write = "open('big', 'wb').write(bytes(5 * 2**20))"
    assert texts(limited, write, "import os; os.path.getsize('big')") == [
        "OSError: [Errno 27] File too large",
        str(4 * MEGABYTE),
    ]


def test_the_assignments_own_data_does_not_count_as_written(limited):
    assert texts(limited, INNOCENT, files={"data": bytes(12 * MEGABYTE)}) == ["'fine'"]


def test_an_output_too_large_for_its_cell_is_left_out_with_a_note(limited):
    shown = texts(limited, HTML.format(90_000), HTML.format(110_000) + "\nprint('rest')")
    assert shown == ["page", "rest\n[Some of this cell's output was cut.]"]


def test_outputs_stop_when_the_notebook_has_had_its_share_even_across_a_crash(limited):
    page = HTML.format(90_000)
    results = run(limited, page, page, "import os; os._exit(1)", page)
    assert [text(result) == "page" for result in results] == [True, True, False, False]
    assert results[-1].ending is Ending.OK


@pytest.mark.parametrize(
    "flood",
    [
        "print('x' * 200_000_000)",
        "for n in range(200_000): print('x' * 1000)",
        "!head -c 200000000 /dev/zero | tr '\\0' x",
    ],
    ids=["one line", "many lines", "a command"],
)
def test_200_mb_of_text_is_cut_and_the_next_step_prints_again(patient, flood):
    result, after = run(patient, flood, "print('next')")
    assert result.ending is Ending.OK
    assert text(result).startswith("xxx") and text(result).endswith("output was cut.]")
    assert len(text(result)) < 110_000
    assert text(after) == "next"


def test_cell_seconds_stop_one_step_and_notebook_seconds_stop_the_rest():
    # No step ends by itself, so a slow machine can only use the time up sooner.
    with engine(limits=Limits(cell_seconds=1, notebook_seconds=3)) as executor:
        results = run(executor, *["import time; time.sleep(1000)"] * 4)
    assert results[0].cause == "it ran for more than 1 seconds"
    assert results[-1].ending is Ending.NOT_REACHED


@pytest.mark.parametrize("unlimited", [None, -1])
def test_with_no_limit_on_a_cell_the_notebooks_still_holds(unlimited):
    with engine(limits=Limits(cell_seconds=unlimited, notebook_seconds=1)) as executor:
        stopped, last = run(executor, "import time; time.sleep(100)", "1")
    assert stopped.cause == "the notebook ran for more than 1 seconds"
    assert last.ending is Ending.NOT_REACHED
