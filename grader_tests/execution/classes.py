"""Running a class of programs as a tree, and one of them alone in a cold Jupyter kernel."""

import json
import os
import re
import sys
from contextlib import contextmanager
from unittest import mock

from nbcloze.analysis.canonical import canonical_text
from nbcloze.analysis.introspection import reads_its_text, unbroken_cells
from nbcloze.concurrency import side_by_side
from nbcloze.execution import traversal
from nbcloze.execution.interface import File, Program, Step

JUPYTER = "plain-jupyter"
# ipykernel as it is installed, but for the seed and the short tracebacks that grading promises.
_LAUNCHER = """
import sys
from ipykernel.kernelapp import IPKernelApp
from nbcloze.kernel.seeds import seed_everything
app = IPKernelApp.instance()
app.initialize(
    [*sys.argv[1:], "--InteractiveShell.xmode=Plain", "--InteractiveShell.enable_tip=False"]
)
seed_everything(0)
app.start()
"""
_OF_ONE_RUN = re.compile(r"/\S*nbcloze-\w+/\w+|ipykernel_\d+|\x1b\[[\d;]*m")


def program(cells, files=None, **options):
    own_text = any(map(reads_its_text, cells))
    unbroken = unbroken_cells(cells)
    steps = [
        Step(
            cell,
            canonical=None if own_text else canonical_text(cell),
            may_fork_before=at not in unbroken,
            patience=0.3 if cell.endswith("pass  # for ever") else 300,
        )
        for at, cell in enumerate(cells)
    ]
    given = {name: File(content) for name, content in (files or {}).items()}
    return Program(steps, given, **{"may_be_shared": True} | options)


def run_class(executor, class_, files=None, threads=1):
    """Each student's results. Kernels fork wherever students part, however quick the cells are."""
    programs = [program(cells, files) for cells in class_]
    with mock.patch.object(traversal, "FORK_SECONDS", -1):
        subtrees = executor.subtrees(programs)
        done = dict(side_by_side(lambda at: (at, executor.run(programs[at])), subtrees, threads))
    return [done[at] for at in range(len(programs))]


@contextmanager
def plain_jupyter(folder):
    """Installs the kernel `JUPYTER`."""
    place = folder / "kernels" / JUPYTER
    place.mkdir(parents=True)
    argv = [sys.executable, "-c", _LAUNCHER, "-f", "{connection_file}"]
    (place / "kernel.json").write_text(json.dumps({"argv": argv, "display_name": JUPYTER}))
    with mock.patch.dict(os.environ, JUPYTER_PATH=str(folder)):
        yield


def seen(result):
    """How a step ended and all that it showed, without the names of its folder and process."""
    streams, others = {}, []
    for output in result.outputs:
        if "text" in output:  # ipykernel sends the two streams in no fixed order
            streams[output["name"]] = streams.get(output["name"], "") + output["text"]
        elif "ename" in output:
            others.append("\n".join([output["ename"], output["evalue"], *output["traceback"]]))
        else:
            others.append(output["data"]["text/plain"])
    shown = [*(f"{name}: {text}" for name, text in sorted(streams.items())), *others]
    return result.ending, [_OF_ONE_RUN.sub("", each) for each in shown]
