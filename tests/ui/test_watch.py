"""The watch screen and each of its tools."""

import math
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

import robotgrid
from robotgrid.ui.playback_speed import Pace
from tests.api.test_api import agent
from tests.helpers import TABLE, level
from tests.ui.driving import opened


async def test_one_screen_holds_everything_at_80x24():
    async with opened() as app:
        await app.see(
            "seed 1", "▀", "Q-table", "Reward per episode", "ε", "q Quit", "knows nothing"
        )
        await app.coach("right", "down")
        await app.press("o")
        await app.see(
            "crashed", "surprise", "0 + 0.1 × -100 = -10", "It hit a mine!", "down from 0,1"
        )
        assert app.run.q[1, 1] == -10


async def test_a_large_screen_shows_four_values_in_a_cell_and_the_formulas():
    async with opened(size=(200, 55), initial_q=7) as app:
        await app.coach("right", "left", "right")
        await app.press("#")
        await app.see("r + γ·max Q(s′)")
        assert any("6.7" in line[:100] for line in app.text.split("\n")[:12])


async def test_stepping_running_and_training_give_one_table():
    async with opened() as app:
        await app.press("n", "n", "e", *"+" * 8, "space")
        await app.see("optimal by episode")
        await app.press("space")
        assert (app.run.q[0] == robotgrid.train(seed=1, steps=app.run.position.steps).q[0]).all()


async def test_left_alone_it_speeds_up_shows_the_route_and_stops():
    async with opened(paused=False) as app:
        app.playback.pace.speed_factor = 100
        await app.see("greedy run", "10 moves for 109", "press m to play")
        assert app.run.position.episodes == 500 and not app.playback.playing


def test_the_pace_starts_at_a_step_a_second_and_a_key_takes_over():
    pace = Pace()
    assert sum(pace.take(0.125, 1000) for _ in range(24)) == 3
    assert sum(pace.take(0.125, 1000) for _ in range(240)) > 8000  # way-home needs about 6,000
    pace.shift(-99)
    pace.take(100, 1000)
    assert pace.speed == 1
    pace.shift(99)
    assert pace.speed == math.inf


async def test_controls_and_cells_can_be_clicked():
    async with opened() as app:
        await app.click("Step")
        assert app.run.position.steps == 1
        await app.drag(app.cell(5, 5))
        await app.see("5,5")
        assert app.session.selected == 35
        await app.press("up")
        assert app.session.selected == 29
        await app.click("5,1")
        assert app.session.selected == 31


async def test_tuning_reaches_the_running_loop_and_survives_a_reset():
    async with opened() as app:
        await app.press("t", "right")  # raise alpha by one notch
        await app.press("down", *".5", "enter")  # type a value for gamma
        await app.press("n")
        await app.see("0.5 × up 0", "0 + 0.2 × -1")
        await app.press("r")
        assert app.run.position.steps == 0
        assert (app.run.settings.alpha, app.run.settings.gamma) == (0.2, 0.5)
        await app.until(lambda: getattr(app.session.background_judge.judge, "gamma", 0) == 0.5)


async def test_playing_by_hand_and_back_keeps_the_run():
    async with opened() as app:
        await app.press("n", "m", "d", "s")
        await app.see("YOU LOSE", "-101")
        await app.press("r", *"ssdddsssdd")
        await app.see("YOU WIN", "gold medal", "A new personal best")
        assert "113" not in app.text  # one target, and no second best beside it
        await app.press("m")
        await app.see("Last update")
        assert app.run.position.steps == 1


async def test_a_slip_is_told_and_wind_is_named():
    async with opened(level(".../.S./..G", slip=1, wind=[0, 0, 2])) as app:
        await app.coach("down")
        await app.see("chose down, slipped", "wind")
        assert app.run.recent(1)[0].move.actual_action in (2, 3)


async def test_a_large_map_scrolls_with_the_robot():
    async with opened(level("S" + "." * 98 + "G")) as app:
        await app.coach(*["right"] * 80)
        await app.see("◉0,80")
        assert "columns 0-" not in app.text and "columns" in app.text


async def test_back_and_forward_repeat_the_same_step():
    async with opened() as app:
        await app.press("e", "n", "n")
        q = app.run.q.copy()
        position = app.run.position
        await app.press("b", "b", "b", "n", "n", "n")
        assert app.run.position == position and (app.run.q == q).all()
        await app.jump_to_episode(40)
        await app.until(lambda: app.run.position.episodes == 40)
        await app.press("B")
        await app.until(lambda: app.run.position.episodes == 39)


async def test_run_until_the_first_goal_and_a_new_verdict():
    async with opened() as app:
        await app.press("u", "enter")
        await app.see("It found home!", "paused")
        assert app.run.position.goals == 1
        before = (await app.session.background_judge.fresh()).kind
        await app.press("u", "down", "down", "enter")
        await app.until(lambda: not app.playback.is_busy and app.run.position.goals > 1)
        assert app.session.background_judge.verdict.kind != before


async def test_why_this_number_shows_past_updates_and_q_star():
    async with opened(level("S.G")) as app:
        await app.coach("right", "right", "right", "right")
        await app.press("y")
        await app.see(
            "Why Q(0,1, right)?", "19 after 2 visits", "Q* 100", "10 + 0.1×(100 − 10) = 19"
        )
        assert "0 + 0.1×(100 − 0) = 10" in app.text


