"""Keeps `nbgrader validate` and the Validate button, which confine nothing, off submissions."""

import os
from pathlib import Path
from typing import Any

from jupyter_client.manager import AsyncKernelManager
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange.default import Exchange
from traitlets import Unicode
from traitlets.config import Config

from nbcloze.course.folder import Course
from nbcloze.course.settings import CONFIG_FILE, Sandbox

_REFUSAL = (
    "Not validated: a notebook in {folder} may be a student's, and validation would run it "
    "unconfined, with all of your rights. Grade it with `nbcloze grade`. To validate a notebook "
    "of your own, put it in the assignment's folder in source/ or release/."
)


class GuardedKernelManager(AsyncKernelManager):
    """Refuses to start a kernel in a folder that may hold a student's work."""

    started_in = Unicode(help="Where nbgrader read its settings.").tag(config=True)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        folder = Path.cwd()  # the validator has gone to the notebook's folder
        confined = Sandbox(config=self.config).enabled
        if confined and may_hold_submissions(folder, Path(self.started_in), self.config):
            # The validator unsets these only on success, and a Jupyter server lives on.
            for name in ("NBGRADER_VALIDATING", "NBGRADER_EXECUTION"):
                os.environ.pop(name, None)
            raise SystemExit(_REFUSAL.format(folder=folder))  # any other gets a traceback


def may_hold_submissions(folder: Path, started_in: Path, config: Config) -> bool:
    """Students' own folders do not. For staff, all do but those of the course's own notebooks."""
    root = (started_in / config.CourseDirectory.get("root", "")).resolve()
    layout = CourseDirectory(config=config, root=str(root))
    exchange = Exchange(config=config, coursedir=layout)

    # No settings are read from the folders above, since a student could have written them.
    courses = [root, *(each for each in folder.parents if (each / CONFIG_FILE).is_file())]
    steps = (layout.submitted_directory, layout.autograded_directory, "attempts")
    collected = [course / step for course in courses for step in steps]
    if _is_within(folder, [*collected, started_in / exchange.root]):
        return True
    if not started_in.is_relative_to(root):
        return False  # a student, on a hub whose settings name the course

    course = Course(layout, config)
    names = course.assignment_names()
    own_steps = (layout.source_directory, layout.release_directory, layout.solution_directory)
    own = [Path(layout.format_path(step, ".", name)) for step in own_steps for name in names]
    fetched = started_in / exchange.assignment_dir
    if exchange.path_includes_course:
        fetched /= layout.course_id
    own += [fetched / name for name in names]
    is_staff = bool(names)  # a student has no masters
    return is_staff and not _is_within(folder, own)


def _is_within(folder: Path, places: list[Path]) -> bool:
    return any(folder.is_relative_to(place.resolve()) for place in places)
