import json
import shutil
import zipfile

import pytest

from grader_tests.courses import answer, block, check, hidden, small_master, written
from grader_tests.waiting import Gate, gate_settings
from nbcloze.commands.grade import grade
from nbcloze.course.status import State
from nbcloze.errors import NbclozeError


@pytest.fixture
def graded(small):
    small.submit("right", small.work())
    small.submit("wrong", small.work(total="total = 5"))
    small.grade()
    return small


def scores(workspace):
    return {student: each.score for student, each in workspace.statuses().items()}


def states(workspace):
    return {student: each.state for student, each in workspace.statuses().items()}


def test_scores_reach_nbgraders_gradebook(graded):
    with graded.gradebook() as book:
        stored = {each.student_id: each.score for each in book.assignment_submissions("hw")}
    assert stored == {"right": 5, "wrong": 3}


def test_absent_unreadable_unmarked_and_zero_are_four_states(small):
    small.submit("unreadable", "")
    small.submit("unmarked", small.work())
    small.submit("zero", small.work(solved=False))
    small.grade()
    with small.gradebook() as book:
        book.add_student("absent")
    assert {name: (each.state, each.score) for name, each in small.statuses().items()} == {
        "absent": (State.ABSENT, None),
        "unreadable": (State.HELD, None),
        "unmarked": (State.AWAITING, 5),
        "zero": (State.GRADED, 0),
    }


def test_nothing_is_started_when_nothing_has_changed(graded):
    def no_engine():
        pytest.fail("an engine was started")

    page = graded.root / "feedback/right/hw/hw.html"
    written_at = page.stat().st_mtime_ns
    assert grade(graded.assignment(), no_engine).graded == 0
    assert page.stat().st_mtime_ns == written_at


def test_running_the_master_and_saving_it_outdates_nothing(graded):
    path = graded.root / "source/hw/hw.ipynb"
    master = json.loads(path.read_text())
    master["cells"][1]["execution_count"] = 7
    path.write_text(json.dumps(master, indent=1))
    assert State.OUT_OF_DATE not in states(graded).values()


@pytest.mark.parametrize(
    "change",
    [
        lambda course: (course.root / "source/hw/data.csv").write_text("1"),
        lambda course: course.configure("c.Execute.timeout = 60"),
        lambda course: course.configure("c.Sandbox.memory_mb = 1000"),
        lambda course: course.write_master(small_master()[:-1]),
        lambda course: (course.root / "submitted/right/hw/helper.py").write_text(""),
        lambda course: shutil.rmtree(course.root / "autograded/right"),
        lambda course: (course.root / "autograded/right/hw/hw.ipynb").unlink(),
    ],
)
def test_whatever_can_change_a_score_makes_work_out_of_date(graded, change):
    change(graded)
    assert states(graded)["right"] is State.OUT_OF_DATE
    graded.grade()
    assert graded.statuses()["right"].is_current


def test_a_deleted_page_comes_back_without_grading(graded):
    page = graded.page("right")
    shutil.rmtree(graded.root / "feedback")
    assert graded.grade().graded == 0
    assert graded.page("right") == page


def test_marks_and_comments_reach_the_page(graded):
    graded.mark("right", "why", 4, "Well *argued*.")
    assert graded.grade().graded == 0
    assert (states(graded)["right"], scores(graded)["right"]) == (State.GRADED, 9)
    assert "Well <em>argued</em>." in graded.page("right")
    assert "<strong>9</strong> / 10" in graded.page("right")


def test_one_student_can_be_graded_alone(small):
    for student in ("one", "other"):
        small.submit(student, small.work())
    small.grade(student="one")
    assert states(small) == {"one": State.AWAITING, "other": State.OUT_OF_DATE}
    with pytest.raises(NbclozeError, match="no submission of hw from 'nobody'"):
        small.grade(student="nobody")


def test_excluded_students_are_left_alone(small):
    small.configure("c.CourseDirectory.student_id_exclude = 'staff,guest'")
    for student in ("staff", "student"):
        small.submit(student, small.work())
    small.grade()
    assert scores(small) == {"student": 5}


def test_fixing_a_test_regrades_keeps_marks_and_lists_the_changes(graded):
    graded.mark("wrong", "why", 2, "Thin.")
    cells = small_master()
    cells[3] = check("total_test", hidden("assert total in (5, 6)"), points=2)
    graded.write_master(cells)
    assert graded.grade().changed == {"wrong": (5, 7)}
    assert states(graded)["wrong"] is State.GRADED
    assert "Thin." in graded.page("wrong")
    assert not list(graded.root.glob("*.backup"))


def test_adding_a_test_backs_up_the_gradebook_and_keeps_marks(graded):
    graded.mark("right", "why", 2, "Thin.")
    graded.write_master([*small_master(), check("more", hidden("assert total > 5"))])
    assert graded.grade().changed == {"right": (7, 8)}
    assert graded.statuses()["right"].points == 11
    assert "Thin." in graded.page("right")

    (backup,) = graded.root.glob("gradebook.db.*.backup")
    backup.replace(graded.root / "gradebook.db")
    with graded.gradebook() as book:
        old = book.find_submission("hw", "right")
        assert (old.score, old.max_score) == (7, 10)


@pytest.mark.parametrize("released_first", [False, True])
def test_dropping_a_test_lists_who_lost_its_points(graded, released_first):
    graded.write_master([cell for at, cell in enumerate(small_master()) if at != 3])
    if released_first:
        graded.run("nbcloze", "release", "--force")
    assert graded.grade().changed == {"right": (5, 3)}
    with graded.gradebook() as book:
        assert book.find_submission("hw", "right").max_score == 8


