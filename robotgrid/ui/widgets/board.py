"""The world on screen. It picks the best way to draw it for the room and the colours there are."""

import math
import time

from textual import events
from textual.message import Message

from robotgrid.art import acting
from robotgrid.art.board import draw_board
from robotgrid.art.canvas import Point, Window
from robotgrid.art.graph import MOST_STATES, draw_graph
from robotgrid.art.scene import Scene
from robotgrid.art.stand_ins import layout, on_map
from robotgrid.ui.widgets.glyphs import NUMBERS_HEIGHTS, NUMBERS_WIDTHS, GlyphBoard
from robotgrid.ui.widgets.panel import Line, Panel, scrolled, squeezed
from robotgrid.ui.widgets.pixels import as_lines
from robotgrid.ui.widgets.state_map import StateMap
from robotgrid.ui.widgets.table_views import MOST_PRICES, price_chart, recent_moves
from robotgrid.worlds.grid import Grid

SMALLEST_SPRITE, LARGEST_CELL = 3, 25  # pixels


class Picked(Message):
    """A place, and perhaps an action, was clicked, dragged over or scrolled to."""

    def __init__(
        self, place: int, action: int | None = None, is_dragged: bool | None = None
    ) -> None:
        """`is_dragged` is None unless it was on a board."""
        super().__init__()
        self.place, self.action, self.is_dragged = place, action, is_dragged


def rules_in_brief(grid: Grid) -> str:
    rules = grid.settings
    notes = {
        f"slip {rules.slip:.0%}": rules.slip,
        "wind": any(rules.wind),
        "recharge": rules.recharge,
        "memory": rules.memory and not rules.tray,
    }
    return " · ".join(note for note, applies in notes.items() if applies)


