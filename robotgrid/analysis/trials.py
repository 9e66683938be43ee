"""One seed of one variant, trained and judged. This is what a worker process runs."""

import json
import signal
import time
from collections.abc import Callable, Sequence
from functools import lru_cache
from threading import Event as Signal
from typing import NamedTuple

from robotgrid.analysis.judge import Judge
from robotgrid.analysis.model import CancelledError
from robotgrid.learning.accelerate import compile_loop, run_job
from robotgrid.learning.history import LENGTH, RETURN
from robotgrid.learning.run import FOREVER
from robotgrid.learning.trainer import Trainer
from robotgrid.worlds.level import Level, parse_level
from robotgrid.worlds.world import Floats


class Trial(NamedTuple):
    """Only text and numbers, so that it can travel to another machine."""

    text: str
    flags: str  # as JSON
    seed: int
    steps: int | None


class Outcome(NamedTuple):
    returns: Floats
    lengths: Floats
    steps: int
    greedy_value: float | None
    optimal: bool | None
    optimal_by: int | None
    arrival: float | None
    expected_score: float | None


@lru_cache(maxsize=64)
def _level(text: str, flags: str) -> Level:
    values = json.loads(flags)
    learning = values.pop("learning")
    return _world_level(text, json.dumps(values)).changed(learning)


@lru_cache(maxsize=64)
def _world_level(text: str, flags: str) -> Level:
    """Variants that differ only in how they learn share one World, and so one answer key."""
    return parse_level(text, "level", json.loads(flags))


_judge = lru_cache(maxsize=64)(Judge)
_cancel: Signal | None = None  # in a worker process: set once no more results are wanted


def become_worker(cancel: Signal) -> None:
    global _cancel
    _cancel = cancel
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # ctrl+c is for the parent to act on


def _goes_on(done: float) -> bool:
    if _cancel and _cancel.is_set():
        raise CancelledError
    return True


def forget() -> None:
    for cached in (_level, _world_level, _judge):
        cached.cache_clear()


def run_trial(trial: Trial, report: Callable[[float], bool] = _goes_on) -> Outcome:
    level = _level(trial.text, trial.flags)
    run = Trainer(level, trial.seed)
    if trial.steps is None:
        run_job(run, FOREVER, level.settings.episodes, report)
    else:
        run_job(run, trial.steps, FOREVER, report)
    judge = _judge(level.world, level.settings.gamma, level.settings.max_steps, _cancel)
    standing = judge.standing(run.greedy())
    own, optimal = standing.own, standing.optimal
    optimal_by = judge.optimal_by([*run.snapshots, run.snapshot()]) if optimal else None
    returns, lengths = run.history.means(RETURN), run.history.means(LENGTH)
    return Outcome(
        returns, lengths, run.at.steps, own.value, optimal, optimal_by, own.arrival,
        own.expected_score,
    )  # fmt: skip


def run_trials(trials: Sequence[Trial], compiled: bool) -> tuple[list[Outcome], float]:
    """Return the outcomes, and the seconds that a trial took on average."""
    if _goes_on(0) and compiled:
        compile_loop(len(_level(trials[0].text, trials[0].flags).world.actions))
    began = time.perf_counter()
    outcomes = [run_trial(trial) for trial in trials]
    return outcomes, (time.perf_counter() - began) / len(trials)
