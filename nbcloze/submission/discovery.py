"""Which of a student's files is which notebook. Its name is only a hint."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from rapidfuzz import fuzz

from nbcloze import limits
from nbcloze.analysis.equality import cell_key, code_key
from nbcloze.analysis.prose import text_key
from nbcloze.execution.interface import File
from nbcloze.master.model import Master
from nbcloze.master.preprocessors import Preprocessing
from nbcloze.results import Hold, HoldKind, Repair, RepairKind
from nbcloze.submission.contents import NOTEBOOK_NAME, Contents
from nbcloze.submission.files import Submission
from nbcloze.submission.matching import FOREIGN
from nbcloze.submission.other_files import BACKUP_NAME, OtherFiles
from nbcloze.submission.parsing import ParsedNotebook, without_release_checks
from nbcloze.submission.rebuilding import RebuiltNotebook, from_answers, rebuild
from nbcloze.submission.similarity import is_unfinished, is_untouched

_DOWNLOADED_AGAIN = re.compile(r"(\(\d+\)|-\d+)\.ipynb", re.IGNORECASE)


@dataclass(frozen=True)
class DiscoveredNotebook:
    """The student's notebook for one master, rebuilt, with the files beside it."""

    work: RebuiltNotebook
    files: Mapping[str, File]  # the student's other files, named from the notebook's folder
    missing: bool = False  # then `work` is the release
    doubts: tuple[Hold, ...] = ()  # better work may lie elsewhere; they hold only lost points

    @classmethod
    def unread(cls, master: Master, hold: Hold) -> "DiscoveredNotebook":
        return cls(replace(from_answers(master, {}), holds=(hold,)), {}, missing=True)


@dataclass(frozen=True)
class _Candidate:
    name: str
    work: RebuiltNotebook
    answers: frozenset[tuple[int, str]]  # each that is not as released
    finished: int
    is_loose: bool  # not in a zip
    doubt: Hold | None = None


def discover_notebooks(
    submission: Submission,
    masters: Sequence[Master],
    given: Collection[str],
    preprocessing: Preprocessing,
) -> dict[Master, DiscoveredNotebook]:
    """`given` are the names of the assignment's own files."""
    contents = Contents(submission, given, preprocessing)
    chosen = _choose_all(masters, contents)
    taken = {each.name for each in chosen.values() if each}
    return {
        master: _found(master, best, contents, taken) if best else _missing(master, contents, taken)
        for master, best in chosen.items()
    }


def _choose_all(masters: Sequence[Master], contents: Contents) -> dict[Master, _Candidate | None]:
    candidates: dict[Master, list[_Candidate]] = {master: [] for master in masters}
    for name, notebook in contents.notebooks.items():
        master = _likeliest(masters, name, notebook)
        is_loose = name in contents.files
        candidates[master].append(_candidate(master, name, notebook, is_loose=is_loose))
    return {master: _choose(master, each) for master, each in candidates.items()}


def _found(
    master: Master, best: _Candidate, contents: Contents, taken: Collection[str]
) -> DiscoveredNotebook:
    folder = best.name[: best.name.rfind("/") + 1]
    code = "\n".join(cell.source for cell in best.work.cells if cell.kind == "code")

    def is_wanted(name: str) -> bool:
        """Of the student's other notebooks, only those that this one names, as `%run` does."""
        is_named = name.removeprefix(folder) in code
        return name not in taken and (is_named or not NOTEBOOK_NAME.fullmatch(name))

    files = contents.beside(best.name, is_wanted)
    doubt = best.doubt or OtherFiles(contents, taken, master, best.work).doubt()
    return DiscoveredNotebook(
        _despite(contents, master, best), files, doubts=(doubt,) if doubt else ()
    )


def _missing(master: Master, contents: Contents, taken: Collection[str]) -> DiscoveredNotebook:
    work = from_answers(master, {})
    others_are_in = taken and contents.notebooks.keys() == {*taken} and not contents.problems
    if others_are_in and not any(_may_be(master, name) for name in {*contents.names} - {*taken}):
        work = replace(work, repairs=[Repair(RepairKind.NOT_HANDED_IN)])
    else:
        work = replace(work, holds=(_why_missing(contents),))
    files = {name: f for name, f in contents.files.items() if not NOTEBOOK_NAME.fullmatch(name)}
    return DiscoveredNotebook(work, files, missing=True)


