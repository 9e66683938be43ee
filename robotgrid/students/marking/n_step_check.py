"""Checking a program whose updates come some steps late (Sutton and Barto, section 7.2).

An n-step update changes an entry by

    α × (r₁ + γ × r₂ + ... + γⁿ⁻¹ × rₙ + γⁿ × future − old)

As in `rule_fit.py`, that is a weighted sum, so least squares finds the weights. Each should be γ
times the one before.
"""

from typing import NamedTuple

import numpy as np

from robotgrid.formatting import short_number
from robotgrid.students.marking.findings import Finding
from robotgrid.students.marking.futures import BEST, FUTURES, NEXT_ACTION, Rows
from robotgrid.students.marking.moves import Move, moves_of
from robotgrid.students.marking.rule_fit import ENOUGH_MOVES
from robotgrid.students.marking.table_layout import (
    EntryUpdate,
    LateHistory,
    TableHistory,
    TableLayout,
    action_axis,
)
from robotgrid.students.observing.records import Training

MOST_LAG = 16
WEIGHT_TOLERANCE = 1e-3


def late_updates(history: TableHistory, lag: int) -> list[EntryUpdate]:
    """Each update, paired with the step that came `lag` steps before it."""
    steps = history.all_steps()
    late = []
    for step, later in zip(steps, steps[lag:], strict=False):
        is_same_episode = (later.episode, later.number) == (step.episode, step.number + lag)
        updates = list(history.updates(later).values())
        if is_same_episode and len(updates) == 1 and not later.is_last:
            late.append(updates[0]._replace(step=step))
    return late


def find_lag(history: TableHistory) -> int | None:
    """The lag is the one at which a key of each updated path goes with the action."""
    lags = [lag for lag in range(1, MOST_LAG) if action_axis(late_updates(history, lag))]
    return min(lags, default=None)


def find_n_step_rule(history: TableHistory, rigged: Training, lag: int) -> "NStepRule | None":
    updates = late_updates(history, lag)
    late = LateHistory(history.names, history.trainings, updates)
    layout = TableLayout(late, action_axis(updates) or -1)
    return _fit(updates, moves_of(late, layout, rigged), lag)


class NStepRule(NamedTuple):
    of_old: float
    of_rewards: list[float]
    of_future: float
    future: str
    example: EntryUpdate

    @property
    def lag(self) -> int:
        return len(self.of_rewards) - 1

    @property
    def alpha(self) -> float:
        return -self.of_old

    @property
    def gamma(self) -> float:
        return self.of_rewards[1] / self.of_rewards[0]

    def fault(self) -> Finding | None:
        weights = np.array([*self.of_rewards, self.of_future]) / self.alpha
        gamma = max(weights[1], weights[-1] ** (1 / len(self.of_rewards)) if weights[-1] > 0 else 0)
        right = gamma ** np.arange(len(weights))
        if np.allclose(weights, right, atol=WEIGHT_TOLERANCE) and 0 < gamma < 1 + WEIGHT_TOLERANCE:
            return None
        own = ", ".join(short_number(round(weight, 4), 3) for weight in weights[:-1])
        message = (
            f"Its {len(self.of_rewards)}-step update weighs the rewards by {own} and the future by "
            f"{short_number(round(weights[-1], 4), 3)}. The first weight should be 1, and each of "
            "the others γ times the one before."
        )
        return Finding.at(self.example.write.line, "wrong-return", message)


def _fit(late: list[EntryUpdate], moves: list[Move], lag: int) -> NStepRule | None:
    by_number = {move.step.number: move for move in moves}
    updates = []
    spans = []
    for update in late:
        numbers = range(update.step.number, update.step.number + lag + 1)
        if all(number in by_number for number in numbers):
            updates.append(update)
            spans.append([by_number[number] for number in numbers])
    if len(updates) < 2 * ENOUGH_MOVES + lag:
        return None

    rows = Rows.of([span[-1] for span in spans])
    known = [
        [one.old, *(move.step.reward for move in span)]
        for one, span in zip(updates, spans, strict=True)
    ]
    changes = np.array([update.new - update.old for update in updates])
    best = FUTURES[BEST](rows)
    mean = rows.next_values.mean(axis=1)
    for future, columns in [
        (NEXT_ACTION, [FUTURES[NEXT_ACTION](rows)]),
        (BEST, [best]),
        (BEST, [best, mean]),
    ]:
        inputs = np.column_stack([known, *columns])
        is_known = np.isfinite(inputs).all(axis=1) & np.isfinite(changes)
        weights, _, rank, _ = np.linalg.lstsq(inputs[is_known], changes[is_known], rcond=1e-9)
        is_exact = np.allclose(inputs[is_known] @ weights, changes[is_known], atol=1e-4)
        if rank == inputs.shape[1] and is_exact and weights[0] < 0 and weights[1]:
            of_rewards = weights[1 : lag + 2].tolist()
            of_future = float(weights[lag + 2 :].sum())
            return NStepRule(float(weights[0]), of_rewards, of_future, future, updates[0])
    return None


def unlearned_last_steps(
    history: TableHistory, rigged: Training, rule: NStepRule
) -> Finding | None:
    """When an episode ends, its last n − 1 steps are still waiting for their updates."""
    steps = history.steps_of(rigged)
    lag = rule.lag
    ends = [
        step
        for earlier, step in zip(steps, steps[lag:], strict=False)
        if step.terminated and step.is_last and earlier.episode == step.episode
    ]
    if len(ends) < ENOUGH_MOVES or any(len(history.updates(step)) > 1 for step in ends):
        return None
    message = (
        f"When its episode ended at {ends[0].when}, the last {lag} steps had not yet been "
        "learned from, and they never were. Go on updating until they have."
    )
    return Finding.at(rule.example.write.line, "last-step-unlearned", message)
