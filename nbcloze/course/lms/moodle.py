"""The teacher's own Moodle worksheet, with its grades filled in and nothing else changed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from nbcloze.course.lms.rosters import Roster
from nbcloze.course.lms.sheets import Sheet, read_number, show_number
from nbcloze.course.lms.totals import Exported, scale_for, unlisted
from nbcloze.errors import NbclozeError
from nbcloze.records.standing import Standing, State


def fill_worksheet(
    class_: Sequence[Standing],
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
    rows, listed = [list(row) for row in worksheet.sheet.rows], set()
    for row, person in worksheet.people.items():
        if not (each := by_participant.get(person.participant)):
            continue
        listed.add(each.student.id)
        score = report.take(each)
        if each.state is not State.ABSENT:
            score = None if score is None else round(score * factor, 2)
            rows[row] += [""] * (column + 1 - len(rows[row]))
            rows[row][column] = show_number(score).replace(".", "," if "," in shown else ".")
        if score is not None and score > maximum:
            report.notes.append(f"{each.student.id}: Moodle refuses {score:g} out of {maximum:g}.")
    report.unfinished += unlisted(class_, listed, "the worksheet")
    return replace(worksheet.sheet, rows=rows)
