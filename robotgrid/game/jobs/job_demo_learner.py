"""The Q-learner that the player watches in a job, trained on the pieces as they are placed."""

from robotgrid.game.demo_learner import DemoLearner
from robotgrid.game.jobs.placement_result import RobotResult, loop_of

TIE = 1e-6  # two values this close have been learned to be equal


class JobDemoLearner(DemoLearner):
    LEAST_STEPS = 30_000
    MOST_STEPS = 600_000

    def __init__(self, judged: RobotResult) -> None:
        """It moves at random, so that no early luck decides what it finds."""
        super().__init__(judged.level, initial_q=0, epsilon=1)
        self.judged = judged

    @property
    def agrees(self) -> bool:
        """Is each move of the judged route a best one in the learner's own table?"""
        if self.judged.has_endless_pay:
            # Its values grow without end and never settle, so any loop that gains will do.
            return sum(move.reward for move in loop_of(self.route)) > 0
        q = self.run.q
        return all(
            q[move.state, move.action] >= q[move.state].max() - TIE for move in self.judged.route
        )
