"""Loading a user's agent or algorithm. Only `--agent` leads here: a level never names code."""

import inspect
import sys
from collections.abc import Collection, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from robotgrid.errors import InputError, did_you_mean
from robotgrid.learning.algorithm import Algorithm
from robotgrid.learning.algorithms import ALGORITHMS
from robotgrid.levels.level import Level
from robotgrid.setting_values import dashed_name
from robotgrid.settings import declare_settings_of
from robotgrid.students.agents.agent_run import AgentRun
from robotgrid.students.agents.bytecode import ClassCode
from robotgrid.students.name_roles import method_role_of, name_rank, role_of
from robotgrid.students.own_code import is_own_class
from robotgrid.students.programs.definitions import run_definitions
from robotgrid.students.programs.source import read_cells
from robotgrid.training.agent_errors import as_agent_error, no_input
from robotgrid.training.run import Run
from robotgrid.training.trainer import Trainer

MODULE = "robotgrid_agent"  # the name under which a user's file runs


def split_name(name: str) -> tuple[str, str]:
    """Split `my_agent.py:MyAgent` into the file and the class, which may be left out."""
    file, _, class_name = name.rpartition(":")
    if file and class_name.isidentifier():  # which the end of C:\\agent.py is not
        return file, class_name
    return name, ""


def load_agent(name: str) -> Any:
    """Run `my_agent.py:MyAgent`, and return the class. A file's one learner needs no naming."""
    file, class_name = split_name(name)
    defined = _run_file(file)
    if not class_name:
        class_name = _only_learner(file, defined)
    if not inspect.isclass(defined.get(class_name)):
        raise InputError(f"{file} has no class {class_name}.{did_you_mean(class_name, defined)}")
    return defined[class_name]


def _run_file(file: str) -> dict[str, Any]:
    """Run a user's script or notebook, without its training, and return the names it defines."""
    try:
        Path(file).stat()
    except OSError:
        raise InputError(f"there is no file {file}") from None
    sys.path.append(str(Path(file).resolve().parent))  # it may import its neighbours
    try:
        cells = read_cells(Path(file))
    except InputError as error:
        raise InputError(f"{file}: {error}") from None

    module = ModuleType(MODULE)
    vars(module).update(__file__=file, input=no_input)
    empty_module = sys.modules.get(MODULE, ModuleType(MODULE))  # numba's cache imports it by name
    sys.modules[MODULE] = module  # a dataclass looks for its module as it is made
    try:
        run_definitions(cells, vars(module))
    except (Exception, SystemExit) as error:
        raise as_agent_error(error, file, *[cell.name for cell in cells]) from error
    finally:
        sys.modules[MODULE] = empty_module
    return vars(module)


def _only_learner(file: str, defined: dict[str, Any]) -> str:
    """The name of the one class that is meant: it can learn, and is not another's base class."""
    classes = {
        name: item
        for name, item in defined.items()
        if inspect.isclass(item) and item.__module__ == MODULE
    }
    learners = [
        item for item in classes.values() if is_algorithm(item) or _signs_of_agent(item) > 1
    ]
    candidates = _without_bases(learners or learner_classes(classes) or list(classes.values()))
    names = [name for name, item in classes.items() if item in candidates]
    if not names:
        raise InputError(f"{file} must name a class, but it has none, as in {file}:MyAgent")
    if len(names) > 1:
        raise InputError(f"{file} must name one of {', '.join(names)}, as in {file}:{names[0]}")
    return names[0]


def learner_classes(defined: Mapping[str, Any]) -> list[type]:
    """The user's classes among a program's globals that could be an agent, the likeliest first.

    Worlds and base classes are left out. None of their code is run.
    """
    classes: list[type] = [item for item in defined.values() if inspect.isclass(item)]
    learners = [
        item for item in dict.fromkeys(classes) if is_own_class(item) and _signs_of_agent(item)
    ]
    return sorted(_without_bases(learners), key=_signs_of_agent, reverse=True)


def _without_bases(classes: list[type]) -> list[type]:
    bases = {base for item in classes for base in item.__mro__[1:]}
    return [item for item in classes if item not in bases]


def _signs_of_agent(user_class: type) -> int:
    """How many signs a class shows of being an agent. A world shows none."""
    code = ClassCode(user_class)
    methods = {name: code.parameter_names(name) for name in code.methods}
    roles = [set(map(method_role_of, names)) for names in methods.values()]
    takes_reward = any({"reward", "state"} <= method_roles for method_roles in roles)
    names = code.names_read(*methods) | code.names_written("__init__")
    has_table = any(name_rank(name, "table") > 1 for name in names)
    if {"step", "reset"} <= set(methods) and not takes_reward and not has_table:
        return 0
    signs = (
        takes_reward or any(len(names) >= 4 for names in methods.values()),
        any(name_rank(method, "learn") > 1 for method in methods),
        any(name_rank(method, "choose") for method in methods),
        has_table,
        bool({"alpha", "gamma"} <= set(map(role_of, names))),
    )
    return sum(signs)


def is_algorithm(agent: object) -> bool:
    return isinstance(agent, type) and issubclass(agent, Algorithm)


def new_run(level: Level, seed: int, most_points: int | None = None) -> Run:
    """A run of whatever the level's `algorithm` names, which may be a registered agent."""
    agent_class = ALGORITHMS[level.settings.algorithm].agent_class
    if agent_class:
        return AgentRun(level, seed, agent_class, most_points)
    return Trainer(level, seed, most_points)


def register_agent(agent: Any, user_class: Any, taken: Collection[str] = (), name: str = "") -> str:
    """Make a user's algorithm or agent a choice of `algorithm`, in this process alone.

    Races and comparisons vary settings, so this is how a user's code takes part in one.
    `agent` is how it was given, by which another process can load it too, and `user_class` is what
    that loaded. Returns its name, which is `name` if that is free, and never one in `taken`.
    """
    if user_class in ALGORITHMS.values():
        return str(user_class.name)
    file = ""
    class_name = user_class.__name__
    if isinstance(agent, str):
        file, class_name = split_name(agent)

    members = {"source": agent, "__module__": user_class.__module__}
    if is_algorithm(user_class):
        base = user_class
        stem = Path(file).stem if file else class_name
    else:  # it needs only a place in the list, and `new_run` then brings in the agent
        base = Algorithm
        stem = class_name or Path(file).stem
        members["agent_class"] = user_class

    preferred = [name, base.name, stem, f"my-{stem}", f"{stem}-{len(taken) + 1}"]
    name = next(one for one in map(dashed_name, preferred) if _is_free(one, taken))
    ALGORITHMS[name] = type(user_class.__name__, (base,), members | {"name": name})
    declare_settings_of(base)
    return name


def _is_free(name: str, taken: Collection[str]) -> bool:
    """A name of ours is never free. One from an earlier load of a user's file can be used again."""
    if name not in ALGORITHMS:
        return bool(name)
    return ALGORITHMS[name].source is not None and name not in taken
