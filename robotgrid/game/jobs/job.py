"""A job: a map, an order, and a tray of pieces to place.

The player cannot steer the robot, and the robot cannot read the order. The player puts pieces on
the map, which change its rewards, so that the best policy does what the order says. A *placement*
is one way to put some of the pieces down, and *par* is the fewest pieces that solve the job.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from robotgrid.errors import InputError, did_you_mean
from robotgrid.formatting import digest, quoted, with_count
from robotgrid.game.robot_order import Order
from robotgrid.levels.grid import Grid
from robotgrid.levels.level import Level
from robotgrid.levels.tile_kinds import TileKind
from robotgrid.levels.tile_legend import Tile
from robotgrid.levels.world_builder import build_world
from robotgrid.mdp.world import World

PIECES = {
    "lightning": Tile(TileKind.LIGHTNING, 10),
    "puddle": Tile(TileKind.PUDDLE, -10),
    "charger": Tile(TileKind.CHARGER, 8),
}
MOST_CELLS = 64  # so that a set of cells fits in one machine word
MOST_PIECES = 6
MOST_LIGHTNING = 3
HIGHEST_GAMMA = 0.999  # short of 1 itself. In between, rounding could decide a tie
MOST_STATES = 1024  # each placement is solved with a matrix of states by states
ROBOT_NAMES = ("Blue", "Violet")  # in a job for two

Placement = dict[int, str]  # a piece's name, by its cell


class Robot(NamedTuple):
    gamma: float
    order: Order


def states_with(world: World, more_lightning: int) -> int:
    """How many states the solution has, once this much lightning is added to a map.

    Each lightning is either there or gone, which doubles the states.
    """
    lightning = len(world.bonus_reward) + more_lightning
    return len(world.states) * (1 << lightning)


@dataclass(frozen=True, eq=False)
class Job:
    level: Level
    grid: Grid  # with no pieces on it
    tray: Counter[str]  # how many of each piece the player has
    robots: tuple[Robot, ...]  # one or two. They share the map, but not their γ or their exits

    @classmethod
    def of(cls, level: Level) -> "Job":
        """Read the job that a level sets. Raises InputError if it sets none, or an unfit one."""
        settings = level.settings
        try:
            tray = Counter(_piece_name(word) for word in re.findall(r"[^\s,;]+", settings.tray))
            if not tray:
                raise InputError('this is not a job. Add a line such as "tray: charger puddle"')
            if level.grid is None or level.places > MOST_CELLS:
                raise InputError(f"a job needs a map, of at most {MOST_CELLS} cells")
            robots = [Robot(settings.gamma, Order.of(level))]
            if settings.second_must_reach:
                robots.append(Robot(settings.second_gamma, Order.of(level, "second-must-reach")))
            _check_limits(level, level.grid, tray, robots)
            job = cls(level, level.grid, tray, tuple(robots))
            job.read(settings.draft.split())  # this refuses pieces that do not fit
        except InputError as error:
            raise InputError(f"{level.path or level.name}: {error}") from None
        return job

    @property
    def draft(self) -> Placement:
        """The pieces that are on the board when it is first opened."""
        return self.read(self.level.settings.draft.split())

    @cached_property
    def fingerprint(self) -> str:
        """Stars and saved work are kept under this. It changes only if the puzzle does."""
        orders = [
            (gamma, sorted(order.flowers), sorted(order.exits)) for gamma, order in self.robots
        ]
        return digest([self.level.fingerprint, sorted(self.tray.items()), orders])

    @cached_property
    def free_cells(self) -> list[int]:
        """The cells that a piece may go on."""
        return [cell for cell, tile in enumerate(self.grid.tiles) if tile == Tile(TileKind.FLOOR)]

    def name_of(self, cell: int) -> str:
        return self.level.world.states[cell]

    # Placing pieces

    def left(self, placement: Placement, piece: str) -> int:
        """How many of this piece are still in the tray."""
        return self.tray[piece] - list(placement.values()).count(piece)

    def with_piece(self, placement: Placement, piece: str, cell: int) -> Placement:
        """The placement with one more piece. Raises InputError if that is not allowed."""
        if cell not in self.free_cells:
            kind = self.grid.tiles[cell].kind.name.lower()
            raise InputError(f"Pieces go on plain floor, and {self.name_of(cell)} has a {kind}.")
        if cell in placement:
            raise InputError(f"{self.name_of(cell)} already has a {placement[cell]}.")
        if not self.tray[piece]:
            raise InputError(f"The tray has no {piece}.")
        if self.left(placement, piece) <= 0:
            raise InputError(f"The tray has only {with_count(self.tray[piece], piece)}.")
        return placement | {cell: piece}

    def grid_with(self, placement: Placement) -> Grid:
        """The map with pieces on it. A job's robot remembers which lightning it has taken."""
        grid = replace(self.grid, settings=replace(self.grid.settings, memory=True))
        return grid.with_tiles({cell: PIECES[piece] for cell, piece in placement.items()})

    def placed(self, placement: Placement, robot: int = 0) -> Level:
        """The level as one robot meets it: with the pieces down, and with its own γ."""
        settings = replace(self.level.settings, gamma=self.robots[robot].gamma, memory=True)
        grid = replace(self.grid_with(placement), settings=settings)
        return replace(self.level, settings=settings, grid=grid, world=build_world(grid))

    # Placements as text

    def written(self, placement: Placement) -> list[str]:
        """As `read` takes it, such as ["puddle@2,1"], in the order of the cells."""
        return [self.written_piece(cell, piece) for cell, piece in sorted(placement.items())]

    def written_piece(self, cell: int, piece: str) -> str:
        return f"{piece}@{self.name_of(cell)}"

    def read(self, texts: Iterable[str]) -> Placement:
        placement: Placement = {}
        for text in texts:
            cell, piece = self.read_piece(text)
            placement = self.with_piece(placement, piece, cell)
        return placement

    def read_piece(self, text: str) -> tuple[int, str]:
        """The cell and the piece in a text such as "puddle@2,1" or "puddle @ (2, 1)"."""
        found = re.fullmatch(r"\s*(\w+)\s*@\s*\(?([0-9]{1,6})\s*,\s*([0-9]{1,6})\)?\s*", text)
        if not found:
            raise InputError(f"write {quoted(text)} as PIECE@ROW,COLUMN, such as puddle@2,1")
        row = int(found[2])
        column = int(found[3])
        if row >= self.grid.rows or column >= self.grid.columns:
            size = self.level.size
            raise InputError(f"{row},{column} is off the {size} map. Cells count from 0,0")
        return row * self.grid.columns + column, _piece_name(found[1])


