from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from re import sub
from threading import Thread

import pytest

from grader_tests.render.samples import GIF, PNG, SVG, assignment, display, page, stream, student
from nbcloze.render.model import (
    Cell,
    CellScore,
    Outcome,
    PartScore,
)
from nbcloze.render.page import render_page
from nbcloze.render.report import render_report
from nbcloze.render.report_model import (
    AnswerGroup,
    BlankSummary,
    Mistake,
    PartSummary,
    QuestionSummary,
    WrongAnswer,
)
from nbcloze.results import Miss, Missed, MissKind


@pytest.fixture
def visit(browser_page, tmp_path):
    def load(html):
        path = tmp_path / "page.html"
        path.write_text(html, encoding="utf-8")
        browser_page.goto(path.as_uri())
        return browser_page

    return load


@pytest.fixture
def trap():
    """HTML that tries to run and to fetch, and the requests that reach our server from it."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}"
        html = (
            f'<script>window.ran = true</script><img src="{url}/img" onerror="window.ran = true">'
            f'<link rel="stylesheet" href="{url}/css"><style>@import "{url}/import";</style>'
            f'<svg onload="window.ran = true"><image href="{url}/svg"/></svg>'
            f'<table background="{url}/background"><tr><td>bait</td></tr></table>'
        )
        yield html, requests
        server.shutdown()


def page_full_of(text):
    rich = ("text/html", "text/markdown", "text/latex", "text/plain")
    outputs = [stream(text), *(display({mime: text}) for mime in rich)]
    outputs.append(display({"image/svg+xml": SVG.format(text)}))
    mark = CellScore(
        0,
        1,
        Outcome.AWAITING,
        [Miss(Missed.CHECK, MissKind.TEXT, (text,), label=text, hint=text)],
        by_staff=True,
    )
    cells = [
        Cell(kind, text, outputs, by_student=True, mark=mark, comment=text, notes=[text])
        for kind in ("code", "markdown", "raw")
    ]
    names = dict.fromkeys(("assignment", "notebook", "student", "penalty_reason"), text)
    parts = [PartScore(text, 0, 0, 1, Outcome.AWAITING, marked_alone=True)]
    return render_page(page(*cells, parts=parts, repairs=[text], penalty=1, **names))


def report_full_of(text):
    row = student(5, "awaiting marks", id=text, name=text, attention=[text], feedback=text)
    parts = [PartSummary(text, dict.fromkeys(Outcome, 400))]
    blanks = [BlankSummary(text, text, [AnswerGroup(text, 1, 0)])]
    mistakes = [Mistake(text, text, hint=text), Mistake(code=text, line=text)]
    wrong = [WrongAnswer(mistake, [text]) for mistake in mistakes]
    questions = [QuestionSummary(text, text, 1, {text: 0}, wrong)]
    report = assignment(row, name=text, questions=questions, parts=parts, blanks=blanks)
    return render_report(text, [report])


def without_policy(html):
    return sub(r'<meta http-equiv="Content-Security-Policy"[^>]*>', "", html)


@pytest.mark.parametrize("full_of", [page_full_of, report_full_of])
def test_nothing_runs_or_fetches_even_without_the_policy(visit, trap, full_of):
    html, requests = trap
    tab = visit(without_policy(full_of(html)))
    assert "bait" in tab.inner_text("main")
    assert tab.evaluate("window.ran") is None
    assert requests == []


def test_the_policy_alone_stops_what_would_otherwise_run_and_fetch(visit, trap):
    html, requests = trap
    unsanitised = render_page(page()).replace("<main>", f"<main>{html}")
    assert visit(unsanitised).evaluate("window.ran") is None
    assert requests == []
    assert visit(without_policy(unsanitised)).evaluate("window.ran")
    assert "/img" in requests


@pytest.mark.parametrize("full_of", [page_full_of, report_full_of])
def test_the_page_asks_for_nothing_and_its_own_styles_apply(browser_page, visit, full_of):
    urls = []
    browser_page.on("request", lambda request: urls.append(request.url))
    tab = visit(full_of("text"))
    assert urls == [tab.url]
    assert tab.evaluate("getComputedStyle(document.body).marginLeft") == "0px"


@pytest.mark.parametrize(
    "html",
    [
        "</div></section></article></main>out",
        "<li><div><section><li>a</li></section></div></li>out",
        "<table><tr><td><b><!--",
        "<math><mtext><table><mglyph><style></math></div>out",
        pytest.param("<div>" * 1000 + "deep", id="deep"),
    ],
)
def test_a_cell_cannot_reach_outside_its_box(visit, html):
    tab = visit(render_page(page(Cell("markdown", html), Cell("raw", "next"))))
    assert tab.text_content("#cell-0").strip() == tab.text_content("#cell-0 > .box").strip()
    assert tab.inner_text("main > article > #cell-1 > .box > pre") == "next"


def test_maths_and_images_are_drawn(visit):
    text = Cell("markdown", r"$\frac{a}{b}$ ![](attachment:a)", (), {"a": {"image/gif": GIF}})
    figures = [display({"image/png": PNG}), display({"image/svg+xml": SVG.format("")})]
    tab = visit(render_page(page(text, Cell("code", "plot()", figures))))
    above, below = (letter.bounding_box() for letter in tab.locator("mfrac mi").all())
    assert above["y"] + above["height"] <= below["y"]
    assert tab.evaluate("[...document.images].map(image => image.naturalWidth)") == [1, 1, 900]


def test_a_part_links_to_its_first_cell(visit):
    cells = [Cell("markdown", "First"), Cell("markdown", "Second")]
    tab = visit(render_page(page(*cells, parts=[PartScore("Scale", 1, 1, 1, Outcome.PASSED)])))
    table = tab.get_by_role("table", name="Your result in each part")
    table.get_by_role("link", name="Scale").click()
    assert tab.inner_text(":target") == "Second"


@pytest.mark.parametrize("full_of", [page_full_of, report_full_of])
@pytest.mark.parametrize(
    "text",
    ["W" * 300, f"${'x+' * 100}x$", f"<table><tr>{'<td>wide</td>' * 40}</tr></table>"],
    ids=["word", "formula", "table"],
)
def test_a_phone_never_scrolls_sideways(browser_page, visit, full_of, text):
    browser_page.set_viewport_size({"width": 360, "height": 740})
    assert visit(full_of(text)).evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize("width", [360, 1200])
def test_a_link_at_the_top_lands_on_the_miss_and_sentences_wrap(visit, browser_page, width):
    browser_page.set_viewport_size({"width": width, "height": 700})
    long = Cell("code", "x = 1\n" * 100, outputs=[stream("A printed sentence. " * 20)])
    mark = CellScore(0, 1, Outcome.WRONG, [Miss(Missed.CHECK, hint="Scale it.")], task="task 1")
    parts = [PartScore("SVM", 0, 0, 1, Outcome.WRONG, first_miss=1)]
    shown = visit(render_page(page(long, Cell("code", long.source, mark=mark), long, parts=parts)))
    for link in ("Task 1", "SVM"):
        shown.get_by_role("link", name=link).click()
        assert 0 < shown.locator("article >> text=Scale it.").bounding_box()["y"] < 700
    assert shown.locator(".output").first.evaluate("box => box.scrollWidth <= box.clientWidth")
