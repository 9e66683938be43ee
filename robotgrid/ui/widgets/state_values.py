"""Each state's value V and its greedy actions, as in Sutton and Barto's Figure 4.1."""

import numpy as np

from robotgrid.formatting import fitted, without_leading_zero
from robotgrid.levels.grid import Grid
from robotgrid.levels.tile_kinds import TileKind
from robotgrid.render.canvas import Window
from robotgrid.render.scene import Scene, ValueRows, ValueTable
from robotgrid.render.tile_looks import Emphasis, MapTiles
from robotgrid.ui.colour_palette import Pen, ink_on
from robotgrid.ui.widgets.axis_numbers import row_number_width, with_axis_numbers
from robotgrid.ui.widgets.glyph_board import TINY_ROBOT
from robotgrid.ui.widgets.panel import (
    Line,
    Panel,
    blank_lines,
    clipped,
    clipped_in_middle,
    scroll_to_follow,
)

# By action, in the order that they are written. A tie is two arrows, and never one slanted arrow.
ARROWS = {2: "←", 0: "↑", 1: "↓", 3: "→"}
HEADER_LINES = 2  # the heading, and the columns' numbers or titles
# A cell's size in characters, with the gap after it. The lowest has no gap below.
NARROWEST_CELL = 5
WIDEST_CELL = 16
LOWEST_CELL = 2
LOWEST_CELL_WITH_GAP = 3
WIDEST_NUMBER = 6
WIDEST_NAME = 14


def fits_whole(grid: Grid, width: int, height: int) -> bool:
    has_width = _left_edge(grid) + NARROWEST_CELL * grid.columns - 1 <= width
    return has_width and HEADER_LINES + LOWEST_CELL * grid.rows <= height


def _left_edge(grid: Grid) -> int:
    return row_number_width(grid.rows) + 1


