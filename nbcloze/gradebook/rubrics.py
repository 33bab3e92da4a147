"""A question's rubric: the items that staff apply to answers, and the score that they come to."""

from collections.abc import Collection
from dataclasses import dataclass

import msgspec
from sqlalchemy.orm import Session

from nbcloze.files import digest
from nbcloze.gradebook.tables import RUBRIC, read_values, write_values
from nbcloze.results import Place


@dataclass(frozen=True)
class Item:
    """Points, and the comment that a student gets with them."""

    id: str
    points: float
    text: str
    from_master: bool = False

    @property
    def signed_points(self) -> str:
        return f"{self.points:+g}".replace("-", "−") if self.points else "0"

    @property
    def line(self) -> str:
        """As it stands in a comment."""
        return f"- {self.text} ({self.signed_points})" if self.points else f"- {self.text}"


@dataclass(frozen=True)
class Rubric:
    """The items of one question, which all staff share."""

    items: tuple[Item, ...] = ()
    start_at_full: bool | None = None  # None until staff choose, or first apply an item
    deleted: tuple[str, ...] = ()  # ids of the master's items, which must not come back

    @property
    def counts_down(self) -> bool:
        """Whether a score starts at full marks. By default it does if items only take away."""
        if self.start_at_full is not None:
            return self.start_at_full
        points = [item.points for item in self.items if item.points]
        return bool(points) and max(points) < 0

    @property
    def version(self) -> str:
        return digest(msgspec.json.encode([self.items, self.counts_down]))[:12]

    def chosen(self, ids: Collection[str]) -> list[Item]:
        return [item for item in self.items if item.id in ids]


def read_rubric(session: Session, assignment: str, place: Place) -> Rubric | None:
    notebook, cell = place
    found = read_values(session, RUBRIC, cell, assignment=assignment, notebook=notebook)
    return msgspec.json.decode(found[cell], type=Rubric) if found else None


def write_rubric(session: Session, assignment: str, place: Place, rubric: Rubric) -> None:
    notebook, cell = place
    text = msgspec.json.encode(rubric).decode()
    write_values(session, RUBRIC, {cell: text}, assignment=assignment, notebook=notebook)
