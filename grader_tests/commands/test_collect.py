import os
import shutil
import stat
import tracemalloc
import zipfile
from datetime import datetime
from itertools import count

import pytest
from nbgrader.utils import parse_utc

from grader_tests.lms.downloads import (
    CANVAS,
    collect_zip,
    files_under,
    in_moodle,
    worksheet,
    write_roster,
    write_zip,
)
from nbcloze import limits
from nbcloze.commands.collect import collect
from nbcloze.commands.simulate import make_class, write_download
from nbcloze.errors import NbclozeError

BLACKBOARD = "Homework 1_ada_attempt_2024-03-{:02}-20-30-10"
ATTEMPTS = {  # the name of an attempt, by its day
    "canvas": "okaforada_48213_99{:02}_hw.ipynb",
    "moodle": in_moodle("Ada Okafor", 7),
    "blackboard": f"{BLACKBOARD}_hw.ipynb",
    "brightspace": "40211-88310 - Ada Okafor - Mar {}, 2024 926 PM/hw.ipynb",
    "plain": "ada/hw.ipynb",
}


def submit(small, lms, day):
    result = collect_zip(small, {ATTEMPTS[lms].format(day): f"day {day}"}, day=day)
    return next(iter(result.changes.values()))


def notebooks(small, step):
    return sorted(path.read_text() for path in small.root.glob(f"{step}/**/hw.ipynb"))


def snapshot(small):
    return {p: (p.stat().st_mtime_ns, p.stat().st_ino) for p in small.root.glob("[sag]*/**/*")} | {
        "gradebook": (small.root / "gradebook.db").read_bytes()
    }


def test_a_canvas_download_with_its_roster(small):
    files = {
        "okaforada_48213_9917345_hw (1).ipynb": "ada",
        "okaforada_48213_9917346_helper.py": "help",
        "lindqvistbo_LATE_48377_text.html": "bo",
        "studenttest_49999_9918100_hw.ipynb": "test",
        "newcomereve_50000_9918200_hw.ipynb": "eve",
    }
    result = collect_zip(small, files, CANVAS)
    assert files_under(small.root / "submitted") == {
        "aokafor/hw/hw (1).ipynb": "ada",
        "aokafor/hw/helper.py": "help",
        "blindqvist/hw/text.html": "bo",
        "newcomereve-50000/hw/hw.ipynb": "eve",
    }
    assert result.absent == ["cnunez"] and not result.needs_attention
    assert "newcomereve (50000) is not on the roster" in result.notes[0]
    class_ = small.statuses()
    assert class_["cnunez"].state == "absent" and len(class_) == 4
    assert "the LMS says late" in class_["blindqvist"].attention[0]


def test_a_simulated_class_gets_the_rosters_logins(small, tmp_path):
    assignment = small.assignment()
    roster = write_download(assignment, make_class(assignment, 3), tmp_path / "class.zip")
    result = collect(assignment, tmp_path / "class.zip", roster)
    assert list(result.changes) == ["demo-001-right", "demo-002-different", "demo-003-wrong"]
    assert result.absent == ["demo-000-absent"]


@pytest.mark.parametrize("lms", ATTEMPTS)
def test_the_latest_attempt_counts_in_whatever_order_downloads_come(small, lms):
    changes = [submit(small, lms, day) for day in (2, 3, 1, 2, 3)]
    older = "older than what is there"
    assert changes == ["new", "handed in again", older, older, "unchanged"]
    assert notebooks(small, "submitted") == ["day 3"]
    assert notebooks(small, "attempts") == ["day 1", "day 2"]


@pytest.mark.parametrize("lms", ["canvas", "blackboard", "brightspace"])
def test_collecting_several_attempts_twice_changes_nothing(small, lms):
    files = {ATTEMPTS[lms].format(day): f"day {day}" for day in (10, 2, 9)}
    collect_zip(small, files, CANVAS)
    assert notebooks(small, "submitted") == ["day 10"]
    assert notebooks(small, "attempts") == ["day 2", "day 9"]
    before = snapshot(small)
    collect_zip(small, files, CANVAS, day=20)
    assert snapshot(small) == before


