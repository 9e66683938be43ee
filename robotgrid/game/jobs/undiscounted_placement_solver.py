"""Solving a batch of small worlds with no discount (γ 1) and no chance in them.

A state's value is then the plain sum of the rewards along the best route from it. Value iteration
finds that exactly, but loops need care:

- A loop that gains can be repeated for ever, so every state that can reach it is worth infinity.
- A loop that breaks even is a place to *rest*: the robot can stay there, and lose nothing more.
- A state that can reach neither of those, nor an end, is worth minus infinity.

Arrays are indexed by world, state and action.
"""

from functools import reduce

import numpy as np

from robotgrid.mdp.world import Flags, Floats, Ints

ROUNDING = 1e-9  # a gain of less than this is none: 0.1 + 0.2 - 0.3 is not quite 0


def best_value(q: Floats) -> Floats:
    """The same as `q.max(axis=-1)`, which is far slower along so short an axis."""
    best: Floats = reduce(np.maximum, np.moveaxis(q, -1, 0))
    return best


class CertainMoves:
    """The moves of a batch of worlds, in which each action has only one outcome."""

    def __init__(self, next_state: Ints, reward: Floats, goes_on: Flags) -> None:
        """`goes_on` is false for a move that ends the episode."""
        worlds, states, _ = reward.shape
        # With the worlds' values laid end to end, one look-up serves them all.
        self._positions = next_state + states * np.arange(worlds)[:, None, None]
        self.reward = reward
        self._goes_on = goes_on

    def backup(self, values: Floats, gamma: float = 1) -> Floats:
        """Each move's reward, plus γ times the value of the state that follows.

        Unlike `bellman.backup` it multiplies by no chances, as 0 times infinity has no answer.
        """
        following = np.where(self._goes_on, values.take(self._positions), 0)
        return self.reward + gamma * following if gamma else self.reward


def undiscounted_q(moves: CertainMoves) -> Floats:
    """Q* by world, state and action.

    It first supposes that the robot may rest anywhere. It may not rest in a state from which every
    way on loses, so those are struck off, and the rest are solved again until none is struck off.
    """
    may_rest = np.ones(moves.reward.shape[:2], bool)
    while True:
        values = _longest_routes(moves, np.where(may_rest, 0.0, -np.inf))
        q = moves.backup(values)
        may_still_rest = may_rest & (best_value(q) >= -ROUNDING)
        if np.array_equal(may_still_rest, may_rest):
            return q
        may_rest = may_still_rest


def _longest_routes(moves: CertainMoves, values: Floats) -> Floats:
    """Raise the values by sweeps of value iteration, until none rises (Bellman and Ford's method).

    A route with no loop has at most one move for each state. So a value that still rises after
    that many sweeps is fed by a loop that gains, and is infinite.
    """
    state_count = values.shape[1]
    sweeps = 0
    while True:
        backed_up = best_value(moves.backup(values))
        rises = backed_up > values + ROUNDING
        if not rises.any():
            return values
        sweeps += 1
        values = np.where(rises, backed_up if sweeps <= state_count else np.inf, values)
