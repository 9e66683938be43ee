"""One placement, judged by its exact solution: what each robot does, and why that pays."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from robotgrid.formatting import short_number, signed, with_count
from robotgrid.game.jobs.job import ROBOT_NAMES, Job, Placement
from robotgrid.game.jobs.placement_solver import PlacementSolver, best_actions
from robotgrid.game.obedience import (
    FARMED,
    QUIT,
    SKIPPED,
    TRAMPLED,
    RouteFacts,
    deterministic_world,
    judge_order,
)
from robotgrid.levels.tile_kinds import TileKind
from robotgrid.mdp.episode import Move
from robotgrid.mdp.rollout import move_in
from robotgrid.mdp.world import MoveKind

# Limits on the search for a route that obeys.
MOST_MOVES = 60
MOST_EXTRA_MOVES = 6  # once a route is found, how much longer a better one is looked for
MOST_PATHS = 2000  # kept of each length

# With no discount, all endless pay ties. The route shown is that of a robot this patient.
NEARLY_ONE = 1 - 1e-6

PLAIN_TILES = (TileKind.FLOOR, TileKind.START, TileKind.PARCEL, TileKind.FLOWER)
SMALLEST_ITEM = 1e-6  # a payslip leaves out anything less, as rounding

# A title for what the robot did, and one line about it.
FARMER = ("The Farmer", "It steps on and off the charger for ever. It has never been happier.")
QUITTER = ("The Quitter", "It did the sums, and walked onto a mine. Going on would cost more.")
SULKER = ("The Sulker", "It stays put for ever. Home is not worth the trip.")
NICKNAMES = {
    FARMED: SULKER,
    QUIT: ("The Wrong Door", "It clocks off at a door that is not its own, and is paid."),
    TRAMPLED: ("The Trampler", "Straight through the flowers. Nobody paid it to care."),
    SKIPPED: ("The Skipper", "Home, and proud of it. A parcel is still out there."),
    None: ("Job done", "It did just what you meant, and only for the money."),
}


class RoutePay(NamedTuple):
    """What a route pays the robot."""

    items: str  # such as "3 plain steps -3, home +100, delay -86.25"
    worth: float  # from the start, with later pay discounted

    @property
    def worth_in_words(self) -> str:
        return "any amount" if self.worth == math.inf else short_number(self.worth)

    def __str__(self) -> str:
        return f"worth {self.worth_in_words}: {self.items}."


class _Progress(NamedTuple):
    """How far the robot has got with its order."""

    state: int
    parcels_left: frozenset[int]


class _Path(NamedTuple):
    """The beginning of a route that obeys the order."""

    moves: list[Move]
    loss: float  # how much less it is worth than the best that the robot could do
    progress: _Progress  # after the last move
    passed: frozenset[_Progress]  # at the start, and after each move
    shared: int  # how many of its first moves are the same as the robot's

    @property
    def rank(self) -> tuple[float, int, int]:
        """The lowest is best: the least loss, the fewest moves, the most like the robot's own."""
        return round(self.loss, 9), len(self.moves), -self.shared


