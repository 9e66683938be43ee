"""The screen for a lesson: watch a broken robot, change what you may, and have it graded.

It is an ordinary run screen with one special tool, `LessonSettingsTool`, which does the lesson's
part. That tool writes in the message panel under the board, and the name of the message on show
tells it where the player has got to.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from robotgrid.formatting import star_rating
from robotgrid.game.handed_in_answers import Answer, written_changes
from robotgrid.game.lesson_attempt import LessonAttempt
from robotgrid.game.lesson_text import LessonText
from robotgrid.game.tuning_lesson import SEEDS, Grade, Lesson
from robotgrid.levels.level import Level, parse_level
from robotgrid.render.route_playback import RoutePlayback
from robotgrid.render.scene import Scene
from robotgrid.setting_values import SettingSpec
from robotgrid.training.episode_history import SCREEN_POINTS
from robotgrid.training.trainer import Trainer
from robotgrid.ui.app_context import AppContext
from robotgrid.ui.background_work import drain
from robotgrid.ui.hand_in import HAND_IN_KEY, HAND_IN_LABEL, hand_in_key
from robotgrid.ui.key_bindings import Key
from robotgrid.ui.run_controller import RunController
from robotgrid.ui.run_session import RunSession
from robotgrid.ui.screens.run_base import RunScreen
from robotgrid.ui.tools.base import ToolContext
from robotgrid.ui.tools.change_settings import SettingsTool
from robotgrid.ui.tools.diagnose import DiagnoseTool
from robotgrid.ui.tools.inspect_run import InspectValuesTool
from robotgrid.ui.tools.q_value_history import EntryHistoryTool
from robotgrid.ui.tools.rewind_and_skip import SeekTool
from robotgrid.ui.widgets.screen_bars import Control, VerdictText
from robotgrid.ui.widgets.text_panel import Paragraph

SPEED_FACTOR = 3  # a lesson is retried many times, so it speeds up this much sooner
FULL_STARS = 3

# The names of the messages that the panel can show.
NO_MESSAGE = ""  # the curves are shown in its place
BRIEFING = "briefing"
HINT = "hint"
GRADING = "grading"
PASSED = "passed"
FAILED = "failed"
OTHER_TOOLS_MESSAGES = ("why", "diagnosis")


def enter(app_context: AppContext, level: Level) -> RunScreen:
    """The run on show has the first of the seeds that grading uses."""
    work = LessonAttempt(Lesson.of(level))
    session = RunSession(Trainer(work.level, SEEDS[0], SCREEN_POINTS))
    run_controller = RunController(session, app_context.compiler.request_compiling, paused=False)
    run_controller.playback.pace.speed_factor = SPEED_FACTOR
    buttons = {"enter": "Grade", "h": "Hint", "x": "Stuck?", "r": "Reset"}
    tools = (
        partial(LessonSettingsTool, work=work, buttons=buttons),
        partial(DiagnoseTool, may_cure=False),
        EntryHistoryTool,
        InspectValuesTool,
        SeekTool,
    )
    return LessonScreen(app_context, run_controller, tools, buttons, ["campaign", "levels"])


class LessonScreen(RunScreen):
    """Here Reset starts the whole lesson over, and its button takes the place of Step's."""

    def playback_keys(self, reset: Callable[[], None]) -> list[Key]:
        lesson_tool = next(tool for tool in self.tools if isinstance(tool, LessonSettingsTool))
        return super().playback_keys(lesson_tool.start_over)

    def show_controls(self, *extras: Control) -> None:
        is_moving = self.playback.is_moving
        self.controls.show(
            self.control("space", "Pause" if is_moving else "Run  ", is_on=not is_moving),
            self.control("minus", ""),
            Control("", self.playback.pace.label.center(10), None),
            self.control("plus", ""),
            *extras,
            self.control("colon", "Tools"),
        )


