"""How many planted copies the ranking finds, and how many honest pairs it lists.

    python -m benchmarks.copies [SEED]

The classes answer kmeans as `made_up_work.py` says. Nothing is run: a blank is taken to fail
unless the master declares it right. See docs/copies.md.
"""

import resource
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

from benchmarks.made_up_work import DISGUISES, Work, copied, honest
from nbcloze.copying import own_work
from nbcloze.copying.clues import Passage
from nbcloze.copying.ranking import Ranking, rank
from nbcloze.course.assignment import Assignment
from nbcloze.course.folder import Course
from nbcloze.master.model import Master
from nbcloze.results import NotebookResult, TranscriptCell, Verdict
from nbcloze.submission.blank_answers import blanks_of
from nbcloze.submission.parsing import ParsedNotebook, SubmittedCell

# Students, classes, and the copies of each disguise in a class
CLASSES = [(15, 40, 1), (30, 40, 1), (200, 10, 2), (2000, 2, 10)]


def passages(master: Master, work: Work) -> Iterator[Passage]:
    cells = []
    for slot in master.answers:
        blocks = [gap for gap in slot.cloze.gaps if not gap.is_blank]
        own = work.prose.get(slot.grade_id) or work.named(work.code.get(slot.grade_id, ""))
        source = slot.cloze.fill(work.blanks | dict.fromkeys(blocks, own))
        cells.append(TranscriptCell(slot.id, slot.kind, source, by_student=True))
    added = [
        SubmittedCell("code", work.named(code), ids=(key,)) for key, code in work.added.items()
    ]
    cells += [TranscriptCell("added", "code", cell.source, by_student=True) for cell in added]
    typed = {key: work.blanks.get(gap, gap.solution) for key, _, gap in blanks_of(master)}
    verdicts = {test.grade_id: Verdict(0) for test in master.tests}
    yield from own_work.odd_mistakes(master, NotebookResult(verdicts, blanks=typed), ())
    yield from own_work.own_passages(master, cells)
    yield from own_work.added_ids(master, ParsedNotebook(tuple(added)), cells)


def ranked(master: Master, works: list[Work]) -> Ranking:
    class_ = {str(at): list(passages(master, work)) for at, work in enumerate(works)}
    return rank(class_, own_work.foreseen_passages(master))


def measure(master: Master, students: int, classes: int, copies: int, seed: str) -> str:
    """Each class is ranked as it is, and again with copies planted in it."""
    found, alarms, seconds = Counter(), [], []
    for number in range(classes):
        chance = Random(f"{seed} {students} {number}")
        works = [honest(master, chance) for _ in range(students)]
        alarms.append(ranked(master, works).found)
        planted = {}
        for at, disguise in enumerate(DISGUISES * copies):
            source, copier = 2 * at, 2 * at + 1
            works[copier] = copied(works[source], works[copier], disguise, chance)
            planted[str(source), str(copier)] = disguise
        started = time.process_time()
        found.update(planted.get(pair.students) for pair in ranked(master, works).pairs)
        seconds.append(time.process_time() - started)
    hits = ", ".join(f"{each} {found[each]}" for each in DISGUISES)
    return (
        f"{classes} classes of {students}, in {max(seconds):.1f} s each at most.\n"
        f"  Found, of {classes * copies} each: {hits}. False alarms beside them: {found[None]}.\n"
        f"  False alarms with no copies: {sum(alarms)} in all, at most {max(alarms)} in a class."
    )


if __name__ == "__main__":
    (kmeans,) = Assignment(Course.open(Path(__file__).parent.parent), "kmeans").masters
    for size in CLASSES:
        print(measure(kmeans, *size, seed="".join(sys.argv[1:])), flush=True)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")
