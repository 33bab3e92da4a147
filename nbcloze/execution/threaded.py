"""What the local and the cluster executor share: a thread for each program, and a cache."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import partial

from nbcloze.concurrency import side_by_side
from nbcloze.execution.cache import ResultCache
from nbcloze.execution.interface import Program, Results


class ThreadedExecutor(ABC):
    """Runs each program of a batch on its own, from its first step."""

    def __init__(self) -> None:
        self._cache = ResultCache[Results]()

    @property
    @abstractmethod
    def jobs(self) -> int: ...

    def run(self, programs: Iterable[Program]) -> Iterator[tuple[Program, Results]]:
        return side_by_side(lambda each: (each, self.run_one(each)), programs, self.jobs)

    def run_one(self, program: Program) -> Results:
        if program.may_be_shared:
            return self._cache.get(program.digest, partial(self._execute, program))
        return self._execute(program)

    def close(self) -> None:
        self._cache.close()

    @abstractmethod
    def _execute(self, program: Program) -> Results: ...
