"""The files that a student handed in at one time."""

import shutil
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from nbcloze.errors import UnreadableError
from nbcloze.files import digest
from nbcloze.lms.downloads.files import Entry
from nbcloze.lms.downloads.labels import Label
from nbcloze.submission.archives import DAMAGE
from nbcloze.submission.files import TIMESTAMP, content_digest


@dataclass
class Attempt:
    """The files that one sender handed in at one time, by the names that they are stored under."""

    time: datetime | None = None
    files: dict[str, Entry] = field(default_factory=dict)
    labels: list[Label] = field(default_factory=list)

    @property
    def serial(self) -> int:
        return max((label.serial for label in self.labels), default=0)

    @property
    def answered(self) -> Label:
        """The upload that feedback is sent back to: a notebook, or else a zip, if there is one."""

        def fitness(label: Label) -> tuple[bool, ...]:
            return bool(label.address), ".ipynb" in label.file.lower(), ".zip" in label.file.lower()

        return max(self.labels, key=fitness)

    def content(self) -> str:
        digests = {}
        for name, entry in self.files.items():
            try:
                digests[name] = entry.digest()
            except (*DAMAGE, OSError) as error:
                raise UnreadableError(f"{name} cannot be read ({error})") from None
        return content_digest(digests)

    def write(self, folder: Path, timestamp: str) -> str:
        """Returns the content of what was written."""
        for name, entry in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with entry.open() as source, (folder / name).open("wb") as copy:
                shutil.copyfileobj(source, copy)
        if timestamp:
            (folder / TIMESTAMP).write_text(timestamp, "utf-8")
        return content_digest({name: digest(folder / name) for name in self.files})
