"""Marking in Chromium: the desk against formgrader, and in a class of 2,000.

The times hold no reading or thinking: a script presses each key as soon as the page is ready for
it. The answers in answers.txt are made up.
"""

import json
import random
import shutil
import sqlite3
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.courses import make_course
from benchmarks.timing import BIN, run
from grader_tests.browser import launch
from grader_tests.courses import cell_of
from grader_tests.nbgrader_plugin.lab import jupyter_lab

ANSWERS = Path(__file__).with_name("answers.txt").read_text().splitlines()
QUESTION = "svm_written"
_OFFLINE = ("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")

# Resolves to the milliseconds from the next press of n until another answer has been painted.
_WATCH_NEXT = """() => { window.next = new Promise((resolve) => {
  let pressed;
  addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
  new MutationObserver((_, observer) => {
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - pressed)));
  }).observe(document.getElementById("desk"), { attributeFilter: ["data-answer"] });
}) }"""


def against_formgrader(folder: Path) -> Iterator[str]:
    course = _graded_class(folder / "ours", ANSWERS)
    twin = shutil.copytree(course, folder / "formgrader")
    with _desk(course) as (page, _):
        started = time.monotonic()
        keys, _ = _mark_at_the_desk(page, len(ANSWERS))
        ours = time.monotonic() - started
    theirs = _mark_in_formgrader(twin, folder)
    if (_marked(course), _marked(twin)) != (len(ANSWERS), len(ANSWERS)):
        raise RuntimeError("Neither side may be quick because it stored no mark")
    yield f"Keystrokes for an answer: {keys / len(ANSWERS):g} (target: 2)"
    times = f"nbcloze {ours:.1f} s, formgrader {theirs:.1f} s, {theirs / ours:.1f}x"
    yield f"{len(ANSWERS)} different answers: {times} (target: 10x)"


def large_class(folder: Path, students: int = 2000, marked: int = 200) -> Iterator[str]:
    chance = random.Random(0)
    answers = [" ".join(chance.sample(ANSWERS, 3)) for _ in range(students)]
    course = _graded_class(folder / "large", answers)
    yield from time_next_answer(course, students, marked)


def time_next_answer(course: Path, students: int, marked: int) -> Iterator[str]:
    with _desk(course) as (page, opening):
        _, waits = _mark_at_the_desk(page, marked)
    yield f"{students}: the first answer, after reading and sorting all: {opening:.1f} s"
    median, high = statistics.median(waits), statistics.quantiles(waits, n=20)[-1]
    waited = f"median {median:.0f} ms, 95th percentile {high:.0f} ms (target: 100)"
    yield f"{students}: the next answer, with the saving of the last: {waited}"


def _graded_class(root: Path, answers: list[str]) -> Path:
    """Penguin homeworks that differ only in one written answer."""
    course = make_course(root, "penguins", 1)
    (sample,) = course.glob("submitted/*/penguins/penguins.ipynb")
    notebook = json.loads(sample.read_text())
    shutil.rmtree(course / "submitted")
    for number, answer in enumerate(answers):
        cell_of(notebook, QUESTION)["source"] = answer
        path = course / f"submitted/demo-{number:04}/penguins/penguins.ipynb"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(notebook))
    run(course, "nbcloze grade")
    return course


@contextmanager
def _browser() -> Iterator[Page]:
    with sync_playwright() as playwright, closing(launch(playwright, *_OFFLINE)) as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(120_000)
        yield page


@contextmanager
def _desk(course: Path) -> Iterator[tuple[Page, float]]:
    """The desk at the first answer, with a rubric item, and how long that took to open."""
    command = [BIN / "nbcloze", "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=course, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next(line.strip() for line in server.stdout if "http://" in line)
            with _browser() as page:
                page.goto(link)
                desk = f"{page.url}mark/penguins/penguins/{QUESTION}"
                page.goto(f"{desk}/rubric")
                page.get_by_label("Points of a new item").fill("1")
                page.get_by_label("Text of a new item").fill("Names the leak.")
                page.get_by_role("button", name="Add").click()
                page.wait_for_selector("#stored")
                started = time.monotonic()
                page.goto(desk)
                page.wait_for_selector("#desk[aria-busy=false]")
                yield page, time.monotonic() - started
        finally:
            server.terminate()


def _mark_at_the_desk(page: Page, count: int) -> tuple[int, list[float]]:
    """The keys that the page received, and the wait for each next answer."""
    page.evaluate("window.keys = 0; addEventListener('keydown', () => window.keys++)")
    waits = []
    for _ in range(count):
        page.evaluate(_WATCH_NEXT)
        page.keyboard.type("1n")
        waits.append(page.evaluate("window.next"))
    return page.evaluate("window.keys"), waits


def _mark_in_formgrader(course: Path, private: Path) -> float:
    """Its quickest way: straight to the box with no scrolling, and Ctrl-. for the next student."""
    with closing(sqlite3.connect(course / "gradebook.db")) as book:
        (first,) = book.execute("SELECT min(id) FROM submitted_notebook").fetchone()
    with jupyter_lab(course, private) as lab, _browser() as page:
        lab.sign_in(page)
        page.context.unroute_all()  # routing switches the browser's cache off
        ready = "window.formgrader?.grades?.loaded"
        page.goto(f"{lab.address}/formgrader/submissions/{first}/")
        page.wait_for_function(ready)
        started = time.monotonic()
        for left in reversed(range(len(ANSWERS))):
            page.focus(f"#{QUESTION}")
            page.keyboard.type("1")
            with page.expect_navigation(wait_until="commit"):
                page.keyboard.press("Control+.")
            if left:
                page.wait_for_function(ready)
        return time.monotonic() - started


def _marked(course: Path) -> int:
    with closing(sqlite3.connect(course / "gradebook.db")) as book:
        return book.execute("SELECT count(*) FROM grade WHERE manual_score = 1").fetchone()[0]
