"""The tools menu: Textual's command palette, listing every key of the screen underneath."""

from contextlib import suppress
from functools import partial
from typing import Protocol, cast

from textual.command import CommandPalette, DiscoveryHit, Hit, Hits, Provider
from textual.content import Content
from textual.message import Message
from textual.widgets import Input, OptionList
from textual.worker import WorkerCancelled

from robotgrid.ui.key_bindings import Key

# The palette puts higher scores first, and leaves equal ones in the order of the screen's keys.
STARTS_THE_TITLE = 1.0
FOUND_ELSEWHERE = 0.5


class ScreenWithKeys(Protocol):
    def listed_keys(self) -> list[Key]: ...
    def run_key(self, key: Key) -> bool: ...


def _row(key: Key) -> Content:
    """One line for each command. The palette's own `help` would take a second line."""
    return Content.assemble((f"{key.sign:6} ", "bold"), f"{key.title:20}", (key.tip, "dim"))


class KeyCommands(Provider):
    """Offers the palette a command for each key that has a title."""

    @property
    def _owner(self) -> ScreenWithKeys:
        return cast(ScreenWithKeys, self.screen)

    async def discover(self) -> Hits:
        """What is listed before anything has been typed."""
        for key in self._owner.listed_keys():
            yield DiscoveryHit(_row(key), partial(self._owner.run_key, key))

    async def search(self, query: str) -> Hits:
        """Look for the very words. Textual's fuzzy search finds a short word in most tips."""
        words = query.lower()
        for key in self._owner.listed_keys():
            if words in f"{key.title} {key.tip}".lower():
                starts_the_title = key.title.lower().startswith(words)
                score = STARTS_THE_TITLE if starts_the_title else FOUND_ELSEWHERE
                yield Hit(score, _row(key), partial(self._owner.run_key, key))


class ToolsMenu(CommandPalette):
    """The palette, drawn like our other dialogs, and made safe for a quick typist.

    Textual calls these handlers first, and then the palette's own.
    """

    # Unlike robotgrid.tcss, this is not parsed until the menu is first opened.
    CSS = """
    ToolsMenu { align: center middle; }
    ToolsMenu > #--container {
        display: block;
        visibility: visible;
        width: 88;
        max-width: 100%;
        min-width: 16;
        height: 42;
        max-height: 100%;
        margin: 0;
        background: $surface;
        border: round $primary;
        border-title-style: bold;
        border-subtitle-color: $text-muted;
    }
    ToolsMenu #--input { height: 1; border: none; }
    ToolsMenu SearchIcon, ToolsMenu LoadingIndicator { display: none; }
    ToolsMenu CommandInput { height: 1; margin: 0 1; padding: 0; border: none; background: $panel; }
    ToolsMenu #--results { overlay: none; height: 1fr; }
    ToolsMenu CommandList { height: 1fr; max-height: 100%; border: none; scrollbar-size: 1 1; }
    ToolsMenu CommandList > .option-list--option { text-style: none; }
    """

    def __init__(self) -> None:
        super().__init__([KeyCommands], placeholder="Type to search")

    def on_mount(self) -> None:
        box = self.query_one("#--container")
        box.border_title = "Tools"
        box.border_subtitle = "each also has its key · esc closes"

    async def on_input_submitted(self, event: Input.Submitted) -> None:
        """The palette searches in a worker. Wait for it, or enter would pick from the old list."""
        for worker in list(self.workers):
            if worker.node is self:
                with suppress(WorkerCancelled):
                    await worker.wait()
        self._drop_if_closed(event)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self._drop_if_closed(event)

    def _drop_if_closed(self, event: Message) -> None:
        """A second, quick enter would run the command again, and close the screen underneath."""
        if not self.is_active:
            event.prevent_default()
