"""Q-learning: learn the value of the best policy, whatever policy is followed."""

from robotgrid.learning.algorithm import Algorithm


class QLearning(Algorithm):
    name, section = "q-learning", (6, 5)
    formula = "r + γ·max Q(s′)"
    plans = "replays"

    def learn(self, state: int, action: int, reward: float, next_state: int, ended: bool) -> None:
        target = reward if ended else reward + self.gamma * max(self.q[next_state])
        self.q[state][action] += self.alpha * (target - self.q[state][action])
