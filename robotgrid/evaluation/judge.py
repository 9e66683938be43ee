"""The judge, which measures a greedy policy exactly and compares it with the best policy.

A policy is *optimal* if it takes no wrong action in any state that it can get to, does as well as
the best policy within max-steps, and does not just wander home by luck. It is *learned* if it is
optimal or, in a world with chance in it, very nearly as good. But no policy is learned if the
rewards make it best not to reach the goal.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import compress, islice
from threading import Event as Signal
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from robotgrid.errors import InputError
from robotgrid.evaluation.bandit_judge import reason_for_doubt
from robotgrid.evaluation.policy_measure import (
    Endings,
    PolicyMeasure,
    PolicyMeasurer,
    finite_or_none,
)
from robotgrid.evaluation.policy_routes import Route, RouteEnding, follow_policy
from robotgrid.evaluation.unusable_solutions import why_unusable
from robotgrid.evaluation.verdict import NO_WAY_HOME, PolicyStanding, Verdict
from robotgrid.formatting import short_number, times_in_100, with_count
from robotgrid.levels.tile_effects import TooManyStatesError
from robotgrid.mdp.world import Flags, Floats, Ints, MoveKind, World
from robotgrid.settings import Settings
from robotgrid.solving.policy_equations import steps_from
from robotgrid.solving.solution import Solution
from robotgrid.solving.solver import solve
from robotgrid.solving.sparse_model import MarkovChain, SparseModel
from robotgrid.training.greedy_policy import PolicySnapshot
from robotgrid.training.run import Run

# What a learned policy may lose beside the best one, in a world with chance in it:
MOST_MISSED = 0.02  # of its arrivals
MOST_SCORE_LOST = 0.05  # of what is at stake
MOST_OF_OWN_SCORE = 0.1  # and of the best score itself, where prizes and costs nearly cancel
NEVER_NOTICED = 0.01  # of what is at stake; without this, a best score of 0 would allow no loss
MOST_VALUE_LOST = 0.1  # of what is at stake, with the discount
MOST_GUESSES = 0.05  # moves in an average episode that are picked from a tie with a wrong action

MOST_TO_WALK = 400  # states to look through for a wrong action, before doing any algebra


class Allowance(NamedTuple):
    """The shares of the best policy's results that another policy may lose."""

    arrivals: float
    score: float
    value: float


# An optimal policy may lose next to nothing. Its score is only checked if it has ties, among which
# it could dawdle. Otherwise it may just be another route of equal value, whose score can differ.
OPTIMAL_WITH_TIES = Allowance(arrivals=1e-3, score=1e-6, value=1e-6)
OPTIMAL_WITHOUT_TIES = Allowance(arrivals=1e-3, score=math.inf, value=1e-6)


