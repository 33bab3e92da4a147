"""Tolerances that the master only just meets. Another machine's rounding could fail a student."""

import re
from collections.abc import Iterator
from dataclasses import replace

from nbcloze.kernel.expect import Expectation
from nbcloze.marking.verdicts import Check
from nbcloze.notebooks.master import Master

_SAFE_SHARE = 0.8  # of a tolerance
_SAFE_MARGIN = 0.002  # from a bound, as a share of it
_NUMBER = r"(\d+\.?\d*(?:e-?\d+)?|\.\d+)"
_IN_PLAIN_TEST = re.compile(
    rf"(\babs\(.*\) *<=? *|\b(?:atol|rtol|abs_tol|rel_tol|delta) *= *){_NUMBER}"
)


def knife_edges(checks: list[Check]) -> Iterator[str]:
    for check in checks:
        if not _tightened(check.wanted, check.masters).accepts(check.masters):
            yield f"the master only just passes the check {check.wanted.label!r}"


def with_tighter_asserts(master: Master) -> Master | None:
    """The master with the tolerances of its plain tests cut, if it has any."""

    def tighten(match: re.Match[str]) -> str:
        return f"{match[1]}{float(match[2]) * _SAFE_SHARE:g}"

    cells = tuple(
        replace(cell, source=_IN_PLAIN_TEST.sub(tighten, cell.source))
        if cell in master.tests
        else cell
        for cell in master.cells
    )
    changed = any(new.source != old.source for new, old in zip(cells, master.cells, strict=True))
    return replace(master, cells=cells) if changed else None


def _tightened(wanted: Expectation, value: object) -> Expectation:
    def moved(bound: float | None, direction: int) -> float | None:
        if bound is None or isinstance(value, int) or value == bound:  # counts are exact
            return bound
        return bound + direction * abs(bound) * _SAFE_MARGIN

    return replace(
        wanted,
        within=wanted.within and wanted.within * _SAFE_SHARE,
        at_least=moved(wanted.at_least, 1),
        at_most=moved(wanted.at_most, -1),
    )
