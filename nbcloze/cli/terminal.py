"""Messages, progress and tables. Students' names and file names stay text here too."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from nbcloze.commands.task_log import IS_TASK, LogLine
from nbcloze.progress import Progress

if TYPE_CHECKING:
    from rich.console import Console

FAILED, HELD = 1, 3  # exit codes; 2 is for a mistyped command

_Item = TypeVar("_Item")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Terminal(Progress):
    """Shows messages, progress and tables to the user of the command line."""

    @cached_property
    def console(self) -> "Console":
        from rich.console import Console

        console = Console(markup=False, highlight=False, emoji=False)
        if not console.is_terminal:
            console.width = 200  # a log is easier to search with whole lines
        return console

    def say(self, message: str, style: str = "") -> None:
        self.console.print(_printable(message), style=style, soft_wrap=True)

    def advise(self, message: str) -> None:
        """What to type or open next."""
        self.say(message)

    def complain(self, message: str) -> None:
        import typer

        typer.secho(f"Error: {_printable(message)}", fg="red", err=True)

    def path(self, path: Path) -> str:
        whole = path.absolute()
        return str(whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else path)

    def track(self, items: Iterable[_Item], total: int, label: str) -> Iterable[_Item]:
        from rich.progress import MofNCompleteColumn
        from rich.progress import Progress as ProgressBars

        columns = (*ProgressBars.get_default_columns(), MofNCompleteColumn())
        quiet = not self.console.is_terminal
        with ProgressBars(
            *columns, console=self.console, refresh_per_second=2, disable=quiet
        ) as bar:
            yield from bar.track(items, total, description=label)

    def table(self, title: str, columns: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
        from rich import box
        from rich.table import Column, Table

        headers = (Column(name, overflow="fold") for name in columns)
        table = Table(*headers, title=title, title_justify="left", box=box.SIMPLE_HEAD)
        for row in rows:
            table.add_row(*map(_printable, row))
        self.console.print(table)


class TaskTerminal(Terminal):
    """Tells the server instead, whose page has its own tables and its own next steps."""

    def say(self, message: str, style: str = "") -> None:
        LogLine(_printable(message), style).write()

    def advise(self, message: str) -> None:
        pass

    def complain(self, message: str) -> None:
        self.say(message, "red")

    def path(self, path: Path) -> str:
        return path.name

    def track(self, items: Iterable[_Item], total: int, label: str) -> Iterable[_Item]:
        LogLine(label, total=total).write()
        for done, item in enumerate(items, 1):
            yield item
            LogLine(label, done=done, total=total).write()

    def table(self, title: str, columns: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
        pass


def _printable(text: str) -> str:
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


terminal = TaskTerminal() if IS_TASK in os.environ else Terminal()
