"""One run on screen: the board, the Q-table, the last update, the curves, and its tools."""

from collections.abc import Callable, Sequence
from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from robotgrid.errors import InputError
from robotgrid.learning.blame import AgentError
from robotgrid.learning.run import Run
from robotgrid.text import short
from robotgrid.ui.bench import Bench
from robotgrid.ui.desk import Desk
from robotgrid.ui.keys import PASS, Key
from robotgrid.ui.screens.live import LiveScreen
from robotgrid.ui.tools.tool import Drawer, Kit, Tool
from robotgrid.ui.widgets.bars import StoryBar
from robotgrid.ui.widgets.board import Board, Picked
from robotgrid.ui.widgets.curves import CurvesPanel, curves_of
from robotgrid.ui.widgets.q_table import QTable
from robotgrid.ui.widgets.update_panel import UpdatePanel
from robotgrid.worlds.level import Level


class RunScreen(LiveScreen):
    SEEING = (
        "A robot is learning to get home, and nobody has told it the rules. For each cell and "
        "each move it keeps one number, a Q-value: all the reward it expects from making that "
        "move. After every step it nudges one number towards what really happened. The floor "
        "glows where its numbers are high, arrows show the move it prefers, and the line is the "
        "route it would take. The bars are its reward in each try, or episode: green if it got "
        "home, red if it crashed."
    )

    def __init__(
        self,
        desk: Desk,
        bench: Bench,
        tools: Sequence[Callable[[Kit], Tool]],
        buttons: dict[str, str],
        doors: Sequence[str],
    ) -> None:
        """Of two tools, the earlier has the first say. `buttons` labels keys for the controls."""
        super().__init__(desk, bench.transport, is_home=bench is desk.home)
        self.bench, self.drawer, self.buttons, self.doors = bench, Drawer(bench), buttons, doors
        self.tools = [make(Kit(desk, bench, self.drawer)) for make in tools]
        self.board, self.table, self.update = Board(), QTable(), UpdatePanel()
        self.top = Horizontal(id="top")
        self.curves, self.story = CurvesPanel(), StoryBar()

    def compose(self) -> ComposeResult:
        yield self.status
        with self.top:
            yield self.board
            with Vertical(id="side"):
                yield self.table
                yield from (tool.side for tool in self.tools if tool.side)
                yield self.update
        yield self.curves
        yield self.drawer
        yield from (tool.bottom for tool in self.tools if tool.bottom)
        yield self.story
        yield self.controls

    def begin(self) -> None:
        self.bench.start_judging()
        for tool in self.tools:
            tool.begin()

    def own_keys(self) -> list[Key]:
        """The tools come first, as some stand in for the transport or take escape for a moment."""
        return [
            *(key for tool in self.tools for key in tool.own_keys()),
            *self.desk.doors(*self.doors),
            *self.transport_keys(self.bench.reset),
            Key("escape", self._close),
        ]

    def _close(self) -> object:
        return None if any(tool.close() for tool in self.tools) else PASS

    def paint(self) -> None:
        bench, session, run = self.bench, self.bench.session, self.bench.run
        bench.check_answer_key()
        scene, at, last = bench.scene(), run.at, next(iter(run.recent(1)), None)
        for tool in self.tools:
            tool.show(scene)
        self.table.display = not any(tool.side and tool.side.display for tool in self.tools)
        self.curves.display = not bench.drawer
        self.drawer.display = bool(bench.drawer) and bench.drawer == self.drawer.holds

        episode = last.episode + 1 if last else at.episodes + (not at.episodes or at.length > 0)
        facts = [("seed", str(run.seed)), ("episode", f"{episode:,}"), ("step", f"{at.steps:,}")]
        facts += [("score", short(scene.last.score if scene.last else at.score))]
        mode = (
            "greedy run" if session.demo else "coach" if session.coaching else self.transport.mode
        )
        self.status.show(run.level.title, mode, facts)
        self.board.show(scene)
        self.top.set_class(self.board.is_wide, "-stacked")
        self.table.show(scene)
        self.update.show(last, run)
        if self.curves.display:
            self.curves.show(*curves_of(run, session.referee.judge))
        self.story.show(next(filter(None, (tool.story(scene) for tool in self.tools))))
        self.show_controls(*(self.control(name, label) for name, label in self.buttons.items()))

    def on_picked(self, event: Picked) -> None:
        def pick() -> None:
            is_on_board = event.is_dragged is not None
            if not (
                is_on_board
                and any(tool.pick(event.place, bool(event.is_dragged)) for tool in self.tools)
            ):
                self.bench.session.select(event.place, event.action)

        self.attempt(pick)

    def complain(self, error: InputError) -> None:
        if isinstance(error, AgentError):
            self.transport.pause()
            advice = "Mend the file, and start robotgrid again."
            self.drawer.fail("Your agent stopped", str(error), advice)
        else:
            super().complain(error)

    def level_reloaded(self, level: Level) -> None:
        for tool in self.tools:
            tool.level_reloaded(level)
        self.sync()

    def filming(self) -> Callable[[], bytes]:
        from robotgrid.api.films import check_filmable, film_past

        check_filmable(self.bench.run.level)
        return partial(
            film_past, self.bench.session.past().from_the_start(), self.bench.run.at.steps
        )

    def exported_run(self) -> Run:
        return self.bench.run
