"""Experiments on throw-away agents, which show what a method does when it is called in some way.

A trial may call a method that was never meant for this, such as one that saves or trains. So a call
is stopped if it runs long, opens a file or waits, and it gets copies of all shared variables.
"""

import random
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from robotgrid.settings import Settings
from robotgrid.students.agents.table_reading import AS_IT_IS, AS_TEXT, Table
from robotgrid.students.agents.wiring import WiredAgent, Wiring
from robotgrid.students.name_roles import role_of
from robotgrid.students.own_code import is_own_file
from robotgrid.students.table_watching import (
    Change,
    EntryPath,
    TableWatch,
    attributes_of,
    find_tables,
    hashable,
)

MOST_INSTRUCTIONS = 200_000  # of the student's bytecode, in one call
STOPPED_MODULES = ("builtins", "io", "_io", "posix", "nt", "time", "_posixsubprocess", "_winapi")
STOPPED_FUNCTIONS = (
    *("open", "remove", "unlink", "rename", "replace", "mkdir", "rmdir", "chdir"),
    *("input", "sleep", "system", "fork", "fork_exec", "CreateProcess", "kill", "_exit"),
)

REWARD = 20.5  # enough to move a table of integers, and of no use as an index
HALF_EXPLORING = 0.5  # the same whether ε is the chance of exploring or of being greedy
CHOICES = 60  # to count, in seeing how a method chooses
REWARD_ROUNDS = 6  # rounds of rewards that make an action the favourite
CLEAR_SHARE = 0.6  # of a Q-table's updates must write the move's own entry


class TrialMove(NamedTuple):
    state: int
    action: int
    reward: float
    next_state: int


# A round trip that takes each of two actions in each of three states. It is made four times, so
# that each table of Double Q has its turns.
TRIAL_MOVES = 4 * (
    TrialMove(0, 0, REWARD, 1),
    TrialMove(1, 0, -REWARD, 2),
    TrialMove(2, 0, REWARD, 0),
    TrialMove(0, 1, -REWARD, 2),
    TrialMove(2, 1, -REWARD, 1),
    TrialMove(1, 1, REWARD, 0),
)
TRIAL_STATES = 3


class TrialStoppedError(BaseException):
    """A call went beyond what a trial allows. `except Exception` in the agent cannot catch it."""


TRIAL_FAILURES = (Exception, SystemExit, TrialStoppedError)


@contextmanager
def _guarded() -> Iterator[None]:
    """Stop the code inside if it runs too long, or reaches outside the program."""
    instructions = 0

    def count_instruction(frame: FrameType, event: str, _: object) -> Any:
        nonlocal instructions
        if not is_own_file(frame.f_code.co_filename):
            return None
        frame.f_trace_opcodes = True  # `while True: pass` never begins a new line
        instructions += 1
        if instructions > MOST_INSTRUCTIONS and not _is_importing(frame):
            raise TrialStoppedError("it runs for too long")
        return count_instruction

    def check_call(frame: FrameType, event: str, function: Any) -> None:
        if event != "c_call" or function.__name__ not in STOPPED_FUNCTIONS:
            return
        if function.__module__ in STOPPED_MODULES and not _is_importing(frame):
            raise TrialStoppedError(f"it calls {function.__name__}")

    outer_trace = sys.gettrace()
    outer_profile = sys.getprofile()
    may_profile = outer_profile is None or callable(outer_profile)  # cProfile's cannot be put back
    sys.settrace(count_instruction)
    if may_profile:
        sys.setprofile(check_call)
    try:
        yield
    finally:
        if may_profile:
            sys.setprofile(outer_profile)
        sys.settrace(outer_trace)


def _is_importing(frame: FrameType | None) -> bool:
    """Whether the guarded code is importing a module, which must not be left half done."""
    while frame is not None and frame.f_code.co_filename != __file__:
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            return True
        frame = frame.f_back
    return False


