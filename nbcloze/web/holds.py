"""An assignment's holds, grouped by cause, each with the action that ends it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from urllib.parse import quote, unquote

from nbcloze.commands.resolve import resolve_hold
from nbcloze.course.status import StudentStatus, statuses, students_by_hold
from nbcloze.errors import NbclozeError
from nbcloze.files import digest
from nbcloze.render.wording import REMEDIES, hold_headline
from nbcloze.results import Cause, Hold
from nbcloze.web.handlers import Handler, Refusal, in_thread
from nbcloze.web.locking import unless_busy

_TITLES = {
    Cause.UNREADABLE: "The work cannot be read",
    Cause.UNCLEAR: "It is unclear what the answer is",
    Cause.ADDED: "A question was added later",
    Cause.MASTER: "The master fails too",
    Cause.CREDIT: "A test gave too many points",
    Cause.LIBRARY: "A library is missing",
    Cause.FILE: "A file is missing",
    Cause.REFUSED: "The sandbox refused something",
    Cause.LIMIT: "A limit was reached",
    Cause.TIME: "Time ran out",
    Cause.DIFFERENCE: "It ran for the student, but not here",
    Cause.SKIPPED: "It needs lines that were skipped",
    Cause.INSPECTION: "The code looks into a test",
    Cause.MACHINE: "The grader failed",
}
_ENDED_BY_COLLECTING = (Cause.UNREADABLE, Cause.ADDED)
_ENDED_BY_HAND = (Cause.UNCLEAR, Cause.SKIPPED, Cause.INSPECTION)
# The formgrader of `REMEDIES` is not needed here.
_REMEDIES = REMEDIES | {
    Cause.UNCLEAR: "Open the work to see the best guess, and correct its scores or accept them.",
    Cause.ADDED: "Only that question is open. Collect newer work, or settle it here.",
}


@dataclass(frozen=True)
class HeldGroup:
    """The students who have the very same hold."""

    hold: Hold
    students: Sequence[StudentStatus]

    @property
    def key(self) -> str:
        return digest(ascii(self.hold).encode())

    @property
    def headline(self) -> str:
        return hold_headline(self.hold, len(self.students))

    @property
    def submissions(self) -> list[StudentStatus]:
        """One member of each group of students."""
        return list({each.holder: each for each in reversed(self.students)}.values())[::-1]

    def cells(self, status: StudentStatus) -> list[tuple[str, str]]:
        return [place for place, holds in status.open_cells.items() if self.hold in holds]


@dataclass(frozen=True)
class HeldCause:
    """The holds that have one remedy."""

    cause: Cause
    groups: Sequence[HeldGroup]

    @property
    def title(self) -> str:
        return _TITLES[self.cause]

    @property
    def remedy(self) -> str:
        return _REMEDIES[self.cause]

    @property
    def step(self) -> str | None:
        """The week's step that ends them once the remedy is in place."""
        if self.cause in _ENDED_BY_HAND:
            return None
        return "collect" if self.cause in _ENDED_BY_COLLECTING else "grade"


class Holds(Handler):
    """Lists the holds. A POST ends one of them, for the submissions that were ticked."""

    async def get(self, name: str) -> None:
        self.finish(await in_thread(self._page, name))

    async def post(self, name: str) -> None:
        ended = await in_thread(self._resolve, name)
        self.go_to(self.url("holds", name, ended=ended))

    def _page(self, name: str) -> str:
        groups = defaultdict(list)
        for group in self._groups(name):
            groups[group.hold.cause].append(group)
        causes = [HeldCause(cause, own) for cause, own in groups.items()]
        ended = self.get_query_argument("ended", "")
        return self.fill(
            "holds",
            causes=causes,
            ended=int(ended) if ended.isdecimal() else 0,
            quoted=partial(quote, errors="surrogateescape"),
        )

    def _groups(self, name: str) -> list[HeldGroup]:
        held = students_by_hold(statuses(self.assignment(name)))
        return [HeldGroup(hold, students) for hold, students in held.items()]

    def _resolve(self, name: str) -> int:
        key, action = self.get_body_argument("hold"), self.get_body_argument("action")
        # They come quoted, since a folder's name need not be text that a form can carry.
        holders = {
            unquote(each, errors="surrogateescape") for each in self.get_body_arguments("holder")
        }
        if not holders:
            raise NbclozeError("No student was ticked.")
        assignment = self.assignment(name)
        with unless_busy(assignment.course):
            group = next((each for each in self._groups(name) if each.key == key), None)
            if not group:
                raise Refusal(HTTPStatus.CONFLICT, "That hold has ended or changed meanwhile.")
            full_marks = action == "full-marks"
            return len(resolve_hold(assignment, group.hold, holders, full_marks=full_marks))


ROUTES = [(r"/holds/([^/]+)", Holds)]
