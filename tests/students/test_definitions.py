"""`--agent` takes a class from a file that also trains it."""

import json
import sys
from pathlib import Path

import pytest

from robotgrid.students.agents.loading import load_agent
from robotgrid.students.programs import definitions

AGENT = """\
import math, gym
from gym import spaces
RATE = math.sqrt(0.25)

class Agent:
    def learn(self, state, action, reward, next_state):
        return RATE, GAMMA

    def episode(self, env):
        while True:
            env.step(0)

def train(env):
    Agent().episode(env)
"""


@pytest.fixture(autouse=True)
def without_gym(monkeypatch):
    monkeypatch.setattr(definitions, "find_spec", lambda name: None)


@pytest.mark.parametrize(
    "training",
    ["env = gym.make('x')\n1 / 0", "train(None)\n1 / 0", "for _ in range(9):\n    env.step(0)"],
)
def test_the_training_is_left_out_and_the_constants_are_kept(training):
    Path("mine.py").write_text(f"{AGENT}{training}\nGAMMA = 0.9\nenv.limit = 3\n", "utf-8")
    assert load_agent("mine.py")().learn(0, 0, 0, 0) == (0.5, 0.9)
    assert "gym" not in sys.modules


def test_a_main_block_does_not_stop_what_follows_it():
    source = f"{AGENT}if __name__ == '__main__':\n    train(None)\nGAMMA = RATE / 2\n"
    Path("mine.py").write_text(source, "utf-8")
    assert load_agent("mine.py")().learn(0, 0, 0, 0) == (0.5, 0.25)


def test_a_notebook_gives_its_class():
    texts = ["%pip install gym", AGENT, "GAMMA = 0.9", "train(gym.make('x'))"]
    cells = [{"cell_type": "code", "source": text} for text in texts]
    Path("mine.ipynb").write_text(json.dumps({"cells": cells}), "utf-8")
    assert load_agent("mine.ipynb:Agent")().learn(0, 0, 0, 0) == (0.5, 0.9)
