"""Which column of Canvas's, Blackboard's or Brightspace's gradebook is an assignment's."""

import re
from collections.abc import Collection

from sqlalchemy.orm import Session

from nbcloze.course.assignment import Assignment
from nbcloze.errors import NbclozeError
from nbcloze.gradebook.lms_records import read_export_columns, write_export_column
from nbcloze.lms.enrolment import WHOLE_COURSE, recall_roster
from nbcloze.lms.people import Lms
from nbcloze.lms.rosters import Roster
from nbcloze.lms.titles import Title, read_title

_COMPUTED = re.compile(r"(Current|Final|Override) (Score|Points|Grade)$")


def grade_columns(roster: Roster) -> dict[Title, int]:
    """Each column that takes grades, with its place."""
    texts = [text.strip() for text in roster.sheet.rows[roster.header]]
    titles = {title: at for at, text in enumerate(texts) if (title := read_title(roster.lms, text))}
    if titles or roster.lms is not Lms.CANVAS:
        return titles
    # Canvas also takes a sheet made by hand, whose titles have no ids.
    last_detail = max(at for kind, at in roster.columns.items() if kind != "group")
    return {
        Title(text, text): at
        for at, text in enumerate(texts)
        if at > last_detail and at not in roster.columns.values()
        if text and not _COMPUTED.search(text)
    }


def choose_column(
    session: Session, assignment: Assignment, lms: Lms, wanted: str | None
) -> tuple[Roster | None, Title]:
    """The assignment's column, and the newest gradebook that has it. It is remembered."""
    name = assignment.name
    chosen = {key: _as_title(lms, text) for key, text in read_export_columns(session, lms).items()}
    newest_roster = recall_roster(session, WHOLE_COURSE, lms)
    own_roster = recall_roster(session, name, lms)
    newest, own = (grade_columns(each) if each else {} for each in (newest_roster, own_roster))
    titles = [*newest, *(title for title in own if not _same(newest, title))]
    makes_columns = lms is Lms.CANVAS
    if asked := _as_title(lms, wanted) if wanted else chosen.get(name):
        fitting = _same(titles, asked) or ([asked] if makes_columns else [])
    elif not titles and makes_columns:
        return newest_roster, Title(name, name)
    else:
        free = [t for t in titles if not any(_same([t], taken) for taken in chosen.values())]
        fitting = _same(free, Title(name, name)) or [t for t in free if t.mentions(name)]
        if not fitting and len(own) == 1 and not _came_with_another(session, assignment, lms, own):
            fitting = _same(free, *own)
    if len(fitting) != 1:
        raise _unclear(lms, name, fitting or titles)
    (title,) = fitting
    write_export_column(session, lms, name, title.text)
    return own_roster if title in own and title not in newest else newest_roster, title


def _as_title(lms: Lms, text: str) -> Title:
    return read_title(lms, text) or Title(text, text)


def _same(titles: Collection[Title], wanted: Title) -> list[Title]:
    """As the LMS finds a column: by its id, or else by its name."""
    by_id = [title for title in titles if title.id == (wanted.id or wanted.text)]
    return by_id or [title for title in titles if title.is_named(wanted.name)]


def _came_with_another(
    session: Session, assignment: Assignment, lms: Lms, titles: Collection[Title]
) -> bool:
    others = (name for name in assignment.course.assignment_names() if name != assignment.name)
    rosters = filter(None, (recall_roster(session, name, lms) for name in others))
    return any(title in titles for each in rosters for title in grade_columns(each))


def _unclear(lms: Lms, assignment: str, titles: Collection[Title]) -> NbclozeError:
    if lms is Lms.CANVAS:
        otherwise = "or the title for a new one"
    else:
        otherwise = f"or add it in {lms} and give the gradebook again with --roster"
    choices = "".join(f"{title.text!r}, " for title in titles)
    return NbclozeError(
        f"Which column in {lms} is {assignment}? Say it once with --column: {choices}{otherwise}."
    )
