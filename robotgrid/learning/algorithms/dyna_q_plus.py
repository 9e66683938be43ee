"""Dyna-Q+: in planning, an action earns a bonus κ√τ for having gone untried for τ steps.

So the robot keeps checking on the world, and notices when it changes for the better.
"""

import math

from robotgrid.learning.algorithm import Algorithm, setting
from robotgrid.learning.memory import NONE, Model


class DynaQPlus(Algorithm):
    name, section = "dyna-q-plus", (8, 3)
    formula = "r + κ√τ + γ·max Q(s′)"
    plans = "needs"
    kappa = setting(0.001, "κ of Dyna-Q+: the bonus for an action long untried", 0, 1e6)

    def prepare(self) -> None:
        self.model = Model(len(self.q), len(self.q[0]), self.world_is_random)
        self.time, self.last_tried = 0, self.visits * 0

    def learn(self, state: int, action: int, reward: float, next_state: int, ended: bool) -> None:
        self.update(state, action, reward, next_state, ended)
        self.time += 1
        self.last_tried[state][action] = self.time
        self.model.add(state, action, reward, next_state, ended)
        for untried in self.choices[state][: self.choice_count[state]]:
            if self.model.outcomes(state, untried) == NONE:  # imagine that it leads nowhere
                self.model.suppose(state, untried, 0.0, state)
        for _ in range(self.planning):
            s, a, r, s_next, ends = self.model.sample(self.random())
            bonus = self.kappa * math.sqrt(self.time - self.last_tried[s][a])
            self.update(s, a, r + bonus, s_next, ends)

    def update(self, s: int, a: int, r: float, s_next: int, ends: bool) -> None:
        target = r if ends else r + self.gamma * max(self.q[s_next])
        self.q[s][a] += self.step_size(s, a) * (target - self.q[s][a])
