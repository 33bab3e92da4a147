"""Watches how each cell of a homework went, so that its checks can tell the truth."""

# The first code cell of a release holds a copy of this file. It needs only IPython 7 or later.

import os
import re
import sys
import zlib
from typing import Any, NamedTuple

COMPLAINTS = ("Not yet", "Not finished", "Look again")  # how a check's line reports a mistake
STUB = "raise NotImplementedError()"


class Cell(NamedTuple):
    """A cell of the release."""

    id: str
    kind: str  # "task", "check", "given", "scratch" or "written"
    title: str
    landmarks: tuple[str, ...] = ()  # how some of its lines begin, and none of another cell
    makes: tuple[str, ...] = ()  # variables
    needs: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()  # the ids of those that a check is for
    stub: int = 0  # the `code_digest` of a task in which nothing is written yet
    has_hidden_tests: bool = False


class Run(NamedTuple):
    """How a cell went when it was last run."""

    problem: str = ""  # it follows the cell's title in a sentence
    waits_for: str = ""  # the title of an earlier cell, whose problem it really is
    by_id: bool = False  # it was this very cell, and not one that looks like it


class Unfinished(Exception):
    """Stops a cell with a plain message."""

    def __init__(self, message: str, problem: str = "") -> None:
        super().__init__(message)
        self.problem = problem

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback."""
        return [str(self)]


class Listener:
    """Stands in for stdout while a check runs, and remembers what it prints."""

    def __init__(self, stream: Any) -> None:
        self.stream, self.heard = stream, ""

    def write(self, text: str) -> Any:
        self.heard += text
        return self.stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def packed(text: str) -> str:
    return "".join(text.split()).replace("'", '"')


def code_digest(code: str) -> int:
    return zlib.crc32(packed(code).encode(errors="replace"))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


class Watcher:
    """Stops a cell that has an empty blank, and keeps a check from trusting old variables."""

    def __init__(self, shell: Any, cells: Any, quoted_blanks: Any, string_or_comment: str) -> None:
        self.shell, self.quoted_blanks = shell, quoted_blanks
        self.cells = {cell.id: cell for cell in cells}
        self.string_or_comment = re.compile(string_or_comment)
        self.runs: dict[str, Run] = {}
        self.latest = -1  # the place of the cell that was last run
        self.checking: Cell | None = None
        self.listener: Listener | None = None

    def start(self) -> None:
        """Take the place of an earlier watcher, and go on from what it saw."""
        shell = self.shell
        if earlier := getattr(shell, "homework_watcher", None):
            shell.input_transformers_post.remove(earlier.before_cell)
            shell.events.unregister("post_run_cell", earlier.after_cell)
            self.runs = earlier.runs
        shell.input_transformers_post.append(self.before_cell)
        shell.events.register("post_run_cell", self.after_cell)
        shell.homework_watcher = self

    def before_cell(self, lines: list[str]) -> list[str]:
        source = "".join(lines)
        code = self.string_or_comment.sub(r"\1", source)
        bare = self.string_or_comment.sub(lambda found: " " + "\n" * found[0].count("\n"), source)
        blanks = "".join(
            f"\n    {line.strip()}"
            for line, unquoted in zip(code.split("\n"), bare.split("\n"))  # noqa: B905
            if re.search(r"(?<!\w)_{3}(?!\w)", unquoted)
            or any(blank in packed(line) for blank in self.quoted_blanks)
        )
        if blanks:
            message = f"Fill in each blank, then run the cell again:{blanks}"
            raise Unfinished(message, f"has an empty blank:{blanks}")
        if code_digest(code) in {cell.stub for cell in self.cells.values() if cell.stub}:
            message = f"Write your code in place of `{STUB}`, then run the cell again."
            raise Unfinished(message, "has none of your code yet.")
        return lines

    def after_cell(self, result: Any) -> None:
        if result is None:
            return
        error = result.error_before_exec or result.error_in_exec
        if self.checking:
            self.end_check(self.checking, error)
            return
        cell_id = getattr(result.info, "cell_id", None)  # not every editor sends it
        cell = self.cells.get(cell_id or "") or self.recognised(result.info.raw_cell)
        run = self.explained(error, cell)
        if cell is None:
            return
        by_id, before = cell.id == cell_id, self.runs.get(cell.id, Run())
        if before.by_id and not by_id and not before.problem:
            return  # a copy, in which the student tries something out
        self.runs[cell.id] = run._replace(by_id=by_id)
        self.latest = list(self.cells).index(cell.id)
        for check in self.cells.values():
            if cell.id in check.tasks:
                self.runs.pop(check.id, None)  # it saw an older answer

    def recognised(self, source: str) -> Any:
        """The cell that this text is a version of, if any."""
        lines = [packed(line) for line in source.split("\n")]
        digest = code_digest(self.string_or_comment.sub(r"\1", source))
        best, best_rank = None, (0.5, False, False)
        for place, cell in enumerate(self.cells.values()):
            found = [each for each in cell.landmarks if any(s.startswith(each) for s in lines)]
            evidence = len(found) / max(len(cell.landmarks), 1)
            evidence += 0.5 * any(each.startswith("#") for each in found)  # a comment of its own
            evidence += 0.5 * bool(cell.stub and cell.stub == digest)
            # A scratch cell may hold a whole task. Of bare stubs, which look alike, take the next.
            rank = evidence, cell.kind == "scratch", place > self.latest
            if rank > best_rank or (rank == best_rank and best is None):
                best, best_rank = cell, rank
        return best

    def explained(self, error: Any, cell: Any) -> Run:
        """How a cell went. Below a traceback that misleads, print the real cause."""
        if error is None:
            return Run()
        if isinstance(error, Unfinished):
            return Run(error.problem)
        if isinstance(error, NotImplementedError) and not error.args:
            print(f"The line `{STUB}` only marks where your code goes. Delete it.", file=sys.stderr)
            return Run(f"was stopped by the line `{STUB}`.")
        missing = isinstance(error, NameError) and re.match(r"name '(\w+)'", str(error))
        if missing and (maker := self.unfinished_maker(missing[1])):
            print(self.why_missing(missing[1], maker), file=sys.stderr)
            return self.waiting_for(maker)
        if cell and cell.kind == "given":  # the student cannot have made a mistake in it
            for maker in filter(None, map(self.unfinished_maker, cell.needs)):
                if maker.id in self.runs and maker is not cell:
                    return self.waiting_for(maker)
        message = str(error).strip().partition("\n")[0][:200]
        return Run(f"stopped with an error:\n    {type(error).__name__}: {message}".rstrip(": "))

    def unfinished_maker(self, name: str) -> Any:
        """The cell that should have made this variable, unless it ran to its end."""
        maker = next((cell for cell in self.cells.values() if name in cell.makes), None)
        if maker is None or (maker.id in self.runs and not self.runs[maker.id].problem):
            return None
        return maker

    def waiting_for(self, maker: Cell) -> Run:
        cause = self.runs.get(maker.id, Run()).waits_for or maker.title
        return Run(f"cannot run yet.\nFirst see to {cause}.", waits_for=cause)

    def why_missing(self, name: str, maker: Cell) -> str:
        if maker.id not in self.runs:
            return f"`{name}` does not exist yet.\nFirst run {maker.title}."
        return f"`{name}` does not exist yet.\nFirst see to {self.waiting_for(maker).waits_for}."

    def check(self, check_id: str) -> None:
        """Each check calls this first."""
        check = self.checking = self.cells[check_id]
        for task in (self.cells[each] for each in check.tasks):
            if problem := self.runs.get(task.id, Run()).problem:
                raise Unfinished(f"Not checked.\n{capitalised(task.title)} {problem}")
        for name in check.needs:
            if name not in self.shell.user_ns and (maker := self.unfinished_maker(name)):
                raise Unfinished(f"Not checked: {self.why_missing(name, maker)}")
        self.listener = Listener(sys.stdout)
        sys.stdout = self.listener

    def end_check(self, check: Cell, error: Any) -> None:
        listener, self.listener, self.checking = self.listener, None, None
        if listener is None:
            self.runs[check.id] = Run("could not run.", waits_for="a cell above")
            return
        sys.stdout = listener.stream
        lines = listener.heard.split("\n")
        complaints = [line for line in lines if line.startswith(COMPLAINTS)]
        self.runs[check.id] = self.explained(error, check)
        if complaints:
            self.runs[check.id] = Run("\n    ".join(["found a mistake:", *complaints]))
            if os.environ.get("NBGRADER_EXECUTION") == "validate":  # which heeds only errors
                print("\n".join(complaints), file=sys.stderr)
        elif check.has_hidden_tests and not error and "Cannot tell" not in listener.heard:
            print("Cannot tell: whether all the rest is right. More tests run after you hand in.")

    def report(self) -> None:
        """The final check."""
        unfinished = [cell for cell in self.cells.values() if self.finding(cell)]
        waiting = [cell for cell in unfinished if self.runs.get(cell.id, Run()).waits_for]
        causes = [cell for cell in unfinished if cell not in waiting]
        lines = [f"- {capitalised(cell.title)} {self.finding(cell)}" for cell in causes]
        if waiting := [cell for cell in waiting if cell.kind != "given" or not causes]:
            lines.append("These could not run because of an earlier cell. Run them again:")
            lines += [f"- {capitalised(cell.title)}" for cell in waiting]
        if lines:
            print("Not ready to hand in:", *lines, sep="\n", file=sys.stderr, flush=True)
        else:
            print("No blank is empty, no cell has failed, and no check has reported a mistake.")
            print("Cannot tell: whether every answer is right. More tests run after you hand in.")
        if written := [cell.title for cell in self.cells.values() if cell.kind == "written"]:
            print("Cannot tell: whether you have written your answers in words. Look at:")
            print(*(f"- {capitalised(title)}" for title in written), sep="\n")

    def finding(self, cell: Cell) -> str:
        """What is left to do for a cell. A check says nothing more than its task does."""
        if cell.kind in ("scratch", "written"):
            return ""
        if any(self.finding(self.cells[task]) for task in cell.tasks):
            return ""
        if cell.id in self.runs:
            return self.runs[cell.id].problem
        can_tell = cell.landmarks or cell.kind == "check"
        return "has not been run yet." if can_tell else ""
