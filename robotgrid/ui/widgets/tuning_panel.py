"""The tuning panel: a row for each setting, changed by arrows, clicks or typing.

A number has a slider, which stops at a few useful values, its *notches*. Any other value can be
typed. A switch, a choice among names, or the seed is shown between arrows, as in ‹sarsa›.
"""

import inspect
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from textual import events
from textual.binding import Binding
from textual.geometry import Offset

from robotgrid.formatting import printable, short_number
from robotgrid.learning.algorithms import ALGORITHMS
from robotgrid.setting_values import SettingSpec, format_value
from robotgrid.settings import SEED, SETTING_SPECS
from robotgrid.ui.widgets.panel import Line, Panel, clipped, scroll_to_follow, wrapped

SHARES = (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1)
NEAR_ONE = (0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999, 0.9998, 1)
REWARDS = (-1000, -200, -100, -50, -20, -10, -5, -1, 0, 1, 5, 10, 20, 50, 100, 200, 1000)
SIZES = (0, 0.0001, 0.001, 0.01, 0.1, 0.5, 1, 2, 4, 8, 16, 32, 64)
COUNTS = (10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 100_000)
NOTCHES_BY_NAME: dict[str, Sequence[Any]] = {
    "gamma": NEAR_ONE,
    "epsilon-decay": NEAR_ONE,
    "planning": (0, 1, 2, 5, 10, 20, 50, 100),
    "episodes": COUNTS,
    "max-steps": COUNTS,
}
GREEK_LETTERS = {"alpha": "α", "gamma": "γ", "epsilon": "ε"}
NAME_WIDTH = 17
VALUE_WIDTH = 7
HEADER_LINES = 1
FEWEST_NOTE_LINES = 2


def notches(setting: SettingSpec) -> Sequence[Any]:
    """The values that the arrow keys go through, in order. Most go by the setting's range."""
    if _is_switch(setting):
        return (False, True)
    if setting.choices:
        return tuple(setting.choices)
    if setting.name in NOTCHES_BY_NAME:
        return NOTCHES_BY_NAME[setting.name]
    candidates: Sequence[float]
    if setting.high == 1:
        candidates = SHARES
    elif setting.low >= 0:
        candidates = SIZES
    else:
        candidates = REWARDS
    if type(setting.default) is not float:
        candidates = [value for value in candidates if value % 1 == 0]
    return [value for value in candidates if setting.low <= value <= setting.high]


def next_notch(setting: SettingSpec, value: Any, direction: int) -> Any:
    """The next value up (`direction` is 1) or down (-1), from one that may lie between notches.

    Choices among names go round in a circle. A number stays as it is at the end of its slider.
    """
    if setting is SEED:
        return max(0, value + direction)
    values = notches(setting)
    if setting.choices:
        return values[(values.index(value) + direction) % len(values)]
    if direction > 0:
        return min((notch for notch in values if notch > value), default=value)
    return max((notch for notch in values if notch < value), default=value)


def _is_switch(setting: SettingSpec) -> bool:
    return isinstance(setting.default, bool)


def _is_stepper(setting: SettingSpec) -> bool:
    """Is it changed a step at a time, rather than by a slider or a switch?"""
    return (bool(setting.choices) or setting is SEED) and not _is_switch(setting)


def _between_arrows(value: Any) -> str:
    return f"‹{format_value(value)}›"


