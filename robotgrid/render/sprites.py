"""The robot's sprites, and putting sprites, rectangles and lines into a picture.

A sprite is a few drawings of one thing, from large to small. A drawing is a square of the letters
in `colours.INKS`, with spaces between its rows, and a dot where it is transparent. The tiles'
sprites are in `levels/tile_kinds.py`, with any costume that a tile gives the robot.
"""

from functools import cache

import numpy as np

from robotgrid.levels.tile_kinds import TileKind
from robotgrid.render.canvas import Point, enlarged
from robotgrid.render.colours import Pixels, Theme

TRANSPARENT = "."
SMALLEST_ENLARGED = 13  # in this much room, a drawing of eight pixels would look lost

SMALL_ROBOT = ("..y.. ccccc ckckc ccccc .C.C.", ".y. ccc C.C", "c")
ROBOT: dict[str, tuple[str, ...]] = {
    "calm": ("""
        ...yy...
        .cccccc.
        cckcckcc
        cckcckcc
        .cccccc.
        ..CwwC..
        .CCCCCC.
        .gg..gg.""", *SMALL_ROBOT),
    "glad": ("""
        C..yy..C
        CccccccC
        cckcckcc
        cccccccc
        .ckwwkc.
        ..CkkC..
        ..CCCC..
        .gg..gg.""", "y.y.y ccccc ckckc ccwcc C...C", *SMALL_ROBOT[1:]),
    "hurt": ("""
        .y....y.
        .cccccc.
        ckkcckkc
        cccccccc
        .cckkcc.
        ..CwwC..
        .CCCCCC.
        .gg..gg.""", ".y.y. ccccc kkckk ccccc .C.C.", *SMALL_ROBOT[1:]),
    "shocked": ("""
        ..y..y..
        .cccccc.
        cwkcckwc
        cwwccwwc
        .cckkcc.
        ..CkkC..
        CCCCCCCC
        .gg..gg.""", ".y.y. ccccc wkckw cckcc .C.C.", *SMALL_ROBOT[1:]),
    "sly": ("""
        ...yy...
        .cccccc.
        ckkcckkc
        cwkccwkc
        .cccckc.
        ..kkkC..
        .CCCCCC.
        .gg..gg.""", "..y.. ccccc wkcwk ccccc .C.C.", *SMALL_ROBOT[1:]),
    "greedy": ("""
        C..yy..C
        CccccccC
        cyyccyyc
        cyoccyoc
        .ckwwkc.
        ..CkkC..
        ..CCCC..
        .gg..gg.""", "y.y.y ccccc cycyc ccwcc C...C", *SMALL_ROBOT[1:]),
    "taxi": ("""
        ...ww...
        ..yyyy..
        .yiiiiy.
        .yiiiiy.
        yyyyyyyy
        wykykykw
        yyyyyyyy
        .GG..GG.""", "..w.. .yiy. yyyyy yyyyy G...G", ".y. yyy G.G", "y"),
    "fare": ("""
        ...oo...
        ..yyyy..
        .yinniy.
        .yinniy.
        yyyyyyyy
        wykykykw
        yyyyyyyy
        .GG..GG.""", "..o.. .yny. yyyyy yyyyy G...G", ".n. yyy G.G", "o"),
    "burnt": ("""
        ..g..g..
        ...g....
        .GGGGGG.
        GwGwwGwG
        GGwGGwGG
        GwGwwGwG
        .GGGGGG.
        oyoGGoyo""", ".g.g. GGGGG GwGwG GGGGG oyoyo", "oyo GwG oyo", "o"),
}  # fmt: skip
ROBOT |= {kind.written: kind.spec.costume for kind in TileKind if kind.spec.costume}


def _as_letters(drawing: str) -> np.ndarray:
    return np.array([list(row) for row in drawing.split()])


