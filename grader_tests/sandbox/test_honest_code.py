"""What students really write works under every way of confining, or fails so that it is held."""

import pytest

from grader_tests.execution.running import run, text, texts
from grader_tests.sandbox.systems import UNSUPERVISED, on_systems

POOL = """
import multiprocessing
with multiprocessing.get_context({!r}).Pool(2) as pool: print(pool.map(abs, [-1, -2]))
"""
JOBLIB = "from joblib import Parallel, delayed\nParallel(2)(delayed(abs)(n) for n in (-3, -4))"
MANAGER = "import multiprocessing\nwith multiprocessing.Manager() as m: print(m.list([1]))"
TERMINATE = "import subprocess\np = subprocess.Popen(['sleep', '600']); p.terminate(); p.wait()"
SCRIPT = "!printf '#!/bin/sh\\necho hello' > hello.sh; chmod +x hello.sh; ./hello.sh"
MODES = """
import os, shutil
open('a', 'w').close(); os.chmod('a', 0o700); shutil.copy('a', 'b')
with open('c', 'w') as c: os.fchmod(c.fileno(), 0o4750)
print(*[f'{os.stat(name).st_mode & 0o777:o}' for name in 'abc'])
"""
MOVE = """
import os
os.mkdir('out'); open('plot', 'w').close(); os.rename('plot', 'out/plot'); os.listdir('out')
"""
SHARED_MEMORY = """
from multiprocessing.shared_memory import SharedMemory
made = SharedMemory(create=True, size=1); made.buf[0] = 7
found = SharedMemory(made.name); print(found.buf[0]); made.unlink()
"""
LOADER = """
import torch
loader = torch.utils.data.DataLoader(torch.arange(4), batch_size=2, num_workers=1)
[batch.tolist() for batch in loader]
"""
CELLS = {
    POOL.format("fork"): "[1, 2]",
    POOL.format("forkserver"): "[1, 2]",
    MANAGER: "[1]",
    TERMINATE: "-15",
    SCRIPT: "hello",
    MODES: "700 700 750",
    MOVE: "['plot']",
    SHARED_MEMORY: "7",
    "import getpass; bool(getpass.getuser())": "True",
    "!echo streams > /dev/null; echo linked | cat /dev/stdin": "linked",
}


def test_processes_and_scripts_work(guarded, request):
    if "no supervisor" in request.node.name:
        pytest.skip("what it cannot allow has a test of its own")
    executor = guarded[0]
    assert executor.proof.lacks == []
    assert texts(executor, *CELLS) == list(CELLS.values())


@on_systems("ABI 1, no namespaces", "user ids", "imitated namespaces")
def test_joblib_and_a_data_loader_with_workers_work(system):
    with system.engine() as executor:
        assert texts(executor, LOADER, JOBLIB) == ["[[0, 1], [2, 3]]", "[3, 4]"]


def test_what_an_imitated_system_with_no_supervisor_cannot_allow_is_held():
    cells = [POOL.format("forkserver"), TERMINATE, MANAGER, SCRIPT, JOBLIB]
    with UNSUPERVISED.engine() as executor:
        *refused, script, joblib = run(executor, *cells)
        assert len(executor.proof.lacks) == 4
    assert [text(result).partition(":")[0] for result in refused] == ["PermissionError"] * 3
    assert script.reply.lacks_a_program
    assert text(joblib) == "[3, 4]"
