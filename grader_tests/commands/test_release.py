import gzip
import io
import json
import shutil
import tarfile
from contextlib import closing

import pytest

from grader_tests.batches import Batch, zipped
from grader_tests.courses import (
    REPOSITORY,
    answer,
    block,
    check,
    code,
    given,
    hidden,
    small_master,
    text,
)
from grader_tests.nbgrader_plugin.stock import call
from nbcloze.commands.release import release, release_text
from nbcloze.course.assignment import Assignment
from nbcloze.course.executors import master_executor
from nbcloze.course.folder import Course
from nbcloze.errors import MasterError


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["classifiers", "kmeans", "logistic", "penguins"])
def test_the_committed_release_is_what_the_master_gives(name):
    """If this fails, run `make release`."""
    assignment = Assignment(Course.open(REPOSITORY), name)
    expected = {f"{m.name}.ipynb": release_text(m).encode() for m in assignment.masters}
    expected |= {name: file.read() for name, file in assignment.files.items()}
    assert contents(assignment.folder("release")) == expected


def test_a_master_that_fails_its_own_test_is_refused_unless_forced(small):
    small.run("nbcloze", "release")
    last = contents(small.root / "release/hw")
    small.write_master([*small_master(), check("broken", hidden("assert total == 7"))])
    printed = small.run("nbcloze", "release", expect=1)
    assert "cell 'broken', line 2 (assert total == 7): AssertionError" in printed
    assert contents(small.root / "release/hw") == last
    small.run("nbcloze", "release", "--force")
    assert b"broken" in (small.root / "release/hw/hw.ipynb").read_bytes()


@pytest.mark.parametrize("copy", ["hw.ipynb.bak", "hw.py", "old/hw.html"])
def test_a_copy_of_the_master_is_not_released_as_data(small, copy):
    source = small.root / "source/hw"
    (source / copy).parent.mkdir(exist_ok=True)
    (source / copy).write_bytes((source / "hw.ipynb").read_bytes())
    with pytest.raises(MasterError, match=f"the file {copy} holds BEGIN SOLUTION"):
        release(small.assignment(), None)
    assert not (small.root / "release").exists()


def test_a_file_that_left_the_source_leaves_the_release(small):
    data = small.root / "source/hw/data.csv"
    data.write_text("1")
    release(small.assignment(), None)
    assert contents(small.root / "release/hw").keys() == {"hw.ipynb", "data.csv"}
    data.unlink()
    release(small.assignment(), None)
    assert contents(small.root / "release/hw").keys() == {"hw.ipynb"}


SQUARES = "squares = [n*n for n in numbers]  # my try"


def tarred(name, content):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        member = tarfile.TarInfo(name)
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def plain(*cells):
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}).encode()


@pytest.mark.parametrize(
    ("name", "pack", "reason"),
    [
        ("a.zip", lambda master: zipped({"hw.ipynb": master}), "a.zip/hw.ipynb holds BEGIN"),
        ("a.tgz", lambda master: tarred("b.zip", zipped({"c": master})), "a.tgz/b.zip/c holds"),
        ("hw.gz", gzip.compress, "holds BEGIN SOLUTION"),
        ("a.zip", lambda _: zipped({"x": plain(answer("q", "y = 1"))}), "a.zip/x is a master"),
        ("a.zip", lambda _: zipped({"x.ipynb": plain(code(SQUARES))}), "cell 'squares'"),
        ("a.zip", lambda master: zipped({"hw.ipynb": master})[:-30], "cannot be checked"),
        ("a.7z", lambda _: b"7z\xbc\xaf\x27\x1c", "packed as 7z"),
        ("mine.py", lambda _: f"total = sum(numbers)\n{SQUARES}".encode(), "holds the solution"),
        ("try.ipynb", lambda _: plain(code(SQUARES)), "try.ipynb holds the solution"),
        ("Untitled1.ipynb", lambda _: plain(code("1 + 1")), "is a scratch notebook"),
        ("hw-Copy1.ipynb", lambda master: master, "hw-Copy1.ipynb is a copy of hw.ipynb"),
        ("hw_fixed.ipynb", lambda master: master.replace(b"== 6", b"> 5"), "is a copy of"),
    ],
)
def test_solutions_are_refused_whatever_they_are_packed_in(small, name, pack, reason):
    source = small.root / "source/hw"
    (source / name).write_bytes(pack((source / "hw.ipynb").read_bytes()))
    with pytest.raises(MasterError, match=reason):
        release(small.assignment(), None)
    assert not (small.root / "release").exists()


def test_honest_data_helpers_and_a_second_part_go_out(small):
    source = small.root / "source/hw"
    files = {
        "data.zip": zipped({"a.csv": "1,2", "more.tar.gz": tarred("b.csv", b"3,4")}),
        "tools.py": b"def double(n):\n    return 2 * n",
    }
    for name, content in files.items():
        (source / name).write_bytes(content)
    small.write_master([code("numbers = [1, 2, 3]"), given("shown", SQUARES)], notebook="basics")
    second = [text("# Cubes"), answer("total", block("total = 8")), check("total_test", "assert 1")]
    small.write_master(second, notebook="hw2")
    release(small.assignment(), None)
    released = contents(small.root / "release/hw")
    assert released.keys() == {*files, "hw.ipynb", "hw2.ipynb", "basics.ipynb"}
    assert released["data.zip"] == files["data.zip"]


def test_an_assignment_with_no_questions_is_refused(workspace):
    workspace.write_master([text("# Sums"), code("total = 6")])
    with pytest.raises(MasterError, match="it has no questions"):
        release(workspace.assignment(), None)


def test_strays_that_appear_after_the_release_are_left_out_of_grading(small, caplog):
    release(small.assignment(), None)
    before, source = small.assignment().fingerprint, small.root / "source/hw"
    shutil.copy(source / "hw.ipynb", source / "a.ipynb")
    small.write_master([code(SQUARES)], notebook="try")
    status = Batch.grade(small, {"ada": small.work()}).statuses["ada"]
    assert (status.score, status.points) == (5, 10)
    assert [page.name for page in small.root.glob("feedback/ada/hw/*.html")] == ["hw.html"]
    assert "a.ipynb is a copy of hw.ipynb, and is left out" in caplog.text
    assert small.assignment().fingerprint == before


def test_a_file_that_the_master_writes_is_not_released_and_earns_nothing(workspace):
    saving = "def save(name):\n    open(f'{name}.txt', 'w').write('42')"
    source = workspace.write_master(
        [
            given("log", "old = open('log.txt').read()\nopen('log.txt', 'w').write(old + '!')"),
            answer("save", block(saving)),
            check("early", "save('early')\nassert open('early.txt').read() == '42'"),
            check("late", "save('late')\nassert open('late.txt').read() == '42'"),
        ]
    ).parent
    (source / "log.txt").write_text("data")
    (source / "early.txt").write_text("42")
    assignment = workspace.assignment()
    with closing(master_executor(assignment.course)) as engine:
        release(assignment, lambda: engine)
    released = contents(workspace.root / "release/hw")
    assert {name for name in released if name.endswith(".txt")} == {"log.txt"}
    call(workspace.root, "generate_assignment", "hw")
    assert contents(workspace.root / "release/hw") == released

    (source / "late.txt").write_text("42")
    class_ = {"right": workspace.work(), "idle": workspace.work(save="def save(name): pass")}
    statuses = Batch.grade(workspace, class_).statuses
    assert (statuses["right"].score, statuses["idle"].score) == (2, 0)
