"""An answer cell as text with gaps: see "Blanks" and "Known answers" in docs/masters.md."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from rapidfuzz.distance import OSA

from nbcloze.analysis.tokens import without_comments
from nbcloze.master.delimiters import LineError, Region

BLANK = "___"
_BLANK_MARKER = re.compile(r"\s*#\s*BLANK:")
_ANSWER = re.compile(r"\s*#\s*(RIGHT|WRONG)(?: (\d+))?:(.*)")
_HINT = re.compile(r"\s*#\s*HINT:(.*)")
_CONTINUATION = re.compile(r"\s*# \|(?: |$)(.*)")
_KEYWORD = re.compile(r"#\s*([A-Za-z]+)( \d+)?( ?:)?")


@dataclass(frozen=True)
class KnownAnswer:
    """An answer for a gap that the master declares with `# RIGHT:` or `# WRONG:`."""

    text: str
    right: bool
    line: int
    hint: str = ""


@dataclass(eq=False)
class Gap:
    """A blank within a line, or whole lines that the student must write."""

    solution: str
    line: int
    indent: str | None = None  # None for a blank
    stub_indent: str = ""
    known: list[KnownAnswer] = field(default_factory=list)

    @property
    def is_blank(self) -> bool:
        return self.indent is None

    def released(self, stub: str) -> str:
        return BLANK if self.is_blank else _indented(stub, self.stub_indent)


Line = tuple[str | Gap, ...]


@dataclass(frozen=True)
class Cloze:
    """An answer cell as lines of given text and gaps."""

    lines: tuple[Line, ...]

    @cached_property
    def gaps(self) -> list[Gap]:
        return [piece for line in self.lines for piece in line if isinstance(piece, Gap)]

    def release(self, stub: str) -> str:
        return self._render(lambda gap: gap.released(stub))

    def fill(self, answers: Mapping[Gap, str] | None = None) -> str:
        """The cell as a student would hand it in: right, but for `answers`."""
        return self._render(
            lambda gap: _indented((answers or {}).get(gap, gap.solution), gap.indent)
        )

    def _render(self, text_of: Callable[[Gap], str]) -> str:
        return "\n".join(
            "".join(piece if isinstance(piece, str) else text_of(piece) for piece in line)
            for line in self.lines
        )


def parse_cloze(source: str, region: Region, *, is_code: bool) -> Cloze:
    numbered = list(enumerate(source.split("\n"), 1))
    spans = region.spans(source)
    if not spans:
        if is_code:
            refuse_markers_outside(numbered)
        return Cloze(((Gap(source, 1, indent=""),),))  # nbgrader removes the whole cell
    lines: list[Line] = []
    done = 0  # lines
    for span in spans:
        lines += _given_lines(numbered[done : span.start - 1], is_code=is_code)
        block = _Block(_indent(numbered[span.start - 1][1]), span.start)
        for number, text in numbered[span.start : span.stop - 2]:
            if is_code:
                block.read(number, text)
            else:
                block.remove(number, text)
        lines += block.finish()
        done = span.stop - 1
    lines += _given_lines(numbered[done:], is_code=is_code)
    return Cloze(tuple(lines))


def _given_lines(numbered: list[tuple[int, str]], *, is_code: bool) -> list[Line]:
    if is_code:
        refuse_markers_outside(numbered)
    return [(text,) for _, text in numbered]


def refuse_markers_outside(numbered: list[tuple[int, str]]) -> None:
    for number, text in numbered:
        if _BLANK_MARKER.search(text) or _ANSWER.match(text):
            raise LineError(
                number, "this marker is outside a solution block, so students would see it"
            )


class _Block:
    """Reads the lines of one solution block."""

    def __init__(self, indent: str, number: int) -> None:
        self.indent, self.number = indent, number
        self.lines: list[Line] = []
        self.removed: list[tuple[int, str]] = []
        self.latest: list[Gap] = []  # what a known answer refers to
        self.unhinted: list[tuple[Gap, int]] = []
        self.hinted: list[tuple[Gap, int]] = []
        self.continued: Gap | None = None
        self.open_gap: Gap | None = None

    def read(self, number: int, text: str) -> None:
        _refuse_misspelt(number, text)
        if (more := _CONTINUATION.match(text)) and self.continued:
            known = self.continued.known[-1]
            longer = f"{known.text}\n{more[1]}" if known.text else more[1]
            self.continued.known[-1] = replace(known, text=longer)
            return
        self.continued = None
        if answer := _ANSWER.match(text):
            self.declare(number, answer[3].strip(), answer[1] == "RIGHT", answer[2])
        elif (hint := _HINT.match(text)) and (self.unhinted or self.hinted):
            self.hint(hint[1].strip())
        elif _BLANK_MARKER.search(text):
            self.close_gap()
            line, self.latest = _blanked(number, text)
            self.lines.append(line)
            self.unhinted, self.hinted = [], []
        else:
            self.remove(number, text)

    def remove(self, number: int, text: str) -> None:
        self.removed.append((number, text))
        if not self.open_gap and without_comments(text).strip():
            self.open_gap = Gap("", number, _indent(text), _indent(text))
            self.lines.append((self.open_gap,))
            self.latest, self.unhinted, self.hinted = [self.open_gap], [], []

    def declare(self, number: int, text: str, right: bool, which: str | None) -> None:
        if not self.latest:
            raise LineError(number, "a known answer must come below the blank or code it is for")
        if not which and len(self.latest) > 1:
            raise LineError(number, "the line has several blanks; say which, as in `# WRONG 2:`")
        if not 1 <= int(which or 1) <= len(self.latest):
            raise LineError(number, f"the line above has no blank number {which}")
        gap = self.continued = self.latest[int(which or 1) - 1]
        gap.known.append(KnownAnswer(text, right, number))
        if not right:
            self.unhinted.append((gap, len(gap.known) - 1))

    def hint(self, text: str) -> None:
        self.hinted, self.unhinted = self.unhinted or self.hinted, []
        for gap, index in self.hinted:
            gap.known[index] = replace(
                gap.known[index], hint=f"{gap.known[index].hint} {text}".strip()
            )

    def close_gap(self) -> None:
        if (gap := self.open_gap) and self.removed:
            gap.line = self.removed[0][0]
            # A block may end less indented than it began.
            code = [text for _, text in self.removed if without_comments(text).strip()]
            gap.indent = min(map(_indent, code), key=len, default=gap.indent)
            lines = [text.removeprefix(gap.indent or "") for _, text in self.removed]
            gap.solution = "\n".join(lines)
        self.removed, self.open_gap = [], None

    def finish(self) -> list[Line]:
        if self.lines in ([], [(self.open_gap,)]):
            # No blanks: one stub, indented like the marker, exactly as nbgrader has it.
            self.open_gap = self.open_gap or Gap("", self.number, self.indent)
            self.open_gap.stub_indent = self.indent
            self.lines = [(self.open_gap,)]
        self.close_gap()
        return self.lines


def _blanked(number: int, text: str) -> tuple[Line, list[Gap]]:
    code, *names = _BLANK_MARKER.split(text)
    gaps = [Gap(name.strip(), number) for name in names]
    places = sorted(((_find(gap, code), gap) for gap in gaps), key=lambda place: place[0])
    pieces: list[str | Gap] = []
    done = 0
    for start, gap in places:
        if start < done:
            raise LineError(number, f"the blank {gap.solution!r} overlaps another")
        pieces += [code[done:start], gap]
        done = start + len(gap.solution)
    return (*pieces, code[done:]), gaps


def _find(gap: Gap, code: str) -> int:
    text = gap.solution
    if not text:
        raise LineError(gap.line, "`# BLANK:` must be followed by the text to hide")
    before = r"(?<!\w)" if _is_word(text[0]) else ""
    if text[0].isdigit():
        before = r"(?<![\w.])"
    after = r"(?!\w|\.\d)" if _is_word(text[-1]) else ""
    starts = [m.start() for m in re.finditer(f"{before}(?={re.escape(text)}{after})", code)]
    if not starts:
        raise LineError(gap.line, f"the blank {text!r} is not on this line")
    if len(starts) > 1:
        raise LineError(
            gap.line,
            f"the blank {text!r} is on this line {len(starts)} times; "
            "name a longer text or split the line",
        )
    if _is_word(code[: starts[0]][-1:]) or _is_word(code[starts[0] + len(text) :][:1]):
        raise LineError(gap.line, f"the blank {text!r} would run into the word beside it")
    return starts[0]


def _refuse_misspelt(number: int, text: str) -> None:
    for word, _, colon in _KEYWORD.findall(text[len(without_comments(text)) :]):
        for keyword in ("BLANK", "RIGHT", "WRONG"):
            slip = colon and word.isupper() and OSA.distance(word, keyword) <= 1
            spelt = word.upper() if colon else word
            careless = keyword == "BLANK" and spelt == keyword
            if (slip or careless) and (word, colon) != (keyword, ":"):
                raise LineError(number, f"`# {word}{colon}` looks like a misspelt `# {keyword}:`")


def _is_word(character: str) -> bool:
    return character.isalnum() or character == "_"


def _indent(text: str) -> str:
    return text[: len(text) - len(text.lstrip())]


def _indented(text: str, indent: str | None) -> str:
    return "\n".join((indent or "") + line for line in text.split("\n"))
