"""The template: a process that loads libraries once, and starts each kernel as a fork of itself.

It reads one JSON request a line from standard input, and answers each with one line:

    {"preload": [module, ...]}        imports them
    {"start": spec, "warm": bool}     starts a kernel in its own process group; answers its id
    {"probe": spec}                   runs the sandbox's self-test, and answers when it has ended
    {"signal": id}                    answers the signal that ended that kernel, if one did
    {"stop": id}                      ends that group

When its input closes, which happens however the grader ends, it stops every kernel and removes the
folder named by its one argument. It never sees a notebook, so a fork inherits no secret.
"""

import json
import os
import signal
import subprocess
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from nbcloze.files import remove_tree
from nbcloze.kernel.spec import KernelSpec
from nbcloze.kernel.start import become_kernel
from nbcloze.sandbox import confine, libc


class ForkServer:
    """Answers the grader's requests, and keeps track of the kernels that it has started."""

    def __init__(self) -> None:
        self.kernels: set[int] = set()
        # Libraries print as they load, so the protocol moves off the standard streams.
        self.requests = os.fdopen(os.dup(0))
        self.answers = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)

    def serve(self) -> None:
        for line in self.requests:
            print(json.dumps(self.answer(json.loads(line))), file=self.answers, flush=True)

    def answer(self, request: dict[str, Any]) -> int | None:
        match request:
            case {"preload": modules}:
                from nbcloze.kernel.warmup import warm_up  # cold kernels need none of it

                warm_up(modules)
            case {"start": spec, "warm": warm}:
                is_forked = warm and _is_safe_to_fork()
                pid = self.fork(KernelSpec.from_dict(spec)) if is_forked else self.spawn(spec)
                self.kernels.add(pid)
                return pid
            case {"probe": spec}:
                self.probe(KernelSpec.from_dict(spec))
            case {"signal": pid} if hasattr(os, "waitid"):
                ended = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
                return ended.si_status if ended and ended.si_code != os.CLD_EXITED else None
            case {"stop": pid}:
                self.stop(pid)
        return None

    def probe(self, spec: KernelSpec) -> None:
        pid = self.fork(spec)
        self.kernels.add(pid)
        os.waitpid(pid, 0)
        self.kernels.discard(pid)
        _reap_group(pid)

    def fork(self, spec: KernelSpec) -> int:
        if spec.policy and spec.way:
            with suppress(Exception):  # the child will meet the same error, and show it
                confine.prepare(spec.policy, spec.way)
        if pid := os.fork():
            return pid
        try:
            os.setsid()
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            os.close(self.requests.fileno())
            os.close(self.answers.fileno())
            become_kernel(spec)
        except BaseException:
            traceback.print_exc(file=sys.__stderr__)
        finally:
            os._exit(1)

    def spawn(self, spec: dict[str, Any]) -> int:
        command = [sys.executable, "-P", "-m", "nbcloze.kernel.start", json.dumps(spec)]
        process = subprocess.Popen(command, start_new_session=True)
        process.returncode = 0  # `stop` reaps it; if Popen did, its id could be given out again
        return process.pid

    def stop(self, pid: int) -> None:
        self.kernels.discard(pid)
        if os.name != "posix":
            with suppress(psutil.Error):
                kernel = psutil.Process(pid)
                for process in (*kernel.children(recursive=True), kernel):
                    process.kill()
            return
        os.kill(pid, signal.SIGKILL)  # first, since it may not have formed its group yet
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        _reap_group(pid)


def _reap_group(group: int) -> None:
    with suppress(ChildProcessError):
        while True:
            os.waitpid(-group, 0)


def _is_safe_to_fork() -> bool:
    """On macOS, the system's libraries crash in the fork of a process that has threads."""
    if sys.platform == "darwin":
        return bool(psutil.Process().num_threads() == 1)
    return hasattr(os, "fork")


def main() -> None:
    if sys.platform == "linux":
        libc.call("prctl", libc.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # to reap orphans too
    server = ForkServer()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(BrokenPipeError, KeyboardInterrupt):
            server.serve()
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        for pid in list(server.kernels):
            server.stop(pid)
        remove_tree(Path(sys.argv[1]))
    os._exit(0)  # tearing down the libraries takes a second, for nothing


if __name__ == "__main__":
    main()
