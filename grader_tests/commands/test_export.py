import json
import shutil
import zipfile

import nbformat
import pytest

from grader_tests.courses import Workspace, small_master
from grader_tests.lms.downloads import (
    collect_zip,
    in_moodle,
    rows_of,
    worksheet,
    write_roster,
)
from nbcloze.commands.excuse import excuse, undo_excuse
from nbcloze.commands.export import export
from nbcloze.errors import NbclozeError

NAMES = {
    "done": "Smith, Jr., Al",
    "zero": "=1+1",
    "waiting": "Núñez, Cé",
    "held": "Okafor, Ada",
    "stale": "Lindqvist, Bo",
    "absent": "Away, Di",
}
PEOPLE = [(700 + at, name, f"{own}@example.edu") for at, (own, name) in enumerate(NAMES.items())]


def gradebook(*titles, maximum="10.00", old=None):
    """Canvas's, with what it already holds for some students."""
    rows = [
        f"Student,ID,SIS User ID,SIS Login ID,Section,{','.join(titles)},Final Score",
        f"    Points Possible,,,,,{f'{maximum},' * len(titles)}(read only)",
    ]
    for at, (own, name) in enumerate(NAMES.items()):
        cells = f"{(old or {}).get(own, '')}," * len(titles)
        rows.append(f'"{name}",{100 + at},,{own},ML-01,{cells}0')
    return "\n".join(rows)


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("graded") / "course")
    for name in ("hw", "hw2"):
        space.write_master(small_master(), name)
    right = space.work()
    works = dict.fromkeys(("done", "waiting", "stale"), right)
    works |= {"zero": space.work(solved=False), "held": "{"}
    collect_zip(space, {f"{student}/hw.ipynb": work for student, work in works.items()})
    space.grade()
    space.mark("done", "why", 2.5, "Say why it is so.")
    space.mark("zero", "why", 0)
    space.mark("stale", "why", 5)
    space.submit("stale", space.work(total="total = 0"))
    return space


@pytest.fixture
def course(graded, workspace):
    """A class with one student in each state."""
    shutil.copytree(graded.root, workspace.root, dirs_exist_ok=True)
    return workspace


def run(course, format_, roster=None, names=("hw",), **options):
    to, roster_file = course.root / "out", roster and write_roster(course, roster)
    assignments = [course.assignment(name) for name in names]
    return export(assignments, format_, to, roster_file=roster_file, **options), to


def collect_again(course, name_of, roster):
    """The same work, as an LMS would name it."""
    folders = enumerate(course.root / "submitted" / student / "hw" for student in NAMES)
    files = {name_of(at): (f / "hw.ipynb").read_text() for at, f in folders if f.exists()}
    collect_zip(course, files, roster)


def test_the_table_keeps_every_state_apart(course):
    report, to = run(course, "csv", gradebook("HW (1)"))
    header, *rows = rows_of(to)
    table = {row[1]: dict(zip(header, row, strict=True)) for row in rows}
    shown = ("state", "score", "score_so_far", "hw/total_test", "hw/squares_test", "hw/why")
    assert {student: [row[name] for name in shown] for student, row in table.items()} == {
        "done": ["graded", "7.5", "7.5", "2", "3", "2.5"],
        "zero": ["graded", "0", "0", "0", "0", "0"],
        "waiting": ["awaiting marks", "", "5", "2", "3", ""],
        "held": ["held", "", "", "", "", ""],
        "stale": ["out of date", "", "", "", "", ""],
        "absent": ["absent", "", "", "", "", ""],
    }
    assert [title for title in header if "/" in title] == list(shown[3:])
    assert table["done"]["comments"] == "why: Say why it is so."
    assert (table["done"]["last_name"], table["done"]["first_name"]) == ("Smith, Jr.", "Al")
    assert table["zero"]["last_name"] == "'=1+1"
    assert "cannot be graded" in table["held"]["notes"]
    assert (report.written, len(report.unfinished), report.absent) == (2, 3, ["absent"])


def test_a_late_penalty_is_in_the_total(course):
    course.configure("""
        c.Deadlines.timezone = "UTC"
        c.Deadlines.due = {"hw": "2024-03-04 17:00"}
        c.Deadlines.percent_per_day = 20
    """)
    collect_again(course, lambda at: in_moodle(PEOPLE[at][1], PEOPLE[at][0]), worksheet(*PEOPLE))
    course.grade(student="done")
    assert rows_of(run(course, "moodle")[1])[1][4] == "6"


