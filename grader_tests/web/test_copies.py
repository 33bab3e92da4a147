import shutil

import pytest

from grader_tests.courses import Workspace, answer, block, check, code, hidden, text, written
from nbcloze import limits
from nbcloze.commands.copies import compare
from nbcloze.copying.clues import Kind

BLANKS = "\n".join(f"v{n} = {n}  # BLANK: {n}" for n in (7, 8, 9))
LONG_WAY = "int(round(sum([x / 2 for x in range(0, 100) if x == {} * 2]) + len(str('')) * 3 - 0))"
OWN_CODE = """\
def median(values):
    pile = [v for v in values if v is not None]
    while len(pile) > 2:
        pile.remove(max(pile))
        pile.remove(min(pile))
    tally, steps = 0.0, 0
    for v in reversed(pile):
        tally, steps = tally + v, steps + 1
    if steps == 0 or tally != tally:
        raise ValueError(len(values) - steps)
    return tally / max(steps, 1)"""
ESSAY = (
    "My aunt weighs her goats each Sunday, and one of them is <b onclick=x>so fat that the mean "
    "says little about the herd, whereas the goat in the middle of the queue does not care at all "
    "how heavy its greedy cousin has become. 1 < 2 <img src=x onerror=window.ran=1"
)
OLD_TEXT = " ".join(f"instruction{n}" for n in range(60))


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("copies") / "course")
    cells = [
        answer("blanks", block(BLANKS)),
        check("blanks_test", hidden("assert (v7, v8, v9) == (7, 8, 9)")),
        answer("median", block("from statistics import median")),
        check("median_test", hidden("assert median([1, 5, 2]) == 2")),
        written("why"),
    ]
    space.write_master([text(OLD_TEXT), *cells])
    works = {"old-release": [space.work(), space.work()]}
    space.write_master([text("New instructions."), *cells])

    def filled(form):
        return "\n".join(f"v{n} = {form.format(n)}" for n in (7, 8, 9))

    def with_cell(cell_id, source="print(v7)"):
        work = space.work()
        work["cells"].append(code(source) | {"id": cell_id})
        return work

    renamed = OWN_CODE.replace("pile", "rest").replace("tally", "t").replace("steps", "count")
    works |= {
        "code": [space.work(median=OWN_CODE), space.work(median=f"# Mine\n{renamed}")],
        "prose": [space.work(why=ESSAY), space.work(why=f"Well. {ESSAY.upper()}")],
        "mistake": [space.work(blanks=filled("-{} * 13"))] * 2,
        "id": [with_cell("9f3c2ab7"), with_cell("9f3c2ab7", "print(v8)")],
        "counted-id": [with_cell("5e1f0471"), with_cell("5e1f0471", "import math")],
        "fixed-id": [with_cell("initial_id")] * 2,
        "right-blanks": [space.work(blanks=filled(LONG_WAY))] * 2,
    }
    for name, both in works.items():
        for number, work in enumerate(both, 1):
            space.submit(f"{name}-{number}", work)
    space.submit("unreadable", "{")
    space.grade()
    return space


def test_each_kind_of_evidence_finds_its_pair_and_nothing_else_is_listed(course):
    scores = {student: each.score for student, each in course.statuses().items()}
    comparison = compare(course.assignment())
    assert {pair.students: pair.kinds for pair in comparison.ranking.pairs} == {
        ("code-1", "code-2"): [Kind.CODE],
        ("prose-1", "prose-2"): [Kind.PROSE],
        ("mistake-1", "mistake-2"): [Kind.MISTAKE],
        ("id-1", "id-2"): [Kind.CELL_ID],
    }
    assert comparison.left_out == ["unreadable"]
    assert {student: each.score for student, each in course.statuses().items()} == scores


def test_a_student_whose_text_is_past_the_limit_is_named(course, monkeypatch):
    monkeypatch.setattr(limits, "COPIES_TEXT", len(OWN_CODE))
    assert {"code-1", "code-2"} <= {*compare(course.assignment()).cut_short}


def test_the_page_compares_the_class_and_shows_a_pair_side_by_side(course, serve, browser_page):
    server, page = serve(course), browser_page
    page.goto(server.link)
    page.goto(f"{server.url}/copies/hw")
    with page.expect_navigation():
        page.get_by_role("button", name="Compare").press("Enter")
    page.locator("button:enabled", has_text="Compare again").wait_for(timeout=120_000)
    page.get_by_role("link", name="prose-1 and prose-2").press("Enter")
    page.locator("pre mark").first.wait_for()
    left, right = page.locator("pre mark").all_inner_texts()
    assert left.upper() == right and left.startswith("My aunt") and "<img" in left
    assert page.locator("main img").count() == 0
    assert server.client().get("/copies/hw/code-1/prose-2").status_code == 404

    late = course.submit("late", course.work())
    page.goto(f"{server.url}/copies/hw")
    assert page.get_by_text("Work has come in or changed since").is_visible()
    shutil.rmtree(late.parent.parent)
