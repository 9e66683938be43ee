"""A greedy policy's score over trial episodes, as courses set pass marks by."""

import random
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from robotgrid.text import counted, short
from robotgrid.worlds.rules import NEVER
from robotgrid.worlds.world import ENDINGS, Event, Flags, World

EPISODES, MOST_STEPS = 1000, 200_000


class Rollouts(NamedTuple):
    episodes: int
    mean: float
    std: float
    arrival: float

    def __str__(self) -> str:
        trials = counted(self.episodes, "trial episode")
        return f"scores {short(self.mean, 3)} ± {short(self.std, 3)} (mean ± sd) over {trials}"


def roll_out(world: World, greedy: Flags, max_steps: int) -> Rollouts | None:
    """Seeded, so that a report repeats. None if not even one episode fits in the steps allowed."""
    rng, rules, scores, arrivals, steps = random.Random(0), world.rules, list[float](), 0, 0
    best: dict[int, list[int]] = {}
    taken_in: dict[int, int] = defaultdict(lambda: NEVER)
    while len(scores) < EPISODES and steps < MOST_STEPS:
        state, score, event = rules.start(rng.random()), 0.0, 0
        for length in range(max_steps):
            if length == MOST_STEPS:
                return None
            if state not in best:
                best[state] = np.flatnonzero(greedy[state]).tolist()
            action, steps = rng.choice(best[state]), steps + 1
            _, state, reward, event = rules.step(state, action, rng.random(), taken_in, len(scores))
            score += reward
            if event in ENDINGS:
                break
        scores.append(score)
        arrivals += event == Event.GOAL
    return Rollouts(
        len(scores), float(np.mean(scores)), float(np.std(scores)), arrivals / len(scores)
    )
