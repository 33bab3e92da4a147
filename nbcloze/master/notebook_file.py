"""Reads a notebook file's JSON, and says what is wrong with a file that is no notebook."""

import json
from typing import Any

from nbcloze import limits
from nbcloze.errors import UnreadableError
from nbcloze.limits import MEGABYTE

_SIGNATURES = {b"%PDF": "a PDF file", b"PK\x03\x04": "a zip or Word file", b"<": "a web page"}


def check_size(size: int) -> None:
    if size > limits.NOTEBOOK_BYTES:
        raise UnreadableError(
            f"it is larger than the limit of {limits.NOTEBOOK_BYTES // MEGABYTE} MB"
        )


def read_json(content: bytes) -> dict[str, Any]:
    check_size(len(content))
    try:
        data = json.loads(content, strict=False)
    except RecursionError:
        raise UnreadableError("it is nested about a thousand levels deep, or more") from None
    except ValueError as error:
        raise UnreadableError(_what_it_is(content, error)) from None
    if not isinstance(data, dict) or not isinstance(data.get("cells"), list):
        raise UnreadableError("it is JSON, but not a notebook in format 4")
    return data


def _what_it_is(content: bytes, error: ValueError) -> str:
    start = content[:1000].removeprefix(b"\xef\xbb\xbf").lstrip()
    if not start:
        return "it is empty"
    if isinstance(error, UnicodeError) and start.startswith(b"{"):
        return "it was saved in another encoding than UTF-8"
    if start.startswith(b"{"):
        return f"it is cut short or damaged ({error})"
    kinds = (kind for signature, kind in _SIGNATURES.items() if start.startswith(signature))
    return f"it is {next(kinds, 'a script or other text')}, not a notebook"
