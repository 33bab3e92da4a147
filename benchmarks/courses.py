"""A course with a simulated class, and its twin for stock nbgrader."""

import csv
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.plain import write_plain_master
from benchmarks.timing import run

STOCK_COMMANDS = "nbgrader autograde {0} {1} && nbgrader generate_feedback {0} {1}"


def make_course(root: Path, name: str, students: int, kind: str = "typical") -> Path:
    """Its first student is right in everything, so that both sides' scores can be compared."""
    run(root.parent, f"nbcloze init {root.name}")
    write_plain_master(root / "source" / "plain")
    run(root, f"nbcloze release {name} --force")
    kinds = ",".join(["right", *[kind] * (students - 1)])
    run(root, f"nbcloze simulate {name} --students {students} --kinds {kinds}")
    return root


def stock_twin(course: Path, name: str, students: int | None) -> Path:
    """The same master and the first `students` submissions, with none of our settings."""
    twin = Path(tempfile.mkdtemp(dir=course.parent))
    shutil.copytree(course / "source" / name, twin / "source" / name)
    for folder in sorted((course / "submitted").iterdir())[:students]:
        shutil.copytree(folder, twin / "submitted" / folder.name)
    (twin / "nbgrader_config.py").touch()
    run(twin, f"nbgrader generate_assignment {name}")
    return twin


@dataclass(frozen=True)
class StockCost:
    one: float
    each_more: float
    sample: Path

    def of(self, students: int) -> float:
        return self.one + (students - 1) * self.each_more


def time_stock(course: Path, name: str, sample: int) -> StockCost:
    """Timed on one submission and on a sample, so that start-up is not scaled with the rest."""
    twins = [stock_twin(course, name, students) for students in (1, sample)]
    one, more = (run(twin, STOCK_COMMANDS.format(name, "")).seconds for twin in twins)
    check_same_right_scores(course, twins[1], name)
    return StockCost(one, (more - one) / (sample - 1), twins[1])


def check_same_right_scores(course: Path, twin: Path, name: str) -> None:
    """Neither side may be quick because it failed."""
    ours, theirs = _right_scores(course, name), _right_scores(twin, name)
    if len(ours) != 1 or ours != theirs or not min(ours):
        raise RuntimeError(f"Right work scored {ours} with nbcloze and {theirs} with nbgrader")


def _right_scores(course: Path, name: str) -> set[float]:
    run(course, "nbgrader export --to scores.csv")
    with (course / "scores.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["assignment"] == name]
    return {float(row["score"]) for row in rows if row["student_id"].endswith("right")}
