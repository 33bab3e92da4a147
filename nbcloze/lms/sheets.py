"""CSV files, as spreadsheets save them and as spreadsheets will open them."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bs4 import UnicodeDammit

from nbcloze import limits
from nbcloze.errors import UnreadableError
from nbcloze.limits import MEGABYTE

BOM = "\ufeff"
SEPARATORS = ",;\t|"

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how .xlsx and .xls files begin
_NUMBER = re.compile(r"\d+([.,]\d{1,2})?|\d+\.\d{4,}")  # 1,000 could be one or a thousand


@dataclass(frozen=True)
class Sheet:
    """The cells of a CSV file, and how it was written."""

    rows: Sequence[Sequence[str]]
    separator: str = ","
    newline: str = "\r\n"
    bom: bool = False

    def cell(self, row: int, column: int | None) -> str:
        """Empty where there is no such column: spreadsheets drop a row's last empty cells."""
        cells = self.rows[row]
        return cells[column].strip() if column is not None and column < len(cells) else ""

    def text(self) -> str:
        out = io.StringIO()
        csv.writer(out, delimiter=self.separator, lineterminator=self.newline).writerows(self.rows)
        return BOM * self.bom + out.getvalue()


def read_text(path: Path) -> str:
    if path.stat().st_size > limits.ROSTER_MB * MEGABYTE:
        raise UnreadableError(f"it is past the limit of {limits.ROSTER_MB} MB")
    content = path.read_bytes()
    if content.startswith(_WORKBOOKS):
        raise UnreadableError("it is a workbook or a zip. Save the sheet as CSV")
    # A BOM decides first, which is how UTF-16 is known.
    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def parse_sheet(text: str, separator: str) -> Sheet:
    csv.field_size_limit(limits.ROSTER_MB * MEGABYTE)  # a Moodle worksheet can hold whole essays
    lines = io.StringIO(text.removeprefix(BOM), newline="")
    rows = list(csv.reader(lines, delimiter=separator))
    return Sheet(rows, separator, "\r\n" if "\r" in text else "\n", text.startswith(BOM))


def read_number(text: str) -> float | None:
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def show_number(number: float | None, *, comma: bool = False) -> str:
    text = "" if number is None else f"{number:.4f}".rstrip("0").removesuffix(".")
    return text.replace(".", ",") if comma else text


def new_sheet(rows: Iterable[Iterable[str | float | None]]) -> Sheet:
    """Its text stays text when a spreadsheet opens it."""
    return Sheet([[_shown(cell) for cell in row] for row in rows])


def as_text(cell: str) -> str:
    """So that a spreadsheet does not run it as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _shown(cell: str | float | None) -> str:
    return as_text(cell) if isinstance(cell, str) else show_number(cell)