def test_canvas_gets_final_totals_in_its_own_column(course):
    old = {"absent": "1.00", "waiting": "9.00", "zero": "2.00"}
    run(course, "csv", gradebook("Quiz (1)", "HW (2)", "HW 2 (3)", old=old))
    report, to = run(course, "canvas")
    assert rows_of(to) == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "HW (2)"],
        ["    Points Possible", "", "", "", "", "10"],
        ["Smith, Jr., Al", "100", "", "done", "ML-01", "7.5"],
        ["'=1+1", "101", "", "zero", "ML-01", "0"],
    ]  # an empty cell would erase a grade, and the roster's own might undo a newer one
    assert [line.split(":")[0] for line in report.unfinished] == ["held", "stale", "waiting"]
    assert "zero: 0 replaces 2.00 in Canvas." in report.notes


def test_no_row_of_several_assignments_has_a_gap(course):
    course.submit("zero", course.work("hw2", solved=False), "hw2")
    course.grade("hw2")
    course.mark("zero", "why", 1, name="hw2")
    report, to = run(course, "canvas", gradebook("HW (2)", "HW 2 (3)"), names=("hw", "hw2"))
    header, _, *rows = rows_of(to)
    assert [row[3:] for row in (header, *rows)] == [
        ["SIS Login ID", "Section", "HW (2)", "HW 2 (3)"],
        ["zero", "ML-01", "0", "1"],
    ]
    header, _, *rows = rows_of(course.root / "out-hw")
    assert (header[5:], [row[3:] for row in rows]) == (["HW (2)"], [["done", "ML-01", "7.5"]])
    assert ["out-hw too" in step for step in report.steps] == [True]


def test_an_excused_student_stays_excused(course):
    _, to = run(course, "canvas", gradebook("HW (2)", old={"zero": "EX"}))
    assert [row[3] for row in rows_of(to)[2:]] == ["done"]


def test_canvas_is_told_who_is_excused_whatever_became_of_their_work(course):
    run(course, "csv", gradebook("hw (7)"))
    for student in ("zero", "held", "stale", "absent"):
        excuse(course.assignment(), student)
    report, to = run(course, "canvas")
    assert [row[-1] for row in rows_of(to)[2:]] == ["7.5", "EX", "EX", "EX", "EX"]
    assert (report.written, len(report.excused), report.absent) == (1, 4, [])
    assert report.unfinished == ["waiting: awaiting marks"]
    undo_excuse(course.assignment(), "zero")
    assert [row[-1] for row in rows_of(run(course, "canvas")[1])[2:4]] == ["7.5", "0"]


@pytest.mark.parametrize(
    ("format_", "roster"),
    [
        ("moodle", worksheet(*PEOPLE)),
        ("blackboard", "Username,HW [Total Pts: 10 Score] |4\ndone,\nzero,"),
        (
            "brightspace",
            "Username,HW Points Grade <Numeric MaxPoints:10>,End-of-Line Indicator\n"
            "#done,,#\n#zero,,#",
        ),
    ],
    ids=["moodle", "blackboard", "brightspace"],
)
def test_another_lms_gets_no_row_for_an_excused_student_and_staff_are_told(course, format_, roster):
    excuse(course.assignment(), "zero")
    report, to = run(course, format_, roster)
    _, only = rows_of(to)
    assert "7.5" in only
    assert any("cannot excuse anyone. For zero in hw" in step for step in report.steps)


def test_an_excused_student_has_no_scores_in_the_table_but_keeps_their_page(course):
    excuse(course.assignment(), "done", "Ill,\nwith a note")
    header, *rows = rows_of(run(course, "csv")[1])
    row = dict(zip(header, next(row for row in rows if row[1] == "done"), strict=True))
    assert (row["state"], row["notes"]) == ("excused", "excused: Ill, with a note")
    assert {row[name] for name in ("score", "score_so_far", "hw/why", "hw/total_test")} == {""}
    report, to = run(course, "feedback")
    assert b"with a note" not in zipfile.ZipFile(to).read("done/hw/hw.html")
    assert not any(line.startswith("done") for line in report.unfinished)


def test_excusing_from_the_command_line_ends_the_call_to_resolve(course):
    assert "held is excused from hw" in course.run("nbcloze", "excuse", "hw", "held")
    printed = course.run("nbcloze", "status")
    assert "1 excused" in printed and "Held" not in printed
    with pytest.raises(NbclozeError, match="No student has the id 'nobody'"):
        excuse(course.assignment(), "nobody")
    with pytest.raises(NbclozeError, match="done is not excused"):
        undo_excuse(course.assignment(), "done")


