"""Every pull of a bandit's runs: made by one run in the usual way, or by many in lockstep.

An episode of a bandit is one step, so all its runs keep pace with each other. That lets NumPy take
a step of thousands at once, which is far quicker than driving them one at a time.
"""

from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple

import numpy as np

from robotgrid.learning.algorithms import ALGORITHMS
from robotgrid.levels.level import Level
from robotgrid.mdp.random_stream import first_positions
from robotgrid.mdp.reward_noise import standard_normal
from robotgrid.mdp.simulator import outcomes_picked
from robotgrid.mdp.world import Flags, Floats, Ints
from robotgrid.training.driver import decay_epsilon
from robotgrid.training.episode_history import RETURN
from robotgrid.training.greedy_policy import due_after
from robotgrid.training.lockstep import Lockstep
from robotgrid.training.run import Run
from robotgrid.training.step_log import LOG_ROWS
from robotgrid.training.trainer import Trainer

PULLS_BETWEEN_YIELDS = 20


class Pulls(NamedTuple):
    """What some runs did. Each array has a row for each run."""

    arms: Ints  # a column for each pull
    rewards: Floats  # likewise
    # After each snapshot's pull, and after the last: which arms the run rates best.
    greedy: dict[int, Flags]


def pull_alone(run: Run, pulls: int, report: Callable[[float], object]) -> Pulls:
    """Make a new run's pulls. `report` is often called with the share that is done."""
    arms: list[int] = []
    while len(arms) < pulls:
        arms += run.take_actions(min(LOG_ROWS, pulls - len(arms)))
        report(len(arms) / pulls)
    greedy = {
        snapshot.episode: snapshot.greedy(run.world.shape)[run.world.starts]
        for snapshot in [*run.snapshots, run.snapshot()]
    }
    return Pulls(np.array([arms], np.uint8), run.history.means(RETURN)[None], greedy)


def can_pull_together(level: Level) -> bool:
    """Lockstep runs those of our own learners that keep nothing but Q and their visits."""
    if ALGORITHMS[level.settings.algorithm].source is not None:
        return False
    return not Trainer(level, seed=0).learner.prepared


def pull_together(level: Level, seeds: Sequence[int], pulls: int) -> Generator[None, None, Pulls]:
    """Make the pulls that a run with each of these seeds would make, yielding now and then."""
    world = level.world
    state = int(world.starts[0])
    mean_rewards = level.rewards_for_seeds(seeds)
    learner = Trainer(level, seed=0).learner
    # A run's first random number goes on choosing where it starts.
    learners = Lockstep(learner, state, first_positions(seeds) + np.uint64(1))
    runs = learners.everyone
    first_of_run = runs * mean_rewards.shape[1]  # NumPy indexes a flattened array faster

    arms = np.zeros((pulls, len(seeds)), np.uint8)
    rewards = np.zeros((pulls, len(seeds)))
    greedy = {}
    for pull in range(pulls):  # as `drive` takes an episode of one step
        arm = learners.call("choose", state)
        luck = learners.random(runs) if world.has_luck else np.zeros(len(runs))
        outcome = outcomes_picked(world, state, arm, luck)
        reward = mean_rewards.take(first_of_run + outcome)
        if world.reward_noise:
            reward += world.reward_noise * standard_normal(luck)
        learners.visits.ravel()[arm * len(runs) + runs] += 1
        if learner.alpha_decay:
            learners.attributes["alpha"] = learners.call("step_size", state, arm)
        learners.call("learn", state, arm, reward, world.next_state[outcome], True)
        decay_epsilon(learner)

        arms[pull] = arm
        rewards[pull] = reward
        if pull + 1 == due_after(pull):
            greedy[pull + 1] = _greedy_arms(learners)
        if pull % PULLS_BETWEEN_YIELDS == 0:
            yield
    greedy[pulls] = _greedy_arms(learners)
    return Pulls(arms.T.copy(), rewards.T.copy(), greedy)


def _greedy_arms(learners: Lockstep) -> Flags:
    return np.asarray(learners.q == learners.q.max(axis=0)).T
