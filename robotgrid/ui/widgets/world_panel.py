"""The world on screen: a grid that sizes its cells to the room and scrolls with the robot."""

import numpy as np
from rich.segment import Segment
from textual import events
from textual.message import Message

from robotgrid.ui.scene import Scene, View
from robotgrid.ui.widgets.grid_painter import GridPainter
from robotgrid.ui.widgets.panel import Line, Panel
from robotgrid.ui.widgets.table_views import MOST_PRICES, price_chart, recent_moves
from robotgrid.worlds.grid import Grid


class Picked(Message):
    """A place, and perhaps an action, was clicked or scrolled to."""

    def __init__(self, place: int, action: int | None = None) -> None:
        super().__init__()
        self.place, self.action = place, action


def scrolled(first: int, focus: int, visible: int, total: int) -> int:
    """Hold still until the focus nears an edge, and then put it in the middle."""
    margin = min(2, (visible - 1) // 2)
    if not first + margin <= focus < first + visible - margin:
        first = focus - visible // 2
    return max(0, min(first, total - visible))


def rules_in_brief(grid: Grid) -> str:
    rules = grid.settings
    notes = {
        f"slip {rules.slip:.0%}": rules.slip,
        "wind": any(rules.wind),
        "recharge": rules.recharge,
        "memory": rules.memory,
    }
    return " · ".join(note for note, applies in notes.items() if applies)


class WorldPanel(Panel):
    scene: Scene | None = None
    title = ""
    _top = _left = 0
    _cell = (2, 1)
    _origin = _shown = (0, 0)

    def show(self, scene: Scene | None, title: str = "") -> None:
        self.scene, self.title = scene, title
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        scene = self.scene
        if scene is None:
            return []
        if scene.level.grid:
            return self._grid(scene, scene.level.grid, width, height)
        is_market = scene.level.settings.view == "market"
        if is_market and scene.level.places <= min(MOST_PRICES, height - 3):
            chart = price_chart(scene, self.colours, width, height - 1)
            return [self.heading(self.title or "Price", width), *chart]
        moves = recent_moves(scene, self.colours, width, height - 1)
        return [self.heading(self.title or "World", width, "latest move first"), *moves]

    def _grid(self, scene: Scene, grid: Grid, width: int, height: int) -> list[Line]:
        colours, has_wind = self.colours, any(grid.settings.wind) and scene.seen is None
        room = max(1, height - 1 - has_wind)
        wide = max(2, width // grid.columns)
        tall = max(1, min(5, room // grid.rows, (wide + 1) // 2))
        wide = min(wide, (3, 7, 13, 14, 18)[tall - 1])
        if wide > 4 and (wide - (tall >= 4)) % 2 == 0 and wide != 6:
            wide -= 1  # an odd width has a middle
        rows, columns = min(grid.rows, room // tall), max(1, min(grid.columns, width // wide))
        focus = next(
            at
            for at in (scene.selected, scene.robot, scene.level.world.starts[0])
            if at is not None
        )
        row, column = divmod(int(focus) % scene.level.places, grid.columns)
        self._top = top = scrolled(self._top, row, rows, grid.rows)
        self._left = left = scrolled(self._left, column, columns, grid.columns)
        self._cell, self._shown = (wide, tall), (columns, rows)
        self._origin = x, y = (
            max(0, width - columns * wide + (tall >= 4)) // 2,
            1 + (room - rows * tall) // 2,
        )

        cells = (
            np.arange(top, top + rows)[:, None] * grid.columns + np.arange(left, left + columns)
        ).ravel()
        values = scene.sheet.read(cells) if scene.sheet else [None] * len(cells)
        painter = GridPainter(scene, colours, wide, tall)
        art = list(map(painter.art, cells.tolist(), values))
        note = rules_in_brief(grid)
        if (rows, columns) != (grid.rows, grid.columns):
            note = f"rows {top}-{top + rows - 1}, columns {left}-{left + columns - 1}"
        view = scene.sheet.view if scene.sheet else View.LEARNED
        title = self.title or ("Grid" if view is View.LEARNED else f"Grid: {view.value}")
        indent = colours.text(" " * x)
        lines: list[Line] = [self.heading(title, width, note), *[[]] * (y - 1)]
        for start in range(0, len(art), columns):
            for line in range(tall):
                pieces = [piece for cell in art[start : start + columns] for piece in cell[line]]
                lines.append([indent, *(Segment.simplify(pieces) if tall == 1 else pieces)])
        if has_wind:
            gusts = grid.settings.wind[left : left + columns]
            marks = [f"{'⇑' if gust > 0 else '⇓'}{abs(gust)}" if gust else "" for gust in gusts]
            lines.append(
                [indent, colours.robot("".join(m.center(wide)[:wide] for m in marks), True)]
            )
        return lines

    def on_click(self, event: events.Click) -> None:
        if self.scene and (grid := self.scene.level.grid):
            column = (event.x - self.MARGIN - self._origin[0]) // self._cell[0]
            row = (event.y - self._origin[1]) // self._cell[1]
            if 0 <= column < self._shown[0] and 0 <= row < self._shown[1]:
                self.post_message(Picked((self._top + row) * grid.columns + self._left + column))
