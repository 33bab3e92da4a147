"""When two pieces of prose count as the same text."""

from functools import lru_cache

from nbcloze.analysis.syntax import CACHED_CELLS


@lru_cache(maxsize=CACHED_CELLS)
def text_key(text: str) -> str:
    """The text without spacing, and with one kind of quote.

    Stored digests and the guard cell of a release are made from it, so it must not change.
    """
    return "".join(text.split()).replace("'", '"')
