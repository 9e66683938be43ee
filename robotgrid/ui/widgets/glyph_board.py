"""A map in characters: for few colours, for small cells, and for reading each cell's numbers."""

from collections.abc import Sequence

import numpy as np
from rich.segment import Segment

from robotgrid.levels.grid import DOWN, LEFT, RIGHT, UP
from robotgrid.levels.tile_kinds import TileKind
from robotgrid.mdp.episode import Move
from robotgrid.mdp.world import MoveKind
from robotgrid.render.canvas import Window
from robotgrid.render.event_animations import act_of
from robotgrid.render.plain_text import ROUTE_ARROWS
from robotgrid.render.policy_arrows import ARROW_CHARACTERS, best_directions
from robotgrid.render.scene import MOST_MARKS, Scene, ValueRows
from robotgrid.render.tile_looks import Emphasis, MapTiles, worn_glyph
from robotgrid.ui.colour_palette import Palette, Pen, ink_on, style
from robotgrid.ui.widgets.panel import Line

TIE = "+"  # of three or four actions
UNTRIED = "·"
WRONG = "✗"
LOOP = "↻"
GHOST = "◌"  # any other robot
FOG = "░"
RING = "◦"  # where a portal leads
SECOND_ROUTE_ARROWS = "⇡⇣⇠⇢"

TINY_ROBOT = "◉"
CALM_FACE = "o_o"
FACES = {MoveKind.MINE: "x_x", MoveKind.CLIFF: ">_<", MoveKind.GOAL: "^_^", MoveKind.BUMP: ">_o"}
FACES_BY_SPRITE = {"glad": "^_^", "hurt": ">_<", "burnt": "x_x", "off-switch": "-_-"}

# The least and the most characters that a cell with its four numbers takes, with its gap.
NUMBERS_WIDTHS = (11, 19)
NUMBERS_HEIGHTS = (4, 6)


def portrait_in_glyphs(costume: str, tile: TileKind | None) -> str:
    """The robot, as one of its sprites has it, beside a tile."""
    faces = {kind.written: kind.spec.worn_glyph for kind in TileKind} | FACES_BY_SPRITE
    return f"({faces.get(costume) or CALM_FACE}) {tile.spec.glyph if tile else ' '}"


