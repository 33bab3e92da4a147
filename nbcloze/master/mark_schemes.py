"""The mark scheme of a cell that staff mark, and the rubric items that it lists."""

import re
from dataclasses import dataclass
from textwrap import dedent

from nbcloze.master.delimiters import Region

_ITEM = re.compile(
    r"[-*+] +(?P<points>[-+−]?\d{0,6}\.?\d{1,6}) *(?:points?|marks?)? *: *(?P<text>\S.*)",
    re.IGNORECASE,
)
_COMMENT_SIGN = re.compile(r"^\s*(?:#+|%+|//) ?")


@dataclass(frozen=True)
class MarkScheme:
    """What stands between a cell's mark scheme markers."""

    lines: tuple[tuple[int, str], ...] = ()  # with their numbers in the cell
    items: tuple[tuple[float, str], ...] = ()  # the points and text of each `- 1 point: text`
    notes: str = ""  # the rest, in Markdown


def read_scheme(source: str, region: Region, *, is_code: bool) -> MarkScheme:
    every_line = source.split("\n")
    numbers = [number for span in region.spans(source) for number in span[1:-1]]
    texts = [every_line[number - 1] for number in numbers]
    if is_code:
        texts = [_COMMENT_SIGN.sub("", text) for text in texts]
    items, notes, in_item = list[tuple[float, str]](), [], False
    for line in dedent("\n".join(texts)).split("\n"):
        if item := _ITEM.fullmatch(line.rstrip()):
            items.append((float(item["points"].replace("−", "-")), item["text"]))
            in_item = True
        elif in_item and line[:1].isspace() and line.strip():
            points, text = items.pop()
            items.append((points, f"{text} {line.strip()}"))
        else:
            notes.append(line)
            in_item = False
    lines = tuple(zip(numbers, texts, strict=True))
    return MarkScheme(lines, tuple(items), "\n".join(notes).strip())


def without_points(line: str) -> str:
    item = _ITEM.fullmatch(line.strip())
    return item["text"] if item else line


def without_scheme(source: str, region: Region) -> str:
    if not (numbers := region.lines(source)):
        return source
    kept = (line for number, line in enumerate(source.split("\n"), 1) if number not in numbers)
    return "\n".join(kept).rstrip()
