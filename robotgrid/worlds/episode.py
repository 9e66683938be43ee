"""One episode, a move at a time, for whoever chooses their own actions."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from robotgrid.worlds.rules import NEVER
from robotgrid.worlds.world import ENDINGS, Event, World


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
        return self.event in ENDINGS

    @property
    def is_last(self) -> bool:
        return self.ended or self.cut_off


@dataclass
class Episode:
    world: World
    max_steps: int
    rng: "np.random.Generator"  # quoted, as loading numpy.random would delay the first frame

    def __post_init__(self) -> None:
        self.state = self.world.rules.start(self.rng.random())
        self.length = 0
        self.score = 0.0
        self.gone: frozenset[int] = frozenset()

    def step(self, action: int) -> Move:
        world, state = self.world, self.state
        if not world.allowed.item(state, action):
            raise ValueError(f"{world.actions[action]} cannot be chosen in {world.states[state]}")
        taken_in = defaultdict(lambda: NEVER, dict.fromkeys(self.gone, 0))
        outcome, self.state, reward, code = world.rules.step(
            state, action, self.rng.random(), taken_in, 0
        )
        event, self.gone = Event(code), frozenset(taken_in)
        self.length += 1
        self.score += reward
        cut_off = self.length >= self.max_steps and event not in ENDINGS
        went = world.went.item(outcome)
        return Move(
            state, action, self.state, reward, event, went, cut_off, self.length, self.score
        )
