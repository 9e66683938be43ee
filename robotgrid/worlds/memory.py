"""Making "which lightning is gone" part of the state.

State `gone * places + place` is the robot at `place` with the bonuses in the bit mask `gone`
already taken. The result has no bonuses left to track: it is a plain Markov decision process.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from robotgrid.errors import InputError
from robotgrid.worlds.rules import NO_BONUS
from robotgrid.worlds.world import Event, World, offsets

MOST_STATES = 2_000_000


class TooManyStatesError(InputError):
    """Remembering every bonus would take more states than fit."""


class MemoryLabels(Sequence[str]):
    """Labels such as "2,3 L101" (first and third bonus gone), made only when asked for."""

    def __init__(self, places: Sequence[str], bonuses: int) -> None:
        self.places, self.bonuses = places, bonuses

    def __len__(self) -> int:
        return len(self.places) << self.bonuses

    def __getitem__(self, state: Any) -> Any:
        gone, place = divmod(range(len(self))[state], len(self.places))
        bits = f"{gone:0{self.bonuses}b}"[::-1]
        return f"{self.places[place]} L{bits}" if gone else self.places[place]


def with_memory(world: World) -> World:
    places, bonuses = len(world.states), len(world.bonus_reward)
    if bonuses == 0:
        return world
    if places << bonuses > MOST_STATES:
        raise TooManyStatesError(
            f"{places:,} cells with {bonuses:,} lightning make over {MOST_STATES:,} states, "
            "since each lightning doubles them. Use less lightning, or recharge: yes"
        )
    copies = 1 << bonuses
    gone = np.arange(copies, dtype=np.int32)[:, None]
    bit = np.where(world.bonus == NO_BONUS, 0, 1 << world.bonus.clip(0)).astype(np.int32)
    fresh = (bit & ~gone) != 0
    return World(
        states=MemoryLabels(world.states, bonuses),
        actions=world.actions,
        first=offsets(np.tile(np.diff(world.first), copies)),
        next_state=((gone | bit) * places + world.next_state).astype(np.int32).ravel(),
        probability=np.tile(world.probability, copies),
        reward=np.where(fresh, world.bonus_reward[world.bonus], world.reward).ravel(),
        event=np.where(fresh, np.int8(Event.LIGHTNING), world.event).ravel(),
        went=np.tile(world.went, copies),
        bonus=np.full(fresh.size, NO_BONUS, np.int32),
        bonus_reward=np.zeros(0),
        starts=world.starts,
        start_probability=world.start_probability,
    )
