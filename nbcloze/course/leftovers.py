"""Finds the files that a master writes when it runs.

Running a master in Jupyter leaves them in `source/`. Given to students, they would pass the tests
that look at them.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass

from nbcloze.analysis.tokens import without_comments
from nbcloze.course.assignment import Assignment
from nbcloze.execution.interface import Ending, Executor, File, Program, Step
from nbcloze.master.model import GUARD_ID, Master, Role

# Most masters write nothing, and are spared the run.
_MAY_WRITE = re.compile(
    r"open\b|write\w*\(|save|dump|out_file|shutil|connect|subprocess|system|touch|tofile|File\b"
    r"|^\s*[!%](?!matplotlib)|\.to_(?!numpy|list|dict|frame|datetime|numeric)",
    re.MULTILINE,
)
# These run in the kernel, where the master may rebind any name and change the working folder.
_BEFORE = """
def _nbcloze_written(root=__import__("pathlib").Path.cwd(), seen={}):
    from builtins import print
    for path in root.rglob("*"):
        if path.is_file() and seen.get(path) != path.stat().st_mtime_ns:
            seen[path] = path.stat().st_mtime_ns
            print(path.relative_to(root).as_posix())
_nbcloze_written()
"""
_AFTER = "_nbcloze_written()"


@dataclass(frozen=True)
class _Run:
    written: set[str]
    failed: set[tuple[Master, int]]  # the steps that did not end well


def written_files(assignment: Assignment, executor: Executor) -> set[str]:
    """Those that the masters make from nothing. A file that they read and then change is data."""
    files = assignment.source_files
    code = [without_comments(each) for master in assignment.masters for each in _code(master)]
    if not any(map(_MAY_WRITE.search, code)) and not any(name.endswith(".py") for name in files):
        return set()
    first = _run(assignment, executor, without=())

    def are_made_anew(names: Collection[str]) -> bool:
        again = _run(assignment, executor, without=names)
        return again.failed <= first.failed and again.written.issuperset(names)

    present = first.written & files.keys()
    if not present or are_made_anew(present):
        return first.written
    return first.written - {name for name in present if not are_made_anew([name])}


def _run(assignment: Assignment, executor: Executor, *, without: Collection[str]) -> _Run:
    files = {name: file for name, file in assignment.source_files.items() if name not in without}
    files |= {path.name: File(path) for path in assignment.notebooks.values()}
    run = _Run(set(), set())
    for master in (each for each in assignment.masters if each.is_python):
        steps = [Step(source) for source in (_BEFORE, *_code(master), _AFTER)]
        results = executor.run(Program(steps, files, master.kernel))
        run.failed.update((master, at) for at, r in enumerate(results) if r.ending is not Ending.OK)
        printed = "".join(output.get("text", "") for output in results[-1].outputs)
        run.written.update(name for name in printed.splitlines() if "__pycache__" not in name)
    return run


def _code(master: Master) -> list[str]:
    cells = [cell for cell in master.cells if cell.kind == "code" and cell.id != GUARD_ID]
    return [cell.source if cell.role is Role.TEST else cell.solved for cell in cells]
