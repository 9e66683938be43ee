"""What a comparison can plot, and how one run's curve of it is measured.

The return, the steps and the goals of each episode are in the run's history. The error and the
share of best choices need the learner's table as it was at the time, so the run is stopped now and
then for a TableReader to look at it. No point of a curve is ever guessed from its neighbours.
"""

import time
from bisect import bisect
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from robotgrid.errors import InputError
from robotgrid.evaluation.comparison.statistics import means_of
from robotgrid.evaluation.judge import Judge
from robotgrid.mdp.world import Floats, World
from robotgrid.settings import PLOT_AXES, PLOTS
from robotgrid.training.episode_history import ENDING, LENGTH, RETURN
from robotgrid.training.greedy_policy import SNAPSHOT_SCHEDULE, due_after
from robotgrid.training.run import FOREVER, Run
from robotgrid.training.time_slices import compile_if_long, in_slices

MOST_POINTS_OVER_STEPS = 200
# A run of at most this many episodes is measured after every one. Stopping so often would make a
# longer run several times slower.
SHORT_RUN = 20
SECONDS_BETWEEN_REPORTS = 0.05
TITLES_BY_PULL = {"return": "average reward", "best": "share of optimal actions"}
MANY_SEEDS = 500


class PlotSpec(NamedTuple):
    """What is plotted: one of PLOTS up the side, over one of PLOT_AXES."""

    measure: str = "return"
    over: str = "episodes"
    is_by_pull: bool = False  # for a bandit: the reward and the choice of every pull are measured
    has_many_seeds: bool = False  # so many that the mean of a single pull is steady enough to draw

    @classmethod
    def of(cls, measure: str, over: str, steps: int | None) -> "PlotSpec":
        """Check what a user asked for, in runs of this many steps."""
        if measure not in PLOTS or over not in PLOT_AXES:
            raise InputError(f"plot one of {', '.join(PLOTS)}, over {', '.join(PLOT_AXES)}")
        if over == "steps" and not steps:
            raise InputError("to plot over steps, say how many to train for, as in --steps 3000")
        return cls(measure, over)

    def suited_to(self, world: World, seeds: int) -> "PlotSpec":
        if not (world.is_bandit and self.measure in TITLES_BY_PULL):
            return self
        return self._replace(is_by_pull=True, has_many_seeds=seeds >= MANY_SEEDS)

    @property
    def title(self) -> str:
        if self.is_by_pull:
            return TITLES_BY_PULL[self.measure]
        return PLOTS[self.measure]

    @property
    def table(self) -> str | None:
        """The name of the learner's table that it is worked out from, if any."""
        return {"error": "q", "best": "visits"}.get(self.measure)

    @property
    def is_noisy(self) -> bool:
        """Does it jump from one episode to the next, so that a chart needs means of several?"""
        if self.is_by_pull:
            return not self.has_many_seeds and self.over != "setting"
        return self.measure in ("return", "steps") and self.over != "setting"

    @property
    def is_sparse(self) -> bool:
        """Is it measured only after some episodes, which are further and further apart?"""
        return self.table is not None and self.over == "episodes" and not self.is_by_pull


class MeasuredCurve(NamedTuple):
    x: Floats  # the episode or step of each point
    values: Floats  # NaN where there was nothing to measure

    def mean(self) -> float | None:
        """Each point is weighted by its distance from the one before, as they may be uneven."""
        is_measured = ~np.isnan(self.values)
        if not is_measured.any():
            return None
        gaps = self.x.copy()
        gaps[1:] -= self.x[:-1]
        weights = gaps[is_measured]
        return float((self.values[is_measured] * weights).sum() / weights.sum())


