"""Figures for slides. Boards come from the same renderer as the app's."""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np

from robotgrid.api.showing import need_plotting
from robotgrid.art.arranging import arranged
from robotgrid.art.board import draw_board
from robotgrid.art.colours import LIGHT
from robotgrid.art.scene import Scene, Sheet
from robotgrid.art.stand_ins import on_map
from robotgrid.text import fitted
from robotgrid.worlds.episode import Move
from robotgrid.worlds.level import Level
from robotgrid.worlds.world import Floats, Ints

need_plotting()

from matplotlib import colormaps  # noqa: E402
from matplotlib.axes import Axes  # noqa: E402
from matplotlib.figure import Figure  # noqa: E402

SLIDE = 10, 5.625  # inches, 16:9
INKS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#333333"  # after Okabe and Ito
DASHES = "-", "--", "-.", ":"
MOST_NUMBERED, MOST_NAMED = 150, 25  # cells that get their value written; states that get a name


class Series(NamedTuple):
    label: str
    x: Sequence[object] | Floats
    mean: Floats
    band: Floats | None = None
    bounds: tuple[float, float] = -np.inf, np.inf  # of what is measured, and so of its band


def plain(text: str) -> str:
    """A user's dollar signs are not mathematics."""
    return text.replace("$", r"\$")


def _figure(title: str) -> Figure:
    figure = Figure(SLIDE, layout="constrained")
    figure.suptitle(plain(title), fontsize=18, fontweight="bold", wrap=True)
    return figure


def _chart(axes: Axes, series: Sequence[Series], across: str, up: str) -> None:
    many = colormaps["viridis"](np.linspace(0, 0.9, len(series)))
    inks, lines = INKS if len(series) <= len(INKS) else many, []
    for (_, x, mean, band, bounds), ink, dash in zip(series, inks, cycle(DASHES), strict=False):
        lines += axes.plot(
            np.asarray(x), mean, dash, color=ink, lw=2.2, marker="o" * (len(mean) < 25), ms=4
        )
        if band is not None:
            low, high = np.clip([mean - band, mean + band], *bounds)
            axes.fill_between(np.asarray(x), low, high, color=ink, alpha=0.15, lw=0)
    if len(series) > 1:
        labels = [plain(one.label) for one in series[:16]]
        axes.legend(
            lines[:16], labels, frameon=False, fontsize=13, loc="upper left", bbox_to_anchor=(1, 1)
        )
    axes.set_xlabel(across, fontsize=14)
    axes.set_ylabel(up, fontsize=14)
    axes.tick_params(labelsize=12)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)


def _tiles(axes: Axes, scene: Scene, values: Floats) -> None:
    """States whose names fall into rows and columns: each is lit, and names its best action."""
    assert scene.sheet
    world = scene.level.world
    rows, columns, states, _ = arranged(world)
    is_open = (states >= 0) & world.can_act[states]
    image = axes.imshow(np.where(is_open, values[states], np.nan), "YlGn", aspect="auto", alpha=0.7)
    axes.figure.colorbar(image, ax=axes).set_label("value", fontsize=14)
    axes.set_xticks(range(len(columns)), list(map(plain, columns)))
    if len(rows) <= MOST_NAMED:
        axes.set_yticks(range(len(rows)), [plain(row[:16]) for row in rows])
        best = scene.sheet.read(states[is_open]).best
        for (y, x), ways in zip(np.argwhere(is_open).tolist(), best, strict=True):
            name, weight = world.actions[ways.argmax()][:8], ("bold", "normal")[ways.argmax() % 2]
            if ways.sum() == 1:
                axes.text(x, y, plain(name), ha="center", va="center", fontsize=9, weight=weight)


def _world(axes: Axes, scene: Scene, values: Floats, is_numbered: bool) -> None:
    shown = on_map(scene) or scene
    if not (grid := shown.level.grid):
        world = scene.level.world
        if arranged(world).rows:
            return _tiles(axes, scene, values)
        states = np.flatnonzero(world.can_act)
        _chart(
            axes,
            [Series("", np.arange(len(states), dtype=float), values[states])],
            "state",
            "value",
        )
        if len(states) <= MOST_NAMED:
            names = [plain(world.states[state][:16]) for state in states.tolist()]
            axes.set_xticks(range(len(states)), names, rotation=45 * (len("".join(names)) > 40))
        return
    size = max(1, min(17, 1000 // max(grid.rows, grid.columns)))
    canvas = draw_board(shown, size, LIGHT)
    axes.imshow(canvas.rgb(), interpolation="none")
    axes.axis("off")
    points = min(16, 420 / max(2.2 * grid.rows, 1.6 * grid.columns) * 0.5)
    box = {"facecolor": "white", "alpha": 0.85, "edgecolor": "none", "pad": 1.5}
    labels = [(y, x, text) for y, x, text, _ in canvas.labels]
    if is_numbered and shown.level.places == len(values) <= MOST_NUMBERED:
        cells = np.flatnonzero(shown.level.world.can_act[: len(values)]).tolist()
        labels = [(y - size + 4, x, text) for y, x, text in labels]
        labels += [
            (
                canvas.corner(at)[0] + size - 4,
                canvas.middle(at)[1] + 1,
                fitted(values[at], 6, 1 if abs(values).max() > 3 else 2),
            )
            for at in cells
        ]
    for y, x, text in labels[:500]:
        axes.text(x - 0.5, y, text, ha="center", va="center", fontsize=points, bbox=box)


def values_figure(
    level: Level, what: str, q: Floats, values: Floats, has_arrows: bool, route: Sequence[Move] = ()
) -> Figure:
    figure = _figure(f"{level.title}: {what}")
    table = (
        q if has_arrows else np.where(level.world.allowed[: len(values)], values[:, None], -np.inf)
    )
    scene = Scene(level, sheet=Sheet(level.world, table.round(9)), route=route)
    _world(figure.subplots(), scene, values, is_numbered=True)
    return figure


def training_figure(
    level: Level, title: str, q: Floats, visits: Ints, route: Sequence[Move], returns: Series
) -> Figure:
    figure = _figure(title)
    left, right = figure.subplots(1, 2)
    scene = Scene(
        level, sheet=Sheet(level.world, q[: level.places], visits[: level.places]), route=route
    )
    _world(left, scene, q[: level.places].max(axis=1), is_numbered=False)
    _chart(right, [returns], "episode", "reward per episode")
    return figure


def curves_figure(
    title: str, series: Sequence[Series], across: str, up: str, limits: tuple[float, float] | None
) -> Figure:
    figure = _figure(title)
    _chart(axes := figure.subplots(), series, across, up)
    if limits:
        axes.set_ylim(limits)
    return figure
