"""A World as sparse linear algebra: one Bellman backup, and the exact value of a policy."""

from threading import Event as Signal

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import splu

from robotgrid.worlds.world import Flags, Floats, Ints, World

MOST_TO_FACTOR = 20_000  # states; above this, repeated sweeps beat elimination in a random world
SWEEP_ERROR = 1e-9  # sweeps stop once they are this close, or closer where rewards are small


class CancelledError(Exception):
    """Nobody wants this answer any more."""


class Model:
    """Values here are measured from `baseline`, the worth of wandering for ever.

    At γ 0.95 and -1 a step, a goal 800 steps away adds 1e-16 to a value of -20, which rounding
    would erase. Measured from -20 it keeps every digit, down to 1e-300.
    """

    def __init__(self, world: World, gamma: float, cancel: Signal | None = None) -> None:
        self.world, self.gamma, self.cancel = world, gamma, cancel or Signal()
        entries, goes_on = world.entries(), ~world.ends
        usual = world.reward[goes_on & (world.next_state != entries // len(world.actions))]
        step = 0.0
        if usual.size and gamma <= 0.99999:  # any nearer to 1, the baseline would swamp the values
            step = float(np.quantile(usual[:: 1 + usual.size // 10_000], 0.5, method="lower"))
        self.baseline = step / (1 - gamma) if step else 0.0

        size = len(world.first) - 1
        above = world.reward - np.where(goes_on, step, self.baseline)
        self.reward = np.bincount(entries, world.probability * above, size)
        self.stakes = np.bincount(entries, world.probability * abs(above), size)
        self.can_end = np.bincount(entries[world.ends], minlength=size) > 0
        self.reward[~world.allowed.ravel()] = -np.inf
        self.moves = sparse.csr_array(
            (world.probability * goes_on, world.next_state.copy(), world.first.copy()),
            shape=(size, len(world.states)),
        )
        self.moves.eliminate_zeros()
        self.error = SWEEP_ERROR * min(1.0, float(self.stakes.max()))

    def check(self) -> None:
        if self.cancel.is_set():
            raise CancelledError

    def backup(self, values: Floats, gamma: float) -> Floats:
        """The Bellman equation: each action's reward, plus the discounted value it leads to."""
        self.check()
        q: Floats = np.asarray(self.moves @ (gamma * values))
        q += self.reward
        return q.reshape(self.world.shape)

    def prefers_sweeps(self, states: int) -> bool:
        return states > MOST_TO_FACTOR and self.gamma <= 0.995

    def has_settled(self, change: float) -> bool:
        """Does a sweep that changed no value by more than this leave them within `error`?"""
        return change * self.gamma <= self.error * (1 - self.gamma)

    def policy_matrix(self, chosen: Flags) -> sparse.csr_array:
        """States by entries: the chance of taking each, with a state's choices taken evenly."""
        entries = np.flatnonzero(chosen).astype(np.int32)
        counts = np.bincount(entries // chosen.shape[1], minlength=len(chosen))
        weights = np.repeat(1 / counts.clip(1), counts)
        rows = np.append(0, np.cumsum(counts)).astype(np.int32)
        return sparse.csr_array((weights, entries, rows), shape=(len(chosen), chosen.size))

    def evaluate(self, chosen: Flags, gamma: float) -> tuple[Floats, Floats]:
        """Each state's value under a policy, and the size of the rewards that make it up."""
        policy = self.policy_matrix(chosen)
        return self._solve(policy, policy @ self.moves, gamma)

    def start_value(self, chosen: Flags) -> tuple[float, float, Ints]:
        """The same from the start alone, and the states that the policy can get to."""
        policy = self.policy_matrix(chosen)
        chain, starts = policy @ self.moves, self.world.starts
        steps = csgraph.dijkstra(chain, indices=starts, unweighted=True, min_only=True)
        reached = np.flatnonzero(np.isfinite(steps))
        if len(chosen) > 500:  # on fewer, cutting the matrix down costs more than it saves
            policy, chain = policy[reached], chain[reached][:, reached]
            starts = np.searchsorted(reached, starts)
        values, stakes = self._solve(policy, chain, self.gamma)
        chance = self.world.start_probability
        with np.errstate(invalid="ignore"):
            return float(values[starts] @ chance), float(stakes[starts] @ chance), reached

    def _solve(
        self, policy: sparse.csr_array, chain: sparse.csr_array, gamma: float
    ) -> tuple[Floats, Floats]:
        self.check()
        rewards = np.column_stack([policy @ self.reward, policy @ self.stakes])
        if gamma == 1:
            return _undiscounted(chain, rewards, policy @ self.can_end.astype(float) > 0)
        if self.prefers_sweeps(len(rewards)) and chain.nnz > 1.5 * len(rewards):
            values = term = rewards[:, 0].copy()
            while not self.has_settled(float(abs(term).max())):
                self.check()
                term = chain @ (gamma * term)
                values += term
            return values, abs(values)
        solved = _factored(chain, gamma).solve(rewards)
        return solved[:, 0], solved[:, 1]


def _factored(chain: sparse.csr_array, gamma: float) -> sparse.linalg.SuperLU[np.float64]:
    """Factor I - γP. It needs no pivoting, and without any even tiny values come out right."""
    system = sparse.eye_array(chain.shape[0], format="csr") - gamma * chain
    return splu(system.tocsc(), diag_pivot_thresh=0, panel_size=1, relax=1)


def _undiscounted(
    chain: sparse.csr_array, rewards: Floats, can_end: Flags
) -> tuple[Floats, Floats]:
    """Total reward at γ = 1, where the policy may be caught for ever in a closed set of states.

    Cutting each such set open at one state gives the reward of one lap. Its sign says whether the
    total is infinite, and if rewards cancel out over a lap the total never settles (NaN).
    """
    count, group = csgraph.connected_components(chain, connection="strong")
    sources, targets = chain.nonzero()
    is_open = np.zeros(count, bool)
    is_open[group[sources[group[sources] != group[targets]]]] = True
    is_open[group[can_end]] = True
    cuts = np.unique(group, return_index=True)[1][~is_open]

    cut = chain.copy()
    cut.data[np.isin(cut.indices, cuts)] = 0
    cut.eliminate_zeros()
    # A random policy can take 1e20 steps to end. A tiny leak keeps that solvable.
    factors = _factored(cut, 1 - 1e-14 if (np.diff(chain.indptr) > 1).any() else 1)
    solved = factors.solve(np.column_stack([rewards, _swing(rewards)]))
    values, stakes, swing = solved[:, 0], solved[:, 1], solved[:, 2]

    lap, is_level = values[cuts], abs(values[cuts]) <= 1e-9 * swing[cuts]
    for total, caught in (
        (np.inf, ~is_level & (lap > 0)),
        (-np.inf, ~is_level & (lap < 0)),
        (np.nan, is_level & (swing[cuts] > 0)),
    ):
        if caught.any():
            marks = np.zeros(len(values))
            marks[cuts[caught]] = 1
            with np.errstate(invalid="ignore"):
                values[factors.solve(chain @ marks) > 0] += total
    return values, stakes


def _swing(rewards: Floats) -> Floats:
    """The size of each expected reward, with a fair bet's rounding error counted as nothing."""
    size = abs(rewards[:, 0])
    return np.where(size > 1e-12 * rewards[:, 1], size, 0)
