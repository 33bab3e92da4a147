import importlib
import os
import shutil
import site
import socket
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

import nbcloze
from grader_tests.cluster import running_cluster
from grader_tests.waiting import Gate, eventually
from nbcloze.errors import ExecutionError
from nbcloze.execution import cluster as coordinator
from nbcloze.execution import cluster_worker
from nbcloze.execution.cluster import ClusterExecutor
from nbcloze.execution.cluster_versions import unlike, unlike_here
from nbcloze.execution.interface import File, Program, Step
from nbcloze.execution.local import ExecutorSettings, LocalExecutor
from nbcloze.execution.tree import Route
from nbcloze.limits import Limits
from nbcloze.sandbox.policy import Policy

# A step that waits to be stopped must not run out of time first.
SETTINGS = ExecutorSettings(Limits(cell_seconds=300))


def connect(cluster, settings=SETTINGS):
    return closing(ClusterExecutor(cluster.address, settings))


def program(*cells, files=None):
    return Program([Step(cell) for cell in cells], files or {})


def printed(results):
    return "".join(output.get("text", "") for result in results for output in result.outputs)


def templates(cluster):
    return [child for p in cluster.workers.values() for child in psutil.Process(p.pid).children()]


def busy_worker(cluster):
    """One whose template has a kernel."""
    for address, process in cluster.workers.items():
        with suppress(psutil.NoSuchProcess):
            if any(child.children() for child in psutil.Process(process.pid).children()):
                return address
    return None


