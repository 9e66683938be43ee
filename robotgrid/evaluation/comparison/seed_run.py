"""One seed of one variant, trained and judged. This is what a worker process runs."""

import json
import time
from collections.abc import Callable, Generator, Sequence
from functools import lru_cache
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from robotgrid.evaluation.bandit_judge import judge_pulls
from robotgrid.evaluation.comparison.learning_curves import MeasuredCurve, PlotSpec, train_for_curve
from robotgrid.evaluation.judge import Judge
from robotgrid.learning.algorithms import ALGORITHMS
from robotgrid.levels.level import Level, parse_level
from robotgrid.mdp.world import Floats, World
from robotgrid.settings import SETTING_SPECS
from robotgrid.solving.sparse_model import CancelledError
from robotgrid.students.agents.loading import load_agent, new_run, register_agent
from robotgrid.training.bandit_pulls import Pulls, pull_alone, pull_together
from robotgrid.training.episode_history import LENGTH, RETURN
from robotgrid.training.jit import compiled_driver

MOST_VARIANTS = 128

_cancelled: Event | None = None  # in a worker process: set once no more results are wanted


class SeedRun(NamedTuple):
    """A run that is to be trained, in only text and numbers, so that it can go to any machine."""

    level_text: str
    world_flags: str  # as JSON: the flags that shape the World
    learning_settings: str  # as JSON
    steps: int | None  # None to train for the level's episodes
    agent: Any  # the file or class of a user's own algorithm, or None for one of ours
    plot: PlotSpec
    seed: int = 0

    @classmethod
    def of(cls, level: Level, steps: int | None, plot: PlotSpec) -> "SeedRun":
        """Describe a run on this level, so that `_rebuild_level` can make the level again."""
        settings = level.settings
        learning = settings.group("learning")
        world_flags = {name: value for name, value in level.flags.items() if name not in learning}
        # The World is built before the learning settings are applied. Until then, the algorithm
        # and policy that the level's text names could clash with the flags, so they are replaced.
        for name in ("algorithm", "policy"):
            world_flags[name] = SETTING_SPECS[name].default
        in_use = {name: value for name, value in learning.items() if settings.in_use(name)}
        agent = ALGORITHMS[settings.algorithm].source
        return cls(level.text, json.dumps(world_flags), json.dumps(in_use), steps, agent, plot)

    def pulls(self, level: Level) -> int:
        """How many a run of a bandit makes."""
        return level.settings.episodes if self.steps is None else self.steps


class SeedResult(NamedTuple):
    """What one run earned while training, and how good its greedy policy was at the end."""

    returns: Floats  # of each episode
    lengths: Floats  # of each episode
    steps: int
    greedy_value: float | None
    optimal: bool | None
    optimal_by: int | None  # the episode from which it stayed optimal
    arrival: float | None  # the chance that it gets home
    expected_score: float | None
    curve: MeasuredCurve  # of what is plotted
    chose_best: Floats | None = None  # for a bandit: 1 for each pull of a best arm, and else 0


class BatchResult(NamedTuple):
    results: list[SeedResult]
    seconds_per_run: float
    compile_problems: dict[str, str]  # what could not be compiled, and why


def become_worker(cancelled: Event) -> None:
    """Prepare a new worker process, which is to give up as soon as `cancelled` is set."""
    global _cancelled
    _cancelled = cancelled
    # Problems go back with the results instead, so that the parent can report each one once.
    compiled_driver.report_problem = lambda problem: None


def _stop_if_cancelled(share_done: float = 0) -> None:
    if _cancelled and _cancelled.is_set():
        raise CancelledError


@lru_cache(maxsize=MOST_VARIANTS)
def _rebuild_level(text: str, world_flags: str, learning_settings: str, agent: Any) -> Level:
    learning = json.loads(learning_settings)
    if agent:
        _register_if_new(agent, learning["algorithm"])
    return _level_before_learning(text, world_flags).changed(learning)


def _register_if_new(agent: Any, name: str) -> None:
    """A process that did not start as a copy of its parent has not yet loaded the user's agent."""
    if name in ALGORITHMS and ALGORITHMS[name].source == agent:
        return
    agent_class = load_agent(agent) if isinstance(agent, str) else agent
    register_agent(agent, agent_class, name=name)


