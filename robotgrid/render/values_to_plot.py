"""What a figure shows of a world: its states' values, and perhaps a policy and a route."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from robotgrid.levels.level import Level
from robotgrid.mdp.episode import Move
from robotgrid.mdp.world import Flags, Floats, Ints
from robotgrid.training.greedy_policy import row_best


class WorldValues(NamedTuple):
    """The arrays go by state, and then by action. They may lack all but the first layer."""

    level: Level
    values: Floats  # NaN where nothing is known
    q: Floats | None = None
    best: Flags | None = None  # the actions to mark
    route: Sequence[Move] = ()
    true_values: Floats | None = None  # where `values` are estimates of these
    true_q: Floats | None = None

    @classmethod
    def learned(
        cls, level: Level, q: Floats, visits: Ints, route: Sequence[Move] = ()
    ) -> "WorldValues":
        """A learner's greedy policy and its values, in the states that it has visited."""
        values = np.where((visits > 0).any(axis=1), row_best(q), np.nan)
        best = level.world.allowed & (q == values[:, None])
        return cls(level, values, q, best, route)

    @property
    def has_policy(self) -> bool:
        return self.best is not None and self.level.world.has_choices
