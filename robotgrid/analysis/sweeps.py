"""Value iteration one sweep at a time, to be watched. It has the model that the robot lacks."""

from collections import deque

import numpy as np

from robotgrid.learning.run import row_best
from robotgrid.worlds.memory import with_memory
from robotgrid.worlds.world import Floats, World

MOST_BYTES = 100_000_000  # for the sweeps that can be stepped back through


class Sweeps:
    def __init__(self, world: World, gamma: float) -> None:
        self.world, self.gamma = with_memory(world), gamma
        self.entries = self.world.entries()
        self.restart()

    def restart(self) -> None:
        self.count = 0
        first = np.where(self.world.allowed, 0.0, -np.inf)
        most = min(1000, max(3, MOST_BYTES // first.nbytes))
        self.tables: deque[Floats] = deque([first], maxlen=most)

    @property
    def q(self) -> Floats:
        return self.tables[-1]

    def values(self, back: int = 0) -> Floats:
        q = self.tables[max(-len(self.tables), -1 - back)]
        return np.where(self.world.allowed.any(axis=1), row_best(q), 0)

    @property
    def change(self) -> float:
        """The most that the last sweep moved any value."""
        return float(abs(self.values() - self.values(back=1)).max())

    @property
    def has_settled(self) -> bool:
        return self.count > 0 and self.change <= 1e-9

    def forward(self) -> None:
        """One sweep: the Bellman equation, applied to every entry at once."""
        world = self.world
        future = np.where(world.ends, 0, self.values()[world.next_state])
        returns = world.probability * (world.reward + self.gamma * future)
        q = np.bincount(self.entries, returns, world.allowed.size).reshape(world.shape)
        self.tables.append(np.where(world.allowed, q, -np.inf))
        self.count += 1

    def back(self) -> None:
        if len(self.tables) > 2 or self.count == 1:
            self.tables.pop()
            self.count -= 1
