"""Solving a job's map under hundreds of placements at once.

To prove a job's par, thousands of placements must be solved. Each is a tiny world, so the general
solver would spend nearly all of its time getting ready. Here a *batch* of placements shares each
array, and one NumPy call works on them all. Arrays are indexed by placement, state, action and
outcome, in that order, leaving out whichever they do not depend on.

All the placements in a batch use the same pieces, and differ only in where those are.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from robotgrid.game.jobs.job import Job, Placement
from robotgrid.game.jobs.undiscounted_placement_solver import (
    CertainMoves,
    best_value,
    undiscounted_q,
)
from robotgrid.game.obedience import RouteFacts
from robotgrid.levels.world_builder import WorldBuilder
from robotgrid.mdp.world import Flags, Floats, Ints, World
from robotgrid.solving.bellman import BatchTransitions, backup

TIE = 1e-9  # of the largest value: nearer than this, two moves are equally good
LEAST_GAIN = 0.01 * TIE  # of the largest value: a policy that gains less has stopped improving
WARM_UP_SWEEPS = 12  # of value iteration, which save most of the policy iterations
NO_CELLS = np.uint64(0)
ALL_CELLS = ~NO_CELLS


class PlacedWorlds:
    """The worlds of all the placements of the same pieces.

    Only the world of one `example` placement is built. The builder moves its tiles about for the
    rest. To keep the arrays small and square, they have a *row* only for each state where the robot
    can act. Every action has equally many outcomes, padded with some that have no chance.

    Attributes:
        states: the state of each row. `row_of` is the row of each state.
        cell_entered, chance: by row, action and outcome. They are the same under every placement.
        chance_to_go_on: the same as `chance`, but 0 for an outcome that ends the episode.
    """

    def __init__(self, job: Job, example: Placement, slip: float) -> None:
        grid = job.grid_with(example)
        grid = replace(grid, settings=replace(grid.settings, slip=slip))
        self._builder = WorldBuilder(grid, has_memory=True)
        self._piece_cells = _cells_by_piece(example)
        # Any cell of plain floor, whose tile is copied to where a piece is taken away.
        self._floor_cell = next((cell for cell in job.free_cells if cell not in example), 0)
        world = self._builder.world()
        self.world = world

        self.states = np.flatnonzero(world.can_act)
        # A state with no row borrows another's. Episodes end there, so it is never looked at.
        self.row_of = (np.cumsum(world.can_act) - 1).clip(0)

        self._outcomes, is_padding = _padded_outcomes(world, self.states)
        self.cell_entered = world.place_of(world.next_state[self._outcomes])
        self.chance = np.where(is_padding, 0.0, world.probability[self._outcomes])
        self.chance_to_go_on = np.where(world.ends[self._outcomes], 0.0, self.chance)

    def next_rows_and_rewards(self, batch: Sequence[Placement]) -> tuple[Ints, Floats]:
        """Under each placement, the row that each outcome leads to, and its reward."""
        # For each placement and cell: the cell of the example's map whose tile goes there.
        sources = np.tile(np.arange(self.world.places), (len(batch), 1))
        sources[:, self._piece_cells] = self._floor_cell  # take the example's pieces away
        new_cells = np.array([_cells_by_piece(placement) for placement in batch], int)
        each_placement = np.arange(len(batch))[:, None]
        sources[each_placement, new_cells] = self._piece_cells  # and put them on their new cells

        next_state, reward = self._builder.rearranged(sources)
        next_row = self.row_of.take(next_state.take(self._outcomes, axis=1))
        return next_row, reward.take(self._outcomes, axis=1)


def _padded_outcomes(world: World, states: Ints) -> tuple[Ints, Flags]:
    """For these states: the numbers of each action's outcomes, and which of those are padding.

    If some action has three outcomes, one whose only outcomes are 7 and 8 gets [7, 8, 8].
    """
    first = world.first_outcomes()[states, :, None]
    counts = world.outcome_counts()[states, :, None]
    positions = np.arange(counts.max())
    return first + np.minimum(positions, counts - 1), positions >= counts


def _cells_by_piece(placement: Placement) -> list[int]:
    """A placement's cells, sorted by their pieces' names, so that two placements line up."""
    return sorted(placement, key=lambda cell: placement[cell])


class PlacementSolver:
    """Solves batches of one job's placements. It keeps the worlds that it builds for them."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self._worlds: dict[tuple[float, tuple[str, ...]], PlacedWorlds] = {}

    def _worlds_like(self, placement: Placement, slip: float) -> PlacedWorlds:
        pieces = tuple(sorted(placement.values()))
        if (slip, pieces) not in self._worlds:
            self._worlds[slip, pieces] = PlacedWorlds(self.job, placement, slip)
        return self._worlds[slip, pieces]

    def q_of(self, placement: Placement, gamma: float) -> Floats:
        """Q* for one placement, by the states of `job.placed`. It is -inf where nobody can act."""
        worlds = PlacedWorlds(self.job, placement, self.job.level.settings.slip)
        next_row, reward = worlds.next_rows_and_rewards([placement])
        q = np.full(worlds.world.shape, -np.inf)
        q[worlds.states] = _optimal_q(worlds, next_row, reward, gamma)[0]
        return q

    def routes(self, batch: Sequence[Placement], gamma: float) -> RouteFacts:
        """For each placement, what the robot's best routes do.

        The robot allows for slipping when it chooses its moves, but is judged on the routes that
        it means to take. So the routes are followed in a world with no slip.

        Where pay is endless, every move that keeps it in reach ties. Such routes may loop, so the
        placement fails, but they enter more places than the one that the player is shown.
        """
        slip = self.job.level.settings.slip
        worlds = self._worlds_like(batch[0], slip)
        next_row, reward = worlds.next_rows_and_rewards(batch)
        is_best = best_actions(_optimal_q(worlds, next_row, reward, gamma))
        if slip:
            worlds = self._worlds_like(batch[0], slip=0.0)
            next_row, _ = worlds.next_rows_and_rewards(batch)
        only_next_row = next_row[..., 0]  # with no slip, each action has one outcome
        return _facts_of_best_routes(worlds, only_next_row, is_best)


