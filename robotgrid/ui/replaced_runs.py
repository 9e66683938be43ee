"""Runs that were replaced, kept in memory so that undo and redo can bring them back."""

from collections.abc import Callable
from typing import NamedTuple

MOST_BYTES = 500_000_000
FEWEST_KEPT = 5  # however large they are
USUAL_BYTES = 25_000_000  # assumed of a run that does not say


class ReplacedRun(NamedTuple):
    restore: Callable[[], None]  # puts the run back on screen
    steps: int = 0
    size: int = USUAL_BYTES  # in bytes


class UndoList:
    """Only lack of memory makes it forget a run, and then it forgets the shortest."""

    def __init__(self) -> None:
        self.earlier: list[ReplacedRun] = []  # undo brings back the last of these
        self.undone: list[ReplacedRun] = []  # and redo, the last of these

    def add(self, replaced: ReplacedRun) -> None:
        """Runs that were undone are not thrown away: they go behind the one just replaced."""
        self.earlier += [run for run in self.undone if run.steps]
        self.earlier.append(replaced)
        self.undone = []
        while len(self.earlier) > FEWEST_KEPT and self._size() > MOST_BYTES:
            all_but_the_latest = self.earlier[:-1]
            shortest = min(all_but_the_latest, key=lambda run: run.steps)
            self.earlier.remove(shortest)

    def clear(self) -> None:
        self.earlier = []
        self.undone = []

    def _size(self) -> int:
        return sum(run.size for run in self.earlier)
