"""Sorting a download's files into each sender's attempts, or leaving them with a reason."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path, PurePosixPath

from nbcloze.course.assignment import Assignment
from nbcloze.errors import NbclozeError
from nbcloze.lms.downloads import gradescope
from nbcloze.lms.downloads.attempts import Attempt
from nbcloze.lms.downloads.combining import Combiner
from nbcloze.lms.downloads.file_names import read_names
from nbcloze.lms.downloads.files import Download, Entry
from nbcloze.lms.downloads.labels import Context, Label
from nbcloze.lms.downloads.plain import is_work
from nbcloze.lms.downloads.rezipped import unpack_downloads
from nbcloze.lms.exports.feedback_zip import is_feedback
from nbcloze.lms.people import Lms, Person
from nbcloze.submission.files import EXCHANGE_FILES

_NOT_TEXT = re.compile(r"[\x00-\x1f\ud800-\udfff]")
_LONGEST_NAME, _LONGEST_PATH = 255, 800  # bytes
_IGNORED = "the course ignores such files"
_LISTS = {Lms.BRIGHTSPACE: "index.html", Lms.GRADESCOPE: gradescope.METADATA}


@dataclass(frozen=True)
class Left:
    """A file that was not collected."""

    path: str
    reason: str
    harmless: bool = False  # it is certainly nobody's work


@dataclass(frozen=True)
class Sorted:
    """A download, by who sent each file."""

    lms: Lms
    attempts: Mapping[Person, Sequence[Attempt]]  # the latest last
    left: Sequence[Left]


def sort_download(download: Download, assignment: Assignment, context: Context) -> Sorted:
    unpack_downloads(download, context)
    left = [Left(path, _IGNORED, harmless=True) for path in download.ignored]
    usable = _usable(download.entries, left)
    context = replace(context, repositories=download.repositories, archives=download.archives)
    lms, labels = read_names(list(usable), replace(context, open=lambda path: usable[path].open()))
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
        elif assignment.course.is_ignored(label.file):
            left.append(Left(path, _IGNORED, harmless=True))
        elif not _is_writable(label.file):
            left.append(Left(path, "its name is too long, or leads out of the student's folder"))
        else:
            sent[label.sender].append((label if label.by_staff else _disarmed(label), entry))
    combiner = Combiner(assignment)
    attempts = {who: combiner.with_earlier(_attempts(files, left)) for who, files in sent.items()}
    return Sorted(lms, attempts, left)


def _usable(entries: Sequence[Entry], left: list[Left]) -> dict[str, Entry]:
    usable, has_feedback = dict[str, Entry](), False
    for entry in entries:
        if entry.fault or _NOT_TEXT.search(entry.path):
            left.append(Left(entry.path, entry.fault or "its name is not readable text"))
        elif is_feedback(entry.start()):
            left.append(Left(entry.path, "it is feedback that nbcloze wrote, and not work"))
            has_feedback = True
        elif usable.setdefault(entry.path, entry) is not entry:
            left.append(Left(entry.path, "the zip holds it twice, and the first was taken"))
    if has_feedback and not any(map(is_work, usable)):
        raise NbclozeError(
            "This is feedback that nbcloze wrote, so nothing was collected. "
            "Give the LMS's download of the submissions."
        )
    return usable


def _unlabelled(path: str, lms: Lms, assignment: Assignment) -> Left:
    if PurePosixPath(path).name == _LISTS.get(lms):
        return Left(path, f"it is {lms}'s list of the submissions", harmless=True)
    cause = f"its name does not say whose {assignment.name} it is"
    if lms is Lms.GRADESCOPE:
        cause = f"no {gradescope.METADATA} says whose it is"
    return Left(
        path,
        f"{cause}. If it is work, put it in a folder named by the student's id, and collect the "
        "folder around that",
    )


def _is_writable(file: str) -> bool:
    parts = file.encode().split(b"/")
    plain = all(part not in (b"", b".", b"..") and len(part) <= _LONGEST_NAME for part in parts)
    return plain and len(file.encode()) <= _LONGEST_PATH and not Path(file).anchor


def _disarmed(label: Label) -> Label:
    """A student's own timestamp.txt must not say when they handed in."""
    is_receipt = label.file.partition("/")[0].casefold() in EXCHANGE_FILES
    return replace(label, file=f"student-{label.file}") if is_receipt else label


def _attempts(files: list[tuple[Label, Entry]], left: list[Left]) -> list[Attempt]:
    """Files with one time are one attempt. Of two uploads with one name, the later counts."""
    attempts: dict[tuple[datetime, int, int], Attempt] = {}
    taken: set[tuple[tuple[datetime, int, int], str]] = set()
    later_uploads = Counter[str]()
    for label, entry in sorted(files, key=lambda each: -each[0].serial):
        time = (label.time or datetime.min).replace(tzinfo=None)
        key = time, label.dated, -later_uploads[label.file]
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
