"""The solver's two methods: policy iteration, and modified policy iteration for large worlds.

Both work on values with the model's baseline left out: `SparseModel` says why. The book's own
forms are in `learning/planning/`.
"""

import itertools

import numpy as np

from robotgrid.mdp.world import Floats, Ints
from robotgrid.solving.bellman import backup
from robotgrid.solving.policy_equations import PolicyTotals
from robotgrid.solving.solution import Solution, as_flags, rounding_in_losses
from robotgrid.solving.sparse_model import SparseModel, policy_matrix
from robotgrid.training.greedy_policy import row_best

MOST_IMPROVING_SWEEPS = 60  # between two exact evaluations, in policy iteration

# Each round of modified policy iteration has this many sweeps of each kind:
EVALUATING_SWEEPS = 60
FULL_SWEEPS = 4


def policy_iteration(
    model: SparseModel, policy: Ints, gamma: float, stop_if_inaccurate: bool = False
) -> Solution:
    """Value the policy exactly, switch to better actions, and repeat until there are none.

    This is Sutton and Barto's section 4.3, starting from `policy`, with two changes. A policy is
    valued by solving its linear equations, and not by sweeps. And it is improved over several
    sweeps before it is valued again.

    It stops when improving gives a policy that it has already tried. That is normally the present
    one, but rounding could otherwise send it round a circle of policies for ever. With
    `stop_if_inaccurate`, it also stops at a policy that takes too many steps to be valued.
    """
    tried = set()
    while True:
        totals = model.evaluate(as_flags(policy, model.world), gamma)
        tried.add(hash(policy.tobytes()))
        improved = _improved_policy(model, policy, totals, gamma)
        if hash(improved.tobytes()) in tried:
            return Solution(model, totals, policy)
        if stop_if_inaccurate and not totals.is_accurate.all():
            return Solution(model, totals, policy)
        policy = improved


def _improved_policy(model: SparseModel, policy: Ints, totals: PolicyTotals, gamma: float) -> Ints:
    """Improve a copy of the policy, and go on doing so from the values that this gives.

    A sweep costs far less than an exact evaluation, and each lets an improvement in one state be
    noticed one step further away.
    """
    improved = policy.copy()
    values = totals.total
    rounding = rounding_in_losses(model, totals)
    with np.errstate(invalid="ignore"):
        for _ in range(MOST_IMPROVING_SWEEPS):
            q = model.backup(values, gamma)
            values, has_changed = _switch_to_better_actions(improved, q, rounding)
            if not has_changed:
                break
    return improved


def _switch_to_better_actions(policy: Ints, q: Floats, rounding: Floats) -> tuple[Floats, bool]:
    """Policy improvement (section 4.2), which changes `policy` in place.

    An action must be better than the present one by more than its `rounding`. Returns the Q-value
    of each state's action afterwards, and whether any action was changed.
    """
    values = np.take_along_axis(q, policy[:, None], axis=1)[:, 0]
    lowest_possible = np.fmax(q - rounding, -np.inf)  # fmax turns NaN into the worst of values
    margin = 1e-14 * abs(values).clip(max=1e300)  # finite, even where the value is not
    switching = np.flatnonzero(row_best(lowest_possible) > values + margin)
    policy[switching] = lowest_possible[switching].argmax(axis=1)
    values[switching] = q[switching, policy[switching]]
    return values, switching.size > 0


def modified_policy_iteration(model: SparseModel, policy: Ints) -> Solution:
    """Find the optimal values by sweeps alone, to within `model.sweep_error`. γ must be below 1.

    Value iteration (section 4.4) backs up every action of every state in each sweep. A sweep that
    backs up only the policy's action moves the values nearly as far, for much less work. So each
    round here makes many of those, then a few full sweeps, and then improves `policy` in place.
    Section 4.4 ends by describing this mixture, as truncated policy iteration.
    """
    values = np.zeros(len(policy))
    cannot_act = np.flatnonzero(~model.world.can_act)
    for sweep in itertools.count():
        if sweep % FULL_SWEEPS == 0:
            values = _evaluate_by_sweeps(model, policy, values)

        q = model.backup(values, model.gamma)
        old_values = values
        values = row_best(q)
        values[cannot_act] = 0

        change = float(abs(values - old_values).max())
        largest = values.max(initial=-values.min())  # in size, without making a new array
        is_only_rounding = change <= 1e-15 * largest
        is_done = model.has_settled(change) or is_only_rounding
        if is_done or (sweep + 1) % FULL_SWEEPS == 0:
            with np.errstate(invalid="ignore"):
                _switch_to_better_actions(policy, q, rounding=np.zeros(1))
        if is_done:
            break

    most_steps = np.full(len(values), 1 / (1 - model.gamma))  # 1 + γ + γ² + ...
    totals = PolicyTotals(total=values, absolute_total=abs(values), steps=most_steps)
    return Solution(model, totals, policy, model.sweep_error)


def _evaluate_by_sweeps(model: SparseModel, policy: Ints, values: Floats) -> Floats:
    """Move the values towards the policy's own: iterative policy evaluation (section 4.1)."""
    choices = policy_matrix(as_flags(policy, model.world))
    reward = choices @ model.reward
    discounted = model.gamma * (choices @ model.moves)  # γ goes in once, and not in every sweep
    for _ in range(EVALUATING_SWEEPS):
        values = backup(reward, discounted, values, gamma=1)
    return values
