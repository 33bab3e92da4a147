"""Downloads that no LMS named: a folder, a cloned repository or a file for each student."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile

from nbcloze import limits
from nbcloze.lms.downloads.labels import Context, Label
from nbcloze.lms.people import Person, squash

_WORK = re.compile(r"(.+?)(\.ipynb(?:\.json|\.txt)?|\.zip)", re.IGNORECASE)
_SECTION = re.compile(
    r"(?:sec|section|lab|tut|tutorial|class|recitation|cohort|period)"
    r"(?:[ _-]*\d\w*|[ _-]+\w{1,3})|late|submissions",
    re.IGNORECASE,
)
_DATE = re.compile(
    r"[-_ ]+(?:(?P<year>20\d\d)[-_.](?P<month>\d\d?)[-_.](?P<day>\d\d?)"
    r"|(?P<compact>20\d\d(?:0[1-9]|1[0-2])[0-3]\d)|\d\d?[-_.]\d\d?[-_.]20\d\d)"
    r"(?:[-_ T]\d\d(?:[-_.]?\d\d){1,2})?(?!\d)"
)


def is_work(path: str) -> bool:
    return bool(_WORK.fullmatch(path))


def is_section(name: str) -> bool:
    return bool(_SECTION.fullmatch(name))


def read_plain(paths: Sequence[str], context: Context) -> dict[str, Label]:
    """By path. Those that name no student are left out."""
    places = dict(_unwrap("", paths, context))
    tops = {container + name.partition("/")[0] for container, name in places.values()}
    cloned = [top.rpartition("/")[2] for top in tops if top in context.repositories]
    prefix = shared_start(cloned, "-") if len(set(cloned)) > 1 else ""
    labels = {}
    for path, (container, name) in places.items():
        folder, _, file = name.partition("/")
        if not file:
            label = _of_file(name, context)
        else:
            is_cloned = container + folder in context.repositories
            label = _of_folder(folder, file, context, prefix if is_cloned else None)
        if label:
            labels[path] = label
    # Two sections can each have an "ann", and only a roster's id says that she is one person.
    homes = Counter(sender for sender, _ in {(v.sender, places[p][0]) for p, v in labels.items()})
    return {
        path: label
        for path, label in labels.items()
        if homes[label.sender] == 1 or label.sender.folder.casefold() in context.ids
    }


def shared_start(names: Iterable[str], separator: str) -> str:
    """The whole words with which all the names begin, short of any name's last."""
    columns = zip(*(name.split(separator)[:-1] for name in names), strict=False)
    shared = takewhile(lambda words: len(set(words)) == 1, columns)
    return "".join(words[0] + separator for words in shared)


def _unwrap(
    container: str, names: Sequence[str], context: Context
) -> Iterator[tuple[str, tuple[str, str]]]:
    """Each path, split into the folders around the students and the name inside them."""
    folders = _by_folder(names)
    files = [name for name in names if "/" not in name]
    yield from ((container + name, (container, name)) for name in files)
    is_alone = len(folders) == 1 and not any(map(is_work, files))
    is_level_of_sections = _are_sections(folders, context)
    has_loose_notebook = any(_is_own(name, context) for name in files)
    for folder, inside in folders.items():
        path = container + folder
        holds_students = container.count("/") < limits.NESTED_FOLDERS and _holds_students(
            path, inside, context, is_alone=is_alone, by_its_level=is_level_of_sections
        )
        if holds_students:
            yield from _unwrap(f"{path}/", inside, context)
        elif has_loose_notebook and not (any(map(is_work, inside)) or context.is_student(folder)):
            continue  # such as the data beside one student's notebook
        else:
            yield from ((f"{path}/{name}", (container, f"{folder}/{name}")) for name in inside)


def _by_folder(names: Iterable[str]) -> dict[str, list[str]]:
    folders = defaultdict(list)
    for name in names:
        folder, slash, rest = name.partition("/")
        if slash:
            folders[folder].append(rest)
    return folders


