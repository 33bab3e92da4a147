"""Who gave each mark and when, with every earlier one. Entries are never removed."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

import msgspec
import sqlalchemy as sql
from sqlalchemy.orm import Session

from nbcloze.gradebook.answers import Answer, Mark, QuestionRows
from nbcloze.gradebook.tables import MARK_HISTORY, now

_ENTRY = MARK_HISTORY.c


class Action(StrEnum):
    """How a mark came to change."""

    MARK = "mark"
    UNDO = "undo"
    RUBRIC = "rubric"  # an item that it has was changed
    ELSEWHERE = "elsewhere"  # in formgrader or by a command, which record no name and no time


@dataclass(frozen=True)
class Entry:
    """An answer's score and comment after one change."""

    action: Action
    name: str
    at: datetime  # for a change made elsewhere, when it was noticed
    score: float | None
    comment: str


@dataclass(frozen=True)
class Change:
    """What one action did to one answer."""

    before: Mark
    after: Mark
    fingerprint: str  # of the work then


def record(
    session: Session,
    question: QuestionRows,
    name: str,
    action: Action,
    changes: Sequence[tuple[Answer, Answer]],
) -> None:
    """Each pair is an answer before and after. A mark from elsewhere is kept as it is replaced."""
    step = {**question.scope, "step": uuid.uuid4().hex, "at": now()}
    only = changes[0][0].student if len(changes) == 1 else None
    latest = read_latest(session, question, only)
    rows = []
    for before, after in changes:
        if is_unrecorded(before, latest.get(before.student)):
            rows.append(step | _row("", Action.ELSEWHERE, before, before))
        rows.append(step | _row(name, action, before, after))
    if rows:
        session.execute(sql.insert(MARK_HISTORY), rows)


def is_unrecorded(answer: Answer, latest: Entry | None) -> bool:
    recorded = (latest.score, latest.comment) if latest else (None, "")
    return (answer.manual, answer.comment) != recorded


def read_history(session: Session, question: QuestionRows, answer: Answer) -> list[Entry]:
    """The newest first."""
    query = sql.select(MARK_HISTORY).filter_by(**question.scope, student=answer.student)
    entries = [_entry(row) for row in session.execute(query.order_by(_ENTRY.number.desc()))]
    if is_unrecorded(answer, next(iter(entries), None)):
        entries.insert(0, Entry(Action.ELSEWHERE, "", now(), answer.manual, answer.comment))
    return entries


def read_latest(
    session: Session, question: QuestionRows, only: str | None = None
) -> dict[str, Entry]:
    """By student."""
    numbers = sql.select(sql.func.max(_ENTRY.number)).filter_by(**question.scope)
    if only is not None:
        numbers = numbers.where(_ENTRY.student == only)
    query = sql.select(MARK_HISTORY).where(_ENTRY.number.in_(numbers.group_by(_ENTRY.student)))
    return {row.student: _entry(row) for row in session.execute(query)}


def take_last_step(session: Session, question: QuestionRows, name: str) -> dict[str, Change]:
    """By student, this person's latest marks that can still be undone. Now they no longer can."""
    own = {**question.scope, "name": name, "can_undo": True}
    latest = sql.select(_ENTRY.step).filter_by(**own).order_by(_ENTRY.number.desc()).limit(1)
    own["step"] = session.scalar(latest)
    rows = session.execute(sql.select(MARK_HISTORY).filter_by(**own).order_by(_ENTRY.number)).all()
    session.execute(sql.update(MARK_HISTORY).filter_by(**own).values(can_undo=False))
    decode = msgspec.json.Decoder(Mark).decode
    return {r.student: Change(decode(r.before), decode(r.after), r.fingerprint) for r in rows}


def _row(name: str, action: Action, before: Answer, after: Answer) -> dict[str, Any]:
    return {
        "student": after.student,
        "action": action,
        "name": name,
        "score": after.manual,
        "comment": after.comment,
        "before": msgspec.json.encode(before.mark).decode(),
        "after": msgspec.json.encode(after.mark).decode(),
        "fingerprint": after.fingerprint,
        "can_undo": action is Action.MARK,
    }


def _entry(row: Any) -> Entry:
    return Entry(Action(row.action), row.name, row.at, row.score, row.comment)
