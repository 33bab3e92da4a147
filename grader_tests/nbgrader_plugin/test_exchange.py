"""nbgrader's exchange, from the release to the feedback in the student's own folder."""

import getpass
import json
from contextlib import chdir

import pytest
from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange.default import ExchangeFetchAssignment, ExchangeFetchFeedback, ExchangeSubmit
from traitlets.config import Config

from grader_tests.courses import cell_of
from grader_tests.nbgrader_plugin.stock import call
from nbcloze.commands.release import release


@pytest.mark.filterwarnings("ignore:Passing unrecognized arguments")  # a slip in nbgrader's API
def test_work_goes_out_and_comes_back_with_its_feedback(small, tmp_path):
    exchange, home, student = tmp_path / "exchange", tmp_path / "home", getpass.getuser()
    exchange.mkdir()
    home.mkdir()
    small.configure(f"""
        c.CourseDirectory.course_id = "ml101"
        c.Exchange.root = {str(exchange)!r}
        c.Exchange.cache = {str(tmp_path / "staff-cache")!r}
    """)

    def as_student(action):
        """With none of the course's settings, and nothing of ours."""
        config = Config(Exchange={"root": str(exchange), "cache": str(home / ".cache")})
        with chdir(home):
            directory = CourseDirectory(course_id="ml101", assignment_id="hw")
            action(coursedir=directory, authenticator=Authenticator(), config=config).start()

    def submit(**answers):
        notebook = json.loads(own.read_text())
        for grade_id, source in answers.items():
            cell_of(notebook, grade_id)["source"] = source
        own.write_text(json.dumps(notebook))
        as_student(ExchangeSubmit)
        call(small.root, "collect", "hw")
        (status,) = small.grade().statuses
        return status.score

    def fetch_feedback():
        call(small.root, "release_feedback", "hw")
        as_student(ExchangeFetchFeedback)
        return max((home / "hw" / "feedback").glob("*/hw.html")).read_text()

    release(small.assignment(), None)
    call(small.root, "release_assignment", "hw")
    as_student(ExchangeFetchAssignment)
    own = home / "hw" / "hw.ipynb"
    assert own.read_bytes() == (small.root / "release" / "hw" / "hw.ipynb").read_bytes()

    assert submit(total="total = 6") == 2
    first = fetch_feedback()
    assert first == small.page(student)

    assert submit(squares="squares = [1, 4, 9]", why="Because.") == 5
    small.mark(student, "why", 4, "Nearly all of it.")
    call(small.root, "generate_feedback", "hw")
    assert "Nearly all of it." in fetch_feedback()
    assert min((home / "hw" / "feedback").glob("*/hw.html")).read_text() == first
