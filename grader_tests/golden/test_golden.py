"""All that staff and students read, compared with the files in expected/.

Only the `nbcloze` command is used. After a change that is meant to show, run this test with
REWRITE_GOLDEN=1, and read the diff.
"""

import difflib
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from grader_tests.batches import Files
from grader_tests.courses import BIN, write_notebook
from grader_tests.golden import troubles

EXPECTED = Path(__file__).parent / "expected"
HELD = 3  # the exit code
BLOCKS = "p, div, pre, li, tr, h1, h2, h3, h4, caption, summary, text, br"


def nbcloze(folder, command, expect=0):
    """What the command printed, as it does into a log."""
    done = subprocess.run(
        [BIN / "nbcloze", *command.split()],
        cwd=folder,
        env=os.environ | {"TTY_COMPATIBLE": "0", "PYTHONIOENCODING": "utf-8"},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == expect, done.stdout + done.stderr
    return "".join(f"{line.rstrip()}\n" for line in done.stdout.splitlines())


def visible_text(path):
    body = BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser").body
    for traceback in body.select(".output.error"):
        # Its frames quote the paths and lines of this machine's libraries.
        lines = traceback.get_text().splitlines()
        raised = [line for line in lines if re.match(r"[\w.]+(Error|Interrupt|Exit)(:|$)", line)]
        traceback.string = "\n".join(raised[-1:] or lines)
    for image in body.select("img"):
        image.replace_with("[image]")
    for cell in body.select("th, td"):
        cell.append(" ")
    for block in body.select(BLOCKS):
        block.insert_before("\n")
        block.insert_after("\n")
    text = re.sub(r"(\.\d{6})\d+", r"\1", body.get_text())  # processors differ in the last digits
    text = re.sub(r"/\S+/site-packages/\S+\.py:\d+", "[library]", text)
    text = re.sub(re.escape(tempfile.gettempdir()) + r"/\S+/", "[temporary]/", text)
    lines = (" ".join(line.split()) for line in text.splitlines())
    return "".join(f"{line}\n" for line in lines if line)


def pages(course, assignment, model):
    """The model student's page whole, then how each other page differs from it."""
    paths = course.glob(f"feedback/*/{assignment}/*.html")
    texts = {path.parts[-3]: visible_text(path).splitlines(keepends=True) for path in paths}
    whole = texts.pop(model)
    lines = [f"===== {model}\n", *whole]
    for student, own in sorted(texts.items()):
        lines.append(f"\n===== {student}\n")
        if len(own) < len(whole) / 2:
            lines += own
        else:
            lines += list(difflib.unified_diff(whole, own, n=0))[2:]
    return "".join(lines)


def exported(course, arguments):
    printed = nbcloze(course, f"export {arguments} --to grades.csv")
    return printed, (course / "grades.csv").read_text(encoding="utf-8")


def reported(course):
    nbcloze(course, "report")
    return visible_text(course / "report.html")


def demo_class(course):
    """As `make demo` does."""
    nbcloze(course.parent, f"init {course.name}")
    nbcloze(course, "release penguins")
    nbcloze(course, "simulate penguins --students 12 --download canvas.zip")
    seen = {
        "collect.txt": nbcloze(course, "collect penguins canvas.zip --roster canvas-roster.csv")
    }
    nbcloze(course, "grade", expect=HELD)
    seen["status.txt"] = nbcloze(course, "status")
    seen["export.txt"], seen["grades.csv"] = exported(course, "penguins --format csv")
    seen["export-canvas.txt"], seen["canvas.csv"] = exported(course, "penguins --format canvas")
    seen["report.txt"] = reported(course)
    (model,) = course.glob("feedback/demo-001-*")
    seen["pages.txt"] = pages(course, "penguins", model.name)
    return seen


def release(course, assignment, cells):
    """The text of the released notebook."""
    write_notebook(course / "source" / assignment / f"{assignment}.ipynb", cells)
    nbcloze(course, f"release {assignment}")
    return (course / "release" / assignment / f"{assignment}.ipynb").read_text(encoding="utf-8")


def hand_in(course, assignment, submissions):
    for student, work in submissions.items():
        folder = course / "submitted" / student / assignment
        folder.mkdir(parents=True)
        files = work if isinstance(work, Files) else {f"{assignment}.ipynb": work}
        for name, content in files.items():
            data = json.dumps(content) if isinstance(content, dict) else content
            (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)


def troubled_class(course):
    nbcloze(course.parent, f"init {course.name} --empty")
    hand_in(course, "hw", troubles.submissions(release(course, "hw", troubles.master())))

    first = release(course, "revised", troubles.master())
    second = release(course, "revised", troubles.revised_master())
    hand_in(course, "revised", troubles.revised_submissions(first, second))

    broken = release(course, "broken", troubles.master())
    hand_in(course, "broken", {"hold-master": troubles.answered(broken)})
    write_notebook(course / "source/broken/broken.ipynb", troubles.broken_master())

    with (course / "nbgrader_config.py").open("a") as settings:
        settings.write(troubles.SETTINGS)
    nbcloze(course, "extend hw late-extended --days 1")
    nbcloze(course, "grade", expect=HELD)
    seen = {"status.txt": nbcloze(course, "status"), "report.txt": reported(course)}
    seen["export.txt"], seen["grades.csv"] = exported(course, "--format csv")
    for assignment, model in {"hw": "right", "revised": "right", "broken": "hold-master"}.items():
        seen[f"pages-{assignment}.txt"] = pages(course, assignment, model)

    seen["resolved.txt"] = nbcloze(course, "resolve revised --cause added --full-marks")
    seen["resolved.txt"] += nbcloze(course, "resolve broken --student hold-master")
    seen["pages-revised-resolved.txt"] = pages(course, "revised", "right")
    return seen


@pytest.mark.parametrize("take_class", [demo_class, troubled_class])
def test_staff_and_students_read_what_they_did_before(take_class, tmp_path):
    seen = take_class(tmp_path / "course")
    folder = EXPECTED / take_class.__name__
    if os.environ.get("REWRITE_GOLDEN") == "1":
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for name, text in seen.items():
            (folder / name).write_text(text, encoding="utf-8")

    expected = {path.name: path.read_text(encoding="utf-8") for path in folder.iterdir()}
    assert sorted(seen) == sorted(expected)
    differences = []
    for name, text in seen.items():
        before, after = expected[name].splitlines(True), text.splitlines(True)
        differences += difflib.unified_diff(before, after, f"expected {name}", f"seen {name}")
    if differences:
        pytest.fail("".join(differences), pytrace=False)