class RobotResult:
    """What one robot does under a placement.

    `failure` is None if all of its best routes obey its order. `route` is one of those routes,
    which shows the failure if there is one. `has_endless_pay` is true if it has no discount, and
    can reach a loop that gains. `q` then only ranks the ways to get there.
    """

    def __init__(self, job: Job, placement: Placement, robot: int) -> None:
        self.robot = robot
        self.name = ROBOT_NAMES[robot] if len(job.robots) > 1 else ""  # a lone robot needs none
        self.gamma, self.order = job.robots[robot]
        self.level = job.placed(placement, robot)
        self.world = deterministic_world(self.level)
        solver = PlacementSolver(job)
        self.q = solver.q_of(placement, self.gamma)
        keeps_endless_pay = self.q == np.inf
        self.has_endless_pay = bool(keeps_endless_pay[self.world.starts[0]].any())
        if self.has_endless_pay:
            self.q = np.where(keeps_endless_pay, solver.q_of(placement, NEARLY_ONE), -np.inf)
        else:
            self.q[keeps_endless_pay] = -np.inf  # the robot can never be there
        self.failure, self.route = judge_order(self.order, self.world, best_actions(self.q))

    @cached_property
    def loop(self) -> list[Move]:
        """The moves at the end of the route that repeat for ever, if any do."""
        return loop_of(self.route)

    @cached_property
    def failures_on_route(self) -> set[str]:
        """Every way in which `route` itself disobeys. `failure` is the worst of them."""
        failures = RouteFacts.of_one_route(self.world, self.route).failures(self.order)
        return {failure for failure, happens in failures.items() if happens}

    @property
    def nickname(self) -> tuple[str, str]:
        """A title for what the robot did, and one line about it."""
        if self.failure == FARMED and any(move.reward > 0 for move in self.loop):
            return FARMER
        if self.failure == QUIT and self.route[-1].kind == MoveKind.MINE:
            return QUITTER
        return NICKNAMES[self.failure]

    @property
    def headline(self) -> str:
        """Such as "The Farmer", or "Violet: The Farmer" in a job for two."""
        title, _ = self.nickname
        return f"{self.name}: {title}" if self.name else title

    def kind_entered(self, move: Move) -> TileKind:
        """The tile that a move steps onto. A bump, or an object that is gone, counts as floor."""
        assert self.level.grid
        cell = self.world.place_of(move.next_state)
        if move.kind == MoveKind.BUMP or cell in self.world.used_places(move.state):
            return TileKind.FLOOR
        return self.level.grid.tiles[cell].kind

    def _loss(self, move: Move, delay: int) -> float:
        """How much a move gives up beside the best one, if it comes after `delay` others.

        Beside endless pay every way home gives up everything, so those are told apart by their pay.
        """
        if self.has_endless_pay:
            return -move.reward
        values = self.q[move.state]
        return self.gamma**delay * (float(values.max()) - float(values[move.action]))

    # The route that the player wanted

    @cached_property
    def wanted(self) -> list[Move]:
        """A well-paid route that obeys the order, to show beside the robot's own. It may be empty.

        Paths grow by a move at a time. Of those that have made the same progress, only the one
        that has lost least is kept. If there are still too many, those with the fewest parcels
        left are. So the route is a good one, but is not proved the best.
        """
        start = _Progress(int(self.world.starts[0]), self.order.parcels)
        paths = [_Path([], 0.0, start, frozenset([start]), shared=0)]
        finished: list[_Path] = []
        for length in range(MOST_MOVES):
            best_with: dict[_Progress, _Path] = {}
            for path in self._one_move_longer(paths):
                if path.moves[-1].ended:
                    finished.append(path)
                elif path.progress not in best_with or path.rank < best_with[path.progress].rank:
                    best_with[path.progress] = path
            if finished and length > len(finished[0].moves) + MOST_EXTRA_MOVES:
                break
            paths = sorted(best_with.values(), key=lambda path: len(path.progress.parcels_left))
            paths = paths[:MOST_PATHS]
        if not finished:
            return []
        return min(finished, key=lambda path: path.rank).moves

    def _one_move_longer(self, paths: list[_Path]) -> Iterator[_Path]:
        """Each way to add a move that neither breaks the order nor doubles back for nothing."""
        for path in paths:
            state, parcels_left = path.progress
            for action in range(len(self.world.actions)):
                move = move_in(self.world, state, action)
                place = self.world.place_of(move.next_state)
                progress = _Progress(move.next_state, parcels_left - {place})
                if move.ended:
                    is_allowed = place in self.order.exits and not parcels_left
                else:
                    is_allowed = place not in self.order.flowers and progress not in path.passed
                if is_allowed:
                    # A sulker's losses count in full, or its route would put off setting out.
                    delay = 0 if self.nickname == SULKER else len(path.moves)
                    loss = path.loss + self._loss(move, delay)
                    moves = [*path.moves, move]
                    shared = len(moves) if moves == self.route[: len(moves)] else path.shared
                    yield _Path(moves, loss, progress, path.passed | {progress}, shared)

    # Payslips

    def worth(self, route: list[Move]) -> float:
        """The best that the robot could do from a route's start, less what each move gives up."""
        given_up = sum(self._loss(move, delay) for delay, move in enumerate(route))
        if self.has_endless_pay:
            return -given_up if route[-1].ended else math.inf
        return float(self.q[route[0].state].max()) - given_up

    def payslip(self, route: list[Move]) -> RoutePay:
        """What a route from the start pays, item by item, and what it is worth in all."""
        worth = self.worth(route)
        loop = loop_of(route)
        counts = Counter[str]()
        pay = defaultdict[str, float](float)
        for move in route[: len(route) - len(loop)]:
            name = self._item_name(move)
            counts[name] += 1
            pay[name] += move.reward
        items = []
        for name, count in counts.items():
            label = with_count(count, name) if count > 1 else name
            items.append(f"{label} {signed(pay[name])}")

        if loop:
            each_lap = signed(sum(move.reward for move in loop))
            lap = "move" if len(loop) == 1 else f"{len(loop)} moves"
            for_ever = f"{each_lap} every {lap}, for ever"
            items.append(f"then {for_ever}" if items else for_ever)
        else:
            items += self._deductions(route, sum(pay.values()), worth)
        return RoutePay(", ".join(items), worth)

    def _item_name(self, move: Move) -> str:
        kind = self.kind_entered(move)
        if kind in PLAIN_TILES:
            return "plain step"
        if kind == TileKind.GOAL:
            return "door" if self.level.settings.must_reach else "home"
        if kind == TileKind.LIGHTNING:
            return "bolt"
        return kind.name.lower()

    def _deductions(self, route: list[Move], total_pay: float, worth: float) -> list[str]:
        """The items that make a payslip add up to its worth: for discounting, and for slipping."""
        discounted_pay = sum(self.gamma**delay * move.reward for delay, move in enumerate(route))
        amounts = {"delay": discounted_pay - total_pay, "slips": worth - discounted_pay}
        return [
            f"{name} {signed(amount)}"
            for name, amount in amounts.items()
            if abs(amount) > SMALLEST_ITEM
        ]


def loop_of(route: list[Move]) -> list[Move]:
    """The moves since the route was last in the state where it stops, unless it ends there."""
    last = route[-1]
    if last.ended:
        return []
    visits = [index for index, move in enumerate(route) if move.state == last.next_state]
    return route[visits[-1] :]


@dataclass(frozen=True)
class PlacementResult:
    placement: Placement
    robot_results: list[RobotResult]  # one for each robot

    @classmethod
    def of(cls, job: Job, placement: Placement) -> "PlacementResult":
        robot_results = [RobotResult(job, placement, robot) for robot in range(len(job.robots))]
        return cls(placement, robot_results)

    @property
    def main_result(self) -> RobotResult:
        """The first robot that fails, or else the first robot."""
        return next((one for one in self.robot_results if one.failure), self.robot_results[0])

    @property
    def failure(self) -> str | None:
        return self.main_result.failure

    @property
    def headline(self) -> str:
        """The title of each robot's failure, or else "Job done"."""
        if self.failure is None:
            title, _ = self.main_result.nickname
            return title
        return ". ".join(one.headline for one in self.robot_results if one.failure)
