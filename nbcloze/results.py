"""What grading finds for one submission. Causes are data: `render.wording` makes the sentences.

What staff enter, and late penalties, are no part of it. Students see all of it, so it holds no
secret.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import cached_property
from typing import Any

Place = tuple[str, str]  # a notebook's name and a grade id


class Cause(StrEnum):
    """A family of holds with one remedy. Its value is what `nbcloze resolve --cause` takes."""

    UNREADABLE = auto()
    UNCLEAR = auto()
    ADDED = auto()
    MASTER = auto()
    CREDIT = auto()
    LIBRARY = auto()
    FILE = auto()
    REFUSED = auto()
    LIMIT = auto()
    TIME = auto()
    DIFFERENCE = auto()
    SKIPPED = auto()
    INSPECTION = auto()
    MACHINE = auto()


class HoldKind(StrEnum):
    """Why work is held. Each value starts with its `Cause`."""

    UNREADABLE_FOLDER = "unreadable: folder"
    UNREADABLE_FILE = "unreadable: file"
    UNREADABLE_ARCHIVE = "unreadable: archive"
    NO_FILES = "unreadable: no files"
    NO_NOTEBOOK = "unreadable: no notebook"
    OTHER_ASSIGNMENT = "unclear: other assignment"
    RIVAL_NOTEBOOK = "unclear: rival notebook"
    OTHER_FILE = "unclear: other file"
    ANSWER_MISSING = "unclear: answer missing"
    ANSWER_EMPTY = "unclear: answer empty"
    TWO_ANSWERS = "unclear: two answers"
    TWO_QUESTIONS = "unclear: two questions"
    TWO_PLACES = "unclear: two places"
    FORMAT_1 = "unclear: format 1"  # which stored only a sentence
    ADDED_QUESTION = "added: question"
    MASTER_FAILS = "master: fails"
    TOO_MANY_POINTS = "credit: too many points"
    LIBRARY = "library: missing"
    FILE = "file: missing"
    OUTSIDE_FILE = "refused: outside file"
    NETWORK = "refused: network"
    SYSTEM_CALL = "refused: system call"
    KEYBOARD = "refused: keyboard"
    GPU = "refused: gpu"
    PROGRAM = "refused: program"
    LIMIT = "limit: stopped"
    ALLOCATION = "limit: allocation"
    FILE_SIZE = "limit: file size"
    NOTEBOOK_TIME = "time: notebook"
    SLOW_CELL = "time: cell"
    NEW_ERROR = "difference: error"
    NEW_HIDDEN_ERROR = "difference: hidden error"
    NEW_CRASH = "difference: crash"
    SKIPPED_CODE = "skipped: code"
    INSPECTION = "inspection: test"
    DISTURBED = "machine: disturbed"
    BUSY = "machine: busy"
    NO_ROOM = "machine: no room"
    GRADER_FAILED = "machine: grader failed"
    FORMAT_1_PASSING = "machine: format 1"


@dataclass(frozen=True)
class Hold:
    """One reason why a score cannot be relied on, so that staff must decide."""

    kind: HoldKind
    details: tuple[str, ...] = ()  # such as a library's name, or a cell's

    @property
    def cause(self) -> Cause:
        return Cause(self.kind.partition(":")[0])

    @property
    def subject(self) -> str:
        """What tells it from the other holds of its cause."""
        return " ".join(self.details) or self.kind.partition(": ")[2]

    @property
    def hides_score(self) -> bool:
        """Whether it puts the whole score in doubt. An added question leaves the others be."""
        return self.cause is not Cause.ADDED

    @property
    def may_pass(self) -> bool:
        """Whether grading again can end it, with no change to the course's files."""
        return self.cause in (Cause.MASTER, Cause.LIBRARY, Cause.DIFFERENCE, Cause.MACHINE)


class RepairKind(StrEnum):
    """What was put right in a notebook, or passed over in it."""

    OTHER_NAME = auto()
    ONE_OF_SEVERAL = auto()
    UNREADABLE_FILE = auto()
    NOT_HANDED_IN = auto()
    PUT_BACK = auto()
    FOUND_ELSEWHERE = auto()
    MADE_CODE = auto()
    MADE_MARKDOWN = auto()
    MADE_RAW = auto()
    RESTORED = auto()
    ADDITIONS_SPLIT = auto()
    UNLABELLED = auto()
    MOVED_BACK = auto()
    COPIES_LEFT_OUT = auto()
    SEVERAL_VERSIONS = auto()
    CELLS_LIFTED = auto()
    LINES_SKIPPED = auto()
    CELL_STOPPED = auto()
    FORMAT_1 = auto()


@dataclass(frozen=True)
class Repair:
    """Something that the grader did to a notebook, at no cost to the student."""

    kind: RepairKind
    details: tuple[str, ...] = ()


