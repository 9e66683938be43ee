"""The kind of world that a program was written for, which decides whether a flaw is a fault."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from robotgrid.formatting import join_words
from robotgrid.students.own_code import is_own_class
from robotgrid.students.planning.name_hints import role_of
from robotgrid.students.planning.outcome_tables import OutcomeTable, is_absorbing, read_table
from robotgrid.students.planning.probes import (
    CHANCE,
    COSTS,
    FALLING,
    FIRST_IS_BEST,
    FRACTIONS,
    OPEN_END,
    OPTIONAL_FEATURES,
    REPEATS,
    RISING,
)
from robotgrid.students.planning.tiny_worlds import WorldTemplate

SMALL_WORLD = 64  # states
MOST_WORLDS = 6

# For a program that names a world, and that we did not see make one
NAMED_WORLDS = {
    "FrozenLake": (r"frozen.?lake|lake_envs", {CHANCE, RISING, REPEATS}),
    "Taxi": (r"\btaxi", {COSTS, FALLING, RISING, OPEN_END}),
    "CliffWalking": (r"cliff.?walking-v", {COSTS, FALLING, OPEN_END}),
}


@dataclass
class WorldKind:
    """What a program's own worlds have in them.

    With no world to go by, it is any world whose ends loop to themselves, as in the textbook.

    Attributes:
        name: of its worlds, or "" if we know of none.
        features: those of `probes.py` that its worlds have.
        templates: the sizes to try, the likeliest first.
        own: its own small worlds, each with its template.
    """

    name: str = ""
    features: frozenset[str] = OPTIONAL_FEATURES - {OPEN_END, FIRST_IS_BEST}
    templates: list[WorldTemplate] = field(default_factory=lambda: [WorldTemplate()])
    own: list[tuple[OutcomeTable, WorldTemplate]] = field(default_factory=list)


def kind_of(things: list[tuple[str, Any]], text: str) -> WorldKind:
    """`things` are the program's globals, arguments and environments, each with its name."""
    worlds = _worlds_among(things)
    if worlds:
        pairs = [(table, WorldTemplate.like(table, env)) for table, env in worlds]
        small = [pair for pair in pairs if pair[1].states <= SMALL_WORLD]
        large = [template for _, template in pairs if template.states > SMALL_WORLD]
        return WorldKind(
            join_words(list(dict.fromkeys(_name_of(env) for _, env in worlds))),
            frozenset({FRACTIONS}.union(*(_features_of(table) for table, _ in worlds))),
            [*(template for _, template in small[:1]), WorldTemplate(), *large[:1]],
            small,
        )
    names = [name for name, (sign, _) in NAMED_WORLDS.items() if re.search(sign, text, re.I)]
    if names:
        features = {FRACTIONS}.union(*(NAMED_WORLDS[name][1] for name in names))
        return WorldKind(join_words(names), frozenset(features))
    return _kind_of_arrays(things)


def table_in(thing: Any) -> OutcomeTable | None:
    """The table of an environment, or the thing itself if it is one."""
    if is_env(thing):
        thing = getattr(getattr(thing, "unwrapped", thing), "P", None)
    return read_table(thing)


def is_env(thing: Any) -> bool:
    kind: type = type(thing)
    is_gym = any(base.__module__.startswith("gymnasium.core") for base in kind.__mro__)
    return is_gym or (is_own_class(kind) and "P" in getattr(thing, "__dict__", ()))


def _worlds_among(things: list[tuple[str, Any]]) -> list[tuple[OutcomeTable, Any]]:
    """Each distinct table of outcomes, with its environment if it has one."""
    worlds: list[tuple[OutcomeTable, Any]] = []
    distinct = {id(thing): thing for _, thing in things}.values()
    for thing in sorted(distinct, key=is_env, reverse=True):
        table = table_in(thing) if len(worlds) < MOST_WORLDS else None
        if table and all(table != other for other, _ in worlds):
            worlds.append((table, thing if is_env(thing) else None))
    return worlds


def _name_of(env: Any) -> str:
    name = getattr(getattr(env, "spec", None), "name", None)
    return name if isinstance(name, str) else "its own world"


def _features_of(table: OutcomeTable) -> set[str]:
    entries = [rows for actions in table for rows in actions]
    rows = [row for rows in entries for row in rows]
    has_costs = any(row.reward < 0 for row in rows)
    has = {
        CHANCE: any(len(rows) > 1 for rows in entries),
        COSTS: has_costs,
        FALLING: has_costs,
        RISING: any(row.reward > 0 for row in rows),
        OPEN_END: any(row.done and not is_absorbing(table, row.next_state) for row in rows),
        REPEATS: any(len({row.next_state for row in rows}) < len(rows) for rows in entries),
    }
    return {feature for feature, is_there in has.items() if is_there}


def _kind_of_arrays(things: list[tuple[str, Any]]) -> WorldKind:
    """For a program that keeps its world as an array of chances and an array of rewards."""
    arrays = {
        role_of(name): thing
        for name, thing in things
        if isinstance(thing, np.ndarray) and thing.size and thing.dtype.kind in "fi"
    }
    chances = arrays.get("transitions")
    rewards = arrays.get("rewards")
    if chances is None or rewards is None or chances.ndim != 3:
        return WorldKind()
    features = {FRACTIONS}
    if ((chances > 0) & (chances < 1)).any():
        features |= {CHANCE}
    if (rewards < 0).any():
        features |= {COSTS, FALLING}
    if (rewards > 0).any():
        features |= {RISING}
    states = sorted(chances.shape)[1]  # two of the three axes are states
    own_size = WorldTemplate.of_size(states, chances.size // states**2)
    templates = [WorldTemplate(), own_size] if states <= SMALL_WORLD else [WorldTemplate()]
    return WorldKind("its own world", frozenset(features), templates)
