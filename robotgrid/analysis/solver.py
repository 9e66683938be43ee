"""The answer key: optimal values and an optimal policy, by policy or value iteration."""

from dataclasses import dataclass
from functools import cached_property
from threading import Event as Signal

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from robotgrid.analysis.model import Model
from robotgrid.learning.run import row_best
from robotgrid.worlds.memory import with_memory
from robotgrid.worlds.world import Event, Flags, Floats, Ints, World

TOLERANCE = 1e-6  # relative: this close to the optimum is optimal
ROUNDING = 1e-11  # relative: a smaller gain is noise, not a better action
NEARLY_ONE = 1 - 1e-9
FADED = 1e-250  # not far from the smallest number that a float can hold
LOOK_AHEAD = 60


@dataclass(frozen=True, eq=False)
class Solution:
    """Covers every state of `world`, which includes which bonuses are gone."""

    model: Model
    above: Floats  # optimal values, measured from the model's baseline
    stakes: Floats  # the size of the rewards behind each value, which sets its rounding error
    policy: Ints
    error: float  # 0 if exact to rounding

    @property
    def world(self) -> World:
        return self.model.world

    @cached_property
    def values(self) -> Floats:
        return np.where(self.model.world.can_act, self.above + self.model.baseline, 0)

    @cached_property
    def q(self) -> Floats:
        with np.errstate(invalid="ignore"):
            return self.model.backup(self.above, self.model.gamma) + self.model.baseline

    @cached_property
    def start_above(self) -> float:
        with np.errstate(invalid="ignore"):
            return float(self.above[self.world.starts] @ self.world.start_probability)

    @property
    def start_value(self) -> float:
        return self.start_above + self.model.baseline

    @cached_property
    def loss(self) -> Floats:
        """States by actions: what taking the action once costs against the best."""
        with np.errstate(invalid="ignore"):
            return self.above[:, None] - self.model.backup(self.above, self.model.gamma)

    @cached_property
    def is_wrong(self) -> Flags:
        return self.loss > (TOLERANCE * self.stakes + 2 * self.error)[:, None]

    @cached_property
    def chosen(self) -> Flags:
        return _as_flags(self.policy, self.world)

    @cached_property
    def too_faint(self) -> Flags:
        """Per state: are the rewards so far off that its actions cannot be told apart?"""
        size = abs(self.above)
        if self.error:
            return size < self.error * 100
        has_faded = ((size > 0) & (size < FADED)).any()
        return (size < FADED) & has_faded


def solve(world: World, gamma: float, cancel: Signal | None = None) -> Solution:
    """Raises TooManyStatesError where the bonuses make the world too large."""
    model = Model(with_memory(world), gamma, cancel)
    policy = _head_for_goal(model)
    if model.world.is_random and model.prefers_sweeps(len(policy)):
        return _value_iteration(model, policy)
    if gamma <= 0.99999:
        return _with_first_of_ties(_policy_iteration(model, policy, gamma))
    if gamma == 1:
        # Undiscounted, an action that dawdles looks as good as one that arrives. A trace of
        # discount tells them apart, and finds any loop that pays for ever.
        policy = _policy_iteration(model, policy, NEARLY_ONE).policy
    return _policy_iteration(model, policy, gamma)


def _with_first_of_ties(key: Solution) -> Solution:
    """Of equally good actions, name the first. Near γ = 1 that could be one that dawdles."""
    is_best = key.loss <= ROUNDING * key.stakes[:, None]
    is_clear = is_best.any(axis=1) & (key.stakes > FADED)
    key.policy[is_clear] = is_best[is_clear].argmax(axis=1)
    return key


def _as_flags(policy: Ints, world: World) -> Flags:
    is_chosen: Flags = policy[:, None] == np.arange(len(world.actions))
    return is_chosen & world.allowed


def _head_for_goal(model: Model) -> Ints:
    """A first guess: the fewest steps to a goal. Improving on nothing takes a round per step."""
    world = model.world
    entries, width = world.entries(), len(world.actions)
    doorsteps = np.unique(entries[world.event == Event.GOAL] // width)
    if not doorsteps.size:
        return np.asarray(model.reward.reshape(world.shape).argmax(axis=1))
    moves, states = model.moves, len(world.states)
    links = sparse.csr_array((moves.data, moves.indices, moves.indptr[::width]), (states, states))
    steps = csgraph.dijkstra(links.T, indices=doorsteps, unweighted=True, min_only=True) + 1
    far = 2 * steps[np.isfinite(steps)].max()
    after = np.where(world.ends, far, steps.clip(max=far)[world.next_state])
    after[world.event == Event.GOAL] = 0
    cost = np.bincount(entries, world.probability * after, states * width).reshape(world.shape)
    return np.asarray(np.where(world.allowed, cost, np.inf).argmin(axis=1))


def _improve(q: Floats, policy: Ints, margin: Floats) -> tuple[Floats, bool]:
    """Switch to clearly better actions, in place. Return the new values, and whether any was."""
    values = np.take_along_axis(q, policy[:, None], axis=1)[:, 0]
    best = row_best(q)
    better = np.flatnonzero(best - values > margin + ROUNDING * abs(best).clip(max=1e300))
    policy[better], values[better] = q[better].argmax(axis=1), best[better]
    return values, bool(better.size)


def _policy_iteration(model: Model, policy: Ints, gamma: float) -> Solution:
    """Value the policy exactly, switch to better actions, and repeat until there are none."""
    tried = set()
    while True:
        above, stakes = model.evaluate(_as_flags(policy, model.world), gamma)
        tried.add(hash(policy.tobytes()))
        improved, values = policy.copy(), above
        with np.errstate(invalid="ignore"):
            for _ in range(LOOK_AHEAD):  # a sweep is cheap, and carries good news one step further
                q = model.backup(values, gamma)
                values, changed = _improve(q, improved, ROUNDING * stakes)
                if not changed:
                    break
        if hash(improved.tobytes()) in tried:
            return Solution(model, above, stakes, policy, error=0.0)
        policy = improved


def _value_iteration(model: Model, policy: Ints) -> Solution:
    """Apply the Bellman equation to every state until the values stop moving."""
    above, idle = np.zeros(len(policy)), np.flatnonzero(~model.world.can_act)
    while True:
        q = model.backup(above, model.gamma)
        before, above = above, row_best(q)
        above[idle] = 0
        change = float(abs(above - before).max())
        if model.has_settled(change) or change <= 1e-15 * above.max(initial=-above.min()):
            break
    with np.errstate(invalid="ignore"):
        _improve(q, policy, np.zeros(1))
    return Solution(model, above, abs(above), policy, model.error)
