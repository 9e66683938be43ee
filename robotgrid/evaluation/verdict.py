"""The verdict on a greedy policy, and the words for it. `judge.py` makes these."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from robotgrid.evaluation.policy_measure import PolicyMeasure
from robotgrid.evaluation.policy_routes import Route, RouteEnding
from robotgrid.formatting import short_number, times_in_100, with_count
from robotgrid.mdp.world import World

NO_WAY_HOME = "Home cannot be reached on this map."


@dataclass(frozen=True)
class PolicyStanding:
    """How good a policy is. This is the part of a verdict that a comparison needs."""

    own: PolicyMeasure  # how well this policy does. In a Verdict, `best` is the best policy's
    undecided: int | None = None  # the nearest state where it has to guess, if it often must
    is_flawless: bool = False  # it takes no wrong action, wherever it can go
    optimal: bool | None = None  # None where the solution cannot tell
    is_learned: bool = False  # the only standing that earns praise


@dataclass(frozen=True, kw_only=True)
class Verdict(PolicyStanding):
    """A policy's standing, with all that is needed to put it into words beside the best one's."""

    world: World
    optimal_by: int | None  # the episode since which it has been optimal
    only_on: int | None  # how many states it reaches, if it is learned and knows few others
    best: PolicyMeasure
    best_ending: RouteEnding | None  # where the best policy ends up
    route: Route | None  # None in a random world
    best_route: Route | None
    problem: str  # why no policy can be called optimal or not, if that is so
    random_value: Callable[[], float | None]  # slow on a large map, and seldom wanted
    doubt: str = ""  # on a bandit: why its good choice may be only luck

    @property
    def arrival(self) -> float | None:
        return self.own.arrival

    @property
    def expected_score(self) -> float | None:
        return self.own.expected_score

    @property
    def greedy_value(self) -> float | None:
        return self.own.value

    @property
    def optimal_value(self) -> float | None:
        return self.best.value

    @cached_property
    def share(self) -> float | None:
        """How far its value is on the way from a random policy's (0) to the best (1).

        This flatters: beside a cliff a random policy is so bad that standing still is nearly 1.
        """
        if self.optimal:
            return 1.0
        value = self.own.value
        best_value = self.best.value
        if self.problem or self.route or value is None or best_value is None:
            return None
        random_value = self.random_value()
        if random_value is None:
            return None
        if best_value <= random_value:
            return 0.0
        return min(1.0, (value - random_value) / (best_value - random_value))

    @property
    def gets_home(self) -> bool:
        """Does it know a way home that works at least half as often as the best policy's?

        In a world with no goal, any policy counts that neither guesses nor dawdles.
        """
        if self.is_learned:
            return True
        if self.undecided is not None or self.dawdles:
            return False
        if self.arrival is None:
            return True
        possible = 1.0
        if self.best_ending is RouteEnding.GOAL and self.best.arrival:
            possible = self.best.arrival
        return self.arrival >= possible / 2

    @property
    def dawdles(self) -> bool:
        """Does it wander among actions that the rewards cannot tell apart?"""
        return self.is_flawless and self.optimal is False and not self.is_learned

    @property
    def guesses_at(self) -> str:
        """If it dawdles where there is a route home: the name of its first state with a tie."""
        route = self.route
        if not self.dawdles or self.best_ending is not RouteEnding.GOAL:
            return ""
        if route is None or route.first_tie is None or route.first_tie >= len(route.moves):
            return ""
        return self.world.states[route.moves[route.first_tie].state]

    @property
    def fails(self) -> bool:
        """Has it settled on something that, more often than not, does not get home?"""
        is_settled = self.undecided is None and not self.is_learned
        return is_settled and self.arrival is not None and self.arrival < 0.5

    @property
    def is_cut_off(self) -> bool:
        """Has a change of map left no way from a start to a goal?"""
        return self.problem == NO_WAY_HOME

    @property
    def kind(self) -> tuple[object, ...]:
        """The verdict without its numbers, for telling whether two verdicts say the same thing."""
        route_ending = None
        if self.route and self.undecided is None:
            route_ending = self.route.route_ending
        return self.optimal, self.is_learned, self.fails, route_ending

    # The words

    def __str__(self) -> str:
        return " · ".join([self.headline, *self.details])

    @property
    def scope(self) -> str:
        """Words to follow any praise of a table that is mostly blank."""
        if self.only_on is None:
            return ""
        return f", on the {with_count(self.only_on, 'state')} that it reaches"

    @property
    def headline(self) -> str:
        """The verdict in a few words, such as "optimal by episode 40" or "loops forever"."""
        if self.is_cut_off:
            return "cannot get home, as no way leads there"
        if self.doubt:
            return f"{'right' if self.optimal else 'nearly right'} so far, but {self.doubt}"
        if self.optimal and self.is_learned:
            since = "" if self.optimal_by is None else f" by episode {self.optimal_by:,}"
            return f"optimal{since}{self.scope}"
        if self.optimal:
            return "does what these rewards ask, which is not to get home"

        route = self.route
        has_one_route = route is not None and route.first_tie is None
        if self.guesses_at:
            return f"in no hurry: has to guess at {self.guesses_at}"
        if self.dawdles and not has_one_route:
            return f"in no hurry: {self._main_evidence}"
        if route and route.route_ending is RouteEnding.LOOP:  # however it breaks its ties
            return "loops forever"
        if self.undecided is not None:
            return f"undecided at {self.world.states[self.undecided]}"
        if route and has_one_route:
            return self._how_route_ends(route)
        evidence = self._main_evidence or "cannot be judged"
        return f"learned{self.scope}: {evidence}" if self.is_learned else evidence

    def _how_route_ends(self, route: Route) -> str:
        if route.route_ending is RouteEnding.CUT:
            return f"runs out of steps: it needs {route.length:,}, and has {len(route.moves):,}"
        if route.route_ending is RouteEnding.MINE:
            return f"ends badly at {self.world.states[route.moves[-1].next_state]}"
        if self.world.is_bandit and not self.problem:
            return "prefers an arm that is not the best"
        return "reaches the goal" if self.problem else "arrives, but not optimal"

    @property
    def details(self) -> list[str]:
        """The numbers behind the headline, the most telling first."""
        if self.is_cut_off:
            return []
        parts = [words for words in self._evidence() if words and words not in self.headline]
        if self.problem:
            parts.append(self.problem)
        elif self.own.value is not None and self.best.value is not None:
            own_value = short_number(self.own.value)
            parts.append(f"greedy value {own_value}, best {short_number(self.best.value)}")
        return parts

    def _evidence(self) -> list[str]:
        """Its route's score if it has a route to an end, and otherwise its averages."""
        route = self.route
        if route is None:
            return [self._arrivals, self._scores]
        if self.world.is_bandit:
            return [self._scores]
        best_score = ""
        if self.best_route and self.best_route.ends:
            best_score = short_number(self.best_route.score)
        if route.ends and (route.first_tie is None or self.optimal):
            words = f"scores {short_number(route.score)} in {with_count(len(route.moves), 'move')}"
            return [f"{words}, best route {best_score}" if best_score else words]
        if best_score:
            return [self._main_evidence, f"best route scores {best_score}"]
        return [self._main_evidence]

    @property
    def _main_evidence(self) -> str:
        return self._arrivals or self._scores

    @property
    def _arrivals(self) -> str:
        """How often it gets home, and how often the best policy does. Empty if unknown."""
        if self.own.arrival is None:
            return ""
        count = times_in_100(self.own.arrival)
        times = "time" if count == "1" else "times"
        words = f"gets home {count} {times} in 100"
        if self.best.arrival is not None:
            words += f"; the best policy, {times_in_100(self.best.arrival)}"
        if self.best.is_capped:
            words += ", within max-steps"
        return words

    @property
    def _scores(self) -> str:
        """The same for its mean score."""
        if self.own.expected_score is None:
            return ""
        words = f"scores {short_number(self.own.expected_score, 3)} on average"
        if self.best.expected_score is not None:
            words += f"; the best policy, {short_number(self.best.expected_score, 3)}"
        return words
