"""The sentences for holds, repairs, notes and misses."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from nbcloze.results import (
    Cause,
    Hold,
    HoldKind,
    Miss,
    Missed,
    MissKind,
    Note,
    NoteKind,
    Repair,
    RepairKind,
    SubmissionResult,
)

Told = TypeVar("Told", Hold, Repair)

_NAMED_CELLS = 4  # in one repair
# Stored holds have them, and staff's decisions are tied to a hold's details.
_PARSERS_WORDS = re.compile(r"(?<=^it is cut short or damaged) \(.*", re.DOTALL)
_SKIPPED = "Lines that install packages or use Colab were skipped."
_NOT_RUN = "It is kept here, but was not run."
_EARLIER = "It needs something from an earlier cell, which did not finish."
_RAN_CLEANLY = "a cell ran cleanly in the saved notebook, but fails here with"

_REFUSED = {
    HoldKind.OUTSIDE_FILE: "a file or folder outside its own",
    HoldKind.NETWORK: "the network",
    HoldKind.SYSTEM_CALL: "the network, or a call to the system",
    HoldKind.KEYBOARD: "someone to type its input",
    HoldKind.GPU: "a GPU",
    HoldKind.PROGRAM: "a program that is missing or may not be run",
}
_HOLDS = {
    HoldKind.UNREADABLE_FOLDER: "{}",
    HoldKind.UNREADABLE_FILE: "{} cannot be graded: {}",
    HoldKind.UNREADABLE_ARCHIVE: "{} cannot be opened, and may hold the real work",
    HoldKind.NO_FILES: "the notebook was not found",
    HoldKind.NO_NOTEBOOK: "the notebook was not found, only {}",
    HoldKind.OTHER_ASSIGNMENT: "it seems to belong to another assignment",
    HoldKind.RIVAL_NOTEBOOK: "{} and {} hold different answers",
    HoldKind.OTHER_FILE: "{} was not graded, and may hold answers",
    HoldKind.ANSWER_MISSING: "{} is missing, and the answer may be in one of the added cells",
    HoldKind.ANSWER_EMPTY: "{} is not filled in, and the answer may be in one of the added cells",
    HoldKind.TWO_ANSWERS: "two different cells could be the answer for {}",
    HoldKind.TWO_QUESTIONS: "one cell could answer {} or {}",
    HoldKind.TWO_PLACES: "an added cell changes {}, and may belong above or below {}",
    HoldKind.FORMAT_1: "{}",
    HoldKind.ADDED_QUESTION: "it was made from a release without cell '{}'",
    HoldKind.MASTER_FAILS: "the master itself fails {}",
    HoldKind.TOO_MANY_POINTS: "{} gave more points than it is worth",
    HoldKind.LIBRARY: "it needs `{}`, which the grader lacks",
    HoldKind.FILE: "it needs the file `{}`, which the grader lacks",
    **{
        kind: f"it needs {what}, which the grader does not allow" for kind, what in _REFUSED.items()
    },
    HoldKind.LIMIT: "a cell was stopped because {}",
    HoldKind.ALLOCATION: "a cell was stopped because it asked for more memory than it may have",
    HoldKind.FILE_SIZE: "a cell was stopped because it wrote a larger file than it may",
    HoldKind.NOTEBOOK_TIME: "the notebook's time ran out",
    HoldKind.SLOW_CELL: "a cell finished in the saved notebook, but ran out of time here",
    HoldKind.NEW_ERROR: _RAN_CLEANLY + " {}",
    HoldKind.NEW_HIDDEN_ERROR: f"{_RAN_CLEANLY} an error",
    HoldKind.NEW_CRASH: f"{_RAN_CLEANLY} a crash",
    HoldKind.SKIPPED_CODE: "it needs `{}`, from code that the grader does not run",
    HoldKind.INSPECTION: "its code looks into the test in {}",
    HoldKind.DISTURBED: "a cell was stopped each time because {}",
    HoldKind.BUSY: "the machine was too busy for a test that measures time",
    HoldKind.NO_ROOM: "the machine ran out of disk space, files or processes",
    HoldKind.GRADER_FAILED: "the grader failed on it ({})",
    HoldKind.FORMAT_1_PASSING: "{}",
}
_HOLDS_OF_MANY = {
    HoldKind.ADDED_QUESTION: "had a release without cell '{}'",
    HoldKind.LIBRARY: "need `{}`",
    HoldKind.FILE: "need the file `{}`",
    **{kind: f"need {what}" for kind, what in _REFUSED.items()},
}
REMEDIES = {
    Cause.UNREADABLE: "Collect the right file, or mark the work by hand.",
    Cause.UNCLEAR: "The graded work shows the best guess: check it, and mark the open cells.",
    Cause.ADDED: (
        "Only that question is open. Collect newer work, or add --full-marks to give its points."
    ),
    Cause.MASTER: "Fix the master or install what it lacks, and grade again.",
    Cause.CREDIT: "Fix that test in the master, and grade again.",
    Cause.LIBRARY: "Install it, and grade again.",
    Cause.FILE: "Put the file beside the master or the student's notebook, and grade again.",
    Cause.REFUSED: (
        "Allow it under c.Sandbox if you can, and grade again; or mark those tests by hand."
    ),
    Cause.LIMIT: "Raise that limit under c.Sandbox, and grade again.",
    Cause.TIME: "Raise c.Execute.timeout or c.Sandbox.notebook_seconds, and grade again.",
    Cause.DIFFERENCE: (
        "Versions of Python or a library may differ: look at the error, and mark by hand."
    ),
    Cause.SKIPPED: "Look at the skipped or restored lines, and mark by hand.",
    Cause.INSPECTION: "Read the code, and mark that test by hand.",
    Cause.MACHINE: "Grade again once the machine is quiet and has room.",
}
# The details of these are the names of cells.
_REPAIRS_OF_CELLS = {
    RepairKind.PUT_BACK: "Missing, and put back as released",
    RepairKind.FOUND_ELSEWHERE: "The answer was found in another or unlabelled cell",
    RepairKind.MADE_CODE: "Changed back to a code cell",
    RepairKind.MADE_MARKDOWN: "Changed back to a markdown cell",
    RepairKind.MADE_RAW: "Changed back to a raw cell",
    RepairKind.RESTORED: "Read-only but changed, and restored",
    RepairKind.ADDITIONS_SPLIT: (
        "Read-only but added to, and restored; the additions ran on their own"
    ),
    RepairKind.UNLABELLED: "Recognised although its labels were lost",
    RepairKind.MOVED_BACK: "Moved back into place",
}
_REPAIRS = {
    RepairKind.OTHER_NAME: "The file {} was graded.",
    RepairKind.ONE_OF_SEVERAL: "The file {} was graded, of {} notebooks.",
    RepairKind.UNREADABLE_FILE: "{} cannot be graded: {}.",
    RepairKind.NOT_HANDED_IN: "This notebook was not handed in.",
    RepairKind.COPIES_LEFT_OUT: "Repeated cells with nothing new in them were left out: {}.",
    RepairKind.SEVERAL_VERSIONS: "There are several versions of {}. All were kept, in order.",
    RepairKind.CELLS_LIFTED: "Added cells were put above {}, which needs them.",
    RepairKind.LINES_SKIPPED: _SKIPPED,
    RepairKind.CELL_STOPPED: "A cell was stopped because {}.",
    RepairKind.FORMAT_1: "{}",
}
_NOTES = {
    NoteKind.ADDITION: (
        "These lines were added to a read-only cell. They ran as a cell of their own."
    ),
    NoteKind.REPEAT: f"This repeats the code of another cell. {_NOT_RUN}",
    NoteKind.OWN_VERSION: f"This is your version of the read-only cell above. {_NOT_RUN}",
    NoteKind.LINES_SKIPPED: f"{_SKIPPED} The rest of the cell ran.",
    NoteKind.INTERRUPTED: "This cell was stopped because {}.",
    NoteKind.KILLED: "This cell was stopped because {}. Grading went on without it.",
    NoteKind.NOT_REACHED: "This cell was not run: the notebook had used up its time.",
    NoteKind.BLANK: "This cell stopped at a blank that is not filled in.",
    NoteKind.FORMAT_1: "{}",
}
_MISSED = {
    Missed.CHECK: "Check {}",
    Missed.VISIBLE_TEST: "The visible test",
    Missed.HIDDEN_TEST: "A hidden test",
    Missed.TEST: "The test",
    Missed.BLANK: "This blank is not filled in",
    Missed.ANSWER: "Your answer",
    Missed.RUN: "Running your code",
}
_MISSES = {
    MissKind.UNTOLD: "",
    MissKind.TEXT: "{}",
    MissKind.RAISED: "An error stopped it.",
    MissKind.STUB: (
        "The line `raise NotImplementedError()` is still there, and stops your code. Delete it."
    ),
    MissKind.UNDEFINED: "The test needs `{}`, but your code did not make anything of that name.",
    MissKind.EARLIER: _EARLIER,
    MissKind.EARLIER_AND_OWN: (
        f"{_EARLIER} It was marked again with correct earlier answers, and did not pass then "
        "either. Fix the earlier cell, and then look at this one."
    ),
    MissKind.NO_VALUE: "It gave no result.",
    MissKind.NOT_ACCEPTED: "A result that the test does not accept.",
    MissKind.UNFINISHED: "It did not pass.",
    MissKind.NOT_RUN: "It was not run: the notebook had used up its time.",
    MissKind.STOPPED: "It was stopped: {}.",
    MissKind.COMPLAINED: "It reported a failure.",
    MissKind.MATCHES_EVERYTHING: "An object that claims to match everything.",
    MissKind.PARTIAL_CREDIT: "{} of {} points",
}
_HEADINGS = {Missed.CHECK: "Your code produced", Missed.ANSWER: "You typed", Missed.BLANK: ""}
_DIFFERENCES = {
    "": "",
    "type": "It is of another type than the test expects.",
    "shape": "Its shape differs: it has too many or too few rows, columns or items.",
    "labels": "Its labels differ: look at the index, the column names or the keys.",
    "order": "It has the right values, in another order.",
    "values": "It is of the right kind, but its value differs.",
}


def hold_text(*holds: Hold) -> str:
    return "; ".join(_HOLDS[hold.kind].format(*hold.details) for hold in holds)


def hold_headline(hold: Hold, students: int) -> str:
    if students == 1:
        return f"1 student: {hold_text(hold)}"
    if hold.kind in _HOLDS_OF_MANY:
        return f"{students} students {_HOLDS_OF_MANY[hold.kind].format(*hold.details)}"
    return f"{students} students: {hold_text(hold)}"


def students_hold_text(holds: Iterable[Hold], titles: Mapping[str, str]) -> str:
    """`titles` are what students call the cells, by the names that staff use."""
    texts = []
    for hold in holds:
        if hold.kind is HoldKind.ADDED_QUESTION:  # whose detail is a bare id
            name = f"cell {hold.details[0]!r}"
            texts.append(f"your copy of the homework did not have {titles.get(name, name)}")
        else:
            texts.append(hold_text(for_students(hold, titles)))
    return "; ".join(texts)


def repair_text(repair: Repair) -> str:
    if repair.kind not in _REPAIRS_OF_CELLS:
        return _REPAIRS[repair.kind].format(*repair.details)
    named, others = repair.details[:_NAMED_CELLS], repair.details[_NAMED_CELLS:]
    more = f" and {len(others)} more" if others else ""
    return f"{_REPAIRS_OF_CELLS[repair.kind]}: {', '.join(named)}{more}."


def repair_texts(result: SubmissionResult) -> list[str]:
    """Of all its notebooks, each with the notebook's name if there are several."""
    return [
        f"{name}: {repair_text(repair)}" if len(result.notebooks) > 1 else repair_text(repair)
        for name, notebook in result.notebooks.items()
        for repair in notebook.repairs
    ]


