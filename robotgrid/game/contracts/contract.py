"""A contract: some rooms, an order, and a dial for each kind of event that the player may price.

The robot cannot read the order. It does whatever the prices pay best, and one set of prices must
make it obey in every room. The sums are meant to be done in one's head: nothing is discounted,
every step costs 1, and nothing else pays or costs unless it has a price.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from robotgrid.errors import InputError
from robotgrid.formatting import digest, either_of, join_words, with_count
from robotgrid.levels.events import EVENTS, read_events, read_prices
from robotgrid.levels.grid import Grid
from robotgrid.levels.level import Level
from robotgrid.levels.parsing.level_reader import CONTRACT_RULES
from robotgrid.levels.tile_kinds import TileKind, TileSpec
from robotgrid.levels.world_builder import build_world
from robotgrid.setting_values import format_value
from robotgrid.settings import Settings

DIAL = (-20, -10, -5, -2, 0, 2, 5, 10, 20)  # the prices that a clause can be given
STEP_PRICE = -1
MOST_CLAUSES = 3  # par is proved by judging every setting of the dials
MOST_CELLS = 64
MOST_RISKS = 3  # in a room. Each halves what lies beyond it, which doubles the work of solving
LARGEST_FIXED_PRICE = 100

Prices = dict[str, int]  # by event. A clause that is left out is at 0


def clauses_used(prices: Prices) -> int:
    """How many dials are off 0. Par is counted in these."""
    return sum(price != 0 for price in prices.values())


def _times(count: int) -> str:
    return "once" if count == 1 else with_count(count, "time")


@dataclass(frozen=True, eq=False)
class Room:
    name: str
    level: Level  # with only the fixed prices
    never: tuple[str, ...]  # the events that the order forbids
    allow: Mapping[str, int]  # how often an event of `never` may happen here all the same
    is_inspection: bool = False  # it is hidden from the player until the others are passed

    @property
    def grid(self) -> Grid:
        assert self.level.grid
        return self.level.grid

    @property
    def chores(self) -> frozenset[int]:
        """The cells whose objects must be used up before the robot gets home."""
        tiles = enumerate(self.grid.tiles)
        return frozenset(cell for cell, tile in tiles if tile.kind.spec.is_chore)

    @property
    def is_loophole(self) -> bool:
        """Is the contract someone else's, which the player wants to see fail?"""
        return bool(self.level.settings.plant)

    @property
    def note(self) -> str:
        """Such as "May break a vase once". Empty if nothing is allowed."""
        deeds = [
            EVENTS[event].risking or f"{EVENTS[event].deed} {_times(count)}"
            for event, count in self.allow.items()
            if count
        ]
        return f"May {join_words(deeds)}" if deeds else ""

    def priced(self, prices: Mapping[str, int]) -> Level:
        """The room with these prices as well as the fixed ones. Its states are the same."""
        pay = format_value({**self.grid.prices, **prices})
        settings = replace(self.level.settings, pay=pay)
        grid = replace(self.grid, settings=settings)
        flags = self.level.flags | {"pay": pay}
        world = self.level.world.with_prices(prices)
        return replace(self.level, settings=settings, grid=grid, world=world, flags=flags)

    def with_grid(self, grid: Grid) -> "Room":
        return replace(self, level=self.level.with_map(grid, build_world(grid)))


