"""What is installed on a machine, and whether two machines would give the same scores.

Run as a module, it prints this Python's versions as JSON.
"""

import json
import platform
import subprocess
import sys
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path
from typing import TypedDict

from nbcloze.files import digest

_PACKAGE = Path(__file__).parents[1]
_RUNS_ON_WORKERS = (
    "*.py",
    "execution/**/*.py",
    "kernel/**/*.py",
    "sandbox/**/*.py",
)  # see test_layout.py


class Versions(TypedDict):
    """What one machine has installed."""

    python: str
    nbcloze: list[str]  # a digest of each copy that is in use
    libraries: dict[str, str]  # "sklearn": "scikit-learn 1.6.1"


def _code_digest() -> str:
    paths = [path for pattern in _RUNS_ON_WORKERS for path in _PACKAGE.glob(pattern)]
    code = {path.relative_to(_PACKAGE).as_posix(): path.read_text("utf-8") for path in paths}
    return digest(json.dumps(code, sort_keys=True).encode())[:12]


# Taken on import, since a worker goes on running its old code after an upgrade.
_LOADED_CODE = _code_digest()


def worker_versions() -> Versions:
    """Asks a new Python: like a kernel, it has neither the worker's PYTHONPATH nor its folder."""
    command = [sys.executable, "-E", "-P", "-m", __name__]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode:
        raise RuntimeError(f"nbcloze does not load in {sys.executable}.\n{process.stderr[-2000:]}")
    versions: Versions = json.loads(process.stdout)
    versions["nbcloze"].append(_LOADED_CODE)
    return versions


def unlike_here(worker: Versions) -> Iterator[str]:
    """Tests travel as bytecode, which changes with Python's minor version."""
    here = platform.python_version()
    if worker["python"].split(".")[:2] != here.split(".")[:2]:
        yield f"Python {worker['python']} instead of {here}"
    for code in set(worker["nbcloze"]) - {_LOADED_CODE}:
        yield f"nbcloze with the code digest {code} instead of {_LOADED_CODE}"


def unlike(worker: Versions, other: Versions, modules: Iterable[str]) -> Iterator[str]:
    if worker["python"] != other["python"]:
        yield f"Python {worker['python']} instead of {other['python']}"
    for name in sorted({module.partition(".")[0] for module in modules}):
        has, needs = (versions["libraries"].get(name, f"no {name}") for versions in (worker, other))
        if has != needs:
            yield f"{has} instead of {needs}"


def _libraries() -> dict[str, str]:
    owners = metadata.packages_distributions()
    versions = {name: metadata.version(name) for name in set().union(*owners.values()) if name}
    return {
        module: " and ".join(sorted({f"{name} {versions[name]}" for name in names if name}))
        for module, names in owners.items()
    }


if __name__ == "__main__":
    python = platform.python_version()
    print(json.dumps(Versions(python=python, nbcloze=[_LOADED_CODE], libraries=_libraries())))
