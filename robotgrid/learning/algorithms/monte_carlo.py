"""Monte Carlo (every-visit): wait for the end, and learn from the whole return G.

It never learns from its own guesses, so an episode that is cut short counts for what it got.
"""

from robotgrid.learning.algorithm import Algorithm
from robotgrid.learning.memory import Steps


class MonteCarlo(Algorithm):
    name, section = "monte-carlo", (5, 4)
    formula = "G = r + γ·G′, to the end"
    on_policy = True

    def prepare(self) -> None:
        self.episode = Steps()

    def learn(self, state: int, action: int, reward: float, next_state: int, ended: bool) -> None:
        self.episode.add(state, action, reward)

    def finish_episode(self) -> None:
        # A decaying α must count the returns learned from, so count each visit as its turn comes.
        for state, action, _ in self.episode.newest_first():
            self.visits[state][action] -= 1
        g = 0.0
        for state, action, reward in self.episode.newest_first():
            self.visits[state][action] += 1
            g = reward + self.gamma * g
            self.q[state][action] += self.step_size(state, action) * (g - self.q[state][action])
        self.episode.clear()
