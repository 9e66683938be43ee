"""An order: the places that the robot must enter, avoid and end at, as a level sets them.

The robot cannot read its order. `obedience.py` says whether it obeys it all the same.
"""

import re
from dataclasses import dataclass

import numpy as np

from robotgrid.errors import InputError
from robotgrid.formatting import quoted
from robotgrid.levels.level import Level
from robotgrid.levels.tile_kinds import TileKind
from robotgrid.mdp.world import Flags, MoveKind


@dataclass(frozen=True)
class Order:
    """Three sets of places. A place is a cell of a map, or a state of a table."""

    parcels: frozenset[int]  # it must enter all of these
    flowers: frozenset[int]  # it must enter none of these: the flowers, and `must-avoid`
    exits: frozenset[int]  # it must end the episode at one of these; with none, it must never end

    @classmethod
    def of(cls, level: Level, exit_setting: str = "must-reach") -> "Order":
        """Read the order from a level's tiles and settings. A second robot has its own exits."""
        exits = _exits(level, exit_setting)
        parcels = _cells_with(level, TileKind.PARCEL)
        avoided = _cells_with(level, TileKind.FLOWER) | _named_places(level, "must-avoid")
        needed = exits | parcels | set(level.world.starts.tolist())
        if avoided & needed:
            name = level.world.states[min(avoided & needed)]
            raise InputError(f"must-avoid: the robot has to be at {name}")
        return cls(parcels, avoided, exits)


def _cells_with(level: Level, kind: TileKind) -> frozenset[int]:
    if level.grid is None:
        return frozenset()
    return frozenset(np.flatnonzero(level.grid.has(kind)).tolist())


def _exits(level: Level, setting: str) -> frozenset[int]:
    """The places that the setting names, or else every goal."""
    world = level.world

    def places_entered(outcomes: Flags) -> frozenset[int]:
        return frozenset(world.place_of(world.next_state[outcomes]).tolist())

    if level.settings[setting].lower() == "none":
        return frozenset()
    if not level.settings[setting]:
        return places_entered(world.move_kind == MoveKind.GOAL)
    exits = _named_places(level, setting)
    impossible = exits - places_entered(world.ends)
    if impossible:
        name = world.states[min(impossible)]
        raise InputError(f"{setting}: no episode ends at {name}. Name a goal or an exit")
    return exits


def _named_places(level: Level, setting: str) -> frozenset[int]:
    """The places that a setting such as `must-avoid` names, as in "0,1 (2, 1); 3,3"."""
    text = level.settings[setting]
    names = [level.world.states[place] for place in range(level.places)]
    if text in names:  # a table's state may have spaces in its name
        return frozenset([names.index(text)])
    words = re.sub(r"\s*,\s*", ",", text).replace(";", " ").split()
    places = set()
    for word in words:
        name = word.strip("(),")
        if name not in names:
            what = f"cell of this {level.size} map, as row,column from 0" if level.grid else "state"
            raise InputError(f"{setting}: {quoted(name)} is no {what}")
        places.add(names.index(name))
    return frozenset(places)
