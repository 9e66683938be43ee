"""The screen on which two runs that differ in one setting learn side by side, step for step."""

from functools import partial

import numpy as np
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from robotgrid.evaluation.comparison.race_leader import series_to_plot, who_leads
from robotgrid.formatting import short_number
from robotgrid.game.run_commentary import describe_run
from robotgrid.levels.level import Level
from robotgrid.mdp.world import Floats
from robotgrid.run_setup import racing_levels, usual_rivals
from robotgrid.students.agents.loading import new_run
from robotgrid.training.episode_history import ENDING, RETURN, SCREEN_POINTS
from robotgrid.training.run import Run
from robotgrid.ui.app_context import AppContext
from robotgrid.ui.dialogs.prompts_and_menus import Prompt
from robotgrid.ui.key_bindings import Key
from robotgrid.ui.playback import Playback
from robotgrid.ui.run_session import RunSession
from robotgrid.ui.screens.pausable_base import PlaybackScreen
from robotgrid.ui.widgets.board import Board
from robotgrid.ui.widgets.screen_bars import CommentaryBar, VerdictText
from robotgrid.ui.widgets.sparklines import BEFORE_ANY_EPISODE, CurvesPanel, SparklineSeries
from robotgrid.ui.widgets.text_panel import Note, Paragraph

SPEED_FACTOR = 2  # left alone, a race speeds up this much sooner than a single run
SCALE_POINTS = 30  # each curve is squeezed to this many means, from which the scale is chosen
RECENT_POINTS = 10  # the last of those means, which are reported as "lately"


def enter(app_context: AppContext, rivals: str = "", paused: bool = False) -> PlaybackScreen:
    return RaceScreen(app_context, app_context.rival_level, rivals, paused)


class RaceScreen(PlaybackScreen):
    HELP_INTRODUCTION = (
        "Two robots are learning the same level, step for step, with the same luck. They differ "
        "in one setting, which is named above each board. The bars are each one's reward per try, "
        "on one scale. The line below says who leads. One race can be luck, so use Compare to be "
        "sure."
    )

    def __init__(self, app_context: AppContext, level: Level, rivals: str, paused: bool) -> None:
        """`rivals` is a setting and two values, such as "epsilon=0.1,0.3", or "" for the usual."""
        super().__init__(app_context, Playback(self.advance, self.steps_taken, paused))
        self.level = level
        self.seed = app_context.seed
        self.playback.pace.speed_factor = SPEED_FACTOR
        self._make_runs(rivals or usual_rivals(level))

    @property
    def runs(self) -> list[Run]:
        return [session.run for session in self.sessions]

    def compose(self) -> ComposeResult:
        yield self.status
        with Horizontal(id="pair"):
            for _ in self.sessions:
                with Vertical(classes="lane"):
                    yield Board()
                    yield CommentaryBar()
                    yield CurvesPanel()
        yield Note()
        yield self.controls

    def own_keys(self) -> list[Key]:
        return [
            Key("t", self._ask_for_rivals, "Tune", "Choose the two settings that race"),
            *self.playback_keys(lambda: self._restart_with(self.rivals)),
            *self.app_context.screen_keys("levels"),
        ]

    # Running

    def _make_runs(self, rivals: str) -> None:
        levels_by_name = racing_levels(self.level, rivals)
        self.names = list(levels_by_name)
        self.sessions = [
            RunSession(new_run(level, self.seed, SCREEN_POINTS))
            for level in levels_by_name.values()
        ]
        self.rivals = rivals
        self.playback.stride.steps = 1
        self.playback.pace.restart()

    def begin(self) -> None:
        for index, session in enumerate(self.sessions):
            self.start(session.background_judge.work(self.playback.changed), f"judge {index}")

    def steps_taken(self) -> int:
        return max(run.position.steps for run in self.runs)

    def advance(self, steps: int) -> None:
        is_left_alone = self.playback.playing and self.playback.pace.chosen is None
        if is_left_alone:
            self._advance_to_the_finish(steps)
        else:
            for session in self.sessions:
                session.advance(steps)

    def _advance_to_the_finish(self, steps: int) -> None:
        """Each run stops at the level's number of episodes, so that the two can be compared."""
        if all(_episodes_left(run) <= 0 for run in self.runs):
            self.playback.pace.shift(0)  # the speed now counts as chosen, so space runs on
            self.playback.pause()
            return
        for session in self.sessions:
            episodes_left = _episodes_left(session.run)
            if episodes_left > 0:
                # The last episode gets a batch to itself, so that its steps are traced and drawn.
                session.advance(steps, max(1, episodes_left - 1))

    def _ask_for_rivals(self) -> None:
        hint = "One setting and two values, such as epsilon=0.1,0.3 or planning=0,20."
        self.app.push_screen(Prompt("Who races?", hint, self.rivals, self._restart_with))

    def _restart_with(self, rivals: str) -> None:
        """Start a new race, which undo can swap for the old one."""
        old_names = self.names
        old_sessions = self.sessions
        old_rivals = self.rivals

        def restore() -> None:
            self.names = old_names
            self.sessions = old_sessions
            self.rivals = old_rivals
            self.begin()

        self._make_runs(rivals)
        self.playback.offer_undo(restore)
        self.begin()
        self.sync()

    # Drawing

    def paint(self) -> None:
        facts = [("seed", str(self.seed))]
        self.status.show(f"Race: {self.level.title}", self.playback.mode, facts)
        lanes = self.query(".lane")
        for lane, session, name in zip(lanes, self.sessions, self.names, strict=True):
            scene = session.scene()
            scene.seconds = self.playback.glide
            lane.query_one(Board).show(scene, f"{name} · episode {session.run.position.episodes:,}")
            lane.query_one(CommentaryBar).show(_commentary(session))
        for lane, curve in zip(lanes, _curves_on_one_scale(self.runs), strict=True):
            lane.query_one(CurvesPanel).show(curve)
        verdicts = [session.background_judge.verdict for session in self.sessions]
        self.query_one(Note).show("", Paragraph(who_leads(self.names, self.runs, verdicts), "gold"))
        self.show_controls(self.control("r", "Reset"), self.control("t", "Tune"))


