import asyncio
from functools import partial

import numpy as np
import pytest

import robotgrid
from robotgrid.game.run_commentary import describe_run
from robotgrid.mdp.world import MoveKind
from robotgrid.training.trainer import Trainer
from robotgrid.ui.auto_pace import LINGER, AutoPace
from robotgrid.ui.colour_palette import Palette
from robotgrid.ui.playback_speed import Pace
from robotgrid.ui.run_session import RunSession
from robotgrid.ui.widgets.sparklines import sparkline, sparklines_for_run
from tests.helpers import TABLE, level
from tests.ui.driving import opened


@pytest.mark.parametrize("seed", range(8))
def test_the_pace_slows_for_the_first_crash_and_the_first_arrival(seed):
    session, pace = RunSession(Trainer(level("way-home"), seed)), Pace()
    auto_pace, told, speeds = AutoPace(session, pace), [], {}
    while not session.run.position.goals:
        if steps := pace.take(0.03, 1000):
            speeds[session.run.position.steps] = pace.speed
            auto_pace.advance(steps, 500)
            if pace.rest == LINGER:
                told.append(describe_run(session.run, None, session.run.recent(1)[0]))
    arrival = session.run.position.steps
    assert len(told) == 2 and "hit a mine" in told[0] and "fell from 0 to -10" in told[0]
    assert "It found home!" in told[1] and "rose from 0 to 10." in told[1]
    assert max(speeds[arrival - back] for back in (1, 2, 3)) <= 3
    assert (session.run.q[0] == robotgrid.train(seed=seed, steps=arrival).q[0]).all()


def test_the_story_counts_the_cells_that_have_heard():
    run = Trainer(level("S..G"), 0)
    assert "knows nothing" in describe_run(run, None, None)
    for _ in range(6):
        run.force(3)
        run.advance(1)
    assert "2 cells now expect a reward" in describe_run(run, None, None)  # 19, and 0.76


@pytest.mark.parametrize("width", [12, 30, 200])
def test_losing_episodes_are_never_green(width):
    run, colours = (
        Trainer(level("S" + "." * 12 + "G/" + "M" * 14, mine_reward=-1, step_reward=5), 0),
        Palette(True, True, 256),
    )
    run.advance(episodes=20, stop_on=[MoveKind.GOAL])
    lines = sparkline(sparklines_for_run(run, None)[0], colours, width, 3)
    assert run.history.means(0).max() > 0 and not run.position.goals
    assert {p.style.color.name for line in lines[1:] for p in line[2:] if p.text.strip()} == {
        colours.bad.ink
    }


@pytest.mark.parametrize("size", [(80, 24), (120, 40), (200, 55)])
async def test_numbers_never_touch(size):
    async with opened(size=size, initial_q=-123.456) as app:
        await app.press("j", "9", "enter", "#")
        await app.until(lambda: app.run.position.episodes == 9)
        board = app.app.screen.board
        words = [word for line in board._lines for word in "".join(p.text for p in line).split()]
        assert sum("-123" in word for word in words) > 4
        assert all(word.count("-") <= 1 for word in words[4:])


async def test_a_drag_paints_and_the_start_brush_moves_the_start():
    async with opened(level("S.../..../...G")) as app:
        await app.press("E")
        await app.see("Best route")
        await app.drag(*map(partial(app.cell, 1), range(3)))
        await app.see("###.")
        await app.click("start")
        await app.drag(app.cell(0, 1), app.cell(0, 2))
        await app.until(lambda: app.app.screen.text.split() == ["..S.", "###.", "...G"])


async def test_a_slider_follows_a_drag_and_a_click_outside_closes_a_dialog():
    async with opened() as app:
        await app.press("t")
        await app.see("alpha")
        await app.drag((62, 2), (66, 3), (78, 4))
        assert (app.run.settings.alpha, app.run.settings.gamma) == (1, 0.95)
        await app.press("j")
        await app.see("which episode")
        await app.pilot.click(offset=(1, 1))
        await app.see("space Run")
        assert app.app.screen is app.app.home


async def test_a_clicked_row_stays_under_the_pointer():
    async with opened() as app:
        await app.see("1,1 ")
        before = app.text.index("1,1 ")
        await app.click("1,1 ")
        await app.until(lambda: app.session.selected == 7)
        await asyncio.sleep(0.1)
        assert app.text.index("1,1 ") == before


async def test_a_toast_dies_with_its_screen():
    async with opened() as app:
        await app.press("m", "f", "b")
        await app.see("no undo in fog")
        await app.click("‹ Back")
        await app.until(lambda: "Q-table" in app.text and "no undo" not in app.text, seconds=4)


@pytest.mark.parametrize("width", [80, 81, 121])
async def test_the_races_boards_match(width):
    async with opened("cliff", size=(width, 30)) as app:
        await app.press("R")
        await app.see("sarsa")
        first, second = app.app.screen.query("Board")
        assert (first._cell, first._window) == (second._cell, second._window)


async def test_predict_shows_the_move_it_asks_about_and_previews_hide_the_route():
    async with opened() as app:
        await app.press("p")
        await app.see("Predict")
        pending_move = app.app.home.board.scene.pending_move
        await app.press("0", "enter", "escape")
        assert (
            pending_move == app.run.recent(1)[0].move and not app.app.home.board.scene.pending_move
        )
        await app.press("l", *"cliff")
        await app.see("Best route")
        scene = app.app.screen.query("Board").first().scene
        assert not scene.route and not scene.value_table


async def test_a_small_table_is_a_graph_and_the_market_states_its_odds():
    async with opened(level("end: b\n" + TABLE + "a,walk,b,1,1\na,wait,a,1,0")) as app:
        await app.see("▀")
        assert np.ptp([x for _, x in app.app.home.board._states]) > 10
    async with opened("market") as app:
        await app.press("m")
        await app.see("drifts back", "% pays +0.9")
