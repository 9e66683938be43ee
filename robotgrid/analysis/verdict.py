"""The verdict on a greedy policy, and the words for it."""

import math
from dataclasses import dataclass

from robotgrid.analysis.routes import Fate, Route
from robotgrid.text import counted, short
from robotgrid.worlds.world import World

GOOD_ENOUGH = 0.95  # in a random world, where the exact optimum is rarely hit


@dataclass(frozen=True)
class Verdict:
    world: World
    optimal: bool | None  # None where there is no answer key
    optimal_by: int | None
    greedy_value: float | None  # None where it is infinite or unknown
    optimal_value: float | None
    share: float | None  # of the way from a random policy's value to the optimum
    is_close: bool  # is what it loses small beside what is at stake?
    route: Route | None  # None in a random world
    best_route: Route | None
    problem: str

    @property
    def is_learned(self) -> bool:
        """Where random play is a disaster, 95% of the way from it can still be far from good."""
        return bool(self.optimal) or ((self.share or 0) >= GOOD_ENOUGH and self.is_close)

    @property
    def standing(self) -> tuple[object, ...]:
        """The kind of verdict, without its figures."""
        route = self.route
        return self.optimal, self.is_learned, route and (route.undecided is None and route.fate)

    @property
    def headline(self) -> str:
        """A few words that change only when the policy's standing does."""
        route = self.route
        if self.optimal:
            return f"optimal by episode {self.optimal_by or 0:,}"
        if route is None:
            if self.share is None:
                return "cannot be judged" if self.problem else "may never finish"
            if self.share < 0:
                return "worse than chance"
            return f"{min(99, math.floor(self.share * 100))}% of the way from random to optimal"
        if route.fate is Fate.LOOP:
            return "loops forever"
        if route.undecided is not None:
            return f"undecided at {self.world.states[route.moves[route.undecided].state]}"
        if route.fate is Fate.MINE:
            return f"hits a mine at {self.world.states[route.moves[-1].next_state]}"
        return "reaches the goal" if self.problem else "arrives, but not optimal"

    @property
    def details(self) -> list[str]:
        """The figures behind the headline, the most telling first."""
        route, best, parts = self.route, self.best_route, []
        par = short(best.score) if best and best.fate is not Fate.LOOP else ""
        if route and route.fate is not Fate.LOOP and (route.undecided is None or self.optimal):
            score = f"scores {short(route.score)} in {counted(len(route.moves), 'move')}"
            parts.append(f"{score}, best route {par}" if par else score)
        elif par:
            parts.append(f"best route scores {par}")
        elif route and self.optimal:
            parts.append("loops forever, as is best here")
        if self.problem:
            return [*parts, self.problem]
        if self.optimal_value is not None:
            value = "-∞" if self.greedy_value is None else short(self.greedy_value)
            parts.append(f"greedy value {value}, best {short(self.optimal_value)}")
        return parts

    def __str__(self) -> str:
        return " · ".join([self.headline, *self.details])
