"""`expect` as it works in plain Jupyter, and the comparison that the grader shares with it."""

import math
from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Any

from nbcloze.kernel.comparison import Comparison, Difference, Order
from nbcloze.kernel.values import Plain, to_plain

_MASTERS_VALUE: Any = object()


@dataclass(frozen=True)
class Expectation:
    """What one call of `expect` asks for."""

    expected: Plain
    within: float | None = None
    at_least: float | None = None
    at_most: float | None = None
    hint: str = ""
    label: str = ""
    weight: float = 1
    order: Order | None = None  # None where the test does not say

    def accepts(self, value: Plain) -> bool:
        return self.difference(value) is None

    def difference(self, value: Plain) -> Difference | None:
        if self.at_least is None and self.at_most is None:
            comparison = Comparison(self.within, Order(self.order or Order.ANY))
            try:
                return comparison.difference(value, self.expected)
            except RecursionError:  # only a forged value is so deep
                return Difference.SHAPE
        if not isinstance(value, int | float):
            return Difference.TYPE
        low = -math.inf if self.at_least is None else self.at_least
        high = math.inf if self.at_most is None else self.at_most
        return None if low <= value <= high else Difference.VALUES


def expectation(
    value: object,
    expected: object = _MASTERS_VALUE,
    *,
    within: float | None = None,
    at_least: float | None = None,
    at_most: float | None = None,
    hint: str = "",
    label: str = "",
    weight: float = 1,
    ordered: bool | None = None,
) -> Expectation:
    """The expectation that a call of `expect` states, once `value` is seen to meet it."""
    if not 0 < weight < math.inf:
        raise ValueError("the weight of a check must be above 0")
    if within is not None and not within >= 0:
        raise ValueError("`within` must be 0 or more")
    if ordered is not None and isinstance(value, Mapping | Set):
        raise ValueError("`ordered` is for series and frames. Check `list(...)` of a dict")
    produced = to_plain(value)
    wanted = Expectation(
        produced if expected is _MASTERS_VALUE else to_plain(expected),
        within=None if within is None else float(within),
        at_least=None if at_least is None else float(at_least),
        at_most=None if at_most is None else float(at_most),
        hint=str(hint),
        label=str(label),
        weight=float(weight),
        order=None if ordered is None else Order.EXACT if ordered else Order.ANY,
    )
    if not wanted.accepts(produced):
        raise AssertionError(f"{label or 'The value'} is {value!r:.300}, not as expected. {hint}")
    return wanted


def expect(value: object, expected: object = _MASTERS_VALUE, **options: Any) -> None:
    """Check `value` against `expected`, or against the master's own value if that is left out.

    Options: `within`, `at_least`, `at_most`, `ordered`, `hint`, `label` and `weight`. In Jupyter a
    miss raises AssertionError. In the grader it costs this check's share of the cell's points.
    """
    expectation(value, expected, **options)