def _episodes_left(run: Run) -> int:
    return run.settings.episodes - run.position.episodes


def _commentary(session: RunSession) -> VerdictText:
    """The verdict, once a run has learned or used up its episodes. Until then, how it is going."""
    verdict = session.background_judge.verdict
    if verdict and (verdict.is_learned or _episodes_left(session.run) <= 0):
        return VerdictText.of(verdict)
    return VerdictText("learning", None, describe_run(session.run, verdict, None))


def _curves_on_one_scale(runs: list[Run]) -> list[SparklineSeries]:
    """A curve for each run: its reward per episode or, where that never varies, its steps."""
    series = series_to_plot(runs)
    is_reward = series == RETURN
    means_per_run = [run.history.means(series, SCALE_POINTS) for run in runs]
    low, high = _shared_scale(means_per_run, is_higher_better=is_reward)
    curves = []
    for run, means in zip(runs, means_per_run, strict=True):
        lately = f"lately {short_number(means[-RECENT_POINTS:].mean(), 3)}" if means.size else ""
        has_endings = run.world.has_goal and not run.world.is_bandit
        curve = SparklineSeries(
            title="Reward per episode" if is_reward else "Steps per episode",
            means=partial(run.history.means, series),
            pen="good" if is_reward else "robot",
            note=lately,
            low=low,
            high=high,
            endings=partial(run.history.means, ENDING) if has_endings else None,
            while_empty=BEFORE_ANY_EPISODE,
        )
        curves.append(curve)
    return curves


def _shared_scale(means_per_run: list[Floats], is_higher_better: bool) -> tuple[float, float]:
    """The lowest and highest value to show.

    The worst tenth is left out, or the first few disastrous episodes would flatten all the rest.
    """
    values = np.sort(np.concatenate(means_per_run)).tolist()
    if not values:
        return 0.0, 0.0
    left_out = len(values) // 10
    if is_higher_better:
        return values[left_out], values[-1]
    return values[0], values[-1 - left_out]
