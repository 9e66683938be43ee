"""The perfect player that a person's play is measured against, move by move.

An episode has only `max-steps` moves, so what a state is worth depends on how many are left. That
is worked out backwards from the last move, with one Bellman backup for each move. Nothing is
discounted, as a player's score is a plain sum.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from robotgrid.evaluation.judge import Judge
from robotgrid.mdp.world import Flags, Floats
from robotgrid.solving.bellman import backup
from robotgrid.training.greedy_policy import row_best

MOST_WORK = 500_000_000  # outcomes times backups
WORK_OF_ANY_BACKUP = 20_000  # however small the world, a backup takes as long as this many outcomes
MOST_BYTES = 100_000_000  # for the outlooks that are kept

# Each of these is a share of the number's own size.
SETTLED = 1e-12  # an outlook that changes less than this has stopped changing
ARRIVAL_TIE = 1e-9
SCORE_TIE = 1e-14


class Outlook(NamedTuple):
    """Per state, what the perfect player can expect with some number of moves left."""

    arrival: Floats  # the chance of getting home
    score: Floats
    absolute_total: Floats  # the same, counting costs as gains


class PerfectPlayer:
    """It plays in one of two ways.

    If `follows_solution`, it takes the solution's actions. That is no use where the solution does
    not get home. It then makes getting home as likely as it can, and only after that scores most.
    """

    def __init__(self, judge: Judge, follows_solution: bool) -> None:
        assert judge.solution
        self.solution = judge.solution
        self.follows_solution = follows_solution
        self.model = judge.solution.model
        self.max_steps = judge.max_steps
        # Each has an item for each entry.
        self.goal_chance, _loss_chance, self.expected_reward = judge.measurer.gains.T

        # One outlook for each number of moves left, up to `horizon`. If memory runs short, those
        # with the fewest moves left are dropped.
        with_no_moves_left = np.zeros((len(Outlook._fields), len(self.solution.policy)))
        most_outlooks = max(2, MOST_BYTES // with_no_moves_left.nbytes)
        self.outlooks = deque([Outlook(*with_no_moves_left)], most_outlooks)
        self.horizon = 0

    def look_ahead(self) -> bool:
        """Work out the outlooks, until one more move would change nothing or there are enough.

        Returns False if that would take too long.
        """
        outcome_count = self.model.moves.nnz
        work_of_a_backup = outcome_count + WORK_OF_ANY_BACKUP
        while self.horizon < self.max_steps:
            self.model.check()  # it raises an error if nobody wants the answer any more
            if self.horizon * work_of_a_backup > MOST_WORK:
                return False
            self.outlooks.append(self._with_one_more_move(self.outlooks[-1]))
            self.horizon += 1
            if self._has_settled():
                break
        return True

    def _with_one_more_move(self, later: Outlook) -> Outlook:
        """Back each field up to every state and action, and keep that of the action it takes."""
        world = self.model.world

        def by_action(reward: Floats, values: Floats) -> Floats:
            return backup(reward, self.model.moves, values, gamma=1).reshape(world.shape)

        arrival = by_action(self.goal_chance, later.arrival)
        score = by_action(self.expected_reward, later.score)
        absolute_total = by_action(abs(self.expected_reward), later.absolute_total)
        policy = self.solution.policy
        if not self.follows_solution:
            policy = _surest_then_best_paid(arrival, score, world.allowed).argmax(axis=1)
        taken = (np.arange(len(policy)), policy)
        return Outlook(arrival[taken], score[taken], absolute_total[taken])

    def _has_settled(self) -> bool:
        """Are the last two outlooks the same?"""
        world = self.model.world
        newest = self.outlooks[-1]
        # A state with no way to end, such as a sealed room, never settles and never matters.
        matters = newest.arrival > 0 if world.has_goal else world.can_act
        return all(
            np.allclose(new[matters], old[matters], rtol=SETTLED, atol=0)
            for new, old in zip(newest, self.outlooks[-2], strict=True)
        )

    def outlook(self, moves_left: int) -> Outlook:
        """The outlook with this many moves left, or the nearest one that is kept."""
        newest = len(self.outlooks) - 1
        moves_short_of_horizon = max(0, self.horizon - moves_left)
        return self.outlooks[max(0, newest - moves_short_of_horizon)]

    def weigh(self, state: int, action: int, moves_left: int) -> tuple[float, Flags]:
        """Judge a player's choice by what it can be expected to score, whatever luck then does.

        Returns how much more that is than the perfect player's choice, so a mistake is usually
        below 0 and a best action never is. Also returns which of the state's actions are best.
        """
        world = self.model.world
        action_count = len(world.actions)
        entries = slice(state * action_count, (state + 1) * action_count)
        transitions = self.model.moves[entries]
        later = self.outlook(moves_left - 1)
        score = backup(self.expected_reward[entries], transitions, later.score, gamma=1)
        if self.follows_solution:
            is_best = self.solution.is_best[state]
            gain = float(score[action] - score[self.solution.policy[state]])
        else:
            arrival = backup(self.goal_chance[entries], transitions, later.arrival, gamma=1)
            # These become tables of one row.
            is_best = _surest_then_best_paid(arrival[None], score[None], world.allowed[[state]])[0]
            gain = min(0.0, float(score[action] - score[is_best].max()))
        if is_best[action]:
            gain = max(0.0, gain)
        return gain, is_best


def _surest_then_best_paid(arrival: Floats, score: Floats, allowed: Flags) -> Flags:
    """Per state: of the actions likeliest to get home, those that score most."""
    arrival = np.where(allowed, arrival, -1)
    is_surest = arrival >= row_best(arrival)[:, None] * (1 - ARRIVAL_TIE)
    score = np.where(is_surest, score, -np.inf)
    top_score = row_best(score)[:, None]
    is_best: Flags = score >= top_score - SCORE_TIE * abs(top_score)
    return is_best
