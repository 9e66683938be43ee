"""Every setting, declared once. Level headers, flags, the tuning panel and Python all read this.

A setting has a dashed name, as users type it, and an attribute: `settings["step-reward"]` is
`settings.step_reward`. `SETTING_SPECS` says what each accepts. Each is in one group:

    level      its title, the level that it is like, and which of its rooms is meant
    grid       the rewards and the movement of a map
    table      where a table starts and ends, and how it is drawn
    noise      what chance adds to the rewards of a map or a table
    learning   how the robot learns; these alone leave the World as it is
    lesson     what makes a level a lesson, a job, a contract, a loophole or one to teach by hand
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

from robotgrid.errors import InputError, did_you_mean
from robotgrid.formatting import quoted
from robotgrid.learning.algorithm import Algorithm
from robotgrid.learning.algorithms import ALGORITHMS
from robotgrid.learning.exploring import EXPLORATIONS
from robotgrid.learning.planning import METHODS
from robotgrid.setting_values import LARGEST_REWARD, SettingSpec, dashed_name, format_value

T = TypeVar("T")

USUAL_PLANNING = 10  # for an algorithm that needs some, where none is given
OWN_PROBLEM = -1  # as `problem`: whichever one the run's seed draws
AIMS = ("optimal", "closeness", "score", "training")
PLOTS = {
    "return": "reward per episode",
    "steps": "steps per episode",
    "goals": "goals so far",
    "error": "RMS error",
    "best": "share of best choices",
}
PLOT_AXES = "episodes", "steps", "setting"
# What `policy: random` implies: every action is chosen at random, for ever. Finding the values
# of a given policy is the prediction problem of Sutton and Barto, sections 4.1 and 6.1.
PREDICTING = {"epsilon": 1.0, "epsilon-decay": 1.0, "exploration": "epsilon-greedy"}
PLANNER_ADVICE = {name: f"{name} is a planner. Use solve --method {name}" for name in METHODS}
# What the book, or other programs, call some settings. These are only suggested, and not accepted.
OTHER_NAMES = {
    "c": "confidence",
    "tau": "temperature",
    "lambda": "trace-decay",
    "q1": "initial-q",
    "eps": "epsilon",
    "lr": "alpha",
    "discount": "gamma",
}


def setting_field(
    default: T,
    help: str,
    group: str,
    low: float = -LARGEST_REWARD,
    high: float = LARGEST_REWARD,
    choices: Collection[str] = (),
    advice: Mapping[str, str] | None = None,
) -> T:
    """A field of Settings that carries its SettingSpec. `low` and `high` bound a number."""
    spec = SettingSpec(default, help, group, low, high, choices, advice=advice or {})
    return field(default=default, metadata={"spec": spec})


@dataclass(frozen=True)
class Settings:
    """A value for every setting. Making one raises InputError if the values do not go together."""

    title: str = setting_field("", "the level's name on screen", "level")
    about: str = setting_field("", "a sentence about the level", "level")
    like: str = setting_field("", "a shipped level to take rules, tiles and settings from", "level")
    room: str = setting_field("", "which room, in a level that has several; the first", "level")

    step_reward: float = setting_field(-1.0, "reward for entering floor", "grid")
    goal_reward: float = setting_field(100.0, "reward for reaching a goal", "grid")
    mine_reward: float = setting_field(-100.0, "reward for a mine, a hole or a cliff", "grid")
    lightning_reward: float = setting_field(5.0, "reward for lightning, once an episode", "grid")
    bump_reward: float = setting_field(-1.0, "reward for walking into a wall or the edge", "grid")
    pay: str = setting_field("", "prices for events, such as clean=10 break=-5", "grid")
    by_event: bool = setting_field(
        False, "every move pays step-reward, and nothing else pays unless pay prices it", "grid"
    )
    recharge: bool = setting_field(False, "lightning pays on every entry", "grid")
    memory: bool = setting_field(
        False, "the robot's state includes which lightning is gone", "grid"
    )
    slip: float = setting_field(0.0, "chance of moving sideways instead", "grid", 0, 1)
    wind: tuple[int, ...] = setting_field(
        (), "upward push, one number per column", "grid", -512, 512
    )
    changes: str = setting_field(
        "", "a step, and cells that then change: 1000 3,0=floor 3,8=wall", "grid"
    )

    start: str = setting_field("", "the first state; or several, as a=0.25, b=0.75", "table")
    end: str = setting_field("", "the states that end an episode", "table")
    bad_end: str = setting_field("", "states that end an episode as a mine does", "table")
    numbering: str = setting_field(
        "by-number",
        "the order of numbered states and actions",
        "table",
        choices=("by-number", "as-written"),
    )
    view: str = setting_field(
        "plain", "how to draw it", "table", choices=("plain", "market", "map", "taxi")
    )
    picture: str = setting_field(
        "", "for view map: a cell for each state, with / between rows", "table"
    )
    state_label: str = setting_field(
        "state", "what a figure calls a state, such as capital", "table"
    )
    action_label: str = setting_field(
        "action", "what a figure calls an action, such as stake", "table"
    )
    heads: float = setting_field(
        0.0, "the chance of heads, where a table's probabilities say heads or tails", "table", 0, 1
    )
    reward_spread: float = setting_field(
        0.0, "each seed shifts each entry's reward, with this standard deviation", "table", 0
    )
    problem: int = setting_field(
        OWN_PROBLEM, "the seed that draws those shifts; -1 is each run's own", "table", -1, 1e15
    )

    reward_noise: float = setting_field(
        0.0, "standard deviation of Gaussian noise on every reward", "noise", 0
    )

    algorithm: str = setting_field(
        "q-learning", "the update rule", "learning", choices=ALGORITHMS, advice=PLANNER_ADVICE
    )
    exploration: str = setting_field(
        "epsilon-greedy", "how it chooses", "learning", choices=EXPLORATIONS
    )
    policy: str = setting_field(
        "best", "whose values to find", "learning", choices=("best", "random")
    )
    alpha: float = setting_field(
        0.1, "learning rate: how far one update moves a value", "learning", 0, 1
    )
    alpha_decay: float = setting_field(
        0.0, "p > 0 makes the learning rate 1/visits^p", "learning", 0, 1
    )
    gamma: float = setting_field(
        0.95, "discount: what a reward one step later is worth", "learning", 0, 1
    )
    epsilon: float = setting_field(
        0.3, "chance of exploring with a random action", "learning", 0, 1
    )
    epsilon_decay: float = setting_field(0.995, "multiplies ε after each episode", "learning", 0, 1)
    epsilon_min: float = setting_field(0.01, "ε decays no lower than this", "learning", 0, 1)
    initial_q: float = setting_field(0.0, "every Q-value before learning", "learning")
    planning: int = setting_field(
        0, "remembered steps replayed after each real one", "learning", 0, 1000
    )
    episodes: int = setting_field(
        500, "episodes to train for; more on large maps", "learning", 0, 1e9
    )
    max_steps: int = setting_field(
        200, "cuts an episode short; more on large maps", "learning", 1, 1e9
    )

    order: int = setting_field(0, "the lesson's place in the campaign", "lesson", 0, 1000)
    briefing: str = setting_field("", "what the player is told first", "lesson")
    hint: str = setting_field("", "a nudge: on request, or in a job after two misses", "lesson")
    debrief: str = setting_field("", "the idea, shown once a star is earned", "lesson")
    may_change: str = setting_field("", "the keys that the player may change", "lesson")
    aim: str = setting_field("optimal", "what is graded", "lesson", choices=AIMS)
    stars: str = setting_field(
        "0.6 0.8 1", "the marks needed for one, two and three stars", "lesson"
    )
    solution: str = setting_field("", "key=value pairs that earn three stars", "lesson")
    was: str = setting_field(
        "", "earlier versions' fingerprints, whose stars still count", "lesson"
    )
    chapter: str = setting_field("", "its chapter of the campaign", "lesson")
    must_reach: str = setting_field(
        "", "where the episode must end; none if it must never", "lesson"
    )
    must_avoid: str = setting_field("", "cells or states that the robot must not enter", "lesson")
    most_changes: int = setting_field(
        0, "how many settings may change; 0 is any number", "lesson", 0, 100
    )
    tray: str = setting_field(
        "", "the pieces that the player may place; this makes a job", "lesson"
    )
    second_must_reach: str = setting_field("", "where a second robot must end, in a job", "lesson")
    second_gamma: float = setting_field(0.8, "the second robot's discount", "lesson", 0, 1)
    teach: int = setting_field(
        0, "par, in moves; this makes a level taught by hand", "lesson", 0, 999
    )
    clauses: str = setting_field(
        "", "the events that the player prices; this makes a contract", "lesson"
    )
    draft: str = setting_field(
        "", "the prices or pieces that a contract or job opens with", "lesson"
    )
    obvious: str = setting_field(
        "", "prices that fail in a contract's own way, if not those of its draft", "lesson"
    )
    never: str = setting_field("", "the events that a contract's order forbids", "lesson")
    plant: str = setting_field(
        "", "the tiles of which the player places one; this makes a loophole", "lesson"
    )
    source: str = setting_field("", "what really happened, shown with the debrief", "lesson")

    # An algorithm or a way of exploring may declare settings of its own, which have no field here.
    # These are the names and values of those that differ from their defaults.
    declared: tuple[tuple[str, float], ...] = ()

    def __post_init__(self) -> None:
        plans = ALGORITHMS[self.algorithm].plans
        if self.planning and not plans:
            able = ", ".join(name for name, algorithm in ALGORITHMS.items() if algorithm.plans)
            raise InputError(
                f"{self.algorithm} cannot be combined with planning: it learns from the steps that "
                "really come before or after, and a replayed step has none. "
                f"Use planning 0, or one of {able}"
            )
        if self.policy == "random":
            self._check_random_policy()
        if plans == "needs" and not self.planning:
            raise InputError(f"{self.algorithm} is a way of planning, so it needs planning above 0")

    def _check_random_policy(self) -> None:
        if not ALGORITHMS[self.algorithm].on_policy:
            able = ", ".join(name for name, algorithm in ALGORITHMS.items() if algorithm.on_policy)
            raise InputError(
                f"{self.algorithm} learns the best policy, whichever it follows. "
                f"With policy random, use one of {able}"
            )
        if any(self[name] != value for name, value in PREDICTING.items()):
            raise InputError("policy random always explores, so leave out epsilon and exploration")

    def changed(self, changes: Mapping[str, Any]) -> "Settings":
        """A copy with some values replaced, as in `settings.changed({"step-reward": -2.0})`.

        The values must have been checked already. Some bring others with them: see `_with_implied`.
        """
        attributes = {}
        declared = dict(self.declared)
        for name, value in self._with_implied(changes).items():
            if name in FIELDS:
                attributes[SETTING_SPECS[name].attribute] = value
            elif value == SETTING_SPECS[name].default:
                declared.pop(name, None)
            else:
                declared[name] = value
        return replace(self, declared=tuple(sorted(declared.items())), **attributes)

    def _with_implied(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """These changes, and the others that they need in order to work.

        A new alpha switches off its decay. `policy: random` always explores, and needs an
        on-policy algorithm. An algorithm that is a way of planning needs some planning steps.
        """
        values = merge_settings([changes])
        if values.get("policy") == "random":
            values |= PREDICTING
            if not ALGORITHMS[self.algorithm].on_policy:
                values.setdefault("algorithm", "expected-sarsa")
        algorithm = ALGORITHMS[values.get("algorithm", self.algorithm)]
        if algorithm.plans == "needs":
            values.setdefault("planning", self.planning or USUAL_PLANNING)
        return values

    def refuse_overridden(self, asked: Mapping[str, Any]) -> None:
        """Raise InputError if a learning setting does not have the value that the user asked for.

        `changed` moves some settings to suit others. It may move a default, but not a choice.
        """
        for name, value in asked.items():
            if name in FIELDS and SETTING_SPECS[name].group == "learning" and self[name] != value:
                # For most clashes, trying the value raises an error with a better reason.
                replace(self, **{SETTING_SPECS[name].attribute: value})
                raise InputError(
                    f"{name} {format_value(value)} would be undone by the other settings, "
                    f"which make it {format_value(self[name])}. Leave one of them out"
                )

    def in_use(self, name: str) -> bool:
        """Does this setting do anything, with this algorithm and this way of exploring?"""
        if name.startswith("epsilon"):
            return self.exploration == "epsilon-greedy"
        if name in FIELDS:
            return True
        declared = ALGORITHMS[self.algorithm].settings() | EXPLORATIONS[self.exploration].settings()
        return any(dashed_name(attribute) == name for attribute in declared)

    def group(self, name: str) -> dict[str, Any]:
        """The values of one group of settings, by name."""
        return {spec.name: self[spec.name] for spec in SETTING_SPECS.values() if spec.group == name}

    def __getitem__(self, name: str) -> Any:
        if name in FIELDS:
            return getattr(self, SETTING_SPECS[name].attribute)
        return dict(self.declared).get(name, SETTING_SPECS[name].default)


def _specs_of_fields() -> dict[str, SettingSpec]:
    specs = {}
    for attribute in fields(Settings):
        if "spec" in attribute.metadata:
            name = dashed_name(attribute.name)
            specs[name] = replace(attribute.metadata["spec"], name=name)
    return specs


SETTING_SPECS = _specs_of_fields()  # by name; `declare_settings_of` adds to them
FIELDS = frozenset(SETTING_SPECS)  # the names of the settings that are fields of Settings


def declare_settings_of(algorithm: type[Algorithm]) -> None:
    """Make an algorithm's own settings known, so that headers and flags can give them."""
    for attribute, (default, help, low, high) in algorithm.settings().items():
        name = dashed_name(attribute)
        SETTING_SPECS.setdefault(name, SettingSpec(default, help, "learning", low, high, name=name))


