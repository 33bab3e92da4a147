"""Kernels that are not ours, and kernels that cannot start."""

import json
import sys
import tempfile

import pytest

from grader_tests.execution.running import engine, pretending, run, text, texts
from nbcloze.errors import ExecutionError
from nbcloze.execution.interface import Ending

SH_KERNEL = """
import subprocess
from ipykernel.kernelapp import IPKernelApp
from ipykernel.kernelbase import Kernel

class ShKernel(Kernel):
    implementation = banner = "sh"
    implementation_version = "1"

    async def do_execute(self, code, silent, *args, **options):
        done = subprocess.run(code, shell=True, stdout=-1, stderr=-2, text=True)
        self.send_response(self.iopub_socket, "stream", {"name": "stdout", "text": done.stdout})
        return {"status": "error" if done.returncode else "ok"}

IPKernelApp.launch_instance(kernel_class=ShKernel)
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))

    def install(name, *argv, **fields):
        folder = tmp_path / "kernels" / name
        folder.mkdir(parents=True)
        spec = {"argv": [*argv, "-f", "{connection_file}"], "display_name": name, **fields}
        (folder / "kernel.json").write_text(json.dumps(spec))
        return folder

    return install


def test_a_kernel_that_is_not_python_runs_cold_and_confined(warm, install, tmp_path):
    folder = install("sh", "python", "{resource_dir}/sh.py", env={"GREETING": "hello ${LANG}"})
    (folder / "sh.py").write_text(SH_KERNEL)
    canary = tmp_path / "canary"
    canary.write_text("secret")
    peek = f"cat {canary}"
    cells = ["echo $GREETING; cat rows", peek, "kill -9 $PPID", "echo back"]

    greeting, refused, crash, after = run(warm, *cells, kernel="sh", files={"rows": b"1,2"})
    assert not warm.is_native("sh")
    assert text(greeting) == "hello C.UTF-8\n1,2"
    assert refused.ending is Ending.ERROR and text(refused).endswith("Permission denied")
    assert (crash.ending, text(after)) == (Ending.CRASH, "back")
    with engine(policy=None, warm=False) as unconfined:
        assert texts(unconfined, peek, kernel="sh") == ["secret"]


def test_a_kernel_in_the_home_folder_does_not_open_the_rest_of_it(
    warm, install, tmp_path, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path))
    program, canary = tmp_path / ".local/bin/kernel", tmp_path / ".local/canary"
    program.parent.mkdir(parents=True)
    program.write_text(f"#!/bin/sh\ncat {canary}")
    program.chmod(0o755)
    canary.write_text("secret")
    install("own", str(program))
    with pytest.raises(ExecutionError, match=r"did not start\.\ncat: .*Permission denied"):
        run(warm, "1", kernel="own")


@pytest.mark.parametrize("python", ["python", sys.executable], ids=["bare", "by path"])
def test_this_python_under_another_name_is_native(warm, install, python):
    install("course", python, "-m", "ipykernel_launcher")
    assert warm.is_native("course")


def test_a_kernel_that_is_not_installed_is_named(warm):
    with pytest.raises(ExecutionError, match="'no-such-kernel', which is not installed"):
        run(warm, "1", kernel="no-such-kernel")


def test_a_template_that_fails_says_why(tmp_path):
    broken = "import signal\nsignal.signal = lambda *_: 1 / 0"
    with (
        pytest.raises(ExecutionError, match="ZeroDivisionError"),
        engine(environment=pretending(tmp_path, broken)),
    ):
        pass


def test_a_temporary_folder_too_long_for_sockets_is_no_obstacle(tmp_path, monkeypatch):
    long = tmp_path / ("x" * 100)
    long.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(long))
    with engine() as executor:
        assert texts(executor, "1") == ["1"]
