"""Solving a room under many sets of prices at once, and finding the worst of its best routes.

Prices are whole numbers and risks are halves, which floating point adds and halves exactly. So
routes that tie on paper tie here, and a contract is only as good as the worst of them.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from robotgrid.game.contracts.move_graph import END, FARMED, SKIPPED, Edge, MoveGraph
from robotgrid.mdp.world import Flags, Floats
from robotgrid.solving.bellman import backup

# A loop through a risk is worth an endless sum of halves, which sweeps only come near. Its value
# is still a simple fraction, and two of those that are this close are equal.
TIE = 1e-9
LEAST_SWEEPS = 200  # for a loop to be chosen, so that the one that pays best has pulled ahead

Choices = list[list[bool]]  # by node and action: may the robot do this?


class EdgeRoute(NamedTuple):
    edges: list[Edge]  # from the start to the end, or to the end of the first lap of a loop
    loop: list[Edge]  # the last of those edges, if it takes them for ever

    @property
    def failure(self) -> str | None:
        """FARMED, or else the first forbidden event, or else SKIPPED. None if it obeys."""
        if self.loop:
            return FARMED
        return next((edge.fault for edge in self.edges if edge.fault), None)


class RoomTransitions:
    """For `backup`. Values are by node and set of prices, with a last row of zeros for END."""

    def __init__(self, graph: MoveGraph) -> None:
        self._next_node = graph.next_node.T  # actions first, which makes their maximum quick
        self._is_risky = graph.is_risky.T

    def __matmul__(self, values: Floats) -> Floats:
        expected: Floats = values[self._next_node]
        expected[self._is_risky] /= 2
        return expected


def rewards_under(graph: MoveGraph, price_lists: Sequence[Mapping[str, int]]) -> Floats:
    """The expected reward, by list of prices, node and action."""
    prices = np.array([[one.get(event, 0) for event in graph.events] for one in price_lists], float)
    # For each list l, node n and action a: the sum over events e of price times count.
    rewards: Floats = np.einsum("le,nae->lna", prices, graph.event_counts)
    return rewards


def action_values(graph: MoveGraph, rewards: Floats) -> Floats:
    """Q, by list of prices, node and action: value iteration, begun from minus infinity.

    After k sweeps, a node's value is that of its best route that ends within k moves, as in the
    Bellman-Ford method. A route with no loop has no more moves than there are nodes. So if the
    start's value still rises after that many sweeps, a loop beats them all. We stop there, and the
    best actions at that point lead round such a loop.
    """
    transitions = RoomTransitions(graph)
    nodes = len(graph.nodes)
    result = np.empty_like(rewards)
    unsolved = np.arange(len(rewards))  # the lists of prices that are still being swept
    # In the sweeps, the list of prices is the last axis. `reward` is by action, node and list, and
    # `values` by node and list. END is -1, so it is the extra last row, and `[:END]` is the rest.
    reward = np.ascontiguousarray(rewards.T)
    values = np.full((nodes + 1, len(unsolved)), -np.inf)
    values[END] = 0
    sweeps = 0
    while unsolved.size:
        sweeps += 1
        best = backup(reward, transitions, values, gamma=1).max(axis=0)
        has_risen = best > values[:END]
        values[:END] = best
        is_solved = ~has_risen.any(axis=0)
        if sweeps > max(nodes, LEAST_SWEEPS):
            is_solved |= has_risen[0]  # node 0 is the start
        if is_solved.any():
            q = backup(reward[..., is_solved], transitions, values[:, is_solved], gamma=1)
            result[unsolved[is_solved]] = q.T
            unsolved = unsolved[~is_solved]
            reward = reward.compress(~is_solved, axis=-1)
            values = values.compress(~is_solved, axis=-1)
    return result


def best_actions(q: Floats) -> Flags:
    """Those that no other action in the same node beats, and that lead to an end or a loop."""
    is_best: Flags = (q >= q.max(axis=-1, keepdims=True) - TIE) & (q > -np.inf)
    return is_best


def worst_best_route(graph: MoveGraph, q: Floats, reward: Floats) -> EdgeRoute:
    """Of the routes that take only best actions, one that fails worst, if any fails.

    A loop is worst, and the best-paid loop is taken. Then comes a forbidden event, then a skip.
    """
    choices: Choices = best_actions(q).tolist()
    loops = []
    faults = []
    for walk in _walks(graph, choices):
        if walk.loop:
            loops.append(walk)
        elif walk.edges[-1].fault:
            faults.append(walk.edges)
    if loops:
        return max(loops, key=lambda walk: _mean_reward(walk.loop, reward))
    # The way to the worst fault, if there is one, and then on to the end. False sorts before True.
    edges = min(faults, key=lambda edges: edges[-1].fault == SKIPPED, default=[])
    rest = _shortest_way(graph, choices, edges[-1].next_node if edges else 0)
    return EdgeRoute(edges + rest, [])


def cheapest_obeying_route(graph: MoveGraph, prices: Mapping[str, int]) -> EdgeRoute:
    """The route that obeys for the least in steps and fines. It has no edges if none obeys.

    Pay is left out, or the route would make side trips to collect it, which nobody asked for.
    If hanging about a risk is cheaper than any way home, this is the shortest that obeys.
    """
    fines = {event: min(price, 0) for event, price in prices.items()}
    rewards = np.where(graph.has_fault, -np.inf, rewards_under(graph, [fines]))
    (q,) = action_values(graph, rewards)
    edges = _shortest_way(graph, best_actions(q).tolist(), 0)
    return EdgeRoute(edges or _shortest_way(graph, (~graph.has_fault).tolist(), 0), [])


def _mean_reward(edges: list[Edge], reward: Floats) -> float:
    return sum(reward.item(edge.node, edge.action) for edge in edges) / len(edges)


def _chosen(graph: MoveGraph, choices: Choices, node: int) -> Iterator[Edge]:
    return (edge for edge in graph.edges[node] if choices[node][edge.action])


def _walks(graph: MoveGraph, choices: Choices) -> Iterator[EdgeRoute]:
    """For each chosen edge that can be reached: a way from the start that ends with it.

    This is a depth-first search. If there is any loop, one of these ways ends by closing it.
    """
    path: list[Edge] = []
    position_of = {0: 0}  # for each node on the path, the number of edges before it
    seen = {0, END}
    waiting = [_chosen(graph, choices, 0)]
    while waiting:
        edge = next(waiting[-1], None)
        if edge is None:
            waiting.pop()
            if path:
                del position_of[path.pop().next_node]
            continue
        edges = [*path, edge]
        closes_loop = edge.next_node in position_of
        yield EdgeRoute(edges, edges[position_of[edge.next_node] :] if closes_loop else [])
        if edge.next_node not in seen:
            seen.add(edge.next_node)
            path.append(edge)
            position_of[edge.next_node] = len(path)
            waiting.append(_chosen(graph, choices, edge.next_node))


def _shortest_way(graph: MoveGraph, choices: Choices, first_node: int) -> list[Edge]:
    """The fewest chosen edges from a node to the end. Empty if there is no way."""
    way_to: dict[int, list[Edge]] = {first_node: []}
    reached = [first_node]
    for node in reached:  # a breadth-first search: the list grows as we go
        if node == END:
            return way_to[END]
        for edge in _chosen(graph, choices, node):
            if edge.next_node not in way_to:
                way_to[edge.next_node] = [*way_to[node], edge]
                reached.append(edge.next_node)
    return []
