"""Solving a world: a first guess at the policy, and then the method that suits its size and γ."""

from threading import Event as Signal

import numpy as np
from scipy import sparse

from robotgrid.mdp.world import Ints, MoveKind, World
from robotgrid.solving.policy_equations import steps_from
from robotgrid.solving.solution import NEAR_UNDERFLOW, Solution
from robotgrid.solving.solver_methods import modified_policy_iteration, policy_iteration
from robotgrid.solving.sparse_model import NEARLY_UNDISCOUNTED, SparseModel, expected_per_entry
from robotgrid.solving.undiscounted import solve_undiscounted


def solve(world: World, gamma: float, cancel: Signal | None = None) -> Solution:
    """Find the optimal values and an optimal policy of `world.with_memory()`.

    Policy iteration does this for most worlds, and is exact but for rounding. A large random world
    is solved by sweeps instead, and γ = 1 needs some checks after policy iteration.

    Raises TooManyStatesError if the bonuses make the world too large, and CancelledError soon
    after another thread sets `cancel`.
    """
    model = SparseModel(world.with_memory(), gamma, cancel)
    policy = _first_guess(model)
    if model.world.is_random and model.prefers_sweeps(len(policy)):
        return modified_policy_iteration(model, policy)
    if gamma == 1:
        return solve_undiscounted(model, policy)
    solution = policy_iteration(model, policy, gamma)
    if gamma <= NEARLY_UNDISCOUNTED:  # any nearer to 1, the first best action could be to dawdle
        _choose_first_of_ties(solution)
    return solution


def _choose_first_of_ties(solution: Solution) -> None:
    """Where actions are equally good, change the solution's policy to take the first of them."""
    can_tell = solution.is_best.any(axis=1) & (solution.totals.absolute_total > NEAR_UNDERFLOW)
    solution.policy[can_tell] = solution.is_best[can_tell].argmax(axis=1)


def _first_guess(model: SparseModel) -> Ints:
    """The policy that heads for the nearest goal, or for the best reward if there is no goal.

    From a policy that never finds the goal, policy iteration would need a round for each step of
    the way there.
    """
    world = model.world
    states, actions = world.shape
    entries = world.entries()
    reaches_goal = world.move_kind == MoveKind.GOAL
    beside_goal = np.unique(entries[reaches_goal] // actions)
    if not beside_goal.size:
        return np.asarray(model.reward.reshape(world.shape).argmax(axis=1))

    # Joining the rows of each state's entries gives the links from state to state, by any action.
    by_entry = model.moves
    row_starts = by_entry.indptr[::actions]
    links = sparse.csr_array((by_entry.data, by_entry.indices, row_starts), (states, states))
    steps_to_goal = steps_from(beside_goal, links.T) + 1

    # Per outcome: the steps still to go. A loss, or a state with no way to a goal, counts as far.
    far = 2 * steps_to_goal[np.isfinite(steps_to_goal)].max()
    steps_left = np.where(world.ends, far, steps_to_goal.clip(max=far)[world.next_state])
    steps_left[reaches_goal] = 0
    expected_steps = expected_per_entry(steps_left, world, entries)
    expected_steps = np.where(world.allowed, expected_steps.reshape(world.shape), np.inf)
    return np.asarray(expected_steps.argmin(axis=1))
