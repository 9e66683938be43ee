"""The one rule for a step of the world. Learners, agents and players all move by it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from robotgrid.worlds.world import World

NO_BONUS = NEVER = -1
LIGHTNING = 2  # as in `Event`, which cannot be compiled


class Rules:
    """A World's arrays, in whichever form is quickest to read."""

    def __init__(self, world: "World", form: Callable[[Any], Any]) -> None:
        self.actions, self.is_random = len(world.actions), world.is_random
        self.has_bonuses = len(world.bonus_reward) > 0
        self.first = form(world.first.astype(np.uint32))
        limits = np.append(_limits(world.probability, world.first), [2.0, 2.0])
        firsts = world.first[:-1] if world.is_random else world.first[:1]
        self.limit, self.first_limit = form(limits), form(limits[firsts])
        self.second_limit = form(np.maximum(limits[firsts], limits[firsts + 1]))
        self.next_state = form(world.next_state.astype(np.uint32))
        self.reward, self.event = form(world.reward), form(world.event.astype(np.uint8))
        self.bonus, self.bonus_reward = form(world.bonus), form(world.bonus_reward)
        self.starts, self.start_count = form(world.starts.astype(np.uint32)), len(world.starts)
        self.start_limit = form(_limits(world.start_probability, np.array([0, len(world.starts)])))

    def start(self, luck: float) -> int:
        """`luck` is a random number from 0 up to 1."""
        low, high = 0, self.start_count - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if luck >= self.start_limit[middle] else (low, middle)
        state: int = self.starts[low]
        return state

    def step(
        self, state: int, action: int, luck: float, taken_in: Any, episode: int
    ) -> tuple[int, int, float, int]:
        """Return the outcome, and its next state, reward and event.

        `taken_in` holds the last episode in which each bonus was taken.
        """
        entry = state * self.actions + action
        outcome = self.first[entry]
        if self.is_random:
            # Most entries have up to three outcomes. Adding is quicker than guessing a branch.
            outcome += (luck >= self.first_limit[entry]) + (luck >= self.second_limit[entry])
            while luck >= self.limit[outcome]:
                outcome += 1
        if self.has_bonuses:
            bonus = self.bonus[outcome]
            if bonus != NO_BONUS and taken_in[bonus] != episode:
                taken_in[bonus] = episode
                return outcome, self.next_state[outcome], self.bonus_reward[bonus], LIGHTNING
        return outcome, self.next_state[outcome], self.reward[outcome], self.event[outcome]


def _limits(probability: np.ndarray, first: np.ndarray) -> np.ndarray:
    """Per outcome: luck at or above this passes on to the next. The last of a set stops all."""
    # Whole numbers add up without rounding, however many outcomes the world has.
    running = np.cumsum(np.rint(probability * 2**32).astype(np.int64))
    running -= np.repeat(np.append(0, running)[first[:-1]], np.diff(first))
    limits: np.ndarray = running / 2**32
    limits[first[1:][np.diff(first) > 0] - 1] = 2.0
    return limits
