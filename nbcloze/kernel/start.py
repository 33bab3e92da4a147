"""A new process's way to being a kernel. Run as a module, it starts a cold one."""

import json
import os
import signal
import socket
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from nbcloze.kernel.spec import KernelSpec
from nbcloze.sandbox import libc, probe
from nbcloze.sandbox.confine import confine


def become_kernel(spec: KernelSpec) -> None:
    with spec.log.open("wb") as log, Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    os.chdir(spec.work)
    os.environ.update(
        HOME=str(spec.home),
        IPYTHONDIR=str(spec.home),
        MPLCONFIGDIR=str(spec.home),
        TMPDIR=str(spec.temp),
        PLOTLY_RENDERER="plotly_mimetype",  # or it would send its whole script with a figure
        SEABORN_DATA=str(spec.work),  # `sns.load_dataset` then finds the assignment's copy
    )
    if sys.platform == "win32":  # it ignores HOME
        os.environ["USERPROFILE"] = str(spec.home)
    tempfile.tempdir = None
    connected = _connect(spec.address) if spec.address else None  # the sandbox would refuse it
    if spec.policy:
        assert spec.way
        confine(spec.policy, spec.way, Path(spec.scratch), spec.limits)
    if spec.targets:
        print(json.dumps(asdict(probe.run(spec.targets))), flush=True)
        return
    if sys.platform == "linux":  # in case the template is killed before it can stop us
        libc.call("prctl", libc.PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    if spec.command:
        file = str(spec.connection_file)
        command = [word.replace("{connection_file}", file) for word in spec.command]
        os.execvpe(command[0], command, {**os.environ, **spec.environment})

    from nbcloze.kernel.server import serve  # a cold kernel imports it once confined

    assert connected
    serve(spec, connected)


def _connect(address: str) -> socket.socket:
    if os.name != "posix":
        return socket.create_connection(("127.0.0.1", int(address)))
    connected = socket.socket(socket.AF_UNIX)
    connected.connect(address)
    return connected


if __name__ == "__main__":
    become_kernel(KernelSpec.from_dict(json.loads(sys.argv[1])))
