"""The screen that sets dynamic programming beside a robot that has only its own steps.

The planner knows the world's rules, and updates every entry in each sweep (Sutton and Barto,
sections 4.1, 4.3 and 4.4). For each sweep the robot gets as many steps as there are entries, within
a limit, so the two have made about as many updates.
"""

import asyncio
from collections import deque
from collections.abc import Iterator
from enum import Enum
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from textual.app import ComposeResult
from textual.containers import Horizontal

from robotgrid.evaluation.random_policy_values import random_policy_values
from robotgrid.formatting import short_number, with_count
from robotgrid.learning.planning import (
    METHODS,
    POLICY_EVALUATION,
    POLICY_ITERATION,
    VALUE_ITERATION,
)
from robotgrid.levels.grid import DOWN, RIGHT, UP
from robotgrid.levels.level import Level
from robotgrid.mdp.world import Floats
from robotgrid.render.scene import Scene, ValueTable
from robotgrid.solving.planning_run import PlanningRun
from robotgrid.training.episode_history import SCREEN_POINTS
from robotgrid.training.greedy_policy import row_best
from robotgrid.training.time_slices import SCREEN_SLICE
from robotgrid.training.trainer import Trainer
from robotgrid.ui.app_context import AppContext
from robotgrid.ui.background_work import drain, in_background
from robotgrid.ui.key_bindings import Key, arrows
from robotgrid.ui.playback import Playback
from robotgrid.ui.run_session import RunSession
from robotgrid.ui.screens.pausable_base import PlaybackScreen
from robotgrid.ui.widgets.board import Board, Picked
from robotgrid.ui.widgets.q_table import QTable
from robotgrid.ui.widgets.state_values import StateValues, fits_whole
from robotgrid.ui.widgets.text_panel import Note, Paragraph

SweepPanel: TypeAlias = Board | QTable | StateValues

MOST_UPDATES_PER_SWEEP = 2000  # for the robot, counting those that it makes by planning

# Limits on the sweeps that are kept, to be stepped back through:
MOST_BYTES = 100_000_000
MOST_KEPT = 1000
FEWEST_KEPT = 3


LINES_AROUND_PANELS = 7  # the two bars, and the explanation
PAGE = 10  # rows


class SweepView(Enum):
    """What the two panels show, in the order in which `#` goes through them."""

    VALUES = "V, and each best action"
    Q_VALUES = "Q-values"
    PICTURE = "the map"


class Explanation(NamedTuple):
    new_value: str  # what the method's update makes of a state's Q-values
    words: str


EXPLANATIONS = {
    VALUE_ITERATION: Explanation(
        "max Q(s, a)",
        "A sweep does this in every state, so news of a reward spreads by one step.",
    ),
    POLICY_EVALUATION: Explanation(
        "mean Q(s, a)",
        "This values a policy that moves at random. The arrows show how to do better.",
    ),
    POLICY_ITERATION: Explanation(
        "Q(s, its move)",
        "Each round values a policy, and then follows its arrows, until they stay put.",
    ),
}


class ShownSweep(NamedTuple):
    """How things stood after one sweep."""

    number: int
    values: Floats
    round: int  # of policy iteration; otherwise 0


