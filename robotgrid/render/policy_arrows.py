"""The arrow for a cell's best moves, as pixels or as one character.

A set of directions is kept as a *mask*: the sum of 1 for up, 2 for down, 4 for left and 8 for
right. So a tie of up and right is 9. A tie of three or four directions has no arrow.
"""

from functools import cache

import numpy as np

from robotgrid.mdp.world import Flags, Ints
from robotgrid.render.colours import Pixels, Theme, rgb

UP = 1
DOWN = 2
LEFT = 4
RIGHT = 8
SINGLE_DIRECTIONS = (UP, DOWN, LEFT, RIGHT)
NO_ARROW = 0
MASKS = 16

SMALLEST_DRAWN = 8  # in a cell of fewer pixels, a character makes the clearer arrow
ARROW_OPACITY = 0.6
TIP_OPACITY = 0.7

ARROW_CHARACTERS = {
    UP: "↑",
    DOWN: "↓",
    LEFT: "←",
    RIGHT: "→",
    UP | DOWN: "↕",
    LEFT | RIGHT: "↔",
    UP | LEFT: "↖",
    UP | RIGHT: "↗",
    DOWN | LEFT: "↙",
    DOWN | RIGHT: "↘",
}
CODE_POINTS = np.array([ord(ARROW_CHARACTERS.get(mask, "\0")) for mask in range(MASKS)])


def best_directions(best: Flags) -> Ints:
    """Turn each row of four flags (up, down, left, right) into its mask."""
    return np.asarray(best @ np.array(SINGLE_DIRECTIONS))


@cache
def arrow_images(size: int, inner: int, theme: Theme) -> Pixels:
    """An image of a whole cell for each arrow: `images[has_tile, mask]`.

    An empty cell gets an arrow in its middle. A tile leaves room only for a tip at the edge.
    """
    images = np.zeros((2, MASKS, size, size, 4), np.float32)
    images[..., :3] = rgb(theme.mark)
    opacity_alone, opacity_beside_tile = images[..., 3]

    middle = (inner - 1) // 2
    length = 3 if inner < 7 else max(5, inner // 4 * 2 + 1)  # odd, so that it has a middle
    box = slice(middle - length // 2, middle + length // 2 + 1)

    y, x = np.indices((2 * middle + 1, 2 * middle + 1))
    tip_rows = 2 if inner > 10 else 1
    tip = (abs(x - middle) <= y) & (y < tip_rows)

    for mask in ARROW_CHARACTERS:
        opacity_alone[mask, box, box] = ARROW_OPACITY * _arrow(mask, length)
        opacity_beside_tile[mask, : len(tip), : len(tip)] = TIP_OPACITY * _turned(tip, mask)
    return images


def _arrow(mask: int, length: int) -> Flags:
    """Which pixels of a square belong to the arrow."""
    if mask & (UP | DOWN) and mask & (LEFT | RIGHT):
        return _slanted_arrow(mask, length)
    return _turned(_upward_arrow(length, is_double=mask not in SINGLE_DIRECTIONS), mask)


def _slanted_arrow(mask: int, length: int) -> Flags:
    """It is drawn pointing up and to the left, and then flipped as needed."""
    y, x = np.indices((length, length))
    head = x + y < 0.6 * length
    stem = x == y
    arrow: Flags = head | stem
    if mask & DOWN:
        arrow = np.flipud(arrow)
    if mask & RIGHT:
        arrow = np.fliplr(arrow)
    return arrow


def _upward_arrow(length: int, is_double: bool) -> Flags:
    """An arrow that points up. Half of a double arrow has a shorter head, to fit the other."""
    y, x = np.indices((length, length))
    from_axis = abs(x - length // 2)
    has_stem = length > 5  # with a stem, a smaller arrow would look like a cross

    head_rows = (length + 1) // 2
    top = 0
    if is_double:
        head_rows -= 1
    elif not has_stem:
        top = (length - head_rows) // 2  # a head alone goes in the middle

    arrow: Flags = (from_axis <= y - top) & (y < top + head_rows)
    if has_stem:
        arrow |= (from_axis <= length // 9) & (y > 0)
    return arrow


def _turned(upward: Flags, mask: int) -> Flags:
    """Copies of a shape that points up, turned to point in each of the mask's directions."""
    turns = {UP: upward, DOWN: np.flipud(upward), LEFT: upward.T, RIGHT: np.fliplr(upward.T)}
    wanted = [shape for direction, shape in turns.items() if mask & direction]
    return np.asarray(np.any(wanted, axis=0))
