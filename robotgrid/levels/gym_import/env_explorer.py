"""Walking an environment to the states where something is still to be seen.

Random steps almost never reach the far end of a maze, so a walk steers there, by planning on a
model: the environment's own table, or one counted from the steps so far.
"""

import random
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from robotgrid.levels.gym_import.env_stepper import EnvStep, Stepper
from robotgrid.mdp.world import Floats

Entry = tuple[int, int]  # a state and an action

RESET = -1  # in a plan: it is quicker to begin a new episode
ARRIVED = -2  # in a plan: this is one of the states that it leads to
DISCOUNT = 0.98  # makes a plan prefer the quicker of two ways
OUTCOMES_A_STEP = 2000  # a plan can weigh about this many in the time that one real step takes
PLANNING_SWEEPS = 500
RANDOM_STEPS = 2000
START_SAMPLES = 2000
LONGEST_EPISODE = 10_000  # how far to go in search of a time limit that is not declared


class GymOutcome(NamedTuple):
    """One item of Gymnasium's `P[state][action]`."""

    chance: float
    next_state: int
    reward: float
    ends: bool


Table = dict[Entry, list[GymOutcome]]


class PlanningArrays:
    """Where each action may lead, as arrays to plan on.

    It has value iterations of its own, because a walk plans many times on thousands of states. The
    planners in `learning/planning/` are too slow for that without the arrays in `solving/`, which
    this package cannot import.
    """

    def __init__(
        self, shape: tuple[int, int], rows: Iterable[tuple[int, int, float, int, bool]]
    ) -> None:
        """A row is a state, an action, a chance, the next state, and whether the episode ends."""
        state, action, chance, next_state, ends = np.array(list(rows), float).reshape(-1, 5).T
        states, actions = shape
        self.state_count = states
        self.action_count = actions
        self.size = len(chance) + states * actions  # the work of one sweep
        self._entry = (action * states + state).astype(int)
        self._chance = chance
        self._next = np.where(ends, states, next_state).astype(int)  # one past the last state

    def ahead(self, values: Floats, after_end: float) -> Floats:
        """Per action and state: the mean value of the state that follows."""
        weighted = self._chance * np.append(values, after_end)[self._next]
        totals = np.bincount(self._entry, weighted, self.state_count * self.action_count)
        return np.asarray(totals, float).reshape(self.action_count, self.state_count)

    def route_to(
        self, targets: Collection[int], starts: Mapping[int, float], here: int
    ) -> tuple[list[int], int]:
        """Per state, the move that leads soonest to a target. Also, the sweeps that this took.

        This is value iteration, where reaching a target pays 1 and nothing else pays.
        """
        is_target = np.zeros(self.state_count, bool)
        is_target[list(targets)] = True
        start_states = np.array(list(starts))
        start_chances = np.array(list(starts.values()))
        values = is_target.astype(float)
        sweeps = 0
        last_sweep = self.state_count
        while sweeps < last_sweep:
            sweeps += 1
            after_reset = float(start_chances @ values[start_states])
            ahead = self.ahead(values, DISCOUNT * after_reset)
            best = ahead.max(axis=0)
            values = np.where(is_target, 1.0, DISCOUNT * np.maximum(best, after_reset))
            if values[here] > 0:  # a way is known, and some more sweeps will find a safer one
                last_sweep = min(last_sweep, 3 * sweeps + 20)
        moves = np.where(after_reset > best, RESET, ahead.argmax(axis=0))
        return np.where(is_target | (values == 0), ARRIVED, moves).tolist(), sweeps

    def best_actions(self, rewards: Floats, gamma: float) -> list[int]:
        """Per state: a good action, by value iteration. `rewards` is by action and state."""
        values = np.zeros(self.state_count)
        for _ in range(PLANNING_SWEEPS):
            q = rewards + gamma * self.ahead(values, 0.0)
            values = q.max(axis=0)
        actions: list[int] = q.argmax(axis=0).tolist()
        return actions

    def safest_actions(self) -> list[int]:
        """Per state: the action that is likeliest to keep the episode going."""
        every_step_pays_one = np.ones((self.action_count, self.state_count))
        return self.best_actions(every_step_pays_one, gamma=1.0)


