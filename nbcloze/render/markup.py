"""Makes untrusted HTML inert: it cannot run, fetch, restyle the page or reach outside its box."""

import re
from functools import lru_cache

import nh3

from nbcloze import limits
from nbcloze.files import encodable
from nbcloze.render import highlight
from nbcloze.render.images import detach, embed
from nbcloze.render.text import plain

# HTML parsing is quadratic in nesting, in a tag's attributes and in unclosed formatting tags,
# which are copied into every later paragraph. Past these limits the text is shown plain.

_HTML_TAGS = """
    a abbr b blockquote br caption center cite code dd del details div dl dt em figcaption figure
    h1 h2 h3 h4 h5 h6 hr i img ins kbd li mark ol p pre q s samp small span strong sub summary sup
    table tbody td tfoot th thead tr tt u ul var
"""
_MATH_TAGS = """
    math menclose mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot mrow mspace
    msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder munderover
"""
SHOWN_TAGS = {*_HTML_TAGS.split(), *_MATH_TAGS.split()}
_MATH_ATTRIBUTES = """
    accent accentunder columnalign display displaystyle fence form largeop linethickness lspace
    mathvariant maxsize minsize movablelimits notation rspace stretchy width
"""
_DROPPED_WHOLE = "button iframe noscript object script select style svg template textarea title"

_LINK = re.compile(r"(?:https?://|mailto:).+", re.IGNORECASE)
_KEYWORD_OR_SMALL_SIZE = re.compile(r"[a-z-]{1,30}|\d{1,3}(?:px|%)?|-?\d?(?:\.\d{1,9})?e[mx]")
_START_TAG = re.compile(r"<[a-zA-Z]")
_ATTRIBUTE = r"""\s*+[^\s"'<>/=]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s"'<>]++))?+"""
_REST_OF_TAG = rf"(?:{_ATTRIBUTE}){{0,{limits.PAGE_ATTRIBUTES}}}+\s*+/?>"
_MALFORMED_TAG = re.compile(rf"<(?=/?[a-zA-Z])(?!/?[\w:-]++{_REST_OF_TAG})", re.ASCII)
_ANCHOR = re.compile(rf"<[aA]\b{_REST_OF_TAG}", re.ASCII)
_FORMAT = re.compile(
    rf"<(?:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)\b{_REST_OF_TAG}",
    re.ASCII | re.IGNORECASE,
)


def _checked(tag: str, attribute: str, value: str) -> str | None:
    value = value.replace("<", "")  # so that `embed` cannot take a value for a tag
    if attribute in ("alt", "class", "src"):  # nh3 filters classes, and `embed` sources
        return value or None
    allowed = _LINK if attribute == "href" else _KEYWORD_OR_SMALL_SIZE
    return value if allowed.fullmatch(value) else None


_CLEANER = nh3.Cleaner(
    tags=SHOWN_TAGS,
    clean_content_tags=set(_DROPPED_WHOLE.split()),
    attributes={
        "*": set(),
        "a": {"href"},
        "img": {"alt", "src", "width"},
        "ol": {"start"},
        "td": {"align", "colspan", "rowspan"},
        "th": {"align", "colspan", "rowspan"},
        **{tag: set(_MATH_ATTRIBUTES.split()) for tag in _MATH_TAGS.split()},
    },
    attribute_filter=_checked,
    link_rel=None,
    allowed_classes={"span": set(highlight.CLASSES)},
    url_schemes={"attachment", "http", "https", "mailto"},
)


def inert_html(html: str) -> str:
    """Keep text, tables, links, maths and embedded images, and nothing else."""
    clean = inert_or_none(html)
    return str(plain(html)) if clean is None else clean


def inert_or_none(html: str) -> str | None:
    """Like `inert_html`, for a caller with something better to show than the raw text."""
    text, images = detach(html)
    clean = _remembered(text) if len(text) <= limits.PAGE_HTML else None
    return clean and embed(clean, images)


def sanitise(html: str) -> str | None:
    """Clean HTML whose images are yet to be embedded, or None if it is past the limits."""
    html = encodable(html)
    # Removing a tag can change how a browser nests the rest, and leave over an end tag that
    # closes one of ours. HTML that cleaning no longer changes has none.
    for _ in range(4):
        if _too_big(html):
            return None
        html = _MALFORMED_TAG.sub("&lt;", html)
        html, before = _CLEANER.clean(html), html
        if html == before:
            return html
    return None


def _too_big(html: str) -> bool:
    return (
        len(html) > limits.PAGE_HTML
        or max(len(_START_TAG.findall(html)), html.count("</")) > limits.PAGE_TAGS
        or len(set(_FORMAT.findall(html))) > limits.PAGE_FORMATS
        or any(len(anchor) > limits.PAGE_LINK for anchor in _ANCHOR.findall(html))
    )


_remembered = lru_cache(maxsize=256)(sanitise)
