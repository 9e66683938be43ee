"""A Wiring says which part of a student's class does what. A WiredAgent runs an agent by one."""

import copy
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from robotgrid.mdp.world import Flags
from robotgrid.settings import Settings
from robotgrid.students.agents.bytecode import Variable
from robotgrid.students.agents.constructor_calls import Call, mask_of, values_by_role
from robotgrid.students.agents.method_calls import MOVE_ROLES, Transition
from robotgrid.students.agents.table_reading import (
    AS_IT_IS,
    AS_TEXT,
    Table,
    as_row,
    column_of,
    row_of,
)
from robotgrid.students.table_watching import Fetch

NO_CALL = Call("", {})


@dataclass(frozen=True)
class Wiring:
    """How to make and run the agents of one class. A call that it has no use for is NO_CALL."""

    make: Call
    set_up: Call = NO_CALL  # follows the constructor, as `agent_init(info)` does
    choose: Call = NO_CALL
    learn: Call = NO_CALL
    end: Call = NO_CALL  # takes the place of `learn` for the move that ends an episode
    finish: tuple[Call, ...] = ()
    values: Call = NO_CALL  # gives a row of values, or one value if it takes an action

    tables: tuple[Table, ...] = ()  # all that learn from rewards
    followed: tuple[Table, ...] = ()  # those of them by which it chooses

    # The attribute to set, or the method to call, if `choose` has no parameter for the state.
    state_receiver: str = ""
    has_pair_states: bool = False  # it wants (row, column)
    action_labels: tuple[Hashable, ...] = ()  # its own names for the actions, such as "up"
    learning_chooses: bool = False  # `learn` returns the next action

    # The variables outside an agent of which each agent gets a copy of its own.
    shared: Mapping[str, Variable] = field(default_factory=dict)

    @cached_property
    def lists_actions(self) -> bool:
        """Whether it is told which actions a state allows."""
        calls = self.choose, self.learn
        return any(call.takes("action_list") or call.takes("mask") for call in calls)

    def __deepcopy__(self, memo: object) -> "Wiring":
        return self  # it never changes, and `shared` leads to whole modules


