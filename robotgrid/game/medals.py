"""Par, and the medal that a finished game earns against it."""

from dataclasses import dataclass
from threading import Event as Signal
from typing import NamedTuple

from robotgrid.analysis.judge import Judge
from robotgrid.analysis.routes import Fate
from robotgrid.analysis.sweeps import Sweeps
from robotgrid.game.play import Game
from robotgrid.worlds.episode import Move
from robotgrid.worlds.level import Level

GOLD, SILVER, BRONZE = "gold", "silver", "bronze"
MOST_WORK = 20_000_000  # outcomes times moves


class Award(NamedTuple):
    medal: str  # empty if none
    mark: float  # the score, or the quality of the choices from 0 to 1


@dataclass
class Par:
    level: Level
    judge: Judge
    score: float | None  # of the solver's route at the level's γ; None if choices are judged
    # A discount makes the solver hurry, so a player who takes detours can score more.
    best_possible: float | None
    expected: float | None  # in a random world, the mean score of the best play

    @classmethod
    def of(cls, level: Level, cancel: Signal | None = None) -> "Par":
        judge = Judge(level.world, level.settings.gamma, cancel)
        patient = judge
        if not level.world.is_random and judge.gamma < 1:
            patient = Judge(level.world, 1, cancel)
        par, best = (
            route.score if route and route.fate is Fate.GOAL else None
            for route in (judge.best_route, patient.best_route)
        )
        par = best if par is None else par
        return cls(level, judge, par, best, _best_mean_score(level) if par is None else None)

    def award(self, game: Game) -> Award | None:
        """None if there is nothing to measure the game against, or nothing to measure."""
        score, par = game.episode.score, self.score
        if par is None and (quality := self.quality(game.moves)) is not None:
            levels = ((0.98, GOLD), (0.85, SILVER), (0.6, BRONZE))
            return Award(next((medal for least, medal in levels if quality >= least), ""), quality)
        if not game.has_won:
            return None
        if par is None:
            return Award("", score)
        short_by = par - score
        medal = GOLD if short_by <= 1e-9 else SILVER if short_by <= 0.1 * abs(par) else BRONZE
        return Award(medal, score)

    def quality(self, moves: list[Move]) -> float | None:
        """Judges the choices and not the dice: 1 if each was best, 0 if no better than chance."""
        key, world = self.judge.solution, self.level.world
        if key is None or self.judge.problem:
            return None
        lost = by_chance = 0.0
        for move, state in zip(moves, self.level.key_states(moves), strict=True):
            losses = key.loss[state].clip(0, 1e100)
            lost += losses[move.action] * key.is_wrong[state, move.action]
            by_chance += losses[world.allowed[move.state]].mean()
        return max(0.0, 1 - float(lost / by_chance)) if lost else 1.0


def _best_mean_score(level: Level) -> float | None:
    """With `max-steps` moves left, the best score to expect is that many undiscounted sweeps."""
    world, moves = level.world, level.settings.max_steps
    if (len(world.reward) << min(60, len(world.bonus_reward))) * moves > MOST_WORK:
        return None
    sweeps = Sweeps(world, gamma=1)
    while sweeps.count < moves and not sweeps.has_settled:
        sweeps.forward()
    return float(sweeps.latest.values[world.starts] @ world.start_probability)
