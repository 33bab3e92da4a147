"""IPython's own syntax as plain Python, with every line in its place."""

import re
from typing import Any

# The body of these cell magics is Python that runs in the notebook's namespace.
_PYTHON_MAGIC = re.compile(r"%%(time|capture|prun)\b")
_TIMED_LINE = re.compile(r"^([ \t]*)%time ")
_MOST_WORK = 2_000_000  # characters; the cell is read again for each magic in it


def as_python(source: str) -> str:
    """Unlike IPython's result, it shows the code under `%time` and `%%capture`."""
    from IPython.core.inputtransformer2 import TransformerManager  # slow, and seldom needed

    transformer: Any = TransformerManager()
    lines = [f"{line}\n" for line in source.split("\n")]
    start = next((at for at, line in enumerate(lines) if line.strip()), len(lines))
    lines = lines[start:]
    for clean_up in transformer.cleanup_transforms:
        lines = clean_up(lines)
    if lines and lines[0].startswith("%%"):
        body = lines[1:] if _PYTHON_MAGIC.match(lines[0]) else []
        lines = ["get_ipython()\n", *body]
    lines = [_TIMED_LINE.sub(r"\1pass; ", line) for line in lines]  # as wide, so columns stay
    for _ in range(_MOST_WORK // (len(source) + 1)):
        changed, transformed = transformer.do_one_token_transform(lines)
        if not changed:
            break
        lines = _padded(transformed, lines)
    return "\n" * start + "".join(lines)


def _padded(new: list[str], old: list[str]) -> list[str]:
    """A magic that was continued with backslashes has become one line."""
    at = next((at for at, pair in enumerate(zip(new, old, strict=False)) if len({*pair}) > 1), 0)
    return [*new[: at + 1], *["\n"] * (len(old) - len(new)), *new[at + 1 :]]
