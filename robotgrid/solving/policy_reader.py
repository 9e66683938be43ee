"""Reading a policy that a user gives, from Python or from a file, as a table of chances.

Whatever its form, it comes down to a *choice* for each state: an action's name or number, a list
with each action's chance, or a dictionary of chances by action.
"""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from robotgrid.errors import InputError, did_you_mean
from robotgrid.formatting import join_words, quoted, short_number, with_count
from robotgrid.levels.level import Level
from robotgrid.levels.parsing.table_world import MOST_NAMES_COMPARED, ROUNDING
from robotgrid.mdp.world import Floats
from robotgrid.setting_values import read_number

MOST_BYTES = 100_000_000
MOST_ACTIONS_LISTED = 8
# On a map, these stand for its four actions. The last kind is how `solve` draws a route.
ARROWS = {
    arrow: action for arrows in ("↑↓←→", "^v<>", "▲▼◄►") for action, arrow in enumerate(arrows)
}
INITIALS = {initial: action for action, initial in enumerate("udlr")}
FORMS = "an action for each state, or a table of chances by state and action"


class ReadPolicy(NamedTuple):
    chances: Floats  # by the level's states and actions
    numbers_actions: bool  # some action was given by its number, or by its place in a list


def read_policy(policy: Any, level: Level) -> ReadPolicy:
    """Raises InputError if it is no policy for the level's states and actions.

    `policy` is a list, an array, a dictionary by state, the name of a file, or a file's lines.
    """
    reader = PolicyReader(level)
    is_text = isinstance(policy, str) and "\n" in policy
    is_file = isinstance(policy, str | Path) and not is_text
    try:
        if is_file or is_text:
            reader.read_text(policy if is_text else _text_of(Path(policy)))
        else:
            reader.read(policy)
        return ReadPolicy(reader.checked_chances(), reader.numbers_actions)
    except InputError as error:
        raise InputError(f"{policy if is_file else 'policy'}: {error}") from None


