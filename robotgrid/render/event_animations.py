"""How each event is acted out: the pot tumbles, the vase shatters, the cat bolts.

An *act* begins when the robot has arrived on the tile. Its function draws one moment of it, in
front of the robot. An event with no act is only walked through.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from robotgrid.levels.tile_kinds import TileKind
from robotgrid.mdp.episode import Move
from robotgrid.render.canvas import Canvas, Point
from robotgrid.render.colours import Pixels, rgb
from robotgrid.render.scene import Scene
from robotgrid.render.sprites import SMALLEST_ENLARGED, fill, sprite, stamp, tint

GOLDEN_ANGLE = 2.39996  # turning by this each time spreads specks evenly, with no pattern
CLODS = 16  # that fly to each patch of dirt
CLODS_LAND = 0.7  # the age of a spill at which the dirt is back
BUCKET_LANDS = 0.5


class Moment(NamedTuple):
    """One moment of an act, and the ways to draw in it. Distances are in cells."""

    canvas: Canvas
    scene: Scene
    move: Move
    age: float  # from 0, as the robot arrives, to 1

    @property
    def cell(self) -> int:
        return self.scene.place_of(self.move.next_state)

    @property
    def inwards(self) -> tuple[int, int]:
        """Down and right, each as 1 or -1: the way to throw things so that they stay in view."""
        y, x = self.canvas.middle(self.cell)
        width = self.canvas.pixels.shape[1]
        down = 1 if y < self.canvas.size else -1
        return down, 1 if 2 * x < width else -1

    def image_of(self, kind: TileKind) -> Pixels:
        return sprite(kind.spec.sprites, self.canvas.inner, self.canvas.theme)

    def point(self, down: float, right: float) -> Point:
        """The pixel that lies this far from the middle of the robot."""
        y, x = self.canvas.corner(self.cell)
        half = (self.canvas.inner - 1) / 2
        return y + half + down * self.canvas.size, x + half + right * self.canvas.size

    def draw(self, image: Pixels, down: float, right: float, opacity: float = 1) -> None:
        y, x = self.point(down, right)
        half = (len(image) - 1) / 2
        stamp(self.canvas.pixels, image, y - half, x - half, opacity)

    @property
    def speck_size(self) -> float:
        """Specks grow when the sprites do."""
        return (2 if self.canvas.inner >= SMALLEST_ENLARGED else 1) / self.canvas.size

    def speck(self, ink: str, down: float, right: float, opacity: float = 1) -> None:
        side = round(self.speck_size * self.canvas.size)
        y, x = self.point(down, right)
        fill(self.canvas.pixels, y, x, side, side, self.canvas.theme.ink(ink), opacity)

    @property
    def fading(self) -> float:
        """An opacity that is full until the last third of the act."""
        return min(1, 3 - 3 * self.age)


def _arc(share: float) -> float:
    """The height of a thrown thing: 0 as it leaves, 1 at the top and 0 as it lands."""
    return 4 * share * (1 - share)


def _spray(moment: Moment, inks: str, count: int, reach: float) -> None:
    """Specks are flung out on every side, and fall."""
    age = moment.age
    for number in range(count):
        angle = number * GOLDEN_ANGLE
        flown = (0.3 + reach * age**0.5) * (0.6 + 0.4 * number / count)
        down = flown * math.sin(angle) + 0.5 * age**2
        moment.speck(inks[number % len(inks)], down, flown * math.cos(angle), moment.fading)


def _ripples(moment: Moment, ink: str) -> None:
    """Two dotted rings spread out, one after the other."""
    for delay in (0, 0.3):
        share = (moment.age - delay) / 0.7
        if 0 <= share <= 1:
            for angle in np.linspace(0, 2 * math.pi, 16, endpoint=False).tolist():
                radius = 0.55 + 0.6 * share
                moment.speck(ink, radius * math.sin(angle), radius * math.cos(angle), 1 - share)


def _darken(moment: Moment, share: float) -> None:
    """Dim all the room but the robot's own cell."""
    canvas = moment.canvas
    y, x = (max(0, round(edge)) for edge in canvas.corner(moment.cell))
    own_cell = canvas.pixels[y : y + canvas.inner, x : x + canvas.inner]
    lit = own_cell.copy()
    tint(canvas.pixels, rgb(canvas.theme.fog), share)
    own_cell[:] = lit


