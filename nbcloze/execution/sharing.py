"""What the local and the cluster executor have in common: the tree, and equal programs run once."""

import os
import pickle
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from nbcloze.execution.interface import Program, Results
from nbcloze.execution.tree import Route, Tree
from nbcloze.limits import MEGABYTE

# The temporary folder may be in memory. Programs that many students share come up early.
_MOST_BYTES = 256 * MEGABYTE


@dataclass(frozen=True)
class Execution:
    """A program's results."""

    results: Results
    is_canonical: bool  # it ran nobody's own text, so they hold for all who have the same code


class SharingExecutor(ABC):
    """Finds each program's way through the tree, and keeps results for the next that is equal."""

    def __init__(self) -> None:
        self._tree = Tree()
        # A nameless file, so that a large class does not fill the memory.
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._offsets: dict[Hashable, int] = {}
        self._filing = threading.Lock()

    def subtrees(self, programs: Sequence[Program]) -> list[list[int]]:
        return self._tree.announce(programs)

    def run(self, program: Program) -> Results:
        if not program.may_be_shared:
            return self.execute(program, Route()).results
        end, route = self._tree.visit(program)
        with_own_text = end, tuple(step.code for step in program.steps if step.canonical)
        assert end.running
        with end.running:  # a thread that asks for what is running waits for it
            if (results := self._kept(end) or self._kept(with_own_text)) is not None:
                return results
            execution = self.execute(program, route)
            self._keep(end if execution.is_canonical else with_own_text, execution.results)
        return execution.results

    def close(self) -> None:
        self._file.close()

    @abstractmethod
    def execute(self, program: Program, route: Route) -> Execution:
        """Run it, even if an equal program has been."""

    def _kept(self, key: Hashable) -> Results | None:
        with self._filing:
            if key not in self._offsets:
                return None
            self._file.seek(self._offsets[key])
            results: Results = pickle.load(self._file)  # written just below
            return results

    def _keep(self, key: Hashable, results: Results) -> None:
        with self._filing:
            if (offset := self._file.seek(0, os.SEEK_END)) < _MOST_BYTES:
                pickle.dump(results, self._file)
                self._offsets[key] = offset
