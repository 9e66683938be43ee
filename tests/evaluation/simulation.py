"""Random worlds, and plain simulation of a policy in them. It shares no code with the judge."""

import random

import numpy as np

from robotgrid.errors import InputError
from robotgrid.mdp.world import MoveKind
from tests.helpers import TABLE, level, random_map


def random_level(seed):
    """Slip, several starts, tight caps, long routes, and huge and tiny rewards."""
    rng = random.Random(seed)
    size = rng.choice([1, 1, 1e9, 1e-9])
    flags = {"gamma": rng.choice([0.5, 0.95, 0.95, 1]), "max_steps": rng.choice([3, 8, 30, 120])}
    if seed % 3:
        rows = random_map(seed, tiles=".......#MLSC")
        if seed % 7 == 0:
            rows = ["S" + "." * rng.randint(20, 60) + "G"]
            flags["max_steps"] = 120
        rewards = {
            "goal_reward": size * rng.choice([1, 100]),
            "step_reward": rng.choice([-1, -1, 0, -1e-3]) * min(size, 1),
            "mine_reward": -100 * size,
        }
        return level("/".join(rows), slip=rng.choice([0, 0.1, 0.6]), **rewards, **flags)
    lines = [
        f"s{state},a{action},{after},{1 / len(ways)!r},{size * rng.randint(-4, 3)}"
        for state in range(4)
        for action in range(rng.randint(1, 3))
        for ways in [rng.sample(["s0", "s1", "s2", "s3", "won", "lost"], rng.choice([1, 2, 2]))]
        for after in ways
    ]
    header = f"start: {rng.choice(['s0', 's0, s1'])}\nend: won\nbad-end: lost\n"
    try:
        return level(header + TABLE + "\n".join(lines), **flags)
    except InputError:  # no goal in reach, or an end that nothing leads to
        return random_level(seed + 3000)


def simulate(world, max_steps, chosen, episodes=3000):
    """Each episode's arrival and score, with tied actions taken evenly."""
    rng = np.random.default_rng(0)
    width = len(world.actions)
    state = rng.choice(world.starts, episodes, p=world.start_probability)
    arrived = np.zeros(episodes)
    score = np.zeros(episodes)
    going = np.arange(episodes)
    taken = np.zeros((episodes, len(world.bonus_reward) + 1), bool)
    running = np.append(0, np.cumsum(world.probability))
    for _ in range(max_steps):
        action = (chosen[state] * rng.uniform(1, 2, (len(going), width))).argmax(axis=1)
        first = world.first_outcome[state * width + action]
        luck = running[first] + rng.uniform(1e-9, 1 - 1e-9, len(going))
        outcome = np.searchsorted(running, luck) - 1
        bonus = world.bonus[outcome]
        is_fresh = (bonus >= 0) & ~taken[going, bonus]
        taken[going, bonus] = True
        prize = np.append(world.bonus_reward, 0)[bonus]
        score[going] += np.where(is_fresh, prize, world.reward[outcome])
        arrived[going] = world.move_kind[outcome] == MoveKind.GOAL
        goes_on = ~world.ends[outcome]
        going = going[goes_on]
        state = world.next_state[outcome][goes_on]
    return arrived, score


def margin(samples, largest):
    """Four standard errors, and room for an outcome so rare that no episode met it."""
    return 4 * samples.std() / len(samples) ** 0.5 + 6 * largest / len(samples)