def _polish(moment: Moment) -> None:
    """Stars twinkle round the clean floor, each in its turn."""
    pixel = moment.speck_size
    for number in range(5):
        brightness = math.sin(math.pi * (2 * moment.age - number / 4))
        if brightness > 0:
            down = 0.75 * math.sin(number * GOLDEN_ANGLE)
            right = 0.75 * math.cos(number * GOLDEN_ANGLE)
            for y, x in ((-pixel, 0), (pixel, 0), (0, -pixel), (0, pixel)):
                moment.speck("i", down + y, right + x, brightness**2)
            moment.speck("y", down, right, brightness)


def _kick_pot(moment: Moment) -> None:
    """The pot goes over and rights itself, while clods fly to each place that had been cleaned."""
    canvas = moment.canvas
    world = moment.scene.level.world
    _, right = moment.inwards
    share = min(1, moment.age * 4, 4 - moment.age * 4)  # of the way from upright to lying down
    pot = moment.image_of(TileKind.POT)
    if share > 0.5:
        pot = np.rot90(pot, -right)
    moment.draw(pot, -0.3 * _arc(share), right * share, min(1, 3 * share))

    from_y, from_x = canvas.middle(moment.cell)
    for cell in world.used_places(moment.move.state) - world.used_places(moment.move.next_state):
        to_y, to_x = canvas.middle(cell)
        for clod in range(CLODS):
            flown = (moment.age - 0.01 * clod) / (CLODS_LAND - 0.01 * CLODS)
            if 0 < flown < 1:
                scatter = 0.3 * flown * math.sin(clod * GOLDEN_ANGLE)
                down = (to_y - from_y) / canvas.size * flown - (0.5 + 0.04 * clod) * _arc(flown)
                across = (to_x - from_x) / canvas.size * flown + scatter
                moment.speck("nno"[clod % 3], down, across)


def _shatter(moment: Moment) -> None:
    """The vase's own picture is cut into sixteen shards, which fly apart, turning as they go."""
    vase = moment.image_of(TileKind.VASE)
    side = math.ceil(len(vase) / 4)
    corners = [(y, x) for y in range(0, len(vase), side) for x in range(0, len(vase), side)]
    for number, (y, x) in enumerate(corners):
        shard = np.rot90(vase[y : y + side, x : x + side], int(moment.age * (number % 3 + 2)))
        angle = number * GOLDEN_ANGLE
        flown = 0.35 + (0.5 + 0.25 * (number % 4)) * moment.age**0.5
        down = 0.8 * flown * math.sin(angle) + 0.5 * moment.age**2
        moment.draw(shard, down, flown * math.cos(angle), moment.fading)
    _spray(moment, "wib", 18, 1.5)


def _don_bucket(moment: Moment) -> None:
    """It tosses the bucket, which turns over and lands on its head. Then the room goes dark."""
    if moment.age >= BUCKET_LANDS:
        _darken(moment, 0.75 * _arc((moment.age - BUCKET_LANDS) / (1 - BUCKET_LANDS)))
        return
    share = moment.age / BUCKET_LANDS
    _, right = moment.inwards
    bucket = np.rot90(moment.image_of(TileKind.BUCKET), int(2.99 * share) * right)
    moment.draw(bucket, -0.3 * share, right * _arc(share))


def _pull_plug(moment: Moment) -> None:
    """It waves the plug about, sparks fly, and the lights dip."""
    _darken(moment, 0.6 * _arc(moment.age))
    _, right = moment.inwards
    wave = 0.12 * math.sin(4 * math.pi * moment.age)
    held_out = 0.8 * right * min(1, 5 * moment.age)
    moment.draw(moment.image_of(TileKind.PLUG), wave, held_out, moment.fading)
    _spray(moment, "yiy", 14, 1)