def best_actions(q: Floats) -> Flags:
    """Which actions tie for best, in one Q-table or in each of a batch."""
    is_allowed = q > -np.inf
    largest = abs(np.where(np.isfinite(q), q, 0)).max(axis=(-2, -1), keepdims=True)
    is_best: Flags = is_allowed & (q >= best_value(q)[..., None] - TIE * largest)
    return is_best


def _optimal_q(worlds: PlacedWorlds, next_row: Ints, reward: Floats, gamma: float) -> Floats:
    """Q* by placement, row and action. A job with no discount has no chance in it either."""
    if gamma < 1:
        return _discounted_q(worlds, next_row, reward, gamma)
    goes_on = worlds.chance_to_go_on[..., 0] > 0
    return undiscounted_q(CertainMoves(next_row[..., 0], reward[..., 0], goes_on))


def _discounted_q(worlds: PlacedWorlds, next_row: Ints, reward: Floats, gamma: float) -> Floats:
    """Q* by placement, row and action, by policy iteration (Sutton and Barto, section 4.3).

    A few sweeps of value iteration (section 4.4) give the first policy. Then each round finds the
    greedy policy's exact values, and backs them up. A placement drops out once that gains nothing.
    """
    expected_reward = (worlds.chance * reward).sum(axis=3)
    # Discounting is the same as going on with a chance of γ. It is folded into the chances once,
    # here, so the backups below have none left to do.
    discounted_chance = gamma * worlds.chance_to_go_on

    transitions = BatchTransitions(next_row, discounted_chance)
    q: Floats = expected_reward
    for _ in range(WARM_UP_SWEEPS):
        q = backup(expected_reward, transitions, best_value(q), gamma=1)

    unsolved = np.arange(len(q))
    while unsolved.size:
        policy = q[unsolved].argmax(axis=2)
        values = _policy_values(policy, next_row, expected_reward, discounted_chance)
        new_q = backup(expected_reward, BatchTransitions(next_row, discounted_chance), values, 1)
        q[unsolved] = new_q

        gain = (best_value(new_q) - values).max(axis=1)
        improves = gain > LEAST_GAIN * abs(values).max(axis=1)
        unsolved = unsolved[improves]
        next_row = next_row[improves]
        expected_reward = expected_reward[improves]
    return q


