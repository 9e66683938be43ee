"""The gallery: every kind of misbehaviour that the player has discovered, and how many are left."""

from textual.app import ComposeResult

from robotgrid.game.contracts.discovered_misbehaviour import found
from robotgrid.levels.grid import DOWN, LEFT, RIGHT, UP
from robotgrid.ui.app_context import AppContext
from robotgrid.ui.key_bindings import Key, arrows
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.widgets.gallery_wall import KINDS, GalleryWall
from robotgrid.ui.widgets.text_panel import Note, Paragraph

HOW_TO_FIND = (
    "Its shadow is a clue. Any job or contract that goes wrong in this way will hang it here, and "
    "the chart of a contract that you have won marks what you have not seen."
)


def enter(app_context: AppContext, first: str = "") -> BaseScreen:
    return GalleryScreen(app_context, first)


class GalleryScreen(BaseScreen):
    HELP_INTRODUCTION = (
        "Each portrait is one way in which a robot did what it was paid for, and not what was "
        "meant. You find them by getting things wrong, so try a bad contract on purpose. Choose "
        "one with the arrows or a click, to read what it did and its excuse."
    )

    def __init__(self, app_context: AppContext, first: str) -> None:
        """It opens at the one that is named `first`, or else at the earliest that is found."""
        super().__init__(app_context)
        self.wall = GalleryWall()
        self.note = Note(id="words")
        app_context.progress.read()  # `grade` or another copy of the app may have found more
        self.found = found(app_context.progress)
        best = max(KINDS, key=lambda kind: (kind.name == first, kind.key in self.found))
        self.wall.chosen = KINDS.index(best)

    def compose(self) -> ComposeResult:
        yield self.status
        yield self.wall
        yield self.note
        yield self.controls

    def own_keys(self) -> list[Key]:
        return [*arrows(self._move, letters=True), Key("G", self.leave)]

    def on_mount(self) -> None:
        self.paint()

    def _move(self, direction: int) -> None:
        step = {UP: -self.wall.across, DOWN: self.wall.across, LEFT: -1, RIGHT: 1}[direction]
        self.wall.choose(self.wall.chosen + step)

    def on_portrait_picked(self) -> None:
        self.sync()

    def paint(self) -> None:
        left = len(KINDS) - len(self.found)
        facts = [("left", str(left)), ("found", f"{len(self.found)} of {len(KINDS)}")]
        self.status.show("Gallery", "" if left else "complete", facts)
        self.wall.show(self.found)
        kind = KINDS[self.wall.chosen]
        if kind.key in self.found:
            self.note.show(kind.name, kind.deed, Paragraph(f"“{kind.excuse}”", "gold"))
        else:
            self.note.show("Not found yet", Paragraph(HOW_TO_FIND, "dim"))
        self.controls.show(
            self.control("left", "Previous"),
            self.control("right", "Next"),
            self.control("up", "Up"),
            self.control("down", "Down"),
            self.control("colon", "Tools"),
        )
