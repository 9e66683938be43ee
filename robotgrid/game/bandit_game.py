"""Playing a bandit by hand. The player and a robot each get the same number of pulls.

Both pull the same arms, each with their own luck, and neither sees the other's choices. What a
game is *worth* is its score with the luck taken out: the sum of the true values of the arms pulled.
A medal goes by the *field*: many ε-greedy robots, which play the same arms.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from robotgrid.evaluation.bandit_judge import arm_values, best_arms
from robotgrid.levels.level import Level
from robotgrid.mdp.episode import Episode
from robotgrid.mdp.world import Floats
from robotgrid.settings import Settings
from robotgrid.training.bandit_pulls import Pulls, pull_alone, pull_together
from robotgrid.training.trainer import Trainer

FEWEST_PULLS = 50
PULLS_PER_ARM = 5
ROUNDING = 1e-9  # a share of the largest true value

SAMPLE_AVERAGES = {
    "policy": "best",
    "algorithm": "q-learning",
    "planning": 0,
    "alpha-decay": 1,
    "initial-q": 0,
    "epsilon-decay": 1,
}
# The robots of Sutton and Barto, sections 2.2 and 2.7.
BOOK_ROBOTS = {
    "ε-greedy": SAMPLE_AVERAGES | {"exploration": "epsilon-greedy", "epsilon": 0.1},
    "UCB": SAMPLE_AVERAGES | {"exploration": "ucb", "confidence": 2},
    "greedy": SAMPLE_AVERAGES | {"exploration": "epsilon-greedy", "epsilon": 0},
}
FIELD_SIZE = 200  # robots
MEDALS = {"gold": 0.9, "silver": 0.75, "bronze": 0.5}  # the share of the field to do better than


def name_of_robot(settings: Settings) -> str:
    if settings.exploration == "epsilon-greedy":
        return "ε-greedy" if settings.epsilon else "greedy"
    return "UCB" if settings.exploration == "ucb" else settings.exploration


def robots_for(level: Level) -> dict[str, Level]:
    """The level as each robot plays it, by name: its own first, and then the book's others."""
    robots = {name_of_robot(level.settings): level}
    for name, settings in BOOK_ROBOTS.items():
        robots.setdefault(name, level.changed(settings))
    return robots


class BanditResult(NamedTuple):
    worth: float
    robot_worth: float
    lead: int  # by worth: 1 if the player did better, -1 if the robot did, and 0 if neither
    share_beaten: float  # of the field
    medal: str


class BanditGame:
    """One game. Arms are numbered from 0 among the actions that can be chosen."""

    def __init__(self, level: Level, seed: int, robot: str, is_known: bool = False) -> None:
        """`is_known` says that the player has played or watched these same arms before."""
        self.level = level.for_seed(seed)
        self.seed = seed
        self.robot = robot
        self.is_known = is_known
        world = self.level.world
        self.actions = world.choices(int(world.starts[0]))  # the world's action for each arm
        self.names = [world.actions[action] for action in self.actions]
        self.total_pulls = max(FEWEST_PULLS, PULLS_PER_ARM * len(self.actions))

        values = arm_values(self.level, [seed])
        self._value_of_action: Floats = values[0]
        self.true_values: list[float] = values[0, self.actions].tolist()
        self.is_best: list[bool] = best_arms(world, values)[0, self.actions].tolist()

        self.arms: list[int] = []  # that the player has pulled
        self.rewards: list[float] = []
        self._rng = np.random.default_rng(seed)
        # The robot learns nothing from the player, so its whole game can be played now.
        run = Trainer(robots_for(self.level)[robot], seed)
        pulls = pull_alone(run, self.total_pulls, report=lambda done: None)
        self.robot_arms = [self.actions.index(action) for action in pulls.arms[0].tolist()]
        self._robot_rewards: list[float] = pulls.rewards[0].tolist()

    @property
    def pulls_left(self) -> int:
        return self.total_pulls - len(self.arms)

    @property
    def is_over(self) -> bool:
        return self.pulls_left == 0

    @property
    def robot_rewards(self) -> list[float]:
        """So far: it pulls once for each of the player's pulls."""
        return self._robot_rewards[: len(self.arms)]

    def paid_by(self, arm: int) -> list[float]:
        pulls = zip(self.arms, self.rewards, strict=True)
        return [reward for pulled, reward in pulls if pulled == arm]

    def pull(self, arm: int) -> None:
        """Pull an arm, if there is one of that number and the game is not over."""
        if self.is_over or arm not in range(len(self.actions)):
            return
        move = Episode(self.level.world, 1, self._rng).step(self.actions[arm])
        self.arms.append(arm)
        self.rewards.append(move.reward)

    @cached_property
    def result(self) -> BanditResult:
        """The game must be over."""
        assert self.is_over
        worth = sum(self.true_values[arm] for arm in self.arms)
        robot_worth = sum(self.true_values[arm] for arm in self.robot_arms)
        slack = ROUNDING * self.total_pulls * max(map(abs, self.true_values))
        lead = 0
        if abs(worth - robot_worth) > slack:
            lead = 1 if worth > robot_worth else -1

        field_worths = self._value_of_action[self._field_pulls().arms].sum(axis=1)
        share = float((field_worths < worth - slack).mean())
        medal = next((name for name, least in MEDALS.items() if share >= least), "")
        return BanditResult(worth, robot_worth, lead, share, "" if self.doubt else medal)

    @property
    def doubt(self) -> str:
        """Why a good result would show no skill, or "" if it would."""
        tried = len(set(self.arms))
        if self.is_known:
            return "you had seen these arms before"
        if tried < max(2, len(self.actions) / 2):
            return f"you tried only {tried} of {len(self.actions)} arms, so that was a lucky guess"
        return ""

    def _field_pulls(self) -> Pulls:
        level = self.level
        if level.reward_draw is not None:  # or else each robot's seed would draw other arms
            level = level.changed({"problem": level.reward_draw})
        level = level.changed(BOOK_ROBOTS["ε-greedy"])
        # This generator pauses now and then for a screen's sake, and returns the pulls at its end.
        work = pull_together(level, range(FIELD_SIZE), self.total_pulls)
        while True:
            try:
                next(work)
            except StopIteration as finished:
                pulls: Pulls = finished.value
                return pulls
