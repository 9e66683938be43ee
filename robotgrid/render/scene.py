"""What there is to draw. The board and the Q-table both read one Scene, so they always agree.

A Scene says where the robot is, what it has just done, and what is marked on the map. Its
ValueTable holds the numbers, and says how brightly each of them glows.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from robotgrid.formatting import abbreviated, fitted, without_leading_zero
from robotgrid.levels.level import Level
from robotgrid.mdp.episode import Move
from robotgrid.mdp.world import Flags, Floats, Ints, World
from robotgrid.render.colours import GLOWS, PenName
from robotgrid.training.greedy_policy import row_best

FEW_STATES = 4000  # up to here, the glow is scaled by every state; beyond, by a sample
MOST_MARKS = 3000  # a board draws no more moves of a route than this, or changed entries


class View(Enum):
    """Which numbers a ValueTable shows."""

    LEARNED = "learned values"
    OPTIMAL = "optimal values Q*"
    ERROR = "error against Q*"
    VISITS = "visit counts"


class ValueRows(NamedTuple):
    """Some rows of a ValueTable."""

    # By row and action:
    numbers: Floats  # minus infinity where the action is not allowed
    tried: Flags
    best: Flags

    # By row:
    summary: Floats  # the one number for the whole state
    is_wrong: Flags  # one of its best actions is not optimal


class GlowScale(NamedTuple):
    """How values turn into glow."""

    low: float  # the value that gets none
    high: float  # the value that gets all
    boost: float  # near 0 the scale is even; the larger this is, the brighter the low values are


@dataclass
class ValueTable:
    """The rows of a table that are on show: one for each place, with the map as it is in `state`.

    `q`, `visits` and `values` are given for all the world's states, and cut down to those rows.
    `optimal` and `is_wrong` are given with a row for each place.
    """

    world: World
    q: Floats
    visits: Ints | None = None  # None: every entry counts as tried
    view: View = View.LEARNED
    optimal: Floats | None = None  # the solution's Q-values
    is_wrong: Flags | None = None  # per entry: the solution says that the action is not optimal
    values: Floats | None = None  # of the states, where that is not their best Q-value
    is_ranked: bool = False  # glow goes by a value's rank, so that near values still differ
    is_precise: bool = False  # a small number drops its leading 0, to show one more digit
    state: int = 0

    def __post_init__(self) -> None:
        self._layer = self.world.layer_of(self.state)
        self.allowed = self.world.allowed[self._layer]
        self.q = self.q[self._layer]
        if self.visits is not None:
            self.visits = self.visits[self._layer]
        if self.values is not None:
            self.values = self.values[self._layer]

    @property
    def is_risky(self) -> Flags:
        return self.world.is_risky[self._layer]

    def read(self, rows: Ints) -> ValueRows:
        """What the current view shows for these places."""
        allowed = self.allowed[rows]
        q = self.q[rows]
        tried = allowed
        if self.view is View.OPTIMAL and self.optimal is not None:
            q = self.optimal[rows]
        elif self.visits is not None:
            tried = allowed & (self.visits[rows] > 0)

        numbers = q
        summary = row_best(q)
        best = allowed & (q == summary[:, None])
        if self.view is View.ERROR and self.optimal is not None:
            with np.errstate(invalid="ignore"):  # a forbidden action is minus infinity in both
                numbers = np.where(allowed, q - self.optimal[rows], -np.inf)
            summary = row_best(np.where(tried, abs(numbers), 0))
        elif self.view is View.VISITS and self.visits is not None:
            numbers = np.where(allowed, self.visits[rows], -np.inf)
            summary = self.visits[rows].sum(axis=1).astype(float)
        if self.values is not None:
            summary = self.values[rows]

        is_wrong = np.zeros(len(rows), bool)
        if self.is_wrong is not None and self.view is View.OPTIMAL:
            best = allowed & ~self.is_wrong[rows]  # equal but for rounding is a tie
        elif self.is_wrong is not None:
            is_visited = tried.any(axis=1)  # a state that was never visited is not a failure
            is_wrong |= is_visited & (best & self.is_wrong[rows]).any(axis=1)
        return ValueRows(numbers, tried, best, summary, is_wrong)

    def written(self, number: float, width: int, decimals: int = 2) -> str:
        """One of the table's numbers as text, in at most `width` characters."""
        if self.view is View.VISITS and (number < 1000 or width > 4):
            return abbreviated(number)[-width:]
        if self.is_precise and abs(number) < 1:
            text = without_leading_zero(fitted(number, width + 1, decimals=4))
            if len(text) <= width:
                return text
        return fitted(number, width, decimals)

    # How brightly a value glows

    def glow(self, values: Floats) -> Ints:
        """For each value, its glow: from 0 for none up to GLOWS."""
        if self.view is View.ERROR:
            values = abs(values)
        return np.searchsorted(self._thresholds, values)

    def glow_of(self, value: float) -> int:
        if self.view is View.ERROR:
            value = abs(value)
        return int(self._thresholds.searchsorted(value))

    @cached_property
    def _thresholds(self) -> Floats:
        """The values at which each further step of glow begins."""
        if self.is_ranked:
            return _thresholds_by_rank(row_best(self.q))
        low, high, boost = self._scale()
        # A value that is a share s of the way from low to high gets log(1 + boost × s) /
        # log(1 + boost) of the full glow. This is that formula, solved for s.
        glow_shares = (np.arange(GLOWS) + 0.5) / GLOWS
        value_shares = np.expm1(glow_shares * np.log1p(boost)) / boost
        span = high - low if high != low else 1
        return np.asarray(low + value_shares * span)

    def _scale(self) -> GlowScale:
        """Choose the scale that shows the most of what the table now holds.

        Where values spread back from a prize, such as the goal's reward, it runs from 0 up to that
        prize. Otherwise, as when every value is a cost, it spreads evenly over the values.
        """
        low, high = self._lowest_and_highest()
        if self.view in (View.ERROR, View.VISITS):
            return GlowScale(0, high, boost=30)

        prize = self.world.largest_reward
        starts_near_zero = -0.1 * prize < low < 0.5 * high
        is_early_in_learning = self.visits is not None and high < 0.5 * prize
        if prize > 0 and (starts_near_zero or is_early_in_learning):
            top = max(high, prize if self.world.has_goal else 0)
            # News of a prize arrives as a hundredth of it, or less, and should still be seen.
            has_faint_values = low < 0.2 * high
            return GlowScale(0, top, boost=150 if has_faint_values else 2)

        # The lowest value keeps a little glow, and values that are all high are all bright.
        span = max(1.1 * (high - low), 0.4 * high)
        return GlowScale(high - span, high, boost=0.01)

    def _lowest_and_highest(self) -> tuple[float, float]:
        """Of the visited states' summaries. A large table is only sampled."""
        stride = 1 + len(self.q) // FEW_STATES
        if stride % 2 == 0:  # an even stride could keep to the same few columns of a map
            stride += 1
        rows = self.read(np.arange(0, len(self.q), stride))
        known = rows.summary[rows.tried.any(axis=1) & np.isfinite(rows.summary)]
        if not known.size:
            return 0.0, 0.0
        return float(known.min()), float(known.max())


