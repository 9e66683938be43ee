"""The screen that sets dynamic programming beside a robot that has only its own steps.

The planner knows the world's rules, and updates every entry in each sweep (Sutton and Barto,
sections 4.1, 4.3 and 4.4). For each sweep the robot gets as many steps as there are entries, within
a limit, so the two have made about as many updates.
"""

import asyncio
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from textual.app import ComposeResult
from textual.containers import Horizontal

from robotgrid.formatting import short_number, with_count
from robotgrid.learning.planning import (
    METHODS,
    POLICY_EVALUATION,
    POLICY_ITERATION,
    VALUE_ITERATION,
)
from robotgrid.levels.level import Level
from robotgrid.mdp.world import Floats
from robotgrid.render.scene import Scene, ValueTable
from robotgrid.solving.planning_run import PlanningRun
from robotgrid.training.episode_history import SCREEN_POINTS
from robotgrid.training.time_slices import SCREEN_SLICE
from robotgrid.training.trainer import Trainer
from robotgrid.ui.app_context import AppContext
from robotgrid.ui.background_work import drain, in_background
from robotgrid.ui.key_bindings import Key
from robotgrid.ui.playback import Playback
from robotgrid.ui.run_session import RunSession
from robotgrid.ui.screens.playback_base import PlaybackScreen
from robotgrid.ui.widgets.board import Board
from robotgrid.ui.widgets.q_table import QTable
from robotgrid.ui.widgets.text_panel import Note, Paragraph

MOST_UPDATES_PER_SWEEP = 2000  # for the robot, counting those that it makes by planning

# Limits on the sweeps that are kept, to be stepped back through:
MOST_BYTES = 100_000_000
MOST_KEPT = 1000
FEWEST_KEPT = 3


class Explanation(NamedTuple):
    next_value: str  # how the method's update values the next state
    words: str


EXPLANATIONS = {
    VALUE_ITERATION: Explanation(
        "max Q(s′)",
        "A sweep does this for every entry, so a reward's news spreads by one step.",
    ),
    POLICY_EVALUATION: Explanation(
        "mean Q(s′)",
        "This finds what moving at random is worth. The arrows show how to do better.",
    ),
    POLICY_ITERATION: Explanation(
        "Q(s′, its move)",
        "Find what a policy is worth, switch to its best moves, and repeat.",
    ),
}


class ShownSweep(NamedTuple):
    """How things stood after one sweep."""

    number: int
    values: Floats
    values_before: Floats  # from which its Q-values were backed up
    round: int  # of policy iteration; otherwise 0


