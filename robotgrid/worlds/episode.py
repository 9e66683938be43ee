"""One episode, a move at a time, for whoever chooses their own actions."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from robotgrid.worlds.chance import roll_outcome
from robotgrid.worlds.world import DIE, NO_BONUS, Event, World


class Move(NamedTuple):
    """What happened in one step."""

    state: int
    action: int
    next_state: int
    reward: float
    event: Event
    went: int
    cut_off: bool  # the step cap ended the episode, not the world
    length: int  # steps so far in this episode, this one included
    score: float

    @property
    def ended(self) -> bool:
        return self.event >= Event.MINE

    @property
    def is_last(self) -> bool:
        return self.ended or self.cut_off


@dataclass
class Episode:
    world: World
    max_steps: int
    rng: "np.random.Generator"  # quoted, as loading numpy.random would delay the first frame

    def __post_init__(self) -> None:
        world = self.world
        start = roll_outcome(world.start_threshold.data, 0, len(world.starts), self._roll())
        self.state = int(world.starts[start])
        self.length = 0
        self.score = 0.0
        self.gone: frozenset[int] = frozenset()

    def _roll(self) -> int:
        return int(self.rng.random() * DIE)

    def step(self, action: int) -> Move:
        world, state = self.world, self.state
        entry = state * len(world.actions) + action
        first, stop = world.first.item(entry), world.first.item(entry + 1)
        if first == stop:
            raise ValueError(f"{world.actions[action]} cannot be chosen in {world.states[state]}")
        outcome = roll_outcome(world.threshold.data, first, stop, self._roll())
        reward, event = world.reward.item(outcome), Event(world.event.item(outcome))
        bonus = world.bonus.item(outcome)
        if bonus != NO_BONUS and bonus not in self.gone:
            self.gone |= {bonus}
            reward, event = world.bonus_reward.item(bonus), Event.LIGHTNING
        self.state = world.next_state.item(outcome)
        self.length += 1
        self.score += reward
        cut_off = self.length >= self.max_steps and event < Event.MINE
        went = world.went.item(outcome)
        return Move(
            state, action, self.state, reward, event, went, cut_off, self.length, self.score
        )
