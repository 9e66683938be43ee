"""The ways in which a method of a student's agent might be called, to choose or to learn.

A parameter whose name we know is always given what the name asks for, even if the update then
comes out wrong: that is the student's bug, and must be seen. Only unknown names are shuffled.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from inspect import Parameter
from typing import Any

from robotgrid.students.agents.constructor_calls import (
    CHOSEN_ROLES,
    MOST_WAYS,
    Call,
    combinations,
    spelled_out,
)
from robotgrid.students.name_roles import has_default, kind_and_time, method_role_of

USUAL_MOVE = ("state", "action", "reward", "next_state", "ended")
MOVE_ROLES = (*USUAL_MOVE, "next_action", "truncated")

# What a learning method may take, the likeliest first. An agent that takes less than a whole
# move must remember the rest from when it chose.
LEARNING_FORMS = (
    USUAL_MOVE[:4],
    USUAL_MOVE,
    (*USUAL_MOVE[:4], "next_action"),
    (*USUAL_MOVE[:4], "next_action", "ended"),
    ("reward", "next_state"),
    ("reward", "next_state", "ended"),
    ("action", "reward", "next_state"),
    ("action", "reward", "next_state", "ended"),
)

# What is tried for a parameter that is no part of a move, and whose name tells us nothing.
UNKNOWN_ROLES = ("nothing", "action_list", "env", "a_fraction")


class Transition(tuple[Any, ...]):
    """A whole move as one argument. It answers to `t[0]`, `t.state` and `t["next_state"]`."""

    by_role: dict[str, Any]

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        kind, time = kind_and_time(key)
        return self.by_role[f"next_{kind}" if time > 0 else method_role_of(key)]

    def __getattr__(self, name: str) -> Any:
        if name == "by_role" or method_role_of(name) not in MOVE_ROLES:
            raise AttributeError(name)
        return self[name]


def _roles_by_name(parameters: Sequence[Parameter]) -> dict[str, str]:
    """Each parameter's role, or "". Of two states or two actions, the later is the next one."""
    roles = {}
    for position, parameter in enumerate(parameters):
        role = method_role_of(parameter.name)
        # Early in the list, a letter such as `y` or `t` is more likely just a letter.
        is_letter = len(parameter.name) == 1 and position < 4 and role not in MOVE_ROLES
        # And in a method, `state_vector` or `action_chosen` is no count, as `n_actions` is.
        is_one_action = role == "actions" and parameter.name.startswith("action")
        is_vague = role in ("states", "config") or is_one_action
        roles[parameter.name] = "" if is_letter or is_vague else role
    for kind in ("state", "action"):
        names = [name for name, role in roles.items() if role == kind]
        names.sort(key=lambda name: kind_and_time(name)[1])
        if len(names) > 1 or (names and kind_and_time(names[0])[1] > 1):
            roles[names[-1]] = f"next_{kind}"
    return roles


def _possible_roles(parameter: Parameter, role: str) -> Sequence[str]:
    """What to try for a parameter. "" stands for its default."""
    if has_default(parameter):
        # A default that turns exploring off is meant for playing, and the loop passes another.
        is_off = role == "epsilon" and parameter.default == 0
        is_authors_choice = role in (*CHOSEN_ROLES, "rng", "seed")
        if not role or (is_authors_choice and not is_off):
            return [""]
        return [role] if role in MOVE_ROLES else [role, ""]
    if role in ("action_space", "action_list"):
        return [role, "action_space" if role == "action_list" else "action_list"]
    return [role] if role else UNKNOWN_ROLES


