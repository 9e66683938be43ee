"""The result of `train` with `policy="random"`: a learner's estimate of that policy's values.

The book calls this task prediction (Sutton and Barto, section 6.1).
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from robotgrid.evaluation.random_policy_values import random_policy_values
from robotgrid.formatting import short_number, with_count
from robotgrid.mdp.world import Floats
from robotgrid.render.values_to_plot import WorldValues
from robotgrid.results.result_base import Section
from robotgrid.results.shared_parts import (
    by_state_name,
    values_section,
)
from robotgrid.results.train_result import Training

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class EstimatedValues(Training):
    """`values` are the learner's estimates, and `error` is how far off they are."""

    @property
    def values(self) -> Floats:
        world = self.level.world
        return random_policy_values(world, self.run.q[world.before_any_lightning])

    @property
    def _true_values(self) -> Floats:
        world = self.level.world
        return random_policy_values(world, self._judge.target("random")[world.before_any_lightning])

    @property
    def error(self) -> float:
        """The root mean square gap to the true values, over the states that have actions."""
        world = self.level.world
        gaps = self.values - self._true_values
        can_act = world.can_act[world.before_any_lightning]
        return float(np.sqrt((gaps[can_act] ** 2).mean()))

    def _verdict_fields(self) -> dict[str, Any]:
        return {"values": by_state_name(self.level, self.values), "error": self.error}

    def plot(self) -> "Figure":
        from robotgrid.render.figures.value_figures import values_figure

        shown = WorldValues(self.level, self.values, true_values=self._true_values)
        how = f"{self._how_trained} · {with_count(self.episodes, 'episode')}"
        return values_figure(shown, "the random policy's estimated values", how)

    def _drawing_and_verdict(self) -> tuple[Section, Section]:
        error = short_number(self.error, 3)
        verdict = f"Its estimate of the random policy's values has an RMS error of {error}."
        return values_section(self.level, self.values), [verdict]
