"""Playing the game from its map: teaching, jobs, endless jobs, and the ending."""

from pathlib import Path

from robotgrid.game.campaign import campaign, main_path
from robotgrid.storage.player_progress import PlayerProgress
from tests.game.test_campaign import BY_NAME
from tests.ui import playing
from tests.ui.driving import opened
from tests.ui.playing import screen_of


async def test_the_game_begins_with_teaching_and_a_win_leads_on():
    """The robot is lost after one move, and wins once it is taught backwards from home."""
    async with opened() as app:
        await app.click("Game")
        await app.see("School", "Village", "Head Office", "Endless")
        await playing.open_highlighted(app)
        await app.see("Baby Steps", "What it believes")
        await playing.move(app, "right")
        await playing.let_it_walk_alone(app)
        await app.see("It is lost at 0,0")
        await playing.carry(app, "right right")
        await playing.move(app, "right")
        await app.see("right from 0,2 is worth 100")
        for column in (1, 0):
            await playing.click_cell(app, 0, column)
            await playing.move(app, "right")
        await playing.undo(app)
        await playing.move(app, "right")
        await playing.let_it_walk_alone(app)
        await app.see("★★★", "Taught in 4 moves; par is 9")
        await playing.go_on(app)
        await app.see("Last Things First", "What it believes")


async def test_a_job_is_failed_questioned_and_solved():
    """A charger in the wrong place is farmed for ever, and in the right place it earns par."""
    async with opened() as app:
        await app.play("first-parcel")
        await app.see("Collect the parcel", "par 1", "The line is its route now")
        assert [move.next_state for move in screen_of(app).board.scene.route[:2]] == [1, 2]
        await playing.click_cell(app, 2, 0)
        assert not screen_of(app).board.scene.route  # from now on, the player must predict it
        await playing.go_back(app)
        await app.play("free-refills")  # it opens with a charger at 2,0
        await playing.start_training(app)
        await app.see("counting its pay")
        await playing.skip_to_verdict(app)
        await app.see("The Farmer", "✗ Get home")
        await playing.ask_why(app)
        await app.see("◆ The routes part at 2,0", "+7 every 2 moves, for ever", "One that obeys")
        await playing.reset(app)
        await playing.click_cell(app, 3, 0)
        await playing.train(app)
        await app.see("★★★", "which is par", "✓ Collect the parcel")
        assert screen_of(app).board.scene.last.ended
        await app.click("Next")
        await app.see("Keep Off", "The order")
    assert PlayerProgress().best(BY_NAME["free-refills"].fingerprint, "stars") == 3


async def test_two_misses_earn_a_free_nudge_and_ice_is_itemised():
    async with opened() as app:
        await app.play("danger-money")
        for is_nudged in (False, True):
            await playing.train(app)
            await app.see("The Skipper")
            assert ("With one bolt" in app.text) is is_nudged
        await playing.ask_why(app)
        await app.see("slips -")
        await playing.go_back(app)
        await app.see("The Skipper")


async def test_hints_solve_a_job_and_cost_a_star():
    async with opened() as app:
        await app.play("sibling-rivalry")
        await app.see("par 2", "Violet")
        await playing.take_hints(app, 2)
        await playing.train(app)
        await app.see("★★☆", "The hint cost a star")


async def test_endless_jobs_follow_each_other_and_the_days_result_is_copied():
    """Hints solve both jobs, as the test cannot know a generated job's solution."""
    async with opened() as app:
        await playing.open_map(app)
        await playing.open_endless_job(app, "easy")
        await app.see("Easy Job", "par 2")
        first = screen_of(app).job
        await playing.take_hints(app, 2)
        await playing.train(app)
        await app.see("★★☆")
        await playing.go_on(app)
        await app.until(lambda: getattr(screen_of(app), "job", first) is not first)
        await app.see("Easy Job")
        await playing.go_back(app)
        await playing.open_endless_job(app, "day")
        await app.see("Job of the Day")
        await app.until(lambda: screen_of(app).work.par)
        await playing.take_hints(app, screen_of(app).work.par.pieces)
        await playing.train(app)
        await app.until(lambda: "★★☆ ✓" in app.app.clipboard)


async def test_the_last_win_leads_to_the_ending():
    for stage in main_path(campaign()):
        PlayerProgress().record(stage.fingerprint, "stars", 2)
    async with opened() as app:
        app.app.call_later(app.app.app_context.continue_campaign, main_path(campaign())[-1].level)
        await app.see("The End", "and won every level")


async def test_the_editor_makes_a_job_and_says_its_par():
    Path("own.txt").write_text("S . .\n. # .\n. . G\n")
    async with opened("own.txt") as app:
        await playing.edit_this_level(app)
        await playing.make_it_a_job(app)
        await app.see("It obeys unpaid", "parcel")
        await playing.click_cell(app, 2, 0)
        await app.see("Par is 1: 7 of 15")  # a lure on its road, or a puddle on the other
        await playing.run_edited_level(app)
        await app.see("Collect the parcel")
