"""Watkins's Q(λ), with replacing traces: Q-learning's TD error, shared back along greedy steps."""

from robotgrid.learning.algorithm import Algorithm, setting
from robotgrid.learning.memory import Traces


class QLambda(Algorithm):
    name, section = "q-lambda", (12, 10)
    formula = "r + γ·max Q(s′)"
    trace_decay = setting(0.8, "λ: how much of a trace is left a step later", 0, 1)

    def prepare(self) -> None:
        self.traces = Traces()

    def learn(self, state: int, action: int, reward: float, next_state: int, ended: bool) -> None:
        if self.q[state][action] < max(self.q[state]):
            self.traces.clear()  # what follows an exploring step says nothing of the best policy
        target = reward if ended else reward + self.gamma * max(self.q[next_state])
        error = target - self.q[state][action]
        self.traces.replace(state, action)
        for s, a, trace in self.traces.live():
            self.q[s][a] += self.step_size(s, a) * error * trace
        self.traces.decay(self.gamma * self.trace_decay)

    def finish_episode(self) -> None:
        self.traces.clear()
