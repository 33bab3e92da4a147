"""The programs of a class as a tree of their steps, which shows where they part."""

import threading
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from nbcloze.execution.interface import Program

_LARGEST_SUBTREE = 12  # programs; one thread runs them all, while others may have nothing left
_FEWEST_SUBTREES = 16  # so that a small class uses every core too


@dataclass(eq=False, slots=True)
class Node:
    """The place that programs reach by the same steps."""

    children: dict[Hashable, "Node"] = field(default_factory=dict)
    visits: int = 0
    running: "threading.Lock | None" = None  # for programs that end here


@dataclass(frozen=True)
class Route:
    """What the tree says of one program. It changes how fast that runs, and never its results."""

    shared_steps: int = 0  # how many of its first steps another program has too
    forks: frozenset[int] = frozenset()  # after how many steps others leave it


class Tree:
    """Every program that has been announced or run. Several threads may use it at once."""

    def __init__(self) -> None:
        self._root = Node()
        self._announced: dict[int, tuple[Program, list[Node]]] = {}  # by the program's id
        self._lock = threading.Lock()

    def announce(self, programs: Sequence[Program]) -> list[list[int]]:
        """The indexes of the programs, depth first, as small subtrees."""
        with self._lock:
            paths = [self._add(program) for program in programs]
            self._announced |= {id(each[0]): each for each in zip(programs, paths, strict=True)}
        return list(_subtrees(paths))

    def visit(self, program: Program) -> tuple[Node, Route]:
        """Where a program that is about to run ends, and its way there."""
        with self._lock:
            announced = self._announced.pop(id(program), None)
            path = announced[1] if announced else self._add(program)
            path[-1].running = path[-1].running or threading.Lock()
            shared = sum(node.visits > 1 for node in path[1:])
            forks = frozenset(at for at, node in enumerate(path) if len(node.children) > 1)
        return path[-1], Route(shared, forks.union(program.likely_forks))

    def _add(self, program: Program) -> list[Node]:
        """Its node before each step, and after the last."""
        path, node = [], self._root
        for key in (program.key, *(step.key for step in program.steps)):
            node = node.children.get(key) or node.children.setdefault(key, Node())
            node.visits += 1
            path.append(node)
        return path


def _subtrees(paths: Sequence[Sequence[Node]]) -> Iterator[list[int]]:
    """The largest branch comes first: it is the right answers, which second marking runs too."""
    waiting = [(list(range(len(paths))), 0, False)] if paths else []
    subtree: list[int] = []
    largest = max(min(_LARGEST_SUBTREE, len(paths) // _FEWEST_SUBTREES), 1)
    while waiting:
        indexes, depth, is_inside = waiting.pop()
        if not is_inside and len(indexes) <= largest:
            yield from [subtree] if subtree else []
            subtree, is_inside = [], True
        branches: dict[Node | None, list[int]] = {}
        for index in indexes:
            path = paths[index]
            branches.setdefault(path[depth] if depth < len(path) else None, []).append(index)
        subtree += branches.pop(None, [])
        in_order = sorted(branches.values(), key=len, reverse=True)
        waiting += [(each, depth + 1, is_inside) for each in reversed(in_order)]
    yield from [subtree] if subtree else []