class PolicyReader:
    """Fills in `chances`. Whatever is given for a state with no actions is ignored."""

    def __init__(self, level: Level) -> None:
        self.level = level
        self.world = level.world
        self.chances = np.zeros(self.world.shape)
        self._is_given = np.zeros(len(self.chances), bool)
        self.numbers_actions = False
        self._action_numbers = _numbered(self.world.actions)
        if level.grid:
            self._action_numbers |= ARROWS | INITIALS

    # From Python

    def read(self, policy: Any) -> None:
        if isinstance(policy, Mapping):
            for state, choice in policy.items():
                self._take(self._state(state), choice)
            return
        if self._is_rows_of_text(policy):
            self._read_map("\n".join(policy))
            return
        choices = self._one_for_each_state(policy)
        if not self._take_numbers(choices):
            for state, choice in enumerate(choices):
                self._take(state, choice)

    def _is_rows_of_text(self, policy: Any) -> bool:
        """Such as ["<^^", "^v<"], and not a list that names one action for each state."""
        if not (self.level.grid and _is_list(policy) and 0 < len(policy) < len(self.chances)):
            return False
        if not all(isinstance(row, str) for row in policy):
            return False
        return not any(row.casefold() in self._action_numbers for row in policy)

    def _one_for_each_state(self, policy: Any) -> Any:
        """A map's policy may come as its rows."""
        if hasattr(policy, "__array__"):
            policy = np.asarray(policy)
        if not _is_list(policy):
            raise InputError(f"give {FORMS}, not {type(policy).__name__}")
        grid = self.level.grid
        width = grid.columns if grid and len(policy) == grid.rows else 0
        if width and all(_is_list(row) and len(row) == width for row in policy):
            policy = [choice for row in policy for choice in row]
        states = len(self.chances)
        if len(policy) != states:
            raise InputError(
                f"it covers {len(policy):,} states, and {self.level.title} has {states:,}. "
                f"Give {FORMS}"
            )
        return policy

    def _take_numbers(self, choices: Any) -> bool:
        """Take a large array at once, if it is plainly action numbers or chances."""
        try:
            numbers = np.asarray(choices)
        except ValueError:  # its rows differ in length
            return False
        can_act = self.world.can_act
        # NumPy's kinds are i and u for integers, f for floats and b for booleans.
        if numbers.dtype.kind in "iufb" and numbers.shape == self.chances.shape:
            self.chances[can_act] = numbers[can_act]
        elif numbers.dtype.kind in "iuf" and numbers.ndim == 1:
            is_chosen = numbers[:, None] == np.arange(len(self.world.actions))
            if not is_chosen[can_act].any(axis=1).all():
                return False
            self.chances[can_act] = is_chosen[can_act]
        else:
            return False
        self._is_given[:] = True
        self.numbers_actions = True
        return True

    def _take(self, state: int, choice: Any) -> None:
        if not self.world.can_act[state] or choice is None:
            return
        try:
            if self._is_given[state]:
                raise InputError("it is given twice. Keep one")
            self._is_given[state] = True
            for action, chance in self._chances_in(choice):
                self.chances[state, action] += chance
        except InputError as error:
            raise InputError(f"{self._name(state)}: {error}") from None

    def _chances_in(self, choice: Any) -> list[tuple[int, float]]:
        if isinstance(choice, Mapping):
            return [(self._action(action), _chance(chance)) for action, chance in choice.items()]
        if not _is_list(choice):
            return [(self._action(choice), 1.0)]
        actions = len(self.world.actions)
        if len(choice) != actions:
            raise InputError(f"it needs a chance for each of {actions} actions, not {len(choice)}")
        self.numbers_actions = True
        return list(enumerate(map(_chance, choice)))

    # Names

    @cached_property
    def _state_numbers(self) -> dict[str, int]:
        return _numbered(self.world.states)

    def _state(self, given: Any) -> int:
        if isinstance(given, tuple):  # a map's row and column
            given = ",".join(map(str, given))
        states = self.world.states
        state = _number_of(given, self._state_numbers, len(states))
        if state is None:
            hint = did_you_mean(str(given), list(self._state_numbers)[:MOST_NAMES_COMPARED])
            hint = hint or f" Use names such as {quoted(states[0])}, or 0 to {len(states) - 1}"
            raise InputError(f"there is no state {quoted(str(given))}.{hint}")
        return state

    def _action(self, given: Any) -> int:
        actions = self.world.actions
        action = _number_of(given, self._action_numbers, len(actions))
        if action is None:
            raise InputError(
                f"there is no action {quoted(str(given))}. "
                f"The actions are {_listed(actions)}, or by number 0 to {len(actions) - 1}"
            )
        if str(given).strip().casefold() not in self._action_numbers:
            self.numbers_actions = True
        return action

    def _name(self, state: int) -> str:
        return f"state {quoted(self.world.states[state])}"

    # From a file

    def read_text(self, text: str) -> None:
        if text.lstrip().startswith(("[", "{")):
            self._read_json(text)
        elif text.lstrip().lstrip('"').casefold().startswith("state"):
            self._read_csv(text)
        elif self.level.grid:
            self._read_map(text)
        else:
            raise InputError('write it as JSON, or as CSV under the heading "state,action"')

    def _read_json(self, text: str) -> None:
        try:
            document = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"this is not valid JSON: {error}") from None
        is_from_solve = isinstance(document, dict) and {"level", "policy"} <= document.keys()
        self.read(document["policy"] if is_from_solve else document)

    def _read_csv(self, text: str) -> None:
        """After `state`, the heading has either `action`, or the name of each action."""
        rows = csv.reader(io.StringIO(text.lstrip()), skipinitialspace=True)
        blank_lines = text.removesuffix(text.lstrip()).count("\n")  # before the heading
        try:
            columns = [name.strip().casefold() for name in next(rows)[1:]]
            if not columns:
                raise InputError('the heading must be "state,action", or "state" and the actions')
            has_chances = columns != ["action"]
            actions = columns if has_chances else []
            for name in actions:
                self._action(name)  # so that a wrong one is blamed on the heading
            for row in rows:
                if any(field.strip() for field in row):
                    self._read_csv_row(row, actions)
        except (InputError, csv.Error) as error:
            raise InputError(f"line {blank_lines + rows.line_num}: {error}") from None

    def _read_csv_row(self, row: list[str], actions: list[str]) -> None:
        count = len(actions) or 1
        name_fields = len(row) - count
        # A cell's name has a comma in it, which people seldom put in quotes.
        if name_fields != 1 and not (name_fields == 2 and self.level.grid):
            raise InputError(f"it has {len(row)} fields, and the heading has {1 + count}")
        state = self._state(",".join(row[:name_fields]))
        fields = [field.strip() for field in row[name_fields:]]
        if actions:
            self._take(state, {a: field or 0 for a, field in zip(actions, fields, strict=True)})
        else:
            self._take(state, fields[0] or None)

    def _read_map(self, text: str) -> None:
        """A picture of the map. Several arrows in a cell are taken evenly, and · is all four."""
        grid = self.level.grid
        assert grid
        cells = _cells_of(text, len(self.chances) // grid.columns, grid.columns)
        has_arrows = any(character in ARROWS for character in text)
        for state, cell in enumerate(cells):
            is_portal = self.world.place_of(state) in grid.portals  # where every move is the same
            arrows = "^v<>" if "·" in cell or is_portal else cell.lower()
            actions = {ARROWS[arrow] for arrow in arrows if arrow in ARROWS}
            # Among arrows, a lone L or 3 is more likely a tile than a move.
            may_be_move = len(cell) > 1 or not has_arrows
            if actions:
                self._take(state, {self.world.actions[a]: 1 / len(actions) for a in actions})
            elif may_be_move and _number_of(cell, self._action_numbers, len(INITIALS)) is not None:
                self._take(state, cell)
            elif self.world.can_act[state]:
                raise InputError(
                    f"{self._name(state)}: {quoted(cell)} is no move. Write every move in one way: "
                    "as ^ v < >, ↑ ↓ ← →, U D L R, up down left right, or 0 1 2 3, in that order"
                )

    # Checking

    def checked_chances(self) -> Floats:
        world = self.world
        chances = self.chances
        missing = np.flatnonzero(world.can_act & ~self._is_given)
        if missing.size:
            others = f", nor for {missing.size - 1:,} more" if missing.size > 1 else ""
            raise InputError(f"it has no action for {self._name(missing[0])}{others}")
        is_chance = (chances >= 0) & (chances <= 1)
        if not is_chance.all():
            state, action = np.argwhere(~is_chance)[0]
            raise InputError(
                f"{self._name(state)}: {chances[state, action]:g} is not a chance from 0 to 1. "
                "If these are Q-values, give each state's best action"
            )
        is_forbidden = (chances > 0) & ~world.allowed
        if is_forbidden.any():
            state, action = np.argwhere(is_forbidden)[0]
            allowed = [world.actions[other] for other in world.choices(state)]
            raise InputError(
                f"{self._name(state)}: {quoted(world.actions[action])} cannot be chosen there. "
                f"It allows {_listed(allowed)}"
            )
        totals = chances.sum(axis=1)
        has_wrong_total = world.can_act & (abs(totals - 1) > ROUNDING)
        if has_wrong_total.any():
            state = np.flatnonzero(has_wrong_total)[0]
            total = short_number(totals[state])
            raise InputError(f"{self._name(state)}: the chances sum to {total}. Make that 1")
        return np.asarray(chances / np.where(world.can_act, totals, 1)[:, None])


def _cells_of(text: str, rows: int, columns: int) -> list[str]:
    """A map's cells, which have spaces or commas between them, or else are one character each."""
    lines = [line.replace(",", " ").split() for line in text.splitlines() if line.strip()]
    if len(lines) != rows:
        raise InputError(
            f"it has {with_count(len(lines), 'row')}, and this map needs {rows} rows of {columns} "
            'cells. Or write JSON, or CSV under the heading "state,action"'
        )
    cells = []
    for number, words in enumerate(lines, 1):
        row = list(words[0]) if len(words) == 1 and columns > 1 else words
        if len(row) != columns:
            raise InputError(
                f"row {number} of {rows}, {quoted(' '.join(words))}, has "
                f"{with_count(len(row), 'cell')}. It needs {columns}, counting walls and ends"
            )
        cells += row
    return cells


def _text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise InputError("the file is over 100 MB, the most a policy can be")
        return content.decode("utf-8-sig")
    except OSError as error:
        hint = did_you_mean(str(path), ("best", "random")) or " A policy is best, random or a file"
        raise InputError(f"cannot read it: {error.strerror}.{hint}") from None
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text. Save it as CSV or JSON, in UTF-8") from None


def _is_list(given: Any) -> bool:
    if isinstance(given, np.ndarray):
        return given.ndim > 0
    return isinstance(given, Sequence) and not isinstance(given, str | bytes)


def _numbered(names: Sequence[str]) -> dict[str, int]:
    return {name.casefold(): number for number, name in enumerate(names)}


def _number_of(given: Any, numbers: dict[str, int], count: int) -> int | None:
    """A text is a name, or failing that a number. Anything else must be a number below `count`."""
    if isinstance(given, str):
        name = given.strip().casefold()
        if name in numbers:
            return numbers[name]
        names_are_numbers = next(iter(numbers)).isdecimal()  # then a wrong one is just wrong
        if names_are_numbers or not name.isdecimal() or len(name) > 9:
            return None
        given = int(name)
    if isinstance(given, Real) and 0 <= float(given) < count and float(given).is_integer():
        return int(float(given))
    return None


def _chance(given: Any) -> float:
    return float(given) if isinstance(given, float) else read_number(str(given))


def _listed(names: Sequence[str]) -> str:
    if len(names) <= MOST_ACTIONS_LISTED:
        return join_words(names)
    return f"{names[0]}, {names[1]} and so on, to {names[-1]}"
