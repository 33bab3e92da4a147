"""The marking desk in Chromium, by keyboard."""

import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from grader_tests.marking import LEAKS, ODD_ID, TRUST, Marking
from grader_tests.waiting import eventually

expect.set_options(timeout=60_000)
WHY = "/mark/hw/hw/why"


@pytest.fixture
def server(class_, serve):
    return serve(class_)


@pytest.fixture
def why(class_):
    return Marking(class_)


@pytest.fixture
def sit(chromium):
    """`sit(link, student)` signs a new browser in, and opens the desk."""
    errors = []
    with ExitStack() as stack:

        def open_desk(link, student="", **options):
            page = stack.enter_context(chromium.new_context(**options)).new_page()
            page.on("pageerror", lambda error: errors.append(error))
            page.on("dialog", lambda dialog: dialog.accept())
            page.goto(link)
            query = page.evaluate("student => new URLSearchParams({student}) + ''", student)
            page.goto(f"{page.url.rstrip('/')}{WHY}?{query}")
            return settled(page)

        yield open_desk
    assert errors == []


def settled(page):
    page.wait_for_selector("#desk[aria-busy=false]:not(:has(#saved.saving))")
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settled(page)


def test_each_answer_takes_two_keys(server, sit, why):
    page = sit(server.link_for("Ada"))
    for text in ("Why must the scaler", "leaks into training", "Accept peeking.", "2 of 12 marked"):
        expect(page.locator("#desk")).to_contain_text(text)
    for _ in range(8):
        press(page, "1", "n")
    expect(page.locator("#work")).to_contain_text("Every answer has a score")
    expect(page.locator("#count")).to_have_text("12 of 12 marked")
    assert {why.stored(each) for each in ("ann", "bob", "cat", "dan")} == {
        (3, False, f"- {LEAKS} (+3)")
    }
    assert why.history("cat")[0][:2] == ("mark", "Ada")
    press(page, "ArrowRight")
    expect(page.locator("#work")).to_contain_text("Answer 1 of 9")
    press(page, "n")
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile("/style"))


def test_the_other_keys(server, sit, why):
    page = sit(server.link, "ann")
    press(page, "?")
    expect(page.get_by_role("dialog")).to_contain_text("Next unmarked answer")
    press(page, "f", "Escape")
    assert why.stored("ann")[0] is None
    press(page, "f")
    assert why.stored("ann")[0] == 5
    press(page, "x", "p")
    page.keyboard.type("7")
    press(page, "Enter", "n")
    expect(page.locator("#problem")).to_have_text("A score must be a number from 0 to 5.")
    press(page, "p")
    page.keyboard.type("2,5")
    press(page, "Enter", "c")
    page.keyboard.type("fn 10u")
    press(page, "Escape", "a")
    page.keyboard.type("1")
    press(page, "Tab")
    assert why.stored("ann") == (2.5, False, "fn 10u")
    page.keyboard.type("Nicely put.\n")
    expect(page.locator("#points")).to_have_value("1")
    press(page, "n", "ArrowLeft")
    assert why.stored("ann") == (1, False, "- Nicely put. (+1)\n\nfn 10u")

    expect(page.locator(".student-name")).to_have_text("ann")
    press(page, "h")
    page.reload()
    expect(settled(page).locator(".student-name")).to_be_hidden()
    assert "ann" not in page.url
    press(page, "n", "u")
    expect(page.locator("#said")).to_have_text("Undone for 1 answer.")
    expect(page.locator("#points")).to_have_value("2.5")


def test_equal_answers_can_be_left_out_and_a_mark_repeated(server, sit, why):
    page = sit(server.link, "bob")
    press(page, "d", "1", "e", "2")
    assert [why.stored(each)[0] for each in ("bob", "cat", "dan")] == [5, 3, None]
    press(page, "n", "s")
    expect(page.locator("#work")).to_contain_text("another mark got 3 or 5")
    assert why.stored("dan")[0] == 5


def test_a_key_that_is_pressed_before_the_next_answer_shows_marks_nothing(server, sit, why):
    page, held = sit(server.link, "ann"), []
    page.route("**/save", lambda route: held.append(route))
    page.keyboard.type("1n")
    eventually(lambda: page.title() and held)  # Playwright runs handlers only while it is called
    page.keyboard.press("2")
    held[0].continue_()
    settled(page)
    assert (why.stored("ann")[0], why.question.progress().unmarked) == (3, 9)


