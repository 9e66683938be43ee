"""A map in a figure: cells coloured by value, the app's tiles, every best move, and the route.

The cell in row y and column x is the square of side 1 whose middle is at (x, y).
"""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Rectangle
from matplotlib.ticker import MaxNLocator

from robotgrid.levels.grid import Grid
from robotgrid.levels.level import Level
from robotgrid.levels.tile_kinds import TileKind
from robotgrid.mdp.world import Flags, Floats, Ints, MoveKind
from robotgrid.render import gym_maps
from robotgrid.render.canvas import DIRECTIONS
from robotgrid.render.colours import LIGHT, rgb
from robotgrid.render.figures.heat_maps import draw_heat_map, part_cells, size_to_fit, written_alike
from robotgrid.render.figures.slide import INK, SMALLEST_TEXT, add_key, size_of
from robotgrid.render.pixel_board import MOST_PORTAL_LINKS, tile_images
from robotgrid.render.scene import Scene
from robotgrid.render.tile_looks import BAD_EXIT, EXIT, FLOOR, LOOKS, START, MapTiles
from robotgrid.render.values_to_plot import WorldValues

ROUTE = "#ffb257"
PORTAL = "#7a3fd6"
THIN_ROUTE = "#e05a00"
WALL = "#5b6478"
EXIT_COLOURS = {EXIT: "#17703f", BAD_EXIT: "#c1121f"}
WALL_LOOK = list(TileKind).index(TileKind.WALL)

SMALLEST_ARROW_CELL = 8  # points
MOST_WINDY_COLUMNS = 30

# Arrows that point right, as (along, across) from the middle of a cell of side 1. A lone arrow
# lies across the middle. Tied ones each start from it.
LONE_ARROW = np.array([(-0.3, 0.055), (0.02, 0.055), (0.02, 0.2), (0.34, 0)])
TIED_ARROW = np.array([(-0.04, 0.04), (0.2, 0.04), (0.2, 0.14), (0.43, 0)])


class CellMap(NamedTuple):
    """How a world's states lie on a map. The arrays go by row and column."""

    grid: Grid
    tiles: MapTiles
    cells: Ints  # the grid's number for each
    states: Ints
    has_value: Flags
    actions: list[int]  # the world's, for up, down, left and right

    @property
    def looks(self) -> Ints:
        return self.tiles.look_numbers[self.cells]

    @property
    def is_taxi(self) -> bool:
        """Only there does the grid have more columns, which hold the walls between the streets."""
        return len(self.cells[0]) < self.grid.columns


def cell_map(level: Level) -> CellMap | None:
    """The level's own map, or the one that stands in for a Gymnasium world, if it has either."""
    stand_in = gym_maps.layout(level, Scene(level).focus)
    drawn = stand_in.level if stand_in else level
    grid = drawn.grid
    if not grid:
        return None
    tiles = MapTiles(Scene(drawn))
    cells = np.arange(drawn.places).reshape(grid.rows, grid.columns)
    if not stand_in:
        return CellMap(grid, tiles, cells, cells, level.world.can_act[cells], [0, 1, 2, 3])
    has_value = drawn.world.can_act[cells]
    if level.settings.view == "taxi":
        cells = cells[:, ::2]
        has_value = np.ones(cells.shape, bool)
        tiles.look_numbers[tiles.look_numbers == START] = FLOOR  # it may start anywhere
    return CellMap(grid, tiles, cells, stand_in.states[cells], has_value, stand_in.actions)


