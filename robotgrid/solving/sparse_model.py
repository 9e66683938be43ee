"""A World as sparse matrices, for Bellman backups and for finding the exact value of a policy."""

import math
from threading import Event as Signal
from typing import NamedTuple

import numpy as np
from scipy import sparse

from robotgrid.mdp.world import Flags, Floats, Ints, World
from robotgrid.solving.bellman import backup
from robotgrid.solving.finite_horizon import expected_totals
from robotgrid.solving.policy_equations import (
    PolicyTotals,
    discounted_totals,
    steps_from,
    undiscounted_totals,
)

MOST_TO_FACTOR = 20_000  # states; above this, repeated sweeps beat elimination in a random world
HIGHEST_GAMMA_TO_SWEEP = 0.995  # nearer to 1, sweeps settle too slowly
SWEEP_ERROR = 1e-9  # sweeps stop once they are this close, or closer where rewards are small
NEARLY_UNDISCOUNTED = 0.99999  # a larger γ is as good as no discount, and needs the same care
REWARDS_TO_SAMPLE = 10_000  # enough to tell what a usual step pays


class CancelledError(Exception):
    """Nobody wants this answer any more."""


class MarkovChain(NamedTuple):
    """What a fixed policy does, in the states that it can get to."""

    states: Ints  # those states, the nearest to a start first
    start: Floats  # the chance of starting in each
    choices: sparse.csr_array  # those states by all entries: the chance of taking each
    transitions: sparse.csr_array  # those states by those states


class SparseModel:
    """A world's expected rewards and transitions, with a row for each entry.

    Values here leave out `baseline`, which is what it is worth to take usual steps for ever. At
    γ 0.95 and -1 a step, that is -20. A goal 800 steps away adds only 1e-16 to it, which rounding
    would erase, and then every action would look as good as any other. With the -20 left out, the
    1e-16 keeps all its digits, as would anything down to 1e-300.

    To leave it out, we take the usual step's reward off each step that goes on, and the whole
    baseline off each step that ends the episode. That lowers every value by the same amount, so
    the best policy stays the same (compare Sutton and Barto's exercises 3.15 and 3.16).
    """

    def __init__(self, world: World, gamma: float, cancel: Signal | None = None) -> None:
        self.world = world
        self.gamma = gamma
        self.cancel = cancel or Signal()
        entries = world.entries()
        entry_count = world.allowed.size
        goes_on = ~world.ends

        step_reward = 0.0
        self.baseline = 0.0
        if gamma <= NEARLY_UNDISCOUNTED:  # any nearer to 1, the baseline would swamp the values
            step_reward = _usual_step_reward(world, entries)
            self.baseline = step_reward / (1 - gamma)
        shifted = world.reward - np.where(goes_on, step_reward, self.baseline)

        # Per entry: the expected reward, and the same counting losses as gains.
        self.reward = expected_per_entry(shifted, world, entries)
        self.absolute_reward = expected_per_entry(abs(shifted), world, entries)
        is_zero_but_for_rounding = abs(self.reward) <= 1e-15 * self.absolute_reward
        self.reward[is_zero_but_for_rounding] = 0
        self.reward[~world.allowed.ravel()] = -np.inf

        # Per entry: may it end the episode?
        self.can_end = np.bincount(entries[world.ends], minlength=entry_count) > 0

        # Entries by states: the chance of going on to each.
        self.moves = transition_matrix(world)
        self.sweep_error = SWEEP_ERROR * min(1.0, float(self.absolute_reward.max()))

    def check(self) -> None:
        """Raise CancelledError if the answer is no longer wanted."""
        if self.cancel.is_set():
            raise CancelledError

    def backup(self, values: Floats, gamma: float) -> Floats:
        """From each state's value, each action's. Both leave out the baseline."""
        self.check()
        return backup(self.reward, self.moves, values, gamma).reshape(self.world.shape)

    def prefers_sweeps(self, states: int) -> bool:
        """Would sweeps value this many states of a random world sooner than elimination would?"""
        return states > MOST_TO_FACTOR and self.gamma <= HIGHEST_GAMMA_TO_SWEEP

    def has_settled(self, change: float) -> bool:
        """Does a sweep that changed no value by more than this leave them within `sweep_error`?

        Each sweep changes the values at most γ times as much as the one before. So all the sweeps
        to come can only move them by change · γ / (1 - γ).
        """
        return change * self.gamma <= self.sweep_error * (1 - self.gamma)

    def chain(self, chosen: Flags | Floats) -> MarkovChain:
        """The Markov chain of a policy, without the states that it never gets to."""
        choices = policy_matrix(chosen)
        transitions = choices @ self.moves
        steps = steps_from(self.world.starts, transitions)
        reached = np.flatnonzero(np.isfinite(steps))
        states = reached[np.argsort(steps[reached], kind="stable")]
        start = np.bincount(self.world.starts, self.world.start_probability, len(chosen))
        return MarkovChain(
            states=states,
            start=np.asarray(start[states], float),
            choices=choices[states],
            transitions=transitions[states][:, states],
        )

    def evaluate(self, chosen: Flags | Floats, gamma: float) -> PolicyTotals:
        """Every state's value under a policy, with the baseline left out."""
        choices = policy_matrix(chosen)
        return self._solve_equations(choices, choices @ self.moves, gamma)

    def start_value(self, chain: MarkovChain) -> float:
        """A policy's value from the start, baseline included. NaN if it cannot be worked out."""
        states = len(chain.states)
        often_branches = chain.transitions.nnz > 1.5 * states  # nnz counts the possible moves
        if self.prefers_sweeps(states) and often_branches:
            return self._start_value_by_steps(chain)
        totals = self._solve_equations(chain.choices, chain.transitions, self.gamma)
        is_start = chain.start > 0
        if not totals.is_accurate[is_start].all():
            return np.nan
        with np.errstate(invalid="ignore"):
            return float(totals.total[is_start] @ chain.start[is_start]) + self.baseline

    def _start_value_by_steps(self, chain: MarkovChain) -> float:
        """A discount is like a chance of ending, which soon leaves nothing more to add up."""
        steps = math.ceil(math.log(1e-13) / math.log(max(self.gamma, 0.1)))  # until γⁿ is 1e-13
        rewards = (chain.choices @ self.reward)[:, None]
        discounted = self.gamma * chain.transitions
        totals = expected_totals(discounted, chain.start, rewards, steps, self.check)
        if totals is None:
            return np.nan
        return float(totals[0]) + self.baseline

    def _solve_equations(
        self, choices: sparse.csr_array, transitions: sparse.csr_array, gamma: float
    ) -> PolicyTotals:
        self.check()
        reward = choices @ self.reward
        absolute_reward = choices @ self.absolute_reward
        if gamma == 1:
            can_end = choices @ self.can_end.astype(float) > 0
            return undiscounted_totals(transitions, reward, absolute_reward, can_end)
        return discounted_totals(transitions, reward, absolute_reward, gamma)