class GlyphBoard:
    """Draws the cells of a scene that are in a window.

    In its methods, `cell` is a cell's number on the map, and `index` is its number among the cells
    in the window, which is also its row in `self.rows`.
    """

    def __init__(self, scene: Scene, colours: Palette, window: Window) -> None:
        grid = scene.level.grid
        assert grid
        self.scene = scene
        self.colours = colours
        self.cells = window.cells(grid.columns)
        self.tiles = MapTiles(scene)
        self.states = scene.states
        self.robot_cell = None if scene.robot is None else scene.place_of(scene.robot)
        self.other_robot_cells = {scene.place_of(state) for state in scene.other_robots}
        self.ring_cells = {
            target for portal, target in grid.portals.items() if not scene.is_in_fog(portal)
        }

        route = list(scene.route[:MOST_MARKS])
        if scene.pending_move:
            route.append(scene.pending_move)
        self.route_actions = self._first_action_by_cell(route)
        self.cycle_actions = self._first_action_by_cell(scene.cycle[:MOST_MARKS])

        # By index: the value table's row, the background and the arrow.
        self.rows: ValueRows | None = None
        self.papers = [colours.floor] * self.cells.size
        self.arrows = [UNTRIED] * self.cells.size
        if scene.value_table:
            self.rows = scene.value_table.read(self.cells.ravel())
            glows = scene.value_table.glow(self.rows.summary)
            masks = best_directions(self.rows.best).tolist()
            for index in np.flatnonzero(self.rows.tried.any(axis=1)).tolist():
                self.papers[index] = colours.light[glows[index]]
                self.arrows[index] = ARROW_CHARACTERS.get(masks[index], TIE)

    def _first_action_by_cell(self, moves: Sequence[Move]) -> dict[int, int]:
        actions: dict[int, int] = {}
        for move in moves:
            actions.setdefault(self.scene.place_of(move.state), move.action)
        return actions

    def lines(self, width: int, height: int) -> list[Line]:
        """The whole window, with each cell this many characters wide and high."""
        draw_cell = self._cell_with_numbers if self.scene.shows_numbers else self._plain_cell
        cells = self.cells.ravel().tolist()
        drawn = [draw_cell(index, cell, width, height) for index, cell in enumerate(cells)]
        columns = self.cells.shape[1]
        lines = []
        for first in range(0, len(drawn), columns):
            for y in range(height):
                line: Line = []
                for cell_lines in drawn[first : first + columns]:
                    line += cell_lines[y]
                lines.append(list(Segment.simplify(line)))
        return lines

    # What is written in a cell

    def _cell_text(self, index: int, cell: int, width: int) -> str:
        """What stands in a cell, and its arrow."""
        if cell == self.robot_cell:
            ghost = GHOST if cell in self.other_robot_cells else ""
            return self._robot_text(width) + ghost

        look = self.tiles.look(cell)
        icon = "" if self.tiles.is_floor(cell) else look.glyph
        icon += self.scene.signs.get(cell, "")
        if cell in self.other_robot_cells:
            return GHOST + icon
        if look.is_written_as_reward:
            return self.tiles.short_reward(cell)

        if self.rows is not None and self.rows.is_wrong[index]:
            icon = WRONG
        elif not icon and cell in self.ring_cells:
            icon = RING
        if cell in self.cycle_actions:
            # In a job or a contract, that is a route that obeys, or the second robot's.
            is_route = self.scene.level.settings.tray or self.scene.shows_pay
            icon += SECOND_ROUTE_ARROWS[self.cycle_actions[cell]] if is_route else LOOP

        if cell in self.route_actions:
            return icon + ROUTE_ARROWS[self.route_actions[cell]]
        if icon and self.arrows[index] == UNTRIED:
            return icon
        return icon + self.arrows[index]

    def _robot_text(self, width: int) -> str:
        last = self.scene.last
        face = FACES.get(last.kind, CALM_FACE) if last else CALM_FACE
        act = act_of(last)
        if act:
            face = act.glyph_face
        face = worn_glyph(self.scene, self.scene.robot or 0) or face
        if width > 5:
            return f"({face})"
        if width > 3:
            return face
        return TINY_ROBOT

    def _pen(self, index: int, cell: int) -> Pen:
        """A cell's colours. Gold is used only on unlit floor, where it can be read."""
        colours = self.colours
        emphasis = self.tiles.look(cell).emphasis
        if emphasis is Emphasis.DIM:
            return Pen(colours.faint.ink, colours.floor)
        if emphasis is Emphasis.DANGER:
            return Pen(colours.bad.ink, colours.mine)
        paper = self.papers[index]
        is_highlighted = emphasis is Emphasis.HIGHLIGHT or cell in self.route_actions
        if is_highlighted and paper == colours.floor:
            return Pen(colours.gold.ink, paper)
        return Pen(ink_on(paper), paper)

    # The two kinds of cell

    def _plain_cell(self, index: int, cell: int, width: int, height: int) -> list[Line]:
        """Its text in the middle, and its value below that if there is room."""
        scene = self.scene
        if scene.is_in_fog(cell) and cell != self.robot_cell:
            return [[self.colours.faint(FOG * width)]] * height
        pen = self._pen(index, cell)
        look = self.tiles.look(cell)
        if look.fills_cell:
            return [[pen(look.glyph * width)]] * height

        text = self._cell_text(index, cell, width)
        if cell == scene.selected and len(text) + 2 <= width:
            text = f"[{text}]"
        texts = [""] * height
        middle = (height - 1) // 2
        texts[middle] = text
        has_room = height > 1 and width > 4
        if has_room and scene.value_table and self.rows and self.rows.tried[index].any():
            value = self.rows.summary[index]
            texts[middle + 1] = scene.value_table.written(value, min(5, width - 1))

        ink = self.colours.robot.ink if cell == self.robot_cell else pen.ink
        is_picked = cell in (self.robot_cell, scene.selected)
        paper = self.colours.paper if is_picked else pen.paper
        cell_style = style(ink, paper, True, is_picked)  # bold, and reversed if it is picked
        return [[Segment(text.center(width)[:width], cell_style)] for text in texts]

    def _cell_with_numbers(self, index: int, cell: int, width: int, height: int) -> list[Line]:
        """The four Q-values, each on its own side, with a gap to the right and below.

        ◉    1.2
        -0.5   3.4
             0.8
        """
        colours = self.colours
        inner = width - 1
        gap = colours.text(" ")
        gap_below = [colours.text(" " * width)]
        value_table = self.scene.value_table
        if not value_table or not value_table.allowed[cell].any():
            lines = [[*line, gap] for line in self._plain_cell(index, cell, inner, height - 1)]
            return [*lines, gap_below]

        def floor(count: int) -> Segment:
            return Segment(" " * count, style(colours.text.ink, colours.floor))

        def number(action: int) -> Segment:
            return self._entry_number(index, cell, action, number_width)

        number_width = min(7, (inner - 2) // 2)
        left_margin = (inner - number_width) // 2
        right_margin = inner - number_width - left_margin
        text = self._cell_text(index, cell, 2).replace(UNTRIED, "")[:2]
        is_picked = cell in (self.robot_cell, self.scene.selected)
        corner_style = style(colours.robot.ink, colours.floor, True, is_picked)
        corner = Segment(text.ljust(left_margin), corner_style)
        spare_lines = [[floor(inner), gap]] * ((height - NUMBERS_HEIGHTS[0]) // 2)
        return [
            [corner, number(UP), floor(right_margin), gap],
            *spare_lines,
            [number(LEFT), floor(inner - 2 * number_width), number(RIGHT), gap],
            *spare_lines,
            [floor(left_margin), number(DOWN), floor(right_margin), gap],
            gap_below,
        ]

    def _entry_number(self, index: int, cell: int, action: int, width: int) -> Segment:
        """One Q-value: faint if untried, gold if it just changed, and otherwise on its own glow."""
        colours = self.colours
        value_table = self.scene.value_table
        assert value_table and self.rows
        value = self.rows.numbers[index, action]
        text = value_table.written(value, width).center(width)
        if not self.rows.tried[index, action]:
            return Segment(text, style(colours.faint.ink, colours.floor))
        if (self.states[cell], action) in self.scene.changes:
            return Segment(text, style(colours.gold.ink, colours.paper, bold=True, reverse=True))
        paper = colours.paper_for(value_table, cell, action, value)
        is_best = bool(self.rows.best[index, action])
        return Segment(text, style(ink_on(paper), paper, is_best))
