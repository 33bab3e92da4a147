"""What the names in a download say: which LMS made it, and whose each file is."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from nbcloze import limits
from nbcloze.lms.downloads import gradescope
from nbcloze.lms.downloads.labels import Context, Label
from nbcloze.lms.downloads.plain import is_work, read_plain, shared_start
from nbcloze.lms.people import Lms, Person
from nbcloze.lms.times import read_time
from nbcloze.submission.archives import DAMAGE

_MOODLE = re.compile(r"([^/]*?)_(\d+)_assignsubmission_[a-z]+(?:_/|/|_)(.+)")
_BLACKBOARD = re.compile(r"([^/]*?[^/_])_attempt_(\d{4}(?:-\d\d){5})(?:\.txt|_(.+))")
_IN_DATE = r"(?:(?!- )[^/])*?"  # a dash and a space end the name, which may be a month's too
_BRIGHTSPACE = re.compile(
    r"(?P<user>\d+)-\d+ - (?:(?P<number>[A-Za-z]*\d+[A-Za-z]?) - )?(?P<name>[^/]+?) ?- "
    rf"(?P<date>{_IN_DATE}\d{{4}}{_IN_DATE} \d\d?)[_:.]?(?P<minutes>\d\d(?:\s?[AaPp][Mm])?)"
    r"(?:/| - )(?P<file>.+)"
)
_GRADESCOPE = re.compile(rf"({gradescope.SUBMISSION.pattern})/(.+)")
_GRADESCOPE_EXPORT = re.compile(r"(.*/)?assignment_\d+_export/")
_CANVAS = re.compile(r"\w*?_\d+_(?:\d+_[^/]+|(?:text|link)\.html)|(?:late_)?anon_.+", re.IGNORECASE)
_CANVAS_ANONYMOUS = re.compile(r"(late_)?anon_(late_)?([a-z\d]+)_", re.IGNORECASE)
_CANVAS_USER = re.compile(r"(?=_([1-9]\d*)_)")
_CANVAS_FILE = re.compile(r"([1-9]\d*)_([^/]+)|((?:text|link)\.html)")
_DATE_OR_TIME = re.compile(
    r"_(?:19|20)\d\d_\d\d?_(?:\d\d?(?:_\d\d?)*(?!\d))?"  # 2027_3_14, with any time
    r"|_[0-3]?\d_[0-3]?\d_(?:20)?\d\d(?:_\d\d?)*(?!\d)"  # 14_3_2027
    r"|_20\d\d[01]\d[0-3]\d_\d{1,6}_"  # 20270314_1530
)
_PATTERNS = {
    Lms.MOODLE: _MOODLE,
    Lms.BLACKBOARD: _BLACKBOARD,
    Lms.BRIGHTSPACE: _BRIGHTSPACE,
}


@dataclass(frozen=True)
class _Name:
    """A path, split where an LMS's own name begins."""

    lms: Lms
    around: str  # folders of sections, and any others that staff or a zip program made
    own: str


def read_names(paths: Sequence[str], context: Context) -> tuple[Lms, dict[str, Label]]:
    """By path. Those that name no student are left out."""
    everything = set(paths)
    names = {path: name for path in paths if (name := _lms_name(path, everything, context))}
    lms = _recognise(paths, names)
    if lms is Lms.PLAIN:
        # An LMS's name at the top is no student's id. Deeper, a student may have chosen it.
        own = [path for path in paths if path not in names or names[path].around]
        return lms, read_plain(own, context)
    names = {path: name for path, name in names.items() if name.lms is lms}
    reader = _Reader(list(names.values()), everything, context)
    read: Mapping[Lms, Callable[[_Name], Label | None]] = {
        Lms.CANVAS: lambda name: _canvas(name.own, context),
        Lms.MOODLE: reader.moodle,
        Lms.BLACKBOARD: reader.blackboard,
        Lms.BRIGHTSPACE: _brightspace,
        Lms.GRADESCOPE: reader.gradescope,
    }
    return lms, {path: label for path, name in names.items() if (label := read[lms](name))}


def _lms_name(path: str, paths: Collection[str], context: Context) -> _Name | None:
    for around, own in _splits(path):
        for lms, pattern in _PATTERNS.items():
            if pattern.fullmatch(own):
                return _Name(lms, around, own)
        is_export = around + gradescope.METADATA in paths or _GRADESCOPE_EXPORT.fullmatch(around)
        if (is_export or not around) and _GRADESCOPE.fullmatch(own):
            return _Name(Lms.GRADESCOPE, around, own)
        if around[:-1] in context.repositories:
            return None
        if _CANVAS.fullmatch(own) and _canvas(own, context):
            return _Name(Lms.CANVAS, around, own)
    return None


def _splits(path: str) -> Iterator[tuple[str, str]]:
    around, own = "", path
    for _ in range(limits.NESTED_FOLDERS):
        yield around, own
        folder, slash, own = own.partition("/")
        if not slash:
            return
        around += folder + slash


def _recognise(paths: Sequence[str], names: Mapping[str, _Name]) -> Lms:
    """Most of what could be work decides, so that a stray file or a student's data does not."""
    plain = {path for path in paths if path not in names and is_work(path)}
    handed_in = {
        (name.lms, name.around, name.own.partition("/")[0])
        for path, name in names.items()
        if name.lms is not Lms.CANVAS or is_work(path) or not (plain and name.around)
    }
    votes = Counter(lms for lms, _, _ in handed_in)
    votes[Lms.PLAIN] = len(plain)
    return max(Lms, key=lambda lms: votes[lms]) if handed_in else Lms.PLAIN


