"""Measuring exactly how well a policy does, with no trial episodes.

Verdicts, diagnoses, par, stars and comparisons all use these same measures.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from robotgrid.mdp.world import ENDINGS_SHORT_OF_GOAL, Flags, Floats, MoveKind
from robotgrid.solving.finite_horizon import expected_totals
from robotgrid.solving.sparse_model import MarkovChain, SparseModel, expected_per_entry

ROUNDING = 1e-12  # a chance, or a share of a total, that is only rounding
HALF_IN_100 = 0.005  # the least chance that shows when it is rounded to so many times in 100

# "No limit on steps" is really a thousand times max-steps, kept between these two.
FEWEST_UNLIMITED_STEPS = 10**7
MOST_UNLIMITED_STEPS = 10**10


@dataclass(frozen=True)
class PolicyMeasure:
    """What to expect of one episode, which `max-steps` may cut short. None where unknown."""

    arrival: float | None = None  # the chance of reaching a goal; None if there is no goal
    expected_score: float | None = None  # the sum of the rewards, with no discount
    absolute_total: float | None = None  # the same, counting costs as gains: what is at stake
    guesses: float | None = None  # moves picked from a tie that holds a wrong action
    value: float | None = None  # discounted, and with no limit on steps; None if infinite
    unfinished: float = 0.0  # the chance that max-steps ends it

    @property
    def is_capped(self) -> bool:
        """Does max-steps end enough episodes to show in a count of arrivals out of 100?"""
        return self.arrival is not None and self.unfinished >= HALF_IN_100

    def shortfall(self, score: float) -> float:
        """How far a score is below this policy's, as a share of what is at stake.

        If this policy pays 10 for its steps and earns 100, a score of 79 falls short by 11 / 110.
        """
        assert self.expected_score is not None and self.absolute_total is not None
        gap = self.expected_score - score
        if gap <= ROUNDING * self.absolute_total:
            return 0.0
        return gap / self.absolute_total if self.absolute_total else math.inf


class Endings(NamedTuple):
    """How a policy's episodes end, if they have as good as no limit on their steps."""

    goal_chance: float
    loss_chance: float
    mean_length: float


class PolicyMeasurer:
    """Measures policies in one world. Each is given as its Markov chain."""

    def __init__(self, model: SparseModel, max_steps: int, has_goal: bool) -> None:
        self.model = model
        self.max_steps = max_steps
        self.has_goal = has_goal  # the model's own world cannot tell, if the goal is walled in

    @cached_property
    def gains(self) -> Floats:
        """A row for each entry: the chance of a goal, the chance of a loss, and the mean reward."""
        world = self.model.world
        entries = world.entries()
        goal_chance = expected_per_entry(world.move_kind == MoveKind.GOAL, world, entries)
        is_loss = np.isin(world.move_kind, ENDINGS_SHORT_OF_GOAL)
        loss_chance = expected_per_entry(is_loss, world, entries)
        reward = expected_per_entry(world.reward, world, entries)
        return np.column_stack([goal_chance, loss_chance, reward])

    def measure(self, chain: MarkovChain, value: float, is_guess: Flags) -> PolicyMeasure:
        """Add up what the policy can expect within max-steps.

        `value` is its value from the start, which the caller has found. `is_guess` says of each
        state in the chain whether the policy has to guess there.
        """
        goal_chance, loss_chance, reward = (chain.choices @ self.gains).T
        gains = np.column_stack([goal_chance, loss_chance, reward, abs(reward), is_guess])
        totals = self._totals(chain, gains, self.max_steps)
        if totals is None:
            return PolicyMeasure(value=finite_or_none(value))
        arrival, loss, score, absolute_total, guesses = totals.tolist()
        arrival = 1.0 if arrival > 1 - ROUNDING else max(0.0, arrival)
        return PolicyMeasure(
            arrival=arrival if self.has_goal else None,
            expected_score=score,
            absolute_total=absolute_total,
            guesses=guesses,
            value=finite_or_none(value),
            unfinished=max(0.0, 1 - arrival - loss),
        )

    def endings(self, chain: MarkovChain) -> Endings | None:
        """None if they would take too long to work out."""
        goal_chance, loss_chance, _ = (chain.choices @ self.gains).T
        one_per_step = np.ones(len(chain.states))
        gains = np.column_stack([goal_chance, loss_chance, one_per_step])
        steps = min(max(FEWEST_UNLIMITED_STEPS, 1000 * self.max_steps), MOST_UNLIMITED_STEPS)
        totals = self._totals(chain, gains, steps)
        return None if totals is None else Endings(*totals.tolist())

    def _totals(self, chain: MarkovChain, gains: Floats, steps: int) -> Floats | None:
        return expected_totals(chain.transitions, chain.start, gains, steps, self.model.check)


def finite_or_none(value: float) -> float | None:
    return value if math.isfinite(value) else None
