"""`nbcloze doctor`: what this machine can do for a course, and the next step for each problem."""

import platform
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import PurePosixPath

import psutil

from nbcloze.analysis.imports import imports_among
from nbcloze.analysis.syntax import top_level
from nbcloze.course.assignment import Assignment
from nbcloze.course.folder import Course
from nbcloze.course.settings import CONFIG_FILE
from nbcloze.errors import ExecutionError, NbclozeError
from nbcloze.execution.kernelspecs import find_foreign
from nbcloze.execution.local import ExecutorSettings, LocalExecutor
from nbcloze.execution.self_test import NoSandboxError, Proof
from nbcloze.execution.stopwatch import cores
from nbcloze.master.model import Master
from nbcloze.sandbox import landlock
from nbcloze.sandbox.policy import Policy
from nbcloze.sandbox.ways import Method

# Libraries that are installed under another name than they are imported by.
_PACKAGES = {
    "PIL": "pillow",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}
_WEAKER = {
    Method.FILE_MODES: "Student code can use every file that is open to all users.",
    Method.SEATBELT: "Seatbelt is untried, and promises less than the ways on Linux.",
}


@dataclass(frozen=True)
class Finding:
    """One fact about this machine. A problem stops grading; other findings may still advise."""

    text: str
    next_step: str = ""
    is_problem: bool = False


def examine(course: Course | None) -> Iterator[Finding]:
    """With no course, only the machine is examined."""
    memory = psutil.virtual_memory().total / 2**30
    yield Finding(
        f"{platform.system()} {platform.release()}, Python {platform.python_version()}, "
        f"{cores()} cores, {memory:.0f} GB of memory."
    )
    yield from _sandbox(course.executor_settings if course else ExecutorSettings())
    if course is None:
        yield Finding("This folder is no course.", "Run this in one to check its masters too.")
        return
    for name in course.assignment_names():
        try:
            yield from _needs(Assignment(course, name))
        except NbclozeError as error:
            yield Finding(f"{name}: {error}", "Put that right, and run this again.", True)


def _sandbox(settings: ExecutorSettings) -> Iterator[Finding]:
    if settings.policy is None:
        yield Finding(
            "This course switches the sandbox off, so student code has all of your rights.",
            f"Take c.Sandbox.enabled out of {CONFIG_FILE}.",
        )
    policy = settings.policy or Policy()
    try:
        with closing(LocalExecutor(replace(settings, policy=policy))) as executor:
            assert executor.proof
            yield from _confinement(executor.proof, policy)
    except NoSandboxError as error:
        yield Finding(
            f"Student code cannot be confined here: {error.reason}.",
            "Until then, grade on another machine. The other commands work here.",
            is_problem=settings.policy is not None,
        )


def _confinement(proof: Proof, policy: Policy) -> Iterator[Finding]:
    yield Finding(f"Student code is confined by {proof.way}, which passed the self-test.")
    for way, fault in proof.rejected.items():
        yield Finding(f"It cannot be confined by {way}: {fault}.")
    if weakness := _WEAKER.get(proof.way.method):
        yield Finding(weakness, "See docs/security.md, or grade on a Linux with Landlock.")
    if policy.network and proof.way.abi < landlock.GUARDS_SOCKET_FILES:
        yield Finding(
            "With the network on, student code may also reach this machine's Unix sockets.",
            f"Take c.Sandbox.network out of {CONFIG_FILE}, unless the course needs it.",
        )
    for lack in proof.lacks:
        yield Finding(
            f"Student code cannot {lack}.",
            "If the course needs that, grade on another Linux: see docs/security.md.",
        )


def _needs(assignment: Assignment) -> Iterator[Finding]:
    name, modules = assignment.name, set[str]()
    for master in assignment.masters:
        try:
            foreign = find_foreign(master.kernel, {})
        except ExecutionError as error:
            step = "Install it, so that `jupyter kernelspec list` shows it."
            yield Finding(f"{name}: {error}", step, is_problem=True)
            continue
        if foreign:
            yield Finding(f"{name} runs in the kernel {master.kernel!r}, which is not examined.")
        else:
            modules |= _imported_by(master)
    own = {PurePosixPath(file).parts[0].removesuffix(".py") for file in assignment.source_files}
    libraries = sorted(modules - own - sys.stdlib_module_names)
    if missing := [library for library in libraries if not find_spec(library)]:
        packages = " ".join(_PACKAGES.get(library, library) for library in missing)
        yield Finding(
            f"{name} needs {', '.join(libraries)}, and lacks {', '.join(missing)}.",
            f"Install what it lacks, most likely by `{sys.executable} -m pip install {packages}`.",
            is_problem=True,
        )
    elif libraries:
        yield Finding(f"{name} has the libraries that it needs: {', '.join(libraries)}.")


def _imported_by(master: Master) -> set[str]:
    """The packages that its cells import at their top level, but for modules that it writes."""
    imported, written = set[str](), set[str]()
    for cell in master.cells:
        if cell.kind == "code" and cell.source.startswith("%%writefile"):
            file = cell.source.splitlines()[0].split()[-1]
            written.add(PurePosixPath(file).parts[0].removesuffix(".py"))
        elif cell.kind == "code":
            imports = imports_among(top_level(cell.source))
            imported |= {each.module.partition(".")[0] for each in imports if each.module}
    return imported - written
