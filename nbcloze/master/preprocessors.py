"""Running nbconvert preprocessors, which a course lists in its settings."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from threading import Lock
from typing import Any

from nbconvert.exporters.exporter import ResourcesDict
from nbformat import NotebookNode
from traitlets import HasTraits
from traitlets.config import Config
from traitlets.utils.importstring import import_item

from nbcloze.course.folder import Course
from nbcloze.errors import NbclozeError

# Steps keep the student at hand in their attributes, and we grade several students at once.
_ONE_AT_A_TIME = Lock()


def preprocessors_of(entries: Sequence[Any], config: Config) -> Iterator[Any]:
    """An entry is a class, its dotted name, or a callable."""
    for entry in entries:
        step = import_item(entry) if isinstance(entry, str) else entry
        if isinstance(step, type):
            step = step(config=config) if issubclass(step, HasTraits) else step()
        yield step


def resources_for(course: Course, assignment: str, student: str, path: Path) -> ResourcesDict:
    """What nbgrader tells its steps about the notebook at `path`."""
    resources = ResourcesDict()
    resources["unique_key"] = path.stem
    resources["metadata"] = {"name": path.stem, "path": str(path.parent)}
    names = {"assignment": assignment, "student": student, "notebook": path.stem}
    resources["nbgrader"] = {**names, "db_url": course.directory.db_url}
    return resources


def run_preprocessor(
    step: Any, notebook: NotebookNode, resources: ResourcesDict, failure: type[NbclozeError]
) -> tuple[NotebookNode, ResourcesDict]:
    try:
        with _ONE_AT_A_TIME:
            changed, resources = step(notebook, resources)
    except Exception as error:
        name = getattr(step, "__name__", type(step).__name__)
        raise failure(f"{resources['unique_key']}: the step {name} failed: {error}") from error
    return changed, resources
