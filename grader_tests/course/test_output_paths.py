import pytest

from nbcloze.commands.export import export
from nbcloze.commands.report import write_report
from nbcloze.commands.simulate import make_class, write_download
from nbcloze.course.output_paths import check_target
from nbcloze.errors import NbclozeError

COMMANDS = {
    "export": lambda assignment, to: export([assignment], "csv", to),
    "report": lambda assignment, to: write_report(assignment.course, [assignment], to),
    "simulate": lambda assignment, to: write_download(assignment, make_class(assignment, 1), to),
}
RECORDS = [
    "gradebook.db",
    "gradebook.db.20240304.backup",
    "nbgrader_config.py",
    "source/hw/hw.ipynb",
    "source/header.ipynb",
    "release/hw/data.csv",
    "submitted/ada/hw/notes.txt",
    "link/ada/hw/notes.txt",
    "feedback/../source/hw/data.csv",
    "feedback/ada/hw/hw.html",
    "attempts/ada/hw/old/notes.txt",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_no_command_writes_over_a_record(small, command):
    small.submit("ada", "work")
    (small.root / "link").symlink_to("submitted")
    assignment = small.assignment()
    assert assignment.course.gradebook
    for to in (small.root / name for name in RECORDS):
        if not to.exists():
            to.parent.mkdir(parents=True, exist_ok=True)
            to.write_text("a record")
        before = to.read_bytes()
        with pytest.raises(NbclozeError, match=r"Change --(to|download)"):
            COMMANDS[command](assignment, to)
        assert to.read_bytes() == before
    COMMANDS[command](assignment, small.root / "out")
    assert (small.root / "out").stat().st_size


def test_records_are_found_behind_links_and_settings(small, tmp_path):
    small.configure("c.CourseDirectory.release_directory = 'handouts'")
    (small.root / "source/hw").rename(tmp_path / "elsewhere")
    (small.root / "source/hw").symlink_to(tmp_path / "elsewhere")
    course, roster = small.assignment().course, tmp_path / "class.csv"
    for to in (tmp_path / "elsewhere/data.csv", small.root / "handouts/hw/grades.csv", roster):
        with pytest.raises(NbclozeError, match="Change --to"):
            check_target(course, to, roster=roster)
