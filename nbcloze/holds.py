"""Why a score cannot be relied on, and what staff can do about it."""

from dataclasses import dataclass
from enum import StrEnum


class Cause(StrEnum):
    """A kind of hold. Its value is what `nbcloze resolve --cause` takes."""

    UNREADABLE = "unreadable"
    UNCLEAR = "unclear"
    ADDED = "added"
    MASTER = "master"
    CREDIT = "credit"
    LIBRARY = "library"
    FILE = "file"
    REFUSED = "refused"
    LIMIT = "limit"
    TIME = "time"
    DIFFERENCE = "difference"
    SKIPPED = "skipped"
    INSPECTION = "inspection"
    MACHINE = "machine"


@dataclass(frozen=True)
class Hold:
    """One reason why staff must decide. Students read it too, so it holds no secret."""

    cause: Cause
    subject: str  # such as the library's name; for the first two causes, a whole clause

    def __str__(self) -> str:
        return _WORDING[self.cause].one.format(self.subject)

    def headline(self, students: int) -> str:
        wording = _WORDING[self.cause]
        if students > 1 and wording.many:
            return f"{students} students {wording.many.format(self.subject)}"
        return f"{students} student{'s' * (students > 1)}: {self}"

    @property
    def remedy(self) -> str:
        return _WORDING[self.cause].remedy

    @property
    def hides_score(self) -> bool:
        """Whether it puts the whole score in doubt. An added question leaves the others be."""
        return self.cause is not Cause.ADDED

    @property
    def may_pass(self) -> bool:
        """Whether grading again can end it, with no change to the course's files."""
        return self.cause in (Cause.MASTER, Cause.LIBRARY, Cause.DIFFERENCE, Cause.MACHINE)


@dataclass(frozen=True)
class _Wording:
    one: str
    remedy: str
    many: str = ""


_WORDING = {
    Cause.UNREADABLE: _Wording("{}", "Collect the right file, or mark the work by hand."),
    Cause.UNCLEAR: _Wording("{}", "Formgrader shows the best guess: correct its scores there."),
    Cause.ADDED: _Wording(
        "it was made from a release without cell '{}'",
        "Only that question is open. Collect newer work, or add --full-marks to give its points.",
        "had a release without cell '{}'",
    ),
    Cause.MASTER: _Wording(
        "the master itself fails {}", "Fix the master or install what it lacks, and grade again."
    ),
    Cause.CREDIT: _Wording(
        "{} gave more points than it is worth", "Fix that test in the master, and grade again."
    ),
    Cause.LIBRARY: _Wording(
        "it needs `{}`, which the grader lacks", "Install it, and grade again.", "need `{}`"
    ),
    Cause.FILE: _Wording(
        "it needs the file `{}`, which the grader lacks",
        "Put the file beside the master or the student's notebook, and grade again.",
        "need the file `{}`",
    ),
    Cause.REFUSED: _Wording(
        "it needs {}, which the grader does not allow",
        "Allow it under c.Sandbox if you can, and grade again; or mark those tests by hand.",
        "need {}",
    ),
    Cause.LIMIT: _Wording(
        "a cell was stopped because {}", "Raise that limit under c.Sandbox, and grade again."
    ),
    Cause.TIME: _Wording(
        "{}", "Raise c.Execute.timeout or c.Sandbox.notebook_seconds, and grade again."
    ),
    Cause.DIFFERENCE: _Wording(
        "a cell ran cleanly in the saved notebook, but fails here with {}",
        "Versions of Python or a library may differ: look at the error, and mark by hand.",
    ),
    Cause.SKIPPED: _Wording(
        "it needs `{}`, from code that the grader does not run",
        "Look at the skipped or restored lines, and mark by hand.",
    ),
    Cause.INSPECTION: _Wording(
        "its code looks into the test in {}", "Read the code, and mark that test by hand."
    ),
    Cause.MACHINE: _Wording("{}", "Grade again once the machine is quiet and has room."),
}
