"""The app: it holds the desk, hands keys to the screen, and sees to themes, signals and files."""

import asyncio
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.app import App
from textual.binding import Binding
from textual.color import Color
from textual.filter import LineFilter
from textual.screen import Screen

from robotgrid.errors import InputError
from robotgrid.learning.run import Run
from robotgrid.signals import stop_signals
from robotgrid.ui.desk import Desk
from robotgrid.ui.dialogs.asking import ToolsMenu
from robotgrid.ui.keeper import EVERY
from robotgrid.ui.palette import DARK, LIGHT
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.screens.run import RunScreen
from robotgrid.ui.screens.watch import watch_screen
from robotgrid.ui.services import FileWatcher

Opening = Callable[[Desk], object]
PATIENCE = 3  # seconds that a user's code may keep the screen waiting


class Styled(LineFilter):
    """Under NO_COLOR, Textual crashes on a segment with no style, and the plot draws those."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [item if item.style else item._replace(style=Style.null()) for item in segments]


STYLED = Styled()


class RobotGridApp(App[None]):
    CSS_PATH = "robotgrid.tcss"
    TITLE = "robotgrid"
    ALLOW_SELECT = False  # a drag paints or points; it does not select text
    ENABLE_COMMAND_PALETTE = False  # the tools menu does its job
    BINDINGS = [Binding("ctrl+c", "quit", priority=True)]

    def __init__(self, run: Run, paused: bool = False, opening: Opening | None = None) -> None:
        """`opening` opens some other screen over the watch screen, before the first frame."""
        super().__init__()
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        if "TEXTUAL_THEME" in os.environ and not self.current_theme.dark:
            self.theme = LIGHT.name
        else:  # plain assignment would have the stylesheet parsed twice before the first frame
            self.set_reactive(App.theme, DARK.name)
            self.stylesheet.set_variables(self.get_css_variables())
        run.world.need_table()
        self.desk, self.opening = Desk(self, run, paused), opening
        self.home = watch_screen(self.desk)
        self.files = FileWatcher(lambda: self._run_screen.bench.session.level)

    def get_default_screen(self) -> Screen[None]:
        return self.home

    def get_line_filters(self) -> Sequence[LineFilter]:
        filters = super().get_line_filters()
        return [STYLED, *filters] if self.no_color else filters

    def on_mount(self) -> None:
        if not self.is_headless:
            sys.setswitchinterval(0.001)  # a background thread must hand back the lock quickly
            loop = asyncio.get_running_loop()
            for number in stop_signals():
                with suppress(NotImplementedError):  # Windows has no such handlers
                    loop.add_signal_handler(number, self.exit, None, 128 + number)
        Run.patience = PATIENCE
        if self.opening:
            self.opening(self.desk)
        self.set_interval(1, self._reload_if_edited)
        self.set_interval(EVERY, self.desk.keeper.keep_meanwhile)

    def on_unmount(self) -> None:
        Run.patience = None

    def on_key(self, event: events.Key) -> None:
        """Here, a key typed ahead reaches the screen that the key before it opened."""
        if isinstance(self.screen, BaseScreen) and self.screen.press(event.key):
            event.prevent_default()

    async def action_quit(self) -> None:
        """Unsaved work is asked about first. A second ctrl+c, over that question, quits."""
        if isinstance(self.screen, ToolsMenu):
            await self.pop_screen()
        getattr(self.screen, "confirm", lambda leave: leave())(self.exit)

    @property
    def _run_screen(self) -> RunScreen:
        """The open lesson, or else the watch screen."""
        return next((s for s in self.screen_stack[::-1] if isinstance(s, RunScreen)), self.home)

    async def _reload_if_edited(self) -> None:
        try:
            if level := await self.files.reloaded():
                for screen in self.screen_stack:
                    if isinstance(screen, BaseScreen):
                        screen.level_reloaded(level)
        except InputError as error:
            if self.home.is_active:
                advice = "The level as it was keeps running until the file is mended."
                self.home.drawer.fail("The edited file is broken", str(error), advice)
            else:
                self.home.complain(error)
