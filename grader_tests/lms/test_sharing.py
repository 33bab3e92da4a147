import zipfile
from datetime import datetime

import pytest

from grader_tests.lms.downloads import (
    collect_zip,
    files_under,
    gradescope_export,
    in_moodle,
    rows_of,
    team_worksheet,
    works,
    write_roster,
)
from nbcloze.commands.export import export
from nbcloze.errors import NbclozeError

TEAMS = {"bea": "Team B", "ann": "Team A", "abe": "Team A", "bob": "Team B"}
ROSTER = "username,name,group\n" + "".join(
    f"{login},Demo {login},{team}\n" for login, team in TEAMS.items()
)
A_AND_B = {"abe": "A", "ann": "A", "bea": "B", "bob": "B"}


def moodle_teams(a="A", b="B", names=("Team A", "Team B")):
    """Each group's id is the participant id of someone in the other group."""
    return {in_moodle(names[0], 1): a, in_moodle(names[1], 2): b}


def scores(small):
    return {student: (each.state, each.score) for student, each in small.statuses().items()}


def test_a_team_is_marked_once_and_each_member_gets_the_score_and_the_page(small):
    files = moodle_teams(small.work(), small.work(solved=False))
    collect_zip(small, files, team_worksheet(TEAMS))
    assert small.grade().graded == 2
    small.mark("abe", "why", 4, "Well put.")
    small.mark("bea", "why", 0)
    export([small.assignment()], "moodle", to := small.root / "grades.csv")
    assert [(row[0][-1], row[5]) for row in rows_of(to)[1:]] == list(
        zip("1234", "0990", strict=True)
    )
    report = export([small.assignment()], "feedback", to := small.root / "feedback.zip")
    assert zipfile.ZipFile(to).namelist() == [n.replace("hw.ipynb", "feedback.html") for n in files]
    assert (report.written, report.unfinished) == (4, [])
    assert "Well put." in small.page("ann") and "Demo ann" in small.page("ann")
    assert small.statuses()["ann"].handed_in == datetime(2024, 3, 4, 21)

    # The holder changes teams, and the marks stay with the work.
    result = collect_zip(small, files, team_worksheet(TEAMS | {"abe": "Team B"}))
    assert "abe's is ann's, and moved with its marks" in result.notes[0]
    assert scores(small) == {"ann": ("graded", 9)} | dict.fromkeys(
        ["abe", "bea", "bob"], ("graded", 0)
    )
    assert not (small.root / "feedback/abe/hw").exists()


@pytest.mark.parametrize("title", ["Group", "Ryhmä"])
def test_moodles_groups_are_remembered_in_any_language(small, title):
    collect_zip(small, moodle_teams(), team_worksheet(TEAMS, title))
    assert works(small) == A_AND_B
    result = collect_zip(small, moodle_teams(a="A2"), day=5)
    assert works(small) == A_AND_B | {"abe": "A2", "ann": "A2"} and not result.needs_attention


def test_older_moodles_copy_for_each_member_is_stored_once(small):
    for day, version in ((4, ""), (5, "2")):
        files = {
            in_moodle(f"{team}-Demo {login}", number): team[-1] + version
            for number, (login, team) in enumerate(TEAMS.items(), 1)
        }
        collect_zip(small, files, team_worksheet(TEAMS), day=day)
        assert works(small) == {student: work + version for student, work in A_AND_B.items()}
        assert small.assignment().course.submitters("hw") == ["abe", "bea"]


def test_a_groups_number_never_finds_a_participant(small):
    result = collect_zip(small, moodle_teams(names=["Renamed", "Team B"]), team_worksheet(TEAMS))
    assert works(small) == A_AND_B | {"abe": None, "ann": None}
    assert "Renamed (1) is no group or student of the roster" in result.left[0].reason


def test_a_group_whose_members_are_not_known_is_no_student(small):
    result = collect_zip(small, moodle_teams())
    assert not small.statuses() and "is a group, whose members" in result.left[0].reason


