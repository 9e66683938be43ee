"""One question, in each of the forms that planning code expects: `P`, arrays, an env, an MDP."""

import itertools
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from robotgrid.students.name_roles import plain
from robotgrid.students.planning.name_hints import role_of
from robotgrid.students.planning.outcome_tables import Floats, is_absorbing
from robotgrid.students.planning.tiny_worlds import Question, WorldTemplate
from robotgrid.students.programs.world_calls import NEW_FORM, StepForm

THETA = 1e-6
SWEEPS = 60  # when it asks how many. Ten times what any tiny world needs, and 0.9 ** 60 is 0.002

# An environment's methods that may just do nothing
IGNORED_METHODS = "render|plot|show|draw|print|display|^close$|^seed$"

GYM_TABLE = "table"  # P[s][a] lists (chance, next state, reward, done)
TRIPLES = "triples"  # the same, without done
METHODS = "methods"  # mdp.getTransitionStatesAndProbs(s, a), and so on
CALLS = "calls"  # mdp.T(s, a) lists (chance, next state), with mdp.R(s) and mdp.actions(s)
NEXT_STATES = "next"  # T[s, a] is the next state, in a world without chance
ARRAY_AXES = ("sat", "ast", "sta", "tsa")  # s is the state, a the action and t the next state

FORM_CHOICES: dict[str, tuple[Any, ...]] = {
    "transitions_form": (GYM_TABLE, TRIPLES, METHODS, CALLS, *ARRAY_AXES, NEXT_STATES),
    "reward_axes": ("sa", "as", "all", "s"),  # "all" means those of the transitions
    "policy_form": ("chances", "actions", "function", "dictionaries"),
    "has_lists": (True, False),  # whether `states` is a list of them, or their number
}
# The form of each thing that a planner is given: one of each of FORM_CHOICES.
Forms = dict[str, Any]


def all_forms() -> Iterator[Forms]:
    """Every combination, the most usual first."""
    for combination in itertools.product(*FORM_CHOICES.values()):
        yield dict(zip(FORM_CHOICES, combination, strict=True))


class CannotAsk(BaseException):
    """This question cannot be put in this form. The program's `except Exception` lets it by."""


class Stepped(BaseException):
    """A script has begun to try its policy out, which we need not wait for."""


class Conditions(NamedTuple):
    """What stays the same from one question to the next."""

    template: WorldTemplate
    forms: Forms
    gamma: float
    step_form: StepForm = NEW_FORM


class PlannerArguments:
    """Makes each argument of one call, when it is asked for.

    Attributes:
        roles: those that were asked for.
        used_forms: those of the forms that made any difference.
        latest: the values and the policy that the planner's last step gave, for its next.
        has_stepped: whether the planner has called its world's `step`.
        stops_at_step: whether that call raises Stepped.
    """

    def __init__(self, question: Question, conditions: Conditions) -> None:
        self.question = question
        self.table = question.table
        self.conditions = conditions
        self.template = conditions.template
        self.roles: set[str] = set()
        self.used_forms: Forms = {}
        self.latest: dict[str, Any] = {}
        self.has_stepped = False
        self.stops_at_step = False

    def form_of(self, choice: str) -> Any:
        """The form for one of the keys of FORM_CHOICES. This notes that it made a difference."""
        return self.used_forms.setdefault(choice, self.conditions.forms[choice])

    def value_for(self, role: str) -> Any:
        """What to pass for a role, such as "gamma". Asking again gives the same object."""
        self.roles.add(role)
        if role not in self.latest:
            self.latest[role] = self._makers[role]()
        return self.latest[role]

    @cached_property
    def _makers(self) -> dict[str, Callable[[], Any]]:
        template = self.template
        return {
            "env": lambda: TinyEnv(self),
            "env_name": lambda: "FrozenLake-v1",
            "gamma": lambda: self.conditions.gamma,
            "theta": lambda: THETA,
            "sweeps": lambda: SWEEPS,
            "state_count": lambda: template.states,
            "action_count": lambda: template.actions,
            "states": lambda: self._all_of(template.states),
            "actions": self._actions,
            "transitions": self._transitions,
            "rewards": self._rewards,
            "values": lambda: np.zeros(template.states),
            "policy": self._policy,
            "ends": lambda: [state for state in range(template.states) if self.is_end(state)],
        }

    def is_end(self, state: int) -> bool:
        return is_absorbing(self.table, state) and state not in self.question.shown

    def _all_of(self, count: int) -> Any:
        return list(range(count)) if self.form_of("has_lists") else count

    def _actions(self) -> Any:
        if self.form_of("transitions_form") == CALLS:
            return lambda state: list(range(self.template.actions))
        return self._all_of(self.template.actions)

    def form_without_done(self) -> str:
        """The form of the transitions, for one that has no `done`.

        Such a form cannot end an episode in a state that has moves of its own. If the question
        does, this raises CannotAsk.
        """
        rows = [row for actions in self.table for rows in actions for row in rows]
        if any(row.done and not is_absorbing(self.table, row.next_state) for row in rows):
            raise CannotAsk
        return str(self.form_of("transitions_form"))

    def _transitions(self) -> Any:
        if self.form_of("transitions_form") == GYM_TABLE:
            return self._nested(4)
        form = self.form_without_done()
        if form == TRIPLES:
            return self._nested(3)
        if form == CALLS:
            return lambda state, action: [row[:2] for row in self.table[state][action]]
        if form == NEXT_STATES:
            if any(len(rows) > 1 for actions in self.table for rows in actions):
                raise CannotAsk
            return self.arrays[0].argmax(axis=2)
        if form == METHODS:
            raise AttributeError("our world has no P beside its methods")
        return np.einsum(f"sat->{form}", self.arrays[0]).copy()

    def _nested(self, width: int) -> dict[int, dict[int, list[tuple[Any, ...]]]]:
        """Gymnasium's `P`, with the first `width` items of each outcome."""
        return {
            state: {action: [row[:width] for row in rows] for action, rows in enumerate(actions)}
            for state, actions in enumerate(self.table)
        }

    @cached_property
    def arrays(self) -> tuple[Floats, Floats]:
        """The chances and the rewards, by state, action and next state."""
        chances = np.zeros((self.template.states, self.template.actions, self.template.states))
        rewards = np.zeros_like(chances)
        for state, actions in enumerate(self.table):
            for action, rows in enumerate(actions):
                for row in rows:
                    chances[state, action, row.next_state] += row.chance
                    rewards[state, action, row.next_state] = row.reward
        return chances, rewards

    def _rewards(self) -> Any:
        """`R`. It can be by state alone only if every action in a state pays the same."""
        form = self.form_without_done()
        if form in (GYM_TABLE, TRIPLES, METHODS):
            raise AttributeError("our world has no R beside its table of outcomes")
        chances, rewards = self.arrays
        expected = (chances * rewards).sum(axis=2)
        axes = "s" if form == CALLS else self.form_of("reward_axes")
        if axes == "all" and form == NEXT_STATES:
            return expected
        if axes == "all":
            return np.einsum(f"sat->{form}", rewards).copy()
        if axes != "s":
            return np.einsum(f"sa->{axes}", expected).copy()
        if np.ptp(expected, axis=1).any():
            raise CannotAsk
        by_state = expected[:, 0].copy()
        return by_state.__getitem__ if form == CALLS else by_state

    def _policy(self) -> Any:
        chances = self.question.policy
        form = self.form_of("policy_form")
        if form == "chances":
            return chances.copy()
        if form == "dictionaries":
            return {state: dict(enumerate(row)) for state, row in enumerate(chances.tolist())}
        if (chances.max(axis=1) < 1).any():
            raise CannotAsk
        actions = chances.argmax(axis=1)
        return actions if form == "actions" else lambda state: int(actions[state])


