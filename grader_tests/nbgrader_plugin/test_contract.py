"""What we lean on in nbgrader. Look here first when a new version of it breaks something."""

import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from nbconvert.exporters import Exporter
from nbgrader import api, dbutil, preprocessors
from nbgrader.converters import Autograde, GenerateAssignment
from nbgrader.coursedir import CourseDirectory

from grader_tests.courses import BIN, small_master
from grader_tests.nbgrader_plugin.stock import call
from nbcloze.commands.release import release
from nbcloze.course.folder import Course
from nbcloze.gradebook.database import Gradebook


@pytest.fixture(autouse=True)
def activated(monkeypatch):
    monkeypatch.setenv("PATH", str(BIN), prepend=os.pathsep)  # nbgrader runs `alembic`


def query(path, statement):
    with closing(sqlite3.connect(path)) as connection:
        return sorted(connection.execute(statement))


def test_our_gradebook_is_laid_out_and_stamped_as_nbgraders_and_upgrades(tmp_path):
    ours, theirs = tmp_path / "ours.db", tmp_path / "theirs.db"
    Gradebook(f"sqlite:///{ours}", "", None).close()
    api.Gradebook(f"sqlite:///{theirs}").close()
    stamp = "SELECT * FROM alembic_version"
    tables = (
        "SELECT name, sql FROM sqlite_master "
        "WHERE tbl_name NOT LIKE 'nbcloze%' AND tbl_name != 'alembic_version'"
    )
    assert query(ours, stamp) == query(theirs, stamp) != []
    dbutil.upgrade(f"sqlite:///{ours}")  # all that `nbgrader db upgrade` does, after a backup
    assert query(ours, stamp) == query(theirs, stamp)
    assert query(ours, tables) == query(theirs, tables)
    assert query(ours, "SELECT * FROM nbcloze_format") == [(3,)]


def test_several_commands_can_make_the_gradebook_at_once(tmp_path):
    url = f"sqlite:///{tmp_path / 'gradebook.db'}"
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: Gradebook(url, "ml101", None).close(), range(4)))
    assert query(tmp_path / "gradebook.db", "SELECT id FROM course") == [("ml101",)]


def test_we_store_the_cells_that_nbgrader_would(small):
    def stored():
        cells = "SELECT name, cell_type, locked, source, checksum FROM source_cell"
        kinds = "SELECT name, type FROM base_cell"
        return [query(small.root / "gradebook.db", each) for each in (cells, kinds)]

    release(small.assignment(), None)
    ours = stored()
    (small.root / "gradebook.db").unlink()
    (small.root / "nbgrader_config.py").write_text("")
    call(small.root, "generate_assignment", "hw")
    assert ours == stored()
    assert len(ours[0]) == len(small_master()) - 1


def test_a_converter_makes_its_exporter_before_deleting_and_then_reads_its_list(small):
    class Striking(Exporter):
        def __init__(self, parent, **options):
            super().__init__(parent=parent, **options)
            parent.assignments.clear()

    release(small.assignment(), None)
    directory = CourseDirectory(root=str(small.root), assignment_id="hw")
    GenerateAssignment(directory, force=True, exporter_class=Striking).start()
    assert (small.root / "release" / "hw" / "hw.ipynb").exists()


def test_the_steps_that_we_stand_in_for_are_still_all_of_them():
    converter = Autograde(CourseDirectory())
    steps = converter.sanitize_preprocessors + converter.autograde_preprocessors
    known = """
        ClearOutput DeduplicateIds OverwriteKernelspec OverwriteCells CheckCellMetadata Execute
        IgnorePattern ClearMetadataPreprocessor LimitOutput SaveAutoGrades AssignLatePenalties
    """
    assert {step.__name__ for step in steps} == set(known.split())
    assert "NbGraderPreprocessor" not in preprocessors.__all__  # a course's own steps extend it


def test_relative_paths_in_the_settings_start_at_the_course(small, monkeypatch):
    (small.root / "id.txt").write_text("ml101")
    small.configure("""
        from pathlib import Path
        c.CourseDirectory.course_id = Path("id.txt").read_text()
        c.CourseDirectory.db_url = "sqlite:///marks.db"
    """)
    monkeypatch.chdir(small.root / "source")
    release(small.assignment(), None)
    assert query(small.root / "marks.db", "SELECT id FROM course") == [("ml101",)]


def test_the_settings_in_a_root_that_lies_elsewhere_are_read_too(small, tmp_path):
    small.configure("c.Execute.timeout = 7")
    (tmp_path / "nbgrader_config.py").write_text(f"c.CourseDirectory.root = {str(small.root)!r}")
    assert Course.open(tmp_path).executor_settings.limits.cell_seconds == 7
