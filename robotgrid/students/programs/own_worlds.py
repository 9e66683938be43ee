"""Watching a world that the program defines for itself.

That is a class with a `reset` and a `step`, or just a function like `step(state, action)`. A `step`
usually returns (state, reward, done), but the order is up to its author. We go by the names in its
`return` statement, and otherwise by the types of the values.
"""

import ast
import builtins
import functools
import inspect
import numbers
import re
import textwrap
from collections.abc import Callable, Hashable
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from robotgrid.students.own_code import is_own_class, is_own_file
from robotgrid.students.programs.world_calls import Connection, ProgramWorld, StepOutcome
from robotgrid.students.table_watching import hashable

MOST_STEP_PARAMETERS = 3  # a map, a state and an action. An agent's `step` takes more.
STEP_NAME = (
    r"(\w*_)?(step|move|transition|feedback)(_(env\w*|agent|\w*world))?"
    r"|(take|do|perform|apply)_?(step|action)"
)
ACTION_NAME = r"a|act\w*|\w*_action"
STATE_NAME = r"s|(cur\w*)?_?(state|pos\w*|loc\w*)"
REWARD_NAME = r"\b(r|\w*rew\w*)\b"
DONE_NAME = r"done|termin|over|finish|\bend|_end|goal"


class ResultOrder(NamedTuple):
    """Where each thing is in what `step` returns."""

    state: int
    reward: int
    terminated: int | None
    truncated: int | None


def is_watched(kind: type) -> bool:
    return hasattr(getattr(kind, "step", None), "is_watched")


def watch_new_classes(connection: Connection) -> None:
    """From now on, each class of the user's that could be a world reports to `connection`."""
    build_class = builtins.__build_class__

    def build_and_watch(body: Any, name: str, *bases: Any, **keywords: Any) -> Any:
        kind = build_class(body, name, *bases, **keywords)
        if is_own_file(body.__code__.co_filename):
            watch_if_world(kind, connection)
        return kind

    builtins.__build_class__ = build_and_watch  # type: ignore[assignment]


def watch_if_world(kind: Any, connection: Connection) -> None:
    """If this class is a world of the user's, make its `step` and `reset` report."""
    step = inspect.getattr_static(kind, "step", None)
    reset = inspect.getattr_static(kind, "reset", None)
    if not isinstance(step, FunctionType) or not is_own_class(kind):
        return
    world = ProgramWorld(kind.__name__)
    watcher = _StepWatcher(inspect.unwrap(step), world, connection, is_method=True)
    if isinstance(reset, FunctionType) and watcher.action_name:
        watcher.has_reset = True
        kind.reset = watcher.watched_reset(inspect.unwrap(reset))
        kind.step = watcher.watched_step()
    elif watcher.action_name and watcher.state_name:
        kind.step = watcher.watched_step()


def watch_if_step(function: Any, connection: Connection) -> Any:
    """A decorator for a function of the program's whose name is a STEP_NAME."""
    watcher = _StepWatcher(function, ProgramWorld("its own world"), connection, is_method=False)
    return watcher.watched_step() if watcher.action_name and watcher.state_name else function


