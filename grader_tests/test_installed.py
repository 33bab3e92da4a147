"""The built package, installed in a venv of its own that is never activated."""

import csv
import json
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import venv
import zipfile
from pathlib import Path

import pytest

from grader_tests.courses import REPOSITORY, cell_of

ASSIGNMENTS = ("classifiers", "kmeans", "logistic", "penguins")
CLUTTER = [
    "source/penguins/.ipynb_checkpoints/penguins-checkpoint.ipynb",
    "source/penguins/__pycache__/helper.cpython-311.pyc",
    "source/penguins/.DS_Store",
    "submitted/ada/penguins/penguins.ipynb",
    "autograded/ada/penguins/penguins.ipynb",
    "feedback/ada/penguins/penguins.html",
    "attempts/ada/penguins/old/penguins.ipynb",
    "gradebook.db",
    "grades.csv",
    "canvas.zip",
]


def run(*command, cwd):
    done = subprocess.run(
        command,
        cwd=cwd,
        env={"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "HOME": str(Path.home())},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """From a copy of the checkout that has been used as a course."""
    checkout = tmp_path_factory.mktemp("checkout")
    for name in ("nbcloze", "source"):
        shutil.copytree(REPOSITORY / name, checkout / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(REPOSITORY / name, checkout)
    for path in (checkout / name for name in CLUTTER):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("private")
    run(sys.executable, "-m", "build", "--no-isolation", "--sdist", "--wheel", cwd=checkout)
    (wheel,), (sdist,) = checkout.glob("dist/*.whl"), checkout.glob("dist/*.tar.gz")
    return wheel, sdist


@pytest.fixture(scope="module")
def installed(built, tmp_path_factory):
    """Its `bin` and its package. It borrows our dependencies, but reads none of our .pth files."""
    home = tmp_path_factory.mktemp("venv")
    venv.create(home, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", home / "bin" / "python"]
    run(*pip, "install", "--no-deps", "--no-index", "--no-compile", built[0], cwd=home)
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return home / "bin", packages / "nbcloze"


@pytest.fixture(scope="module")
def course(installed, tmp_path_factory):
    root, nbcloze = tmp_path_factory.mktemp("course"), installed[0] / "nbcloze"
    run(nbcloze, "init", ".", cwd=root)
    with (root / "nbgrader_config.py").open("a") as file:
        file.write(f"c.Sandbox.readable = [{sysconfig.get_path('purelib')!r}]\n")
    run(nbcloze, "new", "week", cwd=root)
    run(nbcloze, "release", "week", cwd=root)
    run(nbcloze, "simulate", "week", "--students", "1", "--kinds", "right", cwd=root)

    notebook = json.loads((root / "release/week/week.ipynb").read_text())
    cell_of(notebook, "mean")["source"] = f"""
from pathlib import Path
package = Path({str(installed[1])!r})
for name in ("__init__.py", "masters/penguins/penguins.ipynb"):
    try:
        print(name, "was read", len((package / name).read_bytes()))
    except PermissionError:
        print(name, "was refused")
"""
    (root / "submitted/prying/week").mkdir(parents=True)
    (root / "submitted/prying/week/week.ipynb").write_text(json.dumps(notebook))
    run(nbcloze, "grade", cwd=root)
    return root


def names_in(built):
    with zipfile.ZipFile(built[0]) as wheel, tarfile.open(built[1]) as sdist:
        return set(wheel.namelist()), {name.partition("/")[2] for name in sdist.getnames()}


def test_both_archives_hold_the_templates_and_the_masters(built):
    wheel, sdist = names_in(built)
    paths = REPOSITORY.glob("nbcloze/*/templates/*")
    templates = {path.relative_to(REPOSITORY).as_posix() for path in paths if path.is_file()}
    assert "nbcloze/commands/templates/example.ipynb" in templates
    masters = [*(f"{name}/{name}.ipynb" for name in ASSIGNMENTS), "penguins/penguins.csv"]
    assert wheel >= templates | {f"nbcloze/masters/{name}" for name in masters}
    assert sdist >= templates | {f"source/{name}" for name in masters}


def test_neither_archive_holds_clutter_or_student_data(built):
    wheel, sdist = names_in(built)
    in_wheel = {name.replace("nbcloze/masters/", "source/") for name in wheel}
    assert (in_wheel | sdist) & set(CLUTTER) == set()
    assert [name for name in wheel | sdist if "__pycache__" in name] == []


def test_it_is_the_installed_package_that_runs(installed, tmp_path):
    code = "import nbcloze; print(*nbcloze.__path__)"
    assert run(installed[0] / "python", "-c", code, cwd=tmp_path).strip() == str(installed[1])


def test_init_copies_the_masters_out_of_the_package(course):
    for name in ASSIGNMENTS:
        master = f"source/{name}/{name}.ipynb"
        assert (course / master).read_bytes() == (REPOSITORY / master).read_bytes()


def test_a_simulated_class_is_graded_and_exported(installed, course):
    run(installed[0] / "nbcloze", "export", "--format", "csv", "--to", "grades.csv", cwd=course)
    with (course / "grades.csv").open(encoding="utf-8-sig") as file:
        right, prying = csv.DictReader(file)
    assert [right["week/mean_test"], right["week/count_test"]] == ["1", "2"]
    assert (prying["state"], prying["score"]) == ("graded", "0")
    assert "A week of weather" in (course / "feedback/prying/week/week.html").read_text()


def test_student_code_can_read_the_package_but_not_its_masters(installed, course):
    assert "BEGIN SOLUTION" in (installed[1] / "masters/penguins/penguins.ipynb").read_text()
    graded = json.loads((course / "autograded/prying/week/week.ipynb").read_text())
    printed = "".join(output["text"] for output in cell_of(graded, "mean")["outputs"])
    assert "__init__.py was read" in printed
    assert "penguins.ipynb was refused" in printed
