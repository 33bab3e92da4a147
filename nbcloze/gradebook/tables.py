"""Our own tables, for what nbgrader's have no column for, and the ways to read and write them.

They name assignments and students, and have no foreign key to nbgrader's rows: an extension may
come before its student does, and nbgrader must stay free to delete what is its own.
"""

from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sql
from sqlalchemy.orm import Session

from nbcloze.results import Place

METADATA = sql.MetaData()

Row = Mapping[str, Any]  # by column, without those of the primary key


class _Text(sql.TypeDecorator[str]):
    """Text from outside, such as a file's name, may hold what no database can encode."""

    impl = sql.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sql.Dialect) -> str | None:
        return value and value.encode(errors="replace").decode()


class _Digits(sql.TypeDecorator[int]):
    """A number from a file's name, which may be too large for a column of integers."""

    impl = sql.Text
    cache_ok = True

    def process_bind_param(self, value: int | None, dialect: sql.Dialect) -> str:
        return str(value)

    def process_result_value(self, value: Any, dialect: sql.Dialect) -> int:
        return int(value)


def _table(name: str, keys: tuple[str, ...], *columns: sql.Column[Any]) -> sql.Table:
    primary_key = (sql.Column(key, sql.String(128), primary_key=True) for key in keys)
    return sql.Table(f"nbcloze_{name}", METADATA, *primary_key, *columns)


def _required(name: str, kind: Any = _Text) -> sql.Column[Any]:
    return sql.Column(name, kind, nullable=False)


_STUDENT = ("assignment", "student")
_CELL = (*_STUDENT, "notebook", "cell")

FORMAT = _table("format", (), _required("number", sql.Integer))

# Grading
RESULT = _table("result", _STUDENT, _required("fingerprint"), _required("result"))
ACCEPTED_HOLD = _table("accepted_hold", _CELL, _required("digest"))
SET_ASIDE_COMMENT = _table("set_aside_comment", _CELL, _required("text"))
SET_ASIDE_GRADE = _table(
    "set_aside_grade",
    _CELL,
    _required("points", sql.Double),
    sql.Column("auto", sql.Double),
    sql.Column("manual", sql.Double),
    sql.Column("extra", sql.Double),
    _required("undecided", sql.Boolean),
    sql.Column("work", _Text),
)
EXCUSAL = _table("excusal", _STUDENT, _required("reason"))

# Lateness
EXTENSION = _table("extension", _STUDENT, _required("until", sql.DateTime))
OLD_PENALTY = _table("old_penalty", (*_STUDENT, "notebook"), _required("points", sql.Double))
COPIED_DUE = _table(
    "copied_due",
    ("assignment",),
    _required("copied", sql.DateTime),
    sql.Column("replaced", sql.DateTime),
)

# Groups
TEAM = _table("team", _STUDENT, _required("name"))
GROUP_MEMBER = _table("group_member", _STUDENT, _required("holder", sql.String(128)))
GROUP_COPY = _table("group_copy", _STUDENT, _required("digest"))

# The LMS
PARTICIPANT = _table("participant", _STUDENT, _required("participant"))
COURSE_ROSTER = _table("course_roster", ("lms",), _required("text"))
ASSIGNMENT_ROSTER = _table("assignment_roster", ("assignment", "lms"), _required("text"))
EXPORT_COLUMN = _table("export_column", ("lms", "assignment"), _required("title"))
IDENTITY = _table(
    "identity",
    ("student",),
    _required("login"),
    _required("number"),
    _required("user"),
    _required("lms"),
    _required("folder"),
    _required("run_together"),
    _required("anonymous", sql.Boolean),
)
RECEIPT = _table(
    "receipt",
    _STUDENT,
    _required("content"),
    _required("timestamp"),
    _required("serial", _Digits),
    _required("modified", sql.JSON),
    _required("late", sql.Boolean),
    _required("participant"),
    _required("lms"),
    _required("address"),
    _required("upload"),
    _required("reaches_group", sql.Boolean),
    _required("group"),
    _required("seen", sql.JSON),
    _required("pending", sql.Boolean),
)

