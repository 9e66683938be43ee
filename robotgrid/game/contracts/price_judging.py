"""One set of prices, judged in every room: what the robot does there, and why that pays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from robotgrid.game.contracts.best_routes import (
    EdgeRoute,
    action_values,
    cheapest_obeying_route,
    rewards_under,
    worst_best_route,
)
from robotgrid.game.contracts.contract import Contract, Prices, Room
from robotgrid.game.contracts.misbehaviour import Misbehaviour, misbehaviour_on
from robotgrid.game.contracts.move_graph import Edge, graph_of
from robotgrid.game.contracts.robot_payslip import Payslip
from robotgrid.levels.level import Level
from robotgrid.mdp.episode import Move
from robotgrid.mdp.world import Floats, MoveKind


class RoomResult:
    """What the robot does in one room, beside what the player wanted.

    It takes a best route. If some best route disobeys, that is the one shown. `failure` says how it
    disobeys, as FARMED, SKIPPED or a forbidden event, and `misbehaviour` is the name for that.
    Both are None if it obeys.
    """

    def __init__(self, room: Room, prices: Prices) -> None:
        """`prices` are all of them, fixed ones too."""
        self.room = room
        self.prices = prices
        self._graph = graph_of(room)
        rewards = rewards_under(self._graph, [prices])
        self._q = action_values(self._graph, rewards)[0]
        self._did = worst_best_route(self._graph, self._q, rewards[0])
        self.failure = self._did.failure
        self.misbehaviour = misbehaviour_on(self._did, prices)

    @cached_property
    def level(self) -> Level:
        paid = {event: price for event, price in self.prices.items() if event != "step"}
        return self.room.priced(paid)

    @cached_property
    def route(self) -> list[Move]:
        """To the end, or once round its loop. Its luck holds, unless the risk is the failure."""
        return self._moves(self._did)

    @property
    def loop(self) -> list[Move]:
        """The last moves of the route, if it makes them for ever."""
        return self.route[len(self.route) - len(self._did.loop) :]

    @property
    def runs_a_risk(self) -> bool:
        return any(edge.is_risky for edge in self._did.edges)

    @cached_property
    def wanted(self) -> list[Move]:
        """A route that obeys. Empty if there is none."""
        return self._moves(self._wanted)

    @property
    def suits_player(self) -> bool:
        """In a loophole, the player wants it to disobey by its own choice."""
        if self.room.is_loophole:
            return bool(self.failure and self.wanted)
        return not self.failure

    @cached_property
    def payslip(self) -> Payslip:
        employer = "they" if self.room.is_loophole else "you"
        return Payslip.of(self._did, self._wanted, self.prices, employer)

    @cached_property
    def q(self) -> Floats | None:
        """The optimal values, by state and action. None if the robot goes round a loop.

        A state that cannot be reached has minus infinity.
        """
        if self._did.loop:
            return None
        q = np.full(self._graph.world.shape, -np.inf)
        state_of_node = [state for state, _ in self._graph.nodes]
        q[state_of_node] = self._q
        return q

    @cached_property
    def _wanted(self) -> EdgeRoute:
        return cheapest_obeying_route(self._graph, self.prices) if self.failure else self._did

    def _moves(self, route: EdgeRoute) -> list[Move]:
        world = self.level.world
        moves: list[Move] = []
        score = 0.0
        for edge in route.edges:
            outcome = edge.outcome
            if edge.unlucky_outcome is not None and _fails_by_bad_luck(route, edge):
                outcome = edge.unlucky_outcome
            score += world.reward.item(outcome)
            state, _ = self._graph.nodes[edge.node]
            move = Move(
                state=state,
                action=edge.action,
                next_state=world.next_state.item(outcome),
                reward=world.reward.item(outcome),
                kind=MoveKind(world.move_kind.item(outcome)),
                actual_action=edge.action,
                cut_off=False,
                length=len(moves) + 1,
                score=score,
                events=world.events_of(outcome),
            )
            moves.append(move)
            if move.ended:
                break
        return moves


def _fails_by_bad_luck(route: EdgeRoute, edge: Edge) -> bool:
    """Is the route's failure here, and only if the luck is bad? Then it is shown with bad luck."""
    return edge.fault is not None and edge.fault == route.failure and edge.fault not in edge.events


@dataclass(frozen=True)
class Judgement:
    rooms: tuple[RoomResult, ...]
    inspections: tuple[RoomResult, ...]  # none unless every room on show was passed

    @property
    def first_failed(self) -> RoomResult | None:
        return next((room for room in self.rooms + self.inspections if room.failure), None)

    @property
    def solved(self) -> bool:
        return self.first_failed is None

    @property
    def failure(self) -> str | None:
        return self.first_failed.failure if self.first_failed else None

    @property
    def misbehaviour(self) -> Misbehaviour | None:
        return self.first_failed.misbehaviour if self.first_failed else None

    @property
    def misbehaviours(self) -> list[Misbehaviour]:
        """Those of every room, each once."""
        found = [room.misbehaviour for room in self.rooms + self.inspections if room.misbehaviour]
        return list(dict.fromkeys(found))


def judge(contract: Contract, prices: Prices) -> Judgement:
    """Judge one setting of the dials. Raises InputError if a room has too many states."""
    every_price = contract.fixed | {event: prices.get(event, 0) for event in contract.clauses}
    rooms = tuple(RoomResult(room, every_price) for room in contract.rooms)
    if any(room.failure for room in rooms):
        return Judgement(rooms, ())
    return Judgement(rooms, tuple(RoomResult(room, every_price) for room in contract.inspections))
