"""Prioritized sweeping: plan where the news is, working back from whatever value just changed."""

from robotgrid.learning.algorithm import Algorithm, setting
from robotgrid.learning.memory import NONE, Model, Queue


class PrioritizedSweeping(Algorithm):
    name, section = "prioritized-sweeping", (8, 4)
    formula = "Σ chance·(r + γ·max Q(s′))"
    plans = "needs"
    theta = setting(0.0001, "θ of prioritized sweeping: a smaller error is not queued", 0, 1e12)

    def prepare(self) -> None:
        self.model = Model(len(self.q), len(self.q[0]), self.world_is_random)
        self.queue = Queue(len(self.q), len(self.q[0]))

    def learn(self, state: int, action: int, reward: float, next_state: int, ended: bool) -> None:
        self.model.add(state, action, reward, next_state, ended)
        self.consider(state, action)
        for _ in range(self.planning):
            if self.queue.size == 0:
                break
            s, a = self.queue.pop()
            self.q[s][a] += self.step_size(s, a) * (self.target(s, a) - self.q[s][a])
            way_in = self.model.first_into[s]
            while way_in != NONE:  # each step that is known to lead to s
                self.consider(self.model.state[way_in], self.model.action[way_in])
                way_in = self.model.also_into[way_in]

    def consider(self, s: int, a: int) -> None:
        priority = abs(self.target(s, a) - self.q[s][a])
        if priority > self.theta:
            self.queue.push(s, a, priority)

    def target(self, s: int, a: int) -> float:
        model, expected, seen = self.model, 0.0, self.model.outcomes(s, a)
        while seen != NONE:  # in a world with no chance, only one outcome counts
            future = 0.0 if model.ended[seen] else max(self.q[model.next_state[seen]])
            expected += model.chance(seen) * (model.reward[seen] + self.gamma * future)
            seen = model.also_from[seen]
        return expected