class TrialAgent(WiredAgent):
    """An agent to be thrown away. Every one starts from the same random state."""

    def __init__(self, agent_class: Any, wiring: Wiring, shape: tuple[int, int]) -> None:
        random.seed(0)
        np.random.seed(0)
        # The real run calls the constructor too, so it needs a guard only if we pass it a guess.
        self._is_guarded = bool(wiring.make.guessed())
        super().__init__(agent_class, wiring, np.ones(shape, bool), Settings(), seed=0)

    def _make(self, agent_class: Any) -> Any:
        agent = super()._make(agent_class)
        self._is_guarded = True
        return agent

    def _run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if not self._is_guarded:
            return super()._run(function, *arguments)
        with _guarded():
            return super()._run(function, *arguments)

    def variables(self) -> dict[str, Any]:
        """Its shared variables and its attributes, by name."""
        attributes = {
            name: value
            for name, value in attributes_of(self.agent).items()
            if f"class attribute {name}" not in self._copies
        }
        return self._copies | attributes | getattr(self.agent, "__dict__", {})

    def table_names(self) -> list[str]:
        return list(find_tables(self.variables))

    def epsilons(self) -> dict[str, float]:
        return {
            name: value
            for name, value in self.variables().items()
            if role_of(name.split()[-1]) == "epsilon" and isinstance(value, float | int)
        }

    def explore_half_the_time(self) -> None:
        self.given["epsilon"] = HALF_EXPLORING
        for name in self.epsilons():
            if name in self._copies:
                self._copies[name] = HALF_EXPLORING
            else:
                setattr(self.agent, name, HALF_EXPLORING)

    def with_own_choice(self, move: TrialMove) -> TrialMove:
        """Let it choose. If its learning method takes no action, its choice becomes the move's."""
        choice = self.choose(move.state) if self.wiring.choose.method else move.action
        return move if self.takes("action") else move._replace(action=choice)

    def learn_from(self, move: TrialMove, ended: bool = False) -> Any:
        return self.learn(**move._asdict(), ended=ended)


@dataclass
class Learning:
    """What a method did when it was told of TRIAL_MOVES."""

    error: BaseException | None = None
    # The tables that it changed, each with the layout that best explains where.
    tables: list[Table] = field(default_factory=list)
    # Those in which the move's own entry changed, and went both up and down as the rewards did.
    q_tables: list[Table] = field(default_factory=list)
    returns_actions: bool = False


TableChanges = list[tuple[TrialMove, dict[EntryPath, Change]]]


def try_learning(trial: TrialAgent, key_methods: list[str], ended: bool = False) -> Learning:
    """Tell an agent of TRIAL_MOVES. `key_methods` might each turn a state into a table's key."""
    result = Learning()
    changes: dict[str, TableChanges] = {}
    watches: dict[str, TableWatch] = {}
    answers = []
    try:
        for planned in TRIAL_MOVES:
            move = trial.with_own_choice(planned)
            if not watches:
                names = trial.table_names()
                watches = {name: TableWatch(partial(trial.variable, name)) for name in names}
            for watch in watches.values():
                watch.look()  # what choosing changed does not count
            try:
                answers.append(trial.learn_from(move, ended))
            finally:
                for name, watch in watches.items():
                    seen = watch.look().items()
                    moved = {_flat(path): change for path, change in seen if _amount(change)}
                    if moved:
                        changes.setdefault(name, []).append((move, moved))
    except TRIAL_FAILURES as error:
        result.error = error

    result.returns_actions = all(map(trial.is_action, answers)) and len(set(answers)) > 1
    for name, table_changes in changes.items():
        layouts = [
            _best_layout(trial, table, part, key_methods)
            for table, part in _halves(trial, name, table_changes)
        ]
        result.tables += [table for table, _ in layouts]
        result.q_tables += [table for table, is_q_table in layouts if is_q_table]
    return result


