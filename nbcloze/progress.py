"""How a long job tells its caller what is happening."""

from collections.abc import Iterable
from typing import TypeVar

_Item = TypeVar("_Item")


class Progress:
    """Receives messages and progress. This base class shows neither."""

    def say(self, message: str) -> None:
        pass

    def track(self, items: Iterable[_Item], total: int, label: str) -> Iterable[_Item]:
        return items


SILENT = Progress()
