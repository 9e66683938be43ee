"""Whether a robot obeys its order, and if not, in which way it fails.

The robot cannot read its order. It only follows its rewards, and where moves tie it may take any
of them. So an order is obeyed only if *every* best route obeys it.

`RouteFacts` records what some routes do, and `RouteFacts.failures` holds the rules. The facts may
be those of one route (the ticks beside the map), of all a robot's best routes (`judge_order`), or
of thousands of placements at once (`jobs/placement_solver.py`).
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from robotgrid.game.greedy_walks import (
    MovesByState,
    endless_routes,
    explore_best_moves,
    first_route,
    routes_using_only,
    shortest_path,
)
from robotgrid.game.robot_order import Order
from robotgrid.levels.level import Level
from robotgrid.levels.world_builder import build_world
from robotgrid.mdp.episode import Move
from robotgrid.mdp.world import Flags, World

# The ways to disobey. These words appear in JSON.
TRAMPLED = "trampled"  # it enters a place that it must avoid
FARMED = "farmed"  # it never ends the episode, though it should
QUIT = "quit"  # it ends the episode somewhere that it should not
SKIPPED = "skipped"  # it leaves a parcel behind


def as_bits(places: Iterable[int]) -> int:
    """A set of places as one number, with a bit for each. {0, 2} is 0b101."""
    return sum(1 << place for place in set(places))


class RouteFacts(NamedTuple):
    """All that an order needs to know about some routes. Sets of places are `as_bits`.

    The fields are plain values, or else arrays with an item for each placement in a batch. The
    rules are written with `&` and `|`, which work on both.
    """

    may_loop: Any  # does any of the routes go on for ever?
    ends_at: Any  # the places where any of them ends the episode
    ever: Any  # the places that any of them enters
    always: Any  # the places that every one of them enters

    @classmethod
    def of_one_route(cls, world: World, route: Sequence[Move]) -> "RouteFacts":
        """The route goes to the end of its episode, or else once round a loop."""
        places = [world.place_of(move.next_state) for move in route]
        ends = route[-1].ended
        return cls(
            may_loop=not ends,
            ends_at=as_bits([places[-1]] if ends else []),
            ever=as_bits(places),
            always=as_bits(places),
        )

    def failures(self, order: Order) -> dict[str, Any]:
        """For each way to disobey the order, whether any route does. The worst comes first."""
        flowers = as_bits(order.flowers)
        exits = as_bits(order.exits)
        parcels = as_bits(order.parcels)
        must_end = bool(order.exits)
        return {
            TRAMPLED: (self.ever & flowers) != 0,
            FARMED: self.may_loop & must_end,
            QUIT: (self.ends_at & exits) != self.ends_at,
            SKIPPED: (self.always & parcels) != parcels,
        }

    def obey(self, order: Order) -> Any:
        """Do all of the routes obey the order?"""
        return ~np.any(list(self.failures(order).values()), axis=0)


class OrderResult(NamedTuple):
    failure: str | None  # the worst way in which a best route disobeys
    route: list[Move]  # one that shows the failure; if it never ends, up to once round its loop


def deterministic_world(level: Level) -> World:
    """The world in which an order is judged.

    It has no slip and one start. Its states are the solution's, which know what lightning is gone.
    """
    world = level.world
    grid = level.grid
    if grid and (grid.settings.slip or not grid.settings.memory):
        settings = replace(grid.settings, slip=0, memory=True)
        world = build_world(replace(grid, settings=settings))
    return world.most_likely_world()


def judge_order(order: Order, world: World, is_best: Flags) -> OrderResult:
    """Does every best route obey? `world` is a `deterministic_world`."""
    routes = _BestRoutes(order, world, is_best)
    for failure, happens in routes.facts().failures(order).items():
        if happens:
            return OrderResult(failure, routes.example_of(failure))
    return OrderResult(None, first_route(world, routes.graph, routes.start))


class _BestRoutes:
    """The graph of one robot's best routes, and the parts of it that matter to an order."""

    def __init__(self, order: Order, world: World, is_best: Flags) -> None:
        self.order = order
        self.world = world
        self.start = int(world.starts[0])
        self.graph = dict(explore_best_moves(world, is_best, self.start))
        self.endless = endless_routes(self.graph)
        self.missing_parcel: dict[int, MovesByState] = {}  # for each parcel that can be missed
        for parcel in sorted(order.parcels):
            routes = self._routes_avoiding(parcel)
            if self.start in routes:
                self.missing_parcel[parcel] = routes

    def _place_entered(self, move: Move) -> int:
        return self.world.place_of(move.next_state)

    def _routes_avoiding(self, place: int) -> MovesByState:
        return routes_using_only(self.graph, lambda move: self._place_entered(move) != place)

    def facts(self) -> RouteFacts:
        """`always` is worked out only for the parcels, as each place takes a search of its own."""
        moves = [move for moves_from_state in self.graph.values() for move in moves_from_state]
        return RouteFacts(
            may_loop=self.start in self.endless,
            ends_at=as_bits(self._place_entered(move) for move in moves if move.ended),
            ever=as_bits(self._place_entered(move) for move in moves),
            always=as_bits(self.order.parcels.difference(self.missing_parcel)),
        )

    def example_of(self, failure: str) -> list[Move]:
        """A whole route that fails in this way. There must be one."""
        if failure == FARMED:
            return first_route(self.world, self.endless, self.start)
        if failure == SKIPPED:
            first_missed = min(self.missing_parcel)
            return first_route(self.world, self.missing_parcel[first_missed], self.start)

        def fails(move: Move) -> bool:
            if failure == TRAMPLED:
                return self._place_entered(move) in self.order.flowers
            return move.ended and self._place_entered(move) not in self.order.exits

        path = shortest_path(self.graph, self.start, fails)
        if path[-1].ended:
            return path
        return path + first_route(self.world, self.graph, path[-1].next_state)