def draw_map(axes: Axes, layout: CellMap, shown: WorldValues, bar_height: float) -> None:
    """Call this last, as numbers and arrows are drawn only if the room that is left holds them.

    `bar_height` is the share of the slide's height that the colour bar may take.
    """
    assert isinstance(axes.figure, Figure)
    rows, columns = layout.cells.shape
    values = np.where(layout.has_value, shown.values[layout.states], np.nan)
    draw_heat_map(axes, values, "value", bar_height)
    _draw_tiles(axes, layout)
    part_cells(axes, rows, columns)
    axes.set(xlabel="column", ylabel="row", aspect="equal", anchor="C")
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(
            MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
        )
    _draw_wind(axes, layout.grid)
    _draw_portals(axes, layout.grid)
    if layout.is_taxi:
        _draw_taxi_walls(axes, layout.grid)
    steps = [] if layout.is_taxi else _route_steps(layout, shown)

    best = np.zeros((rows, columns, len(DIRECTIONS)), bool)
    if shown.best is not None and size_of(axes)[0] / columns >= SMALLEST_ARROW_CELL:
        best = shown.best[layout.states][..., layout.actions] & layout.has_value[..., None]
    has_objects = len(shown.level.world.states) > shown.level.places
    add_key(
        axes.figure,
        "arrows: best moves" if best.any() else "",
        "orange: the route" if steps else "",
        "grey: not visited" if np.isnan(values[layout.has_value]).any() else "",
        "values are before anything is picked up or used" if has_objects else "",
        "for one passenger (the parcel) and destination (the house)" if layout.is_taxi else "",
    )

    side = size_of(axes)[0] / columns  # of a cell, in points
    is_numbered = _write_values(axes, values, side, has_arrows=bool(best.any()))
    rise = 0.15 if is_numbered else 0  # the arrows and the route make room for the numbers
    _draw_route(axes, steps, side, rise)
    _draw_arrows(axes, best, rise)
    _write_tile_labels(axes, layout, side)


# Tiles


