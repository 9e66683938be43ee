"""A series of bandit games against a robot: the wins and losses, and saving the game in hand."""

from typing import Any

from robotgrid.errors import InputError
from robotgrid.game.bandit_game import BanditGame, robots_for
from robotgrid.levels.level import Level
from robotgrid.settings import SEED
from robotgrid.storage.saved_attempts import SavedAttempt, typed
from robotgrid.training.run import fresh_seed

MOST_REMEMBERED = 500  # draws that the player has seen


class BanditMatch:
    """One game after another on a level. It is saved after every pull, and comes back as it was.

    Each seed draws its own values for the arms. A *draw* that the player has already seen is only
    practice, and counts as neither a win nor a loss.
    """

    def __init__(self, level: Level, seed: int, watched_seed: int | None = None) -> None:
        """`watched_seed` is that of a run which the player has seen learning this level."""
        self.level = level
        self.robots = list(robots_for(level))
        self.wins = 0
        self.losses = 0
        self._seen_draws: list[int] = []  # that have been played to the end, or watched
        if watched_seed is not None:
            self._seen_draws.append(self._draw_of(watched_seed))
        self._next_seed: int | None = None  # to play once an unfinished game is over
        self.game = self._new_game(seed, self.robots[0])
        self.saved = SavedAttempt(f"bandit {level.fingerprint}")
        self.saved.restore(self._restore)

    def _draw_of(self, seed: int) -> int:
        return self.level.for_seed(seed).reward_draw or 0

    def _new_game(self, seed: int, robot: str) -> BanditGame:
        return BanditGame(self.level, seed, robot, self._draw_of(seed) in self._seen_draws)

    def _restore(self, work: dict[str, Any]) -> None:
        """Take up what `_save` wrote: the tally, and any game that was left unfinished."""
        self.wins = typed(work["wins"], int)
        self.losses = typed(work["losses"], int)
        seen_earlier = [typed(draw, int) for draw in work["known"]]
        self._seen_draws = list(dict.fromkeys(seen_earlier + self._seen_draws))

        # The new game is made again, as we may only now know that its arms have been seen.
        asked_seed = self.game.seed
        self.game = self._new_game(asked_seed, self.robots[0])
        if typed(work["arms"], list):
            self._replay_unfinished_game(work)
            if self.game.seed != asked_seed:
                self._next_seed = asked_seed

    def _replay_unfinished_game(self, work: dict[str, Any]) -> None:
        """Only the seed and the arms are saved. The same pulls then pay what they did before."""
        robot = work["robot"] if work["robot"] in self.robots else self.robots[0]
        self.game = self._new_game(SEED.read(work["seed"]), robot)
        most_pulls = self.game.total_pulls - 1  # so that even an edited file leaves it unfinished
        for arm in work["arms"][:most_pulls]:
            self.game.pull(typed(arm, int))

    def _save(self) -> None:
        game = self.game
        work = {
            "wins": self.wins,
            "losses": self.losses,
            "known": self._seen_draws[-MOST_REMEMBERED:],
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
            self._seen_draws.append(self._draw_of(game.seed))
            if game.result.lead > 0 and not game.doubt:
                self.wins += 1
            elif game.result.lead < 0:
                self.losses += 1
        self._save()

    def next_game(self, robot: str | None = None) -> None:
        """Begin another, with new arms if the level draws them afresh for each seed."""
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
