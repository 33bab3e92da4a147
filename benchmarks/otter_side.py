"""Run in a course: grades its submissions with otter-grader's `grade_notebook`, no container."""

import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import nbformat
from otter.execute import grade_notebook

_TEST = """\
from otter.test_files import test_case

OK_FORMAT = False
name = {name!r}

@test_case(points={points})
def test(env):
    exec({source!r}, env)
"""

name, students = sys.argv[1], int(sys.argv[2])
source = Path("source", name).resolve()
for submission in sorted(Path("submitted").resolve().glob(f"*/{name}/*.ipynb"))[:students]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(source, ".", dirs_exist_ok=True)
        Path("tests").mkdir()
        for cell in nbformat.read(source / submission.name, 4).cells:
            tags = cell.metadata.get("nbgrader", {})
            if tags.get("grade") and not tags.get("solution"):
                test = _TEST.format(name=tags.grade_id, points=tags.points, source=cell.source)
                Path("tests", f"{tags.grade_id}.py").write_text(test)
        tests = [str(path) for path in Path("tests").iterdir()]
        results = grade_notebook(str(submission), tests_glob=tests, cwd=folder, test_dir="tests")
    if submission.parts[-3].endswith("right") and not 0 < results.total == results.possible:
        sys.exit(f"otter gave right work {results.total} of {results.possible}")
