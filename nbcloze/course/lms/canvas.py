"""A gradebook for Canvas to import, with one column for each assignment."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from nbcloze.course.lms.enrolment import WHOLE_COURSE, recall_roster
from nbcloze.course.lms.people import Lms, Person, squash
from nbcloze.course.lms.rosters import Roster
from nbcloze.course.lms.sheets import Sheet, new_sheet, read_number
from nbcloze.course.lms.totals import Exported, scale_for, unlisted
from nbcloze.errors import NbclozeError
from nbcloze.gradebook.book import read_facts, write_facts
from nbcloze.records.assignment import Assignment
from nbcloze.records.standing import Standing, State

_IDENTITY = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section")
_COLUMN_ID = re.compile(r"\s*\((\d+)\)$")
_COMPUTED = re.compile(r"(Current|Final|Override) (Score|Points|Grade)$")
_EXCUSED = "EX"


@dataclass(frozen=True)
class Column:
    title: str
    maximum: float | None
    people: Mapping[str, tuple[Person, str]]  # with their section, by Canvas's id
    cells: Mapping[str, float | str | None]  # by Canvas's id


def assignment_columns(roster: Roster) -> dict[str, int]:
    """By title. Canvas puts an id in each, but a sheet made by hand has none."""
    start = max(roster.columns.values()) + 1
    titles = {t.strip(): at for at, t in enumerate(roster.sheet.rows[roster.header]) if at >= start}
    with_id = {title: at for title, at in titles.items() if _COLUMN_ID.search(title)}
    return with_id or {t: at for t, at in titles.items() if t and not _COMPUTED.search(t)}


def column_for(
    session: Session, assignment: Assignment, wanted: str | None
) -> tuple[Roster | None, str]:
    """The assignment's column, and the newest gradebook that has it. It is remembered."""
    name, chosen = assignment.name, read_facts(session, "canvas column")
    rosters = [recall_roster(session, scope, Lms.CANVAS) for scope in (WHOLE_COURSE, name)]
    newest, own = (assignment_columns(each) if each else {} for each in rosters)
    titles = [*newest, *(title for title in own if not _named(newest, title))]
    if wanted := wanted or chosen.get(name):
        fitting = _named(titles, wanted) or [wanted]
    elif not titles:
        return rosters[0], name
    else:
        free = [title for title in titles if not any(_named([title], t) for t in chosen.values())]
        mentions = [t for t in free if f" {_words(name)} " in f" {_words(_bare(t))} "]
        fitting = _named(free, name) or mentions
        if not fitting and len(own) == 1 and not _came_with_another(session, assignment, own):
            fitting = _named(free, *own)
    if len(fitting) != 1:
        raise NbclozeError(
            f"Which column in Canvas is {name}? Say it once with --column: "
            f"{', '.join(map(repr, fitting or titles))}, or the title for a new one."
        )
    (title,) = fitting
    write_facts(session, "canvas column", WHOLE_COURSE, {name: title})
    return rosters[title in own and title not in newest], title


def _named(titles: Collection[str], wanted: str) -> list[str]:
    """As Canvas does it: by the id, or else by the title."""
    column_id = _COLUMN_ID.search(wanted)
    by_id = [t for t in titles if t.endswith(f"({column_id[1] if column_id else wanted})")]
    return by_id or [t for t in titles if squash(_bare(t)) == squash(_bare(wanted))]


def _bare(title: str) -> str:
    return _COLUMN_ID.sub("", title)


def _came_with_another(session: Session, assignment: Assignment, titles: Collection[str]) -> bool:
    others = (name for name in assignment.course.assignment_names() if name != assignment.name)
    rosters = filter(None, (recall_roster(session, name, Lms.CANVAS) for name in others))
    return any(title in titles for each in rosters for title in assignment_columns(each))


def fill_column(
    class_: Sequence[Standing],
    users: Mapping[str, str],
    roster: Roster | None,
    title: str,
    scale: bool | None,
    report: Exported,
) -> Column:
    """`users` holds Canvas's id for each student who has one."""
    people, old, maximum, at = {}, {}, None, None
    if roster:
        at = assignment_columns(roster).get(title)
        for row, person in roster.people.items():
            people[person.user] = person, roster.cell(row, "section")
            old[person.user] = roster.sheet.cell(row, at)
        maximum = _points_possible(roster, at)
    where = "the column" if at else "a new column, unless Canvas has one called"
    report.notes.append(f"The scores go into {where} {title!r}.")
    factor = scale_for(class_, maximum, scale, report)
    # An empty cell would erase what staff have entered for someone who is absent.
    cells = {user: _number_or_text(text) for user, text in old.items()}
    for each in class_:
        user, is_absent = users.get(each.student.id), each.state is State.ABSENT
        if not user or (roster and is_absent and user not in people):
            continue
        people.setdefault(user, (Person(each.student.name, user=user), ""))
        if old.get(user, "").upper() == _EXCUSED:
            report.notes.append(f"{each.student.id} is excused in Canvas, and stays so.")
        elif (score := report.take(each)) is not None or not is_absent:
            cells[user] = None if score is None else round(score * factor, 2)
    report.unfinished += unlisted(class_, set(users), "Canvas")
    points = class_[0].points if class_ else None
    return Column(title, points if maximum is None else maximum, people, cells)


def gradebook(columns: Sequence[Column]) -> Sheet:
    people = {user: each for column in columns for user, each in column.people.items()}
    rows: list[list[str | float | None]] = [
        [*_IDENTITY, *(column.title for column in columns)],
        ["    Points Possible", "", "", "", "", *(column.maximum for column in columns)],
    ]
    for user, (person, section) in people.items():
        cells = (column.cells.get(user) for column in columns)
        rows.append([person.name, user, person.number, person.login, section, *cells])
    return new_sheet(rows)


def _points_possible(roster: Roster, column: int | None) -> float | None:
    above = (roster.sheet.cell(row, column) for row in range(roster.header + 1, min(roster.people)))
    text = next((cell for cell in above if cell[:1].isdigit()), None)
    if text and read_number(text) is None:
        raise NbclozeError(f"Write the roster's Points Possible, {text!r}, like 1000 or 12.5.")
    return read_number(text) if text else None


def _number_or_text(text: str) -> float | str | None:
    return text if (number := read_number(text)) is None else number


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))
