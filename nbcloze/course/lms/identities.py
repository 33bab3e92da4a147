"""Which of the course's students a person is. What could be two of them is never guessed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from itertools import chain, count
from typing import Any

from sqlalchemy.orm import Session

from nbcloze.course.lms.people import Person, safe_id
from nbcloze.gradebook.book import read_facts, write_facts
from nbcloze.gradebook.students import Student, read_students, write_students
from nbcloze.records.assignment import Assignment

_REMEMBERED = ("login", "number", "user", "folder", "run_together", "anonymous")


@dataclass(frozen=True)
class _Rule:
    """A person is the student with whom they share a key, unless a veto's values differ."""

    of_person: Callable[[Person], Iterable[str]]
    of_student: Callable[[Student, Person], Iterable[str | None]]
    vetoes: tuple[str, ...] = ()


def _aliases(person: Person, *more: str | None) -> set[str]:
    own = person.login, person.number, person.user, person.email, person.folder
    return {alias.casefold() for alias in (*own, *more) if alias}


_ANY_ID = ("user", "participant", "login", "email")
_BY_NAME = _Rule(
    lambda p: p.spellings,
    lambda s, p: p.spellings if p.name else replace(p, folder=p.folder or s.id).spellings,
    _ANY_ID,
)
_RULES = (  # the surest first
    # Work that was marked blind stays where its marks are once the names are revealed.
    _Rule(lambda p: [p.participant], lambda s, p: [p.participant * p.anonymous]),
    _Rule(lambda p: [p.user], lambda s, p: [p.user or s.lms_user_id]),
    _Rule(lambda p: [p.email.casefold()], lambda s, p: [p.email.casefold()], ("user",)),
    _Rule(lambda p: [p.participant], lambda s, p: [p.participant]),
    _Rule(lambda p: [p.login, p.folder], lambda s, p: [p.login, p.folder], ("user",)),
    _Rule(lambda p: [p.login, p.folder], lambda s, p: [s.id], ("user", "login")),
    _Rule(
        lambda p: _aliases(p, p.email.partition("@")[0]),
        lambda s, p: _aliases(p, s.id, s.lms_user_id),
        _ANY_ID,
    ),
    _BY_NAME,
)


@dataclass
class Matches:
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
            facts = read_facts(session, "identity")
            participants = read_facts(session, "participant", assignment.name)
        self._stored = dict(self.students)
        for student in chain.from_iterable(map(course.submitters, course.assignment_names())):
            self.students.setdefault(student, Student(student))
        self.known = {
            key: Person(
                ", ".join(filter(None, (student.last_name, student.first_name))),
                email=student.email or "",
                participant=participants.get(key, ""),
                **facts.get(key, {}),
            )
            for key, student in self.students.items()
        }
        self._remembered = dict(self.known)
        self._taken = {key.casefold() for key in self.students}

    @property
    def aliases(self) -> set[str]:
        """Every id that anyone goes by, in lower case."""
        everyone = self.students.items()
        return {a for key, s in everyone for a in _aliases(self.known[key], key, s.lms_user_id)}

    @property
    def canvas_users(self) -> dict[str, str]:
        """By student, the LMS's id for each who has one of their own."""
        ids = {k: p.user or self.students[k].lms_user_id or "" for k, p in self.known.items()}
        uses = Counter(ids.values())
        return {key: user for key, user in ids.items() if user.isdecimal() and uses[user] == 1}

    def match(self, people: Iterable[Person], doubts: Mapping[Person, str] = {}) -> Matches:
        """`people` are all different people. Those who match nobody become new students.

        Whoever shares an id with someone in `doubts` is in the same doubt.
        """
        people = list(dict.fromkeys(people))
        found = Matches(doubts=dict(_sharing_an_id(people, doubts)))
        for rule in _RULES:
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
        facts = {key: {n: getattr(p, n) for n in _REMEMBERED} for key, p in changed.items()}
        write_facts(session, "identity", "", facts)
        participants = {key: person.participant or None for key, person in changed.items()}
        write_facts(session, "participant", self._assignment, participants)

    def _apply(self, rule: _Rule, people: list[Person], found: Matches) -> None:
        index = defaultdict(set)
        for student in self.students.keys() - set(found.students.values()) if people else ():
            known = self.known[student]
            if rule is _RULES[0] or not known.anonymous:
                for key in filter(None, rule.of_student(self.students[student], known)):
                    index[key].add(student)
        candidates = {
            person: sorted(
                student
                for student in set[str]().union(*(index[key] for key in rule.of_person(person)))
                if not self._differs(person, student, rule)
            )
            for person in people
        }
        claims = Counter(chain.from_iterable(candidates.values()))
        for person, students in candidates.items():
            if len(students) == 1 and claims[students[0]] == 1:
                found.students[person] = students[0]
                if rule is _BY_NAME:
                    found.notes.append(f"{person} was matched to {students[0]} by name alone.")
            elif students:
                found.doubts[person] = _doubt(person, students)

    def _differs(self, person: Person, student: str, rule: _Rule) -> bool:
        known = self.known[student]
        if rule is _BY_NAME:  # other rules outweigh an id that some other tool may have put there
            known = replace(known, user=known.user or self.students[student].lms_user_id or "")
        pairs = ((getattr(person, name), getattr(known, name)) for name in rule.vetoes)
        return any(one and other and one.casefold() != other.casefold() for one, other in pairs)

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
        self.known[key] = replace(known, **said)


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
