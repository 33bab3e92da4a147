"""The builtins, library functions and given helpers that tests call, as the master meant them."""

import builtins
import inspect
import pkgutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any


class Pins:
    """Functions by their path, such as `builtins.abs`, or for a helper by its name."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._original = {f"builtins.{name}": value for name, value in vars(builtins).items()}
        self._hardened: dict[str, Any] = {}

    def pin_imports(self, paths: Sequence[str]) -> None:
        """Remember library functions as they are before any student code has run."""
        for path in paths:
            with suppress(Exception):  # then tests look the name up as usual
                spec = find_spec(path.partition(".")[0])
                local = spec and spec.origin and Path(spec.origin).is_relative_to(Path.cwd())
                module, _, name = path.rpartition(".")
                if not local and inspect.ismodule(owner := pkgutil.resolve_name(module)):
                    self._original[path] = getattr(owner, name)

    def pin_names(self, names: Sequence[str]) -> None:
        """Remember functions that the master's own cell has just defined."""
        self._original |= {name: self._namespace[name] for name in names if name in self._namespace}

    def pin_hardened(self, name: str, function: Any) -> None:
        """A given helper, compiled as tests are. They call it in place of the notebook's own."""
        if original := self._original.get(name):
            function.__name__ = function.__qualname__ = name
            function.__defaults__ = original.__defaults__  # shared, since they may be mutable
            function.__kwdefaults__ = original.__kwdefaults__
            self._hardened[name] = function

    @contextmanager
    def following_star_imports(self) -> Iterator[None]:
        """After the master's `from numpy import *`, `sum` means NumPy's."""
        before = {name: self._namespace.get(name) for name in vars(builtins)}
        yield
        for name, value in before.items():
            if self._namespace.get(name) is not value:
                self._original[f"builtins.{name}"] = self._namespace.get(name)

    def get(self, path: str, as_written: Callable[[], Any], *, hardened: bool) -> Any:
        """A hardened helper is slower, which a test that times it must not see."""
        if hardened and path in self._hardened:
            return self._hardened[path]
        return self._original[path] if path in self._original else as_written()

    def is_rebound(self, path: str, as_written: Callable[[], Any]) -> bool:
        """Whether the name now means something else, as under a mock."""
        try:
            return path in self._original and as_written() is not self._original[path]
        except (NameError, AttributeError):
            return True
