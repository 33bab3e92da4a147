"""Each guard of the sandbox, beside a control in which the same probe gets through."""

import ast
import importlib.util
import os
import site
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from grader_tests.execution.canaries import ALLOWED, FORBIDDEN, NETWORK, PRELUDE, canaries
from grader_tests.execution.running import engine, own_temp, pretending, texts
from grader_tests.waiting import eventually
from nbcloze.sandbox import landlock
from nbcloze.sandbox.policy import Policy

PROBES = FORBIDDEN | ALLOWED
SOCKET_FILES_GUARDED = landlock.version() >= landlock.GUARDS_SOCKET_FILES


def probe(executor, probes, setup=PRELUDE, *, in_child=False):
    code = f"{setup}\nprint({{name: attempt(probe) for name, probe in {probes!r}.items()}})"
    if in_child:
        code = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {code!r}]);"
    return ast.literal_eval(texts(executor, code)[0])


@contextmanager
def short_folder():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder).resolve()


def policy_for(root, **options):
    readable = ("shared", "course/data")
    hidden = ("course", "home", "shared/key", "shared/deep/er/answers")
    return Policy(*(tuple(str(root / n) for n in names) for names in (readable, hidden)), **options)


def probe_confined(*, in_child=False, network=False, **settings):
    with short_folder() as root, canaries(root) as setup:
        with engine(policy=policy_for(root, network=network), **settings) as executor:
            outcomes = probe(executor, PROBES, setup, in_child=in_child)
        assert {path.read_text() for path in (root / "elsewhere").iterdir()} == {"canary"}
    return outcomes


def got_through(outcomes):
    return {name for name, outcome in outcomes.items() if outcome == "done"}


@pytest.fixture(scope="module")
def unconfined():
    with engine(policy=None) as executor:
        yield executor


@pytest.fixture(scope="module", params=[False, True], ids=["kernel", "child"])
def outcomes(request, unconfined):
    with short_folder() as root, canaries(root) as setup:
        control = probe(unconfined, PROBES, setup, in_child=request.param)
    return control, probe_confined(in_child=request.param)


@pytest.mark.parametrize("name", FORBIDDEN)
def test_student_code_cannot(outcomes, name):
    control, confined = outcomes
    assert control[name] == "done"
    # Landlock refuses a hard link as if it led to another disk.
    assert confined[name] == ("OSError" if "hard link" in name else "PermissionError")


@pytest.mark.parametrize("name", ALLOWED)
def test_student_code_can(outcomes, name):
    assert outcomes[1][name] == "done"


def test_a_cold_kernel_is_confined_alike():
    assert got_through(probe_confined(warm=False)) == set(ALLOWED)


def test_allowing_the_network_allows_nothing_else():
    unguarded = [] if SOCKET_FILES_GUARDED else ["connect to a socket file"]
    expected = {*ALLOWED, *NETWORK, *unguarded}
    assert got_through(probe_confined(network=True)) == expected


def test_the_oldest_supported_landlock_confines_alike(tmp_path):
    older = "from nbcloze.sandbox import landlock\nlandlock.version = lambda: 6"
    assert got_through(probe_confined(environment=pretending(tmp_path, older))) == set(ALLOWED)


def test_the_masters_that_the_package_carries_are_unreadable(warm, unconfined):
    package = Path(importlib.util.find_spec("nbcloze").origin).parent
    installed = [Path(folder, "nbcloze/masters") for folder in site.getsitepackages()]
    folders = [*installed, package / "masters", package.parent / "source"]
    masters = [path for folder in folders for path in folder.glob("*/*.ipynb")]
    probes = {str(path): f"open({str(path)!r})" for path in masters}
    assert set(probe(unconfined, probes).values()) == {"done"}
    assert set(probe(warm, probes).values()) == {"PermissionError"}


def test_the_graders_variables_stay_out_unless_the_course_passes_them(monkeypatch):
    monkeypatch.setenv("TOKEN", "canary-1")
    with engine(environment={"PASSED": "canary-2"}) as executor:
        shown = texts(executor, "!env", "print(open('/proc/self/environ').read())")
    assert all("canary-2" in each and "canary-1" not in each for each in shown)


def test_paths_in_a_policy_are_relative_to_the_graders_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    probes = {name: f"open('{tmp_path}/data/{name}')" for name in ("rows", "key", "late")}
    with engine(policy=Policy(("data",), ("data/key", "data/late"))) as executor:
        for name in ("rows", "key"):
            (tmp_path / "data" / name).touch()
        assert got_through(probe(executor, probes)) == {"rows"}
        (tmp_path / "data/late").touch()
        assert got_through(probe(executor, probes)) == {"rows"}


def test_the_mode_and_times_of_a_file_cannot_be_changed(warm, unconfined, tmp_path):
    canary = tmp_path / "canary"
    canary.touch(0o600)
    os.utime(canary, (5, 5))
    changes = ["chmod(path, 0o666)", "utime(path)", "utime(path, (0, 0))"]
    cells = [f"import os; path = '{canary}'; os.{change}" for change in changes]
    for executor, changed in ((warm, False), (unconfined, True)):
        texts(executor, *cells)
        assert (canary.stat().st_mode & 0o777 == 0o666) == changed
        assert (canary.stat().st_mtime != 5) == changed


def test_the_machines_shared_memory_is_out_of_reach(warm, unconfined):
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as canary:
        probes = {"read": f"open({canary.name!r})"}
        assert got_through(probe(unconfined, probes)) == {"read"}
        assert got_through(probe(warm, probes)) == set()


def test_a_child_has_no_capability_even_under_root(warm, unconfined):
    cell = "!grep -E 'CapEff|NoNewPrivs' /proc/self/status"
    assert texts(warm, cell)[0].split() == ["CapEff:", "0" * 16, "NoNewPrivs:", "1"]
    assert ("0" * 16 in texts(unconfined, cell)[0]) == (os.geteuid() != 0)


@pytest.mark.parametrize("confined", [True, False], ids=["confined", "control"])
def test_one_kernel_cannot_reach_another_even_inside_a_readable_folder(confined):
    waiting = """
import os, time
os.mkdir(f'pid-{os.getpid()}')
while not os.path.exists('done'): time.sleep(0.02)
"""
    with (
        own_temp() as temp,
        engine(policy=Policy(readable=(str(temp),)) if confined else None) as executor,
        ThreadPoolExecutor() as pool,
    ):
        pool.submit(texts, executor, waiting)
        [mark] = eventually(lambda: list(temp.glob("*/*/work/pid-*")))
        scratch, pid = mark.parent.parent, mark.name.removeprefix("pid-")
        port = next(scratch.glob("socket-*"))
        probes = {
            "signal": f"os.kill({pid}, 0)",
            "environment": f"open('/proc/{pid}/environ').read()",
            "key": f"open('{scratch}/connection.json')",
            "socket": f"socket.socket(socket.AF_UNIX).connect('{port}')",
            "write": f"open('{scratch}/work/planted', 'w')",
        }
        reached = got_through(probe(executor, probes))
        (scratch / "work/done").touch()
    assert reached == (set() if confined else set(probes))
