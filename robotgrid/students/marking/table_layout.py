"""Working out which entry of a table belongs to which state and action.

A table's paths need not be the world's own states and actions: they may be bins, text, coordinates
or indices into a list of moves. So we go by which entry changes after each step. The key of a path
that always goes with the action is the *column*, and the rest of the path is the *row*.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from robotgrid.students.observing.records import Step, Training, Write
from robotgrid.students.table_watching import EntryPath

Value = TypeVar("Value", bound=Hashable)

NEARLY_ALWAYS = 0.97
ENOUGH_REPEATS = 10


class EntryUpdate(NamedTuple):
    """The first change that one step made to one entry."""

    step: Step
    path: EntryPath
    old: float
    new: float
    write: Write


class TableHistory:
    """The updates to a table, or to Double Q-learning's two, in one run or several.

    With two names, each path begins with its table's name, so that they read as one table.
    """

    def __init__(self, names: Sequence[str], trainings: Sequence[Training]) -> None:
        self.names = names
        self.trainings = trainings
        self.default = self.usual_new_value()
        self._updates = {id(step): self._updates_in(step) for step in self.all_steps()}

    def steps_of(self, training: Training) -> list[Step]:
        """Those before the table was wiped."""
        wipes = [training.wiped[name].number for name in self.names if name in training.wiped]
        return [step for step in training.steps if not wipes or step.number <= min(wipes)]

    def all_steps(self) -> list[Step]:
        return [step for training in self.trainings for step in self.steps_of(training)]

    def full_path(self, table: str, path: EntryPath) -> EntryPath:
        return (table, *path) if len(self.names) > 1 else path

    def split_path(self, path: EntryPath) -> tuple[str, EntryPath]:
        """The other way round: a table's name, and the path within it."""
        return (str(path[0]), path[1:]) if len(self.names) > 1 else (self.names[0], path)

    def own_writes(self, writes: Iterable[Write]) -> list[Write]:
        return [write for write in writes if write.table in self.names]

    def updates(self, step: Step) -> dict[EntryPath, EntryUpdate]:
        return self._updates[id(step)]

    def usual_new_value(self) -> float:
        """What a dictionary's entries start at, or 0 if they show no such value."""
        values = Counter[float]()
        for step in self.all_steps():
            for write in self.own_writes(step.writes):
                if len(write.changes) > 1:
                    values.update(new for old, new in write.changes.values() if old is None)
        if values and 2 * max(values.values()) > values.total():
            return values.most_common(1)[0][0]
        return 0.0

    def _updates_in(self, step: Step) -> dict[EntryPath, EntryUpdate]:
        """An entry that only comes into being, as on reading a defaultdict, is not updated."""
        updates: dict[EntryPath, EntryUpdate] = {}
        for write in self.own_writes(step.writes):
            changed = [path for path, change in write.changes.items() if change.old is not None]
            if not changed:
                unusual = [path for path, (_, new) in write.changes.items() if new != self.default]
                changed = unusual if len(unusual) == 1 else []
            for path in changed:
                old, new = write.changes[path]
                full = self.full_path(write.table, path)
                first = EntryUpdate(step, full, self.default if old is None else old, new, write)
                updates.setdefault(full, first)
        return updates

    def final_updates(self, step: Step) -> dict[EntryPath, EntryUpdate]:
        """Every entry that a step changed or made, from its first value to its last."""
        updates: dict[EntryPath, EntryUpdate] = {}
        for write in self.own_writes(step.writes):
            for path, (old, new) in write.changes.items():
                if path in updates:
                    updates[path] = updates[path]._replace(new=new)
                elif old is not None or new != self.default:
                    updates[path] = EntryUpdate(
                        step, path, self.default if old is None else old, new, write
                    )
        return updates

    def main_update(self, step: Step) -> EntryUpdate | None:
        """Of several, as with traces or planning, the one that is for this step itself."""
        updates = list(self.updates(step).values())
        if len(updates) < 2:
            return updates[0] if updates else None
        for update in updates:
            if flattened(update.path[len(self.names) - 1 :]) == flattened(
                (step.state, step.action)
            ):
                return update
        first_write = [update for update in updates if update.write is updates[0].write]
        return max(first_write, key=lambda update: abs(update.new - update.old))

    def main_updates(self) -> list[EntryUpdate]:
        updates = [self.main_update(step) for step in self.all_steps()]
        return [update for update in updates if update is not None]


class LateHistory(TableHistory):
    """For a method that learns from a step later on. `updates` pair each step with its update."""

    def __init__(
        self, names: Sequence[str], trainings: Sequence[Training], updates: list[EntryUpdate]
    ) -> None:
        super().__init__(names, trainings)
        self._late_updates = updates

    def main_update(self, step: Step) -> EntryUpdate | None:
        return None

    def main_updates(self) -> list[EntryUpdate]:
        return self._late_updates


