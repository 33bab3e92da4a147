"""Which answer each browser at the desk has, so that no answer is handed to two."""

from datetime import timedelta

import sqlalchemy as sql
from sqlalchemy.orm import Session

from nbcloze.gradebook.answers import QuestionRows
from nbcloze.gradebook.tables import CLAIM, now, write_rows
from nbcloze.limits import CLAIM_MINUTES


def read_claims(session: Session, question: QuestionRows, but: str = "") -> dict[str, str]:
    """Who has each answer, by its id, in any browser `but` this one."""
    query = sql.select(CLAIM).filter_by(**question.scope)
    rows = session.execute(query.where(CLAIM.c.until > now(), CLAIM.c.browser != but))
    return {row.answer: row.name for row in rows}


def write_claim(
    session: Session, question: QuestionRows, browser: str, name: str, answer: str | None
) -> None:
    """It replaces the browser's earlier claim. With no answer, the browser has none."""
    session.execute(sql.delete(CLAIM).where(CLAIM.c.until <= now()))
    row = {"name": name, "answer": answer, "until": now() + timedelta(minutes=CLAIM_MINUTES)}
    write_rows(session, CLAIM, {browser: row if answer else None}, **question.scope)
