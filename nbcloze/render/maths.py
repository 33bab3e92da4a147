"""LaTeX as MathML, which browsers draw without scripts. The result still needs sanitising."""

import re
from collections.abc import Iterable
from html import escape
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

from nbcloze import limits
from nbcloze.render.macros import Expander, Macro, split_definitions

_DISPLAYED = (
    r"\$\$(?:[^$\\]|\\[\s\S]|\$(?!\$))++\$\$"
    r"|\\\\\[(?:(?!\\\\\[)[\s\S])+?\\\\\]"
    r"|\\begin\{(?P<ENV>[a-zA-Z]+\*?)\}(?:(?!\\begin\{(?P=ENV)\})[\s\S])"
    rf"{{0,{limits.PAGE_FORMULA}}}?\\end\{{(?P=ENV)\}}"
)
# "$5 and $10" is money: a closing dollar is not followed by a digit.
_INLINE = r"(?<!\\)\$(?:[^$\\]|\\[\s\S])++\$(?!\d)|\\\\\((?:(?!\\\\\()[\s\S])+?\\\\\)"
# Markdown takes one backslash for itself, so only outside it do these have just one.
_OUTSIDE_MARKDOWN = r"\\\((?:(?!\\\()[\s\S])+?\\\)|\\\[(?:(?!\\\[)[\s\S])+?\\\]"


def formula_pattern(group: str, *, inline: bool = True) -> str:
    """Mistune joins its patterns into one, so each use needs a group name of its own."""
    return _DISPLAYED.replace("ENV", group) + (f"|{_INLINE}" if inline else "")


FORMULA = re.compile(f"{formula_pattern('environment')}|{_OUTSIDE_MARKDOWN}")

_DELIMITERS = re.compile(r"\A(?:\$\$?|\\{1,2}[(\[])|(?:\$\$?|\\{1,2}[)\]])\Z")
_INLINE_START = re.compile(r"\$(?!\$)|\\+\(")
# The converter would expand these without a limit.
_MACRO = re.compile(r"\\(?:def|newcommand|newenvironment|DeclareMathOperator)(?![a-zA-Z])")
_OPERATOR = re.compile(r"\\operatorname\*?\s*+\{((?:[a-zA-Z\s]|\\[,; ])++)\}")
_NORM = re.compile(r"\\[lr]Vert(?![a-zA-Z])")
_ARG = re.compile(r"\\arg(?![a-zA-Z])")
_ALIGNMENT = re.compile(r"\\(begin|end)\{(?:aligned|eqnarray|gather|gathered|multline)\*?\}")
_LABEL = re.compile(r"\\label\{[^{}]*\}|\\(?:nonumber|notag)(?![a-zA-Z])")
_UNKNOWN_COMMAND = re.compile(r"\\[a-zA-Z]")
_ENTITY = re.compile(r"&amp;(#x[0-9a-fA-F]{1,6};)")
_FUNCTION = re.compile(r"<m[io]>([a-z]{2,})</m[io]>")
_ARGUMENTS = {"mfrac": 2, "mroot": 2, "msub": 2, "msup": 2, "msubsup": 3}


def macros_in(texts: Iterable[str]) -> tuple[Macro, ...]:
    """Those that the formulas in a notebook's Markdown cells define."""
    defining = (text for text in texts if re.search(r"command|\\def|MathOperator", text))
    short = (text for text in defining if len(text) <= limits.PAGE_MARKDOWN)
    formulas = (formula[0] for text in short for formula in FORMULA.finditer(text))
    macros = {macro.name: macro for each in formulas for macro in split_definitions(each)[0]}
    return tuple(macros.values())[: limits.PAGE_MACRO_NAMES]


def render_formula(formula: str, macros: Expander | None = None) -> str:
    """Convert one formula, given with its delimiters. What cannot be converted is shown as is."""
    as_written = f"<code>{escape(formula)}</code>"
    if len(formula) > limits.PAGE_FORMULA:
        return as_written
    display = "inline" if _INLINE_START.match(formula) else "block"
    try:
        latex = _respelt((macros or Expander()).expanded(_DELIMITERS.sub("", formula)))
        if _MACRO.search(latex):
            return as_written
        if not latex.strip():  # it only defines macros
            return ""
        math = convert_to_element(latex, display=display)
        html = tostring(math, encoding="unicode")
    except Exception:  # bad input raises anything from StopIteration to RecursionError
        return as_written
    if any(map(_is_broken, math.iter())):
        return as_written
    # As an identifier, "log" would touch its neighbours.
    html = _FUNCTION.sub(r'<mo lspace="0.15em" rspace="0.15em">\1</mo>', html)
    # The converter writes its symbols as entities, which have now been escaped twice.
    return _ENTITY.sub(r"&\1", html)


def _respelt(latex: str) -> str:
    """In the words that the converter knows: `align*`, say, but not its relatives."""
    latex = _ALIGNMENT.sub(r"\\\1{align*}", _LABEL.sub("", latex))
    latex = _ARG.sub(r"\\operatorname{arg}", latex)
    latex = _NORM.sub(r"\\|", latex)  # or Chromium would stretch only one of a pair
    return _OPERATOR.sub(_operator, latex)


def _operator(found: re.Match[str]) -> str:
    words = re.split(r"\\[,; ]", found[1])
    names = "".join(rf"\operatorname{{{''.join(word.split())}}}" for word in words)
    return names if len(words) == 1 else f"{{{names}}}"


def _is_broken(element: Element) -> bool:
    if element.tag == "mi":
        return bool(_UNKNOWN_COMMAND.match(element.text or ""))
    return len(element) != _ARGUMENTS.get(element.tag, len(element))