def test_a_notebook_can_be_added_and_dropped_after_grading(graded):
    extra = graded.write_master(
        [answer("x", block("x = 1")), check("x_test", hidden("assert x == 1"))], notebook="more"
    )
    graded.submit("right", graded.work(notebook="more"), file="more.ipynb")
    graded.grade()
    assert scores(graded) == {"right": 6, "wrong": 3}
    extra.unlink()
    (graded.root / "submitted/right/hw/more.ipynb").unlink()
    graded.grade()
    assert scores(graded) == {"right": 5, "wrong": 3}
    with graded.gradebook() as book:
        assert [notebook.name for notebook in book.find_assignment("hw").notebooks] == ["hw"]


def test_a_mark_out_of_other_points_needs_another_look(graded):
    graded.mark("right", "why", 5)
    graded.write_master([*small_master()[:-1], written("why", points=2)])
    graded.grade()
    assert states(graded)["right"] is State.AWAITING


def test_a_resubmission_is_noticed_and_a_mark_on_changed_work_is_flagged(graded):
    for student in ("right", "wrong"):
        graded.mark(student, "why", 4)
    graded.submit("right", graded.work(why="Second thoughts."))
    graded.submit("wrong", graded.work())
    assert graded.grade().changed == {"wrong": (7, 9)}

    assert states(graded) == {"right": State.AWAITING, "wrong": State.GRADED}
    assert "after staff marked cell 'why'" in graded.statuses()["right"].attention[0]
    (kept,) = graded.root.glob("attempts/wrong/hw/*/hw.ipynb")
    assert "total = 5" in kept.read_text()

    graded.grade(force=True)
    assert states(graded)["right"] is State.AWAITING
    graded.mark("right", "why", 5)
    assert states(graded)["right"] is State.GRADED


def test_a_hold_ends_when_staff_have_marked_the_work(small):
    small.submit("pdf", b"%PDF-1.7")
    small.grade()
    assert "a PDF file" in small.page("pdf")
    for grade_id in ("total_test", "squares_test", "why"):
        assert states(small)["pdf"] is State.HELD
        small.mark("pdf", grade_id, 1)
    small.grade(force=True)
    assert (states(small)["pdf"], scores(small)["pdf"]) == (State.GRADED, 3)
    assert "a PDF file" not in small.page("pdf")


def test_work_held_by_a_broken_environment_is_tried_again(workspace, tmp_path):
    shared = tmp_path / "shared"
    (shared / ".git").mkdir(parents=True)  # a name that the fingerprint passes over
    needed = shared / ".git" / "needed"
    workspace.configure(f"c.Sandbox.readable = [{str(shared)!r}]")
    workspace.write_master(
        [answer("x", block(f"x = open({str(needed)!r}).read()")), check("t", "assert x == 'ok'")]
    )
    workspace.submit("student", workspace.work())
    workspace.grade()
    assert workspace.statuses()["student"].attention == ["the master itself fails cell 't'"]
    needed.write_text("ok")
    workspace.grade()
    assert scores(workspace) == {"student": 1}


def test_a_step_that_breaks_on_one_student_holds_only_them(small):
    small.configure("""
        def fussy(notebook, resources):
            assert resources["nbgrader"]["student"] != "unlucky"
            return notebook, resources
        c.Autograde.autograde_preprocessors = [fussy]
    """)
    for student in ("lucky", "unlucky"):
        small.submit(student, small.work())
    small.grade()
    assert states(small) == {"lucky": State.AWAITING, "unlucky": State.HELD}


def test_a_zip_that_fails_as_a_disk_would_holds_only_its_student(small):
    path = small.submit("zipper", "", file="hw.zip")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_BZIP2) as zip_:
        zip_.writestr("hw.ipynb", json.dumps(small.work()))
    damaged = path.read_bytes().replace(b"BZh", b"???")  # bz2 raises OSError
    small.submit("zipper", damaged, file="hw.zip")
    small.submit("other", small.work())
    small.grade()
    assert states(small) == {"other": State.AWAITING, "zipper": State.HELD}


def test_an_odd_variable_that_no_test_compares_costs_nothing(workspace):
    workspace.write_master([answer("x", block("x = 1")), check("t", "assert 'x' in globals()")])
    workspace.submit("student", workspace.work(x="from unittest.mock import ANY; x = 1"))
    workspace.grade()
    assert scores(workspace) == {"student": 1}


def test_pictures_in_files_are_carried_into_the_page(small):
    gif = b"GIF89a\x01\x00\x01\x00\x00\x00\x00;"
    small.submit("artist", small.work(why="![my sketch](./my%20sketch.gif)"))
    small.submit("artist", gif, file="my sketch.gif")
    small.grade()
    assert '<img src="data:image/gif;base64,R0lGODlh' in small.page("artist")


def test_a_cluster_gives_the_local_scores_though_a_worker_is_killed(small, cluster, tmp_path):
    gate = Gate(tmp_path / "gates")
    small.configure(gate_settings(tmp_path / "gates"))
    for number in range(6):
        total = f"{gate.code}; total = {number % 3 + 5}  # {number}"
        small.submit(f"s{number}", small.work(total=total))
    gate.open()
    small.grade()
    local = scores(small)
    shutil.rmtree(small.root / "feedback")
    (small.root / "gradebook.db").unlink()

    gate.close()
    with small.start("nbcloze", "grade", "--cluster", cluster.address) as run:
        cluster.kill_worker_at(gate)
        assert run.wait() == 0, run.stdout.read()
    assert scores(small) == local
    assert set(local.values()) == {3, 5}
