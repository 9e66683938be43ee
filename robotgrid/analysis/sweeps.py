"""Value iteration one sweep at a time, to be watched. It has the model that the robot lacks."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from robotgrid.analysis.model import Model
from robotgrid.learning.run import row_best
from robotgrid.worlds.memory import with_memory
from robotgrid.worlds.world import Floats, World

MOST_BYTES = 100_000_000  # for the sweeps that can be stepped back through


class Sweep(NamedTuple):
    q: Floats
    values: Floats
    change: float  # the most that it moved any value


class Sweeps:
    def __init__(self, world: World, gamma: float) -> None:
        self.model = Model(with_memory(world), gamma)
        self.restart()

    def restart(self) -> None:
        q = np.where(self.model.world.allowed, 0.0, -np.inf)
        most = min(1000, max(3, MOST_BYTES // q.nbytes))
        self.past = deque([Sweep(q, np.zeros(len(q)), math.inf)], maxlen=most)
        self.count = 0

    @property
    def latest(self) -> Sweep:
        return self.past[-1]

    @property
    def has_settled(self) -> bool:
        return self.latest.change <= 1e-9

    def forward(self) -> None:
        """One sweep: the Bellman equation, applied to every entry at once."""
        model, before = self.model, self.latest.values
        q = model.backup(before - model.baseline, model.gamma) + model.baseline
        q = q.round(12)  # or the baseline's rounding would show as 4e-15, and break ties
        values = np.where(model.world.can_act, row_best(q), 0)
        self.past.append(Sweep(q, values, float(abs(values - before).max())))
        self.count += 1

    def back(self) -> None:
        if len(self.past) > 1:
            self.past.pop()
            self.count -= 1
