"""Which of a student's files is which notebook. Its name is only a hint."""

import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import nbformat
from rapidfuzz import fuzz

from nbcloze.errors import UnreadableError
from nbcloze.execution.interface import File
from nbcloze.holds import Cause, Hold
from nbcloze.notebooks.likeness import is_unfinished, is_untouched
from nbcloze.notebooks.master import Master
from nbcloze.notebooks.matching import FOREIGN
from nbcloze.notebooks.python import effect, squeeze
from nbcloze.notebooks.reading import Submission, check_size, read_submission
from nbcloze.notebooks.rebuild import Rebuilt, from_answers, rebuild
from nbcloze.records.hand_in import HandIn
from nbcloze.records.steps import resources_for, run_step

_NOTEBOOK = re.compile(r".*\.ipynb\b[^/]*", re.IGNORECASE)
_MAYBE_NOTEBOOK = re.compile(r".*\.(json|txt)|(.*/)?[^./]+", re.IGNORECASE)
_DOWNLOADED_AGAIN = re.compile(r"(\(\d+\)|-\d+)\.ipynb", re.IGNORECASE)
_MOST_CANDIDATES = 50
_FOREIGN = Hold(Cause.UNCLEAR, FOREIGN)


@dataclass(frozen=True)
class Found:
    work: Rebuilt
    files: Mapping[str, File]  # the student's other files, named from the notebook's folder
    missing: bool = False  # then `work` is the release
    doubt: Hold | None = None  # better work may lie elsewhere; it holds only what lost points


@dataclass(frozen=True)
class _Candidate:
    name: str
    work: Rebuilt
    answers: frozenset[tuple[int, str]]  # each that is not as released
    finished: int


@dataclass(frozen=True)
class _Contents:
    files: dict[str, File]  # all of them, the notebooks too
    notebooks: dict[str, Submission]
    problems: dict[str, str]  # why some that should be notebooks are not


def find_notebooks(hand_in: HandIn, steps: Sequence[object] = ()) -> dict[Master, Found]:
    """`steps` are the course's own, to run on each notebook before it is read."""
    masters = hand_in.assignment.masters
    packed = contents = _read(hand_in, steps, unpack=False)
    chosen = _choose_all(masters, contents)
    is_whole = all(each and each.finished == len(m.answers) for m, each in chosen.items())
    if not is_whole and (packed.files.keys() - packed.notebooks.keys()):
        contents = _read(hand_in, steps, unpack=True)  # the work may be in a zip, or misnamed
        chosen = _choose_all(masters, contents)

    found = {}
    taken = {each.name for each in chosen.values() if each}
    for master, best in chosen.items():
        if best:
            # Beside the notebook, a zip is data.
            files = (packed if best.name in packed.files else contents).files
            own = _files_beside(best, {n: f for n, f in files.items() if n not in taken})
            work = _despite(contents.problems, master, best)
            found[master] = Found(work, own, doubt=_damaged_zip(hand_in, contents))
        else:
            work = from_answers(master, {})
            others_are_in = taken == contents.notebooks.keys() and taken and not contents.problems
            if others_are_in and not any(_may_be(master, n) for n in contents.files.keys() - taken):
                work = replace(work, repairs=["This notebook was not handed in."])
            else:
                problem = hand_in.problem or _why_missing(contents)
                work = replace(work, held=Hold(Cause.UNREADABLE, problem))
            others = {n: f for n, f in packed.files.items() if not _NOTEBOOK.fullmatch(n)}
            found[master] = Found(work, others, missing=True)
    return found


def _choose_all(masters: Sequence[Master], contents: _Contents) -> dict[Master, _Candidate | None]:
    candidates: dict[Master, list[_Candidate]] = {master: [] for master in masters}
    for name, submission in contents.notebooks.items():
        master = _likeliest(masters, name, submission)
        candidates[master].append(_candidate(master, name, submission))
    return {master: _choose(master, each) for master, each in candidates.items()}


def _files_beside(best: _Candidate, files: Mapping[str, File]) -> dict[str, File]:
    """Of the student's other notebooks, only those that this one names, as `%run` does."""
    folder = best.name[: best.name.rfind("/") + 1]
    code = "\n".join(cell.source for cell in best.work.cells if cell.kind == "code")
    return {
        name.removeprefix(folder): file
        for name, file in files.items()
        if name.startswith(folder)
        if not _NOTEBOOK.fullmatch(name) or name.removeprefix(folder) in code
    }


def _despite(problems: Mapping[str, str], master: Master, best: _Candidate) -> Rebuilt:
    """A file that cannot be read may have been the student's latest work."""
    work = best.work
    for name, problem in problems.items():
        message = f"{name} cannot be graded: {problem}"
        if not best.answers or (_may_be(master, name) and _NOTEBOOK.fullmatch(name)):
            work = replace(work, held=work.held or Hold(Cause.UNREADABLE, message))
        elif len(work.repairs) < _MOST_CANDIDATES:
            work = replace(work, repairs=[*work.repairs, f"{message}."])
    return work


