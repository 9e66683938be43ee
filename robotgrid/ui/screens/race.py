"""Race: two settings learn the same level side by side, step for step."""

from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import Footer

from robotgrid.analysis.race import telling_series, who_leads
from robotgrid.api.starting import racing_levels, usual_rivals
from robotgrid.learning.history import RETURN, SCREEN_POINTS
from robotgrid.learning.trainer import Trainer
from robotgrid.text import short
from robotgrid.ui import keys
from robotgrid.ui.screens.dialogs import Prompt
from robotgrid.ui.screens.live import LiveScreen
from robotgrid.ui.session import Session
from robotgrid.ui.widgets.bars import Control, ControlBar, Ruling, StatusBar, VerdictBar
from robotgrid.ui.widgets.curves import Curve, CurvesPanel
from robotgrid.ui.widgets.note import Note, Paragraph
from robotgrid.ui.widgets.world_panel import WorldPanel
from robotgrid.worlds.level import Level


class RaceScreen(LiveScreen):
    BINDINGS = [
        keys.key("t", "tune", "Tune", "Choose the two settings that race"),
        keys.BACK,
        keys.LEVELS,
        keys.HELP,
        keys.QUIT,
    ]

    def __init__(self, level: Level, seed: int, rivals: str = "", paused: bool = False) -> None:
        super().__init__(paused)
        self.level, self.seed, self.pace.haste = level, seed, 2
        self._line_up(rivals or usual_rivals(level))

    def _line_up(self, rivals: str) -> None:
        sides = racing_levels(self.level, rivals)
        self.names = list(sides)
        self.sessions = [
            Session(Trainer(level, self.seed, SCREEN_POINTS)) for level in sides.values()
        ]
        self.rivals, self.pace.running_time, self.stride.steps = rivals, 0, 1

    def compose(self) -> ComposeResult:
        yield StatusBar()
        with Horizontal(id="pair"):
            for _ in range(2):
                with Vertical(classes="lane"):
                    yield WorldPanel()
                    yield VerdictBar()
                    yield CurvesPanel()
        yield Note()
        yield ControlBar()
        yield Footer(compact=True)

    def begin(self) -> None:
        for index, session in enumerate(self.sessions):
            self.start(session.referee.work(self.verdict_changed), f"referee {index}")

    def advance(self, steps: int) -> None:
        """Left alone, each stops at the level's episodes, so that the two can be compared."""
        is_unattended = self.playing and self.pace.chosen is None
        left = [s.run.settings.episodes - s.run.at.episodes for s in self.sessions]
        for session, episodes in zip(self.sessions, left, strict=True):
            if not is_unattended:
                session.advance(steps)
            elif episodes > 0:
                session.advance(steps, max(1, episodes - 1))
        if is_unattended and max(left) <= 0:
            self.pace.shift(0)
            self.pause()

    def steps_taken(self) -> int:
        return max(session.run.at.steps for session in self.sessions)

    def paint(self) -> None:
        self.query_one(StatusBar).show(
            f"Race: {self.level.title}",
            "" if self.playing else "paused",
            [("seed", str(self.seed))],
        )
        # One scale for both, which leaves out the first few disasters.
        runs = [session.run for session in self.sessions]
        series = telling_series(runs)
        curves = [run.history.means(series, 30) for run in runs]
        every = sorted(value for curve in curves for value in curve.tolist()) or [0.0]
        cut = len(every) // 10
        low, high = (every[cut], every[-1]) if series == RETURN else (every[0], every[-1 - cut])
        title, pen = ("Reward/episode", "good") if series == RETURN else ("Steps/episode", "robot")
        for lane, session, name, curve in zip(
            self.query(".lane"), self.sessions, self.names, curves, strict=True
        ):
            run = session.run
            lane.query_one(WorldPanel).show(
                session.scene(), f"{name} · episode {run.at.episodes:,}"
            )
            lane.query_one(VerdictBar).show(Ruling.of(session.referee.verdict))
            lately = f"lately {short(curve[-10:].mean(), 3)}" if curve.size else ""
            means = partial(run.history.means, series)
            lane.query_one(CurvesPanel).show(Curve(title, means, pen, 1, lately, low, high))
        verdicts = [session.referee.verdict for session in self.sessions]
        self.query_one(Note).show("", Paragraph(who_leads(self.names, runs, verdicts), "gold"))
        self.query_one(ControlBar).show([*self.transport(), Control("t", "Tune", "tune")])

    def _restart(self, rivals: str) -> None:
        before = self.names, self.sessions, self.rivals

        def restore() -> None:
            self.names, self.sessions, self.rivals = before
            self.begin()

        self._line_up(rivals)
        self.offer_undo(restore)
        self.begin()
        self.sync()

    def action_reset(self) -> None:
        self._restart(self.rivals)

    def action_tune(self) -> None:
        hint = "One setting and two values, such as epsilon=0.1,0.3 or planning=0,20."
        self.app.push_screen(Prompt("Who races?", hint, self.rivals, self._restart))
