"""The base class of every panel, and helpers for building the lines of text that it shows.

A line is a list of Rich segments: pieces of text, each with its style. It is never markup, so
users' text always stays text. Widths are in terminal columns, of which 世 takes two.
"""

import re
from collections.abc import Callable
from itertools import zip_longest

from rich import get_console
from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.text import Text
from textual.geometry import Offset, Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from robotgrid.ui.colour_palette import Palette, Pen, palette

Line = list[Segment]

SCROLL_MARGIN = 2  # items kept in view beyond the one that is followed
NARROWEST_WRAP = 8
LINE_BREAK = re.compile(r"[\n\r\v\f]")
NARROWEST_MIDDLE_CUT = 5  # any narrower, and too little would be left of either end


class Pressed(Message):
    """A click that stands for a key press. `what` is the key's name, or a function to call."""

    def __init__(self, what: str | Callable[[], object]) -> None:
        super().__init__()
        self.what = what


def scroll_to_follow(first: int, followed: int, visible: int, total: int) -> int:
    """The first item to show, of a list of `total` that has room for `visible`.

    `first` is the first item shown until now. The list holds still until the `followed` item
    nears an edge, and then jumps to put it in the middle.
    """
    margin = min(SCROLL_MARGIN, (visible - 1) // 2)
    if not first + margin <= followed < first + visible - margin:
        first = followed - visible // 2
    return max(0, min(first, total - visible))


def width_of(line: Line) -> int:
    return sum(cell_len(segment.text) for segment in line)


def blank_lines(count: int) -> list[Line]:
    return [[] for _ in range(count)]


def left_and_right(left: Line, right: Line, width: int, pen: Pen) -> Line:
    """A line with one part at each end. The right part is dropped if the two would crowd."""
    gap = width - width_of(left) - width_of(right)
    if left and right and gap < 2:
        return left
    return [*left, pen(" " * gap), *right]


def padded(line: Line, width: int, pen: Pen) -> Line:
    """The line at exactly this width: cut short, or filled out with the pen's blanks."""
    return Segment.adjust_line_length(line, max(0, width), pen(" ").style)


def split_line(line: Line, start: int, end: int) -> tuple[Line, Line, Line]:
    """The parts of a line before column `start`, from there up to `end`, and from `end` on."""
    before, middle, *rest = Segment.divide(line, [start, end, width_of(line)])
    after = rest[0] if rest else []
    return before, middle, after


def wrapped(text: str, width: int, pen: Pen, bold: bool = False) -> list[Line]:
    """One paragraph, broken into lines between its words. An empty one has no lines."""
    paragraph = Text(LINE_BREAK.sub(" ", text))
    lines = paragraph.wrap(get_console(), max(NARROWEST_WRAP, width))
    return [[pen(line.plain.rstrip(), bold)] for line in lines if line.plain.strip()]


def clipped(text: str, width: int) -> str:
    """The text at exactly this width: filled out with blanks, or cut to end in "…"."""
    width = max(1, width)
    if cell_len(text) > width:
        return set_cell_size(text, width - 1) + "…"
    return set_cell_size(text, width)


def clipped_in_middle(name: str, width: int) -> str:
    """Like `clipped`, but keeps both ends, as states' names often differ only at the end."""
    if cell_len(name) <= width or width < NARROWEST_MIDDLE_CUT:
        return clipped(name, width)
    tail_width = width // 2
    tail = set_cell_size(name[::-1], tail_width)[::-1]
    return clipped(name, width - tail_width) + tail


class Panel(Widget):
    """A widget that makes its own lines, and repaints only those that changed.

    A subclass has a `show` method, which stores what it is given and calls `redraw`, and a `draw`
    method, which turns that into lines. Screens call `show` up to 30 times a second, and most
    lines are as they were. Textual's Static would send every line to the terminal each time.
    """

    ON_CARD = True  # it has a background of its own, rather than the screen's
    MARGIN = 1  # blank columns at each side

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._lines: list[Line] = []
        self._drawn_for: object = None  # the size and the palette that those lines were made for

    @property
    def colours(self) -> Palette:
        return palette(self.app, self.ON_CARD)

    @property
    def inner_width(self) -> int:
        """The width between the margins."""
        return self.size.width - 2 * self.MARGIN

    def draw(self, width: int, height: int) -> list[Line]:
        """The lines to show, given the room between the margins. What does not fit is cut off."""
        raise NotImplementedError

    def is_stepper_at(self, offset: Offset) -> bool:
        """Does every quick click here count? Elsewhere, a double click is one action."""
        return False

    def heading(self, title: str, width: int, note: str = "") -> Line:
        """A title, with a note at the right if there is room."""
        colours = self.colours
        return left_and_right(
            [colours.robot(title, bold=True)], [colours.dim(note)], width, colours.dim
        )

    def redraw(self) -> None:
        """Make the lines again, and have Textual repaint those that differ."""
        if not self.is_mounted or not self.display:
            self._drawn_for = None  # so the lines are made when it is next painted
            return
        old_lines = self._lines
        self._make_lines()
        changed = []
        for y, (old, new) in enumerate(zip_longest(old_lines, self._lines)):
            if old != new:
                changed.append(Region(0, y, self.size.width, 1))
        if changed:
            self.refresh(*changed)

    def _make_lines(self) -> None:
        self._drawn_for = (self.size, self.colours)
        width = self.inner_width
        height = self.size.height
        if width > 0 and height > 0:
            self._lines = self.draw(width, height)[:height]
        else:
            self._lines = []

    # Textual calls the rest.

    def on_show(self) -> None:
        self.redraw()

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._drawn_for != (self.size, self.colours):
            self._make_lines()
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        pen = self.colours.text
        width = self.size.width
        line = self._lines[y] if y < len(self._lines) else []
        return Strip(padded([pen(" " * self.MARGIN), *line], width, pen), width)
