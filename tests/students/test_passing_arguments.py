import numpy as np

from robotgrid.settings import Settings
from robotgrid.students.agents.adapter import AgentAdapter


class RateBeforeEnded:
    def __init__(self, states, actions):
        self.q = np.zeros((states, actions))

    def choose(self, state):
        return 0

    def learn(self, state, action, reward, next_state, alpha=0.1, ended=False):
        self.was_given = alpha, ended


def test_a_rate_with_a_default_is_not_given_the_argument_after_it():
    adapter = AgentAdapter(RateBeforeEnded, np.ones((3, 2), bool), Settings(), seed=0)
    adapter.learn(state=0, action=1, reward=5.0, next_state=2, ended=True)
    assert adapter.agent.was_given == (0.1, True)