def train_for_curve(
    run: Run,
    steps: int | None,
    plot: PlotSpec,
    judge_of: Callable[[World], Judge],
    report: Callable[[float], object],
) -> MeasuredCurve:
    """Train a new run for `steps`, or else for its level's episodes, and measure what is plotted.

    `judge_of` gives the judge of a World; a level that changes its map has several.
    `report` is often called with the share that is done, and may raise an exception to stop it.
    """
    by_episodes = steps is None
    last_step = FOREVER if steps is None else steps
    last_episode = run.settings.episodes if by_episodes else FOREVER
    run.past = {}  # keep no copies of tables, unless the reader asks for them
    reader = TableReader(run, plot, judge_of) if plot.table else None
    step_stops, episode_stops = _stops(run, plot, last_step, last_episode)

    began = time.perf_counter()
    while run.position.steps < last_step and run.position.episodes < last_episode:
        world = run.world  # the map may change with the last step before the stop
        more_steps = _distance_to_next(step_stops, run.position.steps)
        more_episodes = _distance_to_next(episode_stops, run.position.episodes)
        for _ in in_slices(run, more_steps, more_episodes, SECONDS_BETWEEN_REPORTS):
            done = max(run.position.steps / last_step, run.position.episodes / last_episode)
            report(done)
            compile_if_long(run, time.perf_counter() - began, done, by_episodes)
        if reader:
            reader.read(world)

    if not reader:
        return _curve_from_history(run, plot)
    if plot.over == "steps":
        return reader.curve(_measured_steps(last_step))
    return reader.curve(_measured_episodes(run.position.episodes, by_episodes))


def _stops(
    run: Run, plot: PlotSpec, last_step: int, last_episode: int
) -> tuple[list[int], list[int]]:
    """The steps and the episodes after which training must stop, each in order.

    To measure a table, it must stop whenever the map is about to change, and at every point of the
    curve for which the run takes no snapshot of its own.
    """
    steps = {last_step}
    episodes = {last_episode}
    if plot.table:
        steps.update(run.first_level.schedule)
        if plot.over == "steps":
            steps.update(_measured_steps(last_step))
        elif last_episode <= SHORT_RUN:
            for episode in range(1, last_episode + 1):
                has_snapshot = due_after(episode - 1) == episode
                if not has_snapshot:
                    episodes.add(episode)
    return sorted(steps), sorted(episodes)


def _distance_to_next(stops: list[int], now: int) -> int:
    return stops[bisect(stops, now)] - now


def _measured_steps(steps: int) -> list[int]:
    """Evenly spaced steps, of which the last is the run's last."""
    points = min(steps, MOST_POINTS_OVER_STEPS)
    spaced = np.linspace(0, steps, points + 1)[1:]
    return [int(step) for step in spaced.round()]


def _measured_episodes(episodes: int, by_episodes: bool) -> list[int]:
    """The episodes after which a table was measured, in a run that has finished this many.

    The last one counts only in training `by_episodes`, as only then does every seed end on it.
    """
    scheduled = SNAPSHOT_SCHEDULE[1 : bisect(SNAPSHOT_SCHEDULE, episodes)]
    if not by_episodes:
        return scheduled
    if episodes <= SHORT_RUN:
        return list(range(1, episodes + 1))
    return sorted({*scheduled, episodes})


def _curve_from_history(run: Run, plot: PlotSpec) -> MeasuredCurve:
    """The curve of the return, the steps of an episode, or the goals reached so far.

    Over steps, each point stands for the episodes that ended since the point before.
    """
    history = run.history
    if plot.measure == "goals":
        values = np.where(history.means(ENDING) > 0, 1.0, 0.0)
    elif plot.measure == "return":
        values = history.means(RETURN)
    else:
        values = history.means(LENGTH)

    if plot.over != "steps":
        episodes = np.arange(1.0, len(values) + 1)
        if plot.measure == "goals":
            return MeasuredCurve(episodes, np.cumsum(values))
        return MeasuredCurve(episodes, values)

    steps = np.array(_measured_steps(run.position.steps), float)
    last_step_of_episode = np.cumsum(history.means(LENGTH))
    point_of_episode = np.searchsorted(steps, last_step_of_episode)
    totals = np.bincount(point_of_episode, weights=values, minlength=len(steps)).astype(float)
    if plot.measure == "goals":
        return MeasuredCurve(steps, np.cumsum(totals))
    counts = np.bincount(point_of_episode, minlength=len(steps))
    return MeasuredCurve(steps, means_of(totals, counts))


