"""Values as plain JSON data, the only form in which they leave a kernel.

Numbers, text, None and lists stand for themselves. Anything else is a dict with one tag:
`{"dict": [[key, value], ...]}`, `{"set": [...]}`, `{"complex": [real, imag]}`, or
`{"series": ...}` and `{"frame": ...}`, which hold their labels and values.
"""

import datetime
import json
import math
import numbers
import sys
from collections.abc import Mapping, Sequence, Set, ValuesView
from decimal import Decimal
from typing import Any

from nbcloze import limits

_CHARACTERS_PER_ELEMENT = 8
_BITS_PER_ELEMENT = 65

Plain = Any


class NotPlainError(ValueError):
    """A value that is too large, or has no plain form."""


def to_plain(value: object) -> Plain:
    try:
        return _Encoder().encode(value, depth=0)
    except OverflowError:
        raise NotPlainError("a value that is too large") from None


class _Encoder:
    def __init__(self) -> None:
        self.room = limits.VALUE_ELEMENTS

    def encode(self, value: Any, depth: int) -> Plain:
        if depth > limits.VALUE_DEPTH:
            raise NotPlainError(f"a value nested more than {limits.VALUE_DEPTH} levels deep")
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, str):
            self.take(len(value) // _CHARACTERS_PER_ELEMENT)
            return str.__str__(value)
        if isinstance(value, datetime.date | datetime.time | datetime.timedelta | bytes):
            return self.encode(str(value), depth)
        if type(value).__name__ == "timedelta64":  # numpy calls it an integer
            return self.encode(value.item(), depth)
        if isinstance(value, numbers.Integral):
            bits = int(value).bit_length()
            self.take(bits // _BITS_PER_ELEMENT)
            # Python refuses to write or read longer integers as decimal text.
            return int(value) if bits < 14_000 else hex(int(value))
        if isinstance(value, numbers.Real | Decimal):
            return float(value)
        if isinstance(value, numbers.Complex):
            return {"complex": [float(value.real), float(value.imag)]}
        if isinstance(value, Mapping):
            return {"dict": sorted(self.each(value.items(), depth), key=rank)}
        if isinstance(value, Set):
            return {"set": sorted(self.each(value, depth), key=rank)}
        if isinstance(value, Sequence | ValuesView):
            return self.each(value, depth)
        return self.encode_array(value, depth)

    def encode_array(self, value: Any, depth: int) -> Plain:
        pandas = sys.modules.get("pandas")
        if pandas and value is pandas.NA:
            return None
        if not isinstance(getattr(value, "shape", None), tuple):
            raise NotPlainError(f"an object of type {type(value).__name__}")
        self.check_room(math.prod(size or 1 for size in value.shape))  # empty rows count too
        if pandas and isinstance(value, pandas.DataFrame):
            return {"frame": self.each([value.index, value.columns, value.to_numpy()], depth)}
        if pandas and isinstance(value, pandas.Series):
            return {"series": self.each([value.index, value.to_numpy()], depth)}
        if hasattr(value, "toarray"):
            value = value.toarray()
        if not hasattr(value, "tolist"):
            raise NotPlainError(f"an object of type {type(value).__name__}")
        return self.encode(value.tolist(), depth + 1)

    def each(self, items: Any, depth: int) -> list[Plain]:
        self.take(len(items))
        return [self.encode(item, depth + 1) for item in items]

    def take(self, count: int) -> None:
        self.check_room(count)
        self.room -= count

    def check_room(self, count: int) -> None:
        if count > self.room:
            raise NotPlainError(f"a value of more than {limits.VALUE_ELEMENTS:,} elements")


def rank(value: Plain) -> tuple[int, Any]:
    """An order on plain values in which equal numbers, such as 1 and 1.0, take the same place."""
    if isinstance(value, int | float) and value == value:
        return 0, value
    if isinstance(value, list):
        return 1, [rank(item) for item in value]
    return 2, json.dumps(value)