class LessonSettingsTool(SettingsTool):
    """A settings tool that offers only what the lesson allows, and grades the result."""

    def __init__(
        self, tool_context: ToolContext, work: LessonAttempt, buttons: dict[str, str]
    ) -> None:
        """`buttons` is the screen's own labels by key, which this tool changes after a win."""
        super().__init__(tool_context)
        self.work = work
        self.buttons = buttons
        self.route_playback: RoutePlayback | None = None  # of the graded robots
        self._graded_at_step = 0  # they stay on the board for as long as the run is at this step
        self._reported_problem = ""

    @property
    def lesson(self) -> Lesson:
        return self.work.lesson

    @property
    def open_message(self) -> str:
        """The name of the message on show."""
        return self.run_controller.message_panel

    @open_message.setter
    def open_message(self, name: str) -> None:
        self.run_controller.message_panel = name

    # The methods of Tool, which the screen calls

    def own_keys(self) -> list[Key]:
        return [
            Key("enter", self._grade_or_go_on, "Grade", "Train five robots with your settings"),
            Key("h", self._next_message, "Hint", "Show the briefing, a hint, or the curves"),
            hand_in_key(self.app_context, self._winning_answer),
            *super().own_keys(),
        ]

    def begin(self) -> None:
        self.toggle()  # opens the list of settings, which stays open throughout a lesson
        self._show_saved_message()

    def show(self, scene: Scene) -> None:
        super().show(scene)
        if self.open_message == GRADING and not self.playback.is_busy:
            self.open_message = NO_MESSAGE  # some key has called the grading off
        self.buttons["enter"] = "Next " if self.open_message == PASSED else "Grade"
        # There is room for only one of these two buttons.
        self.buttons.pop("x" if self._is_won else HAND_IN_KEY, None)
        self.buttons.update({HAND_IN_KEY: HAND_IN_LABEL} if self._is_won else {"x": "Stuck?"})
        self.buttons["r"] = self.buttons.pop("r")  # it stays last
        is_at_graded_step = self.session.run.position.steps == self._graded_at_step
        shows_graded_robots = is_at_graded_step and not self.playback.playing
        if shows_graded_robots and self.work.grade and self.route_playback:
            self.route_playback.stage(scene)

    def story(self, scene: Scene) -> VerdictText:
        """Only the grade passes or fails a lesson, so the line under the board never does."""
        grade = self.work.grade
        if grade:
            outcome = LessonText(self.lesson).outcome(grade)
            return VerdictText(
                "graded", grade.stars > 0, outcome, LessonText(self.lesson).target.capitalize()
            )
        verdict = self.session.background_judge.verdict
        if verdict is None:
            return VerdictText.of(None)
        progress = LessonText(self.lesson).progress(self.session.run, verdict)
        return VerdictText("not graded", None, f"So far: {progress}")

    def close(self) -> bool:
        """Escape goes from another tool's message back to the briefing, or else leaves."""
        if self.open_message in OTHER_TOOLS_MESSAGES:
            self._show_briefing()
        else:
            self.app_context.back()
        return True

    def level_reloaded(self, level: Level) -> None:
        """An edit to the lesson's words keeps the player's work. Any other makes a new lesson."""
        lesson = Lesson.of(parse_level(level.text, level.path or level.name))
        if lesson.fingerprint == self.lesson.fingerprint:
            self.work.lesson = lesson
            can_go_on = self.session.carry_on_in(self.work.level)
            if not can_go_on:
                self._start_new_run()
        else:
            self.work = LessonAttempt(lesson)
            self.playback.undo_list.clear()
            self._start_new_run()
        self._show_briefing()
        self._report_saving_problem()

    # Changing settings

    def tunable(self) -> tuple[Mapping[str, Any], str]:
        settings = self.session.level.settings
        return {name: settings[name] for name in self.lesson.may_change}, LessonText(
            self.lesson
        ).goal

    def set_value(self, setting: SettingSpec, value: Any) -> None:
        """The grade is for a whole run, so each change starts one."""
        message_before = self.open_message
        self.work.change(setting.name, value)
        self.playback.undo_list.clear()
        self.playback.playing = True
        self._start_new_run()
        if message_before in (NO_MESSAGE, HINT):
            self.open_message = message_before
        else:
            self._show_briefing()
        self._save()

    def start_over(self) -> None:
        """Put every setting back as it was given, and start a new run."""
        if self.work.changes or self.session.run.position.steps:
            undo = partial(self._undo_start_over, self.session, self.work.changes, self.work.grade)
            self.playback.offer_undo(undo)
        self.work.changes = {}
        self.work.grade = None
        self._start_new_run()
        self._show_briefing()
        self._save()

    def _undo_start_over(
        self, session: RunSession, changes: dict[str, Any], grade: Grade | None
    ) -> None:
        self.work.changes = changes
        self.work.grade = grade
        self.route_playback = None
        self.run_controller.show(session)
        self._show_saved_message()
        self._save()

    def _start_new_run(self) -> None:
        self.route_playback = None
        self.run_controller.show(self.session.restarted(self.work.level))

    # Grading

    @property
    def _is_won(self) -> bool:
        return self.work.grade is not None and self.work.grade.stars > 0

    def _winning_answer(self) -> Answer | None:
        if not self._is_won:
            return None
        return Answer.to(self.lesson.level, written_changes(self.work.changes))

    def _grade_or_go_on(self) -> None:
        if self.open_message == PASSED:
            self.app_context.continue_campaign(self.lesson.level)
            return
        self.playback.start_activity("grading", self._grade())
        waiting = Paragraph(f"Training {len(SEEDS)} robots…", "dim")
        self.message_panel.open(GRADING, "Grading", waiting)

    async def _grade(self) -> None:
        """The grade is shown and saved before the robots walk, so that leaving loses nothing."""
        await self.session.background_judge.ready()
        grade = await drain(self.lesson.grading(self.work.changes))
        assert grade
        self.playback.activity = ""
        self.work.take_grade(grade)
        if grade.stars:
            self.app_context.progress.record(self.lesson.fingerprint, "stars", grade.stars)
            self.app_context.report_progress_problem()
        self._show_grade(grade)
        self._save()
        await self._walk_graded_robots(grade)

    async def _walk_graded_robots(self, grade: Grade) -> None:
        """The run on show finishes its training first, so that the floor shows what it learned."""
        await self.run_controller.fast_forward(self.session.run.settings.episodes)
        self.route_playback = RoutePlayback(grade.routes, celebrates=grade.stars > 0)
        self._graded_at_step = self.session.run.position.steps
        await self.route_playback.play(self.playback.changed)

    # Messages

    def _show_saved_message(self) -> None:
        """Show what the player was looking at when the work was last saved."""
        if self.work.shows_hint:
            self._show_hint()
        elif self.work.grade:
            self._show_grade(self.work.grade)
        else:
            self._show_briefing()
        self._report_saving_problem()

    def _next_message(self) -> None:
        """Go round from the briefing (or any other message) to the hint, and then to the curves."""
        if self.open_message == HINT:
            self.open_message = NO_MESSAGE
        elif self.open_message == NO_MESSAGE:
            self._show_briefing()
        else:
            self._show_hint()
        self._save()

    def _show_briefing(self) -> None:
        aside = "h hint · enter grades"
        if self.work.changes:
            aside += " · r starts over"
        briefing = self.lesson.level.settings.briefing
        self.message_panel.open(BRIEFING, "Briefing", briefing, aside=aside)

    def _show_hint(self) -> None:
        hint = Paragraph(self.lesson.level.settings.hint or "This lesson has no hint.", "gold")
        self.message_panel.open(HINT, "Hint", hint, aside="h shows the curves")

    def _show_grade(self, grade: Grade) -> None:
        stars = star_rating(grade.stars)
        if grade.stars:
            title = f"{stars} On try {self.work.tries}"
            aside = "enter goes on" if grade.stars == FULL_STARS else "tune for more, or enter"
            self.message_panel.open(PASSED, title, self.lesson.level.settings.debrief, aside=aside)
        else:
            title = f"{stars} No star yet, on try {self.work.tries}"
            # With an order, the line under the board already says what went wrong.
            trouble = [] if self.lesson.order else [grade.trouble]
            self.message_panel.open(FAILED, title, *trouble, aside="← → tune · h hint")

    # Saving

    def _save(self) -> None:
        self.work.shows_hint = self.open_message == HINT
        self.work.save()
        self._report_saving_problem()

    def _report_saving_problem(self) -> None:
        """Say it once, and not again at each nudge of a setting."""
        problem = self.work.saved.problem
        if problem and problem != self._reported_problem:
            self.app_context.warn(problem)
        self._reported_problem = problem
