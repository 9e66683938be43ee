"""Drawing the robots, and animating the last move.

An animation's `time` is not in seconds. The robot sets off at 0 and has LANDED at 1. Sparks,
confetti, a fall or the act of an event then last until it is OVER, at 3.
"""

import math
from collections import Counter

from robotgrid.levels.tile_kinds import TileKind
from robotgrid.mdp.episode import Move
from robotgrid.mdp.world import MoveKind
from robotgrid.render.canvas import DIRECTIONS, Canvas, Label, Point
from robotgrid.render.colours import Pixels
from robotgrid.render.event_animations import Moment, act_of
from robotgrid.render.scene import Scene
from robotgrid.render.sprites import ROBOT, fill, sprite, stamp
from robotgrid.render.tile_looks import costume_of, ending_costume

LANDED = 1.0
OVER = 3.0
STILL = 9.0  # long after that: for a picture with nothing moving

SECOND_ROBOT_SIZE = 0.55  # the most of a cell's width that a second robot in it may take

SPARK_INKS = {MoveKind.MINE: "yorw", MoveKind.GOAL: "ypcew", MoveKind.LIGHTNING: "yw"}
SPLASH_INKS = "ibw"
FACES = {
    MoveKind.MINE: "burnt",
    MoveKind.GOAL: "glad",
    MoveKind.LIGHTNING: "glad",
    MoveKind.BUMP: "hurt",
    MoveKind.CLIFF: "hurt",
}


def duration(move: Move | None) -> float:
    """The time after which a move's animation has nothing more to show."""
    if move and (move.kind in SPARK_INKS or move.kind == MoveKind.CLIFF or act_of(move)):
        return OVER
    return LANDED


def has_taken_effect(move: Move | None, time: float) -> bool:
    """Has the move changed the map by this time? Some acts keep that waiting."""
    act = act_of(move)
    return time >= LANDED and (act is None or _age(time) >= act.takes_effect)


def is_moving_tile(move: Move | None, time: float) -> bool:
    """Is an act drawing the tile that the robot has stepped on?"""
    act = act_of(move)
    return act is not None and act.draws_tile and LANDED <= time < OVER


def _age(time: float) -> float:
    """From 0 as the robot lands, to 1 when the animation is over."""
    return (time - LANDED) / (OVER - LANDED)


def pay_for_events(move: Move) -> float:
    """What a move pays, apart from the price of the step itself."""
    return sum(event.price for event in move.events if event.name != "step")


def draw_robots(canvas: Canvas, scene: Scene, time: float) -> None:
    """Draw the scene's own robot, and then any others."""
    _draw_own_robot(canvas, scene, time)
    _draw_other_robots(canvas, scene)


def _draw_own_robot(canvas: Canvas, scene: Scene, time: float) -> None:
    if scene.robot is None:
        return
    last = scene.last
    here = canvas.corner(scene.place_of(scene.robot))
    if scene.costume:  # it has no other faces, so it only glides
        if last:
            here = _between(canvas.corner(scene.place_of(last.state)), here, time)
        draw_robot(canvas, here, scene.costume)
    elif last and last.next_state == scene.robot:
        _animate_move(canvas, scene, last, time)
        if scene.shows_pay and LANDED <= time < OVER:
            _write_pay(canvas, last, here)
    else:
        draw_robot(canvas, here, costume_of(scene, scene.robot) or "calm")


