"""`expect` as it works in plain Jupyter, and the comparison that the grader shares with it."""

import math
from dataclasses import dataclass, replace
from typing import Any

from nbcloze.kernel.values import Plain, to_plain

_RELATIVE_TOLERANCE = 1e-6
_TOLERANCE_NEAR_ZERO = 1e-9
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

    def accepts(self, value: Plain) -> bool:
        if self.at_least is None and self.at_most is None:
            return self._matches(value, self.expected)
        low = -math.inf if self.at_least is None else self.at_least
        high = math.inf if self.at_most is None else self.at_most
        return isinstance(value, int | float) and low <= value <= high

    def _matches(self, value: Plain, expected: Plain) -> bool:
        # The expected value leads, so the work is bounded whatever the student sent.
        match expected, value:
            case int() | float(), int() | float():
                return self._close(value, expected)
            case list(), list():
                return len(value) == len(expected) and all(map(self._matches, value, expected))
            case list(), {"series": [_, values]} | {"frame": [_, _, values]}:
                return isinstance(values, list) and self._matches(values, expected)
            case {"dict": wanted}, {"dict": list(pairs)}:
                return len(pairs) == len(wanted) and all(map(self._matches_labelled, pairs, wanted))
            case ({"series": wanted}, {"series": parts}) | ({"frame": wanted}, {"frame": parts}):
                return self._matches_labelled(parts, wanted)
            case dict(), dict():
                return all(self._matches(value.get(tag), expected[tag]) for tag in expected)
        return bool(value == expected)

    def _matches_labelled(self, parts: Plain, wanted: list[Plain]) -> bool:
        """Labels, then what they label. `within` is not for labels: row 3 is not nearly row 4."""
        return (
            isinstance(parts, list)
            and len(parts) == len(wanted)
            and replace(self, within=None)._matches(parts[:-1], wanted[:-1])
            and self._matches(parts[-1], wanted[-1])
        )

    def _close(self, value: float, expected: float) -> bool:
        if value == expected or (value != value and expected != expected):
            return True
        try:
            if self.within is not None:
                return abs(value - expected) <= self.within + _TOLERANCE_NEAR_ZERO * self.within
            if isinstance(value, int) and isinstance(expected, int):
                return False
            return math.isclose(
                value, expected, rel_tol=_RELATIVE_TOLERANCE, abs_tol=_TOLERANCE_NEAR_ZERO
            )
        except OverflowError:
            return False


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
) -> Expectation:
    """The expectation that a call of `expect` states, once `value` is seen to meet it."""
    if not 0 < weight < math.inf:
        raise ValueError("the weight of a check must be above 0")
    if within is not None and not within >= 0:
        raise ValueError("`within` must be 0 or more")
    produced = to_plain(value)
    wanted = Expectation(
        produced if expected is _MASTERS_VALUE else to_plain(expected),
        within=None if within is None else float(within),
        at_least=None if at_least is None else float(at_least),
        at_most=None if at_most is None else float(at_most),
        hint=str(hint),
        label=str(label),
        weight=float(weight),
    )
    if not wanted.accepts(produced):
        raise AssertionError(f"{label or 'The value'} is {value!r:.300}, not as expected. {hint}")
    return wanted


def expect(value: object, expected: object = _MASTERS_VALUE, **options: Any) -> None:
    """Check `value` against `expected`, or against the master's own value if that is left out.

    Options: `within`, `at_least`, `at_most`, `hint`, `label` and `weight`. In Jupyter a miss
    raises AssertionError. In the grader it costs this check's share of the cell's points.
    """
    expectation(value, expected, **options)
