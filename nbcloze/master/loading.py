"""From a file in `source/` to a `Master`, by the course's own preprocessors."""

import copy
import logging
from collections import Counter
from contextlib import chdir, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import nbformat
from nbformat import NotebookNode
from nbgrader import preprocessors as stock
from nbgrader.converters import Autograde
from nbgrader.nbgraderformat import MetadataValidator, SchemaTooNewError, SchemaTooOldError
from traitlets.config import Config

from nbcloze.errors import MasterError, UnreadableError
from nbcloze.files import digest
from nbcloze.master.delimiters import Delimiters, LineError, Region
from nbcloze.master.mark_schemes import without_scheme
from nbcloze.master.mending import mended
from nbcloze.master.model import (
    Master,
    Role,
    build_master,
    cell_name,
    check_cell,
    check_cells,
    cloze_of,
    manifest,
    role_of,
)
from nbcloze.master.notebook_file import read_json
from nbcloze.master.preprocessors import Preprocessing, run_preprocessor
from nbcloze.master.release_checks import guard_cell, with_checks
from nbcloze.master.solutions import cells_in


def delimiters_of(config: Config) -> Delimiters:
    solution = stock.ClearSolutions(config=config)
    hidden = stock.ClearHiddenTests(config=config)
    scheme = stock.ClearMarkScheme(config=config)
    return Delimiters(
        Region(solution.begin_solution_delimeter, solution.end_solution_delimeter),
        Region(hidden.begin_test_delimeter, hidden.end_test_delimeter),
        Region(scheme.begin_mark_scheme_delimeter, scheme.end_mark_scheme_delimeter),
    )


def chosen_kernel(config: Config) -> str:
    """`c.Execute.kernel_name`, as `nbgrader autograde` reads it. It overrides a master's own."""
    return str(stock.Execute(parent=Autograde(config=config)).kernel_name)


def load_master(
    path: Path, preprocessing: Preprocessing, *, released: Path | None = None
) -> Master:
    """A slip in a marker is refused. With the folder of its release, it is logged and put right."""
    delimiters = delimiters_of(preprocessing.config)
    notebook = solved = _read(path)
    resources = preprocessing.resources(".", path)
    needs_guard = False
    with chdir(preprocessing.directory.root):  # headers and AUTOTEST templates are named from there
        for preprocessor in preprocessing.for_release:
            if isinstance(preprocessor, stock.ClearSolutions):
                _give_ids(notebook)  # a header has joined it
                if released:
                    _mend(notebook, released / path.name, delimiters)
                _check(path.stem, notebook, delimiters)
                solved = copy.deepcopy(notebook)
                _cut_schemes(notebook, delimiters)
                notebook, resources = run_preprocessor(
                    preprocessor, notebook, resources, MasterError
                )
                needs_guard = _cut_blanks(notebook, solved, preprocessor, delimiters)
            elif not isinstance(preprocessor, stock.SaveCells):  # see `gradebook.sync`
                notebook, resources = run_preprocessor(
                    preprocessor, notebook, resources, MasterError
                )
    _finish(notebook, needs_guard)
    master = build_master(path.stem, solved, notebook, delimiters)
    for cell in master.cells:
        if any(region.begin in cell.released for region in delimiters):
            raise MasterError(
                f"{master.name}, {cell.name}: a secret would be released. "
                "The course's settings switch off a step that removes it."
            )
    kernel = chosen_kernel(preprocessing.config)
    return replace(master, release=with_checks(master), chosen_kernel=kernel)


def _read(path: Path) -> NotebookNode:
    try:
        data = read_json(path.read_bytes())
        notebook: NotebookNode = nbformat.v4.to_notebook_json(data)
        _give_ids(notebook)
        nbformat.validate(notebook, relax_add_props=True)
    except UnreadableError as error:
        raise MasterError(f"The master {path.name} cannot be read: {error}.") from None
    except (nbformat.ValidationError, AttributeError, KeyError, TypeError) as error:
        problem = str(error).partition("\n")[0]
        raise MasterError(f"The master {path.name} is not a valid notebook: {problem}") from None
    return notebook


