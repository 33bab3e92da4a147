"""Which of the course's students a person is. What could be two of them is never guessed."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from itertools import chain, count
from typing import Any

from sqlalchemy.orm import Session

from nbcloze.course.assignment import Assignment
from nbcloze.gradebook.lms_records import (
    Identity,
    read_identities,
    read_participants,
    write_identities,
    write_participants,
)
from nbcloze.gradebook.students import Student, read_students, write_students
from nbcloze.lms.id_rules import (
    BLIND,
    BY_NAME,
    LMS_ID_AS_ID,
    RULES,
    Rule,
    ids_of,
)
from nbcloze.lms.people import Lms, Person, safe_id, squash


@dataclass
class Matches:
    """Which student each person of one roster or download is."""

    students: dict[Person, str] = field(default_factory=dict)
    doubts: dict[Person, str] = field(default_factory=dict)  # the cause and the fix
    notes: list[str] = field(default_factory=list)
    new: list[Person] = field(default_factory=list)


class Register:
    """The course's students, with all that LMS files have said about each."""

    def __init__(self, assignment: Assignment) -> None:
        course, self._assignment = assignment.course, assignment.name
        with course.gradebook.transaction() as session:
            self.students = read_students(session)
            identities = read_identities(session)
            participants = read_participants(session, assignment.name)
        self._stored = dict(self.students)
        for student in chain.from_iterable(map(course.submitters, course.assignment_names())):
            self.students.setdefault(student, Student(student))
        self.known = {
            key: Person(
                ", ".join(filter(None, (student.last_name, student.first_name))),
                email=student.email or "",
                participant=participants.get(key, ""),
                **vars(identities.get(key, Identity())),
            )
            for key, student in self.students.items()
        }
        self._remembered = dict(self.known)
        self._groups: dict[str, str] = {}
        self._taken = {key.casefold() for key in self.students}

    def ids_with(self, others: Iterable[Person]) -> set[str]:
        """Every id that a student or any of `others` goes by, in lower case."""
        own = (key for s in self.students.values() for key in (s.id, s.lms_user_id) if key)
        everyone = chain(self.known.values(), others)
        return set(map(str.casefold, own)).union(*map(ids_of, everyone))

    def names_with(self, others: Iterable[Person]) -> set[str]:
        """Every spelling of their names."""
        named = (each for each in chain(self.known.values(), others) if each.name)
        return {spelling for each in named for spelling in each.spellings} - {""}

    @property
    def canvas_users(self) -> dict[str, str]:
        """By student, Canvas's id for each who has one of their own."""
        ids = {
            key: person.user or self.students[key].lms_user_id or ""
            for key, person in self.known.items()
            if person.lms in (Lms.CANVAS, "")
        }
        uses = Counter(ids.values())
        return {key: user for key, user in ids.items() if user.isdecimal() and uses[user] == 1}

    def take_out_groups(
        self, names: Mapping[str, str], listed: Collection[Person]
    ) -> dict[str, str]:
        """The students who turn out to be groups, each with the group's name.

        They were collected before any roster named the groups. `names` is by squashed spelling.
        """
        people = {squash(key) for person in listed for key in ids_of(person) | person.spellings}
        for key, known in self.known.items():
            spelling = squash(self.students[key].name)
            is_person = known.email or known.number or spelling in people
            if spelling in names and not is_person:
                self._groups[key] = names[spelling]
                self.known[key] = replace(known, participant="")  # it was the group's id
        return self._groups

    def match(self, people: Iterable[Person], doubts: Mapping[Person, str] = {}) -> Matches:
        """`people` are all different people. Those who match nobody become new students.

        Whoever shares an id with someone in `doubts` is in the same doubt.
        """
        people = list(dict.fromkeys(people))
        found = Matches(doubts=dict(_sharing_an_id(people, doubts)))
        for rule in RULES:
            if rule is not LMS_ID_AS_ID or self._are_named_by_lms_id(people):
                self._apply(rule, _undecided(people, found), found)
        found.new = _undecided(people, found)
        namesakes = Counter(person.name.casefold() for person in found.new)
        for person in found.new:
            found.students[person] = self._add(person, namesakes[person.name.casefold()] > 1)
        for person, student in found.students.items():
            self._learn(student, person)
        return found

    def save(self, session: Session) -> None:
        changed = {key: p for key, p in self.known.items() if p != self._remembered.get(key)}
        touched = (self.students[key] for key in changed)
        write_students(session, (each for each in touched if each != self._stored.get(each.id)))
        write_identities(session, {key: _identity_of(person) for key, person in changed.items()})
        participants = {key: person.participant or None for key, person in changed.items()}
        write_participants(session, self._assignment, participants)

    def _apply(self, rule: Rule, people: list[Person], found: Matches) -> None:
        index = defaultdict(set)
        free = self.students.keys() - set(found.students.values()) - self._groups.keys()
        if people:
            for student in free:
                known = self.known[student]
                if rule is BLIND or not known.anonymous:
                    for key in filter(None, rule.of_student(self.students[student], known)):
                        index[key].add(student)
        candidates = {
            person: sorted(
                student
                for student in set[str]().union(*(index[key] for key in rule.of_person(person)))
                if not rule.forbids(person, self.students[student], self.known[student])
            )
            for person in people
        }
        claims = Counter(chain.from_iterable(candidates.values()))
        for person, students in candidates.items():
            if len(students) == 1 and claims[students[0]] == 1:
                found.students[person] = students[0]
                if rule is BY_NAME:
                    found.notes.append(f"{person} was matched to {students[0]} by name alone.")
            elif students:
                found.doubts[person] = _doubt(person, students)

    def _are_named_by_lms_id(self, people: Sequence[Person]) -> bool:
        """A few of an LMS's ids can equal student numbers by chance, but not most of them."""
        users = [person.user for person in people if person.user]
        return 2 * sum(user in self.students for user in users) > len(users)

    def _add(self, person: Person, has_namesake: bool) -> str:
        if person.anonymous:
            wanted = f"anon-{person.participant}-{self._assignment}"
        else:
            name = " ".join(person.first_and_last).lower().strip() or person.run_together
            suffix = person.user or person.participant * has_namesake
            own = person.login or person.folder or person.email.partition("@")[0] or person.number
            wanted = own or f"{name} {suffix}"
        wanted = safe_id(wanted)
        choices = chain([wanted], (f"{wanted}-{number}" for number in count(2)))
        student = next(choice for choice in choices if choice.casefold() not in self._taken)
        self._taken.add(student.casefold())
        self.students[student], self.known[student] = Student(student), person
        return student

    def _learn(self, key: str, person: Person) -> None:
        """What staff have entered in the gradebook stands: only its gaps are filled."""
        known, student = self.known[key], self.students[key]
        if known.anonymous:
            return
        first, last = known.first_and_last if known.name else person.first_and_last
        if not known.name or key not in self._stored:
            student = replace(student, first_name=first or None, last_name=last or None)
        self.students[key] = replace(
            student,
            email=student.email or person.email or None,
            lms_user_id=student.lms_user_id or person.user or None,
        )
        said: dict[str, Any] = {name: value for name, value in asdict(person).items() if value}
        said.update(name=known.name or person.name, email=known.email or person.email)
        said["anonymous"] = False
        if person.user and person.user != known.user:
            said["lms"] = person.lms
        self.known[key] = replace(known, **said)