def test_groups_that_were_taken_for_students_give_way_to_their_members(small):
    names = ["Owls", "Larks"]
    roster = team_worksheet({login: names[team == "Team B"] for login, team in TEAMS.items()})
    files = moodle_teams(small.work(), small.work(solved=False), names)
    collect_zip(small, files)
    small.grade()
    small.mark("owls", "why", 4)
    to, roster_file = small.root / "grades.csv", write_roster(small, roster)
    report = export([small.assignment()], "moodle", to, roster_file=roster_file)
    assert len(rows_of(to)) == 1 and "owls is a group" in " ".join(report.notes)
    collect_zip(small, files, roster)
    assert {student: score for student, (_, score) in scores(small).items()} == {
        "abe": 9,
        "ann": 9,
        "bea": 0,
        "bob": 0,
    }


@pytest.mark.parametrize(
    "names",
    [
        ("ann/hw.ipynb", "bob.ipynb"),
        (in_moodle("Demo ann", 7), in_moodle("Demo bob", 8)),
        ("team-a/hw.ipynb", "TeamB_hw.ipynb"),
        ("teama_11_99_hw.ipynb", "teamb_12_98_hw.ipynb"),
        tuple(f"HW_Team {team}_attempt_2024-03-04-20-30-10_hw.ipynb" for team in "AB"),
    ],
    ids=["members", "moodle", "folders", "canvas", "blackboard"],
)
def test_a_rosters_groups_share_work_under_a_members_name_or_their_own(small, names):
    result = collect_zip(small, dict(zip(names, "AB", strict=True)), ROSTER)
    assert works(small) == A_AND_B
    assert not (result.absent or result.needs_attention)


def test_different_work_in_one_group_is_nobody_elses_until_staff_choose(small):
    roster = f"{ROSTER}al,Demo al,Team A\n"
    collect_zip(small, {"ann.ipynb": "A", "bea.ipynb": "B"}, roster)
    files = {"ann.ipynb": "A", "abe.ipynb": "A2", "bea.ipynb": "B"}
    result = collect_zip(small, files, roster)
    assert works(small) == A_AND_B | {"abe": "A2", "al": None}
    assert "put it in a folder named 'Team A'" in result.doubts[0]
    collect_zip(small, {"Team A/hw.ipynb": "A2"})
    assert not collect_zip(small, files, roster, day=9).needs_attention
    assert works(small) == A_AND_B | dict.fromkeys(["abe", "al", "ann"], "A2")
    assert list(files_under(small.root / "attempts/ann").values()) == ["A"]


def test_lab_groups_in_a_roster_give_an_absent_student_nothing(small):
    files = {f"{login}.ipynb": login for login in [*TEAMS, "cy"]}
    result = collect_zip(small, files, f"{ROSTER}cy,,Team C\ndi,,Team C\n")
    assert works(small) == {login: login for login in [*TEAMS, "cy"]} | {"di": None}
    assert result.absent == ["di"] and not result.needs_attention


def test_what_a_member_mails_later_is_the_groups_next_attempt(small):
    collect_zip(small, moodle_teams(), team_worksheet(TEAMS))
    collect_zip(small, {"ann.ipynb": "A2"}, day=5)
    collect_zip(small, moodle_teams(), team_worksheet(TEAMS))
    assert works(small) == A_AND_B | {"abe": "A2", "ann": "A2"}


def test_gradescopes_groups_follow_its_latest_export(small):
    first = gradescope_export((1, ["ann", "abe"], "A"), (2, ["bea"], "B"), (3, [], "whose?"))
    result = collect_zip(small, first)
    assert works(small) == {"abe": "A", "ann": "A", "bea": "B"}
    assert small.statuses()["ann"].handed_in == datetime(2024, 3, 1, 18)
    assert [each.harmless for each in result.left] == [False, True]
    second = gradescope_export((1, ["ann"], "A"), (5, ["bea", "abe"], "B2"))
    for files in (second, second, first):
        collect_zip(small, files)
        assert works(small) == {"abe": "B2", "ann": "A", "bea": "B2"}


def test_a_gradescope_export_needs_its_metadata(small):
    files = gradescope_export((1, ["ann"], "A"))
    *_, metadata = files
    with pytest.raises(NbclozeError, match="not as Gradescope writes it"):
        collect_zip(small, files | {metadata: "- [unclosed"})
    del files[metadata]
    with pytest.raises(NbclozeError, match=r"no submission_metadata\.yml says whose"):
        collect_zip(small, files)
