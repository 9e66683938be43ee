"""What the textbook makes of one step of a program's, at the program's own α and γ."""

import numpy as np

from robotgrid.students.live.messages import TextbookUpdate
from robotgrid.students.marking.futures import BEST, DOUBLE, NEXT_ACTION, SAMPLED
from robotgrid.students.marking.moves import Move
from robotgrid.students.marking.n_step_check import find_lag
from robotgrid.students.marking.rates import named
from robotgrid.students.marking.rule_fit import AlphaSchedule, Rule
from robotgrid.students.marking.table_study import TableStudy
from robotgrid.students.marking.update_check import Intent, UpdateCheck
from robotgrid.students.observing.records import Training


def learns_later(study: TableStudy) -> bool:
    """Whether a step's entry changes some steps after it, even if by no rule that we know."""
    if study.monte_carlo or study.n_step:
        return True
    return study.axis is None and len(study.names) == 1 and bool(find_lag(study.history))


def right_rule(study: TableStudy, rigged: Training, intent: Intent) -> Rule | None:
    """The program's own rule if that is right, and otherwise the one that it most likely meant.

    There is none for a method that learns from a step later on, as Monte Carlo does.
    """
    if learns_later(study):
        return None
    if study.rule:
        check = UpdateCheck(study.rule, study.moves, [], intent)
        fault = check.fault()
        return check.intended_rule("swapped" in fault.message) if fault else study.rule

    # Its updates fit no formula, so only the names of its variables tell its α and γ.
    numbers = rigged.steps[-1].numbers if rigged.steps else {}
    alphas = list(named("alpha", numbers))
    gammas = list(named("gamma", numbers).values())
    if not alphas or not gammas:
        return None
    future = NEXT_ACTION if intent.says_sarsa else BEST
    return Rule(1.0, gammas[-1], 1.0, future, AlphaSchedule(alphas[-1]))


def textbook_update(rule: Rule, move: Move) -> TextbookUpdate | None:
    """None if some number that it needs is unknown."""
    reward = rule.reward_at(move)
    if not np.isfinite(reward):
        reward = move.step.reward
    updates = []
    for future in _possible_futures(rule, move):
        error = reward + rule.gamma * (future or 0) - move.old
        alpha = rule.alpha_at(move)
        if rule.schedule is None:  # it falls in its own way, so any share up to the whole is right
            alpha = min(max((move.new - move.old) / error, 0), 1) if error else 0
        value = move.old + alpha * error
        if np.isfinite(value):
            agrees = bool(rule.matches(move, value))
            updates.append(
                TextbookUpdate(float(alpha), rule.gamma, reward, future, float(value), agrees)
            )
    return max(updates, key=lambda update: update.agrees, default=None)  # or else the first


def _possible_futures(rule: Rule, move: Move) -> list[float | None]:
    """What the next state may rightly be worth. There are several if we cannot see the choice."""
    if move.step.terminated:
        return [None]
    if move.next_values is None:
        return []
    future = rule.future_at(move)
    if np.isfinite(future) and rule.future != SAMPLED and not rule.masks_actions:
        return [future]
    values = move.next_values
    if rule.future == DOUBLE and move.other_next_values is not None:  # its best actions tie
        values = move.other_next_values[values == values.max()]
    return [*sorted(values.tolist(), reverse=True)]
