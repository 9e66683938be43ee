"""A map that changes while the robot learns: by a click, or on a schedule."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from robotgrid.errors import InputError
from robotgrid.text import quoted
from robotgrid.worlds.grid import grid_world
from robotgrid.worlds.kinds import Kind
from robotgrid.worlds.memory import with_memory
from robotgrid.worlds.tiles import Tile

if TYPE_CHECKING:
    from robotgrid.worlds.level import Level

CHANGEABLE = Kind.FLOOR, Kind.WALL, Kind.MINE, Kind.LIGHTNING


class Edit(NamedTuple):
    cell: int
    kind: str  # the name of one of CHANGEABLE


def schedule_of(level: "Level") -> dict[int, tuple[Edit, ...]]:
    """Read `changes: 1000 3,0=floor 3,8=wall; 2000 3,8=floor`, as edits by step."""
    schedule: dict[int, tuple[Edit, ...]] = {}
    names, grid = [kind.name.lower() for kind in CHANGEABLE], level.grid
    for part in filter(str.strip, level.settings.changes.split(";")):
        assert grid
        cell = rf"\s+(\d{{1,6}})\s*,\s*(\d{{1,6}})\s*=\s*({'|'.join(names)})"
        if not (found := re.fullmatch(rf"\s*([1-9]\d{{0,14}}):?(?:{cell})+\s*", part.lower())):
            raise InputError(
                f"write {quoted(part.strip())} as a step and its cells, such as 1000 3,0=floor "
                f"3,8=wall. A cell may become {', '.join(names)}"
            )
        for row, column, kind in re.findall(cell, part.lower()):
            if int(row) >= grid.rows or int(column) >= grid.columns:
                raise InputError(f"{row},{column} is off the {level.size} map")
            edit = Edit(int(row) * grid.columns + int(column), kind.upper())
            schedule[int(found[1])] = (*schedule.get(int(found[1]), ()), edit)
    return dict(sorted(schedule.items()))


def missed_change(level: "Level", steps: int) -> str:
    """A warning, if a run of this many steps stopped short of one."""
    missed = [step for step in level.schedule if step > steps]
    return f"stopped before the map's change at step {missed[0]:,}" if missed else ""


@lru_cache(maxsize=8)
def edited(level: "Level", edits: tuple[Edit, ...]) -> "Level":
    """It keeps its states, so that a table learned before still fits."""
    if not edits:
        return level
    if (grid := level.grid) is None:
        raise InputError("Only a map can be changed, and this level is a table.")
    for cell, kind in edits:
        was = grid.tiles[cell].kind
        if was not in (*CHANGEABLE, Kind.HOLE) or cell in grid.portals.values():
            raise InputError("A start, a goal, an exit, a cliff or a portal stays where it is.")
        if level.settings.memory and Kind.LIGHTNING in (was, Kind[kind]):
            raise InputError("With memory, lightning is part of the state, so it cannot change.")
    grid = grid.with_tiles({cell: Tile(Kind[kind]) for cell, kind in edits})
    world = grid_world(grid)
    return replace(level, grid=grid, world=with_memory(world) if level.settings.memory else world)