def _calls(method: str, parameters: Sequence[Parameter], roles: dict[str, str]) -> Iterator[Call]:
    choices = {item.name: _possible_roles(item, roles[item.name]) for item in parameters}
    for chosen in itertools.islice(combinations(choices), MOST_WAYS // 4):
        yield Call.of(method, parameters, chosen)


def choosing_calls(method: str, parameters: Sequence[Parameter]) -> list[Call]:
    """The ways to ask a method for an action. Some may have no place for the state."""
    parameters = spelled_out(parameters, ["state"])
    roles = _roles_by_name(parameters)
    roles = {name: "state" if role == "next_state" else role for name, role in roles.items()}
    if "action" in roles.values() or list(roles.values()).count("state") > 1:
        return []
    unknown = [name for name, role in roles.items() if not role]
    if "state" in roles.values() or not unknown:
        return list(_calls(method, parameters, roles))
    return [
        call for name in unknown for call in _calls(method, parameters, roles | {name: "state"})
    ]


def learning_calls(method: str, parameters: Sequence[Parameter], unpacked: list[str]) -> list[Call]:
    """The ways to tell a method of a move, the usual order first.

    `unpacked` are the names into which it takes a tuple apart, if it does.
    """
    parameters = spelled_out(parameters, USUAL_MOVE)
    roles = _roles_by_name(parameters)
    calls = [
        call
        for move_roles in _move_orders(parameters, roles)
        for call in _calls(method, parameters, move_roles)
    ]
    # One parameter with an unknown name may take the whole move, as in `update(transition)`.
    unknown = [item for item in parameters if not roles[item.name] and not has_default(item)]
    if len(unknown) == 1 and not set(roles.values()) & set(MOVE_ROLES):
        parts = [Parameter(name, Parameter.POSITIONAL_ONLY) for name in unpacked or USUAL_MOVE]
        call = next(_calls(method, parameters, roles | {unknown[0].name: "transition"}))
        for order in _move_orders(parts, _roles_by_name(parts)):
            packed = tuple(order[part.name] or "nothing" for part in parts)
            calls.append(replace(call, packed=packed))
    return calls[:MOST_WAYS]


def _move_orders(
    parameters: Sequence[Parameter], roles: dict[str, str]
) -> Iterator[dict[str, str]]:
    """The ways to share out the parts of a move that no name asks for, among the unknown names."""
    unknown = [item for item in parameters if not roles[item.name]]
    required = [item.name for item in unknown if not has_default(item)]
    optional = [item.name for item in unknown if item.default is False or item.default is None]

    readings = [roles]
    if "next_state" not in roles.values() and "state" in roles.values():
        # In `step(reward, state)` the only state is the one that it has come to.
        renamed = {name: "next_state" if role == "state" else role for name, role in roles.items()}
        readings.append(renamed)

    # A form that leaves no parameter to guesswork comes first.
    orders: list[tuple[int, dict[str, str]]] = []
    for reading, form in itertools.product(readings, LEARNING_FORMS):
        absent = [role for role in form if role not in reading.values()]
        names = required[: len(absent)]
        lacks_one_name = len(absent) == len(names) + 1
        if "ended" in absent and lacks_one_name and len(parameters) == len(form):
            names += optional[:1]  # as in `update(s, a, r, s2, flag=False)`
        if len(names) < len(absent):
            continue
        for shuffled in itertools.permutations(absent):
            order = reading | dict(zip(names, shuffled, strict=True))
            if _is_in_time_order(order, names) and all(order != other for _, other in orders):
                orders.append((len(required) - len(names), order))
    orders.sort(key=lambda pair: pair[0])
    return (order for _, order in orders)


def _is_in_time_order(roles: dict[str, str], guessed: list[str]) -> bool:
    """Between unknown names, the earlier of two states is the one that was left.

    Trying them the other way round would hide the bug of updating the wrong state.
    """
    order = [roles[name] for name in guessed]
    for kind in ("state", "action"):
        if kind in order and f"next_{kind}" in order[: order.index(kind)]:
            return False
    return True


def ending_calls(method: str, parameters: Sequence[Parameter]) -> list[Call]:
    """The ways to tell a method such as `agent_end(reward)` of an episode's last move."""
    roles = _roles_by_name(parameters)
    if len(roles) == 1 and "" in roles.values():
        roles = dict.fromkeys(roles, "reward")
    if "reward" not in roles.values() or "next_state" in roles.values():
        return []
    if "action" not in roles.values():
        roles = {name: "next_state" if role == "state" else role for name, role in roles.items()}
    return list(_calls(method, parameters, roles))


def finishing_call(method: str, parameters: Sequence[Parameter]) -> Call | None:
    """How to call a method between episodes, unless it needs more than counts and rates."""
    roles = {item.name: method_role_of(item.name) for item in parameters if not has_default(item)}
    if all(role in ("episode", "step", *CHOSEN_ROLES) for role in roles.values()):
        return Call.of(method, parameters, roles)
    return None