@dataclass(frozen=True)
class _Reader:
    """Reads the names whose meaning depends on the rest of the download."""

    names: Sequence[_Name]
    paths: Collection[str]
    context: Context

    def moodle(self, name: _Name) -> Label | None:
        if not (parts := _MOODLE.fullmatch(name.own)):
            return None
        called = "" if self._is_blind else parts[1]
        sender = Person(called, participant=parts[2], anonymous=self._is_blind)
        return Label(sender, parts[3], address=name.own[: parts.start(3)])

    @cached_property
    def _is_blind(self) -> bool:
        """Then everyone is called by one word, "Participant" or its translation."""
        senders = {parts.group(1, 2) for n in self.names if (parts := _MOODLE.fullmatch(n.own))}
        word, *others = {called for called, _ in senders}
        is_known = word.startswith(("Particip", "Partecip", "Teilnehm", "Deelnemer"))
        return not others and " " not in word.strip() and (len(senders) > 1 or is_known)

    def blackboard(self, name: _Name) -> Label | None:
        if not (parts := _BLACKBOARD.fullmatch(name.own)):
            return None
        time = read_time("{}-{}-{} {}:{}:{}".format(*parts[2].split("-")))
        return Label(self._blackboard_senders[name.around, parts[1]], parts[3] or "", time)

    @cached_property
    def _blackboard_senders(self) -> dict[tuple[str, str], Person]:
        """By folder and "title_login", either half of which can hold underscores."""
        matches = [(n.around, parts) for n in self.names if (parts := _BLACKBOARD.fullmatch(n.own))]
        heads = {(around, parts[1]) for around, parts in matches}
        titles = {  # each section can have its own
            folder: shared_start((head for around, head in heads if around == folder), "_")
            for folder in {around for around, _ in heads}
        }
        senders = {}
        for around, head in heads:
            tails = (head[at + 1 :] for at, letter in enumerate(head) if letter == "_")
            known = next((tail for tail in tails if tail.casefold() in self.context.ids), None)
            login = known or head[len(titles[around]) or head.rfind("_") + 1 :]
            senders[around, head] = Person(login=login)
        for around, receipt in (each for each in matches if not each[1][3]):
            said = re.fullmatch(r"[^:]+: (.*) \((.+)\)", self._first_line(around + receipt[0]))
            if said and receipt[1].endswith(f"_{said[2]}"):
                senders[around, receipt[1]] = Person(said[1], login=said[2])
        return senders

    def _first_line(self, path: str) -> str:
        with suppress(*DAMAGE, OSError), self.context.open(path) as file:
            return file.readline(500).decode("utf-8-sig", "replace").strip()
        return ""

    def gradescope(self, name: _Name) -> Label | None:
        folder, _, file = name.own.partition("/")
        label = self._gradescope_labels[name.around].get(folder)
        return replace(label, file=file) if label else None

    @cached_property
    def _gradescope_labels(self) -> dict[str, dict[str, Label]]:
        """By export, and then by submission."""
        exports: dict[str, dict[str, Label]] = {name.around: {} for name in self.names}
        for around in exports:
            if (path := around + gradescope.METADATA) in self.paths:
                with self.context.open(path) as file:
                    exports[around] = gradescope.read_metadata(file)
        return exports


def _brightspace(name: _Name) -> Label | None:
    parts = _BRIGHTSPACE.fullmatch(name.own)
    if not parts or not (time := read_time(f"{parts['date']}:{parts['minutes']}")):
        return None  # with no time, a student's attempts cannot be put in order
    number = parts["number"] or ""
    sender = Person(parts["name"], number=number, user=parts["user"], lms=Lms.BRIGHTSPACE)
    return Label(sender, parts["file"], time)


def _canvas(name: str, context: Context) -> Label | None:
    if anonymous := _CANVAS_ANONYMOUS.match(name):
        sender = Person(participant=anonymous[3], anonymous=True)
        late = bool(anonymous[1] or anonymous[2])
        return _canvas_label(sender, late, anonymous[0], name[anonymous.end() :])
    dates = [range(*date.span()) for date in _DATE_OR_TIME.finditer(name)]
    readings = []
    for split in _CANVAS_USER.finditer(name):
        head, user = name[: split.start()], split[1]
        is_in_date = any(split.start() in date or split.end(1) in date for date in dates)
        if "/" in head or is_in_date:
            continue
        called = re.sub("_late$", "", head, flags=re.IGNORECASE)
        # On re-upload, Canvas would take a number in the name for the user's id.
        address = f"{re.sub(r'[_0-9]', '', called) or 'student'}_{user}_"
        sender = Person(user=user, lms=Lms.CANVAS, run_together=called)
        if label := _canvas_label(sender, called != head, address, name[split.end(1) + 1 :]):
            readings.append(label)

    def likeness(label: Label) -> tuple[bool, bool]:
        return label.sender.user in context.ids, len(label.sender.user) > 2

    # Both a name and a file's name can hold numbers: team_7_48213_9917345_01_hw.ipynb.
    return max(readings, key=likeness, default=None)


def _canvas_label(sender: Person, late: bool, address: str, rest: str) -> Label | None:
    if not (parts := _CANVAS_FILE.fullmatch(rest)):
        return None
    if parts[3]:  # a text entry or a link has no upload that feedback could be sent back to
        return Label(sender, parts[3], late=late)
    return Label(sender, parts[2], serial=int(parts[1]), late=late, address=f"{address}{parts[1]}_")
