"""A misbehaviour's picture for the gallery: the robot, beside the thing that it got up to."""

import numpy as np

from robotgrid.game.contracts.misbehaviour import Misbehaviour
from robotgrid.render.canvas import Canvas
from robotgrid.render.colours import Theme, rgb
from robotgrid.render.sprites import ROBOT, sprite, stamp


def portrait_width(size: int) -> int:
    """In pixels, when each of its two sprites is `size` pixels square."""
    return 2 * size + 2


def portrait(kind: Misbehaviour, size: int, theme: Theme, is_shadow: bool = False) -> Canvas:
    """A shadow has the shapes in one colour, as a clue to one that has not been found."""
    subjects = [ROBOT[kind.costume]]
    if kind.tile:
        subjects.append(kind.tile.spec.sprites)
    width = portrait_width(size)
    pixels = np.tile(rgb(theme.gap if is_shadow else theme.floor), (size, width, 1))
    share = width // len(subjects)
    for number, drawings in enumerate(subjects):
        image = sprite(drawings, size, theme).copy()
        if is_shadow:
            image[..., :3] = rgb(theme.ramp[0])
        left = number * share + (share - len(image) + 1 - number) // 2
        stamp(pixels, image, (size - len(image)) // 2, left)
    return Canvas(pixels, theme, size)
