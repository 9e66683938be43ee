"""The level editor: text on the left, and on the right a live preview to paint on."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import Footer, TextArea

from robotgrid.errors import InputError
from robotgrid.files import typed_path, unused_name
from robotgrid.text import UNPRINTABLE, printable
from robotgrid.ui import keys
from robotgrid.ui.background import in_background
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.screens.dialogs import Menu, Prompt
from robotgrid.ui.widgets import grid_painter as art
from robotgrid.ui.widgets.bars import Control, ControlBar, StatusBar
from robotgrid.ui.widgets.preview import Preview
from robotgrid.ui.widgets.world_panel import Picked
from robotgrid.worlds.catalogue import is_shipped
from robotgrid.worlds.drafts import Draft
from robotgrid.worlds.editing import painted
from robotgrid.worlds.level import Level, load_level, parse_level
from robotgrid.worlds.source import with_plain_newlines
from robotgrid.worlds.tiles import Kind

BRUSHES = {
    Kind.FLOOR: art.UNTRIED,
    Kind.WALL: art.WALL,
    Kind.MINE: art.MINE,
    Kind.LIGHTNING: art.LIGHTNING,
    Kind.CLIFF: art.CLIFF,
    Kind.START: "S",
    Kind.GOAL: art.GOAL,
}


class EditorScreen(BaseScreen):
    AUTO_FOCUS = "TextArea"
    BINDINGS = [
        keys.key("ctrl+s", "save", "Save", "Save the level", show=True),
        keys.key("ctrl+o", "save_as", "Save as", "Save a copy under another name", show=True),
        keys.key("ctrl+r", "run", "Run", "Save, and watch the robot learn this level", show=True),
        keys.key("ctrl+b", "next_brush", "Brush", "Choose what a click on the map paints", True),
        keys.key("f2", "menu", "Menu", "The same actions, as a list", show=True),
        Binding("escape", "leave", "Back", tooltip="Leave the editor", priority=True),
    ]

    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self.draft = draft
        self.level: Level | None = None  # the last text that made sense
        self.brush = Kind.WALL
        lines = with_plain_newlines(draft.saved_text).split("\n")
        self.clean_text = "\n".join(UNPRINTABLE.sub("\ufffd", line) for line in lines)

    def compose(self) -> ComposeResult:
        yield StatusBar()
        with Horizontal(id="top"):
            text = self.clean_text if self.draft.unsaved_text is None else self.draft.unsaved_text
            yield TextArea(text, soft_wrap=False, show_line_numbers=True, compact=True)
            yield Preview()
        yield ControlBar()
        yield Footer(compact=True)

    @property
    def stem(self) -> str:
        return printable(self.draft.name)

    @property
    def text(self) -> str:
        return self.query_one(TextArea).text

    @property
    def is_unsaved(self) -> bool:
        return self.text != self.clean_text

    def on_mount(self) -> None:
        self.on_text_area_changed()

    def _paint(self) -> None:
        name = printable(self.draft.path.name) if self.draft.path else self.stem
        self.query_one(StatusBar).show(f"Editing {name}", "unsaved" * self.is_unsaved)
        self.query_one(ControlBar).show(
            [
                Control(mark, kind.name.lower(), f"brush({kind.value})", kind is self.brush)
                for kind, mark in BRUSHES.items()
            ]
        )

    def on_text_area_changed(self) -> None:
        self._paint()
        self.draft.unsaved_text = self.text if self.is_unsaved else None
        self.start(self._preview(self.text), "preview")

    def on_unmount(self) -> None:
        with suppress(InputError):
            self.draft.keep(self.draft.unsaved_text)

    async def _preview(self, text: str) -> None:
        await asyncio.sleep(min(0.5, 0.03 + len(text) / 200_000))  # wait for a pause in the typing
        with suppress(InputError):  # leaving still asks about unsaved changes
            self.draft.keep(self.draft.unsaved_text)
        try:
            self.level = await in_background(parse_level, text, self.stem)
        except InputError as error:
            self.query_one(Preview).fail(str(error), keep_map=True)
        else:
            await self.query_one(Preview).show(self.level)

    def action_brush(self, kind: int) -> None:
        self.brush = Kind(kind)
        self._paint()

    def action_next_brush(self) -> None:
        kinds = list(BRUSHES)
        self.action_brush(kinds[(kinds.index(self.brush) + 1) % len(kinds)])

    async def on_picked(self, event: Picked) -> None:
        """Clicks are handled one at a time, each on the text that the last one left."""
        if not (self.level and self.level.grid):
            return
        area, before = self.query_one(TextArea), self.text
        try:
            after = await in_background(painted, before, self.level, event.place, self.brush)
        except InputError as error:
            return self.complain(error)
        old, new = before.split("\n"), after.split("\n")
        rows = [row for row, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]]
        if self.text == before and len(old) == len(new) and len(rows) == 1:
            area.replace(new[rows[0]], (rows[0], 0), (rows[0], len(old[rows[0]])))
        elif self.text == before != after:
            area.replace(after, (0, 0), area.document.end)

    def action_save(self, then: Callable[[], object] = lambda: None, ask: bool = False) -> None:
        def save(path: Path) -> None:
            self.draft.save(self.text, path)
            self.clean_text = self.text
            self._paint()
            self.app.call_later(self.robotgrid.attempt, then)

        path, hint = self.draft.path, "A name for your own copy."
        if path and not is_shipped(path) and not ask:
            try:
                return save(path)
            except InputError as error:
                hint = str(error)
        name = printable(str(unused_name(f"my-{self.stem}", ".txt")))
        self.app.push_screen(
            Prompt("Save as", hint, name, lambda text: save(typed_path(text, ".txt")))
        )

    def action_save_as(self) -> None:
        self.action_save(ask=True)

    def action_menu(self) -> None:
        """Some terminals keep the ctrl keys for themselves."""
        choices: dict[str, Callable[[], object]] = {
            "Save": self.action_save,
            "Save as…": self.action_save_as,
            "Save and run": self.action_run,
            "Next brush": self.action_next_brush,
        }
        self.app.push_screen(Menu("Editor", choices))

    def action_run(self) -> None:
        async def load() -> None:
            assert self.draft.path
            self.app.call_later(
                self.robotgrid.open_level, await in_background(load_level, self.draft.path)
            )

        if self.is_unsaved or not self.draft.path:
            self.action_save(then=lambda: self.start(load(), "run"))
        else:
            self.start(load(), "run")

    def confirm(self, leave: Callable[[], object]) -> None:
        if not self.is_unsaved:
            leave()
            return

        def discard() -> None:
            self.workers.cancel_node(self)
            self.draft.keep(None)
            leave()

        choices = {
            "Keep editing": lambda: None,
            "Save, and leave": lambda: self.action_save(then=leave),
            "Leave without saving": discard,
        }
        self.app.push_screen(Menu("This level has unsaved changes", choices))

    def action_leave(self) -> None:
        self.confirm(super().action_leave)
