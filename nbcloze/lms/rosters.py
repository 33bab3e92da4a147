"""Who is in an LMS's gradebook, a Moodle grading worksheet or a plain class list."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from nbcloze.errors import UnreadableError
from nbcloze.lms.people import Lms, Person, squash
from nbcloze.lms.sheets import SEPARATORS, Sheet, parse_sheet, read_number, read_text
from nbcloze.lms.titles import read_title

_TITLE_ROWS = 30  # that may stand above the header
_NO_GROUP = ("", "0", "na", "nan", "none", "nogroup", "unassigned", "tbd", "individual", "solo")
_SHORTEST_WORD = 9  # for "Participant". A login such as student7 has fewer letters.
_PARTICIPANT = re.compile(r"\D*[^\W\d]\D*(\d+)")
_WHOLE_NUMBER = re.compile(r"\d+\.0")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+")

# The titles that each column goes by, squashed. The first that is there counts.
_PLAIN = {
    "login": "username login loginid sisloginid netid userid id studentid",
    "number": "studentid studentnumber idnumber orgdefinedid sisuserid id",
    "user": "lmsuserid canvasid canvasuserid",
    "email": "email emailaddress mail",
    "name": "fullname name studentname student",
    "first": "firstname givenname forename first",
    "last": "lastname familyname surname last",
    "folder": "githubusername github",
}
_GROUP = {"group": "group groupname team teamname"}  # in a roster of any kind
_CANVAS = {
    "name": "student",
    "first": "firstname",
    "last": "lastname",
    "user": "id",
    "number": "sisuserid",
    "login": "sisloginid",
    "section": "section",
}
_MOODLE = {
    "participant": "identifier",
    "name": "fullname",
    "login": "username",
    "number": "idnumber",
    "email": "emailaddress",
    "grade": "grade",
    "maximum": "maximumgrade",
    "time": "lastmodifiedsubmission",
    "graded_at": "lastmodifiedgrade",
}


@dataclass(frozen=True)
class Roster:
    """A sheet that lists students, with the place of its header and of each known column."""

    lms: Lms
    sheet: Sheet
    header: int
    columns: Mapping[str, int]

    def cell(self, row: int, column: str) -> str:
        return self.sheet.cell(row, self.columns.get(column))

    @property
    def body(self) -> list[int]:
        below = range(self.header + 1, len(self.sheet.rows))
        if self.lms is not Lms.CANVAS:
            return list(below)
        # Its second row can hide the header from a spreadsheet, which then sorts it with the rest.
        above = [row for row in range(self.header) if self.cell(row, "user").isdecimal()]
        return [*above, *below]

    @cached_property
    def people(self) -> dict[int, Person]:
        """By row."""
        people = ((row, self._person(row)) for row in self.body)
        return {row: person for row, person in people if person and not person.is_test_student}

    @cached_property
    def groups(self) -> dict[Person, str]:
        """Each person's, or "" for none. It is empty unless there is a column for them."""
        rows = self.people.items() if "group" in self.columns else ()
        groups = {person: self._tidied(row, "group") for row, person in rows}
        return {p: "" if squash(name) in _NO_GROUP else name for p, name in groups.items()}

    def with_groups_among(self, names: Collection[str]) -> "Roster":
        """A translated worksheet's column of groups is the one that has some folder's name."""
        if self.lms is not Lms.MOODLE or "group" in self.columns:
            return self
        people = {spelling for person in self.people.values() for spelling in person.spellings}
        wanted = set(map(squash, names)) - people - {""}
        for at in range(self.columns.get("grade", 0)):
            is_free = at not in self.columns.values()
            if is_free and any(squash(self.sheet.cell(row, at)) in wanted for row in self.people):
                return replace(self, columns={**self.columns, "group": at})
        return self

    def _tidied(self, row: int, column: str) -> str:
        text = " ".join(self.cell(row, column).split())
        # pandas saves the whole numbers of a column with gaps like 12.0.
        return text.removesuffix(".0") if _WHOLE_NUMBER.fullmatch(text) else text

    def _person(self, row: int) -> Person | None:
        said = {name: self._tidied(row, name) for name in (*_PLAIN, "participant")}
        first, last, name = said.pop("first"), said.pop("last"), said.pop("name")
        name = f"{last}, {first}" if first and last else name or first or last
        is_repeated_header = self.sheet.rows[row] == self.sheet.rows[self.header]
        if is_repeated_header or set(map(squash, said.values())) <= {"", "total"}:
            return None  # also an empty row, and Canvas's "Points Possible" and "Muted"
        said = {column: text.removeprefix("#") for column, text in said.items()}  # Brightspace's
        if self.lms is Lms.CANVAS and not said["user"].isdecimal():
            raise _spoilt(row, "ID", said["user"])
        if self.lms is Lms.MOODLE:
            if not (participant := _PARTICIPANT.fullmatch(said["participant"])):
                raise _spoilt(row, "identifier", said["participant"])
            said["participant"] = participant[1]
            if not said["email"] and (not name or name.endswith(participant[1])):
                return Person(participant=participant[1], anonymous=True)
        return Person(name, **said, anonymous=False, lms=self.lms if self.lms is Lms.CANVAS else "")


def read_roster(path: Path) -> Roster:
    try:
        return parse_roster(read_text(path))
    except UnreadableError as error:
        raise UnreadableError(f"The roster {path} cannot be used: {error}.") from None


