"""Everything the learning loop reads and writes, as plain numbers and flat arrays.

numba can compile code over these, and a copy of them is a complete checkpoint.
"""

from typing import NamedTuple

import numpy as np

from robotgrid.worlds.chance import Array
from robotgrid.worlds.world import World

Q_LEARNING, SARSA, EXPECTED_SARSA, DOUBLE_Q = range(4)  # in the order of settings.ALGORITHMS
EXPLOITED, BROKE_TIE, EXPLORED, COACHED, PLANNED = range(5)  # how an action came to be taken
NOTHING = -1
TRACE_ROWS, TRACE_COLUMNS = 128, 20
RECORD_ROWS = 2048


class Rules(NamedTuple):
    """The World, which the robot knows only by acting in it."""

    actions: tuple[int, ...]  # a tuple's length is known when compiling, so its loops unroll
    first: Array
    threshold: Array
    next_state: Array
    reward: Array
    event: Array
    bonus: Array
    bonus_reward: Array
    starts: Array
    start_threshold: Array
    menu: Array  # per state, a row that begins with the actions allowed there
    menu_size: Array
    is_random: int

    @classmethod
    def of(cls, world: World) -> "Rules":
        menu = np.argsort(~world.allowed, axis=1, kind="stable").astype(np.uint8).ravel()
        return cls(
            tuple(range(len(world.actions))),
            world.first.view(np.uint32),  # unsigned, so numba skips its test for negative indexes
            world.threshold,
            world.next_state.view(np.uint32),
            world.reward,
            world.event,
            world.bonus,
            world.bonus_reward,
            world.starts,
            world.start_threshold,
            menu,
            world.allowed.sum(axis=1, dtype=np.int8),
            int(world.is_random),
        )


class Brain(NamedTuple):
    """What the robot has learned. An entry is `state * len(actions) + action`."""

    q: Array  # per entry; minus infinity where the action is not allowed
    visits: Array
    # Per state, kept up to date so that choosing never searches a row:
    best_value: Array
    best_action: Array
    ties: Array  # how many actions share the best value
    # Double Q-learning's two tables, one after the other. `q` is their mean.
    halves: Array
    # Dyna's model: the entries tried, how often each outcome followed, and what it last paid.
    tried: Array
    tried_times: Array
    seen_times: Array
    seen_reward: Array
    # Not knowledge, but part of a checkpoint: the last episode in which each bonus was taken.
    taken_in: Array


class Knobs(NamedTuple):
    algorithm: int
    alpha: float
    alpha_decay: float
    gamma: float
    epsilon_decay: float
    epsilon_min: float
    planning: int
    max_steps: int


class Progress(NamedTuple):
    """Where a run stands between two steps."""

    steps: int = 0
    episodes: int = 0
    rolls: int = 0  # how much of the seed's random stream is used
    state: int = NOTHING
    action: int = NOTHING  # already decided, by SARSA or by a coach
    how: int = EXPLOITED
    length: int = 0
    score: float = 0.0
    epsilon: float = 0.0
    goals: int = 0
    tried: int = 0  # how much of Brain.tried is filled
    cuts: int = 0  # episodes that max-steps cut short


class Orders(NamedTuple):
    """When to stop, and what to write down."""

    steps: int
    episodes: int
    events: int  # a bit mask: stop after a traced step with one of these events
    trace_from: int
    watched: int  # an entry whose every update is traced
    tracing: bool  # False if neither of those can apply


class Notes(NamedTuple):
    records: Array  # return, length and ε of each episode finished in this call
    trace: Array  # a ring of recent steps
    watch: Array  # a ring of the watched entry's updates
    watch_count: Array
