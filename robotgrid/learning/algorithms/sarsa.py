"""SARSA: learn the value of the policy that is really followed, exploring and all."""

from robotgrid.learning.algorithm import Algorithm


class Sarsa(Algorithm):
    name, section = "sarsa", (6, 4)
    formula = "r + γ·Q(s′, a′)"
    on_policy = True

    def learn(
        self, state: int, action: int, reward: float, next_state: int, ended: bool
    ) -> int | None:
        target, next_action = reward, None
        if not ended:
            next_action = self.choose(next_state)
            target = reward + self.gamma * self.q[next_state][next_action]
        self.q[state][action] += self.alpha * (target - self.q[state][action])
        return next_action  # it must now take the action that it learned from
