"""Short ways to run cells in real kernels and to read what comes back."""

import tempfile
from contextlib import closing, contextmanager
from pathlib import Path
from unittest import mock

from nbcloze.execution.interface import File, Program, Step
from nbcloze.execution.local import ExecutorSettings, LocalExecutor


@contextmanager
def engine(preload=(), **settings):
    with closing(LocalExecutor(ExecutorSettings(**settings))) as executor:
        executor.preload(preload)
        yield executor


@contextmanager
def own_temp():
    """A folder in which engines made meanwhile keep their files. pytest's are too long a path."""
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as folder,
        mock.patch.object(tempfile, "tempdir", folder),
    ):
        yield Path(folder)


def run(executor, *cells, files=None, **options):
    steps = [Step(cell) if isinstance(cell, str) else cell for cell in cells]
    given = {name: File(content) for name, content in (files or {}).items()}
    return executor.run(Program(steps, given, **options))


def text(result):
    """What a reader sees of a step, with an error as its name and message."""
    parts = []
    for output in result.outputs:
        if "ename" in output:
            parts.append(f"{output['ename']}: {output['evalue']}")
        else:
            parts.append(output["text"] if "text" in output else output["data"]["text/plain"])
    return "".join(parts).strip()


def texts(executor, *cells, **options):
    return [text(result) for result in run(executor, *cells, **options)]


def images(result):
    return [output for output in result.outputs if "image/png" in output.get("data", {})]


def pretending(folder, code):
    """Variables that make the template run `code` as it starts, to mimic another system."""
    folder.mkdir(exist_ok=True)
    (folder / "sitecustomize.py").write_text(code)
    return {"PYTHONPATH": str(folder)}
