"""A run: one learner on one level. The screen, the judge and the reports see only this."""

import random
from abc import ABC, abstractmethod
from collections.abc import Collection
from functools import reduce
from typing import NamedTuple

import numpy as np

from robotgrid.learning.history import History
from robotgrid.learning.steps import Step
from robotgrid.learning.tables import Progress
from robotgrid.settings import Settings
from robotgrid.worlds.level import Level
from robotgrid.worlds.world import Event, Flags, Floats, Ints

FOREVER = 2**62
FEW_ENTRIES = 3000


def fresh_seed() -> int:
    return random.SystemRandom().randrange(10_000)  # short enough to read, and type again


def row_best(q: Floats) -> Floats:
    """The largest value in each row. Far quicker than q.max(axis=1) on narrow rows."""
    best: Floats = reduce(np.maximum, q.T)
    return best


class Snapshot(NamedTuple):
    """The greedy policy after some episode: one bit per state and action."""

    episode: int
    bits: bytes

    def greedy(self, shape: tuple[int, int]) -> Flags:
        bits = np.unpackbits(np.frombuffer(self.bits, np.uint8), count=shape[0] * shape[1])
        return bits.reshape(shape).view(np.bool_)


class Conduct(NamedTuple):
    randomness: float  # 0 if it always takes a best action, and 1 if no oftener than chance would
    strayed: float = 0  # the share of its latest steps that took some other action
    misses: int = 0  # episodes since it last reached a goal, if its exploring may not explain that


class Run(ABC):
    def __init__(self, level: Level, seed: int, most_points: int | None = None) -> None:
        self.level, self.world, self.seed = level, level.world, seed
        self.settings: Settings = level.settings
        self.at = Progress(epsilon=level.settings.epsilon)
        self.planned_steps: int | None = None  # set by `train --steps`, so a resumed run finishes
        self.history = History(most_points)
        self.files: dict[str, int] = {}  # what it was opened from or saved as: digest → steps
        # Judging a policy costs far more than a step, so it is only noted, on a thinning schedule.
        self.snapshots: list[Snapshot] = []
        self.past_tables: dict[int, Floats] = {}  # by episode, for a small world with no map

    @property
    @abstractmethod
    def q(self) -> Floats:
        """States by actions, with minus infinity where an action is not allowed."""

    @property
    @abstractmethod
    def visits(self) -> Ints:
        """States by actions: how often each was really tried."""

    @property
    @abstractmethod
    def upcoming_state(self) -> int:
        """Where the next step will be taken from, even if its episode has not begun."""

    @abstractmethod
    def conduct(self) -> Conduct:
        """How it has lately behaved, whatever its table says."""

    @abstractmethod
    def recent(self, most: int) -> list[Step]:
        """The latest traced steps, oldest first."""

    @abstractmethod
    def gone(self, episode: int) -> frozenset[int]:
        """The bonuses taken in the episode under way, or in the one that just ended."""

    @abstractmethod
    def _work(self, steps: int, episodes: int, trace_from: int, stop_on: Collection[Event]) -> bool:
        """Go on, no further than these totals. Return whether an event stopped it."""

    def advance(
        self,
        steps: int = FOREVER,
        episodes: int = FOREVER,
        *,
        trace: int = 0,
        stop_on: Collection[Event] = (),
    ) -> bool:
        """Learn for this many more steps or episodes, tracing the last `trace` steps.

        Return whether it stopped early, on one of the events.
        """
        last_step, last_episode = self.at.steps + steps, self.at.episodes + episodes
        trace_from = 0 if stop_on else last_step - trace
        stopped = False
        while self.at.steps < last_step and self.at.episodes < last_episode and not stopped:
            due = self.next_snapshot
            stopped = self._work(last_step, min(last_episode, due), trace_from, stop_on)
            if self.at.episodes == due:
                self.snapshots.append(self.snapshot())
                if not self.level.grid and self.q.size <= FEW_ENTRIES:
                    self.past_tables[due] = self.q.copy()
        return stopped

    def relabel(self, level: Level) -> None:
        """Go on in the same world, as another text describes it."""
        self.level = level

    @property
    def tuned_level(self) -> Level:
        """The level, with the learning settings that the run has now."""
        now, before = self.settings.group("learning"), self.level.settings.group("learning")
        changes = {name: value for name, value in now.items() if value != before[name]}
        if "alpha" in changes:
            changes["alpha-decay"] = now["alpha-decay"]
        return self.level.changed(changes)

    @property
    def brief_stride(self) -> int:
        """Steps that take a few milliseconds, even interpreted."""
        return max(1, 2000 // (1 + self.settings.planning))

    @property
    def next_snapshot(self) -> int:
        """After every episode at first, and then after each eighth more."""
        noted = self.snapshots[-1].episode if self.snapshots else 0
        return noted + 1 + noted // 8

    @abstractmethod
    def frozen(self) -> "Run":
        """A copy of the table and the curves as they are now."""

    def greedy(self) -> Flags:
        """States by actions: is this one of the state's best?"""
        q = self.q
        is_best: Flags = q == row_best(q)[:, None]
        return is_best & self.world.allowed

    def snapshot(self) -> Snapshot:
        bits = np.packbits(self.greedy()).tobytes()
        if self.snapshots and self.snapshots[-1].bits == bits:
            bits = self.snapshots[-1].bits  # share the memory
        return Snapshot(self.at.episodes + (self.at.length > 0), bits)
