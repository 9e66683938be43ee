"""The level editor: text on the left, and on the right a live preview to paint on.

The text is the only copy of the level. Painting a cell changes the text, and every change to the
text is parsed again for the preview and kept as a draft, in case the app closes.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import TextArea

from robotgrid.atomic_files import typed_path, unused_name
from robotgrid.errors import InputError
from robotgrid.formatting import UNPRINTABLE, printable
from robotgrid.levels.catalogue import SUFFIXES, is_shipped
from robotgrid.levels.level import Level, parse_level
from robotgrid.levels.loading import load_level
from robotgrid.levels.map_painting import as_job, paint_cell
from robotgrid.levels.parsing.source_lines import read_text, with_plain_newlines
from robotgrid.levels.tile_kinds import TileKind
from robotgrid.storage.level_drafts import Draft
from robotgrid.ui.app_context import AppContext
from robotgrid.ui.background_work import in_background
from robotgrid.ui.dialogs.prompts_and_menus import Menu, Prompt
from robotgrid.ui.key_bindings import Key
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.widgets.board import Picked
from robotgrid.ui.widgets.level_preview import Preview
from robotgrid.ui.widgets.screen_bars import Control, ControlBar

BRUSHES = [kind for kind in TileKind if kind.spec.symbols]
JOB_BRUSHES = [
    TileKind.FLOOR,
    TileKind.START,
    TileKind.GOAL,
    TileKind.MINE,
    TileKind.WALL,
    TileKind.PARCEL,
    TileKind.FLOWER,
]
REPLACEMENT_CHARACTER = "\ufffd"

# The preview waits for a pause in the typing, and longer for a long text, which is slow to parse.
SHORTEST_PAUSE = 0.03  # seconds
LONGEST_PAUSE = 0.5
CHARACTERS_PER_SECOND_OF_PAUSE = 200_000


def enter(app_context: AppContext, draft: Draft | None = None) -> BaseScreen:
    """With no draft, edit the level that is being watched."""
    if draft is None:
        level = app_context.home.session.level
        if level.path:
            draft = Draft(level.path, read_text(level.path), level.path.stem)
        else:
            draft = Draft(None, level.text, level.file_stem)
    return EditorScreen(app_context, draft)


def _safe_to_show(text: str) -> str:
    """A file's text, with nothing left in it that a terminal could take for a command."""
    lines = with_plain_newlines(text).split("\n")
    return "\n".join(UNPRINTABLE.sub(REPLACEMENT_CHARACTER, line) for line in lines)


