"""What policies are worth to a robot that goes on exploring, as SARSA's robot does.

Taking a random action with chance ε is the same as never exploring, in a world that swaps the
robot's action for a random one with chance ε. That world's solution is the best ε-soft policy
(Sutton and Barto, section 5.4).
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from robotgrid.mdp.world import Flags, World, offsets
from robotgrid.solving.solution import Solution
from robotgrid.solving.solver import solve

MOST_OUTCOMES = 2_000_000  # a larger world would keep a diagnosis waiting


class SoftValues(NamedTuple):
    """Values from the start, of three policies that each explore with the same ε."""

    own: float  # of the robot's greedy policy
    optimal: float  # of the policy that would be best with no exploring
    best: float  # of the policy that is best while exploring


def soft_values(solution: Solution, greedy: Flags, epsilon: float) -> SoftValues | None:
    """`greedy` is the robot's policy, with a row for each of the solution's states.

    Returns None if the world is too large for this, or if one of the values is not a number.
    """
    world = solution.world
    outcomes_per_state = np.diff(world.first_outcome[:: len(world.actions)])
    actions_per_state = world.allowed.sum(axis=1)
    if outcomes_per_state @ actions_per_state > MOST_OUTCOMES:
        return None
    exploring = _exploring_world(world, epsilon)
    soft_solution = solve(exploring, solution.model.gamma, solution.model.cancel)
    model = soft_solution.model
    values = SoftValues(
        own=model.start_value(model.chain(greedy)),
        optimal=model.start_value(model.chain(solution.chosen)),
        best=soft_solution.start_value,
    )
    return values if all(map(math.isfinite, values)) else None


def _exploring_world(world: World, epsilon: float) -> World:
    """The world in which any action is swapped for a random one with chance ε.

    Each entry gets a copy of every outcome of its state, whichever action that belonged to. With
    four actions and ε 0.2, an entry's own outcomes keep 0.85 of their chance, and the others 0.05.
    """
    actions = len(world.actions)
    first_of_state = world.first_outcome[::actions]
    outcomes_per_entry = np.where(world.allowed, np.diff(first_of_state)[:, None], 0).ravel()
    first = offsets(outcomes_per_entry)

    # Per new outcome: its entry, its state, and the old outcome that it copies.
    entry = np.repeat(np.arange(len(outcomes_per_entry)), outcomes_per_entry)
    state = entry // actions
    position_in_entry = np.arange(len(entry)) - first[entry]
    original = first_of_state[state] + position_in_entry

    chance_by_exploring = epsilon / world.allowed.sum(axis=1)[state]
    chance_by_choice = np.where(world.entries()[original] == entry, 1 - epsilon, 0)
    return replace(
        world,
        first_outcome=first,
        next_state=world.next_state[original],
        probability=world.probability[original] * (chance_by_exploring + chance_by_choice),
        reward=world.reward[original],
        move_kind=world.move_kind[original],
        actual_action=world.actual_action[original],
        bonus=world.bonus[original],
        event_sets=(),
    )
