"""Solving at γ = 1, where policy iteration alone can stop short of the best policy.

Policy iteration stops when no single step looks better than the policy's own. With a discount,
that proves the policy optimal (Sutton and Barto, section 4.2). Without one it does not, if an
episode can go on for ever. There are four ways to be misled, and a function here for each:

- `_escaping_policy`: where values are minus infinity, every action may look equally bad.
- `_small_gains_policy`: a gain too small to see in one step can add up to any amount.
- `_resting_policy`: moving for ever at no cost beats ending at a loss.
- `_postponing_policy`: a loss can be put off for ever, by a loop whose rewards cancel out.

`policy_equations.undiscounted_totals` says how a policy that never ends is valued.
"""

from dataclasses import replace

import numpy as np

from robotgrid.mdp.world import Floats, Ints
from robotgrid.solving.policy_equations import PolicyTotals
from robotgrid.solving.solution import Solution, as_flags
from robotgrid.solving.solver_methods import policy_iteration
from robotgrid.solving.sparse_model import SparseModel

# Values of γ that keep every total finite, and still look a million or a billion steps ahead.
FAR_SIGHTED = 1 - 1e-6
VERY_FAR_SIGHTED = 1 - 1e-9


def solve_undiscounted(model: SparseModel, first_guess: Ints) -> Solution:
    """Run policy iteration, and then try each policy that it may have overlooked.

    The solution's values may be infinite, or NaN where the total never settles, or too inaccurate
    to use. The judge puts each of those into words.
    """
    solution = policy_iteration(model, first_guess, gamma=1)
    if not (solution.totals.total > -np.inf).all():  # which is also so if one is NaN
        solution = policy_iteration(model, _escaping_policy(solution), gamma=1)
    if _every_step_costs(solution):  # then no good policy takes very many steps
        return solution

    for find_policy in (_small_gains_policy, _resting_policy):
        policy = find_policy(solution)
        if np.array_equal(policy, solution.policy):
            continue
        totals = model.evaluate(as_flags(policy, model.world), gamma=1)
        if not totals.is_accurate[model.world.starts].all():
            return Solution(model, totals, policy)  # it may be the best, so claim no other value
        if not _settles_less(totals, solution):  # or else rounding was taken for a gain
            solution = policy_iteration(model, policy, gamma=1)

    policy = _postponing_policy(solution)
    if not np.array_equal(policy, solution.policy):
        totals = model.evaluate(as_flags(policy, model.world), gamma=1)
        if _settles_less(totals, solution):
            return Solution(model, totals, policy)
    return solution


def _every_step_costs(solution: Solution) -> bool:
    """Does each entry that cannot end the episode cost far more than rounding could hide?"""
    model = solution.model
    least_cost = -model.reward[~model.can_end].max(initial=-np.inf)
    return bool(least_cost > 1e6 * solution.totals.rounding.max())


def _settles_less(totals: PolicyTotals, solution: Solution) -> bool:
    """Is there a state whose total never settles, although it does in the solution?"""
    return bool((np.isnan(totals.total) & ~np.isnan(solution.totals.total)).any())


def _finite_values(solution: Solution) -> Floats:
    """Its values, with 0 in place of any that is infinite or NaN."""
    return np.nan_to_num(solution.totals.total, posinf=0, neginf=0)


def _best_policy_for(
    solution: Solution, rewards: Floats, gamma: float, only_best_actions: bool = False
) -> Ints:
    """The best policy if each outcome paid `rewards` instead.

    With `only_best_actions`, it may use no action that is a mistake by the real rewards.
    """
    model = SparseModel(replace(solution.world, reward=rewards), gamma, solution.model.cancel)
    if only_best_actions:
        is_forbidden = solution.is_wrong & ~solution.chosen
        model.reward[is_forbidden.ravel()] = -np.inf
    return policy_iteration(model, solution.policy, gamma, stop_if_inaccurate=gamma == 1).policy


def _escaping_policy(solution: Solution) -> Ints:
    """A policy with a finite total wherever there is one, for policy iteration to start from.

    It takes as few steps that pay or cost as it can. Where those can never be made to stop, it
    takes the loop that pays best.
    """
    world = solution.world
    model = solution.model
    pays_or_costs = (model.reward != 0)[world.entries()] & ~world.ends
    policy = _best_policy_for(solution, -pays_or_costs.astype(float), VERY_FAR_SIGHTED)
    is_trapped = ~np.isfinite(model.evaluate(as_flags(policy, world), gamma=1).total)
    if is_trapped.any():
        rewards_in_loops = np.where(world.ends, 0, world.reward)
        looping = _best_policy_for(solution, rewards_in_loops, FAR_SIGHTED)
        policy[is_trapped] = looping[is_trapped]
    return policy


def _small_gains_policy(solution: Solution) -> Ints:
    """The best policy when each outcome pays only its TD error, r + v(s′) - v(s).

    Beside a prize of a million, a loop that pays 1e-12 a lap is lost in rounding, though it is
    worth infinitely more. The values already account for the prize, so it drops out of the TD
    errors, and leaves the small gain in plain sight.
    """
    world = solution.world
    values = _finite_values(solution)
    value_before = values[world.from_states()]
    value_after = np.where(world.ends, 0, values[world.next_state])
    return _best_policy_for(solution, world.reward + (value_after - value_before), gamma=1)


def _resting_policy(solution: Solution) -> Ints:
    """The solution's policy, changed to take free steps for ever where that avoids a loss.

    Begin by supposing that every state of negative value can rest. Strike out any that has no free
    action which surely leads to another such state, and repeat until none is struck out.
    """
    model = solution.model
    shape = solution.world.shape
    is_free = ((model.reward == 0) & ~model.can_end).reshape(shape)
    can_rest = solution.totals.total < -solution.totals.rounding
    while True:
        chance_of_leaving = (model.moves @ (~can_rest).astype(float)).reshape(shape)
        keeps_resting = is_free & (chance_of_leaving == 0)
        struck_out = can_rest & ~keeps_resting.any(axis=1)
        if not struck_out.any():
            return np.where(can_rest, keeps_resting.argmax(axis=1), solution.policy)
        can_rest &= ~struck_out


def _postponing_policy(solution: Solution) -> Ints:
    """A policy that stays among the states of negative value, as far as best actions allow.

    If it can stay there for ever, the loss that those values foretell is never paid, and so they
    are not the true values.
    """
    world = solution.world
    values = _finite_values(solution)
    if not (values < -solution.totals.rounding).any():
        return solution.policy
    loss_put_off = np.where(world.ends, 0, -values[world.next_state])
    return _best_policy_for(solution, loss_put_off, FAR_SIGHTED, only_best_actions=True)
