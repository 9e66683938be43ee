"""Judging a Q-table that was learned somewhere else."""

from collections.abc import Mapping, Sized
from dataclasses import replace
from typing import Any

import numpy as np

from robotgrid.errors import InputError
from robotgrid.evaluation.judge import Judge
from robotgrid.evaluation.verdict import Verdict
from robotgrid.levels.level import Level
from robotgrid.mdp.world import Floats
from robotgrid.students.agents.agent_run import checked_row
from robotgrid.students.agents.table_reading import row_of
from robotgrid.training.greedy_policy import PolicySnapshot, greedy_in


def verdict_on(table: Any, level: Level) -> Verdict:
    """The verdict on a table's greedy policy. Raises InputError if it does not fit the level.

    The table may have a row for each state, or be an array of a map's rows by columns by actions,
    or be a dictionary that is indexed by state or by (state, action).
    """
    world = level.world
    greedy = greedy_in(_as_array(table, level), world.allowed)
    snapshot = PolicySnapshot(episode=0, bits=np.packbits(greedy).tobytes())
    verdict = Judge.of(world, level.settings).verdict_on([snapshot])
    return replace(verdict, optimal_by=None)  # we know nothing of its training


def _as_array(table: Any, level: Level) -> Floats:
    """States by actions, with minus infinity where an action is not allowed."""
    world = level.world
    states, actions = world.shape
    grid = level.grid
    if isinstance(table, Mapping):
        _check_states(table, states)
    else:
        if grid and getattr(table, "shape", ()) == (grid.rows, grid.columns, actions):
            table = table.reshape(-1, actions)
        if not isinstance(table, Sized) or len(table) != states:
            raise InputError(f"{level.title} needs a table of {states} states by {actions} actions")

    q = np.full(world.shape, -np.inf)
    for state in np.flatnonzero(world.can_act).tolist():
        row = checked_row(row_of(table, state, actions), world.allowed[state], f"row {state}")
        np.copyto(q[state], row, where=world.allowed[state])
    return q


def _check_states(table: Mapping[Any, Any], states: int) -> None:
    for index in table:
        state = index[0] if isinstance(index, tuple) else index
        if state not in range(states):
            raise InputError(f"the table's states must be 0 to {states - 1}, not {state!r:.40}")
