"""What each screen must show, at the sizes where room is shortest."""

from itertools import product

import numpy as np
import pytest
from rich.cells import cell_len

from robotgrid.render.colours import DARK
from robotgrid.render.pixel_board import draw_board
from robotgrid.render.scene import Scene, ValueTable
from robotgrid.render.state_graph import positions
from robotgrid.render.state_layout import lay_out_states
from robotgrid.ui.screen_registry import SCREEN_REGISTRY
from robotgrid.ui.widgets.board import Board
from robotgrid.ui.widgets.pixels_as_text import canvas_as_lines
from tests.helpers import level
from tests.ui.driving import opened


def scene_preferring(*q_rows):
    """A corridor with a cell for each of these rows of Q-values (up, down, left, right)."""
    corridor = level("." * (len(q_rows) - 1) + "SG")
    goal_row = [-np.inf] * 4
    return Scene(corridor, value_table=ValueTable(corridor.world, np.array([*q_rows, goal_row])))


def letters_on_board(scene, size):
    text = ""
    for line in canvas_as_lines(draw_board(scene, size, has_text=True)):
        text += "".join(segment.text for segment in line)
    return text.replace("▀", "").replace(" ", "")


@pytest.mark.parametrize("size", range(3, 8))
def test_small_cells_write_their_arrows_and_ties_of_two(size):
    scene = scene_preferring([1, 0, 0, 0], [0, 1, 0, 1], [1, 1, 1, 0], [0, 0, 1, 1], [0, 0, 1, 0])
    assert letters_on_board(scene, size) == "↑↘↔←"
    scene.robot = 0
    assert "↑" not in letters_on_board(scene, size)


@pytest.mark.parametrize("size", range(8, 26))
def test_every_preference_has_its_own_picture(size):
    """There are 11: four single actions, six ties of two, and a tie of all four."""
    q_rows = [row for row in product((0, 1), repeat=4) if sum(row) in (1, 2, 4)]
    on_the_start = q_rows[0]  # the start's own sprite would make any picture differ
    pixels = draw_board(scene_preferring(*q_rows, on_the_start), size).rgb()
    pictures = {pixels[:, cell * size : (cell + 1) * size].tobytes() for cell in range(11)}
    assert len(pictures) == 11


@pytest.mark.parametrize("size", range(4, 26))
def test_walls_keep_their_bricks_and_no_sprite_reaches_a_neighbour(size):
    bare = draw_board(Scene(level("S../..G"), 0), size).pixels
    full = draw_board(Scene(level("S.L/#.G"), 0), size).pixels
    wall = full[size:, :size]
    is_mortar = (wall == DARK.ink("S")).all(axis=2)
    assert is_mortar[:-1, :-1].any()
    assert not is_mortar.all()
    middle_column = slice(size, 2 * size)
    assert (bare[:, middle_column] == full[:, middle_column]).all()


def test_names_set_states_out_in_rows_and_columns():
    world = level("blackjack").world
    rows, columns, states, others = lay_out_states(world)
    assert len(rows) == 20
    assert columns == ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10"]
    assert world.states[states[rows.index("soft18v"), 8]] == "soft18v9"
    assert {world.states[state] for state in others} == {"deal", "won", "lost", "drawn"}
    assert len(lay_out_states(level("random-walk-19").world).others) == 21


def test_a_chain_is_drawn_in_its_order():
    world = level("random-walk").world
    places = dict(zip(world.states, positions(world, 60, 60, 3), strict=True))
    chain = np.array([places[name] for name in ("left", *"ABCDE", "right")])
    assert np.hypot(*np.diff(chain, axis=0).T).max() < 26  # neighbours on a ring 52 across


async def test_a_click_on_a_states_tile_selects_it():
    async with opened("random-walk-19") as app:
        await app.click("s17")
        await app.until(lambda: app.session.selected is not None)
        assert app.run.world.states[app.session.selected] == "s17"
        assert "no choices" in app.text and "optimal" not in app.text


@pytest.mark.parametrize("name", ["cliff", "windy", "frozen-lake-8x8", "dyna-maze"])
async def test_the_books_maps_have_sprites_in_the_smallest_terminal(name):
    async with opened(name) as app:
        for _ in ("watching", "playing by hand"):
            await app.see("▀")
            cell_width, _ = app.app.screen.query_one(Board)._cell
            assert cell_width >= 3
            await app.press("m")
            await app.pilot.pause(0.2)


async def test_a_lessons_goal_and_the_commentary_are_never_cut_short():
    async with opened("cliff") as app:
        await app.press("j", *"500", "enter")
        await app.see("Your turn")
        verdict = next(line for line in app.text.split("\n") if "✓" in line)
        assert verdict.rstrip().endswith(".")
        await app.play("cliff-edge")
        await app.see("stars.")


async def test_help_opens_on_the_screen_that_it_was_asked_from():
    openings = set()
    async with opened() as app:
        for entry in SCREEN_REGISTRY.values():
            if not entry.keys:
                continue
            await app.press(entry.keys[0])
            await app.until(lambda: len(app.app.screen_stack) > 1 and app.app.screen.is_mounted)
            opening = app.app.screen.HELP_INTRODUCTION
            await app.press("f1")
            await app.see(opening[:40])
            assert opening.count(". ") == 4  # five sentences
            assert opening not in openings
            openings.add(opening)
            while len(app.app.screen_stack) > 1:
                await app.press("escape")


@pytest.mark.parametrize("size", [(80, 24), (200, 55), (30, 10)])
async def test_a_users_state_names_stay_text_on_their_tiles(size):
    width, _ = size
    names = [f"[b]世界{row}$-{column}" for row, column in product("xyzw", range(4))]
    table = ["state,action,next,probability,reward"]
    for name, next_name in zip(names, [*names[1:], names[0]], strict=True):
        table.append(f"{name},[i]行,{next_name},1,1")
    async with opened(level("\n".join(table)), size) as app:
        await app.press(*"nnnnn")
        await app.see("[b]" if width > 30 else "paused")
        assert {cell_len(line) for line in app.text.split("\n")} == {width}