def _holds_students(
    path: str, inside: Sequence[str], context: Context, *, is_alone: bool, by_its_level: bool
) -> bool:
    """Whether a folder is around students' work, and is not one student's or one group's."""
    folder = path.rpartition("/")[2]
    if any(f"{archive}/".startswith(f"{path}/") for archive in context.archives):
        return True
    if context.is_student(folder) or path in context.repositories:
        return False
    children = _children(inside)
    students = sum(_is_a_students(f"{path}/{child}", context) for child in children)
    if students > 1 or folder == context.assignment:
        return True
    if any(_is_own(name, context) for name in inside):
        return is_section(folder) and squash(folder) not in context.groups
    if students or is_section(folder):
        return True
    if squash(folder) in context.groups:
        return False
    if is_alone:
        loose = sum(is_work(name) for name in inside if "/" not in name)
        return loose > 1 or (not loose and any("/" in name for name in inside))
    return by_its_level


def _are_sections(folders: Mapping[str, Sequence[str]], context: Context) -> bool:
    """Sections hold many works with different names. Students' folders hold few, named alike."""
    if any(_is_own(name, context) for inside in folders.values() for name in inside):
        return False
    children = [_children(inside) for inside in folders.values()]
    everyone = [child for own in children for child in own]
    subfolders = [sum(not is_work(child) for child in own) for own in children]
    crowded = sum(
        count > 1 or len(own) > len(context.notebooks) + 2
        for own, count in zip(children, subfolders, strict=True)
    )
    return len(set(everyone)) == len(everyone) and crowded * 2 >= len(folders)


def _children(names: Iterable[str]) -> set[str]:
    """The files and folders at the top that are or hold work."""
    return {name.partition("/")[0] for name in names if is_work(name)}


def _is_own(name: str, context: Context) -> bool:
    """Whether it is named as the things in one student's folder are."""
    top, slash, _ = name.partition("/")
    if slash:
        return top == context.assignment or top in context.other_assignments
    return top.endswith(".ipynb") and top.removesuffix(".ipynb") in context.notebooks


def _is_a_students(path: str, context: Context) -> bool:
    name = path.rpartition("/")[2]
    label = _of_file(name, context) or _of_folder(name, "", context, None)
    return path in context.repositories or bool(label and context.is_student(label.sender.folder))


def _of_folder(folder: str, file: str, context: Context, prefix: str | None) -> Label | None:
    """`prefix` begins the name of each cloned repository. It is None for other folders."""
    top, slash, _ = file.partition("/")
    if slash and top in context.other_assignments:
        return None  # from another nbgrader course's submitted/
    student = folder
    if not context.is_student(folder):
        student, _ = _without_title(_DATE.sub("", folder.removeprefix(prefix or "")), context)
    file = file.removeprefix(f"{context.assignment}/")
    sender = Person(folder=student or folder)
    return Label(sender, file, dated=_date_in(folder), by_staff=prefix is None)


def _of_file(name: str, context: Context) -> Label | None:
    if not (parts := _WORK.fullmatch(name)):
        return None
    stem, suffix = parts.groups()
    student, title = _without_title(stem, context)
    if not context.is_student(student):
        student, title = _without_title(_DATE.sub("", stem), context)
    return Label(Person(folder=student), title + suffix, dated=_date_in(stem)) if student else None


def _without_title(name: str, context: Context) -> tuple[str, str]:
    """What is left of a name such as "hw1_ada", and the notebook that it is for."""
    for title in sorted((*context.notebooks, context.assignment), key=len, reverse=True):
        if re.fullmatch(rf"{re.escape(title)}( ?\(\d+\)|-\d)?", name, re.IGNORECASE):
            return "", title
        beside = rf"^{re.escape(title)}[-_ ]+|[-_ ]+{re.escape(title)}$"
        if (bare := re.sub(beside, "", name, flags=re.IGNORECASE)) != name:
            return bare, title
    return name, context.assignment


def _date_in(name: str) -> int:
    """0 unless the year comes first: 03-04-2027 could be in March or in April."""
    date = _DATE.search(name)
    if date and date["year"]:
        return int(f"{date['year']}{date['month']:0>2}{date['day']:0>2}")
    return int(date["compact"] or 0) if date else 0
