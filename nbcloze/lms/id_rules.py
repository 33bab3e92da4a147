"""The evidence that a person is a student. An id is compared only with ids of its own kind."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from nbcloze.gradebook.students import Student
from nbcloze.lms.people import Person, safe_id

Veto = Callable[[Person, Student, Person], bool]  # a person, a student, and what is known of them


@dataclass(frozen=True)
class Rule:
    """One way to match a person to a student: by a key that they share, unless it is vetoed."""

    of_person: Callable[[Person], Iterable[str]]
    of_student: Callable[[Student, Person], Iterable[str | None]]
    vetoes: tuple[Veto, ...] = ()

    def forbids(self, person: Person, student: Student, known: Person) -> bool:
        return any(veto(person, student, known) for veto in self.vetoes)


def ids_of(person: Person) -> set[str]:
    """Of every kind, in lower case."""
    ids = person.login, person.number, person.user, person.email, person.folder, _half(person)
    return set(_lower(*ids)) - {""}


def _lower(*ids: str | None) -> list[str]:
    return [(each or "").casefold() for each in ids]


def _half(person: Person) -> str:
    return person.email.partition("@")[0]


def _untyped_id(student: Student, known: Person) -> str:
    """The student's id, unless it is known to be of some kind. A folder's name is of none."""
    typed = known.login, known.number, known.user, student.lms_user_id, _half(known)
    is_typed = student.id.casefold() in _lower(*(safe_id(each) for each in typed if each))
    return "" if is_typed else student.id


def _differ(one: str | None, other: str | None) -> bool:
    return bool(one and other) and _lower(one) != _lower(other)


def _other_lms(person: Person, student: Student, known: Person) -> bool:
    return _differ(person.lms, known.lms)


def _other_user(person: Person, student: Student, known: Person) -> bool:
    return _differ(person.user, known.user) and not _other_lms(person, student, known)


def _other_user_in_gradebook(person: Person, student: Student, known: Person) -> bool:
    """Some other tool may have put it there, so it outweighs only the weakest evidence."""
    return not known.user and _differ(person.user, student.lms_user_id)


def _other_participant(person: Person, student: Student, known: Person) -> bool:
    return _differ(person.participant, known.participant)


def _other_email(person: Person, student: Student, known: Person) -> bool:
    return _differ(person.email, known.email)


def _other_login(person: Person, student: Student, known: Person) -> bool:
    return _differ(person.login, known.login)


def _other_true_login(person: Person, student: Student, known: Person) -> bool:
    return _are_told_apart(person, known) and _other_login(person, student, known)


def _other_number(person: Person, student: Student, known: Person) -> bool:
    return _are_told_apart(person, known) and _differ(person.number, known.number)


def _are_told_apart(*people: Person) -> bool:
    """A roster's column called `id` may hold logins or numbers, and is read as both."""
    return all(person.login != person.number for person in people)


def _other_name(person: Person, student: Student, known: Person) -> bool:
    return person.has_another_name_than(known)


_ANY_ID = (_other_user, _other_participant, _other_login, _other_email, _other_number)

# Work that was marked blind stays where its marks are once the names are revealed.
BLIND = Rule(lambda p: [p.participant], lambda s, p: [p.participant if p.anonymous else ""])
LMS_ID_AS_ID = Rule(
    lambda p: [p.user],
    lambda s, p: [_untyped_id(s, p)],
    (*_ANY_ID, _other_name, _other_user_in_gradebook),
)
BY_NAME = Rule(
    lambda p: p.spellings,
    lambda s, p: p.spellings if p.name else replace(p, folder=p.folder or s.id).spellings,
    (*_ANY_ID, _other_user_in_gradebook),
)
RULES = (  # the surest first
    BLIND,
    Rule(lambda p: [p.user], lambda s, p: [p.user or s.lms_user_id], (_other_lms,)),
    Rule(lambda p: _lower(p.email), lambda s, p: _lower(p.email), (_other_user,)),
    Rule(lambda p: [p.participant], lambda s, p: [p.participant]),
    Rule(lambda p: [p.login, p.folder], lambda s, p: [p.login, p.folder], (_other_user,)),
    Rule(lambda p: [p.folder], lambda s, p: [s.id], (_other_user, _other_login)),
    Rule(lambda p: [p.login], lambda s, p: [_untyped_id(s, p)], (_other_user, _other_login)),
    Rule(
        lambda p: _lower(p.number),
        lambda s, p: _lower(p.number),
        (_other_user, _other_participant, _other_true_login),
    ),
    # Staff can name a folder by an id of any kind, and a gradebook's id can be of any kind.
    Rule(
        lambda p: _lower(p.folder), lambda s, p: [*ids_of(p), *_lower(s.id, s.lms_user_id)], _ANY_ID
    ),
    Rule(lambda p: _lower(p.number), lambda s, p: _lower(p.folder, _untyped_id(s, p)), _ANY_ID),
    Rule(
        lambda p: _lower(p.login, p.email),
        lambda s, p: _lower(p.login, p.email, p.folder, _untyped_id(s, p)),
        _ANY_ID,
    ),
    # Half an email is often a login, but ada@one.edu and ada@other.edu can be two people.
    Rule(
        lambda p: _lower(_half(p)),
        lambda s, p: _lower(p.login, p.folder, _untyped_id(s, p)),
        (*_ANY_ID, _other_name),
    ),
    Rule(lambda p: _lower(p.login), lambda s, p: _lower(_half(p)), (*_ANY_ID, _other_name)),
    LMS_ID_AS_ID,
    BY_NAME,
)
