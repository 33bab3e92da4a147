import pytest

from grader_tests.courses import REPOSITORY, check, hidden, small_master
from nbcloze.course.release import release, release_text
from nbcloze.errors import MasterError
from nbcloze.records.assignment import Assignment
from nbcloze.records.course import Course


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