def _piece_name(word: str) -> str:
    """The piece that a word such as "Puddles" names."""
    name = word.lower().removesuffix("s")
    if name not in PIECES:
        hint = did_you_mean(name, PIECES) or f" Use {', '.join(PIECES)}"
        raise InputError(f"there is no piece {quoted(word)}.{hint}")
    return name


def _check_limits(level: Level, grid: Grid, tray: Counter[str], robots: Sequence[Robot]) -> None:
    """Refuse a job whose par could not be proved, or that could not be judged fairly."""
    if tray.total() > MOST_PIECES:
        raise InputError(f"a tray holds at most {MOST_PIECES} pieces")
    if tray["lightning"] + len(grid.object_cells(is_hidden=True)) > MOST_LIGHTNING:
        raise InputError(f"a job has at most {MOST_LIGHTNING} lightning, map and tray together")
    if states_with(level.world, tray["lightning"]) > MOST_STATES:
        raise InputError("a job has room for only a few keys and doors, and fewer beside lightning")
    if level.settings.changes:
        raise InputError("a job's map cannot change")
    if len(level.world.starts) > 1:
        raise InputError("a job has one start")
    if level.settings.recharge:
        raise InputError("in a job, lightning pays once. Use a charger, not recharge")
    for robot in robots:
        _check_discount(robot, level.settings.slip)


def _check_discount(robot: Robot, slip: float) -> None:
    if robot.gamma <= HIGHEST_GAMMA:
        return
    if robot.gamma < 1:
        raise InputError(f"a job needs gamma of at most {HIGHEST_GAMMA}, or else exactly 1")
    if slip:
        raise InputError(f"a job with slip needs gamma of at most {HIGHEST_GAMMA}")
    if not robot.order.exits:
        raise InputError(
            f"a robot that must never stop needs gamma of at most {HIGHEST_GAMMA}, "
            "or its pay has no total"
        )
