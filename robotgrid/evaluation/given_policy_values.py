"""What any policy is worth, exactly (Sutton and Barto, section 3.5)."""

from functools import cached_property

import numpy as np

from robotgrid.evaluation.policy_measure import PolicyMeasure, PolicyMeasurer, finite_or_none
from robotgrid.mdp.world import Floats, World
from robotgrid.settings import Settings
from robotgrid.solving.divergence_reasons import endless_reason
from robotgrid.solving.sparse_model import SparseModel


class GivenPolicy:
    """`chances` is by the states and actions of `world`, which must have no bonuses."""

    def __init__(self, world: World, settings: Settings, chances: Floats) -> None:
        self.world = world
        self._max_steps = settings.max_steps
        self._chances = chances
        self._model = SparseModel(world, settings.gamma)
        self._totals = self._model.evaluate(chances, settings.gamma)
        # The model leaves a constant out of every value, for accuracy. It is added back below.
        self._above_baseline = np.where(self._totals.is_accurate, self._totals.total, np.nan)
        # Infinite where a loop gains or loses for ever, and NaN where there is no telling.
        self.values = np.where(world.can_act, self._above_baseline + self._model.baseline, 0)
        with np.errstate(invalid="ignore"):
            at_start = float(self.values[world.starts] @ world.start_probability)
        self.start_value = finite_or_none(at_start)

    @cached_property
    def q(self) -> Floats:
        """What each action is worth, if the policy is followed after it."""
        model = self._model
        with np.errstate(invalid="ignore"):
            return model.backup(self._above_baseline, model.gamma) + model.baseline

    @cached_property
    def measure(self) -> PolicyMeasure:
        """How well it does within max-steps."""
        chain = self._model.chain(self._chances)
        measurer = PolicyMeasurer(self._model, self._max_steps, self.world.has_goal)
        value = np.nan if self.start_value is None else self.start_value
        return measurer.measure(chain, value, is_guess=np.zeros(len(chain.states), bool))

    @property
    def problem(self) -> str:
        """Why some values are not numbers, or "" if all are."""
        if np.isfinite(self.values).all():
            return ""
        reason = endless_reason(self.world, self._totals.total, "the policy")
        if not reason and self._totals.is_accurate.all():
            reason = "the policy can go round a loop whose total never settles"
        if not reason:
            reason = "the policy takes so many steps that rounding swamps their total"
        return f"Some states have no finite value: {reason}. Use a lower gamma."
