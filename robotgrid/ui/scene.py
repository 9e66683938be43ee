"""What there is to draw. The grid and the Q-table both read one Scene, so they always agree."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

import numpy as np

from robotgrid.learning.run import row_best
from robotgrid.text import abbreviated, fitted
from robotgrid.ui.palette import SHADES, Palette
from robotgrid.worlds.episode import Move
from robotgrid.worlds.level import Level
from robotgrid.worlds.world import Flags, Floats, Ints

FEW_STATES = 1000  # up to here colours are scaled to the whole table; beyond, to what is in view


class View(Enum):
    LEARNED = "learned values"
    OPTIMAL = "optimal values Q*"
    ERROR = "error against Q*"
    VISITS = "visit counts"


class Row(NamedTuple):
    """One state's line of a Sheet."""

    numbers: list[float]  # minus infinity where the action is not allowed
    tried: list[bool]
    best: list[bool]
    shades: list[int]
    summary: float  # the one number for the whole state
    shade: int
    is_wrong: bool


def shades(values: Floats, everything: Floats) -> Ints:
    """Place values from red to green. Zero is neutral, or the median if all share a sign."""
    known = everything[np.isfinite(everything)]
    if not known.size:
        return np.zeros(values.shape, int)
    low, high = known.min(), known.max()
    middle = 0.0 if low < 0 < high else np.sort(known)[len(known) // 2]
    gap = np.where(np.isfinite(values), values - middle, 0)
    # Round zero, one scale serves both sides, so that -1 is not as red as +100 is green.
    reach = np.where(gap > 0, high - middle, middle - low) if middle else max(high, -low)
    share = (abs(gap) / np.where(reach > 0, reach, 1)).clip(max=1) ** 0.6
    result: Ints = (np.sign(gap) * np.ceil(share * SHADES)).astype(int)
    return result


@dataclass
class Sheet:
    """A table of numbers, a row for each place, with the lightning as it is now."""

    q: Floats
    allowed: Flags
    visits: Ints | None = None  # None: every entry counts as tried
    view: View = View.LEARNED
    optimal: Floats | None = None
    is_wrong: Flags | None = None

    def _numbers(self, rows: Ints) -> tuple[Floats, Floats, Floats, Flags]:
        """Per entry: the number shown and the value ranked. Per state: the summary. And tried."""
        q, allowed = self.q[rows], self.allowed[rows]
        tried = allowed if self.visits is None else self.visits[rows] > 0
        if self.view is View.OPTIMAL and self.optimal is not None:
            q, tried = self.optimal[rows], allowed
        numbers = q
        if self.view is View.ERROR and self.optimal is not None:
            with np.errstate(invalid="ignore"):
                numbers = np.where(allowed, q - self.optimal[rows], -np.inf)
            return numbers, q, row_best(np.where(tried, abs(numbers), 0)), tried
        if self.view is View.VISITS and self.visits is not None:
            numbers = np.where(allowed, self.visits[rows], -np.inf)
            return numbers, q, self.visits[rows].sum(axis=1).astype(float), tried
        return numbers, q, row_best(q), tried

    def read(self, rows: Ints) -> list[Row]:
        numbers, q, summary, tried = self._numbers(rows)
        every, every_summary = numbers, summary
        if len(self.q) <= FEW_STATES:
            every, _, every_summary, _ = self._numbers(np.arange(len(self.q)))
        best, wrong = (q == row_best(q)[:, None]) & self.allowed[rows], np.zeros(len(rows), bool)
        if self.is_wrong is not None and self.view is View.OPTIMAL:
            best = ~self.is_wrong[rows] & self.allowed[rows]  # equal but for rounding is a tie
        elif self.is_wrong is not None:  # a state that was never visited is not a failure
            wrong |= tried.any(axis=1) & (best & self.is_wrong[rows]).any(axis=1)
        entry_shades = np.where(tried, self._shades(numbers, every), 0)
        state_shades = np.where(tried.any(axis=1), self._shades(summary, every_summary), 0)
        columns = numbers, tried, best, entry_shades, summary, state_shades, wrong
        return list(map(Row, *(column.tolist() for column in columns)))

    def _shades(self, values: Floats, everything: Floats) -> Ints:
        if self.view in (View.LEARNED, View.OPTIMAL):
            return shades(values, everything)
        size, most = (
            abs(np.nan_to_num(values, neginf=0)),
            abs(np.nan_to_num(everything, neginf=0)).max(),
        )
        if self.view is View.VISITS:
            return np.asarray(np.ceil(SHADES * np.log1p(size) / np.log1p(most or 1)), int)
        return np.asarray(-np.rint(SHADES * np.sqrt(size / (most or 1))), int)

    def paper(self, colours: Palette, shade: int) -> str:
        return (colours.busy if self.view is View.VISITS else colours.heat)[shade]

    def written(self, number: float, width: int, decimals: int = 2) -> str:
        if self.view is View.VISITS:
            return (
                abbreviated(number)[-width:]
                if number < 1000 or width > 4
                else fitted(number, width)
            )
        return fitted(number, width, decimals)


@dataclass
class Scene:
    level: Level
    robot: int | None = None  # a state
    moves: Sequence[Move] = ()  # the latest last; those of earlier episodes may come first
    gone: Collection[int] = ()  # bonuses taken
    sheet: Sheet | None = None
    updated: tuple[int, int] | None = None  # the state and action whose update is on show
    changes: dict[tuple[int, int], float] = field(default_factory=dict)  # all that the step moved
    selected: int | None = None  # a place
    selected_action: int | None = None
    route: Sequence[Move] = ()
    cycle: Sequence[Move] = ()
    ghost: int | None = None
    seen: Collection[int] | None = None  # in fog, the only places shown

    @property
    def layer(self) -> int:
        """With `memory`, the bit mask of the lightning that the robot knows is gone."""
        return (self.robot or 0) // self.level.places

    @property
    def last(self) -> Move | None:
        return self.moves[-1] if self.moves else None

    @property
    def trail(self) -> Sequence[Move]:
        """The moves of the current episode."""
        return self.moves[-self.moves[-1].length :] if self.moves else ()
