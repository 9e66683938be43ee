"""A map as pixel art: floor lit by value, each cell's arrow, the route, the tiles and the robot.

`draw_board` paints these from the back to the front. It works on all the cells at once, as
arrays, so that even a large map can be drawn thirty times a second.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from robotgrid.levels.grid import Grid
from robotgrid.mdp.episode import Move
from robotgrid.mdp.world import Flags, Ints, MoveKind
from robotgrid.render import animation
from robotgrid.render.canvas import DIRECTIONS, Canvas, Label, Window, enlarged, size_without_gap
from robotgrid.render.colours import DARK, INKS, Pixels, Theme, rgb
from robotgrid.render.policy_arrows import (
    CODE_POINTS,
    NO_ARROW,
    SMALLEST_DRAWN,
    arrow_images,
    best_directions,
)
from robotgrid.render.scene import MOST_MARKS, Scene
from robotgrid.render.sprites import fill, line, sprite, stamp, tint
from robotgrid.render.tile_looks import FLOOR, GOAL, LOOKS, START, MapTiles

# Sizes of a cell, in pixels:
SMALLEST_DETAILED = 3  # a smaller cell is one plain colour
SMALLEST_LABELLED = 4

MOST_PORTAL_LINKS = 100


def draw_board(
    scene: Scene,
    size: int,
    theme: Theme = DARK,
    window: Window | None = None,
    time: float = animation.STILL,
    has_text: bool = False,
) -> Canvas:
    """Draw the scene's map, or the part of it in `window`, with cells of `size` pixels.

    `time` is how far the last move's animation has got: it lands at 1.
    With `has_text`, whoever shows the picture can put a character in place of two pixels.
    """
    grid = scene.level.grid
    assert grid
    window = window or Window(0, 0, grid.rows, grid.columns)
    tiles = MapTiles(scene, has_landed=animation.has_taken_effect(scene.last, time))

    # These arrays go by row and column of the window.
    cells = window.cells(grid.columns)
    looks = tiles.look_numbers[cells]
    if 2 * len(scene.level.world.starts) > scene.level.places:
        looks[looks == START] = FLOOR  # where it may start anywhere, the marks are only clutter
    if scene.last and animation.is_moving_tile(scene.last, time):
        looks[cells == scene.place_of(scene.last.next_state)] = FLOOR
    has_tile = (looks != FLOOR) & (looks != START)
    ground, arrows = _ground_and_arrows(scene, cells, looks, theme)

    canvas = Canvas(enlarged(ground, size), theme, size, window, grid.columns)
    is_detailed = size >= SMALLEST_DETAILED
    arrows_are_text = has_text and size < SMALLEST_DRAWN
    if is_detailed:
        _draw_cell_borders(canvas)
        _draw_ice(canvas, grid)
        _draw_wind(canvas, scene, grid, time)
    _draw_portal_links(canvas, scene, grid)
    _draw_routes(canvas, scene)
    _cover_cells(canvas, tile_images(size, theme)[_looks_to_draw(scene, cells, looks, time)])
    if is_detailed:
        _draw_arrows(canvas, arrows, has_tile, arrows_are_text)
    _draw_changes(canvas, scene)
    _add_labels(canvas, scene, tiles, cells, looks)
    if scene.seen is not None:
        is_in_fog = ~np.isin(cells, list(scene.seen))
        _cover_cells(canvas, _fog_image(size, theme) * is_in_fog[..., None, None, None])
    animation.draw_robots(canvas, scene, time)
    if scene.selected is not None:
        _draw_brackets(canvas, scene.selected, rgb(theme.mark))
    if is_detailed and arrows_are_text:
        _write_arrows(canvas, arrows, has_tile, ground)
    return canvas


def _cover_cells(canvas: Canvas, images: Pixels) -> None:
    """Lay `images[row, column]` over each cell, by joining them all into one image first."""
    rows, columns, size, _, channels = images.shape
    joined = images.swapaxes(1, 2).reshape(rows * size, columns * size, channels)
    stamp(canvas.pixels, joined, 0, 0)


# The floor


def _ground_and_arrows(scene: Scene, cells: Ints, looks: Ints, theme: Theme) -> tuple[Pixels, Ints]:
    """For each cell: its colour, and the mask of its best directions.

    A cell has its tile's own ground until the robot has been there, and then glows with its value.
    A cell on the route gets no arrow, as the route shows the way.
    """
    is_icy = bool(scene.level.settings.slip)
    ground = _ground_colours(theme, is_icy)[looks.ravel()]
    arrows = np.full(cells.size, NO_ARROW)
    if scene.value_table:
        rows = scene.value_table.read(cells.ravel())
        is_visited = rows.tried.any(axis=1)
        light = theme.ice_light if is_icy else theme.light
        ground[is_visited] = light[scene.value_table.glow(rows.summary[is_visited])]
        arrows[is_visited] = best_directions(rows.best[is_visited])
        on_route = [scene.place_of(move.state) for move in scene.route[:MOST_MARKS]]
        arrows[np.isin(cells.ravel(), on_route)] = NO_ARROW
    return ground.reshape(*cells.shape, 3), arrows.reshape(cells.shape)


@cache
def _ground_colours(theme: Theme, is_icy: bool) -> Pixels:
    """The colour under each of the LOOKS."""
    colours = []
    for look in LOOKS:
        name = "ice" if is_icy and look.ground == "floor" else look.ground
        colours.append(rgb(getattr(theme, name)))
    return np.array(colours)


def _draw_cell_borders(canvas: Canvas) -> None:
    """Part the cells: with a gap, or else with a shadow that a sprite may cover."""
    pixels = canvas.pixels
    gap = rgb(canvas.theme.gap)
    last_of_each_cell = slice(canvas.size - 1, None, canvas.size)
    shade = 0.65 if canvas.size > 5 else 0.4
    if canvas.inner < canvas.size:
        pixels[last_of_each_cell, :] = gap
        pixels[:, last_of_each_cell] = gap
    elif canvas.size == SMALLEST_DETAILED:  # whole edges would be most of it, so shade one corner
        tint(pixels[last_of_each_cell, last_of_each_cell], gap, shade)
    else:
        tint(pixels[last_of_each_cell, :], gap, shade)
        tint(pixels[:, last_of_each_cell], gap, shade)


def _draw_ice(canvas: Canvas, grid: Grid) -> None:
    """A short slanted glint near the top left of every cell of a slippery map."""
    size = canvas.size
    if not grid.settings.slip or size < SMALLEST_DRAWN:
        return
    length = 3 if size > 9 else 2
    for along in range(length):
        y = 1 + along
        x = length - along
        tint(canvas.pixels[y::size, x::size], canvas.theme.ink("i"), 0.35)


def _draw_wind(canvas: Canvas, scene: Scene, grid: Grid, time: float) -> None:
    """In each windy column, a dashed streak for each cell that the wind pushes, up to three.

    The dashes drift half a cell with each move, the way that the wind blows.
    """
    pixels = canvas.pixels
    size = canvas.size
    colour = rgb(canvas.theme.mark)
    opacity = 0.4 if size > 4 else 0.2
    moves_made = len(scene.trail) + min(time, animation.LANDED)
    streak_offsets = (0, canvas.inner - 1, 1)  # from the left of the cell
    pushes = grid.settings.wind[canvas.window.left :][: canvas.window.columns]
    for column, push in enumerate(pushes):
        for streak, offset in enumerate(streak_offsets[: abs(push)]):
            x = column * size + offset
            drift = round(np.sign(push) * moves_made * size / 2)
            stagger = 3 * column + streak * size // 2  # so that the dashes do not line up
            is_dash = (np.arange(len(pixels)) + drift + stagger) % (size + 2) < size // 2
            pixels[is_dash, x] += (colour - pixels[is_dash, x]) * opacity


# Lines on the floor


def _draw_portal_links(canvas: Canvas, scene: Scene, grid: Grid) -> None:
    """A dotted line from each portal to a ring where it leads."""
    violet = canvas.theme.ink("v")
    shift = canvas.inner // 3  # clear of the arrows and the route
    for portal, target in list(grid.portals.items())[:MOST_PORTAL_LINKS]:
        if scene.is_in_fog(portal):
            continue
        y, x = canvas.middle(portal)
        to_y, to_x = canvas.middle(target)
        line(canvas.pixels, (y, x + shift), (to_y, to_x + shift), violet, every=2)
        _draw_brackets(canvas, target, violet)


def _draw_routes(canvas: Canvas, scene: Scene) -> None:
    theme = canvas.theme
    _draw_route(canvas, scene, scene.route, theme.pen(scene.route_pen))
    # The second line is shifted, so that both stay in sight where they share a path.
    shift = 1 if canvas.size > SMALLEST_DETAILED else 0
    _draw_route(canvas, scene, scene.cycle, theme.pen(scene.cycle_pen), shift)
    if scene.pending_move:
        _draw_route(canvas, scene, [scene.pending_move], theme.pen("robot"))


def _draw_route(
    canvas: Canvas, scene: Scene, moves: Sequence[Move], colour: Pixels, shift: int = 0
) -> None:
    """Join the middles of the cells, with the line moved `shift` pixels down and to the right.

    A jump, through a portal or back from a cliff, has no line. A bump has half of one.
    """
    for move in moves[:MOST_MARKS]:
        cell = scene.place_of(move.state)
        if move.kind in (MoveKind.PORTAL, MoveKind.CLIFF) or not canvas.shows(cell):
            continue
        y, x = canvas.middle(cell)
        if move.kind == MoveKind.BUMP:
            down, right = DIRECTIONS[move.actual_action]
            to_y = y + down * canvas.size // 2
            to_x = x + right * canvas.size // 2
        else:
            to_y, to_x = canvas.middle(scene.place_of(move.next_state))
        # Across first and then up or down, as the wind can make one move do both.
        width = abs(round(to_x - x)) + 1
        height = abs(round(to_y - y)) + 1
        fill(canvas.pixels, y + shift, min(x, to_x) + shift, 1, width, colour)
        fill(canvas.pixels, min(y, to_y) + shift, to_x + shift, height, 1, colour)


# Tiles, arrows and fog


@cache
def tile_images(size: int, theme: Theme) -> Pixels:
    """For each of the LOOKS: an image of a whole cell, with the sprite in its middle."""
    images = np.zeros((len(LOOKS), size, size, 4), np.float32)
    inner = size_without_gap(size)
    for image, look in zip(images, LOOKS, strict=True):
        if not look.sprites:
            continue
        fills = look.fills_cell or size < SMALLEST_DETAILED
        drawn = sprite(look.sprites, size if fills else inner, theme, fills)
        margin = max(0, (inner - len(drawn)) // 2)
        box = slice(margin, margin + len(drawn))
        image[box, box] = drawn
    return images


def _looks_to_draw(scene: Scene, cells: Ints, looks: Ints, time: float) -> Ints:
    """Leave out the start's marks or the house where the robot stands.

    They are its size, so the edges that showed round it would look like horns and a coat.
    """
    if scene.robot is None or (scene.last and time < animation.LANDED):
        return looks
    is_hidden = (cells == scene.place_of(scene.robot)) & ((looks == START) | (looks == GOAL))
    return np.where(is_hidden, FLOOR, looks)


def _draw_arrows(canvas: Canvas, arrows: Ints, has_tile: Flags, arrows_are_text: bool) -> None:
    """Draw the arrows as pixels. Where they are text, only the tips beside tiles are left to do."""
    if arrows_are_text:
        if canvas.size == SMALLEST_DETAILED:  # the tile takes the whole cell
            return
        arrows = np.where(has_tile, arrows, NO_ARROW)
    images = arrow_images(canvas.size, canvas.inner, canvas.theme)
    _cover_cells(canvas, images[has_tile.astype(int), arrows])


def _write_arrows(canvas: Canvas, arrows: Ints, has_tile: Flags, ground: Pixels) -> None:
    """Put an arrow's character in the middle of each cell where nothing else has been drawn."""
    middles = slice((canvas.inner - 1) // 2, None, canvas.size)
    is_bare = (canvas.pixels[middles, middles] == ground).all(axis=2) & ~has_tile
    canvas.signs = np.zeros(canvas.pixels.shape[:2], np.int64)
    canvas.signs[middles, middles] = np.where(is_bare, CODE_POINTS[arrows], 0)


@cache
def _fog_image(size: int, theme: Theme) -> Pixels:
    """An opaque cell, with a dot in the middle if it is large enough."""
    image = np.ones((size, size, 4), np.float32)
    image[..., :3] = rgb(theme.fog)
    if size > SMALLEST_DETAILED:
        middle = size // 2 - 1
        image[middle, middle, :3] = theme.ink("S")
    return image


# Marks on top


def _draw_changes(canvas: Canvas, scene: Scene) -> None:
    """Each entry that the last step changed lights its side of its cell.

    It is gold for a rise and violet for a fall, and brightest for the largest change.
    """
    largest = max(map(abs, scene.changes.values()), default=0)
    inner = canvas.inner
    for (state, action), change in list(scene.changes.items())[:MOST_MARKS]:
        cell = scene.place_of(state)
        if not change or not canvas.shows(cell):
            continue
        y, x = canvas.corner(cell)
        down, right = DIRECTIONS[action]
        if down > 0:
            y += inner - 1
        if right > 0:
            x += inner - 1
        height = 1 if down else inner
        width = inner if down else 1
        colour = canvas.theme.ink("y" if change > 0 else "v")
        opacity = 0.15 + 0.85 * (abs(change) / largest) ** 0.5
        fill(canvas.pixels, y, x, height, width, colour, opacity)


def _add_labels(canvas: Canvas, scene: Scene, tiles: MapTiles, cells: Ints, looks: Ints) -> None:
    """The scene's signs, the rewards that no legend gives, and a cross for each wrong arrow."""

    def label_corner(cell: int, text: str, colour: str) -> None:
        y, x = canvas.corner(cell)
        canvas.labels.append(Label(y + 1, x + 0.5, text, colour))

    for cell, sign in scene.signs.items():
        label_corner(cell, sign, "")
    if canvas.size < SMALLEST_LABELLED:
        return
    for cell in cells[looks != FLOOR].tolist():
        if tiles.needs_reward_shown(cell) and not scene.is_in_fog(cell):
            y, x = canvas.corner(cell)
            text = tiles.short_reward(cell)[: canvas.size]
            bottom = y + canvas.inner - 1
            if bottom % 2 == 0 and canvas.size >= SMALLEST_DRAWN:
                bottom -= 1  # a character is two pixels tall, and would hang below the cell
            canvas.labels.append(Label(bottom, x + canvas.inner / 2, text, ""))
    if scene.value_table and scene.value_table.is_wrong is not None:
        is_wrong = scene.value_table.read(cells.ravel()).is_wrong
        for cell in cells.ravel()[is_wrong].tolist():
            label_corner(cell, "✗", INKS["o"])


def _draw_brackets(canvas: Canvas, cell: int, colour: Pixels) -> None:
    """Brackets at a cell's four corners, each of one flat arm and one upright arm."""
    y, x = canvas.corner(cell)
    inner = canvas.inner
    arm = max(1, inner // 4)
    for edge in (0, inner - 1):
        for arm_start in (0, inner - arm):
            fill(canvas.pixels, y + edge, x + arm_start, 1, arm, colour)
            fill(canvas.pixels, y + arm_start, x + edge, arm, 1, colour)
