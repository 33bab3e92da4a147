"""`nbcloze collect`: an LMS download into `submitted/`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nbcloze.course.assignment import Assignment
from nbcloze.course.folder import Course
from nbcloze.course.output_paths import folder_patterns, matches
from nbcloze.errors import NbclozeError
from nbcloze.gradebook.excusals import read_excusals
from nbcloze.gradebook.groups import read_groups, write_groups
from nbcloze.gradebook.lms_records import read_teams, write_receipts
from nbcloze.gradebook.students import read_marked
from nbcloze.lms.downloads.files import Download, open_download
from nbcloze.lms.downloads.labels import Context
from nbcloze.lms.downloads.senders import Work, form_groups, people_in, read_work, take_times
from nbcloze.lms.downloads.sorting import Left, Sorted, sort_download
from nbcloze.lms.enrolment import check_worksheet, remember_roster
from nbcloze.lms.identities import Matches, Register
from nbcloze.lms.people import Lms
from nbcloze.lms.receipts import Receipt, read_receipts
from nbcloze.lms.rosters import Roster, read_roster
from nbcloze.lms.storage.journal import Journal
from nbcloze.lms.storage.moving import (
    reassign,
    remove_students,
    set_aside,
    withdraw_page,
    withdraw_result,
)
from nbcloze.lms.storage.sharing import Sharing, share
from nbcloze.lms.storage.storing import Change, store, stored_work
from nbcloze.lms.teams import (
    members_of,
    replace_teams,
    sort_senders,
    spellings_of,
)
from nbcloze.progress import SILENT, Progress


@dataclass
class Collection:
    """What became of a download's files and students."""

    lms: Lms
    files: int  # in the download. All that are not in `left` were collected.
    left: list[Left]
    changes: dict[str, Change] = field(default_factory=dict)  # by student
    holders: dict[str, str] = field(default_factory=dict)  # of each who shares a group's work
    absent: list[str] = field(default_factory=list)  # of those on the roster
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # about the roster's rows and groups

    @property
    def needs_attention(self) -> bool:
        return bool(self.doubts) or not all(each.harmless for each in self.left)


def collect(
    assignment: Assignment,
    download: Path,
    roster_file: Path | None = None,
    progress: Progress = SILENT,
) -> Collection:
    course = assignment.course
    _check_download(course, download)
    roster = read_roster(roster_file) if roster_file else None
    with course.locked(progress.say), open_download(download, course.is_ignored) as files:
        collector = _Collector(assignment, roster)
        found = collector.sort(files)
        if not found.attempts:
            example = "".join(f" {each.path}: {each.reason}." for each in found.left[:3])
            raise NbclozeError(f"No student's work was found in {download}.{example}")
        result = Collection(found.lms, len(files.entries) + len(files.ignored), list(found.left))
        work = collector.identify(found, result)
        collector.store(work, result, progress)
    return result


def _check_download(course: Course, download: Path) -> None:
    if course.root.resolve().is_relative_to(download.resolve()):
        raise NbclozeError(f"{download} holds the course itself. Name the download instead.")
    for stage in ("source", "release", "autograded", "feedback"):
        folders = folder_patterns(course, stage)
        # A student's folder, or one that is or lies around an assignment's.
        inside = download / "any" / "any" / "any"
        if download.is_dir() and matches(inside, (f"{each}/*" for each in folders)):
            raise NbclozeError(
                f"{download} is in {stage}/, and not work. Name the download instead."
            )


