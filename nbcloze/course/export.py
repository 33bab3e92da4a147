"""`nbcloze export`: grades or feedback, in a file that the LMS or a spreadsheet takes."""

import glob
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Literal

from nbcloze.course.feedback import update_feedback
from nbcloze.course.lms import canvas
from nbcloze.course.lms.enrolment import check_worksheet, recall_roster, remember_roster
from nbcloze.course.lms.identities import Register
from nbcloze.course.lms.moodle import fill_worksheet
from nbcloze.course.lms.pages import name_pages, write_zip
from nbcloze.course.lms.people import Lms
from nbcloze.course.lms.receipts import read_receipts
from nbcloze.course.lms.rosters import Roster, read_roster
from nbcloze.course.lms.sheets import Sheet
from nbcloze.course.lms.table import question_table
from nbcloze.course.lms.totals import Exported
from nbcloze.errors import NbclozeError
from nbcloze.files import replacing_file
from nbcloze.observer import SILENT, Observer
from nbcloze.records.assignment import Assignment
from nbcloze.records.course import Course
from nbcloze.records.settings import CONFIG_FILE
from nbcloze.records.standing import standings

Format = Literal["csv", "canvas", "moodle", "feedback"]

_SHEET_OF = {"canvas": Lms.CANVAS, "moodle": Lms.MOODLE}


def export(
    assignments: Sequence[Assignment],
    format_: Format,
    to: Path,
    *,
    roster_file: Path | None = None,
    column: str | None = None,
    scale: bool | None = None,
    observer: Observer = SILENT,
) -> Exported:
    """`column` is a title in Canvas. `scale` is needed only if the LMS has another maximum."""
    course, report = assignments[0].course, Exported()
    _check_target(course, to, roster_file)
    roster = read_roster(roster_file) if roster_file else None
    if roster and roster.lms is not _SHEET_OF.get(format_, roster.lms):
        raise NbclozeError(f"{roster_file} is not from {_SHEET_OF[format_]}. Download it there.")
    if format_ == "moodle" or column or (roster and roster.lms is Lms.MOODLE):
        _need_one(assignments)
    with course.locked(observer.say), replacing_file(to) as partial:
        if roster:
            for assignment in assignments:
                _enrol(assignment, roster, report)
        if format_ == "feedback":
            write_zip(partial, _pages(assignments, report, observer))
            return report
        if format_ == "moodle":
            sheet = _worksheet(assignments[0], scale, report)
        elif format_ == "canvas":
            sheet = _gradebook(assignments, column, scale, report)
        else:
            sheet = question_table([s for each in assignments for s in standings(each)], report)
            sheet = replace(sheet, bom=not sheet.text().isascii())  # or Excel garbles accents
        partial.write_bytes(sheet.text().encode(errors="replace"))
    return report


def _need_one(assignments: Sequence[Assignment]) -> None:
    if len(assignments) > 1:
        names = ", ".join(each.name for each in assignments)
        raise NbclozeError(f"This export is for one assignment. Name one of {names}.")


def _enrol(assignment: Assignment, roster: Roster, report: Exported) -> None:
    book, register = assignment.course.gradebook, Register(assignment)
    with book.transaction() as session:
        receipts = read_receipts(session, assignment.name).values()
    check_worksheet(roster, {each.participant for each in receipts} - {""}, assignment.name)
    matches = register.match(roster.people.values())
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
    return fill_worksheet(standings(assignment), participants, worksheet, scale, report)


def _gradebook(
    assignments: Sequence[Assignment], wanted: str | None, scale: bool | None, report: Exported
) -> Sheet:
    if not (users := Register(assignments[0]).users):
        raise NbclozeError(
            "No student's id in Canvas is known. In Canvas, choose Grades and then Export, and "
            "give that file with --roster."
        )
    columns = []
    for assignment in assignments:
        with assignment.course.gradebook.transaction() as session:
            roster, title = canvas.column_for(session, assignment, wanted)
        class_ = standings(assignment)
        columns.append(canvas.fill_column(class_, users, roster, title, scale, report))
    return canvas.gradebook(columns)


def _pages(
    assignments: Sequence[Assignment], report: Exported, observer: Observer
) -> dict[str, Path]:
    pages: dict[str, Path] = {}
    for assignment in assignments:
        with assignment.course.gradebook.transaction() as session:
            receipts = read_receipts(session, assignment.name)
        if any(receipt.address for receipt in receipts.values()):
            _need_one(assignments)  # the LMS takes a zip on each assignment's own page
        class_ = standings(assignment)
        update_feedback(class_, observer)  # staff may have marked since
        pages.update(name_pages(class_, receipts, report))
    if not pages:
        raise NbclozeError("There are no pages to hand back yet. Run `nbcloze grade` first.")
    return pages


def _check_target(course: Course, to: Path, roster_file: Path | None) -> None:
    if to.is_dir():
        raise NbclozeError(f"{to} is a folder. Give --to the name of a file.")
    database = course.root / course.directory.db_url.removeprefix("sqlite:///")
    files = (course.root / CONFIG_FILE, *([roster_file] if roster_file else []))
    patterns = [f"{glob.escape(str(database.resolve()))}*"]  # with its journal and its backups
    patterns += (glob.escape(str(file.resolve())) for file in files)
    for step in ("source", "submitted", "autograded", "attempts"):
        folder = course.folder(step, "<any>", "." if step == "source" else "<any>").resolve()
        patterns.append(f"{glob.escape(str(folder)).replace('<any>', '*')}/*")
    spellings = {str(to.resolve()), str(to.absolute())}
    if any(fnmatch(path.lower(), each.lower()) for path in spellings for each in patterns):
        raise NbclozeError(f"{to} is part of the course's records or the roster. Change --to.")