def test_two_staff_get_different_answers_and_see_each_others_marks(server, sit, why):
    ada, bo = sit(server.link_for("Ada")), sit(server.link_for("Bo"))
    assert ada.url != bo.url
    bo.goto(ada.url)
    expect(settled(bo).locator("#work")).to_contain_text("Ada has this answer open")
    press(bo, "1")
    press(ada, "2", "n")
    expect(ada.locator("#conflict")).to_contain_text(re.compile(f"by Bo.*{TRUST}", re.S))
    expect(ada.locator("#points")).to_have_value("3")
    press(ada, "Tab", "Tab", "Enter")
    student = ada.locator(".student-name").inner_text()
    assert [entry[1:3] for entry in why.history(student)] == [("Ada", 2), ("Bo", 3)]
    press(bo, "0", "Tab", "Enter")
    expect(bo.locator("#points")).to_have_value("2")
    assert why.stored(student)[0] == 2


def test_typed_text_survives_a_reload_and_a_dropped_connection(server, sit, why):
    page = sit(server.link, "ann")
    page.route("**/save", lambda route: route.abort())
    press(page, "a")
    page.keyboard.type("-1")
    press(page, "Escape", "1", "c")
    page.keyboard.type("Half a thought")
    press(page, "Escape", "n")
    expect(page.locator("#saved")).to_have_text("Not saved")
    page.goto(server.url + WHY)
    expect(page.locator("#remark")).to_have_value("Half a thought")
    expect(page.get_by_label("Points of a new")).to_have_value("-1")
    page.unroute("**/save")
    expect(page.locator("#saved")).to_have_text("Saved")
    assert why.stored("ann") == (3, False, f"- {LEAKS} (+3)\n\nHalf a thought")


def test_a_killed_server_loses_neither_a_saved_mark_nor_typed_text(class_, sit, why):
    with ExitStack() as stack:

        def start(port):
            process = stack.enter_context(class_.start("nbcloze", "serve", "--port", port))
            stack.callback(process.kill)
            return process, next(line.strip() for line in process.stdout if "http://" in line)

        first, link = start(0)
        page = sit(link, "ann")
        press(page, "1")
        first.kill()
        first.wait()
        assert why.stored("ann")[0] == 3
        press(page, "c")
        page.keyboard.type("Still here")
        press(page, "Escape")
        expect(page.locator("#problem")).to_contain_text("cannot be reached")
        start(re.search(r"127\.0\.0\.1:(\d+)", link)[1])
        expect(page.locator("#saved")).to_have_text("Saved")
        assert why.stored("ann")[2].endswith("Still here")


def test_the_rubric_is_changed_by_keyboard(server, sit, why):
    page = sit(server.link, "bob")
    press(page, "1")
    page.keyboard.press("r")
    page.get_by_label("Text of item 2").fill("Not sent yet.")
    page.get_by_label("Points of item 1").fill("2,5")
    page.keyboard.press("Enter")
    expect(page.locator("#stored")).to_contain_text("3 answers changed")
    expect(page.get_by_label("Text of item 2")).to_have_value("Not sent yet.")
    expect(page.get_by_label("Points of item 1")).to_have_value("+2.5")
    page.keyboard.press("Escape")
    expect(page.locator("#points")).to_have_value("2.5")
    assert why.stored("dan")[0] == 2.5


@pytest.mark.parametrize(("scheme", "width"), [("light", 360), ("dark", 360), ("dark", 1280)])
def test_every_page_fits_the_screen_and_students_html_stays_inert(server, sit, scheme, width):
    options = {"color_scheme": scheme, "viewport": {"width": width, "height": 700}}
    page = sit(server.link, ODD_ID, bypass_csp=True, **options)
    expect(page.locator("#work .student-name")).to_have_text(ODD_ID)
    expect(page.locator("#work .desk-answer")).to_contain_text("end")
    expect(page.get_by_role("button", name="Next")).to_be_in_viewport()
    whole = page.get_by_text("Whole submission", exact=True).get_attribute("href").split("#")[0]
    paths = ["/mark/hw", f"{WHY}/answers", f"{WHY}/rubric", "/staff", whole, f"{whole}/saved"]
    for path in (None, *paths):
        assert not path or page.goto(server.url + path).ok
        assert page.evaluate("window.ran") is None
        assert page.locator("main :is(script, svg, [onerror], [href^=javascript])").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (int(re.search(r"\d+", paper)[0]) < 128) == (scheme == "dark")
