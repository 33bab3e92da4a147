"""A fork of the template behaves as a kernel that has just started."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from grader_tests.execution.running import engine, images, run, text, texts
from nbcloze.execution.interface import Ending, Step
from nbcloze.kernel.protocol import RunCell
from nbcloze.sandbox.policy import Policy

LIBRARIES = ["numpy.random", "pandas", "matplotlib.pyplot", "torch", "joblib", "ipywidgets"]
FILES = {"helper.py": b"ANSWER = 42", "data/rows.csv": b"a,b\n1,2\n"}
POOL = "import multiprocessing\nwith multiprocessing.Pool(2) as p: print(p.map(abs, [-1, -2]))"
JOBLIB = "from joblib import Parallel, delayed\nParallel(2)(delayed(abs)(n) for n in (-3, -4))"
DRAWS = {
    "random": "import random; random.random()",
    "np.random": "import numpy as np; np.random.rand()",
    "default_rng": "np.random.default_rng().random()",
    "torch": "import torch; torch.rand(1).item()",
}
CELLS = {
    "last value": ("6 * 7", "42"),
    "history": ("_ + 1, In[-2]", "(43, '6 * 7')"),
    "error": ("1 / 0", "ZeroDivisionError: division by zero"),
    "line magic": ("%env COLOUR=red", "env: COLOUR=red"),
    "cell magic": ("%%capture held\nprint('unseen')", ""),
    "script magic": ("%%bash\necho $COLOUR", "red"),
    "shell command": ("n = 2\nprint(1)\n!echo {n}\nprint(3)", "1\n2\n3"),
    "captured command": ("lines = !echo a; echo b\nlines", "['a', 'b']"),
    "await": ("import asyncio\nawait asyncio.sleep(0, 'woke')", "'woke'"),
    "widget": ("import ipywidgets\nipywidgets.IntSlider(3)", "IntSlider(value=3)"),
    "output from C": ("import ctypes\nctypes.CDLL(None).puts(b'from C');", "from C"),
    "output of a child": ("import os\nos.system('echo child >&2');", "child"),
    "multiprocessing": (POOL, "[1, 2]"),
    "print in a fork": (
        "p = multiprocessing.Process(target=print, args=['forked']); p.start(); p.join()",
        "forked",
    ),
    "joblib": (JOBLIB, "[3, 4]"),
    "local import": ("import helper; helper.ANSWER", "42"),
    "data file": ("import pandas as pd; pd.read_csv('data/rows.csv')", "a  b\n0  1  2"),
    "copied file": ("import shutil; shutil.copy2('helper.py', 'copy.py')", "'copy.py'"),
    "touched file": (
        "import pathlib; pathlib.Path('one').touch()\n!touch two; ls one two",
        "one\ntwo",
    ),
    "figure": (
        "import matplotlib.pyplot as plt; plt.plot([1, 2]);",
        "<Figure size 640x480 with 1 Axes>",
    ),
    "inline magic": ("%matplotlib inline\nplt.plot([1]);", "<Figure size 640x480 with 1 Axes>"),
    "gradient": (
        "w = torch.ones(1, requires_grad=True); (3 * w).sum().backward(); w.grad",
        "tensor([3.])",
    ),
}
PROGRAM = DRAWS | {"hash": "hash('penguin')"} | {name: code for name, (code, _) in CELLS.items()}


@pytest.fixture(scope="module")
def loaded():
    with engine(LIBRARIES) as executor:
        yield executor


@pytest.fixture(scope="module")
def results(loaded):
    with engine(warm=False, policy=None) as cold:
        return [
            dict(zip(PROGRAM, run(executor, *PROGRAM.values(), files=FILES), strict=True))
            for executor in (loaded, cold)
        ]


@pytest.mark.parametrize("name", CELLS)
def test_warm_and_cold_kernels_show_the_same(results, name):
    assert [text(each[name]) for each in results] == [CELLS[name][1]] * 2


@pytest.mark.parametrize("name", [*DRAWS, "hash"])
def test_warm_and_cold_kernels_draw_the_same_numbers(results, name):
    in_warm, in_cold = (float(text(each[name])) for each in results)
    assert in_warm == in_cold


def test_warm_and_cold_kernels_draw_the_same_figure(results):
    in_warm, in_cold = (images(each["figure"]) for each in results)
    assert len(in_warm) == 1
    assert in_warm == in_cold


def test_unseeded_draws_repeat_and_follow_the_programs_seed(loaded):
    first, again, other = (texts(loaded, *DRAWS.values(), seed=seed) for seed in (0, 0, 1))
    assert first == again
    assert all(float(one) != float(two) for one, two in zip(first, other, strict=True))


def test_draws_do_not_depend_on_whether_a_library_that_draws_was_preloaded(tmp_path):
    drawing = [DRAWS[name] for name in ("random", "np.random", "default_rng")]
    for name in ("early", "late"):
        (tmp_path / f"{name}.py").write_text("\n".join(drawing))
    cells = ["import early", *drawing, "import late", *drawing]
    policy, environment = Policy(readable=(str(tmp_path),)), {"PYTHONPATH": str(tmp_path)}
    with engine(policy=policy, environment=environment) as executor:
        before = run(executor, *cells)
        executor.preload(["early", "late"])
        assert texts(executor, *cells) == [text(result) for result in before]
    assert {result.ending for result in before} == {Ending.OK}


def test_a_local_module_can_set_the_seed(warm):
    cell = "import helper, random; random.random() == random.Random(7).random()"
    assert texts(warm, cell, files={"helper.py": b"import random; random.seed(7)"}) == ["True"]


def test_two_unseeded_generators_differ(loaded):
    _, first, second = texts(loaded, DRAWS["np.random"], *[DRAWS["default_rng"]] * 2)
    assert float(first) != float(second)


def test_preloaded_libraries_are_there_before_the_first_cell(loaded, warm):
    cell = "import sys; 'torch' in sys.modules"
    assert texts(loaded, cell) + texts(warm, cell) == ["True", "False"]


def test_a_library_that_cannot_be_preloaded_fails_only_in_its_cell(warm):
    warm.preload(["no_such_library"])
    assert texts(warm, "import no_such_library", "1") == [
        "ModuleNotFoundError: No module named 'no_such_library'",
        "1",
    ]


def test_nothing_carries_from_one_program_to_the_next(loaded):
    setup = "import builtins, os, pathlib, numpy, matplotlib.pyplot as plt"
    places = "[pathlib.Path(p, 'mark') for p in ('.', os.environ['HOME'], os.environ['TMPDIR'])]"
    leave = f"""