def _give_ids(notebook: NotebookNode) -> None:
    """Colab keeps cell ids. nbformat's own are random, and each release must equal the last."""
    notebook.nbformat_minor = 5
    taken, uses = set[str](), Counter[str]()
    for cell in notebook.cells:
        if not cell.get("id") or cell.id in taken:
            # Never from an answer's text, which could be worked out from its digest.
            name = cell.metadata.get("nbgrader", {}).get("grade_id") or cell.source
            while not cell.get("id") or cell.id in taken:
                uses[name] += 1
                cell.id = digest(f"{uses[name]} {name}".encode(errors="replace"))[:8]
        taken.add(cell.id)


def _mend(notebook: NotebookNode, last_release: Path, delimiters: Delimiters) -> None:
    for index, cell in enumerate(notebook.cells):
        try:
            check_cell(cell, delimiters)
        except LineError as slip:
            logging.getLogger(__name__).warning(
                "%s, %s, %s. Grading goes on, but it cannot be released until that is fixed.",
                *(last_release.stem, cell_name(cell, index), slip),
            )
            cell.source = mended(cell, delimiters, _lines_as_released(cell, last_release))


def _lines_as_released(cell: NotebookNode, release: Path) -> list[str]:
    grade_id = cell.metadata.get("nbgrader", {}).get("grade_id")
    with suppress(FileNotFoundError, UnreadableError):
        for other in cells_in(release.read_bytes()):
            other_id = other["metadata"].get("nbgrader", {}).get("grade_id")
            if other.get("id") == cell.id or (grade_id and grade_id == other_id):
                return str(other["source"]).split("\n")
    return []


def _cut_schemes(notebook: NotebookNode, delimiters: Delimiters) -> None:
    """From answers. nbgrader removes a task's, and refuses any other."""
    for cell in notebook.cells:
        if role_of(cell) is Role.ANSWER:
            cell.source = without_scheme(cell.source, delimiters.scheme)


def _check(name: str, notebook: NotebookNode, delimiters: Delimiters) -> None:
    check_cells(name, notebook.cells, delimiters)
    validator = MetadataValidator()
    for index, cell in enumerate(notebook.cells):
        try:
            validator.validate_cell(cell)
        except (SchemaTooOldError, SchemaTooNewError):
            raise MasterError(f"{name} is from another nbgrader. Run `nbgrader update .`") from None
        except nbformat.ValidationError as error:
            problem = str(error).partition("\n")[0]
            raise MasterError(f"{name}, {cell_name(cell, index)}: {problem}") from None


def _cut_blanks(
    notebook: NotebookNode, solved: NotebookNode, preprocessor: Any, delimiters: Delimiters
) -> bool:
    """nbgrader has put a stub for each block. Put back the lines that have blanks.

    Returns whether the release needs the guard.
    """
    language = notebook.metadata.get("kernelspec", {}).get("language", "python")
    blanked = {}
    for cell in solved.cells:
        if role_of(cell) is Role.ANSWER:
            cloze = cloze_of(cell, delimiters)
            if any(gap.is_blank for gap in cloze.gaps):
                blanked[cell.id] = cloze.release(preprocessor.code_stub[language])
    for cell in notebook.cells:
        if cell.get("id") in blanked:
            cell.source = blanked[cell.id]
    return bool(blanked) and language == "python"


def _finish(notebook: NotebookNode, needs_guard: bool) -> None:
    _give_ids(notebook)
    # The state of widgets and pasted images can show a solution's results.
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        for key in ("execution", "executionInfo", "outputId"):
            cell.metadata.pop(key, None)
        for name in [*cell.get("attachments", ())]:
            if name not in unquote(cell.source):
                del cell.attachments[name]
    if needs_guard:
        first = next(at for at, cell in enumerate(notebook.cells) if cell.cell_type == "code")
        notebook.cells.insert(first, guard_cell())
    notebook.metadata.nbcloze = {"release": manifest(notebook.cells)}
