"""Maps, policies and curves as plain text."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from robotgrid.art.stand_ins import layout
from robotgrid.text import fitted, short
from robotgrid.worlds.episode import Move
from robotgrid.worlds.kinds import Kind
from robotgrid.worlds.level import Level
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
    marks = {kind: kind.spec.symbols[:1] for kind in Kind} | {Kind.PORTAL: "O"}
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
    if level.settings.view == "map" and (found := layout(level)):
        picture, _, _, ways = found
        moves = [move._replace(action=ways.index(move.action)) for move in route]
        return draw_policy(picture, q[:, ways], chosen[:, ways] & picture.world.allowed, moves)
    if not level.grid:
        return _draw_table(level, q, chosen)
    grid, marks = level.grid, _tile_marks(level)
    on_route = {move.state % level.places: move.action for move in reversed(route)}

    def cell(index: int) -> str:
        actions, mark = np.flatnonzero(chosen[index]), marks[index]
        if not actions.size or index in grid.portals:
            return mark
        if len(actions) == 4 and index not in on_route:
            return mark.strip(".") + "·"
        return mark.strip(".") + "".join(
            (ROUTE_ARROWS if on_route.get(index) == action else ARROWS)[action]
            for action in actions
        )

    return [*_draw_cells(level, cell), "", "► route   → best action   ↑→ a tie   · all four tie"]


def draw_values(level: Level, values: Floats) -> list[str]:
    """A number for each cell of a map where the robot can stand."""
    marks, can_act = _tile_marks(level), level.world.can_act
    return _draw_cells(level, lambda at: fitted(values[at], 7) if can_act[at] else marks[at])


def _draw_cells(level: Level, cell: Callable[[int], str]) -> list[str]:
    grid = level.grid
    assert grid
    rows, width = range(min(grid.rows, MOST_ROWS)), min(grid.columns, MOST_COLUMNS)
    cells = [[cell(row * grid.columns + column) for column in range(width)] for row in rows]
    size = 1 + max(len(text) for row in cells for text in row)
    lines = ["".join(text.rjust(size) for text in row) for row in cells]
    if (len(rows), width) != (grid.rows, grid.columns):
        lines.append(f"(the top left of {grid.rows}x{grid.columns} cells; --json has them all)")
    return lines


def _draw_table(level: Level, q: Floats, chosen: Flags) -> list[str]:
    world = level.world
    states = np.flatnonzero(world.can_act)
    rows = [["", *(f"{action} " for action in world.actions)]]
    for state in states[:MOST_ROWS]:
        cells = [
            fitted(value, 9, 3) + ("*" if is_best else " ") if allowed else ""
            for value, allowed, is_best in zip(
                q[state], world.allowed[state], chosen[state], strict=True
            )
        ]
        rows.append([world.states[state], *cells])
    more = f"; {len(states) - MOST_ROWS:,} more states in --json" * (len(states) > MOST_ROWS)
    return [*columns(rows), "", f"* best action{more}"]