class TableReader:
    """Measures a run's table against the solution, whenever the run has stopped.

    For "error", it finds how far the Q-values are from the true ones. For "best", it counts in the
    table of visits how many choices have been made, and how many were wrong. Each measurement is
    kept under its time, which is a step if the plot is over steps, and otherwise an episode.
    """

    def __init__(self, run: Run, plot: PlotSpec, judge_of: Callable[[World], Judge]) -> None:
        assert plot.table
        self.run = run
        self.plot = plot
        self.table_name = plot.table
        self.judge_of = judge_of
        self.errors: dict[float, float] = {}
        self.choices: dict[float, int] = {0: 0}  # since the run began
        self.wrong_choices: dict[float, int] = {0: 0}
        self._last_time: float = 0
        self._last_visits = np.zeros(run.world.shape, np.int64)
        if plot.over != "steps":
            # The run then copies the table with each snapshot, which is quicker than stopping.
            run.past = {self.table_name: {}}

    def read(self, world: World) -> None:
        """Measure the table, and any copies since the last stop, all of which were in `world`."""
        tables_by_time = self._take_new_tables()
        times = list(tables_by_time)
        tables = np.array(list(tables_by_time.values()))
        judge = self.judge_of(world)
        if self.plot.measure == "error":
            errors = judge.rms_error(tables, self.run.settings.policy)
            self.errors.update(zip(times, errors.tolist(), strict=True))
        else:
            self._count_choices(times, tables, judge)

    def _take_new_tables(self) -> dict[float, Floats]:
        """The copies that the run has made since it last stopped, and the table now, by time."""
        run = self.run
        run.snapshot()  # brings the table of a user's agent up to date
        tables: dict[float, Floats] = {}
        if self.plot.over == "steps":
            now = float(run.position.steps)
        else:
            tables.update(run.past[self.table_name].items())
            run.past[self.table_name].clear()
            now = run.position.episodes
            if run.position.length > 0:
                now += 0.5  # in mid-episode, so it must not replace the last episode's table
        tables[now] = getattr(run, self.table_name)
        return tables

    def _count_choices(self, times: list[float], visits: Floats, judge: Judge) -> None:
        """Count the choices made by each time. `visits` is times by states by actions.

        A step is a choice only if its state has a wrong action. Only the visits since the last
        stop are judged here, since the earlier ones may have been made on another map.
        """
        judge.target("best")  # called only because it refuses a level that has no solution
        assert judge.solution
        is_wrong = judge.for_own_states(judge.solution.is_wrong) & judge.world.allowed
        has_wrong_action = is_wrong.any(axis=1)
        new_visits = visits - self._last_visits
        choices = self.choices[self._last_time] + new_visits[:, has_wrong_action].sum(axis=(1, 2))
        wrong_choices = self.wrong_choices[self._last_time] + new_visits[:, is_wrong].sum(axis=1)
        self.choices.update(zip(times, choices.tolist(), strict=True))
        self.wrong_choices.update(zip(times, wrong_choices.tolist(), strict=True))
        self._last_time = times[-1]
        self._last_visits = visits[-1]

    def curve(self, times: list[int]) -> MeasuredCurve:
        """The error at each of these times, or the share of best choices since the time before."""
        if self.plot.measure == "error":
            values = np.array([self.errors[when] for when in times])
        else:
            choices = np.diff([self.choices[when] for when in (0, *times)])
            wrong_choices = np.diff([self.wrong_choices[when] for when in (0, *times)])
            values = 1 - means_of(wrong_choices, choices)
        return MeasuredCurve(np.array(times, float), values)
