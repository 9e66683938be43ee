"""The Python API. The command line is a thin layer over these functions.

Settings are keywords, named as in a level's header with `_` for `-`. Results are imported only
when needed, as they bring SciPy, which the app's first frame must not wait for.
"""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from robotgrid.errors import InputError
from robotgrid.learning.planning import POLICY_EVALUATION, VALUE_ITERATION
from robotgrid.levels.level import Level
from robotgrid.levels.loading import estimated
from robotgrid.run_setup import (
    DEFAULT_LEVEL,
    LevelLike,
    extend_run,
    load,
    refuse_episodes_with_steps,
    refuse_learners_settings,
    refuse_unused_on_every_side,
    start_run,
    usual_rivals,
    with_rivals,
)
from robotgrid.settings import SEED, SETTING_SPECS, STEPS, read_vary
from robotgrid.solving.planning_options import METHOD, PlanningOptions, given_options
from robotgrid.students.agents.agent_run import AgentClass
from robotgrid.training.run import Run
from robotgrid.training.time_slices import run_in_slices

if TYPE_CHECKING:
    from robotgrid.evaluation.verdict import Verdict
    from robotgrid.results.compare_updates_result import UpdatesResult
    from robotgrid.results.program_mark_report import Mark
    from robotgrid.results.train_result import Training

__all__ = ["InputError", "compare", "judge", "load", "mark", "solve", "train"]

# It is given the share done, and returns False to stop early.
ProgressCallback = Callable[[float], bool | None]


def train(
    level: LevelLike | None = None,
    *,
    seed: int | None = None,
    steps: int | None = None,
    agent: AgentClass | str | None = None,
    resume: str | Path | None = None,
    progress: ProgressCallback = lambda done: True,
    **settings: Any,
) -> "Training":
    """Train one robot for `episodes` or `steps`: that many more, if a saved run is resumed.

    `agent` is your own class, or its file. `progress` is often called with the share that is done,
    and may return False to stop early. Print the result for the route, the verdict and the curve.
    """
    run = start_run(level, seed, agent, resume, settings)
    extend_run(run, steps, settings)
    return finish(run, progress)


def finish(run: Run, progress: ProgressCallback) -> "Training":
    """Train a run for as long as is planned, and return the kind of result that suits it."""
    from robotgrid.results.estimated_values_result import EstimatedValues
    from robotgrid.results.live_env_train_result import LiveEnvTraining
    from robotgrid.results.train_result import Training

    def should_go_on(done: float) -> bool:
        return progress(done) is not False

    if run.planned_steps is None:
        episodes_left = max(0, run.settings.episodes - run.position.episodes)
        run_in_slices(run, episodes=episodes_left, report=should_go_on)
    else:
        steps_left = max(0, run.planned_steps - run.position.steps)
        run_in_slices(run, steps=steps_left, report=should_go_on)

    if run.settings.policy == "random":
        return EstimatedValues(run)
    if run.world.why_no_table:  # then there is no solution to judge by
        return LiveEnvTraining(run)
    return Training(run)


def solve(
    level: LevelLike = DEFAULT_LEVEL,
    *,
    policy: Any = None,
    method: str | None = None,
    tolerance: float | None = None,
    max_sweeps: int | None = None,
    in_place: bool | None = None,
    progress: ProgressCallback = lambda done: True,
    **settings: Any,
) -> Any:
    """Compute a level's values from its rules, with no learning.

    By default, that is the exact answer. A contract or a loophole gives its par and its answers,
    unless `pay` or `room` picks out one world from it.

    With a `policy`, it is that policy's exact values. A policy is "random", an action for each
    state, a table of chances, or a file that holds one.

    A `method` finds the values by the book's sweeps instead, and counts them. It is
    "value-iteration", "policy-iteration" (which starts from `policy`) or "policy-evaluation".
    """
    from robotgrid.results.contract_solve_result import (
        ContractAnswers,
        LoopholeAnswers,
        is_whole_puzzle,
    )
    from robotgrid.results.planning_result import PlanningResult
    from robotgrid.results.policy_values_result import PolicyValues
    from robotgrid.results.solve_result import SolveResult
    from robotgrid.solving.planning_run import PlanningRun
    from robotgrid.solving.policy_reader import read_policy

    options = given_options(tolerance, max_sweeps, in_place)
    if method is not None:
        method = METHOD.read(method)
    elif options:
        raise InputError(
            "tolerance, max-sweeps and in-place need a method, such as value-iteration"
        )
    is_named = isinstance(policy, str) and SETTING_SPECS["policy"].accepts(policy)
    if is_named:
        settings["policy"] = policy
    loaded = estimated(load(level, **settings))
    refuse_learners_settings(settings)
    given = None if is_named or policy is None else read_policy(policy, loaded)

    if method is None:
        if given or loaded.settings.policy == "random":
            return PolicyValues(loaded, given)
        if is_whole_puzzle(loaded):
            return ContractAnswers(loaded) if loaded.settings.clauses else LoopholeAnswers(loaded)
        return SolveResult(loaded)
    is_best = is_named and loaded.settings.policy == "best"
    if method == VALUE_ITERATION and policy is not None and not is_best:
        raise InputError(f"{method} takes no policy. To value one, use {POLICY_EVALUATION}")
    if method == POLICY_EVALUATION and is_best:
        raise InputError(f"{method} needs a policy to value: random, or your own")
    chances = given.chances if given else None
    run = PlanningRun(loaded.world, loaded.settings.gamma, method, options, chances)
    return PlanningResult(loaded, run, progress, given)


