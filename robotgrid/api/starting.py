"""Turning what a caller names into a level, and a run that is ready to go."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from robotgrid.errors import InputError
from robotgrid.learning.agents import AgentClass, AgentRun, load_agent
from robotgrid.learning.run import Run, fresh_seed
from robotgrid.learning.trainer import Trainer
from robotgrid.settings import LIVE_KEYS, SEED, STEPS, checked, dashed, read_vary
from robotgrid.worlds.level import Level, load_level

LevelLike = str | Path | Level


def load(level: LevelLike = "way-home", **settings: Any) -> Level:
    """Load a shipped level by name, a file by path, or "gym:" and an environment's id."""
    if not isinstance(level, LevelLike):
        raise InputError(f"a level is a name, a path or a loaded level, not {type(level).__name__}")
    return level.changed(settings) if isinstance(level, Level) else load_level(level, settings)


def start_run(
    level: LevelLike | None,
    seed: int | None,
    agent: AgentClass | str | None,
    resume: str | Path | None,
    settings: Mapping[str, Any],
    most_points: int | None = None,
) -> Run:
    seed = None if seed is None else SEED.read(seed)
    if resume is not None:
        if agent is not None:
            raise InputError("a saved run holds the built-in learner, so it cannot take an agent")
        return _resumed(Path(resume), level, seed, settings, most_points)
    loaded = load("way-home" if level is None else level, **settings)
    seed = fresh_seed() if seed is None else seed
    if agent is None:
        return Trainer(loaded, seed, most_points)
    if {"algorithm", "planning"} & {dashed(name) for name in settings}:
        raise InputError("algorithm and planning set the built-in learner, not your own agent")
    return AgentRun(
        loaded, seed, load_agent(agent) if isinstance(agent, str) else agent, most_points
    )


def plan(run: Run, steps: int | None, settings: Mapping[str, Any]) -> Run:
    """Note how much longer the run is to go on, if the caller says."""
    refuse_both(steps, settings)
    if steps is not None:
        run.planned_steps = run.at.steps + STEPS.read(steps)
    elif "episodes" in settings:
        run.planned_steps = None
        run.settings = run.settings.changed({"episodes": run.at.episodes + run.settings.episodes})
    return run


def refuse_both(steps: int | None, settings: Mapping[str, Any]) -> None:
    if steps is not None and "episodes" in settings:
        raise InputError("give episodes or steps, not both")


def _resumed(
    path: Path,
    level: LevelLike | None,
    seed: int | None,
    settings: Mapping[str, Any],
    most_points: int | None,
) -> Trainer:
    """Repeating the first command with `--resume` added is fine; contradicting the file is not."""
    from robotgrid.learning.saving import load_run

    run = load_run(path, most_points)
    if seed not in (None, run.seed):
        raise InputError(f"{path} was trained with seed {run.seed}, and goes on with it")
    if level is not None and load(level, **settings).fingerprint != run.level.fingerprint:
        raise InputError(f"{path} holds another level, {run.level.title}. Leave the level out")
    if level is None and (given := {"tile", "like"} & settings.keys()):
        raise InputError(
            f"{given.pop()} cannot change in mid-run. Leave it out, or start a new run"
        )
    values = checked({name: value for name, value in settings.items() if name != "tile"})
    changes = {name: value for name, value in values.items() if value != run.settings[name]}
    if "epsilon" in values:  # it has decayed since, so even the same number is a change
        changes["epsilon"] = values["epsilon"]
    if "alpha" in values and "alpha-decay" not in values and run.settings.alpha_decay:
        changes["alpha"] = values["alpha"]
    if fixed := sorted(changes.keys() - LIVE_KEYS - {"like"}):
        raise InputError(f"{fixed[0]} cannot change in mid-run. Leave it out, or start a new run")
    run.tune({name: value for name, value in changes.items() if name in LIVE_KEYS})
    return run


def racing_levels(level: Level, rivals: str) -> dict[str, Level]:
    """The two sides of a race such as `epsilon=0.1,0.3`, by name."""
    ((name, values),) = read_vary([rivals]).items()
    prefix = "" if name == "algorithm" else f"{name} "
    sides = {prefix + value.strip(): level.changed({name: value}) for value in values[:3]}
    if len(sides) != 2:
        raise InputError("a race is between two values, such as epsilon=0.1,0.3")
    return sides
