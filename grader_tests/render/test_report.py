from grader_tests.render.samples import assignment, student, words
from nbcloze.render.model import Outcome
from nbcloze.render.report import render_report
from nbcloze.render.report_model import AnswerGroup, BlankSummary, PartSummary


def report(*students, **changes):
    return render_report("Demo course", [assignment(*students, **changes)])


def test_absent_students_are_counted_but_not_averaged():
    text = words(report(student(0), student(8), student(10), student(state="absent")))
    assert "3 graded 0 awaiting marks 0 out of date 0 held 1 absent" in text
    assert "Mean 6 · median 8 · from 3 final scores" in text
    assert "So far" not in text


def test_scores_that_may_change_are_flagged():
    text = words(report(student(9), student(4, "awaiting marks")))
    assert "So far: Mean 6.5 · median 6.5 · from 2 scores, of which 1 may still change" in text
    assert "Mean 9 · median 9 · from 1 final score" in text
    assert "4 so far" in text


def test_the_distribution_holds_every_score_including_the_edges():
    html = report(*map(student, [-1, 0, 0.7 * 3 + 0.9, 10, 12]))
    assert "lowest to highest: 2, 0, 0, 1, 0, 0, 0, 0, 0, 2" in html


def test_an_empty_course_class_or_total_still_renders():
    assert "no assignments" in render_report("Demo course", [])
    assert "Nobody has a score yet" in report(parts=[PartSummary("Split", {})])
    assert "Mean 0" in words(report(student(0), points=0))


def test_a_pass_rate_leaves_out_work_awaiting_marking():
    part = PartSummary("Essay", {Outcome.PASSED: 3, Outcome.WRONG: 1, Outcome.AWAITING: 6})
    text = words(report(student(), parts=[part]))
    assert "Essay 75% passed so far ✓ Passed 3 ✗ Wrong 1 … Awaiting marking 6" in text


def test_everyone_who_needs_attention_is_listed_with_the_reason():
    text = words(report(*(student(attention=[f"Reason {n}."]) for n in range(25))))
    listed = text.partition("Nobody has a score")[0]
    assert all(listed.count(f"Reason {n}.") == 1 for n in range(25))


def test_the_lowest_scores_need_attention_and_an_unmarked_answer_counts_against_nobody():
    class_ = [
        student(4, id="a", name="Low"),
        student(0, id="b", name="Zero"),
        student(4, "awaiting marks", id="c", name="Unmarked", out_of=5),
        student(state="absent", id="d", name="Away"),
        student(state="excused", id="e", name="Ill", attention=["excused"]),
    ]
    listed = words(report(*class_)).partition("that are decided ")[2].partition(" Scores")[0]
    assert listed == "Zero 0 of 10 Low 4 of 10 Handed nothing in 1 student Away"


def test_answers_are_counted_and_the_rare_ones_folded():
    common = [AnswerGroup("X_test", 31, 30, "right"), AnswerGroup("", 4, 0)]
    rare = [AnswerGroup(f"X[{n}]", 1, 0) for n in range(10)]
    html = report(student(), blanks=[BlankSummary("Split", "a < f(___)", common + rare)])
    shown, folded = words(html).partition("7 rarer answers")[::2]
    assert "a < f(___) X_test: 31 students known right · 30 with full marks" in shown
    assert "left blank: 4 students" in shown
    assert folded.startswith(", from 7 students X[3]: 1 student ")
