"""Which of a program's functions and classes may be a planner, the likeliest first.

It goes by their names. A variable's *role* is what its name says that it holds, such as "gamma",
and a function's *purpose* is what its name says that it does: see `name_hints.py`.
"""

import inspect
import linecache
import re
from collections.abc import Iterator
from dataclasses import replace
from types import FunctionType
from typing import Any

from robotgrid.students.name_roles import has_default, parameters_of, plain
from robotgrid.students.own_code import is_own_class
from robotgrid.students.planning.name_hints import (
    IMPROVEMENT,
    POLICY_EVALUATION,
    POLICY_ITERATION,
    VALUE_ITERATION,
    purpose_of,
    role_of,
)
from robotgrid.students.planning.planner_calls import (
    Planner,
    codes_in,
    global_names,
    methods_of,
    own_functions,
)
from robotgrid.students.planning.top_level_runner import Seen

ROUNDS = 30  # for a function that makes one sweep, and leaves the loop to its caller
IMPROVEMENTS = 10  # rounds, when we alternate an evaluation and an improvement
WORLD_ROLES = {"env", "transitions"}
STOPPING_ROLES = {"theta", "sweeps"}  # a tolerance or a count of sweeps, which suggests a loop
# As a parameter, `k` may count sweeps and `g` may be γ. Inside a function they could be anything.
VAGUE_NAMES = ("i", "k", "g", "y")


def planners_for(method: str, variables: dict[str, Any], seen: Seen, text: str) -> list[Planner]:
    """Those that are named after the method, and then those whose code looks like it.

    `variables` are the program's globals, `seen` is what its top level did, and `text` its source.
    """
    named = []
    unnamed = []
    for owner, functions in _groups(variables):
        owner_purpose = purpose_of(owner.__name__) if owner else ""
        if owner and owner_purpose == method:
            named.append(Planner(method, [], owner, is_named=False))  # it may plan as it is made
        for function in functions:
            planner = Planner(method, [function], owner, _rounds(function, owner, seen))
            purpose = _purpose(function)
            if purpose == method:
                named.append(planner)
            elif not purpose and _may_plan(planner):
                likely_method = owner_purpose or _guessed_method(planner, text)
                if likely_method == method:
                    unnamed.append(replace(planner, is_named=False))
    named.sort(key=_rank)
    return [replace(planner, seen=seen) for planner in named + unnamed]


def halves_of_policy_iteration(variables: dict[str, Any], seen: Seen) -> Iterator[Planner]:
    """An evaluation and an improvement, for a program that has no function to alternate them."""
    for owner, functions in _groups(variables):
        for function in functions:
            if _purpose(function) == POLICY_EVALUATION:
                planner = Planner(
                    POLICY_ITERATION, [function], owner, IMPROVEMENTS, is_named=False, seen=seen
                )
                yield from with_improvements(planner, variables)


def with_improvements(planner: Planner, variables: dict[str, Any]) -> Iterator[Planner]:
    """The planner, followed by each function that may turn its values into a policy."""
    for owner, functions in _groups(variables):
        if owner is not planner.owner:
            continue
        for function in functions:
            if _purpose(function) == IMPROVEMENT and function not in planner.steps:
                yield replace(planner, steps=[*planner.steps, function])


def method_in_text(text: str) -> str:
    """The method that a program's code or comments mention. Value iteration is the default."""
    if re.search(r"value.?iter", text, re.IGNORECASE):
        return VALUE_ITERATION
    if re.search(r"policy.?(iter|improv|stable)", text, re.IGNORECASE):
        return POLICY_ITERATION
    is_evaluation = re.search(r"policy.?eval", text, re.IGNORECASE)
    return POLICY_EVALUATION if is_evaluation else VALUE_ITERATION


def _groups(variables: dict[str, Any]) -> Iterator[tuple[type | None, list[FunctionType]]]:
    """Its functions, and then each of its classes with its methods."""
    values = list({id(value): value for value in variables.values()}.values())
    yield None, own_functions(values)
    classes: list[type] = [value for value in values if inspect.isclass(value)]
    for owner in classes:
        if is_own_class(owner):
            methods = methods_of(owner)
            yield owner, [one for name, one in methods.items() if not name.startswith("__")]


