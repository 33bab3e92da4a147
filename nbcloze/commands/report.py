"""`nbcloze report`: how the class did, and what to teach again."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from nbcloze.analysis.equality import code_key, is_same_code
from nbcloze.course.assignment import Assignment
from nbcloze.course.feedback import outcome_of, update_feedback
from nbcloze.course.folder import Course
from nbcloze.course.output_paths import check_target
from nbcloze.course.status import StudentStatus, statuses
from nbcloze.files import write_whole
from nbcloze.master.blanks import BLANK, Gap
from nbcloze.master.model import Master, MasterCell
from nbcloze.progress import SILENT, Progress
from nbcloze.render.model import (
    AnswerGroup,
    AssignmentReport,
    BlankSummary,
    Outcome,
    PartSummary,
    StudentRow,
    combined,
)
from nbcloze.render.report import render_report
from nbcloze.submission.blank_answers import blanks_of, recognise

_REWRITTEN = "(the line was rewritten)"


def write_report(
    course: Course, assignments: Sequence[Assignment], to: Path, progress: Progress = SILENT
) -> None:
    check_target(course, to)
    with course.locked(progress.say):
        reports = [_report(each, to.resolve().parent, progress) for each in assignments]
    write_whole(to, render_report(course.name, reports))


def _report(assignment: Assignment, base: Path, progress: Progress) -> AssignmentReport:
    class_ = statuses(assignment)
    update_feedback(class_, progress)  # the report links to the pages
    marked = [each for each in class_ if each.is_current and not each.held]
    masters = assignment.masters
    return AssignmentReport(
        name=assignment.name,
        points=sum(cell.points or 0 for master in masters for cell in master.with_points),
        students=[_row(each, base) for each in class_],
        parts=[part for master in masters for part in _parts(master, marked, len(masters) > 1)],
        blanks=[blank for master in masters for blank in _blanks(master, marked)],
    )


def _row(status: StudentStatus, base: Path) -> StudentRow:
    folder = status.assignment.folder("feedback", status.student.id)
    place = Path(os.path.relpath(folder, base)).as_posix()
    pages = status.structure.notebooks if status.is_current else ()
    return StudentRow(
        id=status.student.id,
        name=status.student.name,
        state=status.state,
        score=status.score if status.is_current else None,
        attention=[*status.attention, *status.repairs],
        pages={name: quote(f"{place}/{name}.html") for name in pages},
    )


def _parts(master: Master, marked: Sequence[StudentStatus], named: bool) -> Iterator[PartSummary]:
    for group in master.score_groups:
        name = f"{master.name}: {group.name}" if named else group.name
        # Apart, or a written answer would hide the tests' results until staff have marked it.
        for title, manual in ((name, False), (f"{name} (marked by staff)", True)):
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
        yield BlankSummary(master.score_group_of(slot), _line(slot, gap), answers)


def _group(gap: Gap, members: list[tuple[str, bool]]) -> AnswerGroup:
    text = Counter(typed for typed, _ in members).most_common(1)[0][0]
    known = recognise(gap, text)
    is_solution = is_same_code(text, gap.solution)
    verdict = "right" if is_solution or (known and known.right) else "wrong" if known else ""
    full_marks = sum(passed for _, passed in members)
    return AnswerGroup("" if text == BLANK else text, len(members), full_marks, verdict)


def _line(slot: MasterCell, gap: Gap) -> str:
    """With only this blank left open."""
    assert slot.cloze
    line = next(line for line in slot.cloze.lines if gap in line)
    pieces = (p if isinstance(p, str) else BLANK if p is gap else p.solution for p in line)
    return "".join(pieces).strip()
