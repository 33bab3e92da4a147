"""What the names in a download say: which LMS made it, and whose each file is."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import takewhile

from nbcloze.course.lms.people import Lms, Person
from nbcloze.course.lms.times import read_time

_MOODLE = re.compile(r"([^/]*?)_(\d+)_assignsubmission_[a-z]+(?:_/|/|_)(.+)")
_BLACKBOARD = re.compile(r"([^/]*?[^/_])_attempt_(\d{4}(?:-\d\d){5})(?:\.txt|_(.+))")
_BRIGHTSPACE = re.compile(
    r"(\d+)-\d+ - ([^/]+?) - ([^/]*?\d{4}[^/]*? \d\d?)(\d\d(?: ?[AaPp][Mm])?)(?:/| - )(.+)"
)
_CANVAS = re.compile(r"\w*?_\d+_(?:\d+_[^/]+|(?:text|link)\.html)|(?:late_)?anon_.+", re.IGNORECASE)
_CANVAS_ANONYMOUS = re.compile(r"(late_)?anon_(late_)?([a-z\d]+)_", re.IGNORECASE)
_CANVAS_USER = re.compile(r"(?=_(\d+)_)")
_CANVAS_FILE = re.compile(r"(\d+)_([^/]+)|((?:text|link)\.html)")
_PATTERNS = {
    Lms.MOODLE: _MOODLE,
    Lms.BLACKBOARD: _BLACKBOARD,
    Lms.BRIGHTSPACE: _BRIGHTSPACE,
    Lms.CANVAS: _CANVAS,
}
_WORK = re.compile(r"([^/]+?)(\.ipynb(?:\.json|\.txt)?|\.zip)", re.IGNORECASE)


@dataclass(frozen=True)
class Label:
    sender: Person
    file: str  # without the LMS's prefix. Empty for Blackboard's receipt.
    time: datetime | None = None
    serial: int = 0  # Canvas numbers its uploads as they come
    late: bool = False
    address: str = ""  # how a feedback file's name must begin, to reach the sender


@dataclass(frozen=True)
class Context:
    """What settles a name that could be read in two ways."""

    assignment: str
    notebooks: Collection[str] = ()
    other_assignments: Collection[str] = ()
    ids: Collection[str] = ()  # that the course's students go by, in lower case
    first_line: Callable[[str], str] = lambda path: ""


def read_names(paths: Sequence[str], context: Context) -> tuple[Lms, dict[str, Label]]:
    """By path. Those that name no student are left out."""
    wrapper = ""
    while True:
        names = [path.removeprefix(wrapper) for path in paths if path.startswith(wrapper)]
        lms = _recognise(names)
        if lms is not Lms.PLAIN or not (folder := _wrapper(names, context)):
            break
        wrapper += f"{folder}/"
    reader = _Reader(names, replace(context, first_line=lambda n: context.first_line(wrapper + n)))
    read: Mapping[Lms, Callable[[str], Label | None]] = {
        Lms.CANVAS: reader.canvas,
        Lms.MOODLE: reader.moodle,
        Lms.BLACKBOARD: reader.blackboard,
        Lms.BRIGHTSPACE: reader.brightspace,
        Lms.PLAIN: reader.plain,
    }
    return lms, {wrapper + name: label for name in names if (label := read[lms](name))}


def _style(name: str) -> Lms:
    return next((lms for lms, pattern in _PATTERNS.items() if pattern.fullmatch(name)), Lms.PLAIN)


def _recognise(names: Sequence[str]) -> Lms:
    """Most of what could be work decides, so that a stray file does not."""
    styles = {name.partition("/")[0]: (name, _style(name)) for name in names}.values()
    votes = Counter(s for name, s in styles if s is not Lms.PLAIN or "/" in name or _is_work(name))
    return max(Lms, key=lambda lms: votes[lms]) if votes else Lms.PLAIN


def _is_work(name: str) -> bool:
    return bool(_WORK.fullmatch(name))


def _wrapper(names: Sequence[str], context: Context) -> str | None:
    """The one folder around everything, unless it is a lone student's."""
    folders = {name.partition("/")[0] for name in names if "/" in name}
    if len(folders) != 1 or any(map(_is_work, names)):
        return None
    (folder,) = folders
    inside = [name.partition("/")[2] for name in names if "/" in name]
    if folder.casefold() in context.ids:
        return None
    if folder == context.assignment or _recognise(inside) is not Lms.PLAIN:
        return folder
    own = {context.assignment, *(f"{notebook}.ipynb" for notebook in context.notebooks)}
    if any(name.partition("/")[0] in own for name in inside):
        return None
    works = sum(map(_is_work, inside))
    return folder if works > 1 or (not works and any("/" in name for name in inside)) else None