def test_a_sorted_gradebook_still_has_its_maximum(course):
    lines = gradebook("HW (2)", maximum="100").splitlines()
    for rows in ([lines[0], *lines[2:], lines[1]], sorted(lines)):
        _, to = run(course, "canvas", "\n".join(rows), scale=True)
        assert {row[3]: row[5] for row in rows_of(to)[2:]} == {"done": "75", "zero": "0"}


@pytest.mark.parametrize(
    ("file", "encoding", "separator"), [("out.csv", "utf-8", ","), ("out.xls", "utf-16", "\t")]
)
def test_blackboard_gets_its_own_column_by_username(course, file, encoding, separator):
    ours = "HW [Total Pts: 20 Score] |409578"
    header = ["Last Name", "First Name", "Username", "Student ID"]
    rows = [
        [*header, "HW total [Total Pts: up to 25 Score] |1", "Quiz [Total Pts: 5 Score] |2", ours]
    ]
    rows += [
        ["Demo", own, own, f"00{at}", "4", "4", "Needs Grading"] for at, own in enumerate(NAMES)
    ]
    download, to = course.root / "gc.xls", course.root / file
    download.write_text("\r\n".join("\t".join(row) for row in rows), "utf-16")
    export([course.assignment()], "blackboard", to, roster_file=download, scale=True)
    assert [line.split(separator) for line in to.read_text(encoding).splitlines()] == [
        [*header, ours],
        ["Demo", "done", "done", "000", "15"],
        ["Demo", "zero", "zero", "001", "0"],
    ]


@pytest.mark.parametrize("key", ["Username", "OrgDefinedId"])
def test_brightspace_gets_only_what_it_imports(course, key):
    ours = "HW Points Grade <Numeric MaxPoints:10 Weight:5>"
    rows = [f"{key},Last Name,Quiz Points Grade <Numeric MaxPoints:5>,{ours},End-of-Line Indicator"]
    run(course, "csv", "\n".join([*rows, *(f"#{own},Demo,4,,#" for own in NAMES)]))
    assert rows_of(run(course, "brightspace")[1]) == [
        [key, ours, "End-of-Line Indicator"],
        ["#done", "7.5", "#"],
        ["#zero", "0", "#"],
    ]
    with pytest.raises(NbclozeError, match="add it in Brightspace"):
        run(course, "brightspace", column="Essay")


def test_an_unclear_column_is_asked_for_once(course):
    with pytest.raises(NbclozeError, match=r"--column: 'Quiz \(1\)', 'Sums \(2\)'"):
        run(course, "canvas", gradebook("Quiz (1)", "Sums (2)"))
    assert not (course.root / "out").exists()
    run(course, "canvas", column="sums")
    renamed = gradebook("Quiz (1)", "Squares (2)")
    assert rows_of(run(course, "canvas", renamed)[1])[0][5] == "Squares (2)"


def test_a_lone_column_serves_only_the_assignment_that_it_came_with(course):
    assert rows_of(run(course, "canvas", gradebook("Sums (2)"))[1])[0][5] == "Sums (2)"
    for roster in (None, gradebook("Sums (2)")):
        with pytest.raises(NbclozeError, match="Which column in Canvas is hw2"):
            run(course, "canvas", roster, names=["hw2"])


@pytest.mark.parametrize(
    ("format_", "roster", "place"),
    [
        ("canvas", gradebook("HW (2)", maximum="100"), (2, 5)),
        ("moodle", worksheet(*PEOPLE, maximum="100.00"), (1, 4)),
    ],
    ids=["canvas", "moodle"],
)
def test_another_maximum_needs_a_decision(course, format_, roster, place):
    with pytest.raises(NbclozeError, match="10 points, but 100 in the LMS"):
        run(course, format_, roster)
    for scale, score in ((True, "75"), (False, "7.5")):
        assert rows_of(run(course, format_, scale=scale)[1])[place[0]][place[1]] == score


def test_only_the_grades_of_a_translated_worksheet_change(course):
    def sheet(grades):
        rows = [
            "\ufeffID;Vollständiger Name;E-Mail-Adresse;Status;Bewertung;Bestwertung;Änderbar;"
            "Zuletzt geändert (Abgabe);Zuletzt geändert (Bewertung);Feedback als Kommentar"
        ]
        for (number, name, email), grade in zip(PEOPLE, grades, strict=False):
            rows.append(f'Teilnehmer/in{number};{name};{email};Da;{grade};10,00;Ja;-;-;"a;\nb"')
        return "\r\n".join([*rows, ""])

    report, to = run(course, "moodle", sheet(["", "", "9,00", "", "", "1,00"]))
    assert to.read_bytes().decode() == sheet(["7,5", "0"])
    assert "the separator semicolon. Upload the feedback zip afterwards" in report.steps[0]
    assert "Allow updating records" in report.steps[1] and "grades and comments" in report.steps[1]


