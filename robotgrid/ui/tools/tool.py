"""What a tool may do, and what it is given to do it with."""

from typing import NamedTuple

from textual.widget import Widget

from robotgrid.art.scene import Scene
from robotgrid.ui.bench import Bench
from robotgrid.ui.desk import Desk
from robotgrid.ui.keys import Key
from robotgrid.ui.session import Session
from robotgrid.ui.widgets.bars import Ruling
from robotgrid.ui.widgets.note import Note, Paragraph
from robotgrid.worlds.level import Level


class Drawer(Note):
    """Where any tool can put a few paragraphs."""

    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.bench, self.holds = bench, ""

    def open(self, name: str, title: str, *paragraphs: Paragraph | str, aside: str = "") -> None:
        self.bench.drawer = self.holds = name
        self.show(title, *paragraphs, aside=aside)
        self.bench.transport.host.sync()

    def fail(self, title: str, error: str, advice: str) -> None:
        self.open("error", title, Paragraph(error, "bad"), Paragraph(advice, "dim"))


class Kit(NamedTuple):
    desk: Desk
    bench: Bench
    drawer: Drawer


class Tool:
    side: Widget | None = None  # while displayed, it stands in place of the Q-table
    bottom: Widget | None = None  # and this, in place of the curves

    def __init__(self, kit: Kit) -> None:
        self.desk, self.bench, self.drawer = kit
        self.transport = self.bench.transport

    @property
    def session(self) -> Session:
        return self.bench.session

    def own_keys(self) -> list[Key]:
        return []

    def begin(self) -> None:
        """The first frame is on screen."""

    def show(self, scene: Scene) -> None:
        """A frame is being drawn."""

    def story(self, scene: Scene) -> Ruling | None:
        """Something to say under the board."""
        return None

    def pick(self, place: int, is_dragged: bool) -> bool:
        """A cell was clicked. Return whether the click is used up."""
        return False

    def close(self) -> bool:
        """Escape was pressed. Return whether there was anything to close."""
        return False

    def level_reloaded(self, level: Level) -> None:
        """Some level's file was edited."""