class _StepWatcher:
    """Reports the calls of one `step`. With no `reset`, a jump of the state begins an episode."""

    def __init__(self, step: Any, world: ProgramWorld, connection: Connection, is_method: bool):
        self.step = step
        self.world = world
        self.connection = connection
        self.has_reset = False
        self.next_state: Hashable = None  # None once the episode is over
        self.orders: dict[int, ResultOrder | None] = {}  # by the number of values returned

        self.names = step.__code__.co_varnames[: step.__code__.co_argcount]
        own_names = self.names[1:] if is_method else self.names
        required = own_names[: len(own_names) - len(step.__defaults__ or ())] or own_names[:1]
        like_action = [name for name in own_names if re.fullmatch(ACTION_NAME, name, re.IGNORECASE)]
        like_state = [name for name in own_names if re.fullmatch(STATE_NAME, name, re.IGNORECASE)]
        self.action_name = ""  # it stays so if this is no world's `step`
        if required and len(required) <= MOST_STEP_PARAMETERS:
            self.action_name = like_action[0] if like_action else required[-1]
        self.state_name = next((name for name in like_state if name != self.action_name), "")

    def _call(self, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """Call the world's own code. Any world that it calls in turn is not reported."""
        self.connection.is_inside_world = True
        try:
            return function(*arguments, **keywords)
        finally:
            self.connection.is_inside_world = False

    def watched_reset(self, reset: Any) -> Any:
        @functools.wraps(reset)
        def watched(*arguments: Any, **keywords: Any) -> Any:
            if self.connection.is_inside_world:
                return reset(*arguments, **keywords)
            result = self._call(reset, arguments, keywords)
            is_pair = isinstance(result, tuple) and len(result) == 2
            state = result[0] if is_pair and isinstance(result[1], dict | bool) else result
            self.connection.listener.on_reset(self.world, hashable(state))
            return result

        return watched

    def watched_step(self) -> Any:
        @functools.wraps(self.step)
        def watched(*arguments: Any, **keywords: Any) -> Any:
            is_no_world = self.orders and not any(self.orders.values())
            if self.connection.is_inside_world or is_no_world:
                return self.step(*arguments, **keywords)
            return self._reported_step(arguments, keywords)

        watched.is_watched = True  # type: ignore[attr-defined]
        return watched

    def _reported_step(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        given = dict(zip(self.names, arguments, strict=False)) | keywords
        action = hashable(given.get(self.action_name))
        state = hashable(given.get(self.state_name))
        result = self._call(self.step, arguments, keywords)
        count = len(result) if isinstance(result, tuple | list) else 0
        if count not in self.orders:
            self.orders[count] = _result_order(self.step, result) if count else None
        order = self.orders[count]
        if order is None:
            return result

        def listen(outcome: StepOutcome) -> StepOutcome:
            self.connection.reports_updates = False
            listener = self.connection.listener
            if not self.has_reset and state != self.next_state:
                listener.on_reset(self.world, state)
            told = listener.on_step(self.world, action, outcome)
            self.next_state = None if told.terminated else told.next_state
            return told

        return _reported(result, order, listen)


def _reported(result: Any, order: ResultOrder, listen: Callable[[StepOutcome], StepOutcome]) -> Any:
    """Report a step's result, and return it with whatever the listener changed."""
    if not isinstance(result[order.reward], numbers.Real):
        return result
    outcome = StepOutcome(
        hashable(result[order.state]),
        result[order.reward],
        order.terminated is not None and bool(result[order.terminated]),
        order.truncated is not None and bool(result[order.truncated]),
    )
    told = listen(outcome)
    if told == outcome:
        return result
    values = list(result)
    values[order.reward] = told.reward
    if order.terminated is not None and told.terminated != outcome.terminated:
        values[order.terminated] = told.terminated
    return getattr(result, "_make", type(result))(values)


def _result_order(step: Any, result: Any) -> ResultOrder | None:
    """None if the result does not hold a state and a reward."""
    names = _returned_names(step, len(result))
    places = range(len(result))
    flags = [place for place in places if isinstance(result[place], bool | np.bool_)]
    if not flags:  # `done` may be a number, so take the last value that is named like it
        flags = [place for place in places[1:] if re.search(DONE_NAME, names[place])][-1:]
    others = [place for place in places if place not in flags]
    number_places = [place for place in others if isinstance(result[place], numbers.Real)]
    if not number_places or len(others) < 2:
        return None

    named = [place for place in number_places if re.search(REWARD_NAME, names[place])]
    if not named and not flags and len(result) == 2 and len(number_places) == 2:
        return None  # it may as well be a row and a column
    usual = [1] if 1 in number_places else number_places
    reward = (named or usual)[0]
    others.remove(reward)
    terminated = flags[0] if flags else None
    truncated = flags[1] if len(flags) > 1 else None
    return ResultOrder(others[0], reward, terminated, truncated)


def _returned_names(step: Any, count: int) -> list[str]:
    """The source of each of the `count` values, from all the `return` statements together."""
    names = [""] * count
    try:
        tree = ast.parse(textwrap.dedent("".join(inspect.getsourcelines(step.__code__)[0])))
    except (OSError, SyntaxError):
        return names
    for node in ast.walk(tree):
        if isinstance(node, ast.Return) and isinstance(node.value, ast.Tuple | ast.List):
            for place, value in enumerate(node.value.elts[:count]):
                names[place] += f" {ast.unparse(value).lower()}"
    return names
