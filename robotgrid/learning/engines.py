"""Running the driver as plain Python, which reads lists far faster than it reads arrays."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from robotgrid.learning.dice import Dice
from robotgrid.learning.driver import Books, Progress, Until, drive
from robotgrid.worlds.world import World

FEW_ENTRIES = 3000  # up to here, turning a whole table into lists and back can be worth it


class Engine(NamedTuple):
    drive: Callable[[Progress, Until], Progress]
    copy_of: Callable[[str], Any]  # one of the learner's tables as it is now, perhaps flattened


class Rows(dict[int, Any]):
    """A table whose rows become lists as they are asked for, so its size costs nothing."""

    def __init__(self, table: np.ndarray) -> None:
        self.table = table

    def __missing__(self, state: int) -> Any:
        row = self[state] = self.table[state].tolist()
        return row

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))


def tables_of(learner: Any) -> dict[str, np.ndarray]:
    return {n: t for n, t in vars(learner).items() if isinstance(t, np.ndarray) and t.ndim == 2}


def _write_back(table: np.ndarray, rows: Any) -> None:
    if table.flags.writeable and isinstance(rows, list):
        table[:] = rows
    elif table.flags.writeable and rows.keys():
        table[list(rows.keys())] = list(rows.values())


@contextmanager
def interpreted(
    world: World,
    learner: Any,
    books: Books,
    is_brief: bool = False,
    as_rows: Callable[[str, np.ndarray], Rows] | None = None,
) -> Iterator[Engine]:
    tables, dice = tables_of(learner), Dice(learner.rolls)
    for name, table in tables.items():
        if as_rows:
            setattr(learner, name, as_rows(name, table))
        else:
            is_listed = table.size <= FEW_ENTRIES and not is_brief
            setattr(learner, name, table.tolist() if is_listed else Rows(table))
    learner.random = dice.random

    def copy_of(name: str) -> Any:
        if isinstance(rows := getattr(learner, name), list):
            return list(chain.from_iterable(rows))
        _write_back(tables[name], rows)
        return tables[name].copy()

    try:
        yield Engine(lambda at, until: drive(world.rules, learner, books, at, until), copy_of)
    finally:
        learner.random, learner.rolls = None, dice.position
        for name, table in tables.items():
            rows = getattr(learner, name)
            setattr(learner, name, table)
            _write_back(table, rows)
