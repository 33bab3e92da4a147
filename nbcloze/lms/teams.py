"""Which group each student is in, and which of a download's senders are groups."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from sqlalchemy.orm import Session

from nbcloze.gradebook.lms_records import read_teams, write_teams
from nbcloze.lms.people import Lms, Person, squash

_ASK = "Give Moodle's newest worksheet, or a roster with a column called group, with --roster"
_LIKE_A_GROUP = re.compile(r"(team|group|groupe|gruppe|grupo|équipe|equipo) ", re.IGNORECASE)


def replace_teams(session: Session, assignment: str, teams: Mapping[str, str]) -> None:
    old = read_teams(session, assignment)
    changed = {s: teams.get(s) for s in {*old, *teams} if old.get(s) != teams.get(s)}
    write_teams(session, assignment, changed)


def members_of(teams: Mapping[str, str]) -> dict[str, list[str]]:
    members = defaultdict(list)
    for student, name in sorted(teams.items()):
        members[name].append(student)
    return dict(members)


def spellings_of(names: Iterable[str]) -> dict[str, str]:
    """Each name by the ways in which a file may spell it, squashed, if no other shares them."""
    found = defaultdict(set)
    for name in names:
        bare = squash(name)
        if not bare.isdecimal():  # a number alone could be a student's
            found[bare].add(name)
        found[f"group{bare}"].add(name)
        found[f"team{bare}"].add(name)
    return {spelling: own.pop() for spelling, own in found.items() if len(own) == 1 and spelling}


def sort_senders(
    senders: Collection[Person], lms: Lms, teams: Mapping[str, str], known: Mapping[str, Person]
) -> tuple[dict[Person, str], dict[Person, str]]:
    """The senders that are groups, with their names, and those in doubt, with the cause."""
    members = members_of(teams)
    spellings = spellings_of(members)
    own_ids = {squash(key) for s in teams if s in known for key in (s, known[s].login)}
    by_participant = {known[s].participant: s for s in known if known[s].participant}
    names = {spelling for each in known.values() if each.name for spelling in each.spellings} - {""}
    groups, doubts = {}, {}
    for sender in senders:
        called = sender.name or sender.login or sender.folder or sender.run_together
        if lms is Lms.MOODLE and called in members:
            groups[sender] = called
        elif squash(called) in spellings and squash(called) not in own_ids:
            groups[sender] = spellings[squash(called)]
        elif lms is Lms.MOODLE and members:
            # The number in a group's folder can equal anyone's participant id.
            student = by_participant.get(sender.participant, "")
            if student:
                is_named_so = not sender.has_another_name_than(known[student])
            else:
                is_named_so = squash(called) in names
            is_members_copy = student in teams and called.startswith(f"{teams[student]}-")
            if not (is_named_so or is_members_copy):  # older versions write such copies
                doubts[sender] = f"{sender} is no group or student of the roster. {_ASK}"
        elif lms not in (Lms.PLAIN, Lms.GRADESCOPE) and _LIKE_A_GROUP.match(called):
            doubts[sender] = f"{sender} is a group, whose members are not known. {_ASK}"
    if lms is Lms.MOODLE:
        uses = Counter(groups.values())
        for sender in [each for each, name in groups.items() if uses[name] > 1]:
            doubts[sender] = f"two groups are called {groups.pop(sender)}. Rename one in Moodle"
    return groups, doubts
