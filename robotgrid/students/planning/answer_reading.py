"""Finding the values and the policy among whatever a planner returns or stores."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from robotgrid.students.own_code import is_own_class
from robotgrid.students.planning.name_hints import role_of
from robotgrid.students.planning.outcome_tables import Floats
from robotgrid.students.planning.tiny_worlds import WorldTemplate

RETURNED = "returned"
MOST_PARTS = 8  # of a returned tuple

# Each part of an answer, by a label such as "self.V" that says where it was found. A part has a
# number, or a row, for each state shown.
Parts = dict[str, Floats]


def returned_parts(result: Any, label: str = RETURNED) -> Iterator[tuple[str, Any]]:
    """The result itself, and each of its items or attributes, with a label for each."""
    yield label, result
    if isinstance(result, tuple | list) and len(result) <= MOST_PARTS:
        for index, part in enumerate(result):
            yield f"{label}[{index}]", part
    elif isinstance(result, dict):
        for key, part in result.items():
            if type(key) is str:
                yield f"{label}[{key}]", part
    elif is_own_class(result.__class__) and hasattr(result, "__dict__"):
        for name, part in vars(result).items():
            yield f"{label}.{name}", part


def read_part(value: Any, template: WorldTemplate, shown: list[int]) -> Floats | None:
    """None unless it gives each state a number, or a number for each action."""
    try:
        items = _at_states(value, template, shown)
        rows = np.array([_row(item, template.actions) for item in items], float)
    except Exception:  # it is the program's own object, which may fail in any way
        return None
    return rows if rows.shape in ((len(shown),), (len(shown), template.actions)) else None


def _at_states(value: Any, template: WorldTemplate, shown: list[int]) -> list[Any]:
    """What a dictionary, a function, a list or an array has for each of the states shown."""
    if isinstance(value, Mapping):
        if (shown[0], 0) in value:
            return [[value[state, action] for action in range(template.actions)] for state in shown]
        return [value[state] for state in shown]
    if callable(value):
        return [value(state) for state in shown]
    if isinstance(value, list) and value and np.shape(value[-1])[:1] == (template.states,):
        is_by_action = len(value) == template.actions and not isinstance(value[-1], np.ndarray)
        value = np.array(value) if is_by_action else value[-1]  # else it lists every sweep's
    if isinstance(value, np.ndarray):
        if value.size == template.states:
            value = value.ravel()
        elif (
            value.shape == (template.actions, template.states)
            and template.actions != template.states
        ):
            value = value.T
        elif value.shape[-1] == template.actions:
            value = value.reshape(template.states, template.actions)
    if isinstance(value, str) or len(value) != template.states:
        return []
    return [value[state] for state in shown]


def _row(row: Any, actions: int) -> Any:
    if isinstance(row, Mapping):
        return [row.get(action, 0) for action in range(actions)]
    return np.nan if row is None else row


def is_policy(rows: Floats, actions: int) -> bool:
    """Whether it could be one: an action for each state, or chances, or marks on the best."""
    if rows.ndim == 1:
        return bool((np.isin(rows, range(-1, actions)) | np.isnan(rows)).all())
    return bool(((rows >= 0) & (rows <= 1)).all())


def chosen_actions(row: Any) -> list[int]:
    """The likeliest actions of one state. -1 stands for none."""
    if np.ndim(row) == 0:
        return [int(row) if np.isfinite(row) else -1]
    return [int(action) for action in np.flatnonzero(row >= row.max() - 1e-9)] or [-1]


class AnswerLabels(NamedTuple):
    """Which parts are a planner's answers. Either is "" if it gives none that we can read."""

    values: str = ""
    policy: str = ""


def is_near(answers: list[Parts], label: str, right_values: list[Floats]) -> bool:
    """Whether this part holds about the right values, or a Q-table whose maxima are those."""
    return all(
        np.allclose(parts[label].reshape(len(right), -1).max(axis=1), right, rtol=0.1)
        for parts, right in zip(answers, right_values, strict=True)
    )


def _changes(answers: list[Parts], label: str) -> bool:
    first = answers[0][label]
    return not all(np.allclose(parts[label], first, equal_nan=True) for parts in answers)


def _role_of_part(label: str) -> str:
    return role_of(label.rpartition(".")[2])


def find_answer_labels(
    answers: list[Parts], right_values: list[Floats], actions: int
) -> AnswerLabels:
    """The parts that change from one world to the next are the values and the policy."""
    labels = [
        label
        for label, first in answers[0].items()
        if all(label in parts and parts[label].shape == first.shape for parts in answers)
    ]
    changing = [label for label in labels if _changes(answers, label)]
    policies = [one for one in labels if all(is_policy(parts[one], actions) for parts in answers)]

    def signs(label: str) -> tuple[bool, bool, bool]:
        """Whether it was returned, is about right, and is named like an answer."""
        is_named = _role_of_part(label) in ("values", "policy")
        return label.startswith(RETURNED), is_near(answers, label, right_values), is_named

    def merit(label: str) -> tuple[bool, ...]:
        return (*signs(label), answers[0][label].ndim == 1)

    # A stored table of rewards changes too, so one that is not returned must be right or named.
    tables = [
        label
        for label in changing
        if label not in policies and any(signs(label)) and _role_of_part(label) != "rewards"
    ]
    values = max(tables, key=merit, default="")
    policy = max((one for one in changing if one in policies), key=merit, default="")
    # What it returns beside a real answer, and never fills in, is the other half of the answer.
    blanks = [one for one in policies if one not in changing and one.startswith(RETURNED)]
    if values and not policy and blanks:
        policy = blanks[0]
    elif policy and not values:
        values = next((one for one in blanks if answers[0][one].ndim == 1), "")
    return AnswerLabels(values, policy)
