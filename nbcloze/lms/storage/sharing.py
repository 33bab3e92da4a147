"""One submission for each group: which member holds it, and who shares it.

Work that was handed in for a group is the group's. Work that a member handed in under their own
name is shared only if no other member has different work, so that a guess replaces nobody's.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cmp_to_key

from nbcloze.course.assignment import Assignment
from nbcloze.lms.receipts import Receipt
from nbcloze.lms.storage.storing import Handed, stored_work
from nbcloze.lms.teams import members_of


@dataclass
class Sharing:
    """The plan for storing each group's work once, under one of its members."""

    handed: dict[str, Sequence[Handed]]  # by the student under whom it is stored
    holders: dict[str, str] = field(default_factory=dict)  # by member
    superseded: list[str] = field(default_factory=list)  # members whose own folders must go
    receipts: dict[str, Receipt] = field(default_factory=dict)  # of members, for their addresses
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


def share(
    assignment: Assignment,
    teams: Mapping[str, str],
    by_student: Mapping[str, Sequence[Handed]],
    by_group: Mapping[str, Sequence[Handed]],
    receipts: Mapping[str, Receipt],
    marked: Collection[str],
) -> Sharing:
    """`marked` are the students whose work staff have marked."""
    sharer = _Sharer(assignment, receipts, marked, Sharing(dict(by_student)))
    named_by_members = {}
    for name, members in members_of(teams).items():
        holder = sharer.holder_of(name, members)
        if holder or name in by_group:
            sharer.share_groups_work(name, members, holder, by_group.get(name, ()))
        elif len(members) > 1 and (works := sharer.works_of(members)):
            named_by_members[name] = members, len(set(works.values())) > 1
    divided = [name for name, (_, differ) in named_by_members.items() if differ]
    if len(divided) > 1 and 2 * len(divided) > len(named_by_members):
        sharer.result.notes.append(
            "In most of the roster's groups, members handed in different work. So they are not "
            "taken for teams here, and nobody shares another's work."
        )
        return sharer.result
    for name, (members, differ) in named_by_members.items():
        if differ:
            sharer.result.doubts.append(
                f"the members of {name} ({', '.join(members[:8])}) handed in different work, so "
                "each has only their own. If one counts for all, put it in a folder named "
                f"{name!r}, and collect the folder around that"
            )
        else:
            sharer.share_members_work(members)
    return sharer.result


class _Sharer:
    def __init__(
        self,
        assignment: Assignment,
        receipts: Mapping[str, Receipt],
        marked: Collection[str],
        result: Sharing,
    ) -> None:
        self.result = result
        self._receipts, self._marked = receipts, marked
        self._calendar = assignment.course.calendar
        self._stored = cache(lambda student: stored_work(assignment, student))

    def holder_of(self, name: str, members: Sequence[str]) -> str | None:
        """Who has work that was handed in for the group."""
        return next(
            (m for m in members if self._receipt(m).group == name and self._stored(m)), None
        )

    def works_of(self, members: Sequence[str]) -> dict[str, str]:
        """The content of each member's own work, as it was handed in."""
        works = {}
        for member in members:
            if member in self.result.handed:
                works[member] = self.result.handed[member][-1][1].content
            elif stored := self._stored(member):
                works[member] = self._receipt(member).content or stored.content
        return works

    def share_groups_work(
        self, name: str, members: Sequence[str], holder: str | None, handed: Sequence[Handed]
    ) -> None:
        holder = holder or min(members, key=lambda each: self._unfitness(each, handed[-1][1]))
        attempts = [(attempt, receipt.of_group(name)) for attempt, receipt in handed]
        attempts += self.result.handed.pop(holder, ())
        for member in (each for each in members if each != holder):
            self.result.holders[member] = holder
            if stored := self._stored(member):
                if not handed or stored.is_later_than(handed[-1][1], self._calendar):
                    continue  # their own work counts for them, and `status` says so
                self.result.superseded.append(member)
            # What a member sends later, as by mail, is the group's next attempt.
            attempts += [(attempt, r.unaddressed()) for attempt, r in self._take_unseen(member)]
        if attempts:
            self.result.handed[holder] = sorted(attempts, key=cmp_to_key(self._compare))

    def share_members_work(self, members: Sequence[str]) -> None:
        """All of them who have work have the same."""
        works = self.works_of(members)

        def unfitness(member: str) -> tuple[bool, bool, bool, str]:
            handed = self.result.handed.get(member)
            latest = handed[-1][1] if handed else self._receipt(member)
            return (
                not self._stored(member),
                member not in self._marked,
                latest.late,
                latest.timestamp,
            )

        holder = min(works, key=unfitness)
        for member in (each for each in members if each != holder):
            self.result.holders[member] = holder
            if stored := self._stored(member):
                if stored.content != works[member]:
                    continue  # they have other work there, which `store` will weigh
                self.result.superseded.append(member)
            self._take_unseen(member)

    def _take_unseen(self, member: str) -> list[Handed]:
        """Their attempts leave what is to be stored. Their receipt remembers them."""
        handed, before = self.result.handed.pop(member, ()), self._receipt(member)
        unseen = [each for each in handed if not before.has_seen(each[1])]
        if handed:
            seen = [*before.seen, *([r.content, r.timestamp] for _, r in unseen)]
            self.result.receipts[member] = replace(handed[-1][1].answered_like(before), seen=seen)
        return unseen

    def _unfitness(self, member: str, latest: Receipt) -> tuple[bool, ...]:
        """To hold the group's work. Marks that staff have given should stay in use."""
        stored = self._stored(member)
        is_later = stored is not None and stored.is_later_than(latest, self._calendar)
        is_same = stored is not None and stored.content == latest.content
        is_marked = stored is not None and member in self._marked
        was_holder = stored is not None and bool(self._receipt(member).group)
        return (
            is_later,
            not (is_same and is_marked),
            not is_same,
            not (is_marked or was_holder),
            bool(stored),
        )

    def _compare(self, one: Handed, other: Handed) -> int:
        is_later = one[1].is_later_than(other[1], self._calendar)
        return 1 if is_later else -other[1].is_later_than(one[1], self._calendar)

    def _receipt(self, student: str) -> Receipt:
        return self._receipts.get(student, Receipt())
