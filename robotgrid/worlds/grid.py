"""The rules of a grid: turning tiles, slip and wind into a World."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from robotgrid.errors import InputError
from robotgrid.settings import Settings
from robotgrid.worlds.kinds import Kind, Spec
from robotgrid.worlds.rules import NO_BONUS
from robotgrid.worlds.tiles import Legend, Tile
from robotgrid.worlds.world import ENDINGS, Event, Flags, Floats, Ints, World, offsets

ACTIONS = ("up", "down", "left", "right")
UP, DOWN, LEFT, RIGHT = range(4)
SIDEWAYS = np.array([[LEFT, RIGHT], [LEFT, RIGHT], [UP, DOWN], [UP, DOWN]], np.int8)
NO_STANDING = (*ENDINGS, Event.CLIFF)
MOST_OUTCOMES = 20_000_000


@dataclass(frozen=True, eq=False)
class Grid:
    """A map's geometry. Cell `row * columns + column` is also that state of the World."""

    symbols: list[list[str]]
    legend: Legend
    settings: Settings

    @property
    def rows(self) -> int:
        return len(self.symbols)

    @property
    def columns(self) -> int:
        return len(self.symbols[0])

    @property
    def is_wide(self) -> bool:
        """Would it be drawn larger above other panels than beside them?"""
        return self.columns >= 2.5 * self.rows

    @cached_property
    def tiles(self) -> list[Tile]:
        meaning = {symbol: self.legend[symbol] for symbol in set().union(*self.symbols)}
        return [meaning[symbol] for row in self.symbols for symbol in row]

    @cached_property
    def kinds(self) -> Ints:
        """Per cell: its kind's place in `Kind`."""
        place = {kind.name: number for number, kind in enumerate(Kind)}
        meaning = {s: place[self.legend[s].kind.name] for s in set().union(*self.symbols)}
        return np.array([meaning[symbol] for row in self.symbols for symbol in row], np.int8)

    def declared(self, fact: Callable[[Spec], object]) -> np.ndarray:
        """Per cell: something that its kind declares."""
        return np.asarray(np.array([fact(kind.spec) for kind in Kind])[self.kinds])

    def has(self, kind: Kind) -> Flags:
        is_kind: Flags = self.kinds == list(Kind).index(kind)
        return is_kind

    @cached_property
    def rewards(self) -> Floats:
        """Per cell: what its tile pays."""
        usual = self.declared(
            lambda spec: self.settings[spec.reward] if isinstance(spec.reward, str) else spec.reward
        )
        own = np.array([tile.reward for tile in self.tiles], float)  # None becomes NaN
        return np.where(np.isnan(own), usual, own)

    @cached_property
    def portals(self) -> dict[int, int]:
        """Where each leads."""
        targets = {
            int(at): self.tiles[at].target or (0, 0) for at in np.flatnonzero(self.has(Kind.PORTAL))
        }
        return {at: row * self.columns + column for at, (row, column) in targets.items()}

    @cached_property
    def bonus_cells(self) -> Ints:
        """The cell of each lightning that gets used up."""
        return np.flatnonzero((self.has(Kind.LIGHTNING)) & (not self.settings.recharge))

    @cached_property
    def events(self) -> Ints:
        """Per cell: what entering it means."""
        events = self.declared(lambda spec: spec.event).astype(np.int8)
        if self.settings.recharge:
            events[self.has(Kind.LIGHTNING)] = Event.LIGHTNING
        exits = self.has(Kind.EXIT)
        if exits.any():
            # An exit that pays is a goal. If nothing else is, the least costly exit is.
            is_goal = self.rewards > 0
            if not (exits & is_goal).any() and Event.GOAL not in events:
                is_goal = self.rewards == self.rewards[exits].max()
            events[exits] = np.where(is_goal[exits], Event.GOAL, Event.MINE)
        return events

    def with_tiles(self, tiles: Mapping[int, Tile]) -> "Grid":
        """The same map, with other tiles in some cells."""
        symbols = np.array(self.symbols, object)
        symbols.flat[list(tiles)] = [f" {tile}" for tile in tiles.values()]  # no user's has a space
        legend = Legend(self.legend.own | {f" {tile}": tile for tile in tiles.values()})
        return Grid(symbols.tolist(), legend, self.settings)

    def beside(self, cell: int, direction: int) -> list[int]:
        """The cell next to this one, or none at the edge."""
        row, column = divmod(cell, self.columns)
        row += (direction == DOWN) - (direction == UP)
        column += (direction == RIGHT) - (direction == LEFT)
        inside = 0 <= row < self.rows and 0 <= column < self.columns
        return [row * self.columns + column] if inside else []


