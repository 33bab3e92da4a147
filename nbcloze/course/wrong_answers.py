"""What the students who lost points in a question have in common."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from nbcloze.analysis.equality import code_key, is_same_code
from nbcloze.course.assignment import Assignment
from nbcloze.course.feedback import stored_transcripts
from nbcloze.course.status import StudentStatus
from nbcloze.gradebook.rubrics import Rubric, read_rubric
from nbcloze.master.blanks import BLANK, Gap
from nbcloze.master.model import Master, MasterCell
from nbcloze.render.report_model import Mistake, WrongAnswer
from nbcloze.render.wording import miss_label, miss_text
from nbcloze.results import Place, Verdict
from nbcloze.submission.blank_answers import blanks_of, recognise

_NOT_ATTEMPTED = Mistake("Not attempted")
_NO_COMMENT = "Marked down by staff, with no comment"
_CAUSE_ELSEWHERE = "Others passed with the same answer, so the cause is in another cell."
_SUMMARY_LENGTH = 300

_Found = tuple[object, Mistake]  # with a key that is equal for the same mistake


@dataclass(frozen=True)
class _Harmless:
    """What others passed a test with, and so is not why anyone failed it."""

    blanks: set[tuple[str, str]]  # each blank's name, and the key of its code
    work: set[str]  # digests of whole answers


class WrongAnswers:
    """Groups a class's lost points in one notebook by what was typed, or else by what happened."""

    def __init__(self, master: Master, class_: Sequence[StudentStatus]) -> None:
        self._master, self._class = master, class_
        self._blanks = list(blanks_of(master))
        self._sources: dict[str, Mapping[str, str]] = {}

    def of(self, cell: MasterCell) -> list[WrongAnswer]:
        """The commonest first. A student with two wrong blanks is in two of them."""
        place = self._master.name, cell.grade_id
        scored = [each for each in self._class if place in each.question_scores]
        missed = [each for each in scored if each.question_scores[place] < (cell.points or 0)]
        passed = [each for each in scored if (own := self._verdict(each, cell)) and own.passed]
        harmless = _Harmless(
            blanks={(key, code_key(text)) for each in passed for key, text in self._typed(each)},
            work={own.work for each in passed if (own := self._verdict(each, cell))},
        )
        rubric = _rubric(missed[0].assignment, place) if missed else Rubric()
        found = [
            (each.student.id, *mistake)
            for each in missed
            for mistake in self._mistakes(each, cell, harmless, rubric)
        ]
        uses = Counter(key for _, key, _ in found)
        groups = defaultdict(list)
        for student, key, mistake in found:
            is_alone = uses[key] == 1 and mistake.code and not mistake.line
            groups[mistake.summary if is_alone else key].append((student, mistake))
        return sorted(map(_wrong_answer, groups.values()), key=lambda each: -len(each.students))

    def _mistakes(
        self,
        status: StudentStatus,
        cell: MasterCell,
        harmless: _Harmless,
        rubric: Rubric,
    ) -> list[_Found]:
        assert status.marks
        place, verdict = (self._master.name, cell.grade_id), self._verdict(status, cell)
        if verdict and not verdict.attempted:
            return [(_NOT_ATTEMPTED, _NOT_ATTEMPTED)]
        if not verdict or not verdict.misses:
            reasons = _reasons(status.marks.comments.get(place, ""), rubric)
            return [(reason, Mistake(reason)) for reason in reasons]
        slots = next((q.answers for q in self._master.questions if cell in q.tests), ())
        if in_blanks := list(self._wrong_blanks(status, slots, harmless)):
            return in_blanks
        miss = verdict.misses[0]
        summary = ": ".join(filter(None, (miss_label(miss), miss_text(miss))))[:_SUMMARY_LENGTH]
        code = "\n".join(self._own_lines(status, slots))
        if slots and verdict.work in harmless.work:
            summary, code = f"{summary}\n{_CAUSE_ELSEWHERE}", ""
        mistake = Mistake(summary, code, hint=miss.hint)
        return [((code_key(code),) if code else summary, mistake)]

    def _wrong_blanks(
        self, status: StudentStatus, slots: Sequence[MasterCell], harmless: _Harmless
    ) -> Iterator[_Found]:
        typed = dict(self._typed(status))
        for key, slot, gap in self._blanks:
            if slot in slots and key in typed:
                text, known = typed[key], recognise(gap, typed[key])
                is_right = is_same_code(text, gap.solution) or (known and known.right)
                if not is_right and (key, code_key(text)) not in harmless.blanks:
                    hint = known.hint if known else ""
                    mistake = Mistake(code=text, line=line_of(slot, gap), hint=hint)
                    yield (key, code_key(text)), mistake

    def _own_lines(self, status: StudentStatus, slots: Sequence[MasterCell]) -> Iterator[str]:
        """Of each answer that is not the solution, the lines that were not released."""
        for slot in slots:
            source = self._answers(status).get(slot.grade_id, slot.solved)
            if not is_same_code(source, slot.solved):
                given = set(slot.released.split("\n"))
                yield from (line for line in source.split("\n") if line not in given)

    def _answers(self, status: StudentStatus) -> Mapping[str, str]:
        """By grade id. Only their text is kept, since a transcript holds every figure."""
        if status.holder not in self._sources:
            self._sources[status.holder] = {}
            with suppress(FileNotFoundError, KeyError):  # the work is gone, or is being graded
                cells = stored_transcripts(status)[self._master.name].cells
                self._sources[status.holder] = {c.grade_id: c.source for c in cells if c.by_student}
        return self._sources[status.holder]

    def _typed(self, status: StudentStatus) -> Iterator[tuple[str, str]]:
        assert status.result
        return iter(status.result.notebooks[self._master.name].blanks.items())

    def _verdict(self, status: StudentStatus, cell: MasterCell) -> Verdict | None:
        verdicts = status.result.verdicts if status.result else {}
        return verdicts.get((self._master.name, cell.grade_id))


def _rubric(assignment: Assignment, place: Place) -> Rubric:
    with assignment.course.gradebook.transaction() as session:
        return read_rubric(session, assignment.name, place) or Rubric()


def _reasons(comment: str, rubric: Rubric) -> list[str]:
    """Why staff gave less than full marks. A rubric's items group better than a whole comment."""
    lines = comment.split("\n")
    items = [item for item in rubric.items if item.line in lines]
    if deductions := [item.text for item in items if item.points < 0]:
        return list(dict.fromkeys(deductions))
    if items:
        return [f"Given only: {'; '.join(item.text for item in items)}"]
    return [comment.strip() or _NO_COMMENT]


def line_of(slot: MasterCell, gap: Gap) -> str:
    """With only this blank left open."""
    assert slot.cloze
    line = next(line for line in slot.cloze.lines if gap in line)
    pieces = (p if isinstance(p, str) else BLANK if p is gap else p.solution for p in line)
    return "".join(pieces).strip()


def _wrong_answer(members: Sequence[tuple[str, Mistake]]) -> WrongAnswer:
    commonest = Counter(mistake for _, mistake in members).most_common(1)[0][0]
    is_example = len({code_key(mistake.code) for _, mistake in members}) > 1
    mistake = replace(commonest, is_example=is_example)
    return WrongAnswer(mistake, [student for student, _ in members])
