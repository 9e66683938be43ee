"""Planners against each other and against learners, by the updates that each has made.

An *update* works out one target for one state and action. A planner's averages over every outcome,
and a learner's uses the one step that it took or replayed (Sutton and Barto, section 8.5). Each
side is measured on the same schedule as a verdict: at first after every sweep or step, and later
whenever their number has grown by an eighth.
"""

import itertools
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from robotgrid.errors import InputError
from robotgrid.evaluation.comparison.seed_run import MOST_VARIANTS
from robotgrid.evaluation.comparison.statistics import RunningCurve
from robotgrid.evaluation.comparison.varied_levels import vary_level
from robotgrid.evaluation.judge import Judge
from robotgrid.evaluation.random_policy_values import random_policy_values
from robotgrid.formatting import join_words
from robotgrid.learning.algorithms import ALGORITHMS
from robotgrid.learning.algorithms.prioritized_sweeping import PrioritizedSweeping
from robotgrid.learning.planning import METHODS, POLICY_EVALUATION
from robotgrid.levels.level import Level
from robotgrid.mdp.world import Flags, Floats
from robotgrid.setting_values import SettingSpec, dashed_name, format_value
from robotgrid.settings import find_setting
from robotgrid.solving.planning_options import PlanningOptions
from robotgrid.solving.planning_run import PlanningRun
from robotgrid.solving.sparse_model import CancelledError
from robotgrid.students.agents.loading import new_run
from robotgrid.training.greedy_policy import PolicySnapshot, due_after, row_best
from robotgrid.training.time_slices import COMMAND_SLICE, compile_if_long, in_slices

LEARNER_UPDATES = 100_000  # for each seed, unless its steps are given
NAMING_KEYS = ("algorithm", "method")  # either can list the planners and the learners
SHARED_SETTINGS = ("gamma", "policy", "episodes")  # of the learning group, but not a learner's own

Vary = Mapping[str, Sequence[object]]


def names_a_planner(vary: Vary) -> bool:
    """Does it vary `method`, or list a planner among the algorithms?"""
    for key, values in vary.items():
        if dashed_name(key) == "method":
            return True
        if dashed_name(key) == "algorithm" and isinstance(values, list | tuple):
            return any(dashed_name(str(value)) in METHODS for value in values)
    return False


@dataclass
class Side:
    """A planner, which is run once, or a learner, which is run on every seed."""

    settings: dict[str, Any]  # those that vary, with a planner's name as its "algorithm"
    level: Level
    planner: PlanningRun | None = None
    updates: list[int] = field(default_factory=list)  # at each point of `errors`
    errors: RunningCurve = field(default_factory=RunningCurve)
    optimal_by: list[int | None] = field(default_factory=list)  # for each run, in updates

    @property
    def label(self) -> str:
        return ", ".join(
            value if name == "algorithm" else f"{name} {format_value(value)}"
            for name, value in self.settings.items()
        )

    @property
    def is_planner(self) -> bool:
        return self.settings["algorithm"] in METHODS


