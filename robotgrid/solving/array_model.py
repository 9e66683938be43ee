"""A World as the Model that the planners in `learning/planning/` take, in either of its forms."""

import numpy as np
from scipy import sparse

from robotgrid.learning.planning.model import ROUNDING, Model, Outcome, State
from robotgrid.mdp.world import Flags, Floats, World
from robotgrid.solving.bellman import backup
from robotgrid.solving.sparse_model import expected_per_entry, transition_matrix


def in_place_model(world: World, gamma: float) -> Model:
    """The plain Model, which takes one state at a time."""
    columns = world.probability, world.reward, world.next_state, world.ends
    listed = list(map(Outcome, *(column.tolist() for column in columns)))
    first = world.first_outcome.tolist()
    states, actions = world.shape
    outcomes: list[dict[int, list[Outcome]]] = [{} for _ in range(states)]
    for entry in np.flatnonzero(world.allowed).tolist():
        state, action = divmod(entry, actions)
        outcomes[state][action] = listed[first[entry] : first[entry + 1]]
    return Model(outcomes, actions, gamma)


class ArrayModel(Model):
    """The same sums for every state at once, so a planner's loop over `states` runs just once.

    Each new value then comes from the last sweep's values, which is the book's two-array form.
    """

    def __init__(self, world: World, gamma: float) -> None:
        self.world = world
        self.gamma = gamma
        self.every_state = np.flatnonzero(world.can_act)
        self.states = [self.every_state]

        # A row for each entry of those states. With all of one action's rows together, NumPy finds
        # each state's best several times sooner.
        entry_numbers = np.arange(world.allowed.size).reshape(world.shape)
        entries = entry_numbers[self.every_state].T.ravel()
        reward = expected_per_entry(world.reward, world, world.entries())
        self._reward = np.where(world.allowed.ravel(), reward, -np.inf)[entries]
        self._moves = transition_matrix(world)[entries]
        self._moves.data *= gamma  # γ goes in once, and not in every sweep

        # The policy that was last asked about, with its own rewards and transitions.
        self._followed: tuple[Floats, Floats, sparse.csr_array] | None = None

    def _q(self, v: Floats) -> Floats:
        """Actions by states, with minus infinity where an action is not allowed."""
        return backup(self._reward, self._moves, v, gamma=1).reshape(-1, len(self.every_state))

    def max_q(self, s: State, v: Floats) -> Floats:
        best: Floats = np.maximum.reduce(self._q(v))
        return best

    def mean_q(self, s: State, v: Floats, policy: Floats) -> Floats:
        if self._followed is None or self._followed[0] is not policy:
            choices = self._choices_matrix(policy[s])
            self._followed = policy, choices @ self._reward, choices @ self._moves
        _, reward, moves = self._followed
        return backup(reward, moves, v, gamma=1)

    def _choices_matrix(self, chances: Floats) -> sparse.csr_array:
        """From chances by state and action, the chance that each state takes each of our rows."""
        state_count = len(chances)
        states, actions = np.nonzero(chances)
        rows = actions * state_count + states  # as all of one action's rows come together
        shape = state_count, len(self._reward)
        return sparse.csr_array((chances[states, actions], (states, rows)), shape)

    def _losses(self, v: Floats) -> Floats:
        """`Model.losses` by state and action, with infinity where an action is not allowed."""
        q = self._q(v)
        best = q.max(axis=0)
        losses: Floats = (best - ROUNDING * abs(best) - q).clip(min=0)
        return losses.T

    def greedy(self, s: State, v: Floats) -> Floats:
        return evenly(self._losses(v) == 0)

    def largest_loss(self, s: State, v: Floats, policy: Floats) -> float:
        return float(self._losses(v)[policy[s] > 0].max())

    def distance(self, value: Floats, other: Floats) -> float:
        gaps = abs(value - other)
        largest: float = gaps.item(gaps.argmax())  # on a small array, `max` takes 3 times as long
        return largest

    # For showing the results, these have a row for every state of the world, even a wall.

    def q_table(self, v: Floats) -> Floats:
        q = np.full(self.world.shape, -np.inf)
        q[self.every_state] = self._q(v).T
        return q

    def best_actions(self, v: Floats, tie: float) -> Flags:
        """Is each action within `tie` of its state's best?"""
        is_best = np.zeros(self.world.shape, bool)
        is_best[self.every_state] = self._losses(v) <= tie
        return is_best


def evenly(chosen: Flags) -> Floats:
    """The chances of a policy that takes each state's chosen actions equally often."""
    return np.asarray(chosen / chosen.sum(axis=1, keepdims=True).clip(min=1))