async def test_the_answer_key_follows_the_lightning_on_the_map():
    async with opened(level("SL.G")) as app:
        await app.until(lambda: app.session.background_judge.verdict)
        await app.press("v")
        await app.see("perfect learner", "94.3", "remain")  # 5 + 0.95 × 94
        await app.coach("d", "a")
        await app.press("o")
        await app.see("88.3")
        await app.press("v")
        await app.see("further from Q*")
        await app.press("v")
        assert "visit counts" in app.text


async def test_the_lightning_farm_is_diagnosed_and_cured_from_inside():
    async with opened(recharge=True) as app:
        await app.jump_to_episode(300)
        await app.until(lambda: app.run.position.episodes == 300)
        await app.press("x")
        await app.see("reward-loop", "Press enter to set initial-q 100")
        assert app.session.cycle
        await app.press("enter")
        await app.see("optimal by episode", "greedy run")
        assert app.run.settings.recharge


async def test_predict_marks_the_answer_and_then_takes_the_step():
    async with opened(level("S...G")) as app:
        await app.press("p", "-", "1", "enter")
        await app.see("You forgot α")
        await app.press("enter", *"-0.1", "enter")
        await app.see("Right.", "1 of 2 right")
        assert app.run.position.steps == 2


async def test_value_iteration_steps_sweep_by_sweep():
    async with opened(level("S..G", step_reward=0, gamma=0.5)) as app:
        await app.press("i")
        await app.see("first sweep")
        await app.press("n", "n", "#")
        await app.see("sweep 2", "50.0")
        await app.press("n", "n")
        assert "Settled" in app.text


async def test_the_market_has_a_chart_an_error_curve_and_can_be_traded():
    async with opened("market") as app:
        await app.press("e")
        await app.see("the best policy, 9.01")
        await app.see("very-high", "▲", "▼", "|Q−Q*|")
        await app.press("m", "1", "up", "down")
        assert [move.action for move in app.app.screen.game.moves] == [0, 0, 2]


async def test_users_words_stay_text_on_screen_and_in_the_svg():
    text = "title: a[/b] <x>&\n" + TABLE + "[ S ],[b]go,[ S ],1,1"
    async with opened(level(text)) as app:
        await app.press("n")
        await app.see("a[/b] <x>&", "[ S ]", "[b]go")
        await app.press("ctrl+x", "enter")
        await app.see("Saved robotgrid.svg")
        assert "<x>&" in "".join(ElementTree.parse("robotgrid.svg").getroot().itertext())


async def test_a_run_is_saved_and_opened_from_the_app():
    async with opened() as app:
        await app.press("n", "n", "ctrl+s", "enter")
        await app.see("Saved way-home.rgrun")
        await app.press("n", "O")
        await app.see("way-home.rgrun: Way Home, 2 steps")
        await app.press("enter")
        await app.until(lambda: app.run.position.steps == 2)
        assert robotgrid.train(resume="way-home.rgrun").episodes == 500


async def test_a_students_exception_pauses_and_shows_their_line():
    async with opened(agent=agent(learn="1 / (1 - state)")) as app:
        await app.press("n", "t")
        await app.see("needs the built-in")
        app.app.clear_notifications()
        await app.press("space")
        await app.see("Your agent stopped", "mine.py:10", "ZeroDivisionError")
        assert not app.playback.playing


async def test_an_edited_file_reloads_and_a_broken_one_keeps_the_old_level():
    Path("mine.txt").write_text("S.G")
    async with opened("mine.txt") as app:
        Path("mine.txt").write_text("S.Q.G")
        await app.see("mine.txt:1:3", "keeps running")
        assert app.run.level.size == "1x3"
        Path("mine.txt").write_text("S..G")
        await app.until(lambda: app.run.level.size == "1x4" and "broken" not in app.text)


async def test_help_and_the_tools_menu_list_every_key():
    async with opened(size=(120, 90)) as app:
        await app.press(":")
        await app.see("Take one step", "Coach", "Export", "Save the run", "Leave robotgrid")
        await app.press(*"one step")
        await app.until(lambda: "Coach" not in app.text)
        await app.press("enter")
        await app.until(lambda: app.run.position.steps == 1)
        await app.press("?")
        await app.see("lightning: it pays once", "Step back: undo", "Coach")


async def test_wrong_arrows_are_marked_but_never_on_an_optimal_route():
    async with opened() as app:
        await app.jump_to_episode(500)
        await app.see("episode 500", "optimal by episode")
        await app.press("v", "v")
        await app.see("error against Q*", "✗")
        scene = app.session.scene()
        on_route = scene.value_table.read(np.array([move.state for move in scene.route]))
        assert len(on_route.is_wrong) == 10 and not on_route.is_wrong.any()


async def test_all_four_actions_fit_beside_long_labels():
    async with opened("cliff") as app:
        await app.see("2,11")
        assert app.text.split("↑ up")[1].split()[1:6:2] == ["down", "left", "right"]


async def test_why_values_a_move_onto_lightning_with_the_lightning_there():
    """The start is worth 70.63, which is -1 + 0.95 × 75.4."""
    async with opened() as app:
        await app.coach("right", "right")
        await app.press("y")
        await app.see("Why Q(0,1, right)", "Q* 75.4")