@dataclass(frozen=True)
class _Reader:
    names: Sequence[str]
    context: Context

    def canvas(self, name: str) -> Label | None:
        if anonymous := _CANVAS_ANONYMOUS.match(name):
            sender = Person(participant=anonymous[3], anonymous=True)
            late = bool(anonymous[1] or anonymous[2])
            return _canvas_label(sender, late, anonymous[0], name[anonymous.end() :])
        readings = []
        for split in _CANVAS_USER.finditer(name):
            head, user = name[: split.start()], split[1]
            called = re.sub("_late$", "", head, flags=re.IGNORECASE)
            # On re-upload, Canvas would take a number in the name for the user's id.
            address = f"{re.sub(r'[_0-9]', '', called) or 'student'}_{user}_"
            sender, rest = Person(user=user, run_together=called), name[split.end(1) + 1 :]
            if "/" not in head and (label := _canvas_label(sender, called != head, address, rest)):
                readings.append(label)
        # Both a name and a file's name can hold numbers: team_7_48213_9917345_01_hw.ipynb.
        return max(readings, key=lambda each: self._likeness(each.sender.user), default=None)

    def _likeness(self, user: str) -> tuple[bool, bool]:
        return user in self.context.ids, len(user) > 2

    def moodle(self, name: str) -> Label | None:
        if not (parts := _MOODLE.fullmatch(name)):
            return None
        called = "" if self._is_blind else parts[1]
        sender = Person(called, participant=parts[2], anonymous=self._is_blind)
        return Label(sender, parts[3], address=name[: parts.start(3)])

    @cached_property
    def _is_blind(self) -> bool:
        """Then everyone is called by one word, "Participant" or its translation."""
        senders = {parts.group(1, 2) for parts in map(_MOODLE.fullmatch, self.names) if parts}
        word, *others = {called for called, _ in senders}
        is_known = word.startswith(("Particip", "Partecip", "Teilnehm", "Deelnemer"))
        return not others and " " not in word.strip() and (len(senders) > 1 or is_known)

    def blackboard(self, name: str) -> Label | None:
        if not (parts := _BLACKBOARD.fullmatch(name)):
            return None
        time = read_time("{}-{}-{} {}:{}:{}".format(*parts[2].split("-")))
        return Label(self._blackboard_senders[parts[1]], parts[3] or "", time)

    @cached_property
    def _blackboard_senders(self) -> dict[str, Person]:
        """By "title_login", either half of which can hold underscores."""
        matches = [parts for parts in map(_BLACKBOARD.fullmatch, self.names) if parts]
        heads = sorted({parts[1] for parts in matches})
        words = zip(*(head.split("_")[:-1] for head in heads), strict=False)
        title = "".join(f"{same[0]}_" for same in takewhile(lambda w: len(set(w)) == 1, words))
        senders = {}
        for head in heads:
            tails = (head[at + 1 :] for at, letter in enumerate(head) if letter == "_")
            known = next((tail for tail in tails if tail.casefold() in self.context.ids), None)
            senders[head] = Person(login=known or head[len(title) or head.rfind("_") + 1 :])
        for receipt in (parts for parts in matches if not parts[3]):
            said = re.fullmatch(r"[^:]+: (.*) \((.+)\)", self.context.first_line(receipt[0]))
            if said and receipt[1].endswith(f"_{said[2]}"):
                senders[receipt[1]] = Person(said[1], login=said[2])
        return senders

    def brightspace(self, name: str) -> Label | None:
        parts = _BRIGHTSPACE.fullmatch(name)
        if not parts or not (time := read_time(f"{parts[3]}:{parts[4]}")):
            return None  # with no time, a student's attempts cannot be put in order
        return Label(Person(parts[2], user=parts[1]), parts[5], time)

    def plain(self, name: str) -> Label | None:
        assignment, others = self.context.assignment, self.context.other_assignments
        student, _, file = name.partition("/")
        if file:
            if "/" in file and file.partition("/")[0] in others:
                return None  # from another nbgrader course's submitted/
            return Label(Person(folder=student), file.removeprefix(f"{assignment}/"))
        if not (parts := _WORK.fullmatch(name)):
            return None
        student, suffix = parts.groups()
        for title in sorted((*self.context.notebooks, assignment), key=len, reverse=True):
            if re.fullmatch(rf"{re.escape(title)}( ?\(\d+\)|-\d)?", student, re.IGNORECASE):
                return None
            beside = rf"^{re.escape(title)}[-_ ]+|[-_ ]+{re.escape(title)}$"
            if (bare := re.sub(beside, "", student, flags=re.IGNORECASE)) != student:
                return Label(Person(folder=bare), title + suffix) if bare else None
        return Label(Person(folder=student), assignment + suffix)


def _canvas_label(sender: Person, late: bool, address: str, rest: str) -> Label | None:
    if not (parts := _CANVAS_FILE.fullmatch(rest)):
        return None
    if parts[3]:  # a text entry or a link has no upload that feedback could be sent back to
        return Label(sender, parts[3], late=late)
    return Label(sender, parts[2], serial=int(parts[1]), late=late, address=f"{address}{parts[1]}_")
