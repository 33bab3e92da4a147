"""A pytest plugin that gives tests a Dask scheduler and two worker processes on loopback."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from grader_tests.waiting import eventually

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    """`address` is the scheduler's; `workers` holds each worker's process by its address."""

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.scratch = folder / "scratch"
        self.workers = {}
        self._processes = []
        self.home.mkdir()

    def start_scheduler(self):
        file = self.folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        eventually(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_workers(self, count=1, python=sys.executable):
        """Start workers of one thread each, and return their addresses once they have joined."""
        options = ["--no-nanny", "--nthreads", "1", "--local-directory", self.scratch]
        started = {}
        for _ in range(count):
            name = f"worker-{len(self._processes)}"
            arguments = [self.address, "--name", name, *options]
            started[name] = self._start("worker", *arguments, python=python)
        eventually(lambda: started.keys() <= self._addresses().keys())
        joined = {self._addresses()[name]: process for name, process in started.items()}
        self.workers |= joined
        return list(joined)

    def kill_worker(self, address):
        process = self.workers.pop(address)
        process.kill()
        process.wait()
        eventually(lambda: address not in self._addresses().values())

    def kill_worker_at(self, gate):
        """Kill a worker in the middle of a program, and then let the others go on."""

        def held():
            return [at for at, worker in self.workers.items() if gate.holds_a_kernel_of(worker.pid)]

        try:
            self.kill_worker(eventually(held)[0])
        finally:
            gate.open()

    def stop(self):
        for process in self._processes:
            process.kill()
            process.wait()

    def _addresses(self):
        workers = self.client.scheduler_info(n_workers=-1)["workers"]
        return {worker["name"]: address for address, worker in workers.items()}

    def _start(self, role, *arguments, python=sys.executable):
        command = [python, "-P", "-m", f"distributed.cli.dask_{role}", *LOOPBACK, *arguments]
        with (self.folder / f"{role}-{len(self._processes)}.log").open("wb") as log:
            environment = os.environ | {"HOME": str(self.home)}
            process = subprocess.Popen(command, stdout=log, stderr=log, env=environment)
        self._processes.append(process)
        return process


@contextmanager
def running_cluster(folder):
    """A scheduler with no workers yet."""
    from distributed import Client  # slow, and every test run loads this plugin

    cluster = Cluster(folder)
    try:
        cluster.start_scheduler()
        with Client(cluster.address, set_as_default=False) as cluster.client:
            yield cluster
    finally:
        cluster.stop()


@pytest.fixture(scope="module")
def _module_cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def cluster(_module_cluster):
    """Two workers. Those that earlier tests killed are replaced."""
    _module_cluster.add_workers(2 - len(_module_cluster.workers))
    return _module_cluster
