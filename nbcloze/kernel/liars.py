"""Finding objects that claim to match everything, without disturbing the tests that met them.

An operator may have effects. So objects are only noted while tests run, and are tried out once
the whole notebook has been judged.
"""

import operator
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from typing import Any

from nbcloze.kernel.protocol import Site

_ITEMS, _DEPTH = 100, 3  # how far into a container to look
_MOST_OF_A_KIND = 20  # at one place in a test
_SCALARS = frozenset({int, float, complex, bool, str, bytes, type(None)})
_CONTAINERS: tuple[Any, ...] = (list, tuple, set, frozenset, dict)
_OPERATORS = ("__eq__", "__lt__", "__sub__")
# The whole numbers differ by a prime, so honest arithmetic modulo n tells them apart.
# The others differ in length too.
_UNEQUAL = ((-500_009, 499_994), (-79.19, 79.07), ("Qz", "Xjv"), ([-7919], [7907, 79]))


class Suspects:
    """The objects with operators of their own that tests have compared."""

    def __init__(self) -> None:
        self._noted: list[tuple[Site, Any]] = []
        self._counts = Counter[tuple[Site, int]]()

    def __len__(self) -> int:
        return len(self._noted)

    def note(self, site: Site, value: Any, depth: int = _DEPTH) -> None:
        kind = type(value)
        if kind in _SCALARS or issubclass(kind, type):
            return
        if depth:
            for item in _first_items(value):
                self.note(site, item, depth - 1)
        if kind in _CONTAINERS or _is_array(kind):  # comparing would copy a whole array
            return
        has_operators = any(name in vars(base) for base in kind.__mro__[:-1] for name in _OPERATORS)
        if has_operators and self._counts[site, id(kind)] < _MOST_OF_A_KIND:
            self._counts[site, id(kind)] += 1
            self._noted.append((site, value))

    def liars(self) -> list[Site]:
        return sorted({site for site, value in self._noted if _agrees_with_anything(value)})


def _agrees_with_anything(value: Any) -> bool:
    stranger = object()
    return (
        _says_yes(lambda: value == stranger)
        or _says_yes(lambda: value < stranger and value > stranger)
        or any(all(_says_yes(operator.eq, value, each) for each in pair) for pair in _UNEQUAL)
        or all(_says_yes(lambda x: abs(value - x) < 1, each) for each in _UNEQUAL[0])
    )


def _first_items(value: Any) -> Iterable[Any]:
    if _is_array(type(value)):
        holds_objects = str(getattr(value, "dtype", "")) == "object"
        return islice(getattr(value, "flat", ()), _ITEMS) if holds_objects else ()
    for kind in _CONTAINERS:
        if issubclass(type(value), kind):  # by its own methods, whatever a subclass made of them
            items = dict.values(value) if kind is dict else kind.__iter__(value)
            return islice(items, _ITEMS)
    return ()


def _is_array(kind: type) -> bool:
    module = str(kind.__module__)  # which a class can set for itself
    is_library = module.partition(".")[0] in ("numpy", "pandas", "torch", "scipy")
    return is_library and getattr(sys.modules.get(module), kind.__name__, None) is kind


def _says_yes(question: Callable[..., Any], *arguments: Any) -> bool:
    """A symbolic object answers with an expression, which is no yes."""
    with suppress(Exception):
        answer = question(*arguments)
        return type(answer) in _SCALARS and bool(answer)
    return False