for _algorithm in (*ALGORITHMS.values(), *EXPLORATIONS.values()):
    declare_settings_of(_algorithm)


def is_live(name: str) -> bool:
    """Can it change in mid-run? Any other changes the world or the start, and needs a new run."""
    return name in SETTING_SPECS and SETTING_SPECS[name].group == "learning" and name != "initial-q"


# These are read like settings, but they belong to one run, so no level can give them.
SEED = SettingSpec(0, "fixes every random choice of the run", "run", 0, 1e15, name="seed")
STEPS = SettingSpec(
    0, "train for this many steps instead of episodes", "run", 0, 1e15, name="steps"
)


def find_setting(name: str) -> SettingSpec:
    """The spec of a setting whose name is in any spelling, such as `Step_Reward`."""
    dashed = dashed_name(name)
    if dashed not in SETTING_SPECS:
        hint = did_you_mean(OTHER_NAMES.get(dashed, dashed), SETTING_SPECS)
        if dashed.startswith("tol"):
            hint = ' A planner has a "tolerance", which takes one value, as in --tolerance 1e-4'
        hint = hint or " robotgrid train --help lists the keys"
        raise InputError(f"unknown key {quoted(name)}.{hint}")
    return SETTING_SPECS[dashed]


def find_settings(names: str) -> list[SettingSpec]:
    """The specs of settings that vary together, such as `initial-q:epsilon`, or of just one."""
    specs = [find_setting(name) for name in str(names).split(":")]
    if len({spec.name for spec in specs}) < len(specs):
        raise InputError(f"{quoted(names)} names a setting twice")
    return specs


def check_settings(values: Mapping[str, object]) -> dict[str, Any]:
    """Check values as users give them: {"Step_Reward": "-2"} becomes {"step-reward": -2.0}."""
    checked = {}
    for name, value in values.items():
        spec = find_setting(name)
        checked[spec.name] = spec.read(value)
    return checked


def merge_settings(sources: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Merge values from the weakest source to the strongest."""
    merged: dict[str, Any] = {}
    for source in sources:
        if "alpha" in source:
            merged["alpha-decay"] = 0.0  # an inherited decay would silently ignore this alpha
        merged.update(source)
    return merged


def read_vary(texts: Iterable[str]) -> dict[str, list[str]]:
    """Read what a comparison varies: ["alpha=0.1,0.5"] becomes {"alpha": ["0.1", "0.5"]}."""
    vary: dict[str, list[str]] = {}
    for text in texts:
        typed_name, equals, values = text.partition("=")
        if not equals:
            raise InputError("say what to vary as KEY=A,B, such as algorithm=q-learning,sarsa")
        name = ":".join(spec.name for spec in find_settings(typed_name))
        if name in vary:
            raise InputError(f"{typed_name} is varied twice. List all its values once")
        vary[name] = [value for value in values.split(",") if value.strip()]
    return vary
