"""What a class has in common should be paid for once, and a mistake once."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import run
from grader_tests.courses import Workspace, answer, block, check, given, hidden, text

_STUDENTS, _PARTS = 40, 20
_WORK = "sum(n * n for n in range({:_}))"  # 25 million take about a second


def ratios(folder: Path) -> Iterator[str]:
    one, many = (_after_set_up(folder / f"set-up-{n}", n) for n in (1, _STUDENTS))
    yield f"{_STUDENTS} students after long set-up: {many:.1f} s, one {one:.1f} s, {many / one:.2f}"
    passing, failing = (_parts(folder / f"parts-{slip}", slip) for slip in (0, 1))
    yield f"Failing {_PARTS} parts: {failing:.1f} s, none {passing:.1f} s, {failing / passing:.2f}"


def _after_set_up(root: Path, students: int) -> float:
    """No two students' answers are alike."""
    course = Workspace(root)
    test = check("test", hidden("assert double == 2 * data"))
    set_up = given("set_up", f"data = {_WORK.format(75_000_000)}")
    course.write_master([set_up, answer("double", block("double = 2 * data")), test])
    for number in range(students):
        course.submit(f"s{number}", course.work(double=f"double = data * 2 + {number} * 0"))
    return _graded(course, score=1)


def _parts(root: Path, slip: int) -> float:
    """Each part builds on the last, and computes for a tenth of a second."""
    course, cells, answers = Workspace(root), [given("start", "x0 = 0")], {}
    for at in range(1, _PARTS + 1):
        cells += [
            text(f"<!-- nbcloze: part -->\n## Part {at}"),
            given(f"work{at}", f"work = {_WORK.format(2_500_000)}"),
            answer(f"x{at}", block(f"x{at} = x{at - 1} + 1")),
            check(f"test{at}", hidden(f"assert x{at} == {at}")),
        ]
        answers[f"x{at}"] = f"x{at} = x{at - 1} + {1 + slip}"
    course.write_master(cells)
    course.submit("s", course.work(**answers))
    return _graded(course, score=0 if slip else _PARTS)


def _graded(course: Workspace, score: float) -> float:
    seconds = run(course.root, "nbcloze grade").seconds
    assert {each.score for each in course.statuses().values()} == {score}
    return seconds
