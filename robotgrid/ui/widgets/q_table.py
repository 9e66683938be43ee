"""The live Q-table: a row for each place, and a column for each action."""

from collections.abc import Iterator

import numpy as np
from rich.cells import cell_len
from rich.segment import Segment
from textual import events

from robotgrid.render.plain_text import ARROWS
from robotgrid.render.scene import Scene, ValueRows, ValueTable, View
from robotgrid.ui.colour_palette import ink_on, style
from robotgrid.ui.widgets.board import Picked
from robotgrid.ui.widgets.glyph_board import WRONG
from robotgrid.ui.widgets.panel import Line, Panel, clipped, clipped_in_middle, scroll_to_follow

BEST = "•"
ROBOT = "◉"
HEADER_LINES = 2  # the heading, and the actions' names
NARROWEST_COLUMN = 6
WIDEST_COLUMN = 18
WIDEST_SCROLLED_COLUMN = 9
WIDEST_NUMBER = 7
COLUMNS_WANTED = 4  # states' names are cut short to make room for this many actions...
NARROWEST_NAME = 5  # ...but no shorter than this
AROUND_NAME = 2  # a mark before a state's name, and a blank after it


class QTable(Panel):
    """Reads and draws only the rows in view, and scrolls to follow the learning.

    Textual's DataTable keeps and measures a copy of every cell. With 262,144 rows it takes over 20
    seconds to fill, and then half a second for each frame, where this takes under 2 ms.
    """

    scene: Scene | None = None
    title = "Q-table"

    # What was last drawn, and where:
    _places = range(0)  # the rows in view
    _actions = range(0)  # the columns in view
    _name_width = 0
    _column_width = NARROWEST_COLUMN
    _followed_place = 0
    _clicked_place: int | None = None  # the table holds still, so that this stays under the pointer

    def show(self, scene: Scene) -> None:
        self.scene = scene
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        scene = self.scene
        if scene is None or scene.value_table is None:
            return []
        self._choose_rows(scene, height - HEADER_LINES)
        self._choose_columns(scene, width)
        view = scene.value_table.view
        note = "what each move is worth" if view is View.LEARNED else view.value
        lines = [self.heading(self.title, width, note), self._action_titles(scene)]
        for place, row in zip(self._places, self._read_rows(scene.value_table), strict=True):
            lines.append(self._label(scene, place, row) + self._entries(scene, place, row))
        return lines

    # Choosing what is in view

    def _choose_rows(self, scene: Scene, height: int) -> None:
        total = scene.level.places
        count = max(1, min(total, height))
        place = scene.place_in_focus
        top = self._places.start
        can_hold_still = top <= place < top + count <= total
        if not (place == self._clicked_place and can_hold_still):
            top = scroll_to_follow(top, place, count, total)
            self._clicked_place = None
        self._followed_place = place
        self._places = range(top, top + count)

    def _choose_columns(self, scene: Scene, width: int) -> None:
        """Share the width between the states' names and as many actions as fit."""
        world = scene.level.world
        total = len(world.actions)
        states = scene.states
        # The last state's name is often the longest. Counting it keeps the columns from shifting.
        longest_name = max(cell_len(world.states[states[place]]) for place in [*self._places, -1])
        room_for_name = width - AROUND_NAME - NARROWEST_COLUMN * min(total, COLUMNS_WANTED)
        self._name_width = min(longest_name, max(NARROWEST_NAME, room_for_name))

        room = width - self._label_width
        narrowest = NARROWEST_COLUMN
        if total * narrowest > room:  # it scrolls anyway, so a name such as arm-10 may have room
            narrowest = min(WIDEST_SCROLLED_COLUMN, max(narrowest, cell_len(world.actions[-1]) + 1))
        count = max(1, min(total, room // narrowest))
        self._column_width = min(WIDEST_COLUMN, max(NARROWEST_COLUMN, room // count))
        action = _action_to_follow(scene)
        left = self._actions.start
        can_hold_still = left <= action < left + count <= total
        if not (self._clicked_place is not None and can_hold_still):
            left = scroll_to_follow(left, action, count, total)
        self._actions = range(left, left + count)

    @property
    def _label_width(self) -> int:
        return self._name_width + AROUND_NAME

    def _read_rows(self, value_table: ValueTable) -> Iterator[ValueRows]:
        """The rows in view, one at a time. They hold lists, which are read faster than arrays."""
        fields = [array.tolist() for array in value_table.read(np.array(self._places))]
        for row in zip(*fields, strict=True):
            yield ValueRows(*row)

    # Drawing

    def _action_titles(self, scene: Scene) -> Line:
        """On a map, each action has its arrow, if the column is wide enough."""
        room = self._column_width - 1
        text = " " * self._label_width
        for action in self._actions:
            title = scene.level.world.actions[action]
            if scene.level.grid and room >= len("→ right"):
                title = f"{ARROWS[action]} {title}"
            elif scene.level.grid and room >= len("→right"):
                title = f"{ARROWS[action]}{title}"
            elif cell_len(title) > room:
                title = title.replace("-", "")  # so that arm-10 keeps its number
            text += clipped(title, room).rstrip().rjust(room) + " "
        return [self.colours.dim(text)]

    def _label(self, scene: Scene, place: int, row: ValueRows) -> Line:
        """A state's name, marked if the robot is there or if its best action is wrong."""
        colours = self.colours
        has_robot = scene.robot is not None and scene.place_of(scene.robot) == place
        pen = colours.robot if has_robot else colours.dim
        mark = " "
        if has_robot:
            mark = ROBOT
        elif row.is_wrong:
            mark = WRONG
        text = clipped_in_middle(scene.level.world.states[scene.states[place]], self._name_width)
        if place == scene.selected:
            name = Segment(text, style(colours.text.ink, colours.paper, bold=True, reverse=True))
        else:
            name = pen(text, bold=has_robot)
        return [pen(mark), name, pen(" ")]

    def _entries(self, scene: Scene, place: int, row: ValueRows) -> Line:
        """A row's numbers, or why it has none."""
        assert scene.value_table
        if not any(row.best) and not scene.value_table.allowed[place].any():
            width = self._column_width * len(self._actions)
            return [self.colours.faint(_why_no_actions(scene, place).center(width))]
        state = scene.states[place]
        updated_action = None
        if scene.updated and scene.place_of(scene.updated[0]) == place:
            _, updated_action = scene.updated
        line = []
        for action in self._actions:
            is_changed = action == updated_action or bool(scene.changes.get((state, action)))
            is_selected = place == scene.selected and action == scene.selected_action
            line.append(self._entry(scene.value_table, row, place, action, is_changed, is_selected))
        return line

    def _entry(
        self,
        value_table: ValueTable,
        row: ValueRows,
        place: int,
        action: int,
        is_changed: bool,
        is_selected: bool,
    ) -> Segment:
        """One number: gold if it just changed, lit by its value once tried, and otherwise faint."""
        colours = self.colours
        number = row.numbers[action]
        is_tried = row.tried[action]
        if number == -np.inf and not is_tried:  # the action is not allowed here
            return colours.faint(" " * self._column_width)

        is_best = row.best[action] and any(row.tried)
        text = self._number_text(value_table, number)
        if is_selected:
            text = f"[{text}]"
        else:
            text += BEST if is_best else " "
        text = text.rjust(self._column_width)

        if is_changed:
            return Segment(text, style(colours.gold.ink, colours.paper, bold=True, reverse=True))
        paper = colours.paper_for(value_table, place, action, number) if is_tried else colours.paper
        ink = ink_on(paper) if is_tried or is_selected else colours.faint.ink
        return Segment(text, style(ink, paper, is_best))

    def _number_text(self, value_table: ValueTable, number: float) -> str:
        room = min(WIDEST_NUMBER, self._column_width - len("[]"))
        is_roomy = self._column_width > NARROWEST_COLUMN
        decimals = 2 if is_roomy or abs(number) < 1 else 1
        return value_table.written(number, room, decimals)

    # The mouse

    def hold_still(self, place: int) -> None:
        """Do not scroll for this place, which was picked where it is already in view."""
        self._clicked_place = place

    def on_click(self, event: events.Click) -> None:
        row = event.y - HEADER_LINES
        column = (event.x - self.MARGIN - self._label_width) // self._column_width
        if 0 <= row < len(self._places):
            action = self._actions[column] if 0 <= column < len(self._actions) else None
            self.hold_still(self._places[row])
            self.post_message(Picked(self._places[row], action))

    def on_mouse_scroll_down(self) -> None:
        self._pick_neighbouring_row(1)

    def on_mouse_scroll_up(self) -> None:
        self._pick_neighbouring_row(-1)

    def _pick_neighbouring_row(self, direction: int) -> None:
        if self.scene:
            last_place = self.scene.level.places - 1
            self.post_message(Picked(min(max(self._followed_place + direction, 0), last_place)))


def _action_to_follow(scene: Scene) -> int:
    if scene.selected is not None:
        return scene.selected_action or 0
    if scene.updated:
        _, action = scene.updated
        return action
    return 0


def _why_no_actions(scene: Scene, place: int) -> str:
    """On a map, the tile that is there, such as a wall or a mine."""
    grid = scene.level.grid
    if not grid:
        return "ends the episode"
    kind = grid.tiles[place].kind
    return f"{kind.spec.glyph} {kind.written}"
