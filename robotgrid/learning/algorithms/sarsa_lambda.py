"""SARSA(λ), with replacing traces: each TD error is shared among the steps that led up to it."""

from robotgrid.learning.algorithm import Algorithm, setting
from robotgrid.learning.memory import Traces


class SarsaLambda(Algorithm):
    name, section = "sarsa-lambda", (12, 7)
    formula = "r + γ·Q(s′, a′)"
    on_policy = True
    trace_decay = setting(0.8, "λ: how much of a trace is left a step later", 0, 1)

    def prepare(self) -> None:
        self.traces = Traces()

    def learn(
        self, state: int, action: int, reward: float, next_state: int, ended: bool
    ) -> int | None:
        target, next_action = reward, None
        if not ended:
            next_action = self.choose(next_state)
            target = reward + self.gamma * self.q[next_state][next_action]
        error = target - self.q[state][action]
        self.traces.replace(state, action)
        for s, a, trace in self.traces.live():
            self.q[s][a] += self.step_size(s, a) * error * trace
        self.traces.decay(self.gamma * self.trace_decay)
        return next_action

    def finish_episode(self) -> None:
        self.traces.clear()
