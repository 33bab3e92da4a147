"""Who shares whose submission. A group's work is stored once, under one member: the holder."""

from collections.abc import Mapping

from sqlalchemy.orm import Session

from nbcloze.gradebook.tables import GROUP_MEMBER, read_values, write_values


def read_groups(session: Session, assignment: str) -> dict[str, str]:
    """The holder's id, by the id of each other member."""
    return read_values(session, GROUP_MEMBER, assignment=assignment)


def write_groups(session: Session, assignment: str, holders: Mapping[str, str]) -> None:
    """Replace all of the assignment's groups with `holders`, as `read_groups` gives them."""
    if both := holders.keys() & set(holders.values()):
        raise ValueError(f"{min(both)} cannot both hold a submission and share another's")
    former = dict.fromkeys(read_groups(session, assignment))
    write_values(session, GROUP_MEMBER, {**former, **holders}, assignment=assignment)
