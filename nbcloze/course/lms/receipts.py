"""What is remembered about collected work, so that an older download never replaces it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy.orm import Session

from nbcloze.gradebook.book import read_facts, write_facts
from nbcloze.records.deadlines import Calendar


@dataclass(frozen=True)
class Receipt:
    content: str = ""  # a digest
    timestamp: str = ""
    serial: int = 0
    modified: Sequence[int] = ()
    late: bool = False
    participant: str = ""
    lms: str = ""
    address: str = ""
    seen: Sequence[Sequence[str]] = ()  # the content and timestamp of each attempt that was stored
    pending: bool = False  # the files may not be in place yet

    def is_same(self, content: str, timestamp: str) -> bool:
        times = {self.timestamp, timestamp} - {""}
        return self.content == content and len(times) < 2

    def has_seen(self, other: "Receipt") -> bool:
        return any(other.is_same(*each) for each in self.seen)

    def outdates(self, other: "Receipt", calendar: Calendar) -> bool:
        """By the best evidence that both have. With none, what is collected last counts."""
        if self.serial and other.serial and self.serial != other.serial:
            return self.serial > other.serial
        mine, theirs = self._time(calendar), other._time(calendar)
        if mine and theirs and mine != theirs:
            return mine > theirs
        return self.has_seen(other) or list(self.modified) > list(other.modified)

    def _time(self, calendar: Calendar) -> datetime | None:
        with suppress(ValueError, OverflowError):
            return calendar.handed_in(self.timestamp)
        return None


def read_receipts(session: Session, assignment: str) -> dict[str, Receipt]:
    facts = read_facts(session, "receipt", assignment)
    return {student: Receipt(**fact) for student, fact in facts.items()}


def write_receipts(
    session: Session, assignment: str, receipts: Mapping[str, Receipt | None]
) -> None:
    facts = {student: receipt and vars(receipt) for student, receipt in receipts.items()}
    write_facts(session, "receipt", assignment, facts)