# The marking desk. Scores and comments themselves are in nbgrader's rows
_QUESTION = ("assignment", "notebook", "cell")
_ANSWER = (*_QUESTION, "student")
RUBRIC = _table("rubric", _QUESTION, _required("rubric"))
RUBRIC_MARK = _table(
    "rubric_mark",
    _ANSWER,
    _required("items"),  # their ids, with spaces between
    _required("listing"),  # the lines that they put in the comment
    sql.Column("score", sql.Double),  # what they came to, unless a score was set by hand
)
TEST_COMMENT = _table("test_comment", _CELL, _required("text"))  # nbgrader has no row for it
CLAIM = _table(
    "claim",
    (*_QUESTION, "browser"),
    _required("name"),
    _required("answer"),  # the id of the one on the desk, then that of the next
    _required("until", sql.DateTime),
)
MARK_HISTORY = _table(
    "mark_history",
    (),
    sql.Column("number", sql.Integer, primary_key=True),
    *(_required(key, sql.String(128)) for key in _ANSWER),
    _required("step", sql.String(32)),  # shared by the entries of one action
    _required("action"),
    _required("name"),
    _required("at", sql.DateTime),
    sql.Column("score", sql.Double),
    _required("comment"),
    _required("before"),
    _required("after"),
    _required("fingerprint"),
    _required("can_undo", sql.Boolean),
)
sql.Index("nbcloze_history_of_answer", *(MARK_HISTORY.c[key] for key in _ANSWER))

# Signing in
LINK = _table(
    "link", ("name",), _required("role"), _required("digest"), _required("made", sql.DateTime)
)
SIGN_IN = _table("sign_in", ("digest",), _required("name"), _required("until", sql.DateTime))


def now() -> datetime:
    """In UTC with no zone, as all times are stored."""
    return datetime.now(UTC).replace(tzinfo=None)


def read_rows(
    session: Session, table: sql.Table, only: str | None = None, **scope: str
) -> dict[str, Row]:
    """By the last column of the primary key. `scope` gives the columns before it."""
    key = list(table.primary_key)[-1]
    query = sql.select(table).filter_by(**scope)
    if only is not None:
        query = query.where(key == only)
    names = _value_names(table)
    rows = session.execute(query).mappings()
    return {row[key.name]: {name: row[name] for name in names} for row in rows}


def write_rows(
    session: Session, table: sql.Table, rows: Mapping[str, Row | None], **scope: str
) -> None:
    """Set these rows, keyed as by `read_rows`. None removes one."""
    key = list(table.primary_key)[-1]
    if rows:
        delete = sql.delete(table).filter_by(**scope).where(key == sql.bindparam("key"))
        session.execute(delete, [{"key": each} for each in rows])
    if new := [{**scope, key.name: each, **row} for each, row in rows.items() if row is not None]:
        session.execute(sql.insert(table), new)


def read_values(
    session: Session, table: sql.Table, only: str | None = None, **scope: str
) -> dict[str, Any]:
    """As `read_rows`, for a table with one column beside its key."""
    (name,) = _value_names(table)
    return {key: row[name] for key, row in read_rows(session, table, only, **scope).items()}


def write_values(
    session: Session, table: sql.Table, values: Mapping[str, object], **scope: str
) -> None:
    """As `write_rows`, for a table with one column beside its key."""
    (name,) = _value_names(table)
    rows = {key: None if value is None else {name: value} for key, value in values.items()}
    write_rows(session, table, rows, **scope)


def read_cell_rows(
    session: Session, table: sql.Table, assignment: str, only: str | None = None
) -> dict[str, dict[Place, Row]]:
    """Of a table with a row for each cell: by student, then by place."""
    names = _value_names(table)
    found: dict[str, dict[Place, Row]] = defaultdict(dict)
    for row in session.execute(select_students(table, assignment, only)).mappings():
        found[row["student"]][row["notebook"], row["cell"]] = {name: row[name] for name in names}
    return dict(found)


def write_cell_rows(
    session: Session,
    table: sql.Table,
    assignment: str,
    student: str,
    rows: Mapping[Place, Row | None],
) -> None:
    """Set one student's rows at these places. None removes one."""
    for (notebook, cell), row in rows.items():
        scope = {"assignment": assignment, "student": student, "notebook": notebook}
        write_rows(session, table, {cell: row}, **scope)


def select_students(table: sql.Table, assignment: str, only: str | None) -> sql.Select[Any]:
    """The rows of all an assignment's students, or of one."""
    query = sql.select(table).filter_by(assignment=assignment)
    return query if only is None else query.filter_by(student=only)


def delete_student(session: Session, table: sql.Table, assignment: str, student: str) -> None:
    session.execute(sql.delete(table).filter_by(assignment=assignment, student=student))


def _value_names(table: sql.Table) -> list[str]:
    return [column.name for column in table.columns if not column.primary_key]
