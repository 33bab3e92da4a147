"""One notebook's result: its tests' verdicts, with those on written answers and every hold."""

import json
from dataclasses import replace

from nbcloze.analysis.prose import text_key
from nbcloze.files import digest
from nbcloze.grading.blame import Blame
from nbcloze.grading.notebook_grader import GradedRun
from nbcloze.grading.transcripts import repairs_of
from nbcloze.master.model import Master, MasterCell
from nbcloze.results import Hold, HoldKind, NotebookResult, Verdict
from nbcloze.submission.added_questions import added_questions
from nbcloze.submission.blank_answers import typed_in_blanks
from nbcloze.submission.discovery import DiscoveredNotebook
from nbcloze.submission.files import Submission
from nbcloze.submission.rebuilding import RebuiltNotebook


def notebook_result(
    master: Master, found: DiscoveredNotebook, run: GradedRun, submission: Submission
) -> NotebookResult:
    work = found.work
    added = added_questions(master, work)
    blame = Blame(master, work, run.runs)
    verdicts = {}
    for slot in master.with_points:
        lacked = (Hold(HoldKind.ADDED_QUESTION, (added[slot].grade_id,)),) if slot in added else ()
        if slot in run.verdicts:
            verdict = _of_test(blame.explained(slot, run.verdicts[slot]), found, lacked)
        else:
            verdict = _without_test(slot, found, lacked)
        # Where no notebook was read, staff mark whatever the files hold.
        judged = submission.content[:16] if found.missing else work_digest(master, work, slot)
        verdicts[slot.grade_id] = replace(verdict, work=judged)
    blanks = {} if found.missing else typed_in_blanks(master, work)
    repairs = repairs_of(work, run.runs)
    return NotebookResult(verdicts, repairs, work.holds, blanks, was_read=not found.missing)


def work_digest(master: Master, work: RebuiltNotebook, slot: MasterCell) -> str:
    """Of what a mark on `slot` judges: without any spacing, then with it. See `is_same_work`."""
    cells = [cell for cell in work.marked_in(slot, master) if cell.source.strip()]
    squeezed = [(text_key(cell.source), cell.attachments) for cell in cells]
    lines = [line.rstrip() for cell in cells for line in cell.source.split("\n") if line.strip()]
    return "".join(digest(json.dumps(each).encode())[:16] for each in (squeezed, lines))


def _of_test(verdict: Verdict, found: DiscoveredNotebook, lacked: tuple[Hold, ...]) -> Verdict:
    if verdict.passed:
        return replace(verdict, holds=found.work.holds or verdict.holds)
    if lacked:
        return replace(verdict, holds=found.work.holds or found.doubts or lacked)
    return replace(verdict, holds=found.work.holds or verdict.holds or found.doubts)


def _without_test(slot: MasterCell, found: DiscoveredNotebook, lacked: tuple[Hold, ...]) -> Verdict:
    """For a cell that staff mark, or a test in a notebook that was not read."""
    is_unanswered = found.missing or found.work.is_unanswered(slot)
    doubts = found.work.holds or (found.doubts if is_unanswered else ())
    is_nothing = is_unanswered and not doubts
    score = None if slot.is_manual and not is_nothing else 0
    return Verdict(score, attempted=not is_nothing, holds=doubts or lacked)