class _Collector:
    """One run: it sorts the files, finds whose they are, and only then changes anything."""

    def __init__(self, assignment: Assignment, roster: Roster | None) -> None:
        self._assignment, self._roster = assignment, roster
        self._register, self._journal = Register(assignment), Journal(assignment)
        self._listed = list(roster.people.values()) if roster else []
        self._on_roster: set[str] = set()
        self._stand_ins: Mapping[str, str] = {}  # groups that were once taken for students
        with assignment.course.gradebook.transaction() as session:
            self._teams = read_teams(session, assignment.name)
            self._holders = read_groups(session, assignment.name)

    def sort(self, files: Download) -> Sorted:
        assignment = self._assignment
        context = Context(
            assignment.name,
            assignment.notebooks,
            other_assignments=set(assignment.course.assignment_names()) - {assignment.name},
            ids=self._register.ids_with(self._listed),
            names=self._register.names_with(self._listed),
            groups=self._group_spellings(),
        )
        return sort_download(files, assignment, context)

    def identify(self, found: Sorted, result: Collection) -> Work:
        register = self._register
        if self._roster:
            self._roster = self._roster.with_groups_among([each.name for each in found.attempts])
        self._stand_ins = register.take_out_groups(self._group_spellings(), self._listed)
        listed = self._enrol()
        groups, doubts = sort_senders(found.attempts, found.lms, self._teams, register.known)
        people = people_in(found, groups | doubts)
        if self._roster and found.lms is Lms.MOODLE:
            check_worksheet(self._roster, {p.participant for p in people}, self._assignment.name)
            result.notes += take_times(self._roster, found, groups)
        senders = register.match(people, listed.doubts)
        senders.doubts |= doubts
        result.doubts += listed.doubts.values()
        result.notes += _identity_notes(listed, senders)
        work = read_work(self._assignment, found, senders, groups)
        result.left += work.left
        form_groups(work, self._teams, senders.students, self._has_later_work)
        return work

    def store(self, work: Work, result: Collection, progress: Progress) -> None:
        assignment, journal, name = self._assignment, self._journal, self._assignment.name
        # Who is who is stored first, so that a run that is killed gives the same ids again.
        with journal.transaction() as session:
            self._register.save(session)
            replace_teams(session, name, self._teams)
            if self._roster:
                remember_roster(session, name, self._roster)
        result.notes += self._move_to_owners(work)
        with assignment.course.gradebook.transaction() as session:
            receipts, marked = read_receipts(session, name), read_marked(session, name)
        sharing = share(assignment, self._teams, work.by_student, work.by_group, receipts, marked)
        result.changes, notes = store(assignment, sharing.handed, journal, progress)
        result.notes += [*notes, *sharing.notes, *self._link_members(sharing)]
        result.doubts += sharing.doubts
        journal.finish()

        submitters = set(assignment.course.submitters(name))
        result.holders = {m: h for m, h in sharing.holders.items() if m not in submitters}
        result.changes |= dict.fromkeys(result.holders, Change.SHARED)
        with assignment.course.gradebook.transaction() as session:
            expected = self._on_roster - read_excusals(session, name).keys()
        result.absent = sorted(expected - submitters - result.holders.keys())

    def _group_spellings(self) -> dict[str, str]:
        listed = self._roster.groups.values() if self._roster else ()
        return spellings_of({*self._teams.values(), *listed} - {""})

    def _enrol(self) -> Matches:
        listed = self._register.match(self._listed)
        self._on_roster = set(listed.students.values())
        groups = self._roster.groups if self._roster else {}
        teams = {student: groups[p] for p, student in listed.students.items() if p in groups}
        self._teams = {student: name for student, name in (self._teams | teams).items() if name}
        return listed

    def _has_later_work(self, student: str, latest: Receipt) -> bool:
        holder = self._holders.get(student, student)
        has_left = holder != student and student not in self._teams
        stored = None if has_left else stored_work(self._assignment, holder)
        return stored is not None and stored.is_later_than(latest, self._assignment.course.calendar)

    def _move_to_owners(self, work: Work) -> list[str]:
        """Work that was matched by name to a namesake, or whose holder has left its group."""
        assignment, members = self._assignment, members_of(self._teams)
        with self._journal.transaction() as session:
            receipts = read_receipts(session, assignment.name)
            for student, group in self._stand_ins.items():
                if student in receipts:
                    receipts[student] = receipts[student].of_group(group)
                    write_receipts(session, assignment.name, {student: receipts[student]})
        senders = {handed[-1][1].participant: s for s, handed in work.by_student.items()}
        owners: dict[str, Sequence[str]] = {}
        for student in assignment.course.submitters(assignment.name):
            receipt = receipts.get(student, Receipt())
            if receipt.group in members and student not in members[receipt.group]:
                owners[student] = members[receipt.group]
            elif receipt.participant and senders.get(receipt.participant, student) != student:
                owners[student] = [senders[receipt.participant]]
        return reassign(assignment, owners, self._journal)

    def _link_members(self, sharing: Sharing) -> Iterator[str]:
        assignment, journal = self._assignment, self._journal
        for member in sharing.superseded:
            set_aside(assignment, member, journal)
            has_marks = not withdraw_result(assignment, member)
            marks = " Its marks are kept, but do not count." if has_marks else ""
            yield f"{member} now shares their group's work. Their own is in attempts/.{marks}"
        for member, holder in self._holders.items():
            if sharing.holders.get(member) != holder:
                withdraw_page(assignment, member)
        with journal.transaction() as session:
            before = read_receipts(session, assignment.name)
            changed = {m: each for m, each in sharing.receipts.items() if each != before.get(m)}
            write_receipts(session, assignment.name, changed)
            if sharing.holders != self._holders:
                write_groups(session, assignment.name, sharing.holders)
            remove_students(assignment, self._stand_ins, session)


def _identity_notes(listed: Matches, senders: Matches) -> Iterator[str]:
    if listed.students:
        for person in senders.new:
            yield f"{person} is not on the roster, and was collected as {senders.students[person]}."
    yield from (*listed.notes, *senders.notes)
