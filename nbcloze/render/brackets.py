"""Tells HTML that a writer means from text in angle brackets, such as "It needs a <title>"."""

import re
from collections import defaultdict
from collections.abc import Iterator

from nbcloze.render.markup import SHOWN_TAGS

# Stands for a "<" that is text while Markdown is read. Unicode reserves it for internal use.
TEXT_BRACKET = "\ufdd0"

# These are meant as HTML too, although the sanitiser keeps only their content, or nothing.
_UNSHOWN_TAGS = """
    annotation article aside audio big body col colgroup font footer header html iframe main nav
    nobr section semantics source strike style svg video wbr
"""
_TAGS = SHOWN_TAGS | set(_UNSHOWN_TAGS.split())
_NEEDS_NO_END = {"br", "center", "hr", "wbr"}
_ENDED_BY_PARENT = {"dd", "dt", "li", "tbody", "td", "tfoot", "th", "thead", "tr"}
_PARENTS = {"dl", "ol", "table", "ul"}
_BOOLEAN_ATTRIBUTES = {"allowfullscreen", "border", "controls", "nowrap", "open", "reversed"}
_BLOCKS = {"div", "p"}  # notebooks open these in one cell, and close them in another or never

_TOKEN = re.compile(
    r"""
      (?P<skipped>
        \\. | `[^`\n]*+` | \]\(< | <!--.*?-->  # an escape, code, a link's address, a comment
        | <[a-z][\w+.-]++:/[^\s<>]*+> | <[^\s<>@]++@[^\s<>]++>  # an automatic link
      )
    | <(?P<end>/)?(?P<name>[a-z][a-z0-9]*+)(?P<attributes>[\s/](?:"[^"]*+"|[^<>])*+)?>
    | <(?=[a-z/!?])
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_VALUE = re.compile(r"""(?<![\w:-])[\w:-]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s"']++)""")


def protect_text(markdown: str) -> str:
    """Put `TEXT_BRACKET` for each "<" that would be read as HTML, but is not meant so."""
    brackets = [token for token in _TOKEN.finditer(markdown) if not token["skipped"]]
    tags = [token for token in brackets if _is_tag(token)]
    paired = set(_paired(tags))
    has_parent = any(_name(tag) in _PARENTS for tag in paired)
    meant = paired | {tag for tag in tags if _stands_alone(tag, has_parent=has_parent)}
    characters = list(markdown)
    for token in brackets:
        if token not in meant:
            characters[token.start()] = TEXT_BRACKET
    return "".join(characters)


def _name(tag: re.Match[str]) -> str:
    return (tag["name"] or "").lower()


def _is_tag(token: re.Match[str]) -> bool:
    """In "a<b or c>d" the name is a tag's, but the rest is no list of attributes."""
    return _name(token) in _TAGS and (_has_values(token) or not _has_prose(token))


def _has_values(tag: re.Match[str]) -> bool:
    return bool(_VALUE.search(tag["attributes"] or ""))


def _has_prose(tag: re.Match[str]) -> bool:
    words = re.findall(r"\w+", _VALUE.sub("", tag["attributes"] or "").lower())
    return not _BOOLEAN_ATTRIBUTES.issuperset(words)


def _paired(tags: list[re.Match[str]]) -> Iterator[re.Match[str]]:
    """The start tags that are closed, and the end tags that close them."""
    unclosed: dict[str, list[re.Match[str]]] = defaultdict(list)
    for tag in tags:
        if not tag["end"]:
            unclosed[_name(tag)].append(tag)
        elif unclosed[_name(tag)]:
            yield unclosed[_name(tag)].pop()
            yield tag


def _stands_alone(tag: re.Match[str], *, has_parent: bool) -> bool:
    """Whether a tag is HTML even without a partner."""
    name = _name(tag)
    if name in _NEEDS_NO_END or (has_parent and name in _ENDED_BY_PARENT):
        return True
    if name in ("style", "svg", "iframe") or _has_prose(tag):
        return False  # these three would hide all that follows
    begins_line = tag.start() == 0 or tag.string[tag.start() - 1] == "\n"
    return _has_values(tag) or tag[0].endswith("/>") or (name in _BLOCKS and begins_line)
