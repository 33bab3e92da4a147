"""A rebuilt notebook as a program, and that program's results cell by cell."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from nbcloze.errors import MasterError
from nbcloze.execution.interface import Step
from nbcloze.marking.compiling import CompiledTest, compile_helpers, compile_test
from nbcloze.marking.hardening import trusted_names
from nbcloze.notebooks.blanks import disarm
from nbcloze.notebooks.colab import without_colab
from nbcloze.notebooks.master import GUARD_ID, Master, MasterCell, Role
from nbcloze.notebooks.python import essence
from nbcloze.notebooks.rebuild import Placed


class Planner:
    """Knows which steps each cell takes in this master's kernel."""

    def __init__(self, master: Master, *, native: bool) -> None:
        self._master, self._native = master, native
        self.tests: Mapping[MasterCell, CompiledTest] = {}
        self._pins: dict[MasterCell, list[str]] = {}
        self._helpers: dict[MasterCell, list[Step]] = {}
        self._imports: set[str] = set()
        if native:
            trusted = trusted_names(master)
            self.tests = {cell: compile_test(master, cell, trusted) for cell in master.tests}
            for name, cell in trusted.definers.items():
                if cell.role is not Role.TEST or f"def {name}" in cell.released:
                    self._pins.setdefault(cell, []).append(name)
            self._imports.update(*(test.imports for test in self.tests.values()))
            for cell in self._pins.keys() - self.tests.keys():
                self._helpers[cell], imports = compile_helpers(cell, trusted)
                self._imports |= imports
        elif any("nbcloze" in cell.source for cell in master.tests):
            raise MasterError(
                f"{master.name}: expect needs the Python that nbcloze is installed in, "
                f"but the notebook's kernel is {master.kernel!r}."
            )

    def opening(self) -> list[Step]:
        paths = sorted(path for path in self._imports if not path.startswith("builtins."))
        return [Step(order={"imports": paths}, keep_output=False)] if self._native else []

    def steps(self, cell: Placed, *, with_key: bool = False) -> Sequence[Step]:
        slot = cell.slot
        skipped = slot and "skip-execution" in slot.node["metadata"].get("tags", ())
        if cell.kind != "code" or skipped or (slot and slot.id == GUARD_ID):
            return []
        if slot and slot in self.tests:
            steps = self.tests[slot].for_master if with_key else self.tests[slot].for_student
        elif slot and slot.role is Role.TEST:
            steps = [Step(slot.source)]
        else:
            code = essence(cell.source) if self._native else cell.source.strip()
            steps = [Step(self._code(cell))] if code else []
        if slot in self._pins:
            pins = {"pins": self._pins[slot]}
            pinning = [replace(step, order={**step.order, **pins}) for step in steps]
            return [*pinning, *self._helpers.get(slot, ())]
        return steps

    def _code(self, cell: Placed) -> str:
        if not self._master.is_python:
            return cell.source
        if cell.by_student:
            return disarm(without_colab(cell.source), cell.slot)
        return without_colab(cell.source)