def test_an_old_download_that_was_unzipped_today_is_still_old(small, tmp_path):
    submit(small, "moodle", 1)
    shutil.unpack_archive(tmp_path / "download.zip", tmp_path / "unzipped")
    submit(small, "moodle", 2)
    collect(small.assignment(), tmp_path / "unzipped")
    assert notebooks(small, "submitted") == ["day 2"]


def test_a_repair_by_staff_survives_and_a_removed_folder_comes_back(small):
    submit(small, "plain", 1)
    small.submit("ada", "repaired")
    assert submit(small, "plain", 1) == "unchanged"
    assert notebooks(small, "submitted") == ["repaired"]
    shutil.rmtree(small.root / "submitted/ada")
    assert submit(small, "plain", 1) == "new"


def test_later_work_from_the_exchange_is_not_replaced(small):
    small.submit("ada", "from the exchange")
    small.submit("ada", "2024-03-05 10:00:00.000000 UTC", file="timestamp.txt")
    submit(small, "blackboard", 4)
    assert notebooks(small, "submitted") == ["from the exchange"]


@pytest.mark.parametrize(("zone", "offset", "hour"), [("", "", 20), ("US/Eastern", "-05:00", 1)])
def test_an_lms_time_is_in_the_courses_zone(small, zone, offset, hour):
    small.configure(f"c.Deadlines.timezone = {zone!r}")
    submit(small, "blackboard", 4)
    status = small.statuses()["ada"]
    assert status.submission.timestamp == f"2024-03-04 20:30:10{offset}"
    assert status.handed_in == parse_utc(status.submission.timestamp)
    assert status.handed_in.hour == hour


def test_a_worksheet_adds_the_time_without_making_an_attempt(small):
    files, ada = {in_moodle("Ada Okafor", 7): "work"}, (7, "Ada Okafor", "ada@example.edu")
    result = collect_zip(small, files, worksheet(ada, time="03/04/2024 21:00"))
    assert "'03/04/2024 21:00' is not clear" in result.notes[0]
    assert small.statuses()["ada"].handed_in is None
    collect_zip(small, files, worksheet(ada))
    collect_zip(small, files)
    assert small.statuses()["ada"].handed_in == datetime(2024, 3, 4, 21)
    assert not notebooks(small, "attempts")


def test_only_staff_can_supply_a_timestamp(small):
    names = ("timestamp.txt", "Submission_Secret.txt")
    collect_zip(small, {in_moodle("Bo Lind", 7, name): "2020-01-01 00:00" for name in names})
    collect_zip(small, {"ada/hw.ipynb": "work", "ada/timestamp.txt": "2024-03-04 21:00\n"})
    class_ = small.statuses()
    assert set(class_["bo-lind"].submission.paths) == {f"student-{name}" for name in names}
    assert class_["bo-lind"].handed_in is None
    assert class_["ada"].handed_in == datetime(2024, 3, 4, 21)


def test_every_file_is_collected_or_listed(small, tmp_path):
    stem = BLACKBOARD.format(4)
    reasons = {
        "../outside.ipynb": "leads out of the zip",
        "/rooted.ipynb": "leads out of the zip",
        f"{stem}_../x": "leads out of the student's folder",
        f"{stem}_{'x' * 300}": "too long",
        f"{stem}_HW.ipynb": "has its name",
        f"{stem}_hw.ipynb/inner": "has its name",
        f"{stem}.txt": "Blackboard's receipt",
        f"{BLACKBOARD.format(5)}.txt": "attempt with no file",
        "._hw.ipynb": "ignores",
        "stray.pdf": "does not say whose",
    }
    path = write_zip(tmp_path / "x.zip", dict.fromkeys([f"{stem}_hw.ipynb", *reasons], "work"))
    with zipfile.ZipFile(path, "a") as archive:
        link = zipfile.ZipInfo(f"{stem}_link.ipynb")
        link.external_attr = stat.S_IFLNK << 16
        archive.writestr(link, "../../../source/hw/hw.ipynb")
    reasons[link.filename] = "a link"
    result = collect(small.assignment(), path)
    assert {each.path for each in result.left} == reasons.keys()
    assert all(reasons[each.path] in each.reason for each in result.left)
    assert result.files == len(reasons) + 1
    assert set(small.statuses()["ada"].submission.paths) == {"hw.ipynb", "timestamp.txt"}


