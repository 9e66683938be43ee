"""Shorthands, and a second solver that shares no code with the first."""

import json
import random
from importlib.util import find_spec
from pathlib import Path

import pytest

from robotgrid.cli.main import main
from robotgrid.levels.level import parse_level
from robotgrid.levels.loading import load_level
from robotgrid.training.trainer import Trainer

needs_numba = pytest.mark.skipif(not find_spec("numba"), reason="needs numba")
ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
UP, DOWN, LEFT, RIGHT = range(4)
TABLE = "state,action,next,probability,reward\n"


def level(text, **flags):
    """A shipped level by name, or a text in which / ends a row."""
    if text[0].islower() and not set(text) & set(":/\n ."):
        return load_level(text, flags)
    return parse_level(text if "\n" in text else text.replace("/", "\n"), "test", flags)


def trainer(text, seed=0, **flags):
    return Trainer(level(text, **flags), seed)


def trained(text, seed=0, **flags):
    run = trainer(text, seed, **flags)
    if run.settings.episodes >= 500:
        run.compile()
    run.advance(episodes=run.settings.episodes)
    return run


def coach(run, *actions):
    for action in actions:
        run.force(action)
        run.advance(1, trace=1)
    return run.recent(1)[0]


def outcomes(world, state, action):
    """{(next state, reward, ends): probability}"""
    state = world.states.index(state) if isinstance(state, str) else state
    entry, found = state * len(world.actions) + action, {}
    for at in range(world.first_outcome[entry], world.first_outcome[entry + 1]):
        key = world.states[world.next_state[at]], world.reward[at], bool(world.ends[at])
        found[key] = found.get(key, 0) + world.probability[at]
    return found


def command(capsys, *words):
    status = main([str(word) for word in words])
    return status, *capsys.readouterr()


def command_json(capsys, *words):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    status, out, err = command(capsys, *words, "--json")
    assert (status, err) == (0, "")
    return json.loads(out, parse_constant=refuse)


def random_map(seed, most=5, tiles="......#ML"):
    """Rows with a start, a goal, and a clear way along the top and down the right."""
    rng = random.Random(seed)
    height, width = rng.randint(2, most), rng.randint(3, most)
    rows = [[rng.choice(tiles) for _ in range(width)] for _ in range(height)]
    rows[0] = ["."] * width
    for row in rows:
        row[-1] = "."
    rows[0][0], rows[-1][-1] = "S", "G"
    return ["".join(row) for row in rows]


def textbook_value(rows, gamma, slip=0.0):
    """The start's optimal value under default rewards, by value iteration on dictionaries."""
    steps = {(-1, 0), (1, 0), (0, -1), (0, 1)}

    def result(state, step):
        (row, column), gone = state
        to = row + step[0], column + step[1]
        inside = 0 <= to[0] < len(rows) and 0 <= to[1] < len(rows[0])
        tile = rows[to[0]][to[1]] if inside else "#"
        if tile in "GM":
            return None, 100 if tile == "G" else -100
        if tile == "L" and to not in gone:
            return (to, gone | {to}), 5
        return (state if tile == "#" else (to, gone)), -1

    start = ((0, 0), frozenset())
    values, todo = {None: 0.0}, [start]
    while todo:
        if (state := todo.pop()) not in values:
            values[state] = 0.0
            todo += [result(state, step)[0] for step in steps]

    def worth(state, step):
        ways = [(step, 1 - slip), (step[::-1], slip / 2), ((-step[1], -step[0]), slip / 2)]
        results = [(*result(state, way), chance) for way, chance in ways if chance]
        return sum(chance * (reward + gamma * values[after]) for after, reward, chance in results)

    change = 1.0
    while change > 1e-11:
        change = 0.0
        for state in filter(None, values):
            best = max(worth(state, step) for step in steps)
            change, values[state] = max(change, abs(best - values[state])), best
    return values[start]
