"""A page's formulas, from MathML back to the LaTeX that notebooks draw."""

import re

from bs4 import Tag

_LAYOUTS = {  # each with its number of children
    "mfrac": (2, r"\frac{{{}}}{{{}}}"),
    "mroot": (2, r"\sqrt[{1}]{{{0}}}"),
    "msub": (2, "{{{}}}_{{{}}}"),
    "msup": (2, "{{{}}}^{{{}}}"),
    "msubsup": (3, "{{{}}}_{{{}}}^{{{}}}"),
    "mover": (2, r"\overset{{{1}}}{{{0}}}"),
    "munder": (2, r"\underset{{{1}}}{{{0}}}"),
    "munderover": (3, r"\underset{{{1}}}{{\overset{{{2}}}{{{0}}}}}"),
}
_ACCENTS = {"^": "hat", "¯": "bar", "―": "overline", "~": "tilde", "→": "vec", "˙": "dot"}
_SYMBOLS = {"\\": r"\backslash ", "^": r"\wedge ", "~": r"\sim "} | {s: rf"\{s}" for s in "{}$%&#_"}
_DEEPEST = 50  # what is nested deeper is shown as text


def latex_of(element: Tag, depth: int = 0) -> str:
    children = [child for child in element.children if isinstance(child, Tag)]
    if not children or depth > _DEEPEST:
        return _token(element)
    parts = [latex_of(child, depth + 1) for child in children]
    if element.name == "mover" and (accent := _ACCENTS.get(children[-1].get_text())):
        return rf"\{accent}{{{parts[0]}}}"
    count, layout = _LAYOUTS.get(element.name, (0, ""))
    if len(parts) == count:
        is_bare = element.get("linethickness") == "0"  # as in a binomial coefficient
        return (r"{{{}\atop {}}}" if is_bare else layout).format(*parts)
    if element.name == "msqrt":
        return rf"\sqrt{{{' '.join(parts)}}}"
    if element.name == "mtable":
        return r"\begin{matrix}" + r" \\ ".join(parts) + r"\end{matrix}"
    return (" & " if element.name == "mtr" else " ").join(parts)


def _token(element: Tag) -> str:
    text = element.get_text()
    if element.name == "mtext":
        return r"\text{" + re.sub(r"[\\{}$]", " ", text) + "}"
    if len(text) > 1 and text.isalpha():
        return rf"\operatorname{{{text}}}"
    return "".join(_SYMBOLS.get(letter, letter) for letter in text) or r"\,"
