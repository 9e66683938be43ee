"""Why sweeps cannot find the values, in words for the user.

With a discount, they always can (Sutton and Barto, section 4.1). At γ 1, an episode that never
ends may add up rewards without limit. A search of the world rules that out for most; the exact
solver settles the rest.
"""

from functools import cached_property

import numpy as np

from robotgrid.formatting import quoted, short_number
from robotgrid.mdp.world import Flags, Floats, World
from robotgrid.solving.policy_equations import steps_from
from robotgrid.solving.solution import Solution
from robotgrid.solving.solver import solve
from robotgrid.solving.sparse_model import SparseModel, policy_matrix


class EndlessValues:
    """Each method returns "" if it finds nothing wrong."""

    def __init__(self, world: World, gamma: float) -> None:
        self.world = world
        self.gamma = gamma

    def of_policy(self, policy: Floats, whose: str) -> str:
        """Why some state has no finite value under this policy."""
        if self.gamma < 1 or self._always_ends(policy):
            return ""
        return endless_reason(self.world, self._model.evaluate(policy, gamma=1).total, whose)

    def of_best_policy(self) -> str:
        """Why some state has no finite optimal value."""
        if self._is_plainly_sound:
            return ""
        return endless_reason(self.world, self._solution.totals.total, "the best policy")

    def unsettled_total(self, policy: Floats | None) -> str:
        """Sweeps can settle where a loop's rewards cancel out. None stands for the best policy."""
        if policy is None:
            if self._is_plainly_sound:
                return ""
            totals = self._solution.totals.total
        else:
            if self.gamma < 1 or self._always_ends(policy):
                return ""
            totals = self._model.evaluate(policy, gamma=1).total
        is_unsettled = np.isnan(totals)
        if not is_unsettled.any():
            return ""
        state = quoted(self.world.states[int(is_unsettled.argmax())])
        return (
            f"The sweeps have settled, but {state} has no true value: from there, the total can go "
            "up and down for ever. Use a gamma below 1."
        )

    def false_optimum(self, values: Floats, tolerance: float) -> str:
        """Values can satisfy the Bellman equation and not be optimal, if a loop costs nothing."""
        if self._is_plainly_sound:
            return ""
        solution = self._solution
        errors = np.nan_to_num(abs(values - solution.values))
        # Stopping at a tolerance can leave that much error for each step of an episode.
        explained = 100 * tolerance * (1 + solution.totals.steps.max()) + 1e-6 * abs(values).max()
        if errors.max() <= explained:
            return ""
        state = int(errors.argmax())
        return (
            f"The sweeps have settled, but not on the optimal values: "
            f"{quoted(self.world.states[state])} is worth {short_number(solution.values[state])}, "
            f"and not {short_number(values[state])}. A loop that costs nothing, or almost nothing, "
            "can do that at gamma 1. Use a gamma below 1."
        )

    @cached_property
    def _model(self) -> SparseModel:
        return SparseModel(self.world, self.gamma)

    @cached_property
    def _solution(self) -> Solution:
        return solve(self.world, self.gamma)

    @cached_property
    def _is_plainly_sound(self) -> bool:
        """Is there a discount? Or can every state end, and does no endless episode beat ending?"""
        if self.gamma < 1:
            return True
        world = self.world
        going_on = world.reward[~world.ends]
        every_step_costs = (going_on < 0).all()
        only_endings_pay = (going_on == 0).all() and (world.reward >= 0).all()
        return bool(every_step_costs or only_endings_pay) and self._always_ends(world.allowed)

    def _always_ends(self, policy: Floats | Flags) -> bool:
        """It does if it has some way to an ending from every state."""
        choices = policy_matrix(policy)
        may_end_now = np.flatnonzero(choices @ self._model.can_end.astype(float))
        if not may_end_now.size:
            return False
        steps_to_end = steps_from(may_end_now, (choices @ self._model.moves).T)
        return bool(np.isfinite(steps_to_end[self.world.can_act]).all())


def endless_reason(world: World, totals: Floats, whose: str) -> str:
    """Name a state whose total is infinite: a start if there is one. "" if there is none."""
    is_infinite = np.isinf(totals)
    if not is_infinite.any():
        return ""
    endless_starts = world.starts[is_infinite[world.starts]]
    state = int(endless_starts[0] if endless_starts.size else is_infinite.argmax())
    what = "gains" if totals[state] > 0 else "loses"
    return (
        f"from {quoted(world.states[state])}, {whose} can go round a loop for ever, "
        f"and {what} without limit"
    )
