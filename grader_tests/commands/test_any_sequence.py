"""Whatever staff do, in any order: no mark is lost, no work changes owner, no score is stale."""

import json
import shutil
import tempfile
import zipfile
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from grader_tests.courses import Workspace, answer, block, check, hidden, text, written
from nbcloze.commands.collect import collect
from nbcloze.commands.extend import extend
from nbcloze.course.status import State

STUDENTS = ("ann", "bob")
POLICY = "c.Deadlines.timezone = 'UTC'; c.Deadlines.percent_per_day = 10"


@dataclass(frozen=True)
class Version:
    """Of the master and the settings."""

    essay: str = "why"  # its id, if it is there
    essay_points: int = 4
    strict: bool = True
    third_question: bool = False
    due: str = "2027-03-04"

    def cells(self):
        cells = [
            text("Add up one, two and three."),
            answer("total", block("total = 1 + 2 + 3")),
            check("sum", hidden("assert total == 6" if self.strict else "assert total > 4"), 2),
            text("Is a sum a good summary?"),
        ]
        if self.essay:
            cells.append(written(self.essay, points=self.essay_points))
        if self.third_question:
            cells += [answer("half", block("half = 3")), check("half_test", "assert half == 3")]
        return cells


@dataclass(frozen=True)
class Mark:
    """What staff entered, and what they saw when they did."""

    score: float
    comment: str
    judged: tuple


class Term:
    """A real course, beside a plain record of what was done in it."""

    def __init__(self, folder):
        self.folder, self.course = folder, Workspace(folder / "course", POLICY)
        self.version, self.clock = Version(), 0
        self.work, self.marks, self.extensions, self.downloads = {}, {}, {}, []
        self.edit({})

    def edit(self, changes):
        self.version = replace(self.version, **changes)
        self.course.write_master(self.version.cells())
        self.course.configure(f"c.Deadlines.due = {{'hw': {self.version.due!r}}}")
        if not self.version.due:
            self.course.configure("c.Deadlines.due = {}")

    def submit(self, student, total, opinion):
        """Through a Blackboard download, whose names hold the time."""
        self.clock += 1
        answers = {"total": f"total = {total}  # by {student}", self.version.essay: opinion}
        self.work[student] = total, opinion
        name = f"Homework_{student}_attempt_2027-03-{2 + self.clock:02}-12-00-00_hw.ipynb"
        self.downloads.append(self.folder / f"{self.clock}.zip")
        with zipfile.ZipFile(self.downloads[-1], "w") as download:
            download.writestr(name, json.dumps(self.course.work(**answers)))
        collect(self.course.assignment(), self.downloads[-1])

    def collect_again(self, number):
        collect(self.course.assignment(), self.downloads[number % len(self.downloads)])

    def mark(self, student, is_essay, score):
        cell = self.version.essay if is_essay else "sum"
        status = self.course.statuses().get(student)
        if cell and status and status.is_current:
            comment = f"Comment {len(self.marks)} for {student}." if is_essay else None
            self.course.mark(student, cell, score, comment)
            self.marks[student, cell] = Mark(score, comment, self.judged(student, cell))

    def judged(self, student, cell):
        total, opinion = self.work[student]
        if cell == "sum":
            return total, total == 6 or (total == 5 and not self.version.strict)
        return opinion, self.version.essay_points

    def extend(self, student, days):
        if self.version.due:
            self.extensions[student] = extend(self.course.assignment(), student, timedelta(days))
            if not days:
                del self.extensions[student]

    def grade(self, student):
        self.course.grade(student=student if student in self.work else None)

    def check(self):
        statuses = self.course.statuses()
        assert {s for s, each in statuses.items() if each.submission} == self.work.keys()
        for student, (total, _) in self.work.items():
            status, signed = statuses[student], f"total = {total}  # by {student}"
            assert signed in (self.course.root / f"submitted/{student}/hw/hw.ipynb").read_text()
            if status.is_current:
                assert (
                    signed in (self.course.root / f"autograded/{student}/hw/hw.ipynb").read_text()
                )
                self.check_marks(status)

    def check_marks(self, status):
        for (_, cell), grade in status.marks.grades.items():
            mark = self.marks.get((status.student.id, cell))
            assert grade.manual == (mark and mark.score)
            if mark:
                assert status.marks.comments.get(("hw", cell)) == mark.comment
                assert grade.undecided or mark.judged == self.judged(status.student.id, cell)

    def check_against_a_fresh_run(self):
        """Grade the same files in a new course, and enter the same marks and extensions."""
        statuses = self.course.statuses().items()
        final = {student: each.score for student, each in statuses if each.state is State.GRADED}
        if not final:
            return
        fresh = Workspace(Path(tempfile.mkdtemp(dir=self.folder)))
        shutil.copy(self.course.root / "nbgrader_config.py", fresh.root)
        for step in ("source", "submitted"):
            shutil.copytree(self.course.root / step, fresh.root / step, dirs_exist_ok=True)
        fresh.grade()
        for (student, cell), mark in self.marks.items():
            if cell in ("sum", self.version.essay):
                fresh.mark(student, cell, mark.score)
        for student, until in self.extensions.items():
            if self.version.due and until > fresh.assignment().due():
                extend(fresh.assignment(), student, f"{until}Z")
        statuses = fresh.statuses()
        assert final == {student: statuses[student].score for student in final}
        assert {statuses[student].state for student in final} == {State.GRADED}


students = st.sampled_from(STUDENTS)
EDITS = [
    *({"essay": essay} for essay in ("why", "", "reason")),
    *({"essay_points": points} for points in (3, 4)),
    *({"strict": strict} for strict in (True, False)),
    *({"third_question": present} for present in (True, False)),
    *({"due": due} for due in ("2027-03-02", "2027-03-04", "")),
]
changes = st.one_of(
    st.tuples(st.just("edit"), st.sampled_from(EDITS)),
    st.tuples(st.just("submit"), students, st.integers(4, 6), st.sampled_from(["Yes.", "No."])),
    st.tuples(st.just("collect_again"), st.integers(0, 5)),
    st.tuples(st.just("mark"), students, st.booleans(), st.integers(0, 2)),
    st.tuples(st.just("extend"), students, st.integers(0, 3)),
)
grading = st.tuples(st.just("grade"), st.none() | students)
OPENING = [
    ("submit", "ann", 6, "Yes."),
    ("submit", "bob", 5, "No."),
    ("grade", None),
    ("mark", "ann", True, 2),
    ("mark", "bob", True, 1),
    ("mark", "bob", False, 1),
]


# Each run takes seconds, so a failure is shown as it is, not shrunk.
@settings(max_examples=8, phases=[Phase.explicit, Phase.generate])
@given(st.lists(st.tuples(changes, changes, grading), min_size=3, max_size=4))
@example([(("edit", {"essay": "reason"}), ("edit", {"due": "2027-03-02"}), ("grade", "ann"))])
def test_any_sequence_keeps_marks_owners_and_true_scores(rounds):
    with tempfile.TemporaryDirectory() as folder:
        term = Term(Path(folder))
        for action, *arguments in [*OPENING, *(step for steps in rounds for step in steps)]:
            getattr(term, action)(*arguments)
            term.check()
        term.check_against_a_fresh_run()
        # Every cell is put back, so every mark must be there again.
        term.edit({"essay": "why", "third_question": False})
        term.grade(None)
        term.check()
        term.check_against_a_fresh_run()
