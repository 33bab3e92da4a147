"""The grader's handle on the fork server."""

import errno
import json
import os
import shutil
import signal
import site
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from nbcloze.errors import ExecutionError
from nbcloze.files import remove_tree
from nbcloze.kernel.spec import KernelSpec
from nbcloze.limits import MEGABYTE
from nbcloze.sandbox.supervisor import supervising

_FIXED_ENVIRONMENT = {
    "LANG": "C.UTF-8",
    "PYTHONUTF8": "1",
    "PYTHONHASHSEED": "0",
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "NBGRADER_EXECUTION": "autograde",
    # A fork after a threaded call hangs, and each core has a kernel of its own anyway.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}
# What Python and its libraries need in order to load at all.
_INHERITED = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "SYSTEMROOT")
_LEAST_ROOM = 16 * MEGABYTE
_OPEN_FILES = 16_384
_LONGEST_TEMP = 30  # sockets go below it, and their whole path must fit in about 100 bytes


class Launcher:
    """Starts the fork server, and asks it for kernels."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="nbcloze-", dir=_temp())).resolve()
        self.environment = self._environment() | dict(environment)
        self._lock = threading.Lock()
        # Nameless, since a template that fails removes its folder.
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", "nbcloze.kernel.fork_server", self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            cwd=self.folder,
            env=self.environment,
            start_new_session=True,  # so that it outlives Ctrl-C, to clear up
            bufsize=0,
        )
        _allow_more_open_files()

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        if self._process.poll() is not None:
            raise self._stopped()
        if shutil.disk_usage(self.folder).free < _LEAST_ROOM:  # or a student would be blamed
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self.folder.parent))
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        try:
            yield folder
        finally:
            remove_tree(folder)

    @contextmanager
    def kernel(self, spec: KernelSpec, *, warm: bool) -> Iterator[int]:
        """The process id of a new kernel, which is stopped with all that it has started."""
        with _supervised(spec):
            pid = self.ask(start=asdict(spec), warm=warm)
            try:
                yield pid
            finally:
                try:
                    self.ask(stop=pid)
                except ExecutionError:
                    if os.name == "posix":  # a template that was killed has stopped nothing
                        with suppress(OSError):
                            os.killpg(pid, signal.SIGKILL)
                    raise

    def run_probe(self, spec: KernelSpec) -> None:
        with _supervised(spec):
            self.ask(probe=asdict(spec))

    def ask(self, **request: Any) -> Any:
        with self._lock:
            with suppress(OSError, ValueError):
                line = json.dumps(request).encode() + b"\n"
                while line:
                    line = line[self._process.stdin.write(line) :]
                return json.loads(self._process.stdout.readline())
            raise self._stopped()

    def close(self) -> None:
        self._process.stdin.close()
        try:
            self._process.wait(timeout=0.2)
        except subprocess.TimeoutExpired:
            self._process.terminate()  # it is busy importing
            self._process.wait()
        self._process.stdout.close()
        self._log.close()
        remove_tree(self.folder)

    def _stopped(self) -> ExecutionError:
        log = ""
        with suppress(ValueError):  # we have closed it
            self._log.seek(0)
            log = self._log.read().decode(errors="replace")
        return ExecutionError(f"The process that starts kernels has stopped.\n{log[-2000:]}")

    def _environment(self) -> dict[str, str]:
        """None of the TA's own variables: they may hold secrets."""
        programs = [str(Path(sys.executable).parent), "/usr/local/bin", os.defpath]
        return {
            **_FIXED_ENVIRONMENT,
            **{name: os.environ[name] for name in _INHERITED if name in os.environ},
            "PATH": os.pathsep.join(programs),
            "PYTHONUSERBASE": site.getuserbase(),
            "USERPROFILE" if os.name == "nt" else "HOME": str(self.folder),
            "TMPDIR": str(self.folder),
            "IPYTHONDIR": str(self.folder),
            "MPLCONFIGDIR": str(user_cache_path("nbcloze")),  # the font list is slow to build
        }


def _supervised(spec: KernelSpec) -> AbstractContextManager[None]:
    is_needed = spec.policy and sys.platform == "linux"
    return supervising(Path(spec.scratch)) if is_needed else nullcontext()


def _allow_more_open_files() -> None:
    """Each parked kernel keeps a socket, and on many cores they pass the usual limit of 1,024."""
    if sys.platform == "linux":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))


def _temp() -> str:
    usual = os.path.realpath(tempfile.gettempdir())
    return "/tmp" if os.name == "posix" and len(os.fsencode(usual)) > _LONGEST_TEMP else usual
