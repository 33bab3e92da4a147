"""A kernel's messages as notebook outputs. Student code can forge any of them."""

from typing import Any

from nbcloze import limits
from nbcloze.execution.interface import Output
from nbcloze.files import encodable

_CUT = "[Some of this cell's output was cut.]\n"


class Collector:
    """The outputs of one cell, up to `room` bytes."""

    def __init__(self, room: int) -> None:
        self.room = room
        self.used = 0
        self._outputs: list[Output] = []
        self._displays: dict[str, Output] = {}
        self._clear_pending = False
        self._cut = False

    @property
    def outputs(self) -> list[Output]:
        return [*self._outputs, *([stream("stderr", _CUT)] if self._cut else [])]

    def has_room(self, size: int) -> bool:
        fits = self.used + size <= self.room and len(self._outputs) < limits.CELL_OUTPUTS
        self._cut |= not fits
        self.used += size if fits else 0
        return fits

    def add(self, kind: str, content: Any) -> None:
        match kind, content:
            case "stream", {"name": "stdout" | "stderr" as name, "text": str(text)}:
                self._append(stream(name, text))
            case "error", {"ename": str(name), "evalue": str(value), "traceback": list(lines)}:
                self._append(error(name, value, [str(line) for line in lines]))
            case "display_data" | "execute_result", {"data": dict()}:
                output = {"output_type": kind, "data": _bundle(content), "metadata": {}}
                self._append(output | ({} if kind == "display_data" else {"execution_count": None}))
                self._displays[_display_id(content)] = self._outputs[-1]
            case "update_display_data", {"data": dict()}:
                self._displays.get(_display_id(content), {})["data"] = _bundle(content)
            case "clear_output", {"wait": True}:
                self._clear_pending = True
            case "clear_output", _:
                self._clear()

    def _append(self, output: Output) -> None:
        if self._clear_pending:
            self._clear()
        last = self._outputs[-1] if self._outputs else {}
        if "text" in output and last.get("name") == output["name"]:
            last["text"] += output["text"]
        else:
            self._outputs.append(output)

    def _clear(self) -> None:
        self._outputs, self._displays, self.used, self._clear_pending = [], {}, 0, False


def stream(name: str, text: str) -> Output:
    return {"output_type": "stream", "name": name, "text": encodable(text)}


def error(name: str, value: str, traceback: list[str] | None = None) -> Output:
    name, value = encodable(name), encodable(value)
    lines = [encodable(line) for line in traceback or [f"{name}: {value}"]]
    return {"output_type": "error", "ename": name, "evalue": value, "traceback": lines}


def _bundle(content: dict[str, Any]) -> dict[str, str]:
    """What a static page can show: text and images, not the state of widgets."""
    return {
        encodable(kind): encodable(data)
        for kind, data in content["data"].items()
        if isinstance(data, str) and kind.startswith(("text/", "image/"))
    }


def _display_id(content: dict[str, Any]) -> str:
    return str(content.get("transient"))
