"""An environment with no trustworthy table, stepped for real. It has no solution."""

from collections import Counter
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from robotgrid.levels.gym_import.env_stepper import Stepper
from robotgrid.levels.gym_import.sampled_table import TableSampler
from robotgrid.levels.parsing.table_world import are_goals
from robotgrid.mdp.reward_noise import standard_normal
from robotgrid.mdp.simulator import Simulator, StepResult
from robotgrid.mdp.world import MoveKind, World

Ending = tuple[int, float]  # the last state of an episode, and its last reward


class LiveSimulator(Simulator):
    is_random = True
    start_count = 2  # so that the driver draws a seed for every reset

    def __init__(self, stepper: Stepper, reward_noise: float) -> None:
        self.stepper = stepper
        self.reward_noise = reward_noise

    def start(self, luck: float, episode: int) -> int:
        return self.stepper.reset(seed=int(luck * 2**31))

    def step(self, state: int, action: int, luck: float) -> StepResult:
        """Every ending is a GOAL here. `LiveWorld.goals_among` tells the good from the bad."""
        result = self.stepper.step(action)
        move_kind = MoveKind.MOVE
        if result.ends:
            move_kind = MoveKind.GOAL
        elif result.is_cut:
            move_kind = MoveKind.TRUNCATED
        reward = result.reward
        if self.reward_noise:
            reward += self.reward_noise * float(standard_normal(luck))
        return 0, result.next_state, reward, move_kind, result.ends


@dataclass(frozen=True, eq=False, kw_only=True)
class LiveWorld(World):
    """Its arrays only give it a shape."""

    stepper: Stepper
    time_limit: int | None  # the environment's own, as far as is known
    is_goal: dict[int, bool]  # by the state that an episode ends in, where the environment says

    @classmethod
    def shaped_like(cls, world: World, **own: Any) -> "LiveWorld":
        parts: dict[str, Any] = {field.name: getattr(world, field.name) for field in fields(World)}
        return cls(**(parts | own))

    def live_simulator(self, is_noisy: bool) -> Simulator:
        return LiveSimulator(self.stepper, self.reward_noise if is_noisy else 0.0)

    @cached_property
    def survey(self) -> TableSampler:
        """It may take seconds, so it waits until something needs it."""
        with self.stepper.unwatched():
            survey = TableSampler(self.stepper)
            survey.run()
        return survey

    def goals_among(self, endings: Counter[Ending]) -> int | None:
        """How many of these endings are goals, by the rule for tables. None if nobody can tell."""
        if self.is_goal and all(state in self.is_goal for state, _ in endings):
            return sum(count for (state, _), count in endings.items() if self.is_goal[state])
        known = list(endings)
        if not any(reward > 0 for _, reward in known):
            # An ending that does not pay is a goal only if no better one lies anywhere.
            if self.survey.gaps():
                return None
            known += self.survey.endings()
        if not known:
            return None
        states = np.array([state for state, _ in known])
        rewards = np.array([reward for _, reward in known])
        is_goal = are_goals(states, rewards, np.ones(len(known), bool))
        return sum(count for count, good in zip(endings.values(), is_goal, strict=False) if good)
