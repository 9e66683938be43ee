"""The book's slow figures, beside the NumPy loop that one would write for each.

    python -m tests.benchmarks.book

The loops run a tenth or a fifth of the seeds, scaled up, and leave out start-up. Ours is the wall
time of the whole process, which may use every core.
"""

import os
import subprocess
import time

import numpy as np

from tests.book import COMMANDS
from tests.terminal import ROBOTGRID

rng = np.random.default_rng(0)


def table_of(name, **settings):
    from robotgrid.gym import RobotGridEnv

    env = RobotGridEnv(name, **settings)
    return env.P, int(env.level.world.starts[0]), env.level.world.allowed


def step(table, state, action):
    outcomes = table[state][action]
    return outcomes[rng.integers(len(outcomes)) if len(outcomes) > 1 else 0][1:]  # all are even


def choose(row):
    is_open = row > -np.inf if rng.random() < 0.1 else row == row.max()
    return rng.choice(np.flatnonzero(is_open))


def control(name, alpha, gamma, episodes=10**9, steps=10**9, planning=0):
    table, start, allowed = table_of(name)

    def run():
        q, model, seen, taken = np.where(allowed, 0.0, -np.inf), {}, [], 0
        for _ in range(episodes):
            state, ended = start, False
            while not ended:
                action, taken = choose(q[state]), taken + 1
                if (state, action) not in model:
                    seen.append((state, action))
                model[state, action] = after, _, ended = step(table, state, action)
                for replay in range(1 + planning):
                    s, a = seen[rng.integers(len(seen))] if replay else (state, action)
                    s2, r, done = model[s, a]
                    q[s, a] += alpha * (r + (0 if done else gamma * q[s2].max()) - q[s, a])
                state = after
                if taken == steps:
                    return

    return run


def n_step(n, alpha):
    values, truth = np.zeros(21), np.arange(-9, 10) / 10
    for _ in range(10):
        states = [10]
        while 0 < states[-1] < 20:
            states.append(states[-1] + (1 if rng.random() < 0.5 else -1))
        rewards = [0] * (len(states) - 2) + [1 if states[-1] else -1]
        for at, state in enumerate(states[:-1]):
            target = sum(rewards[at : at + n]) + values[states[min(at + n, len(states) - 1)]]
            values[state] += alpha * (target - values[state])
        np.sqrt(np.mean((values[1:-1] - truth) ** 2))


LOOPS = {  # the runs of one seed, and how many seeds the figure has
    "6-6": ([control("cliff", 0.5, 1, 500)] * 2, 50),
    "6-5": ([control("maximization-bias", 0.1, 1, 300)] * 2, 1000),
    "7-2": ([lambda n=n, a=a: n_step(2**n, a / 10) for n in range(10) for a in range(11)], 100),
    "8-2": ([control("dyna-maze", 0.1, 0.95, 50, planning=n) for n in (0, 5, 50)], 10),
    "8-4": ([control("blocking-maze", 1, 0.95, steps=3000, planning=10)] * 2, 20),
    "8-5": ([control("shortcut-maze", 1, 0.95, steps=6000, planning=50)] * 2, 5),
}

if __name__ == "__main__":
    for name, (runs, seeds) in LOOPS.items():
        began, some = time.perf_counter(), max(1, seeds // 10)
        for run in runs * some:
            run()
        loop, ours = (time.perf_counter() - began) * seeds / some, []
        for fast in "01":
            began, environment = time.perf_counter(), os.environ | {"ROBOTGRID_FAST": fast}
            subprocess.run(
                [*ROBOTGRID, *COMMANDS[name], "--seeds", str(seeds)],
                check=True,
                capture_output=True,
                env=environment,
            )
            ours.append(time.perf_counter() - began)
        print(f"{name}: loop {loop:.1f} s; base {ours[0]:.1f} s, fast {ours[1]:.1f} s", flush=True)