def _thresholds_by_rank(values: Floats) -> Floats:
    """Share the steps of glow out evenly among the different values, the highest getting all."""
    ranked = np.unique(values[np.isfinite(values)])
    if len(ranked) < 2:
        return np.full(GLOWS, -np.inf)
    return np.asarray(np.quantile(ranked, (np.arange(GLOWS) + 0.5) / GLOWS))


@dataclass
class Scene:
    """One moment of a level. Only `level` is needed; each other field adds something to it."""

    level: Level
    robot: int | None = None  # its state
    moves: Sequence[Move] = ()  # the latest last; those of earlier episodes may come first
    gone: Collection[int] = ()  # the cells of bonuses taken, which the robot's state does not say
    value_table: ValueTable | None = None
    updated: tuple[int, int] | None = None  # the entry whose update is on show
    # By entry: how far the last step changed its value.
    changes: dict[tuple[int, int], float] = field(default_factory=dict)
    selected: int | None = None  # a place
    selected_action: int | None = None
    route: Sequence[Move] = ()
    route_pen: PenName = "gold"
    cycle: Sequence[Move] = ()  # a loop, or a second route
    cycle_pen: PenName = "violet"
    pending_move: Move | None = None  # a move that is about to be made
    other_robots: Sequence[int] = ()  # the states of other robots, or of a ghost
    cleared: Collection[int] = ()  # cells whose parcel, flower or lightning a playback has taken
    signs: dict[int, str] = field(default_factory=dict)  # a letter or two, by cell
    seen: Collection[int] | None = None  # in fog, the only places shown
    costume: str = ""  # the name of a sprite to draw in place of the robot
    celebrates: bool = True  # reaching a goal is a success, and gets confetti
    shows_pay: bool = False  # what the last move's events paid is written beside the robot
    shows_numbers: bool = False  # each cell is large, and has its four Q-values written in it
    beat: object = None  # a board starts an animation when this changes, even if two moves match
    seconds: float = 0.0  # how long the last move's animation may take; 0 if there is no time

    def place_of(self, state: int) -> int:
        return self.level.world.place_of(state)

    @property
    def place_in_focus(self) -> int:
        """The selected place, or else where the last update was, or else where the robot is."""
        if self.selected is not None:
            return self.selected
        if self.updated:
            state, _ = self.updated
            return self.place_of(state)
        return self.place_of(self.robot or 0)

    @property
    def states(self) -> range:
        """Per place: the state that the robot would be in there, with the map as it is now."""
        world = self.level.world
        return range(len(world.states))[world.layer_of(self.robot or 0)]

    def state_in(self, with_memory: World) -> int:
        """The robot's state in the solution's world, which also knows the bonuses taken."""
        robot = self.robot or 0
        used = self.level.world.used_places(robot).union(self.gone)
        return with_memory.state_at(self.place_of(robot), used)

    @property
    def last(self) -> Move | None:
        return self.moves[-1] if self.moves else None

    @property
    def trail(self) -> Sequence[Move]:
        """The moves of the current episode."""
        if not self.moves:
            return ()
        episode_length = self.moves[-1].length
        return self.moves[-episode_length:]

    @property
    def gone_cells(self) -> set[int]:
        """The cells whose tile has been taken away, leaving floor."""
        return {*self.level.world.used_places(self.robot or 0), *self.gone, *self.cleared}

    def is_in_fog(self, cell: int) -> bool:
        return self.seen is not None and cell not in self.seen

    @property
    def focus(self) -> int:
        """The place that must stay in view."""
        if self.selected is not None:
            return self.place_of(self.selected)
        if self.robot is not None:
            return self.place_of(self.robot)
        return self.place_of(int(self.level.world.starts[0]))
