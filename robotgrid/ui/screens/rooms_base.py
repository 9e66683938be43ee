"""What the screens for contracts and loopholes share: rooms, a payslip, and acting out a try.

Pressing enter judges the player's choice at once, by the exact solution, and saves the result. The
screen then acts the try out. Only after that is the player told how it went. Meanwhile every choice
is judged in the background, which gives the hints and par.
"""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widget import Widget
from textual.worker import Worker

from robotgrid.errors import USER_ERRORS, InputError, as_input_error
from robotgrid.formatting import star_rating
from robotgrid.game.campaign import Stage
from robotgrid.game.contracts.discovered_misbehaviour import record_found
from robotgrid.game.contracts.misbehaviour import Misbehaviour
from robotgrid.game.contracts.price_judging import RoomResult
from robotgrid.game.contracts.puzzle_session import Attempt
from robotgrid.game.contracts.robot_payslip import Payslip
from robotgrid.game.handed_in_answers import Answer
from robotgrid.levels.level import Level
from robotgrid.render.contract_playback import TryPlayback
from robotgrid.render.room_scenes import RoomView
from robotgrid.storage.level_drafts import Draft
from robotgrid.ui.app_context import AppContext
from robotgrid.ui.background_work import in_background
from robotgrid.ui.hand_in import HAND_IN_KEY, HAND_IN_LABEL, hand_in_key
from robotgrid.ui.key_bindings import Key, arrows
from robotgrid.ui.press_to_confirm import SecondPress
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.widgets.contract_messages import commentary
from robotgrid.ui.widgets.contract_terms_panel import TermsPanel
from robotgrid.ui.widgets.job_messages import saving_problems
from robotgrid.ui.widgets.payslip_panel import PayslipPanel
from robotgrid.ui.widgets.rooms_panel import RoomsPanel
from robotgrid.ui.widgets.screen_bars import Control
from robotgrid.ui.widgets.text_panel import Note, Paragraph

NO_TRY_YET = "Press enter first, to see what the robot does."
SECONDS_TOO_LATE_TO_SKIP = 0.5  # an enter this soon after a walk was meant to skip it

Work = TypeVar("Work", bound=Attempt[Any, Any])


