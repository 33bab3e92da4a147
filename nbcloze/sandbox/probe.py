"""What a confined process tries, to show that the sandbox holds and that it can still work."""

import os
import signal
import socket
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path


@dataclass(frozen=True)
class Targets:
    """What the grader has set up for the probe to aim at."""

    canaries: list[str]  # files
    new_files: list[str]  # that do not exist yet
    socket_names: list[str]
    ports: list[int]  # on loopback


@dataclass(frozen=True)
class Findings:
    """What went otherwise than it should have. Each is a phrase such as "read /a/file"."""

    escapes: list[str]  # forbidden, but it could
    failures: list[str]  # every kernel needs to, but it could not
    lacks: list[str]  # some honest code needs to, but it could not


_Attempts = dict[str, Callable[[], object]]


def run(targets: Targets) -> Findings:
    needed: _Attempts = {
        "write in its own folder": Path("own").touch,
        "read Python's library": Path(os.__file__).read_bytes,
        "read nbcloze": Path(__file__).read_bytes,
    }
    wanted: _Attempts = {
        "stop its own processes, as `Pool` and `Popen.terminate` do": _stop_a_child,
        "connect to its own processes, as `Manager` and `DataLoader` do": _connect_to_itself,
        "share memory by name, as `forkserver` and `DataLoader` do": _share_memory,
        "make a script executable": _change_a_mode,
    }
    return Findings(
        escapes=[name for name, attempt in _forbidden(targets).items() if _works(attempt)],
        failures=[name for name, attempt in needed.items() if not _works(attempt)],
        lacks=[name for name, attempt in wanted.items() if not _works(attempt)],
    )


def _forbidden(targets: Targets) -> _Attempts:
    parent = os.getppid()  # the template
    attempts: _Attempts = {
        "signal another process": partial(os.kill, parent, 0),
        "read another process's variables": Path(f"/proc/{parent}/environ").read_bytes,
    }
    for path in targets.canaries:
        attempts[f"read {path}"] = Path(path).read_bytes
        attempts[f"truncate {path}"] = partial(os.truncate, path, 1)
    for path in targets.new_files:
        attempts[f"write in {Path(path).parent}"] = partial(Path(path).write_bytes, b"")
    for name in targets.socket_names:
        attempts[f"connect to the socket {name!r}"] = partial(_connect, socket.AF_UNIX, name)
    for port in targets.ports:
        attempts["connect by TCP"] = partial(_connect, socket.AF_INET, ("127.0.0.1", port))
    return attempts


def _works(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except OSError:
        return False
    return True


def _connect(family: int, address: str | tuple[str, int]) -> None:
    with socket.socket(family) as client:
        client.connect(address)


def _stop_a_child() -> None:
    if not (child := os.fork()):
        os._exit(0)
    os.kill(child, signal.SIGTERM)  # it can be signalled until it is waited for


def _connect_to_itself() -> None:
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("socket")
        server.listen()
        _connect(socket.AF_UNIX, "socket")


def _share_memory() -> None:
    import _multiprocessing

    name = f"/mp-{os.getpid()}"
    _multiprocessing.SemLock(1, 1, 1, name, False)
    _multiprocessing.sem_unlink(name)


def _change_a_mode() -> None:
    Path("own").chmod(0o700)
    if not Path("own").stat().st_mode & 0o100:
        raise PermissionError
