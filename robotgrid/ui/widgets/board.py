"""The world on screen, drawn in the best way that the room and the terminal's colours allow.

A map is drawn in pixels if it can be, and otherwise in glyphs (ordinary characters). A table world
is drawn as the Gymnasium map that it stands for, slot machines, a price chart, a graph, or a tile
for each state.
"""

import math
import time

from textual import events
from textual.message import Message

from robotgrid.levels.grid import Grid
from robotgrid.levels.tile_kinds import TileKind
from robotgrid.render import animation
from robotgrid.render.canvas import Point, Window, size_without_gap
from robotgrid.render.gym_maps import layout, scene_on_map
from robotgrid.render.pixel_board import draw_board
from robotgrid.render.scene import Scene
from robotgrid.render.state_graph import MOST_STATES, draw_graph
from robotgrid.ui.widgets.axis_numbers import row_number_width, with_axis_numbers
from robotgrid.ui.widgets.glyph_board import NUMBERS_HEIGHTS, NUMBERS_WIDTHS, GlyphBoard
from robotgrid.ui.widgets.panel import (
    Line,
    Panel,
    blank_lines,
    clipped_in_middle,
    scroll_to_follow,
)
from robotgrid.ui.widgets.pixels_as_text import canvas_as_lines
from robotgrid.ui.widgets.slot_machine_row import MachineRow, learners_machines
from robotgrid.ui.widgets.state_tiles import StateTiles
from robotgrid.ui.widgets.table_world_views import MOST_PRICES, price_chart, recent_moves

FRAME_SECONDS = 1 / 30
LONG_AGO = -math.inf

# In pixels. A character is one pixel wide and two tall.
SMALLEST_SPRITE = 3
LARGEST_CELL = 25
SMALL_CELL = 5  # a cell no larger than this is never shrunk to make room for a note
NEAR_A_STATE = 8  # a click within this distance of a state in a graph picks it

# In characters.
NARROWEST_GLYPH_CELL = 2
TALLEST_GLYPH_CELL = 3
WIDEST_GLYPH_CELL = {1: 3, 2: 7, 3: 9}  # for each height
NARROWEST_GRAPH = 25
LOWEST_GRAPH = 10


class Picked(Message):
    """A place, and perhaps an action, was clicked, dragged over or scrolled to.

    `is_dragged` is None unless it was picked on a board.
    """

    def __init__(
        self, place: int, action: int | None = None, is_dragged: bool | None = None
    ) -> None:
        super().__init__()
        self.place = place
        self.action = action
        self.is_dragged = is_dragged


