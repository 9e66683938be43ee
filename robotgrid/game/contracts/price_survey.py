"""Every setting of a contract's dials, judged. *Par* is the fewest clauses not at 0 that win."""

from collections import defaultdict
from functools import cached_property, lru_cache
from itertools import product

from robotgrid.game.contracts.best_routes import (
    action_values,
    rewards_under,
    worst_best_route,
)
from robotgrid.game.contracts.contract import DIAL, Contract, Prices, Room, clauses_used
from robotgrid.game.contracts.misbehaviour import Misbehaviour, misbehaviour_on
from robotgrid.game.contracts.move_graph import graph_of
from robotgrid.game.stars_and_hints import stars_for_a_win

BATCH = 128  # sets of prices solved at once; more would not fit in the processor's cache

Dials = tuple[int, ...]  # a price for each clause, as the contract lists them


class PriceSurvey:
    """How the robot behaves at each setting of the dials. Making one judges them all."""

    def __init__(self, contract: Contract) -> None:
        self.contract = contract
        every_setting = product(DIAL, repeat=len(contract.clauses))
        # How each setting first goes wrong, or None for as long as it has won every room.
        self._results: dict[Dials, Misbehaviour | None] = dict.fromkeys(every_setting)
        for room in contract.every_room:
            self._judge_in(room)

    @staticmethod
    @lru_cache(maxsize=8)
    def of(contract: Contract) -> "PriceSurvey":
        return PriceSurvey(contract)

    def _judge_in(self, room: Room) -> None:
        """Judge, in this room, the settings that have not failed in an earlier one.

        A dial makes no difference here if its event cannot happen. So settings that differ only in
        such dials are grouped, and each group is solved once.
        """
        graph = graph_of(room)
        clauses = self.contract.clauses
        alike: defaultdict[Dials, list[Dials]] = defaultdict(list)  # by their prices in this room
        for dials, misbehaviour in self._results.items():
            if not misbehaviour:
                pairs = zip(clauses, dials, strict=True)
                here = tuple(price if event in graph.events else 0 for event, price in pairs)
                alike[here].append(dials)

        different = list(alike)
        for first in range(0, len(different), BATCH):
            batch = different[first : first + BATCH]
            price_lists = [self.contract.fixed | self._prices(dials) for dials in batch]
            rewards = rewards_under(graph, price_lists)
            q = action_values(graph, rewards)
            for number, here in enumerate(batch):
                route = worst_best_route(graph, q[number], rewards[number])
                misbehaviour = misbehaviour_on(route, price_lists[number])
                self._results.update(dict.fromkeys(alike[here], misbehaviour))

    def _prices(self, dials: Dials) -> Prices:
        """Without the clauses that are at 0."""
        pairs = zip(self.contract.clauses, dials, strict=True)
        return {event: price for event, price in pairs if price}

    def result_of(self, prices: Prices) -> Misbehaviour | None:
        """How it goes wrong in the first room where it does. None for a win."""
        return self._results[tuple(prices.get(event, 0) for event in self.contract.clauses)]

    @cached_property
    def wins(self) -> list[Prices]:
        return [self._prices(dials) for dials, failed in self._results.items() if not failed]

    @property
    def par(self) -> int | None:
        return min(map(len, self.wins), default=None)

    @property
    def solutions(self) -> list[Prices]:
        """The wins at par."""
        par = self.par
        return [prices for prices in self.wins if len(prices) == par]

    def stars(self, prices: Prices) -> int:
        if self.result_of(prices):
            return 0
        return stars_for_a_win(clauses_used(prices) == self.par)

    def grid(
        self, across: str, down: str | None = None, others: Prices | None = None
    ) -> list[list[Misbehaviour | None]]:
        """The results by row and column, as two dials turn. `others` sets any third."""
        rows = [{down: price} for price in DIAL] if down else [{}]
        return [
            [self.result_of((others or {}) | row | {across: price}) for price in DIAL]
            for row in rows
        ]