class WiredAgent:
    """Makes an agent, and offers it as `choose`, `learn`, `finish` and `values`.

    A table in a global or a class attribute would be shared by every agent of the class. So each
    agent has a copy, which is put in the variable's place only while the agent is being called.

    Attributes:
        agent: the student's object.
        actions: the number of actions.
        given: the value of each role, for the next call.
    """

    def __init__(
        self, agent_class: Any, wiring: Wiring, allowed: Flags, settings: Settings, seed: int
    ) -> None:
        self.wiring = wiring
        self.actions: int = allowed.shape[1]
        self.given = values_by_role(allowed, settings, seed)
        self.given |= {"episode": 1, "step": 1, "is_training": True, "is_testing": False}
        self._allowed = allowed
        self._decided: tuple[int, Any] | None = None  # a state, and what `learn` chose for it
        self._copies = _copies_of(wiring.shared)  # by the variables' labels
        self._is_in_call = False

        self.made_with = {name: self.given[role] for name, role in wiring.make.roles.items()}
        self.agent = self._make(agent_class)
        if wiring.set_up.method:
            self.call(wiring.set_up)

    def _make(self, agent_class: Any) -> Any:
        return self._run(self.wiring.make.run, agent_class, self.given)

    def _run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call the student's code, with this agent's copies of the shared variables in place."""
        if not self._copies or self._is_in_call:
            return function(*arguments)
        shared = self.wiring.shared
        originals = {label: variable.get() for label, variable in shared.items()}
        for label, variable in shared.items():
            variable.set(self._copies[label])
        self._is_in_call = True
        try:
            return function(*arguments)
        finally:
            self._is_in_call = False
            self._copies = {label: variable.get() for label, variable in shared.items()}
            for label, variable in shared.items():
                variable.set(originals[label])

    def call(self, call: Call) -> Any:
        return self._run(call.run, getattr(self.agent, call.method), self.given)

    # States and actions, as the agent wants them

    def own_state(self, state: int) -> Any:
        return divmod(state, self.given["side"]) if self.wiring.has_pair_states else state

    def own_action(self, action: int) -> Any:
        return self.wiring.action_labels[action] if self.wiring.action_labels else action

    def _our_action(self, answer: Any) -> Any:
        """The number of the action that it answered with. Anything else is left as it is."""
        if isinstance(answer, np.ndarray) and answer.size == 1:
            answer = answer.item()  # as `np.random.choice(4, 1)` gives
        labels = self.wiring.action_labels
        if labels and isinstance(answer, Hashable) and answer in labels:
            return labels.index(answer)
        return answer

    def _offer_actions_of(self, state: int) -> None:
        """Have the next call told which actions this state allows."""
        mask = mask_of(self._allowed, state)
        actions = np.flatnonzero(mask).tolist()
        self.given["action_list"] = [self.own_action(action) for action in actions]
        self.given["mask"] = mask

    # The loop

    def takes(self, role: str) -> bool:
        """Whether the learning method has a parameter with this role, such as "next_action"."""
        return self.wiring.learn.takes(role)

    def choose(self, state: int) -> Any:
        """The agent's choice of action, unchecked."""
        decided = self._decided
        self._decided = None
        if decided and decided[0] == state:
            return decided[1]

        wiring = self.wiring
        given = self.given
        given["state"] = self.own_state(state)
        # For a method that both learns and chooses, and is now starting an episode.
        given["reward"] = 0.0
        given["ended"] = False
        given["truncated"] = False
        if wiring.lists_actions:
            self._offer_actions_of(state)
        if wiring.state_receiver:
            receiver = getattr(self.agent, wiring.state_receiver, None)
            if callable(receiver):
                self._run(receiver, given["state"])
            else:
                setattr(self.agent, wiring.state_receiver, given["state"])
        return self._our_action(self.call(wiring.choose))

    def learn(
        self,
        *,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        ended: bool,
        truncated: bool = False,
        next_action: int | None = None,
    ) -> Any:
        """Let the agent learn from a move. It is passed only what it takes. Returns its answer."""
        wiring = self.wiring
        given = self.given
        given["state"] = self.own_state(state)
        given["action"] = self.own_action(action)
        given["reward"] = reward
        given["next_state"] = self.own_state(next_state)
        given["next_action"] = self.own_action(next_action or 0)
        given["ended"] = ended
        given["truncated"] = truncated
        if wiring.lists_actions:
            self._offer_actions_of(next_state)
        if wiring.learn.packed:
            given["transition"] = Transition(given[role] for role in wiring.learn.packed)
            given["transition"].by_role = {role: given[role] for role in MOVE_ROLES}

        answer = self.call(wiring.end if ended and wiring.end.method else wiring.learn)
        given["step"] += 1
        if wiring.learning_chooses and not ended:
            answer = self._our_action(answer)
            if self.is_action(answer):
                self._decided = next_state, answer
        return answer

    def is_action(self, answer: Any) -> bool:
        is_whole_number = isinstance(answer, int | np.integer) and not isinstance(answer, bool)
        return is_whole_number and bool(0 <= answer < self.actions)

    def finish(self) -> None:
        """Tell the agent that an episode is over, whether it ended or was cut short."""
        self._decided = None
        for call in self.wiring.finish:
            self.call(call)
        self.given["episode"] += 1

    # Its values

    def variable(self, name: str) -> Any:
        """An attribute or a shared variable as it is now, since an agent may replace its table."""
        first, *deeper = name.split(".")
        if first not in self._copies:
            value = getattr(self.agent, first, None)
        elif self._is_in_call:
            value = self.wiring.shared[first].get()
        else:
            value = self._copies[first]
        for attribute in deeper:
            value = getattr(value, attribute, None)
        return value

    def _fetch(self, table: Table) -> Any:
        whole = self.variable(table.name)
        return whole if table.half is None else whole[table.half]

    def tables(self) -> dict[str, Fetch]:
        """Its Q-table, or both of Double Q's. It has none if only a method gives its values."""
        return {str(table): partial(self._fetch, table) for table in self.wiring.tables}

    def key_of(self, state: int, keyed: str) -> Any:
        """The key under which a table has a state. `keyed` is that of its Table."""
        own_state = self.own_state(state)
        if keyed == AS_IT_IS:
            return own_state
        if keyed == AS_TEXT:
            return str(own_state)
        return self._run(getattr(self.agent, keyed), own_state)

    def values(self, state: int) -> Any:
        """The agent's value for each action in a state, unchecked. Two tables give their mean."""
        wiring = self.wiring
        if wiring.values.method:
            return self._values_from_method(state)
        rows = []
        for table in wiring.followed:
            read = column_of if table.is_action_first else row_of
            key = self.key_of(state, table.keyed)
            rows.append(read(self._fetch(table), key, self.actions, wiring.action_labels))
        return rows[0] if len(rows) == 1 else np.mean(rows, axis=0)

    def _values_from_method(self, state: int) -> Any:
        call = self.wiring.values
        self.given["state"] = self.own_state(state)
        if not call.takes("action"):
            return as_row(self.call(call), self.actions, self.wiring.action_labels)
        row = []
        for action in range(self.actions):
            self.given["action"] = self.own_action(action)
            row.append(self.call(call))
        return row


def _copies_of(variables: Mapping[str, Variable]) -> dict[str, Any]:
    """A deep copy of each variable's value, by its label."""
    copies = {}
    memo: dict[int, Any] = {}  # so that two names for one table still have one table
    for label, variable in variables.items():
        try:
            copies[label] = copy.deepcopy(variable.get(), memo)
        except Exception:  # such as an open file, which has to stay shared
            copies[label] = variable.get()
    return copies
