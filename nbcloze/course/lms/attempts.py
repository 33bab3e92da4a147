"""Sorting a download's files into each sender's attempts, or leaving them with a reason."""

import json
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path, PurePosixPath

from nbcloze.course.lms.download import Entry
from nbcloze.course.lms.names import Context, Label, read_names
from nbcloze.course.lms.people import Lms, Person
from nbcloze.errors import UnreadableError
from nbcloze.files import digest
from nbcloze.records.archives import DAMAGE
from nbcloze.records.assignment import Assignment
from nbcloze.records.hand_in import RECEIPTS, TIMESTAMP

_NOT_TEXT = re.compile(r"[\x00-\x1f\ud800-\udfff]")
_LONGEST_NAME, _LONGEST_PATH = 255, 800  # bytes


@dataclass(frozen=True)
class Left:
    """A file that was not collected."""

    path: str
    reason: str
    harmless: bool = False  # it is certainly nobody's work


@dataclass
class Attempt:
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
        return content_of(digests)

    def write(self, folder: Path, timestamp: str) -> None:
        for name, entry in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with entry.open() as source, (folder / name).open("wb") as copy:
                shutil.copyfileobj(source, copy)
        if timestamp:
            (folder / TIMESTAMP).write_text(timestamp, "utf-8")


@dataclass(frozen=True)
class Sorted:
    lms: Lms
    attempts: Mapping[Person, Sequence[Attempt]]  # the latest last
    left: Sequence[Left]


def content_of(digests: Mapping[str, str]) -> str:
    """One digest for some work, whenever it was handed in."""
    return digest(json.dumps(sorted(d for d in digests.items() if d[0] not in RECEIPTS)).encode())


def sort_download(entries: Iterable[Entry], assignment: Assignment, ids: set[str]) -> Sorted:
    course, left, usable = assignment.course, [], dict[str, Entry]()
    for entry in entries:
        if entry.fault or _NOT_TEXT.search(entry.path):
            left.append(Left(entry.path, entry.fault or "its name is not readable text"))
        elif any(map(course.is_ignored, entry.path.split("/"))):
            left.append(Left(entry.path, "the course ignores such files", harmless=True))
        elif usable.setdefault(entry.path, entry) is not entry:
            left.append(Left(entry.path, "the zip holds it twice, and the first was taken"))

    def first_line(path: str) -> str:
        with suppress(*DAMAGE, OSError):
            return usable[path].start()
        return ""

    others = set(course.assignment_names()) - {assignment.name}
    context = Context(assignment.name, assignment.notebooks, others, ids, first_line)
    lms, labels = read_names(list(usable), context)
    with_files = {(label.sender, label.time) for label in labels.values() if label.file}
    sent = defaultdict(list)
    for path, entry in usable.items():
        if not (label := labels.get(path)):
            left.append(_unlabelled(path, lms, assignment))
        elif label.sender.is_test_student:
            left.append(Left(path, "it is from Canvas's Test Student", harmless=True))
        elif not label.file and (label.sender, label.time) in with_files:
            left.append(Left(path, "it is Blackboard's receipt", harmless=True))
        elif not label.file:
            left.append(Left(path, "it is the receipt of an attempt with no file. Read it"))
        elif course.is_ignored(label.file):
            left.append(Left(path, "the course ignores such files", harmless=True))
        elif not _is_writable(label.file):
            left.append(Left(path, "its name is too long, or leads out of the student's folder"))
        else:
            sent[label.sender].append((label if lms is Lms.PLAIN else _disarmed(label), entry))
    return Sorted(lms, {sender: _attempts(files, left) for sender, files in sent.items()}, left)


def _unlabelled(path: str, lms: Lms, assignment: Assignment) -> Left:
    if lms is Lms.BRIGHTSPACE and PurePosixPath(path).name == "index.html":
        return Left(path, "it is Brightspace's list of the files", harmless=True)
    return Left(
        path,
        f"its name does not say whose {assignment.name} it is. If it is work, put it in a folder "
        "named by the student's id, and collect the folder around that",
    )


def _is_writable(file: str) -> bool:
    parts = file.encode().split(b"/")
    plain = all(part not in (b"", b".", b"..") and len(part) <= _LONGEST_NAME for part in parts)
    return plain and len(file.encode()) <= _LONGEST_PATH and not Path(file).anchor


def _disarmed(label: Label) -> Label:
    """A student's own timestamp.txt must not say when they handed in."""
    is_receipt = label.file.partition("/")[0].casefold() in RECEIPTS
    return replace(label, file=f"student-{label.file}") if is_receipt else label


def _attempts(files: list[tuple[Label, Entry]], left: list[Left]) -> list[Attempt]:
    """Files with one time are one attempt. Of two uploads with one name, the later counts."""
    attempts: dict[tuple[datetime, int], Attempt] = {}
    taken: set[tuple[tuple[datetime, int], str]] = set()
    later_uploads = Counter[str]()
    for label, entry in sorted(files, key=lambda each: -each[0].serial):
        key = label.time or datetime.min, -later_uploads[label.file]
        later_uploads[label.file] += bool(label.serial)
        attempts.setdefault(key, Attempt(label.time))
        name = label.file.casefold()
        folders = [f"{folder}/" for folder in PurePosixPath(name).parents]
        clashes = (name, f"{name}/", *(folder[:-1] for folder in folders))
        if any((key, clash) in taken for clash in clashes):
            left.append(Left(entry.path, "another of this student's files has its name"))
            continue
        taken.update((key, place) for place in (name, *folders))
        attempts[key].files[label.file] = entry
        attempts[key].labels.append(label)
    return [attempts[key] for key in sorted(attempts)]
