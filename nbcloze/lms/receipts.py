"""What is remembered about collected work, so that an older download never replaces it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy.orm import Session

from nbcloze.course.deadlines_and_penalties import Calendar
from nbcloze.gradebook.lms_records import ReceiptRow, read_receipt_rows


@dataclass(frozen=True)
class Receipt(ReceiptRow):
    """A record of collected work that can be compared with another attempt's."""

    def is_same(self, content: str, timestamp: str) -> bool:
        times = {self.timestamp, timestamp} - {""}
        return self.content == content and len(times) < 2

    def has_seen(self, other: "Receipt") -> bool:
        return any(other.is_same(*each) for each in self.seen)

    def outdates(self, other: "Receipt", calendar: Calendar) -> bool:
        """By the best evidence that both have. With none, what is collected last counts."""
        if self.is_later_than(other, calendar):
            return True
        if other.is_later_than(self, calendar):
            return False
        return self.has_seen(other) or list(self.modified) > list(other.modified)

    def is_later_than(self, other: "Receipt", calendar: Calendar) -> bool:
        """By what the LMS says of both."""
        if self.serial and other.serial and self.serial != other.serial:
            return self.serial > other.serial
        mine, theirs = self._time(calendar), other._time(calendar)
        return mine is not None and theirs is not None and mine > theirs

    def of_group(self, name: str) -> "Receipt":
        return replace(self, group=name, participant="", reaches_group=bool(self.address))

    def unaddressed(self) -> "Receipt":
        """For storing under another member than the one who sent it."""
        return replace(self, participant="", address="", upload="")

    def answered_like(self, other: "Receipt") -> "Receipt":
        """Work that came by mail is still returned through the LMS."""
        if self.address or not other.address:
            return self
        return replace(
            self,
            lms=other.lms,
            address=other.address,
            upload=other.upload,
            reaches_group=other.reaches_group,
        )

    def _time(self, calendar: Calendar) -> datetime | None:
        with suppress(ValueError, OverflowError):
            return calendar.handed_in(self.timestamp)
        return None


def read_receipts(session: Session, assignment: str) -> dict[str, Receipt]:
    rows = read_receipt_rows(session, assignment)
    return {student: Receipt(**vars(row)) for student, row in rows.items()}
