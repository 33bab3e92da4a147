"""The same random numbers on every run, whenever a library comes to be imported.

Some libraries draw numbers as they load. A warm kernel has loaded them before it is seeded and a
cold one has not, so such draws are undone.
"""

import random
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

_entropy = random.Random()


@dataclass(frozen=True)
class _Generator:
    """How to handle the random state of a module."""

    seed: Callable[[Any, int], object]
    save: Callable[[Any], Any]
    restore: Callable[[Any, Any], object]


def _seed_numpy(module: Any, seed: int) -> None:
    module.seed(seed)
    _entropy.seed(seed)
    module.bit_generator.randbits = _entropy.getrandbits  # what `default_rng()` starts from


def _restore_numpy(module: Any, state: Any) -> None:
    module.set_state(state[0])
    _entropy.setstate(state[1])


_GENERATORS = {
    "random": _Generator(
        lambda module, seed: module.seed(seed),
        lambda module: module.getstate(),
        lambda module, state: module.setstate(state),
    ),
    "numpy.random": _Generator(
        _seed_numpy,
        lambda module: (module.get_state(legacy=False), _entropy.getstate()),
        _restore_numpy,
    ),
    "torch": _Generator(
        lambda module, seed: module.manual_seed(seed),
        lambda module: module.get_rng_state(),
        lambda module, state: module.set_rng_state(state),
    ),
}


def seed_everything(seed: int) -> None:
    for module, generator in _loaded().items():
        generator.seed(module, seed)
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _SteadyImports(seed, Path.cwd()))


def _loaded() -> dict[ModuleType, _Generator]:
    modules = {sys.modules.get(name): generator for name, generator in _GENERATORS.items()}
    # A file of the student's may go by a library's name.
    return {m: g for m, g in modules.items() if m and hasattr(m, "seed")}


class _SteadyImports:
    """Importing a library seeds the generators that it brings, and moves no other."""

    def __init__(self, seed: int, work: Path) -> None:
        self._seed, self._work = seed, work
        self._importing = False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = None if self._importing else PathFinder.find_spec(name, path, target)
        loader: Any = spec and spec.loader
        # A module in the working folder is never preloaded, and may well mean to set a seed.
        if not isinstance(loader, SourceFileLoader) or Path(loader.path).is_relative_to(self._work):
            return spec

        def load(module: ModuleType) -> None:
            del vars(loader)["exec_module"]
            with self._steady():
                loader.exec_module(module)

        vars(loader)["exec_module"] = load
        return spec

    @contextmanager
    def _steady(self) -> Iterator[None]:
        states = {module: generator.save(module) for module, generator in _loaded().items()}
        self._importing = True
        try:
            yield
        finally:
            for module, generator in _loaded().items():
                if module in states:
                    generator.restore(module, states[module])
                else:
                    generator.seed(module, self._seed)
            self._importing = False
