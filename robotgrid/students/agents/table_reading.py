"""Reading one state's action values from a Q-table, however a student chose to store it."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from robotgrid.students.table_watching import is_data_frame

# How a state becomes a key. Any other way is the name of the agent's own method for it.
AS_IT_IS = "as it is"
AS_TEXT = "as text"


class Table(NamedTuple):
    """Where an agent keeps a Q-table, and how that is laid out."""

    name: str  # of an attribute or a shared variable, with dots if it lies deeper
    half: int | None = None  # which of the two, if one array or list holds both of Double Q's
    keyed: str = AS_IT_IS
    is_action_first: bool = False

    def __str__(self) -> str:
        return self.name if self.half is None else f"{self.name}[{self.half}]"

    @property
    def last_name(self) -> str:
        """The name by which the agent's code speaks of it."""
        return self.name.replace(".", " ").split()[-1]


def row_of(table: Any, state: Any, actions: int, labels: Sequence[Hashable] = ()) -> Any:
    """The values of a state's actions. `actions` is how many there are.

    The table may be an array, a list, a DataFrame, a dictionary by state, or a dictionary by
    (state, action). What it lacks counts as 0, unless it is a defaultdict, which has its own
    default. `labels` are what it calls the actions, if not 0, 1, 2 and so on.
    """
    if is_data_frame(table):
        return table.loc[[state]].to_numpy()[0] if state in table.index else [0.0] * actions
    if isinstance(table, list) and isinstance(state, tuple):
        return as_row(table[state[0]][state[1]], actions, labels)
    if not isinstance(table, Mapping) or state in table:
        return as_row(table[state], actions, labels)

    make_default = getattr(table, "default_factory", None)
    if not make_default:
        return [table.get((state, action), 0.0) for action in labels or range(actions)]
    # A defaultdict of single numbers is keyed by (state, action), and one of rows by state.
    if np.isscalar(make_default()):
        return [table[state, action] for action in labels or range(actions)]
    return as_row(table[state], actions, labels)


def column_of(table: Any, state: Any, actions: int, labels: Sequence[Hashable] = ()) -> Any:
    """The same, from a table that is indexed by the action first."""
    keys = labels or range(actions)
    if is_data_frame(table):
        return table[state].to_numpy() if state in table.columns else [0.0] * actions
    if not isinstance(table, Mapping):
        return [row[state] for row in table]
    if isinstance(next(iter(table), None), tuple):
        return [table.get((action, state), 0.0) for action in keys]
    rows = [table.get(action, {}) for action in keys]
    return [row.get(state, 0.0) if isinstance(row, Mapping) else row[state] for row in rows]


def as_row(values: Any, actions: int, labels: Sequence[Hashable] = ()) -> Any:
    """Turn a dictionary by action into a list. Anything else is taken to be a row already."""
    if not isinstance(values, Mapping):
        return values
    if hasattr(values, "default_factory"):
        # `get` would ignore a defaultdict's default.
        return [values[action] for action in labels or range(actions)]
    return [values.get(action, 0.0) for action in labels or range(actions)]
