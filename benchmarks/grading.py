"""`nbcloze grade` against `nbgrader autograde` plus `generate_feedback`, and other peers."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.courses import STOCK_COMMANDS, make_course, stock_twin, time_stock
from benchmarks.timing import compared, run

CLASS = 200


def penguins(folder: Path) -> Iterator[str]:
    course = make_course(folder / "typical", "penguins", CLASS)
    ours = run(course, "nbcloze grade")
    stock = time_stock(course, "penguins", sample=10)
    yield f"nbgrader takes {stock.one:.1f} s for one, and {stock.each_more:.2f} s for each more"
    yield compared(f"{CLASS} typical", ours.seconds, stock.of(CLASS))

    again = run(course, "nbcloze grade")
    assert "Graded 0 now" in again.printed
    yield compared("Nothing changed", again.seconds, _stock_rerun(course, stock.sample))

    single = run(make_course(folder / "one", "penguins", 1), "nbcloze grade")
    yield compared("One submission", single.seconds, stock.one)

    course = make_course(folder / "unlike", "penguins", CLASS, "unlike")
    ours = run(course, "nbcloze grade")
    stock = time_stock(course, "penguins", sample=5)
    yield compared(f"{CLASS} right, no two alike", ours.seconds, stock.of(CLASS))


def peers(folder: Path) -> Iterator[str]:
    """Each peer on 2 and on 8 submissions, scaled to the class."""
    course = make_course(folder / "course", "penguins", CLASS)
    ours = run(course, "nbcloze grade").seconds

    def two_nbgraders(students: int) -> float:
        odd, even = (
            STOCK_COMMANDS.format("penguins", f"--student 'demo-??[{digits}]-*'")
            for digits in ("13579", "02468")
        )
        twin = stock_twin(course, "penguins", students)
        # Left to themselves, two kernels' threads fight over the cores and lose to one.
        one_thread = "export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1"
        return run(twin, f"{one_thread}; ({odd}) & first=$!; {even} && wait $first").seconds

    def otter(students: int) -> float:
        script = Path(__file__).with_name("otter_side.py")
        return run(course, f"python '{script}' penguins {students}").seconds

    for peer, seconds in (
        ("two nbgraders side by side", two_nbgraders),
        ("otter-grader", otter),
    ):
        few, more = seconds(2), seconds(8)
        yield compared(f"{CLASS} typical", ours, few + (CLASS - 2) * (more - few) / 6, peer)

    twin = stock_twin(course, "penguins", CLASS)
    shutil.copy(course / "nbgrader_config.py", twin)
    plugged_in = run(twin, STOCK_COMMANDS.format("penguins", "")).seconds
    yield compared(f"{CLASS} typical", ours, plugged_in, "nbgrader's commands on our engine")


def other_assignments(folder: Path) -> Iterator[str]:
    for name, students, sample in (
        ("plain", CLASS, 20),
        ("classifiers", 100, 6),
        ("logistic", 100, 6),
        ("kmeans", 100, 6),
    ):
        course = make_course(folder / name, name, students)
        ours, stock = run(course, "nbcloze grade").seconds, time_stock(course, name, sample)
        yield compared(f"{students} typical, {name}", ours, stock.of(students))


def _stock_rerun(course: Path, twin: Path) -> float:
    """nbgrader skips a student whose folders exist, so copies stand in for the others."""
    for step in ("submitted", "autograded", "feedback"):
        model = min((twin / step).iterdir())
        for student in (course / "submitted").iterdir():
            if not (twin / step / student.name).exists():
                shutil.copytree(model, twin / step / student.name)
    return run(twin, STOCK_COMMANDS.format("penguins", "")).seconds
