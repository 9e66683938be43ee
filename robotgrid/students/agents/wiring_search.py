"""Finding out, by trials, how a student's class is to be wired.

Its learning method is the one that changes a table, and its Q-table is the one in which a move's
own entry follows the rewards. Its choosing method returns an action, and follows that table.

A class with a bug may show none of this, and must still be connected so that the bug can be named.
So where the trials show nothing, the usual names and the usual order of arguments decide.
"""

import io
import warnings
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import replace
from enum import Enum, IntEnum
from functools import lru_cache
from inspect import Parameter
from typing import Any, NamedTuple

import numpy as np

from robotgrid.formatting import join_words
from robotgrid.students.agents.bytecode import ClassCode
from robotgrid.students.agents.constructor_calls import CHOSEN_ROLES, Call, constructor_calls
from robotgrid.students.agents.method_calls import (
    MOVE_ROLES,
    choosing_calls,
    ending_calls,
    finishing_call,
    learning_calls,
)
from robotgrid.students.agents.method_trials import (
    CHOICES,
    HALF_EXPLORING,
    TRIAL_FAILURES,
    TRIAL_MOVES,
    TRIAL_STATES,
    Choosing,
    Learning,
    TrialAgent,
    try_choosing,
    try_learning,
)
from robotgrid.students.agents.random_state import own_random_state, seeded_random_state
from robotgrid.students.agents.table_reading import Table
from robotgrid.students.agents.wiring import NO_CALL, Wiring
from robotgrid.students.name_roles import (
    has_default,
    kind_and_time,
    method_role_of,
    name_rank,
    parameters_of,
    role_of,
)
from robotgrid.students.table_watching import could_be_table
from robotgrid.training.agent_errors import AgentError, as_agent_error, files_of

MOST_TRIAL_STATES = 100
MOST_TRIALS = 1500  # after which no other way of making an agent is tried

# A method that uses one of these may open a window, so it is tried only if its name is a usual one.
DRAWING_NAMES = {"plt", "pyplot", "sns", "pygame", "cv2", "tk", "turtle", "show", "render"}


class CannotConnectError(AgentError):
    """The agent lacks something that running it needs."""


class Evidence(IntEnum):
    """How much shows that a method is the learning method."""

    NONE = 0
    NAMED_BUT_FAILS = 1
    NAMED = 2  # its name or its parameters' names are a learning method's
    CHANGES_A_TABLE = 3
    LEARNS = 4  # each move's own entry follows the rewards


class Attempt(NamedTuple):
    """The best that could be done with one way of making an agent."""

    wiring: Wiring
    choosers: list[Wiring]  # the wiring with each choosing method that returned actions
    evidence: Evidence
    learning: Learning

    @property
    def merit(self) -> tuple[bool, Evidence, bool]:
        """To sort by: whether it can be run, then how it learns, then whether it chooses."""
        works = bool(self.choosers) and self.evidence >= Evidence.NAMED
        return works, self.evidence, bool(self.choosers)


def find_wiring(agent_class: Any, states: int, actions: int) -> Wiring:
    """How to run a class in a world of this size. Raises CannotConnectError if we cannot."""
    trial_states = min(max(states, TRIAL_STATES), MOST_TRIAL_STATES)
    return _cached_search(agent_class, (trial_states, max(actions, 2)))


