"""Plain text: what everything else falls back to."""

from markupsafe import Markup

from nbcloze import limits
from nbcloze.files import encodable


def shortened(text: str) -> str:
    if len(text) <= limits.PAGE_TEXT:
        return text
    half = limits.PAGE_TEXT // 2
    return f"{text[:half]}\n[{len(text) - limits.PAGE_TEXT:,} characters left out]\n{text[-half:]}"


def plain(text: str) -> Markup:
    return Markup('<pre class="plain">{}</pre>').format(encodable(shortened(text)))


def as_text(value: object) -> str:
    """Read a notebook field that should be a string or a list of lines. Anything else is empty."""
    if isinstance(value, list | tuple):
        return "".join(line for line in value if isinstance(line, str))
    return value if isinstance(value, str) else ""
