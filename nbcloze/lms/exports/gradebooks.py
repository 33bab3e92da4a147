"""Gradebooks for Canvas, Blackboard and Brightspace to import, with a column for each assignment.

An empty cell erases the grade that the LMS has, and a copy of the roster's cell would undo what
staff have entered since. So a sheet holds nothing but final scores, and Canvas's word for excused.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from nbcloze.course.status import State, StudentStatus
from nbcloze.errors import NbclozeError
from nbcloze.lms.exports.columns import grade_columns
from nbcloze.lms.exports.totals import Exported, scale_for, unlisted
from nbcloze.lms.people import Lms, Person, squash
from nbcloze.lms.rosters import Roster
from nbcloze.lms.sheets import Sheet, as_text, read_number, show_number
from nbcloze.lms.titles import Title

_CANVAS_HEADER = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section")
_EXCUSED = "EX"


@dataclass(frozen=True)
class Row:
    """A student's row in the LMS."""

    details: Mapping[str, str]  # the cells that say who it is, by their columns' titles
    old_grade: str = ""  # when the roster was downloaded


@dataclass(frozen=True)
class Column:
    """One assignment's final scores, as they will be written."""

    title: str
    maximum: float | None
    rows: Mapping[str, Row]  # by student, in the roster's order
    scores: Mapping[str, str]  # by student


def canvas_rows(
    class_: Sequence[StudentStatus], users: Mapping[str, str], roster: Roster | None, title: Title
) -> dict[str, Row]:
    """`users` holds Canvas's id for each student who has one, which is all that Canvas needs."""
    students = {user: student for student, user in users.items()}
    rows = {}
    if roster:
        at = grade_columns(roster).get(title)
        for row, person in roster.people.items():
            if person.user in students:
                details = _canvas_details(person, roster.cell(row, "section"))
                rows[students[person.user]] = Row(details, roster.sheet.cell(row, at))
    for each in class_:
        has_left = roster is not None and each.state in (State.ABSENT, State.EXCUSED)
        if (user := users.get(each.student.id)) and not has_left:
            details = _canvas_details(Person(each.student.name, user=user), "")
            rows.setdefault(each.student.id, Row(details))
    return rows


def own_rows(roster: Roster, students: Mapping[Person, str], title: Title) -> dict[str, Row]:
    """Blackboard's or Brightspace's, as the teacher downloaded them."""
    header, at = roster.sheet.rows[roster.header], grade_columns(roster)[title]
    # Brightspace would take a name or an email for a grade.
    kinds = ["number", "login"] + ([] if roster.lms is Lms.BRIGHTSPACE else ["first", "last"])
    places = sorted({roster.columns[kind] for kind in kinds if kind in roster.columns})
    return {
        students[person]: Row(
            {header[place].strip(): as_text(roster.sheet.cell(row, place)) for place in places},
            roster.sheet.cell(row, at),
        )
        for row, person in roster.people.items()
        if person in students
    }


def fill_column(
    class_: Sequence[StudentStatus],
    lms: Lms,
    roster: Roster | None,
    title: Title,
    rows: Mapping[str, Row],
    scale: bool | None,
    report: Exported,
) -> Column:
    at = grade_columns(roster).get(title) if roster else None
    where = "the column" if at else "a new column, unless Canvas has one called"
    report.notes.append(f"The scores go into {where} {title.text!r}.")
    shown = _points_possible(roster, at) if roster and lms is Lms.CANVAS else title.maximum
    maximum = read_number(shown)
    if shown and maximum is None:
        raise NbclozeError(f"Write the roster's maximum, {shown!r}, like 1000 or 12.5.")
    factor = scale_for(class_, maximum, scale, report)
    samples = [shown, *(row.old_grade for row in rows.values())]
    has_commas = lms is not Lms.CANVAS and any("," in s and read_number(s) for s in samples)
    scores = {}
    for each in class_:
        student = each.student.id
        if not (row := rows.get(student)):
            continue
        if each.is_excused:
            report.excused.append(student)
            if lms is Lms.CANVAS:
                scores[student] = _EXCUSED
        elif row.old_grade.upper() == _EXCUSED:
            report.notes.append(f"{student} is excused in {lms}, and stays so.")
        elif (score := report.take(each)) is not None:
            score = round(score * factor, 2)
            scores[student] = show_number(score, comma=has_commas)
            if read_number(row.old_grade) not in (None, score):
                report.notes.append(f"{student}: {score:g} replaces {row.old_grade} in {lms}.")
    report.unfinished += unlisted(class_, set(rows), lms)
    if lms is not Lms.CANVAS:
        report.excuse_by_hand(class_, lms)
    if maximum is None and class_:
        maximum = class_[0].points
    return Column(title.text, maximum, rows, scores)


def in_every(columns: Sequence[Column]) -> list[str]:
    """The students who have a final score in each of the columns."""
    first = columns[0]
    return [student for student in first.rows if all(student in c.scores for c in columns)]


def gradebook(lms: Lms, columns: Sequence[Column], students: Sequence[str]) -> Sheet:
    details = {student: row.details for student, row in columns[0].rows.items()}
    who = _CANVAS_HEADER if lms is Lms.CANVAS else next(iter(details.values()), {})
    header = [*who, *(as_text(column.title) for column in columns)]
    rows = [[*details[s].values(), *(column.scores[s] for column in columns)] for s in students]
    if lms is Lms.CANVAS:
        maxima = [show_number(column.maximum) for column in columns]
        rows.insert(0, ["    Points Possible", "", "", "", "", *maxima])
    if lms is Lms.BRIGHTSPACE:
        header.append("End-of-Line Indicator")
        rows = [[*row, "#"] for row in rows]
    return Sheet([header, *rows])


def _canvas_details(person: Person, section: str) -> dict[str, str]:
    cells = person.name, person.user, person.number, person.login, section
    return dict(zip(_CANVAS_HEADER, map(as_text, cells), strict=True))


def _points_possible(roster: Roster, column: int | None) -> str:
    """Its row is above the students, until a spreadsheet sorts it. Its title can be translated."""
    sheet = roster.sheet
    rows = range(len(sheet.rows))
    titled = [row for row in rows if "pointspossible" in map(squash, sheet.rows[row][:3])]
    without_id = [row for row in roster.body if not roster.cell(row, "user")]
    untitled = [row for row in without_id if squash(roster.cell(row, "name")) != "total"]
    cells = (sheet.cell(row, column) for row in titled or untitled)
    return next((cell for cell in cells if cell[:1].isdigit()), "")
