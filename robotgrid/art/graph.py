"""A small table world as pixel art: a disc for each state, and arrows for where actions lead."""

import math
from collections import defaultdict

import numpy as np

from robotgrid.art.acting import draw_robot
from robotgrid.art.canvas import Canvas, Label, Point
from robotgrid.art.colours import Pixels, Theme, rgb
from robotgrid.art.scene import Scene
from robotgrid.art.sprites import line
from robotgrid.worlds.world import Event, World

MOST_STATES = 12


def positions(world: World, height: int, width: int, radius: int) -> list[Point]:
    """Round an ellipse, from the start at the left, so that no arrow runs through a state."""
    count, first = len(world.states), int(world.starts[0])
    angles = [math.pi + 2 * math.pi * (state - first) / count for state in range(count)]
    ys, xs = np.sin(angles), np.cos(angles)

    def spread(values: np.ndarray, low: float, high: float) -> list[float]:
        span = np.ptp(values)
        shares = (values - values.min()) / span if span > 1e-6 else np.full(count, 0.5)
        return list((low + shares * (high - low)).round())

    return list(
        zip(
            spread(ys, radius + 4, height - radius - 5),
            spread(xs, radius + 5, width - radius - 6),
            strict=True,
        )
    )


def draw_graph(
    scene: Scene, height: int, width: int, theme: Theme, time: float
) -> tuple[Canvas, list[Point]]:
    """Also returns where each state is."""
    world, sheet, last = scene.level.world, scene.sheet, scene.last
    radius = max(3, min(7, min(height, width) // (6 + len(world.states) // 2)))
    canvas = Canvas(np.tile(rgb(theme.gap), (height, width, 1)), theme, 2 * radius)
    places, rows = (
        positions(world, height, width, radius),
        sheet and sheet.read(np.arange(len(world.states))),
    )

    ways: dict[tuple[int, int], set[int]] = defaultdict(set)
    for entry, after in zip(world.entries().tolist(), world.next_state.tolist(), strict=True):
        ways[entry // len(world.actions), after].add(entry % len(world.actions))
    for (state, after), actions in ways.items():
        is_decided = (
            rows
            and rows.tried[state].any()
            and rows.best[state].sum() < max(2, len(world.choices(state)))
        )
        best = [
            action for action in sorted(actions) if rows and is_decided and rows.best[state, action]
        ]
        y, x = _arrow(
            canvas,
            places[state],
            places[after],
            radius,
            rgb(theme.route) if best else theme.ink("f"),
        )
        names = [world.actions[action][:9] for action in (best or sorted(actions))]
        if best or len(ways) <= 8:
            more = f" +{len(names) - 1}" if len(names) > 1 else ""
            canvas.labels.append(Label(y, x, names[0] + more, theme.route if best else ""))

    for state, (y, x) in enumerate(places):
        ground = rgb(theme.floor)
        if rows and sheet and rows.tried[state].any():
            ground = theme.light[sheet.glow(rows.summary)[state]]
        elif not world.can_act[state]:
            events = world.event[world.next_state == state]
            ground = rgb(theme.home if (events == Event.GOAL).any() else theme.danger)
        distance = np.hypot(*np.ogrid[-y : height - y, -x : width - x])
        canvas.pixels[distance <= radius + 0.5] = (
            rgb(theme.mark) if state == scene.selected else theme.ink("f")
        )
        canvas.pixels[distance <= radius - 0.5] = ground
        canvas.labels.append(Label(y + radius + 2, x + 0.5, world.states[state][:12], ""))
    if scene.robot is not None:
        start, share = places[last.state if last else scene.robot], min(1, time)
        y, x = (
            a + (b - a) * share - radius + 1
            for a, b in zip(start, places[scene.robot], strict=True)
        )
        faces = {Event.GOAL: "glad", Event.MINE: "hurt"}
        draw_robot(
            canvas,
            (y, x),
            faces.get(last.event, "calm") if last and share == 1 else "calm",
            8 if radius > 4 else 5,
        )
    return canvas, places


def _arrow(canvas: Canvas, start: Point, end: Point, radius: int, colour: Pixels) -> Point:
    """Return a place for its label. Arrows keep to their left, so a pair does not overlap."""
    if start == end:
        turns = np.linspace(0, 2 * np.pi, 24)
        loop = [
            (start[0] - radius - 1 + 2.5 * np.sin(t), start[1] + radius - 1 + 2.5 * np.cos(t))
            for t in turns
        ]
        for point in loop:
            line(canvas.pixels, point, point, colour)
        return start[0] - radius - 3, start[1] - 2
    along = np.subtract(end, start) / math.dist(start, end)
    across = np.array([-along[1], along[0]])
    tail, tip = (
        start + along * (radius + 1) + 1.5 * across,
        end - along * (radius + 2) + 1.5 * across,
    )
    line(canvas.pixels, tuple(tail), tuple(tip), colour)
    for side in (-1, -0.5, 0.5, 1):
        line(canvas.pixels, tuple(tip), tuple(tip - 3 * along + 2 * side * across), colour)
    y, x = 0.55 * tail + 0.45 * tip + 2 * across
    return float(y), float(x)
