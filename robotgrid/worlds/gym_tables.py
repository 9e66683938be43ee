"""A Gymnasium environment as a table level: its `P`, if that agrees with its `step()`."""

import ast
import math
import random
import warnings
from collections import Counter, defaultdict
from contextlib import suppress
from typing import Any

from robotgrid.errors import InputError, missing_extra
from robotgrid.text import printable, quoted
from robotgrid.worlds.gym_live import Numbering

# Gymnasium numbers its actions; these are the meanings that its documentation gives.
ACTION_NAMES = {
    "FrozenLakeEnv": ("left", "down", "right", "up"),
    "CliffWalkingEnv": ("up", "right", "down", "left"),
    "TaxiEnv": ("south", "north", "east", "west", "pickup", "dropoff"),
}
START_SAMPLES, CHECK_STEPS = 2000, 4000
Outcomes = dict[tuple[int, int], list[tuple[float, int, float, bool]]]


def make_env(words: str) -> Any:
    """From an id and any keywords, as in `FrozenLake-v1 is_slippery=False`."""
    try:
        import gymnasium
    except ImportError:
        extra = missing_extra("gym", "gymnasium")
        raise InputError(f"gym: levels need Gymnasium. {extra}") from None
    name, *pairs = words.split() or [""]
    if ":" in name:  # Gymnasium would import that module, and naming a level never runs code
        raise InputError(f"{quoted(name)} names a module. Register it in Python, and use its id")
    keywords: dict[str, Any] = {}
    for key, _, text in (pair.partition("=") for pair in pairs):
        keywords[key] = text
        with suppress(ValueError, SyntaxError):
            keywords[key] = ast.literal_eval(text.capitalize() if text.isalpha() else text)
    try:
        with warnings.catch_warnings(action="ignore"):
            return gymnasium.make(name, **keywords)
    except (gymnasium.error.Error, ImportError, TypeError, KeyError, ValueError) as error:
        raise InputError(printable(f"Gymnasium cannot make {quoted(words)}: {error}")) from None


def _attribute(env: Any, name: str) -> Any:
    try:
        return env.get_wrapper_attr(name)
    except AttributeError:
        return None


def _items(table: Any) -> list[tuple[int, Any]]:
    return sorted(table.items()) if isinstance(table, dict) else list(enumerate(table))


def _outcomes(table: Any) -> Outcomes:
    try:
        return {
            (int(state), int(action)): [
                (float(chance), int(after), float(reward), bool(ends))
                for chance, after, reward, ends in outcomes
            ]
            for state, actions in _items(table)
            for action, outcomes in _items(actions)
        }
    except (TypeError, ValueError):
        raise InputError(
            "P[state][action] must list (probability, next state, reward, terminated), "
            "with states and actions numbered"
        ) from None


def _agrees(env: Any, numbering: Numbering, outcomes: Outcomes) -> bool:
    """Walk at random. Nothing may happen that P rules out, or far oftener than it says."""
    rng, seen = random.Random(0), defaultdict[tuple[int, int], Counter[Any]](Counter)
    state = numbering.state(env.reset(seed=0)[0])
    for _ in range(CHECK_STEPS):
        action = rng.randrange(numbering.actions)
        observation, reward, ends, is_cut, _ = env.step(numbering.action(action))
        after = numbering.state(observation)
        seen[state, action][after, round(float(reward), 5), bool(ends)] += 1
        state = numbering.state(env.reset()[0]) if ends or is_cut else after
    for entry, counts in seen.items():
        for result, count in counts.items():
            listed = outcomes.get(entry, [])
            chance = sum(
                p for p, after, pay, ends in listed if (after, round(pay, 5), ends) == result
            )
            spread = math.sqrt(counts.total() * chance * max(0, 1 - chance))
            if not chance or count > counts.total() * chance + 6 * spread + 3:
                return False
    return True


def _starts(env: Any, numbering: Numbering) -> dict[int, float]:
    """The declared start distribution if resets bear it out, or else an estimate from them."""
    seen = Counter(numbering.state(env.reset(seed=seed)[0]) for seed in range(50))
    for name in ("initial_state_distrib", "isd"):
        if (declared := _attribute(env, name)) is not None:
            starts = {state: float(chance) for state, chance in enumerate(declared) if chance}
            if seen.keys() <= starts.keys() and (len(seen) > 1 or max(starts.values()) > 0.7):
                return starts
    seen.update(numbering.state(env.reset(seed=seed)[0]) for seed in range(50, START_SAMPLES))
    return {state: count / START_SAMPLES for state, count in sorted(seen.items())}


def _view(inner: Any) -> list[str]:
    kind = type(inner).__name__
    if kind == "FrozenLakeEnv":
        return ["view: map", "picture: " + "/".join(row.tobytes().decode() for row in inner.desc)]
    if kind == "CliffWalkingEnv":
        return ["view: map", "picture: " + "/".join(["." * 12] * 3 + ["S" + "C" * 10 + "G"])]
    return ["view: taxi"] if kind == "TaxiEnv" else []


def gym_table(env: Any, title: str) -> tuple[str, str]:
    """Return a level's text, and why it is only a stand-in for the environment, if it is."""
    numbering, inner, table = Numbering(env), env.unwrapped, _attribute(env, "P")
    outcomes, doubt = {} if table is None else _outcomes(table), ""
    if table is None:
        doubt = "it has no table of outcomes (P)"
    elif _attribute(env, "fickle_passenger") or not _agrees(env, numbering, outcomes):
        doubt = "its step() does not do what its table P says"  # a random walk seldom gets a fare
    known = ACTION_NAMES.get(type(inner).__name__, ())
    names = known if len(known) == numbering.actions else range(numbering.actions)
    if doubt:
        entries = ((s, a) for s in range(numbering.states) for a in range(numbering.actions))
        outcomes = {entry: [(1.0, entry[0], 1.0, False)] for entry in entries}
    for state in sorted(set(range(numbering.states)) - {state for state, _ in outcomes}):
        outcomes |= {(state, a): [(1.0, state, 0.0, True)] for a in range(numbering.actions)}
    starts = {0: 1.0} if doubt else _starts(env, numbering)
    lines = [
        f"title: {title}",
        "start: " + ", ".join(f"{state}={chance!r}" for state, chance in starts.items()),
        f"max-steps: {_attribute(env, '_max_episode_steps') or 10**9}",
        *([] if doubt else _view(inner)),
        "state,action,next,probability,reward,ends",
        *(
            f"{state},{names[action]},{after},{chance!r},{reward!r},{ends}"
            for (state, action), results in sorted(outcomes.items())
            for chance, after, reward, ends in results
        ),
    ]
    return "\n".join([*lines, ""]), doubt