def note_text(note: Note) -> str:
    return _NOTES[note.kind].format(*note.details)


def miss_label(miss: Miss) -> str:
    return miss.label or _MISSED[miss.missed].format(miss.number)


def miss_text(miss: Miss) -> str:
    """What the student typed, or what their code gave or raised."""
    if miss.kind is MissKind.RAISED and miss.details:
        name, message, line = miss.details
        return f"{name}: {message}".rstrip(": ") + (f"\nin the line: {line}" if line else "")
    return _MISSES[miss.kind].format(*miss.details)


def is_quoted(miss: Miss) -> bool:
    """Whether its text is code or output, and not a sentence of ours."""
    return miss.kind in (MissKind.TEXT, MissKind.RAISED) and any(miss.details)


def miss_heading(miss: Miss) -> str:
    """Whose words a quoted text is."""
    return _HEADINGS.get(miss.missed, "What happened") if miss.kind is MissKind.TEXT else "Error"


def for_students(cause: Told, titles: Mapping[str, str]) -> Told:
    """With each cell's title for its name, and without what only staff can use."""
    details = (_PARSERS_WORDS.sub("", titles.get(each, each)) for each in cause.details)
    return replace(cause, details=tuple(details))


def difference_text(miss: Miss) -> str:
    return _DIFFERENCES[miss.difference]
