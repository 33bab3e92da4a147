"""Running a piece of a test cell, and reporting what happened as plain data.

The grader compiles the piece (see `nbcloze.marking.compiling`), so its source never enters the
kernel's history or line cache. The compiled code finds a `TestRunner` under the name `HELPER`.
"""

import base64
import builtins
import inspect
import linecache
import marshal
import numbers
import operator
import pkgutil
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

from nbcloze.kernel.expect import expectation
from nbcloze.kernel.values import NotPlainError, to_plain

HELPER = "__nbcloze__"
TEST_FILE = "<test>"
_MOST_CHECKS = 10_000
_PROBED_ITEMS, _PROBED_DEPTH = 100, 3
_SCALARS = frozenset({int, float, complex, bool, str, bytes, type(None)})
_CONTAINERS: tuple[Any, ...] = (list, tuple, set, frozenset, dict)
_UNEQUAL = ((-7919, 7907), (-79.19, 79.07), ("Qz", "Xj"), ([-7919], [7907]))
_ABSENT = object()


class TestRunner:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._pinned: dict[str, Any] = {f"builtins.{k}": v for k, v in vars(builtins).items()}
        self._private: dict[str, tuple[Any, Any]] = {}  # name: (hidden tests' value, notebook's)
        self._report: dict[str, Any] = {}

    def pin_imports(self, paths: list[str]) -> None:
        """Remember library functions as they are before any student code has run."""
        for path in paths:
            with suppress(Exception):  # then `real` looks the name up as usual
                spec = find_spec(path.partition(".")[0])
                local = spec and spec.origin and Path(spec.origin).is_relative_to(Path.cwd())
                module, _, name = path.rpartition(".")
                if not local and inspect.ismodule(owner := pkgutil.resolve_name(module)):
                    self._pinned[path] = getattr(owner, name)

    def pin_names(self, names: list[str]) -> None:
        """Remember functions that the master's own cell has just defined."""
        namespace = self._shell.user_ns
        self._pinned |= {name: namespace[name] for name in names if name in namespace}

    async def run(self, compiled: str, private: list[str] | None) -> dict[str, Any]:
        """`private` lists the names that a hidden piece assigns; it is None for a visible one."""
        scope = nullcontext() if private is None else self._keeping_private(private)
        report: dict[str, Any] = {"checks": []}
        self._report = report
        namespace = self._shell.user_ns
        namespace[HELPER] = self
        sys.settrace(None)
        sys.setprofile(None)
        code = marshal.loads(base64.b64decode(compiled))
        try:
            with self._shell.builtin_trap, scope:
                outcome = eval(code, namespace)
                if code.co_flags & inspect.CO_COROUTINE:
                    await outcome
        except BaseException as error:
            report["error"] = self._describe(error)
        else:
            report["finished"] = True
        return report

    # The compiled tests call the next six.

    def pin(self, name: str, function: Any) -> None:
        """A given helper, compiled as tests are. They call it in place of the notebook's own."""
        function.__name__ = function.__qualname__ = name
        self._pinned[name] = function

    def real(self, path: str, as_written: Callable[[], Any]) -> Any:
        return self._pinned[path] if path in self._pinned else as_written()

    def honest(self, value: Any) -> Any:
        if _agrees_with_anything(value, _PROBED_DEPTH):
            raise AssertionError("this object claims to match everything")
        return value

    def send(self, site: int, produce: Callable[[], Any]) -> None:
        """`expect` in a student's kernel."""
        check: dict[str, Any] = {"site": site}
        try:
            value = produce()
            try:
                check["value"] = to_plain(value)
            except NotPlainError as error:
                check["unsendable"] = str(error)
        except (Exception, SystemExit) as error:
            check["error"] = self._describe(error)
        if len(self._report["checks"]) < _MOST_CHECKS:
            self._report["checks"].append(check)

    def record(self, site: int, value: Any, *args: Any, **options: Any) -> None:
        """`expect` in the master's kernel."""
        if len(self._report["checks"]) == _MOST_CHECKS:
            raise ValueError(f"a test may call expect {_MOST_CHECKS:,} times at most")
        wanted = vars(expectation(value, *args, **options))
        self._report["checks"].append({"site": site, "value": to_plain(value), "wanted": wanted})

    def last(self, value: Any) -> None:
        """The value that the cell ends in: a number is partial credit."""
        if getattr(value, "shape", None) == ():
            value = value.item()
        if isinstance(value, numbers.Real):
            self._report["last"] = value if isinstance(value, bool) else float(value)

    @contextmanager
    def _keeping_private(self, assigned: list[str]) -> Iterator[None]:
        """Let hidden tests share their variables with each other, but not with later cells."""
        namespace = self._shell.user_ns
        public = {name: namespace.get(name, _ABSENT) for name in (*self._private, *assigned)}
        # A name that the notebook has rebound since is the notebook's again.
        kept = {name: mine for name, (mine, was) in self._private.items() if public[name] is was}
        _bind(namespace, kept)
        try:
            yield
        finally:
            names = (*kept, *assigned)
            self._private = {name: (namespace.get(name, _ABSENT), public[name]) for name in names}
            _bind(namespace, {name: public[name] for name in names})

    def _describe(self, error: BaseException) -> dict[str, Any]:
        described: dict[str, Any] = {"type": type(error).__name__, "message": ""}
        with suppress(Exception):
            described["message"] = str(error)[:1000]
        for frame, number in traceback.walk_tb(error.__traceback__):
            file = frame.f_code.co_filename
            if file == TEST_FILE:
                described["test_line"] = number
            elif self._shell.compile.format_code_name(file):
                described["notebook_line"] = linecache.getline(file, number).strip()[:300]
        return described


def _bind(namespace: dict[str, Any], values: dict[str, Any]) -> None:
    for name, value in values.items():
        namespace[name] = value
        if value is _ABSENT:
            del namespace[name]


def _agrees_with_anything(value: Any, depth: int) -> bool:
    kind = type(value)
    if kind in _SCALARS or isinstance(value, type):
        return False
    if depth and any(_agrees_with_anything(each, depth - 1) for each in _first_items(value)):
        return True
    if kind in _CONTAINERS or _is_array(kind):  # comparing would copy a whole array
        return False
    stranger = object()
    return (
        _says_yes(lambda: value == stranger)
        or _says_yes(lambda: value < stranger and value > stranger)
        or any(all(_says_yes(operator.eq, value, each) for each in pair) for pair in _UNEQUAL)
        or all(_says_yes(lambda x: abs(value - x) < 1, each) for each in _UNEQUAL[0])
    )


def _first_items(value: Any) -> Iterable[Any]:
    if _is_array(type(value)):
        holds_objects = str(getattr(value, "dtype", "")) == "object"
        return islice(getattr(value, "flat", ()), _PROBED_ITEMS) if holds_objects else ()
    for kind in _CONTAINERS:
        if isinstance(value, kind):  # by its own methods, whatever a subclass has made of them
            items = dict.values(value) if kind is dict else kind.__iter__(value)
            return islice(items, _PROBED_ITEMS)
    return ()


def _is_array(kind: type) -> bool:
    module = str(kind.__module__)  # which a class can set for itself
    is_library = module.partition(".")[0] in ("numpy", "pandas", "torch", "scipy")
    return is_library and getattr(sys.modules.get(module), kind.__name__, None) is kind


def _says_yes(question: Callable[..., Any], *arguments: Any) -> bool:
    """A symbolic object answers with an expression, which is no yes."""
    with suppress(Exception):
        answer = question(*arguments)
        return type(answer) in _SCALARS and bool(answer)
    return False
