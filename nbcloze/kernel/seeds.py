"""The same random numbers on every run, whenever a library comes to be imported."""

import random
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any


def _seed_numpy(module: Any, seed: int) -> None:
    module.seed(seed)
    # `default_rng()` draws its entropy through this name.
    module.bit_generator.randbits = random.Random(seed).getrandbits


def _seed_torch(module: Any, seed: int) -> None:
    module.manual_seed(seed)


_SEEDERS = {"numpy.random": _seed_numpy, "torch": _seed_torch}


def seed_everything(seed: int) -> None:
    random.seed(seed)
    for name, seeder in _SEEDERS.items():
        if name in sys.modules:
            seeder(sys.modules[name], seed)
    sys.meta_path.insert(0, _SeedOnImport(seed))


class _SeedOnImport:
    def __init__(self, seed: int) -> None:
        self.seed = seed

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _SEEDERS or not (spec := PathFinder.find_spec(name, path)):
            return None
        loader: Any = spec.loader
        load = loader.exec_module

        def load_and_seed(module: ModuleType) -> None:
            load(module)
            _SEEDERS[name](module, self.seed)

        loader.exec_module = load_and_seed
        return spec
