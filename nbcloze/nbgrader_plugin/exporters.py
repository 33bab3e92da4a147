"""nbgrader's converters give each notebook to an exporter. Ours answer with nbcloze's own work.

A converter deletes the last result before it converts, and again if that fails. It makes its
exporter first, so that is when we refuse, or take a folder off its list.
"""

import weakref
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from nbgrader.converters import NbGraderException

from nbcloze.commands.grade import prepare, store
from nbcloze.commands.release import check_runs, other_files, release_text
from nbcloze.course.assignment import Assignment
from nbcloze.course.executors import master_executor, student_executor
from nbcloze.course.feedback import page_html, stored_transcripts
from nbcloze.course.folder import Course
from nbcloze.course.graded_notebooks import finish
from nbcloze.course.status import StudentStatus, statuses, store_lateness
from nbcloze.errors import NbclozeError
from nbcloze.files import copy_into, remove_tree
from nbcloze.grading.grader import GradedSubmission, Grader
from nbcloze.progress import Progress
from nbcloze.render.wording import hold_text

_AHEAD = 100  # submissions whose results wait in memory until nbgrader asks for them


class _Log(Progress):
    def __init__(self, log: Any) -> None:
        self.say = log.warning  # type: ignore[method-assign]


class _Adapter(Exporter):
    extension = ".ipynb"

    def __init__(self, parent: Any, **options: Any) -> None:
        super().__init__(parent=parent, **options)  # type: ignore[no-untyped-call]
        self.file_extension = self.extension
        self.converter, self.progress = parent, _Log(parent.log)
        with self._errors_logged():
            self.course = Course(parent.coursedir, parent.config)
            self._tags = {
                folder: parent.init_single_notebook_resources(notebooks[0])["nbgrader"]
                for folder, notebooks in sorted(parent.assignments.items())
            }
            names = sorted({tags["assignment"] for tags in self._tags.values()})
            self.assignments = {name: Assignment(self.course, name) for name in names}
            self.begin()

    def begin(self) -> None:
        raise NotImplementedError

    def text(self, assignment: Assignment, student: str, notebook: str) -> str:
        raise NotImplementedError

    def folders(self) -> Iterator[tuple[str, Assignment, str]]:
        """Each that the converter means to read, with its assignment and student."""
        for folder, tags in self._tags.items():
            if tags["student"] not in self.course.excluded:
                yield folder, self.assignments[tags["assignment"]], tags["student"]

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
    """Does the work of `nbgrader generate_assignment`."""

    def begin(self) -> None:
        for assignment in self.assignments.values():
            assignment.check_masters()
            with closing(master_executor(self.course)) as executor:
                check_runs(assignment, executor, self.progress)
            assignment.check_files()
        for assignment in () if self.converter.no_database else self.assignments.values():
            with self.course.locked(self.progress.say):
                prepare(assignment, self.progress)

    def text(self, assignment: Assignment, student: str, notebook: str) -> str:
        # nbgrader has copied the other files: a `.git` too, but nothing from a linked folder.
        folder = assignment.folder("release")
        for path in [path for path in folder.rglob("*") if self.course.is_ignored(path.name)]:
            remove_tree(path) if path.is_dir() else path.unlink(missing_ok=True)
        for name in assignment.outputs:
            (folder / name).unlink(missing_ok=True)
        files = other_files(assignment)
        copy_into(folder, {name: files[name] for name in files if not (folder / name).exists()})
        return release_text(next(each for each in assignment.masters if each.name == notebook))


class AutogradeExporter(_Adapter):
    """Does the work of `nbgrader autograde`."""

    def begin(self) -> None:
        with ExitStack() as stack:
            self._graders = {}
            for each in self.assignments.values():
                executor = stack.enter_context(closing(student_executor(self.course)))
                self._graders[each] = Grader(each.materials, executor)
            for fault in (fault for each in self._graders.values() for fault in each.faults):
                self.progress.say(f"The master fails: {fault}")
            with self.course.locked(self.progress.say):
                self._structures = {each: prepare(each, self.progress) for each in self._graders}
            self._graded_ahead: dict[tuple[Assignment, str], GradedSubmission] = {}
            self._waiting = dict.fromkeys(self._left_to_nbgrader())  # in the order that it asks
            if self._waiting:
                # A converter never says that it has finished, and it may skip students.
                self._close = weakref.finalize(self, stack.pop_all().close)

    def text(self, assignment: Assignment, student: str, notebook: str) -> str:
        # We are asked twice for each notebook, and grade all of a student's at the first.
        if (assignment, student) in self._waiting:
            del self._waiting[assignment, student]
            try:
                if (assignment, student) not in self._graded_ahead:
                    self._grade_ahead(assignment, student)
                self._grade(assignment, student)
            finally:
                if not self._waiting:
                    self._close()  # formgrader lives on, and should not keep a fork server
        return (assignment.folder("autograded", student) / f"{notebook}.ipynb").read_text("utf-8")

    def _left_to_nbgrader(self) -> Iterator[tuple[Assignment, str]]:
        """It would fail on a renamed notebook or an odd timestamp, so those are graded here."""
        for folder, assignment, student in self.folders():
            if self._suits_nbgrader(folder, assignment):
                yield assignment, student
                continue
            del self.converter.assignments[folder]
            if self.converter.force or not statuses(assignment, student)[0].is_current:
                self._grade(assignment, student)

    def _suits_nbgrader(self, folder: str, assignment: Assignment) -> bool:
        try:
            self.course.directory.get_existing_timestamp(folder)
        except (AttributeError, OverflowError, ValueError):  # the first is a slip in its report
            return False
        found = self.converter.assignments[folder]
        return any(Path(path).stem in assignment.notebooks for path in found)

    def _grade_ahead(self, assignment: Assignment, first: str) -> None:
        """With the next students that nbgrader will ask for, so that they share cells and cores."""
        later = [student for own, student in self._waiting if own is assignment and student > first]
        if not self.converter.force:  # it skips most of those that it has a folder for
            later = [each for each in later if not assignment.folder("autograded", each).exists()]
        submissions = [assignment.submission(each) for each in (first, *later[:_AHEAD])]
        for graded in self._graders[assignment].grade_all(submissions):
            self._graded_ahead[assignment, graded.submission.student] = graded

    def _grade(self, assignment: Assignment, student: str) -> None:
        with self.course.locked(self.progress.say):
            (before,) = statuses(assignment, student)
            assert before.submission
            grader = self._graders[assignment]
            graded = self._graded_ahead.pop((assignment, student), None)
            finished = finish(assignment, grader, graded or grader.grade(before.submission))
            after = store(finished, before, self._structures[assignment])
            store_lateness(assignment, [after])
        for hold in after.held:
            self.progress.say(f"{student} is held for staff: {hold_text(hold)}")


class FeedbackExporter(_Adapter):
    """Does the work of `nbgrader generate_feedback`."""

    extension = ".html"

    def begin(self) -> None:
        self._current: dict[tuple[Assignment, str], StudentStatus] = {}
        for folder, assignment, student in self.folders():
            known = statuses(assignment, student)
            if known and known[0].is_current:
                self._current[assignment, student] = known[0]
                store_lateness(assignment, known)
            else:
                del self.converter.assignments[folder]
                self.progress.say(f"{student}'s {assignment.name} is out of date, and is skipped.")
        if not self.converter.assignments:
            raise NbclozeError("No grading is up to date. Run `nbcloze grade` first.")

    def text(self, assignment: Assignment, student: str, notebook: str) -> str:
        status = self._current[assignment, student]
        return page_html(status, notebook, stored_transcripts(status)[notebook])