def _roles(function: FunctionType) -> set[str]:
    return {role_of(parameter.name) for parameter in parameters_of(function)}


def _source(function: FunctionType) -> str:
    code = function.__code__
    last = max(line or 0 for one in codes_in(function) for _, _, line in one.co_lines())
    return "".join(linecache.getlines(code.co_filename)[code.co_firstlineno - 1 : last])


def _has_while(function: FunctionType) -> bool:
    return bool(re.search(r"^\s*while\b.*:", _source(function), re.MULTILINE))


def _purpose(function: FunctionType) -> str:
    """The method, or IMPROVEMENT, that a function seems to do by its name and its loop."""
    purpose = purpose_of(function.__name__)
    if purpose == IMPROVEMENT and "values" not in _roles(function) and _has_while(function):
        # Denny Britz's exercises call the whole of policy iteration `policy_improvement`.
        return POLICY_ITERATION if "improv" in function.__name__.lower() else ""
    return purpose


def _rounds(function: FunctionType, owner: type | None, seen: Seen) -> int:
    """How many times to call it: once if it sweeps to the end, or often if it makes one sweep.

    It is taken to make one sweep if it works on values and has no loop that could repeat sweeps.
    But if the program itself called it just once, then so do we.
    """
    names = [*global_names(function), *(one.name for one in parameters_of(function))]
    if owner:
        names += function.__code__.co_names  # these include the attributes of `self`
    # One letter could mean anything, except for V and U, which are values.
    roles = {role_of(name) for name in names if len(name) > 1 or name in "VvUu"}
    has_loop = _has_while(function) or roles & STOPPING_ROLES or "break" in _source(function)
    is_called_once = seen.counts[function.__code__] == 1 and not seen.is_cut
    makes_one_sweep = "values" in roles and not has_loop and not is_called_once
    return ROUNDS if makes_one_sweep else 1


def _may_plan(planner: Planner) -> bool:
    """For a function whose name says nothing: does it use a world, a discount and a loop?"""
    (function,) = planner.steps
    if function.__name__ == "main" or "step" in planner.names:
        return False  # it runs the whole program, or plays episodes
    for parameter in parameters_of(function):
        # A capital S is the set of all states.
        is_one_state = plain(parameter.name) in ("s", "state") and parameter.name != "S"
        if is_one_state and not has_default(parameter):
            return False  # it is a helper that looks ahead from one state
    roles = {role_of(name) for name in planner.names if name not in VAGUE_NAMES}
    has_loop = any(map(_has_while, planner.functions)) or bool(roles & STOPPING_ROLES)
    return bool(roles & WORLD_ROLES) and "gamma" in roles and has_loop


def _guessed_method(planner: Planner, text: str) -> str:
    """For a planner whose name says nothing: go by its helpers, and then by the program's text."""
    purposes = {purpose_of(function.__name__) for function in planner.functions}
    sources = "".join(map(_source, planner.functions))
    if VALUE_ITERATION in purposes:
        return VALUE_ITERATION
    if "policy" in _roles(planner.steps[0]) and "argmax" not in sources:
        return POLICY_EVALUATION  # it is given a policy, and never picks a best action
    # "stable" is from the book's box for policy iteration, whose flag is `policy-stable`.
    if purposes & {POLICY_EVALUATION, POLICY_ITERATION} or "stable" in sources:
        return POLICY_ITERATION
    return POLICY_ITERATION if method_in_text(text) == POLICY_ITERATION else VALUE_ITERATION


def _rank(planner: Planner) -> tuple[bool, bool, int]:
    """`value_iteration` comes before `run_value_iteration` and `value_iteration_step`."""
    name = plain(planner.steps[0].__name__) if planner.steps else ""
    is_exact = name in ("", plain(planner.method.replace("-", "")))
    return (planner.rounds > 1, not is_exact, len(name))
