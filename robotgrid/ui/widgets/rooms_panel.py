"""A contract's rooms side by side, each under its name, and all to one scale."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from textual import events
from textual.geometry import Region
from textual.message import Message

from robotgrid.levels.grid import Grid
from robotgrid.render.canvas import Window
from robotgrid.render.pixel_board import draw_board
from robotgrid.render.room_scenes import RoomView
from robotgrid.ui.widgets.board import SMALLEST_SPRITE, TALLEST_GLYPH_CELL, WIDEST_GLYPH_CELL
from robotgrid.ui.widgets.glyph_board import GlyphBoard
from robotgrid.ui.widgets.panel import (
    Line,
    Panel,
    blank_lines,
    clipped,
    scroll_to_follow,
    width_of,
)
from robotgrid.ui.widgets.pixels_as_text import canvas_as_lines
from robotgrid.ui.widgets.side_by_side import side_by_side

GAP = 3  # columns between rooms
FULL_DETAIL = 8  # pixels; in a smaller cell, sprites lose detail
LARGEST_CELL = 18


class RoomClicked(Message):
    def __init__(self, room: int, cell: int) -> None:
        super().__init__()
        self.room = room
        self.cell = cell


class CellSize(NamedTuple):
    """In characters. Among pixels, a cell is half as many lines tall as it is columns wide."""

    width: int
    height: float
    is_pixels: bool

    def lines_for(self, rows: int) -> int:
        return math.ceil(rows * self.height)


class Layout(NamedTuple):
    cell: CellSize
    shelves: list[list[int]]  # the rooms on each line of rooms, from the top


class Drawn(NamedTuple):
    """Where a room's map was last drawn, so that a click can be traced to a cell."""

    room: int
    region: Region
    window: Window


