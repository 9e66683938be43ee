"""Which of a program's functions and classes may be a planner, the likeliest first."""

import inspect
import linecache
import re
from collections.abc import Iterator
from dataclasses import replace
from types import FunctionType
from typing import Any

from robotgrid.students.agents.name_roles import has_default, parameters_of, plain
from robotgrid.students.own_code import is_own_class
from robotgrid.students.planning.name_hints import (
    IMPROVEMENT,
    POLICY_EVALUATION,
    POLICY_ITERATION,
    VALUE_ITERATION,
    job_of,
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


def planners_for(method: str, variables: dict[str, Any], seen: Seen, text: str) -> list[Planner]:
    """Those that are named after the method, and then those whose code looks like it."""
    named = []
    unnamed = []
    for owner, functions in _groups(variables):
        owner_job = job_of(owner.__name__) if owner else ""
        if owner and owner_job == method:
            named.append(Planner(method, [], owner, is_named=False))  # it may plan as it is made
        for function in functions:
            planner = Planner(method, [function], owner, _rounds(function, owner, seen))
            job = _job(function)
            if job == method:
                named.append(planner)
            elif not job and _may_plan(planner):
                likely_method = owner_job or _guessed_method(planner, text)
                if likely_method == method:
                    unnamed.append(replace(planner, is_named=False))
    named.sort(key=_rank)
    return [replace(planner, seen=seen) for planner in named + unnamed]


def halves_of_policy_iteration(variables: dict[str, Any], seen: Seen) -> Iterator[Planner]:
    """An evaluation and an improvement, for a program that has no function to alternate them."""
    for owner, functions in _groups(variables):
        for function in functions:
            if _job(function) == POLICY_EVALUATION:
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
            if _job(function) == IMPROVEMENT and function not in planner.steps:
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


def _job(function: FunctionType) -> str:
    """The method, or IMPROVEMENT, that a function seems to do by its name and its loop."""
    job = job_of(function.__name__)
    if job == IMPROVEMENT and "values" not in _roles(function) and _has_while(function):
        # Denny Britz's exercises call the whole of policy iteration `policy_improvement`.
        return POLICY_ITERATION if "improv" in function.__name__.lower() else ""
    return job


def _rounds(function: FunctionType, owner: type | None, seen: Seen) -> int:
    """A function with no loop of its own is called again and again, if that is how it is used."""
    names = [*global_names(function), *(one.name for one in parameters_of(function))]
    names += function.__code__.co_names if owner else ()
    roles = {role_of(name) for name in names if len(name) > 1 or name in "VvUu"}
    has_loop = _has_while(function) or roles & {"theta", "sweeps"} or "break" in _source(function)
    is_called_once = seen.counts[function.__code__] == 1 and not seen.is_cut
    return ROUNDS if "values" in roles and not has_loop and not is_called_once else 1


def _may_plan(planner: Planner) -> bool:
    """For a function whose name says nothing: whether it discounts, over a world, in a loop."""
    (function,) = planner.steps
    if function.__name__ == "main" or "step" in planner.names:
        return False  # it runs the whole program, or plays episodes
    for parameter in parameters_of(function):
        is_one_state = plain(parameter.name) in ("s", "state") and parameter.name != "S"
        if is_one_state and not has_default(parameter):
            return False  # it is a helper that looks ahead from one state
    roles = {role_of(name) for name in planner.names if name not in ("i", "k", "g", "y")}
    has_loop = any(map(_has_while, planner.functions)) or bool(roles & {"theta", "sweeps"})
    return bool(roles & WORLD_ROLES) and "gamma" in roles and has_loop


def _guessed_method(planner: Planner, text: str) -> str:
    """For a planner whose name says nothing: go by its helpers, and then by the whole text."""
    jobs = {job_of(function.__name__) for function in planner.functions}
    sources = "".join(map(_source, planner.functions))
    if VALUE_ITERATION in jobs:
        return VALUE_ITERATION
    if "policy" in _roles(planner.steps[0]) and "argmax" not in sources:
        return POLICY_EVALUATION
    if jobs & {POLICY_EVALUATION, POLICY_ITERATION} or "stable" in sources:
        return POLICY_ITERATION
    return POLICY_ITERATION if method_in_text(text) == POLICY_ITERATION else VALUE_ITERATION


def _rank(planner: Planner) -> tuple[bool, bool, int]:
    """`value_iteration` comes before `run_value_iteration` and `value_iteration_step`."""
    name = plain(planner.steps[0].__name__) if planner.steps else ""
    is_exact = name in ("", plain(planner.method.replace("-", "")))
    return (planner.rounds > 1, not is_exact, len(name))
