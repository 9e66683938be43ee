"""Judging a greedy policy against the answer key."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from threading import Event as Signal

import numpy as np

from robotgrid.analysis.routes import Fate, Route, follow
from robotgrid.analysis.solver import TOLERANCE, Solution, solve
from robotgrid.analysis.verdict import Verdict
from robotgrid.learning.run import Run, Snapshot
from robotgrid.text import short
from robotgrid.worlds.memory import TooManyStatesError
from robotgrid.worlds.world import Flags, World

GLANCE = 400  # states to look through for a plain mistake, before doing any algebra


class Judge:
    """Solves a world when made, which can take a while, and then judges any number of policies."""

    def __init__(self, world: World, gamma: float, cancel: Signal | None = None) -> None:
        self.world, self.gamma = world, gamma
        self.solution: Solution | None = None
        self.best_route: Route | None = None
        self.problem = ""  # why no policy can be called optimal or not
        self._known: dict[tuple[int, ...], bool] = {}
        self._was_optimal = lru_cache(maxsize=256)(self._judge_bits)
        try:
            self.solution = key = solve(world, gamma, cancel)
        except TooManyStatesError as error:
            self.problem = f"There is no answer key: {error}."
            return
        route = None if world.is_random else follow(key.world, key.chosen)
        passed = [move.state for move in route.moves] if route else world.starts
        if key.start_value == math.inf:
            self.problem = "The value is unbounded: a loop pays for ever. Use a gamma below 1."
        elif not math.isfinite(key.start_value):
            self.problem = "The total reward never settles to a number. Use a gamma below 1."
        elif key.too_faint[passed].any():
            self.problem = (
                f"At gamma {short(gamma, 6)} the far rewards fade below rounding, so the best "
                "route cannot be told from others. Use a gamma nearer 1."
            )
        else:
            self.best_route = route

    @property
    def optimal_value(self) -> float | None:
        return _finite(self.solution.start_value) if self.solution else None

    @cached_property
    def random_value(self) -> float | None:
        """The value of choosing every action at random."""
        return self.assess(self.world.allowed)[0]

    def assess(self, greedy: Flags) -> tuple[float | None, bool | None]:
        """Return a policy's exact value from the start, and whether that is optimal."""
        key = self.solution
        if key is None:
            return None, None
        chosen = np.tile(greedy, (len(key.world.states) // len(greedy), 1))
        above, stakes, reached = key.model.start_value(chosen)
        value = _finite(above + key.model.baseline)
        if self.problem or value is None:
            return value, None if self.problem else False
        allowance = TOLERANCE * abs(key.start_value) + 1e-12 * stakes + 2 * key.error
        # A wrong turn far along a route hardly changes the start's value, but is still wrong.
        strays = not self.world.is_random and (chosen[reached] & key.is_wrong[reached]).any()
        return value, bool(key.start_above - above <= allowance and not strays)

    def is_optimal(self, greedy: Flags) -> bool:
        """The same answer as `assess`, but most policies are settled by a glance."""
        key = self.solution
        if key is None or self.problem:
            return False
        world, width = key.world, len(self.world.actions)
        allowance = 2 * TOLERANCE * abs(key.start_value) + 1e-9 * key.stakes[world.starts].max()
        # Each state's weight is the discounted chance of one way there: never more than the truth.
        queue = list(zip(world.starts.tolist(), world.start_probability.tolist(), strict=True))
        seen, used = set(world.starts.tolist()), list[int]()
        for state, weight in queue:
            if len(used) > GLANCE:
                return bool(self.assess(greedy)[1])
            actions = [a for a, on in enumerate(greedy[state % len(greedy)].tolist()) if on]
            for entry in (state * width + action for action in actions):
                used.append(entry)
                loss = weight / len(actions) * key.loss.item(entry)
                if key.is_wrong.item(entry) and (loss > allowance or not world.is_random):
                    return False
                for outcome in range(world.first.item(entry), world.first.item(entry + 1)):
                    after = world.next_state.item(outcome)
                    if after not in seen and not world.ends.item(outcome):
                        seen.add(after)
                        chance = world.probability.item(outcome) / len(actions)
                        queue.append((after, weight * chance * self.gamma))
        if tuple(used) not in self._known:
            if len(self._known) > 1000:
                self._known.clear()
            self._known[tuple(used)] = bool(self.assess(greedy)[1])
        return self._known[tuple(used)]

    def _judge_bits(self, bits: bytes) -> bool:
        return self.is_optimal(Snapshot(0, bits).greedy(self.world.shape))

    def optimal_by(self, snapshots: Sequence[Snapshot]) -> int | None:
        """The first snapshot's episode from which every later one has been optimal."""
        since = None
        for snapshot in reversed(snapshots):
            if not self._was_optimal(snapshot.bits):
                break
            since = snapshot.episode
        return since

    def verdict_on(self, snapshots: Sequence[Snapshot]) -> Verdict:
        """Judge the last of a run's snapshots."""
        greedy = snapshots[-1].greedy(self.world.shape)
        value, optimal = self.assess(greedy)
        route = None if self.world.is_random else follow(self.world, greedy)
        if not self.solution and route and route.fate is not Fate.LOOP and route.undecided is None:
            value = route.value(self.gamma)
        return Verdict(
            world=self.world,
            optimal=optimal,
            optimal_by=self.optimal_by(snapshots) if optimal else None,
            greedy_value=value,
            optimal_value=self.optimal_value,
            share=1.0 if optimal else self.share(value) if self.world.is_random else None,
            is_close=self._is_close(value),
            route=route,
            best_route=self.best_route,
            problem=self.problem,
        )

    def verdict(self, run: Run) -> Verdict:
        return self.verdict_on([*run.snapshots, run.snapshot()])

    def largest_errors(self, run: Run) -> dict[int, float]:
        """By episode, the largest gap between a small table and Q*, ending with the present."""
        if self.solution is None or self.problem or not run.past_tables:
            return {}
        tables, allowed = run.past_tables | {run.at.episodes: run.q}, self.world.allowed
        gaps = abs(np.array(list(tables.values()))[:, allowed] - self.solution.q[allowed])
        return dict(zip(tables, gaps.max(axis=1).tolist(), strict=True))

    def _is_close(self, value: float | None) -> bool:
        if self.solution is None or value is None:
            return False
        stakes = float(self.solution.stakes[self.world.starts] @ self.world.start_probability)
        return not stakes or self.solution.start_value - value <= 0.2 * stakes

    def share(self, value: float | None) -> float | None:
        """How far a value is along the way from a random policy's (0) to the optimum (1)."""
        best, worst = self.optimal_value, None if self.problem else self.random_value
        if value is None or best is None or worst is None:
            return None
        return min(1.0, (value - worst) / (best - worst)) if best > worst else 1.0


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
