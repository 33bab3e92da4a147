"""One assignment: its masters, the files released with them, and a fingerprint of it all."""

import json
import shutil
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

from nbgrader.converters import Autograde
from nbgrader.preprocessors import IncludeHeaderFooter, InstantiateTests
from rapidfuzz import process

from nbcloze.errors import MasterError, NbclozeError, UnreadableError
from nbcloze.execution.interface import File
from nbcloze.files import digest
from nbcloze.gradebook.lateness import read_due
from nbcloze.notebooks.master import Master
from nbcloze.notebooks.reading import read_json
from nbcloze.records.course import Course, Step
from nbcloze.records.masters import load_master, markers_of

_SEARCHED_BYTES = 50_000_000  # of a data file, for markers


class Assignment:
    def __init__(self, course: Course, name: str) -> None:
        self.course, self.name = course, name
        if name not in (names := course.assignment_names()):
            nearest = process.extractOne(name, names)
            advice = f"Did you mean {nearest[0]}?" if nearest else "Add one with `nbcloze new`."
            raise NbclozeError(f"There is no master for an assignment {name!r}. {advice}")
        source = course.files_in(self.folder("source"), trusted=True)
        self.notebooks = {
            path.stem: path
            for name, path in source.items()
            if path.suffix == ".ipynb" and "/" not in name and not name.startswith(".")
        }
        self.files = {n: File(path) for n, path in source.items() if path.suffix != ".ipynb"}

    def folder(self, step: Step, student: str = ".") -> Path:
        return self.course.folder(step, self.name, student)

    def due(self) -> datetime | None:
        """From the settings, or else as it was entered in formgrader."""
        with self.course.gradebook.transaction() as session:
            return self.course.calendar.due.get(self.name) or read_due(session, self.name)

    def keep_attempt(self, step: Step, student: str) -> None:
        """Move a student's folder, whose work is being replaced, to `attempts/`."""
        kept = self.folder("attempts", student) / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{step}"
        kept.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(self.folder(step, student), kept)

    @cached_property
    def masters(self) -> list[Master]:
        return [load_master(self.course, self.name, path) for path in self.notebooks.values()]

    @cached_property
    def autograde(self) -> Autograde:
        """nbgrader's converter, for its settings."""
        return Autograde(self.course.directory, config=self.course.config)

    @cached_property
    def fixed_files(self) -> dict[str, File]:
        """The files for which a student's own version does not count."""
        theirs = self.autograde.exclude_overwriting.get(self.name, [])
        return {name: file for name, file in self.files.items() if name not in theirs}

    def check_files(self) -> None:
        """Refuse a file that would give secrets away, such as an editor's copy of the master."""
        markers = markers_of(self.course.config)
        for name in self.files:
            with (self.folder("source") / name).open("rb") as file:
                content = file.read(_SEARCHED_BYTES)
            for region in markers:
                if region.begin.encode() in content and region.end.encode() in content:
                    raise MasterError(
                        f"{self.name}: the file {name} holds {region.begin} and would be released "
                        "as it is. Move it away, or add it to c.CourseDirectory.ignore."
                    )

    @cached_property
    def fingerprint(self) -> str:
        """Of all but a submission that can change a score. It needs no master to be built."""
        course, config = self.course, self.course.config
        frame = IncludeHeaderFooter(config=config)
        shared = [frame.header, frame.footer, InstantiateTests(config=config).autotest_filename]
        engine = course.engine
        data = [course.root / Path(folder).expanduser() for folder in course.sandbox.readable]
        parts = [
            version("nbcloze"),
            {name: _cells_of(path) for name, path in self.notebooks.items()},
            {name: (file.digest, name in self.fixed_files) for name, file in self.files.items()},
            [digest(path) for name in shared if (path := course.root / name).is_file()],
            [asdict(engine.limits), engine.environment, course.sandbox.network],
            [asdict(markers_of(config)), config.ClearSolutions],
            # A shared data set may be far too large to read at each command.
            [_sizes_and_times(course, folder) for folder in data],
        ]
        return digest(json.dumps(parts, sort_keys=True, default=lambda _: None).encode())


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
