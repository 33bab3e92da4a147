"""`nbgrader_config.py`, and the settings that nbcloze adds to it. See docs/settings.md."""

import logging
import re
import sys
import traceback
from contextlib import chdir
from dataclasses import fields
from pathlib import Path
from typing import TypeVar

from jupyter_core.paths import jupyter_config_path
from nbgrader.apps import AutogradeApp, GenerateAssignmentApp
from traitlets import Bool, Dict, Float, Int, List, TraitError, Unicode
from traitlets.config import Config, Configurable, LoggingConfigurable
from traitlets.config.loader import PyFileConfigLoader

from nbcloze.errors import NbclozeError
from nbcloze.limits import Limits

CONFIG_FILE = "nbgrader_config.py"

_Settings = TypeVar("_Settings", bound=Configurable)


class Sandbox(LoggingConfigurable):
    """What student code may use: `c.Sandbox`."""

    enabled = Bool(True, config=True)
    readable = List(Unicode(), config=True)
    network = Bool(False, config=True)
    environment = Dict(Unicode(), config=True)
    notebook_seconds = Float(Limits.notebook_seconds, min=1, config=True)
    memory_mb = Int(Limits.memory_mb, min=1, config=True)
    processes = Int(Limits.processes, min=1, config=True)
    file_mb = Int(Limits.file_mb, min=1, config=True)
    disk_mb = Int(Limits.disk_mb, min=1, config=True)
    output_mb = Float(Limits.output_mb, min=0, config=True)
    notebook_output_mb = Float(Limits.notebook_output_mb, min=0, config=True)

    def limits(self, cell_seconds: float | None) -> Limits:
        own = {f.name: getattr(self, f.name) for f in fields(Limits) if self.has_trait(f.name)}
        if cell_seconds and "notebook_seconds" not in self.config.Sandbox:
            # A course that allows long cells would not expect the notebook to stop first.
            own["notebook_seconds"] = max(self.notebook_seconds, 20 * cell_seconds)
        return Limits(cell_seconds, **own)


class Deadlines(LoggingConfigurable):
    """When work is due, and what lateness costs: `c.Deadlines`."""

    timezone = Unicode(config=True)
    due = Dict(Unicode(), config=True)
    grace_minutes = Float(0, min=0, config=True)
    percent_per_day = Float(0, min=0, max=100, config=True)
    max_percent = Float(100, min=0, max=100, config=True)
    cutoff_days = Float(None, min=0, allow_none=True, config=True)


def load_config(root: Path) -> Config:
    """The files that nbgrader reads. It would go on without a broken one, and we must not."""
    if str(root) not in sys.path:
        sys.path.append(str(root))  # where a course keeps its own plugins
    config = Config()
    with chdir(root):  # nbgrader runs there, so that is where a file's relative paths start
        for folder in (*reversed(jupyter_config_path()), str(root)):
            config.merge(_read(Path(folder, CONFIG_FILE)))
        named = Path(str(config.CourseDirectory.get("root", ""))).resolve()
        if named != root.resolve():
            config.merge(_read(named / CONFIG_FILE))
    if path := re.fullmatch("sqlite:///(.+)", str(config.CourseDirectory.get("db_url", ""))):
        config.CourseDirectory.db_url = f"sqlite:///{named / path[1]}"
    return config


def _read(file: Path) -> Config:
    if not file.is_file():
        return Config()
    log = logging.getLogger(__name__)
    try:
        config = PyFileConfigLoader(file.name, str(file.parent), log=log).load_config()
        return _with_present_names(config)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {f.lineno}" for f in frames if Path(f.filename) == file]
        place = f"{file}{lines[-1] if lines else ''}"
        raise NbclozeError(f"{place}: {type(error).__name__}: {error}") from None


def _with_present_names(config: Config) -> Config:
    """nbgrader's applications rename older settings, such as `c.NbGrader.db_url`, in place."""
    quiet = logging.Logger(__name__, logging.ERROR)
    for application in (AutogradeApp, GenerateAssignmentApp):
        application(log=quiet).update_config(config)
    return config


def read_settings(kind: type[_Settings], config: Config) -> _Settings:
    """A misspelt name is refused: it would leave a limit or a deadline unset."""
    known = kind.class_trait_names(config=True)
    for name in config[kind.__name__].keys() - set(known):
        raise NbclozeError(
            f"{CONFIG_FILE}: c.{kind.__name__} has no setting {name!r}. It has {', '.join(known)}."
        )
    try:
        return kind(config=config)
    except TraitError as error:
        raise NbclozeError(f"{CONFIG_FILE}: {error}") from None
