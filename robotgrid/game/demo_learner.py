"""A real Q-learner that is trained on screen, to show that it finds the route that was judged.

Jobs and contracts are judged by their exact solution, so that luck plays no part. This learner
decides nothing. It starts slowly, so that the player can follow it.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import partial

from robotgrid.levels.level import Level
from robotgrid.mdp.episode import Move
from robotgrid.mdp.rollout import move_in, rollout_until_loop
from robotgrid.training.trainer import Trainer

# Batches of steps grow, so that the start of learning can be followed by eye.
FIRST_BATCH = 4.0
BATCH_GROWTH = 1.12
LARGEST_BATCH = 4000


class DemoLearner(ABC):
    LEAST_STEPS: int  # it trains this long even if it agrees sooner
    MOST_STEPS: int  # and gives up after this long

    def __init__(self, level: Level, initial_q: float, epsilon: float) -> None:
        """It explores for ever, as Q-learning is off-policy (Sutton and Barto, section 6.5)."""
        settings = {
            "algorithm": "q-learning",
            "planning": 0,
            "exploration": "epsilon-greedy",
            "initial-q": initial_q,
            "epsilon": epsilon,
            "epsilon-decay": 1,
            "max-steps": 100,
        }
        if level.world.is_random:
            settings["alpha-decay"] = 0.55  # α must fall, so that the luck averages out
        else:
            settings["alpha"] = 1.0  # one sample is exact
        self.run = Trainer(level.changed(settings), seed=1, most_points=512)

    @property
    @abstractmethod
    def agrees(self) -> bool:
        """Has it learned what the judge worked out?"""

    @property
    def route(self) -> list[Move]:
        """What it would do now if it stopped exploring, and its luck held."""
        world = self.run.world
        q = self.run.q
        start = int(world.starts[0])
        return rollout_until_loop(start, lambda at: int(q[at].argmax()), partial(move_in, world))

    def train_in_batches(self) -> Iterator[int]:
        """Train until it agrees. Yields the steps taken so far after each batch."""
        run = self.run
        batch_steps = FIRST_BATCH
        while run.position.steps < self.MOST_STEPS:
            if run.position.steps >= self.LEAST_STEPS and self.agrees:
                return
            run.advance(int(batch_steps), trace=1)
            batch_steps = min(batch_steps * BATCH_GROWTH, LARGEST_BATCH)
            yield run.position.steps
