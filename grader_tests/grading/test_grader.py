"""A master and a student's files go in, and a result comes out, with no course."""

import json

import msgspec

from grader_tests.courses import answer, block, check, given, hidden, write_notebook
from nbcloze.grading.grader import grade_files
from nbcloze.results import Missed, SubmissionResult


def test_files_are_graded_with_no_course_gradebook_or_settings(tmp_path):
    cells = [
        given("data", "start = int(open('start.txt').read())"),
        answer("next", block("following = start + 1")),
        check("next_test", hidden("assert following == 6"), 1),
        answer("twice", block("twice = start * 2")),
        check("twice_test", hidden("assert twice == 10"), 2),
    ]
    master = write_notebook(tmp_path / "master" / "hw.ipynb", cells)
    (master.parent / "start.txt").write_text("5")
    own = [answer("next", "following = 6"), answer("twice", f"twice = 7\n!cat {master}")]
    write_notebook(tmp_path / "work" / "mine.ipynb", [cells[0], *own])
    before = sorted(tmp_path.rglob("*"))

    graded = grade_files(master, tmp_path / "work")

    verdicts = graded.result.notebooks["hw"].verdicts
    assert {name: each.score for name, each in verdicts.items()} == {
        "next_test": 1,
        "twice_test": 0,
    }
    assert verdicts["twice_test"].misses[0].missed is Missed.HIDDEN_TEST
    assert "Permission denied" in str(graded.transcripts)
    assert "== 10" not in str(graded.transcripts)
    assert sorted(tmp_path.rglob("*")) == before
    stored = msgspec.json.decode(msgspec.json.encode(graded.result), type=SubmissionResult)
    assert msgspec.json.decode(msgspec.json.encode(stored)) == json.loads(
        msgspec.json.encode(graded.result)
    )