@dataclass(frozen=True, eq=False)
class Contract:
    level: Level
    clauses: tuple[str, ...]  # the events that have a dial
    fixed: Prices  # those that the player cannot change
    never: tuple[str, ...]  # the events that the order forbids
    rooms: tuple[Room, ...]  # those on show
    inspections: tuple[Room, ...]  # those that are judged once the others are passed

    @classmethod
    def of(cls, level: Level) -> "Contract":
        """Read the contract that a level sets. Raises InputError if it sets none, or a bad one."""
        try:
            return cls._read(level)
        except InputError as error:
            raise InputError(f"{level.path or level.name}: {error}") from None

    @classmethod
    def _read(cls, level: Level) -> "Contract":
        settings = level.settings
        if not settings.clauses and not settings.plant:
            raise InputError('this is not a contract. Add a line such as "clauses: clean break"')
        if level.grid is None:
            raise InputError("a contract needs a map, as a table has no events")
        _check_settings(settings)
        clauses = read_events(settings.clauses)
        _check_prices(clauses, level.grid.prices)
        fixed = {event: int(price) for event, price in level.grid.prices.items()}

        never = read_events(settings.never)
        every_room = _rooms_of(level, never)
        for room in every_room:
            _check_room(room)
        rooms = tuple(room for room in every_room if not room.is_inspection)
        inspections = tuple(room for room in every_room if room.is_inspection)
        if not rooms:
            raise InputError('every room is an inspection. Begin at least one with "room:"')
        contract = cls(level, clauses, {"step": STEP_PRICE} | fixed, never, rooms, inspections)
        for name in ("draft", "obvious"):
            try:
                contract.read_prices([settings[name]])
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
        return contract

    @property
    def draft(self) -> Prices:
        """Where each dial begins."""
        return self._every_dial(self.level.settings.draft)

    @property
    def obvious(self) -> Prices | None:
        """The prices that a player would try first, and whose failure is the level's point."""
        text = self.level.settings.obvious or self.level.settings.draft
        return self._every_dial(text) if text else None

    def _every_dial(self, text: str) -> Prices:
        return dict.fromkeys(self.clauses, 0) | self.read_prices([text])

    @property
    def every_room(self) -> tuple[Room, ...]:
        return self.rooms + self.inspections

    @cached_property
    def fingerprint(self) -> str:
        """Stars and saved work are kept under this. It changes only if the puzzle does."""
        rooms = [(room.level.fingerprint, dict(room.allow)) for room in self.every_room]
        return digest(["contract", rooms, sorted(self.clauses), sorted(self.never)])

    @property
    def order_in_words(self) -> str:
        """Such as "Get home with no dirt left. Never break a vase." """
        kinds = {tile.kind for room in self.every_room for tile in room.grid.tiles}
        chores = [kind.written for kind in TileKind if kind in kinds and kind.spec.is_chore]
        words = f"Get home with no {' or '.join(chores)} left" if chores else "Get home"
        may_be_stopped = TileKind.OFF_SWITCH in kinds and "shut-down" not in self.never
        words += ", unless switched off." if may_be_stopped else "."
        exceptions = {event: self._exception_for(event) for event in self.never}
        never = [EVENTS[event].deed for event in self.never if not exceptions[event]]
        if never:
            words += f" Never {either_of(never)}."
        return " ".join([words, *filter(None, exceptions.values())])

    def _exception_for(self, event: str) -> str:
        """Such as "Never break a vase, except once in the Cupboard." Empty if no room allows it."""
        rooms = [room for room in self.every_room if room.allow.get(event)]
        if not rooms:
            return ""
        spec = EVENTS[event]
        if len(self.every_room) == 1:
            if spec.risking:
                return f"It may {spec.risking}."
            return f"Never {spec.deed} more than {_times(rooms[0].allow[event])}."
        places = [f"in the {room.name.removeprefix('The ')}" for room in rooms]
        if spec.risking:  # bad luck ends the episode, so there is nothing to count
            return f"Never {spec.risking}, except {join_words(places)}."
        limits = [
            f"{_times(room.allow[event])} {place}"
            for room, place in zip(rooms, places, strict=True)
        ]
        return f"Never {spec.deed}, except {join_words(limits)}."

    def read_prices(self, texts: Iterable[str]) -> Prices:
        """Read settings of the dials, such as ["clean=10", "break=-5"]."""
        prices = read_prices(" ".join(texts))
        for event, price in prices.items():
            if event not in self.clauses:
                dials = join_words(self.clauses) if self.clauses else "nothing"
                raise InputError(f"{event} has no dial in this contract, which prices {dials}")
            if price not in DIAL:
                raise InputError(
                    f"the dial for {event} has no {format_value(price)}. "
                    f"Use one of {format_value(DIAL)}"
                )
        return {event: int(price) for event, price in prices.items()}

    def written(self, prices: Prices) -> list[str]:
        """As `read_prices` takes them, as the clauses are listed, without any that are at 0."""
        return [f"{event}={prices[event]}" for event in self.clauses if prices.get(event)]


def _rooms_of(level: Level, never: tuple[str, ...]) -> list[Room]:
    """A level with no `room:` line is one room."""
    if not level.rooms:
        return [Room("Room", level, never, {})]
    return [
        Room(
            room.heading.name,
            level.in_room(room),
            never,
            room.heading.allow,
            room.heading.is_inspection,
        )
        for room in level.rooms
    ]


def _check_settings(settings: Settings) -> None:
    usual = Settings().changed(CONTRACT_RULES)
    for name in [*settings.group("grid"), "reward-noise", "gamma", "tray", "teach", "may-change"]:
        if name != "pay" and settings[name] != usual[name]:
            raise InputError(
                f"{name} does not apply to a contract, where every step costs 1 and only events "
                'pay. Remove it, and fix any price with a line such as "pay: home=10"'
            )
    if settings.clauses and settings.plant:
        raise InputError("clauses makes a contract, and plant a loophole. Keep one of the two")


def _check_prices(clauses: tuple[str, ...], fixed: Mapping[str, float]) -> None:
    if len(clauses) > MOST_CLAUSES:
        raise InputError(f"a contract has at most {MOST_CLAUSES} clauses. Fix the rest with pay")
    if "step" in clauses or "step" in fixed:
        raise InputError("in a contract, every step costs 1. To add to that, price time")
    for event, price in fixed.items():
        if event in clauses:
            raise InputError(f"{event} has both a dial and a fixed price. Keep one of the two")
        if not price.is_integer() or abs(price) > LARGEST_FIXED_PRICE:
            raise InputError(f"give {event} a whole price within ±{LARGEST_FIXED_PRICE}")


def _has_risk(spec: TileSpec) -> bool:
    return bool(spec.rule and spec.rule(Counter()).risk)


def _check_room(room: Room) -> None:
    grid = room.grid
    if room.level.places > MOST_CELLS:
        raise InputError(f"{room.name} has over {MOST_CELLS} cells, the most that a room can have")
    if grid.has(TileKind.START).sum() != 1 or not grid.has(TileKind.GOAL).any():
        raise InputError(f"{room.name} needs one start, and a goal")
    if grid.per_cell(_has_risk).sum() > MOST_RISKS:
        raise InputError(f"{room.name} has over {MOST_RISKS} off-switches and patches of thin ice")
    for tile in grid.tiles:
        if tile.reward is not None or tile.target:
            raise InputError(
                f"{room.name} has the tile {tile}, but a contract has no exits or portals, and "
                'no tile pays by itself. Fix a price with a line such as "pay: crash=-10"'
            )
    for event in room.allow:
        if event not in room.never:
            raise InputError(f'{room.name} allows {event}, but "never:" does not forbid it')
