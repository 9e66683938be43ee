"""Turning what a caller names into a level, and a run that is ready to go."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from robotgrid.errors import InputError
from robotgrid.learning.agents import AgentClass, AgentRun
from robotgrid.learning.algorithms import ALGORITHMS
from robotgrid.learning.exploring import EXPLORATIONS
from robotgrid.learning.loading import enrol, is_algorithm, load_agent
from robotgrid.learning.run import Run, fresh_seed
from robotgrid.learning.trainer import Trainer
from robotgrid.settings import KEYS, SEED, STEPS, checked, dashed, is_live, read_vary
from robotgrid.text import listed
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
    kind = load_agent(agent) if isinstance(agent, str) else agent
    if is_algorithm(kind):
        settings, kind = with_algorithm(agent, kind, settings), None
    if resume is not None:
        if kind is not None:
            raise InputError("a saved run holds one of our algorithms, so it cannot take an agent")
        return _resumed(Path(resume), level, seed, settings, most_points)
    loaded = load("way-home" if level is None else level, **settings)
    seed = fresh_seed() if seed is None else seed
    if kind is None:
        refuse_unused(settings, [loaded])
        return Trainer(loaded, seed, most_points)
    if {"algorithm", "planning", "exploration"} & {dashed(name) for name in settings}:
        raise InputError("algorithm, planning and exploration set our learners, not your own agent")
    return AgentRun(loaded, seed, kind, most_points)


def with_algorithm(agent: object, kind: Any, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that run a user's algorithm, with any defaults that its file has changed."""
    if not is_algorithm(kind):
        raise InputError(
            "only an agent made from one of robotgrid's algorithm files can be raced or compared"
        )
    name = enrol(agent, kind)
    if dashed(str(settings.get("algorithm", name))) != name:
        raise InputError("give an agent or an algorithm, not both")
    own = {dashed(key): setting.default for key, setting in kind.settings().items()}
    defaults = {key: value for key, value in own.items() if value != KEYS[key].default}
    return defaults | {dashed(key): value for key, value in settings.items()} | {"algorithm": name}


def refuse_unused(names: Iterable[str], levels: Sequence[Level]) -> None:
    """A setting that was asked for and does nothing is most likely half of what was meant."""
    for name in map(dashed, names):
        if name in KEYS and not any(level.settings.in_use(name) for level in levels):
            rules, kinds = levels[0].settings, ALGORITHMS | EXPLORATIONS
            users = [n for n, kind in kinds.items() if name in map(dashed, kind.settings())]
            raise InputError(
                f"{name} does nothing in {rules.algorithm} with {rules.exploration} exploration. "
                f"It is a setting of {listed(users or [KEYS['exploration'].default])}"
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
    if fixed := sorted(name for name in changes if not is_live(name) and name != "like"):
        raise InputError(f"{fixed[0]} cannot change in mid-run. Leave it out, or start a new run")
    run.tune({name: value for name, value in changes.items() if is_live(name)})
    return run


def usual_rivals(level: Level) -> str:
    """What to race or compare if nobody says: this algorithm and the plainest other."""
    rules, (plainest, other) = level.settings, (KEYS["algorithm"].default, "sarsa")
    if rules.planning and rules.algorithm == plainest:
        return f"planning=0,{rules.planning}"
    return f"algorithm={plainest},{other if rules.algorithm == plainest else rules.algorithm}"


def racing_levels(level: Level, rivals: str) -> dict[str, Level]:
    """The two sides of a race such as `epsilon=0.1,0.3`, by name."""
    ((name, values),) = read_vary([rivals]).items()
    prefix = "" if name == "algorithm" else f"{name} "
    sides = {prefix + value.strip(): level.changed({name: value}) for value in values[:3]}
    if len(sides) != 2:
        raise InputError("a race is between two values, such as epsilon=0.1,0.3")
    refuse_unused([name], list(sides.values()))
    return sides
