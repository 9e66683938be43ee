"""Judging many runs of a bandit at once, each against the arms that its own seed drew.

A bandit needs no solver, as an arm's value is its mean reward. That saves making a Judge for each
seed, which would take longer than the run. The tests hold these results to the Judge's.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from robotgrid.levels.level import Level
from robotgrid.mdp.world import Flags, Floats, Ints, MoveKind, World
from robotgrid.training.bandit_pulls import Pulls
from robotgrid.training.run import Run

ROUNDING = 1e-9  # arms whose values differ by no more than this share of the largest are tied


def mean_per_arm(world: World, per_outcome: Floats) -> Floats:
    """From rows with a number for each outcome, rows with its mean for each action."""
    arm_of_outcome = world.entries() % len(world.actions)
    means = np.zeros((len(per_outcome), len(world.actions)))
    for outcome, arm in enumerate(arm_of_outcome):
        means[:, arm] += world.probability[outcome] * per_outcome[:, outcome]
    return means


def arm_values(level: Level, seeds: Sequence[int]) -> Floats:
    """By seed and action: the true value for that seed. 0 for an action that cannot be chosen."""
    return mean_per_arm(level.world, level.rewards_for_seeds(seeds))


def best_arms(world: World, values: Floats) -> Flags:
    """By seed and action: is it a best arm?"""
    allowed = world.allowed[world.starts[0]]
    best = values[:, allowed].max(axis=1, keepdims=True)
    slack = ROUNDING * abs(values).max(axis=1, keepdims=True)
    return np.asarray((values >= best - slack) & allowed)


def reason_for_doubt(run: Run) -> str:
    """Why a run's pulls do not yet show that its favourite arm is best, or "" if they do.

    Every arm must be tried, and the favourite must lead each worse arm by the standard error of
    their difference. A first pull is often of the best arm, and that shows nothing.
    """
    world = run.world
    if not world.is_bandit:
        return ""
    state = int(world.starts[0])
    arms = world.choices(state)
    pulls = run.visits[state]
    for arm in arms:
        if not pulls[arm]:
            return f"it has not tried {world.actions[arm]}"

    means, mean_squares = mean_per_arm(world, np.array([world.reward, world.reward**2]))
    variances = (mean_squares - means**2).clip(min=0) + world.reward_noise**2
    squared_errors = variances / pulls.clip(min=1)
    estimates = run.q[state]
    favourite = int(estimates.argmax())
    for arm in arms:
        is_worse = means[arm] < means[favourite] - ROUNDING * abs(means).max()
        error = np.sqrt(squared_errors[favourite] + squared_errors[arm])
        if is_worse and estimates[favourite] - estimates[arm] < error:
            return f"it cannot yet tell {world.actions[favourite]} from {world.actions[arm]}"
    return ""


class BanditStandings(NamedTuple):
    """Each array has an item, or a row, for each run."""

    chose_best: Flags  # a column for each pull
    greedy_value: Floats  # of the arms that it ends up rating best
    arrival: Floats  # their chance of an ending that counts as a goal
    is_optimal: Flags
    optimal_by: Ints  # for a run that is optimal: the first snapshot from which it has been


def judge_pulls(level: Level, seeds: Sequence[int], pulls: Pulls) -> BanditStandings:
    """`pulls.greedy` has snapshots by the number of pulls: each run's best-rated arms then."""
    world = level.world
    values = arm_values(level, seeds)
    is_best = best_arms(world, values)
    is_goal = world.move_kind == MoveKind.GOAL
    goal_chances = mean_per_arm(world, np.array([is_goal], float))  # one row serves every run

    last = max(pulls.greedy)
    optimal_by = np.full(len(seeds), -1)
    has_stayed_optimal = np.ones(len(seeds), bool)
    for pull in sorted(pulls.greedy, reverse=True):
        favours_worse_arm = (pulls.greedy[pull] & ~is_best).any(axis=1)
        has_stayed_optimal &= ~favours_worse_arm
        optimal_by[has_stayed_optimal] = pull

    greedy = np.ascontiguousarray(pulls.greedy[last])  # so that sums round alike for any batch
    ties = greedy.sum(axis=1)
    return BanditStandings(
        chose_best=np.take_along_axis(is_best, pulls.arms, axis=1),
        greedy_value=(greedy * values).sum(axis=1) / ties,
        arrival=(greedy * goal_chances).sum(axis=1) / ties,
        is_optimal=optimal_by >= 0,
        optimal_by=optimal_by,
    )