class UpdatesComparison:
    """Making one checks what was asked for. `run` does the work."""

    def __init__(
        self,
        level: Level,
        vary: Vary,
        seeds: range,
        steps: int | None,
        options: PlanningOptions | None,
    ) -> None:
        level.world.need_table()
        if level.schedule:
            raise InputError("this map changes, so it has no one set of true values to compare by")
        level = level.for_seed(seeds[0])
        if level.for_seed(seeds[-1]) is not level:
            raise InputError(
                "each seed meets another problem here, and a comparison by updates needs just one. "
                "Choose it, as in --problem 1"
            )
        self.level = level
        self.seeds = seeds
        self.steps = steps
        self.options = options or PlanningOptions()
        self.sides = _sides_of(level, vary)
        self.values_random_policy = level.settings.policy == "random"
        self._began = time.perf_counter()

    def run(self, report: Callable[[float], bool | None]) -> None:
        """`report` often hears the share done. If it returns False, the finished runs are kept."""
        self._find_true_values()
        runs = [(side, None) for side in self.sides if side.is_planner]
        learners = [side for side in self.sides if not side.is_planner]
        seed_runs = ((side, seed) for seed in self.seeds for side in learners)
        total = len(runs) + len(learners) * len(self.seeds)
        done = 0

        def report_run(share: float) -> float:
            """From the share that is done of this run, report and return the share of the whole."""
            if report((done + share) / total) is False:
                raise CancelledError
            return (done + share) / total

        try:
            for side, seed in itertools.chain(runs, seed_runs):
                if seed is None:
                    self._plan(side, report_run)
                else:
                    self._learn(side, seed, report_run)
                done += 1
        except CancelledError:
            pass

    def _find_true_values(self) -> None:
        level = self.level
        world = level.world
        self._judge = Judge.of(world, level.settings)
        true_q = self._judge.target(level.settings.policy)
        self._measured = np.flatnonzero(self._judge.reachable & world.can_act)
        self._true_values = self._values_in(self._judge.for_own_states(true_q))
        if not np.isfinite(self._true_values).all():
            raise InputError("some states have no finite value to compare by. Use a gamma below 1")

    def _values_in(self, q: Floats) -> Floats:
        """The value of each measured state, going by a Q-table."""
        values = (
            random_policy_values(self.level.world, q) if self.values_random_policy else row_best(q)
        )
        return values[self._measured]

    def _error_of(self, values: Floats) -> float:
        return float(np.sqrt(np.mean((values - self._true_values) ** 2)))

    def _plan(self, side: Side, report: Callable[[float], float]) -> None:
        level = self.level
        run = PlanningRun(
            level.world, level.settings.gamma, side.settings["algorithm"], self.options
        )
        # A planner's states also say which lightning is gone, so it needs a judge of its own.
        judge = self._judge if run.world is level.world else Judge.of(run.world, level.settings)
        measured = run.world.states_matching(level.world)[self._measured]
        errors: list[float] = []
        snapshots: list[PolicySnapshot] = []

        def measure() -> None:
            errors.append(self._error_of(run.values[measured]))
            snapshots.append(_snapshot(run.updates, run.greedy()))

        def measure_if_due() -> None:
            if due_after(run.sweeps - 1) == run.sweeps:
                measure()

        def report_and_go_on(share: float) -> bool:
            report(share)  # it raises an error to stop us
            return True

        run.finish(report_and_go_on, measure_if_due)
        if snapshots[-1].episode != run.updates:  # here a snapshot's "episode" counts updates
            measure()
        side.planner = run
        self._record(side, errors, snapshots, judge)

    def _learn(self, side: Side, seed: int, report: Callable[[float], float]) -> None:
        run = new_run(side.level, seed)
        run.past = {}  # keep no copies of its table
        is_agent = ALGORITHMS[side.level.settings.algorithm].agent_class is not None
        updates_per_step = 1 if is_agent else 1 + side.level.settings.planning
        steps = self.steps or max(1, LEARNER_UPDATES // updates_per_step)
        errors: list[float] = []
        snapshots: list[PolicySnapshot] = []
        while run.position.steps < steps:
            more = min(steps, due_after(run.position.steps)) - run.position.steps
            for _ in in_slices(run, more, seconds=COMMAND_SLICE):
                done = report(run.position.steps / steps)
            compile_if_long(run, time.perf_counter() - self._began, done, is_by_episodes=True)
            run.snapshot()  # brings the table of a user's agent up to date
            errors.append(self._error_of(self._values_in(run.q)))
            snapshots.append(_snapshot(run.position.steps * updates_per_step, run.greedy()))
        self._record(side, errors, snapshots, self._judge)

    def _record(
        self, side: Side, errors: list[float], snapshots: list[PolicySnapshot], judge: Judge
    ) -> None:
        side.updates = [snapshot.episode for snapshot in snapshots]
        side.errors.add(np.array(errors))
        side.optimal_by.append(None if self.values_random_policy else judge.optimal_by(snapshots))


def _snapshot(updates: int, greedy: Flags) -> PolicySnapshot:
    """The judge only hands a snapshot's time back, so updates can take the place of episodes."""
    return PolicySnapshot(updates, np.packbits(greedy).tobytes())


def _sides_of(level: Level, vary: Vary) -> list[Side]:
    """Each planner once, and each learner with every combination of the other varied settings."""
    name_spec = SettingSpec("", "", "run", choices=(*METHODS, *ALGORITHMS), name="algorithm")
    names: list[str] = []
    others: dict[str, list[Any]] = {}
    for key, values in vary.items():
        if dashed_name(key) in NAMING_KEYS:
            names += _read_values(name_spec, values)
            continue
        spec = find_setting(key)
        if spec.group != "learning" or spec.name in SHARED_SETTINGS:
            raise InputError(
                f"{spec.name} cannot vary in a comparison by updates, where every side has the "
                "same problem. Vary a learner's own setting, such as alpha"
            )
        others[spec.name] = _read_values(spec, values)

    sides = []
    for name in dict.fromkeys(names or [level.settings.algorithm]):
        if name in METHODS:
            _check_planner(name, level)
            sides.append(Side({"algorithm": name}, level))
            continue
        if name in ALGORITHMS and issubclass(ALGORITHMS[name], PrioritizedSweeping):
            raise InputError(
                f"{name} makes a varying number of updates in a step, which are not counted. "
                "Compare it over episodes or steps, with no planner"
            )
        for combination in itertools.product(*others.values()):
            changes = {"algorithm": name} | dict(zip(others, combination, strict=True))
            sides.append(Side(changes, vary_level(level, changes)))
            if len(sides) > MOST_VARIANTS:
                raise InputError(f"that makes over {MOST_VARIANTS} variants. Vary fewer values")
    if others and all(side.is_planner for side in sides):
        raise InputError(f"a planner has no {join_words(list(others))}. Add a learner to the list")
    return sides


def _read_values(spec: SettingSpec, values: Sequence[object]) -> list[Any]:
    if isinstance(values, str) or not hasattr(values, "__len__") or len(values) == 0:
        raise InputError(f"give {spec.name} a list of values to vary over")
    return list(dict.fromkeys(spec.read(value) for value in values))


def _check_planner(name: str, level: Level) -> None:
    """Every side must be after the same values."""
    values_random_policy = level.settings.policy == "random"
    if name == POLICY_EVALUATION and not values_random_policy:
        raise InputError(f"{name} finds the random policy's values. Add --policy random")
    if name != POLICY_EVALUATION and values_random_policy:
        raise InputError(f"{name} finds the best policy. With policy random, use policy-evaluation")
