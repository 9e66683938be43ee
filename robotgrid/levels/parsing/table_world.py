"""Turning a table of outcomes into a World, for a level that has no map.

Each row is one outcome: a state and an action, then a next state with its probability and reward.
Together the rows are the dynamics p(s', r | s, a) of Sutton and Barto, section 3.1.
"""

import csv
import re
import unicodedata
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from robotgrid.errors import InputError, did_you_mean
from robotgrid.formatting import quoted
from robotgrid.levels.parsing.source_lines import SourceLine, refuse_thousands
from robotgrid.levels.parsing.table_rows import read_records
from robotgrid.mdp.world import NO_BONUS, Flags, Floats, Ints, MoveKind, World, offsets
from robotgrid.setting_values import read_number, read_reward, read_yes_no
from robotgrid.settings import Settings

MOST_ACTIONS = 100
MOST_ENTRIES = 8_000_000
ROUNDING = 0.005  # 0.333 three times is meant to be 1
FLOAT_ERROR = 1e-12
MOST_NAMES_COMPARED = 2000  # when looking for the name that a misspelt one is nearest to
LONGEST_LIST = 100_000  # in characters; the csv module refuses a much longer value

WHOLE_NUMBER = re.compile(r"0|[1-9][0-9]{0,8}")  # 7, but not 07, which would lose its spelling
MOST_GAPS_FILLED = 50

Record = tuple[SourceLine, dict[str, str]]  # a row's line, and its texts by column


class SettingError(InputError):
    """A setting does not fit the table. Whoever read the header can add where it was given."""

    def __init__(self, setting: str, problem: object) -> None:
        super().__init__(str(problem))
        self.setting = setting


class TableRow(NamedTuple):
    state: int
    action: int
    next_state: int
    probability: float
    reward: float
    ends: bool
    line: SourceLine


class Names:
    """Gives a number to each name of a state, or of an action.

    Case is ignored, and a name is shown as it was first spelled. Names are numbered in the order
    that they were written. But with `by_number`, names that are all numbers are sorted, so that
    the state called 3 is also row 3 of the Q-table.
    """

    def __init__(self, written: list[str], by_number: bool) -> None:
        self.numbers: dict[str, int] = {}
        self.spellings: list[str] = []
        names = [name for name in dict.fromkeys(written) if name]
        if by_number and names and all(WHOLE_NUMBER.fullmatch(name) for name in names):
            names = _in_numeric_order(names)
        for name in names:
            self.add(name)

    def __len__(self) -> int:
        return len(self.spellings)

    def __contains__(self, name: str) -> bool:
        return _normalised(name) in self.numbers

    def add(self, name: str) -> int:
        """The name's number, which is the next free one if the name is new."""
        if not name:
            raise InputError("a name is missing. Fill in every column")
        number = self.numbers.setdefault(_normalised(name), len(self.numbers))
        if number == len(self.spellings):
            self.spellings.append(name)
        return number

    def find(self, name: str) -> int:
        """The number of a state that a setting names."""
        if name not in self:
            hint = did_you_mean(name, self.spellings[:MOST_NAMES_COMPARED])
            raise InputError(f"the table has no state {quoted(name)}.{hint}")
        return self.numbers[_normalised(name)]


