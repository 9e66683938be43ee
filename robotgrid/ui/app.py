"""The Textual app: it opens the first screen, and sees to input, themes, toasts and quitting."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import partial

from rich.console import RenderableType
from rich.segment import Segment
from rich.style import Style
from textual import constants, events
from textual.app import App
from textual.binding import Binding
from textual.color import Color
from textual.command import CommandPalette
from textual.driver import Driver
from textual.errors import NoWidget
from textual.filter import LineFilter
from textual.notifications import SeverityLevel
from textual.screen import Screen
from textual.scrollbar import ScrollBar
from textual.widget import Widget
from textual.widgets import Input

from robotgrid.errors import InputError
from robotgrid.levels.level import Level
from robotgrid.stop_signals import status_after
from robotgrid.training.run import Run
from robotgrid.ui.app_context import AppContext, run_or_notify
from robotgrid.ui.autosaver import AUTOSAVE_SECONDS
from robotgrid.ui.click_filter import ClickFilter
from robotgrid.ui.colour_palette import DARK, LIGHT
from robotgrid.ui.level_file_watcher import FileWatcher
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.screens.run_base import RunScreen
from robotgrid.ui.screens.watch import watch_screen
from robotgrid.ui.toasts import Toast, merged
from robotgrid.ui.widgets.panel import Panel

Opening = Callable[[AppContext], object]  # opens some other screen over the watch screen
PATIENCE = 3  # seconds that a user's code may keep the screen waiting
CRASHED = 1  # the exit status
FILE_CHECK_SECONDS = 1  # between looks at whether the level's file was edited
THREAD_SWITCH_SECONDS = 0.001  # a background thread must hand back the interpreter quickly


class AddMissingStyle(LineFilter):
    """Under NO_COLOR, Textual crashes on a segment with no style, and the plot draws those."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [item if item.style else item._replace(style=Style.null()) for item in segments]


ADD_MISSING_STYLE = AddMissingStyle()