class RoomsScreen(BaseScreen, Generic[Work]):
    work: Work
    terms: TermsPanel  # the order, and what the player chooses from

    def __init__(self, app_context: AppContext, level: Level) -> None:
        super().__init__(app_context)
        self.rooms = RoomsPanel()
        self.payslip = PayslipPanel()
        self.note = Note(id="words")
        self.second_press = SecondPress(self.show_notice)
        self.load(level)

    # What the contract screen and the loophole screen each define

    def work_on(self, level: Level) -> Work:
        raise NotImplementedError

    def resting_views(self) -> list[RoomView]:
        """The rooms, when no try is being acted out."""
        raise NotImplementedError

    def paragraphs(self) -> list[Paragraph]:
        """What is said under them."""
        raise NotImplementedError

    def use_arrow(self, direction: int) -> None:
        raise NotImplementedError

    def beside_rooms(self) -> list[Widget]:
        return [self.payslip]

    def payslip_of(self, result: RoomResult) -> Payslip:
        return result.payslip

    # Arriving

    def load(self, level: Level) -> None:
        self.work = self.work_on(level)
        self.stage = Stage.of(level)
        self.playback: TryPlayback | None = None  # while a try is acted out
        self._walk_ended_at = -SECONDS_TOO_LATE_TO_SKIP
        self.payslip_room: int | None = None  # the room whose payslip is open
        self.new_finds: list[Misbehaviour] = []  # what the latest try added to the gallery
        if self.work.verdict:
            self.show_verdict()
        if self.is_mounted:
            self._start_finding_solutions()

    def compose(self) -> ComposeResult:
        yield self.status
        yield Horizontal(self.rooms, *self.beside_rooms(), id="top")
        yield self.terms
        yield self.note
        yield self.controls

    def on_mount(self) -> None:
        self.paint()
        self._start_finding_solutions()

    def _start_finding_solutions(self) -> None:
        """The app runs it, as a star may depend on par after this screen has closed."""
        self._finding: Worker[None] = self.app.run_worker(partial(self._find_solutions, self.work))

    async def _find_solutions(self, work: Work) -> None:
        try:
            await in_background(work.find_solutions)
        except USER_ERRORS as error:
            self.app_context.warn(str(as_input_error(error)))
            return
        self._record_stars(work)
        for screen in self.app.screen_stack:
            if isinstance(screen, BaseScreen):
                screen.sync()

    def level_reloaded(self, level: Level) -> None:
        if level.path == self.work.level.path and Stage.of(level).kind == self.stage.kind:
            self.workers.cancel_node(self)
            self.load(level)
            self.sync()

    def own_keys(self) -> list[Key]:
        return [
            Key("enter", self._train_or_go_on, "Train", "Let the robot learn; again, to skip"),
            Key("b", self._undo, "Step back", "Undo the last change"),
            Key("r", self._reset, "Reset", "Go back to how the level begins"),
            Key(
                "y", self._next_payslip, "Why?", "The payslip: what it did, beside what was wanted"
            ),
            Key("h", self._take_hint, "Hint", "Take a step towards a solution; it costs a star"),
            Key("V", self._replay, "Watch again", "Act out the last try once more"),
            Key("P", self._play_again, "Play again", "After a win, with no hints"),
            hand_in_key(self.app_context, self._winning_answer),
            self.app_context.gallery_key(self.new_finds[0].name if self.new_finds else ""),
            Key("E,ctrl+e", self._edit, "Edit the level", "Make one of your own from this one"),
            *arrows(self.use_arrow, letters=True),
        ]

    def _edit(self) -> None:
        level = self.work.level
        self.app_context.go("editor", Draft(level.path, level.text, level.file_stem))

    # Changing the choice

    def work_changed(self) -> None:
        """Save the work, and stop acting out any try, as it no longer matches the screen."""
        if self.playback:
            self._stop_acting_out()
        self._walk_ended_at = -SECONDS_TOO_LATE_TO_SKIP
        self.second_press.forget()
        self.work.save()

    def _undo(self) -> None:
        self.work.undo()
        self.work_changed()

    def _reset(self) -> None:
        self.work.change(self.work.opening)
        self.work_changed()
        self.payslip_room = None

    def _take_hint(self) -> None:
        """Only the first hint costs a star, so only the first asks to be confirmed."""
        if self.work.hints or self.second_press.confirms("h", "take a hint. It costs a star."):
            words = self.work.take_hint()
            self.work_changed()
            self.show_notice(words)

    def _play_again(self) -> None:
        self.work.check_may_start_again()
        if self.second_press.confirms("P", "forget your tries and hints. You keep your stars."):
            self.work.start_again()
            self.work_changed()
            self.load(self.work.level)
            self.show_notice("")

    def _winning_answer(self) -> Answer | None:
        return Answer.to(self.work.level, self.work.written_choice) if self.is_won else None

    # Trying it

    @property
    def results(self) -> Sequence[RoomResult]:
        """What the robot did in each room at the latest try, whatever has changed since."""
        verdict = self.work.last_verdict
        return self.work.results_of(verdict) if verdict else []

    @property
    def is_judged(self) -> bool:
        """Has the player been told the verdict on the choice as it stands?"""
        return self.playback is None and self.work.verdict is not None

    @property
    def is_won(self) -> bool:
        return self.is_judged and self.work.tries[-1].is_won

    def _train_or_go_on(self) -> None:
        if time.perf_counter() - self._walk_ended_at < SECONDS_TOO_LATE_TO_SKIP:
            self._walk_ended_at -= SECONDS_TOO_LATE_TO_SKIP
        elif self.is_won:
            self.go_on()
        elif self.playback:
            self._stop_acting_out()
            self.show_verdict()
        else:
            self._start_try()

    def go_on(self) -> None:
        self.app_context.continue_campaign(self.work.level)

    def _start_try(self) -> None:
        """All is recorded before the acting out, so that leaving loses nothing."""
        verdict = self.work.judge()
        self.show_notice("")
        self.work_changed()
        self.new_finds = record_found(self.app_context.progress, self.work.finds_of(verdict))
        self._record_stars(self.work)
        self.act_out()

    def _record_stars(self, work: Work) -> None:
        if work.best_stars:
            self.app_context.progress.record(work.fingerprint, "stars", work.best_stars)
        self.app_context.report_progress_problem()

    def _replay(self) -> None:
        if not self.work.verdict:
            raise InputError(NO_TRY_YET)
        self.act_out()

    def act_out(self) -> None:
        self.playback = TryPlayback(self.results)
        self.payslip_room = None
        self.start(self.playback.play(self._show_frame), "try", then=self._after_acting_out)

    def _show_frame(self) -> None:
        if self.is_current:  # there is no need to draw under the gallery
            self.sync()

    def on_screen_resume(self) -> None:
        self.sync()

    def _after_acting_out(self) -> None:
        self._walk_ended_at = time.perf_counter()
        self.playback = None
        self.show_verdict()
        self.sync()

    def _stop_acting_out(self) -> None:
        self.workers.cancel_group(self, "try")
        self.playback = None

    def show_verdict(self) -> None:
        """Open the payslip of the first room in which the robot disobeyed, if there is one."""
        failed = (room for room, result in enumerate(self.results) if result.failure)
        self.payslip_room = next(failed, None)

    def filming(self) -> Callable[[], bytes]:
        from robotgrid.render.gifs import check_gif_possible, rooms_gif

        check_gif_possible(self.work.level)
        if not self.results:
            raise InputError(NO_TRY_YET)
        return partial(rooms_gif, self.results)

    # Payslips

    def _next_payslip(self) -> None:
        """Turn to each room, those where it disobeyed first, and then close the payslip."""
        if self.playback or not self.results:
            raise InputError(NO_TRY_YET)
        results = self.results
        rooms = sorted(range(len(results)), key=lambda room: not results[room].failure)
        turns = [None, *rooms, None]
        self.payslip_room = turns[turns.index(self.payslip_room) + 1]

    # Drawing

    def paint(self) -> None:
        playback = self.playback
        if playback:
            self.rooms.show(playback.views, playback.focus)
        else:
            self.rooms.show(self.resting_views(), self.payslip_room)
        self.payslip.display = self.payslip_room is not None
        if self.payslip_room is not None:
            result = self.results[self.payslip_room]
            self.payslip.show(result.room.name, self.payslip_of(result), not self.is_judged)
        paragraphs = commentary(playback, self.note.inner_width) if playback else self.paragraphs()
        self.note.show("", *paragraphs, *saving_problems(self.work.problem))

    def nudge_or(self, *otherwise: Paragraph) -> list[Paragraph]:
        """The level's own hint takes the place of these words, once the player is stuck."""
        return [Paragraph(self.work.nudge, "gold")] if self.work.nudge else list(otherwise)

    def show_status(self, *facts: tuple[str, str]) -> None:
        """The best stars are hidden during a try, as they would give its result away."""
        shown = [("try", str(max(1, len(self.work.tries)))), *facts]
        if not self.playback:
            shown.append(("best", star_rating(self.stage.stars(self.app_context.progress))))
        mode = self.playback.phase.value if self.playback else ""
        self.status.show(self.work.level.title, mode, shown)

    def show_controls(self, *own: Control, after_a_win: str = "Next ") -> None:
        """The labels that share a button are of one width, so that the rest stay where they are."""
        enter_label = after_a_win if self.is_won else "Train"
        self.controls.show(
            self.control("enter", "Skip " if self.playback else enter_label, is_on=self.is_won),
            *([] if self.is_won else [self.control("b", "Undo")]),  # a win needs the room
            self.control("y", "Payslip", is_on=self.payslip_room is not None),
            self.control("P", "Again") if self.is_won else self.control("h", "Hint "),
            *own,
            self.control("G", "Gallery"),
            *([self.control(HAND_IN_KEY, HAND_IN_LABEL)] if self.is_won else []),
            self.control("colon", "Tools"),
        )
