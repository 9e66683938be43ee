"""Writing a Gymnasium environment's transition table as a table level."""

import warnings
from contextlib import closing
from typing import Any

from robotgrid.errors import InputError, missing_extra
from robotgrid.text import quoted

# Gymnasium numbers its actions; these are the meanings that its documentation gives.
ACTION_NAMES = {
    "FrozenLakeEnv": ("left", "down", "right", "up"),
    "CliffWalkingEnv": ("up", "right", "down", "left"),
    "TaxiEnv": ("south", "north", "east", "west", "pickup", "dropoff"),
}
START_SAMPLES = 2000


def gym_table(name: str) -> str:
    try:
        import gymnasium
    except ImportError:
        raise InputError(
            f"gym: levels need Gymnasium. {missing_extra('gym', 'gymnasium')}"
        ) from None
    if ":" in name:  # Gymnasium would import that module, and naming a level never runs code
        raise InputError(f"{quoted(name)} names a module. Register it in Python, and use its id")
    try:
        with warnings.catch_warnings(action="ignore"):
            env = gymnasium.make(name)
    except (gymnasium.error.Error, ImportError) as error:
        raise InputError(f"Gymnasium cannot make {quoted(name)}: {error}") from None
    with closing(env):
        inner = env.unwrapped
        if not hasattr(inner, "P"):
            raise InputError(
                f"{name} has no table of outcomes (P), so it cannot be solved. "
                "Use one that has, such as gym:Taxi-v4 or gym:FrozenLake-v1"
            )
        starts = ", ".join(f"{state}={chance!r}" for state, chance in _starts(inner).items())
        limit = env.spec.max_episode_steps if env.spec else None
        lines = [f"title: {name}", f"start: {starts}", f"max-steps: {limit or 10**9}"]
        return "\n".join([*lines, "state,action,next,probability,reward,ends", *_rows(inner), ""])


def _items(table: Any) -> list[tuple[int, Any]]:
    return sorted(table.items()) if isinstance(table, dict) else list(enumerate(table))


def _rows(env: Any) -> list[str]:
    names = ACTION_NAMES.get(type(env).__name__)
    try:
        return [
            f"{int(state)},{names[action] if names else int(action)},{int(after)},"
            f"{float(chance)!r},{float(reward)!r},{bool(ends)}"
            for state, actions in _items(env.P)
            for action, outcomes in _items(actions)
            for chance, after, reward, ends in outcomes
        ]
    except (TypeError, ValueError):
        raise InputError(
            "P[state][action] must list (probability, next state, reward, terminated), "
            "with states and actions numbered"
        ) from None


def _starts(env: Any) -> dict[int, float]:
    """The declared start distribution, or else one estimated from seeded resets."""
    if hasattr(env, "initial_state_distrib"):
        return {s: float(chance) for s, chance in enumerate(env.initial_state_distrib) if chance}
    seen = [int(env.reset(seed=seed)[0]) for seed in range(START_SAMPLES)]
    return {state: seen.count(state) / START_SAMPLES for state in sorted(set(seen))}