def _damaged_zip(hand_in: HandIn, contents: _Contents) -> Hold | None:
    for name, path in hand_in.paths.items():
        if path.suffix.lower() != ".zip":
            continue
        closed = any(each.startswith(name) for each in contents.problems)
        if closed or not zipfile.is_zipfile(path):
            return Hold(Cause.UNREADABLE, f"{name} cannot be opened, and may hold the real work")
    return None


def _may_be(master: Master, name: str) -> bool:
    return master.name.lower() in PurePosixPath(name).name.lower()


def _read(hand_in: HandIn, steps: Sequence[object], *, unpack: bool) -> _Contents:
    contents = _Contents({}, {}, {})
    for name, file in hand_in.work(unpack=unpack):
        if isinstance(file, str):
            contents.problems[name] = file
            continue
        contents.files[name] = file
        is_named_so = _NOTEBOOK.fullmatch(name)
        if is_named_so and len(contents.notebooks) >= _MOST_CANDIDATES:
            contents.problems[name] = f"it is past the limit of {_MOST_CANDIDATES} notebooks"
        elif is_named_so or (unpack and _MAYBE_NOTEBOOK.fullmatch(name)):
            try:
                contents.notebooks[name] = read_submission(_content(hand_in, name, file, steps))
            except UnreadableError as error:
                if is_named_so:
                    contents.problems[name] = str(error)
    return contents


def _content(hand_in: HandIn, name: str, file: File, steps: Sequence[object]) -> bytes:
    check_size(file.size)
    content = file.read()
    if not steps:
        return content
    read_submission(content)  # for its plain causes
    assignment = hand_in.assignment
    notebook = nbformat.reads(content.decode("utf-8-sig"), as_version=4)
    path = hand_in.folder / name
    resources = resources_for(assignment.course, assignment.name, hand_in.student, path)
    for step in steps:
        notebook, resources = run_step(step, notebook, resources, UnreadableError)
    return str(nbformat.writes(notebook)).encode()


def _likeliest(masters: Sequence[Master], name: str, submission: Submission) -> Master:
    texts = {squeeze(cell.source) for cell in submission.cells}

    def evidence(master: Master) -> tuple[float, float]:
        shared = sum(squeeze(cell.released) in texts for cell in master.cells)
        return shared / len(master.cells), fuzz.ratio(master.name, PurePosixPath(name).stem)

    return max(masters, key=evidence)


def _candidate(master: Master, name: str, submission: Submission) -> _Candidate:
    work = rebuild(master, submission)
    sources = {slot: work.source_of(slot) for slot in master.answers}
    answers = {
        (slot.index, squeeze(text) if slot.is_manual else effect(text))
        for slot, text in sources.items()
        if not is_untouched(text, slot)
    }
    own = [c for c in work.cells if c.by_student and c.slot not in sources and c.source.strip()]
    answers |= {(-1, squeeze(cell.source)) for cell in own}
    finished = sum(not is_unfinished(text, slot) for slot, text in sources.items())
    return _Candidate(name, work, frozenset(answers), finished)


def _choose(master: Master, candidates: list[_Candidate]) -> _Candidate | None:
    if not candidates:
        return None
    expected = f"{master.name}.ipynb"
    rivals = [each for each in candidates if each.work.held != _FOREIGN] or candidates
    rivals = [each for each in rivals if not any(each.answers < other.answers for other in rivals)]
    best = max(rivals, key=lambda each: (each.name == expected, each.finished))
    doubtful = [
        each.name
        for each in rivals
        if each.answers != best.answers
        # A backup beside the properly named file is no rival. A second download is.
        and (best.name != expected or each.finished > best.finished or _is_redownload(each))
    ]
    work = best.work
    if best.name != expected or len(candidates) > 1:
        among = f", of {len(candidates)} notebooks" if len(candidates) > 1 else ""
        work = replace(work, repairs=[f"The file {best.name} was graded{among}.", *work.repairs])
    if doubtful and not work.held:
        rivalry = f"{best.name} and {doubtful[0]} hold different answers"
        work = replace(work, held=Hold(Cause.UNCLEAR, rivalry))
    return replace(best, work=work)


def _is_redownload(candidate: _Candidate) -> bool:
    return bool(_DOWNLOADED_AGAIN.search(candidate.name))


def _why_missing(contents: _Contents) -> str:
    for name, problem in contents.problems.items():
        return f"{name} cannot be graded: {problem}"
    others = f", only {', '.join([*contents.files][:3])}" if contents.files else ""
    return f"the notebook was not found{others}"
