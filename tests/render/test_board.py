"""What the pixel board shows."""

import random

import numpy as np
import pytest

from robotgrid.game.manual_play import ManualGame
from robotgrid.levels.tile_kinds import TileKind
from robotgrid.render.colours import DARK, DARK_256, GLOWS, LIGHT, LIGHT_256, nearest_of_256, rgb
from robotgrid.render.pixel_board import draw_board
from robotgrid.render.route_playback import RoutePlayback
from robotgrid.render.scene import Scene, ValueTable
from robotgrid.render.sprites import ROBOT, sprite
from robotgrid.training.trainer import Trainer
from robotgrid.ui.run_session import RunSession
from robotgrid.ui.widgets.pixels_as_text import canvas_as_lines
from tests.helpers import LEFT, RIGHT, UP, level


def is_red(pixels):
    red, green, blue = np.moveaxis(pixels.astype(int), -1, 0)
    return (red > 2 * green) & (red > 1.5 * blue)


def played(text, actions, **settings):
    """The scene after these moves by hand."""
    game = ManualGame(level(text, **settings), 0)
    for action in actions:
        game.move(action)
    return Scene(game.level, game.episode.state, game.moves, game.episode.gone)


@pytest.mark.parametrize("theme", [DARK, LIGHT])
def test_red_is_only_ever_on_a_mine_however_low_the_values(theme):
    session = RunSession(Trainer(level("S.../.M../...G", goal_reward=0), 1))
    session.advance(500)
    scene = session.scene()
    scene.robot = None
    red = is_red(draw_board(scene, 10, theme).rgb())
    red_on_mine = red[10:20, 10:20]
    assert (session.run.q[0] < 0).all()
    assert red.sum() == red_on_mine.sum() > 0


def test_the_first_news_of_home_is_already_bright():
    """Two arrivals give the last cell but one 0.1 × (0.95 × 10 − 1) of a prize of 100."""
    world = level("S..G").world
    q = np.array([[-0.1] * 4, [0.85] * 4, [19.0] * 4, [-np.inf] * 4])
    dark, faint, bright = ValueTable(world, q).glow(q[:3, 0])
    assert dark == 0
    assert 3 <= faint < bright < GLOWS


@pytest.mark.parametrize("theme", [DARK_256, LIGHT_256])
def test_the_ramp_is_still_a_ramp_in_256_colours(theme):
    colours = [int.from_bytes(bytes(map(int, glow))) for glow in theme.light]
    assert [nearest_of_256(colour) for colour in colours] == colours
    assert len(set(colours)) >= 6


def columns_with_ink(scene, letter, time):
    """For each pixel of this ink on a board of 10-pixel cells: how far across it is."""
    has_ink = (draw_board(scene, 10, time=time).pixels == DARK.ink(letter)).all(axis=2)
    _, columns = np.nonzero(has_ink)
    return columns


def test_the_robot_glides_from_one_cell_to_the_next():
    scene = played("SL.G", [RIGHT])
    middles = [round(columns_with_ink(scene, "c", time).mean()) for time in (0, 0.5, 3)]
    assert middles == pytest.approx([4, 9, 14], abs=1)


def test_lightning_goes_only_when_the_robot_gets_there():
    setting_off = columns_with_ink(played("SL.G", [RIGHT]), "y", time=0)
    assert setting_off.mean() > 10
    gone_past = columns_with_ink(played("SL.G", [RIGHT, RIGHT]), "y", time=9)
    assert 1 not in gone_past // 10


def test_the_ghost_shows_on_the_players_own_cell():
    scene = played("S.G", [])
    alone = draw_board(scene, 10).rgb()
    scene.other_robots = [0]
    assert (draw_board(scene, 10).rgb() != alone).any(axis=2).sum() > 8


def test_fog_gives_nothing_away():
    one = played("S.G/M..", [])
    other = played("SL./#.G", [])
    one.seen = {0}
    other.seen = {0}
    assert (draw_board(one, 9).rgb() == draw_board(other, 9).rgb()).all()


