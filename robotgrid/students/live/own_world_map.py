"""Drawing a map of a world of the program's own, whose states are rows and columns.

We see only what its steps lead to, so a wall or a trap that was never met is drawn as floor.
"""

from collections import Counter
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from robotgrid.levels.grid import ACTIONS
from robotgrid.levels.parsing.table_world import are_goals
from robotgrid.students.observing.records import Training

Cell = tuple[int, int]

SHIFTS = dict(zip([(-1, 0), (1, 0), (0, -1), (0, 1)], ACTIONS, strict=True))
LONGEST_SIDE = 60


class OwnMap(NamedTuple):
    picture: str  # as a level's `picture` setting has it
    cells: list[Cell]  # the states, in the picture's order
    directions: dict[Hashable, str]  # for each action


def could_be_map(training: Training) -> bool:
    """Whether it has four actions, and each state is a pair of small whole numbers."""
    actions = {action for _, action in training.outcomes}
    return len(actions) == len(ACTIONS) and all(_is_cell(state) for state, _ in training.outcomes)


def _is_cell(state: Any) -> bool:
    is_pair = isinstance(state, tuple) and len(state) == 2
    return is_pair and all(type(part) is int and 0 <= part < LONGEST_SIDE for part in state)


def map_of(real: Training, rigged: Training) -> OwnMap | None:
    """None unless the actions go up, down, left and right, and some step reached a goal."""
    moves: dict[Any, Any] = rigged.outcomes | real.outcomes  # the rigged run explores more
    states = {state for state, _ in moves} | {next_state for next_state, _, _ in moves.values()}
    endings = [outcome for outcome in map(moves.get, real.outcomes) if outcome and outcome[1]]
    if not endings or not all(map(_is_cell, states)):
        return None
    shifts = _usual_shifts(moves)
    if sorted(shifts.values()) != sorted(SHIFTS):
        return None

    corner = np.min(list(states), axis=0).clip(max=1)  # some programs count from 1
    far_corner = np.max(list(states), axis=0)
    rows = range(corner[0], far_corner[0] + 1)
    columns = range(corner[1], far_corner[1] + 1)
    symbols = {(row, column): "." for row in rows for column in columns}
    # A cell that it heads for, and is never in, is a cliff or a wall.
    for (state, action), (next_state, _, _) in moves.items():
        ahead = (state[0] + shifts[action][0], state[1] + shifts[action][1])
        is_sent_back = next_state == real.steps[0].state and next_state != state
        if ahead in symbols and ahead not in states:
            if is_sent_back:
                symbols[ahead] = "C"
            elif next_state == state and symbols[ahead] == ".":
                symbols[ahead] = "#"
    # A cell that ends an episode is a goal or a mine.
    rewards = np.array([reward for _, _, reward in endings], float)
    places = np.array([list(symbols).index(cell) for cell, _, _ in endings])
    goals = are_goals(places, rewards, np.ones(len(endings), bool))
    for (cell, _, _), is_goal in zip(endings, goals, strict=True):
        symbols[cell] = "G" if is_goal else "M"
    start: Any = real.steps[0].state
    symbols[start] = "S"

    picture = "/".join("".join(symbols[row, column] for column in columns) for row in rows)
    directions = {action: SHIFTS[shift] for action, shift in shifts.items()}
    return OwnMap(picture, list(symbols), directions)


def _usual_shifts(moves: dict[Any, Any]) -> dict[Hashable, Cell]:
    """For each action, the way that it most often moves the robot."""
    shifts: dict[Hashable, Counter[Cell]] = {}
    for (state, action), (next_state, _, _) in moves.items():
        shift = (next_state[0] - state[0], next_state[1] - state[1])
        if shift in SHIFTS:
            shifts.setdefault(action, Counter())[shift] += 1
    return {action: counts.most_common(1)[0][0] for action, counts in shifts.items()}
