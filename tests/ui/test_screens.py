"""The screens that open from the watch screen."""

from collections import defaultdict
from pathlib import Path

import pytest

from robotgrid.levels.catalogue import SHIPPED
from robotgrid.storage.player_progress import PlayerProgress
from tests.helpers import level
from tests.snapshots.user import at_the_app
from tests.ui.driving import opened
from tests.ui.walking import random_walk


async def test_the_browser_searches_previews_and_opens():
    Path("[b]own.txt").write_text("title: Zanzibar\nS..G")
    async with opened() as app:
        await app.press("l", *"zanz")
        await app.see("[b]own.txt", "Best route: 3 moves")
        await app.press("enter")
        await app.see("Zanzibar", "Q-table")
        assert app.run.level.size == "1x4"


async def test_the_editor_paints_shows_errors_asks_and_saves_a_copy():
    """A shipped level is never written to, so running it from the editor asks for a new name."""
    shipped = (SHIPPED / "way-home.txt").read_text()
    async with opened() as app:
        await app.press("ctrl+e")
        await app.see("Best route: 10 moves")
        await app.drag(app.cell(1, 1))
        await app.see(". # . . M .", "unsaved")
        await app.press("Q")
        await app.see('unknown key "Qtitle"')
        await app.press("backspace", "ctrl+c")
        await app.see("unsaved changes")
        await app.press("enter", "ctrl+r")
        await app.see("my-way-home.txt")
        await app.press("enter")
        await app.see("Q-table")
        assert ". # . . M ." in app.run.level.text == Path("my-way-home.txt").read_text()
    assert (SHIPPED / "way-home.txt").read_text() == shipped


async def test_fog_brings_an_unseen_map_and_compares_with_the_robot():
    async with opened(level("S.G/M..")) as app:
        await app.press("m", "f")
        assert app.app.screen.game.level.size == "6x7" and len(app.app.screen.board.scene.seen) == 1
        app.app.call_later(app.app.app_context.go, "play", True)
        await app.until(lambda: "test" in app.text and "fog" in app.text)
        await app.press("s", "r", "d", "d")
        await app.see("You: 1 death, 3 moves", "Robot: ")


async def test_a_win_by_hand_leads_to_the_next_level():
    async with opened() as app:
        await app.press("m", *"ssdddsssdd", "enter")
        await app.see("Dyna Maze", "your turn")


async def test_the_ghost_races_and_help_sets_no_record():
    async with opened() as app:
        await app.press("m", "g")
        await app.until(lambda: app.app.screen.standings.ghost and app.app.screen.standings.par)
        await app.press("w", "b", *"sssssddddd")
        await app.see("trail the ghost by 6", "No record")
        await app.press("v", "r", *"ssdddsssdd")
        await app.see("gold medal", "No record")
    assert PlayerProgress().records == {}


async def test_a_lesson_is_failed_mended_and_remembered():
    async with opened() as app:
        await app.play("ripples")
        await app.see("Briefing", "alpha")
        await app.press("right", "enter")
        await app.see("No star yet", "γ")
        await app.until(lambda: len(app.app.screen.board.scene.other_robots) == 4)
        await app.press("down", "right", "enter")
        await app.see("★★★", "That is all")
        await app.press("enter")
        await app.see("Patience", "Briefing")
        await app.press("escape")
        await app.see("side paths ★ 3/")
    assert list(PlayerProgress().records.values()) == [3]


async def test_compare_fills_in_a_plot_a_table_and_a_heat_map():
    async with opened(episodes=10) as app:
        await app.press("c")
        await app.see("80 of 80", "episode", "sarsa", "within noise of the best")
        await app.press("t", "tab", *"alpha=0.1,0.5", "enter")
        await app.see("160 of 160", "Training return", "↓ algorithm")
        assert any("\u2800" < mark <= "\u28ff" for mark in app.text)


