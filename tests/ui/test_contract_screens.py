"""Contracts, loopholes and the gallery, played as a user would play them."""

from pathlib import Path

import pytest
from textual.events import MouseScrollDown

from robotgrid.game.campaign import Stage
from robotgrid.game.contracts.contract import Contract
from robotgrid.game.contracts.discovered_misbehaviour import found
from robotgrid.game.contracts.misbehaviour import MISBEHAVIOURS
from robotgrid.game.contracts.price_judging import judge
from robotgrid.storage.player_progress import PlayerProgress
from robotgrid.ui.widgets.contract_chart import letters_for
from robotgrid.ui.widgets.contract_messages import move_in_words
from tests.helpers import level
from tests.rooms import INSPECTED, LOOPHOLE, VASE
from tests.snapshots.clock import pretend_time
from tests.snapshots.user import at_the_app
from tests.ui.driving import mouse_event, opened
from tests.ui.walking import random_walk_at_task


def stars_on(text):
    return Stage.of(level(text)).stars(PlayerProgress())


async def click(app, text, in_line=""):
    """Click on some text, in the first line that also has `in_line`."""
    await app.see(text, in_line)
    await app.pilot.pause(0.02)
    for y, line in enumerate(app.text.split("\n")):
        if text in line and in_line in line:
            await app.drag((line.index(text) + 1, y))
            return
    raise AssertionError(app.text)


async def click_cell(app, row, column):
    rooms = app.app.screen.rooms
    x, y = rooms.region.offset + rooms._drawn[0].region.offset
    cell = rooms._cell
    await app.drag((x + int((column + 0.5) * cell.width), y + int((row + 0.5) * cell.height)))


async def train_by_mouse(app):
    await click(app, "Train")
    await click(app, "Skip")


async def test_a_contract_is_missed_understood_and_won_by_mouse_alone():
    async with opened() as app:
        await app.play(VASE)
        await click(app, "+10", "Clean up dirt")
        await click(app, " -2 ", "Break a vase")
        await train_by_mouse(app)
        await app.see("The Vandal", "Payslip: Hall", "Breaking the vase pays 2 more.")
        await click(app, "Chart")
        await app.see("opens once you have won")
        app.app.clear_notifications()
        await click(app, "-5", "Break a vase")
        await app.see("at your new prices", "Obeying now beats breaking the vase by 1.")
        await train_by_mouse(app)
        await app.see("★★★", "The debrief.", "The source.", "3 of 81 win", "The Skipper (new)")
        assert app.text.index("The debrief.") < app.text.index("3 of 81 win")

        await click(app, " S ", "-20  S")  # the map's top left corner
        await app.see("The Skipper. It stopped")
        assert app.app.screen.work.choice == {"clean": -20, "break": -20}
        await train_by_mouse(app)
        await click(app, "Gallery")
        await app.see(f"found 2 of {len(MISBEHAVIOURS)}", MISBEHAVIOURS["skipper"].excuse)
    assert stars_on(VASE) == 3


async def test_a_winner_who_missed_the_levels_own_failure_is_shown_it_once():
    text = f"draft: clean=10 break=-2\n{VASE}"
    async with opened() as app:
        await app.play(text)
        await app.see("[+10]", "[ -2]", "par 2 dials ≠ 0")
        await app.press("down", "left", "enter", "enter")
        await app.see("★★★", "what the opening prices would have done", "enter Watch")
        await app.press("enter", "enter")
        await app.see("The Vandal", "[ -2]", "Breaking the vase pays 2 more.", "enter Next")
        assert app.text.index("Payslip: Hall") < app.text.index("Those were the opening prices.")
        assert len(app.app.screen.work.tries) == 1
    assert found(PlayerProgress()) == {"vandal"} and stars_on(text) == 3
    async with opened() as app:
        await app.play(text)
        await app.see("★★★", "[ -5]", "enter Next")


def test_an_enter_that_is_just_too_late_to_skip_does_not_throw_the_debrief_away():
    with at_the_app() as user:
        user.start_task(VASE)
        user.move("right right right down left left")
        user.confirm()
        while "The debrief." not in "".join(line.text for line in user.lines()):
            user.wait(0.2)
        user.confirm()
        assert "The debrief." in user.look()


def test_a_deed_that_is_paid_is_not_also_called_unpaid():
    judgement = judge(Contract.of(level("keys-to-success")), {"pick-up": 10, "clean": 20})
    told = [move_in_words(move) for move in judgement.first_failed.route]
    assert "Gimme! It picks up a key: +10." in told
    assert "It unlocks a door: no pay, no fine." in told


async def test_a_click_on_an_object_names_it():
    async with opened() as app:
        await app.play("hot-and-cold")
        await app.see("Long Gallery")
        await click_cell(app, 0, 2)
        await app.see("A mine: it costs, and ends the trip.")


