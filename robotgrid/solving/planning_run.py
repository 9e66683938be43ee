"""Runs one of the planners in `learning/planning/`, a sweep at a time, and counts its work.

The planners are the book's, and so they would sweep for ever where the values have no limit. A
PlanningRun notices that, stops, and says why.
"""

import math
import time
from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np

from robotgrid.errors import InputError
from robotgrid.formatting import short_number, with_count
from robotgrid.learning.planning import (
    METHODS,
    POLICY_EVALUATION,
    POLICY_ITERATION,
    VALUE_ITERATION,
)
from robotgrid.learning.planning.model import Model, Policy, Sweep
from robotgrid.learning.planning.policy_evaluation import policy_evaluation
from robotgrid.learning.planning.policy_iteration import policy_iteration
from robotgrid.learning.planning.value_iteration import value_iteration
from robotgrid.mdp.world import Flags, Floats, World
from robotgrid.solving.array_model import ArrayModel, evenly, in_place_model
from robotgrid.solving.divergence_reasons import EndlessValues
from robotgrid.solving.planning_options import PlanningOptions

MOST_OUTCOMES_IN_PLACE = 500_000  # a sweep of these takes about a fifth of a second
SWEEPS_BEFORE_CHECKING = 100  # of one policy at γ 1; by then, endless growth is plain to see
SECONDS_BETWEEN_REPORTS = 0.05
WIDEST_TIE = 1e-9
MANY_SWEEPS = 1000


