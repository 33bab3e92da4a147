"""Ways in which a release gives its answers away."""

import re
from collections.abc import Iterator

from nbcloze.notebooks.cloze import Gap
from nbcloze.notebooks.master import Master, MasterCell
from nbcloze.notebooks.python import essence, squeeze

_TELLING = 12  # characters; shorter lines recur by chance


def leaks(master: Master) -> Iterator[tuple[MasterCell, int, str]]:
    """Each with its cell and line."""
    released = squeeze("".join(cell.released for cell in master.cells))
    for slot in master.answers:
        for line in slot.cloze.lines if slot.cloze else ():
            if not (gaps := [piece for piece in line if isinstance(piece, Gap)]):
                continue
            text = "".join(p if isinstance(p, str) else p.solution for p in line)
            secrets = [
                essence(each) if slot.kind == "code" else squeeze(each) for each in text.split("\n")
            ]
            secrets = [s for s in secrets if s and not s.startswith(("import", "from"))]
            if len("".join(secrets)) >= _TELLING and all(s in released for s in secrets):
                yield slot, gaps[0].line, "this solution also stands in the release"
    for test in master.tests:
        lines = test.source.split("\n")
        for number in sorted(master.markers.hidden.lines(test.source)):
            secret = essence(lines[number - 1])
            if (
                secret.startswith(("assert", "expect("))
                and len(secret) >= _TELLING
                and secret in released
            ):
                yield test, number, "this hidden test also stands in the release"
    yield from _spelt_out(master)


def _spelt_out(master: Master) -> Iterator[tuple[MasterCell, int, str]]:
    for question in master.questions:
        gaps = [gap for slot in question.answers if slot.cloze for gap in slot.cloze.gaps]
        for gap in (gap for gap in gaps if gap.is_blank):
            # Not in `0.3`, `x[3]` or `round(x, 3)`: those say nothing about a blank.
            start = r"(?<![\w.\[])(?<!, )" if gap.solution.isdigit() else r"(?<![\w])"
            answer = re.compile(rf"{start}{re.escape(gap.solution)}(?!\w|\.\d)")
            for test in question.tests:
                hidden = master.markers.hidden.lines(test.source)
                for number, line in enumerate(test.source.split("\n"), 1):
                    if number not in hidden and answer.search(line):
                        yield (
                            test,
                            number,
                            f"the visible check spells out the answer {gap.solution}",
                        )