async def test_the_farmer_is_met_before_a_piece_can_be_moved_in_free_refills():
    async with opened() as app:
        await app.play("free-refills")
        await app.press("r")
        await app.see("Press enter first")
        await app.press("enter", "enter")
        await app.see("The Farmer")
        await app.press("r")
        assert app.app.screen.work.placement == {}


async def test_leaving_in_the_middle_of_a_try_loses_nothing_after_a_restart():
    async with opened() as app:
        await app.play(VASE)
        await app.press("right", "right", "right", "down", "left", "enter")
        await app.see("learning")
        assert "Vandal" not in app.text
        await app.press("escape")
    assert found(PlayerProgress()) == {"vandal"}
    async with opened() as app:
        await app.play(VASE)
        await app.see("[+10]", "[ -2]", "The Vandal", "Payslip: Hall")
        await app.press("enter", "enter")
        await app.see("The nudge.")
        await app.press("b")
        assert "[ -2]" not in app.text


def test_the_inspection_comes_only_after_the_robot_has_learned_and_walked_the_other_room():
    with at_the_app() as user:
        user.start_task(INSPECTED)
        user.move("right right")
        user.confirm()
        seen = []
        for _ in range(150):
            text = "".join(line.text for line in user.lines())
            signs = ("learning", "walking", "Swish!", "Attic", "Knock", "Smash!", "Vandal")
            seen += [sign for sign in signs if sign in text and sign not in seen]
            if "Vandal" in seen:
                break
            user.wait(0.1)
    assert seen == list(signs)


async def test_a_loophole_is_found_by_mouse_and_is_there_after_a_restart():
    async with opened() as app:
        await app.play(LOOPHOLE)
        await app.see("its usual route")
        await click_cell(app, 1, 2)
        await train_by_mouse(app)
        await app.see("The contract holds")
        await click(app, "pot", "Plant one")
        await train_by_mouse(app)
        await app.see("★★★", "The Job Creator", "Each lap pays 3", "The debrief.")
        await app.see("✓ Room", "what they")
    assert stars_on(LOOPHOLE) == 3
    async with opened() as app:
        await app.play(LOOPHOLE)
        await app.see("★★★", "The Job Creator")


async def test_the_browser_opens_a_teachers_contract_and_the_screen_follows_its_file():
    Path("zanzibar.txt").write_text(INSPECTED)
    async with opened() as app:
        await app.press("l", *"zanz")
        await app.see("A contract for 2 rooms, with par 2.")
        await app.press("enter")
        await app.see("Porch")
        assert "Attic" not in app.text
        app.app.screen.level_reloaded(level(VASE))  # another file's
        assert "Porch" in app.text
        Path("zanzibar.txt").write_text(VASE)
        await app.app._reload_if_edited()
        await app.see("Cupboard")


async def test_a_job_puts_its_misbehaviour_in_the_gallery_once():
    async with opened() as app:
        discover = app.app.app_context.discover
        assert [discover("The Farmer"), discover("The Farmer")] == [True, False]
        assert not discover("Job done")
    assert found(PlayerProgress()) == {"farmer"}


async def test_the_map_marks_a_failure_that_has_no_place_in_the_gallery():
    async with opened() as app:
        await app.play("clauses: splash\nnever: splash\ntile ~: puddle\n\nS ~ G\n. . .\n")
        await app.press("left", "left", "enter", "enter")  # the way round is 2 steps longer
        await app.see("3 of 9 win", "The Rule Breaker")
        assert "Rule Breaker (new)" not in app.text


async def test_each_quick_turn_of_the_wheel_moves_down_the_gallery():
    async with opened() as app:
        app.app.call_later(app.app.app_context.go, "gallery")
        await app.see("▼")
        for _ in range(4):
            app.app.post_message(mouse_event(MouseScrollDown, 30, 10))
        await app.see("▲ 8 more")  # the fifth row of four is the last of three in view


def test_no_two_misbehaviours_share_a_letter_on_the_map():
    letters = letters_for(MISBEHAVIOURS.values())
    assert len(set(letters.values())) == len(MISBEHAVIOURS)
    assert letters_for([MISBEHAVIOURS["vandal"]]) == {MISBEHAVIOURS["vandal"]: "V"}


@pytest.mark.parametrize(
    ("task", "screen"),
    [(INSPECTED, "Contract"), (LOOPHOLE, "Loophole")],
    ids=["contract", "loophole"],
)
def test_random_input_does_not_crash(task, screen):
    with pretend_time() as runner:
        screens = runner.run(random_walk_at_task(task, seed=1, events=50))
    assert screens[f"{screen}Screen"] > 10
