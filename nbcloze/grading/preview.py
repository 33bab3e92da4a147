"""A student's value as a short line of text. It came from their kernel, so it may be anything."""

from nbcloze.kernel.values import Plain

_ITEMS, _DEPTH, _LENGTH = 8, 3, 400


def preview(value: Plain) -> str:
    text = _text(value, _DEPTH)
    return text if len(text) <= _LENGTH else f"{text[:_LENGTH]}…"


def _text(value: Plain, depth: int) -> str:
    match value:
        case float():
            return f"{value:.7g}"
        case str():
            return repr(value[:_LENGTH])
        case list() | dict() if not depth:
            return "…"
        case list():
            return f"[{_join([_text(item, depth - 1) for item in value[:_ITEMS]], len(value))}]"
        case {"set": list(items)}:
            return "{" + _text(items, depth)[1:-1] + "}"
        case {"dict": list(pairs)}:
            shown = [pair for pair in pairs[:_ITEMS] if isinstance(pair, list)]
            texts = [": ".join(_text(half, depth - 1) for half in pair[:2]) for pair in shown]
            return "{" + _join(texts, len(pairs)) + "}"
        case {"complex": [float(real), float(imaginary)]}:
            return str(complex(real, imaginary))
        case {"series": [labels, values]}:
            return f"a series {_text(values, depth - 1)} with the labels {_text(labels, 1)}"
        case {"frame": [list(rows), list(columns), _]}:
            return f"a table with the rows {_text(rows, 1)} and the columns {_text(columns, 1)}"
        case dict():
            return "…"
    return str(value)


def _join(texts: list[str], total: int) -> str:
    return ", ".join([*texts, *([f"… {total} in all"] if total > len(texts) else [])])