def _identity_of(person: Person) -> Identity:
    return Identity(**{each.name: getattr(person, each.name) for each in fields(Identity)})


def _undecided(people: list[Person], found: Matches) -> list[Person]:
    return [each for each in people if each not in found.students and each not in found.doubts]


def _sharing_an_id(
    people: list[Person], doubts: Mapping[Person, str]
) -> Iterator[tuple[Person, str]]:
    inherited = {person.user or person.participant: doubt for person, doubt in doubts.items()}
    uses = Counter(person.user or person.participant for person in people)
    for person in people:
        if (key := person.user or person.participant) and key in inherited:
            yield person, inherited[key]
        elif key and uses[key] > 1:
            yield person, f"{key} is the id of two different names. Give the LMS's --roster"


def _doubt(person: Person, students: list[str]) -> str:
    if len(students) > 1:
        cause = f"{person} could be {' or '.join(students[:5])}"
    else:
        cause = f"{person} and someone else here could both be {students[0]}"
    if person.folder:
        return f"{cause}. Name the file or folder by the student's id"
    detail = f"--lms-user-id {person.user}" if person.user else f"--email {person.email or '...'}"
    roster = "" if person.user or person.email else "Give a --roster that has emails. "
    return f"{cause}. {roster}Say who is who with `nbgrader db student add ID {detail}`"
