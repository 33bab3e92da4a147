"""Ranking pairs of students by the clues that they share and that few others have."""

import heapq
import math
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, repeat
from operator import itemgetter
from statistics import median

from rapidfuzz import fuzz

from nbcloze import limits
from nbcloze.copying.clues import Clue, Kind, Passage

_LEAST_POINTS = 20
_TIMES_THE_USUAL = 2  # of a student's points with their closest classmate
_SMALL_CLASS = 20  # in a smaller one, the copies themselves could be the usual
_LEAST_IN_A_SMALL_CLASS = 30
_ALIKE_PERCENT = 60  # of two cells with one id
_FEW = 3, 20  # a clue is rare if an eighth of the class has it at most, within these bounds

Work = Sequence[Passage]


@dataclass(frozen=True)
class Excerpt:
    """A passage, with the stretches that the other student has too."""

    title: str
    text: str
    spans: Sequence[tuple[int, int]]


@dataclass(frozen=True)
class Match:
    """Two passages that have rare clues in common."""

    kinds: Sequence[Kind]
    points: float
    others: int  # the fewest other students who have any one of these clues
    excerpts: tuple[Excerpt, Excerpt]


@dataclass(frozen=True)
class Pair:
    """Two students whose work is more alike than the class's usually is."""

    students: tuple[str, str]
    points: float
    matches: Sequence[Match]  # the strongest first

    @property
    def kinds(self) -> list[Kind]:
        return [kind for kind in Kind if any(kind in match.kinds for match in self.matches)]


@dataclass(frozen=True)
class Ranking:
    """The pairs that stand out in one class, the most alike first."""

    compared: int
    usual: (
        float  # the median of each student's points with their closest classmate, or 0 if unknown
    )
    threshold: float
    found: int  # pairs; past the limit, not all are kept
    pairs: Sequence[Pair]


@dataclass(frozen=True, slots=True)
class _RareClue:
    students: Sequence[int]
    rarity: float  # 1 if only two have it


def rank(works: Mapping[str, Work], foreseen: Iterable[Passage]) -> Ranking:
    """Time and memory grow with the class's text, since only a few students can share a clue."""
    names, works = list(works), _without_counted_ids(works)
    nobodys = {clue.key for passage in foreseen for clue in passage.clues()}
    keys = [_sorted_keys(work, nobodys) for work in works.values()]
    rare = dict(_rare_clues(keys))
    closest, candidates = [], []
    for one, own in enumerate(keys):
        points = _points_with_others(one, own, rare)
        closest.append(max(points.values(), default=0))
        candidates += [
            (total, one, other)
            for other, total in points.items()
            if one < other and total >= _LEAST_POINTS
        ]
    if len(names) < _SMALL_CLASS:
        usual, threshold = 0.0, float(_LEAST_IN_A_SMALL_CLASS)
    else:
        usual = median(closest)
        threshold = max(_LEAST_POINTS, _TIMES_THE_USUAL * usual)
    # However alike a class is, a shared id is no accident.
    found = [
        (total, one, other)
        for total, one, other in candidates
        if total >= threshold or keys[one].ids & keys[other].ids & rare.keys()
    ]
    pairs = []
    for total, one, other in heapq.nlargest(limits.COPIES_PAIRS, found, key=itemgetter(0)):
        students = names[one], names[other]
        matches = _matches(works[names[one]], works[names[other]], rare)
        pairs.append(Pair(students, total, matches))
    return Ranking(len(names), usual, threshold, len(found), pairs)


def _without_counted_ids(works: Mapping[str, Work]) -> dict[str, Work]:
    """A tool that counts or seeds its ids gives the same one to cells that have nothing alike."""
    cells = defaultdict(list)
    for student, work in works.items():
        for passage in work:
            if passage.kind is Kind.CELL_ID:
                cells[passage.fact].append((student, passage.text))

    def counts(student: str, passage: Passage) -> bool:
        if passage.kind is not Kind.CELL_ID or len(cells[passage.fact]) > max(_FEW):
            return True  # a common id must stay common
        others = (text for other, text in cells[passage.fact] if other != student)
        return any(fuzz.ratio(passage.text, text) >= _ALIKE_PERCENT for text in others)

    return {student: [p for p in work if counts(student, p)] for student, work in works.items()}


@dataclass(frozen=True)
class _Keys:
    """One student's clues, packed, since a large class has millions."""

    keys: Sequence[int]  # ascending
    points: Sequence[float]
    ids: set[int]  # those of the keys that are of cell ids


def _sorted_keys(work: Work, nobodys: Collection[int]) -> _Keys:
    clues = [clue for passage in work for clue in passage.clues()]
    ids = {clue.key for clue in clues if clue.kind is Kind.CELL_ID}
    points = {clue.key: clue.points for clue in clues if clue.key not in nobodys}
    keys = sorted(points)
    return _Keys(array("q", keys), array("f", map(points.__getitem__, keys)), ids)


def _rare_clues(class_: Sequence[_Keys]) -> Iterator[tuple[int, _RareClue]]:
    size, (fewest, most) = len(class_), _FEW
    few = min(max(size // 8, fewest), most)
    merged = heapq.merge(*(zip(own.keys, repeat(at)) for at, own in enumerate(class_)))
    for key, holders in groupby(merged, itemgetter(0)):
        students = tuple(at for _, at in holders)
        if 2 <= len(students) <= few:
            yield key, _RareClue(students, 1 - math.log(len(students) - 1, size))


def _points_with_others(one: int, own: _Keys, rare: Mapping[int, _RareClue]) -> dict[int, float]:
    totals: dict[int, float] = defaultdict(float)
    for key, points in zip(own.keys, own.points, strict=True):
        if clue := rare.get(key):
            for other in clue.students:
                totals[other] += points * clue.rarity
    totals.pop(one, None)
    return totals


def _matches(left: Work, right: Work, rare: Mapping[int, _RareClue]) -> list[Match]:
    lefts, rights = _first_places(left, rare), _first_places(right, rare)
    shared = defaultdict(list)
    for key in filter(rights.__contains__, lefts):
        (one, own), (other, theirs) = lefts[key], rights[key]
        shared[one, other].append((own, theirs))
    matches = []
    for (one, other), both in shared.items():
        own_clues, their_clues = zip(*both, strict=True)
        matches.append(
            Match(
                kinds=list(dict.fromkeys(clue.kind for clue in own_clues)),
                points=sum(clue.points * rare[clue.key].rarity for clue in own_clues),
                others=min(len(rare[clue.key].students) for clue in own_clues) - 2,
                excerpts=(_excerpt(left[one], own_clues), _excerpt(right[other], their_clues)),
            )
        )
    return sorted(matches, key=lambda match: -match.points)[: limits.COPIES_MATCHES]


def _first_places(work: Work, rare: Collection[int]) -> dict[int, tuple[int, Clue]]:
    """For each rare clue, the number of the first passage that has it."""
    places: dict[int, tuple[int, Clue]] = {}
    for at, passage in enumerate(work):
        for clue in passage.clues():
            if clue.key in rare:
                places.setdefault(clue.key, (at, clue))
    return places


def _excerpt(passage: Passage, clues: Iterable[Clue]) -> Excerpt:
    spans: list[tuple[int, int]] = []
    for start, end in sorted((clue.start, clue.end) for clue in clues):
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(spans[-1][1], end)
        else:
            spans.append((start, end))
    return Excerpt(passage.title, passage.text, spans)