class RoomsPanel(Panel):
    """Posts `RoomClicked` for a click on a map."""

    views: Sequence[RoomView] = ()
    focus_room: int | None = None
    _drawn: Sequence[Drawn] = ()
    _cell = CellSize(2, 1, False)

    def show(self, views: Sequence[RoomView], focus_room: int | None = None) -> None:
        """Where all the rooms would be too small to see well, `focus_room` is shown alone."""
        self.views = views
        self.focus_room = focus_room
        self.redraw()

    def _grid(self, room: int) -> Grid:
        grid = self.views[room].scene.level.grid
        assert grid
        return grid

    # Choosing a layout

    def _layout(self, width: int, height: int) -> Layout:
        everything = self._largest_layout(list(range(len(self.views))), width, height)
        if self.focus_room is None or everything.cell.width >= FULL_DETAIL:
            return everything
        alone = self._largest_layout([self.focus_room], width, height)
        return alone if alone.cell.width > everything.cell.width else everything

    def _largest_layout(self, rooms: list[int], width: int, height: int) -> Layout:
        """The largest cells with which the rooms fit. If there are none, each room scrolls."""
        sizes = self._cell_sizes()
        for cell in sizes:
            for across in range(len(rooms), 0, -1):
                shelves = [rooms[first : first + across] for first in range(0, len(rooms), across)]
                is_narrow_enough = all(self._width(shelf, cell) <= width for shelf in shelves)
                if is_narrow_enough and sum(self._height(one, cell) for one in shelves) <= height:
                    return Layout(cell, shelves)
        return Layout(sizes[-1], [rooms])

    def _cell_sizes(self) -> list[CellSize]:
        """From the best to the worst."""
        if self.colours.art:
            sizes = range(LARGEST_CELL, SMALLEST_SPRITE - 1, -1)
            return [*(CellSize(size, size / 2, True) for size in sizes), CellSize(2, 1, False)]
        return [
            CellSize(width, height, False)
            for width in range(WIDEST_GLYPH_CELL[TALLEST_GLYPH_CELL], 1, -1)
            for height in range(TALLEST_GLYPH_CELL, 0, -1)
            if 2 * height - 1 <= width <= WIDEST_GLYPH_CELL[height] + 1
        ]

    def _width(self, shelf: list[int], cell: CellSize) -> int:
        maps = sum(self._grid(room).columns * cell.width for room in shelf)
        return maps + GAP * (len(shelf) - 1)

    def _height(self, shelf: list[int], cell: CellSize) -> int:
        return 1 + max(cell.lines_for(self._grid(room).rows) for room in shelf)  # 1 for the names

    # Drawing

    def draw(self, width: int, height: int) -> list[Line]:
        self._drawn = []
        if not self.views:
            return []
        self._cell, shelves = self._layout(width, height)
        spare = max(0, height - sum(self._height(shelf, self._cell) for shelf in shelves))
        lines: list[Line] = []
        for shelf in shelves:
            lines += blank_lines(spare // (len(shelves) + 1))
            lines += self._draw_shelf(shelf, width, height, len(lines), spare // len(shelves))
        return lines

    def _draw_shelf(
        self, shelf: list[int], width: int, height: int, top: int, spare_lines: int
    ) -> list[Line]:
        """Rooms side by side. Each has a share of any spare width, which its heading may use."""
        pen = self.colours.text
        spare = width - self._width(shelf, self._cell)
        blocks = []
        widths: list[int] = []
        for room in shelf:
            if spare >= 0:
                share = self._grid(room).columns * self._cell.width + spare // len(shelf)
            else:
                share = (width + GAP) // len(shelf) - GAP
            left = sum(widths)
            window = self._window(room, share, height - 1)
            picture = self._draw_map(self.views[room], window)
            map_width = window.columns * self._cell.width
            indent = max(0, share - map_width) // 2
            has_line_to_spare = len(picture) + 1 < self._height(shelf, self._cell) + spare_lines
            heading, footer = self._captions(self.views[room], share, has_line_to_spare)
            heading_indent = min(indent, share - width_of(heading))
            block = [[pen(" " * heading_indent), *heading]]
            block += [[pen(" " * indent), *line] for line in picture]
            blocks.append([*block, *footer])
            widths.append(share + GAP)
            region = Region(self.MARGIN + left + indent, top + 1, map_width, len(picture))
            self._drawn = [*self._drawn, Drawn(room, region, window)]
        return side_by_side(blocks, widths, pen)

    def _window(self, room: int, width: int, height: int) -> Window:
        """All of the map, or as much as fits round the robot or the cursor."""
        grid = self._grid(room)
        rows = max(1, min(grid.rows, int(height / self._cell.height)))
        columns = max(1, min(grid.columns, width // self._cell.width))
        row, column = divmod(self.views[room].scene.focus, grid.columns)
        top = scroll_to_follow(0, row, rows, grid.rows)
        return Window(top, scroll_to_follow(0, column, columns, grid.columns), rows, columns)

    def _draw_map(self, view: RoomView, window: Window) -> list[Line]:
        art = self.colours.art
        cell = self._cell
        if art and cell.is_pixels:
            canvas = draw_board(view.scene, cell.width, art, window, view.time, has_text=True)
            return canvas_as_lines(canvas)
        return GlyphBoard(view.scene, self.colours, window).lines(cell.width, int(cell.height))

    def _captions(
        self, view: RoomView, width: int, has_line_to_spare: bool
    ) -> tuple[Line, list[Line]]:
        """A heading such as "✗ Hall  pay +4". A long note goes under the map, or is left out."""
        colours = self.colours
        marks = {None: ("", colours.robot), True: ("✓ ", colours.good), False: ("✗ ", colours.bad)}
        mark, pen = marks[view.suits_player]
        name = clipped(mark + view.title, width).rstrip()
        room_for_note = width - cell_len(name)
        heading = [pen(name, bold=True)]
        if cell_len(view.note) + 2 <= room_for_note:
            return [*heading, colours.dim(f"  {view.note}".rstrip())], []
        if has_line_to_spare and cell_len(view.note) < width + GAP:
            return heading, [[colours.dim(view.note)]]
        return heading, []

    def on_click(self, event: events.Click) -> None:
        for room, region, window in self._drawn:
            if region.contains(event.x, event.y) and room < len(self.views):
                column = (event.x - region.x) // self._cell.width
                # A line may show two rows of the map, and a click picks the upper.
                row = min(window.rows - 1, int((event.y - region.y + 0.25) // self._cell.height))
                cell = window.cells(self._grid(room).columns).item(row, column)
                self.post_message(RoomClicked(room, cell))