@lru_cache(maxsize=MOST_VARIANTS)
def _level_before_learning(text: str, world_flags: str) -> Level:
    """Variants that differ only in how they learn share one World, and so one solution."""
    return parse_level(text, "level", json.loads(world_flags))


_cached_judge = lru_cache(maxsize=MOST_VARIANTS)(Judge)


def clear_caches() -> None:
    """Free the levels and solutions that this process kept for a comparison."""
    _rebuild_level.cache_clear()
    _level_before_learning.cache_clear()
    _cached_judge.cache_clear()


def run_seed(
    seed_run: SeedRun,
    should_compile: bool = False,
    report: Callable[[float], object] = _stop_if_cancelled,
) -> SeedResult:
    """Train the run, and judge its greedy policy.

    `report` is often called with the share that is done, and may raise an exception to stop it.
    """
    level = _rebuild_level(
        seed_run.level_text, seed_run.world_flags, seed_run.learning_settings, seed_run.agent
    )
    run = new_run(level, seed_run.seed)
    _stop_if_cancelled()
    if should_compile:
        run.compile()
    if seed_run.plot.is_by_pull:
        pulls = pull_alone(run, seed_run.pulls(level), report)
        return _results_of_pulls(level, seed_run.plot, [seed_run.seed], pulls)[0]

    def judge_of(world: World) -> Judge:
        return _cached_judge(world, level.settings.gamma, level.settings.max_steps, _cancelled)

    curve = train_for_curve(run, seed_run.steps, seed_run.plot, judge_of, report)
    snapshots = [*run.snapshots, run.snapshot()]
    judge = judge_of(run.world)
    standing = judge.standing(run.greedy())
    # Where the curve is the returns, one array serves as both, to be sent and added up only once.
    plots_returns = seed_run.plot.measure == "return" and seed_run.plot.over != "steps"
    return SeedResult(
        returns=curve.values if plots_returns else run.history.means(RETURN),
        lengths=run.history.means(LENGTH),
        steps=run.position.steps,
        greedy_value=standing.own.value,
        optimal=standing.optimal,
        optimal_by=judge.optimal_by(snapshots) if standing.optimal else None,
        arrival=standing.own.arrival,
        expected_score=standing.own.expected_score,
        curve=curve,
    )


def run_seeds_together(
    level: Level, seed_run: SeedRun, seeds: Sequence[int]
) -> Generator[None, None, list[SeedResult]]:
    """What `run_seed` gives for each of these seeds of a bandit, but sooner. It yields often."""
    pulls = yield from pull_together(level, seeds, seed_run.pulls(level))
    return _results_of_pulls(level, seed_run.plot, seeds, pulls)


def _results_of_pulls(
    level: Level, plot: PlotSpec, seeds: Sequence[int], pulls: Pulls
) -> list[SeedResult]:
    standings = judge_pulls(level, seeds, pulls)
    count = pulls.arms.shape[1]
    x = np.arange(1.0, count + 1)
    lengths = np.ones(count)
    results = []
    for run, rewards in enumerate(pulls.rewards):
        chose_best = standings.chose_best[run].astype(float)
        is_optimal = standings.is_optimal.item(run)
        value = standings.greedy_value.item(run)
        result = SeedResult(
            returns=rewards,
            lengths=lengths,
            steps=count,
            greedy_value=value,
            optimal=is_optimal,
            optimal_by=standings.optimal_by.item(run) if is_optimal else None,
            arrival=standings.arrival.item(run) if level.world.has_goal else None,
            expected_score=value,
            curve=MeasuredCurve(x, chose_best if plot.measure == "best" else rewards),
            chose_best=chose_best,
        )
        results.append(result)
    return results


def run_batch(seed_runs: Sequence[SeedRun], should_compile: bool) -> BatchResult:
    began = time.thread_time()
    results = [run_seed(seed_run, should_compile) for seed_run in seed_runs]
    seconds_per_run = (time.thread_time() - began) / len(seed_runs)
    return BatchResult(results, seconds_per_run, compiled_driver.PROBLEMS)