def test_moodle_is_given_no_empty_comments_to_erase_its_own_with(course):
    header, *rows = rows_of(run(course, "moodle", "A title\n" + worksheet(*PEOPLE)[1:])[1])
    assert (header[0], header[-1]) == ("Identifier", "Last modified (grade)")
    assert [(row[0], row[4]) for row in rows] == [
        ("Participant 700", "7.5"),
        ("Participant 701", "0"),
    ]


def test_work_with_no_row_in_the_lms_is_named(course):
    report, _ = run(course, "moodle", worksheet(*PEOPLE[1:]))
    assert "done: has no row in the worksheet" in report.unfinished[-1]


@pytest.mark.parametrize(
    ("format_", "roster", "names", "advice"),
    [
        ("moodle", None, ["hw"], "Download grading worksheet"),
        ("moodle", gradebook("HW (2)"), ["hw"], "not from Moodle"),
        ("moodle", worksheet(*PEOPLE), ["hw", "hw2"], "Name one of hw, hw2"),
        ("moodle", worksheet(*PEOPLE, maximum=""), ["hw"], "grade type to Point"),
        ("canvas", None, ["hw"], "--roster"),
        ("blackboard", None, ["hw"], "Work Offline"),
        ("brightspace", gradebook("HW (2)"), ["hw"], "not from Brightspace"),
        ("canvas", gradebook("HW (2)", maximum="1.000"), ["hw"], "like 1000 or 12.5"),
        ("feedback", None, ["hw2"], "nbcloze grade"),
    ],
    ids=range(9),
)
def test_an_export_that_cannot_be_made_says_what_to_do(course, format_, roster, names, advice):
    with pytest.raises(NbclozeError, match=advice):
        run(course, format_, roster, names)


@pytest.mark.parametrize(
    ("name_of", "roster", "page"),
    [
        (None, None, "done/hw/hw.html"),
        (lambda at: f"al_{100 + at}_9{at}_hw.ipynb", gradebook("HW"), "al_100_90_feedback.ipynb"),
        (
            lambda at: in_moodle("Al S", 700 + at),
            worksheet(*PEOPLE, time="-"),
            "Al S_700_assignsubmission_file/feedback.html",
        ),
    ],
    ids=["plain", "canvas", "moodle"],
)
def test_fresh_pages_go_back_under_the_downloads_names(course, name_of, roster, page):
    if name_of:
        collect_again(course, name_of, roster)
    report, to = run(course, "feedback")
    with zipfile.ZipFile(to) as archive:
        assert "Say why it is so." in archive.read(page).decode()
        assert len(archive.namelist()) == report.written == 4
    assert "stale: has no page: out of date. Run `nbcloze grade`" in report.unfinished
    assert any("upload the grades first" in step for step in report.steps) == ("_700_" in page)


def test_canvas_is_given_a_file_of_the_kind_that_was_uploaded(course):
    uploads = {0: "hw.zip", 1: "hw.pdf", 2: "hw.ipynb.txt"}
    collect_again(
        course, lambda at: f"al_{100 + at}_9{at}_{uploads.get(at, 'hw.ipynb')}", gradebook("HW")
    )
    course.grade()
    report, to = run(course, "feedback")
    with zipfile.ZipFile(to) as archive:
        assert zipfile.ZipFile(archive.open("al_100_90_feedback.zip")).namelist() == [
            "nbcloze-feedback/hw.html"
        ]
        nbformat.validate(json.loads(archive.read("al_102_92_feedback.ipynb")))
        assert not any("_101_" in name for name in archive.namelist())
    assert any("zero: has no upload that a page can answer" in each for each in report.unfinished)


def test_the_command_says_who_is_left_out_and_why(course):
    roster = write_roster(course, gradebook("HW (2)"))
    said = course.run("nbcloze", "export", "--format=canvas", "--to=out.csv", "--roster", roster)
    assert "waiting: awaiting marks." in said and "held: held: hw.ipynb cannot be graded" in said
    assert "Wrote out.csv: 2 final scores; 3 unfinished; 1 absent." in said