class PlanningRun:
    """Starts from values of 0. Its states are those of `world.with_memory()`.

    `policy` has chances by the states and actions of `world`. It is the one to evaluate, or the
    first of policy iteration, and by default it is the random policy.
    """

    def __init__(
        self,
        world: World,
        gamma: float,
        method: str,
        options: PlanningOptions | None = None,
        policy: Floats | None = None,
    ) -> None:
        assert method in METHODS
        world.need_table()
        self.world = world.with_memory()
        self.gamma = gamma
        self.method = method
        self.options = options or PlanningOptions()
        self.residuals: list[float] = []  # the largest change in each sweep
        self.round_starts: list[int] = []  # how many sweeps came before each policy's first
        self.updates = 0  # how many times an entry has been backed up
        self.has_converged = False
        self.problem = ""  # why it stopped, if it did so without converging

        self._entries = int(self.world.allowed.sum())
        self._updates_per_sweep = self._entries
        self._policy: Policy = None
        self._endless = EndlessValues(self.world, gamma)
        self._earlier_values: Floats | None = None  # to tell if they go round in a circle
        self._earlier_sweep = 0
        # A check that must come before the next sweep. It may be slow, so `check` makes it.
        self._due_check: Callable[[], None] | None = None
        if policy is not None:
            policy = policy[world.states_matching(self.world)]
        self._sweeps = self._start(policy)

    def _start(self, policy: Floats | None) -> Iterator[Sweep]:
        theta = self.options.tolerance
        model = self._model()
        zeros = np.zeros(len(self.world.states))
        self._values = zeros.tolist() if self.options.in_place else zeros
        if self.method == VALUE_ITERATION:
            return value_iteration(model, self._values, theta)
        if policy is None:
            policy = evenly(self.world.allowed)
        planner = policy_evaluation if self.method == POLICY_EVALUATION else policy_iteration
        chances = policy.tolist() if self.options.in_place else policy
        return planner(model, self._values, chances, theta)

    def _model(self) -> Model:
        if not self.options.in_place:
            return self.arrays
        outcomes = len(self.world.reward)
        if outcomes > MOST_OUTCOMES_IN_PLACE:
            raise InputError(
                f"in-place sweeps take one state at a time, and at most "
                f"{MOST_OUTCOMES_IN_PLACE:,} outcomes. This world has {outcomes:,}. "
                "Leave in-place out"
            )
        return in_place_model(self.world, self.gamma)

    # How things stand

    @cached_property
    def arrays(self) -> ArrayModel:
        return ArrayModel(self.world, self.gamma)

    @property
    def values(self) -> Floats:
        """A copy, which later sweeps leave as it is."""
        return np.array(self._values, float)

    @property
    def policy(self) -> Floats | None:
        """The chances of the policy that the latest sweep valued. Value iteration has none."""
        return None if self._policy is None else np.asarray(self._policy, float)

    @property
    def sweeps(self) -> int:
        return len(self.residuals)

    @property
    def rounds(self) -> int:
        """How many policies policy iteration has valued. The other methods have no rounds."""
        return len(self.round_starts) if self.method == POLICY_ITERATION else 0

    @property
    def sweeps_by_round(self) -> list[int]:
        if not self.rounds:
            return []
        return list(np.diff([*self.round_starts, self.sweeps]).tolist())

    @property
    def slow_start(self) -> str:
        """Why policy iteration took so many sweeps, if nearly all went on its first policy."""
        if self.rounds < 2:
            return ""
        first = self.sweeps_by_round[0]
        if first < max(MANY_SWEEPS, 0.9 * self.sweeps):
            return ""
        return (
            f"{first:,} of the sweeps went on valuing the first policy, whose episodes are very "
            "long. A lower gamma or a larger tolerance shortens that."
        )

    @property
    def is_over(self) -> bool:
        return self.has_converged or bool(self.problem)

    def greedy(self) -> Flags:
        """By state and action: is it a best action, going by the present values?"""
        return self.greedy_after(self.sweeps, self.values)

    def greedy_after(self, sweeps: int, values: Floats) -> Flags:
        """The same for the values that an earlier sweep left.

        Equally good actions still differ by about that sweep's change, so that much is a tie.
        """
        change = self.residuals[sweeps - 1] if sweeps else 0.0
        return self.arrays.best_actions(values, min(WIDEST_TIE, change))

    # Sweeping

    def sweep(self) -> bool:
        """Make the next sweep and return True, or else find that the run is over."""
        has_swept = self.sweep_unchecked()
        self.check()
        return has_swept

    @property
    def needs_check(self) -> bool:
        return self._due_check is not None

    def check(self) -> None:
        """Look for endless values, if that is due. At γ 1, it may take as long as solving does."""
        if self._due_check:
            self._due_check()
            self._due_check = None

    def sweep_unchecked(self) -> bool:
        """`sweep`, for a caller that leaves `check` to a thread. While one is due, it refuses."""
        if self._due_check or self.is_over:
            return False
        sweeps = self.sweeps
        # The planner only ends or improves its policy after a sweep within the tolerance.
        may_end = sweeps > 0 and self.residuals[-1] < self.options.tolerance
        values_at_limit = None
        if sweeps >= self.options.max_sweeps:
            if not may_end:
                self._due_check = partial(self._stop_early, "max-sweeps stopped it")
                return False
            values_at_limit = self.values

        made = next(self._sweeps, None)
        if values_at_limit is not None and made is not None:  # one too many, so take it back
            self._values = values_at_limit
            self._due_check = partial(self._stop_early, "max-sweeps stopped it")
            return False
        if may_end and self.method == POLICY_ITERATION:
            self.updates += self._entries  # improving a policy looks at every entry
        if made is None:
            self._due_check = self._check_result
            return False
        self._count(made)
        age = sweeps + 1 - self._round_start  # how many sweeps the present policy has had
        if age >= SWEEPS_BEFORE_CHECKING:
            self._check_for_circle(age)
        if age == SWEEPS_BEFORE_CHECKING:
            self._due_check = self._check_for_endless_values
        return True

    def finish(
        self,
        report: Callable[[float], bool | None] = lambda done: True,
        after_sweep: Callable[[], None] = lambda: None,
    ) -> None:
        """Sweep until it is over. `report` often hears the share done, and may return False."""
        reported_at = -math.inf
        reported_values = self.values
        while self.sweep():
            after_sweep()
            if time.perf_counter() - reported_at > SECONDS_BETWEEN_REPORTS:
                if report(self._share_done(reported_values)) is False and not self.is_over:
                    self._stop_early("it was stopped")
                reported_at = time.perf_counter()
                reported_values = self.values

    def _share_done(self, earlier_values: Floats) -> float:
        """A guess for the present policy, as nobody can tell how many rounds are to come.

        Changes tend to shrink by a steady factor, so their logarithm measures the way. Where they
        do not, as in a maze at γ 1, the share of the states that have stopped changing does.
        """
        tolerance = self.options.tolerance
        first = self.residuals[self._round_start]
        latest = self.residuals[-1]
        if latest < tolerance:
            return 1.0
        shares = [self.sweeps / self.options.max_sweeps]
        if first > latest:
            shares.append(math.log(first / latest) / math.log(first / tolerance))
        values = self.values
        is_settled = (values != 0) & (abs(values - earlier_values) < tolerance)
        shares.append(float(is_settled[self.world.can_act].mean()))
        return max(shares)

    @property
    def _round_start(self) -> int:
        return self.round_starts[-1] if self.round_starts else 0

    def _count(self, sweep: Sweep) -> None:
        if sweep.policy is not self._policy:
            self._policy = sweep.policy
            self._updates_per_sweep = int(np.count_nonzero(sweep.policy))
            self._earlier_values = None
            self.round_starts.append(self.sweeps)
        self.residuals.append(sweep.delta)
        self.updates += self._updates_per_sweep

    # Stopping

    def _stop_early(self, reason: str) -> None:
        sweeps = with_count(self.sweeps, "sweep")
        self.problem = self._why_endless() or f"Not converged: {reason} after {sweeps}."

    def _check_for_endless_values(self) -> None:
        self.problem = self._why_endless()

    def _check_for_circle(self, age: int) -> None:
        """Values that come back exactly will do so for ever.

        By Brent's method, we keep one earlier set, and replace it at ever longer gaps.
        """
        delta = self.residuals[-1]
        is_power_of_two = age.bit_count() == 1
        if self._earlier_values is None or is_power_of_two:
            self._earlier_values = self.values
            self._earlier_sweep = self.sweeps
            return
        # A circle repeats its changes too, and those are far quicker to compare.
        is_same_change = delta == self.residuals[self._earlier_sweep - 1]
        if not is_same_change or delta < self.options.tolerance:
            return
        if np.array_equal(self._values, self._earlier_values):
            is_rounding = delta < 1e-12 * abs(self._earlier_values).max()
            remedy = "a larger tolerance" if is_rounding or self.gamma < 1 else "a gamma below 1"
            self.problem = (
                f"It cannot converge: the values repeat every {self.sweeps - self._earlier_sweep:,}"
                f" sweeps, and change by {short_number(delta)} on the way. Use {remedy}."
            )

    def _check_result(self) -> None:
        """At γ 1, small changes do not prove that the values are right."""
        valued = self.policy if self.method == POLICY_EVALUATION else None
        self.problem = self._why_endless() or self._endless.unsettled_total(valued)
        if not self.problem and valued is None:
            self.problem = self._endless.false_optimum(self.values, self.options.tolerance)
        self.has_converged = not self.problem

    def _why_endless(self) -> str:
        policy = self.policy
        if policy is None:
            reason = self._endless.of_best_policy()
            remedy = "Use a gamma below 1."
        elif self.method == POLICY_EVALUATION:
            reason = self._endless.of_policy(policy, "the policy")
            remedy = "Use a gamma below 1."
        else:
            whose = "the first policy" if self.rounds == 1 else f"the policy of round {self.rounds}"
            reason = self._endless.of_policy(policy, whose)
            remedy = "Use a gamma below 1."
            if reason and not self._endless.of_best_policy():
                remedy = "Use value iteration, or a gamma below 1."
        return f"It cannot converge: {reason}. {remedy}" if reason else ""