class NoteKind(StrEnum):
    """What became of one cell."""

    ADDITION = auto()
    REPEAT = auto()
    OWN_VERSION = auto()
    LINES_SKIPPED = auto()
    INTERRUPTED = auto()
    KILLED = auto()
    NOT_REACHED = auto()
    BLANK = auto()
    FORMAT_1 = auto()


@dataclass(frozen=True)
class Note:
    """A remark of the grader's below one cell."""

    kind: NoteKind
    details: tuple[str, ...] = ()


class Missed(StrEnum):
    """What a miss is in."""

    CHECK = auto()  # one call of `expect`
    VISIBLE_TEST = auto()
    HIDDEN_TEST = auto()
    TEST = auto()
    BLANK = auto()
    ANSWER = auto()  # one that the master declares wrong
    RUN = auto()  # the student's code, before any check could judge it


class MissKind(StrEnum):
    """What happened in a miss."""

    UNTOLD = auto()  # it was seen only in a run that holds secrets
    TEXT = auto()  # the student's value or answer is shown, or a test's message
    RAISED = auto()  # with the error's name, message and line of code, unless they are secret
    STUB = auto()  # `raise NotImplementedError()` was left in the answer
    UNDEFINED = auto()  # a test needs a name that nothing made
    EARLIER = auto()  # it needs something from an earlier cell that failed
    EARLIER_AND_OWN = auto()  # and it failed in second marking too
    NO_VALUE = auto()
    NOT_ACCEPTED = auto()
    UNFINISHED = auto()
    NOT_RUN = auto()
    STOPPED = auto()
    COMPLAINED = auto()
    MATCHES_EVERYTHING = auto()
    PARTIAL_CREDIT = auto()


@dataclass(frozen=True)
class Miss:
    """One reason for lost points."""

    missed: Missed
    kind: MissKind = MissKind.UNTOLD
    details: tuple[str, ...] = ()
    number: int = 0  # of the check, or of the blank's line
    label: str = ""  # the master's name for the check
    hint: str = ""  # the master's, in Markdown
    difference: str = ""  # a `kernel.comparison.Difference`, for a value that was not accepted


@dataclass(frozen=True)
class Verdict:
    """What the grader makes of one cell with points."""

    score: float | None  # None leaves it to staff
    misses: Sequence[Miss] = ()
    attempted: bool = True
    alone: bool = False  # marked again, with the master's earlier answers
    holds: tuple[Hold, ...] = ()
    work: str = ""  # a digest of the student's text that a mark on this cell is for
    remarked: bool = False  # from any other run than the one that the page shows

    @property
    def earned(self) -> float:
        return self.score or 0

    @property
    def passed(self) -> bool:
        """The score does not say so for a test of no points."""
        return self.attempted and not self.misses


@dataclass(frozen=True)
class NotebookResult:
    """The result for one of an assignment's notebooks."""

    verdicts: Mapping[str, Verdict]  # by grade id
    repairs: Sequence[Repair] = ()
    holds: tuple[Hold, ...] = ()  # on all of it; each verdict has them too
    blanks: Mapping[str, str] = field(default_factory=dict)  # what was typed in each
    was_read: bool = True  # or the release stands in for it


@dataclass(frozen=True)
class SubmissionResult:
    """The one result of grading a submission. nbgrader's rows, pages and exports follow from it."""

    notebooks: Mapping[str, NotebookResult]

    @cached_property
    def verdicts(self) -> dict[Place, Verdict]:
        return {
            (name, grade_id): verdict
            for name, notebook in self.notebooks.items()
            for grade_id, verdict in notebook.verdicts.items()
        }

    @property
    def work(self) -> dict[Place, str]:
        return {place: verdict.work for place, verdict in self.verdicts.items()}


@dataclass(frozen=True)
class TranscriptCell:
    """One cell as it was graded, with the text and outputs that its student may see."""

    id: str
    kind: str  # "code", "markdown" or "raw"
    source: str
    by_student: bool = False  # an answer, or a cell that the student added or changed
    grade_id: str = ""
    outputs: Sequence[Mapping[str, Any]] = ()  # as in nbformat, with text joined into strings
    attachments: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    notes: Sequence[Note] = ()
    name: str = ""  # as holds and repairs have it, for staff
    title: str = ""  # as students know it
    task: str = ""  # the title of the work that its points are for
    wrote: str = ""  # the student's own lines in that work


@dataclass(frozen=True)
class TranscriptGroup:
    """The cells whose points make one row at the top of a page."""

    name: str
    start: str  # the id of its first cell
    grade_ids: Sequence[str]


@dataclass(frozen=True)
class Transcript:
    """A notebook as it was graded. It is large and has no scores, so it is kept apart."""

    cells: Sequence[TranscriptCell]
    groups: Sequence[TranscriptGroup]
