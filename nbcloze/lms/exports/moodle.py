"""The teacher's own Moodle worksheet, cut down to the rows for which there is a final score."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from nbcloze.course.status import StudentStatus
from nbcloze.errors import NbclozeError
from nbcloze.lms.exports.totals import Exported, scale_for, unlisted
from nbcloze.lms.people import Lms
from nbcloze.lms.rosters import Roster
from nbcloze.lms.sheets import Sheet, read_number, show_number

_UPDATE_NEWER = (
    '"Allow updating records that have been modified more recently in Moodle than in the '
    'spreadsheet"'
)
_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab"}  # that the upload form offers

AFTER_THE_GRADES = (
    'In Moodle, upload the grades first, then this with "Upload multiple feedback files in a zip". '
    f"Moodle skips grades that come after it, unless you tick {_UPDATE_NEWER}."
)


def fill_worksheet(
    class_: Sequence[StudentStatus],
    participants: Mapping[str, str],
    worksheet: Roster,
    scale: bool | None,
    report: Exported,
) -> Sheet:
    """`participants` holds Moodle's id for each student who has one."""
    shown = worksheet.cell(min(worksheet.people), "maximum")
    maximum, column = read_number(shown), worksheet.columns.get("grade")
    if column is None or maximum is None:
        raise NbclozeError(
            "The worksheet has no Grade and Maximum Grade. In Moodle, set the assignment's grade "
            "type to Point, then download the worksheet again."
        )
    factor = scale_for(class_, maximum, scale, report)
    by_participant = {participants.get(each.student.id): each for each in class_}
    header, rows, listed = worksheet.sheet.rows[worksheet.header], [], set()
    for row, person in worksheet.people.items():
        if not (each := by_participant.get(person.participant)):
            continue
        listed.add(each.student.id)
        if (score := report.take(each)) is None:
            continue
        score = round(score * factor, 2)
        cells = list(worksheet.sheet.rows[row])
        cells += [""] * (len(header) - len(cells))
        cells[column] = show_number(score, comma="," in shown)
        rows.append(cells)
        if score > maximum:
            report.notes.append(f"{each.student.id}: Moodle refuses {score:g} out of {maximum:g}.")
    report.unfinished += unlisted(class_, listed, "the worksheet")
    report.excuse_by_hand(class_, Lms.MOODLE)

    # Moodle imports the columns after this one as feedback, and an empty cell erases a comment.
    last_detail = worksheet.columns.get("graded_at", len(header))
    kept = [at for at in range(len(header)) if at <= last_detail or any(row[at] for row in rows)]
    separator = worksheet.sheet.separator if worksheet.sheet.separator in _SEPARATORS else ","
    report.steps += _steps(_SEPARATORS[separator], has_comments=kept[-1] > last_detail)
    table = [[row[at] for at in kept] for row in (header, *rows)]
    return replace(worksheet.sheet, rows=table, separator=separator)


def _steps(separator: str, *, has_comments: bool) -> list[str]:
    replaced = "grades and comments" if has_comments else "grades"
    return [
        f'In Moodle, choose "Upload grading worksheet", with the encoding UTF-8 and the separator '
        f"{separator}. Upload the feedback zip afterwards.",
        f"If grades or feedback were uploaded since the worksheet was downloaded, tick "
        f"{_UPDATE_NEWER}, or Moodle skips those students. This file's {replaced} then replace "
        "any newer ones of the students in it.",
    ]
