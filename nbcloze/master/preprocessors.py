"""Running nbconvert preprocessors: nbgrader's, and those that a course lists in its settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any, Self

from nbconvert.exporters.exporter import ResourcesDict
from nbconvert.preprocessors import ClearMetadataPreprocessor
from nbformat import NotebookNode
from nbgrader import preprocessors as stock
from nbgrader.converters import Autograde, GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from traitlets import HasTraits
from traitlets.config import Config
from traitlets.utils.importstring import import_item

from nbcloze.errors import NbclozeError

# In grading, we do these preprocessors' work ourselves.
_REPLACED = (*(getattr(stock, name) for name in stock.__all__), ClearMetadataPreprocessor)
# Preprocessors keep the student at hand in their attributes, and we grade several at once.
_ONE_AT_A_TIME = Lock()


@dataclass(frozen=True)
class Preprocessing:
    """nbgrader's settings for one assignment, and the preprocessors that they list."""

    assignment: str
    directory: CourseDirectory
    config: Config

    @classmethod
    def for_folder(cls, folder: Path) -> Self:
        """nbgrader's defaults, for masters that are in no course."""
        return cls(folder.name, CourseDirectory(root=str(folder.resolve())), Config())

    @cached_property
    def autograde(self) -> Autograde:
        """nbgrader's converter, for its settings."""
        return Autograde(self.directory, config=self.config)

    @property
    def for_release(self) -> list[Any]:
        return self._make(GenerateAssignment(self.directory, config=self.config).preprocessors)

    @cached_property
    def before_grading(self) -> list[Any]:
        """The course's own, for a notebook as it was handed in."""
        listed = self._make(self.autograde.sanitize_preprocessors)
        return [each for each in listed if not isinstance(each, _REPLACED)]

    @cached_property
    def after_grading(self) -> list[Any]:
        """The course's own, for the graded notebook."""
        listed = self._make(self.autograde.autograde_preprocessors)
        return [each for each in listed if not isinstance(each, _REPLACED)]

    def resources(self, student: str, path: Path) -> ResourcesDict:
        """What nbgrader tells its preprocessors about the notebook at `path`."""
        resources = ResourcesDict()
        resources["unique_key"] = path.stem
        resources["metadata"] = {"name": path.stem, "path": str(path.parent)}
        names = {"assignment": self.assignment, "student": student, "notebook": path.stem}
        resources["nbgrader"] = {**names, "db_url": self.directory.db_url}
        return resources

    def _make(self, entries: Sequence[Any]) -> list[Any]:
        """An entry is a class, its dotted name, or a callable."""
        made = []
        for entry in entries:
            each = import_item(entry) if isinstance(entry, str) else entry
            if isinstance(each, type):
                each = each(config=self.config) if issubclass(each, HasTraits) else each()
            made.append(each)
        return made


def run_preprocessor(
    preprocessor: Any, notebook: NotebookNode, resources: ResourcesDict, failure: type[NbclozeError]
) -> tuple[NotebookNode, ResourcesDict]:
    try:
        with _ONE_AT_A_TIME:
            changed, resources = preprocessor(notebook, resources)
    except Exception as error:
        name = getattr(preprocessor, "__name__", type(preprocessor).__name__)
        raise failure(f"{resources['unique_key']}: the step {name} failed: {error}") from error
    return changed, resources
