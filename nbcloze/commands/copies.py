"""`nbcloze copies`: rank the pairs of submissions that may be copies, and keep the evidence."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from nbcloze import limits
from nbcloze.copying import own_work
from nbcloze.copying.clues import Passage
from nbcloze.copying.ranking import Ranking, rank
from nbcloze.course.assignment import Assignment
from nbcloze.course.feedback import stored_transcripts
from nbcloze.course.status import StudentStatus, statuses
from nbcloze.files import digest, write_whole
from nbcloze.master.model import Master
from nbcloze.progress import SILENT, Progress
from nbcloze.results import TranscriptCell
from nbcloze.submission.contents import Contents
from nbcloze.submission.parsing import ParsedNotebook


@dataclass(frozen=True)
class Comparison:
    """A ranking, and the work that it was made from."""

    ranking: Ranking
    work: str  # see `work_digest`
    left_out: Sequence[str]  # students whose work is not graded, or could not be read
    cut_short: Sequence[str]  # students whose text is past the limit


def compare(assignment: Assignment, progress: Progress = SILENT) -> Comparison:
    """A group's work is compared once, under its holder."""
    with assignment.course.locked(progress.say):
        class_ = statuses(assignment)
        handed_in = [each for each in class_ if each.submission and each.is_holder]
        readable = [each for each in handed_in if _was_read(each)]
        harmless = _harmless_blanks(assignment.masters, readable)
        works, cut_short = {}, []
        for each in progress.track(readable, len(readable), f"Reading {assignment.name}"):
            passages = list(_passages(each, harmless))
            works[each.holder] = list(_within_limit(passages))
            if sum(len(passage.text) for passage in passages) > limits.COPIES_TEXT:
                cut_short.append(each.holder)
    foreseen = (p for master in assignment.masters for p in own_work.foreseen_passages(master))
    left_out = [each.holder for each in handed_in if each.holder not in works]
    comparison = Comparison(rank(works, foreseen), work_digest(class_), left_out, cut_short)
    write_whole(_path(assignment), json.dumps(msgspec.to_builtins(comparison)))
    return comparison


def last_comparison(assignment: Assignment) -> Comparison | None:
    try:
        return msgspec.convert(json.loads(_path(assignment).read_bytes()), Comparison)
    except (FileNotFoundError, ValueError):  # it can always be made again
        return None


def work_digest(class_: Sequence[StudentStatus]) -> str:
    """Equal only if comparing again would give the same ranking."""
    work = [(s.holder, s.is_current and s.fingerprint) for s in class_ if s.submission]
    return digest(json.dumps(work).encode())


def _path(assignment: Assignment) -> Path:
    return assignment.course.root / ".nbcloze" / "copies" / f"{assignment.name}.json"


def _was_read(status: StudentStatus) -> bool:
    notebooks = status.result.notebooks.values() if status.result and status.is_current else ()
    return any(notebook.was_read for notebook in notebooks)


def _harmless_blanks(
    masters: Sequence[Master], class_: Sequence[StudentStatus]
) -> set[tuple[str, str]]:
    harmless = set()
    for master in masters:
        results = (each.result.notebooks[master.name] for each in class_ if each.result)
        harmless |= own_work.harmless_blanks(master, results)
    return harmless


def _passages(status: StudentStatus, harmless: Collection[tuple[str, str]]) -> Iterator[Passage]:
    assert status.submission and status.result
    assignment, transcripts = status.assignment, stored_transcripts(status)
    notebooks = Contents(status.submission, assignment.files, assignment.preprocessing).notebooks
    for master in assignment.masters:
        result, cells = status.result.notebooks[master.name], transcripts[master.name].cells
        if result.was_read:
            notebook = _graded_one(notebooks, cells)
            own = (c for c in cells if not own_work.is_as_released(c, notebook.manifest))
            yield from own_work.odd_mistakes(master, result, harmless)
            yield from own_work.own_passages(master, own)
            yield from own_work.added_ids(master, notebook, cells)


def _graded_one(
    notebooks: Mapping[str, ParsedNotebook], cells: Sequence[TranscriptCell]
) -> ParsedNotebook:
    """A transcript keeps no ids of added cells. Any other notebook could be a lecture's."""
    sources = {cell.source for cell in cells}
    return max(
        notebooks.values(),
        key=lambda notebook: len(sources & {cell.source for cell in notebook.cells}),
        default=ParsedNotebook(()),
    )


def _within_limit(passages: Iterable[Passage]) -> Iterator[Passage]:
    """The longest are cut, so that pasted data hides nothing else."""
    passages = list(passages)
    room, lengths = limits.COPIES_TEXT, sorted(len(passage.text) for passage in passages)
    longest = room
    for at, length in enumerate(lengths):
        longest = room // (len(lengths) - at)
        if length > longest:
            break
        room -= length
    return (replace(passage, text=passage.text[:longest]) for passage in passages)