class SweepHistory:
    """A planner's run, and its latest sweeps, so that they can be taken back and shown again."""

    def __init__(self, level: Level, method: str) -> None:
        self.run = PlanningRun(level.world, level.settings.gamma, method)
        zeros = self.run.values
        kept = min(MOST_KEPT, max(FEWEST_KEPT, MOST_BYTES // zeros.nbytes))
        self._past = deque([ShownSweep(0, zeros, zeros, 0)], maxlen=kept)
        self._ahead: list[ShownSweep] = []  # made but not now shown, with the next one last

    @property
    def latest(self) -> ShownSweep:
        return self._past[-1]

    @property
    def is_at_end(self) -> bool:
        return self.run.is_over and not self._ahead

    @property
    def awaits_check(self) -> bool:
        return self.run.needs_check and not self._ahead

    @property
    def has_valued_a_policy(self) -> bool:
        """Was the latest sweep the last of its round?"""
        number = self.latest.number
        return number > 0 and self.run.residuals[number - 1] < self.run.options.tolerance

    def forward(self) -> bool:
        """Go on by one sweep, and return whether there was one."""
        if not self._ahead:
            self._sweep_ahead()
        if not self._ahead:
            return False
        self._past.append(self._ahead.pop())
        if self.has_valued_a_policy and not self._ahead:
            self._sweep_ahead()  # only going on tells whether that was the last sweep
        return True

    def _sweep_ahead(self) -> None:
        run = self.run
        last = self.latest
        # With a discount the checks are instant. Without, the screen leaves them to a thread.
        if run.sweep() if run.gamma < 1 else run.sweep_unchecked():
            self._ahead.append(ShownSweep(run.sweeps, run.values, last.values, run.rounds))

    def back(self) -> None:
        """Take back the latest sweep, if the one before it is still kept."""
        if len(self._past) > 1:
            self._ahead.append(self._past.pop())


async def enter(app_context: AppContext) -> PlaybackScreen:
    level = app_context.home.run.present_level
    planner = await in_background(SweepHistory, level, VALUE_ITERATION)
    return SweepsScreen(app_context, level, planner)


def _robot_steps_per_sweep(level: Level) -> int:
    """One for each entry that can be chosen, unless that many would hold up the screen."""
    world = level.world
    entries = int(world.allowed[world.before_any_lightning].sum())
    updates_per_step = 1 + level.settings.planning
    return max(1, min(entries, MOST_UPDATES_PER_SWEEP // updates_per_step))


class SweepsScreen(PlaybackScreen):
    HELP_INTRODUCTION = (
        "On the left is a planner, which has been told the rules. In one sweep it updates every "
        "move of every cell at once. On the right is a robot, which has not been told. It gets as "
        "many updates, but only where it walks. Press n, and see how far the light spreads for "
        "each."
    )

    def __init__(self, app_context: AppContext, level: Level, planner: SweepHistory) -> None:
        playback = Playback(self.advance, lambda: self.sweeps.latest.number, paused=True, gear=0)
        super().__init__(app_context, playback)
        self.level = level
        self.sweeps = planner
        self.session = self._new_robot()
        self.steps_per_sweep = _robot_steps_per_sweep(level)
        self.shows_numbers = False
        self._is_checking = False
        self.planner_panel = Board() if level.grid else QTable()
        self.robot_panel = Board() if level.grid else QTable()
        self.note = Note(id="explanation")

    def compose(self) -> ComposeResult:
        yield self.status
        with Horizontal(id="pair"):
            yield self.planner_panel
            yield self.robot_panel
        yield self.note
        yield self.controls

    def own_keys(self) -> list[Key]:
        return [
            Key(
                "t",
                self._next_method,
                "Change",
                "Value iteration, policy evaluation, policy iteration",
            ),
            Key("s", self._finish_round, "Settle", "Sweep until the values settle"),
            Key("b", self._undo_sweep, "Step back", "Undo a sweep"),
            Key("number_sign", self._toggle_numbers, "Numbers", "Show each cell's four Q-values"),
            *self.playback_keys(self._restart_with_undo),
        ]

    def advance(self, steps: int) -> None:
        """Make one sweep, however many are due, so that each one is seen."""
        if self.sweeps.forward():
            self.session.advance(self.steps_per_sweep)
        if self.sweeps.run.needs_check and not self._is_checking:
            self._is_checking = True
            self.start(self._check_in_background(), "check")
        self._pause_at_end()

    async def _check_in_background(self) -> None:
        try:
            while self.sweeps.run.needs_check:  # another run may take its place meanwhile
                await in_background(self.sweeps.run.check)
        finally:
            self._is_checking = False
        self._pause_at_end()
        self.playback.changed()

    def _pause_at_end(self) -> None:
        if self.playback.playing and self.sweeps.is_at_end:
            self.playback.pause()

    def _finish_round(self) -> None:
        self.playback.start_activity("sweeping", self._sweep_until_settled())

    async def _sweep_until_settled(self) -> None:
        def sweeps() -> Iterator[None]:
            while not self.sweeps.is_at_end:
                self.advance(1)
                yield
                if self.sweeps.has_valued_a_policy or self.sweeps.awaits_check:
                    return

        while True:
            await drain(sweeps(), lambda _: self.playback.changed())
            self.playback.changed()
            while self._is_checking:
                await asyncio.sleep(SCREEN_SLICE)
            if self.sweeps.is_at_end or self.sweeps.has_valued_a_policy:
                return

    def _undo_sweep(self) -> None:
        self.sweeps.back()
        robot_step = self.sweeps.latest.number * self.steps_per_sweep
        for _ in self.session.past().seek(robot_step):
            pass  # seeking works a little at a time, and here it may as well finish at once
        self.playback.pause()

    def _toggle_numbers(self) -> None:
        self.shows_numbers = not self.shows_numbers

    def _next_method(self) -> None:
        index = METHODS.index(self.sweeps.run.method)
        self._restart(METHODS[(index + 1) % len(METHODS)])

    def _restart_with_undo(self) -> None:
        old_planner = self.sweeps
        old_session = self.session

        def restore() -> None:
            self.sweeps = old_planner
            self.session = old_session

        self.playback.offer_undo(restore)
        self._restart(old_planner.run.method)

    def _restart(self, method: str) -> None:
        self.sweeps = SweepHistory(self.level, method)
        self.session = self._new_robot()
        self.playback.pause()

    def _new_robot(self) -> RunSession:
        """Beside policy evaluation, the robot estimates the values of the same random policy."""
        level = self.level
        if self.sweeps.run.method == POLICY_EVALUATION:
            changes = {"policy": "random", "algorithm": "expected-sarsa", "planning": 0}
            level = level.changed(changes)
        return RunSession(Trainer(level, self.app_context.seed, SCREEN_POINTS))

    # Drawing

    def paint(self) -> None:
        planner_title = f"With a model: sweep {self.sweeps.latest.number:,}"
        if self.sweeps.latest.round:
            planner_title += f", round {self.sweeps.latest.round}"
        robot_title = f"Without a model: {self.session.run.position.steps:,} steps"
        self._show_scene(self.planner_panel, self._planner_scene(), planner_title)
        self._show_scene(self.robot_panel, self.session.scene(), robot_title)
        method = self.sweeps.run.method.replace("-", " ").capitalize()
        self.status.show(f"{method}: {self.level.title}")
        self._show_explanation()
        self.show_controls(
            self.control("t", "Method"),
            self.control("b", "Undo"),
            self.control("number_sign", "Numbers", is_on=self.shows_numbers),
        )

    def _planner_scene(self) -> Scene:
        """Before the first sweep, every entry is drawn as untried, like the robot's."""
        world = self.level.world
        sweep = self.sweeps.latest
        visits = None if self.sweeps.latest.number else np.zeros(world.shape, np.int8)
        if sweep.number:
            q = self.sweeps.run.arrays.q_table(sweep.values_before).round(12)  # so that ties show
        else:
            q = np.where(self.sweeps.run.world.allowed, 0.0, -np.inf)
        value_table = ValueTable(world, q, visits, values=sweep.values)
        return Scene(self.level, value_table=value_table)

    def _show_scene(self, panel: Board | QTable, scene: Scene, title: str) -> None:
        scene.shows_numbers = self.shows_numbers
        if isinstance(panel, Board):
            panel.show(scene, title)
        else:
            panel.title = title
            panel.show(scene)

    def _show_explanation(self) -> None:
        explanation = EXPLANATIONS[self.sweeps.run.method]
        steps = self.steps_per_sweep
        about_the_robot = f"The robot gets {steps:,} updates a sweep, but only where it walks."
        self.note.show(
            f"Q(s, a) ← Σ chance × (reward + γ × {explanation.next_value})",
            f"{explanation.words} {about_the_robot}",
            Paragraph(self._progress_in_words(), "gold"),
        )

    def _progress_in_words(self) -> str:
        run = self.sweeps.run
        sweep = self.sweeps.latest
        if sweep.number == 0:
            return "Press n for the first sweep."
        if self.sweeps.awaits_check:
            return "Checking for a loop that never ends…"
        if self.sweeps.is_at_end:
            whose = "the random policy's" if run.method == POLICY_EVALUATION else "the optimal"
            work = with_count(run.sweeps, "sweep")
            if run.rounds:
                work += f" in {with_count(run.rounds, 'round')}"
            return run.problem or f"Settled: these are {whose} values, after {work}."
        if self.sweeps.has_valued_a_policy:
            return "That policy is valued. From now on it takes the moves that look best."
        change = short_number(run.residuals[sweep.number - 1])
        return f"The last sweep moved values by up to {change}. Press s to let them settle."