def test_every_entry_that_a_step_moves_is_marked():
    session = RunSession(Trainer(level("S..G", algorithm="monte-carlo"), 1))
    for action in (RIGHT, RIGHT, RIGHT):
        session.timeline("").change(action)
        session.advance(1)
    scene = session.scene()
    scene.robot = None
    right_edges = draw_board(scene, 10).pixels[1, 8:30:10]
    assert len(scene.changes) == 3
    assert (abs(right_edges - DARK.ink("y")) < 30).all()


def test_every_tile_looks_different_at_every_size():
    row = level("tile P: portal 0,0\nS.MHL#CPG\n.........")
    for size in range(3, 26):
        pixels = draw_board(Scene(row), size).rgb()
        cells = np.hsplit(pixels[:size], 9)
        assert len({cell.tobytes() for cell in cells}) == 9
    assert len({kind.spec.glyph for kind in TileKind}) == len(TileKind)


def pixels_of(lines):
    """Each character is a half block: its ink is the upper pixel, and its background the lower."""
    rows = []
    for line in lines:
        upper = []
        lower = []
        for segment in line:
            upper += [rgb(segment.style.color.name)] * len(segment.text)
            lower += [rgb(segment.style.bgcolor.name)] * len(segment.text)
        rows += [upper, lower]
    return np.array(rows)


def test_the_characters_hold_exactly_the_pixels():
    rng = random.Random(0)
    for _ in range(20):
        scene = played("S.L/.M./#.G", [rng.choice([UP, LEFT]), RIGHT], slip=0.1)
        canvas = draw_board(scene, rng.randrange(1, 14), time=rng.random() * 3)
        shown = pixels_of(canvas_as_lines(canvas))
        assert (shown[: len(canvas.pixels)] == canvas.rgb()).all()


def test_a_pairs_second_route_is_drawn_and_more_robots_leave_a_diagnosed_loop_alone():
    scene = played("S..G", [RIGHT, LEFT])
    loop = list(scene.moves)
    route = played("S..G", [RIGHT, RIGHT]).moves
    for robots, drawn in ((5, loop), (2, route)):
        scene.cycle = loop
        playback = RoutePlayback([route] * robots)
        playback.skip_to_end()
        playback.stage(scene)
        assert scene.cycle == drawn


@pytest.mark.parametrize(("actions", "cell"), [([], 0), ([RIGHT, RIGHT], 2)], ids=["start", "home"])
def test_no_part_of_the_start_or_the_house_shows_round_the_robot(actions, cell):
    pixels = draw_board(played("S.G", actions), 20).pixels[:19, 20 * cell : 20 * cell + 19]
    tile = sprite(played("S.G", []).level.grid.tiles[cell].kind.spec.sprites, 19, DARK)
    robot = sprite(ROBOT["glad" if actions else "calm"], 19, DARK)
    assert colours_in(tile) - colours_in(robot)
    assert not colours_in(pixels) & (colours_in(tile) - colours_in(robot))


def colours_in(image):
    return {tuple(pixel[:3]) for pixel in image.reshape(-1, image.shape[2]).tolist()}


def test_robots_that_share_a_cell_stay_inside_it_and_clear_of_the_first_ones_face():
    scene = played("S.G", [RIGHT])
    alone = draw_board(scene, 20).rgb()
    scene.other_robots = [1] * 4
    rows, columns = np.nonzero((draw_board(scene, 20).rgb() != alone).any(axis=2))
    assert rows.min() >= 14  # four in a row are 5 pixels each, and the cell ends at 19
    assert np.ptp(columns) > 15
    assert columns.min() >= 19
    assert columns.max() < 40


@pytest.mark.parametrize("room", range(8, 25))
def test_a_glad_robot_has_eyes_at_every_size(room):
    image = sprite(ROBOT["glad"], room, DARK)
    above_the_mouth = image[: len(image) // 2]
    assert tuple(DARK.ink("k").tolist()) in colours_in(above_the_mouth)
