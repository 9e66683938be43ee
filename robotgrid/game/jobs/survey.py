"""Solving a job's map under hundreds of placements at once, by policy iteration on arrays.

A state is a cell and the set of lightning taken. Arrays run placement, state, action, outcome.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from robotgrid.game.jobs.job import PIECES, Job, Placement
from robotgrid.game.orders import Order
from robotgrid.worlds.grid import grid_world
from robotgrid.worlds.world import Event, Flags, Floats, Ints, World

TIE = 1e-9  # of the largest value: nearer than this, two moves are equally good
WARM_UP = 12  # sweeps of value iteration, which save most of the policy iterations


def as_bits(cells: Sequence[int] | frozenset[int]) -> np.uint64:
    return np.uint64(sum(1 << cell for cell in cells))


class Routes(NamedTuple):
    """Per placement, what its best routes do. Sets of cells are bits."""

    may_loop: Flags
    ends_at: Ints
    ever: Ints  # cells on any of them
    always: Ints  # cells on all of them

    def obey(self, order: Order) -> Flags:
        parcels, doors = as_bits(order.parcels), as_bits(order.doors)
        ends_well = (self.ends_at & ~doors == 0) & ~(self.may_loop & bool(order.doors))
        is_tidy = self.ever & as_bits(order.flowers) == 0
        return np.asarray(ends_well & is_tidy & (self.always & parcels == parcels))


class Survey:
    def __init__(self, job: Job) -> None:
        self.job, grid = job, job.grid
        self.world = grid_world(grid)
        self.steady = grid_world(replace(grid, settings=replace(grid.settings, slip=0)))
        self.cells = np.flatnonzero(self.world.can_act)

    def _outcomes(
        self, world: World, batch: Sequence[Placement]
    ) -> tuple[Ints, Ints, Floats, Floats, Floats]:
        """The next cell and state, the reward, the chance, and the chance of then going on."""
        grid, count = self.job.grid, len(self.cells)
        entries = self.cells[:, None] * 4 + np.arange(4)
        first, sizes = world.first[entries][..., None], np.diff(world.first)[entries][..., None]
        slots = np.arange(sizes.max())
        at = first + np.minimum(slots, sizes - 1)
        cell, chance = world.next_state[at], world.probability[at] * (slots < sizes)

        pay, bolt = (
            np.full((len(batch), len(grid.kinds)), np.nan),
            np.zeros((len(batch), len(grid.kinds)), int),
        )
        pay[:, grid.bonus_cells], bolt[:, grid.bonus_cells] = world.bonus_reward, 1
        for row, placement in enumerate(batch):
            for place, piece in placement.items():
                pay[row, place], bolt[row, place] = PIECES[piece].reward, piece == "lightning"
        layer = np.arange(1 << bolt.sum(axis=1).max())[:, None, None, None]
        enters = world.event[at] == Event.MOVE
        bit = ((bolt << bolt.cumsum(axis=1)) >> 1)[:, None, cell] * enters
        pay = pay[:, None, cell]
        reward = np.where(enters & ~np.isnan(pay) & (layer & bit == 0), pay, world.reward[at])
        state = (layer | bit) * count + np.searchsorted(self.cells, cell).clip(0, count - 1)
        shape, layers = (len(batch), -1, *at.shape[1:]), (len(layer), 1, 1)
        going_on = np.tile(chance * ~world.ends[at], layers)
        return (
            np.tile(cell, layers),
            state.reshape(shape),
            reward.reshape(shape),
            np.tile(chance, layers),
            going_on,
        )

    def values(self, batch: Sequence[Placement], gamma: float) -> Floats:
        """Q*, by placement, state and action."""
        _, after, reward, chance, going_on = self._outcomes(self.world, batch)
        payoff, weight, states = (
            (chance * reward).sum(axis=3),
            gamma * going_on,
            np.arange(after.shape[1]),
        )

        def backed_up(value: Floats, rows: Ints) -> Floats:
            ahead = value.take(
                after[rows] + len(states) * np.arange(len(rows))[:, None, None, None]
            )
            return np.asarray(payoff[rows] + np.einsum("bsak,sak->bsa", ahead, weight))

        rows, q = np.arange(len(batch)), payoff.copy()
        for _ in range(WARM_UP):
            q = backed_up(_highest(q), rows)
        while rows.size:
            policy, own = q[rows].argmax(axis=2), np.arange(len(rows))[:, None]
            system = np.tile(np.eye(len(states)), (len(rows), 1, 1))
            for slot in range(after.shape[3]):
                system[own, states, after[rows[:, None], states, policy, slot]] -= weight[
                    states, policy, slot
                ]
            value = np.linalg.solve(system, payoff[rows[:, None], states, policy, None])[..., 0]
            q[rows] = backed_up(value, rows)
            gain = (_highest(q[rows]) - value).max(axis=1)
            rows = rows[gain > 0.01 * TIE * abs(value).max(axis=1)]
        return np.asarray(q)

    def q_of(self, placement: Placement, gamma: float) -> Floats:
        """Q* for one placement, with a row for each state of the placed level."""
        q = self.values([placement], gamma).reshape(-1, len(self.cells), 4)
        table = np.full((len(q), self.job.level.places, 4), -np.inf)
        table[:, self.cells] = q
        return table.reshape(-1, 4)

    def routes(self, batch: Sequence[Placement], gamma: float) -> Routes:
        """Facts about all the routes from a state follow from those of the states one move on."""
        best = best_moves(self.values(batch, gamma))
        cell, after, _, _, going_on = (part[..., 0] for part in self._outcomes(self.steady, batch))
        after = after + after.shape[1] * np.arange(len(batch))[:, None, None]
        start = np.searchsorted(self.cells, self.world.starts[0])
        # Only a few states lie on a best route, so find those and work on them alone.
        is_reached, goes_on = np.zeros(best.shape[:2], bool), best & (going_on > 0)
        rows, states = np.arange(len(batch)), np.full(len(batch), start)
        while rows.size:
            is_reached[rows, states] = True
            ahead = np.unique(after[rows, states][goes_on[rows, states]])
            rows, states = np.divmod(ahead[~is_reached.take(ahead)], best.shape[1])
        rows, states = np.nonzero(is_reached)
        best, goes_on = best[rows, states], goes_on[rows, states]
        after = (is_reached.cumsum() - 1)[after[rows, states]] * goes_on
        bit, nothing = np.uint64(1) << cell[states].astype(np.uint64), np.uint64(0)
        facts = [np.ones(len(rows), bool), *np.zeros((3, len(rows)), np.uint64)]
        while True:
            loops, ends, ever, always = (
                np.where(goes_on, fact[after], fact.dtype.type(0)) for fact in facts
            )
            fresh = [
                loops.any(axis=1),
                np.bitwise_or.reduce(np.where(best & ~goes_on, bit, ends), axis=1),
                np.bitwise_or.reduce(np.where(best, bit | ever, nothing), axis=1),
                np.bitwise_and.reduce(np.where(best, bit | always, ~nothing), axis=1),
            ]
            if all(map(np.array_equal, facts, fresh)):
                return Routes(*(fact[states == start] for fact in facts))
            facts = fresh


def _highest(q: Floats) -> Floats:
    return np.asarray(reduce(np.maximum, np.moveaxis(q, -1, 0)))  # far quicker than q.max(axis=-1)


def best_moves(q: Floats) -> Flags:
    is_allowed = np.isfinite(q)
    scale = abs(np.where(is_allowed, q, 0)).max(axis=(-2, -1), keepdims=True)
    return np.asarray(is_allowed & (q >= _highest(q)[..., None] - TIE * scale))
