"""One assignment: its masters, the files released with them, and a fingerprint of it all."""

import json
import logging
import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

from nbgrader.preprocessors import IncludeHeaderFooter, InstantiateTests
from rapidfuzz import process

from nbcloze.course.folder import Course, Stage
from nbcloze.course.screening import secret_in
from nbcloze.errors import MasterError, NbclozeError, UnreadableError
from nbcloze.execution.interface import File
from nbcloze.files import digest
from nbcloze.gradebook.lateness import read_due
from nbcloze.grading.materials import Materials
from nbcloze.master.loading import chosen_kernel, delimiters_of, load_master
from nbcloze.master.model import Master
from nbcloze.master.notebook_file import read_json
from nbcloze.master.preprocessors import Preprocessing
from nbcloze.master.solutions import is_question
from nbcloze.master.stray_notebooks import StrayNotebooks
from nbcloze.submission.files import Submission

OUTPUTS = ".nbcloze-outputs"  # in a release, it lists the files that the masters write

_REMEDY = "Move it away, or add it to c.CourseDirectory.ignore."


class Assignment:
    """The masters and other files in one folder of `source/`."""

    def __init__(self, course: Course, name: str) -> None:
        self.course, self.name = course, name
        if name not in (names := course.assignment_names()):
            nearest = process.extractOne(name, names)
            advice = f"Did you mean {nearest[0]}?" if nearest else "Add one with `nbcloze new`."
            raise NbclozeError(f"There is no master for an assignment {name!r}. {advice}")
        source = course.files_in(self.folder("source"), trusted=True)
        self._all_notebooks = {
            path.stem: path
            for name, path in source.items()
            if path.suffix == ".ipynb" and "/" not in name and not name.startswith(".")
        }
        self.notebooks = dict(self._without_strays())
        self.source_files = {n: File(path) for n, path in source.items() if path.suffix != ".ipynb"}
        self.outputs: Collection[str] = self._outputs_at_release()  # files that the masters write

    @property
    def files(self) -> dict[str, File]:
        """Those that are released with the notebooks."""
        return {name: file for name, file in self.source_files.items() if name not in self.outputs}

    def folder(self, stage: Stage, student: str = ".") -> Path:
        return self.course.folder(stage, self.name, student)

    def due(self) -> datetime | None:
        """From the settings, or else as it was entered in formgrader."""
        with self.course.gradebook.transaction() as session:
            return self.course.calendar.due.get(self.name) or read_due(session, self.name)

    def keep_attempt(self, stage: Stage, student: str) -> None:
        """Move a student's folder, whose work is being replaced, to `attempts/`."""
        kept = self.folder("attempts", student) / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{stage}"
        kept.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(self.folder(stage, student), kept)

    @cached_property
    def masters(self) -> list[Master]:
        return self._load_masters(mend=True)

    @cached_property
    def preprocessing(self) -> Preprocessing:
        return Preprocessing(self.name, self.course.directory, self.course.config)

    @property
    def editable(self) -> Collection[str]:
        """The files for which a student's own version counts."""
        names: list[str] = self.preprocessing.autograde.exclude_overwriting.get(self.name, [])
        return names

    @property
    def materials(self) -> Materials:
        return Materials(self.masters, self.preprocessing, self.files, self.editable)

    def submission(self, student: str) -> Submission:
        return Submission(self.folder("submitted", student), student, self.course.is_ignored)

    def fingerprint_with(self, submission: Submission) -> str:
        """Equal only if grading would give the same result."""
        parts = [self.fingerprint, submission.digests, submission.problem]
        return digest(json.dumps(parts).encode())

    def check_masters(self) -> None:
        """Refuse a slip in a marker, and any notebook that could give secrets away."""
        for name, reason in self._strays.reasons.items():
            raise MasterError(f"{self.name} was not released: {name}.ipynb {reason}. {_REMEDY}")
        self.masters = self._load_masters(mend=False)
        if not any(is_question(cell.node) for master in self.masters for cell in master.cells):
            raise MasterError(
                f"{self.name} was not released: it has no questions, so students would get every "
                "cell as it is. Set the type of its answer and test cells."
            )

    def check_files(self) -> None:
        """Refuse any other file that would, such as a zip with a master in it."""
        delimiters = delimiters_of(self.course.config)
        for name in self.files:
            path = self.folder("source") / name
            if secret := secret_in(name, path, delimiters, self._strays.solutions):
                raise MasterError(f"{self.name} was not released: {secret}. {_REMEDY}")

    @cached_property
    def fingerprint(self) -> str:
        """Of all but a submission that can change a score. It needs no master to be built."""
        course, config = self.course, self.course.config
        frame = IncludeHeaderFooter(config=config)
        shared = [frame.header, frame.footer, InstantiateTests(config=config).autotest_filename]
        executor, editable = course.executor_settings, self.editable
        data = [course.root / Path(folder).expanduser() for folder in course.sandbox.readable]
        parts = [
            version("nbcloze"),
            {name: _cells_of(path) for name, path in self.notebooks.items()},
            {name: (file.digest, name not in editable) for name, file in self.files.items()},
            [digest(path) for name in shared if (path := course.root / name).is_file()],
            [asdict(executor.limits), executor.environment, course.sandbox.network],
            [asdict(delimiters_of(config)), config.ClearSolutions],
            # A shared data set may be far too large to read at each command.
            [_sizes_and_times(course, folder) for folder in data],
        ]
        kernel = chosen_kernel(config)
        if kernel and any(_own_kernel(path) != kernel for path in self.notebooks.values()):
            parts.append(kernel)
        return digest(json.dumps(parts, sort_keys=True, default=lambda _: None).encode())

    def _load_masters(self, *, mend: bool) -> list[Master]:
        released = self.folder("release") if mend else None
        paths = self.notebooks.values()
        return [load_master(path, self.preprocessing, released=released) for path in paths]

    @cached_property
    def _strays(self) -> StrayNotebooks:
        released = {path.stem for path in self.folder("release").glob("*.ipynb")}
        return StrayNotebooks(self._all_notebooks, released, delimiters_of(self.course.config))

    def _without_strays(self) -> Iterator[tuple[str, Path]]:
        for name, path in self._all_notebooks.items():
            if len(self._all_notebooks) > 1 and self._strays.is_left_out(name):
                logging.getLogger(__name__).warning(
                    "%s: %s %s, and is left out.", self.name, path.name, self._strays.reasons[name]
                )
            else:
                yield name, path

    def _outputs_at_release(self) -> set[str]:
        path = self.folder("release") / OUTPUTS
        return set(path.read_text("utf-8").splitlines()) if path.is_file() else set()


def _own_kernel(path: Path) -> object:
    with suppress(UnreadableError, KeyError, TypeError):
        return read_json(path.read_bytes())["metadata"]["kernelspec"]["name"]
    return None


def _cells_of(path: Path) -> object:
    """Running a master and saving it changes no score."""
    try:
        notebook = read_json(path.read_bytes())
        return notebook["metadata"].get("kernelspec"), [
            (cell["cell_type"], cell["source"], *map(cell["metadata"].get, ("nbgrader", "tags")))
            for cell in notebook["cells"]
        ]
    except (UnreadableError, AttributeError, KeyError, TypeError):
        return digest(path)  # building the master will say what is wrong


def _sizes_and_times(course: Course, place: Path) -> object:
    files = course.files_in(place, trusted=True) if place.is_dir() else {"": place}
    return {name: ((stat := path.stat()).st_size, stat.st_mtime) for name, path in files.items()}
