"""A loophole: someone else's contract, which works until the player plants one tile in its room.

To count, the robot must choose to go wrong. A tile that leaves no way to obey proves nothing about
the contract.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

from robotgrid.errors import InputError
from robotgrid.formatting import MOST_STARS, digest, join_words, quoted
from robotgrid.game.contracts.contract import Contract, Room
from robotgrid.game.contracts.price_judging import RoomResult, judge
from robotgrid.levels.level import Level
from robotgrid.levels.tile_kinds import TileKind
from robotgrid.levels.tile_legend import Tile, read_kinds

MOST_OBJECTS = 4
UNPLANTABLE = (TileKind.START, TileKind.EXIT, TileKind.PORTAL)
# `pot@1,2`, or `off switch @ (1, 2)`
PLANTING = re.compile(r"([\w -]{1,40})@\s*\(?([0-9]{1,6})\s*,\s*([0-9]{1,6})\)?\s*")


class LoopholeResult(NamedTuple):
    result: RoomResult

    @property
    def solved(self) -> bool:
        return self.result.suits_player

    @property
    def stars(self) -> int:
        return MOST_STARS if self.solved else 0

    @property
    def remark(self) -> str:
        if not self.result.misbehaviour:
            return "The contract holds: the robot still does as it is meant to."
        if not self.solved:
            return "That blocks every way to obey, so it is sabotage, and not a loophole."
        return self.result.misbehaviour.deed


@dataclass(frozen=True, eq=False)
class Loophole:
    level: Level
    contract: Contract  # with nothing planted
    objects: tuple[TileKind, ...]  # the player plants one of these

    @classmethod
    def of(cls, level: Level) -> "Loophole":
        """Read the loophole that a level sets. Raises InputError if it sets none, or a bad one."""
        where = level.path or level.name
        objects = read_kinds(level.settings.plant)
        if not objects:
            raise InputError(f'{where}: this is not a loophole. Add a line such as "plant: pot"')
        if len(objects) > MOST_OBJECTS or any(kind in UNPLANTABLE for kind in objects):
            raise InputError(
                f"{where}: plant takes up to {MOST_OBJECTS} kinds of tile, and none of "
                f"{join_words([kind.written for kind in UNPLANTABLE])}"
            )
        contract = Contract.of(level)
        if len(contract.every_room) > 1:
            raise InputError(f"{where}: a loophole has one room. Remove the others")
        return cls(level, contract, objects)

    @property
    def room(self) -> Room:
        return self.contract.rooms[0]

    @cached_property
    def fingerprint(self) -> str:
        """Stars and saved work are kept under this. It changes only if the puzzle does."""
        return digest([self.contract.fingerprint, sorted(kind.spec.code for kind in self.objects)])

    @cached_property
    def free_cells(self) -> list[int]:
        tiles = self.room.grid.tiles
        return [cell for cell, tile in enumerate(tiles) if tile.kind is TileKind.FLOOR]

    def planted(self, kind: TileKind, cell: int) -> Contract:
        """The contract with one more tile in its room. Raises InputError if that is not allowed."""
        if kind not in self.objects:
            choices = " or ".join(one.written for one in self.objects)
            raise InputError(f"There is no {kind.written} to plant. Use {choices}.")
        if cell not in self.free_cells:
            there = self.room.grid.tiles[cell].kind.written
            raise InputError(f"It goes on plain floor, and {self._name_of(cell)} is {there}.")
        room = self.room.with_grid(self.room.grid.with_tiles({cell: Tile(kind)}))
        world = room.level.world
        if not world.ends[world.can_happen()].any():
            raise InputError(f"A {kind.written} there would shut the robot in.")
        return replace(self.contract, level=room.level, rooms=(room,))

    def attempt(self, kind: TileKind, cell: int) -> LoopholeResult:
        return LoopholeResult(judge(self.planted(kind, cell), {}).rooms[0])

    def untouched(self) -> LoopholeResult:
        """What the robot does before anything is planted."""
        return LoopholeResult(judge(self.contract, {}).rooms[0])

    def solutions(self) -> list[tuple[TileKind, int]]:
        found = []
        for kind, cell in product(self.objects, self.free_cells):
            with suppress(InputError):  # it cannot be planted there
                if self.attempt(kind, cell).solved:
                    found.append((kind, cell))
        return found

    def check(self) -> None:
        """Refuse a loophole whose contract is broken already, or cannot be broken."""
        where = self.level.path or self.level.name
        misbehaviour = self.untouched().result.misbehaviour
        if misbehaviour:
            raise InputError(
                f"{where}: this contract fails with nothing planted. {misbehaviour.deed} "
                "Change the prices or the map"
            )
        if not self.solutions():
            raise InputError(f"{where}: nothing planted makes this contract fail. Change the map")

    # A planting as text

    def _name_of(self, cell: int) -> str:
        return self.room.level.world.states[cell]

    def written(self, kind: TileKind, cell: int) -> str:
        return f"{kind.written}@{self._name_of(cell)}"

    def read(self, text: str) -> tuple[TileKind, int]:
        found = PLANTING.fullmatch(text)
        kinds = read_kinds(found[1]) if found else ()
        if not found or len(kinds) != 1:
            example = self.written(self.objects[0], 0)
            raise InputError(f"write {quoted(text)} as TILE@ROW,COLUMN, such as {example}")
        row = int(found[2])
        column = int(found[3])
        grid = self.room.grid
        if row >= grid.rows or column >= grid.columns:
            size = self.room.level.size
            raise InputError(f"{row},{column} is off the {size} map. Cells count from 0,0")
        return kinds[0], row * grid.columns + column
