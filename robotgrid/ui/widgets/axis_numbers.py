"""Row and column numbers for a map, so that a cell such as 2,5 can be found on it."""

from robotgrid.render.canvas import Window
from robotgrid.ui.colour_palette import Pen
from robotgrid.ui.widgets.panel import Line, padded, split_line, width_of

# A row's number is this far down its cell: just under half, so that it is never below the middle.
ABOVE_MIDDLE = 0.45


def row_number_width(rows: int) -> int:
    return len(str(rows - 1))


def with_axis_numbers(
    lines: list[Line],
    window: Window,
    origin: tuple[int, int],
    cell_size: tuple[float, float],
    pen: Pen,
) -> list[Line]:
    """A copy of `lines` with numbers above the map and to its left, or else over its edges.

    `window` says which cells are drawn, and the first of them is at `origin` in `lines`. That and
    `cell_size` are in characters: across, and then down.
    """
    lines = list(lines)
    cell_width, cell_height = cell_size
    _write_row_numbers(lines, window, origin, cell_height, pen)
    _write_column_numbers(lines, window, origin, cell_width, pen)
    return lines


def _write_row_numbers(
    lines: list[Line], window: Window, origin: tuple[int, int], cell_height: float, pen: Pen
) -> None:
    left, top = origin
    digits = row_number_width(window.top + window.rows)
    x = max(0, left - digits - 1)
    interval = _interval(cell_height, needed=1)
    for row in range(window.top, window.top + window.rows):
        y = top + int((row - window.top + ABOVE_MIDDLE) * cell_height)
        if row % interval == 0 and y < len(lines):
            lines[y] = _written_over(lines[y], x, str(row).rjust(digits), pen)


def _write_column_numbers(
    lines: list[Line], window: Window, origin: tuple[int, int], cell_width: float, pen: Pen
) -> None:
    """On the line above the map, or on the map's first line if there is none above."""
    left, top = origin
    y = max(0, top - 1)
    is_over_map = top == 0
    last_column = window.left + window.columns - 1
    interval = _interval(cell_width, needed=len(str(last_column)) + 1)
    for column in range(window.left, last_column + 1):
        text = str(column)
        x = int((column - window.left) * cell_width)
        if is_over_map:  # end in the cell's corner, clear of its arrow and most of its sprite
            x -= len(text) - 1
        else:
            x += int(max(0, cell_width - len(text)) // 2)
        fits = x + len(text) <= window.columns * cell_width
        if column % interval == 0 and fits:
            lines[y] = _written_over(lines[y], left + x, text, pen)


def _interval(cell_size: float, needed: int) -> int:
    """Number every cell if a cell has the room that a number needs, or else every 2nd, 5th..."""
    for interval in (1, 2, 5):
        if interval * cell_size >= needed:
            return interval
    return 10


def _written_over(line: Line, x: int, text: str, pen: Pen) -> Line:
    """The line with text at column `x`. It may cover blanks and pixels, but no arrow or label."""
    end = x + len(text)
    long_enough = padded(line, max(width_of(line), end), pen)
    before, covered, after = split_line(long_enough, x, end)
    if any(segment.text.strip(" ▀") for segment in covered):
        return line
    return [*before, pen(text), *after]
