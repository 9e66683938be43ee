"""Calling a training function or method that a file defines, and never calls."""

import inspect
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from robotgrid.settings import Settings
from robotgrid.students.agents.constructor_calls import arguments_by_role
from robotgrid.students.name_roles import has_default, parameters_of
from robotgrid.students.observing.watched_run import Work
from robotgrid.students.own_code import is_own_file
from robotgrid.students.programs.running import OnError, Program

TRAINING_NAME = re.compile("train|learn|sarsa|mc|monte|fit|^run$|^main$|^play$", re.IGNORECASE)
LAKE_STATES = 16
EPISODES = 2000


def training_names(variables: Mapping[str, Any]) -> list[str]:
    """Such as "q_learning" or "Agent.train". Those that are named like a training come first."""
    names = []
    for name, value in variables.items():
        if _is_own_function(value):
            if "reset" in value.__code__.co_names or TRAINING_NAME.search(name):
                names.append(name)
        elif inspect.isclass(value):
            names += [f"{name}.{method}" for method in _training_methods(value)]
    return sorted(names, key=lambda name: not TRAINING_NAME.search(name.rpartition(".")[2]))


def _is_own_function(value: Any) -> bool:
    return inspect.isfunction(value) and is_own_file(value.__code__.co_filename)


def _training_methods(kind: type) -> Iterator[str]:
    """There are none unless the class steps and resets a world itself."""
    methods = dict(inspect.getmembers(kind, _is_own_function))
    names_used = {name for method in methods.values() for name in method.__code__.co_names}
    if {"reset", "step"} <= names_used:
        for name, method in methods.items():
            is_likely = TRAINING_NAME.search(name) or "reset" in method.__code__.co_names
            if is_likely and not name.startswith("_"):
                yield name


def call_of(program: Program, name: str) -> Work:
    """Load the file, and call one of its `training_names`, with a world of ours if it takes one."""

    def work(on_error: OnError) -> None:
        program.run(lambda error: None, name="imported")
        program.prepare_gym()
        import gymnasium

        if program.says("blackjack|usable.?ace|dealer"):
            env = gymnasium.make("Blackjack-v1")
        else:
            env = gymnasium.make("FrozenLake-v1", is_slippery=False)
        owner, _, method = name.partition(".")
        result = _call(program.variables[owner], env)
        if method:
            _call(getattr(result, method), env)

    return work


def _call(function: Any, env: Any) -> Any:
    """Fill in, by their names, the parameters that have no default."""
    allowed = np.ones((LAKE_STATES, env.nA), bool)
    arguments = arguments_by_role(function, allowed, Settings(episodes=EPISODES), 0, env=env)
    required = [one.name for one in parameters_of(function) if not has_default(one)]
    named = {name: value for name, value in arguments.named.items() if name in required}
    return function(*arguments.positional, **named)
