"""The sweeps screen runs the same planners as `solve --method`."""

import re
import threading

import pytest

import robotgrid
from robotgrid.solving.divergence_reasons import EndlessValues
from tests.ui.driving import opened


async def test_policy_iteration_takes_the_sweeps_and_rounds_that_solve_reports():
    result = robotgrid.solve("dyna-maze", method="policy-iteration", gamma=0.5)
    async with opened("dyna-maze", gamma=0.5) as app:
        await app.press("i")
        await app.see("first sweep")
        await app.press("t", "t")
        sweeps = 0
        for count, more in enumerate(result.sweeps_by_round, 1):
            sweeps += more
            await app.press("s")
            await app.see(f"sweep {sweeps}, round {count}")
        await app.see(f"the optimal values, after {result.sweeps} sweeps in {result.rounds} rounds")


async def test_a_sweep_that_is_taken_back_can_be_made_again():
    async with opened("small-grid") as app:
        await app.press("i")
        await app.see("first sweep")
        for keys, far_corner in ("nnn", -3), ("bb", -1), ("n", -2):
            await app.press(*keys)
            assert app.app.screen.sweeps.latest.values[3] == far_corner
            assert app.app.screen.session.run.position.steps == -56 * far_corner


async def test_values_with_no_limit_are_not_called_settled():
    async with opened("way-home", gamma=1, recharge=True) as app:
        await app.press("i")
        await app.see("first sweep")
        await app.press("s")
        await app.see("It cannot converge")


async def test_keys_still_work_while_it_looks_for_an_endless_loop(monkeypatch):
    may_answer = threading.Event()
    of_best_policy = EndlessValues.of_best_policy

    def slowly(endless):
        may_answer.wait(10)
        return of_best_policy(endless)

    monkeypatch.setattr(EndlessValues, "of_best_policy", slowly)
    async with opened("small-grid") as app:
        await app.press("i")
        await app.see("first sweep")
        await app.press("n", "n", "n", "n")
        await app.see("Checking for a loop")
        await app.press("b")
        await app.see("sweep 3")
        may_answer.set()
        await app.press("n")
        await app.see("Settled", "after 4 sweeps")


def planners_rows(app):
    return [" ".join(line[:40].split()) for line in app.text.splitlines()]


async def test_it_shows_the_values_and_arrows_of_the_books_figure_4_1():
    async with opened("small-grid") as app:
        await app.press("i")
        await app.see("first sweep", "γ 1")
        await app.press("t", "n", "n", "n")
        await app.see("sweep 3")
        assert {"0 -2.44 -2.94 -3.00", "↑ ←↑ ←↓ ↓"} <= set(planners_rows(app))
        await app.click("s Settle")
        await app.see("Settled")
        assert "0 -14.0 -20.0 -22.0" in planners_rows(app)
        await app.press("?")
        await app.see("Step back: undo a sweep")


@pytest.mark.parametrize(
    ("name", "keys", "far_end"),
    [
        ("frozen-lake-8x8", ["#", *["right"] * 7, "pagedown"], r"\b6 +7\b"),
        ("frozen-lake-8x8", ["#", "#", *["right"] * 7, "pagedown"], r"\b6 +7\b"),
        ("gambler", ["#", *["right"] * 50], r"\b49 +50\b"),
        ("gambler", ["pagedown"] * 5, "100 +0.0000 +none"),
    ],
)
async def test_both_sides_scroll_together_to_the_far_end(name, keys, far_end):
    async with opened(name) as app:
        await app.press("i")
        await app.see("first sweep")
        await app.press(*keys)
        await app.until(lambda: len(re.findall(far_end, app.text)) == 2, seconds=5)
