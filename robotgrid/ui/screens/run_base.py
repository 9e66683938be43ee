"""A screen that shows one run: the board, the Q-table, the last update, the curves, and tools."""

from collections.abc import Callable, Sequence
from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from robotgrid.errors import InputError
from robotgrid.formatting import short_number
from robotgrid.levels.level import Level
from robotgrid.render.scene import Scene
from robotgrid.training.agent_errors import AgentError
from robotgrid.training.run import Run
from robotgrid.training.step_record import StepRecord
from robotgrid.ui.app_context import AppContext
from robotgrid.ui.key_bindings import PASS, Key
from robotgrid.ui.run_controller import RunController
from robotgrid.ui.screens.pausable_base import PlaybackScreen
from robotgrid.ui.tools.base import Tool, ToolContext, ToolMessagePanel
from robotgrid.ui.widgets.board import Board, Picked
from robotgrid.ui.widgets.q_table import QTable
from robotgrid.ui.widgets.q_update_panel import UpdatePanel
from robotgrid.ui.widgets.screen_bars import CommentaryBar
from robotgrid.ui.widgets.sparklines import CurvesPanel, sparklines_for_run


def _episode_on_show(run: Run, last_step: StepRecord | None) -> int:
    """Counting from 1. An episode that has ended stays on show until the next one's first step."""
    if last_step:
        return last_step.episode + 1
    position = run.position
    has_just_ended = position.episodes > 0 and position.length == 0
    return position.episodes if has_just_ended else position.episodes + 1


class RunScreen(PlaybackScreen):
    """The watch screen and the lessons are RunScreens with different tools."""

    HELP_INTRODUCTION = (
        "A robot is learning to get home, and nobody has told it the rules. For each cell and "
        "each move it keeps one number, a Q-value: all the reward it expects from making that "
        "move. After every step it nudges one number towards what really happened. The floor "
        "glows where its numbers are high, arrows show the move it prefers, and the line is the "
        "route it would take. The bars are its reward in each try, or episode: green if it got "
        "home, red if it crashed."
    )

    def __init__(
        self,
        app_context: AppContext,
        run_controller: RunController,
        tools: Sequence[Callable[[ToolContext], Tool]],
        buttons: dict[str, str],
        linked_screens: Sequence[str],
    ) -> None:
        """`buttons` gives a label to each key that should also be in the row of controls.

        The `tools` are offered each key and click in their order. The `linked_screens` are the
        names of those that a key opens from here.
        """
        is_home = run_controller is app_context.home
        super().__init__(app_context, run_controller.playback, is_home)
        self.run_controller = run_controller
        self.buttons = buttons
        self.linked_screens = linked_screens
        self.message_panel = ToolMessagePanel(run_controller)
        tool_context = ToolContext(app_context, run_controller, self.message_panel)
        self.tools = [make_tool(tool_context) for make_tool in tools]
        self.board = Board()
        self.table = QTable()
        self.update_panel = UpdatePanel()
        self.top = Horizontal(id="top")
        self.curves = CurvesPanel()
        self.commentary = CommentaryBar()

    def compose(self) -> ComposeResult:
        yield self.status
        with self.top:
            yield self.board
            with Vertical(id="side"):
                yield self.table
                yield from (tool.side for tool in self.tools if tool.side)
                yield self.update_panel
        yield self.curves
        yield self.message_panel
        yield from (tool.bottom for tool in self.tools if tool.bottom)
        yield self.commentary
        yield self.controls

    def begin(self) -> None:
        self.run_controller.start_judging()
        for tool in self.tools:
            tool.begin()

    def own_keys(self) -> list[Key]:
        """The tools come first, as one may take over a key, such as space, while it is open."""
        keys = []
        for tool in self.tools:
            keys += tool.own_keys()
        keys += self.app_context.screen_keys(*self.linked_screens)
        keys += self.playback_keys(self.run_controller.reset)
        keys.append(Key("escape", self._close_a_tool))
        return keys

    def _close_a_tool(self) -> object:
        for tool in self.tools:
            if tool.close():
                return None
        return PASS

    def paint(self) -> None:
        """Hand each tool, and then each panel, the run as it is now."""
        session = self.run_controller.session
        run = session.run
        self.run_controller.solve_again_if_needed()
        scene = self.run_controller.scene()
        last_step = next(iter(run.recent(1)), None)
        for tool in self.tools:
            tool.show(scene)
        self._choose_panels()
        self._paint_status(scene, last_step)
        self.board.show(scene)
        self.top.set_class(self.board.is_wide, "-stacked")
        self.top.set_class(scene.level.world.is_bandit and self.table.display, "-bandit")
        self.table.show(scene)
        self.update_panel.show(last_step, run)
        if self.curves.display:
            self.curves.show(*sparklines_for_run(run, session.background_judge.judge))
        self._paint_commentary(scene)
        buttons = [self.control(name, label) for name, label in self.buttons.items()]
        self.show_controls(*buttons)

    def _choose_panels(self) -> None:
        """The Q-table and the curves each give way to a tool's panel."""
        self.table.display = not any(tool.side and tool.side.display for tool in self.tools)
        wanted = self.run_controller.message_panel
        self.curves.display = not wanted
        self.message_panel.display = bool(wanted) and wanted == self.message_panel.message_name

    def _paint_status(self, scene: Scene, last_step: StepRecord | None) -> None:
        run = self.run_controller.run
        score = scene.last.score if scene.last else run.position.score
        facts = [
            ("seed", str(run.seed)),
            ("episode", f"{_episode_on_show(run, last_step):,}"),
            ("step", f"{run.position.steps:,}"),
            ("score", short_number(score)),
        ]
        self.status.show(run.level.title, self._mode(), facts)

    def _mode(self) -> str:
        session = self.run_controller.session
        if session.demo:
            return "greedy run"
        return "coach" if session.coaching else self.playback.mode

    def _paint_commentary(self, scene: Scene) -> None:
        """Show the words of the first tool that has any."""
        for tool in self.tools:
            words = tool.story(scene)
            if words:
                self.commentary.show(words)
                return

    def on_picked(self, event: Picked) -> None:
        self.attempt(partial(self._pick, event))

    def _pick(self, event: Picked) -> None:
        """Select the place, unless it was clicked on the board and a tool has a use for that."""
        if event.is_dragged is not None:  # which it is only on the board
            for tool in self.tools:
                if tool.pick(event.place, event.is_dragged):
                    return
        self.run_controller.session.select(event.place, event.action)

    def show_error(self, error: InputError) -> None:
        if isinstance(error, AgentError):
            self.playback.pause()
            advice = "Mend the file, and start robotgrid again."
            self.message_panel.fail("Your agent stopped", str(error), advice)
        else:
            super().show_error(error)

    def level_reloaded(self, level: Level) -> None:
        for tool in self.tools:
            tool.level_reloaded(level)
        self.sync()

    def filming(self) -> Callable[[], bytes]:
        from robotgrid.render.gifs import check_gif_possible, replay_gif

        session = self.run_controller.session
        check_gif_possible(session.level)
        return partial(replay_gif, session.past().from_the_start(), session.run.position.steps)

    def exported_run(self) -> Run:
        return self.run_controller.run
