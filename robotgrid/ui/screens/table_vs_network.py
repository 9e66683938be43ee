"""The screen on which a Q-table and a neural network learn the same market, side by side.

It shows why large problems need function approximation (Sutton and Barto, chapter 9). The learning
itself is in `TableVsNetwork`.
"""

from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widget import Widget

from robotgrid.evaluation.comparison.table_vs_network import (
    LOSS,
    NETWORK,
    STEPS,
    TABLE,
    TableVsNetwork,
    Trader,
)
from robotgrid.formatting import with_count
from robotgrid.render.scene import Scene, ValueTable
from robotgrid.ui.app_context import AppContext
from robotgrid.ui.key_bindings import Key
from robotgrid.ui.playback import Playback
from robotgrid.ui.screens.pausable_base import PlaybackScreen
from robotgrid.ui.widgets.labelled_values import LabelledValues
from robotgrid.ui.widgets.q_table import QTable
from robotgrid.ui.widgets.sparklines import CurvesPanel, SparklineSeries
from robotgrid.ui.widgets.text_panel import Note

FEATURE_COUNTS = (1, 2, 3, 4, 5, 6, 8, 12, 18, 27)  # what the arrow keys step through
STARTING_GEAR = 7  # 10,000 steps a second
EXPLANATION = (
    "Two traders learn one market, where only the price matters. The table needs a row for "
    "each mix of features; the network can learn to ignore noise. A share of 1 is perfect."
)


def enter(
    app_context: AppContext,
    contest: TableVsNetwork | None = None,
    steps: int = STEPS,
    paused: bool = False,
) -> PlaybackScreen:
    if contest is None:
        contest = TableVsNetwork(max(FEATURE_COUNTS), app_context.seed)
    return TableVsNetworkScreen(app_context, contest, steps, paused)


class TableVsNetworkScreen(PlaybackScreen):
    HELP_INTRODUCTION = (
        "Two traders are learning to buy low and sell high. They also see features that are only "
        "noise. The table needs a row for each mix of those, so it hardly ever meets the same row "
        "twice. The network shares what it learns between states, and finds out what to ignore. "
        "Take noise away, and the table catches up."
    )

    def __init__(
        self, app_context: AppContext, contest: TableVsNetwork, pause_at_step: int, paused: bool
    ) -> None:
        playback = Playback(self.advance, lambda: self.contest.steps, paused, gear=STARTING_GEAR)
        super().__init__(app_context, playback)
        self.contest = contest
        self.pause_at_step = pause_at_step

    def compose(self) -> ComposeResult:
        yield self.status
        yield Note()
        with Horizontal(id="pair"):
            for _ in self.contest.traders:
                with Vertical(classes="lane"):
                    yield LabelledValues()
                    yield QTable()
                    yield CurvesPanel()
        yield self.controls

    def own_keys(self) -> list[Key]:
        return [
            Key("left", self._use_fewer_features, "Fewer features", "Take noise away, and restart"),
            Key("right", self._use_more_features, "More features", "Add noise, and restart"),
            *self.playback_keys(lambda: self._restart_with(self.contest.features)),
        ]

    def advance(self, steps: int) -> None:
        """Pause exactly at `pause_at_step`. If the user then goes on, there is no other stop."""
        steps_left = self.pause_at_step - self.contest.steps
        if steps_left > 0:
            steps = min(steps, steps_left)
        self.contest.advance(steps)
        if self.contest.steps == self.pause_at_step:
            self.playback.pause()

    def _use_fewer_features(self) -> None:
        now = self.contest.features
        smaller = [count for count in FEATURE_COUNTS if count < now]
        self._restart_with(max(smaller, default=now))

    def _use_more_features(self) -> None:
        now = self.contest.features
        larger = [count for count in FEATURE_COUNTS if count > now]
        self._restart_with(min(larger, default=now))

    def _restart_with(self, features: int) -> None:
        old_contest = self.contest

        def restore() -> None:
            self.contest = old_contest

        self.playback.offer_undo(restore)
        self.contest = TableVsNetwork(features, old_contest.seed, old_contest.network.learning_rate)
        self.playback.playing = True

    # Drawing

    def paint(self) -> None:
        contest = self.contest
        title = f"The price and {with_count(contest.features - 1, 'noise feature')}"
        facts = [("seed", str(contest.seed)), ("step", f"{contest.steps:,}")]
        self.status.show(title, self.playback.mode, facts)
        self.query_one(Note).show("", EXPLANATION)
        self._show_lanes()
        self.show_controls(self.control("left", "Less noise"), self.control("right", "More noise"))

    def _show_lanes(self) -> None:
        """Each trader has a column: its figures, its Q-values and its curves."""
        lanes = self.query(".lane")
        for lane, (name, figures) in zip(lanes, self.contest.facts().items(), strict=True):
            lane.query_one(LabelledValues).show(name, figures)
        for lane, trader in zip(lanes, self.contest.traders, strict=True):
            self._show_q_values(lane, trader)
        table_lane, network_lane = lanes
        table_lane.query_one(CurvesPanel).show(self._share_curve(TABLE))
        network_lane.query_one(CurvesPanel).show(self._share_curve(NETWORK), self._loss_curve())

    def _show_q_values(self, lane: Widget, trader: Trader) -> None:
        """For each price, the trader's mean Q-values over noise that it has never trained on."""
        level = self.contest.level
        q = self.contest.fresh_q(trader.agent).mean(axis=1)
        table = lane.query_one(QTable)
        table.title = "Q on fresh states"
        table.show(Scene(level, trader.position.state, value_table=ValueTable(level.world, q)))

    def _share_curve(self, series: int) -> SparklineSeries:
        means = partial(self.contest.history.means, series)
        return SparklineSeries("Share of optimal", means, "good", weight=3, low=-0.5, high=1)

    def _loss_curve(self) -> SparklineSeries:
        means = partial(self.contest.history.means, LOSS)
        return SparklineSeries("Loss", means, "violet", weight=2, low=0)
