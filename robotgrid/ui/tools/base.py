"""The base of every tool. A tool is one feature of a RunScreen, with its keys and its panels."""

from typing import NamedTuple

from textual.widget import Widget

from robotgrid.levels.level import Level
from robotgrid.render.scene import Scene
from robotgrid.ui.app_context import AppContext
from robotgrid.ui.key_bindings import Key
from robotgrid.ui.run_controller import RunController
from robotgrid.ui.run_session import RunSession
from robotgrid.ui.widgets.screen_bars import VerdictText
from robotgrid.ui.widgets.text_panel import Note, Paragraph


class ToolMessagePanel(Note):
    """Where any tool can put a few paragraphs, in place of the curves."""

    def __init__(self, run_controller: RunController) -> None:
        super().__init__()
        self.run_controller = run_controller
        self.message_name = ""  # of what it holds

    def open(self, name: str, title: str, *paragraphs: Paragraph | str, aside: str = "") -> None:
        """Show a message. It stays for as long as the controller's `message_panel` is `name`."""
        self.run_controller.message_panel = name
        self.message_name = name
        self.show(title, *paragraphs, aside=aside)
        self.run_controller.playback.host.sync()

    def fail(self, title: str, error: str, advice: str) -> None:
        self.open("error", title, Paragraph(error, "bad"), Paragraph(advice, "dim"))


class ToolContext(NamedTuple):
    app_context: AppContext
    run_controller: RunController
    message_panel: ToolMessagePanel


class Tool:
    """The screen calls these methods on each of its tools. A tool overrides those it needs."""

    side: Widget | None = None  # while displayed, it stands in place of the Q-table
    bottom: Widget | None = None  # and this, in place of the curves

    def __init__(self, tool_context: ToolContext) -> None:
        self.app_context = tool_context.app_context
        self.run_controller = tool_context.run_controller
        self.message_panel = tool_context.message_panel
        self.playback = self.run_controller.playback

    @property
    def session(self) -> RunSession:
        return self.run_controller.session

    def own_keys(self) -> list[Key]:
        return []

    def begin(self) -> None:
        """The first frame is on screen."""

    def show(self, scene: Scene) -> None:
        """A frame is being drawn. Fill in this tool's panels."""

    def story(self, scene: Scene) -> VerdictText | None:
        """Words to show under the board, if it has any. The first tool that has some is shown."""
        return None

    def pick(self, place: int, is_dragged: bool) -> bool:
        """A cell was clicked. Return whether the click is used up."""
        return False

    def close(self) -> bool:
        """Escape was pressed. Return whether there was anything to close."""
        return False

    def level_reloaded(self, level: Level) -> None:
        """Some level's file was edited."""
