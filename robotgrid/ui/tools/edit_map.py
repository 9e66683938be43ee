"""Changing the map under a robot that is still learning."""

from robotgrid.errors import InputError
from robotgrid.levels.cell_edits import MapEdit
from robotgrid.levels.map_changes import CHANGEABLE_TILES
from robotgrid.levels.tile_kinds import TileKind
from robotgrid.render.scene import Scene
from robotgrid.ui.key_bindings import PASS, Key
from robotgrid.ui.tools.base import Tool
from robotgrid.ui.widgets.screen_bars import VerdictText


class EditMapTool(Tool):
    held = TileKind.FLOOR  # the kind of tile that a click drops; floor means that the tool is off

    def own_keys(self) -> list[Key]:
        tip = "Drop or remove walls, mines and bolts"
        return [
            Key("W", self._hold_next_kind, "Change the world", tip),
            Key("enter", self._drop_on_selected),
        ]

    def _hold_next_kind(self) -> None:
        self.session.past()  # this refuses a run that has no Timeline to record the edits
        if not self.session.level.grid:
            raise InputError("Only a map can be changed, and this level is a table.")
        index = CHANGEABLE_TILES.index(self.held)
        self.held = CHANGEABLE_TILES[(index + 1) % len(CHANGEABLE_TILES)]

    def close(self) -> bool:
        was_open = self.held is not TileKind.FLOOR
        self.held = TileKind.FLOOR
        return was_open

    def story(self, scene: Scene) -> VerdictText | None:
        if self.held is TileKind.FLOOR or not scene.level.grid:
            return None
        verdict = self.session.background_judge.verdict
        if verdict and verdict.is_cut_off:
            advice = "Click a cell to clear it again."
            return VerdictText("no way home", False, verdict.problem, advice)
        thing = "a bolt" if self.held is TileKind.LIGHTNING else f"a {self.held.written}"
        words = f"Click a cell to drop or remove {thing}. The robot is not told."
        advice = "Or use the arrows and enter. W changes what you drop, and esc stops."
        return VerdictText("building", None, words, advice)

    def _drop_on_selected(self) -> object:
        selected = self.session.selected
        if selected is not None and self.pick(selected, is_dragged=False):
            return None
        return PASS

    def pick(self, place: int, is_dragged: bool) -> bool:
        """Drop the held tile on a free cell, or clear a cell that is not. A drag never clears."""
        grid = self.session.level.grid
        run = self.session.run
        if self.held is TileKind.FLOOR or not grid:
            return False
        if place == run.world.place_of(run.position.state):
            raise InputError("The robot is standing there.")
        is_free = grid.tiles[place].kind is TileKind.FLOOR
        if is_free or not is_dragged:
            new_kind = self.held if is_free else TileKind.FLOOR
            self.session.past().change(MapEdit(place, new_kind.name))
            self.session.clear_overlays()
        return True
