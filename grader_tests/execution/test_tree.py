"""A class runs as a tree, and each student gets what they would have got alone."""

import tempfile

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from grader_tests.execution.classes import JUPYTER, plain_jupyter, program, run_class, seen
from grader_tests.execution.running import engine, text
from nbcloze.execution import traversal
from nbcloze.execution.interface import Ending, Stop
from nbcloze.execution.tree import Tree
from nbcloze.limits import Limits

FILES = {"rows.txt": b"one\ntwo\nthree\nfour\n", "helper.py": b"calls = []"}
IMPORTS = """import asyncio, inspect, mmap, multiprocessing, os, pathlib, random, shutil, signal
import subprocess, tempfile, threading, time, traceback, warnings
import numpy as np
x = 0"""
UNIQUE = "import uuid\nprint(uuid.uuid4())"  # no seed reaches it, so it tells one run from another
# Something that a cell leaves behind, and a later cell that both looks at it and changes it.
LEFT_AND_USED = {
    "variable": ("x = [1]", "x.append(2); x"),
    "unseeded random": ("random.random()", "random.random(), np.random.rand()"),
    "seeded random": ("random.seed(5); np.random.seed(5)", "random.random(), np.random.rand()"),
    "generator": (
        "rng = np.random.default_rng()",
        "rng.random(), np.random.default_rng().random()",
    ),
    "options": ("np.set_printoptions(precision=2)", "np.array([1 / 3])"),
    "module": ("import helper", "helper.calls.append(1); helper.calls"),
    "written file": ("!echo a > log", "!echo b >> log; cat log"),
    "given file": ("x = 1", "!cat rows.txt; tr a-z b-y < rows.txt > new; cat new > rows.txt"),
    "removed file": ("x = 2", "print(sorted(os.listdir()))\nos.remove('rows.txt')"),
    "modes and links": (
        "!mkdir -p a/b; echo echo hi > a/b/run; chmod 755 a/b/run; ln -s a/b/run go",
        "!./go; chmod 644 a/b/run; rm go; mv a c",
    ),
    "hard link": ("os.link('rows.txt', 'twin')", "!echo more >> twin; cat rows.txt"),
    "home and temp": (
        "places = [pathlib.Path.home(), pathlib.Path(tempfile.gettempdir())]",
        "print([(p / 'mark').exists() for p in places])\nfor p in places: (p / 'mark').touch()",
    ),
    "read handle": ("f = open('rows.txt', 'rb', buffering=0); f.read(4)", "f.read(4)"),
    "write handle": ("f = open('out', 'w')", "f.write('a'); f.flush(); open('out').read()"),
    "nameless file": ("f = tempfile.TemporaryFile(buffering=0)", "f.write(b'ab'); f.tell()"),
    "pipe": ("r, w = os.pipe(); os.write(w, b'abcdef')", "os.read(r, 2)"),
    "shared memory": ("m = mmap.mmap(-1, 1)", "m[0] += 1; m[0]"),
    "mapped file": (
        "np.save('a.npy', [1]); a = np.load('a.npy', mmap_mode='r')",
        "print(a)\nnp.load('a.npy', mmap_mode='r+')[0] += 1\nprint(a)",
    ),
    "given file in memory": (
        "x = 7",
        "with open('rows.txt', 'r+b') as f, mmap.mmap(f.fileno(), 0) as m:\n"
        "    print(m[0]); m[0] += 1",
    ),
    "thread": (
        "go, got = threading.Event(), []\n"
        "t = threading.Thread(target=lambda: got.append(go.wait())); t.start()",
        "go.set(); t.join(); got",
    ),
    "subprocess": ("p = subprocess.Popen('cat', stdin=-1, stdout=-1)", "p.communicate(b'hi')"),
    "unstarted process": ("p = multiprocessing.Process(target=int)", "p.start(); p.join()"),
    "process id": ("pid = os.getpid()", "pid == os.getpid()"),
    "timer": ("signal.alarm(1000)", "signal.alarm(0) > 0"),
    "task": (
        "go = asyncio.Event(); task = asyncio.ensure_future(go.wait())",
        "go.set()\nawait task",
    ),
    "loop": ("loop = asyncio.get_running_loop()", "await loop.run_in_executor(None, abs, -1)"),
    "working folder": (
        "os.mkdir('in'); os.chdir('in')",
        "print(os.path.basename(os.getcwd()), os.listdir())\nos.chdir('..'); shutil.rmtree('in')",
    ),
    "traceback": ("def half(n):\n    return n / 0", "half(4)"),
    "caught traceback": (
        "def half(n):\n    return n / 0",
        "try:\n    half(4)\nexcept Exception:\n    print(traceback.format_exc(limit=-1))",
    ),
    "warning": ("def old():\n    warnings.warn('old')", "old()"),
    "source": ("def f( a ):  return 'a'", "inspect.getsource(f)"),
    "history": ("x  =  3", "In[-2]"),
    "hidden value": ("x = 4", "x;"),
    "crash": ("x = 5; os._exit(1)", "x"),
    "timeout": ("x = 6\nwhile True: pass  # for ever", "x"),
}


@pytest.fixture(scope="module")
def tree():
    with engine(["numpy.random"]) as executor:
        yield executor


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    with plain_jupyter(tmp_path_factory.mktemp("jupyter")), engine(policy=None) as executor:
        yield lambda cells: executor.run(program(cells, FILES, kernel=JUPYTER, may_be_shared=False))


def comparable(results):
    """Our kernel words a timeout's traceback and ends a command's lines in its own way."""
    return [
        result.ending if result.stop else repr(seen(result)).replace("\\r", "")
        for result in results
    ]


