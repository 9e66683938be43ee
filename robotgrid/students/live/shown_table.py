"""A program's table, whatever its form, as the rows and columns that the app draws."""

from collections import Counter
from collections.abc import Hashable, Mapping

import numpy as np

from robotgrid.formatting import printable
from robotgrid.levels.gym_import.declared_table import ACTION_NAMES
from robotgrid.mdp.world import Floats, Ints
from robotgrid.students.live.messages import ShownWorld
from robotgrid.students.live.preview_run import KnownLoop
from robotgrid.students.marking.moves import short_text
from robotgrid.students.marking.table_layout import flattened
from robotgrid.students.programs.world_calls import ProgramWorld
from robotgrid.students.table_watching import MOST_CHANGES_LISTED, EntryPath, TableCopy

NAMED_ACTIONS = {**ACTION_NAMES, "BlackjackEnv": ("stick", "hit")}
MOST_ROWS = 5000  # of a world with no answer key; those that are met later are not listed

Tables = Mapping[str, TableCopy]  # by name; Double Q-learning has two


class ShownTable:
    """With a map or an answer key, every state has its row. Otherwise rows are added as it goes.

    Double Q-learning's two tables are shown as their mean.
    """

    def __init__(self, loop: KnownLoop, world: ProgramWorld) -> None:
        self.layout = loop.layout
        self.history = loop.study.history
        self.world = world
        self.visits = Counter[tuple[EntryPath, int]]()  # by row, and the layout's column
        self._columns = list(range(len(self.layout.columns)))  # the layout's, in our order
        self._action_names = tuple(map(name_of, self.layout.columns))
        known_names = NAMED_ACTIONS.get(f"{world.name}Env", ())
        if world.actions and self.layout.columns == list(range(len(known_names))):
            self._action_names = known_names
        self._picture = ""
        self._has_answer_key = False
        self._names: dict[EntryPath, str] = {}  # of the rows, in order
        self._index: dict[EntryPath, int] = {}
        self._q = np.zeros((0, len(self._columns)))
        self._visits = np.zeros(self._q.shape, np.int64)
        self._last_read: Tables = {}
        self._rows_to_read: set[EntryPath] = set()

        if world.recipe and world.actions:
            states = list(range(len(world.env.P)))
            actions: dict[Hashable, str] = {action: str(action) for action in range(world.actions)}
            self._has_answer_key = self._lay_out(states, actions)
        elif loop.own_map and self._lay_out(loop.own_map.cells, loop.own_map.directions):
            self._picture = loop.own_map.picture

    def _lay_out(
        self, states: list[int] | list[tuple[int, int]], actions: Mapping[Hashable, str]
    ) -> bool:
        """Give each of these a row or a column. Returns False if the table is not made that way."""
        rows = [self.layout.row_of(state) or () for state in states]
        columns = [self.layout.column_of(action) for action in actions]
        if () in rows or None in columns:
            return False
        if len(set(rows)) < len(rows) or len(set(columns)) < len(columns):
            return False
        pairs = zip([column or 0 for column in columns], actions.values(), strict=True)
        names = dict(pairs if self.world.recipe else sorted(pairs))
        self._columns = list(names)
        self._action_names = tuple(names.values())
        self._q = np.zeros((0, len(names)))
        self._visits = np.zeros(self._q.shape, np.int64)
        self._set_rows(dict(zip(rows, map(name_of, states), strict=True)))
        return True

    def _set_rows(self, names: dict[EntryPath, str]) -> None:
        """Rows that were there before keep their numbers, in their new places."""
        index = {row: number for number, row in enumerate(names)}
        places = [index[row] for row in self._names]
        q = np.zeros((len(names), len(self._columns)))
        visits = np.zeros(q.shape, np.int64)
        q[places] = self._q
        visits[places] = self._visits
        self._rows_to_read |= names.keys() - self._names.keys()
        self._names = names
        self._index = index
        self._q = q
        self._visits = visits

    def _add_rows(self, rows: set[EntryPath]) -> None:
        new = [row for row in rows if row not in self._index][: MOST_ROWS - len(self._index)]
        if new and not self._has_answer_key:
            names = self._names | {row: name_of(row) for row in new}
            self._set_rows({row: names[row] for row in sorted(names, key=_sorting_key)})

    def row_number(self, row: EntryPath | None) -> int | None:
        return None if row is None else self._index.get(row)

    def index_of(self, row: EntryPath, column: int | None) -> tuple[int, int] | None:
        """Our row and column, for a row and a column of the layout's."""
        if row not in self._index or column not in self._columns:
            return None
        return self._index[row], self._columns.index(column)

    def entry_at(self, path: EntryPath) -> tuple[EntryPath, int | None]:
        """The layout's row and column for a whole path."""
        layout = self.layout
        keys_needed = -layout.axis + (1 if layout.halves else 0)  # `axis` counts from the end
        if len(path) < keys_needed:
            return path, None
        key = path[layout.axis] if len(layout.columns) > 1 else layout.columns[0]
        return layout.row_in(path), layout.columns.index(key) if key in layout.columns else None

    def read(self, tables: Tables, also: set[EntryPath]) -> tuple[Floats, Ints]:
        """The values and visits now. `also` are rows that must be listed, even if untouched."""
        changed = self._changed_entries(tables)
        touched = changed | self.visits.keys()
        self._add_rows(also | {row for row, _ in touched})
        for entry in touched:
            if index := self.index_of(*entry):
                self._visits[index] += 1
        self.visits.clear()

        layout = self.layout
        halves = layout.halves or [None]
        for row in (self._rows_to_read | {row for row, _ in changed}) & self._index.keys():
            values = [
                [self._value(tables, path) for path in layout.paths(row, half)] for half in halves
            ]
            self._q[self._index[row]] = np.mean(values, axis=0)[self._columns]
        self._rows_to_read = set()
        return self._q, self._visits

    def _changed_entries(self, tables: Tables) -> set[tuple[EntryPath, int | None]]:
        """The layout's row and column for each entry that has changed since the last reading."""
        entries = set()
        for name, table in tables.items():
            before = self._last_read.get(name)
            changes = table.changes_since(before) if before is not None else {}
            has_shrunk = before is not None and len(table.rows) < len(before.rows)
            if before is None or has_shrunk or len(changes) >= MOST_CHANGES_LISTED:
                self._rows_to_read |= self._index.keys()
            for path, (old, new) in changes.items():
                entry = self.entry_at(self.history.full_path(name, path))
                if old is not None or new != self.history.default:
                    entries.add(entry)
        self._last_read = tables
        return entries

    def _value(self, tables: Tables, path: EntryPath) -> float:
        name, keys = self.history.split_path(path)
        return tables[name].get(keys, self.history.default) if name in tables else 0.0

    @property
    def shown_world(self) -> ShownWorld:
        recipe = self.world.recipe if self._has_answer_key else None
        states = tuple(self._names.values())
        return ShownWorld(self.world.name, states, self._action_names, recipe, self._picture)


def name_of(value: Hashable) -> str:
    """A state or an action as our own levels write it, such as 2,3."""
    return printable(",".join(map(short_text, flattened(value))))


def _sorting_key(row: EntryPath) -> list[tuple[bool, float | str]]:
    """Numbers in their order, and then anything else in that of its text."""
    return [
        (False, key) if isinstance(key, int | float) else (True, str(key)) for key in flattened(row)
    ]
