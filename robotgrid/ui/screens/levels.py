"""The screen that lists levels: type to search them, see a preview, and open or edit one."""

from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Input, OptionList

from robotgrid.errors import InputError
from robotgrid.formatting import printable
from robotgrid.levels.catalogue import CONTRACTS, LOOPHOLES, own_files, search, shipped
from robotgrid.levels.generators import generate
from robotgrid.levels.loading import load_level
from robotgrid.levels.parsing.source_lines import read_text
from robotgrid.storage.level_drafts import Draft
from robotgrid.training.run import fresh_seed
from robotgrid.ui.app_context import AppContext
from robotgrid.ui.background_work import in_background
from robotgrid.ui.key_bindings import Key
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.widgets.level_preview import Preview

# A new maze is small enough to be made into a job.
NEW_MAZE_ROWS = 7
NEW_MAZE_COLUMNS = 9


def enter(app_context: AppContext) -> BaseScreen:
    return LevelsScreen(app_context)


class LevelsScreen(BaseScreen):
    HELP_INTRODUCTION = (
        "These are the levels that come with robotgrid, and any of your own in this folder. Type "
        "to search their names and text, or type a path. The picture shows the highlighted one, "
        "without its route. Enter sets a robot learning it, or lets you play it if it is part of "
        "the game. F2 opens it in the editor."
    )
    AUTO_FOCUS = "Input"

    def __init__(self, app_context: AppContext) -> None:
        super().__init__(app_context)
        self.search_box = Input(placeholder="Search, or type a path", compact=True)
        self.level_list = OptionList(compact=True)
        self.level_list.can_focus = False  # so that typing always goes to the search box
        self.preview = Preview()
        # Both give a level's path by the name that the list shows.
        self.all_levels: dict[str, Path] = {}
        self.matching_levels: dict[str, Path] = {}

    def compose(self) -> ComposeResult:
        yield self.status
        with Horizontal(id="top"):
            with Vertical(id="list"):
                yield self.search_box
                yield self.level_list
            yield self.preview
        yield self.controls

    def own_keys(self) -> list[Key]:
        return [
            Key("enter", self._open_highlighted, "Open", "Open the highlighted level"),
            Key(
                "f2,ctrl+e",
                self._edit_highlighted,
                "Edit",
                "Edit the highlighted level",
                beats_focus=True,
            ),
            Key("f4,ctrl+n", self._edit_new_maze, "New", "Edit a freshly generated maze"),
            Key("up", self.level_list.action_cursor_up),
            Key("down", self.level_list.action_cursor_down),
        ]

    def on_mount(self) -> None:
        self.status.show("Levels")
        self.controls.show(
            self.control("enter", "Open"),
            self.control("f2", "Edit"),
            self.control("f4", "New"),
        )
        self._list_levels()

    def on_screen_resume(self) -> None:
        """The editor may have saved a level meanwhile."""
        self._list_levels()

    # The list

    @property
    def highlighted_path(self) -> Path | None:
        index = self.level_list.highlighted
        if index is None:
            return None
        return list(self.matching_levels.values())[index]

    def _list_levels(self) -> None:
        """Look for level files. The highlight stays put, or at first goes to the level in use.

        That level comes first and the user's own files next, so both are in view on any screen.
        """
        own_levels = {str(path): path for path in own_files(Path())}
        levels = own_levels | shipped() | shipped(CONTRACTS) | shipped(LOOPHOLES)
        in_use = {
            name: path for name, path in levels.items() if path == self.app_context.level.path
        }
        self.all_levels = in_use | levels
        path_to_highlight = self.highlighted_path or self.app_context.level.path
        self._show_matches(self.search_box.value)
        paths = list(self.matching_levels.values())
        if path_to_highlight in paths:
            self.level_list.highlighted = paths.index(path_to_highlight)

    def on_input_changed(self, event: Input.Changed) -> None:
        self._show_matches(event.value)

    def _show_matches(self, query: str) -> None:
        self.matching_levels = search(self.all_levels, query)
        self.level_list.set_options(Content(printable(name)) for name in self.matching_levels)
        if self.matching_levels:
            self.level_list.highlighted = 0
        else:
            self.level_list.highlighted = None
            self.workers.cancel_node(self)  # or a preview that is loading would hide the message
            self.preview.fail("No level matches. Your own files are listed from this folder.")

    def on_option_list_option_highlighted(self) -> None:
        path = self.highlighted_path
        if path:
            self.start(self._show_preview(path), "preview")

    async def _show_preview(self, path: Path) -> None:
        try:
            level = await in_background(load_level, path)
            await self.preview.show(level)
        except InputError as error:
            self.preview.fail(str(error))

    # Opening and editing

    def on_option_list_option_selected(self) -> None:
        self._open_highlighted()

    def on_input_submitted(self) -> None:
        self._open_highlighted()

    def _open_highlighted(self) -> None:
        path = self.highlighted_path
        if path:
            self.start(self._load_and_open(path), "open")

    async def _load_and_open(self, path: Path) -> None:
        level = await in_background(load_level, path)
        self.app.call_later(self.app_context.open_level, level)

    def _edit_highlighted(self) -> None:
        path = self.highlighted_path
        if path:
            self.app_context.go("editor", Draft(path, read_text(path), path.stem))

    def _edit_new_maze(self) -> None:
        text = generate("maze", NEW_MAZE_ROWS, NEW_MAZE_COLUMNS, fresh_seed())
        self.app_context.go("editor", Draft(None, text, "maze"))
