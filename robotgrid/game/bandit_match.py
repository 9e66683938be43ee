"""A series of bandit games against a robot: the wins and losses, and saving the game in hand."""

from typing import Any

from robotgrid.errors import InputError
from robotgrid.game.bandit_game import BanditGame, robots_for
from robotgrid.levels.level import Level
from robotgrid.settings import SEED
from robotgrid.storage.saved_attempts import SavedAttempt, typed
from robotgrid.training.run import fresh_seed

MOST_REMEMBERED = 500  # problems that the player has seen


class BanditMatch:
    """One game after another on a level. It is saved after every pull, and comes back as it was."""

    def __init__(self, level: Level, seed: int, watched_seed: int | None = None) -> None:
        """`watched_seed` is that of a run which the player has seen learning this level."""
        self.level = level
        self.robots = list(robots_for(level))
        self.wins = 0
        self.losses = 0
        self._known: list[int] = []  # the problems that have been played to the end, or watched
        if watched_seed is not None:
            self._known.append(self._problem_of(watched_seed))
        self._next_seed: int | None = None  # one that was asked for, and waits for an earlier game
        self.game = self._new_game(seed, self.robots[0])
        self.saved = SavedAttempt(f"bandit {level.fingerprint}")
        self.saved.restore(self._restore)

    def _problem_of(self, seed: int) -> int:
        return self.level.for_seed(seed).reward_draw or 0

    def _new_game(self, seed: int, robot: str) -> BanditGame:
        return BanditGame(self.level, seed, robot, self._problem_of(seed) in self._known)

    def _restore(self, work: dict[str, Any]) -> None:
        self.wins = typed(work["wins"], int)
        self.losses = typed(work["losses"], int)
        earlier = [typed(problem, int) for problem in work["known"]]
        self._known = list(dict.fromkeys(earlier + self._known))
        seed = self.game.seed
        self.game = self._new_game(seed, self.robots[0])
        if typed(work["arms"], list):
            robot = work["robot"] if work["robot"] in self.robots else self.robots[0]
            self.game = self._new_game(SEED.read(work["seed"]), robot)
            for arm in work["arms"][: self.game.total_pulls - 1]:
                self.game.pull(typed(arm, int))
            if seed != self.game.seed:
                self._next_seed = seed

    def _save(self) -> None:
        game = self.game
        work = {
            "wins": self.wins,
            "losses": self.losses,
            "known": self._known[-MOST_REMEMBERED:],
            "seed": game.seed,
            "robot": game.robot,
            "arms": [] if game.is_over else game.arms,
        }
        self.saved.save(work)

    def pull(self, arm: int) -> None:
        game = self.game
        if game.is_over:
            return
        game.pull(arm)
        if game.is_over and not game.is_known:
            self._known.append(self._problem_of(game.seed))
            if game.result.lead > 0 and not game.doubt:
                self.wins += 1
            elif game.result.lead < 0:
                self.losses += 1
        self._save()

    def next_game(self, robot: str | None = None) -> None:
        """Begin another, with new arms if the level has more than one problem."""
        seed = fresh_seed() if self._next_seed is None else self._next_seed
        self._next_seed = None
        self.game = self._new_game(seed, robot or self.game.robot)
        self._save()

    def next_robot(self) -> None:
        game = self.game
        if game.arms and not game.is_over:
            raise InputError("Finish this game first, or press r to give it up.")
        robot = self.robots[(self.robots.index(game.robot) + 1) % len(self.robots)]
        if game.is_over:
            self.next_game(robot)
        else:
            self.game = self._new_game(game.seed, robot)
