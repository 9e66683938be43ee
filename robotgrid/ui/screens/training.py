"""A run on screen: its layout, and the controls that move it forwards and backwards."""

import asyncio
import time
from collections.abc import Collection, Iterator
from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Footer

from robotgrid.game.robots import GreedyRun
from robotgrid.learning.history import EPSILON, RETURN, History
from robotgrid.learning.run import FOREVER
from robotgrid.settings import KEYS
from robotgrid.text import short
from robotgrid.ui.background import breathe, drain
from robotgrid.ui.keys import key
from robotgrid.ui.scene import Scene
from robotgrid.ui.screens.dialogs import Menu, Prompt
from robotgrid.ui.screens.live import LiveScreen
from robotgrid.ui.session import Session
from robotgrid.ui.widgets.bars import Control, ControlBar, Ruling, StatusBar, VerdictBar
from robotgrid.ui.widgets.curves import Curve, CurvesPanel
from robotgrid.ui.widgets.note import Note
from robotgrid.ui.widgets.q_table import QTable
from robotgrid.ui.widgets.tuning import TuningPanel
from robotgrid.ui.widgets.update_panel import UpdatePanel
from robotgrid.ui.widgets.why import WhyPanel
from robotgrid.ui.widgets.world_panel import WorldPanel
from robotgrid.worlds.world import Event

PATIENCE = 0.06  # seconds of rewinding done on the spot, before progress is shown