def _normalised(name: str) -> str:
    """Names that look alike are one name, whatever their case, spacing or encoding of accents."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def _in_numeric_order(names: list[str]) -> list[str]:
    """Sort numbers, and fill a few gaps: 3 and 1 and 2 give 0 to 3, but 10 and 20 stay two."""
    names = sorted(names, key=int)
    count_without_gaps = int(names[-1]) + 1
    gaps = count_without_gaps - len(names)
    if gaps <= min(len(names), MOST_GAPS_FILLED):
        return [str(number) for number in range(count_without_gaps)]
    return names


def table_world(lines: list[SourceLine], settings: Settings) -> tuple[World, Flags]:
    """Read a table whose heading is the first of these lines.

    Return its World, and for each state whether the `end` setting names it. In this World, every
    ending but a `bad-end` is a goal. `with_losses` then tells the goals from the losses.
    """
    records = list(read_records(lines))
    if not records:
        raise lines[0].error("the table has no rows. Add one for each outcome")
    _refuse_doubtful_numbers(records)

    by_number = settings.numbering == "by-number"
    states = Names(_column(records, "state") + _column(records, "next"), by_number)
    actions = Names(_column(records, "action"), by_number)
    rows = _read_rows(records, states, actions, _coin(records, settings.heads))
    if len(states) * len(actions) > MOST_ENTRIES:
        raise lines[0].error(f"states times actions is over {MOST_ENTRIES:,}, the most it can be")

    arrival_kinds = _arrival_kinds(settings, states)
    is_end = arrival_kinds != MoveKind.MOVE
    states_with_rows = {row.state for row in rows}
    try:
        starts = _read_starts(settings.start, states) or {rows[0].state: 1.0}
        if any(is_end[start] or start not in states_with_rows for start in starts):
            raise InputError("an episode cannot start in a state that ends it or has no rows")
    except InputError as error:
        raise SettingError("start", error) from None
    for row in rows:
        if not (row.ends or is_end[row.next_state] or row.next_state in states_with_rows):
            raise _dead_end_error(row, states, records)

    rows = [row for row in rows if not is_end[row.state]]  # nothing follows the end of an episode
    world = _assemble(rows, states.spellings, actions.spellings, arrival_kinds, starts)
    return world, arrival_kinds == MoveKind.GOAL


def _column(records: list[Record], name: str) -> list[str]:
    return [texts[name] for _, texts in records]


def _refuse_doubtful_numbers(records: list[Record]) -> None:
    line_of_number = {}  # each different number once, as a large table has only a few
    for line, texts in records:
        line_of_number[texts["probability"]] = line
        line_of_number[texts["reward"]] = line
    refuse_thousands([line.with_text(number) for number, line in line_of_number.items()])


def _coin(records: list[Record], heads: float) -> dict[str, float]:
    """What the words heads and tails stand for, as probabilities."""
    chances = {"heads": heads, "tails": 1 - heads}
    is_tossed = not chances.keys().isdisjoint(_column(records, "probability"))
    if is_tossed and not heads:
        raise SettingError("heads", "the table tosses a coin. Give heads a chance above 0")
    if heads and not is_tossed:
        raise SettingError("heads", "heads does nothing, as no probability says heads or tails")
    return chances


def _read_rows(
    records: list[Record], states: Names, actions: Names, coin: dict[str, float]
) -> list[TableRow]:
    """Turn each row's texts into numbers."""
    probability_of = cache(lambda text: coin[text] if text in coin else _read_probability(text))
    reward_of = cache(read_reward)
    rows = []
    for line, texts in records:
        try:
            row = TableRow(
                states.add(texts["state"]),
                actions.add(texts["action"]),
                states.add(texts["next"]),
                probability_of(texts["probability"]),
                reward_of(texts["reward"]),
                read_yes_no(texts.get("ends") or "no"),
                line,
            )
        except InputError as error:
            raise line.error(error) from None
        if row.action >= MOST_ACTIONS:
            raise line.error(f"the table has over {MOST_ACTIONS} actions, the most it can have")
        rows.append(row)
    return rows


def _read_probability(text: str) -> float:
    value = 1.0 if text == "1,000" else read_number(text)  # a probability cannot be a thousand
    if not 0 <= value <= 1:
        raise InputError(f"the probability {text} is out of range. Use 0 to 1")
    return value


def _split_list(text: str, states: Names) -> list[str]:
    """Split `a, b` or `a b`, unless the whole text is one name that holds a comma or a space."""
    if text in states:
        return [text]
    separator = next((mark for mark in ";|," if mark in text), " ")
    items = next(csv.reader([text[:LONGEST_LIST]], delimiter=separator, skipinitialspace=True))
    return [item.strip() for item in items if item.strip()]


def _arrival_kinds(settings: Settings, states: Names) -> Ints:
    """Per state: what kind of move it is to arrive there, by the `end` and `bad-end` settings."""
    kinds = np.full(len(states), MoveKind.MOVE, np.int8)
    for setting, kind in (("end", MoveKind.GOAL), ("bad-end", MoveKind.MINE)):
        try:
            named = [states.find(name) for name in _split_list(settings[setting], states)]
        except InputError as error:
            raise SettingError(setting, error) from None
        if (kinds[named] != MoveKind.MOVE).any():
            raise SettingError(setting, "a state cannot be both an end and a bad-end. Keep one")
        kinds[named] = kind
    return kinds


