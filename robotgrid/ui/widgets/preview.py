"""A level at a glance: its map with the best route, and its description or its error."""

from textual.app import ComposeResult
from textual.containers import Vertical

from robotgrid.ui.referee import solve_in_background
from robotgrid.ui.scene import Scene, Sheet
from robotgrid.ui.widgets.note import Note, Paragraph
from robotgrid.ui.widgets.q_table import QTable
from robotgrid.ui.widgets.world_panel import WorldPanel
from robotgrid.worlds.level import Level


class Preview(Vertical):
    def compose(self) -> ComposeResult:
        yield WorldPanel()
        yield QTable()
        yield Note()

    def _draw(self, scene: Scene, *words: Paragraph | str) -> None:
        world, table, level = self.query_one(WorldPanel), self.query_one(QTable), scene.level
        world.display, table.display = bool(level.grid), not level.grid
        world.show(scene, f"{level.title} · {level.size}")
        table.title = f"{level.title} · Q*"
        table.show(scene)
        self.query_one(Note).show("", *filter(None, words))

    async def show(self, level: Level, selected: int | None = None) -> None:
        scene, about = Scene(level, selected=selected), level.settings.about
        self._draw(scene, about, Paragraph("Solving…", "dim"))
        judge = await solve_in_background(level.world, level.settings)
        summary = judge.best_in_words()
        if key := judge.solution:
            if route := judge.best_route:
                scene.route = route.moves
            elif not judge.problem:
                scene.sheet = Sheet(key.q[: level.places], key.world.allowed[: level.places])
            if not level.grid:
                scene.sheet = Sheet(key.q, key.world.allowed)
        self._draw(scene, about, Paragraph(summary, "gold"))

    def fail(self, message: str, keep_map: bool = False) -> None:
        if not keep_map:
            self.query_one(WorldPanel).display = True
            self.query_one(WorldPanel).show(None)
            self.query_one(QTable).display = False
        self.query_one(Note).show("", Paragraph(message, "bad"))