def transition_matrix(world: World) -> sparse.csr_array:
    """Entries by states: the chance of each next state, less the outcomes that end the episode."""
    moves = sparse.csr_array(
        (world.probability * ~world.ends, world.next_state.copy(), world.first_outcome.copy()),
        shape=(world.allowed.size, len(world.states)),
    )
    moves.eliminate_zeros()
    return moves


def policy_matrix(chosen: Flags | Floats) -> sparse.csr_array:
    """States by entries: the chance of taking each.

    `chosen` has a chance for each state and action, or else flags the actions to take evenly.
    Multiplying anything that has a row for each entry by this averages it over the policy. So
    `policy_matrix(chosen) @ reward` is the policy's expected reward in each state.
    """
    states, actions = chosen.shape
    entries = np.flatnonzero(chosen).astype(np.int32)
    choices_per_state = np.bincount(entries // actions, minlength=states)
    if chosen.dtype == bool:
        chances = np.repeat(1 / choices_per_state.clip(min=1), choices_per_state)
    else:
        chances = chosen.ravel()[entries].astype(float)
    row_starts = np.append(0, np.cumsum(choices_per_state)).astype(np.int32)
    return sparse.csr_array((chances, entries, row_starts), shape=(states, chosen.size))


def expected_per_entry(per_outcome: Floats | Flags, world: World, entries: Ints) -> Floats:
    """Average something over each entry's outcomes. `entries` is `world.entries()`."""
    return np.asarray(np.bincount(entries, world.probability * per_outcome, world.allowed.size))


def _usual_step_reward(world: World, entries: Ints) -> float:
    """The median reward of the outcomes that go on to another state, or 0 if there are none."""
    changes_state = world.next_state != entries // len(world.actions)
    rewards = world.reward[~world.ends & changes_state]
    if not rewards.size:
        return 0.0
    sample = rewards[:: 1 + rewards.size // REWARDS_TO_SAMPLE]
    median = float(np.quantile(sample, 0.5, method="lower"))
    return median or 0.0  # never -0.0, which could show in a value
