"""Getting a Level: by its name, from a file, or from a Gymnasium environment."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from robotgrid.text import printable
from robotgrid.worlds.catalogue import find_level
from robotgrid.worlds.gym_live import TRIAL_STEPS, LiveWorld
from robotgrid.worlds.gym_tables import gym_table, make_env
from robotgrid.worlds.level import Level, parse_level
from robotgrid.worlds.source import (
    read_text,
)


def load_level(name: str | Path, flags: Mapping[str, Any] | None = None) -> Level:
    """Load a shipped level by name, a file by path, or `gym:` and an environment's id."""
    if isinstance(name, str) and name.startswith("gym:"):
        return env_level(make_env(name.removeprefix("gym:")), name, flags)
    path = name if isinstance(name, Path) else find_level(name)
    return parse_level(read_text(path), path, flags)


def env_level(env: Any, name: str, flags: Mapping[str, Any] | None = None) -> Level:
    """A Gymnasium environment, wrappers and all."""
    text, doubt = gym_table(env, printable(name.removeprefix("gym:")))
    level = parse_level(text, name, flags)
    if not doubt:
        return level
    limit = parse_level(text).settings.max_steps if flags else level.settings.max_steps
    settings = replace(level.settings, max_steps=min(limit, level.settings.max_steps))
    return replace(level, settings=settings, world=LiveWorld.around(level.world, env, limit, doubt))


def estimated(level: Level) -> Level:
    """For solving: an environment that has no true table gets one from trial steps, and says so."""
    if not isinstance(level.world, LiveWorld):
        return level
    title = f"{level.title}, estimated from {TRIAL_STEPS:,} random trial steps"
    flags = level.flags | {"title": title, "max-steps": level.settings.max_steps}
    return parse_level(level.world.estimate(), level.name, flags)