class EnvExplorer(ABC):
    """Steps an environment until nothing in `wanted` is left to try. It notes starts and cuts."""

    def __init__(self, stepper: Stepper) -> None:
        self.stepper = stepper
        self.state_count = stepper.numbering.states
        self.action_count = stepper.numbering.actions
        self.shape = (self.state_count, self.action_count)
        self.rng = random.Random(0)
        self.wanted: dict[int, list[int]] = {}  # by state, the actions still to try there
        self.tries = Counter[Entry]()
        self.steps = 0  # a reset counts as one too
        self.length = 0  # of the episode under way
        self.longest = 0
        self.cuts = Counter[int]()  # the lengths at which the environment truncated an episode
        self.state = stepper.reset(seed=0)
        self.starts = Counter([self.state])

    @abstractmethod
    def note(self, entry: Entry, result: EnvStep) -> None:
        """Take in one step, and keep `wanted` up to date."""

    @abstractmethod
    def model(self) -> PlanningArrays:
        """What to plan on."""

    def reset(self) -> None:
        self.state = self.stepper.reset()
        self.starts[self.state] += 1
        self.steps += 1
        self.length = 0

    def step(self, action: int) -> EnvStep:
        """Take one step, and reset if the episode is then over."""
        entry = self.state, action
        result = self.stepper.step(action)
        self.tries[entry] += 1
        self.steps += 1
        self.length += 1
        self.longest = max(self.longest, self.length)
        self.note(entry, result)
        self.state = result.next_state
        if result.is_cut:
            self.cuts[self.length] += 1
        if result.ends or result.is_cut:
            self.reset()
        return result

    def step_at_random(self) -> None:
        self.step(self.rng.randrange(self.action_count))

    def wander(self) -> float:
        """Begin with some random steps, and return the mean length of their episodes."""
        for _ in range(RANDOM_STEPS):
            self.step_at_random()
        return RANDOM_STEPS / self.starts.total()

    def stop_wanting(self, entry: Entry) -> None:
        state, action = entry
        if action in self.wanted.get(state, ()):
            self.wanted[state].remove(action)
            if not self.wanted[state]:
                del self.wanted[state]

    def sample_starts(self) -> None:
        while self.starts.total() < START_SAMPLES:
            self.reset()

    def counted_starts(self) -> dict[int, float]:
        total = self.starts.total()
        return {state: count / total for state, count in sorted(self.starts.items())}

    def steer(self, last_step: int) -> None:
        """Try whatever is wanted, until none is left or the count of steps reaches `last_step`."""
        moves = [ARRIVED] * self.state_count
        next_plan = self.steps
        while self.wanted and self.steps < last_step:
            if self.state in self.wanted:
                self.step(self.rng.choice(self.wanted[self.state]))
            elif moves[self.state] == RESET:
                self.reset()
            elif moves[self.state] != ARRIVED:
                self.step(moves[self.state])
            elif self.steps < next_plan:  # so that planning takes no longer than stepping does
                self.step_at_random()
            else:
                model = self.model()
                moves, sweeps = model.route_to(self.wanted, self.counted_starts(), self.state)
                next_plan = self.steps + 1 + sweeps * model.size // OUTCOMES_A_STEP

    def outlast(self) -> None:
        """Keep an episode going, to meet any clock that the environment keeps for itself."""
        actions = self.model().safest_actions()
        self.reset()
        for _ in range(LONGEST_EPISODE):
            self.step(actions[self.state])

    def time_limit(self, declared: int | None) -> int | None:
        """The length at which episodes are cut. What was seen outranks what is declared."""
        if self.cuts and not self.irregular_cuts():
            return self.longest
        return declared if declared and self.longest <= declared else None

    def irregular_cuts(self) -> str:
        """Words for any truncation that is not a time limit, as a table cannot express that."""
        if not self.cuts or min(self.cuts) == self.longest:
            return ""
        return (
            f"it truncated one episode at step {min(self.cuts):,} and let another reach step "
            f"{self.longest:,}, which no time limit explains"
        )