@lru_cache(maxsize=64)
def _cached_search(agent_class: Any, shape: tuple[int, int]) -> Wiring:
    """Search without printing anything, or disturbing the global random generators."""
    with (
        own_random_state(seeded_random_state(0)),
        redirect_stdout(io.StringIO()),
        redirect_stderr(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        return WiringSearch(agent_class, shape).run()


class WiringSearch:
    """The search for one class's wiring. Each step adds to a Wiring, and `run` has their order."""

    def __init__(self, agent_class: Any, shape: tuple[int, int]) -> None:
        self.agent_class = agent_class
        self.name = getattr(agent_class, "__name__", "the agent")
        self.shape = shape
        self.trials = 0
        self.code = ClassCode(agent_class if isinstance(agent_class, type) else object)
        self.methods: dict[str, list[Parameter]] = {}  # those that may be tried
        self.crashing_choosers: list[Call] = []

    def run(self) -> Wiring:
        attempt = self._best_attempt()
        wiring = self._with_chooser(attempt)
        self._refuse_if_incomplete(wiring, attempt)
        wiring = self._with_values(wiring, attempt.learning)
        wiring = self._with_end(wiring)
        wiring = self._with_finish(wiring)
        wiring = self._with_gentle_decay(wiring)
        # A trial copies every shared variable. In a real run, only the tables are copied.
        roots = {table.name.split(".")[0] for table in (*wiring.tables, *attempt.learning.tables)}
        shared = {label: item for label, item in wiring.shared.items() if label in roots}
        return replace(wiring, shared=shared)

    def _trial(self, wiring: Wiring) -> TrialAgent:
        self.trials += 1
        return TrialAgent(self.agent_class, wiring, self.shape)

    def _describe(self, error: BaseException) -> str:
        return str(as_agent_error(error, *files_of(self.agent_class)))

    # Making an agent

    def _best_attempt(self) -> Attempt:
        """Try each way of making an agent, with states as numbers and as pairs, until one works."""
        attempts = []
        for wiring in self._ways_to_make():
            for has_pair_states in (False, True):
                attempts.append(self._attempt(replace(wiring, has_pair_states=has_pair_states)))
                if attempts[-1].merit == (True, Evidence.LEARNS, True):
                    return attempts[-1]
            best = max(attempts, key=lambda attempt: attempt.merit)
            if best.merit >= (True, Evidence.NAMED, True) or self.trials > MOST_TRIALS:
                break
        return best

    def _ways_to_make(self) -> Iterator[Wiring]:
        """Each way of calling the constructor that gives an agent. It raises if there is none."""
        calls = constructor_calls(self.agent_class, keywords=self._keywords())
        errors = []
        for call in calls:
            try:
                trial = self._trial(Wiring(call, shared=self.code.shared_variables()))
            except TRIAL_FAILURES as error:
                errors.append(error)
                continue
            if not self.methods:
                self._list_methods(trial.agent)
            wiring = Wiring(call, shared=self.code.shared_variables())
            yield wiring
            if not trial.table_names():
                yield from self._ways_to_set_up(wiring)

        if len(errors) == len(calls):
            needed = [item for item in parameters_of(self.agent_class) if not has_default(item)]
            unknown = [item.name for item in needed if not role_of(item.name)]
            if not unknown:
                raise AgentError(self._describe(errors[0])) from errors[0]
            raise CannotConnectError(
                f"{self.name} needs a default for __init__'s {join_words(unknown)}, as it could "
                f"not be made with any of our guesses. The first gave {self._describe(errors[0])}"
            )

    def _keywords(self) -> list[str]:
        """What a constructor with `**kwargs` may look for in them, or hand on to its base class."""
        if not self.code.takes_any_keyword("__init__"):
            return []
        names = self.code.texts_in("__init__")
        for base in self.code.classes[1:]:
            names += [
                item.name
                for item in parameters_of(base)
                if not (has_default(item) and role_of(item.name) in CHOSEN_ROLES)
            ]
        return [name for name in dict.fromkeys(names) if name.isidentifier() and role_of(name)]

    def _list_methods(self, agent: Any) -> None:
        """Note the parameters of each method that it is safe to try."""
        if type(agent) is not self.agent_class:  # it came from a function that makes agents
            self.code = ClassCode(type(agent))
        for method in self.code.methods:
            is_usual = name_rank(method, "choose") or name_rank(method, "learn")
            if is_usual or not self.code.names_read(method) & DRAWING_NAMES:
                with suppress(ValueError):  # it has no `self`
                    self.methods[method] = parameters_of(getattr(agent, method))

    def _ways_to_set_up(self, wiring: Wiring) -> Iterator[Wiring]:
        """With each method that makes the table that the constructor did not."""
        agent = self._trial(wiring).agent
        for method, parameters in self.methods.items():
            takes_move = any(method_role_of(item.name) in MOVE_ROLES for item in parameters)
            if takes_move or not self.code.names_written(method):
                continue
            for call in constructor_calls(getattr(agent, method), method):
                set_up = replace(wiring, set_up=call)
                try:
                    has_table = bool(self._trial(set_up).table_names())
                except TRIAL_FAILURES:
                    continue
                if has_table:
                    yield set_up

    # Learning

    def _attempt(self, wiring: Wiring) -> Attempt:
        """Try each way of calling each method, and keep the one that most clearly learns."""
        choosers = self._choosers(wiring)
        best = Attempt(wiring, choosers, Evidence.NONE, Learning())
        helpers_of_crashed: set[str] = set()
        for call in self._learning_calls():
            if call.method in helpers_of_crashed:
                continue  # calling it directly would hide the crash, and skip the rest of the work
            # One that is not told the whole move relies on the right method having chosen it.
            remembers = not (call.takes("state") and call.takes("action"))
            to_try = choosers if remembers else choosers[:1]
            for chooser in to_try or [wiring]:
                tried = replace(chooser, learn=call, learning_chooses=not call.takes("next_action"))
                learning = try_learning(self._trial(tried), self._key_methods())
                evidence = _evidence(call, learning)
                crashed = isinstance(learning.error, Exception)
                if crashed and _has_move_names(call) and not call.guessed():
                    helpers_of_crashed |= self.code.names_read(call.method) - {call.method}
                if evidence > best.evidence:
                    chooses = tried.learning_chooses and learning.returns_actions
                    tried = replace(tried, learning_chooses=chooses)
                    best = Attempt(tried, choosers, evidence, learning)
                if evidence == Evidence.LEARNS:
                    return best
        return best

    def _learning_calls(self) -> list[Call]:
        """The likeliest first. A method that another one calls may do only part of the work."""
        calls = {
            method: learning_calls(method, parameters, self.code.unpacked_names(method))
            for method, parameters in self.methods.items()
        }
        methods = [method for method in calls if calls[method] and not self._runs_a_loop(method)]

        def order(method: str) -> tuple[bool, bool, int]:
            others = [other for other in methods if other != method]
            is_helper = method in self.code.names_read(*others)
            return is_helper, method.startswith("_"), -name_rank(method, "learn")

        return [call for method in sorted(methods, key=order) for call in calls[method]]

    def _runs_a_loop(self, method: str) -> bool:
        """Whether it resets and steps an environment, and is not simply told of a reward."""
        takes_reward = "reward" in [method_role_of(item.name) for item in self.methods[method]]
        return not takes_reward and {"step", "reset"} <= self.code.names_read(method)

    def _key_methods(self) -> list[str]:
        """The methods that might turn a state into a key, as they take just one thing."""
        return [method for method, parameters in self.methods.items() if len(parameters) == 1]

    # Choosing

    def _choosing_calls(self) -> list[Call]:
        """The likeliest first. One that also learns, or is not given the state, comes late."""
        methods = sorted(self.methods, key=lambda method: -name_rank(method, "choose"))
        calls = [call for name in methods for call in choosing_calls(name, self.methods[name])]
        return sorted(calls, key=lambda call: (call.takes("reward"), not call.takes("state")))

    def _choosers(self, wiring: Wiring) -> list[Wiring]:
        """The wiring with each method that returns actions, and may have looked at a table."""
        trial = self._trial(wiring)
        table_names = {Table(name).last_name for name in trial.table_names()}
        table_names |= {name.split(".")[0] for name in trial.table_names()}
        choosers: list[Wiring] = []
        for call in self._choosing_calls():
            is_settled = any(
                other.choose.method == call.method and not other.choose.guessed()
                for other in choosers
            )
            if is_settled:
                continue
            if call.takes("state"):
                receivers = [""]
            elif any(name_rank(other.choose.method, "choose") for other in choosers):
                continue
            else:
                receivers = self._state_receivers(trial, call.method)
            for receiver in receivers:
                reads_table = self.code.names_read(call.method, receiver) & table_names
                if reads_table or name_rank(call.method, "choose"):
                    tried = replace(wiring, choose=call, state_receiver=receiver)
                    if chooser := self._if_it_chooses(tried):
                        choosers.append(chooser)
        return choosers

    def _state_receivers(self, trial: TrialAgent, method: str) -> list[str]:
        """The ways in which a method with no parameter for the state might be told it."""
        read = self.code.names_read(method)
        attributes = [
            name
            for name in sorted(read, key=lambda name: (not kind_and_time(name)[0], name))
            if role_of(name) in ("", "states")
            and isinstance(getattr(trial.agent, name, ...), int | tuple | None)
        ]
        setters = [
            name
            for name, parameters in self.methods.items()
            if [method_role_of(item.name) for item in parameters] == ["state"]
            and self.code.names_written(name) & read
        ]
        # It may also be an attribute that only the loop ever makes.
        absent = [name for name in sorted(read) if kind_and_time(name)[0] == "state"]
        return list(dict.fromkeys([*attributes, *absent, *setters]))

    def _if_it_chooses(self, wiring: Wiring) -> Wiring | None:
        """The wiring, with any names that it has for actions, if it always returns an action."""
        trial = self._trial(wiring)
        answers = []
        try:
            for turn in range(CHOICES // 2):
                trial.explore_half_the_time()
                answers.append(trial.choose(turn % TRIAL_STATES))
        except TRIAL_FAILURES as error:
            was_given_state = "state" in map(method_role_of, wiring.choose.roles)
            if was_given_state and not wiring.has_pair_states and isinstance(error, Exception):
                self.crashing_choosers.append(wiring.choose)
            return None
        if all(isinstance(answer, int | np.integer) for answer in answers):
            return None if isinstance(answers[0], bool) else wiring
        for labels in trial.variables().values():
            is_list = isinstance(labels, list | tuple | dict) and len(labels) > 1
            if not is_list or could_be_table(labels):
                continue
            if all(_is_label(item) and item in labels for item in [*labels, *answers]):
                return replace(wiring, action_labels=tuple(labels))
        return None

    def _with_chooser(self, attempt: Attempt) -> Wiring:
        """With the method that it chooses by while it learns, rather than a greedy one."""
        wiring = attempt.wiring
        if not attempt.choosers:
            # If the likeliest method fails, running it will show the student where.
            calls = [call for call in self._choosing_calls() if call.takes("state")]
            named = [call for call in calls if name_rank(call.method, "choose")]
            likeliest = named or self.crashing_choosers
            return replace(wiring, choose=likeliest[0] if likeliest else NO_CALL)
        if not (wiring.learn.takes("state") and wiring.learn.takes("action")):
            return wiring if wiring.choose.method else attempt.choosers[0]

        options = [
            replace(wiring, choose=other.choose, state_receiver=other.state_receiver)
            for other in attempt.choosers
            if other.action_labels == wiring.action_labels
        ]
        if len(options) == 1 and not options[0].state_receiver:
            return options[0]

        def merit(option: Wiring) -> tuple[bool, ...]:
            seen = Choosing(follows=False, explores=False)
            with suppress(*TRIAL_FAILURES):
                seen = try_choosing(self._trial(replace(wiring, choose=NO_CALL)), option)
            method = option.choose.method
            is_usual = name_rank(method, "choose") > 0
            return all(seen), is_usual, seen.explores, seen.follows, not method.startswith("_")

        return max(options, key=merit)

    def _refuse_if_incomplete(self, wiring: Wiring, attempt: Attempt) -> None:
        missing = []
        if not wiring.choose.method:
            missing.append(
                "a method that is given a state and returns an action, such as choose_action(state)"
            )
        if not attempt.evidence:
            missing.append(
                "a method that learns from one move, such as "
                f"update(state, action, reward, next_state, done){self._why_none_learns()}"
            )
        if missing:
            raise CannotConnectError(f"{self.name} needs {'; and '.join(missing)}")

    def _why_none_learns(self) -> str:
        """A further sentence for the error, if some method comes near to being the one."""
        for method, parameters in self.methods.items():
            if self._runs_a_loop(method):
                return f". {method} runs a loop of its own: move the update out of it"
            if name_rank(method, "learn") > 1:
                names = ", ".join(parameter.name for parameter in parameters)
                return f". {method}({names}) has no place for the reward and the next state"
        return ""

    # Its values

    def _with_values(self, wiring: Wiring, learning: Learning) -> Wiring:
        """With its Q-tables, and with any method that gives its values."""
        tables = learning.q_tables or self._likely_tables(wiring, learning)
        read = self.code.names_read(wiring.choose.method)
        followed = [table for table in tables if table.last_name in read] or tables
        # It may also look at another table of rewards, as a model of the world is.
        named = [table for table in followed if name_rank(table.last_name, "table")]
        wiring = replace(wiring, tables=tuple(tables), followed=tuple(named or followed))

        # A method that gives the values comes first, as it may know better than the table.
        offers = [replace(wiring, values=call) for call in self._values_calls()]
        for offer in offers:
            with suppress(*TRIAL_FAILURES):
                trial = self._trial(offer)
                if len(trial.values(0)) > 1 or not tables:
                    return offer
        if tables:
            return wiring
        if offers:
            return offers[0]
        reason = "it has no table of numbers"
        if learning.tables:
            reason = f"we cannot tell which key of {learning.tables[0]} is which state"
        raise CannotConnectError(
            f"{self.name} needs a method q_values(state) that returns a value for each action, "
            f"as {reason}"
        )

    def _likely_tables(self, wiring: Wiring, learning: Learning) -> list[Table]:
        """For a class whose update has gone wrong: a table that it changes, or else looks at."""
        tables = [table for table in learning.tables if table.keyed]
        named = [table for table in tables if name_rank(table.last_name, "table")]
        if named:
            return named
        changed = {table.name for table in learning.tables}
        read = self.code.names_read(wiring.choose.method, wiring.learn.method)
        for name in self._trial(wiring).table_names():
            table = Table(name)
            if name not in changed and (table.last_name in read or name_rank(name, "table")):
                tables.append(table)
        tables.sort(key=lambda table: -name_rank(table.last_name, "table"))
        return tables[:1]

    def _values_calls(self) -> list[Call]:
        """The methods that are named like `q_values(state)` or `get_q(state, action)`."""
        calls = []
        for method in sorted(self.methods, key=lambda name: -name_rank(name, "values")):
            parameters = self.methods[method]
            names = [item.name for item in parameters if not has_default(item)]
            if name_rank(method, "values") and len(names) in (1, 2):
                roles = dict(zip(names, ("state", "action"), strict=False))
                calls.append(Call.of(method, parameters, roles))
        return calls

    # The end of an episode

    def _unused_methods(self, wiring: Wiring) -> list[str]:
        """Those that the wiring does not call yet, either itself or through another."""
        calls = wiring.choose, wiring.learn, wiring.end, *wiring.finish
        used = {call.method for call in calls}
        used |= self.code.names_read(*used)
        return [method for method in self.methods if method not in used]

    def _with_end(self, wiring: Wiring) -> Wiring:
        """With the method that learns from a last move, if the usual one is not told of endings."""
        if wiring.learn.takes("ended"):
            return wiring
        for method in self._unused_methods(wiring):
            for call in ending_calls(method, self.methods[method]):
                tried = replace(wiring, end=call)
                learning = try_learning(self._trial(tried), self._key_methods(), ended=True)
                is_named = "end" in method.lower() and not wiring.learn.takes("state")
                if is_named or (not learning.error and set(learning.q_tables) & set(wiring.tables)):
                    return tried
        return wiring

    def _with_finish(self, wiring: Wiring) -> Wiring:
        """With a method that is named for an episode's end, and one that decays ε if none does."""
        for call in self._finishing_calls(wiring):
            if name_rank(call.method, "finish"):
                wiring = replace(wiring, finish=(call,))
                break
        if len(set(self._epsilons_by_episode(wiring))) > 1:
            return wiring
        for call in self._finishing_calls(wiring):
            tried = replace(wiring, finish=(*wiring.finish, call))
            if name_rank(call.method, "decay"):
                return tried
            sets_epsilon = "epsilon" in map(role_of, self.code.names_written(call.method))
            if sets_epsilon and wiring.learn.method not in self.code.names_read(call.method):
                # One that only switches exploring off, or resets it, changes ε just once.
                epsilons = self._epsilons_by_episode(self._with_gentle_decay(tried))
                if len(set(epsilons)) > 2:
                    return tried
        return wiring

    def _finishing_calls(self, wiring: Wiring) -> list[Call]:
        calls = [finishing_call(name, self.methods[name]) for name in self._unused_methods(wiring)]
        return [call for call in calls if call and call.method != wiring.set_up.method]

    def _epsilons_by_episode(self, wiring: Wiring) -> list[float]:
        """Its ε at first and after each of two short episodes, or nothing if it fails."""
        try:
            trial = self._trial(wiring)
            trial.explore_half_the_time()
            epsilons = [HALF_EXPLORING]
            for move in TRIAL_MOVES[:2]:
                trial.learn_from(trial.with_own_choice(move), ended=True)
                trial.finish()
                changed = set(trial.epsilons().values()) - {HALF_EXPLORING}
                epsilons.append(min(changed, default=HALF_EXPLORING))
        except TRIAL_FAILURES:
            return []
        return epsilons

    def _with_gentle_decay(self, wiring: Wiring) -> Wiring:
        """Give its ε decay as 0.995 or as 0.005, whichever leaves more of ε.

        Some agents multiply ε by the decay, and others subtract the decay from it.
        """
        roles = wiring.make.roles
        if "epsilon_decay" not in roles.values():
            return wiring
        steps = {name: "epsilon_step" for name, role in roles.items() if role == "epsilon_decay"}
        other = replace(wiring, make=replace(wiring.make, roles={**roles, **steps}))
        return other if self._last_epsilon(other) > self._last_epsilon(wiring) else wiring

    def _last_epsilon(self, wiring: Wiring) -> float:
        epsilons = self._epsilons_by_episode(wiring)
        return epsilons[-1] if epsilons else -np.inf


def _is_label(value: Any) -> bool:
    """Whether it could be an action's name, such as "up" or (0, 1)."""
    return isinstance(value, str | tuple | Enum)


def _has_move_names(call: Call) -> bool:
    """Whether its parameters' own names include a state and a reward."""
    return {"state", "reward"} <= {method_role_of(name) for name in call.roles}


def _evidence(call: Call, learning: Learning) -> Evidence:
    if learning.q_tables and not learning.error:
        return Evidence.LEARNS
    if call.takes("action") and not call.takes("state"):
        return Evidence.NONE  # its one state could as well be the one that it left
    if not learning.error and any(table.keyed for table in learning.tables):
        return Evidence.CHANGES_A_TABLE
    if not name_rank(call.method, "learn") and not _has_move_names(call):
        return Evidence.NONE
    return Evidence.NAMED_BUT_FAILS if learning.error else Evidence.NAMED
