"""What the app does on every screen: themes, errors, help, the palette, exporting, quitting."""

import asyncio
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from rich.segment import Segment
from rich.style import Style
from textual.app import App, SystemCommand
from textual.binding import Binding
from textual.color import Color
from textual.filter import LineFilter
from textual.screen import ModalScreen, Screen

from robotgrid.errors import REFUSALS, InputError, explained
from robotgrid.signals import stop_signals
from robotgrid.text import printable
from robotgrid.ui.keys import key
from robotgrid.ui.palette import DARK, LIGHT
from robotgrid.ui.screens.base import BaseScreen

if TYPE_CHECKING:
    from robotgrid.game.progress import Progress


class Styled(LineFilter):
    """Under NO_COLOR, Textual crashes on a segment with no style, and the plot draws those."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [item if item.style else item._replace(style=Style.null()) for item in segments]


STYLED = Styled()


class Shell(App[None]):
    CSS_PATH = "robotgrid.tcss"
    TITLE = "robotgrid"
    ALLOW_SELECT = False  # a drag paints or points; it does not select text
    BINDINGS = [
        Binding("ctrl+c", "quit", show=False, priority=True),
        key("X,ctrl+x", "export", "Export", "The screen as SVG, or the Q-table or curves as CSV"),
        key("T,ctrl+t", "switch_theme", "Light or dark", "Switch the theme"),
        key("colon", "find", "Find an action", "Search this screen's actions by name"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        if "TEXTUAL_THEME" in os.environ and not self.current_theme.dark:
            self.theme = LIGHT.name
        else:  # plain assignment would have the stylesheet parsed twice before the first frame
            self.set_reactive(App.theme, DARK.name)
            self.stylesheet.set_variables(self.get_css_variables())
        self._reported_problem = ""

    def on_mount(self) -> None:
        if not self.is_headless:
            sys.setswitchinterval(0.001)  # a background thread must hand back the lock quickly
            for number in stop_signals():
                with suppress(NotImplementedError):  # Windows has no such handlers
                    asyncio.get_running_loop().add_signal_handler(
                        number, self.exit, None, 128 + number
                    )

    def get_line_filters(self) -> Sequence[LineFilter]:
        filters = super().get_line_filters()
        return [STYLED, *filters] if self.no_color else filters

    @cached_property
    def progress(self) -> "Progress":
        from robotgrid.game.progress import Progress

        return Progress()

    def report_progress_problem(self) -> None:
        if self.progress.problem != self._reported_problem:
            self._reported_problem = self.progress.problem
            self.notify(
                printable(self.progress.problem), severity="warning", timeout=12, markup=False
            )

    # Every action may refuse, with a reason, by raising InputError.

    def complain(self, error: InputError) -> None:
        screens = [screen for screen in self.screen_stack if isinstance(screen, BaseScreen)]
        screens[-1].complain(error)

    def attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except REFUSALS as error:
            self.complain(explained(error))

    async def run_action(self, *arguments: Any, **options: Any) -> bool:
        try:
            return await super().run_action(*arguments, **options)
        except REFUSALS as error:
            self.complain(explained(error))
            return True

    # Help and the command palette both list whatever keys the screen has.

    def _keys(self, screen: Screen[Any]) -> list[tuple[str, Binding, Any]]:
        active = screen.active_bindings.values()
        described = [
            item
            for item in active
            if item.binding.tooltip and item.node in (screen, self) and item.binding.key != "ctrl+q"
        ]
        firsts = {item.binding.action: item for item in described[::-1]}  # of an action's keys
        return [
            (self.get_key_display(item.binding), item.binding, item.node)
            for item in described
            if firsts[item.binding.action] is item
        ]

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for name, binding, node in self._keys(screen):
            if binding.action not in ("command_palette", "find"):
                run = partial(self.run_action, binding.action, node)
                yield SystemCommand(binding.description, f"{binding.tooltip} ({name})", run)

    def action_help(self) -> None:
        from robotgrid.ui.screens.help import HelpScreen

        self.push_screen(
            HelpScreen([(name, binding) for name, binding, _ in self._keys(self.screen)])
        )

    def action_find(self) -> None:
        self.action_command_palette()

    def action_switch_theme(self) -> None:
        self.theme = (LIGHT if self.current_theme.dark else DARK).name

    def action_export(self) -> None:
        from robotgrid.ui.exporting import export_menu

        if not isinstance(self.screen, ModalScreen):
            session = getattr(self.screen, "session", None)
            self.push_screen(export_menu(self, session and session.run))

    async def action_quit(self) -> None:
        """Unsaved work is asked about first. A second ctrl+c, over that question, quits."""
        if type(self.screen).__name__ == "CommandPalette":
            await self.pop_screen()
        confirm = getattr(self.screen, "confirm", None)
        if confirm:
            confirm(self.exit)
        else:
            self.exit()