def _amount(change: Change) -> float:
    return change.new - (change.old or 0.0)


def _halves(
    trial: TrialAgent, name: str, changes: TableChanges
) -> list[tuple[Table, TableChanges]]:
    """The table with its changes, or each half with its own if it is a pair of tables."""
    whole = trial.variable(name)
    usual_length = 3 if trial.wiring.has_pair_states else 2
    is_deeper = all(len(path) == usual_length + 1 for _, moved in changes for path in moved)
    if not (is_deeper and isinstance(whole, list | np.ndarray) and len(whole) == 2):
        return [(Table(name), changes)]
    halves = []
    for half in (0, 1):
        parts = [
            (move, {path[1:]: item for path, item in moved.items() if path[0] == half})
            for move, moved in changes
        ]
        halves.append((Table(name, half), [(move, moved) for move, moved in parts if moved]))
    return halves


def _best_layout(
    trial: TrialAgent, table: Table, changes: TableChanges, key_methods: list[str]
) -> tuple[Table, bool]:
    """The layout that best explains the changes, and whether they are those of a Q-table.

    Its `keyed` is "" if its keys have nothing to do with the states.
    """
    whole = trial.variable(table.name)
    # The shape of an array says which way round it is, even if the update has it wrong.
    orders = [False, True]
    if isinstance(whole, list | np.ndarray) and table.half is None:
        orders = [len(whole) == trial.actions and np.size(whole[0]) > trial.actions]

    best = table._replace(keyed="", is_action_first=orders[0])
    most_explained = 0
    for keyed in (AS_IT_IS, AS_TEXT, *key_methods):
        with suppress(*TRIAL_FAILURES):
            keys = [_flat(trial.key_of(state, keyed)) for state in range(TRIAL_STATES)]
            for is_action_first in orders:
                amounts = []
                for move, moved in changes:
                    state = keys[move.state]
                    action = _flat(trial.own_action(move.action))
                    path = action + state if is_action_first else state + action
                    if path in moved:
                        amounts.append(_amount(moved[path]))
                if len(amounts) > CLEAR_SHARE * len(changes):
                    layout = table._replace(keyed=keyed, is_action_first=is_action_first)
                    return layout, min(amounts) < 0 < max(amounts)
            # It writes some other entry, but its keys may still be these.
            paths = [path for _, moved in changes for path in moved]
            explained = sum(path[: len(key)] == key for path in paths for key in keys)
            if explained > most_explained:
                best = best._replace(keyed=keyed)
                most_explained = explained
    return best, False


def _flat(key: Any) -> EntryPath:
    """A key, or a path, with any tuples inside it opened out."""
    key = hashable(key)
    if not isinstance(key, tuple):
        return (key,)
    return tuple(item for part in key for item in _flat(part))


class Choosing(NamedTuple):
    follows: bool  # its choices change when the table does
    explores: bool  # it does not always take one action, even when that is clearly the best


def try_choosing(trial: TrialAgent, wiring: Wiring) -> Choosing:
    """Make first one action the best and then another, and count what `wiring` chooses."""
    learning_wiring = trial.wiring
    counts = []
    for favourite in (0, 1):
        trial.wiring = learning_wiring
        for _ in range(REWARD_ROUNDS * (favourite + 1)):
            for action in (0, 1):
                move = trial.with_own_choice(TrialMove(1, action, 0.0, 2))
                reward = REWARD if move.action == favourite else -REWARD
                trial.learn_from(move._replace(reward=reward))
                trial.finish()
        trial.wiring = wiring
        choices = []
        for _ in range(CHOICES):
            trial.explore_half_the_time()
            choices.append(trial.choose(1))
        counts.append(Counter(choices))
    first, second = counts
    shift = abs(first[0] - second[0]) + abs(first[1] - second[1])
    return Choosing(follows=shift > CHOICES / 2, explores=len(first) > 1 and len(second) > 1)
