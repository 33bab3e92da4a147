import shutil
from urllib.parse import quote

import pytest

from grader_tests.courses import Workspace, small_master
from grader_tests.render.samples import words

ODD = "<img src=x onerror=window.ran=1> é #%41"
NEEDS = "from {} import add\ntotal = add(numbers)"


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    settings = """
        c.Deadlines.timezone = "Europe/Paris"
        c.Deadlines.due = {"hw": "2027-03-04 17:00"}
        c.Deadlines.percent_per_day = 20
    """
    space = Workspace(tmp_path_factory.mktemp("holds") / "course", settings)
    space.write_master(small_master())
    for student, library in {ODD: "lacking", "bo": "lacking", "cy": "missing"}.items():
        space.submit(student, space.work(total=NEEDS.format(library)))
    space.submit("di", "{")
    space.submit("late", space.work(squares=f"squares = {ODD!r}"))
    space.submit("late", "2027-03-05 09:00", file="timestamp.txt")
    space.grade()
    return space


@pytest.fixture
def course(graded, workspace):
    shutil.copytree(graded.root, workspace.root, dirs_exist_ok=True)
    return workspace


@pytest.fixture
def visit(course, serve, browser_page):
    server = serve(course)
    browser_page.goto(server.link)

    def load(path):
        browser_page.goto(server.url + path, wait_until="networkidle")
        return browser_page

    return load


def held(course):
    return {student for student, each in course.statuses().items() if each.held}


def test_one_hold_ends_for_the_ticked_students_alone(course, visit):
    page = visit("/holds/hw")
    assert page.locator("h2").all_inner_texts() == [
        "A library is missing",
        "The work cannot be read",
    ]
    hold = page.locator("form", has_text="2 students need `lacking`")
    hold.get_by_label("Include bo").press("Space")
    page.once("dialog", lambda question: question.dismiss())
    hold.get_by_role("button", name="Accept").press("Enter")
    page.once("dialog", lambda question: question.accept())
    hold.get_by_role("button", name="full marks").press("Enter")
    page.get_by_text("The hold has ended for 1 student").wait_for()
    assert held(course) == {"bo", "cy", "di"}
    assert course.statuses()[ODD].score == 5


def test_every_link_on_the_weeks_pages_leads_somewhere(visit):
    for path in ("/", "/assignment/hw", "/holds/hw", "/report/hw", "/assignment/hw/student/di"):
        page = visit(path)
        for url in set(page.locator("main a").evaluate_all("all => all.map(a => a.href)")):
            assert page.request.get(url).ok, url


def test_a_hold_that_another_has_ended_is_not_ended_again(course, serve, visit):
    key = (
        visit("/holds/hw")
        .locator("form", has_text="`missing`")
        .locator("[name=hold]")
        .input_value()
    )
    client, form = serve(course).client("Ada"), {"hold": key, "holder": ["cy", "bo"]}
    assert client.post("/holds/hw", data=form | {"action": "accept"}).ok
    assert client.post("/holds/hw", data=form | {"action": "full-marks"}).status_code == 409
    assert held(course) == {ODD, "bo", "di"}
    assert course.statuses()["cy"].score == 3


def test_an_extension_and_an_excusal_are_given_and_taken_back(course, visit):
    page = visit("/assignment/hw")
    page.get_by_role("link", name="late", exact=True).press("Enter")
    page.get_by_label("New deadline").fill("2027-03-05T09:00")
    for button, score in (("Extend", 2), ("Take it back", 1.6), ("Excuse", None), ("again", 1.6)):
        with page.expect_navigation():
            page.get_by_role("button", name=button).press("Enter")
        assert course.statuses()["late"].score_so_far == score


def test_an_excused_student_leaves_the_holds_and_the_report(course, serve):
    client = serve(course).client()
    client.post("/assignment/hw/student/di", data={"action": "excuse", "reason": "Ill"})
    assert "cannot be read" not in client.get("/holds/hw").text
    assert "1 excused" in words(client.get("/report/hw").text)
    assert "1 excused" in words(client.get("/assignment/hw/summary").text)
    for student in ("nobody", "..%2Fsubmitted%2Fbo"):
        assert client.get(f"/assignment/hw/student/{student}").status_code == 404


def test_the_report_leads_to_the_students_and_can_be_saved(course, serve, visit, browser_page):
    link = visit("/report/hw").locator(".wrong-answer", has_text="onerror").get_by_role("link")
    link.press("Enter")
    browser_page.get_by_role("heading", name="late").wait_for()
    saved = serve(course).client().get("/report/hw?download=1")
    assert "attachment" in saved.headers["Content-Disposition"] and "popover" in saved.text


def test_students_text_stays_text_and_a_phone_never_scrolls_sideways(visit, browser_page):
    browser_page.set_viewport_size({"width": 360, "height": 740})
    student = f"/assignment/hw/student/{quote(ODD)}"
    for path in ("/assignment/hw", "/holds/hw", "/report/hw", student):
        page = visit(path)
        assert ODD in page.inner_text("main"), path
        assert page.locator("main img").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
