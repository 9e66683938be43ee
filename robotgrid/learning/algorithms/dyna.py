"""Dyna: remember each real step in a model, and learn from `planning` remembered ones too.

It has no name of its own. Setting `planning` wraps it round the chosen algorithm, whose `learn`
then becomes `update`.
"""

from robotgrid.learning.algorithm import Algorithm
from robotgrid.learning.algorithms import q_learning
from robotgrid.learning.memory import Model


class Dyna(Algorithm):
    section = (8, 2)
    formula = q_learning.QLearning.formula
    plans = "needs"
    update = q_learning.QLearning.learn

    def prepare(self) -> None:
        self.model = Model(len(self.q), len(self.q[0]), self.world_is_random)

    def learn(self, state: int, action: int, reward: float, next_state: int, ended: bool) -> None:
        self.update(state, action, reward, next_state, ended)  # type: ignore[misc]
        self.model.add(state, action, reward, next_state, ended)
        for _ in range(self.planning):
            state, action, reward, next_state, ended = self.model.sample(self.random())
            if self.alpha_decay:
                self.alpha = self.step_size(state, action)
            self.update(state, action, reward, next_state, ended)  # type: ignore[misc]
