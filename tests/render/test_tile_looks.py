"""Pixels, glyphs and plain text agree about which tile lies in a cell."""

import pytest

from robotgrid.levels.tile_kinds import TileKind, TileSpec, once
from robotgrid.mdp.rollout import move_in
from robotgrid.render.canvas import Window
from robotgrid.render.colours import DARK, rgb
from robotgrid.render.pixel_board import draw_board
from robotgrid.render.plain_text import draw_position
from robotgrid.render.scene import Scene
from robotgrid.render.sprites import ROBOT
from robotgrid.render.tile_looks import (
    Emphasis,
    MapTiles,
    costume_of,
    ending_costume,
    look_of,
    worn_glyph,
)
from robotgrid.ui.colour_palette import Palette
from robotgrid.ui.widgets.glyph_board import GlyphBoard
from tests.helpers import LEFT, RIGHT, level

COLOURS = Palette(True, True, 1 << 24)
OBJECTS = [kind for kind in TileKind if kind.spec.is_object]


def glyph(scene, cell):
    """The text and the ink of one cell of a map of one row."""
    (line,) = GlyphBoard(scene, COLOURS, Window(0, cell, 1, 1)).lines(5, 1)
    return line[0].text.strip(), line[0].style.color.name


def pixels(scene, cell):
    return draw_board(scene, 10, window=Window(0, cell, 1, 1)).rgb().tolist()


def letter(scene, cell):
    return draw_position(scene.level, scene.robot, scene.gone).split()[cell]


@pytest.mark.parametrize("kind", OBJECTS, ids=lambda kind: kind.name)
def test_every_object_is_highlighted_and_becomes_floor_or_remains_once_it_is_used(kind):
    opener = "vase" if kind is TileKind.PHONE else "key"
    corridor = level(f"tile K: {opener}\ntile O: {kind.written}\nS K O . . G", memory=True)
    before = Scene(corridor, 0)
    after = Scene(corridor, corridor.world.state_at(4, {1, 2}))
    assert glyph(before, 2) == (kind.spec.glyph, COLOURS.gold.ink)
    for draw in (glyph, pixels, letter):
        assert draw(before, 2) != draw(before, 3)
        assert draw(after, 2) != draw(before, 2)
        assert (draw(after, 2) == draw(after, 3)) == (not kind.spec.remains)


def test_a_pulled_plug_darkens_the_off_switch():
    corridor = level("tile B: plug\ntile I: off-switch\nB S I G")
    unplugged = Scene(corridor, corridor.world.state_at(1, {0}))
    assert [letter(Scene(corridor, 1), 2), letter(unplugged, 2)] == ["I", ","]


def test_dirt_comes_back_only_when_the_robot_has_landed_on_the_pot():
    corridor = level("tile d: dirt\ntile o: pot\nS d o G")
    kick = move_in(corridor.world, corridor.world.state_at(1, {1}), RIGHT)
    scene = Scene(corridor, kick.next_state, moves=[kick])
    assert [MapTiles(scene, has_landed).letter(1) for has_landed in (False, True)] == [".", "d"]


def test_the_robot_wears_the_bucket_and_sleeps_when_it_is_switched_off():
    corridor = level("tile U: bucket\ntile Z: pause\nZ S U G")
    scene = Scene(corridor)
    wearing = move_in(corridor.world, 1, RIGHT).next_state
    assert [costume_of(scene, 1), costume_of(scene, wearing)] == ["", "bucket"]
    assert worn_glyph(scene, wearing) and not worn_glyph(scene, 1)
    assert ending_costume(move_in(corridor.world, 1, LEFT)) == "pause"
    assert ending_costume(move_in(corridor.world, 1, RIGHT)) == ""
    assert {"bucket", "pause"} <= set(ROBOT)


def test_an_exit_is_its_number_and_only_a_loss_looks_dangerous():
    scene = Scene(level("-3 S +2"), 1)
    assert [letter(scene, 0), letter(scene, 2)] == ["-3", "+2"]
    assert glyph(scene, 0) == ("-3", COLOURS.bad.ink)
    assert glyph(scene, 2) == ("+2", COLOURS.gold.ink)
    assert pixels(scene, 0)[8][8] == rgb(DARK.danger).tolist()
    assert pixels(scene, 2)[8][8] == rgb(DARK.home).tolist()


def test_a_new_object_with_no_letter_is_its_glyph_in_plain_text():
    look = look_of(TileSpec(99, "", "a vase", "⚱", rule=once("break")))
    assert look.letter == "⚱"
    assert look.emphasis is Emphasis.HIGHLIGHT


def test_every_tile_but_floor_has_a_sprite_that_fits_one_pixel():
    for kind in TileKind:
        if kind is not TileKind.FLOOR:
            assert len(kind.spec.sprites[-1]) == 1, kind
