"""How an idiom is written down. The idioms are in the files beside this one, by theme.

Each theme maps a notebook's name to its idioms. They share a kernel and its imports, but each has
names of its own. One that would disturb others comes last, or has a notebook to itself.
"""

from dataclasses import dataclass
from textwrap import dedent

from grader_tests import courses


@dataclass(frozen=True)
class Cell:
    role: str
    source: str  # in the master
    work: tuple = ()  # the right and the wrong student's source
    points: float = 0
    tags: tuple = ()

    def node(self, grade_id):
        node = {
            "given": lambda: courses.given(grade_id, self.source),
            "free": lambda: courses.code(self.source),
            "answer": lambda: courses.answer(grade_id, self.source),
            "choice": lambda: courses.written(grade_id, self.source, self.points),
            "check": lambda: courses.check(grade_id, self.source, self.points),
        }[self.role]()
        if self.tags:
            node.metadata.tags = list(self.tags)
        return node


class Idiom:
    """One way of testing, as a few cells. Scores are pairs: the right work's, then the wrong's.

    stock: what nbgrader gives; by default, all the points and none.
    deserved, why: what nbcloze must give instead, where nbgrader is plainly wrong.
    files: the text of files beside the master, by name.
    handed_in: the two students' versions of files, by name.
    editable: the files that the course lists in `exclude_overwriting`.
    timed: its assert could fail from slowness, so a busy machine holds the wrong work.
    """

    def __init__(
        self,
        name,
        *cells,
        stock=None,
        deserved=None,
        why="",
        files=None,
        handed_in=None,
        editable=(),
        timed=False,
    ):
        assert bool(deserved) == bool(why), name
        self.name, self.why, self.editable, self.timed = name, why, editable, timed
        self.cells = {f"{name}-{at}": cell for at, cell in enumerate(cells)}
        self.tests = [grade_id for grade_id, cell in self.cells.items() if cell.role == "check"]
        self.stock = stock or (sum(cell.points for cell in cells), 0)
        self.deserved = deserved or self.stock
        self.files = {file: _unindented(text) for file, text in (files or {}).items()}
        self.handed_in = handed_in or {}


def given(source, tags=()):
    return Cell("given", source, tags=tags)


def free(source):
    """A cell with no nbgrader role."""
    return Cell("free", source)


def answer(right, wrong, master=None):
    return Cell("answer", master or right, (_unindented(right), _unindented(wrong)))


def slip(right, old, new, master=None):
    """An answer whose wrong version has `new` in place of `old`."""
    assert right.count(old) == 1, right
    return answer(right, right.replace(old, new), master)


def choice(right, wrong):
    """An answer in Markdown."""
    return Cell("choice", right, (right, wrong))


def check(visible="", hidden="", points=1, tags=()):
    pieces = [_unindented(visible), hidden and courses.hidden(hidden)]
    return Cell("check", "\n".join(filter(None, pieces)), points=points, tags=tags)


def _unindented(source):
    return dedent(source).strip("\n")
