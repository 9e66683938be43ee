"""A world as a table of outcomes, as in Gymnasium's `P`, and its exact values."""

from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from robotgrid.learning.planning.model import Model, Outcome
from robotgrid.learning.planning.policy_evaluation import policy_evaluation
from robotgrid.learning.planning.value_iteration import value_iteration

Floats = NDArray[np.float64]

THETA = 1e-10
MOST_SWEEPS = 5000
MOST_STATES = 5000


class TableRow(NamedTuple):
    """One item of `P[state][action]`, in Gymnasium's order."""

    chance: float
    next_state: int
    reward: float
    done: bool

    def as_outcome(self) -> Outcome:
        return Outcome(self.chance, self.reward, self.next_state, self.done)


OutcomeTable = list[list[list[TableRow]]]  # by state, then by action


def read_table(value: Any) -> OutcomeTable | None:
    """A copy of a program's own `P`, or None if this is no such thing."""
    if not isinstance(value, dict | list) or not 1 < len(value) <= MOST_STATES:
        return None
    try:
        table = [
            [[_read_row(*row) for row in value[state][action]] for action in range(len(value[0]))]
            for state in range(len(value))
        ]
    except (LookupError, TypeError, ValueError):
        return None
    entries = [rows for actions in table for rows in actions]
    is_sound = all(
        abs(sum(row.chance for row in rows) - 1) < 0.02
        and all(0 <= row.next_state < len(table) for row in rows)
        for rows in entries
    )
    return table if entries and is_sound else None


def _read_row(chance: Any, next_state: Any, reward: Any, done: Any) -> TableRow:
    return TableRow(float(chance), int(next_state), float(reward), bool(done))


def is_absorbing(table: OutcomeTable, state: int) -> bool:
    """Whether every action stays in this state, and pays nothing."""
    return all(row.next_state == state and not row.reward for rows in table[state] for row in rows)


def exact_q(table: OutcomeTable, gamma: float, policy: Floats | None = None) -> Floats:
    """The value of each state and action: under `policy`, or else under the best policy."""
    actions = range(len(table[0]))
    outcomes = [
        {action: [row.as_outcome() for row in table[state][action]] for action in actions}
        for state in range(len(table))
    ]
    model = Model(outcomes, len(actions), gamma)
    values = [0.0] * len(table)
    if policy is None:
        sweeps = value_iteration(model, values, THETA)
    else:
        sweeps = policy_evaluation(model, values, policy.tolist(), THETA)
    for _ in islice(sweeps, MOST_SWEEPS):  # each sweep changes `values`
        pass
    return np.array([[model.q(s, action, values) for action in actions] for s in model.states])


def state_values(q: Floats, policy: Floats | None) -> Floats:
    """What each state is worth: under `policy`, or else by its best action."""
    values: Floats = q.max(axis=1) if policy is None else (q * policy).sum(axis=1)
    return values