class Board(Panel):
    scene: Scene | None = None
    title = ""
    _window = Window(0, 0, 0, 0)
    _cell: tuple[float, float] = (2.0, 1.0)  # in characters, across and down
    _origin = (0, 0)
    _began = -math.inf  # when the last move began to be acted out
    _seconds = 1.0
    _dragged: int | None = None

    def __init__(self) -> None:
        super().__init__()
        self._states: list[Point] = []
        self._state_map = StateMap()

    def on_mount(self) -> None:
        self._clock = self.set_interval(1 / 30, self._tick, pause=True)

    def show(self, scene: Scene | None, title: str = "") -> None:
        before, self.scene, self.title = self.scene, scene, title
        if scene and before and scene.beat != before.beat:
            is_acted = scene.seconds and self.is_mounted and self.colours.art
            self._began = time.perf_counter() if is_acted else -math.inf
            if is_acted:
                self._seconds = scene.seconds
                self._clock.resume()
        self.redraw()

    @property
    def is_wide(self) -> bool:
        found = layout(self.scene.level, self.scene.focus) if self.scene else None
        grid = self.scene and (found[0] if found else self.scene.level).grid
        return bool(grid and grid.is_wide)

    @property
    def _time(self) -> float:
        return min(acting.OVER, (time.perf_counter() - self._began) / self._seconds)

    def _tick(self) -> None:
        if self._time >= acting.duration(self.scene.last if self.scene else None):
            self._began = -math.inf
            self._clock.pause()
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        scene, colours, self._states = self.scene, self.colours, []
        self._state_map.spots = {}
        if scene is None:
            return []
        scene = on_map(scene) or scene
        if scene.level.grid:
            return self._map(scene, scene.level.grid, width, height)
        places = scene.level.places
        if scene.level.settings.view == "market" and places <= min(MOST_PRICES, height - 3):
            chart = price_chart(scene, colours, width, height - 1)
            return [self.heading(self.title or "Price", width), *chart]
        if colours.art and places <= MOST_STATES and height > 9 and width > 24:
            canvas, self._states = draw_graph(scene, 2 * height - 2, width, colours.art, self._time)
            return [self.heading(self.title, width), *as_lines(canvas)]
        here = squeezed(scene.level.world.states[scene.focus], width // 2).rstrip()
        lines = [self.heading(self.title or "States", width, f"now in {here}" * (not self.title))]
        lines += self._state_map.lines(scene, colours, width, height - 1)
        if scene.moves and (left := height - len(lines) - 2) > 1:
            lines += [[], self.heading("Latest moves", width)]
            lines += recent_moves(scene, colours, width, left)
        return lines

    def _map(self, scene: Scene, grid: Grid, width: int, height: int) -> list[Line]:
        def largest(lines: int) -> int:
            return max(1, min(LARGEST_CELL, width // grid.columns, 2 * lines // grid.rows))

        art, note = self.colours.art, rules_in_brief(grid) * (scene is self.scene)
        least = (NUMBERS_WIDTHS[0], NUMBERS_HEIGHTS[0]) if scene.shows_numbers else (2, 1)
        may_scroll = least[0] * grid.columns > width or least[1] * grid.rows > height
        is_note_free = largest(height - 1) == largest(height) or largest(height) > 5 or not art
        has_heading = bool(self.title) or may_scroll or (bool(note) and is_note_free)
        room = max(1, height - has_heading)
        size = largest(room)
        has_pixels = art and not scene.shows_numbers and not 1 < size < SMALLEST_SPRITE
        gusts = not has_pixels and any(grid.settings.wind) and scene.seen is None
        room = max(1, room - gusts)
        if has_pixels:
            self._cell = size, size / 2
        elif scene.shows_numbers:
            across = min(NUMBERS_WIDTHS[1], max(NUMBERS_WIDTHS[0], width // grid.columns))
            self._cell = across, NUMBERS_HEIGHTS[NUMBERS_HEIGHTS[1] * grid.rows <= room + 1]
        else:
            down = max(1, min(3, room // grid.rows, (width // grid.columns + 1) // 2))
            self._cell = max(2, min(width // grid.columns, (3, 7, 9)[down - 1])), down
        (wide, tall), (row, column) = self._cell, divmod(scene.focus, grid.columns)
        rows = max(1, min(grid.rows, int(room / tall)))
        columns = max(1, min(grid.columns, int(width / wide)))
        top = scrolled(self._window.top, row, rows, grid.rows)
        left = scrolled(self._window.left, column, columns, grid.columns)
        self._window = window = Window(top, left, rows, columns)
        if has_pixels and art:
            lines = as_lines(draw_board(scene, size, art, window, self._time, has_text=True))
        else:
            lines = GlyphBoard(scene, self.colours, window).lines(int(wide), int(tall))
        if gusts:
            pushes = grid.settings.wind[left : left + columns]
            marks = [f"{'⇑' if push > 0 else '⇓'}{abs(push)}" if push else "" for push in pushes]
            text = "".join(mark.center(int(wide))[: int(wide)] for mark in marks)
            lines.append([self.colours.robot(text, True)])
        if (rows, columns) != (grid.rows, grid.columns):
            note = f"rows {top}-{top + rows - 1}, columns {left}-{left + columns - 1}"
        x, y = max(0, width - int(columns * wide)) // 2, max(0, room + gusts - len(lines)) // 2
        self._origin, indent = (x, y + has_heading), self.colours.text(" " * x)
        heading = [self.heading(self.title, width, note)] * has_heading
        return [*heading, *[[]] * y, *([indent, *line] for line in lines)]

    def _place_at(self, event: events.MouseEvent) -> int | None:
        x, window = event.x - self.MARGIN, self._window
        found = layout(self.scene.level, self.scene.focus) if self.scene else None
        if self.scene and (grid := (found[0] if found else self.scene.level).grid):
            column = int((x - self._origin[0]) // self._cell[0])
            row = int((event.y + 0.25 - self._origin[1]) // self._cell[1])
            is_inside = 0 <= column < window.columns and 0 <= row < window.rows
            cell = (window.top + row) * grid.columns + window.left + column
            return None if not is_inside else int(found[1][cell]) if found else cell
        if self._state_map.spots:
            return self._state_map.state_at(x, event.y - 1)
        distances = [math.dist(point, (2 * event.y - 2, x)) for point in self._states]
        return distances.index(min(distances)) if min(distances, default=99) < 8 else None

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._dragged = None
        self.on_mouse_move(event)

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        is_held = event.button or isinstance(event, events.MouseDown)
        if is_held and (place := self._place_at(event)) not in (None, self._dragged):
            self._dragged = place
            self.post_message(Picked(place or 0, is_dragged=isinstance(event, events.MouseMove)))