mark = builtins.mark = numpy.mark = os.environ['mark'] = '1'
plt.rcParams['lines.linewidth'] = 9
for path in {places}: path.touch()
pathlib.Path('helper.py').write_text('')
"""
    find = f"""print(
    'mark' in globals(), hasattr(builtins, 'mark'), hasattr(numpy, 'mark'), 'mark' in os.environ,
    plt.rcParams['lines.linewidth'] == 9, *[path.exists() for path in {places}],
    os.path.getsize('helper.py') == 0, len(In) > 3,
)"""
    assert texts(loaded, setup, leave, find, files=FILES)[-1].split() == ["True"] * 10
    assert texts(loaded, setup, find, files=FILES)[-1].split() == ["False"] * 10


def test_a_program_changes_only_its_copy_of_a_file(warm, tmp_path):
    original = tmp_path / "rows.csv"
    original.write_text("rows")
    cell = "!echo more >> rows.csv; cat rows.csv"
    assert texts(warm, cell, files={"rows.csv": original}) == ["rowsmore"]
    assert original.read_text() == "rows"


def test_programs_that_run_side_by_side_keep_their_own_results(warm):
    with ThreadPoolExecutor(3) as pool:
        shown = pool.map(lambda n: texts(warm, f"n = {n}", "print(n)")[-1], range(6))
        assert list(shown) == list("012345")


def test_thousands_of_figures_are_cut_and_the_next_cell_draws_again(loaded):
    many = """
import matplotlib.pyplot as plt
figure = plt.figure(figsize=(0.2, 0.2)); figure.add_axes((0, 0, 1, 1)).axis('off'); plt.close()
for _ in range(2000): display(figure)
"""
    flood, after = run(loaded, many, "plt.plot([1]);")
    assert flood.ending is Ending.OK
    assert len(images(flood)) == 50
    assert text(flood).endswith("output was cut.]")
    assert len(images(after)) == 1


def test_figures_are_not_rendered_when_the_order_says_so(loaded):
    cell = CELLS["figure"][0]
    undrawn, drawn = run(loaded, Step(cell, RunCell(draw=False)), cell)
    assert (len(images(undrawn)), len(images(drawn))) == (0, 1)
