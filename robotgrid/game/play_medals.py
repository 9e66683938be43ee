"""Par for play by hand, and the medal that a finished game earns against it.

A medal is for good choices, and not for good luck. So where chance plays a part, a game's score is
taken to be par, plus what each choice could be expected to gain or lose beside a perfect player's.
"""

import threading
from dataclasses import dataclass
from typing import NamedTuple

from robotgrid.evaluation.judge import Judge
from robotgrid.evaluation.policy_measure import PolicyMeasure
from robotgrid.evaluation.policy_routes import RouteEnding
from robotgrid.formatting import short_number
from robotgrid.game.best_play_benchmark import PerfectPlayer
from robotgrid.game.manual_play import ManualGame
from robotgrid.levels.level import Level
from robotgrid.mdp.episode import remembered_states

# How far below par each may be, as a share of all that par gains and loses on its way.
MEDALS = {"gold": 0.0, "silver": 0.1, "bronze": 0.25}
GOLD_WITH_CHANCE = 0.02  # as some choices differ by very little where there is chance
LEAST_SKILL = 3  # a medal needs this many times fewer mistakes than choosing at random would make
ROUNDING = 1e-9  # a share of par; a score must pass par by more to have beaten it


class Award(NamedTuple):
    medal: str  # empty if none
    score: float  # with the luck taken out
    mark: float  # what a record keeps: the score, or the share of par
    mistakes: int = 0
    counts: bool = True  # may it stand as a record?


class _Choices(NamedTuple):
    """A game's choices, beside the perfect player's."""

    gain: float  # in expected score; usually 0 or less
    mistakes: int
    mistakes_at_random: float  # how many a player who chose at random could expect to make


@dataclass
class PlayPar:
    level: Level
    judge: Judge  # at the level's own γ
    target: PolicyMeasure | None = None  # how par does; None if no play is known to get home
    perfect_player: PerfectPlayer | None = None

    @classmethod
    def of(cls, level: Level, cancel: threading.Event | None = None) -> "PlayPar":
        """Par is the best policy's score or, if that does not get home, the best that does."""
        world = level.world
        judge = Judge.of(world, level.settings, cancel)
        no_par = cls(level, judge)
        if judge.solution is None or judge.is_cut_off:
            return no_par
        par_judge = judge
        if judge.problem and world.has_goal and judge.gamma < 1:
            # At this γ the goal is too far off to see, so par is found with no discount.
            par_judge = Judge(world, 1, judge.max_steps, cancel)

        target = par_judge.best
        # A world with chance in it has no one route, and so no ending.
        ends_well = par_judge.route_ending in (RouteEnding.GOAL, None)
        follows_solution = target.expected_score is not None and ends_well
        perfect_player = PerfectPlayer(par_judge, follows_solution)
        if follows_solution and not world.is_random:  # there is no luck to take out of a score
            return cls(level, judge, target, perfect_player)

        if not perfect_player.look_ahead():
            return no_par
        if not follows_solution:
            outlook = perfect_player.outlook(judge.max_steps)
            at_start = perfect_player.solution.at_start
            target = PolicyMeasure(
                arrival=at_start(outlook.arrival),
                expected_score=at_start(outlook.score),
                absolute_total=at_start(outlook.absolute_total),
            )
        if world.has_goal and not target.arrival:
            return no_par
        return cls(level, judge, target, perfect_player)

    @property
    def score(self) -> float | None:
        return self.target.expected_score if self.target else None

    @property
    def _marks_are_shares(self) -> bool:
        """Where one game's score says little, a record is the share of par that it came to."""
        world = self.level.world
        return (world.is_random or not world.has_goal) and not self.judge.problem

    def written_mark(self, mark: float) -> str:
        return f"{mark:.0%} of par" if self._marks_are_shares else short_number(mark)

    def award(self, game: ManualGame) -> Award | None:
        """The game's medal and mark, or None unless it got home."""
        if not game.has_finished:
            return None
        score = game.episode.score_without_noise
        par = self.score
        if par is None or self.target is None or self.perfect_player is None:
            return Award(medal="", score=score, mark=score, counts=not self._marks_are_shares)

        choices = self._weigh_choices(game, self.perfect_player)
        if self.level.world.is_random:
            score = par + choices.gain
        shortfall = self.target.shortfall(score)
        # Where steps are free, or tiny beside the prize, blundering about comes close to par too.
        chose_well = choices.mistakes <= choices.mistakes_at_random / LEAST_SKILL
        is_skilled = chose_well or score > par + ROUNDING * abs(par)
        medal = self._medal_for(shortfall) if is_skilled else ""

        if not self._marks_are_shares:
            return Award(medal, score, mark=score, mistakes=choices.mistakes)
        share = max(0.0, 1 - shortfall)
        return Award(medal, score, share, choices.mistakes, counts=is_skilled and bool(share))

    def _weigh_choices(self, game: ManualGame, perfect_player: PerfectPlayer) -> _Choices:
        world = self.level.world
        total_gain = 0.0
        mistakes = 0
        mistakes_at_random = 0.0
        states = remembered_states(world, perfect_player.solution.world, game.moves)
        for move, state in zip(game.moves, states, strict=True):
            moves_left = self.judge.max_steps - move.length + 1  # counting this one
            gain, is_best = perfect_player.weigh(state, move.action, moves_left)
            total_gain += gain
            if not is_best[move.action]:
                mistakes += 1
            mistakes_at_random += 1 - is_best.sum() / world.allowed[move.state].sum()
        return _Choices(total_gain, mistakes, float(mistakes_at_random))

    def _medal_for(self, shortfall: float) -> str:
        limits = dict(MEDALS)
        if self.level.world.is_random:
            limits["gold"] = GOLD_WITH_CHANCE
        for medal, limit in limits.items():
            if shortfall <= limit:
                return medal
        return ""
