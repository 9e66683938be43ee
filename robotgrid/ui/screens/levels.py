"""The level browser: type to search, with a preview of the best route."""

from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Footer, Input, OptionList

from robotgrid.errors import InputError
from robotgrid.text import printable
from robotgrid.ui import keys
from robotgrid.ui.background import in_background
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.widgets.bars import StatusBar
from robotgrid.ui.widgets.preview import Preview
from robotgrid.worlds.catalogue import own_files, search, shipped
from robotgrid.worlds.level import load_level


class LevelsScreen(BaseScreen):
    AUTO_FOCUS = "Input"
    BINDINGS = [
        Binding("enter", "open", "Open", tooltip="Open the highlighted level", priority=True),
        Binding("f2,ctrl+e", "edit", "Edit", tooltip="Edit the highlighted level", priority=True),
        keys.key("f4,ctrl+n", "app.new_level", "New", "Edit a freshly generated maze", show=True),
        keys.BACK,
        Binding("up", "highlight(-1)", show=False),
        Binding("down", "highlight(1)", show=False),
    ]

    def compose(self) -> ComposeResult:
        yield StatusBar()
        with Horizontal(id="top"):
            with Vertical(id="list"):
                yield Input(placeholder="Search, or type a path", compact=True)
                yield OptionList(compact=True)
            yield Preview()
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self.query_one(StatusBar).show("Levels")
        self.query_one(OptionList).can_focus = False
        self.on_screen_resume()

    def on_screen_resume(self) -> None:
        """The editor may have saved a level meanwhile."""
        self.known = shipped() | {str(path): path for path in own_files(Path())}
        before = self.highlighted
        self._filter(self.query_one(Input).value)
        if before in (paths := list(self.found.values())):
            self.query_one(OptionList).highlighted = paths.index(before)

    def on_input_changed(self, event: Input.Changed) -> None:
        self._filter(event.value)

    def _filter(self, query: str) -> None:
        self.found = search(self.known, query)
        options = self.query_one(OptionList)
        options.set_options(Content(printable(name)) for name in self.found)
        options.highlighted = 0 if self.found else None
        if not self.found:
            self.workers.cancel_node(self)
            self.query_one(Preview).fail(
                "No level matches. Your own files are listed from this folder."
            )

    @property
    def highlighted(self) -> Path | None:
        index = self.query_one(OptionList).highlighted
        return None if index is None else list(self.found.values())[index]

    def action_highlight(self, way: int) -> None:
        options = self.query_one(OptionList)
        (options.action_cursor_down if way > 0 else options.action_cursor_up)()

    def on_option_list_option_highlighted(self) -> None:
        if path := self.highlighted:
            self.start(self._preview(path), "preview")

    async def _preview(self, path: Path) -> None:
        try:
            await self.query_one(Preview).show(await in_background(load_level, path))
        except InputError as error:
            self.query_one(Preview).fail(str(error))

    def on_option_list_option_selected(self) -> None:
        self.action_open()

    def action_open(self) -> None:
        async def load(path: Path) -> None:
            self.robotgrid.call_later(
                self.robotgrid.open_level, await in_background(load_level, path)
            )

        if path := self.highlighted:
            self.start(load(path), "open")

    def action_edit(self) -> None:
        if path := self.highlighted:
            self.robotgrid.edit_file(path)
