"""A question's answers in the order of marking: equal ones as one, and similar ones in a row."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from threading import Lock

from nbcloze.analysis.equality import cell_key, code_key
from nbcloze.analysis.similar_order import similar_order
from nbcloze.course.questions import MarkedCell, Work
from nbcloze.files import digest
from nbcloze.gradebook.answers import AnswerState
from nbcloze.master.model import Role
from nbcloze.results import TranscriptCell, Verdict

_TEXT = 2000  # characters of an answer, to tell which are similar

Pile = Sequence[AnswerState]  # equal answers


@dataclass(frozen=True)
class Summary:
    """What is kept in memory of one answer."""

    key: str  # the same for equal answers
    text: str = ""
    outputs: str = ""  # a digest of the figures and numbers above it
    is_empty: bool = False


def summarise(cell: MarkedCell, state: AnswerState, work: Work, verdict: Verdict) -> Summary:
    text = "\n".join(each.source for each in work.answer)[:_TEXT]
    # A task is about all that was handed in, and held work may lie in another file.
    if cell.slot.role is Role.GIVEN or verdict.holds or work.is_elsewhere:
        return Summary(state.id, text)
    if work.is_empty and not verdict.score:
        return Summary("empty", is_empty=True)
    key = _digest([state.auto, *(_content(each, cell) for each in work.answer)])
    return Summary(key, text, _digest([each.outputs for each in work.context if each.outputs]))


def _content(cell: TranscriptCell, question: MarkedCell) -> object:
    """Capitals and spacing do not count in prose, unless it has a formula or code in it."""
    if cell.kind == "code":
        is_read = question.slot.is_manual  # then its comments count too
        return cell_key(cell.source, "code") if is_read else code_key(cell.source), cell.outputs
    if cell.attachments or any(sign in cell.source for sign in ("$", "\\", "`", "![", "<", "    ")):
        return cell.source.strip(), cell.attachments
    # One letter alone may be a name, as X and x are.
    return [word.casefold() if word[1:].islower() else word for word in cell.source.split()]


def _digest(value: object) -> str:
    return digest(json.dumps(value, sort_keys=True).encode())


class AnswerOrder:
    """Reads each answer once, and again only when it has been graded anew."""

    def __init__(self) -> None:
        self.summaries: dict[str, Summary] = {}  # by the answer's id
        self._read_at: dict[str, object] = {}
        self._keys: list[str] = []
        self._lock = Lock()

    def piles(
        self, states: Sequence[AnswerState], read: Callable[[AnswerState], Summary]
    ) -> list[Pile]:
        with self._lock:
            by_key = defaultdict(list)
            for state in states:
                if self._read_at.get(state.id) != (graded := (state.fingerprint, state.auto)):
                    self.summaries[state.id], self._read_at[state.id] = read(state), graded
                by_key[self.summaries[state.id].key].append(state)
            kept = [key for key in self._keys if key in by_key]
            new = [by_key[key][0] for key in by_key.keys() - set(kept)]
            if 4 * len(new) > len(kept):
                self._keys = self._sorted([pile[0] for pile in by_key.values()])
            else:  # a little late work does not disturb those who are marking
                self._keys = kept + self._sorted(new)
            return [by_key[key] for key in self._keys]

    def _sorted(self, states: Sequence[AnswerState]) -> list[str]:
        """The empty ones first, and a test's lowest scores."""

        def rank(state: AnswerState) -> tuple[bool, float]:
            return not self.summaries[state.id].is_empty, state.auto or 0

        keys: list[str] = []
        ranked = sorted(states, key=lambda state: (rank(state), self.summaries[state.id].key))
        for _, run in groupby(ranked, rank):
            summaries = [self.summaries[state.id] for state in run]
            keys += (summaries[at].key for at in similar_order([s.text for s in summaries]))
        return keys


def next_unmarked(piles: Sequence[Pile], start: int, taken: Collection[int]) -> int | None:
    """The pile to hand out, from `start` on and then round again.

    If someone else has that one, it is the middle of the longest free row, so that each person
    gets similar answers one after another.
    """
    onwards = chain(range(start, len(piles)), range(start))
    unmarked = (at for at in onwards if any(each.undecided for each in piles[at]))
    if (first := next(unmarked, None)) not in taken:
        return first
    rows = (list(row) for is_taken, row in groupby(unmarked, taken.__contains__) if not is_taken)
    longest = max(rows, key=len, default=None)
    return longest[(len(longest) - 1) // 2] if longest else None
