"""Playing a bandit in the app, by keys and by mouse."""

import re

import robotgrid
from tests.helpers import TABLE
from tests.ui.driving import opened

MANY_ARMS = f"end: z\n{TABLE}" + "".join(f"s,[b]{arm},z,1,{arm}e9\n" for arm in range(40))


async def test_numbers_arrows_and_clicks_all_pull_and_leaving_loses_nothing():
    async with opened("testbed") as app:
        await app.press("m", "3", "0", "right", "space")
        await app.click("arm-7")
        await app.see("46 pulls left")
        assert app.app.screen.game.arms == [2, 9, 0, 6]
        await app.press("escape", "m")
        await app.see("46 pulls left", "the game that you left")


async def test_true_values_are_shown_only_at_the_end():
    async with opened("testbed") as app:
        await app.press("m")
        best = f"{max(app.app.screen.game.true_values):+.2f}"
        app.type_ahead(*"1" * 49)
        await app.see("1 pull left")
        assert best not in app.text and "★" not in app.text
        await app.press("1", "1")
        await app.see(best, "★", "0 pulls left", "Luck aside")
        await app.click("Play again")
        await app.see("50 pulls left")


async def test_watching_the_robot_learn_the_same_arms_makes_a_game_practice():
    async with opened("testbed") as app:
        await app.press("m", "1", "m", "n", "m")
        await app.see("49 pulls left", "practice")


async def test_arms_that_do_not_fit_are_scrolled_to():
    async with opened(MANY_ARMS, size=(60, 16)) as app:
        await app.press("m", "left")
        await app.click("[b]39")
        await app.see("199 pulls left")
        assert app.app.screen.game.rewards == [39e9]


async def test_watching_shows_each_arms_pulls_estimate_and_true_mean():
    arms = f"end: z\nalpha: 0.5\nepsilon: 0\ninitial-q: 9\n{TABLE}s,low,z,1,1\ns,high,z,1,3\n"
    async with opened(arms) as app:
        await app.see("pulls", "+9.00")
        assert "★" not in app.text
        await app.press("n", "n", "n")  # each once, and then high: 9 → 6 → 4.5
        await app.see("★high", "+4.50")
        rows = [line.split() for line in app.text.splitlines()]
        for row in "pulls 1 2", "Q +5.00 +4.50", "true +1.00 +3.00":
            assert row.split() in rows
        await app.click("★high")
        assert app.app.screen.run_controller.session.selected_action == 1


THREE_ARMS = f"end: z\nreward-noise: 1\n{TABLE}s,A,z,1,1\ns,B,z,1,1.5\ns,C,z,1,0.2"


async def test_a_lucky_favourite_is_not_praised_until_the_pulls_bear_it_out():
    async with opened(THREE_ARMS) as app:
        await app.press("n", "n", "n", "n")
        await app.see("may be luck: it has not tried C")
        assert "knows" not in app.text
    verdicts = [robotgrid.train(THREE_ARMS, seed=1, episodes=n).verdict for n in range(5, 40)]
    assert any("cannot yet tell B from A" in verdict.headline for verdict in verdicts)
    assert robotgrid.train(THREE_ARMS, seed=1, alpha_decay=1).verdict.is_learned


async def test_a_low_chart_keeps_an_estimate_apart_from_the_truth():
    async with opened(THREE_ARMS) as app:
        await app.press("n", "n", "n", "n")
        await app.see("+0.24", "+1.50")
        assert re.search("▁+•*[▔━]", app.text)  # B's 0.24 on the left is below its 1.5


async def test_the_episode_since_which_it_is_optimal_does_not_move():
    async with opened("testbed") as app:
        claims = set()
        for _ in range(90):
            app.session.advance(1)
            verdict = await app.session.background_judge.fresh()
            if app.run.position.episodes >= 78:  # by which it has found the best arm
                assert verdict.optimal
                claims.add(verdict.optimal_by)
        assert claims - {None} == {83}