def judge(q: Any, level: LevelLike = DEFAULT_LEVEL, **settings: Any) -> "Verdict":
    """The verdict on a Q-table from anywhere: an array, a list of rows, or a dictionary."""
    from robotgrid.evaluation.external_q_table import verdict_on

    return verdict_on(q, load(level, **settings))


def mark(program: Any, method: str | None = None, *, seconds: float = 5) -> "Mark":
    """Run a script, a notebook, a class or a training function, and name its bug.

    `method` is the one that it is meant to be, such as "sarsa". It runs in another process, which
    changes none of your files or variables, and may use `seconds` of CPU time.
    """
    from robotgrid.results.mark_entry_point import mark_one

    return mark_one(program, method, seconds)


def compare(
    level: LevelLike,
    vary: Mapping[str, Sequence[object]] | None = None,
    *,
    seeds: int = 20,
    seed: int = 0,
    steps: int | None = None,
    agent: AgentClass | str | Sequence[AgentClass | str] | None = None,
    plot: str | None = None,
    over: str | None = None,
    tolerance: float | None = None,
    max_sweeps: int | None = None,
    in_place: bool | None = None,
    executor: Executor | None = None,
    workers: int | None = None,
    progress: ProgressCallback = lambda done: True,
    **settings: Any,
) -> Any:
    """Train every combination of one or two settings on seeds `seed`, `seed + 1`, and so on.

    For example, `compare("cliff", {"algorithm": ["q-learning", "sarsa"]})`. With nothing to vary,
    the level's algorithm, or your one `agent`, meets the plainest other. Several agents meet each
    other. A long comparison uses `workers` processes (by default, one for each core), or your own
    `executor`, and its results are the same either way.

    That gives a CompareResult. If a planner such as "value-iteration" is among the algorithms, or
    `over` is "updates", every side is measured by its updates, and it gives an UpdatesResult.
    """
    from robotgrid.evaluation.comparison.by_updates import names_a_planner
    from robotgrid.evaluation.comparison.comparison import Comparison
    from robotgrid.evaluation.comparison.parallel_runs import run_comparison
    from robotgrid.results.compare_result import CompareResult

    refuse_episodes_with_steps(steps, settings)
    if steps is not None:
        steps = STEPS.read(steps)
    agents = _as_list(agent)
    level_settings, agents_to_vary = with_rivals(agents, settings)
    loaded = load(level, **level_settings)
    if len(agents) == 1:  # it was asked for, so some variant must use it
        settings["algorithm"] = level_settings["algorithm"]

    vary = vary or {}
    if agents_to_vary:
        if "algorithm" in vary:
            raise InputError("several agents take the place of varying algorithm. Leave one out")
        vary = {**read_vary([agents_to_vary]), **vary}
    if not vary:
        vary = read_vary([usual_rivals(loaded)])

    options = given_options(tolerance, max_sweeps, in_place)
    if options and not names_a_planner(vary):
        raise InputError("tolerance, max-sweeps and in-place need a planner among the algorithms")
    if names_a_planner(vary) or over == "updates":
        if plot not in (None, "error") or over not in (None, "updates"):
            raise InputError("a planner takes no steps, so plot the error, over updates")
        if executor or workers not in (None, 1):
            raise InputError("a comparison by updates runs in one process. Leave workers out")
        return _compare_by_updates(loaded, vary, seeds, seed, steps, options, settings, progress)

    comparison = Comparison(loaded, vary, seeds, seed, steps, plot, over or "episodes")
    sides = [variant.level for variant in comparison.variants]
    refuse_unused_on_every_side(settings, comparison.vary, sides)
    with closing(run_comparison(comparison, executor, workers)) as work:
        for _ in work:
            if progress(comparison.done / comparison.total) is False:
                break
    return CompareResult(comparison)


def _compare_by_updates(
    level: Level,
    vary: Mapping[str, Sequence[object]],
    seeds: int,
    seed: int,
    steps: int | None,
    options: PlanningOptions | None,
    settings: Mapping[str, Any],
    progress: ProgressCallback,
) -> "UpdatesResult":
    from robotgrid.evaluation.comparison.by_updates import UpdatesComparison
    from robotgrid.evaluation.comparison.comparison import SEEDS
    from robotgrid.results.compare_updates_result import UpdatesResult

    if "episodes" in settings:
        raise InputError("a comparison by updates trains for steps, and not episodes. Give steps")
    first_seed = SEED.read(seed)
    all_seeds = range(first_seed, first_seed + SEEDS.read(seeds))
    comparison = UpdatesComparison(level, vary, all_seeds, steps, options)
    learners = [side for side in comparison.sides if not side.is_planner]
    if learners:
        levels = [side.level for side in learners]
        refuse_unused_on_every_side(settings, learners[0].settings, levels)
    elif steps is not None:
        raise InputError("a planner takes no steps. Use max-sweeps, or add a learner to the list")
    else:
        refuse_learners_settings(settings)
    comparison.run(progress)
    return UpdatesResult(comparison)


def _as_list(agent: Any) -> list[AgentClass | str]:
    if agent is None:
        return []
    if isinstance(agent, list | tuple):
        return list(agent)
    return [agent]
