"""A new process's way to being a kernel. Run as a module, it starts a cold one."""

import json
import os
import signal
import sys
import tempfile
from pathlib import Path

from nbcloze.kernel.spec import KernelSpec
from nbcloze.sandbox import libc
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
        SEABORN_DATA=str(spec.work),  # `sns.load_dataset` then finds the assignment's copy
    )
    tempfile.tempdir = None
    if spec.policy:
        confine(spec.policy, Path(spec.scratch), spec.limits)
    if sys.platform == "linux":  # in case the template is killed before it can stop us
        libc.call("prctl", libc.PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    if spec.command:
        file = str(spec.connection_file)
        command = [word.replace("{connection_file}", file) for word in spec.command]
        os.execvpe(command[0], command, {**os.environ, **spec.environment})

    from nbcloze.kernel.server import serve  # a cold kernel imports it once confined

    serve(spec)


if __name__ == "__main__":
    become_kernel(KernelSpec.from_dict(json.loads(sys.argv[1])))
