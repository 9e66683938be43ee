"""Maps, policies and curves as plain text."""

from collections.abc import Collection, Sequence

import numpy as np

from robotgrid.learning.run import row_best
from robotgrid.text import fitted, short
from robotgrid.worlds.episode import Move
from robotgrid.worlds.level import Level
from robotgrid.worlds.tiles import SYMBOLS, Kind
from robotgrid.worlds.world import Flags, Floats

ARROWS, ROUTE_ARROWS = "↑↓←→", "▲▼◄►"
BLOCKS = " ▁▂▃▄▅▆▇█"
MOST_ROWS, MOST_COLUMNS = 40, 40


def bars(values: Floats, low: float, high: float, height: int) -> list[str]:
    """A bar chart, top row first. The lowest value still shows as a sliver."""
    share = (values - low) / (high - low) if high > low else np.full(len(values), 0.5)
    eighths = 1 + np.rint(share.clip(0, 1) * (8 * height - 1)).astype(int)
    rows = (eighths - 8 * np.arange(height)[::-1, None]).clip(0, 8)
    return ["".join([BLOCKS[size] for size in row]) for row in rows.tolist()]


def draw_curve(values: Floats, height: int = 4) -> list[str]:
    low, high = values.min(), values.max()
    labels = [short(high), *[""] * (height - 2), short(low)]
    rows = bars(values, low, high, height)
    return [f"{label:>8} │{row}" for label, row in zip(labels, rows, strict=True)]


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """Align a table: the first column to the left, the rest to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in rows
    ]


def _tile_marks(level: Level) -> list[str]:
    assert level.grid
    marks = {kind: symbols[0] for kind, symbols in SYMBOLS.items()} | {Kind.PORTAL: "O"}
    return [marks.get(tile.kind) or f"{tile.reward:+g}" for tile in level.grid.tiles]


def draw_position(level: Level, state: int, gone: Collection[int]) -> str:
    """The map with the robot on it as R."""
    if not level.grid:
        return f"{level.world.states[state]}\n"
    marks, width = _tile_marks(level), level.grid.columns
    layer, place = divmod(state, level.places)
    for bonus, cell in enumerate(level.grid.bonus_cells):
        if bonus in gone or layer >> bonus & 1:
            marks[cell] = "."
    marks[place] = "R"
    return "".join(" ".join(marks[at : at + width]) + "\n" for at in range(0, len(marks), width))


def draw_policy(level: Level, q: Floats, chosen: Flags, route: Sequence[Move]) -> list[str]:
    """A grid's arrows, or a table world's values."""
    if not level.grid:
        return _draw_values(level, q)
    grid, marks = level.grid, _tile_marks(level)
    on_route = {move.state % level.places: move.action for move in reversed(route)}

    def cell(index: int) -> str:
        actions, mark = np.flatnonzero(chosen[index]), marks[index]
        if not actions.size or grid.kinds[index] == Kind.PORTAL:
            return mark
        arrow = ARROWS[actions[0]] if len(actions) == 1 else "·" if len(actions) == 4 else "+"
        return mark.strip(".") + (ROUTE_ARROWS[on_route[index]] if index in on_route else arrow)

    rows, width = range(min(grid.rows, MOST_ROWS)), min(grid.columns, MOST_COLUMNS)
    cells = [[cell(row * grid.columns + column) for column in range(width)] for row in rows]
    size = 1 + max(len(text) for row in cells for text in row)
    lines = ["".join(text.rjust(size) for text in row) for row in cells]
    if (len(rows), width) != (grid.rows, grid.columns):
        lines.append(f"(the top left of {grid.rows}x{grid.columns} cells; --json has them all)")
    return [*lines, "", "► route   → best action   + tie   · undecided"]


def _draw_values(level: Level, q: Floats) -> list[str]:
    world, best = level.world, row_best(q)
    states = np.flatnonzero(world.can_act)
    rows = [["", *(f"{action} " for action in world.actions)]]
    for state in states[:MOST_ROWS]:
        cells = [
            fitted(value, 9, 3) + ("*" if value == best[state] else " ") if allowed else ""
            for value, allowed in zip(q[state], world.allowed[state], strict=True)
        ]
        rows.append([world.states[state], *cells])
    more = f"; {len(states) - MOST_ROWS:,} more states in --json" * (len(states) > MOST_ROWS)
    return [*columns(rows), "", f"* best action{more}"]
