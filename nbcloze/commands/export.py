"""`nbcloze export`: grades or feedback, in a file that the LMS or a spreadsheet takes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from nbcloze.course.assignment import Assignment
from nbcloze.course.feedback import update_feedback
from nbcloze.course.output_paths import check_target
from nbcloze.course.status import statuses
from nbcloze.errors import NbclozeError
from nbcloze.files import replacing_file, write_whole
from nbcloze.lms.enrolment import (
    WHOLE_COURSE,
    check_worksheet,
    recall_roster,
    remember_roster,
)
from nbcloze.lms.exports import gradebooks
from nbcloze.lms.exports.columns import choose_column
from nbcloze.lms.exports.feedback_zip import Content, feedback_files, write_zip
from nbcloze.lms.exports.moodle import fill_worksheet
from nbcloze.lms.exports.table import question_table
from nbcloze.lms.exports.totals import Exported
from nbcloze.lms.identities import Register
from nbcloze.lms.people import Lms
from nbcloze.lms.receipts import read_receipts
from nbcloze.lms.rosters import Roster, read_roster
from nbcloze.lms.sheets import Sheet
from nbcloze.lms.teams import spellings_of
from nbcloze.progress import SILENT, Progress

Format = Literal["csv", "canvas", "moodle", "blackboard", "brightspace", "feedback"]

_LMS_OF = {
    "canvas": Lms.CANVAS,
    "moodle": Lms.MOODLE,
    "blackboard": Lms.BLACKBOARD,
    "brightspace": Lms.BRIGHTSPACE,
}
_WHERE_THE_GRADEBOOK_IS = {
    Lms.CANVAS: "Grades and then Export",
    Lms.BLACKBOARD: "the Grade Center, Work Offline and then Download",
    Lms.BRIGHTSPACE: "Grades and then Export, with the points grade",
}


def export(
    assignments: Sequence[Assignment],
    format_: Format,
    to: Path,
    *,
    roster_file: Path | None = None,
    column: str | None = None,
    scale: bool | None = None,
    progress: Progress = SILENT,
) -> Exported:
    """`column` is a title in the LMS. `scale` is needed only if the LMS has another maximum."""
    course, lms, report = assignments[0].course, _LMS_OF.get(format_), Exported()
    check_target(course, to, roster=roster_file)
    roster = read_roster(roster_file) if roster_file else None
    if roster and lms and roster.lms is not lms:
        raise NbclozeError(
            f"{roster_file} is not from {lms}, or has no column of grades. Download it there."
        )
    if lms is Lms.MOODLE or column or (roster and roster.lms is Lms.MOODLE):
        _need_one(assignments)
    with course.locked(progress.say):
        if roster:
            for assignment in assignments:
                _enrol(assignment, roster, report)
        if format_ == "feedback":
            with replacing_file(to) as partial:
                write_zip(partial, _feedback(assignments, report, progress))
            return report
        if lms is Lms.MOODLE:
            sheets = {to: _worksheet(assignments[0], scale, report)}
        elif lms:
            columns = {a.name: _column(a, lms, column, scale, report) for a in assignments}
            sheets = _gradebooks(lms, columns, to, report)
        else:
            sheets = {to: question_table([s for a in assignments for s in statuses(a)], report)}
        for path in sheets:
            check_target(course, path, roster=roster_file)
        for path, sheet in sheets.items():
            write_whole(path, _encoded(sheet, lms, path))
    return report


def _encoded(sheet: Sheet, lms: Lms | None, path: Path) -> bytes:
    if lms is Lms.BLACKBOARD and path.suffix.lower() == ".xls":  # as it writes such a file itself
        return replace(sheet, separator="\t").text().encode("utf-16", errors="replace")
    wants_bom = lms not in (Lms.CANVAS, Lms.BRIGHTSPACE) and not sheet.text().isascii()
    return replace(sheet, bom=wants_bom).text().encode(errors="replace")  # or Excel garbles accents


def _need_one(assignments: Sequence[Assignment]) -> None:
    if len(assignments) > 1:
        names = ", ".join(each.name for each in assignments)
        raise NbclozeError(f"This export is for one assignment. Name one of {names}.")


def _enrol(assignment: Assignment, roster: Roster, report: Exported) -> None:
    book, register = assignment.course.gradebook, Register(assignment)
    with book.transaction() as session:
        receipts = read_receipts(session, assignment.name).values()
    roster = roster.with_groups_among([each.name for each in register.students.values()])
    people = roster.people.values()
    for group in register.take_out_groups(spellings_of({*roster.groups.values()} - {""}), people):
        report.notes.append(f"{group} is a group. Collect the download again with this --roster.")
    if not roster.groups:
        check_worksheet(roster, {each.participant for each in receipts} - {""}, assignment.name)
    matches = register.match(people)
    report.unfinished += matches.doubts.values()
    report.notes += matches.notes
    with book.transaction() as session:
        register.save(session)
        remember_roster(session, assignment.name, roster)


def _worksheet(assignment: Assignment, scale: bool | None, report: Exported) -> Sheet:
    with assignment.course.gradebook.transaction() as session:
        worksheet = recall_roster(session, assignment.name, Lms.MOODLE)
    if not worksheet:
        raise NbclozeError(
            f"Moodle takes back only its own sheet. On the grading page of {assignment.name}, "
            'choose "Download grading worksheet", and give that file with --roster.'
        )
    participants = {key: each.participant for key, each in Register(assignment).known.items()}
    return fill_worksheet(statuses(assignment), participants, worksheet, scale, report)


def _column(
    assignment: Assignment, lms: Lms, wanted: str | None, scale: bool | None, report: Exported
) -> gradebooks.Column:
    register = Register(assignment)
    with assignment.course.gradebook.transaction() as session:
        has_roster = recall_roster(session, WHOLE_COURSE, lms) is not None
        if not (register.canvas_users if lms is Lms.CANVAS else has_roster):
            raise NbclozeError(
                f"No student's row in {lms} is known. In {lms}, choose "
                f"{_WHERE_THE_GRADEBOOK_IS[lms]}, and give that file with --roster."
            )
        roster, title = choose_column(session, assignment, lms, wanted)
    class_ = statuses(assignment)
    if roster and lms is not Lms.CANVAS:
        rows = gradebooks.own_rows(roster, register.match(roster.people.values()).students, title)
    else:
        rows = gradebooks.canvas_rows(class_, register.canvas_users, roster, title)
    return gradebooks.fill_column(class_, lms, roster, title, rows, scale, report)


def _gradebooks(
    lms: Lms, columns: Mapping[str, gradebooks.Column], to: Path, report: Exported
) -> dict[Path, Sheet]:
    """No row may have a gap, so scores in rows that would have one go in a file for each column."""
    everything = list(columns.values())
    whole = gradebooks.in_every(everything)
    sheets = {to: gradebooks.gradebook(lms, everything, whole)}
    written = set(whole)
    for assignment, column in columns.items():
        if rest := [each for each in gradebooks.in_every([column]) if each not in written]:
            path = to.with_stem(f"{to.stem}-{assignment}")
            sheets[path] = gradebooks.gradebook(lms, [column], rest)
            report.steps.append(
                f"Import {path} too. It has {assignment} for the students who lack another "
                "final score, since an empty cell would erase a grade."
            )
    return sheets


def _feedback(
    assignments: Sequence[Assignment], report: Exported, progress: Progress
) -> dict[str, Content]:
    files: dict[str, Content] = {}
    for assignment in assignments:
        with assignment.course.gradebook.transaction() as session:
            receipts = read_receipts(session, assignment.name)
        if any(receipt.address for receipt in receipts.values()):
            _need_one(assignments)  # the LMS takes a zip on each assignment's own page
        class_ = statuses(assignment)
        update_feedback(class_, progress)  # staff may have marked since
        files.update(feedback_files(class_, receipts, report))
    if not files:
        advice = f" {report.unfinished[0]}." if report.unfinished else " Run `nbcloze grade` first."
        raise NbclozeError(f"There are no pages to hand back.{advice}")
    return files
