"""Who may use `nbcloze serve`: each person's link, and the browsers that it has signed in.

Only digests of the secrets are stored, so a copy of the gradebook lets nobody in.
"""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

import sqlalchemy as sql
from sqlalchemy.orm import Session

from nbcloze.files import digest
from nbcloze.gradebook.tables import LINK, SIGN_IN, now, write_rows
from nbcloze.limits import SIGN_IN_DAYS


class Role(StrEnum):
    """What a person may do."""

    OWNER = "owner"  # started the server, and gives out links
    TA = "ta"


STAFF = frozenset({Role.OWNER, Role.TA})


@dataclass(frozen=True)
class Person:
    """Someone who is signed in."""

    name: str
    role: Role


def write_link(session: Session, person: Person) -> str:
    """Returns the secret of a new link, which replaces the person's earlier one."""
    secret = secrets.token_urlsafe(32)
    row = {"role": person.role, "digest": _digest(secret), "made": now()}
    write_rows(session, LINK, {person.name: row})
    return secret


def read_links(session: Session) -> dict[Person, datetime]:
    """Who has a link, and when it was made."""
    rows = session.execute(sql.select(LINK).order_by(LINK.c.name))
    return {Person(row.name, Role(row.role)): row.made for row in rows}


def delete_link(session: Session, name: str) -> None:
    """Their browsers are signed out too."""
    for table in (LINK, SIGN_IN):
        session.execute(sql.delete(table).filter_by(name=name))


def sign_in(session: Session, link_secret: str) -> str | None:
    """The secret for a browser to keep, if this is a valid link's."""
    name = session.scalar(sql.select(LINK.c.name).filter_by(digest=_digest(link_secret)))
    if name is None:
        return None
    session.execute(sql.delete(SIGN_IN).where(SIGN_IN.c.until < now()))
    secret = secrets.token_urlsafe(32)
    row = {"name": name, "until": now() + timedelta(days=SIGN_IN_DAYS)}
    write_rows(session, SIGN_IN, {_digest(secret): row})
    return secret


def sign_out(session: Session, secret: str) -> None:
    write_rows(session, SIGN_IN, {_digest(secret): None})


def read_person(session: Session, secret: str) -> Person | None:
    """Whose browser keeps this secret."""
    valid = SIGN_IN.c.digest == _digest(secret), SIGN_IN.c.until > now()
    query = sql.select(LINK).where(LINK.c.name == SIGN_IN.c.name, *valid)
    row = session.execute(query).first()
    return Person(row.name, Role(row.role)) if row else None


def _digest(secret: str) -> str:
    return digest(secret.encode(errors="replace"))
