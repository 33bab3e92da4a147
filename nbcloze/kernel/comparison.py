"""Comparing a plain value with the one that is expected.

The expected value leads, so the work is bounded whatever the student sent.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import pairwise

from nbcloze.kernel.values import Plain, rank

_PRECISION = 1e-5  # a calculation in float32 keeps about five digits
_ROUNDING_NOISE = 1e-12  # a smaller number stands for zero
_NEAR_ZERO = 1e-6
_LEAST_TOLERANCE = 1e-9


class Difference(StrEnum):
    """How a value misses. It says nothing of what the right one is."""

    TYPE = "type"
    SHAPE = "shape"
    LABELS = "labels"
    ORDER = "order"
    VALUES = "values"


class Order(StrEnum):
    """How much the order of a series or frame counts."""

    ANY = "any"
    SORTED = "sorted"  # the rows must be sorted alike, but ties and columns may come in any order
    EXACT = "exact"


@dataclass(frozen=True)
class Comparison:
    """The rules for one check."""

    within: float | None = None
    order: Order = Order.ANY
    scale: float = 0  # of the array that a number is in

    def difference(self, value: Plain, expected: Plain) -> Difference | None:
        match expected, value:
            case int() | float(), int() | float():
                return None if self._is_close(value, expected) else Difference.VALUES
            case list(), list():
                return self._of_lists(value, expected)
            case list(), {"series": [_, list(values)]} | {"frame": [_, _, list(values)]}:
                return self._of_lists(values, expected)
            case (list(), int() | float()) | (int() | float(), list()):
                return Difference.SHAPE
            case {"dict": wanted}, {"dict": list(pairs)} if _is_table(pairs, 2):
                return self._of_dicts(pairs, wanted)
            case {"series": wanted}, {"series": [list(labels), list(values)]}:
                rows = [[each] for each in values]
                table = _Table(wanted[0], [0], [[each] for each in wanted[1]])
                return self._of_tables(_Table(labels, [0], rows), table)
            case {"frame": wanted}, {"frame": [list(labels), list(columns), list(rows)]}:
                return self._of_tables(_Table(labels, columns, rows), _Table(*wanted))
            case ({"set": wanted}, {"set": list(items)}) | (
                {"complex": wanted},
                {"complex": list(items)},
            ):
                return self._of_lists(items, wanted)
            case str(), str():
                return None if value == expected else Difference.VALUES
        return None if value is None is expected else Difference.TYPE

    def _of_lists(self, values: list[Plain], expected: list[Plain]) -> Difference | None:
        difference = self._in_order(values, expected)
        if difference is Difference.VALUES and not self._in_order(
            sorted(values, key=rank), sorted(expected, key=rank)
        ):
            return Difference.ORDER
        return difference

    def _in_order(self, values: list[Plain], expected: list[Plain]) -> Difference | None:
        if len(values) != len(expected):
            return Difference.SHAPE
        sizes = (abs(each) for each in expected if type(each) is float and math.isfinite(each))
        scaled = replace(self, scale=max(sizes, default=0))
        return _first(map(scaled.difference, values, expected))

    def _of_dicts(self, pairs: list[Plain], expected: list[Plain]) -> Difference | None:
        if not _same_labels([key for key, _ in pairs], [key for key, _ in expected]):
            return Difference.LABELS
        values = zip(pairs, expected, strict=True)
        return _first(self.difference(mine[1], wanted[1]) for mine, wanted in values)

    def _of_tables(self, table: "_Table", expected: "_Table") -> Difference | None:
        shape = len(expected.labels), len(expected.columns)
        is_whole = len(table.rows) == shape[0] and _is_table(table.rows, shape[1])
        if not is_whole or (len(table.labels), len(table.columns)) != shape:
            return Difference.SHAPE
        mine, wanted = table.by_label(), expected.by_label()
        if self.order is Order.SORTED and table.is_renumbered and expected.is_renumbered:
            mine, wanted = mine.by_content(), wanted.by_content()  # tied rows swap their numbers
        if not _same_labels([mine.labels, mine.columns], [wanted.labels, wanted.columns]):
            return Difference.LABELS
        if difference := _first(map(self._of_lists, mine.by_column(), wanted.by_column())):
            return difference
        return None if self._is_in_order(table, expected) else Difference.ORDER

    def _is_in_order(self, table: "_Table", expected: "_Table") -> bool:
        if self.order is Order.ANY:
            return True
        same_rows = _same_labels(table.labels, expected.labels)
        if self.order is Order.EXACT:
            return same_rows and _same_labels(table.columns, expected.columns)
        columns = zip(table.sortable(), expected.sortable(), strict=True)
        pairs = list(columns)
        if expected.is_renumbered:  # its labels then say nothing of the order
            pairs = pairs[1:]
            same_rows = same_rows and not any(self._in_order(*pair) for pair in pairs)
        keys = [(mine, wanted) for mine, wanted in pairs if _is_sorted(wanted)]
        return same_rows or (bool(keys) and not any(self._in_order(*key) for key in keys))

    def _is_close(self, value: float, expected: float) -> bool:
        if value == expected or (value != value and expected != expected):
            return True
        try:
            if self.within is not None:
                return abs(value - expected) <= self.within * (1 + _LEAST_TOLERANCE)
            if isinstance(value, int) and isinstance(expected, int):
                return False
            # Rounding is as large beside the small numbers of an array as beside the others.
            least = max(_PRECISION * min(self.scale, 1), _LEAST_TOLERANCE)
            if max(abs(expected), self.scale) < _ROUNDING_NOISE:
                least = _NEAR_ZERO
            return math.isclose(value, expected, rel_tol=_PRECISION, abs_tol=least)
        except OverflowError:
            return False


@dataclass(frozen=True)
class _Table:
    labels: list[Plain]
    columns: list[Plain]
    rows: list[list[Plain]]

    @property
    def is_renumbered(self) -> bool:
        return self.labels == list(range(len(self.labels)))

    def by_content(self) -> "_Table":
        return replace(self, rows=sorted(self.rows, key=rank))

    def by_label(self) -> "_Table":
        """Sorted both ways. Rows with the same label keep their order."""
        down, across = _sorting(self.labels), _sorting(self.columns)
        rows = [[self.rows[row][column] for column in across] for row in down]
        return _Table([self.labels[at] for at in down], [self.columns[at] for at in across], rows)

    def by_column(self) -> list[list[Plain]]:
        return [list(column) for column in zip(*self.rows, strict=True)]

    def sortable(self) -> list[list[Plain]]:
        """All that the rows could have been sorted by."""
        columns = self.by_column()
        return [self.labels, *(columns[at] for at in _sorting(self.columns) if columns)]


def _sorting(labels: Sequence[Plain]) -> list[int]:
    return sorted(range(len(labels)), key=lambda at: rank(labels[at]))


def _same_labels(labels: list[Plain], expected: list[Plain]) -> bool:
    """`within` is not for labels: row 3 is not nearly row 4."""
    return labels == expected or Comparison()._in_order(labels, expected) is None


def _is_sorted(column: list[Plain]) -> bool:
    ranks = [rank(each) for each in column if each is not None and each == each]
    return len({one < other for one, other in pairwise(ranks) if one != other}) == 1


def _is_table(rows: list[Plain], width: int) -> bool:
    return all(isinstance(row, list) and len(row) == width for row in rows)


def _first(differences: Iterable[Difference | None]) -> Difference | None:
    return next(filter(None, differences), None)