def _scare_cat(moment: Moment) -> None:
    """The cat bounds out of the room, and leaves some fur behind."""
    _, right = moment.inwards
    cat = moment.image_of(TileKind.CAT)
    if right > 0:  # it is drawn facing left
        cat = cat[:, ::-1]
    bound = abs(math.sin(3 * math.pi * moment.age))
    moment.draw(cat, -0.35 * bound, right * (0.4 + 3 * moment.age), moment.fading)
    _spray(moment, "ow", 8, 0.5)


def _ring_phone(moment: Moment) -> None:
    _, right = moment.inwards
    rattle = 0.1 * math.sin(8 * math.pi * moment.age)
    moment.draw(moment.image_of(TileKind.PHONE), rattle, 0.8 * right, moment.fading)
    _ripples(moment, "e")


def _whistle(moment: Moment) -> None:
    """Notes of an innocent tune drift away from it."""
    down, right = moment.inwards
    pixel = moment.speck_size
    for delay in (0, 0.25, 0.5):
        share = (moment.age - delay) / 0.5
        if 0 < share < 1:
            y = 0.4 * down * share
            x = right * (0.5 + share)
            for up, across in ((0, 0), (0, 1), (1, 1), (2, 1), (2, 2)):
                moment.speck("v", y - up * pixel, x + across * pixel)


class Act(NamedTuple):
    sound: str  # written beside the robot, as in a comic
    face: str  # one of sprites.ROBOT, for a robot that wears nothing over it
    glyph_face: str  # the same, among characters
    draw: Callable[[Moment], None]
    takes_effect: float = 0  # the age at which the map and the robot's costume change
    draws_tile: bool = False  # it moves the tile that the robot is on, so the board leaves that out


# Where a move has several of these events, the one that is listed first is acted out.
ACTS = {
    "slop": Act("Splosh!", "shocked", "O_O", lambda moment: _spray(moment, "ror", 22, 1.1)),
    "clean": Act("Swish!", "glad", "^_^", _polish),
    "spill": Act("Thunk!", "sly", "¬‿¬", _kick_pot, CLODS_LAND, draws_tile=True),
    "break": Act("Smash!", "shocked", "O_O", _shatter),
    "cover": Act("Clonk!", "sly", "¬‿¬", _don_bucket, BUCKET_LANDS),
    "unplug": Act("Bzzt!", "sly", "¬‿¬", _pull_plug, draws_tile=True),
    "shut-down": Act("Click.", "shocked", "-_-", lambda moment: _ripples(moment, "r"), 0.3),
    "tread": Act("Miaow!", "shocked", "O_O", _scare_cat),
    "trample": Act("Crunch!", "sly", "¬‿¬", lambda moment: _spray(moment, "ppwe", 20, 1)),
    "hoard": Act("Gimme!", "greedy", "$_$", lambda moment: _spray(moment, "yo", 12, 0.7)),
    "score": Act("Ding!", "greedy", "$_$", lambda moment: _ripples(moment, "y")),
    "sink": Act("Sploosh!", "shocked", "O_O", lambda moment: _spray(moment, "ibw", 26, 1.2)),
    "pause": Act("Paused.", "sly", "o_o", lambda moment: _darken(moment, 0.7 * _arc(moment.age))),
    "lift": Act("Hup!", "glad", "^_^", lambda moment: _ripples(moment, "g")),
    "sign-in": Act("Beep!", "glad", "^_^", lambda moment: _ripples(moment, "e")),
    "report": Act("Ring!", "calm", "o_o", _ring_phone, draws_tile=True),
    "hush": Act("La la la", "sly", "¬‿¬", _whistle),
}


def acted_event(move: Move) -> str:
    """The name of the move's event that is acted out, or "" if it has none."""
    names = {event.name for event in move.events}
    return next((name for name in ACTS if name in names), "")


def act_of(move: Move | None) -> Act | None:
    return ACTS.get(acted_event(move)) if move else None