class EditorScreen(BaseScreen):
    HELP_INTRODUCTION = (
        "On the left is the level's text: settings, and then a map or a table. On the right is "
        "what it makes, with its best route or a job's par. Change either, and the other follows. "
        "Pick a brush below, and click or drag on the picture to paint. Nothing is written until "
        "you save."
    )

    AUTO_FOCUS = "TextArea"

    def __init__(self, app_context: AppContext, draft: Draft) -> None:
        super().__init__(app_context)
        self.brush_bar = ControlBar()
        self.draft = draft
        self.level: Level | None = None  # from the last text that made sense
        self.brush = TileKind.WALL
        self.saved_text = _safe_to_show(draft.saved_text)
        self._has_warned_of_autosave = False

    def compose(self) -> ComposeResult:
        yield self.status
        with Horizontal(id="top"):
            text = self.saved_text if self.draft.unsaved_text is None else self.draft.unsaved_text
            yield TextArea(text, soft_wrap=False, show_line_numbers=True, compact=True)
            yield Preview()
        yield self.brush_bar
        yield self.controls

    def own_keys(self) -> list[Key]:
        return [
            Key("ctrl+s", self.save, "Save", "Save the level"),
            Key("ctrl+o", self.save_as, "Save as", "Save a copy under another name"),
            Key("ctrl+r", self._save_and_run, "Run", "Save, and open this level"),
            Key(
                "f4",
                self._make_job,
                "Make it a job",
                "Add a tray, and parcels and flowers to paint",
            ),
            Key("ctrl+b", self._next_brush, "Brush", "Choose what a click or a drag paints"),
        ]

    @property
    def level_name(self) -> str:
        return printable(self.draft.name)

    @property
    def text(self) -> str:
        return self.query_one(TextArea).text

    @property
    def is_unsaved(self) -> bool:
        return self.text != self.saved_text

    def on_mount(self) -> None:
        self.on_text_area_changed()

    def on_unmount(self) -> None:
        with suppress(InputError):
            self.draft.keep(self.draft.unsaved_text)

    def paint(self) -> None:
        name = printable(self.draft.path.name) if self.draft.path else self.level_name
        self.status.show(f"Editing {name}", "unsaved" if self.is_unsaved else "")
        self.brush_bar.show(*(self._brush_control(kind) for kind in self._brushes))
        self.controls.show(
            self.control("ctrl+s", "Save"),
            self.control("ctrl+o", "Save as"),
            self.control("ctrl+r", "Run"),
            self.control("ctrl+b", "Brush"),
            self.control("f4", "Job"),
            self.control("f2", "Tools"),
        )

    # Following the text

    def on_text_area_changed(self) -> None:
        self.paint()
        self.draft.unsaved_text = self.text if self.is_unsaved else None
        self.start(self._keep_and_preview(self.text), "preview")

    async def _keep_and_preview(self, text: str) -> None:
        """Each key press starts this task afresh, so it gets past its pause only between keys."""
        pause = SHORTEST_PAUSE + len(text) / CHARACTERS_PER_SECOND_OF_PAUSE
        await asyncio.sleep(min(pause, LONGEST_PAUSE))
        self._keep_draft()
        try:
            self.level = await in_background(parse_level, text, self.level_name)
        except InputError as error:
            self.query_one(Preview).fail(str(error), keep_map=True)
        else:
            self.paint()
            await self.query_one(Preview).show(self.level, with_route=True)

    def _keep_draft(self) -> None:
        """A failure is said once. Each later edit tries again, and leaving asks about changes."""
        try:
            self.draft.keep(self.draft.unsaved_text)
        except InputError as error:
            if not self._has_warned_of_autosave:
                self.app_context.warn(f"Autosave failed: {error}. ctrl+s saves the level.")
            self._has_warned_of_autosave = True
        else:
            self._has_warned_of_autosave = False

    # Painting the map

    @property
    def _brushes(self) -> list[TileKind]:
        return JOB_BRUSHES if self.level and self.level.settings.tray else BRUSHES

    def _brush_control(self, kind: TileKind) -> Control:
        choose = partial(self._choose_brush, kind)
        return Control(kind.spec.glyph, kind.name.lower(), choose, is_on=kind is self.brush)

    def _choose_brush(self, kind: TileKind) -> None:
        self.brush = kind

    def _next_brush(self) -> None:
        brushes = self._brushes
        if self.brush in brushes:
            self.brush = brushes[(brushes.index(self.brush) + 1) % len(brushes)]
        else:
            self.brush = brushes[0]

    async def on_picked(self, event: Picked) -> None:
        """Paint a cell. Clicks are handled one at a time, each on the text that the last left."""
        if not (self.level and self.level.grid):
            return
        before = self.text
        with suppress(InputError):  # in a drag, the preview has not caught up with the text
            self.level = await in_background(parse_level, before, self.level_name)
        if not self.level.grid or event.place >= self.level.places:
            return
        try:
            after = await in_background(paint_cell, before, self.level, event.place, self.brush)
        except InputError as error:
            self.show_error(error)
            return
        has_typed_meanwhile = self.text != before
        if after != before and not has_typed_meanwhile:
            self._replace_changed_text(after)

    def _replace_changed_text(self, text: str) -> None:
        """Where only one line differs, replace only that line, which disturbs the least."""
        old_lines = self.text.split("\n")
        new_lines = text.split("\n")
        if len(old_lines) == len(new_lines):
            changed_rows = [row for row, line in enumerate(new_lines) if line != old_lines[row]]
            if len(changed_rows) == 1:
                row = changed_rows[0]
                line_end = (row, len(old_lines[row]))
                self.query_one(TextArea).replace(new_lines[row], (row, 0), line_end)
                return
        self._replace_all_text(text)

    def _replace_all_text(self, text: str) -> None:
        """Unlike setting the text, this is an edit that ctrl+z can undo."""
        area = self.query_one(TextArea)
        area.replace(text, (0, 0), area.document.end)

    def _make_job(self) -> None:
        from robotgrid.game.jobs.job import HIGHEST_GAMMA, MOST_LIGHTNING, Job

        level = parse_level(self.text, self.level_name)
        text, changes = as_job(self.text, level, MOST_LIGHTNING, HIGHEST_GAMMA)
        Job.of(parse_level(text, self.level_name))  # refuses, before any edit, what cannot be a job
        self._replace_all_text(text)
        self.brush = TileKind.PARCEL
        if changes:
            self.notify(" ".join([*changes, "ctrl+z undoes it."]), timeout=8, markup=False)

    # Saving, running and leaving

    def save(self, then: Callable[[], object] = lambda: None) -> None:
        """Save over the level's own file, or else ask for a name. `then` follows only a success."""
        path = self.draft.path
        if path is None or is_shipped(path):
            self.save_as(then)
            return
        try:
            self._write_file(path, then)
        except InputError as error:
            self.save_as(then, hint=str(error))

    def save_as(
        self, then: Callable[[], object] = lambda: None, hint: str = "A name for your own copy."
    ) -> None:
        def write(typed_name: str) -> None:
            self._write_file(typed_path(typed_name, *SUFFIXES), then)

        suggestion = printable(str(unused_name(f"my-{self.level_name}", ".txt")))
        self.app.push_screen(Prompt("Save as", hint, suggestion, write))

    def _write_file(self, path: Path, then: Callable[[], object]) -> None:
        self.draft.save(self.text, path)
        self.saved_text = self.text
        self.paint()
        self.app.call_later(self.attempt, then)

    def _save_and_run(self) -> None:
        def run() -> None:
            self.start(self._open_saved_level(), "run")

        if self.is_unsaved or not self.draft.path:
            self.save(then=run)
        else:
            run()

    async def _open_saved_level(self) -> None:
        assert self.draft.path
        level = await in_background(load_level, self.draft.path)
        self.app.call_later(self.app_context.open_level, level)

    def confirm(self, leave: Callable[[], object]) -> None:
        """With unsaved changes, ask what to do with them before leaving."""
        if not self.is_unsaved:
            leave()
            return

        def discard() -> None:
            self.workers.cancel_node(self)  # or a waiting preview would keep the draft again
            self.draft.keep(None)
            leave()

        choices: dict[str, Callable[[], object]] = {
            "Keep editing": lambda: None,
            "Save, and leave": partial(self.save, then=leave),
            "Leave without saving": discard,
        }
        self.app.push_screen(Menu("This level has unsaved changes", choices))