def _draw_tiles(axes: Axes, layout: CellMap) -> None:
    """A tile that the robot can stand on is small and in a corner, to leave its value in sight."""
    rows, columns = layout.cells.shape
    size = max(1, min(48, 1000 // max(rows, columns)))  # of a cell, in pixels
    whole = tile_images(size, LIGHT).copy()
    for image, look in zip(whole, LOOKS, strict=True):
        opacity = image[..., 3:]
        image[..., :3] = opacity * image[..., :3] + (1 - opacity) * rgb(getattr(LIGHT, look.ground))
        image[..., 3] = 1
    for number, colour in {**EXIT_COLOURS, WALL_LOOK: WALL}.items():
        whole[number] = (*rgb(colour), 1)  # an exit is told by its reward, and needs no flag

    small = np.zeros_like(whole)
    corner = max(1, size * 2 // 5)
    small[:, :corner, :corner] = tile_images(corner, LIGHT)
    small[START] = 0  # it gets a frame

    images = (np.stack([whole, small]) * (1, 1, 1, 255)).round().astype(np.uint8)
    by_cell = images[layout.has_value.astype(int), layout.looks]
    picture = by_cell.swapaxes(1, 2).reshape(rows * size, columns * size, 4)
    axes.imshow(picture, extent=(-0.5, columns - 0.5, rows - 0.5, -0.5), zorder=0.5)


def _write_tile_labels(axes: Axes, layout: CellMap, side: float) -> None:
    """Frame the start, and write each reward that is a tile's own."""
    looks = layout.looks
    starts = np.argwhere(looks == START)
    if 2 * len(starts) <= layout.has_value.sum():  # if it may start anywhere, frames are clutter
        for y, x in starts[:MOST_PORTAL_LINKS].tolist():
            frame = Rectangle((x - 0.5, y - 0.5), 1, 1, fill=False, ec=INK, lw=2, zorder=3)
            axes.add_patch(frame).set_clip_on(False)
            if side >= 3 * SMALLEST_TEXT:
                size = max(SMALLEST_TEXT, side // 5)
                axes.text(x - 0.44, y - 0.44, "S", va="top", size=size, weight="bold")
    if side < 1.5 * SMALLEST_TEXT:
        return
    for y, x in np.argwhere(looks != FLOOR).tolist():
        cell = layout.cells.item(y, x)
        if not layout.tiles.needs_reward_shown(cell):
            continue
        text = layout.tiles.short_reward(cell)
        if looks[y, x] in EXIT_COLOURS:
            size = size_to_fit([text], 0.8 * side, side) or SMALLEST_TEXT
            axes.text(x, y, text, ha="center", va="center", size=size, weight="bold", color="white")
        elif side >= 3 * SMALLEST_TEXT:
            box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            axes.text(x + 0.46, y - 0.45, text, ha="right", va="top", size=SMALLEST_TEXT, bbox=box)


def _draw_wind(axes: Axes, grid: Grid) -> None:
    """Above each windy column, which way the wind pushes and by how many cells."""
    pushes = {column: push for column, push in enumerate(grid.settings.wind) if push}
    if pushes and grid.columns <= MOST_WINDY_COLUMNS:
        top = axes.secondary_xaxis("top")
        labels = [f"{'↑' if push > 0 else '↓'}{abs(push)}" for push in pushes.values()]
        top.set_xticks(list(pushes), labels, size=SMALLEST_TEXT)
        top.set_xlabel("wind")
        top.tick_params(length=0)
        top.spines[:].set_visible(False)


def _draw_portals(axes: Axes, grid: Grid) -> None:
    """An arrow from each portal to where it leads, along the edges of the cells."""
    for portal, target in list(grid.portals.items())[:MOST_PORTAL_LINKS]:
        y, x = divmod(portal, grid.columns)
        to_y, to_x = divmod(target, grid.columns)
        ends = (x - 0.42, y - 0.1), (to_x - 0.42, to_y)
        arrow = FancyArrowPatch(*ends, arrowstyle="-|>", mutation_scale=18, color=PORTAL, lw=2)
        axes.add_patch(arrow).set_zorder(2)


def _draw_taxi_walls(axes: Axes, grid: Grid) -> None:
    y, x = np.divmod(np.flatnonzero(grid.has(TileKind.WALL)), grid.columns)
    axes.vlines(x / 2, y - 0.5, y + 0.5, INK, lw=6)


# Values and moves


def _write_values(axes: Axes, values: Floats, side: float, has_arrows: bool) -> bool:
    """Write each value in its cell, below any arrows. Returns whether there was room."""
    places = np.argwhere(~np.isnan(values))
    if side < SMALLEST_TEXT:
        return False
    texts = written_alike(values[~np.isnan(values)])
    size = size_to_fit(texts, 0.86 * side, (0.32 if has_arrows else 0.4) * side)
    if size is None:
        return False
    drop = 0.32 if has_arrows else 0.1
    for (y, x), text in zip(places.tolist(), texts, strict=True):
        axes.text(x, y + drop, text, ha="center", va="center", size=size)
    return True


def _draw_arrows(axes: Axes, best: Flags, rise: float) -> None:
    """An arrow for every best move, however many tie. `best` is by row, column and direction."""
    scale = 1 - 2 * rise
    shapes = []
    for y, x, direction in np.argwhere(best).tolist():
        half = LONE_ARROW if best[y, x].sum() == 1 else TIED_ARROW
        outline = scale * np.vstack([half, half[-2::-1] * (1, -1)])
        down, right = DIRECTIONS[direction]
        turn = np.array([(right, down), (-down, right)])
        shapes.append(outline @ turn + (x, y - rise))
    axes.add_collection(PolyCollection(shapes, fc=INK, lw=0, zorder=2.5, gid="arrows"), False)


def _route_steps(layout: CellMap, shown: WorldValues) -> list[list[tuple[int, int]]]:
    """The row and column at both ends of each step. A jump or a bump has no line."""
    place_of = shown.level.world.place_of
    return [
        [divmod(place_of(state), layout.grid.columns) for state in (move.state, move.next_state)]
        for move in shown.route
        if move.kind not in (MoveKind.PORTAL, MoveKind.CLIFF) and move.state != move.next_state
    ]


def _draw_route(axes: Axes, steps: list[list[tuple[int, int]]], side: float, rise: float) -> None:
    """A broad line under the tiles, or over them where they are so small as to hide it."""
    lines = [[(x, y - rise) for y, x in step] for step in steps]
    is_thin = side < SMALLEST_ARROW_CELL
    colour = THIN_ROUTE if is_thin else ROUTE
    width = np.clip(side / 3, 2, 12)
    route = LineCollection(lines, color=colour, lw=width, capstyle="round", gid="route")
    axes.add_collection(route, False).set_zorder(2 if is_thin else 0.4)
