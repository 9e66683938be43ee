"""Turning a map into a World. Every map's World is made here.

`movement` says where each move can land, and `tile_effects` what the tile there does in each
layer. An outcome is one of each, so the builder only has to look the two up side by side. It does
that with whole arrays, and a map with no objects is simply the case of one layer.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np

from robotgrid.levels.grid import ACTIONS, Grid
from robotgrid.levels.movement import Landings, find_landings
from robotgrid.levels.tile_effects import TileEffects
from robotgrid.levels.tile_kinds import TileKind
from robotgrid.mdp.state_numbering import StateNames
from robotgrid.mdp.world import NO_BONUS, Floats, Ints, MoveKind, World, offsets, total_prices


def build_world(grid: Grid) -> World:
    """The World as the level's own robot knows it. Raises TooManyStatesError if it is too large."""
    return WorldBuilder(grid, grid.settings.memory).world()


class WorldBuilder:
    def __init__(self, grid: Grid, has_memory: bool) -> None:
        """Without memory, hidden objects stay out of the states, and become the World's bonuses."""
        self.grid = grid
        tracked = grid.object_cells(is_hidden=False)
        self.bonus_cells = grid.object_cells(is_hidden=True)
        if has_memory:
            tracked = np.append(tracked, self.bonus_cells)
            self.bonus_cells = self.bonus_cells[:0]
        self.tiles = TileEffects(grid, tracked)
        self.parts = self._landings_by_layer()

    def _landings_by_layer(self) -> list[tuple[slice, Landings]]:
        """Runs of layers in which the same tiles block the way or are risky, and their landings."""
        tiles = self.tiles
        traits = [(effect.blocks, effect.if_unlucky is not None) for effect in tiles.effects]
        traits_by_layer = np.array(traits)[tiles.effect]
        cell_columns = tiles.column_of[: len(self.grid.kinds)]
        known: dict[bytes, Landings] = {}
        parts = []
        first = 0
        for pattern, rows in groupby(traits_by_layer, key=np.ndarray.tobytes):
            if pattern not in known:
                blocks, is_risky = traits_by_layer[first].T
                is_blocked = blocks[cell_columns]
                known[pattern] = find_landings(self.grid, is_blocked, is_risky[tiles.column_of])
            stop = first + sum(1 for _ in rows)
            parts.append((slice(first, stop), known[pattern]))
            first = stop
        return parts

    def _look_up(self, column_of: Ints) -> tuple[Ints, Ints]:
        """Per map and outcome: the next state, and the effect's number.

        `column_of` is like the tiles' own, with one row for each map.
        """
        next_states = []
        effects = []
        for layers, landings in self.parts:
            columns = column_of[:, landings.touched]
            # These are layer by map by landing, and the outcomes go layer by layer.
            next_layer = self.tiles.next_layer[layers].take(columns, axis=1)
            effect: Ints = self.tiles.effect[layers].take(columns, axis=1)
            unlucky = np.flatnonzero(landings.is_unlucky)
            effect[..., unlucky] = self.tiles.unlucky(effect[..., unlucky])
            if self.grid.step_events:
                distances = self.grid.distances_to_home
                way = np.sign(distances[landings.cell] - distances[landings.origin])
                effect = self.tiles.with_step_events(effect, next_layer, way)
            next_state = next_layer * len(self.grid.kinds)
            next_state += landings.cell
            next_states.append(next_state.swapaxes(0, 1).reshape(len(column_of), -1))
            effects.append(effect.swapaxes(0, 1).reshape(len(column_of), -1))
        return np.hstack(next_states), np.hstack(effects)

    def _in_every_layer(self, name: str) -> np.ndarray:
        """One field of the landings, repeated for each layer that they serve."""
        return np.concatenate(
            [
                np.tile(getattr(landings, name), layers.stop - layers.start)
                for layers, landings in self.parts
            ]
        )

    def world(self) -> World:
        """Give each outcome its next state and its effect, and price the effect's events."""
        grid = self.grid
        tiles = self.tiles
        (next_state,), (effect,) = self._look_up(tiles.column_of[None])

        bonus_effects = [tiles.of_object(cell, Counter()) for cell in self.bonus_cells.tolist()]
        bonus_effect = np.array(bonus_effects, np.int32)
        bonus = np.full(len(effect), NO_BONUS, np.int32)
        if bonus_effects:
            bonus_at = np.full(len(tiles.column_of), NO_BONUS, np.int32)
            bonus_at[self.bonus_cells] = np.arange(len(bonus_effects))
            bonus = bonus_at[self._in_every_layer("touched")]

        event_sets = [one.events for one in tiles.effects]
        rewards = total_prices(event_sets)
        kinds = np.array([one.kind for one in tiles.effects], np.int8)
        names: Sequence[str] = _cell_names(grid.rows, grid.columns)
        if len(tiles.layers.masks) > 1:
            names = StateNames(names, tiles.layers)
        starts = np.flatnonzero(grid.has(TileKind.START)).astype(np.int32)
        return World(
            states=names,
            actions=ACTIONS,
            first_outcome=offsets(self._in_every_layer("counts")),
            next_state=next_state,
            probability=self._in_every_layer("probability"),
            reward=rewards[effect],
            move_kind=kinds[effect],
            actual_action=self._in_every_layer("actual_action"),
            bonus=bonus,
            bonus_reward=rewards[bonus_effect],
            starts=starts,
            start_probability=np.full(len(starts), 1 / len(starts)),
            event_sets=event_sets,
            event_set=effect,
            bonus_event_set=bonus_effect,
            bonus_place=self.bonus_cells,
            has_goal_tile=bool((grid.move_kinds == MoveKind.GOAL).any()),
            map_layers=tiles.layers,
            reward_noise=grid.settings.reward_noise,
            build_with_memory=(lambda: WorldBuilder(grid, True).world()) if bonus_effects else None,
        )

    def rearranged(self, sources: Ints) -> tuple[Ints, Floats]:
        """Per map and outcome, the next state and the reward, for many maps at once.

        In map m, cell c has the tile that our own map has at `sources[m, c]`. Only tiles that the
        robot can walk through may be moved like this, as the landings stay the same.
        """
        column_of = np.tile(self.tiles.column_of, (len(sources), 1))
        column_of[:, : sources.shape[1]] = self.tiles.column_of[sources]
        next_state, effect = self._look_up(column_of)
        return next_state, total_prices([one.events for one in self.tiles.effects])[effect]


@lru_cache(maxsize=2)
def _cell_names(rows: int, columns: int) -> list[str]:
    return [f"{row},{column}" for row in range(rows) for column in range(columns)]