def test_links_in_a_folder_are_not_followed(small, tmp_path):
    (tmp_path / "in/ada").mkdir(parents=True)
    (tmp_path / "in/ada/hw.ipynb").write_text("work")
    (tmp_path / "in/ada/key.ipynb").symlink_to(small.root / "source/hw/hw.ipynb")
    (tmp_path / "in/bo").symlink_to(small.root / "source/hw")
    result = collect(small.assignment(), tmp_path / "in")
    assert [each.path for each in result.left] == ["ada/key.ipynb", "bo"]
    assert files_under(small.root / "submitted/ada") == {"hw/hw.ipynb": "work"}


def test_a_damaged_file_costs_only_its_student(small, tmp_path):
    path = write_zip(tmp_path / "x.zip", {"ada/hw.ipynb": "spoilt", "bo/hw.ipynb": "whole"})
    path.write_bytes(path.read_bytes().replace(b"spoilt", b"SPOILT"))
    result = collect(small.assignment(), path)
    assert list(result.changes) == ["bo"]
    assert "Download it again" in result.left[0].reason


@pytest.mark.parametrize("unzipped", [False, True])
@pytest.mark.parametrize("limit", ["DOWNLOAD_MB", "DOWNLOAD_FILES"])
def test_a_download_past_a_limit_is_refused(small, tmp_path, monkeypatch, limit, unzipped):
    monkeypatch.setattr(limits, limit, 1)
    path = write_zip(tmp_path / "x.zip", {"ada/hw.ipynb": "x" * 2_000_000, "bo/hw.ipynb": ""})
    if unzipped:
        shutil.unpack_archive(path, path := tmp_path / "unzipped")
    with pytest.raises(NbclozeError, match="limit of"):
        collect(small.assignment(), path)
    assert not small.statuses()


def test_what_is_no_download_is_refused(small, tmp_path):
    with pytest.raises(NbclozeError, match="not a whole zip"):
        collect(small.assignment(), write_roster(small, CANVAS))
    with pytest.raises(NbclozeError, match="No student's work"):
        collect_zip(small, {"hw.ipynb": "whose?"}, CANVAS)
    with pytest.raises(NbclozeError, match="holds the course"):
        collect(small.assignment(), tmp_path)
    assert not small.statuses()


def test_files_are_streamed(small, tmp_path):
    path = write_zip(tmp_path / "x.zip", {"ada/data.bin": bytes(40_000_000)})
    assignment = small.assignment()
    assert assignment.course.gradebook
    tracemalloc.start()
    collect(assignment, path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10_000_000


def test_a_run_stopped_at_any_move_loses_nothing(small, monkeypatch):
    rename = os.rename
    for stop in count():
        old, new = ({f"s{stop}/hw.ipynb": f"{stop} {age}"} for age in ("old", "new"))
        collect_zip(small, old, day=1)
        moves = count()

        def stopping(*arguments, stop=stop, moves=moves):
            if next(moves) == stop // 2:
                if stop % 2:
                    rename(*arguments)
                raise KeyboardInterrupt
            rename(*arguments)

        with monkeypatch.context() as patch:
            patch.setattr("os.rename", stopping)
            try:
                collect_zip(small, new, day=3)
                break
            except KeyboardInterrupt:
                pass
        collect_zip(small, {f"s{stop}/hw.ipynb": f"{stop} between"}, day=2)
        collect_zip(small, new, day=3)
        assert notebooks(small, f"submitted/s{stop}") == [f"{stop} new"]
        assert notebooks(small, f"attempts/s{stop}") == [f"{stop} between", f"{stop} old"]
    assert stop >= 4


def test_the_command_accounts_for_the_download(small, tmp_path):
    files = {"okaforada_48213_1_hw.ipynb": "ada", "stray.pdf": "", ".DS_Store": ""}
    path, roster = write_zip(tmp_path / "x.zip", files), write_roster(small, CANVAS)
    said = small.run("nbcloze", "collect", "hw", path, "--roster", roster, expect=3)
    assert "Not collected: stray.pdf" in said and ".DS_Store" in said
    assert "1 of the 3 files in this Canvas download. Students: 1 new, 2 absent." in said
