import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from grader_tests.courses import small_master
from grader_tests.lms.downloads import (
    CANVAS,
    collect_zip,
    files_under,
    gradescope_export,
    in_moodle,
    team_worksheet,
    works,
    worksheet,
    write_zip,
)
from nbcloze.commands.undo_collect import undo_collect
from nbcloze.errors import NbclozeError
from nbcloze.gradebook.snapshots import read_snapshot

LOGINS = ["abe", "ann", "bea"]


def state(small):
    with small.assignment().course.gradebook.transaction() as session:
        return read_snapshot(session, "hw"), files_under(small.root / "submitted")


def test_a_wrong_download_is_taken_out_after_grading(small):
    collect_zip(small, {"ada/hw.ipynb": small.work()})
    small.grade()
    small.mark("ada", "why", 4)
    before = state(small)
    wrong = {f"{who}/hw.ipynb": small.work(solved=False) for who in ("ada", "bo", "cy")}
    collect_zip(small, wrong, CANVAS)
    collect_zip(small, wrong, CANVAS)  # which changes nothing, and so is not the last
    small.grade()
    small.mark("cy", "why", 1)
    undone = undo_collect(small.assignment())
    assert (undone.restored, undone.taken_out) == ({"ada"}, {"bo", "cy"})
    assert undone.doubts == ["cy: staff have marked this work, so the marks stay"]
    assert state(small)[1] == before[1]
    small.grade()
    class_ = small.statuses()
    assert (list(class_), class_["ada"].score) == (["ada", "cy"], 9)
    assert class_["cy"].marks.grades["hw", "why"].manual == 1
    assert [path.parent.name for path in small.root.glob("feedback/*/hw")] == ["ada"]
    with pytest.raises(NbclozeError, match="left to undo"):
        undo_collect(small.assignment())


def test_a_graded_group_leaves_nothing_behind(small):
    files = {in_moodle("Team A", 1): small.work()}
    collect_zip(small, files, team_worksheet({"abe": "Team A", "ann": "Team A"}))
    small.grade()
    assert undo_collect(small.assignment()).removed == {"abe", "ann"}
    for step in ("submitted", "autograded", "feedback"):
        assert not list((small.root / step).iterdir())


def test_marks_whose_cell_has_left_the_master_count_as_marks(small):
    collect_zip(small, {"ada/hw.ipynb": small.work()})
    small.grade()
    small.mark("ada", "why", 4)
    small.write_master(small_master()[:-1])
    small.grade()
    undone = undo_collect(small.assignment())
    assert not undone.removed and "the marks stay" in undone.doubts[0]


def test_what_changed_since_is_left_alone(small):
    small.write_master(small_master(), "hw2")
    collect_zip(small, {"ada/hw.ipynb": "ada's", "bo/hw.ipynb": "bo's"})
    collect_zip(small, {"bo/hw2.ipynb": "more"}, name="hw2")
    small.submit("ada", "from the exchange")
    undone = undo_collect(small.assignment())
    assert works(small) == {"ada": "from the exchange", "bo": None}
    assert "ada: their folder has changed since" in undone.doubts[0]


def test_a_time_from_a_worksheet_is_taken_off_again(small):
    files = {in_moodle("Ada Okafor", 7): "work"}
    collect_zip(small, files)
    before = state(small)
    collect_zip(small, files, worksheet((7, "Ada Okafor", "ada@example.edu")))
    undo_collect(small.assignment())
    assert state(small) == before


def test_the_command_says_what_it_put_back(small, tmp_path):
    collect_zip(small, {"ada/hw.ipynb": "work"})
    said = small.run("nbcloze", "collect", "hw", "--undo")
    assert "Work moved to attempts/: ada" in said and "No longer in the gradebook: ada" in said
    download = write_zip(tmp_path / "x.zip", {})
    assert "takes no download" in small.run(
        "nbcloze", "collect", "hw", download, "--undo", expect=2
    )


def download_of(kind, teams, day):
    """Each team's work says whose it is."""
    members = {team: [each for each in teams if teams[each] == team] for team in teams.values()}
    text = {team: f"{' '.join(own)} on day {day}" for team, own in members.items()}
    if kind == "gradescope":
        numbers = {team: 3 * day + at for at, team in enumerate(members)}
        return gradescope_export(*((numbers[t], members[t], text[t]) for t in members)), None
    if kind == "moodle":
        files = {in_moodle(team, ord(team[-1])): text[team] for team in members}
        return files, team_worksheet(teams)
    rows = (f"{login}@example.edu,{team}\n" for login, team in teams.items())
    return {f"{members[t][0]}.ipynb": text[t] for t in members}, f"email,group\n{''.join(rows)}"


teams = st.fixed_dictionaries(
    dict.fromkeys(LOGINS, st.sampled_from(["Team A", "Team B", "Team C"]))
)


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["gradescope", "moodle", "plain"]), st.lists(teams, min_size=2, max_size=3))
def test_however_teams_change_no_work_is_lost_and_undo_restores_all(small, kind, history):
    for name in ("submitted", "attempts", ".nbcloze"):
        shutil.rmtree(small.root / name, ignore_errors=True)
    (small.root / "gradebook.db").unlink(missing_ok=True)
    handed_in = set()
    for day, teams in enumerate(history, 1):
        before = state(small)
        files, roster = download_of(kind, teams, day)
        result = collect_zip(small, files, roster, day=day)
        handed_in |= {text for name, text in files.items() if name.endswith(".ipynb")}
        assert handed_in <= {path.read_text() for path in small.root.glob("[sa][ut]*/**/hw.ipynb")}
        counted = works(small)
        assert list(counted) == LOGINS
        if not result.needs_attention:
            assert all(f"day {day}" in work and login in work for login, work in counted.items())
        after = state(small)
        collect_zip(small, files, roster, day=day)
        assert state(small) == after
    assert not undo_collect(small.assignment()).doubts
    assert state(small) == before