def flattened(value: Hashable) -> tuple[Hashable, ...]:
    if not isinstance(value, tuple):
        return (value,)
    return tuple(item for part in value for item in flattened(part))


def agreement(pairs: Iterable[tuple[Hashable, Hashable]]) -> float | None:
    """How often the same first item comes with the same second, or None if few come twice."""
    usual: dict[Hashable, Counter[Hashable]] = {}
    for key, value in pairs:
        usual.setdefault(key, Counter())[value] += 1
    repeats = sum(values.total() - 1 for values in usual.values())
    if repeats < ENOUGH_REPEATS:
        return None
    return sum(max(values.values()) - 1 for values in usual.values()) / repeats


def _usual(pairs: Iterable[tuple[Hashable, Value]]) -> dict[Hashable, Value]:
    """For each first item, the second that most often comes with it."""
    return dict(pair for pair, _ in reversed(Counter(pairs).most_common()))


def go_together(pairs: Sequence[tuple[Hashable, Hashable]]) -> bool:
    """Whether each first item has a second of its own, and the other way round."""
    forwards = agreement(pairs) or 0
    backwards = agreement((value, key) for key, value in pairs) or 0
    return min(forwards, backwards) >= NEARLY_ALWAYS


def action_axis(
    updates: Sequence[EntryUpdate], action_of: Callable[[Step], Hashable] = lambda step: step.action
) -> int | None:
    """The place in a path of the key that goes with the action. The last place is -1."""
    known = [update for update in updates if action_of(update.step) is not None]
    shortest = min((len(update.path) for update in known), default=0)
    for axis in range(-1, -shortest - 1, -1):
        if go_together([(action_of(update.step), update.path[axis]) for update in known]):
            return axis
    return None


class TableLayout:
    """Where each state and action is in a table.

    Attributes:
        columns: every column, in the table's own order.
        halves: in Double Q-learning, the two keys that begin the rows of its two tables.
    """

    def __init__(self, history: TableHistory, axis: int) -> None:
        self.axis = axis
        updates = history.main_updates()
        self.halves = self._halves(updates)
        self._column_of = _usual((one.step.action, one.path[axis]) for one in updates)
        self.columns = self._columns(history)
        self._row_of = _usual(self.state_rows(updates))

        # Most tables use the state itself, and then even a state that was never left has a row.
        self._row_from_state: Callable[[Hashable], EntryPath] | None = None
        known = [update for update in updates if update.step.state is not None]
        for form in (lambda state: (state,), flattened, lambda state: (str(state),), _as_list_text):
            if known and all(form(one.step.state) == self.row_in(one.path) for one in known):
                self._row_from_state = form
        self._rows_follow_states = (agreement(self.state_rows(updates)) or 1) >= NEARLY_ALWAYS

    def _halves(self, updates: Sequence[EntryUpdate]) -> tuple[Hashable, ...]:
        firsts = tuple({update.path[0]: None for update in updates})
        if len(firsts) != 2 or len(updates[0].path) < 3 or self.axis == -len(updates[0].path):
            return ()
        is_part_of_state = (agreement((one.step.state, one.path[0]) for one in updates) or 1) > 0.9
        return () if is_part_of_state else firsts

    def _columns(self, history: TableHistory) -> list[Hashable]:
        columns = dict.fromkeys(self._column_of.values())
        for training in history.trainings:
            for name in history.names:
                if name in training.last_tables:
                    columns |= dict.fromkeys(training.last_tables[name].keys_at(self.axis))
        is_numbered = all(isinstance(column, int) for column in columns)
        return sorted(columns) if is_numbered else list(columns)  # type: ignore[type-var]

    def state_rows(self, updates: Sequence[EntryUpdate]) -> list[tuple[Hashable, EntryPath]]:
        return [
            (one.step.state, self.row_in(one.path)) for one in updates if one.step.state is not None
        ]

    def row_in(self, path: EntryPath) -> EntryPath:
        """A path without its column, or its half."""
        keys = list(path[1:] if self.halves else path)
        del keys[self.axis]
        return tuple(keys)

    def row_of(self, state: Hashable) -> EntryPath | None:
        if self._row_from_state and state is not None:
            return self._row_from_state(state)
        return self._row_of.get(state) if self._rows_follow_states else None

    def column_of(self, action: Hashable) -> int | None:
        """An index into `columns`."""
        column = self._column_of.get(action, action)
        return self.columns.index(column) if column in self.columns else None

    def paths(self, row: EntryPath, half: Hashable = None) -> list[EntryPath]:
        """One for each column."""
        place = len(row) + 1 + self.axis
        start = (half, *row[:place]) if self.halves else row[:place]
        return [(*start, column, *row[place:]) for column in self.columns]


def _as_list_text(state: Hashable) -> EntryPath:
    return (str(list(state)) if isinstance(state, tuple) else state,)
