"""Work that may lie in a script, an archive or a second file is graded or held."""

import gzip
import json
import tracemalloc
import zipfile

import pytest

from grader_tests.batches import Batch, Files, new, zipped
from grader_tests.courses import Workspace, small_master
from nbcloze.render.wording import hold_text
from nbcloze.submission.discovery import discover_notebooks

SCRIPT = "total = sum(numbers)\nsquares = [n * n for n in numbers]"
NOTE = 'note = """Two\nlines"""'
EXPORT = f'''"""hw.ipynb\n\nMade by Colab."""
names = get_ipython().getoutput("ls")
{NOTE}
numbers = [1, 2, 3]
total = 0
squares = [n * n for n in numbers]
'''
HELD = {
    "script_by_starter": "hw.py was not graded",
    "script_by_draft": "final.py was not graded",
    "zipped_script": "a.zip/code/final.py was not graded",
    "photo_by_starter": "page1.jpg was not graded",
    "essay_in_a_document": "why.docx was not graded",
    "resubmitted_in_a_zip": "hw.ipynb and again.zip/hw.ipynb hold different answers",
    "second_notebook": "hw.ipynb and hw_final.ipynb hold different answers",
    "own_notebook": "mine.ipynb",
    "zip_in_a_zip": "a.zip/b.zip/hw.ipynb was not graded",
    "gzipped": "final.ipynb was not graded",
    "damaged_zip": "project.zip cannot be opened",
    "damaged_notebook": "final.ipynb was not graded",
    "rar": "work.rar cannot be opened",
}
SCORES = {
    "export": 3,
    "module": 3,
    "unrelated_script": 3,
    "backup": 3,
    "data": 3,
    "pdf_export": 3,
    "right_beside_all": 5,
    "finished_in_a_zip": 5,
    "starter_alone": 0,
}


@pytest.fixture(scope="module")
def statuses(tmp_path_factory):
    course = Workspace(tmp_path_factory.mktemp("finding"))
    (course.write_master(small_master()).parent / "given.py").write_text("total = None")
    right, wrong, starter = course.work(), course.work(total="total = 0"), course.work(solved=False)
    whole = zipped({"hw.ipynb": right})

    def beside(work, files):
        return Files({"hw.ipynb": work, **files})

    class_ = {
        "script_by_starter": beside(starter, {"hw.py": SCRIPT}),
        "script_by_draft": beside(wrong, {"final.py": SCRIPT}),
        "zipped_script": beside(wrong, {"a.zip": zipped({"code/final.py": SCRIPT})}),
        "photo_by_starter": beside(starter, {"page1.jpg": b"\xff\xd8"}),
        "essay_in_a_document": beside(course.work(why=""), {"why.docx": zipped({"a.xml": ""})}),
        "resubmitted_in_a_zip": beside(wrong, {"again.zip": whole}),
        "second_notebook": beside(wrong, {"hw_final.ipynb": right}),
        "own_notebook": beside(wrong, {"mine.ipynb": {"cells": [new("total = 1 + 2 + 3")]}}),
        "zip_in_a_zip": beside(wrong, {"a.zip": zipped({"b.zip": whole})}),
        "gzipped": beside(wrong, {"a.zip": zipped({"final.ipynb.gz": gzip.compress(b"{}")})}),
        "damaged_zip": Files({"draft.ipynb": wrong, "project.zip": whole[:-300]}),
        "damaged_notebook": beside(wrong, {"final.ipynb": json.dumps(right)[:-9]}),
        "rar": beside(wrong, {"work.rar": b"Rar!\x1a\x07"}),
        "export": beside(course.work(total=f"names = !ls\n{NOTE}\ntotal = 0"), {"hw.py": EXPORT}),
        "module": beside(course.work(total="from mine import total"), {"mine.py": "total = 1"}),
        "unrelated_script": beside(wrong, {"plot.py": "width = 3", "given.py": "total = None"}),
        "backup": beside(wrong, {"hw_old.ipynb": course.work(total="total = 1")}),
        "data": beside(wrong, {"data.zip": zipped({"a.csv": "1", "b.json": "{}"}), "a.png": ""}),
        "pdf_export": beside(wrong, {"hw.pdf": "%PDF"}),
        "right_beside_all": beside(right, {"a.py": "total = 2", "b.zip": whole[:-300]}),
        "finished_in_a_zip": beside(course.work(total=""), {"again.zip": whole}),
        "starter_alone": beside(starter, {"given.py": "total = None"}),
    }
    return Batch.grade(course, class_).statuses


@pytest.mark.parametrize(("student", "reason"), HELD.items())
def test_lost_points_are_held_if_better_work_may_lie_beside(statuses, student, reason):
    (hold,) = statuses[student].held
    assert reason in hold_text(hold)


@pytest.mark.parametrize(("student", "score"), SCORES.items())
def test_ordinary_files_beside_the_work_hold_nobody(statuses, student, score):
    assert statuses[student].score == score


def test_zips_are_read_in_little_memory_and_leave_no_file(small):
    folder = small.submit("ada", zipped({}), file="0.zip").parent
    for number in range(3):
        with zipfile.ZipFile(folder / f"{number}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("zeros", bytes(30 << 20))
            archive.writestr("hw.ipynb", json.dumps(small.work()))
    assignment = small.assignment()
    (master,) = assignment.masters
    tracemalloc.start()
    found = discover_notebooks(
        assignment.submission("ada"), assignment.masters, (), assignment.preprocessing
    )
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10 << 20
    path = found[master].files["zeros"].content
    assert path.stat().st_size == 30 << 20
    del found
    assert not path.exists()
