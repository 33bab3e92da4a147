"""What a new attempt keeps of earlier ones: other notebooks, and lateness."""

from datetime import datetime

import pytest

from grader_tests.courses import answer, block, check, text
from grader_tests.lms.downloads import collect_zip, in_moodle, worksheet, zipped

UPLOAD = "40211-88310 - Ada Okafor - Mar 4, 2024 92{} PM - {}".format


def stored(small):
    (status,) = small.statuses().values()
    return set(status.submission.paths) - {"timestamp.txt"}


@pytest.mark.parametrize("at_once", [True, False])
def test_notebooks_uploaded_one_after_another_are_one_submission(small, at_once):
    cells = [text("# Lists"), answer("z", block("z = [1]")), check("z_test", "assert z == [1]")]
    small.write_master(cells, notebook="lists")
    files = {
        UPLOAD(1, "draft.ipynb"): small.work(notebook="hw", solved=False),
        UPLOAD(2, "Untitled.ipynb"): small.work(notebook="hw"),
        UPLOAD(3, "Untitled.ipynb"): small.work(notebook="lists"),
    }
    for download in [files] if at_once else [dict([each]) for each in files.items()]:
        collect_zip(small, download)
    assert stored(small) == {"Untitled.ipynb", "earlier-Untitled.ipynb"}
    assert set(collect_zip(small, files).changes.values()) == {"unchanged"}
    (status,) = small.grade().statuses
    assert (status.score, status.handed_in) == (6, datetime(2024, 3, 4, 21, 23))


@pytest.mark.parametrize(
    ("uploads", "kept"),
    [
        (["hw.ipynb", "final.ipynb"], {"final.ipynb"}),
        (["hw.ipynb", "hw.zip"], {"hw.zip"}),
        (["hw.zip", "hw.ipynb"], {"hw.ipynb"}),
        (["hw.ipynb", "data.zip"], {"hw.ipynb", "data.zip"}),
        (["hw.ipynb", "hw.py"], {"hw.py"}),
        (["helper.py", "hw.ipynb", "report.pdf"], {"helper.py", "hw.ipynb", "report.pdf"}),
    ],
)
def test_a_later_upload_replaces_only_what_it_stands_for(small, uploads, kept):
    zips = {"hw.zip": zipped({"hw.ipynb": "work"}), "data.zip": zipped({"table.csv": "1"})}
    collect_zip(small, {UPLOAD(at, n): zips.get(n, "work") for at, n in enumerate(uploads)})
    assert stored(small) == kept


@pytest.mark.parametrize(("day", "handed_in"), [(3, None), (5, datetime(2024, 3, 5, 20, 30, 10))])
def test_late_work_stays_late_when_a_file_with_no_time_replaces_it(small, day, handed_in):
    small.configure("c.Deadlines.timezone = 'UTC'\nc.Deadlines.due = {'hw': '2024-03-04'}")
    first = {f"HW_ada_attempt_2024-03-0{day}-20-30-10_hw.ipynb": "first"}
    for files in (first, {"ada.ipynb": "second"}, {"ada.ipynb": "third"}, first):
        collect_zip(small, files)
    status = small.statuses()["ada"]
    assert (status.submission.paths["hw.ipynb"].read_text(), status.handed_in) == (
        "third",
        handed_in,
    )


def test_the_true_time_replaces_one_that_was_carried_over(small):
    ada, name = (7, "Ada Okafor", "ada@example.edu"), in_moodle("Ada Okafor", 7)
    collect_zip(small, {name: "first"}, worksheet(ada))
    assert "keeps the earlier one's" in collect_zip(small, {name: "second"}).notes[0]
    collect_zip(small, {name: "second"}, worksheet(ada, time="2024-03-09 10:00"))
    assert small.statuses()["ada"].handed_in == datetime(2024, 3, 9, 10)


def test_canvass_word_that_work_is_late_outlasts_a_mailed_file(small):
    roster = "username,canvas id\nada,11\n"
    collect_zip(small, {"ada_LATE_11_99_hw.ipynb": "first"}, roster)
    collect_zip(small, {"ada.ipynb": "second"})
    assert small.statuses()["ada"].late_in_lms
