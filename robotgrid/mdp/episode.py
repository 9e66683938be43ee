"""One episode, a move at a time, for whoever chooses their own actions."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from robotgrid.mdp.reward_noise import standard_normal
from robotgrid.mdp.simulator import simulator_for
from robotgrid.mdp.world import ENDINGS, NO_BONUS, EventSet, MoveKind, World


class Move(NamedTuple):
    """What happened in one step."""

    state: int
    action: int
    next_state: int
    reward: float
    kind: MoveKind
    actual_action: int  # the action that took effect: not the chosen one after a slip
    cut_off: bool  # the step cap ended the episode, not the world
    length: int  # steps so far in this episode, this one included
    score: float  # the sum of this episode's rewards so far
    events: EventSet = ()

    @property
    def ended(self) -> bool:
        return self.kind in ENDINGS

    @property
    def is_last(self) -> bool:
        return self.ended or self.cut_off


def took_bonus(world: World, outcome: int, kind: int) -> bool:
    """Did a step that had this outcome and was of this kind take a bonus from the map?"""
    return kind == MoveKind.LIGHTNING and world.bonus.item(outcome) != NO_BONUS


def remembered_states(world: World, with_memory: World, moves: Iterable[Move]) -> Iterator[int]:
    """Before each of an episode's moves in `world`: the state that also says what is gone."""
    gone: set[int] = set()
    for move in moves:
        used = world.used_places(move.state) | gone
        yield with_memory.state_at(world.place_of(move.state), used)
        if move.kind == MoveKind.LIGHTNING:
            gone.add(world.place_of(move.next_state))


class Episode:
    # The generator's type is quoted, as loading numpy.random would delay the first frame.
    def __init__(
        self, world: World, max_steps: int, rng: "np.random.Generator", with_noise: bool = True
    ) -> None:
        self.world = world
        self.max_steps = max_steps
        self.rng = rng
        self._simulator = simulator_for(world, with_noise=False)
        self._reward_noise = world.reward_noise if with_noise else 0.0
        self.state = self._simulator.start(rng.random(), 0)
        self.length = 0
        self.score = 0.0
        self.score_without_noise = 0.0
        self.gone: frozenset[int] = frozenset()  # the places whose bonuses have been taken

    def step(self, action: int) -> Move:
        """Take an action, which must be one of those allowed here."""
        world = self.world
        state = self.state
        if not world.allowed.item(state, action):
            raise ValueError(f"{world.actions[action]} cannot be chosen in {world.states[state]}")
        luck = self.rng.random()
        outcome, self.state, reward, kind, ended = self._simulator.step(state, action, luck)
        self.length += 1
        self.score_without_noise += reward
        if self._reward_noise:
            reward += self._reward_noise * float(standard_normal(luck))
        self.score += reward
        has_bonus = took_bonus(world, outcome, kind)
        if has_bonus:
            self.gone |= {world.place_of(self.state)}
        return Move(
            state=state,
            action=action,
            next_state=self.state,
            reward=reward,
            kind=MoveKind(kind),
            actual_action=world.actual_action.item(outcome),
            cut_off=not ended and (self.length >= self.max_steps or kind == MoveKind.TRUNCATED),
            length=self.length,
            score=self.score,
            events=world.events_of(outcome, has_bonus),
        )
