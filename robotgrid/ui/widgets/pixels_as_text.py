"""Showing pixels in a terminal.

The character `▀` shows two pixels: the upper in its ink, and the lower in its paper (its
background). So a picture takes a column for each pixel across, and a line for every two down.

For speed, all that one character shows is packed into one integer, its *code*. NumPy can then
compare whole rows at once, and a row's bytes can be looked up in a cache. From the high bits
down, a code holds a letter to show in place of `▀` (or 0), the upper colour, and the lower colour.
A colour is 0xRRGGBB.
"""

from functools import lru_cache

import numpy as np
from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from robotgrid.levels.tile_kinds import TileSpec
from robotgrid.mdp.world import Ints
from robotgrid.render.canvas import Canvas
from robotgrid.render.colours import Theme, nearest_of_256, rgb
from robotgrid.render.sprites import sprite, stamp
from robotgrid.ui.colour_palette import ink_on, style
from robotgrid.ui.widgets.panel import Line, split_line

UPPER_SHIFT = 24  # where the upper colour lies in a code
LETTER_SHIFT = 48
COLOUR_MASK = 0xFFFFFF
CHANNEL_WEIGHTS = np.array([1 << 16, 1 << 8, 1])  # turn red, green and blue into 0xRRGGBB
ICON_SIZE = 8  # pixels


def canvas_as_lines(canvas: Canvas) -> list[Line]:
    """A picture as lines of text, with its labels written over it."""
    has_256_colours = canvas.theme.is_stepped
    colours = canvas.rgb() @ CHANNEL_WEIGHTS
    if len(colours) % 2:  # the last line needs a lower half
        background = int(canvas.theme.gap.removeprefix("#"), 16)
        colours = np.vstack([colours, np.full(colours.shape[1], background)])

    upper = colours[::2].astype(np.int64)
    lower = colours[1::2]
    codes = (upper << UPPER_SHIFT) | lower
    if canvas.signs is not None:
        y, x = np.nonzero(canvas.signs)
        codes[y // 2, x] = (canvas.signs[y, x] << LETTER_SHIFT) | (colours[y, x] << UPPER_SHIFT)

    lines = [_line(row.tobytes(), has_256_colours) for row in codes]
    _write_labels(lines, canvas, colours)
    return lines


def icon(spec: TileSpec, theme: Theme) -> list[Line]:
    """A tile by itself, with a gap at its right: four lines of nine characters."""
    pixels = np.tile(rgb(theme.gap), (ICON_SIZE, ICON_SIZE + 1, 1))
    pixels[:, :ICON_SIZE] = rgb(getattr(theme, spec.ground))
    stamp(pixels, sprite(spec.sprites, ICON_SIZE, theme), 0, 0)
    return canvas_as_lines(Canvas(pixels, theme, ICON_SIZE))


@lru_cache(maxsize=512)  # most rows are as they were a frame ago
def _line(row: bytes, has_256_colours: bool) -> Line:
    """A row of codes as a line, in which neighbours that are alike share a segment."""
    codes = np.frombuffer(row, np.int64)
    starts = np.flatnonzero(np.diff(codes, prepend=-1))  # where the code changes
    lengths = np.diff(starts, append=len(codes))
    line = []
    for code, length in zip(codes[starts].tolist(), lengths.tolist(), strict=True):
        character, character_style = _decode(code, has_256_colours)
        line.append(Segment(character * length, character_style))
    return line


@lru_cache(maxsize=16384)
def _decode(code: int, has_256_colours: bool) -> tuple[str, Style]:
    """The character that a code stands for, and its style."""
    letter = code >> LETTER_SHIFT
    upper = _as_hex((code >> UPPER_SHIFT) & COLOUR_MASK, has_256_colours)
    lower = _as_hex(code & COLOUR_MASK, has_256_colours)
    if letter:
        return chr(letter), style(ink_on(upper), upper, bold=True)
    character = " " if upper == lower else "▀"
    return character, Style(color=upper, bgcolor=lower)


def _as_hex(colour: int, has_256_colours: bool) -> str:
    if has_256_colours:
        colour = nearest_of_256(colour)
    return f"#{colour:06x}"


def _write_labels(lines: list[Line], canvas: Canvas, colours: Ints) -> None:
    """Centre each label on its point, or as near as fits, on the colour of the pixel there."""
    width = colours.shape[1]
    for label in canvas.labels:
        y = int(label.y)
        row = y // 2
        length = cell_len(label.text)
        if not (0 <= row < len(lines) and 0 < length <= width):
            continue
        left = min(max(0, round(label.x - length / 2)), width - length)
        paper = _as_hex(colours.item(y, left + length // 2), canvas.theme.is_stepped)
        ink = label.colour or ink_on(paper)
        before, _, after = split_line(lines[row], left, left + length)
        lines[row] = [*before, Segment(label.text, style(ink, paper, bold=True)), *after]
