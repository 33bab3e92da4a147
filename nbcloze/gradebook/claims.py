"""Which answers each browser at the desk has, so that no answer is handed to two."""

from collections.abc import Sequence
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
    return {answer: row.name for row in rows for answer in row.answer.split()}


def write_claim(
    session: Session, question: QuestionRows, browser: str, name: str, answers: Sequence[str]
) -> None:
    """It replaces the browser's earlier claim."""
    session.execute(sql.delete(CLAIM).where(CLAIM.c.until <= now()))
    until = now() + timedelta(minutes=CLAIM_MINUTES)
    row = {"name": name, "answer": " ".join(answers), "until": until}
    write_rows(session, CLAIM, {browser: row if answers else None}, **question.scope)
