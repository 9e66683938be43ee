"""How one cell of the grid looks, at any size from 2x1 characters up."""

from functools import lru_cache
from typing import NamedTuple

from rich.segment import Segment

from robotgrid.ui.palette import style

Mark = tuple[str, str, bool]  # text, ink, bold
NO_MARK: Mark = ("", "", False)


class Look(NamedTuple):
    paper: str
    icon: Mark = NO_MARK  # what stands there
    arrow: Mark = NO_MARK
    caption: Mark = NO_MARK
    sides: tuple[Mark, ...] = ()  # the four Q-values
    left: Mark = NO_MARK  # small marks in the top corners
    right: Mark = NO_MARK
    fill: Mark = (" ", "", False)
    solid: bool = False  # drawn in reverse, to stand out with no colour at all


def has_room_for_sides(width: int, height: int) -> bool:
    return height >= 3 and inner_width(width, height) >= 11


def inner_width(width: int, height: int) -> int:
    return width - (height >= 4)


@lru_cache(maxsize=4096)
def cell_art(look: Look, width: int, height: int, backdrop: str) -> tuple[list[Segment], ...]:
    """Tall cells get a gap round them. Short ones touch, as every row is needed."""
    inner, rows = inner_width(width, height), min(height, 3)
    canvas = [[look.fill] * inner for _ in range(rows)]

    def put(row: int, column: int, *marks: Mark) -> None:
        letters = [(letter, ink, bold) for text, ink, bold in marks for letter in text]
        for at, letter in enumerate(letters, column):
            if 0 <= at < inner:
                canvas[row][at] = letter

    def centre(row: int, *marks: Mark) -> None:
        put(row, (inner - sum(len(mark[0]) for mark in marks) + 1) // 2, *marks)

    middle = (rows - 1) // 2
    put(0, 0, look.left)
    put(0, inner - len(look.right[0]), look.right)
    if look.sides:
        up, down, left, right = look.sides
        centre(0, up)
        centre(2, down)
        put(1, inner >= 15, left)
        put(1, inner - len(right[0]) - (inner >= 15), right)
    elif rows > 1:
        centre(middle + 1, look.caption)
    fits = len(look.icon[0]) + len(look.arrow[0]) <= inner - 2 * (look.left[0] == "[")
    centre(middle, *([look.icon, look.arrow] if fits or not look.icon[0] else [look.icon]))

    gap = [Segment(" ", style(backdrop, backdrop))] * (width - inner)
    lines = [[*Segment.simplify(_segments(row, look)), *gap] for row in canvas]
    if height == 4:
        lines.append([Segment("▀" * inner, style(look.paper, backdrop)), *gap])
    elif height > 4:
        lines.insert(0, [Segment("▆" * inner, style(look.paper, backdrop)), *gap])
        lines.append([Segment("▂" * inner, style(backdrop, look.paper)), *gap])
    return tuple(lines)


def _segments(row: list[Mark], look: Look) -> list[Segment]:
    segments, ink, bold = [], next((mark[1] for mark in row if mark[1]), look.paper), False
    for letter, own_ink, own_bold in row:
        if own_ink:  # a blank keeps the style before it, which makes for fewer segments
            ink, bold = own_ink, own_bold
        pen = style(look.paper, ink, bold, True) if look.solid else style(ink, look.paper, bold)
        segments.append(Segment(letter, pen))
    return segments
