"""The grader's handle on a template process."""

import json
import os
import site
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from nbcloze.errors import EngineError
from nbcloze.files import remove_tree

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


class Launcher:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="nbcloze-")).resolve()
        self._lock = threading.Lock()
        self._log = self.folder / "template.log"
        with self._log.open("wb") as log:
            self._process: Any = subprocess.Popen(
                [sys.executable, "-P", "-m", "nbcloze.kernel.template", self.folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=self.folder,
                env=self._environment() | dict(environment),
                start_new_session=True,  # so that it outlives Ctrl-C, to clear up
                bufsize=0,
            )

    def ask(self, **request: Any) -> Any:
        with self._lock:
            with suppress(OSError, ValueError):
                line = json.dumps(request).encode() + b"\n"
                while line:
                    line = line[self._process.stdin.write(line) :]
                return json.loads(self._process.stdout.readline())
            log = self._log.read_text(errors="replace") if self._log.exists() else ""
            raise EngineError(f"The process that starts kernels has stopped.\n{log[-2000:]}")

    def close(self) -> None:
        self._process.stdin.close()
        try:
            self._process.wait(timeout=0.2)
        except subprocess.TimeoutExpired:
            self._process.terminate()  # it is busy importing
            self._process.wait()
        self._process.stdout.close()
        remove_tree(self.folder)

    def _environment(self) -> dict[str, str]:
        """None of the TA's own variables: they may hold secrets."""
        programs = [str(Path(sys.executable).parent), "/usr/local/bin", os.defpath]
        return {
            **_FIXED_ENVIRONMENT,
            **{name: os.environ[name] for name in _INHERITED if name in os.environ},
            "PATH": os.pathsep.join(programs),
            "PYTHONUSERBASE": site.getuserbase(),
            "HOME": str(self.folder),
            "TMPDIR": str(self.folder),
            "IPYTHONDIR": str(self.folder),
            "MPLCONFIGDIR": str(user_cache_path("nbcloze")),  # the font list is slow to build
        }
