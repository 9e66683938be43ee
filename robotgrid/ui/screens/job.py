"""The screen for a job: place rewards, watch a robot learn them, and see what it makes of them.

The player's pieces, tries and hints are kept by a `JobAttempt`. Pressing enter judges the placement
at once, by the exact solution, and saves the result. The screen then acts the try out: first the
robots learn, and then they walk. Only after that is the player told how it went.

Meanwhile a search for par, the fewest pieces that solve the job, runs in the background.
"""

import asyncio
from collections.abc import Callable
from functools import partial
from threading import Event

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.worker import Worker

from robotgrid.errors import USER_ERRORS, InputError, as_input_error
from robotgrid.formatting import star_rating, with_count
from robotgrid.game.campaign import Stage
from robotgrid.game.contracts.misbehaviour import MISBEHAVIOURS, Misbehaviour
from robotgrid.game.handed_in_answers import Answer
from robotgrid.game.jobs.job import Job, Placement
from robotgrid.game.jobs.job_attempt import JobAttempt
from robotgrid.game.jobs.job_demo_learner import JobDemoLearner
from robotgrid.game.jobs.par_search import JobPar, find_par
from robotgrid.game.jobs.placement_result import PlacementResult, RobotResult
from robotgrid.levels.level import Level
from robotgrid.render.job_scenes import (
    explained_scene,
    judged_scene,
    playback_of,
    starting_scene,
    unpaid_scene,
)
from robotgrid.render.route_playback import RoutePlayback
from robotgrid.render.scene import Scene, ValueTable
from robotgrid.storage.level_drafts import Draft
from robotgrid.ui.app_context import AppContext
from robotgrid.ui.background_work import cancellable, let_screen_redraw
from robotgrid.ui.hand_in import HAND_IN_KEY, HAND_IN_LABEL, hand_in_key
from robotgrid.ui.key_bindings import PASS, Key, arrows
from robotgrid.ui.press_to_confirm import SecondPress
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.widgets.board import Board, Picked
from robotgrid.ui.widgets.contract_messages import new_in_gallery
from robotgrid.ui.widgets.job_messages import briefing, ending, reasons, saving_problems
from robotgrid.ui.widgets.job_order_panel import OrderPanel
from robotgrid.ui.widgets.screen_bars import Control
from robotgrid.ui.widgets.text_panel import Note, Paragraph

SECONDS_BETWEEN_PAR_REPORTS = 0.25
SECONDS_BETWEEN_PAR_CHECKS = 0.05
SECONDS_PER_BATCH = 0.03  # the pause after each batch of learning, so that it can be watched
NO_TRY_YET = "Press enter first, to see what the robot does."


def enter(app_context: AppContext, level: Level) -> BaseScreen:
    return JobScreen(app_context, Job.of(level))


