"""nbgrader's converters give each notebook to an exporter. Ours answer with nbcloze's own work.

A converter makes its exporter before it deletes anything, so that is when we refuse.
"""

import weakref
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from nbgrader.converters import NbGraderException

from nbcloze.course.feedback import page_html, read_graded
from nbcloze.course.grade import prepare, store
from nbcloze.course.grader import Grader
from nbcloze.course.release import check_runs, release_text
from nbcloze.course.running import master_engine, student_engine
from nbcloze.errors import NbclozeError
from nbcloze.observer import Observer
from nbcloze.records.assignment import Assignment
from nbcloze.records.course import Course
from nbcloze.records.standing import standings, store_lateness


class _Log(Observer):
    def __init__(self, log: Any) -> None:
        self.say = log.warning  # type: ignore[method-assign]


class _Adapter(Exporter):
    extension = ".ipynb"

    def __init__(self, parent: Any, **options: Any) -> None:
        super().__init__(parent=parent, **options)  # type: ignore[no-untyped-call]
        self.file_extension = self.extension
        self.converter, self.observer = parent, _Log(parent.log)
        with self._errors_logged():
            self.course = Course(parent.coursedir, parent.config)
            paths = (notebooks[0] for notebooks in parent.assignments.values())
            tags = (parent.init_single_notebook_resources(path)["nbgrader"] for path in paths)
            names = {each["assignment"] for each in tags}
            self.assignments = {name: Assignment(self.course, name) for name in sorted(names)}
            self.begin()

    def begin(self) -> None:
        pass

    def text(self, assignment: Assignment, student: str, notebook: str) -> str:
        raise NotImplementedError

    def from_filename(self, filename: str, resources: Any = None, **_: Any) -> Any:
        tags = resources["nbgrader"]
        with self._errors_logged():
            text = self.text(
                self.assignments[tags["assignment"]], tags["student"], tags["notebook"]
            )
        return text, {**resources, "output_extension": self.extension}

    @contextmanager
    def _errors_logged(self) -> Iterator[None]:
        try:
            yield
        except NbclozeError as error:
            self.converter.log.error("%s", error)
            raise NbGraderException(str(error)) from None


class ReleaseExporter(_Adapter):
    def begin(self) -> None:
        with closing(master_engine(self.course)) as executor:
            for assignment in self.assignments.values():
                assignment.check_files()
                check_runs(assignment, executor)
        for assignment in () if self.converter.no_database else self.assignments.values():
            with self.course.locked(self.observer.say):
                prepare(assignment, self.observer)

    def text(self, assignment: Assignment, student: str, notebook: str) -> str:
        return release_text(next(each for each in assignment.masters if each.name == notebook))


class AutogradeExporter(_Adapter):
    def begin(self) -> None:
        self._open = ExitStack()
        weakref.finalize(self, self._open.close)  # a converter never says that it has finished
        self._engine = self._open.enter_context(closing(student_engine(self.course, 1)))
        self._graders: dict[Assignment, Grader] = {}
        self._latest: tuple[Assignment, str] | None = None
        with self.course.locked(self.observer.say):
            self._structures = {a: prepare(a, self.observer) for a in self.assignments.values()}

    def text(self, assignment: Assignment, student: str, notebook: str) -> str:
        # We are asked twice for each notebook, and grade all of a student's at the first.
        if self._latest != (assignment, student):
            self._grade(assignment, student)
            self._latest = assignment, student
        return (assignment.folder("autograded", student) / f"{notebook}.ipynb").read_text()

    def _grade(self, assignment: Assignment, student: str) -> None:
        if assignment not in self._graders:
            grader = self._open.enter_context(closing(Grader(assignment, self._engine)))
            self._graders[assignment] = grader
            for fault in grader.faults:
                self.observer.say(f"The master fails: {fault}")
        with self.course.locked(self.observer.say):
            (before,) = standings(assignment, student)
            assert before.hand_in
            graded = self._graders[assignment].grade(before.hand_in)
            after = store(graded, before, self._structures[assignment])
            store_lateness(assignment, [after])
        for reason in after.held:
            self.observer.say(f"{student} is held for staff: {reason}")
        if Path(max(self.converter.assignments)) == before.hand_in.folder:
            self._open.close()  # formgrader lives on, and should not keep a template


class FeedbackExporter(_Adapter):
    extension = ".html"

    def text(self, assignment: Assignment, student: str, notebook: str) -> str:
        known = standings(assignment, student)
        if not known or not known[0].is_current:
            raise NbclozeError(f"{student}'s {assignment.name} is out of date. Grade it first.")
        store_lateness(assignment, known)
        return page_html(known[0], notebook, read_graded(known[0], notebook))
