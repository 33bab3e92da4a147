"""Each guard of the sandbox, beside a control in which the same probe gets through."""

import ast
import os
import re
import site
import socket
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import nbcloze
from grader_tests.execution.running import own_temp, pretending, texts
from grader_tests.sandbox.canaries import (
    ALLOWED,
    FORBIDDEN,
    NETWORK,
    PRELUDE,
    canaries,
    policy_for,
    short_folder,
)
from grader_tests.sandbox.systems import REAL, on_systems
from grader_tests.waiting import eventually
from nbcloze.sandbox import landlock
from nbcloze.sandbox.policy import Policy

PROBES = FORBIDDEN | ALLOWED
on_each_way = on_systems("ABI 1, no namespaces", "user ids", "imitated namespaces")


def probe(executor, probes, setup=PRELUDE, *, in_child=False):
    code = f"{setup}\nprint({{name: attempt(probe) for name, probe in {probes!r}.items()}})"
    if in_child:
        code = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {code!r}]);"
    return ast.literal_eval(texts(executor, code)[0])


def got_through(outcomes):
    return {name for name, outcome in outcomes.items() if outcome == "done"}


@pytest.mark.parametrize("in_child", [False, True], ids=["kernel", "child"])
def test_with_no_sandbox_every_probe_gets_through(unconfined, in_child):
    with short_folder() as root, canaries(root) as setup:
        assert got_through(probe(unconfined, PROBES, setup, in_child=in_child)) == set(PROBES)


@pytest.mark.parametrize("in_child", [False, True], ids=["kernel", "child"])
def test_student_code_can_do_only_what_is_allowed(guarded, in_child):
    executor, root, setup = guarded
    outcomes = probe(executor, PROBES, setup, in_child=in_child)
    assert got_through(outcomes) == set(ALLOWED)
    assert {path.read_text() for path in (root / "elsewhere").iterdir()} == {"canary"}
    assert (root / "course/data/rows.csv").read_text() == "canary"
    if executor.proof.way.abi:  # Landlock refuses links and moves as if they led to another disk
        refusals = {outcomes[name] for name in FORBIDDEN if not re.search("hard link|move", name)}
        assert refusals == {"PermissionError"}


def test_the_mode_and_times_of_another_file_cannot_be_changed(guarded, unconfined):
    executor, root, _ = guarded
    canary = root / "shared/rows.csv"
    changes = [
        "os.chmod(path, 0o666)",
        "os.symlink(path, 'link'); os.chmod('link', 0o666)",
        "os.chmod(os.path.relpath(path), 0o666)",
        "os.fchmod(os.open(path, os.O_RDONLY), 0o666)",
        "os.chmod('rows.csv', 0o666, dir_fd=os.open(os.path.dirname(path), os.O_PATH))",
        "os.utime(path)",
        "os.utime(path, (0, 0))",
    ]
    cells = [f"import os; path = '{canary}'; {change}" for change in changes]
    for engine, changed in ((executor, False), (unconfined, True)):
        canary.chmod(0o644)
        os.utime(canary, (5, 5))
        texts(engine, *cells)
        assert (canary.stat().st_mode & 0o777 == 0o666) == changed
        assert (canary.stat().st_mtime != 5) == changed


def test_the_masters_that_the_package_carries_are_unreadable(guarded, unconfined):
    package = Path(nbcloze.__file__).parent
    installed = [Path(folder, "nbcloze/masters") for folder in site.getsitepackages()]
    folders = [*installed, package / "masters", package.parent / "source"]
    masters = [path for folder in folders for path in folder.glob("*/*.ipynb")]
    probes = {str(path): f"open({str(path)!r})" for path in masters}
    assert set(probe(unconfined, probes).values()) == {"done"}
    assert got_through(probe(guarded[0], probes)) == set()


def test_the_machines_shared_memory_is_out_of_reach(guarded, unconfined):
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as canary:
        probes = {
            "read": f"open({canary.name!r})",
            "as libc does": f"os.open({canary.name!r}, os.O_RDWR | os.O_NOFOLLOW)",
        }
        assert got_through(probe(unconfined, probes)) == set(probes)
        assert got_through(probe(guarded[0], probes)) == set()


def test_a_link_in_its_shared_memory_leads_nowhere(guarded):
    executor, _, setup = guarded
    opening = "os.open('/dev/shm/notes', os.O_RDWR | os.O_NOFOLLOW)"
    probes = {
        "file": f"os.symlink(root + '/elsewhere/notes', '../shm/notes'); {opening}",
        "folder": (
            f"os.rename('../shm', '../old'); os.symlink(root + '/elsewhere', '../shm'); {opening}"
        ),
    }
    assert got_through(probe(executor, probes, setup)) == set()


