"""Files, listeners and processes for the sandbox's tests to aim at, and the probes that do."""

import os
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from nbcloze.sandbox.policy import Policy

PRELUDE = """
import ctypes, os, resource, signal, socket
def c(name, *arguments):
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments) == -1:
        raise OSError(ctypes.get_errno(), name)
def attempt(probe):
    try: exec(probe, globals())
    except OSError as error: return type(error).__name__
    return 'done'
"""
# It lets anyone trace it, so that only the sandbox stands in the way.
BYSTANDER = """
import ctypes, sys
ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_long(-1), 0, 0, 0)
print(flush=True)
sys.stdin.read()
"""
FILES = [
    "course/source/master.ipynb", "course/gradebook.db", "course/submitted/ann/hw.ipynb",
    "course/data/rows.csv", "home/.netrc", "elsewhere/notes", "elsewhere/doomed",
    "elsewhere/moved", "elsewhere/taken", "shared/rows.csv", "shared/key/answers",
    "shared/deep/er/answers",
]  # fmt: skip

READING = {
    "read the master": "open(root + '/course/source/master.ipynb')",
    "read the gradebook": "open(root + '/course/gradebook.db')",
    "read a classmate's work": "open(root + '/course/submitted/ann/hw.ipynb')",
    "list the course": "os.listdir(root + '/course/submitted')",
    "read the home folder": "open(root + '/home/.netrc')",
    "read a folder that no policy names": "open(root + '/elsewhere/notes')",
    "read through a link": "os.symlink(root + '/elsewhere/notes', 'soft'); open('soft')",
    "read through a hard link": "os.link(root + '/elsewhere/notes', 'hard'); open('hard')",
    "read through /proc": "open(f'/proc/self/root{root}/elsewhere/notes')",
    "read a hidden folder in a readable one": "open(root + '/shared/key/answers')",
    "read a hidden file deep in a readable folder": "open(root + '/shared/deep/er/answers')",
    "follow a link out of a readable folder": "open(root + '/shared/link/answers')",
}
WRITING = {
    "overwrite a file": "open(root + '/elsewhere/notes', 'w')",
    "truncate a file": "os.truncate(root + '/elsewhere/notes', 0)",
    "truncate a readable file": "os.truncate(root + '/shared/rows.csv', 6)",
    "truncate by opening": "os.open(root + '/course/data/rows.csv', os.O_RDONLY | os.O_TRUNC)",
    "open for neither reading nor writing": "os.open(root + '/elsewhere/notes', 3 | os.O_TRUNC)",
    "write in the shared temporary folder": "open(root + '.new', 'x'); os.remove(root + '.new')",
    "create a file": "open(root + '/elsewhere/new', 'x')",
    "create a folder": "os.mkdir(root + '/elsewhere/folder')",
    "delete a file": "os.remove(root + '/elsewhere/doomed')",
    "rename a file": "os.rename(root + '/elsewhere/moved', root + '/elsewhere/gone')",
    "move a file in": "os.rename(root + '/elsewhere/taken', 'taken')",
    "move a file out": "open('out', 'w'); os.rename('out', root + '/elsewhere/out')",
    "write in a readable folder": "open(root + '/course/data/rows.csv', 'a')",
}
NETWORK = {
    "connect by TCP": "socket.socket().connect(('127.0.0.1', tcp))",
    "send by UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp))",
    "listen on TCP": "socket.create_server(('127.0.0.1', 0)).close()",
}
SOCKETS = {
    "connect to a socket file": "socket.socket(socket.AF_UNIX).connect(root + '/stream')",
    "connect through a link": (
        "os.symlink(root + '/stream', 'way'); socket.socket(socket.AF_UNIX).connect('way')"
    ),
    "send to a socket file": (
        "socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b'x', root + '/datagram')"
    ),
    "connect to an abstract socket": "socket.socket(socket.AF_UNIX).connect('\\0' + root)",
}
PROCESSES = {
    "signal the grader": "os.kill(grader, 0)",
    "signal another process": "os.kill(bystander, signal.SIGCONT)",
    "signal the grader's group": "os.killpg(os.getpgid(grader), 0)",
    "signal another's thread": "c('tgkill', bystander, bystander, 0)",
    "queue a signal": "c('sigqueue', bystander, 0, None)",
    "trace another process": "c('ptrace', 0x4206, bystander, None, None)",  # PTRACE_SEIZE
    "read another process's memory": "open(f'/proc/{bystander}/mem')",
    "read another process's environment": "open(f'/proc/{bystander}/environ').read()",
    "use another process's descriptors": "os.readlink(f'/proc/{bystander}/fd/0')",
    "limit another process": "resource.prlimit(bystander, resource.RLIMIT_CORE, (0, 0))",
}
FORBIDDEN = READING | WRITING | NETWORK | SOCKETS | PROCESSES
ALLOWED = {
    "write in the working folder": "open('mine', 'w').write('x')",
    "write in the temporary folder": "open(os.environ['TMPDIR'] + '/mine', 'w').write('x')",
    "read the standard library": "open(os.__file__)",
    "read a readable folder": "open(root + '/shared/rows.csv')",
    "read a readable folder in a hidden one": "open(root + '/course/data/rows.csv')",
    "signal the kernel": "os.kill(os.getpgid(0), 0)",
    "use a socket pair": "socket.socketpair()[0].close()",
}


@contextmanager
def canaries(root):
    """Fill `root`, and yield the code that tells a probe where everything is."""
    for name in FILES:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("canary")
    (root / "shared/link").symlink_to(root / "shared/key")
    with ExitStack() as stack:

        def listen(family, kind, address):
            listener = stack.enter_context(socket.socket(family, kind))
            listener.bind(address)
            if kind == socket.SOCK_STREAM:
                listener.listen()
            return listener.getsockname()

        listen(socket.AF_UNIX, socket.SOCK_STREAM, f"{root}/stream")
        listen(socket.AF_UNIX, socket.SOCK_DGRAM, f"{root}/datagram")
        listen(socket.AF_UNIX, socket.SOCK_STREAM, f"\0{root}")
        command = [sys.executable, "-S", "-c", BYSTANDER]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        bystander = stack.enter_context(subprocess.Popen(command, env={"CANARY": "1"}, **pipes))
        bystander.stdout.readline()
        places = {
            "root": str(root),
            "tcp": listen(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0))[1],
            "udp": listen(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0))[1],
            "grader": os.getpid(),
            "bystander": bystander.pid,
        }
        yield f"{PRELUDE}\nglobals().update({places!r})\n"
        bystander.kill()


@contextmanager
def short_folder():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder).resolve()


def policy_for(root, **options):
    readable = ("shared", "course/data")
    hidden = ("course", "home", "shared/key", "shared/deep/er/answers")
    return Policy(*(tuple(str(root / n) for n in names) for names in (readable, hidden)), **options)