def _read_starts(text: str, states: Names) -> dict[int, float]:
    """The chance of each first state, from `a`, from `a b` (equal) or from `a=0.25, b=0.75`."""
    chances: dict[int, float] = {}
    items = _split_list(text, states)
    for item in items:
        name, _, typed_chance = item.rpartition("=")
        if item in states or not name:
            state = states.find(item.strip())
            chance = 1 / len(items)
        else:
            state = states.find(name.strip())
            chance = _read_probability(typed_chance)
        chances[state] = chances.get(state, 0) + chance
    total = sum(chances.values())
    if chances and abs(total - 1) > ROUNDING:
        raise InputError(f"the starts' chances sum to {total:g}. Make that 1")
    return {state: chance for state, chance in chances.items() if chance > 0}


def _dead_end_error(row: TableRow, states: Names, records: list[Record]) -> InputError:
    """This row leads to a state where the episode neither ends nor can go on."""
    name = states.spellings[row.next_state]
    hint = did_you_mean(name, _column(records[:MOST_NAMES_COMPARED], "state"))
    return row.line.error(
        f'the state {quoted(name)} has no rows.{hint} If it ends the episode, add "end: {name}"'
    )


def _assemble(
    rows: list[TableRow],
    states: list[str],
    actions: list[str],
    arrival_kinds: Ints,
    starts: dict[int, float],
) -> World:
    """Put the rows into a World's arrays, in order of state and then action."""
    rows = sorted(rows, key=lambda row: (row.state, row.action))
    action = np.array([row.action for row in rows])
    entry = np.array([row.state for row in rows]) * len(actions) + action
    next_state = np.array([row.next_state for row in rows])
    reward = np.array([row.reward for row in rows])
    ends = np.array([row.ends for row in rows])
    probability = _rescaled_probabilities(rows, entry, states, actions)

    move_kind = arrival_kinds[next_state]
    move_kind[ends & (move_kind == MoveKind.MOVE)] = MoveKind.GOAL
    possible = probability > 0
    start_chances = np.array(list(starts.values()))
    return World(
        states=states,
        actions=tuple(actions),
        first_outcome=offsets(np.bincount(entry[possible], minlength=len(states) * len(actions))),
        next_state=next_state[possible].astype(np.int32),
        probability=probability[possible],
        reward=reward[possible],
        move_kind=move_kind[possible],
        actual_action=action[possible].astype(np.int8),
        bonus=np.full(np.count_nonzero(possible), NO_BONUS, np.int32),
        bonus_reward=np.zeros(0),
        starts=np.array(list(starts), np.int32),
        start_probability=start_chances / start_chances.sum(),
    )


def _rescaled_probabilities(
    rows: list[TableRow], entry: Ints, states: list[str], actions: list[str]
) -> Floats:
    """Per row: its probability, scaled so that those of each entry sum to 1. They nearly must."""
    probability = np.array([row.probability for row in rows])
    total = np.bincount(entry, weights=probability)[entry]
    wrong = np.flatnonzero(abs(total - 1) > ROUNDING)
    if wrong.size:
        row = rows[wrong[0]]
        raise row.line.error(
            f"{states[row.state]}, {actions[row.action]} sums to {total[wrong[0]]:g}. "
            "The probabilities of a state and action must sum to 1"
        )
    # Sums that are right already are left alone, so that a table written out reads back exactly.
    return np.where(abs(total - 1) > FLOAT_ERROR, probability / total, probability)


def are_goals(next_state: Ints, reward: Floats, possible: Flags) -> Flags:
    """Per outcome: if it ends the episode, is that a goal? `possible` marks the real endings.

    If some ending pays, those that pay are the goals. A lake's hole, which pays nothing, is then a
    loss. If none pays, the goals are those that cost nothing. If they all cost, the goal is
    wherever the cheapest one leads.
    """
    best = reward[possible].max()
    if best >= 0:
        return reward > 0 if best > 0 else reward == 0
    return np.isin(next_state, next_state[possible & (reward == best)])


def with_losses(world: World, is_named_end: Flags) -> World:
    """The same World, in which each ending that is not a goal counts as a mine.

    `are_goals` decides, except that an ending that pays nothing stays a goal if the `end` setting
    names its state. `is_named_end` says that for each state.
    """
    is_ending = world.move_kind == MoveKind.GOAL
    possible = is_ending & world.can_happen()
    if not possible.any():
        return world
    is_goal = are_goals(world.next_state, world.reward, possible)
    if world.reward[possible].max() >= 0:
        is_goal |= (world.reward == 0) & is_named_end[world.next_state]
    move_kind = np.where(is_ending & ~is_goal, np.int8(MoveKind.MINE), world.move_kind)
    return replace(world, move_kind=move_kind)