def other_python(folder):
    """A Python with our libraries, and a folder whose contents come before them."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    lines = [f"import site; site.addsitedir({path!r})\n" for path in site.getsitepackages()]
    (packages / "ours.pth").write_text("".join(lines))
    return folder / "bin" / "python", packages


def test_results_equal_local_ones_though_a_worker_is_killed(cluster, tmp_path):
    (tmp_path / "data").write_text("shared ")
    gate = Gate(tmp_path / "gates")
    settings = replace(SETTINGS, policy=Policy(readable=(str(tmp_path / "gates"),)))
    programs = [
        program(
            f"{gate.code}; import random; random.random()",
            "print(open('in/data').read() + open('own').read())",
            "1 / 0",
            files={"in/data": File(tmp_path / "data"), "own": File(b"%d" % number)},
        )
        for number in range(3)
    ]
    gate.open()
    with closing(LocalExecutor(settings)) as local, ThreadPoolExecutor(3) as pool:
        expected = list(pool.map(local.run, programs))
    gate.close()
    with connect(cluster, settings) as executor, ThreadPoolExecutor(3) as pool:
        assert executor.jobs == 2
        assert executor.is_native("python3")
        results = pool.map(executor.run, programs)
        cluster.kill_worker_at(gate)
        results = list(results)
    assert printed(results[2]) == "shared 2\n"
    assert [[(r.ending, r.outputs) for r in run] for run in results] == [
        [(r.ending, r.outputs) for r in run] for run in expected
    ]


def test_a_late_worker_is_preloaded_and_takes_over_from_the_last(cluster):
    check = program("import sys; print('wave' in sys.modules)")
    with connect(cluster) as executor, ThreadPoolExecutor(1) as pool:
        assert printed(executor.run(check)) == "False\n"
        executor.preload(["wave"])
        for address in list(cluster.workers):
            cluster.kill_worker(address)
        waiting = pool.submit(executor.run, check)
        cluster.add_workers(2)
        assert printed(waiting.result()) == "True\n"


def test_a_data_set_travels_once_per_worker_and_nothing_piles_up(cluster, monkeypatch):
    sent, read = [], coordinator._read
    monkeypatch.setattr(coordinator, "_read", lambda files: sent.extend(files) or read(files))
    data = File(os.urandom(100_000))
    programs = [program(f"{number}", files={"data": data}) for number in range(8)]
    with connect(cluster) as executor, ThreadPoolExecutor(4) as pool:
        list(pool.map(executor.run, programs))
        assert sent == [data.digest] * 2
        assert eventually(lambda: not any(cluster.client.has_what().values()))
    assert not list(cluster.scratch.rglob(data.digest))


def test_a_worker_keeps_only_the_files_of_recent_programs(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_worker, "_RECENT_PROGRAMS", 2)
    with closing(cluster_worker._Engine(SETTINGS, tmp_path, 1)) as engine:
        engine.store({"data": b"", "first": b""})
        engine.run(program(), Route(), {"a": "data", "b": "first"})
        engine.store({"second": b""})
        engine.run(program(), Route(), {"a": "data", "b": "second"})
        assert engine.lacking(["data", "first", "second"]) == {"first"}


def test_student_code_reaches_neither_dask_nor_the_workers_folders(cluster):
    canaries = [cluster.folder / "open", cluster.home / "secret"]
    canaries.append(cluster.scratch / "dask-scratch-space" / "secret")
    for canary in canaries:
        canary.touch()
    ports = [int(address.rpartition(":")[2]) for address in (cluster.address, *cluster.workers)]
    probe = program(
        "import socket\n"
        "def attempt(action, target):\n"
        "    try: action(target).close(); print('reached')\n"
        "    except PermissionError: print('denied')",
        f"for port in {ports}: attempt(socket.create_connection, ('127.0.0.1', port))",
        f"for path in {list(map(str, canaries))}: attempt(open, path)",
    )
    with closing(LocalExecutor(ExecutorSettings(policy=None))) as unconfined:
        assert printed(unconfined.run(probe)).split() == ["reached"] * 6
    settings = ExecutorSettings(policy=Policy(readable=(str(cluster.folder),)))
    with connect(cluster, settings) as executor:
        assert printed(executor.run(probe)).split() == [
            *["denied"] * 3,
            "reached",
            *["denied"] * 2,
        ]


def test_close_releases_a_run_and_ends_only_its_own_templates(cluster):
    with connect(cluster) as staying, connect(cluster) as leaving, ThreadPoolExecutor(1) as pool:
        assert len(templates(cluster)) == 4
        running = pool.submit(leaving.run, program("import time; time.sleep(1000)"))
        eventually(lambda: busy_worker(cluster))
        leaving.close()
        with pytest.raises(ExecutionError, match="stopped"):
            running.result()
        assert eventually(lambda: len(templates(cluster)) == 2)
        assert printed(staying.run(program("print(1)"))) == "1\n"

        for template in templates(cluster):
            template.terminate()
        assert printed(staying.run(program("print(2)"))) == "2\n"


def test_a_killed_coordinator_leaves_no_template(cluster):
    script = (
        "from nbcloze.execution.cluster import ClusterExecutor, ExecutorSettings\n"
        f"executor = ClusterExecutor({cluster.address!r}, ExecutorSettings())\n"
        "print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        process.stdout.readline()
        assert len(templates(cluster)) == 2
        process.kill()
    assert eventually(lambda: not templates(cluster))


def test_a_missing_readable_folder_is_refused(cluster, tmp_path):
    settings = ExecutorSettings(policy=Policy(readable=(str(tmp_path / "absent"),)))
    with pytest.raises(ExecutionError, match=r"Worker tcp.* has no .*absent"):
        connect(cluster, settings)


def test_a_worker_that_cannot_confine_is_refused(monkeypatch):
    monkeypatch.setattr(cluster_worker, "why_unavailable", lambda: "no Landlock")
    with pytest.raises(ExecutionError, match="cannot be confined there: no Landlock"):
        cluster_worker.start("coordinator", SETTINGS)


def test_a_library_must_match_once_a_master_loads_it(cluster, tmp_path):
    python, packages = other_python(tmp_path)
    (info := packages / "numpy-0.1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: numpy\nVersion: 0.1\n")
    (info / "top_level.txt").write_text("numpy\n")
    with connect(cluster, ExecutorSettings(policy=Policy(readable=(sys.prefix,)))) as executor:
        (odd,) = cluster.add_workers(python=python)
        try:
            eventually(lambda: odd in executor._admitted)
            executor.preload(["json", "psutil"])
        finally:
            cluster.kill_worker(odd)  # it counts all the same, since it may have made the key
        refusal = f"Worker {odd} is refused.* numpy 0.1 instead of numpy"
        with pytest.raises(ExecutionError, match=refusal):
            executor.preload(["numpy.linalg"])
        with pytest.raises(ExecutionError, match=refusal):
            executor.run(program("1"))


def test_a_late_worker_with_other_nbcloze_code_is_refused(cluster, tmp_path):
    python, packages = other_python(tmp_path)
    shutil.copytree(Path(nbcloze.__file__).parent, packages / "nbcloze")
    with (packages / "nbcloze" / "kernel" / "seeds.py").open("a") as file:
        file.write("CHANGED = True\n")
    with connect(cluster) as executor, ThreadPoolExecutor(1) as pool:
        running = pool.submit(executor.run, program("import time; time.sleep(1000)"))
        (odd,) = cluster.add_workers(python=python)
        try:
            with pytest.raises(ExecutionError, match=f"Worker {odd} is refused.* nbcloze"):
                running.result()
        finally:
            cluster.kill_worker(odd)


def test_workers_share_a_python_and_the_coordinator_its_minor_version():
    def having(python):
        return {"python": python, "nbcloze": [], "libraries": {}}

    patched = having("{}.{}.99".format(*sys.version_info))
    assert not list(unlike_here(patched))
    assert next(unlike_here(having("3.9.1"))).startswith("Python 3.9.1 instead of")
    assert list(unlike(having("3.9.1"), having("3.9.2"), [])) == ["Python 3.9.1 instead of 3.9.2"]


@pytest.mark.parametrize("policy", [None, Policy(network=True)])
def test_a_policy_that_lets_students_connect_is_refused(cluster, policy):
    with pytest.raises(ExecutionError, match="take over the cluster"):
        connect(cluster, ExecutorSettings(policy=policy))


def test_an_unreachable_scheduler_is_reported(monkeypatch):
    monkeypatch.setattr(coordinator, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(ExecutionError, match="No Dask scheduler answers"):
            ClusterExecutor(f"tcp://127.0.0.1:{deaf.getsockname()[1]}", SETTINGS)


def test_a_cluster_with_no_worker_or_a_lost_scheduler_is_reported(tmp_path, monkeypatch):
    with running_cluster(tmp_path) as cluster:
        with monkeypatch.context() as patch, pytest.raises(ExecutionError, match="no worker"):
            patch.setattr(coordinator, "_WORKER_SECONDS", 0.2)
            connect(cluster)
        cluster.add_workers()
        with connect(cluster) as executor, ThreadPoolExecutor(1) as pool:
            running = pool.submit(executor.run, program("import time; time.sleep(1000)"))
            eventually(lambda: busy_worker(cluster))
            cluster.client.close()
            cluster.scheduler.kill()
            with pytest.raises(ExecutionError, match=f"{cluster.address} .*(answers|connection)"):
                running.result()


def test_without_dask_the_import_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, coordinator.__name__)
    with pytest.raises(ExecutionError, match=r"pip install \"\.\[cluster\]\""):
        importlib.import_module(coordinator.__name__)
