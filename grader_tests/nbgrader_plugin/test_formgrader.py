"""Formgrader in a real JupyterLab, clicked through in headless Chromium."""

import csv
import re

import psutil
import pytest
from playwright.sync_api import expect

from grader_tests.batches import zipped
from grader_tests.courses import Workspace, code, small_master, text
from grader_tests.nbgrader_plugin.lab import jupyter_lab
from nbcloze.commands.release import release_text
from nbcloze.course.status import State
from nbcloze.render.wording import hold_text

PATIENCE = 60_000  # milliseconds
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAA"
    "DUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
BRACKETS = "It needs a <title>, and a<b or c>d. See me on Monday."
ACTIVE = """
<script>window.ran = true</script>

<img src="nothing" onerror="window.ran = true"> <a href="javascript:window.ran = true">one</a>

<svg onload="window.ran = true"></svg> <a href="files/javascript:window.ran = true">two</a>

[three](javascript:window.ran=true)
"""
OUTPUTS = f"""
from IPython.display import display
for kind in ("text/html", "text/markdown", "text/latex", "image/svg+xml", "text/plain"):
    display({{kind: {ACTIVE!r}}}, raw=True)
display({{"application/javascript": "window.ran = true"}}, raw=True)
display({{"text/html": "<table><tr><td>In an output</td></tr></table>"}}, raw=True)
display({{"image/png": {PIXEL!r}, "text/plain": "A figure"}}, raw=True)
raise ValueError({ACTIVE!r})
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = Workspace(tmp_path_factory.mktemp("course"))
    course.write_master(small_master())
    course.write_master(small_master(), "next")
    course.submit("ada", course.work())
    course.submit("broken", '{"cells": [')
    course.submit("changed", course.work(why="At first I thought so."))

    for student in ("comma", "shared", "typing"):
        course.submit(student, course.work(why=BRACKETS))
    course.submit("guess", course.work(total="total = 0"))
    course.submit("guess", course.work(), file="hw (1).ipynb")

    lively = course.work(why=f"So $x^2$.\n\n| In Markdown |\n|---|\n| 1 |\n{ACTIVE}")
    lively["cells"] += [text(ACTIVE), text(ACTIVE) | {"cell_type": "raw"}, code(OUTPUTS)]
    course.submit("lively", lively)
    course.grade()
    return course


@pytest.fixture(scope="module")
def lab(course, tmp_path_factory):
    with jupyter_lab(course.root, tmp_path_factory.mktemp("jupyter")) as lab:
        yield lab


@pytest.fixture
def page(lab, browser_page):
    browser_page.set_default_timeout(PATIENCE)
    lab.sign_in(browser_page)
    return browser_page


@pytest.fixture
def open_work(course, lab, page):
    def go(student):
        with course.gradebook() as book:
            key = book.find_submission_notebook("hw", "hw", student).id
        page.goto(f"{lab.address}/formgrader/submissions/{key}/", wait_until="networkidle")

    return go


def saving(page):
    return page.expect_response(lambda reply: reply.request.method == "PUT" and reply.ok)


def enter(page, field, value):
    with saving(page):
        page.fill(field, value)
        page.locator(field).blur()


def move_on(page):
    with page.expect_navigation():
        page.keyboard.press("Control+.")


def stored(course, student, grade_id):
    grade = course.statuses()[student].marks.grades["hw", grade_id]
    return grade.manual, grade.extra


def comment_of(course, student):
    return course.statuses()[student].marks.comments.get(("hw", "why"))


def press(page, lab, path, button, outcome="success"):
    page.goto(f"{lab.address}/formgrader/{path}")
    page.click(button)
    dialog = page.locator(".modal.in")
    dialog.wait_for()
    assert dialog.get_attribute("id") == f"{outcome}-modal", dialog.inner_text()
    return dialog.inner_text()


def test_a_mark_and_a_comment_reach_the_page_and_the_export(course, page, open_work):
    open_work("ada")
    enter(page, "#why", "3.5")
    enter(page, "#why-comment", "Clear, but *short*.")

    course.grade()
    page.set_content(course.page("ada"))
    expect(page.locator(".score")).to_contain_text("8.5")
    expect(page.locator(".comment")).to_contain_text("Clear, but short.")

    course.run("nbcloze", "export", "hw", "--format", "csv", "--to", "grades.csv")
    with (course.root / "grades.csv").open(encoding="utf-8-sig") as file:
        row = next(row for row in csv.DictReader(file) if row["student_id"] == "ada")
    assert (row["state"], row["score"], row["hw/why"]) == ("graded", "8.5", "3.5")
    assert row["comments"] == "why: Clear, but *short*."


def test_the_generate_autograde_and_feedback_buttons_work(course, lab, page):
    helpers = psutil.Process(lab.pid).children(recursive=True)
    press(page, lab, "manage_assignments", "tr:has-text('next') .assign a")
    (master,) = course.assignment("next").masters
    assert (course.root / "release/next/next.ipynb").read_text() == release_text(master)

    course.submit("ben", course.work("next", total="total = 0"), "next")
    press(page, lab, "manage_submissions/next", ".autograde a")
    expect(page.locator("td.score")).to_have_text("3 / 10", timeout=PATIENCE)
    assert psutil.Process(lab.pid).children(recursive=True) == helpers

    press(page, lab, "manage_submissions/next", ".generate-feedback a")
    by_button = course.page("ben", "next")
    assert course.grade("next").graded == 0
    assert by_button == course.page("ben", "next")


def test_held_work_opens_says_why_and_is_freed_by_marking(course, page, open_work):
    (reason,) = map(hold_text, course.statuses()["broken"].held)
    open_work("broken")
    expect(page.locator(".alert-warning")).to_contain_text(reason)
    enter(page, "#total_test", "2")
    enter(page, "#why", "1")
    assert course.statuses()["broken"].state is State.HELD
    with saving(page):
        page.click(".nbgrader_cell:has(#squares_test) .no-credit")
    status = course.statuses()["broken"]
    assert (status.state, status.score) == (State.GRADED, 3)


def test_a_mark_for_work_that_has_changed_is_confirmed_with_resolve(course, page, open_work):
    course.mark("changed", "why", 4)
    course.submit("changed", course.work(why="Now I think otherwise."))
    course.grade()
    assert course.statuses()["changed"].state is State.AWAITING
    open_work("changed")
    page.focus("#why")
    move_on(page)
    assert course.statuses()["changed"].state is State.AWAITING
    open_work("changed")
    with saving(page):
        page.click(".nbgrader_cell:has(#why) .mark-graded")
    status = course.statuses()["changed"]
    assert (status.state, status.score) == (State.GRADED, 9)


def test_moving_on_leaves_a_hold_and_resolve_ends_it(course, page, open_work):
    open_work("guess")
    page.focus("#total_test")
    move_on(page)
    assert course.statuses()["guess"].marks.grades["hw", "total_test"].undecided

    open_work("guess")
    expect(page.locator(".nbgrader_cell:has(#why) .mark-graded")).to_be_hidden()
    for test in ("total_test", "squares_test"):
        with saving(page):
            page.click(f".nbgrader_cell:has(#{test}) .mark-graded")
    page.fill("#why", "2")
    move_on(page)
    course.grade(student="guess", force=True)
    status = course.statuses()["guess"]
    assert (status.state, status.score) == (State.GRADED, 5)


def test_another_graders_mark_is_replaced_only_on_purpose(course, page, open_work):
    open_work("shared")
    course.mark("shared", "why", 4)
    page.focus("#why")
    move_on(page)
    assert stored(course, "shared", "why") == (4, None)

    open_work("shared")
    course.mark("shared", "why", 3)
    enter(page, "#why_extra_credit", "1")
    assert stored(course, "shared", "why") == (3, 1)
    page.fill("#why", "2")
    page.keyboard.press("Control+.")
    expect(page.locator(".not-saved")).to_contain_text("Someone else has changed it to: 3")
    assert stored(course, "shared", "why") == (3, 1)
    with saving(page):
        page.get_by_text("Save mine").click()
    assert stored(course, "shared", "why") == (2, 1)


def test_a_decimal_comma_is_read_and_a_slip_is_not_saved(course, page, open_work):
    open_work("comma")
    for field in ("#why", "#why_extra_credit"):
        with saving(page):
            page.locator(field).press_sequentially("0,5")
            page.keyboard.press("Tab")
    for slip, reason in {"45": "most for this cell is 5", "4x": "not a number"}.items():
        page.fill("#why", slip)
        page.keyboard.press("Control+.")
        expect(page.locator(".not-saved")).to_contain_text(reason)
    assert stored(course, "comma", "why") == (0.5, 0.5)


def test_a_comment_is_saved_as_it_is_typed_and_outlasts_a_failed_save(course, page, open_work):
    open_work("typing")
    expect(page.locator(".nbgrader_cell:has(#why)")).to_contain_text(BRACKETS)
    with saving(page):
        page.fill("#why-comment", "It needs")
    assert comment_of(course, "typing") == "It needs"

    saves = re.compile("/api/comment/")
    page.route(saves, lambda route: route.fulfill(status=500))
    page.fill("#why-comment", BRACKETS)
    expect(page.locator(".not-saved")).to_contain_text("Trying again")
    page.reload()
    expect(page.locator("#why-comment")).to_have_value(BRACKETS)
    expect(page.locator(".not-saved")).to_be_visible()
    with saving(page):
        page.unroute(saves)
    expect(page.locator(".not-saved")).to_have_count(0)
    course.grade(student="typing")
    page.set_content(course.page("typing"))
    expect(page.locator(".comment")).to_contain_text(BRACKETS)


def test_the_autograde_button_grades_a_zip_and_names_a_hold(course, lab, page):
    course.submit("zipped", zipped({"hw.ipynb": course.work()}), file="work.zip")
    press(page, lab, "manage_submissions/hw", "tr:has-text('zipped') .autograde a")
    assert course.statuses()["zipped"].score == 5

    course.submit("empty", "")
    said = press(page, lab, "manage_submissions/hw", "tr:has-text('empty') .autograde a", "error")
    assert "empty is held for staff: hw.ipynb cannot be graded: it is empty" in said
    assert "Traceback" not in said


def test_the_validate_button_refuses_a_submission(course, lab, page):
    trace = course.root / "ran"
    course.submit("nosy", course.work("next", total=f"open({str(trace)!r}, 'w')"), "next")

    def validate(path):
        address = f"{lab.address}/assignments/validate?token={lab.token}"
        return page.request.post(address, data={"path": path}, timeout=PATIENCE).json()

    assert "Not validated" in validate("submitted/nosy/next/next.ipynb")["value"]
    assert not trace.exists()
    assert validate("source/next/next.ipynb")["success"]


def test_students_html_is_inert_while_tables_figures_and_maths_show(page, open_work):
    open_work("lively")
    work = page.locator("#notebook .cell ~ .cell")  # the first holds our own script
    assert page.evaluate("window.ran") is None
    active = "script, svg, [onerror], [onload], [href*='javascript']"
    expect(work.locator(active)).to_have_count(0)
    for shown in ("th:text('In Markdown')", "td:text('In an output')", "math msup", "#why"):
        expect(work.locator(shown)).to_be_visible()
    assert work.get_by_alt_text("A figure").evaluate("image => image.naturalWidth") == 1
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
