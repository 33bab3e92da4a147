"""The database: nbgrader's tables, and one of ours for facts that they have no column for."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from nbgrader import api
from nbgrader.dbutil import ALEMBIC_DIR
from sqlalchemy.orm import Session

from nbcloze.errors import NbclozeError

_SQLITE = "sqlite:///"
_FACTS = sql.Table(
    "nbcloze_fact",
    sql.MetaData(),
    sql.Column("kind", sql.String(32), primary_key=True),
    sql.Column("assignment", sql.String(128), primary_key=True),  # empty for the whole course
    sql.Column("student", sql.String(128), primary_key=True),
    sql.Column("value", sql.JSON, nullable=False),
)


class Gradebook:
    """A course's database. Its tables are made when it is first opened."""

    def __init__(self, url: str, course_id: str) -> None:
        self.course_id = course_id
        self._engine = sql.create_engine(_parse_url(url))
        with self.transaction() as session:
            _create_tables(session.connection())
            if course_id and not session.get(api.Course, course_id):
                session.add(api.Course(id=course_id))

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        """All that is done in it is stored, or nothing is."""
        try:
            with Session(self._engine) as session, session.begin():
                yield session
        except sql.exc.DatabaseError as error:
            old = "no such column" in str(error.orig)
            advice = " Copy it, then run `nbgrader db upgrade`." if old else ""
            raise NbclozeError(f"The gradebook cannot be used: {error.orig}.{advice}") from None

    def back_up(self) -> Path | None:
        """A copy beside the gradebook. A database server has its own backups."""
        if self._engine.name != "sqlite":
            return None
        copy = Path(f"{self._engine.url.database}.{datetime.now():%Y%m%d-%H%M%S-%f}.backup")
        with self._engine.connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(copy),))
        return copy

    def close(self) -> None:
        self._engine.dispose()


def read_facts(
    session: Session, kind: str, assignment: str = "", student: str | None = None
) -> dict[str, Any]:
    """By student."""
    query = sql.select(_FACTS.c.student, _FACTS.c.value).filter_by(kind=kind, assignment=assignment)
    if student is not None:
        query = query.filter_by(student=student)
    return {row.student: row.value for row in session.execute(query)}


def write_facts(session: Session, kind: str, assignment: str, values: Mapping[str, Any]) -> None:
    """Set each student's value. None removes it."""
    keys = [{"kind": kind, "assignment": assignment, "student": student} for student in values]
    same = [_FACTS.c[name] == sql.bindparam(name) for name in ("kind", "assignment", "student")]
    if keys:
        session.execute(sql.delete(_FACTS).where(*same), keys)
    rows = [key | {"value": values[key["student"]]} for key in keys]
    if rows := [row for row in rows if row["value"] is not None]:
        session.execute(sql.insert(_FACTS), rows)


def _parse_url(text: str) -> sql.URL:
    """nbgrader puts the course's path into the URL as it is, with any `?` or `%` in it."""
    folder, slash, name = text.removeprefix(_SQLITE).rpartition("/")
    if not (text.startswith(_SQLITE) and Path(folder).is_dir()):
        return sql.make_url(text)
    url = sql.make_url(_SQLITE + name)
    return url.set(database=f"{folder}{slash}{url.database}")


def _create_tables(connection: sql.Connection) -> None:
    if sql.inspect(connection).has_table(_FACTS.name):
        return
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")  # two first commands may start together
    if not sql.inspect(connection).has_table("assignment"):
        # nbgrader would do this by running `alembic`, which is on PATH only in an activated venv.
        from alembic.migration import MigrationContext
        from alembic.script import ScriptDirectory

        MigrationContext.configure(connection).stamp(ScriptDirectory(ALEMBIC_DIR), "head")
    api.Base.metadata.create_all(connection)
    _FACTS.create(connection, checkfirst=True)
