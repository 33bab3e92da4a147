"""Opening the database: nbgrader's tables and ours, in the present format."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import sqlalchemy as sql
from nbgrader import api
from nbgrader.dbutil import ALEMBIC_DIR
from sqlalchemy.orm import Session

from nbcloze.errors import NbclozeError
from nbcloze.gradebook import tables
from nbcloze.gradebook.migration import FACTS, ConvertResult, migrate_format_1

FORMAT = 3

_SQLITE = "sqlite:///"
_UPGRADE_WAIT = 30 * 60 * 1000  # milliseconds, for another command that is upgrading


class Gradebook:
    """A course's database, whose tables are made or upgraded when it is opened."""

    def __init__(self, url: str, course_id: str, convert: ConvertResult) -> None:
        self.course_id = course_id
        self._engine = sql.create_engine(_parse_url(url))
        self._writer = threading.Lock()  # SQLite itself makes those who wait sleep and try again
        with self.transaction() as session:
            is_whole = _read_format(session) == FORMAT and not _lacks_tables(session)
            is_ready = is_whole and not self._lacks_course(session)
        if not is_ready:
            self._prepare(convert)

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

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """A transaction that keeps others of its kind out, so that what it reads stays true."""
        with self._writer, self.transaction() as session:
            session.execute(sql.update(tables.FORMAT).values(number=tables.FORMAT.c.number))
            yield session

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

    def _lacks_course(self, session: Session) -> bool:
        return bool(self.course_id) and not session.get(api.Course, self.course_id)

    def _prepare(self, convert: ConvertResult) -> None:
        """Make or upgrade the tables, whole or not at all."""
        backup = None
        with self.transaction() as session:
            _lock(session.connection())
            found = _read_format(session)  # another command may have come first
            is_old = found is not None and found < FORMAT
            if is_old:
                backup = self._upgrade(session, found, convert)
            else:
                _create_tables(session.connection())
            if found is None:
                _write_format(session)
            if self._lacks_course(session):
                session.add(api.Course(id=self.course_id))
        self._engine.dispose()  # with the settings of `_lock`
        if is_old:
            kept = f"The old one is {backup}." if backup else "Its server has the only backups."
            logging.getLogger(__name__).warning(
                "The gradebook was upgraded to format %s. %s", FORMAT, kept
            )

    def _upgrade(self, session: Session, found: int | None, convert: ConvertResult) -> Path | None:
        """Returns the backup. Format 3 only adds tables to format 2."""
        backup = self.back_up()
        try:
            _create_tables(session.connection())
            if found == 1:
                migrate_format_1(session, convert)
                _write_format(session)
            else:
                session.execute(sql.update(tables.FORMAT).values(number=FORMAT))
        except BaseException:
            if backup:
                backup.unlink()  # nothing has changed, and each try would leave another
            raise
        return backup


def _parse_url(text: str) -> sql.URL:
    """nbgrader puts the course's path into the URL as it is, with any `?` or `%` in it."""
    folder, slash, name = text.removeprefix(_SQLITE).rpartition("/")
    if not (text.startswith(_SQLITE) and Path(folder).is_dir()):
        return sql.make_url(text)
    url = sql.make_url(_SQLITE + name)
    return url.set(database=f"{folder}{slash}{url.database}")


def _lock(connection: sql.Connection) -> None:
    """Keep other writers out. Left alone, Python's sqlite3 begins no transaction for CREATE."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {_UPGRADE_WAIT}")
        connection.exec_driver_sql("PRAGMA cache_spill = OFF")  # a spill would lock readers out
        connection.exec_driver_sql("BEGIN IMMEDIATE")


def _read_format(session: Session) -> int | None:
    """None for a gradebook that is new, or that only nbgrader has used."""
    names = sql.inspect(session.connection()).get_table_names()
    number: int | None = None
    if tables.FORMAT.name in names:
        number = session.scalar(sql.select(tables.FORMAT.c.number))
    if number is None:
        return 1 if FACTS.name in names else None
    if number > FORMAT:
        raise NbclozeError(
            f"This gradebook was written by a newer nbcloze, in format {number}. This one reads "
            f"formats up to {FORMAT}, and has changed nothing. Upgrade nbcloze."
        )
    return number


def _lacks_tables(session: Session) -> bool:
    present = sql.inspect(session.connection()).get_table_names()
    return not tables.METADATA.tables.keys() <= set(present)


def _write_format(session: Session) -> None:
    session.execute(sql.insert(tables.FORMAT), {"number": FORMAT})
    # nbcloze 0.1.0 reads no format. It would make its table anew, and grade everyone again
    # without their extensions. With the table's name taken, it stops as it opens the gradebook.
    session.execute(sql.text(f"CREATE INDEX {FACTS.name} ON {tables.FORMAT.name} (number)"))


def _create_tables(connection: sql.Connection) -> None:
    if not sql.inspect(connection).has_table("assignment"):
        # nbgrader would do this by running `alembic`, which is on PATH only in an activated venv.
        from alembic.migration import MigrationContext
        from alembic.script import ScriptDirectory

        MigrationContext.configure(connection).stamp(ScriptDirectory(ALEMBIC_DIR), "head")
    api.Base.metadata.create_all(connection)
    tables.METADATA.create_all(connection)
