"""Which passages of a submission are the student's own, and which anyone would have written."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from nbcloze.analysis.equality import code_key
from nbcloze.analysis.tokens import token_text
from nbcloze.copying.clues import Kind, Passage
from nbcloze.master.blanks import BLANK
from nbcloze.master.model import Master, MasterCell, cell_digest
from nbcloze.results import MissKind, NotebookResult, TranscriptCell
from nbcloze.submission.blank_answers import blanks_of, recognise, retyped
from nbcloze.submission.parsing import ParsedNotebook

# Everyone's imports, installs and set-up for Colab are alike.
_SET_UP = re.compile(r"\s*(?:[!%]|import\s|from\s+\S+\s+import\s|.*drive\.mount|.*files\.upload)")
# Pictures, and the badges that Colab and Deepnote add.
_NOT_PROSE = re.compile(r"<[a-zA-Z/][^<>]*>|(?:data:|https?://)[^\s)]+")
# As Jupyter and Colab draw them. Other tools count, or use a word such as `initial_id`.
_RANDOM_ID = re.compile(r"[0-9a-f-]{8,36}|(?=.*[A-Z])[\w-]{12}")


def own_passages(master: Master, cells: Iterable[TranscriptCell]) -> Iterator[Passage]:
    """The answers, and the cells that were added or changed."""
    slots = {slot.id: slot for slot in master.cells}
    above = "the top"
    for cell in cells:
        slot = slots.get(cell.id)
        if cell.by_student:
            yield _passage(
                cell.kind, slot.name if slot else f"a cell below {above}", cell.source, slot
            )
        above = slot.name if slot else above


def foreseen_passages(master: Master) -> Iterator[Passage]:
    """All that the master holds or foresees, which is evidence of nothing."""
    for slot in master.cells:
        texts = {slot.source, slot.released, slot.solved}
        if cloze := slot.cloze:
            texts |= {cloze.fill({gap: known.text}) for gap in cloze.gaps for known in gap.known}
        for text in texts:
            yield _passage(slot.kind, "", text, slot)
            yield _passage(slot.kind, "", text, None)  # as in a copy of the cell


def _passage(kind: str, title: str, source: str, slot: MasterCell | None) -> Passage:
    if kind == "markdown":
        return Passage(Kind.PROSE, title, _NOT_PROSE.sub("", source))
    released = set(map(token_text, slot.released.split("\n"))) if slot else set()
    emptied = source
    if slot and slot.cloze:
        emptied = retyped(slot.cloze, source, dict.fromkeys(slot.cloze.gaps, BLANK))
    lines = enumerate(emptied.split("\n"))
    given = {at for at, line in lines if token_text(line) in released or _SET_UP.match(line)}
    return Passage(Kind.CODE, title, source, given)


def harmless_blanks(master: Master, results: Iterable[NotebookResult]) -> set[tuple[str, str]]:
    """What anyone put in each blank and passed with. It is right, however odd."""
    tests = {key: master.tests_of(slot) for key, slot, _ in blanks_of(master)}
    return {
        (key, code_key(text))
        for result in results
        for key, text in result.blanks.items()
        if all(result.verdicts[test.grade_id].passed for test in tests[key])
    }


def odd_mistakes(
    master: Master, result: NotebookResult, harmless: Collection[tuple[str, str]]
) -> Iterator[Passage]:
    """Wrong answers that the master does not foresee: in a blank, or else as a value."""
    with_blanks = set()
    for key, slot, gap in blanks_of(master):
        with_blanks |= set(master.tests_of(slot))
        text = result.blanks.get(key, BLANK)
        is_foreseen = code_key(text) in (BLANK, code_key(gap.solution)) or recognise(gap, text)
        if not is_foreseen and (key, code_key(text)) not in harmless:
            yield Passage(Kind.MISTAKE, f"a blank in {slot.name}", text, fact=key + code_key(text))
    for test in master.tests:
        misses = () if test in with_blanks else result.verdicts[test.grade_id].misses
        shown = [miss for miss in misses if miss.kind is MissKind.TEXT and miss.difference]
        if shown:
            text = shown[0].details[0]
            fact = f"{master.name}/{test.grade_id}/{text}"
            yield Passage(Kind.MISTAKE, f"the value in {test.name}", text, fact=fact)


def added_ids(
    master: Master, notebook: ParsedNotebook, cells: Sequence[TranscriptCell]
) -> Iterator[Passage]:
    """An editor draws a new cell's id at random, so two files that share one were one file."""
    released = {*notebook.manifest, *(slot.id for slot in master.cells)}
    added = {cell.source for cell in cells if cell.id not in released} | {""}
    for cell in notebook.cells:
        if cell.source in added and not cell.grade_id and released.isdisjoint(cell.ids):
            for own in dict.fromkeys(filter(_RANDOM_ID.fullmatch, cell.ids)):
                yield Passage(
                    Kind.CELL_ID, f"the added cell with the id {own}", cell.source, fact=own
                )


def is_as_released(cell: TranscriptCell, manifest: Mapping[str, object]) -> bool:
    """An older release's text is rare too, if few students have it."""
    return cell_digest(cell.source) in manifest.values()
