"""A real JupyterLab in a course folder, on loopback."""

import json
import os
import secrets
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from grader_tests.courses import BIN


@dataclass(frozen=True)
class Lab:
    address: str
    token: str
    pid: int

    def sign_in(self, page):
        """The page can reach nothing but the server from then on."""
        page.context.route(lambda url: not url.startswith(self.address), lambda r: r.abort())
        assert page.request.get(f"{self.address}/lab?token={self.token}").ok


@contextmanager
def jupyter_lab(root, private):
    """`private` is a folder for all that Jupyter would keep in the home folder."""
    token = secrets.token_hex()
    environment = os.environ | {
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "JUPYTER_TOKEN": token,
        **{f"JUPYTER_{kind}_DIR": str(private / kind) for kind in ("CONFIG", "DATA", "RUNTIME")},
    }
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    options += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    log = private / "lab.log"
    with log.open("w") as file:
        server = subprocess.Popen(
            [BIN / "jupyter", "lab", *options], cwd=root, env=environment, stdout=file, stderr=file
        )
    try:
        yield Lab(_address(server, private / "RUNTIME", log), token, server.pid)
    finally:
        server.terminate()
        try:
            server.wait(30)
        finally:
            server.kill()


def _address(server, runtime, log):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(FileNotFoundError, ValueError):
            port = json.loads((runtime / f"jpserver-{server.pid}.json").read_text())["port"]
            if port and "is running at" in log.read_text():
                return f"http://127.0.0.1:{port}"
        time.sleep(0.1)
    raise AssertionError(f"JupyterLab did not start:\n{log.read_text()}")
