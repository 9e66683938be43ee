"""A greedy policy's mean score over trial episodes, which is what courses set pass marks by."""

import random
from collections import Counter
from itertools import islice
from typing import NamedTuple

import numpy as np

from robotgrid.formatting import short_number, with_count
from robotgrid.levels.gym_import.live_world import Ending, LiveWorld
from robotgrid.mdp.rollout import rollout
from robotgrid.mdp.simulator import simulator_for
from robotgrid.mdp.world import Flags, MoveKind, World

EPISODES = 1000
MOST_STEPS = 200_000  # no new episode is begun after this many steps in all
TRUNCATED = int(MoveKind.TRUNCATED)  # a plain number is quicker to look up and compare


class TrialScores(NamedTuple):
    """How the trial episodes went. `mean` and `std` are of their scores."""

    episodes: int
    mean: float
    std: float
    # The share that reached a goal. None in a live environment whose goals cannot be told from
    # its losses.
    arrival: float | None

    def __str__(self) -> str:
        mean = short_number(self.mean, 3)
        std = short_number(self.std, 3)
        trials = with_count(self.episodes, "trial episode")
        return f"scores {mean} ± {std} (mean ± sd) over {trials}"


class _TrialPlayer:
    """Plays a policy's trial steps, and keeps only the few facts about the latest that count.

    Making a whole Move for each step would take several times as long.
    """

    def __init__(self, world: World, greedy: Flags) -> None:
        self._greedy = greedy
        self._greedy_actions: dict[int, list[int]] = {}  # only for the states met so far
        self._rng = random.Random(0)
        self._simulator = simulator_for(world, with_noise=False)  # it would only blur the mean
        self.next_state = 0
        self.reward = 0.0
        self.kind: int = MoveKind.MOVE
        self.is_last = False

    def start(self, episode: int) -> int:
        return self._simulator.start(self._rng.random(), episode)

    def choose(self, state: int) -> int:
        if state not in self._greedy_actions:
            self._greedy_actions[state] = np.flatnonzero(self._greedy[state]).tolist()
        return self._rng.choice(self._greedy_actions[state])

    def take_step(self, state: int, action: int) -> "_TrialPlayer":
        """It returns itself, as the record of this step."""
        result = self._simulator.step(state, action, self._rng.random())
        _, self.next_state, self.reward, self.kind, ended = result
        self.is_last = ended or self.kind == TRUNCATED
        return self


def roll_out(world: World, greedy: Flags, max_steps: int) -> TrialScores | None:
    """Play trial episodes, choosing at random among each state's `greedy` actions.

    The luck is seeded, so that a report repeats. Returns None if an episode is too long to finish.
    """
    player = _TrialPlayer(world, greedy)
    scores: list[float] = []
    arrivals = Counter[Ending]()
    total_steps = 0
    while len(scores) < EPISODES and total_steps < MOST_STEPS:
        steps = rollout(player.start(len(scores)), player.choose, player.take_step)
        score = 0.0
        for step in islice(steps, min(max_steps, MOST_STEPS)):
            score += step.reward
            total_steps += 1
        if not player.is_last and max_steps > MOST_STEPS:
            return None
        if player.kind == MoveKind.GOAL:
            arrivals[player.next_state, player.reward] += 1
        scores.append(score)
    return _summary(world, scores, arrivals)


def _summary(world: World, scores: list[float], arrivals: Counter[Ending]) -> TrialScores:
    goals = world.goals_among(arrivals) if isinstance(world, LiveWorld) else arrivals.total()
    arrival = None if goals is None else goals / len(scores)
    # Equal scores have no spread, though rounding in their mean would give them a tiny one.
    std = float(np.std(scores)) if len(set(scores)) > 1 else 0.0
    return TrialScores(len(scores), float(np.mean(scores)), std, arrival)