def parse_roster(text: str) -> Roster:
    sheets = (parse_sheet(text, separator) for separator in SEPARATORS if separator in f"{text},")
    readings = [reading for sheet in sheets for reading in _readings(sheet)]
    if not readings:
        raise UnreadableError(
            "no header was found. Give Canvas's gradebook or Moodle's grading worksheet with its "
            "columns as downloaded, or a CSV file with a column called id, username or email"
        )
    roster = max(readings, key=lambda each: (each.lms is not Lms.PLAIN, len(each.columns)))
    if not roster.people:
        raise UnreadableError("it lists no students")
    _check_distinct(roster)
    titles = [squash(title) for title in roster.sheet.rows[roster.header]]
    return replace(roster, columns={**roster.columns, **_find(_GROUP, titles)})


def _readings(sheet: Sheet) -> Iterator[Roster]:
    """One for each row that could be the header."""
    filled = [row for row, cells in enumerate(sheet.rows) if "".join(cells).strip()]
    for at, row in enumerate(filled):
        if at >= _TITLE_ROWS and sheet.cell(row, 0) != "Student":  # Canvas's, sorted by name
            continue
        titles, body = [squash(title) for title in sheet.rows[row]], filled[at + 1 :]
        canvas, moodle, plain = (_find(kind, titles) for kind in (_CANVAS, _MOODLE, _PLAIN))
        if not ("participant" in moodle and moodle.keys() & {"grade", "name"}):
            moodle = _by_layout(sheet, row, body)
        if _is_canvas(canvas, sheet, filled):
            yield Roster(Lms.CANVAS, sheet, row, canvas)
        elif moodle:
            yield Roster(Lms.MOODLE, sheet, row, moodle)
        elif plain.keys() & {"login", "number", "user", "email"}:
            yield Roster(_maker(sheet.rows[row], plain), sheet, row, plain)


def _maker(header: Sequence[str], columns: Mapping[str, int]) -> Lms:
    """Blackboard's and Brightspace's gradebooks begin as plain lists do."""
    if "endoflineindicator" in map(squash, header):
        return Lms.BRIGHTSPACE
    if "login" in columns and any(read_title(Lms.BLACKBOARD, title) for title in header):
        return Lms.BLACKBOARD
    return Lms.PLAIN


def _find(kind: Mapping[str, str], titles: list[str]) -> dict[str, int]:
    present = {column: [t for t in names.split() if t in titles] for column, names in kind.items()}
    return {column: titles.index(found[0]) for column, found in present.items() if found}


def _is_canvas(columns: Mapping[str, int], sheet: Sheet, body: list[int]) -> bool:
    """A plain list can have Student, ID and Section too, but its ids are seldom numbers."""
    if not columns.keys() >= {"user", "section"}:
        return False
    numbered = any(sheet.cell(row, columns["user"]).isdecimal() for row in body)
    return bool(columns.keys() & {"login", "number"}) or ("name" in columns and numbered)


def _by_layout(sheet: Sheet, header: int, body: list[int]) -> dict[str, int]:
    """A Moodle worksheet in another language: the titles change, but not their order."""
    titles = sheet.rows[header]
    start = next(at for at, title in enumerate(titles) if title.strip())
    if any(map(str.isdigit, titles[start])) or len(titles) < start + 5:
        return {}
    body = [row for row in body if sheet.cell(row, start + 1)]
    words = {sheet.cell(row, start).rstrip("0123456789") for row in body}
    if len(words) != 1 or not all(_PARTICIPANT.fullmatch(sheet.cell(row, start)) for row in body):
        return {}
    values = [{sheet.cell(row, at) for row in body} for at in range(len(titles))]
    same = [at for at, own in enumerate(values[:-1]) if len(own) == 1 and read_number(min(own))]
    # "Last modified (submission)" and then "Last modified (grade)" begin alike.
    stems = [re.split("[(（]", title)[0] for title in titles]
    twins = [at for at, stem in enumerate(stems) if stem != titles[at] and stems.count(stem) == 2]
    if not same or same[-1] < start + 3 or not (twins or len(min(words)) >= _SHORTEST_WORD):
        return {}
    columns = {"participant": start, "grade": same[-1] - 1, "maximum": same[-1]}
    emails = [at for at in range(start, same[-1]) if any(map(_EMAIL.fullmatch, values[at]))]
    # Under blind marking the status, which many rows share, stands where the name would.
    if emails or (same[-1] > start + 3 and len(values[start + 1]) > 0.8 * len(body)):
        columns["name"] = start + 1
    if emails:
        columns["email"] = emails[0]
    return columns | ({"time": twins[0], "graded_at": twins[1]} if twins else {})


def _check_distinct(roster: Roster) -> None:
    for key in ("user", "participant", "login"):
        first: dict[str, int] = {}
        for row, person in roster.people.items():
            value = getattr(person, key)
            if value and roster.people[earlier := first.setdefault(value, row)] != person:
                raise UnreadableError(
                    f"rows {earlier + 1} and {row + 1} give {value!r} to different students. "
                    "Correct or remove one"
                )


def _spoilt(row: int, column: str, value: str) -> UnreadableError:
    return UnreadableError(
        f"row {row + 1} has the {column} {value!r}, which is not as the LMS writes it. "
        "Remove the row, or download the file again"
    )
