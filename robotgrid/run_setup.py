"""Turning what a caller asks for into a level, a run that is ready to go, or the sides of a race.

The API, the command line and the app all come through here, so they refuse the same mistakes.
`settings` always means those that the caller asked for, spelled with either `-` or `_`. None of
them may be ignored in silence: one that would do nothing, or be overridden, is an error.
"""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from robotgrid.errors import InputError
from robotgrid.evaluation.comparison.varied_levels import side_effects, vary_level
from robotgrid.formatting import join_words
from robotgrid.learning.algorithms import ALGORITHMS
from robotgrid.learning.exploring import EXPLORATIONS
from robotgrid.levels.from_arrays import array_table
from robotgrid.levels.ignored_settings import refuse_priced_otherwise
from robotgrid.levels.level import Level, parse_level
from robotgrid.levels.loading import env_level, load_level
from robotgrid.setting_values import dashed_name, format_value
from robotgrid.settings import (
    PREDICTING,
    SEED,
    SETTING_SPECS,
    STEPS,
    check_settings,
    find_setting,
    is_live,
    read_vary,
)
from robotgrid.students.agents.agent_run import AgentClass, AgentRun
from robotgrid.students.agents.loading import is_algorithm, load_agent, new_run, register_agent
from robotgrid.training.run import Run, fresh_seed
from robotgrid.training.trainer import Trainer

LevelLike = Any  # see `load`

DEFAULT_LEVEL = "way-home"
ONE_ROW_SYMBOLS = re.compile(r"[SG.#MLCHF_ ]+")
LONGEST_FILE_NAME = 200  # that is looked for, as the system raises an error for a much longer one

SETTINGS_FOR_SOLVING = ("gamma", "policy", "max-steps")  # of the learning group
INSTEAD_FOR_SOLVING = {
    "theta": "For the θ at which sweeps stop, use --tolerance",
    "epsilon": "For the change at which sweeps stop, use --tolerance",
    "episodes": "To limit the sweeps, use --max-sweeps",
    "algorithm": "To choose a planner, use --method",
}


# Levels


def load(level: LevelLike = DEFAULT_LEVEL, **settings: Any) -> Level:
    """Load a level from a name, a path, "gym:" and an id, or a Gymnasium environment.

    Or from its text, a list of a map's rows, or a pair of transition and reward arrays.
    """
    loaded = _level_from(level, settings)
    asked = _checked(settings)
    loaded.settings.refuse_overridden(asked)
    refuse_priced_otherwise(asked, loaded)
    return loaded


