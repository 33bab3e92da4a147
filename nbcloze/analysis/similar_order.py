"""An order of texts in which those with the same telling words stand together."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

_Vector = dict[str, float]

_WORD = re.compile(r"[\u3040-\u9fff]|\d+\.\d+|\w+")  # Chinese and Japanese have no spaces
_STEM = 5  # letters, so that "leaks" meets "leaking" in most languages and in most spellings
_WORDS = 200  # of each text
_CHAINED = 48  # texts; comparing each with each takes time squared, so more are split first


def similar_order(texts: Sequence[str]) -> list[int]:
    """The texts' indexes. Its time grows as n log n."""
    vectors = _vectors(texts)
    order: list[int] = []
    for group in _groups(list(range(len(texts))), vectors):
        while group:  # each is followed by the nearest that is left
            last = vectors[order[-1] if order else group[0]]
            order.append(max(group, key=lambda at: _likeness(vectors[at], last)))
            group.remove(order[-1])
    return order


def _vectors(texts: Sequence[str]) -> list[_Vector]:
    """TF-IDF, with each word counted once."""
    stems = [
        dict.fromkeys(word[:_STEM] for word in _WORD.findall(text.casefold())[:_WORDS])
        for text in texts
    ]
    uses = Counter(stem for each in stems for stem in each)
    weights = {stem: math.log(1 + len(texts) / count) for stem, count in uses.items()}
    return [_unit({stem: weights[stem] for stem in each if uses[stem] > 1}) for each in stems]


def _groups(indexes: list[int], vectors: Sequence[_Vector]) -> list[list[int]]:
    """By bisecting 2-means."""
    if len(indexes) <= _CHAINED:
        return [indexes]

    def farthest(origin: _Vector) -> _Vector:
        wordy = (vectors[at] for at in indexes if vectors[at])
        return min(wordy, key=lambda vector: _likeness(vector, origin), default={})

    right = farthest(_mean(vectors[at] for at in indexes))
    left = farthest(right)
    for _ in range(3):
        lean = {at: _likeness(vectors[at], right) - _likeness(vectors[at], left) for at in indexes}
        indexes = sorted(indexes, key=lean.__getitem__)
        least = len(indexes) // 5  # on each side, which bounds the depth
        cut = min(max(sum(value <= 0 for value in lean.values()), least), len(indexes) - least)
        left, right = (_mean(vectors[at] for at in half) for half in (indexes[:cut], indexes[cut:]))
    return _groups(indexes[:cut], vectors) + _groups(indexes[cut:], vectors)


def _likeness(vector: _Vector, other: _Vector) -> float:
    return sum(weight * other[stem] for stem, weight in vector.items() if stem in other)


def _mean(vectors: Iterable[_Vector]) -> _Vector:
    total: _Vector = {}
    for vector in vectors:
        for stem, weight in vector.items():
            total[stem] = total.get(stem, 0) + weight
    return _unit(total)


def _unit(vector: _Vector) -> _Vector:
    length = math.hypot(*vector.values())
    return {stem: weight / length for stem, weight in vector.items()}