class RobotGridApp(App[None]):
    CSS_PATH = "robotgrid.tcss"
    TITLE = "robotgrid"
    ALLOW_SELECT = False  # a drag paints or points, and a Note does its own selecting
    ENABLE_COMMAND_PALETTE = False  # each screen opens the palette itself, as its tools menu
    BINDINGS = [Binding("ctrl+c", "quit", priority=True)]

    def __init__(self, run: Run, paused: bool = False, opening: Opening | None = None) -> None:
        """`opening` opens some other screen over the watch screen, before the first frame."""
        super().__init__()
        self.clicks = ClickFilter()
        self._waiting_toasts: list[Toast] = []
        self._has_panicked = False
        self._stop_signal: int | None = None
        self._choose_theme()
        run.world.need_table()
        self.app_context = AppContext(self, run, paused)
        self.opening = opening
        self.home = watch_screen(self.app_context)
        self._file_watcher = FileWatcher(self._watched_level)

    def _choose_theme(self) -> None:
        """Dark, unless the user has asked Textual for a light theme."""
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        if "TEXTUAL_THEME" in os.environ and not self.current_theme.dark:
            self.theme = LIGHT.name
        else:  # plain assignment would have the stylesheet parsed twice before the first frame
            self.set_reactive(App.theme, DARK.name)
            self.stylesheet.set_variables(self.get_css_variables())

    def get_default_screen(self) -> Screen[None]:
        return self.home

    def get_driver_class(self) -> type[Driver]:
        if sys.platform != "win32" and constants.DRIVER is None:
            from robotgrid.ui.terminal_driver import TerminalDriver

            return TerminalDriver
        return super().get_driver_class()

    def get_line_filters(self) -> Sequence[LineFilter]:
        filters = super().get_line_filters()
        return [ADD_MISSING_STYLE, *filters] if self.no_color else filters

    def on_mount(self) -> None:
        if not self.is_headless:
            sys.setswitchinterval(THREAD_SWITCH_SECONDS)
        if self._stop_signal:  # it came while the app was starting
            self.stop_for_signal(self._stop_signal)
        Run.patience = PATIENCE
        if self.opening:
            run_or_notify(self, partial(self.opening, self.app_context))
        self.set_interval(FILE_CHECK_SECONDS, self._reload_if_edited)
        self.set_interval(AUTOSAVE_SECONDS, self.app_context.autosaver.autosave_in_background)

    def on_unmount(self) -> None:
        Run.patience = None

    def stop_for_signal(self, number: int) -> None:
        """Safe to call from a signal handler, whether or not the app is running."""
        self._stop_signal = number
        if self._loop is not None and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self.exit, None, status_after(number))

    def panic(self, *renderables: RenderableType) -> None:
        self._has_panicked = True
        super().panic(*renderables)

    @property
    def exit_status(self) -> int:
        """Textual's `return_code` is 0 after a panic, and after a crash that a quit follows."""
        if self._has_panicked or self._exception is not None:
            return CRASHED
        return self.return_code or 0

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        """Show a toast in place of the last one. It is always plain text, whatever `markup` is."""
        text = f"{title}: {message}" if title else message
        seconds = timeout or self.NOTIFICATION_TIMEOUT
        self._waiting_toasts.append(Toast(text, severity, seconds))
        self.call_later(self._show_toast)

    def _show_toast(self) -> None:
        """Show, as one toast, all the messages that have come since the last was shown."""
        if self._waiting_toasts:
            toast = merged(self._waiting_toasts)
            self._waiting_toasts = []
            self.clear_notifications()
            super().notify(toast.text, severity=toast.severity, timeout=toast.seconds, markup=False)

    async def on_event(self, event: events.Event) -> None:
        """All input passes through here before any screen or widget sees it.

        A key passes twice: on its way to the focused widget, and again if that had no use for it.
        Textual then looks for a binding on whichever screen is on top by that time. So a key that
        was typed ahead reaches the screen that the key before it opened.
        """
        if isinstance(event, events.Key) and isinstance(self.screen, BaseScreen):
            self.screen.bind_keys()
        is_new_input = isinstance(event, events.InputEvent) and not event.is_forwarded
        if is_new_input and not self._passes_click_filter(event):
            return
        await super().on_event(event)

    def on_key(self, event: events.Key) -> None:
        """Type a letter that was sent to one screen into the text box that has opened since.

        Sending the key again would not do, as the keys after it could then overtake it.
        """
        box = self.focused
        if isinstance(box, Input) and event.is_printable and event.character:
            box.replace(event.character, *box.selection)
            event.prevent_default()

    def _passes_click_filter(self, event: events.Event) -> bool:
        """Tell the click filter of this input, and return whether the screen should get it."""
        if isinstance(event, events.MouseDown):
            return self.clicks.admits_press(event, self._stepper_under(event))
        if isinstance(event, events.MouseMove):
            return self.clicks.admits_move(event)
        if not isinstance(event, events.MouseUp):
            self.clicks.forget()
        elif not self.clicks.completes_click(event):
            self._mouse_down_widget = None  # or Textual would send that widget a Click
        return True

    def _stepper_under(self, event: events.MouseDown) -> Widget | None:
        """The widget under the pointer, if each quick click on that spot should count."""
        try:
            widget, region = self.get_widget_at(*event.screen_offset)
        except NoWidget:
            return None
        if isinstance(widget, Panel) and widget.is_stepper_at(event.screen_offset - region.offset):
            return widget
        return widget if isinstance(widget, ScrollBar) else None

    async def action_quit(self) -> None:
        """Unsaved work is asked about first. A second ctrl+c, over that question, quits."""
        if isinstance(self.screen, CommandPalette):
            await self.pop_screen()
        if isinstance(self.screen, BaseScreen):
            self.screen.confirm(self.exit)
        else:
            self.exit()

    def _watched_level(self) -> Level:
        """The level of the open lesson, or else that of the watch screen."""
        run_screens = [screen for screen in self.screen_stack if isinstance(screen, RunScreen)]
        topmost = run_screens[-1] if run_screens else self.home
        return topmost.run_controller.session.level

    async def _reload_if_edited(self) -> None:
        try:
            level = await self._file_watcher.reloaded()
            if level is None:
                return
            for screen in self.screen_stack:
                if isinstance(screen, BaseScreen):
                    screen.level_reloaded(level)
        except InputError as error:
            self._report_broken_file(error)

    def _report_broken_file(self, error: InputError) -> None:
        if self.home.is_active:
            advice = "The level as it was keeps running until the file is mended."
            self.home.message_panel.fail("The edited file is broken", str(error), advice)
        else:
            self.home.show_error(error)