def _checked(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The checked values, under the settings' own names. `tile` is no setting, and is left out."""
    return check_settings({name: value for name, value in settings.items() if name != "tile"})


def _level_from(level: LevelLike, settings: Mapping[str, Any]) -> Level:
    """Work out which of the forms that `load` lists has been given, and read it."""
    if isinstance(level, Level):
        return level.changed(settings)
    if isinstance(level, str) and ("\n" in level or _is_map_of_one_row(level)):
        return parse_level(textwrap.dedent(level), "level", settings)
    if isinstance(level, str | Path):
        return load_level(level, settings)
    if hasattr(level, "unwrapped"):  # a Gymnasium environment
        name = level.spec.id if level.spec else type(level.unwrapped).__name__
        return env_level(level, f"gym:{name}", settings)
    if isinstance(level, tuple | list | np.ndarray) and len(level) > 0:
        is_pair_of_arrays = len(level) == 2 and np.asarray(level[0], object).ndim > 1
        if is_pair_of_arrays:
            transitions, rewards = level
            return parse_level(array_table(transitions, rewards), "arrays", settings)
        if all(isinstance(row, str | list | tuple | np.ndarray) for row in level):
            return parse_level("\n".join(_row_as_text(row) for row in level), "level", settings)
    raise InputError(
        "a level is a name, a path, a text, a list of rows, two arrays or an environment, "
        f"not {type(level).__name__}"
    )


def _is_map_of_one_row(text: str) -> bool:
    """Is this a map such as "S..G", and not the name of a file?"""
    if not (ONE_ROW_SYMBOLS.fullmatch(text) and "S" in text and "G" in text):
        return False
    return not Path(text[:LONGEST_FILE_NAME]).exists()


def _row_as_text(row: Iterable[object]) -> str:
    """A row is a text, or a list of cells. Those of Gymnasium's maps are bytes."""
    if isinstance(row, str):
        return row
    return " ".join(cell.decode() if isinstance(cell, bytes) else str(cell) for cell in row)


# Runs


def start_run(
    level: LevelLike | None,
    seed: int | None,
    agent: AgentClass | str | None,
    resume: str | Path | None,
    settings: Mapping[str, Any],
    most_points: int | None = None,
) -> Run:
    """A new run, or the one saved in the file `resume`. It is not trained here.

    `agent` is a user's class, or its file. A subclass of Algorithm is trained just as ours are.
    Any other class is a student's agent, which chooses and learns in its own way.
    With no level or no seed, it takes the default level or a new seed.
    """
    if seed is not None:
        seed = SEED.read(seed)
    agent_class = _class_of(agent)
    if is_algorithm(agent_class):
        settings = _settings_for_agent(agent, agent_class, settings)
        agent_class = None  # the `algorithm` setting names it from here on
    if agent_class is not None and settings.get("policy") == "random":
        raise InputError("your own agent chooses for itself, so it cannot follow policy random")

    if resume is not None:
        if agent_class is not None:
            raise InputError("a saved run holds one of our algorithms, so it cannot take an agent")
        return _resume_run(Path(resume), level, seed, settings, most_points)

    loaded = load(DEFAULT_LEVEL if level is None else level, **settings)
    if seed is None:
        seed = fresh_seed()
    if agent_class is None:
        refuse_unused(settings, [loaded])
        return new_run(loaded, seed, most_points)
    if any(dashed_name(name) in ("algorithm", "planning", "exploration") for name in settings):
        raise InputError("algorithm, planning and exploration set our learners, not your own agent")
    return AgentRun(loaded, seed, agent_class, most_points)


def _class_of(agent: AgentClass | str | None) -> Any:
    return load_agent(agent) if isinstance(agent, str) else agent


def _settings_for_agent(
    agent: AgentClass | str | None, agent_class: Any, settings: Mapping[str, Any]
) -> dict[str, Any]:
    """Make a user's class a choice of `algorithm`, and return the settings that choose it.

    The user's file may be a copy of one of ours with other defaults, and those then apply.
    """
    algorithm = register_agent(agent, agent_class)
    if "algorithm" in settings and dashed_name(str(settings["algorithm"])) != algorithm:
        raise InputError("give an agent or an algorithm, not both")
    own_defaults = {}
    for attribute, declared in ALGORITHMS[algorithm].settings().items():
        name = dashed_name(attribute)
        if declared.default != SETTING_SPECS[name].default:
            own_defaults[name] = declared.default
    asked = {dashed_name(name): value for name, value in settings.items()}
    return own_defaults | asked | {"algorithm": algorithm}


def _resume_run(
    path: Path,
    level: LevelLike | None,
    seed: int | None,
    settings: Mapping[str, Any],
    most_points: int | None,
) -> Trainer:
    """Repeating the first command with `--resume` added is fine; contradicting the file is not."""
    from robotgrid.storage.saved_runs import load_run

    run = load_run(path, most_points)
    if seed is not None and seed != run.seed:
        raise InputError(f"{path} was trained with seed {run.seed}, and goes on with it")
    if level is None:
        for name in ("tile", "like"):  # with no level to build, we cannot check that they agree
            if name in settings:
                raise _cannot_change(name)
    elif load(level, **settings).fingerprint != run.first_level.fingerprint:
        raise InputError(f"{path} holds another level, {run.level.title}. Leave the level out")
    _tune_resumed_run(run, _checked(settings))
    return run


def _tune_resumed_run(run: Trainer, asked: Mapping[str, Any]) -> None:
    """Apply the settings that can change in mid-run. Any other must be as it was."""
    changes = {}
    for name, value in asked.items():
        if is_live(name):
            changes[name] = value
        elif name != "like" and value != run.settings[name]:
            raise _cannot_change(name)
    if changes.get("policy") == "random":
        changes.setdefault("epsilon", PREDICTING["epsilon"])  # or the decayed one would go on
    run.tune(changes)
    run.settings.refuse_overridden(asked)
    refuse_unused(asked, [replace(run.level, settings=run.settings)])


def _cannot_change(name: str) -> InputError:
    return InputError(f"{name} cannot change in mid-run. Leave it out, or start a new run")


def extend_run(run: Run, steps: int | None, settings: Mapping[str, Any]) -> Run:
    """Plan for the run to go on for `steps`, or for the `episodes` in the settings, from now.

    With neither, it keeps the plan that it has. It is not trained here.
    """
    refuse_episodes_with_steps(steps, settings)
    if steps is not None:
        run.planned_steps = run.position.steps + STEPS.read(steps)
    elif "episodes" in settings:
        run.planned_steps = None
        last_episode = run.position.episodes + run.settings.episodes
        run.settings = run.settings.changed({"episodes": last_episode})
    return run


# The sides of a race or a comparison


def with_rivals(
    agents: Sequence[AgentClass | str], settings: Mapping[str, Any]
) -> tuple[dict[str, Any], str]:
    """Enter a user's agents in a race or a comparison. Return its settings, and what is to vary.

    A single agent becomes the `algorithm` in the settings, and what is to vary is "".
    Several leave the settings as they are, and vary as in "algorithm=mine,yours".
    """
    if not agents:
        return dict(settings), ""
    agent_classes = [_class_of(agent) for agent in agents]
    if len(agents) == 1:
        return _settings_for_agent(agents[0], agent_classes[0], settings), ""
    names: list[str] = []
    for agent, agent_class in zip(agents, agent_classes, strict=True):
        names.append(register_agent(agent, agent_class, names))
    return dict(settings), f"algorithm={','.join(names)}"


def usual_rivals(level: Level) -> str:
    """What to vary if nobody says: the level's algorithm against the plainest other one.

    Where that would not show what the level is about, it is planning against no planning.
    """
    settings = level.settings
    is_predicting = settings.policy == "random"
    plainest = "sarsa" if is_predicting else SETTING_SPECS["algorithm"].default
    next_plainest = "monte-carlo" if is_predicting else "sarsa"
    is_ours = ALGORITHMS[settings.algorithm].source is None
    if level.world.is_bandit and is_ours and not is_predicting:  # with no next state, ours agree
        rival = "epsilon-greedy" if settings.exploration == "ucb" else "ucb"
        return f"exploration={settings.exploration},{rival}"
    if settings.planning and (settings.algorithm == plainest or is_predicting):
        return f"planning=0,{settings.planning}"
    if settings.algorithm == plainest:
        return f"algorithm={plainest},{next_plainest}"
    return f"algorithm={plainest},{settings.algorithm}"


def racing_levels(
    level: Level, rivals: str, settings: Mapping[str, Any] | None = None
) -> dict[str, Level]:
    """The two sides of a race such as `epsilon=0.1,0.3`, by their labels.

    `settings` are those that were asked for along with the race, and are already in the level.
    """
    name, values = read_vary([rivals]).popitem()
    if ":" in name:
        raise InputError("a race varies one setting, such as epsilon=0.1,0.3")
    if len(values) != 2 or len({SETTING_SPECS[name].read(value) for value in values}) != 2:
        raise InputError("a race is between two values, such as epsilon=0.1,0.3")
    sides = [vary_level(level, {name: value}) for value in values]
    refuse_unused_on_every_side(settings or {}, [name], sides)

    sides_by_label = {}
    for value, side, effects in zip(values, sides, side_effects(level, sides, [name]), strict=True):
        label = value.strip() if name == "algorithm" else f"{name} {value.strip()}"
        if effects:
            label += f" ({effects})"
        sides_by_label[label] = side
    return sides_by_label


# Settings that would do nothing


def refuse_episodes_with_steps(steps: int | None, settings: Mapping[str, Any]) -> None:
    if steps is not None and "episodes" in settings:
        raise InputError("give episodes or steps, not both")


def refuse_learners_settings(names: Iterable[str]) -> None:
    """Refuse a setting that only a learner reads, where values are worked out from the rules."""
    for name in map(dashed_name, names):
        spec = SETTING_SPECS.get(name)
        if spec and spec.group == "learning" and name not in SETTINGS_FOR_SOLVING:
            advice = INSTEAD_FOR_SOLVING.get(name, "Leave it out, or use train")
            raise InputError(f"{name} is for a robot that learns, and does nothing here. {advice}")


def refuse_unused(names: Iterable[str], levels: Sequence[Level]) -> None:
    """Refuse any of these settings that does nothing in all of the levels.

    It is most likely half of what was meant, such as `--kappa` without the algorithm that uses it.
    """
    all_settings = [level.settings for level in levels]
    alpha_always_decays = all(settings.alpha_decay for settings in all_settings)
    are_all_agents = all(ALGORITHMS[settings.algorithm].agent_class for settings in all_settings)
    for name in map(dashed_name, names):
        if name == "alpha" and alpha_always_decays:
            raise InputError("alpha-decay takes the place of alpha. Leave one of them out")
        if name == "exploration" and are_all_agents:
            raise InputError("exploration sets our learners, not your own agent. Leave it out")
        if name in SETTING_SPECS and not any(settings.in_use(name) for settings in all_settings):
            first = all_settings[0]
            raise InputError(
                f"{name} does nothing in {first.algorithm} with {first.exploration} exploration. "
                f"It is a setting of {join_words(_users_of(name))}"
            )


def _users_of(setting_name: str) -> list[str]:
    """The algorithms and ways of exploring that declare a setting. If none do, it is ε-greedy's."""
    users = []
    for user, declaring_class in (ALGORITHMS | EXPLORATIONS).items():
        if setting_name in map(dashed_name, declaring_class.settings()):
            users.append(user)
    return users or [SETTING_SPECS["exploration"].default]


def refuse_unused_on_every_side(
    settings: Mapping[str, Any], varied: Iterable[str], sides: Sequence[Level]
) -> None:
    """In a comparison or a race, whatever was asked for must do something on one side at least."""
    asked = _checked(settings)
    varied_names = [find_setting(name).name for name in varied]
    for name in varied_names:
        if name in asked and all(side.settings[name] != asked[name] for side in sides):
            raise InputError(
                f"{name} is set to {format_value(asked[name])}, and also varied over other values. "
                "Leave one of the two out"
            )
    refuse_unused([*asked, *varied_names], sides)
    for side in sides:
        refuse_priced_otherwise(varied_names, side)
