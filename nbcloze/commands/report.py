"""`nbcloze report`: how the class did, and what to teach again."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from nbcloze.analysis.equality import code_key, is_same_code
from nbcloze.course.assignment import Assignment
from nbcloze.course.feedback import outcome_of, update_feedback
from nbcloze.course.folder import Course
from nbcloze.course.output_paths import check_target
from nbcloze.course.status import StudentStatus, statuses
from nbcloze.course.wrong_answers import WrongAnswers, line_of
from nbcloze.files import write_whole
from nbcloze.master.blanks import BLANK, Gap
from nbcloze.master.model import Master, MasterCell
from nbcloze.progress import SILENT, Progress
from nbcloze.render.model import Outcome, combined
from nbcloze.render.report import render_report
from nbcloze.render.report_model import (
    AnswerGroup,
    AssignmentReport,
    BlankSummary,
    PartSummary,
    QuestionSummary,
    StudentRow,
)
from nbcloze.submission.blank_answers import blanks_of, recognise

_REWRITTEN = "(the line was rewritten)"
_BY_STAFF = "(marked by staff)"


def write_report(
    course: Course, assignments: Sequence[Assignment], to: Path, progress: Progress = SILENT
) -> None:
    check_target(course, to)
    reports = []
    with course.locked(progress.say):
        for assignment in assignments:
            class_ = statuses(assignment)
            update_feedback(class_, progress)  # the report says where the pages are
            reports.append(class_report(assignment, class_))
    write_whole(to, render_report(course.name, reports))


def class_report(assignment: Assignment, class_: Sequence[StudentStatus]) -> AssignmentReport:
    """Its scores are read from the same properties of a status as the export's."""
    marked = [each for each in class_ if each.is_current and each.score_so_far is not None]
    masters = assignment.masters
    return AssignmentReport(
        name=assignment.name,
        points=sum(cell.points or 0 for master in masters for cell in master.with_points),
        students=[_row(each) for each in class_],
        questions=[question for master in masters for question in _questions(master, class_)],
        parts=[part for master in masters for part in _parts(master, marked, len(masters) > 1)],
        blanks=[blank for master in masters for blank in _blanks(master, marked)],
    )


def _row(status: StudentStatus) -> StudentRow:
    folder = status.assignment.folder("feedback", status.student.id)
    feedback = os.path.relpath(folder, status.assignment.course.root)
    grades = status.marks.grades if status.marks else {}
    return StudentRow(
        id=status.student.id,
        name=status.student.name,
        state=status.state,
        score=status.score_so_far,
        out_of=sum(grades[place].points for place in status.question_scores),
        attention=status.attention,
        feedback=feedback if status.is_current else "",
    )


def _questions(master: Master, class_: Sequence[StudentStatus]) -> Iterator[QuestionSummary]:
    wrong_answers = WrongAnswers(master, class_)
    for cell in master.with_points:
        place = master.name, cell.grade_id
        scored = (each for each in class_ if place in each.question_scores)
        grades = (each.counted_marks.grades.get(place) for each in class_ if each.counted_marks)
        part = master.score_group_of(cell)
        yield QuestionSummary(
            column="/".join(place),
            title=f"{part} {_BY_STAFF}" if cell.is_manual else part,
            points=cell.points or 0,
            scores={each.student.id: each.question_scores[place] for each in scored},
            wrong_answers=wrong_answers.of(cell),
            undecided=sum(grade.undecided for grade in grades if grade),
        )


def _parts(master: Master, marked: Sequence[StudentStatus], named: bool) -> Iterator[PartSummary]:
    for group in master.score_groups:
        name = f"{master.name}: {group.name}" if named else group.name
        # Apart, or a written answer would hide the tests' results until staff have marked it.
        for title, manual in ((name, False), (f"{name} {_BY_STAFF}", True)):
            if cells := [cell for cell in group.marked if cell.is_manual == manual]:
                yield PartSummary(title, Counter(_outcome(each, master, cells) for each in marked))


def _outcome(status: StudentStatus, master: Master, cells: Sequence[MasterCell]) -> Outcome:
    return combined(outcome_of(status, (master.name, cell.grade_id)) for cell in cells)


def _blanks(master: Master, marked: Sequence[StudentStatus]) -> Iterator[BlankSummary]:
    for key, slot, gap in blanks_of(master):
        tests = master.tests_of(slot)
        groups = defaultdict(list)
        for each in marked:
            assert each.result
            typed = each.result.notebooks[master.name].blanks.get(key, _REWRITTEN)
            passed = _outcome(each, master, tests) is Outcome.PASSED
            groups[code_key(typed)].append((typed, passed))
        answers = [_group(gap, members) for members in groups.values()]
        answers.sort(key=lambda answer: -answer.students)
        yield BlankSummary(master.score_group_of(slot), line_of(slot, gap), answers)


def _group(gap: Gap, members: list[tuple[str, bool]]) -> AnswerGroup:
    text = Counter(typed for typed, _ in members).most_common(1)[0][0]
    known = recognise(gap, text)
    is_solution = is_same_code(text, gap.solution)
    verdict = "right" if is_solution or (known and known.right) else "wrong" if known else ""
    full_marks = sum(passed for _, passed in members)
    return AnswerGroup("" if text == BLANK else text, len(members), full_marks, verdict)
