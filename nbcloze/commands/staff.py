"""Giving staff their links to `nbcloze serve`, and revoking them."""

import getpass

from nbcloze.course.folder import Course
from nbcloze.errors import NbclozeError
from nbcloze.gradebook.sign_ins import Person, Role, delete_link, read_links, write_link
from nbcloze.limits import STAFF_NAME


def owners_link(course: Course) -> str:
    """The secret of a new link for whoever starts the server. Their browsers stay signed in."""
    owner = Person(getpass.getuser(), Role.OWNER)
    with course.gradebook.transaction() as session:
        if Person(owner.name, Role.TA) in read_links(session):
            delete_link(session, owner.name)  # or that TA's browsers would become the owner's
        return write_link(session, owner)


def invite(course: Course, name: str) -> str:
    """The secret of a link for a TA, under whose name their marks are recorded."""
    if not (name.strip() == name and name.isprintable() and 0 < len(name) <= STAFF_NAME):
        raise NbclozeError(f"A name must have 1 to {STAFF_NAME} printable characters.")
    with course.gradebook.transaction() as session:
        if name.casefold() in (person.name.casefold() for person in read_links(session)):
            raise NbclozeError(f"{name} has a link already. Revoke it to make a new one.")
        return write_link(session, Person(name, Role.TA))


def revoke(course: Course, name: str) -> None:
    """End a TA's link and sign their browsers out. Their marks stay."""
    with course.gradebook.transaction() as session:
        if Person(name, Role.TA) not in read_links(session):
            raise NbclozeError(f"No TA named {name} has a link.")
        delete_link(session, name)
