import shutil

from grader_tests.courses import answer, block, check, hidden, text
from nbcloze.commands.report import write_report


def test_the_report_groups_answers_and_links_to_each_page(workspace, browser_page):
    blank = "half = min(1 / 2, 9)  # BLANK: 1 / 2\n# WRONG: 2\n# HINT: That is double."
    workspace.write_master(
        [
            text("# Halves\n<!-- nbcloze: part -->"),
            answer("half", block(blank)),
            check("half_test", hidden("assert half == 0.5")),
        ]
    )
    typed = {"a": "1/2", "b": "1 / 2", "c": "1/2", "d #1": "2", "e": "2", "f": "___"}
    for student, answer_text in typed.items():
        workspace.submit(student, workspace.work(half=f"half = min({answer_text}, 9)"))
    workspace.submit("g", "")
    workspace.grade()
    assignment = workspace.assignment()
    write_report(assignment.course, [assignment], workspace.root / "report.html")

    browser_page.goto((workspace.root / "report.html").as_uri())
    shown = " ".join(browser_page.inner_text("body").split())
    for group in ("1/2: 3 students", "2: 2 students", "Passed 3", "Wrong 2", "Not attempted 1"):
        assert group in shown
    assert "half = min(___, 9)" in shown
    assert "it is empty" in shown
    browser_page.locator("tr", has_text="d #1").locator("a").click()
    assert "That is double." in browser_page.inner_text("body")


def test_a_score_for_other_files_is_not_in_the_report(small, browser_page):
    for student in ("changed", "gone"):
        small.submit(student, small.work())
    small.grade()
    small.submit("changed", small.work(solved=False))
    shutil.rmtree(small.root / "submitted/gone")
    assignment = small.assignment()
    write_report(assignment.course, [assignment], small.root / "report.html")
    browser_page.goto((small.root / "report.html").as_uri())
    shown = " ".join(browser_page.inner_text("body").split())
    assert "Nobody has a score yet" in shown and "1 files gone" in shown
