"""One file for each algorithm. Whatever is put here is found, and needs naming nowhere else."""

import pkgutil
from importlib import import_module

from robotgrid.learning.algorithm import Algorithm


def _found() -> list[type[Algorithm]]:
    modules = [import_module(f"{__name__}.{file.name}") for file in pkgutil.iter_modules(__path__)]
    classes = {
        item for module in modules for item in vars(module).values() if isinstance(item, type)
    }
    named = [item for item in classes if issubclass(item, Algorithm) and item.name]
    return sorted(named, key=lambda item: (item.section, item.name))


ALGORITHMS = {algorithm.name: algorithm for algorithm in _found()}
