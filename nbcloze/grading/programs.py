"""A rebuilt notebook as the steps of a program."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from nbcloze.analysis.canonical import canonical_text
from nbcloze.analysis.tokens import has_code
from nbcloze.errors import MasterError
from nbcloze.execution.interface import File, Step
from nbcloze.grading.compiling import CompiledTest, Compiler
from nbcloze.grading.hardening import trusted_names
from nbcloze.kernel.protocol import Finish, Prepare, RunCell
from nbcloze.master.model import GUARD_ID, Master, MasterCell, Role
from nbcloze.master.unfilled_blanks import disarm
from nbcloze.submission.colab import without_colab
from nbcloze.submission.rebuilding import RebuiltCell

_HISTORY = re.compile(r"\b(In|_ih?|_ii+|history_manager)\b")


class Planner:
    """Knows which steps each cell takes in this master's kernel."""

    def __init__(self, master: Master, given_files: Collection[str], *, native: bool) -> None:
        self._master, self.native = master, native
        self._given_files = sorted(name for name in given_files if name.endswith(".py"))
        self.tests: dict[MasterCell, CompiledTest] = {}
        self._pins: dict[MasterCell, list[str]] = {}
        self._helpers: dict[MasterCell, list[Step]] = {}
        self._imports: set[str] = set()
        self._reads_history = any(_HISTORY.search(test.source) for test in master.tests)
        if native:
            trusted = trusted_names(master)
            compiler = Compiler(master, trusted)
            self.tests = {cell: compiler.test(cell) for cell in master.tests}
            for name, cell in trusted.definers.items():
                if cell.role is not Role.TEST or f"def {name}" in cell.released:
                    self._pins.setdefault(cell, []).append(name)
            self._imports.update(*(test.imports for test in self.tests.values()))
            for cell in self._pins.keys() - self.tests.keys():
                self._helpers[cell], imports = compiler.helpers(cell)
                self._imports |= imports
        elif any("nbcloze" in cell.source for cell in master.tests):
            raise MasterError(
                f"{master.name}: expect needs the Python that nbcloze is installed in, "
                f"but the notebook's kernel is {master.kernel!r}."
            )

    def follow_mocks(self, test: MasterCell, rebound: Sequence[str]) -> None:
        """Have a test look these functions up as written, since its master rebinds them."""
        if rebound:
            paths = tuple(sorted(rebound))
            steps = [step.asking(rebound=paths) for step in self.tests[test].for_student]
            self.tests[test] = replace(self.tests[test], for_student=steps)

    def scripts(self, files: Mapping[str, File]) -> list[str]:
        """The text of the Python files that cells may import."""
        return [file.text for name, file in files.items() if name.endswith(".py")]

    def is_timed(self, cell: RebuiltCell) -> bool:
        test = self.tests.get(cell.slot) if cell.slot else None
        return bool(test and test.is_timed)

    def opening(self) -> list[Step]:
        paths = sorted(path for path in self._imports if not path.startswith("builtins."))
        request = Prepare(tuple(paths), tuple(self._given_files))
        return [Step(request=request, keep_output=False)] if self.native else []

    def closing(self, *, with_key: bool) -> list[Step]:
        request = Finish(list_modules=with_key)
        return [Step(request=request, keep_output=False)] if self.native else []

    def steps(
        self,
        cell: RebuiltCell,
        *,
        with_key: bool = False,
        relocate: bool = False,
        own_text: bool = True,
    ) -> Sequence[Step]:
        """With `own_text`, no canonical text may stand in for a cell."""
        slot = cell.slot
        if cell.kind != "code" or _is_skipped(cell) or (slot and slot.id == GUARD_ID):
            return []
        if slot and slot in self.tests:
            steps = self.tests[slot].for_master if with_key else self.tests[slot].for_student
        elif slot and slot.role is Role.TEST:
            steps = [Step(slot.source, may_hang=True)]
        else:
            steps = self._ordinary_steps(cell, relocate=relocate, own_text=own_text)
        if slot in self._pins:
            pinning = [step.asking(pins=tuple(self._pins[slot])) for step in steps]
            return [*pinning, *self._helpers.get(slot, ())]
        return steps

    def _ordinary_steps(self, cell: RebuiltCell, *, relocate: bool, own_text: bool) -> list[Step]:
        # Otherwise a cell of comments changes nothing, and students who differ in it share a run.
        has_effect = has_code(cell.source) or self._reads_history or not self.native
        if not cell.source.strip() or not has_effect:
            return []
        request = RunCell(by_master=not cell.by_student, relocate=relocate)
        code = self._code(cell)
        may_stand_in = self.native and cell.by_student and not own_text
        canonical = canonical_text(code) if may_stand_in else None
        return [Step(code, request, may_hang=cell.slot is not None, canonical=canonical)]

    def _code(self, cell: RebuiltCell) -> str:
        if not self._master.is_python:
            return cell.source
        if cell.by_student:
            return disarm(without_colab(cell.source), cell.slot)
        return without_colab(cell.source)


def _is_skipped(cell: RebuiltCell) -> bool:
    tags = cell.slot.node["metadata"].get("tags", ()) if cell.slot else ()
    return cell.skipped or "skip-execution" in tags
