"""What one step of a cell did."""

import re
from dataclasses import dataclass

from nbcloze.execution.interface import Ending, StepResult
from nbcloze.kernel.protocol import Reply


@dataclass(frozen=True)
class StepReport:
    """A step's result, read alike for our own kernel and for others."""

    result: StepResult
    hidden: bool
    native: bool = True

    @property
    def reply(self) -> Reply:
        return self.result.reply

    @property
    def finished(self) -> bool:
        return self.result.ending is Ending.OK and (self.reply.finished or not self.native)

    @property
    def has_message(self) -> bool:
        return bool(self.reply.complaint) or any(error.message for error in self.reply.errors)

    @property
    def last(self) -> float | bool | None:
        """The number that the cell ended in, if any."""
        if self.native:
            return self.reply.last
        for output in self.result.outputs:
            if output["output_type"] == "execute_result":
                text = output["data"].get("text/plain", "").removeprefix("[1] ").strip()  # R's
                if re.fullmatch(r"-?\d+\.?\d*(e-?\d+)?|nan", text, re.IGNORECASE):
                    return float(text)
                return False if text.lower() == "false" else None
        return None

    @property
    def last_is_plain(self) -> bool:
        """Whether nbgrader too would read it as a score."""
        return self.reply.last_is_plain or not self.native
