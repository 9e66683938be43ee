"""One of the robots that a lesson trains: the mark that it earns, and why that is not higher."""

from functools import cached_property
from typing import TYPE_CHECKING

from robotgrid.formatting import short_number, with_count
from robotgrid.game.greedy_walks import always_gets_home, walk_without_guessing
from robotgrid.game.robot_opponent import GreedyRun
from robotgrid.mdp.episode import Move
from robotgrid.training.episode_history import RETURN
from robotgrid.training.run import Run

if TYPE_CHECKING:  # these need SciPy, which is slow to load
    from robotgrid.evaluation.judge import Judge
    from robotgrid.evaluation.verdict import Verdict

MOST_MOVES_SHOWN = 40
NO_FORESIGHT = "At γ 0, a move is worth only its own reward, and no news passes further back."


class GradedRobot:
    """A run, with the judge's verdict on it. The run must not go on while this is in use."""

    def __init__(self, run: Run, verdict: "Verdict") -> None:
        self.run = run
        self.verdict = verdict
        self.start = int(run.world.starts[0])

    @cached_property
    def is_guessing(self) -> bool:
        """Does it get home only by luck, among tied moves that the solution has nothing against?

        At γ 0 or 1 a detour can cost nothing, so the verdict alone would pass such a robot.
        """
        route = self.verdict.route
        if route is None or not route.arrives or not self.verdict.is_flawless:
            return False
        return not always_gets_home(self.run.world, self.run.greedy(), self.start)

    @property
    def guessing_state(self) -> int:
        """Where a robot that is guessing first has to."""
        moves = walk_without_guessing(self.run.world, self.run.greedy(), self.start)
        return moves[-1].next_state if moves else self.start

    @property
    def gets_home(self) -> bool:
        return self.verdict.gets_home and not self.is_guessing

    @property
    def mark(self) -> float:
        """How well it meets the lesson's `aim`, which is one of these:

        - optimal: 1 if it has learned the best policy, or else 0;
        - training: its mean reward per episode while it learned;
        - score: the mean score of its greedy policy;
        - closeness: how near it comes to the best policy, from 0 to 1.
        """
        aim = self.run.settings.aim
        score = self.verdict.expected_score
        if aim == "optimal":
            return 1.0 if self.verdict.is_learned and not self.is_guessing else 0.0
        if aim == "training":
            return float(self.run.history.means(RETURN, 1).sum())  # one mean, or none yet
        if score is None:
            return 0.0
        if aim == "score":
            # If it does not get home, it earns what its moves cost, and at most nothing.
            return score if self.gets_home else min(0.0, score)
        return self._closeness(score) if self.gets_home else 0.0

    def _closeness(self, score: float) -> float:
        """The worst of its value, its arrivals and its score, each as a share of the best's."""
        verdict = self.verdict
        best = verdict.best
        if best.expected_score is None:
            return 0.0
        value_share = verdict.share or 0
        arrival_share = (verdict.arrival or 0) / best.arrival if best.arrival else 1
        score_share = 1 - best.shortfall(score)
        return max(0.0, min(value_share, arrival_share, score_share))

    def trouble(self, judge: "Judge") -> str:
        """Why it fell short of three stars."""
        from robotgrid.evaluation.diagnosis.diagnose import diagnose

        run = self.run
        verdict = self.verdict
        if self.is_guessing:
            return self._why_it_guesses()
        if run.settings.aim == "training":
            if verdict.gets_home:
                return "They lose too much reward while they learn, though they find a way home."
            return "The worst of them still has no sure way home when its training ends."

        # If it has made no mistake, the fault lies in what it was asked to do.
        as_asked = "They learned just what these settings ask for"
        if verdict.route and verdict.route.ends and (verdict.is_learned or verdict.optimal):
            end = run.world.states[verdict.route.moves[-1].next_state]
            return f"{as_asked}: to end the episode at {end}. That is not what you want."
        if verdict.is_learned:
            return f"{as_asked}. That is not what you want."
        if run.settings.gamma == 0 and verdict.is_flawless:
            return f"It cannot tell its moves apart, and has to guess. {NO_FORESIGHT}"
        return diagnose(run, judge, verdict).message

    def _why_it_guesses(self) -> str:
        run = self.run
        settings = run.settings
        state = self.guessing_state
        if settings.alpha == 0 and not settings.alpha_decay:
            cause = "At α 0, nothing is ever written in its table."
        elif settings.gamma == 0:
            cause = NO_FORESIGHT
        elif run.q[state].max() == settings.initial_q:
            episodes = with_count(run.position.episodes, "episode")
            cause = f"After {episodes}, no news has come that far back."
        else:
            cause = (
                f"At γ {short_number(settings.gamma)}, going round in a circle costs it nothing."
            )
        return f"It has to guess at {run.world.states[state]}, where no move looks best. {cause}"

    def route_to_show(self) -> list[Move]:
        """The first moves of one episode of its greedy policy."""
        walk = GreedyRun(self.run.level, self.run.greedy(), self.run.seed)
        while not walk.is_over and len(walk.moves) < MOST_MOVES_SHOWN:
            walk.step()
        return walk.moves
