"""Every move that can be made in a room, and which of them break the order.

A *node* is a state that the robot can reach, with a count of the forbidden events that the room
allows. An *edge* is an action there. With the count in the node, whether an edge breaks the order
does not depend on how the robot came to it, nor on any price.

A room has no slip, so an action leads to just one node. Its only chance is a tile's risk, which
ends the episode half the time.
"""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from robotgrid.errors import InputError
from robotgrid.game.contracts.contract import Room
from robotgrid.levels.events import EVENTS
from robotgrid.mdp.world import Floats, MoveKind

FARMED = "farmed"  # it goes round a loop, and never gets home
SKIPPED = "skipped"  # it ends somewhere else than home, or with a chore undone
END = -1  # in place of a node, after the last move
MOST_NODES = 400  # solving takes time in proportion to the square of this

Node = tuple[int, tuple[int, ...]]  # a state, and a count for each allowed event


class Edge(NamedTuple):
    node: int
    action: int
    next_node: int
    outcome: int  # in the room's World
    unlucky_outcome: int | None  # what happens instead half the time, and ends the episode
    events: tuple[str, ...]  # of `outcome`
    unlucky_events: tuple[str, ...]
    fault: str | None  # a forbidden event, or SKIPPED

    @property
    def is_risky(self) -> bool:
        return self.unlucky_outcome is not None


class MoveGraph:
    """Node 0 is the start. `edges[node][action]` is an Edge, and the arrays say the same."""

    def __init__(self, room: Room) -> None:
        self.room = room
        self.world = room.level.world
        self._chores = room.chores
        start: Node = (int(self.world.starts[0]), (0,) * len(room.allow))
        self.nodes = [start]
        self._number_of = {start: 0}
        self.edges: list[list[Edge]] = []
        actions = range(len(self.world.actions))
        for number, _ in enumerate(self.nodes):  # a breadth-first search: the list grows as we go
            self.edges.append([self._edge(number, action) for action in actions])

        # By node and action:
        self.next_node = np.array([[edge.next_node for edge in row] for row in self.edges])
        self.is_risky = np.array([[edge.is_risky for edge in row] for row in self.edges])
        self.has_fault = np.array([[bool(edge.fault) for edge in row] for row in self.edges])

        self.events = self._events_that_happen()
        # By node, action and event: how often the event happens in that move, on average.
        self.event_counts = self._expected_counts()

    def _edge(self, node: int, action: int) -> Edge:
        world = self.world
        state, counts = self.nodes[node]
        outcomes = world.outcomes_of(state, action)
        outcome = outcomes[0]
        events = tuple(event.name for event in world.events_of(outcome))
        unlucky_outcome = None
        unlucky_events: tuple[str, ...] = ()
        if len(outcomes) > 1:
            unlucky_outcome = outcomes[1]
            unlucky_events = tuple(event.name for event in world.events_of(unlucky_outcome))

        so_far = dict(zip(self.room.allow, counts, strict=True))
        fault = self._forbidden(events, so_far) or self._forbidden(unlucky_events, so_far)
        next_state = world.next_state.item(outcome)
        if world.ends.item(outcome):
            next_node = END
            is_home = world.move_kind.item(outcome) == MoveKind.GOAL
            if not is_home or not self._chores <= world.used_places(next_state):
                fault = fault or SKIPPED
        else:
            next_counts = tuple(
                min(most, so_far[event] + events.count(event))
                for event, most in self.room.allow.items()
            )
            next_node = self._number((next_state, next_counts))
        return Edge(
            node, action, next_node, outcome, unlucky_outcome, events, unlucky_events, fault
        )

    def _forbidden(self, events: tuple[str, ...], so_far: dict[str, int]) -> str | None:
        """The first of `never` that these events would take beyond what the room allows."""
        for event in self.room.never:
            if so_far.get(event, 0) + events.count(event) > self.room.allow.get(event, 0):
                return event
        return None

    def _number(self, node: Node) -> int:
        if node not in self._number_of:
            if len(self.nodes) == MOST_NODES:
                raise InputError(
                    f"{self.room.level.path or self.room.level.name}: {self.room.name} has over "
                    f"{MOST_NODES} states, as each object can double them. Use fewer objects or "
                    "less floor"
                )
            self._number_of[node] = len(self.nodes)
            self.nodes.append(node)
        return self._number_of[node]

    def _events_that_happen(self) -> list[str]:
        edges = [edge for row in self.edges for edge in row]
        found = {event for edge in edges for event in edge.events + edge.unlucky_events}
        return [event for event in EVENTS if event in found]

    def _expected_counts(self) -> Floats:
        counts = np.zeros((*self.next_node.shape, len(self.events)))
        for row in self.edges:
            for edge in row:
                share = 0.5 if edge.is_risky else 1
                for event, count in Counter(edge.events + edge.unlucky_events).items():
                    counts[edge.node, edge.action, self.events.index(event)] = share * count
        return counts


@lru_cache(maxsize=16)
def graph_of(room: Room) -> MoveGraph:
    """Raises InputError if the room has too many states."""
    return MoveGraph(room)
