"""Which tile lies in each cell just now, and what it looks like.

This is decided here alone, from the Scene and from what `levels/tile_kinds.py` declares. The
pixel board, the glyph board and plain text only draw the answer. So a new kind of tile needs no
edit in any of them.
"""

from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from robotgrid.formatting import signed
from robotgrid.levels.tile_kinds import TileKind, TileSpec
from robotgrid.mdp.episode import Move
from robotgrid.mdp.world import Ints, MoveKind
from robotgrid.render.scene import Scene


class Emphasis(Enum):
    """How a tile stands out where it is only a character."""

    PLAIN = auto()
    DIM = auto()  # a wall
    DANGER = auto()
    HIGHLIGHT = auto()  # a goal or an object: something to go for


@dataclass(frozen=True)
class TileLook:
    sprites: tuple[str, ...]  # in pixels
    glyph: str  # among characters on the screen
    letter: str  # in plain text
    fills_cell: bool
    ground: str  # the name of the theme's colour that lies under its sprite
    emphasis: Emphasis
    is_written_as_reward: bool  # in characters, an exit is its number


def look_of(spec: TileSpec) -> TileLook:
    """Work out a look from what a kind of tile declares."""
    if spec.move_kind in (MoveKind.MINE, MoveKind.CLIFF):
        emphasis = Emphasis.DANGER
    elif spec.rule or spec.move_kind == MoveKind.GOAL or spec is TileKind.EXIT.spec:
        emphasis = Emphasis.HIGHLIGHT
    elif spec.blocks:
        emphasis = Emphasis.DIM
    else:
        emphasis = Emphasis.PLAIN
    return TileLook(
        sprites=spec.sprites,
        glyph=spec.glyph,
        letter=spec.letter or spec.symbols[:1] or spec.glyph,
        fills_cell=spec.fills_cell,
        ground=spec.ground,
        emphasis=emphasis,
        is_written_as_reward=spec is TileKind.EXIT.spec,
    )


# Every look there is. They are numbered so that a whole map of them can be one array: first one
# for each kind, in the order that `Grid.kinds` uses, and then one for an exit that is a loss.
LOOKS = [look_of(kind.spec) for kind in TileKind]
FLOOR = list(TileKind).index(TileKind.FLOOR)
START = list(TileKind).index(TileKind.START)
GOAL = list(TileKind).index(TileKind.GOAL)
EXIT = list(TileKind).index(TileKind.EXIT)
BAD_EXIT = len(LOOKS)
LOOKS.append(replace(LOOKS[EXIT], ground="danger", emphasis=Emphasis.DANGER))

# Per kind: its look once it is used up or stopped, which for most is floor.
SPENT_LOOKS = np.full(len(TileKind), FLOOR, np.int8)
for _number, _kind in enumerate(TileKind):
    if _kind.spec.remains:
        SPENT_LOOKS[_number] = len(LOOKS)
        _remains = replace(LOOKS[FLOOR], sprites=_kind.spec.remains, glyph=",", letter=",")
        LOOKS.append(replace(_remains, emphasis=Emphasis.DIM))


class MapTiles:
    """The tiles of a scene's map. Used objects and taken lightning are floor, or remains."""

    def __init__(self, scene: Scene, has_landed: bool = True) -> None:
        """Until the last move `has_landed`, whatever it takes is still lying there."""
        grid = scene.level.grid
        assert grid
        self._grid = grid

        gone = scene.gone_cells
        if not has_landed and scene.last and _takes_something(scene, scene.last):
            gone.discard(scene.place_of(scene.last.next_state))
            gone |= scene.level.world.used_places(scene.last.state)  # nor has any dirt come back
        used_kinds = {grid.tiles[cell].kind.written for cell in gone}
        for kind in TileKind:
            if kind.spec.stopped_by in used_kinds:
                gone.update(np.flatnonzero(grid.has(kind)).tolist())

        self.look_numbers: Ints = grid.kinds.copy()  # per cell: its place in LOOKS
        self.look_numbers[(grid.kinds == EXIT) & (grid.move_kinds == MoveKind.MINE)] = BAD_EXIT
        spent = np.fromiter(gone, int)
        self.look_numbers[spent] = SPENT_LOOKS[grid.kinds[spent]]

    def look(self, cell: int) -> TileLook:
        look: TileLook = LOOKS[self.look_numbers.item(cell)]
        return look

    def is_floor(self, cell: int) -> bool:
        return bool(self.look_numbers.item(cell) == FLOOR)

    def letter(self, cell: int) -> str:
        """The tile in plain text, which has room for more of an exit's digits than a board."""
        look = self.look(cell)
        if look.is_written_as_reward:
            return f"{self._grid.rewards.item(cell):+g}"
        return look.letter

    def short_reward(self, cell: int) -> str:
        """What the tile pays, to fit in a cell of a board."""
        return signed(self._grid.rewards.item(cell), 3)

    def needs_reward_shown(self, cell: int) -> bool:
        """Does it pay what no legend says? Exits do, and any tile with a reward of its own."""
        tile = self._grid.tiles[cell]
        if tile.reward is None or self.is_floor(cell):
            return False
        return tile.kind.written not in self._grid.settings.tray  # the tray says what it pays


def _worn_kind(scene: Scene, state: int) -> TileKind | None:
    """The kind of object that the robot has used and is wearing, if any."""
    grid = scene.level.grid
    if grid is None:
        return None
    used = [grid.tiles[cell].kind for cell in sorted(scene.level.world.used_places(state))]
    return next((kind for kind in used if kind.spec.costume), None)


def costume_of(scene: Scene, state: int) -> str:
    """The name, among the robot's sprites, of what it wears in a state. Empty for nothing."""
    kind = _worn_kind(scene, state)
    return kind.written if kind else ""


def worn_glyph(scene: Scene, state: int) -> str:
    """The same among characters."""
    kind = _worn_kind(scene, state)
    return kind.spec.worn_glyph if kind else ""


def ending_costume(move: Move) -> str:
    """The robot's sprite after an ending that is no crash, such as being switched off."""
    events = {event.name for event in move.events} if move.ended else set()
    kinds = (kind for kind in TileKind if kind.spec.costume and kind.spec.event in events)
    return next((kind.written for kind in kinds), "")


def _takes_something(scene: Scene, move: Move) -> bool:
    world = scene.level.world
    uses_object = world.used_places(move.next_state) != world.used_places(move.state)
    return uses_object or move.kind == MoveKind.LIGHTNING or bool(scene.cleared)
