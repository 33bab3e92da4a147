"""What the value that a test cell ends in says of its score."""

import numbers
import sys
from enum import Enum
from typing import Any


def credit(value: Any) -> float | bool | None:
    """Points, or whether it passed, or None for a value that is no score."""
    kind = type(value)
    if (passed := _runner_passed(value)) is not None:
        return passed
    if kind.__module__.partition(".")[0] in ("numpy", "torch") and getattr(value, "shape", 0) == ():
        value = value.item()
    if type(value) is bool:
        return value
    is_number = issubclass(type(value), numbers.Real) and not issubclass(kind, Enum)
    return float(value) if is_number else None


def _runner_passed(value: Any) -> bool | None:
    """For what pytest, unittest or doctest returns."""
    if _is(value, "pytest", "ExitCode"):
        return bool(value == 0)
    if _is(value, "doctest", "TestResults"):
        return not value.failed
    if _is(value, "unittest", "TestProgram"):
        value = value.result
    return bool(value.wasSuccessful()) if _is(value, "unittest", "TestResult") else None


def _is(value: Any, module: str, name: str) -> bool:
    return issubclass(type(value), getattr(sys.modules.get(module), name, ()))
