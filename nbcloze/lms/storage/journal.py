"""What the last `collect` of an assignment changed. Each step is written before it is taken."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec
from sqlalchemy.orm import Session

from nbcloze.course.assignment import Assignment
from nbcloze.gradebook.snapshots import Snapshot, read_snapshot


class _Step(msgspec.Struct, frozen=True, tag=True):
    """One line of the journal."""


class Recorded(_Step, frozen=True):
    """A step in which records in the gradebook changed from `old` to `new`."""

    old: Snapshot
    new: Snapshot


class Placed(_Step, frozen=True):
    """A step in which files were put in a student's folder in `submitted/`."""

    student: str
    content: str
    timestamp: str


class SetAside(_Step, frozen=True):
    """A step in which a student's folder in `submitted/` went to `attempts/`."""

    student: str
    earlier: list[str]  # what was there already


class Timed(_Step, frozen=True):
    """A step in which work that had no time was given one."""

    student: str
    timestamp: str


class Transferred(_Step, frozen=True):
    """A step in which work went from one student to another, with its marks."""

    student: str
    to: str


class Finished(_Step, frozen=True):
    """The last step of a run that was not cut short."""


Step = Recorded | Placed | SetAside | Timed | Transferred | Finished

_DECODER: msgspec.json.Decoder[Step] = msgspec.json.Decoder(Step)


class Journal:
    """The file that lists the steps of an assignment's last `collect`.

    A run that changes nothing leaves the last journal. One that was cut short is continued.
    """

    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._path = assignment.course.root / ".nbcloze" / "collected" / f"{assignment.name}.jsonl"
        self._is_open = self.read()[-1:] not in ([], [Finished()])

    def read(self) -> list[Step]:
        steps = []
        if self._path.exists():
            for line in self._path.read_bytes().splitlines():
                with suppress(ValueError):  # a line that was cut short, so its step was not taken
                    steps.append(_DECODER.decode(line))
        return steps

    def write(self, *steps: Step) -> None:
        if steps:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab" if self._is_open else "wb") as file:
                file.writelines(b"\n" + msgspec.json.encode(step) for step in steps)
            self._is_open = True

    def finish(self) -> None:
        if self._is_open:
            self.write(Finished())

    def delete(self) -> None:
        self._path.unlink(missing_ok=True)

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        """One of the gradebook's, whose changes to the records of collecting are noted."""
        with self._assignment.course.gradebook.transaction() as session:
            old = read_snapshot(session, self._assignment.name)
            yield session
            new = read_snapshot(session, self._assignment.name)
            if old != new:
                self.write(Recorded(old.where_unlike(new), new.where_unlike(old)))