class SweepHistory:
    """A planner's run, and its latest sweeps, so that they can be taken back and shown again."""

    def __init__(self, level: Level, method: str) -> None:
        self.run = PlanningRun(level.world, level.settings.gamma, method)
        zeros = self.run.values
        kept = min(MOST_KEPT, max(FEWEST_KEPT, MOST_BYTES // zeros.nbytes))
        self._past = deque([ShownSweep(0, zeros, 0)], maxlen=kept)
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
        # With a discount the checks are instant. Without, the screen leaves them to a thread.
        if run.sweep() if run.gamma < 1 else run.sweep_unchecked():
            self._ahead.append(ShownSweep(run.sweeps, run.values, run.rounds))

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
        "state at once. On the right is a robot, which has not been told, and learns only "
        "where it walks. Press n, and see how far the light spreads for each. "
        "Where not all of it fits, the arrow keys, page up and page down scroll both sides."
    )
    HELP_SHOWS_TILES = False

    def __init__(self, app_context: AppContext, level: Level, planner: SweepHistory) -> None:
        playback = Playback(self.advance, lambda: self.sweeps.latest.number, paused=True, gear=0)
        super().__init__(app_context, playback)
        self.level = level
        self.sweeps = planner
        self.session = self._new_robot()
        self.steps_per_sweep = _robot_steps_per_sweep(level)
        self.selected = level.world.place_of(int(level.world.starts[0]))
        self._action = 0  # the selected one, in a table world
        self._is_checking = False
        self._panels: dict[SweepView, tuple[SweepPanel, SweepPanel]] = {
            SweepView.VALUES: (StateValues(), StateValues()),
            SweepView.Q_VALUES: (Board(), Board()) if level.grid else (QTable(), QTable()),
        }
        if level.grid:
            self._panels[SweepView.PICTURE] = Board(), Board()
        self.view = self._first_view()
        self.note = Note(id="explanation")

    def _first_view(self) -> SweepView:
        """The values, unless only a picture can show the whole map."""
        grid = self.level.grid
        width, height = self.app.size
        panel_width = width // 2 - 2 * StateValues.MARGIN
        if grid and not fits_whole(grid, panel_width, height - LINES_AROUND_PANELS):
            return SweepView.PICTURE
        return SweepView.VALUES

    def compose(self) -> ComposeResult:
        yield self.status
        with Horizontal(id="pair"):
            for pair in self._panels.values():
                yield from pair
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
            Key(
                "s",
                self._finish_round,
                "Settle",
                "Sweep until the values settle, or the round ends",
            ),
            Key("b", self._undo_sweep, "Step back", "Undo a sweep"),
            Key("number_sign", self._next_view, "Numbers", "Show V, the Q-values or the map"),
            *arrows(self._move_selection),
            Key("pageup", partial(self._move_selection, UP, PAGE)),
            Key(
                "pagedown",
                partial(self._move_selection, DOWN, PAGE),
                "Scroll",
                "Move both sides, as the arrow keys also do",
            ),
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

    def _next_view(self) -> None:
        views = [view for view in SweepView if view in self._panels]
        self.view = views[(views.index(self.view) + 1) % len(views)]

    def _move_selection(self, direction: int, distance: int = 1) -> None:
        """Both panels follow the one selection, so they always show the same part."""
        grid = self.level.grid
        rows = grid.rows if grid else self.level.places
        columns = grid.columns if grid else len(self.level.world.actions)
        row, column = divmod(self.selected, columns) if grid else (self.selected, self._action)
        if direction in (UP, DOWN):
            row = min(max(row + (distance if direction == DOWN else -distance), 0), rows - 1)
        else:
            column = min(max(column + (1 if direction == RIGHT else -1), 0), columns - 1)
        if grid:
            self.selected = row * columns + column
        else:
            self.selected, self._action = row, column

    def on_picked(self, event: Picked) -> None:
        self.selected = event.place
        if event.action is not None:
            self._action = event.action
            for table in self.query(QTable):
                table.hold_still(event.place)
        self.paint()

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
        panels = self._panels[self.view]
        for panel in self.query("#pair > *"):
            panel.display = panel in panels
        self._show_scene(
            panels[0], Scene(self.level, value_table=self._planner_table()), planner_title
        )
        self._show_scene(panels[1], self._robot_scene(), robot_title)
        method = self.sweeps.run.method
        gamma = short_number(self.sweeps.run.gamma, 6)
        self.status.show(f"{method.replace('-', ' ').capitalize()}, γ {gamma}: {self.level.title}")
        self._show_explanation()
        self.show_controls(
            self.control("t", "Method"),
            self.control("s", "Round " if method == POLICY_ITERATION else "Settle"),
            self.control("number_sign", "View"),
        )

    def _planner_table(self) -> ValueTable:
        """As in the book's Figure 4.1, the arrows are greedy for the values beside them.

        Before the first sweep, every entry is drawn as untried, like the robot's.
        """
        world = self.level.world
        run = self.sweeps.run
        sweep = self.sweeps.latest
        if not sweep.number:
            q = np.where(run.world.allowed, 0.0, -np.inf)
            return ValueTable(world, q, np.zeros(world.shape, np.int8))
        q = run.arrays.q_table(sweep.values)
        is_best = run.greedy_after(sweep.number, sweep.values)
        q = np.where(is_best, row_best(q)[:, None], q)  # so that ties show
        return ValueTable(world, q, values=sweep.values)

    def _robot_scene(self) -> Scene:
        """For a robot that values the random policy, V is the mean of a state's Q-values."""
        scene = self.session.scene()
        run = self.session.run
        if scene.value_table and run.settings.policy == "random":
            values = random_policy_values(run.world, run.q)
            scene.value_table.values = values[run.world.layer_of(scene.value_table.state)]
        return scene

    def _show_scene(self, panel: SweepPanel, scene: Scene, title: str) -> None:
        scene.shows_numbers = self.view is SweepView.Q_VALUES
        scene.selected = self.selected
        scene.selected_action = None if self.level.grid else self._action
        if scene.value_table:
            scene.value_table.is_precise = True
        if isinstance(panel, QTable):
            panel.title = title
            panel.show(scene)
        else:
            panel.show(scene, title)

    def _show_explanation(self) -> None:
        explanation = EXPLANATIONS[self.sweeps.run.method]
        steps = self.steps_per_sweep
        shown = self.view.value
        if self.level.grid and self.view is not SweepView.VALUES:
            shown += "; ↘ is a tie of two"
        self.note.show(
            f"V(s) ← {explanation.new_value}, where Q(s, a) = Σ chance × (reward + γ × V(s′))",
            explanation.words,
            f"Shown: {shown}. The robot takes {steps:,} steps a sweep.",
            Paragraph(self._progress_in_words(), "gold"),
        )

    def _progress_in_words(self) -> str:
        run = self.sweeps.run
        sweep = self.sweeps.latest
        if sweep.number == 0:
            return "Press n for the first sweep. The arrow keys scroll both sides."
        if self.sweeps.awaits_check:
            return "Checking for a loop that never ends…"
        if self.sweeps.is_at_end:
            whose = "the random policy's" if run.method == POLICY_EVALUATION else "the optimal"
            work = with_count(run.sweeps, "sweep")
            if run.rounds:
                work += f" in {with_count(run.rounds, 'round')}"
            return run.problem or f"Settled: these are {whose} values, after {work}."
        if self.sweeps.has_valued_a_policy:
            return f"Round {sweep.round} has valued its policy. Press s for the next round."
        change = short_number(run.residuals[sweep.number - 1])
        what = "finish this round" if sweep.round else "let them settle"
        return f"The last sweep moved values by up to {change}. Press s to {what}."
