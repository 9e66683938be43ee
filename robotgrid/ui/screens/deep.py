"""The table against the network, side by side."""

from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import Footer

from robotgrid.deep.contest import LOSS, NETWORK, TABLE, Contest
from robotgrid.text import counted
from robotgrid.ui import keys
from robotgrid.ui.scene import Scene, Sheet
from robotgrid.ui.screens.live import LiveScreen
from robotgrid.ui.widgets.bars import Control, ControlBar, StatusBar
from robotgrid.ui.widgets.curves import Curve, CurvesPanel
from robotgrid.ui.widgets.facts import Facts
from robotgrid.ui.widgets.q_table import QTable

FEATURE_COUNTS = (1, 2, 3, 4, 5, 6, 8, 12, 18, 27)


class DeepScreen(LiveScreen):
    BINDINGS = [
        keys.key("left", "features(-1)", "Fewer features", "Take noise away, and start again"),
        keys.key("right", "features(1)", "More features", "Add noise, and start again"),
        keys.BACK,
        keys.HELP,
        keys.QUIT,
    ]

    def __init__(self, contest: Contest, steps: int, paused: bool = False) -> None:
        super().__init__(paused, gear=7)
        self.contest, self.stop_at = contest, steps

    def compose(self) -> ComposeResult:
        yield StatusBar()
        with Horizontal(id="pair"):
            for _ in range(2):
                with Vertical(classes="lane"):
                    yield Facts()
                    yield QTable()
                    yield CurvesPanel()
        yield ControlBar()
        yield Footer(compact=True)

    def advance(self, steps: int) -> None:
        left = self.stop_at - self.contest.steps
        self.contest.advance(min(steps, left) if left > 0 else steps)
        if self.contest.steps == self.stop_at:
            self.pause()

    def steps_taken(self) -> int:
        return self.contest.steps

    def paint(self) -> None:
        contest = self.contest
        facts = [("seed", str(contest.seed)), ("step", f"{contest.steps:,}")]
        title = f"The price and {counted(contest.features - 1, 'noise feature')}"
        self.query_one(StatusBar).show(title, "" if self.playing else "paused", facts)
        lanes = zip(
            self.query(".lane"),
            contest.facts().items(),
            contest.traders,
            (TABLE, NETWORK),
            strict=True,
        )
        for lane, (name, figures), trader, series in lanes:
            lane.query_one(Facts).show(name, figures)
            sheet = Sheet(contest.fresh_q(trader.agent).mean(axis=1), contest.level.world.allowed)
            table = lane.query_one(QTable)
            table.title = "Q on fresh states"
            table.show(Scene(contest.level, trader.at.state, sheet=sheet))
            share = Curve(
                "Share of optimal", partial(contest.history.means, series), "good", 3, "", -0.5, 1
            )
            loss = Curve("Loss", partial(contest.history.means, LOSS), "violet", 2, low=0)
            lane.query_one(CurvesPanel).show(*([share, loss] if series == NETWORK else [share]))
        features = [
            Control("←", "Fewer", "features(-1)"),
            Control("→", "More features", "features(1)"),
        ]
        self.query_one(ControlBar).show([*self.transport(), *features])

    def _restart(self, features: int) -> None:
        self.offer_undo(partial(setattr, self, "contest", self.contest))
        self.contest = Contest(features, self.contest.seed, self.contest.network.learning_rate)
        self.playing = True
        self.sync()

    def action_reset(self) -> None:
        self._restart(self.contest.features)

    def action_features(self, way: int) -> None:
        now = self.contest.features
        self._restart(next((n for n in FEATURE_COUNTS[::way] if (n - now) * way > 0), now))