class Board(Panel):
    """Draws a Scene, animates its last move, and posts `Picked` for a click or a drag on it."""

    scene: Scene | None = None
    title = ""

    # Where the map was last drawn, so that a click can be traced to a cell. The last two are in
    # characters: across, and then down.
    _window = Window(0, 0, 0, 0)  # the cells in view
    _origin = (0, 0)  # where the first of them begins
    _cell: tuple[float, float] = (2.0, 1.0)  # the size of each

    _animation_began = LONG_AGO
    _seconds_per_move = 1.0
    _last_picked: int | None = None  # in this drag

    def __init__(self) -> None:
        super().__init__()
        self._states: list[Point] = []  # where each state is, if a graph was last drawn
        self._state_tiles = StateTiles()
        self._machines = MachineRow(estimate_label="Q", needs_plates=False)

    def show(self, scene: Scene | None, title: str = "") -> None:
        old_scene = self.scene
        self.scene = scene
        self.title = title
        if scene and old_scene and scene.beat != old_scene.beat:  # the robot has moved
            self._start_animation(scene.seconds)
        self.redraw()

    @property
    def is_wide(self) -> bool:
        """Is the map so wide that it should go above the other panels? A row of arms always is."""
        if self.scene is None:
            return False
        level = self.scene.level
        gymnasium_map = layout(level, self.scene.focus)
        if gymnasium_map:
            level = gymnasium_map.level
        return level.grid.is_wide if level.grid else level.world.is_bandit

    # Animating the last move

    def on_mount(self) -> None:
        self._animation_timer = self.set_interval(FRAME_SECONDS, self._next_frame, pause=True)

    def _start_animation(self, seconds: float) -> None:
        if seconds and self.is_mounted and self.colours.art:
            self._animation_began = time.perf_counter()
            self._seconds_per_move = seconds
            self._animation_timer.resume()
        else:
            self._animation_began = LONG_AGO

    @property
    def _animation_time(self) -> float:
        """How long ago the last move began, where the move itself takes 1."""
        seconds = time.perf_counter() - self._animation_began
        return min(animation.OVER, seconds / self._seconds_per_move)

    def _next_frame(self) -> None:
        last_move = self.scene.last if self.scene else None
        if self._animation_time >= animation.duration(last_move):
            self._animation_began = LONG_AGO
            self._animation_timer.pause()
        self.redraw()

    # Drawing

    def draw(self, width: int, height: int) -> list[Line]:
        """Use the first way of drawing that suits the world, and fits."""
        self._states = []
        self._state_tiles.forget_tiles()
        if self.scene is None:
            return []
        scene = scene_on_map(self.scene) or self.scene
        level = scene.level
        if level.grid:
            return self._draw_map(scene, level.grid, width, height)
        if level.world.is_bandit:
            return self._draw_bandit(scene, width, height)

        colours = self.colours
        most_prices = min(MOST_PRICES, height - 3)  # the heading and the legend take 3 lines
        if level.settings.view == "market" and level.places <= most_prices:
            chart = price_chart(scene, colours, width, height - 1)
            return [self.heading(self.title or "Price", width), *chart]

        has_room_for_graph = width >= NARROWEST_GRAPH and height >= LOWEST_GRAPH
        if colours.art and level.places <= MOST_STATES and has_room_for_graph:
            pixels_down = 2 * (height - 1)
            canvas, self._states = draw_graph(
                scene, pixels_down, width, colours.art, self._animation_time
            )
            return [self.heading(self.title, width), *canvas_as_lines(canvas)]

        return self._draw_state_tiles(scene, width, height)

    def _draw_bandit(self, scene: Scene, width: int, height: int) -> list[Line]:
        """The selected arm stays in view, or else the one that was just pulled."""
        machines = learners_machines(scene)
        followed = max(
            range(len(machines)),
            key=lambda arm: (machines[arm].is_selected, machines[arm].was_just_pulled),
        )
        lines = [self.heading(self.title, width)] if self.title else []
        height -= len(lines)
        return lines + self._machines.lines(
            scene.level, machines, followed, self.colours, width, height
        )

    def _draw_state_tiles(self, scene: Scene, width: int, height: int) -> list[Line]:
        """A tile for each state, and then the latest moves if two or more of them fit."""
        if self.title:
            heading = self.heading(self.title, width)
        else:
            name = clipped_in_middle(scene.level.world.states[scene.focus], width // 2).rstrip()
            heading = self.heading("States", width, f"now in {name}")
        lines = [heading, *self._state_tiles.lines(scene, self.colours, width, height - 1)]

        moves_heading = [[], self.heading("Latest moves", width)]
        room_for_moves = height - len(lines) - len(moves_heading)
        if scene.moves and room_for_moves >= 2:
            lines += moves_heading
            lines += recent_moves(scene, self.colours, width, room_for_moves)
        return lines

    def _draw_map(self, scene: Scene, grid: Grid, width: int, height: int) -> list[Line]:
        """A heading if there is need or room, and then the map, centred and numbered."""
        assert self.scene
        is_gymnasium_map = scene is not self.scene  # its settings are not the real world's
        note = "" if is_gymnasium_map else _settings_in_brief(grid)
        has_heading = self._needs_heading(scene, grid, width, height, note)
        if has_heading:
            height = max(1, height - 1)

        lines = self._draw_cells(scene, grid, width, height)
        window = self._window
        left, top = self._centred_origin(grid, len(lines), width, height)
        indent = self.colours.text(" " * left)
        lines = blank_lines(top) + [[indent, *line] for line in lines]
        # The taxi's walls take up columns of the map, so numbers would not match Gymnasium's.
        if self.scene.level.settings.view != "taxi":
            lines = with_axis_numbers(lines, window, (left, top), self._cell, self.colours.dim)

        if has_heading:
            if (window.rows, window.columns) != (grid.rows, grid.columns):
                note = _window_in_words(window)
            lines.insert(0, self.heading(self.title, width, note))
            top += 1
        self._origin = (left, top)
        return lines

    def _needs_heading(self, scene: Scene, grid: Grid, width: int, height: int, note: str) -> bool:
        """For a title, to say which part of a large map this is, or for a note if there is room."""
        if self.title or _may_scroll(scene, grid, width, height):
            return True
        if not note:
            return False
        size = _pixels_per_cell(grid, width, height)
        would_shrink = _pixels_per_cell(grid, width, height - 1) < size
        return not (self.colours.art and would_shrink and size <= SMALL_CELL)

    def _draw_cells(self, scene: Scene, grid: Grid, width: int, height: int) -> list[Line]:
        """The map itself. This also sets `_cell` and `_window`.

        Cells of one pixel are plain dots, which show a large map whole. Cells of two are too
        small for sprites, and glyphs say more in that room.
        """
        size = _pixels_per_cell(grid, width, height)
        suits_pixels = size == 1 or size >= SMALLEST_SPRITE
        if self.colours.art and suits_pixels and not scene.shows_numbers:
            return self._draw_in_pixels(scene, grid, size, width, height)
        return self._draw_in_glyphs(scene, grid, width, height)

    def _draw_in_pixels(
        self, scene: Scene, grid: Grid, size: int, width: int, height: int
    ) -> list[Line]:
        """Sprites never shrink for the row and column numbers, which can go over the map's edge."""
        art = self.colours.art
        assert art
        self._cell = (size, size / 2)
        if size >= SMALLEST_SPRITE:
            self._move_window(scene.focus, grid, width, height)
        else:
            self._move_window(scene.focus, grid, *self._room_inside_numbers(grid, width, height))
        canvas = draw_board(scene, size, art, self._window, self._animation_time, has_text=True)
        lines = canvas_as_lines(canvas)

        cells_have_gaps = size_without_gap(size) < size
        last_line_is_only_gap = cells_have_gaps and (size * self._window.rows) % 2 == 1
        if len(lines) == height and last_line_is_only_gap:
            lines.pop()  # the column numbers need a line more than the gap does
        return lines

    def _draw_in_glyphs(self, scene: Scene, grid: Grid, width: int, height: int) -> list[Line]:
        """Any wind gets a line of its own, under the map."""
        shows_wind = any(grid.settings.wind) and scene.seen is None  # fog hides it
        if shows_wind:
            height -= 1
        width, height = self._room_inside_numbers(grid, width, height)
        if scene.shows_numbers:
            height += 1  # each cell ends with a blank line, and the last row's need not fit
            cell_width, cell_height = _cell_size_for_values(grid, width, height)
        else:
            cell_width, cell_height = _cell_size_for_glyphs(grid, width, height)
        self._cell = (cell_width, cell_height)
        self._move_window(scene.focus, grid, width, height)

        lines = GlyphBoard(scene, self.colours, self._window).lines(cell_width, cell_height)
        if scene.shows_numbers:
            lines.pop()
        if shows_wind:
            lines.append(self._wind_line(grid, cell_width))
        return lines

    def _room_inside_numbers(self, grid: Grid, width: int, height: int) -> tuple[int, int]:
        """The width and height that the axis numbers leave. The map may use the right margin."""
        return width + self.MARGIN - row_number_width(grid.rows), height - 1

    def _move_window(self, place: int, grid: Grid, width: int, height: int) -> None:
        """Choose the cells to show: as many as fit, with this place among them."""
        cell_width, cell_height = self._cell
        rows = max(1, min(grid.rows, int(height / cell_height)))
        columns = max(1, min(grid.columns, int(width / cell_width)))
        row, column = divmod(place, grid.columns)
        top = scroll_to_follow(self._window.top, row, rows, grid.rows)
        left = scroll_to_follow(self._window.left, column, columns, grid.columns)
        self._window = Window(top, left, rows, columns)

    def _centred_origin(
        self, grid: Grid, map_height: int, width: int, height: int
    ) -> tuple[int, int]:
        """Where the map begins: centred, or further right if the row numbers need the room."""
        cell_width, _ = self._cell
        spare_columns = max(0, width - int(self._window.columns * cell_width))
        spare_lines = max(0, height - map_height)
        for_row_numbers = min(row_number_width(grid.rows) + 1, spare_columns + self.MARGIN)
        left = max(for_row_numbers, spare_columns // 2)
        top = (spare_lines + 1) // 2  # an odd line goes above, for the column numbers
        return left, top

    def _wind_line(self, grid: Grid, cell_width: int) -> Line:
        """Under each column, which way the wind pushes there, and how far."""
        window = self._window
        text = ""
        for push in grid.settings.wind[window.left : window.left + window.columns]:
            arrow = "⇑" if push > 0 else "⇓"
            mark = f"{arrow}{abs(push)}" if push else ""
            text += mark.center(cell_width)[:cell_width]
        return [self.colours.robot(text, bold=True)]

    # The mouse

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._last_picked = None
        self._pick(event, is_dragged=False)
        arm = self._machines.arm_at(event.x - self.MARGIN)
        if arm is not None and self.scene and self.scene.level.world.is_bandit:
            world = self.scene.level.world
            state = int(world.starts[0])
            self.post_message(Picked(state, world.choices(state)[arm]))

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if event.button:
            self._pick(event, is_dragged=True)

    def _pick(self, event: events.MouseEvent, is_dragged: bool) -> None:
        place = self._place_at(event)
        if place is not None and place != self._last_picked:
            self._last_picked = place
            self.post_message(Picked(place, is_dragged=is_dragged))

    def _place_at(self, event: events.MouseEvent) -> int | None:
        """The place under the mouse, in whichever way the world was last drawn."""
        if self.scene is None:
            return None
        x = event.x - self.MARGIN
        gymnasium_map = layout(self.scene.level, self.scene.focus)
        if gymnasium_map:
            assert gymnasium_map.level.grid
            cell = self._cell_at(gymnasium_map.level.grid, x, event.y)
            return None if cell is None else int(gymnasium_map.states[cell])
        if self.scene.level.grid:
            return self._cell_at(self.scene.level.grid, x, event.y)
        y = event.y - 1  # the other ways of drawing always have a heading
        if self._states:
            return self._graph_state_at(x, y)
        return self._state_tiles.state_at(x, y)

    def _cell_at(self, grid: Grid, x: int, y: int) -> int | None:
        window = self._window
        left, top = self._origin
        cell_width, cell_height = self._cell
        upper_pixel = y + 0.25  # a line may show two rows of the map, and a click picks the upper
        column = int((x - left) // cell_width)
        row = int((upper_pixel - top) // cell_height)
        if 0 <= column < window.columns and 0 <= row < window.rows:
            return (window.top + row) * grid.columns + window.left + column
        return None

    def _graph_state_at(self, x: int, y: int) -> int | None:
        pixel = (2 * y, x)
        distances = [math.dist(point, pixel) for point in self._states]
        nearest = min(distances)
        return distances.index(nearest) if nearest < NEAR_A_STATE else None


def _settings_in_brief(grid: Grid) -> str:
    """The settings that change how the map behaves, such as "slip 20% · wind"."""
    settings = grid.settings
    notes = []
    if settings.slip:
        notes.append(f"slip {settings.slip:.0%}")
    if any(settings.wind):
        notes.append("wind")
    if grid.has(TileKind.LIGHTNING).any():  # the other two settings are only about lightning
        if settings.recharge:
            notes.append("bolts recharge")
        if settings.memory and not settings.tray:
            notes.append("remembers bolts")
    return " · ".join(notes)


def _window_in_words(window: Window) -> str:
    last_row = window.top + window.rows - 1
    last_column = window.left + window.columns - 1
    return f"rows {window.top}-{last_row}, columns {window.left}-{last_column}"


def _may_scroll(scene: Scene, grid: Grid, width: int, height: int) -> bool:
    """Is the map too large to show whole, in the smallest cells made of characters?"""
    if scene.shows_numbers:
        cell_width = min(NUMBERS_WIDTHS)
        cell_height = min(NUMBERS_HEIGHTS)
    else:
        cell_width = NARROWEST_GLYPH_CELL
        cell_height = 1
    return cell_width * grid.columns > width or cell_height * grid.rows > height


def _pixels_per_cell(grid: Grid, width: int, height: int) -> int:
    """The largest size that shows the whole map, or 1 if none does."""
    return max(1, min(LARGEST_CELL, width // grid.columns, 2 * height // grid.rows))


def _cell_size_for_values(grid: Grid, width: int, height: int) -> tuple[int, int]:
    """A cell's width and height in characters, when it shows its four Q-values."""
    narrowest, widest = NUMBERS_WIDTHS
    lowest, tallest = NUMBERS_HEIGHTS
    cell_width = min(widest, max(narrowest, width // grid.columns))
    cell_height = tallest if tallest * grid.rows <= height else lowest
    return cell_width, cell_height


def _cell_size_for_glyphs(grid: Grid, width: int, height: int) -> tuple[int, int]:
    """A cell's width and height in characters. It looks square when about twice as wide as tall."""
    room_across = width // grid.columns
    room_down = height // grid.rows
    cell_height = max(1, min(TALLEST_GLYPH_CELL, room_down, (room_across + 1) // 2))
    cell_width = max(NARROWEST_GLYPH_CELL, min(room_across, WIDEST_GLYPH_CELL[cell_height]))
    return cell_width, cell_height
