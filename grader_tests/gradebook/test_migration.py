import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from nbcloze.course.format_1 import convert_result
from nbcloze.errors import NbclozeError
from nbcloze.gradebook import lms_records
from nbcloze.gradebook.database import Gradebook
from nbcloze.gradebook.lateness import read_extensions
from nbcloze.gradebook.results import read_results
from nbcloze.submission.files import Submission

NAME = "averages"


@pytest.fixture
def path(tmp_path):
    archive = Path(__file__).parent / "format-1/course.tar.gz"
    shutil.unpack_archive(archive, tmp_path, filter="data")
    return tmp_path / "course/gradebook.db"


def open_book(path):
    def convert(old, assignment, student):
        submitted = Submission(path.parent / "submitted" / student / assignment)
        return convert_result(old, submitted, path.parent / "autograded" / student / assignment)

    return Gradebook(f"sqlite:///{path}", "", convert)


def run(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return sorted(connection.iterdump())


def backups(path):
    return list(path.parent.glob("*.backup"))


def test_every_kind_of_record_arrives_and_the_backup_is_the_old_gradebook(path, caplog):
    run(path, f"INSERT INTO nbcloze_fact VALUES ('participant', '{NAME}', 'ada', '\"77\"')")
    before = dump(path)
    with open_book(path).transaction() as session:
        assert len(read_results(session, NAME)) == 8
        assert read_extensions(session, NAME) == {"demo-008-right": datetime(2027, 3, 7, 16)}
        assert lms_records.read_identities(session)["demo-000-absent"].user == "40000"
        assert lms_records.read_participants(session, NAME) == {"ada": "77"}
        assert lms_records.read_export_columns(session, "Canvas") == {NAME: NAME}
        for scope in (NAME, None):
            assert lms_records.read_rosters(session, scope)["Canvas"].startswith("Student,ID,")
        receipt = lms_records.read_receipt_rows(session, NAME)["demo-001-right"]
    assert (receipt.serial, receipt.address) == (4000100, "rightdemo_40001_4000100_")
    assert receipt.seen == [[receipt.content, ""]]
    open_book(path)
    (backup,), (message,) = backups(path), caplog.messages
    assert str(backup) in message
    assert dump(backup) == before


def test_a_record_that_cannot_be_read_leaves_format_1_intact(path):
    run(path, "UPDATE nbcloze_fact SET value = '{}' WHERE kind = 'result' AND student LIKE '%7-%'")
    before = dump(path)
    with pytest.raises(NbclozeError, match="The result of demo-007-wrong in averages"):
        open_book(path)
    assert (dump(path), backups(path)) == (before, [])


def test_a_migration_that_is_killed_leaves_format_1_intact_and_is_done_again(path):
    before = dump(path)
    script = (
        "import os, sys\n"
        "from nbcloze.gradebook.database import Gradebook\n"
        "from nbcloze.results import SubmissionResult\n"
        "def convert(old, assignment, student):\n"
        "    if student == 'demo-007-wrong': os._exit(9)\n"
        "    return SubmissionResult({})\n"
        "Gradebook(sys.argv[1], '', convert)"
    )
    assert subprocess.call([sys.executable, "-c", script, f"sqlite:///{path}"]) == 9
    assert dump(path) == before
    with open_book(path).transaction() as session:
        assert len(read_results(session, NAME)) == 8


def test_a_newer_format_is_refused_and_left_alone(path):
    open_book(path)
    run(path, "UPDATE nbcloze_format SET number = 4")
    before = dump(path)
    with pytest.raises(NbclozeError, match="newer nbcloze, in format 4"):
        open_book(path)
    assert dump(path) == before


def test_commands_that_start_together_migrate_once(path, caplog):
    start = threading.Barrier(4)

    def count_results(_):
        start.wait()
        with open_book(path).transaction() as session:
            return len(read_results(session, NAME))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count_results, range(4))) == [8] * 4
    assert len(backups(path)) == len(caplog.messages) == 1


@pytest.mark.parametrize("name", ["gradebook.db", "new.db"])
def test_the_first_release_cannot_make_its_table_again(path, name):
    """It does so on opening, if there is none."""
    open_book(path.with_name(name))
    assert run(path.with_name(name), "PRAGMA table_info(nbcloze_fact)") == []
    with pytest.raises(sqlite3.OperationalError, match="already an index"):
        run(path.with_name(name), "CREATE TABLE nbcloze_fact (kind)")


def test_a_gradebook_of_nbgrader_alone_gains_our_tables_and_loses_nothing(path, caplog):
    run(path, "DROP TABLE nbcloze_fact")
    before = dump(path)
    open_book(path)
    assert [line for line in dump(path) if "nbcloze_" not in line] == [
        line for line in before if "nbcloze_" not in line
    ]
    assert run(path, "SELECT number FROM nbcloze_format") == [(3,)]
    assert backups(path) == caplog.messages == []


def test_an_odd_file_name_does_not_stop_the_migration(path):
    odd = r"""'{"address": "caf\udce9_1_2_", "serial": 100000000000000000000}'"""
    run(path, f"INSERT INTO nbcloze_fact VALUES ('receipt', '{NAME}', 'ada', {odd})")
    with open_book(path).transaction() as session:
        receipt = lms_records.read_receipt_rows(session, NAME)["ada"]
    assert (receipt.address, receipt.serial) == ("caf?_1_2_", 10**20)
