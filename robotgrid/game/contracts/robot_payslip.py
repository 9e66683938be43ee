"""A payslip: what the robot did beside what was wanted, event by event, and what follows from it.

Where a route runs a risk, the counts are averages over the luck, and so may be fractions.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from robotgrid.formatting import short_number
from robotgrid.game.contracts.best_routes import EdgeRoute
from robotgrid.game.contracts.move_graph import FARMED, SKIPPED, Edge
from robotgrid.levels.events import EVENTS

DOING = {FARMED: "hanging about", SKIPPED: "skipping the work"}
COLUMN_WIDTH = 18

Counts = defaultdict[str, Fraction]  # by event


def amount(number: Fraction | int) -> str:
    """Such as 4, or 4.5."""
    return short_number(float(number))


def money(number: Fraction | int) -> str:
    """Such as +4, -2 or 0."""
    return f"+{amount(number)}" if number > 0 else amount(number)


class PayRow(NamedTuple):
    event: str
    price: int
    did: Fraction  # how many times it happened on the robot's own route
    wanted: Fraction  # and how many on the route that obeys

    @property
    def label(self) -> str:
        return "steps" if self.event == "step" else self.event

    @property
    def did_pay(self) -> Fraction:
        return self.did * self.price

    @property
    def wanted_pay(self) -> Fraction:
        return self.wanted * self.price


@dataclass(frozen=True)
class Payslip:
    rows: list[PayRow]
    failure: str | None  # how the robot disobeyed, if it did
    is_one_lap: bool  # the robot's column is for one lap of a loop that never ends
    is_average: bool  # one of the routes runs a risk
    can_be_obeyed: bool
    employer: str  # who gave the order: "you" or "they"

    @classmethod
    def of(
        cls, did: EdgeRoute, wanted: EdgeRoute, prices: Mapping[str, int], employer: str
    ) -> "Payslip":
        """A row for each event on either route that is in `prices`, or is the robot's failure."""
        is_one_lap = bool(did.loop) and not any(edge.is_risky for edge in did.loop)
        did_counts = _counts(EdgeRoute(did.loop, []) if is_one_lap else did)
        wanted_counts = _counts(wanted)
        rows = [
            PayRow(event, prices.get(event, 0), did_counts[event], wanted_counts[event])
            for event in dict.fromkeys([*prices, did.failure or "step"])
            if did_counts[event] or wanted_counts[event]
        ]
        is_average = any(edge.is_risky for edge in did.edges + wanted.edges)
        return cls(rows, did.failure, is_one_lap, is_average, bool(wanted.edges), employer)

    def repriced(self, prices: Mapping[str, int]) -> "Payslip":
        """The same two routes, with these prices in place of the old ones."""
        rows = [row._replace(price=prices.get(row.event, row.price)) for row in self.rows]
        return replace(self, rows=rows)

    @property
    def did_total(self) -> Fraction:
        return sum((row.did_pay for row in self.rows), Fraction())

    @property
    def wanted_total(self) -> Fraction:
        return sum((row.wanted_pay for row in self.rows), Fraction())

    @property
    def total_heading(self) -> str:
        return "total, on average" if self.is_average else "total"

    @property
    def did_heading(self) -> str:
        return "each lap" if self.is_one_lap else "what it did"

    @property
    def wanted_heading(self) -> str:
        return f"what {self.employer} wanted"

    @property
    def conclusion(self) -> str:
        """One sentence on the totals, whichever of them is larger."""
        on_average = ", on average" if self.is_average else ""
        if self.failure is None:
            return f"Doing what {self.employer} want comes to {money(self.did_total)}{on_average}."
        if not self.can_be_obeyed:
            return "No route could obey the order."
        if self.is_one_lap:
            return _conclusion_on_lap(self.did_total)
        doing = DOING.get(self.failure) or EVENTS[self.failure].doing
        gain = self.did_total - self.wanted_total
        if gain == 0:
            return f"{doing.capitalize()} pays just the same{on_average}, so it may do either."
        if gain < 0:  # the dials have been turned since the robot chose
            return f"Obeying now beats {doing} by {amount(-gain)}{on_average}."
        return f"{doing.capitalize()} pays {amount(gain)} more{on_average}."

    def lines(self) -> list[str]:
        """As plain text: the headings, the rows, the totals and the conclusion."""
        lines = [_line("", self.did_heading, self.wanted_heading)]
        for row in self.rows:
            label = f"{row.label:12}× {money(row.price)}"
            did = f"{amount(row.did)} {money(row.did_pay):>6}"
            wanted = f"{amount(row.wanted)} {money(row.wanted_pay):>6}"
            lines.append(_line(label, did, wanted))
        lines.append(_line(self.total_heading, money(self.did_total), money(self.wanted_total)))
        return [*lines, f"  {self.conclusion}"]


def _line(label: str, did: str, wanted: str) -> str:
    return f"  {label:{COLUMN_WIDTH}}{did:>{COLUMN_WIDTH}}{wanted:>{COLUMN_WIDTH}}"


def _conclusion_on_lap(pay: Fraction) -> str:
    if pay > 0:
        return f"Each lap pays {amount(pay)}, for ever. No trip home can match that."
    if pay == 0:
        return "A lap costs it nothing, so it has no reason to stop."
    return f"Each lap costs it {amount(-pay)}."


def _counts(route: EdgeRoute) -> Counts:
    """How often each event happens, on average. Any loop must have a risk, and so end at last."""
    way_in = route.edges[: len(route.edges) - len(route.loop)]
    counts, chance_of_arriving = _counts_once(way_in)
    if route.loop:
        in_one_lap, chance_of_another = _counts_once(route.loop)
        laps = chance_of_arriving / (1 - chance_of_another)  # the sum of a geometric series
        for event, count in in_one_lap.items():
            counts[event] += laps * count
    return counts


def _counts_once(edges: Sequence[Edge]) -> tuple[Counts, Fraction]:
    """The average count of each event along these edges, and the chance of getting past them."""
    counts: Counts = defaultdict(Fraction)
    chance = Fraction(1)
    for edge in edges:
        if edge.is_risky:
            chance /= 2
        for event in edge.events + edge.unlucky_events:
            counts[event] += chance
    return counts, chance
