"""The course's folder: its name, its permissions, its size and older settings."""

import os
import shutil
import subprocess

import pytest

from grader_tests.courses import BIN, Workspace, small_master
from nbcloze.course.folder import Course

DATA = bytes(range(256)) * 1000


@pytest.mark.parametrize("name", ["What is ML? 2027", "100%25 [a] {b} *#@:'é"])
def test_any_name_works_for_a_course_an_assignment_and_a_student(tmp_path, name):
    course = Workspace(tmp_path / name)
    course.write_master(small_master(), name)
    course.submit(name, course.work(name), name)
    assert [(each.student.id, each.score) for each in course.grade(name).statuses] == [(name, 5)]
    assert (course.root / "gradebook.db").is_file()
    assert list(tmp_path.iterdir()) == [course.root]


def test_a_database_url_keeps_its_options(workspace):
    workspace.configure("c.CourseDirectory.db_url = 'sqlite:///marks.db?timeout=30'")
    Course.open(workspace.root).gradebook.close()
    assert (workspace.root / "marks.db").is_file()


def run_without_access(workspace, folder, command):
    obeying = (
        ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.getuid() == 0 else []
    )
    (workspace.root / folder).chmod(0)
    try:
        arguments = [*obeying, BIN / "nbcloze", command]
        done = subprocess.run(arguments, cwd=workspace.root, capture_output=True, text=True)
    finally:
        (workspace.root / folder).chmod(0o700)
    return done.returncode, " ".join((done.stdout + done.stderr).split())


@pytest.mark.parametrize("folder", ["submitted", "source/hw"])
def test_a_folder_that_cannot_be_opened_is_an_error(small, folder):
    small.submit("ann", small.work())
    code, printed = run_without_access(small, folder, "status")
    assert code == 1
    assert "Permission denied" in printed


def test_a_student_whose_folder_cannot_be_opened_is_not_taken_for_absent(small):
    small.submit("ann", small.work())
    assert "1 out of date" in run_without_access(small, "submitted/ann", "status")[1]


def test_data_is_stored_once_and_a_change_to_a_copy_goes_no_further(small):
    source = small.root / "source/hw/data.bin"
    source.write_bytes(DATA)
    for student in ("ann", "bob"):
        small.submit(student, small.work())
    small.grade()
    anns, bobs = sorted(small.root.glob("autograded/*/hw/data.bin"))
    assert anns.samefile(bobs) and not anns.samefile(source)

    anns.chmod(0o644)
    anns.write_bytes(b"overwritten in a live notebook")
    small.grade(force=True)
    assert anns.read_bytes() == bobs.read_bytes() == source.read_bytes() == DATA

    source.unlink()
    small.grade()
    assert not list(small.root.glob(".nbcloze/data/*"))


def test_older_names_of_settings_are_read_as_nbgrader_reads_them(small):
    shutil.move(small.root / "source", small.root / "masters")
    small.configure("""
        c.NbGrader.db_url = "sqlite:///marks.db"
        c.NbGraderConfig.source_directory = "masters"
        c.Exchange.course_id = "old101"
        c.TransferApp.timezone = "Asia/Tokyo"
        c.AutogradeApp.exclude_overwriting = {"hw": ["helper.py"]}
    """)
    assignment = small.assignment()
    course = assignment.course
    assert course.directory.db_url == f"sqlite:///{small.root}/marks.db"
    assert (course.name, course.config.Exchange.timezone) == ("old101", "Asia/Tokyo")
    assert assignment.editable == ["helper.py"]