class TinyEnv:
    """Stands for a Gymnasium environment, or a course's own MDP. Attributes go by their roles."""

    def __init__(self, arguments: PlannerArguments) -> None:
        self._arguments = arguments
        self.observation_space = _space(arguments.template.states)
        self.action_space = _space(arguments.template.actions)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "_arguments":
            raise AttributeError(name)
        value = self._make(name)
        setattr(self, name, value)  # kept, as it is read in the planner's innermost loop
        return value

    def _make(self, name: str) -> Any:
        arguments = self._arguments
        methods = _mdp_methods(arguments)
        if plain(name) in methods and arguments.form_of("transitions_form") == METHODS:
            arguments.form_without_done()
            return methods[plain(name)]
        if role_of(name) and plain(name) not in methods:
            return arguments.value_for(role_of(name))
        if re.search(IGNORED_METHODS, name):
            return lambda *given, **named: ""
        if arguments.template.own_env is not None:
            return getattr(arguments.template.own_env, name)
        side = int(arguments.template.states**0.5)
        if plain(name) in ("nrow", "ncol", "nrows", "ncols"):
            return side
        if name == "shape":
            return (side, side)
        raise AttributeError(f"our world has no {name}")

    # What is called `mdp` or `model` may be the table itself.

    def __getitem__(self, state: int) -> Any:
        return self.P[state]

    def __iter__(self) -> Iterator[Any]:
        yield from self.P

    def __len__(self) -> int:
        return self._arguments.template.states

    def get_wrapper_attr(self, name: str) -> Any:
        return getattr(self, name)

    def reset(self, *arguments: Any, **keywords: Any) -> Any:
        start = self._arguments.question.shown[0]
        return (start, {}) if self._arguments.conditions.step_form.resets_with_info else start

    def step(self, action: Any) -> tuple[Any, ...]:
        """A planner may try its policy out as it goes. Each such episode ends at once."""
        arguments = self._arguments
        arguments.has_stepped = True
        if arguments.stops_at_step:
            raise Stepped
        flags = (True, False) if arguments.conditions.step_form.steps_with_five else (True,)
        return (arguments.template.end, 0.0, *flags, {})


def _space(size: int) -> SimpleNamespace:
    return SimpleNamespace(
        n=size, shape=(), start=0, sample=lambda: np.random.randint(size), seed=lambda seed=0: None
    )


def _mdp_methods(arguments: PlannerArguments) -> dict[str, Callable[..., Any]]:
    """Those of the MDPs in Berkeley's CS188 and in the Practical RL course."""
    template = arguments.template

    def next_states(state: int, action: int) -> dict[int, float]:
        chances = arguments.arrays[0][state, action]
        return {int(to): float(chances[to]) for to in np.flatnonzero(chances)}

    return {
        "getstates": lambda: list(range(template.states)),
        "getallstates": lambda: list(range(template.states)),
        "getstartstate": lambda: arguments.question.shown[0],
        "getpossibleactions": lambda s: (
            () if arguments.is_end(s) else tuple(range(template.actions))
        ),
        "gettransitionstatesandprobs": lambda s, a: list(next_states(s, a).items()),
        "getnextstates": next_states,
        "gettransitionprob": lambda s, a, to: float(arguments.arrays[0][s, a, to]),
        "getreward": lambda s, a, to: float(arguments.arrays[1][s, a, to]),
        "isterminal": arguments.is_end,
    }
