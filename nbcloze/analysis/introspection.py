"""Code that could tell that it shares a kernel: by its own text, the clock or its process."""

import re
from collections.abc import Sequence
from functools import lru_cache

from nbcloze.analysis.syntax import CACHED_CELLS
from nbcloze.analysis.tokens import without_comments, without_strings_or_comments

# Text that comes through `linecache`, as a traceback's does, is noticed by the kernel itself.
_HISTORY = re.compile(
    r"\b(In|_ih|_i{1,3}|_i\d+|history_manager|user_ns|\w*lineno|co_\w+|dis|linecache|c?[pP]rofile)\b"
    r"|%(hist|save|recall|rep|rerun|notebook|macro|logstart|l?prun)"
)
_HISTORY_BY_NAME = re.compile(r"""["'](In|_ih|_i{1,3})["']|\{(In|_ih)\b|lineno""")
_ALL_VARIABLES = re.compile(
    r"(?<!in )\b(globals|locals|vars)\(\)(?!\.get\(|\[)|__main__\b(?![\"'])"
)
_CLOCK = re.compile(
    r"\b(time|perf_counter|monotonic|default_timer|timer|now|utcnow|clock_gettime)(_ns)?\("
    r"|from (time|timeit) import .*\bas\b|\bTimer\b"
)
_DEFINITION = re.compile(r"\b(def|lambda|as|Timer)\b")  # which can read the clock in any later cell
_PROCESS = re.compile(
    r"\b(getp?pid|Process|get_native_id|native_id|getrusage|os\.times|st_ino"
    r"|st_ctime\w*|getctime|process_time\w*|thread_time\w*|faulthandler)\b|/proc/"
)


@lru_cache(maxsize=CACHED_CELLS)
def reads_its_text(source: str) -> bool:
    """Whether it may look at the text or line numbers of cells, its own or others."""
    code, bare = without_comments(source), without_strings_or_comments(source)
    return bool(
        _HISTORY.search(bare) or _HISTORY_BY_NAME.search(code) or _ALL_VARIABLES.search(code)
    )


def unbroken_cells(sources: Sequence[str]) -> set[int]:
    """Those that must follow the cell before them at once, and in the same process."""
    last = len(sources) - 1
    reads = [_reads(source) for source in sources]
    clocks = [at for at, each in enumerate(reads) if "clock" in each]
    for_good = [at for at, each in enumerate(reads) if "for good" in each]
    timed = range(clocks[0] + 1, clocks[-1] + 1) if clocks else ()
    return {*timed, *range(min(for_good, default=last) + 1, last + 1)}


@lru_cache(maxsize=CACHED_CELLS)
def _reads(source: str) -> frozenset[str]:
    code = without_comments(source)
    clock = _CLOCK.search(code)
    for_good = _PROCESS.search(code) or (clock and _DEFINITION.search(code))
    return frozenset(name for name, found in (("clock", clock), ("for good", for_good)) if found)
