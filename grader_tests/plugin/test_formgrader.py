"""Formgrader in a real JupyterLab, clicked through in headless Chromium."""

import csv

import psutil
import pytest
from playwright.sync_api import expect

from grader_tests.courses import Workspace, code, small_master, text
from grader_tests.plugin.lab import jupyter_lab
from nbcloze.course.release import release_text
from nbcloze.records.standing import State

PATIENCE = 60_000  # milliseconds
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAA"
    "DUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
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
    course.hand_in("ada", course.work())
    course.hand_in("broken", '{"cells": [')
    course.hand_in("changed", course.work(why="At first I thought so."))

    lively = course.work(why=f"So $x^2$.\n\n| In Markdown |\n|---|\n| 1 |\n{ACTIVE}")
    lively["cells"] += [text(ACTIVE), text(ACTIVE) | {"cell_type": "raw"}, code(OUTPUTS)]
    course.hand_in("lively", lively)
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


def press(page, lab, path, button):
    page.goto(f"{lab.address}/formgrader/{path}")
    page.click(button)
    dialog = page.locator(".modal.in")
    dialog.wait_for()
    assert dialog.get_attribute("id") == "success-modal", dialog.inner_text()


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

    course.hand_in("ben", course.work("next", total="total = 0"), "next")
    press(page, lab, "manage_submissions/next", ".autograde a")
    expect(page.locator("td.score")).to_have_text("3 / 10", timeout=PATIENCE)
    assert psutil.Process(lab.pid).children(recursive=True) == helpers

    press(page, lab, "manage_submissions/next", ".generate-feedback a")
    by_button = course.page("ben", "next")
    assert course.grade("next").graded == 0
    assert by_button == course.page("ben", "next")


def test_held_work_opens_says_why_and_is_freed_by_marking(course, page, open_work):
    (reason,) = map(str, course.standings()["broken"].held)
    open_work("broken")
    expect(page.locator(".alert-warning")).to_contain_text(reason)
    enter(page, "#total_test", "2")
    enter(page, "#why", "1")
    assert course.standings()["broken"].state is State.HELD
    with saving(page):
        page.click(".nbgrader_cell:has(#squares_test) .no-credit")
    standing = course.standings()["broken"]
    assert (standing.state, standing.score) == (State.GRADED, 3)


def test_a_mark_for_work_that_has_changed_is_confirmed_with_resolve(course, page, open_work):
    course.mark("changed", "why", 4)
    course.hand_in("changed", course.work(why="Now I think otherwise."))
    course.grade()
    assert course.standings()["changed"].state is State.AWAITING
    open_work("changed")
    with saving(page):
        page.click(".nbgrader_cell:has(#why) .mark-graded")
    standing = course.standings()["changed"]
    assert (standing.state, standing.score) == (State.GRADED, 9)


def test_students_html_is_inert_while_tables_figures_and_maths_show(page, open_work):
    open_work("lively")
    work = page.locator("#notebook")
    assert page.evaluate("window.ran") is None
    active = "script, svg, [onerror], [onload], [href*='javascript']"
    expect(work.locator(active)).to_have_count(0)
    for shown in ("th:text('In Markdown')", "td:text('In an output')", "math msup", "#why"):
        expect(work.locator(shown)).to_be_visible()
    assert work.get_by_alt_text("A figure").evaluate("image => image.naturalWidth") == 1
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