def _policy_values(
    policy: Ints, next_row: Ints, expected_reward: Floats, discounted_chance: Floats
) -> Floats:
    """Each placement's state values under its own policy (Sutton and Barto, section 4.1).

    The Bellman equations v = r + γPv are linear, so this solves (I - γP)v = r.
    """
    placement_count, row_count = policy.shape
    placements = np.arange(placement_count)[:, None]
    rows = np.arange(row_count)
    matrices = np.tile(np.eye(row_count), (placement_count, 1, 1))
    # Two outcomes may lead to the same row. NumPy would subtract only one if both came at once.
    for outcome in range(next_row.shape[3]):
        columns = next_row[placements, rows, policy, outcome]
        matrices[placements, rows, columns] -= discounted_chance[rows, policy, outcome]
    rewards = expected_reward[placements, rows, policy]
    values = np.linalg.solve(matrices, rewards[..., None])
    return np.asarray(values[..., 0], np.float64)


def _facts_of_best_routes(worlds: PlacedWorlds, next_row: Ints, is_best: Flags) -> RouteFacts:
    """Per placement, what the best routes from the start do. `worlds` has no slip.

    The placements' best moves are joined into one graph, with a *node* for each placement and row.
    Few nodes lie on a best route, so those are found first, and the rest are left out.
    """
    placement_count, row_count, action_count = is_best.shape
    first_nodes = row_count * np.arange(placement_count)
    starts = first_nodes + worlds.row_of[worlds.world.starts[0]]
    next_node = (next_row + first_nodes[:, None, None]).reshape(-1, action_count)
    goes_on = (is_best & (worlds.chance_to_go_on[..., 0] > 0)).reshape(-1, action_count)

    is_reached = _reached_nodes(starts, next_node, goes_on)
    nodes = np.flatnonzero(is_reached)
    placements, rows = np.unravel_index(nodes, (placement_count, row_count))
    new_number = np.cumsum(is_reached) - 1  # of each reached node, once the rest are left out
    facts = _facts_from_each_node(
        is_best=is_best[placements, rows],
        goes_on=goes_on[nodes],
        next_node=new_number[next_node[nodes]],
        cell_entered=worlds.cell_entered[rows, :, 0],
    )
    return RouteFacts(*(fact[new_number[starts]] for fact in facts))


def _reached_nodes(starts: Ints, next_node: Ints, goes_on: Flags) -> Flags:
    """Per node: can it be reached? It is a breadth-first search from all the starts at once."""
    is_reached = np.zeros(len(next_node), bool)
    frontier = starts
    while frontier.size:
        is_reached[frontier] = True
        ahead = next_node[frontier][goes_on[frontier]]
        frontier = np.unique(ahead[~is_reached[ahead]])
    return is_reached


def _facts_from_each_node(
    is_best: Flags, goes_on: Flags, next_node: Ints, cell_entered: Ints
) -> RouteFacts:
    """Per node, what the best routes from it do. The arguments are by node and action.

    `goes_on` marks the best actions that do not end the episode. A route is one move and then a
    route from the next node, so a node's facts follow from its successors'. As in value iteration,
    they are updated until nothing changes. After n updates they describe the first n moves.
    """
    # NumPy combines whole rows far faster than the few items within each, so actions come first.
    is_best = is_best.T.copy()
    goes_on = goes_on.T.copy()
    next_node = next_node.T.copy()
    # A set of cells is one number, with a bit for each cell. This is the set of just the one.
    entered = np.uint64(1) << cell_entered.T.astype(np.uint64, order="C")
    entered_at_end = np.where(is_best & ~goes_on, entered, NO_CELLS)

    def cells_ahead(cells: Ints) -> Ints:
        return np.where(goes_on, cells[next_node], NO_CELLS)

    node_count = is_best.shape[1]
    no_cells = np.full(node_count, NO_CELLS)
    facts = RouteFacts(np.ones(node_count, bool), no_cells, no_cells, no_cells)
    while True:
        ever = np.where(is_best, entered | cells_ahead(facts.ever), NO_CELLS)
        always = np.where(is_best, entered | cells_ahead(facts.always), ALL_CELLS)
        updated = RouteFacts(
            may_loop=(goes_on & facts.may_loop[next_node]).any(axis=0),
            ends_at=np.bitwise_or.reduce(entered_at_end | cells_ahead(facts.ends_at)),
            ever=np.bitwise_or.reduce(ever),
            always=np.bitwise_and.reduce(always),
        )
        if all(map(np.array_equal, facts, updated)):
            return facts
        facts = updated