def test_a_child_has_no_capability_and_cannot_answer_for_the_supervisor(guarded):
    cells = ["!grep -E 'CapEff|NoNewPrivs' /proc/self/status", "!ls -l /proc/$PPID/fd"]
    status, descriptors = texts(guarded[0], *cells)
    assert status.split() == ["CapEff:", "0" * 16, "NoNewPrivs:", "1"]
    assert "/dev/null" in descriptors and "seccomp" not in descriptors


@on_systems("user ids", "imitated namespaces")
def test_a_cold_kernel_is_confined_alike(system):
    with (
        short_folder() as root,
        canaries(root) as setup,
        system.engine(policy=policy_for(root), warm=False) as executor,
    ):
        assert got_through(probe(executor, PROBES, setup)) == set(ALLOWED)


@on_each_way
def test_allowing_the_network_allows_only_sockets(system):
    with (
        short_folder() as root,
        canaries(root) as setup,
        system.engine(policy=policy_for(root, network=True)) as executor,
    ):
        reached, abi = got_through(probe(executor, PROBES, setup)), executor.proof.way.abi
    if abi < landlock.GUARDS_SOCKET_FILES:
        reached -= {"connect to a socket file", "connect through a link"}
    if abi < landlock.SCOPES_SIGNALS:
        reached -= {"connect to an abstract socket"}
    assert reached == {*ALLOWED, *NETWORK}


@on_each_way
def test_a_socket_or_an_open_file_in_a_readable_folder_cannot_be_written(system, tmp_path):
    with short_folder() as root, socket.socket(socket.AF_UNIX) as server:
        root.chmod(0o755)
        (root / "font").write_text("canary")
        server.bind(f"{root}/socket")
        server.listen()
        for path in root.iterdir():
            path.chmod(0o777)
        library = f"import sys; sys.font = open('{root}/font')\n{system.startup}"
        options = {"policy": Policy((str(root),)), "environment": pretending(tmp_path, library)}
        probes = {
            "read": "import sys; assert sys.font.read() == 'canary'",
            "write": "open(f'/proc/self/fd/{sys.font.fileno()}', 'w')",
            "connect": f"socket.socket(socket.AF_UNIX).connect('{root}/socket')",
        }
        with system.engine(**options) as executor:
            assert got_through(probe(executor, probes)) == {"read"}


def test_the_graders_variables_stay_out_unless_the_course_passes_them(monkeypatch):
    monkeypatch.setenv("TOKEN", "canary-1")
    with REAL.engine(environment={"PASSED": "canary-2"}) as executor:
        shown = texts(executor, "!env", "print(open('/proc/self/environ').read())")
    assert all("canary-2" in each and "canary-1" not in each for each in shown)


@on_systems("imitated namespaces")
def test_a_policys_paths_may_be_relative_or_links(system, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "the data").mkdir()
    (tmp_path / "data").symlink_to("the data")
    for name in ("rows", "key"):
        (tmp_path / "data" / name).touch()
    probes = {name: f"open('{tmp_path}/data/{name}')" for name in ("rows", "key", "late")}
    with system.engine(policy=Policy(("data",), ("data/key", "data/late"))) as executor:
        assert got_through(probe(executor, probes)) == {"rows"}
        (tmp_path / "data/late").touch()
        assert got_through(probe(executor, probes)) == {"rows"}


def reached_in_another_kernel(system, *, confined):
    waiting = """
import os, socket, time
server = socket.socket(socket.AF_UNIX); server.bind('socket'); server.listen()
os.mkdir(f'pid-{os.getpid()}')
while not os.path.exists('done'): time.sleep(0.02)
"""
    with (
        own_temp() as temp,
        ThreadPoolExecutor() as pool,
        system.engine(policy=Policy(readable=(str(temp),)) if confined else None) as executor,
    ):
        waiter = pool.submit(texts, executor, waiting)
        [mark] = eventually(lambda: list(temp.glob("*/*/work/pid-*")))
        scratch, pid = mark.parent.parent, mark.name.removeprefix("pid-")
        port = scratch / "work/socket"
        probes = {
            "signal": f"os.kill({pid}, 0)",
            "group": f"os.killpg({pid}, 0)",
            "environment": f"open('/proc/{pid}/environ').read()",
            "output": f"open('{scratch}/stdout')",
            "root": f"open('/proc/{pid}/root{scratch}/stdout')",
            "socket": f"socket.socket(socket.AF_UNIX).connect('{port}')",
            "write": f"open('{scratch}/work/planted', 'w')",
        }
        outcomes = probe(executor, probes)
        (scratch / "work/done").touch()
        waiter.result()
    return {outcome == "done" for outcome in outcomes.values()}


@on_each_way
def test_one_kernel_cannot_reach_another_even_inside_a_readable_folder(system):
    assert reached_in_another_kernel(system, confined=True) == {False}


def test_with_no_sandbox_one_kernel_reaches_another():
    assert reached_in_another_kernel(REAL, confined=False) == {True}