def _despite(contents: Contents, master: Master, best: _Candidate) -> RebuiltNotebook:
    """A file that cannot be read may have been the student's latest work, or part of it."""
    work = best.work
    for name, problem in contents.problems.items():
        is_rival = _may_be(master, name) and NOTEBOOK_NAME.fullmatch(name)
        is_its_zip = best.name.startswith(f"{name}/")
        if not best.answers or is_rival or is_its_zip:
            hold = Hold(HoldKind.UNREADABLE_FILE, (name, problem))
            work = replace(work, holds=work.holds or (hold,))
        elif len(work.repairs) < limits.SUBMISSION_NOTEBOOKS:
            work = replace(
                work, repairs=[*work.repairs, Repair(RepairKind.UNREADABLE_FILE, (name, problem))]
            )
    return work


def _may_be(master: Master, name: str) -> bool:
    return master.name.lower() in PurePosixPath(name).name.lower()


def _likeliest(masters: Sequence[Master], name: str, notebook: ParsedNotebook) -> Master:
    texts = {text_key(cell.source) for cell in without_release_checks(notebook).cells}

    def evidence(master: Master) -> tuple[float, float]:
        shared = sum(text_key(cell.released) in texts for cell in master.cells)
        return shared / len(master.cells), fuzz.ratio(master.name, PurePosixPath(name).stem)

    return max(masters, key=evidence)


def _candidate(
    master: Master, name: str, notebook: ParsedNotebook, *, is_loose: bool
) -> _Candidate:
    work = rebuild(master, notebook)
    sources = {slot: work.source_of(slot) for slot in master.answers}
    answers = {
        (slot.index, cell_key(text, slot.kind) if slot.is_manual else code_key(text))
        for slot, text in sources.items()
        if not is_untouched(text, slot)
    }
    own = [c for c in work.cells if c.by_student and c.slot not in sources and c.source.strip()]
    answers |= {(-1, cell_key(cell.source, cell.kind)) for cell in own}
    finished = sum(not is_unfinished(text, slot) for slot, text in sources.items())
    return _Candidate(name, work, frozenset(answers), finished, is_loose)


def _choose(master: Master, candidates: list[_Candidate]) -> _Candidate | None:
    if not candidates:
        return None
    expected = f"{master.name}.ipynb"
    rivals = [each for each in candidates if FOREIGN not in each.work.holds] or candidates
    rivals = [each for each in rivals if not any(each.answers < other.answers for other in rivals)]
    best = max(rivals, key=lambda each: (each.name == expected, each.finished, each.is_loose))
    rivals = [each for each in rivals if each.answers != best.answers]
    work = best.work
    if len(candidates) > 1:
        chosen = Repair(RepairKind.ONE_OF_SEVERAL, (best.name, str(len(candidates))))
        work = replace(work, repairs=[chosen, *work.repairs])
    elif best.name != expected:
        work = replace(work, repairs=[Repair(RepairKind.OTHER_NAME, (best.name,)), *work.repairs])
    strong = [each for each in rivals if _is_as_likely(each, best, expected)]
    weak = [each for each in rivals if not BACKUP_NAME.search(each.name)]
    if rivalry := _rivalry(best, strong):
        work = replace(work, holds=work.holds or (rivalry,))
    return replace(best, work=work, doubt=_rivalry(best, weak))


def _is_as_likely(rival: _Candidate, best: _Candidate, expected: str) -> bool:
    """Such a rival holds all of the work. Any other holds only what loses points."""
    if rival.finished > best.finished or _DOWNLOADED_AGAIN.search(rival.name):
        return True
    return best.name != expected and rival.is_loose == best.is_loose


def _rivalry(best: _Candidate, rivals: Sequence[_Candidate]) -> Hold | None:
    if not rivals:
        return None
    return Hold(HoldKind.RIVAL_NOTEBOOK, (best.name, rivals[0].name))


def _why_missing(contents: Contents) -> Hold:
    if contents.submission.problem:
        return Hold(HoldKind.UNREADABLE_FOLDER, (contents.submission.problem,))
    for name, problem in contents.problems.items():
        return Hold(HoldKind.UNREADABLE_FILE, (name, problem))
    if contents.names:
        return Hold(HoldKind.NO_NOTEBOOK, (", ".join(contents.names[:3]),))
    return Hold(HoldKind.NO_FILES)
