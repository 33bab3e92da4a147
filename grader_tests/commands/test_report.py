import csv
import shutil
from statistics import fmean, median

import pytest

from grader_tests.courses import Workspace, answer, block, check, code, hidden, text, written
from grader_tests.nbgrader_plugin.lab import jupyter_lab
from grader_tests.render.samples import words
from nbcloze.commands.excuse import excuse
from nbcloze.commands.export import export
from nbcloze.commands.report import class_report, write_report
from nbcloze.course.status import statuses
from nbcloze.gradebook.rubrics import Item, Rubric, write_rubric
from nbcloze.render.report import ReportSection

BLANKS = "top = 9  # BLANK: 9\nhalf = min(1 / 2, top)  # BLANK: 1 / 2\n# WRONG: 2\n# HINT: Double."
RIGHT = {"top": "9", "half": "1 / 2", "double": "double = 2 * 4"}
CLASS = {
    "right": {},
    "spelt": {"top": "3 * 3", "half": "1/2"},
    "two": {"half": "2", "double": "double = 4 ** 2"},
    "two #2": {"top": "3*3", "half": "(2)", "double": "double = 4**2  # squared"},
    "three": {"half": "3", "double": "double = 1"},
    "late": {"double": "double = 2"},
    "zero": {"half": "2", "double": "double = 3"},
    **{student: {"double": "double = 4 ** 2"} for student in ("excused", "changed")},
    "gone": {},
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    settings = """
        c.Deadlines.due = {"hw": "2027-03-04 17:00Z"}
        c.Deadlines.percent_per_day = 10
    """
    space = Workspace(tmp_path_factory.mktemp("report") / "course", settings)
    space.write_master(
        [
            text("# Halves\n<!-- nbcloze: part -->"),
            answer("half", block(BLANKS)),
            check("half_test", hidden("assert half == 0.5")),
            text("# Doubles\n<!-- nbcloze: part -->"),
            answer("double", block(RIGHT["double"])),
            check("double_test", hidden("assert double == 8"), points=2),
            written("why", points=3),
        ]
    )
    for student, changes in CLASS.items():
        typed = RIGHT | changes
        half = f"top = {typed['top']}\nhalf = min({typed['half']}, top)"
        space.submit(student, space.work(half=half, double=typed["double"]))
    space.submit("late", "2027-03-05 09:00 UTC", file="timestamp.txt")
    space.submit("untouched", space.work(solved=False))
    space.submit("held", "")
    space.grade()
    vague, short = Item("a", -1.5, "No reason given."), Item("b", -1.5, "Too short.")
    with space.assignment().course.gradebook.transaction() as session:
        write_rubric(session, "hw", ("hw", "why"), Rubric((vague, short)))
    space.mark("right", "why", 3)
    space.mark("late", "why", 1.5, f"{vague.line}\n\nCome and see me.")
    space.mark("zero", "why", 0, f"{vague.line}\n{short.line}")
    space.mark("two", "why", 1.5, "Half of it.")
    excuse(space.assignment(), "excused")
    space.submit("changed", space.work())
    shutil.rmtree(space.root / "submitted/gone")
    assignment = space.assignment()
    write_report(assignment.course, [assignment], space.root / "report.html")
    return space


@pytest.fixture(scope="module")
def section(course):
    assignment = course.assignment()
    return ReportSection(class_report(assignment, statuses(assignment)))


def test_the_most_missed_come_first_with_who_gave_each_wrong_answer(section):
    double, half, why = (
        [(each.mistake.code or each.mistake.summary, each.students) for each in q.wrong_answers]
        for q in section.most_missed
    )
    # "3*3" is not blamed, since a classmate passed with it.
    assert half == [
        ("2", ["two", "two #2", "zero"]),
        ("3", ["three"]),
        ("Not attempted", ["untouched"]),
    ]
    assert [students for _, students in double] == [
        ["late", "three", "zero"],
        ["two", "two #2"],
        ["untouched"],
    ]
    assert double[1][0] == "double = 4 ** 2"
    assert [each.mistake.is_example for each in section.most_missed[0].wrong_answers[:2]] == [
        True,
        False,
    ]
    assert why == [
        ("No reason given.", ["late", "zero"]),
        ("Half of it.", ["two"]),
        ("Not attempted", ["untouched"]),
        ("Too short.", ["zero"]),
    ]


def test_every_number_in_the_file_is_the_exports(course):
    export([course.assignment()], "csv", course.root / "grades.csv")
    with (course.root / "grades.csv").open() as file:
        rows = list(csv.DictReader(file))
    shown = words((course.root / "report.html").read_text())

    def column(name):
        return [float(row[name]) for row in rows if row[name]]

    def number(value):
        return f"{round(value, 2):g}"

    for name, noun in {"score": "final scores", "score_so_far": "scores"}.items():
        mean, middle = number(fmean(column(name))), number(median(column(name)))
        assert f"Mean {mean} · median {middle} · from {len(column(name))} {noun}" in shown
    for name, points in {"hw/half_test": 1, "hw/double_test": 2, "hw/why": 3}.items():
        scores = column(name)
        tally = f"{sum(score < points for score in scores)} of {len(scores)} lost points"
        assert f"{name} {tally} · mean {number(fmean(scores))} of {points}" in shown
    states = [row["state"] for row in rows]
    assert len(set(states)) == 6
    for state in states:
        assert f" {states.count(state)} {state} " in shown
    for row in rows:
        score = row["score_so_far"] or "–"
        assert f"{row['student_id']}{row['state'].capitalize()}{score}" in shown


def test_those_with_nothing_need_attention_first(section):
    assert [each.id for each in section.struggling[:4]] == ["three", "two #2", "untouched", "zero"]
    assert [each.id for each in section.waiting_for_staff] == ["gone", "held"]


def test_a_wrong_answer_leads_to_its_students_from_disk_and_in_jupyterlab(
    course, browser_page, tmp_path
):
    def follow(page):
        mistake = page.locator(".wrong-answer", has_text="half = min(2, top)")
        assert "Double." in mistake.inner_text()
        mistake.get_by_role("button", name="two #2").press("Enter")
        card = page.locator(".student-card:visible").inner_text()
        assert "double = 4 ** 2" in card and "feedback/two #2/hw" in card
        assert page.locator("a").count() == 0

    browser_page.goto((course.root / "report.html").as_uri())
    follow(browser_page)
    with jupyter_lab(course.root, tmp_path) as lab:
        lab.sign_in(browser_page)
        browser_page.goto(f"{lab.address}/lab/tree/report.html")
        follow(browser_page.frame_locator(".jp-HTMLViewer iframe"))


def test_an_answer_that_others_passed_with_is_not_shown_as_wrong(small):
    work = small.work(squares="squares = [pow(n, 2) for n in numbers]")
    small.submit("fine", work)
    work["cells"].insert(0, code("pow = None"))
    small.submit("shadowed", work)
    small.grade()
    assignment = small.assignment()
    (question,) = ReportSection(class_report(assignment, statuses(assignment))).most_missed
    (wrong,) = question.wrong_answers
    assert "the cause is in another cell" in wrong.mistake.summary and not wrong.mistake.code
