"""Expected SARSA: like SARSA, but average over the next action rather than wait to see it."""

from robotgrid.learning.algorithm import Algorithm


class ExpectedSarsa(Algorithm):
    name, section = "expected-sarsa", (6, 6)
    formula = "r + γ·Σ π(a|s′) Q(s′, a)"
    on_policy = True
    plans = "replays"

    def learn(self, state: int, action: int, reward: float, next_state: int, ended: bool) -> None:
        target = reward if ended else reward + self.gamma * self.expected_value(next_state)
        self.q[state][action] += self.alpha * (target - self.q[state][action])