class JobScreen(BaseScreen):
    HELP_INTRODUCTION = (
        "You cannot steer this robot, and it cannot read the order. It will learn whichever route "
        "pays best. Until you place a piece, that route is marked. Your pieces change the pay: "
        "lightning and chargers draw it, and puddles put it off. Place some, press enter, and it "
        "learns before your eyes and then walks. If two routes pay the same it takes the wrong "
        "one, so yours has to pay more. You can leave at any time: the job comes back as you left "
        "it."
    )

    def __init__(self, app_context: AppContext, job: Job) -> None:
        super().__init__(app_context)
        self.board = Board()
        self.order_panel = OrderPanel()
        self.note = Note(id="words")
        self._par_search: Worker[None] | None = None
        self._load_job(job)

    def _load_job(self, job: Job) -> None:
        self.job = job
        self.work = JobAttempt(job)
        self.stage = Stage.of(job.level)
        self.unpaid = PlacementResult.of(job, {})  # what the robots do with no piece placed
        self.par_progress = "par: 0%"
        self.second_press = SecondPress(self.show_notice)
        self._reset_view()

    def _reset_view(self) -> None:
        """Show the pieces as they stand, with the verdict on them if there is one."""
        self.level = self.job.placed(self.work.placement)
        self.is_acting_out = False  # the robots are learning or walking
        self.is_skipping = False
        self.learners: list[JobDemoLearner] = []
        self.new_finds: list[Misbehaviour] = []  # what the latest try added to the gallery
        self.robots_to_explain: list[RobotResult] = []  # "why?" is showing the first of them
        self.route_playback: RoutePlayback | None = None
        if self.work.verdict:
            self.route_playback = playback_of(self.work.verdict)
            self.route_playback.skip_to_end()

    @property
    def verdict(self) -> PlacementResult | None:
        """The verdict that the player has been told, which is none until the walk is over."""
        return None if self.is_acting_out else self.work.verdict

    @property
    def is_won(self) -> bool:
        return self.verdict is not None and not self.verdict.failure

    def compose(self) -> ComposeResult:
        yield self.status
        with Horizontal(id="top"):
            yield self.board
            yield self.order_panel
        yield self.note
        yield self.controls

    def own_keys(self) -> list[Key]:
        return [
            Key(
                "enter",
                self._train_or_go_on,
                "Train",
                "Let the robot learn your rewards; again, to skip",
            ),
            Key(
                "space",
                self._place_or_take_back,
                "Place",
                "Put the held piece here, or take one back",
            ),
            Key("b", self._undo, "Step back", "Undo the last change"),
            Key("r", self._clear_board, "Reset", "Take every piece back"),
            Key("y", self._explain_next, "Why?", "Where its route parts from yours, and for what"),
            Key("h", self._take_hint, "Hint", "Place one piece of a solution; it costs a star"),
            self._key_for_after_a_win(),
            hand_in_key(self.app_context, self._winning_answer),
            self.app_context.gallery_key(self.new_finds[0].name if self.new_finds else ""),
            Key("escape", self._stop_explaining),
            Key("backspace,delete", self._take_back),
            *self._tray_keys(),
            Key("E,ctrl+e", self._edit, "Edit the level", "Make a job of your own from this one"),
            *arrows(self._move_cursor, letters=True),
        ]

    def _key_for_after_a_win(self) -> Key:
        if self.work.is_daily:
            return Key("Y", self._copy_result, "Copy the result", "A line to paste, once you win")
        return Key("P", self._play_again, "Play again", "After a win, with no hints")

    def _tray_keys(self) -> list[Key]:
        """A digit places a piece. "hold-1" is no real key, but what a click on the tray presses."""
        keys = []
        for number, piece in enumerate(self.job.tray, start=1):
            keys.append(Key(str(number), partial(self._place, piece)))
            keys.append(Key(f"hold-{number}", partial(self._hold, piece)))
        return keys

    # Arriving and leaving

    def on_mount(self) -> None:
        self._show_and_find_par()

    def on_unmount(self) -> None:
        self._leave_job()

    def level_reloaded(self, level: Level) -> None:
        if level.path == self.job.level.path and level.settings.tray:
            job = Job.of(level)
            self.workers.cancel_node(self)
            self._leave_job()
            self._load_job(job)
            self._show_and_find_par()

    def _leave_job(self) -> None:
        """Save the cursor too. The search for par goes on only if a star depends on it."""
        if self.work.is_begun:
            self.work.save()
        if self._par_search and not self._is_win_waiting_for_par:
            self._par_search.cancel()

    def _edit(self) -> None:
        level = self.job.level
        self.app_context.go("editor", Draft(level.path, level.text, level.file_stem))

    # Par and stars

    def _show_and_find_par(self) -> None:
        self.paint()
        # The app runs the search, as it may have to outlast this screen.
        self._par_search = self.app.run_worker(partial(self._find_par, self.work))

    @property
    def _is_win_waiting_for_par(self) -> bool:
        is_searching = self._par_search is not None and not self._par_search.is_finished
        return is_searching and self.work.par_pieces is None and self.work.best_stars > 0

    async def _find_par(self, work: JobAttempt) -> None:
        """Search in a thread. By the end, the screen may be closed, or be showing another job."""

        def report_progress(cancel: Event, share_done: float) -> bool:
            """Return whether the search should go on."""
            if work is self.work:
                self.par_progress = f"par: {share_done:.0%}"
            return not cancel.is_set()

        def search(cancel: Event) -> JobPar:
            return find_par(work.job, partial(report_progress, cancel))

        redraw_timer = self.set_interval(SECONDS_BETWEEN_PAR_REPORTS, self.sync)
        try:
            par = await cancellable(search)
        except USER_ERRORS as error:
            self.par_progress = "par unknown"
            self.show_error(as_input_error(error))
        else:
            work.set_par(par)
        finally:
            redraw_timer.stop()
        self._after_par_search(work)

    def _after_par_search(self, work: JobAttempt) -> None:
        """An earlier win may now be worth a third star, which the campaign's map shows too."""
        self._record_stars(work)
        # If the player has left, they may be at work on this job in another screen by now.
        if work is self.work and work.is_begun and self in self.app.screen_stack:
            work.save()
        for screen in self.app.screen_stack:
            if isinstance(screen, BaseScreen):
                screen.sync()

    def _record_stars(self, work: JobAttempt) -> None:
        if work.best_stars:
            self.app_context.progress.record(work.job.fingerprint, "stars", work.best_stars)
            self.app_context.report_progress_problem()

    # Placing pieces

    def _move_cursor(self, direction: int) -> None:
        for cell in self.job.grid.beside(self.work.cursor, direction):  # at the edge, there is none
            self.work.cursor = cell

    def on_picked(self, event: Picked) -> None:
        if not event.is_dragged:
            self.work.cursor = event.place
            self.attempt(self._place_or_take_back)

    def _hold(self, piece: str) -> None:
        self.work.held = piece

    def _place_or_take_back(self) -> None:
        work = self.work
        if work.cursor in work.placement:
            self._hold(work.placement[work.cursor])
            self._take_back()
        else:
            self._place(self._piece_to_place())

    def _piece_to_place(self) -> str:
        """The held piece, unless the tray has run out of those and still has another kind."""
        for piece in (self.work.held, *self.job.tray):
            if self.work.left(piece):
                return piece
        return self.work.held

    def _place(self, piece: str) -> None:
        placement = self.work.with_piece(piece, self.work.cursor)
        self._hold(piece)
        self._change_placement(placement)

    def _take_back(self) -> None:
        if self.work.cursor in self.work.placement:
            placement = dict(self.work.placement)
            del placement[self.work.cursor]
            self._change_placement(placement)

    def _clear_board(self) -> None:
        self._change_placement({})

    def _change_placement(self, placement: Placement) -> None:
        self.work.change(placement)
        self._work_changed()

    def _undo(self) -> None:
        self.work.undo()
        self._work_changed()

    def _work_changed(self) -> None:
        """Save the work, and stop acting out any try, as it no longer matches the board."""
        self.workers.cancel_group(self, "try")
        self.second_press.forget()
        self.work.save()
        self._reset_view()

    # Hints, and what follows a win

    def _take_hint(self) -> None:
        """Only the first hint costs a star, so only the first asks to be confirmed."""
        work = self.work
        warning = "place one piece of a solution. It costs a star."
        if not work.revealed and not self.second_press.confirms("h", warning):
            return
        cell, placement = work.hint()
        work.cursor = cell
        self._change_placement(placement)
        self.show_notice(f"A {placement[cell]} goes at {self.job.name_of(cell)}.")

    def _play_again(self) -> None:
        self.work.check_may_start_again()
        if self._is_win_waiting_for_par:
            raise InputError("Wait for par to be found. Your win may be worth another star.")
        if self.second_press.confirms(
            "P", "forget your pieces, tries and hints. You keep your stars."
        ):
            self.work.start_again()
            self._work_changed()
            self.show_notice("")

    def _winning_answer(self) -> Answer | None:
        if not self.is_won:
            return None
        return Answer.to(self.job.level, self.job.written(self.work.placement))

    def _copy_result(self) -> None:
        line = self.work.to_share()
        if not line:
            raise InputError("There is no result to copy yet.")
        self.app.copy_to_clipboard(line)
        self.show_notice("Copied, if your terminal allows it.")

    # Trying a placement

    def _train_or_go_on(self) -> None:
        if self.is_won:
            self.app_context.continue_campaign(self.job.level)
        elif self.is_acting_out:
            self._skip_to_verdict()
        else:
            self._start_try()

    def _start_try(self) -> None:
        self.show_notice("")
        result = self.work.judge()
        self._record_stars(self.work)  # before the walk, so that leaving loses nothing
        self._work_changed()
        self._record_finds(result)
        self.is_acting_out = True
        self.route_playback = None
        self.start(self._act_out(result), "try")

    def _record_finds(self, result: PlacementResult) -> None:
        titles = [robot.nickname[0] for robot in result.robot_results]
        new = [title for title in titles if self.app_context.discover(title)]
        self.new_finds = [one for one in MISBEHAVIOURS.values() if one.name in new]

    def _skip_to_verdict(self) -> None:
        self.is_skipping = True
        if self.route_playback:
            self.route_playback.skip_to_end()

    async def _act_out(self, result: PlacementResult) -> None:
        await self._show_learning(result)
        self.route_playback = playback_of(result)
        if self.is_skipping:
            self.route_playback.skip_to_end()
        await self.route_playback.play(self.sync)
        self.is_acting_out = False
        self.sync()
        if self.is_won and self.work.is_daily:
            await self._copy_result_once_par_is_known()

    async def _show_learning(self, result: PlacementResult) -> None:
        """Train a learner for each robot. The first steps are shown, and any more are hurried."""
        self.learners = [JobDemoLearner(robot) for robot in result.robot_results]
        trainings = [learner.train_in_batches() for learner in self.learners]
        while True:
            # Each trains for a batch, and yields its steps so far. One that has finished gives 0.
            steps = max(next(training, 0) for training in trainings)
            if steps == 0:
                return
            if self.is_skipping or steps > JobDemoLearner.LEAST_STEPS:
                await let_screen_redraw()
            else:
                self.sync()
                await asyncio.sleep(SECONDS_PER_BATCH)

    async def _copy_result_once_par_is_known(self) -> None:
        while self._is_win_waiting_for_par:
            await asyncio.sleep(SECONDS_BETWEEN_PAR_CHECKS)
        self.app.copy_to_clipboard(self.work.to_share())

    def filming(self) -> Callable[[], bytes]:
        from robotgrid.render.gifs import check_gif_possible, jobs_gif

        check_gif_possible(self.level)
        if self.work.verdict is None:
            raise InputError(NO_TRY_YET)
        return partial(jobs_gif, self.work.verdict)

    # Asking why

    def _explain_next(self) -> None:
        """Turn to each robot, one that failed first, and then back to the verdict."""
        if self.verdict is None:
            raise InputError(NO_TRY_YET)
        if self.robots_to_explain:
            del self.robots_to_explain[0]
        else:
            failed = [robot for robot in self.verdict.robot_results if robot.failure]
            obeyed = [robot for robot in self.verdict.robot_results if not robot.failure]
            self.robots_to_explain = failed + obeyed

    def _stop_explaining(self) -> object:
        """With no explanation on show, escape passes on to its usual job of closing the screen."""
        if not self.robots_to_explain:
            return PASS
        self.robots_to_explain = []
        return None

    # Drawing

    def paint(self) -> None:
        work = self.work
        self._show_status()
        self.board.show(self._scene(), self._board_title())
        results = self.verdict.robot_results if self.verdict else []
        self.order_panel.show(self.job, work.placement, work.held, results, self._par_in_words())
        self.note.show("", *self._paragraphs(), *saving_problems(work.problem))
        self._show_controls()

    def _show_status(self) -> None:
        """The best stars are hidden during a try, as they would give its result away."""
        mode = ""
        facts = [("try", str(max(1, len(self.work.tries))))]
        if self.is_acting_out:
            mode = "walking" if self.route_playback else "learning"
        else:
            facts.append(("best", star_rating(self.stage.stars(self.app_context.progress))))
        facts.append(("cell", self.job.name_of(self.work.cursor)))
        self.status.show(self.job.level.title, mode, facts)

    def _show_controls(self) -> None:
        self.controls.show(
            self.control("space", "Place"),
            self.control("enter", self._enter_label(), is_on=self.is_won),
            self.control("b", "Undo"),
            self.control("r", "Clear"),
            self.control("y", "Why?", is_on=bool(self.robots_to_explain)),
            self._hint_or_after_win_control(),
            *([self.control(HAND_IN_KEY, HAND_IN_LABEL)] if self.is_won else []),
            self.control("colon", "Tools"),
        )

    def _enter_label(self) -> str:
        """All three are the same width, so that the buttons beside it stay where they are."""
        if self.is_acting_out:
            return "Skip "
        return "Next " if self.is_won else "Train"

    def _hint_or_after_win_control(self) -> Control:
        if not self.is_won:
            return self.control("h", "Hint")
        if self.work.is_daily:
            return self.control("Y", "Copy")
        return self.control("P", "Again")

    def _par_in_words(self) -> str:
        par = self.work.par
        if par is None:
            return self.par_progress
        return f"par {par.pieces}" if par.solutions else "no solution"

    def _board_title(self) -> str:
        """With two robots, it says whose values or route the board shows."""
        if len(self.job.robots) == 1:
            return ""
        if self.robots_to_explain:
            return f"{self.robots_to_explain[0].name}'s route"
        if self.verdict:
            return f"{self.verdict.main_result.name}'s values"
        if self.learners:
            return f"{self.learners[0].judged.name}'s values"
        return "Two robots"

    def _scene(self) -> Scene:
        if self.is_acting_out and self.route_playback:
            return self._walking_scene(self.route_playback)
        if self.is_acting_out:
            return self._learning_scene()
        if self.robots_to_explain:
            scene = explained_scene(self.job, self.robots_to_explain[0])
        elif self.verdict and self.route_playback:
            scene = judged_scene(self.job, self.verdict, self.route_playback)
        elif self.work.placement:
            scene = starting_scene(self.job, self.level)
        else:
            scene = unpaid_scene(self.job, self.unpaid)
        scene.selected = self.work.cursor
        return scene

    def _learning_scene(self) -> Scene:
        """The robots as they explore, on a floor that is lit by the first one's Q-table."""
        scene = starting_scene(self.job, self.level)
        if self.learners:
            run = self.learners[0].run
            scene.robot = run.position.state
            scene.other_robots = [learner.run.position.state for learner in self.learners[1:]]
            scene.value_table = ValueTable(run.world, run.q, run.visits)
        return scene

    def _walking_scene(self, route_playback: RoutePlayback) -> Scene:
        """The robots on their routes. The floor is lit only if what was learned agrees."""
        scene = starting_scene(self.job, self.level)
        route_playback.stage(scene)
        learner = self.learners[0]
        if learner.agrees:
            run = learner.run
            state = scene.robot or 0
            scene.value_table = ValueTable(
                run.world, run.q, run.visits, is_ranked=True, state=state
            )
        return scene

    def _paragraphs(self) -> list[Paragraph]:
        """What is said under the board."""
        to_explain = self.robots_to_explain
        if to_explain:
            following = to_explain[1] if len(to_explain) > 1 else None
            return reasons(to_explain[0], following)
        if self.verdict:
            return ending(self.work, self.verdict) + new_in_gallery(self.new_finds)
        if not self.is_acting_out:
            return briefing(self.work)
        if self.route_playback:
            return [Paragraph("It has made up its mind. Here it goes…")]
        steps = self.learners[0].run.position.steps if self.learners else 0
        so_far = with_count(steps, "step")
        return [Paragraph(f"It is trying moves and counting its pay: {so_far} so far.")]
