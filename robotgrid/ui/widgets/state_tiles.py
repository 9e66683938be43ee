"""A table world that is too large for a graph: a tile for each state, lit by its value.

If the states' names suggest rows and columns, as blackjack's do, the tiles are set out in those,
and each shows its best action. The other states' tiles come below, and each shows its name.
"""

import math
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from robotgrid.mdp.world import Ints, World
from robotgrid.render.scene import Scene, ValueRows
from robotgrid.render.state_layout import goal_states, lay_out_states
from robotgrid.ui.colour_palette import Palette, ink_on, style
from robotgrid.ui.widgets.panel import Line, clipped_in_middle, scroll_to_follow

NARROWEST_TILE = 2
NARROWEST_NAMED_TILE = 6
NARROWEST_TALL_TILE = 5
WIDEST_TILE = 12
TINY_TILE = 3  # a tile this narrow has no room for a word, a value or a gap
WIDEST_VALUE = 6
WIDEST_ROW_NAME = 16
NAMES_MEASURED = 50  # only the last 50 states' names set the tiles' width, to save time


class TileRow(NamedTuple):
    left: int  # where its first tile begins
    tile_width: int
    states: Ints  # -1 where there is no tile
    name: str | None  # the row's own name, or None if its tiles show theirs


class TileLayout:
    """Which states go in each row of tiles, in a panel of some width."""

    def __init__(self, world: World, width: int) -> None:
        self.row_names, self.column_names, self.table, self.others = lay_out_states(world)
        longest_row_name = max(map(cell_len, self.row_names), default=0)
        self.table_left = min(WIDEST_ROW_NAME, width // 3, longest_row_name) + 1
        columns = max(1, len(self.column_names))
        self.table_tile_width = min(WIDEST_TILE, (width - self.table_left) // columns)
        if self.table_tile_width < NARROWEST_TILE:  # the columns do not fit, so do without them
            self.row_names = []
            self.column_names = []
            self.others = np.arange(len(world.states))

        names = [world.states[state] for state in self.others[-NAMES_MEASURED:]]
        longest_name = max(map(cell_len, names), default=0)
        self.named_tile_width = min(WIDEST_TILE, max(NARROWEST_NAMED_TILE, longest_name + 3))
        self.named_per_row = max(1, width // self.named_tile_width)
        self.row_count = len(self.row_names) + math.ceil(len(self.others) / self.named_per_row)

    @property
    def has_table(self) -> bool:
        return bool(self.row_names)

    def row(self, number: int) -> TileRow:
        if number < len(self.row_names):
            name = self.row_names[number]
            return TileRow(self.table_left, self.table_tile_width, self.table[number], name)
        first = (number - len(self.row_names)) * self.named_per_row
        states = self.others[first : first + self.named_per_row]
        return TileRow(0, self.named_tile_width, states, None)

    def row_to_follow(self, state: int) -> int | None:
        """None for a start or an end below a table, as following those would jerk it about."""
        if not self.has_table:
            return state // self.named_per_row
        rows, _ = np.nonzero(self.table == state)
        return int(rows[0]) if len(rows) else None

    def column_titles(self) -> str:
        width = self.table_tile_width
        titles = [name[-width:].center(width - 1).ljust(width) for name in self.column_names]
        return " " * self.table_left + "".join(titles)


class StateTiles:
    """Draws the tiles, and remembers how far they are scrolled and where each one went."""

    def __init__(self) -> None:
        self._top_row = 0
        self._row_on_line: dict[int, TileRow] = {}

    def forget_tiles(self) -> None:
        self._row_on_line = {}

    def state_at(self, x: int, y: int) -> int | None:
        row = self._row_on_line.get(y)
        if row is None:
            return None
        column = (x - row.left) // row.tile_width
        if 0 <= column < len(row.states) and row.states[column] >= 0:
            return int(row.states[column])
        return None

    def lines(self, scene: Scene, colours: Palette, width: int, height: int) -> list[Line]:
        """The rows that fit. If all have room for a second line, it shows each state's value."""
        layout = TileLayout(scene.level.world, width)
        lines = []
        if layout.has_table:
            lines.append([colours.dim(layout.column_titles())])
        room = max(1, height - len(lines))
        is_too_narrow = layout.has_table and layout.table_tile_width < NARROWEST_TALL_TILE
        tile_height = 2 if 2 * layout.row_count <= room and not is_too_narrow else 1

        self.forget_tiles()
        for number in self._rows_in_view(layout, scene.focus, room // tile_height):
            row = layout.row(number)
            for line in _draw_row(scene, colours, row)[:tile_height]:
                self._row_on_line[len(lines)] = row
                lines.append(line)
        return lines

    def _rows_in_view(self, layout: TileLayout, state: int, visible: int) -> range:
        followed = layout.row_to_follow(state)
        if followed is not None:
            self._top_row = scroll_to_follow(self._top_row, followed, visible, layout.row_count)
        self._top_row = min(self._top_row, max(0, layout.row_count - visible))
        return range(self._top_row, min(layout.row_count, self._top_row + visible))


class Tile(NamedTuple):
    text: str
    value: str
    paper: str


def _draw_row(scene: Scene, colours: Palette, row: TileRow) -> list[Line]:
    """Two lines: what each tile says, and its value."""
    name = "" if row.name is None else clipped_in_middle(row.name, row.left - 1) + " "
    upper_line = [colours.dim(name)]
    lower_line = [colours.dim(" " * cell_len(name))]
    gap = " " if row.tile_width > TINY_TILE else ""
    width = row.tile_width - len(gap)
    values = scene.value_table.read(row.states) if scene.value_table else None
    for index, state in enumerate(row.states.tolist()):
        tile = _tile(scene, colours, state, values, index, width)
        text = scene.level.world.states[state] if row.name is None else tile.text
        tile_style = _tile_style(scene, colours, state, tile.paper)
        upper_line += [Segment(_centred(text, width), tile_style), colours.text(gap)]
        lower_line += [Segment(_centred(tile.value, width), tile_style), colours.text(gap)]
    return [upper_line, lower_line]


def _tile(
    scene: Scene, colours: Palette, state: int, values: ValueRows | None, index: int, width: int
) -> Tile:
    """What a state's tile shows. The state's values are at `index` in `values`."""
    world = scene.level.world
    if state < 0:
        return Tile("", "", colours.paper)
    if not world.can_act[state]:
        return Tile("·", "", colours.home if goal_states(world)[state] else colours.mine)
    if scene.value_table is None or values is None or not values.tried[index].any():
        return Tile("·", "", colours.floor)

    best_actions = np.flatnonzero(values.best[index])
    action = world.actions[best_actions[0]] if len(best_actions) == 1 else "+"  # + is a tie
    value = values.summary[index]
    paper = colours.light[scene.value_table.glow_of(value)]
    if width <= TINY_TILE:
        return Tile(action[:1], "", paper)
    return Tile(action[:width], scene.value_table.written(value, min(width, WIDEST_VALUE)), paper)


def _tile_style(scene: Scene, colours: Palette, state: int, paper: str) -> Style:
    if state == scene.robot:
        return style(colours.robot.ink, colours.paper, bold=True, reverse=True)
    return style(ink_on(paper), paper, reverse=state == scene.selected)


def _centred(text: str, width: int) -> str:
    indent = max(0, (width - cell_len(text)) // 2)
    return clipped_in_middle(" " * indent + text, width)
