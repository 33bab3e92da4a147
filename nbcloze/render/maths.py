"""LaTeX as MathML, which browsers draw without scripts. The result still needs sanitising."""

import re
from html import escape
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

from nbcloze import limits

_DISPLAYED = (
    r"\$\$(?:[^$\\]|\\[\s\S]|\$(?!\$))++\$\$"
    r"|\\begin\{(?P<ENV>[a-zA-Z]+\*?)\}(?:(?!\\begin\{(?P=ENV)\})[\s\S])"
    rf"{{0,{limits.PAGE_FORMULA}}}?\\end\{{(?P=ENV)\}}"
)
# "$5 and $10" is money: a closing dollar is not followed by a digit.
_INLINE = r"(?<!\\)\$(?:[^$\\]|\\[\s\S])++\$(?!\d)"


def formula_pattern(group: str, *, inline: bool = True) -> str:
    """Mistune joins its patterns into one, so each use needs a group name of its own."""
    return _DISPLAYED.replace("ENV", group) + (f"|{_INLINE}" if inline else "")


FORMULA = re.compile(formula_pattern("environment"))

_MACRO = re.compile(r"\\(?:def|newcommand|newenvironment|DeclareMathOperator)(?![a-zA-Z])")
_ALIGNMENT = re.compile(r"\\(begin|end)\{(?:aligned|eqnarray|gather|gathered|multline)\*?\}")
_LABEL = re.compile(r"\\label\{[^{}]*\}")
_UNKNOWN_COMMAND = re.compile(r"\\[a-zA-Z]")
_ENTITY = re.compile(r"&amp;(#x[0-9a-fA-F]{1,6};)")
_FUNCTION = re.compile(r"<mi>([a-z]{2,})</mi>")
_ARGUMENTS = {"mfrac": 2, "mroot": 2, "msub": 2, "msup": 2, "msubsup": 3}


def render_formula(formula: str) -> str:
    """Convert one formula, given with its delimiters. What cannot be converted is shown as is."""
    as_written = f"<code>{escape(formula)}</code>"
    # A few nested macros can expand to gigabytes.
    if len(formula) > limits.PAGE_FORMULA or _MACRO.search(formula):
        return as_written
    inline = formula.startswith("$") and not formula.startswith("$$")
    # The converter knows `align*` but not its relatives.
    latex = _ALIGNMENT.sub(r"\\\1{align*}", _LABEL.sub("", formula.strip("$")))
    try:
        math = convert_to_element(latex, display="inline" if inline else "block")
        html = tostring(math, encoding="unicode")
    except Exception:  # bad input raises anything from StopIteration to RecursionError
        return as_written
    if any(map(_is_broken, math.iter())):
        return as_written
    # As an identifier, "log" would touch its neighbours.
    html = _FUNCTION.sub(r'<mo lspace="0.15em" rspace="0.15em">\1</mo>', html)
    # The converter writes its symbols as entities, which have now been escaped twice.
    return _ENTITY.sub(r"&\1", html)


def _is_broken(element: Element) -> bool:
    if element.tag == "mi":
        return bool(_UNKNOWN_COMMAND.match(element.text or ""))
    return len(element) != _ARGUMENTS.get(element.tag, len(element))