def _doubled(letters: np.ndarray) -> np.ndarray:
    """Twice the size, with steps turned into slopes: the Scale2x rule.

    Each pixel becomes four. A quarter takes the colour of the two neighbours that it touches, if
    they agree with each other and differ from the neighbours opposite.
    """
    framed = np.pad(letters, 1, constant_values=TRANSPARENT)
    up = framed[:-2, 1:-1]
    down = framed[2:, 1:-1]
    left = framed[1:-1, :-2]
    right = framed[1:-1, 2:]
    doubled = enlarged(letters, 2)
    for y, vertical in enumerate((up, down)):
        for x, horizontal in enumerate((left, right)):
            is_slope = (vertical == horizontal) & (up != down) & (left != right)
            doubled[y::2, x::2] = np.where(is_slope, vertical, letters)
    return doubled


def _resized(letters: np.ndarray, size: int) -> np.ndarray:
    """Each new pixel copies the old one that lies under its middle."""
    sources = (2 * np.arange(size) + 1) * len(letters) // (2 * size)
    # Make the second half mirror the first, or rounding would leave a face lopsided.
    half = size // 2
    mirrored = len(letters) - 1 - sources[:half]
    sources[size - half :] = mirrored[::-1]
    return np.asarray(letters[sources][:, sources])


def _margin(room: int) -> int:
    """The pixels that an enlarged sprite leaves free on each side."""
    return 1 if room < 16 else 1 + room // 12


@cache
def sprite(drawings: tuple[str, ...], room: int, theme: Theme, fills: bool = False) -> Pixels:
    """The largest of the drawings that fits in a square of `room` pixels, with its opacity.

    It is enlarged if there is much room to spare. With `fills`, it is stretched to take it all.
    """
    letters = next(one for one in map(_as_letters, drawings) if len(one) <= room)
    if fills:
        letters = _resized(letters, room)
    elif room >= SMALLEST_ENLARGED:
        size = room - 2 * _margin(room)
        letters = _doubled(letters)
        if len(letters) < size:  # a needless doubling would round a small eye away
            letters = _doubled(letters)
        letters = _resized(letters, size)
    pixels = np.zeros((*letters.shape, 4), np.float32)
    for letter in set(letters.ravel().tolist()) - {TRANSPARENT}:
        pixels[letters == letter] = (*theme.ink(letter), 1)
    return pixels


def stamp(picture: Pixels, image: Pixels, y: float, x: float, opacity: float = 1) -> None:
    """Lay an image that has an opacity channel over the picture, with its top left at y and x."""
    top = round(y)
    left = round(x)
    # Cut off what lies above or to the left of the picture, and then below or to the right.
    image = image[max(0, -top) :, max(0, -left) :]
    covered = picture[max(0, top) :, max(0, left) :][: len(image), : image.shape[1]]
    image = image[: len(covered), : covered.shape[1]]

    alpha = image[..., 3:] * opacity
    covered[..., :3] += (image[..., :3] - covered[..., :3]) * alpha
    if covered.shape[2] == 4:  # the picture has an opacity channel too
        covered[..., 3:] = np.maximum(covered[..., 3:], alpha)


def tint(pixels: Pixels, colour: Pixels, share: float) -> None:
    """Move the pixels, in place, this share of the way towards a colour."""
    pixels += (colour - pixels) * share


def fill(
    picture: Pixels, y: float, x: float, height: int, width: int, colour: Pixels, opacity: float = 1
) -> None:
    """Paint a rectangle with its top left at y and x. It may reach outside the picture."""
    top = round(y)
    left = round(x)
    rows = slice(max(0, top), max(0, top + height))
    columns = slice(max(0, left), max(0, left + width))
    tint(picture[rows, columns, :3], colour, opacity)


def line(picture: Pixels, start: Point, end: Point, colour: Pixels, every: int = 1) -> None:
    """Paint a straight line. With `every=2` it is dotted."""
    count = int(max(abs(end[0] - start[0]), abs(end[1] - start[1]))) + 1
    y, x = np.linspace(start, end, count)[::every].round().astype(int).T
    is_inside = (y >= 0) & (y < len(picture)) & (x >= 0) & (x < picture.shape[1])
    picture[y[is_inside], x[is_inside]] = colour