async def test_the_race_ends_with_both_on_their_own_paths():
    async with opened("cliff") as app:
        await app.press("R")
        app.playback.pace.speed_factor = 1000
        await app.see("q-learning · episode 500", "sarsa · episode 500", "optimal by")
        first, second = (session.run.history.means(0, 1) for session in app.app.screen.sessions)
        assert second > first


async def test_the_deep_screen_changes_its_features():
    async with opened() as app:
        await app.press("N", "space")
        await app.see("10^27", "Loss", "very-low")
        await app.press("left", "space")
        await app.see("10^18")
        assert app.app.screen.contest.features == 18


@pytest.mark.parametrize("screen", ["compare", "race", "sweeps"])
def test_a_screen_that_starts_new_runs_says_plainly_that_home_is_walled_off(screen):
    with at_the_app(episodes=2) as user:
        user.use("builder")
        for row, column in [(5, 4), (4, 5)]:
            user.click_cell(row, column)
        user.open(screen)
        user.wait_for("No new run can start on the changed map: the goal cannot be reached")
        user.click_cell(4, 5)  # a way home is open again
        user.open(screen)
        user.wait_for("‹ Back")


# Titles that differ from screen to screen, and yet mean the same thing.
SAME_MEANING = {
    "Retry": "Reset",
    "Run again": "Reset",
    "Ghost": "Greedy run",
    "Change": "Tune",
    "Plot": "Answer key",
    "Why?": "Why this number?",
}


def test_one_key_means_one_thing_and_every_screen_has_one_calm_row_of_controls(monkeypatch):
    monkeypatch.setenv("ROBOTGRID_FAST", "0")
    meanings = defaultdict(set)
    with at_the_app(episodes=2) as user:
        for screen in user.visit_every_screen():
            buttons = [control for control in screen.controls.controls if control.do]
            assert 0 < len(buttons) <= 8
            for key in screen.all_keys():
                if key.title and len(key.sign) == 1 and key.sign != "m":  # m leads there and back
                    meanings[key.sign].add(SAME_MEANING.get(key.title, key.title))
    assert len(meanings) > 30
    assert {sign: titles for sign, titles in meanings.items() if len(titles) > 1} == {}


async def test_a_random_walk_neither_crashes_nor_leaks():
    assert await random_walk(seed=0, events=250) <= {"drive", "judging", "compile"}


async def test_every_action_of_a_wide_table_can_be_played_and_bad_play_sets_no_record():
    async with opened("casino") as app:
        await app.press("m")
        await app.until(lambda: app.app.screen.standings.par)
        await app.press("1", "tab", "tab", "tab", "3")
        await app.see("r plays again", "chose slot-30")
    assert PlayerProgress().records == {}


async def test_a_teachers_lesson_is_listed_and_reloads_as_it_is_edited():
    Path("own.txt").write_text("title: Own\nbriefing: First draft\nmay-change: alpha\nS.G")
    async with opened() as app:
        await app.press("k", "F", "enter")
        await app.see("Briefing", "First draft")
        Path("own.txt").write_text("title: Own\nbriefing: Second draft\nmay-change: gamma\nS..G")
        await app.see("Second draft", "gamma")
        assert app.run.level.name == "way-home"


async def test_a_lessons_verdict_never_disagrees_with_its_grade():
    async with opened() as app:
        await app.play("patience")
        await app.see("Briefing")
        await app.jump_to_episode(1500)
        await app.see("scores 10; stars need 20, 50, 100")
        assert "optimal" not in app.text and "✓" not in app.text
        await app.press("=", "1", "enter", "enter")
        await app.see("☆☆☆", "✗", "5 of them found no sure way")
        await app.press("=", *"0.9", "enter", "enter")
        await app.see("★★★", "✓")


async def test_the_users_own_levels_are_in_view_on_a_small_screen():
    for number in range(5):
        Path(f"mine-{number}.txt").write_text("S.G\n")
    async with opened("windy", size=(80, 24)) as app:
        await app.press("l")
        await app.see("mine-0.txt", "mine-4.txt", "Windy")