class TrainingScreen(LiveScreen):
    BINDINGS = [
        key("e", "finish_episode", "Finish the episode", "Run to its end, and pause"),
        key("b", "back", "Step back", "Undo the last step, exactly"),
        key("B", "back_episode", "Episode back", "Rewind to the end of the episode before"),
        key("j", "jump", "Jump to an episode", "Rewind or run on to any episode"),
        key("u", "until", "Run until", "The next goal, crash or change of verdict"),
        key("g", "greedy", "Greedy run", "Show the learned policy, with no exploring or learning"),
    ]

    def __init__(self, session: Session, paused: bool = False, gear: int | None = None) -> None:
        super().__init__(paused, gear)
        self.session = session
        self.activity = ""  # what an errand is doing
        self.stop_at = session.run.settings.episodes  # where the route is shown, left alone

    def compose(self) -> ComposeResult:
        yield StatusBar()
        with Horizontal(id="top"):
            yield WorldPanel()
            yield QTable()
            yield TuningPanel()
        yield VerdictBar()
        with Horizontal(id="bottom"):
            yield UpdatePanel()
            yield CurvesPanel()
        yield WhyPanel()
        yield Note(id="note")
        yield ControlBar()
        yield Footer(compact=True)

    def begin(self) -> None:
        self.start(self.session.referee.work(self.verdict_changed), "referee")

    def load(self, session: Session) -> None:
        if self.session.run.at.steps:
            self.offer_undo(partial(self.show, self.session))
        self.show(session)

    def show(self, session: Session) -> None:
        self.session, self.stride.steps = session, 1
        self.stop_at, self.pace.running_time = session.run.settings.episodes, 0
        was_playing = self.playing
        self.pause()
        self.playing = was_playing
        self.begin()
        self.sync()

    # Drawing

    def paint(self) -> None:
        self.paint_scene(self.session.scene())

    def paint_scene(self, scene: Scene) -> None:
        run = self.session.run
        self.set_class(not run.level.grid, "-table")
        at, last = run.at, next(iter(run.recent(1)), None)
        episode = last.episode + 1 if last else at.episodes + (not at.episodes or at.length > 0)
        facts = [("seed", str(run.seed)), ("episode", f"{episode:,}"), ("step", f"{at.steps:,}")]
        facts += [("score", short(scene.last.score if scene.last else at.score))]
        self.query_one(StatusBar).show(run.level.title, self.mode(), facts)
        self.query_one(WorldPanel).show(scene)
        self.query_one(QTable).show(scene)
        self.query_one(VerdictBar).show(self.ruling(), self.remark(scene))
        if self.query_one("#bottom").display:
            self.query_one(UpdatePanel).show(last, run)
            self.query_one(CurvesPanel).show(*self.curves(run.history))
        controls = self.transport(
            Control("b", "Back", "back"), Control("e", "Episode", "finish_episode")
        )
        greedy = Control("g", "Greedy", "greedy", bool(self.session.demo) and self.is_busy)
        self.query_one(ControlBar).show([*controls, greedy, Control("t", "Tune", "tune")])

    def curves(self, history: History) -> list[Curve]:
        epsilon = short(self.session.run.epsilon, 2)
        return [
            Curve("Reward/episode", partial(history.means, RETURN), "good", 2),
            Curve("ε", partial(history.means, EPSILON), "violet", 1, epsilon, low=0),
        ][: 1 + self.session.run.uses_epsilon]

    def mode(self) -> str:
        if self.session.demo:
            return "greedy run"
        return self.activity if self.is_busy else "" if self.playing else "paused"

    def ruling(self) -> Ruling | None:
        return Ruling.of(self.session.referee.verdict)

    def remark(self, scene: Scene) -> str:
        """Words to show in place of the verdict's figures."""
        return ""

    # Forwards

    def steps_taken(self) -> int:
        return self.session.run.at.steps

    def advance(self, steps: int) -> None:
        left = self.stop_at - self.session.run.at.episodes
        is_unattended = self.playing and self.pace.chosen is None and left > 0
        self.session.advance(steps, max(1, left - 1) if is_unattended else FOREVER)
        if steps > 1000:
            self.robotgrid.accelerator.want_speed(self.session.run)
        if is_unattended and self.session.run.at.episodes >= self.stop_at:
            self.action_greedy()

    async def hurry(self, episode: int = FOREVER, stop_on: Collection[Event] = ()) -> None:
        """Run flat out to the end of an episode, or until an event."""
        started = time.perf_counter()
        while (left := episode - self.session.run.at.episodes) > 0:
            with self.stride.timing(self.steps_taken) as steps:
                stopped = self.session.advance(steps, max(1, left - 1), stop_on)
            self.is_stale = True
            if stopped:
                return
            if time.perf_counter() - started > 1:
                self.robotgrid.accelerator.want_speed(self.session.run)
            await breathe()

    def action_finish_episode(self) -> None:
        self.activity, self.stride.steps = "finishing", self.session.run.safe_stride
        self.errand(self.hurry(self.session.run.at.episodes + 1))

    def action_until(self) -> None:
        def until(*events: Event) -> None:
            self.activity = "running until"
            self.errand(self.hurry(stop_on=events) if events else self._until_verdict_changes())

        run = self.session.run
        choices = {
            f"the {'next' if run.at.goals else 'first'} goal": (Event.GOAL,),
            "the next crash": (Event.MINE, Event.CLIFF),
        }
        possible = {
            name: partial(until, *events)
            for name, events in choices.items()
            if any((run.world.event == event).any() for event in events)
        }
        self.app.push_screen(Menu("Run until", possible | {"the verdict changes": until}))

    async def _until_verdict_changes(self) -> None:
        referee = self.session.referee
        standing = (await referee.fresh()).kind
        while (await referee.fresh()).kind == standing:
            await self.hurry(self.session.run.next_snapshot)

    def action_greedy(self) -> None:
        if self.session.demo and self.is_busy:
            self.session.demo = None
            self.pause()
        else:
            self.errand(self.show_route())

    async def show_route(self) -> None:
        run = self.session.run
        self.session.demo = demo = GreedyRun(run.level, run.greedy(), run.seed + run.at.steps)
        route = self.session.referee.verdict and self.session.referee.verdict.route
        speed = max(5, len(route.moves) / 8) if route else 8  # moves a second
        while not demo.is_over:
            self.is_stale = True
            await asyncio.sleep(max(1 / speed, 0.03))
            for _ in range(min(200, max(1, int(speed * 0.03)))):
                if not demo.is_over:
                    demo.step()

    # Backwards

    def action_back(self) -> None:
        self.seek(step=max(0, self.session.run.at.steps - 1))

    def action_back_episode(self) -> None:
        at = self.session.run.at
        self.seek(episode=max(0, at.episodes - (at.length == 0)))

    def action_jump(self) -> None:
        def jump(text: str) -> None:
            self.seek(episode=KEYS["episodes"].read(text))

        self.session.timeline("Rewinding")
        hint = f"Go to the end of which episode? {self.session.run.at.episodes:,} are done."
        self.app.push_screen(Prompt("Jump", hint, "", jump))

    def seek(self, step: int = FOREVER, episode: int = FOREVER) -> None:
        replay = self.session.timeline("Rewinding").seek(step, episode)
        self.session.demo, self.session.cycle = None, ()
        self.pause()
        began = time.perf_counter()
        if any(time.perf_counter() - began > PATIENCE for _ in replay):
            self.errand(self._keep_seeking(replay))
        else:
            self.rewound()

    async def _keep_seeking(self, replay: Iterator[float]) -> None:
        def show(done: float) -> None:
            self.activity, self.is_stale = f"replaying {done:.0%}", True

        await drain(replay, show)
        self.rewound()

    def rewound(self) -> None:
        """The run has jumped, perhaps across a change of γ."""
        self.session.referee.poke()
        self.check_answer_key()
        self.sync()

    def check_answer_key(self) -> None:
        referee = self.session.referee
        if referee.gamma != self.session.run.settings.gamma:
            referee.dismiss()
            self.begin()