def _neighbours(grid: Grid) -> Ints:
    """Per cell and direction: the cell next to it, or -1 beyond the edge."""
    cells = np.arange(grid.rows * grid.columns, dtype=np.int32).reshape(grid.rows, grid.columns)
    framed = np.pad(cells, 1, constant_values=-1)
    sides = framed[:-2, 1:-1], framed[2:, 1:-1], framed[1:-1, :-2], framed[1:-1, 2:]
    return np.stack(sides, axis=-1).reshape(-1, 4)


def _moves(grid: Grid) -> tuple[Ints, Floats, Ints, Ints]:
    """Per cell and direction, after any slip: the landing cell, reward, event and bonus."""
    here = np.arange(len(grid.kinds), dtype=np.int32)[:, None]
    ahead = _neighbours(grid)
    is_wall = (ahead >= 0) & grid.declared(lambda spec: spec.blocks)[ahead]
    blocked = (ahead < 0) | is_wall
    stepped = np.where(blocked, here, ahead)

    landing = stepped.copy()
    push = np.tile(grid.settings.wind or np.zeros(grid.columns, int), grid.rows)
    for gust in range(min(int(abs(push).max()), grid.rows)):
        for direction, blown in ((UP, push > gust), (DOWN, push < -gust)):
            landing[blown] = stepped[landing[blown], direction]

    bumped = blocked & (landing == here)
    bump_reward = np.where(is_wall, grid.rewards[ahead], grid.settings.bump_reward)
    entry_reward = grid.rewards.copy()
    entry_reward[grid.bonus_cells] = grid.settings.step_reward  # once the lightning is gone
    entry_reward[grid.has(Kind.PORTAL)] = grid.settings.step_reward  # it pays on leaving
    bonus_at = np.full(len(grid.kinds), NO_BONUS, np.int32)
    bonus_at[grid.bonus_cells] = np.arange(len(grid.bonus_cells))

    reward = np.where(bumped, bump_reward, entry_reward[landing])
    event = np.where(bumped, np.int8(Event.BUMP), grid.events[landing])
    bonus = np.where(bumped, NO_BONUS, bonus_at[landing])
    for cell, target in grid.portals.items():
        landing[cell], reward[cell], bonus[cell] = target, grid.rewards[cell], NO_BONUS
        event[cell] = grid.events[target] if grid.events[target] in NO_STANDING else Event.PORTAL
    return landing, reward, event, bonus


@lru_cache(maxsize=2)
def _names(rows: int, columns: int) -> list[str]:
    return [f"{row},{column}" for row in range(rows) for column in range(columns)]


def grid_world(grid: Grid) -> World:
    landing, reward, event, bonus = _moves(grid)
    cells, slip = len(grid.kinds), grid.settings.slip

    # Each action has three candidate outcomes: straight on, and a slip to either side.
    directions = np.column_stack([np.arange(4, dtype=np.int8), SIDEWAYS])
    chance = np.tile([1 - slip, slip / 2, slip / 2], (cells, 4, 1))
    chance[grid.has(Kind.PORTAL)] = (1, 0, 0)
    chance[grid.declared(lambda spec: spec.blocks) | np.isin(grid.events, NO_STANDING)] = (
        0  # nobody stands there
    )
    possible = np.flatnonzero(chance).astype(np.int32)
    entry, probability = possible // 3, chance.ravel()[possible]
    went = directions.ravel()[possible % 12]
    move = entry // 4 * 4 + went

    # A fall from a cliff splits into one outcome for each start.
    starts = np.flatnonzero(grid.has(Kind.START)).astype(np.int32)
    next_state, fell = landing.ravel()[move], event.ravel()[move] == Event.CLIFF
    if fell.any():
        copies = np.where(fell, len(starts), 1)
        if copies.sum() > MOST_OUTCOMES:
            raise InputError(
                "too many cliffs and starts together, as each fall may lead to any start"
            )
        columns = entry, probability / copies, went, move, next_state, fell
        entry, probability, went, move, next_state, fell = (c.repeat(copies) for c in columns)
        next_state[fell] = np.tile(starts, np.count_nonzero(fell) // len(starts))

    return World(
        states=_names(grid.rows, grid.columns),
        actions=ACTIONS,
        first=offsets(np.bincount(entry, minlength=cells * 4)),
        next_state=next_state,
        probability=probability,
        reward=reward.ravel()[move],
        event=event.ravel()[move],
        went=went,
        bonus=bonus.ravel()[move],
        bonus_reward=grid.rewards[grid.bonus_cells],
        starts=starts,
        start_probability=np.full(len(starts), 1 / len(starts)),
    )
