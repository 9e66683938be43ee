"""Worlds of a few states, with letters for names, and how one is laid out in a larger table.

Much real code takes it for granted that there are 16 states, or that state 15 is the goal. So a
tiny world is put into a table of the program's own size, and every other state there is an end.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from robotgrid.formatting import join_words, short_number
from robotgrid.students.planning.outcome_tables import Floats, OutcomeTable, TableRow, is_absorbing


class Branch(NamedTuple):
    """One outcome of an action."""

    reward: float
    to: str = ""  # the next state, or "" for the end
    chance: float = 1
    is_last: bool = False  # the episode ends, although `to` is a state that has moves of its own

    def __str__(self) -> str:
        pays = f"pays {short_number(self.reward)} and " if self.reward else ""
        if self.is_last:
            return f"{pays}is done, with {self.to} as its next state"
        return pays + (f"leads to {self.to}" if self.to else "ends")


Action = list[Branch]


@dataclass
class WorldTemplate:
    """A table of the program's own size, and the states in it that a tiny world may take over.

    Attributes:
        free_states: the states that may be used, in order.
        end: the state in which the tiny world's episodes end.
        own_env: the program's environment of this size, for whatever else its code asks of one.
    """

    states: int = 16
    actions: int = 4
    # These end nothing in FrozenLake, or in the gridworld of Sutton and Barto's example 4.1.
    free_states: list[int] = field(default_factory=lambda: [1, 2, 3, 4, 6, 8, 9, 10])
    end: int = 15
    own_env: Any = None

    @classmethod
    def like(cls, table: OutcomeTable, env: Any) -> "WorldTemplate":
        """One that ends its episodes only where the program's own world does."""
        ends = {row.next_state for actions in table for rows in actions for row in rows if row.done}
        ends |= {state for state in range(len(table)) if is_absorbing(table, state)}
        end = max(ends, default=len(table) - 1)
        free_states = [state for state in range(len(table)) if state not in ends and state != end]
        return cls(len(table), len(table[0]), free_states, end, env)

    @classmethod
    def of_size(cls, states: int, actions: int) -> "WorldTemplate":
        return cls(states, actions, list(range(states - 1)), states - 1)


class Question(NamedTuple):
    """What a planner is asked. We read its answer at the states in `shown`."""

    table: OutcomeTable
    shown: list[int]
    policy: Floats  # to evaluate, as chances by state and action


class TinyWorld:
    """Each keyword is a state, with its actions. Any further action does what the last one does.

    `policy` is the chance of each action in the first state, for policy evaluation.
    """

    def __init__(self, policy: tuple[float, ...] = (1,), **states: list[Action]) -> None:
        self.policy = policy
        self.states = states

    @property
    def has_future(self) -> bool:
        """Whether any step leads to a named state, so that γ could matter."""
        every_action = [action for actions in self.states.values() for action in actions]
        return any(branch.to for action in every_action for branch in action)

    def fits(self, template: WorldTemplate) -> bool:
        actions = max(map(len, self.states.values()))
        return len(self.states) <= len(template.free_states) and actions <= template.actions

    def on(self, template: WorldTemplate) -> Question:
        """This world as a whole table. Every other state loops to itself, and pays nothing."""
        numbers = dict(zip(self.states, template.free_states, strict=False))
        table = [
            [[TableRow(1.0, state, 0.0, True)]] * template.actions
            for state in range(template.states)
        ]

        def row_of(branch: Branch) -> TableRow:
            next_state = numbers.get(branch.to, template.end)
            done = branch.is_last or not branch.to
            return TableRow(float(branch.chance), next_state, float(branch.reward), done)

        for name, actions in self.states.items():
            padded = actions + [actions[-1]] * template.actions
            table[numbers[name]] = [
                list(map(row_of, action)) for action in padded[: template.actions]
            ]
        policy = np.zeros((template.states, template.actions))
        policy[:, 0] = 1
        policy[template.free_states[0], : len(self.policy)] = self.policy
        return Question(table, list(numbers.values()), policy)

    def __str__(self) -> str:
        return " ".join(map(self.state_in_words, sorted(self.states)))

    def state_in_words(self, name: str) -> str:
        *first, last = map(_action_in_words, self.states[name])
        if not first:
            return f"In {name}, every action {last}."
        parts = [f"action {number} {words}" for number, words in enumerate(first)]
        if len(first) > 1 and len(set(first)) == 1:
            parts = [f"each of actions 0 to {len(first) - 1} {first[0]}"]
        return f"In {name}, {'; '.join(parts)}; any other {last}."

    @property
    def policy_in_words(self) -> str:
        parts = [
            f"action {action}" + (f" with chance {chance:g}" if chance < 1 else "")
            for action, chance in enumerate(self.policy)
            if chance
        ]
        return f"The policy takes {join_words(parts)}."


def _action_in_words(action: Action) -> str:
    if len(action) == 1:
        return str(action[0])
    return ", or ".join(f"{branch} (chance {branch.chance:g})" for branch in action)
