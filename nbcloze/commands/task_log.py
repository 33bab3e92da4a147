"""What a command prints when the server runs it: one line of JSON for each thing it has to say."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

IS_TASK = "NBCLOZE_TASK"  # the environment variable that asks for such lines


@dataclass(frozen=True)
class LogLine:
    """A message, a step of progress, or the end."""

    text: str = ""
    style: str = ""  # as on a terminal: "bold", "dim", "cyan", "yellow" or "red"
    done: int = 0
    total: int = 0  # with one, the text names the work in progress
    exit_code: int | None = None

    def write(self) -> None:
        print(json.dumps(asdict(self)), flush=True)


def read_log(path: Path) -> Iterator[LogLine]:
    """What libraries print is taken as a message. A line that is still being written is left."""
    *lines, _ = path.read_text("utf-8", "replace").split("\n")
    for line in filter(None, lines):
        try:
            yield LogLine(**json.loads(line))
        except (ValueError, TypeError):
            yield LogLine(line)