class Judge:
    """Solves a world when made, which can take a while, and then judges any number of policies.

    A policy is given as `greedy`: a table of the robot's states by actions, which is true for each
    action that it may take. It takes tied actions evenly.
    """

    def __init__(
        self, world: World, gamma: float, max_steps: int, cancel: Signal | None = None
    ) -> None:
        self.world = world
        self.gamma = gamma
        self.max_steps = max_steps
        self.reachable = _reachable_states(world)  # per state
        beside_goal = world.from_states()[world.move_kind == MoveKind.GOAL]
        # Walls lie between the start and every goal.
        self.is_cut_off = world.has_goal and not self.reachable[beside_goal].any()

        self.solution: Solution | None = None  # None if there are too many states to solve
        self.problem = ""  # why no policy can be called optimal or not, if that is so
        try:
            self.solution = solve(world, gamma, cancel)
        except TooManyStatesError as error:
            self.problem = f"There is no answer key: {error}."
        model = self.solution.model if self.solution else SparseModel(world, gamma, cancel)
        self.measurer = PolicyMeasurer(model, max_steps, world.has_goal)

        self.best_route: Route | None = None  # None in a random world, or if there is a problem
        if self.is_cut_off:
            self.problem = NO_WAY_HOME
        elif self.solution:
            route = self._route_of(self.solution.world, self.solution.chosen)
            self.problem = why_unusable(self.solution, route)
            if not self.problem:
                self.best_route = route

        # Runs often have the same policy, so answers are remembered by the policy's packed bits.
        self._is_optimal_by_bits = lru_cache(maxsize=64)(
            lambda bits: self.is_optimal(self._unpack(bits))
        )
        self._standing_by_bits = lru_cache(maxsize=256)(
            lambda bits: self._find_standing(self._unpack(bits))
        )

    @classmethod
    def of(cls, world: World, settings: Settings, cancel: Signal | None = None) -> "Judge":
        """Raises InputError for an environment whose transitions are not known for sure."""
        world.need_table()
        return cls(world, settings.gamma, settings.max_steps, cancel)

    def _unpack(self, bits: bytes) -> Flags:
        return PolicySnapshot(0, bits).greedy(self.world.shape)

    def _route_of(self, world: World, chosen: Flags) -> Route | None:
        if self.world.is_random:
            return None
        return follow_policy(world, chosen, self.max_steps)

    # The solution's states also say which lightning is gone, which the robot's may not.

    @cached_property
    def seen_as(self) -> Ints:
        """Per state of the solution: the state that the robot sees."""
        return self.world.states_matching(self.measurer.model.world)

    def for_own_states(self, table: np.ndarray) -> np.ndarray:
        """From a table by the solution's states, the row for each of the robot's.

        That is the row in which no lightning has gone without the robot seeing it.
        """
        return np.asarray(table[self.measurer.model.world.states_matching(self.world)])

    # The best policy

    @property
    def optimal_value(self) -> float | None:
        return finite_or_none(self.solution.start_value) if self.solution else None

    @cached_property
    def best_chain(self) -> MarkovChain:
        assert self.solution
        return self.solution.model.chain(self.solution.chosen)

    @cached_property
    def best(self) -> PolicyMeasure:
        """How well the best policy does, within max-steps."""
        if self.solution is None or self.problem:
            return PolicyMeasure(value=self.optimal_value)
        no_guesses = np.zeros(len(self.best_chain.states), bool)
        return self.measurer.measure(self.best_chain, self.solution.start_value, no_guesses)

    @cached_property
    def best_endings(self) -> Endings | None:
        """How the best policy's episodes would end if there were no max-steps."""
        return self.measurer.endings(self.best_chain)

    @cached_property
    def route_ending(self) -> RouteEnding | None:
        """Where the best policy ends up, if the world has a goal and that can be told."""
        if self.solution is None or not self.world.has_goal or self.is_cut_off:
            return None
        if self.solution.start_value == math.inf:
            return RouteEnding.LOOP
        if self.best_route:
            return self.best_route.route_ending
        return self._usual_ending(self.solution)

    def _usual_ending(self, solution: Solution) -> RouteEnding | None:
        """In a random world: the ending that the best policy is aiming for."""
        arrival = self.best.arrival
        if arrival is None:
            return None
        if arrival > 0.5:
            return RouteEnding.GOAL
        if self.best_endings is None:
            return None
        goal_chance, loss_chance, _ = self.best_endings
        # On thin ice, or after a good gamble, even a policy that wants the goal may seldom arrive.
        if goal_chance > 0.5 or goal_chance > 0.1 * _highest_goal_chance(solution):
            return RouteEnding.GOAL if arrival > goal_chance / 2 else RouteEnding.CUT
        endless_chance = 1 - goal_chance - loss_chance
        return RouteEnding.MINE if loss_chance > endless_chance else RouteEnding.LOOP

    def best_in_words(self) -> str:
        """A sentence or two on how well the best policy does."""
        route = self.best_route
        best = self.best
        if self.world.is_bandit and self.solution and best.expected_score is not None:
            arm = self.world.actions[self.solution.policy[self.world.starts[0]]]
            return f"Best arm: {arm}, which pays {short_number(best.expected_score)} on average."
        if route and route.ends:
            length = with_count(route.length, "move")
            ending = "" if route.arrives else ", and ends badly"
            return f"Best route: {length}, score {short_number(route.score)}{ending}."
        if route and route.route_ending is RouteEnding.CUT:
            return (
                f"The best policy needs {route.length:,} moves, "
                f"but max-steps allows {self.max_steps:,}."
            )
        if best.expected_score is None:
            return self.problem

        scores = f"scores {short_number(best.expected_score)} on average"
        limit = with_count(self.max_steps, "move")
        if route:
            return f"The best policy never ends the episode. It {scores}, in up to {limit}."
        if best.arrival is None:
            return f"The best policy {scores}, in up to {limit}."
        arrives = f"The best policy gets home {times_in_100(best.arrival)} times in 100"
        if not best.is_capped:
            return f"{arrives}, and {scores}."
        words = f"{arrives} within max-steps ({limit}), and {scores}."
        if self.best_endings:
            times = times_in_100(self.best_endings.goal_chance)
            words += f" With no limit, it gets home {times} times in 100."
        return words

    # True values, to compare a learner's table with

    @cached_property
    def random_value(self) -> float | None:
        """The value of choosing every action at random."""
        model = self.measurer.model
        return finite_or_none(model.start_value(model.chain(model.world.allowed)))

    @cached_property
    def _random_q(self) -> Floats:
        model = self.measurer.model
        totals = model.evaluate(model.world.allowed, model.gamma)
        is_usable = np.isfinite(totals.total) & totals.is_accurate
        if not is_usable[model.world.can_act].all():
            raise InputError("the random policy has no finite value here. Use a gamma below 1")
        return model.backup(totals.total, model.gamma) + model.baseline

    def target(self, policy: str) -> Floats:
        """The Q-values that a learner should reach, if `policy` is "best" or "random"."""
        if self.solution is None or (policy == "best" and self.optimal_value is None):
            raise InputError(self.problem)
        return self._random_q if policy == "random" else self.solution.q

    def rms_error(self, q: Floats, policy: str) -> Floats:
        """The root mean square error of a table, or of each in a stack, over allowed entries."""
        allowed = self.world.allowed
        errors = q[..., allowed] - self.for_own_states(self.target(policy))[allowed]
        return np.asarray(np.sqrt((errors**2).mean(axis=-1)))

    def largest_errors(self, run: Run) -> dict[int, float]:
        """By episode, the largest gap between a small table and Q*, ending with the present."""
        if self.solution is None or self.problem:
            return {}
        if not run.past.get("q") or run.settings.policy != "best":
            return {}
        allowed = self.world.allowed
        tables = run.past["q"] | {run.position.episodes: run.q}
        stack = np.array(list(tables.values()))
        errors = abs(stack[:, allowed] - self.solution.q[allowed])
        return dict(zip(tables, errors.max(axis=1).tolist(), strict=True))

    # Judging one policy

    def standing(self, greedy: Flags) -> PolicyStanding:
        """Measure a policy, and say how good that is.

        Many policies differ only in states that they never reach. Those rows are blanked first, so
        that such policies all share one remembered answer.
        """
        if self.solution is not None:
            rows = self._rows_reached(greedy, self.solution)
            reached = np.zeros_like(greedy)
            reached[rows] = greedy[rows]
            greedy = reached
        return self._standing_by_bits(np.packbits(greedy).tobytes())

    def _rows_reached(self, greedy: Flags, solution: Solution) -> Ints | slice:
        """The rows that a policy can get to, or all of them unless those are quickly found."""
        states = list(islice(self._states_reached(greedy, solution.world), MOST_TO_WALK + 1))
        return slice(None) if len(states) > MOST_TO_WALK else self.seen_as[states]

    def _states_reached(self, greedy: Flags, world: World) -> Iterator[int]:
        """The states of the solution's world that a policy can get to, the nearest first."""
        queue: list[int] = world.starts.tolist()
        seen = set(queue)
        for state in queue:  # the queue grows as we go
            yield state
            row = greedy[self.seen_as.item(state)].tolist()
            for action in compress(range(len(row)), row):
                for outcome in world.outcomes_of(state, action):
                    next_state = world.next_state.item(outcome)
                    if next_state not in seen and not world.ends.item(outcome):
                        seen.add(next_state)
                        queue.append(next_state)

    def _find_standing(self, greedy: Flags) -> PolicyStanding:
        """Follow the policy to every state that it can get to, and check its actions there."""
        model = self.measurer.model
        solution = self.solution
        chosen = greedy[self.seen_as]
        chain = model.chain(chosen)

        # Per state of the chain. With no solution to go by, any tie counts as a guess.
        taken = chosen[chain.states]
        is_tied = taken.sum(axis=1) > 1
        may_be_wrong: Flags = np.ones(len(taken), bool)
        if solution and not self.problem:
            may_be_wrong = np.asarray((taken & solution.is_wrong[chain.states]).any(axis=1))
        is_guess = is_tied & may_be_wrong

        value = model.start_value(chain) if solution else math.nan
        own = self.measurer.measure(chain, value, is_guess)
        undecided = None
        if (own.guesses or 0) > MOST_GUESSES:
            nearest_guess = chain.states[is_guess.argmax()]
            undecided = int(self.seen_as[nearest_guess])
        if solution is None:
            return PolicyStanding(self._scored_by_route(own, greedy), undecided)
        if self.problem:
            return PolicyStanding(own, undecided)

        is_flawless = not may_be_wrong.any()
        optimal: bool | None = is_flawless and self._matches_best(own, bool(is_tied.any()))
        if optimal and solution.too_small_to_tell[chain.states].any():
            optimal = None
        if optimal and is_tied.any() and self._can_circle(chain):
            optimal = False
        is_good = bool(optimal) or (undecided is None and self._is_near_best(own))
        is_learned = is_good and self.route_ending in (RouteEnding.GOAL, None)
        return PolicyStanding(own, undecided, is_flawless, optimal, is_learned)

    def _matches_best(self, own: PolicyMeasure, has_ties: bool) -> bool:
        """Does a policy that takes no wrong action really do as well as the best one?

        With no discount, it could dawdle for ever on actions that are each as good as any.
        """
        allowance = OPTIMAL_WITH_TIES if has_ties else OPTIMAL_WITHOUT_TIES
        return self._is_within(allowance, own) and self.route_ending != RouteEnding.CUT

    def _can_circle(self, chain: MarkovChain) -> bool:
        """In a world with no chance, where the best policy goes home: can this one go in a circle?

        If steps are free and γ is 0 or 1, even a blank table gets home in the end, and loses
        nothing on the way. But it does so by luck, and has learned no route.
        """
        if self.world.is_random or self.route_ending is not RouteEnding.GOAL:
            return False
        # States that can reach one another form a group, so with no circle each is alone.
        groups, _ = csgraph.connected_components(chain.transitions, connection="strong")
        return bool(groups < len(chain.states) or chain.transitions.diagonal().any())

    def _is_near_best(self, own: PolicyMeasure) -> bool:
        """Chance hides small differences from a learner, so in a random world this is enough."""
        if not self.world.has_luck:
            return False
        allowance = Allowance(MOST_MISSED, self._most_score_lost, MOST_VALUE_LOST)
        return self._is_within(allowance, own)

    @cached_property
    def _most_score_lost(self) -> float:
        """The share of the stakes by which a learned policy's score may fall short of the best.

        A taxi pays 16 for its steps and earns 20, so 36 is at stake and the best score is 4.
        Scoring 3 loses little of the stakes, but nobody would call it as good as 4.
        """
        best = self.best
        if best.expected_score is None or not best.absolute_total:
            return MOST_SCORE_LOST
        share = MOST_OF_OWN_SCORE * abs(best.expected_score) / best.absolute_total
        return min(MOST_SCORE_LOST, max(NEVER_NOTICED, share))

    def _is_within(self, allowance: Allowance, own: PolicyMeasure) -> bool:
        """Does it lose no more than these shares of the best policy's arrivals, score and value?"""
        solution = self.solution
        best = self.best
        if solution is None or best.expected_score is None:
            return False
        if own.expected_score is None or own.value is None:
            return False
        value_at_stake = solution.at_start(solution.totals.absolute_total)
        value_at_stake += abs(solution.model.baseline)
        value_lost = solution.start_value - own.value
        return (
            (own.arrival or 0) >= (1 - allowance.arrivals) * (best.arrival or 0)
            and best.shortfall(own.expected_score) <= allowance.score
            and value_lost <= allowance.value * value_at_stake + 2 * solution.error
        )

    def _scored_by_route(self, own: PolicyMeasure, greedy: Flags) -> PolicyMeasure:
        """With no solution the chain knows nothing of lightning, so only a route can be scored."""
        route = self._route_of(self.world, greedy)
        if route and route.ends and route.first_tie is None:
            return replace(own, expected_score=route.score, value=route.value(self.gamma))
        return replace(own, expected_score=None)

    def is_optimal(self, greedy: Flags) -> bool:
        """The same answer as `standing` gives, but sooner for most policies that are not.

        It walks out from the start, breadth first, and stops at the first wrong action.
        """
        solution = self.solution
        if solution is None or self.problem:
            return False
        for state in islice(self._states_reached(greedy, solution.world), MOST_TO_WALK):
            is_taken = greedy[self.seen_as.item(state)].tolist()
            if any(compress(solution.is_wrong[state].tolist(), is_taken)):
                return False
        return bool(self.standing(greedy).optimal)

    # Judging a run

    def verdict(self, run: Run) -> Verdict:
        return self.verdict_on([*run.snapshots, run.snapshot()], reason_for_doubt(run))

    def verdict_on(self, snapshots: Sequence[PolicySnapshot], doubt: str = "") -> Verdict:
        """Judge the last of a run's snapshots. The others tell how long it has been optimal.

        With a `doubt`, a good policy may be only luck, and so is not called learned.
        """
        greedy = snapshots[-1].greedy(self.world.shape)
        standing = self.standing(greedy)
        doubt = doubt if standing.is_learned else ""
        if doubt:
            standing = replace(standing, is_learned=False)
        return Verdict(
            **vars(standing),
            world=self.world,
            optimal_by=self.optimal_by(snapshots) if standing.optimal else None,
            only_on=self._few_states_known(greedy) if standing.is_learned else None,
            best=self.best,
            best_ending=self.route_ending,
            route=self._route_of(self.world, greedy),
            best_route=self.best_route,
            problem=self.problem,
            random_value=lambda: self.random_value,
            doubt=doubt,
        )

    def optimal_by(self, snapshots: Sequence[PolicySnapshot]) -> int | None:
        """The episode of the first snapshot from which every one has been optimal.

        It goes back from the latest. Each policy is read as one long binary number, with a bit for
        each entry, so `a ^ b` has a 1 wherever two policies differ.
        """
        since = None
        optimal = None  # the last policy that was found to be optimal
        reached = 0  # has a 1 for each entry of the states that this policy gets to
        for snapshot in reversed(snapshots):
            policy = int.from_bytes(snapshot.bits)
            # A policy that differs from an optimal one only where that never goes is optimal too.
            if optimal is None or (policy ^ optimal) & reached:
                if not self._is_optimal_by_bits(snapshot.bits):
                    break
                optimal = policy
                reached = int.from_bytes(self._entries_reached(snapshot.bits))
            since = snapshot.episode
        return since

    def _entries_reached(self, bits: bytes) -> bytes:
        assert self.solution
        is_reached = np.zeros(self.world.shape, bool)
        is_reached[self._rows_reached(self._unpack(bits), self.solution)] = True
        return np.packbits(is_reached).tobytes()

    def _few_states_known(self, greedy: Flags) -> int | None:
        """How many states a policy reaches, if its table is blank in most of those that matter.

        A state matters if some policy can get to it, and it has a wrong action.
        """
        assert self.solution
        allowed = self.world.allowed
        is_blank = (greedy == allowed).all(axis=1)
        has_wrong_action = (self.for_own_states(self.solution.is_wrong) & allowed).any(axis=1)
        matters = self.reachable & has_wrong_action
        if 2 * (is_blank & matters).sum() <= matters.sum():
            return None
        reached = self.solution.model.chain(greedy[self.seen_as]).states
        return len(np.unique(self.seen_as[reached]))


def _reachable_states(world: World) -> Flags:
    """Per state: can the robot ever stand there, in an episode that begins at a start?"""
    goes_on = ~world.ends
    sources = world.from_states()[goes_on]
    targets = world.next_state[goes_on]
    states = len(world.states)
    links = sparse.csr_array((np.ones(len(sources)), (sources, targets)), shape=(states, states))
    return np.asarray(np.isfinite(steps_from(world.starts, links)))


def _highest_goal_chance(solution: Solution) -> float:
    """About the best chance of a goal that any policy has: its value, if only a goal paid 1."""
    world = solution.world
    only_goal_pays = replace(world, reward=(world.move_kind == MoveKind.GOAL).astype(float))
    return solve(only_goal_pays, gamma=0.9999, cancel=solution.model.cancel).start_value