class TuningPanel(Panel, can_focus=True):
    """It changes nothing itself, but asks through two functions, and shows what it is then given.

    `change` is called with a setting and its new value. `type_in` is called with a setting and the
    first characters typed, to ask the user for the rest.
    """

    BINDINGS = [
        Binding("up", "next_row(-1)", show=False),
        Binding("down", "next_row(1)", show=False),
        Binding("left", "next_notch(-1)", show=False),
        Binding("right", "next_notch(1)", show=False),
        Binding("equals_sign", "type('')", show=False),
        *(Binding(digit, f"type('{digit}')", show=False) for digit in "0123456789"),
        Binding("full_stop", "type('0.')", show=False),
    ]

    values: Mapping[str, Any] = {}  # by the settings' names, in the order of the rows
    footnote = ""
    row = 0  # the selected one
    _top_row = 0
    _slider_width = 0
    _is_sliding = False
    _stepper_clicked_at: Offset | None = None
    _stepper_direction = 1  # which way that click went

    def __init__(
        self,
        change: Callable[[SettingSpec, Any], None],
        type_in: Callable[[SettingSpec, str], None],
    ) -> None:
        super().__init__()
        self.change = change
        self.type_in = type_in
        self.display = False

    def show(self, values: Mapping[str, Any], footnote: str = "") -> None:
        """Rows come and go with the algorithm, so the selection goes by its setting's name."""
        if self.values and self._selected.name in values:
            self.row = list(values).index(self._selected.name)
        else:
            self.row = min(self.row, len(values) - 1)
        self.values = values
        self.footnote = footnote
        self.redraw()

    def _setting_in(self, row: int) -> SettingSpec:
        name = list(self.values)[row]
        return SETTING_SPECS.get(name, SEED)  # the seed is the one row that is not a level's

    @property
    def _selected(self) -> SettingSpec:
        return self._setting_in(self.row)

    @property
    def _selected_value(self) -> Any:
        return self.values[self._selected.name]

    # Drawing

    def draw(self, width: int, height: int) -> list[Line]:
        if not self.values:
            return []
        total = len(self.values)
        visible = max(1, min(total, height - HEADER_LINES - FEWEST_NOTE_LINES))
        self._top_row = scroll_to_follow(self._top_row, self.row, visible, total)
        self._slider_width = max(0, width - NAME_WIDTH - VALUE_WIDTH)
        lines = [self.heading("Tune", width, "↑↓ pick  ←→ change  = type")]
        for row in range(self._top_row, self._top_row + visible):
            lines.append(self._row_line(row, width))
        return lines + self._notes(width, height - len(lines))

    def _row_line(self, row: int, width: int) -> Line:
        """A setting's name, and then its value between arrows or after a slider."""
        colours = self.colours
        setting = self._setting_in(row)
        value = self.values[setting.name]
        is_selected = row == self.row
        pen = colours.gold if is_selected else colours.dim
        pointer = "▸" if is_selected else " "
        title = f"{pointer}{setting.name} {GREEK_LETTERS.get(setting.name, '')}"

        if _is_stepper(setting) or _is_switch(setting):
            text = _between_arrows(value)
            title_width = max(1, min(NAME_WIDTH, width - len(text)))  # a long value comes first
            return [
                pen(clipped(title, title_width), bold=is_selected),
                colours.text(text.rjust(width - title_width), bold=True),
            ]
        before_knob = self._knob_position(setting, value)
        after_knob = self._slider_width - before_knob - 1
        return [
            pen(clipped(title, NAME_WIDTH), bold=is_selected),
            pen("━" * before_knob + "●"),
            colours.faint("─" * after_knob),
            colours.text(short_number(value).rjust(VALUE_WIDTH), bold=True),
        ]

    def _knob_position(self, setting: SettingSpec, value: float) -> int:
        """The notches are evenly spaced. A value between two is drawn at the lower."""
        values = notches(setting)
        notch = max(0, bisect_right(values, value) - 1)
        return round(notch / (len(values) - 1) * (self._slider_width - 1))

    def _notes(self, width: int, height: int) -> list[Line]:
        """The selected setting's help and the footnote, each after a blank line if all fits."""
        footnote = wrapped(self.footnote, width, self.colours.text)
        help_lines = wrapped(self._help_text(), width, self.colours.dim)
        spaced: list[Line] = []
        for note in (help_lines, footnote):
            if note:
                spaced += [[], *note]
        if len(spaced) <= height:
            return spaced
        room_for_help = max(0, height - len(footnote))  # a lesson's goal must not be cut off
        return help_lines[:room_for_help] + footnote

    def _help_text(self) -> str:
        """An algorithm is described by the first line of its file's docstring."""
        if self._selected.name == "algorithm":
            module = inspect.getmodule(ALGORITHMS[self._selected_value])
            if module and module.__doc__:
                first_line, _, _ = module.__doc__.partition("\n")
                return printable(first_line)
        return self._selected.help

    # The keys

    def action_next_row(self, direction: int) -> None:
        self.row = (self.row + direction) % len(self.values)
        self.redraw()

    def action_next_notch(self, direction: int) -> None:
        self._change_selected(next_notch(self._selected, self._selected_value, direction))

    def action_type(self, text: str) -> None:
        self.type_in(self._selected, text)

    def _change_selected(self, value: Any) -> None:
        if value != self._selected_value:
            self.change(self._selected, self._selected.read(value))

    # The mouse

    def _row_at(self, y: int) -> int | None:
        row = self._top_row + y - HEADER_LINES
        return row if y >= HEADER_LINES and row < len(self.values) else None

    def _along_slider(self, event: events.MouseEvent) -> int:
        """How many columns the mouse is past the left end of the sliders."""
        return event.x - self.MARGIN - NAME_WIDTH

    def is_stepper_at(self, offset: Offset) -> bool:
        row = self._row_at(offset.y)
        return row is not None and _is_stepper(self._setting_in(row))

    def on_mouse_down(self, event: events.MouseDown) -> None:
        """A click selects a row. One to the right of its name also changes it."""
        self._is_sliding = False
        row = self._row_at(event.y)
        if row is None:
            return
        self.row = row
        if self._along_slider(event) >= 0:
            self._click_value(event)
        self.redraw()

    def _click_value(self, event: events.MouseDown) -> None:
        if _is_switch(self._selected):
            self._change_selected(not self._selected_value)
        elif _is_stepper(self._selected):
            self._click_stepper(event.offset)
        elif self._along_slider(event) >= self._slider_width:  # on the number itself
            self.call_later(self.action_type, "")
        else:
            self._is_sliding = True
            self._slide_to(event)

    def _click_stepper(self, offset: Offset) -> None:
        """A click on ‹ goes back. So do more in that spot, though the arrow moves with the text."""
        if offset != self._stepper_clicked_at:
            left_arrow = self.size.width - self.MARGIN - len(_between_arrows(self._selected_value))
            self._stepper_direction = -1 if offset.x == left_arrow else 1
            self._stepper_clicked_at = offset
        self.action_next_notch(self._stepper_direction)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if not event.button:
            self._is_sliding = False
        if self._is_sliding:
            self._slide_to(event)

    def _slide_to(self, event: events.MouseEvent) -> None:
        """Choose the notch that is nearest to the mouse."""
        share = self._along_slider(event) / max(1, self._slider_width - 1)
        share = min(max(share, 0), 1)
        values = notches(self._selected)
        self._change_selected(values[round(share * (len(values) - 1))])