def draw_robot(
    canvas: Canvas, corner: Point, face: str = "calm", room: int = 0, opacity: float = 1
) -> None:
    """Draw it in the middle of the cell at `corner`, in `room` pixels or else the whole cell."""
    image = sprite(ROBOT[face], room or canvas.inner, canvas.theme, fills=canvas.size < 3)
    margin = max(0, (canvas.inner - len(image)) // 2)
    y, x = corner
    stamp(canvas.pixels, image, y + margin, x + margin, opacity)


def _draw_other_robots(canvas: Canvas, scene: Scene) -> None:
    """They are violet. In a shared cell one robot has its full size, and the rest are small."""
    own_cell = None if scene.robot is None else scene.place_of(scene.robot)
    for cell, count in Counter(map(scene.place_of, scene.other_robots)).items():
        y, x = canvas.corner(cell)
        if cell != own_cell:
            image = _violet_robot(canvas, canvas.inner)
            margin = (canvas.inner - len(image)) // 2
            stamp(canvas.pixels, image, y + margin, x + margin, 0.8)
            count -= 1
        if count:
            _draw_small_robots(canvas, (y, x), count)


def _draw_small_robots(canvas: Canvas, corner: Point, count: int) -> None:
    """In a row along the bottom of a cell, from the right."""
    y, x = corner
    inner = canvas.inner
    room = max(1, min(round(inner * SECOND_ROBOT_SIZE), canvas.size // count))
    image = _violet_robot(canvas, room)
    for number in range(count):
        left = x + inner - len(image) - number * room
        stamp(canvas.pixels, image, y + inner - len(image), left)


def _violet_robot(canvas: Canvas, room: int) -> Pixels:
    image = sprite(ROBOT["calm"], room, canvas.theme, fills=room < 3).copy()
    is_bright = image[..., :3].sum(axis=2) > 100  # all but its eyes
    image[is_bright, :3] = canvas.theme.ink("v")
    return image


def _animate_move(canvas: Canvas, scene: Scene, move: Move, time: float) -> None:
    """Draw the robot as it is at this time in its move: falling, on its way, or there."""
    grid = scene.level.grid
    cell = scene.place_of(move.next_state)
    start = canvas.corner(scene.place_of(move.state))
    end = canvas.corner(cell)
    act = act_of(move)
    if has_taken_effect(move, time):
        costume = ending_costume(move) or costume_of(scene, move.next_state)
    else:
        costume = costume_of(scene, move.state)
    if move.kind == MoveKind.CLIFF and time < OVER:
        edge = _towards(canvas, start, move.actual_action, 1)
        _draw_fall(canvas, start, edge, time)
    elif grid and grid.tiles[cell].kind is TileKind.HOLE:
        _draw_fall(canvas, start, end, min(time, 2))  # it stops shrinking, to stay in sight
        _draw_sparks(canvas, end, SPLASH_INKS, time)
    elif time < LANDED and move.kind == MoveKind.PORTAL:  # it fades out here, and in there
        draw_robot(canvas, start if time < 0.5 else end, opacity=abs(2 * time - 1))
    elif time < LANDED:
        _draw_on_its_way(canvas, move, start, end, time, costume)
    elif act:
        draw_robot(canvas, end, costume or act.face)
        if time < OVER:
            act.draw(Moment(canvas, scene, move, _age(time)))
    elif move.kind == MoveKind.GOAL and not scene.celebrates:
        draw_robot(canvas, end, costume or "calm")
    else:
        _draw_arrival(canvas, move, end, time, costume or _face_on_arrival(scene, move))


def _face_on_arrival(scene: Scene, move: Move) -> str:
    pay = pay_for_events(move) if scene.shows_pay else 0
    if move.kind in FACES or not pay:
        return FACES.get(move.kind, "calm")
    return "greedy" if pay > 0 else "hurt"


def _write_pay(canvas: Canvas, move: Move, corner: Point) -> None:
    """Such as "Smash! -2", above the robot if there is room: green for pay, violet for a fine."""
    act = act_of(move)
    pay = pay_for_events(move)
    if not act and not pay:
        return
    height, width, _ = canvas.pixels.shape
    text = f" {act.sound} {pay:+g} " if act else ""
    if not text or len(text) > width:
        text = f" {pay:+g} "
    y, x = corner
    top = y - 2 if y >= 2 else min(y + canvas.size + 1, height - 2)
    top -= top % 2  # a character covers two rows of pixels
    left = max(0, min(round(x + (canvas.inner - len(text)) / 2), width - len(text)))
    ink = "e" if pay > 0 else "v"
    fill(canvas.pixels, top, left, 2, len(text), canvas.theme.ink(ink if pay else "w"))
    canvas.labels.append(Label(top + 1, left + len(text) / 2, text, ""))


def _draw_on_its_way(
    canvas: Canvas, move: Move, start: Point, end: Point, time: float, costume: str
) -> None:
    """A glide from start to end, with a lunge into the wall for a bump, or a skid for a slip."""
    bumps = move.kind == MoveKind.BUMP
    slips = move.actual_action != move.action
    corner = _between(start, end, time)
    lunge = math.sin(math.pi * time) * 0.3  # in cells: out and back again
    if bumps:
        corner = _towards(canvas, corner, move.actual_action, lunge)
    if slips:  # it sets off the way that it meant, skids round, and leaves a mark
        corner = _towards(canvas, corner, move.action, lunge)
        y, x = _between(start, end, time * 0.6)
        length = canvas.inner - 2
        fill(canvas.pixels, y + length, x + 1, 1, length, canvas.theme.ink("i"))
    is_shaken = time > 0.4 and (bumps or slips)
    draw_robot(canvas, corner, costume or ("hurt" if is_shaken else "calm"))


def _draw_arrival(canvas: Canvas, move: Move, corner: Point, time: float, face: str) -> None:
    y, x = corner
    if move.kind == MoveKind.GOAL and time < OVER:  # it hops for joy
        y -= abs(math.sin(math.pi * time)) * canvas.size / 5
    draw_robot(canvas, (y, x), face)
    _draw_sparks(canvas, corner, SPARK_INKS.get(move.kind, ""), time)


def _draw_fall(canvas: Canvas, start: Point, edge: Point, time: float) -> None:
    """It glides to the edge at its full size, and then shrinks as it falls."""
    scale = min(1, 1.45 - 0.45 * time)
    room = max(1, round(canvas.inner * scale))
    draw_robot(canvas, _between(start, edge, time), "calm" if time < 0.7 else "hurt", room)


def _draw_sparks(canvas: Canvas, corner: Point, inks: str, time: float) -> None:
    """A ring of specks that flies outwards, and fades. More inks make a larger ring."""
    if not inks or not LANDED <= time < OVER:
        return
    age = _age(time)
    opacity = min(1, 2 - 2 * age)
    speck_size = 2 if canvas.size > 7 and age < 0.5 else 1
    flown = age**0.6 * (0.15 * len(inks))  # in cells: fast at first, and then slower
    speeds = (1, 0.55, 0.8)  # so that the ring is ragged
    top, left = corner
    middle = (canvas.inner - 1) / 2
    count = 6 * len(inks)
    for number in range(count):
        angle = 2 * math.pi * number / count
        radius = canvas.size * (0.35 + flown * speeds[number % len(speeds)])
        y = top + middle + radius * math.sin(angle)
        x = left + middle + radius * math.cos(angle)
        colour = canvas.theme.ink(inks[number % len(inks)])
        fill(canvas.pixels, y, x, speck_size, speck_size, colour, opacity)


def _between(start: Point, end: Point, time: float) -> Point:
    """Where a glide from start to end has got to. It starts and stops gently ("smoothstep")."""
    time = min(1, time)
    share = time**2 * (3 - 2 * time)
    y, x = start
    to_y, to_x = end
    return y + (to_y - y) * share, x + (to_x - x) * share


def _towards(canvas: Canvas, start: Point, action: int, cells: float) -> Point:
    """The point that lies so many cells from `start`, in the action's direction."""
    y, x = start
    down, right = DIRECTIONS[action]
    return y + down * cells * canvas.size, x + right * cells * canvas.size
