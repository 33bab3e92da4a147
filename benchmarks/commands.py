"""Every other command, against nbgrader's counterpart where it has one."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.courses import make_course, stock_twin
from benchmarks.timing import compared, run

_ZIP_COLLECT = r"""
c = get_config()
c.FileNameCollectorPlugin.named_regexp = r".*_(?P<student_id>\d+)_\d+_(?P<file_id>[^/]*)$"
"""


def authoring(folder: Path) -> Iterator[str]:
    course = make_course(folder / "course", "penguins", 1)
    twin = stock_twin(course, "penguins", 0)
    generate = "nbgrader generate_assignment penguins --force"
    validate = "nbgrader validate source/penguins/penguins.ipynb"
    for ours, theirs in (
        ("nbcloze --help", "nbgrader --help"),
        ("nbcloze init new", "nbgrader quickstart new"),
        ("nbcloze release penguins --force", generate),
        ("nbcloze release penguins", f"{validate} && {generate}"),
    ):
        yield compared(ours, run(course, ours).seconds, run(twin, theirs).seconds)
    for name in ("penguins", "classifiers", "logistic", "kmeans"):
        yield f"nbcloze audit {name}: {run(course, f'nbcloze audit {name}').seconds:.0f} s"


def at_scale(folder: Path) -> Iterator[str]:
    """The TA's week with 200 penguin submissions, and with 2,000."""
    for students in (200, 2000):
        course = folder / f"class-{students}"
        run(folder, f"nbcloze init {course.name}")
        run(
            course,
            f"nbcloze simulate penguins --students {students} --kinds typical --download a.zip",
        )

        ours = run(course, "nbcloze collect penguins a.zip --roster a-roster.csv")
        yield compared(f"{students}: collect", ours.seconds, _zip_collect(course))

        graded = run(course, "nbcloze grade --jobs 2", weigh=True)
        each = f"{graded.seconds / students:.3f} s each"
        yield f"{students}: grade: {graded.seconds:.1f} s, {each}, peak {graded.peak_mb:.0f} MB"

        ours = run(course, "nbcloze export penguins --format csv --to grades.csv")
        theirs = run(course, "nbgrader export --assignment \"['penguins']\" --to stock.csv")
        yield compared(f"{students}: export --format csv", ours.seconds, theirs.seconds)
        for command in (
            "grade",
            "status",
            "report",
            "export penguins --format canvas --to canvas.csv",
            "export penguins --format feedback --to feedback.zip",
        ):
            yield f"{students}: {command}: {run(course, f'nbcloze {command}').seconds:.1f} s"


def _zip_collect(course: Path) -> float:
    twin = course.with_name(f"{course.name}-stock")
    archive = twin / "downloaded" / "penguins" / "archive"
    archive.mkdir(parents=True)
    (archive / "a.zip").write_bytes((course / "a.zip").read_bytes())
    (twin / "nbgrader_config.py").write_text(_ZIP_COLLECT)
    seconds = run(twin, "nbgrader zip_collect penguins").seconds
    assert len([*twin.glob("submitted/*")]) == len([*course.glob("submitted/*")])
    return seconds
