"""Which of a student's files is which notebook. Its name is only a hint."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import nbformat
from rapidfuzz import fuzz

from nbcloze.errors import UnreadableError
from nbcloze.execution.interface import File
from nbcloze.notebooks.likeness import is_unfinished, is_untouched
from nbcloze.notebooks.master import Master
from nbcloze.notebooks.matching import FOREIGN
from nbcloze.notebooks.python import squeeze
from nbcloze.notebooks.reading import Submission, check_size, read_submission
from nbcloze.notebooks.rebuild import Rebuilt, from_answers, rebuild
from nbcloze.records.hand_in import HandIn
from nbcloze.records.steps import resources_for, run_step

_NOTEBOOK = re.compile(r".*\.ipynb\b[^/]*", re.IGNORECASE)
_MAYBE_NOTEBOOK = re.compile(r".*\.(json|txt)|(.*/)?[^./]+", re.IGNORECASE)
_DOWNLOADED_AGAIN = re.compile(r"(\(\d+\)|-\d+)\.ipynb", re.IGNORECASE)
_MOST_CANDIDATES = 50


@dataclass(frozen=True)
class Found:
    work: Rebuilt
    files: Mapping[str, File]  # the student's other files, named from the notebook's folder
    missing: bool = False  # then `work` is the release


@dataclass(frozen=True)
class _Candidate:
    name: str
    work: Rebuilt
    answers: frozenset[tuple[int, str]]  # each that is not as released
    finished: int


def find_notebooks(hand_in: HandIn, steps: Sequence[object] = ()) -> dict[Master, Found]:
    """`steps` are the course's own, to run on each notebook before it is read."""
    masters = hand_in.assignment.masters
    files, readable, problems = _read(hand_in, steps, unpack=False)
    if any(f"{master.name}.ipynb" not in readable for master in masters):
        files, readable, problems = _read(hand_in, steps, unpack=True)

    owners = {name: _likeliest(masters, name, each) for name, each in readable.items()}
    found = {}
    for master in masters:
        candidates = [_candidate(master, n, readable[n]) for n in readable if owners[n] is master]
        chosen = _choose(master, candidates)
        if chosen and (chosen.answers or not problems):
            folder = chosen.name[: chosen.name.rfind("/") + 1]
            own = {n.removeprefix(folder): f for n, f in files.items() if n.startswith(folder)}
            found[master] = Found(chosen.work, own)
        else:
            others_are_in = len(readable) == len(set(owners.values())) > 0 and not problems
            cause = hand_in.problem or _why_missing(problems, files)
            work = from_answers(master, {})
            if others_are_in and not any(master.name.lower() in name.lower() for name in files):
                work = replace(work, repairs=["This notebook was not handed in."])
            else:
                work = replace(work, held=cause)
            found[master] = Found(work, files, missing=True)
    return found


def _read(
    hand_in: HandIn, steps: Sequence[object], *, unpack: bool
) -> tuple[dict[str, File], dict[str, Submission], dict[str, str]]:
    """The other files, the notebooks, and why some that should be notebooks are not."""
    files, readable, problems = {}, dict[str, Submission](), {}
    for name, file in hand_in.work(unpack=unpack):
        is_named_so = _NOTEBOOK.fullmatch(name)
        if isinstance(file, str):
            problems[name] = file
        elif is_named_so and len(readable) == _MOST_CANDIDATES:
            problems[name] = f"it is past the limit of {_MOST_CANDIDATES} notebooks"
        elif is_named_so or (unpack and _MAYBE_NOTEBOOK.fullmatch(name)):
            try:
                readable[name] = read_submission(_content(hand_in, name, file, steps))
            except UnreadableError as error:
                if is_named_so:
                    problems[name] = str(error)
                else:
                    files[name] = file
        else:
            files[name] = file
    return files, readable, problems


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
    answers = {(s.index, squeeze(text)) for s, text in sources.items() if not is_untouched(text, s)}
    answers |= {(-1, squeeze(c.source)) for c in work.cells if not c.slot and c.source.strip()}
    finished = sum(not is_unfinished(text, slot) for slot, text in sources.items())
    return _Candidate(name, work, frozenset(answers), finished)


def _choose(master: Master, candidates: list[_Candidate]) -> _Candidate | None:
    if not candidates:
        return None
    expected = f"{master.name}.ipynb"
    rivals = [each for each in candidates if each.work.held != FOREIGN] or candidates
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
        work = replace(work, held=f"{best.name} and {doubtful[0]} hold different answers")
    return replace(best, work=work)


def _is_redownload(candidate: _Candidate) -> bool:
    return bool(_DOWNLOADED_AGAIN.search(candidate.name))


def _why_missing(problems: Mapping[str, str], files: Mapping[str, File]) -> str:
    for name, problem in problems.items():
        return f"{name} cannot be graded: {problem}"
    others = f", only {', '.join([*files][:3])}" if files else ""
    return f"the notebook was not found{others}"