class StateValues(Panel):
    """A map's cells, or a list of a table's states. It scrolls to follow the scene's focus."""

    scene: Scene | None = None
    title = ""
    _window = Window(0, 0, 0, 0)

    def show(self, scene: Scene, title: str) -> None:
        self.scene = scene
        self.title = title
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        scene = self.scene
        if scene is None or scene.value_table is None:
            return []
        height -= HEADER_LINES
        if scene.level.grid:
            lines = self._map(scene, scene.value_table, scene.level.grid, width, height)
        else:
            lines = self._list(scene, scene.value_table, width, height)
        return [self.heading(self.title, width), *lines]

    def _move_window(self, place: int, shape: tuple[int, int], room: tuple[int, int]) -> None:
        """`shape` is all the rows and columns, and `room` is how many of each there is room for."""
        rows = max(1, min(shape[0], room[0]))
        columns = max(1, min(shape[1], room[1]))
        row, column = divmod(place, shape[1])
        top = scroll_to_follow(self._window.top, row, rows, shape[0])
        left = scroll_to_follow(self._window.left, column, columns, shape[1])
        self._window = Window(top, left, rows, columns)

    def _pen(self, table: ValueTable, rows: ValueRows, index: int) -> Pen:
        if not rows.tried[index].any():
            return Pen(self.colours.dim.ink, self.colours.floor)
        paper = self.colours.light[table.glow_of(rows.summary[index])]
        return Pen(ink_on(paper), paper)

    def _map(
        self, scene: Scene, table: ValueTable, grid: Grid, width: int, height: int
    ) -> list[Line]:
        left = _left_edge(grid)
        room = width - left + 1  # the last cell's gap need not fit
        cell_width = min(WIDEST_CELL, max(NARROWEST_CELL, room // grid.columns))
        square_height = max(LOWEST_CELL_WITH_GAP, cell_width // 2)
        cell_height = max(LOWEST_CELL, min(square_height, (height + 1) // grid.rows))
        gap = 0 if cell_height == LOWEST_CELL else 1
        rows_that_fit = (height + gap) // cell_height
        self._move_window(
            scene.focus, (grid.rows, grid.columns), (rows_that_fit, room // cell_width)
        )

        left += max(0, room - self._window.columns * cell_width) // 2
        top = 1 + max(0, height + gap - self._window.rows * cell_height) // 2
        spare_lines = cell_height - gap - 2  # in each cell, beside its arrows and its value

        cells = self._window.cells(grid.columns)
        rows = table.read(cells.ravel())
        numbers = _with_equal_decimals(rows.summary, min(WIDEST_NUMBER, cell_width - 1))
        tiles = MapTiles(scene)
        robot_cell = None if scene.robot is None else scene.place_of(scene.robot)
        blank = self.colours.text
        lines = blank_lines(top)
        for row, cells_of_row in enumerate(cells.tolist()):
            upper: Line = [blank(" " * left)]
            lower: Line = [blank(" " * left)]
            spare: Line = [blank(" " * left)]
            for index, cell in enumerate(cells_of_row, row * self._window.columns):
                look = tiles.look(cell)
                is_plain = tiles.is_floor(cell) or grid.tiles[cell].kind is TileKind.START
                mark = "" if is_plain else look.glyph
                texts = [look.glyph * cell_width] * 2 if look.fills_cell else [mark, ""]
                if table.allowed[cell].any():
                    arrows = "".join(ARROWS[a] for a in ARROWS if rows.best[index, a])
                    mark = TINY_ROBOT if cell == robot_cell else mark
                    has_room = len(mark + arrows) < cell_width
                    texts = [mark + arrows if has_room else arrows, numbers[index]]
                pen = self._pen(table, rows, index)
                if look.emphasis is Emphasis.DANGER:
                    pen = Pen(self.colours.bad.ink, self.colours.mine)
                if cell == scene.selected and cells.size < grid.rows * grid.columns:
                    pen = Pen(self.colours.paper, self.colours.gold.ink)
                texts.append(texts[0] if look.fills_cell else "")
                for line, text in zip((upper, lower, spare), texts, strict=True):
                    line += [pen(text.center(cell_width - 1)[: cell_width - 1]), blank(" ")]
            above = spare_lines // 2
            lines += [spare] * above + [upper, lower] + [spare] * (spare_lines - above)
            lines += blank_lines(gap)
        size = cell_width, cell_height
        return with_axis_numbers(lines, self._window, (left, top), size, self.colours.dim)

    def _list(self, scene: Scene, table: ValueTable, width: int, height: int) -> list[Line]:
        level = scene.level
        world = level.world
        self._move_window(scene.focus, (level.places, 1), (height, 1))
        places = self._window.cells(1).ravel()
        rows = table.read(places)
        numbers = _with_equal_decimals(rows.summary, WIDEST_NUMBER)
        names = [world.states[place] for place in places.tolist()]
        title = level.settings.state_label
        name_width = min(WIDEST_NAME, max(map(len, [title, *names])))
        number_width = WIDEST_NUMBER + 2

        colours = self.colours
        titles = f"{clipped(title, name_width)} {'V'.center(number_width)} best"
        lines = [[colours.dim(f"{titles} {level.settings.action_label}")]]
        for index, place in enumerate(places.tolist()):
            best = [world.actions[action] for action in np.flatnonzero(rows.best[index])]
            name_pen = colours.gold if place == scene.selected else colours.dim
            actions = ", ".join(best) or "none: it ends here"
            lines.append(
                [
                    name_pen(clipped_in_middle(names[index], name_width) + " "),
                    self._pen(table, rows, index)(f"{numbers[index]} ".rjust(number_width)),
                    colours.text(" " + clipped(actions, width - name_width - number_width - 2)),
                ]
            )
        return lines


def _with_equal_decimals(values: np.ndarray, width: int) -> list[str]:
    """The values in at most `width` characters, with as many decimals as all have room for."""
    values = np.where(values == -np.inf, 0, values)  # a state with no actions
    largest = float(abs(values).max())
    most_decimals = 4 if largest < 1 else 2 if largest < 10 else 1
    for decimals in range(most_decimals, -1, -1):
        texts = [f"{value:z.{decimals}f}" for value in values.tolist()]
        if largest < 1 and width < WIDEST_NUMBER:
            texts = [without_leading_zero(text) for text in texts]
        if max(map(len, texts)) <= width:
            return texts
    return [fitted(value, width) for value in values.tolist()]