def signed(cell, name):
    return cell if cell.startswith("!") else f"# by {name}\n\n{cell}"


@pytest.mark.parametrize("name", LEFT_AND_USED)
def test_what_a_shared_cell_leaves_is_each_students_own(tree, name):
    left, used = LEFT_AND_USED[name]
    class_ = [[IMPORTS, signed(left, each), f"y = {each!r}", used, "1"] for each in "AB"]
    for cells, results in zip(class_, run_class(tree, class_, FILES), strict=True):
        expected = tree.run(program(cells, FILES, may_be_shared=False))
        assert [*map(seen, results)] == [*map(seen, expected)]


@st.composite
def classes(draw):
    """Students who leave out, add and comment on the cells of one notebook."""
    pairs = draw(
        st.lists(st.sampled_from([*LEFT_AND_USED.values()]), min_size=4, max_size=5, unique=True)
    )
    notebook = [left for left, _ in pairs] + [used for _, used in draw(st.permutations(pairs))]
    class_ = []
    for name in "ABC":
        cells = [signed(each, name) if draw(st.booleans()) else each for each in notebook]
        at = draw(st.integers(1, len(cells) - 1))
        cells[at : at + draw(st.integers(0, 1))] = [f"y = {name!r}"]
        class_.append([IMPORTS, *cells])
    return class_


@settings(
    max_examples=6,
    derandomize=True,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=[*HealthCheck],
)
@given(classes())
def test_each_student_gets_what_a_cold_jupyter_kernel_gives_them_alone(tree, alone, class_):
    for cells, results in zip(class_, run_class(tree, class_, FILES, threads=2), strict=True):
        assert comparable(results) == comparable(alone(cells))


def test_cells_that_differ_in_comments_and_spacing_run_once(tree):
    spellings = [UNIQUE, f"# Mine.\n{UNIQUE}", "import  uuid\n\nprint( uuid.uuid4() )  # so"]
    class_ = [[cell, f"{at}", "0"] for at, cell in enumerate(spellings)]
    results = run_class(tree, class_)
    assert len({text(each[0]) for each in results}) == 1
    assert [text(each[1]) for each in results] == ["0", "1", "2"]


@pytest.mark.parametrize("name", ["written file", "read handle", "working folder", "loop"])
def test_ordinary_work_does_not_stop_the_sharing(tree, name):
    class_ = [[IMPORTS, LEFT_AND_USED[name][0], UNIQUE, f"{at}", "0"] for at in range(3)]
    assert len({text(each[2]) for each in run_class(tree, class_, FILES)}) == 1


def test_a_write_that_leaves_a_files_time_alone_is_undone_too(monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", "/dev/shm")  # where `mmap` writes so
    used = LEFT_AND_USED["given file in memory"][1]
    with engine() as executor:
        results = run_class(executor, [[IMPORTS, UNIQUE, each, used] for each in "12"], FILES)
    assert len({(text(each[1]), text(each[3])) for each in results}) == 1


def test_a_parked_kernel_serves_only_its_own_circle(tree):
    first, second = run_class(tree, [["'circles'", UNIQUE, each, "0"] for each in "12"])
    other = tree.run(program(["'circles'", UNIQUE, "3", "0"], circle="other"))
    assert text(first[1]) == text(second[1]) != text(other[1])


def test_no_kernel_waits_between_two_readings_of_the_clock(tree):
    timed = ["import time\nstarted = time.monotonic()", UNIQUE]
    class_ = [[*timed, f"{at}", "time.monotonic() - started"] for at in range(3)]
    assert len({text(each[1]) for each in run_class(tree, class_)}) == 3


def test_after_a_crash_a_program_goes_on_from_its_last_checkpoint(tree, monkeypatch):
    monkeypatch.setattr(traversal, "CHECKPOINT_SECONDS", 0)
    cells = ["import os, uuid\nmark = uuid.uuid4()\nmark", "os._exit(1)", "mark"]
    before, crash, after = tree.run(program(cells))
    assert (crash.ending, text(after)) == (Ending.CRASH, text(before))


def test_a_shared_cell_uses_up_the_time_of_each_student():
    burn = "import time\ntime.sleep({})"
    class_ = [[burn.format(1.5), UNIQUE, f"y = {at}", burn.format(2), "1"] for at in range(2)]
    with engine(limits=Limits(notebook_seconds=3)) as executor:
        first, second = run_class(executor, class_)
    assert text(first[1]) == text(second[1])
    assert first[3].stop is second[3].stop is Stop.NOTEBOOK_TIME


def test_a_shared_cell_uses_up_the_memory_of_each_student():
    fill = "{} = b'x' * 200 * 2**20"
    class_ = [[fill.format("a"), UNIQUE, f"y = {at}", fill.format("b"), "1"] for at in range(2)]
    with engine(limits=Limits(memory_mb=400)) as executor:
        first, second = run_class(executor, class_)
    assert text(first[1]) == text(second[1])
    assert first[3].stop is second[3].stop is Stop.LIMIT


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.text("abc", max_size=4), max_size=60))
def test_subtrees_hold_each_program_once_with_those_that_start_alike_together(words):
    programs = [program(list(word)) for word in words]
    order = [words[at] for subtree in Tree().announce(programs) for at in subtree]
    assert sorted(order) == sorted(words)
    for start in {word[:length] for word in words for length in range(5)}:
        places = [at for at, word in enumerate(order) if word.startswith(start)]
        assert places == list(range(places[0], places[-1] + 1))
