"""Setting blocks of lines beside each other, within one panel."""

from collections.abc import Sequence

from robotgrid.ui.colour_palette import Pen
from robotgrid.ui.widgets.panel import Line, blank_lines, padded


def side_by_side(blocks: Sequence[Sequence[Line]], widths: Sequence[int], pen: Pen) -> list[Line]:
    """Each block is made exactly its width, and as tall as the tallest, with the pen's blanks."""
    lines = blank_lines(max(map(len, blocks)))
    for block, width in zip(blocks, widths, strict=True):
        for y, line in enumerate(lines):
            line += padded(block[y] if y < len(block) else [], width, pen)
    return lines
