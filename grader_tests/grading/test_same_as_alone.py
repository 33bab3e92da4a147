"""Whoever else is in the class, a student's scores and page are those that they get alone."""

import re
from contextlib import closing
from dataclasses import replace

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from grader_tests.batches import put
from grader_tests.courses import Workspace, answer, block, cell_of, check, hidden, text
from grader_tests.courses import given as given_cell
from nbcloze.commands.grade import grade
from nbcloze.execution import traversal
from nbcloze.execution.local import LocalExecutor

ANSWERS = {
    "draw": ["sample = random.sample(range(99), 3)", "sample = [1, 2, 3]", "sample = ___"],
    "save": [
        "def save(n):\n    open('log', 'a').write(f'{n} ')\nsave(sum(sample))",
        "def save(n):\n    open('log', 'w').write(f'{n} ')\nsave(sum(sample))",
        "def save(n):\n    open('log', 'a').write(n)\nsave(sum(sample))",
    ],
    "load": ["first = open('log').read().split()[0]\nfirst", "first = 1 / 0", "os._exit(1)"],
}
ADDED = ["print(random.random())", "!cat log", "os.remove('log')", "sample", "kept = open('log')"]
_OF_ONE_RUN = re.compile(r"/\S*nbcloze-\w+/\w+|ipykernel_\d+")


def master():
    tests = {"draw": "expect(sample)", "save": "save(71)\nexpect(open('log').read())"}
    cells = [given_cell("start", "import os, random")]
    for name, (right, *_) in ANSWERS.items():
        test = f"from nbcloze import expect\n{tests.get(name, 'expect(first)')}"
        cells += [
            text(f"<!-- nbcloze: part -->\n## {name}"),
            answer(name, block(right)),
            check(f"{name}_test", hidden(test)),
        ]
    return cells


class Alone(LocalExecutor):
    def run(self, program):
        return super().run(replace(program, may_be_shared=False))


habits = st.tuples(
    st.fixed_dictionaries({name: st.sampled_from([own[0], *own]) for name, own in ANSWERS.items()}),
    st.sets(st.sampled_from([*ANSWERS])),
    st.lists(st.tuples(st.sampled_from([*ANSWERS]), st.sampled_from(ADDED)), max_size=1),
)


def results_and_pages(workspace, kind):
    assignment = workspace.assignment("hw")
    with closing(kind(assignment.course.executor_settings)) as executor:
        run = grade(assignment, lambda: executor, force=True)
    pages = sorted(workspace.root.glob("feedback/*/hw/hw.html"))
    assert len(pages) == len(run.statuses)
    return [each.result for each in run.statuses], [
        _OF_ONE_RUN.sub("", p.read_text()) for p in pages
    ]


@settings(
    max_examples=3,
    derandomize=True,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=[*HealthCheck],
)
@given(st.lists(habits, min_size=8, max_size=8))
def test_a_class_is_graded_as_each_of_its_students_is_alone(tmp_path_factory, monkeypatch, class_):
    monkeypatch.setattr(traversal, "FORK_SECONDS", -1)
    workspace = Workspace(tmp_path_factory.mktemp("course"))
    workspace.write_master(master())
    for number, (answers, commented, added) in enumerate(class_):
        work = workspace.work()
        for name, source in answers.items():
            remark = f"# Made-up student {number}\n\n" if name in commented else ""
            cell_of(work, name)["source"] = remark + source
        for name, source in added:
            put(work, name, source)
        workspace.submit(f"student-{number}", work)
    assert results_and_pages(workspace, LocalExecutor) == results_and_pages(workspace, Alone)
