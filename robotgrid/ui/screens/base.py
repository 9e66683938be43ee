"""What every full screen has: its keys, a status bar, one row of controls, and its tasks."""

import weakref
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

from textual.actions import SkipAction
from textual.binding import BindingsMap
from textual.css.query import NoMatches
from textual.screen import Screen
from textual.worker import Worker

from robotgrid.errors import USER_ERRORS, InputError, as_input_error
from robotgrid.levels.level import Level
from robotgrid.training.run import Run
from robotgrid.ui.app_context import ERROR_SECONDS, AppContext
from robotgrid.ui.colour_palette import DARK, LIGHT
from robotgrid.ui.key_bindings import PASS, STEPPING_KEYS, Key, bindings_for, sign_of
from robotgrid.ui.widgets.panel import Pressed
from robotgrid.ui.widgets.screen_bars import Control, ControlBar, StatusBar

NOTICE_SECONDS = 4


class BaseScreen(Screen[None]):
    """A screen lists its keys in `own_keys`, and fills its panels in `paint`.

    Every key and click goes through `attempt`, which shows any refusal and then repaints. So an
    action has only to change the screen's data, or to raise InputError.
    """

    HELP_INTRODUCTION = ""  # how the help begins: a few plain sentences about this screen
    HELP_SHOWS_TILES = True  # their pictures, which push the keys on to the help's second page
    AUTO_FOCUS = ""
    # From each of these sizes up, Textual gives the screen a class that the stylesheet can use.
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide"), (170, "-huge")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (34, "-tall")]

    def __init__(self, app_context: AppContext, is_home: bool = False) -> None:
        super().__init__()
        self.app_context = app_context
        self.is_home = is_home
        self.status = StatusBar(has_back=not is_home)
        self.controls = ControlBar()
        self._inherited_bindings = self._bindings  # Textual's own, such as tab to move the focus
        self._bound_keys: list[Key] = []

    # Keys and clicks

    def own_keys(self) -> list[Key]:
        """This screen's keys. Of two with one name, the second runs if the first returns PASS."""
        return []

    def all_keys(self) -> list[Key]:
        """This screen's keys, and then those that every screen has."""
        keys = list(self.own_keys())
        if not self.is_home:
            keys.append(Key("escape", self.leave, "Back", "Close this screen"))
        return [
            *keys,
            Key("X,ctrl+x", self._export, "Export", "The screen as SVG, the robot as GIF, or CSV"),
            Key("T,ctrl+t", self._switch_theme, "Light or dark", "Switch the theme"),
            Key("colon,ctrl+p,f2", self._open_tools_menu),
            Key("question_mark,f1", self._open_help, "Help", "What you are seeing, and every key"),
            Key("q", lambda: self.confirm(self.app.exit), "Quit", "Leave robotgrid"),
        ]

    def listed_keys(self) -> list[Key]:
        """The keys for the help and the tools menu: one for each title."""
        by_title = {key.title: key for key in self.all_keys() if key.title}
        return list(by_title.values())

    def bind_keys(self) -> None:
        """Give Textual this screen's keys, as they are now, for it to dispatch.

        The app calls this as each key arrives. So a screen's keys may depend on what it shows, and
        they work even before it is first drawn. Textual has no public way to bind a key on a
        screen that already exists, which is why this sets `_bindings`.
        """
        self._bound_keys = self.all_keys()
        ours = BindingsMap(bindings_for(self._bound_keys))
        self._bindings = BindingsMap.merge([ours, self._inherited_bindings])
        # Textual asks the focused widget first, so that has to give up a key that should beat it.
        for key in self._bound_keys:
            if key.beats_focus and self.focused:
                for name in key.each_name:
                    self.focused._bindings.key_to_bindings.pop(name, None)

    def action_run_key(self, index: int) -> None:
        if not self.run_key(self._bound_keys[index]):
            raise SkipAction  # Textual goes on to the next binding for the same key

    def run_key(self, key: Key) -> bool:
        """Return whether the key had anything to do."""
        return self.attempt(key.do) is not PASS

    def click_key(self, name: str) -> None:
        """Do what a key does, for a click on its button.

        Textual's `simulate_key` will not do, as a text box with the focus would take the key.
        """
        for key in self.all_keys():
            if name in key.each_name and self.run_key(key):
                return

    def attempt(self, action: Callable[[], object]) -> object:
        """Do an action, repaint, and return its result. It may refuse by raising InputError."""
        try:
            result = action()
        except USER_ERRORS as error:
            self.show_error(as_input_error(error))
            return None
        if result is not PASS:
            self.sync()
        return result

    def control(self, name: str, label: str, is_on: bool = False) -> Control:
        """Make a button, for the row of controls, that does what the key of this name does."""
        click = partial(self.click_key, name)
        return Control(sign_of(name), label, click, is_on, name in STEPPING_KEYS)

    def on_pressed(self, event: Pressed) -> None:
        if not self.is_active:
            return
        if isinstance(event.what, str):
            self.click_key(event.what)
        else:
            self.attempt(event.what)

    # Drawing, tasks and messages

    def paint(self) -> None:
        """Hand each panel what it should show."""

    @property
    def _is_open(self) -> bool:
        """Has it not been closed? It may still be covered by another screen."""
        return self.app.is_running and self in self.app.screen_stack

    def sync(self) -> None:
        """Bring the screen up to date. This is safe at any time, even after it has closed."""
        if self.is_mounted and self._is_open:
            self.paint()

    def start(
        self, work: Coroutine[Any, Any, object], group: str, then: Callable[[], None] = lambda: None
    ) -> Worker[None]:
        """Run `work` as a task, show any refusal that it raises, and call `then`.

        The task is cancelled, and `then` is not called, if this screen closes or if another task
        is started in the same `group`.
        """

        async def work_and_report() -> None:
            try:
                await work
            except USER_ERRORS as error:
                self.show_error(as_input_error(error))
            except NoMatches:
                if self._is_open:
                    raise
                return  # a closing screen loses its widgets before its tasks are cancelled
            then()

        # A task that is cancelled before it begins would otherwise leave `work` never awaited.
        weakref.finalize(work_and_report, work.close)
        return self.run_worker(work_and_report, group=group, exclusive=True)

    def show_error(self, error: InputError) -> None:
        self.notify(str(error), severity="warning", timeout=ERROR_SECONDS, markup=False)

    def show_notice(self, news: str) -> None:
        """Show this in place of any earlier notice. With no news, only clear that away."""
        self.app.clear_notifications()
        if news:
            self.notify(news, timeout=NOTICE_SECONDS, markup=False)

    def level_reloaded(self, level: Level) -> None:
        """This level's file was edited. A screen that shows it takes up the new one."""

    # Leaving, exporting, and the other keys that every screen has

    def confirm(self, leave: Callable[[], object]) -> None:
        """Call `leave`. A screen with unsaved work overrides this, to ask first."""
        leave()

    def leave(self) -> None:
        if self.is_active:
            self.confirm(self.app_context.back)

    def exported_run(self) -> Run | None:
        """The run whose Q-table and curves the export menu should offer, if there is one."""
        return None

    def filming(self) -> Callable[[], bytes]:
        """Return a function that makes a GIF of this screen's robot.

        That is slow, and runs in another thread, so all that it needs must already be copied.
        """
        raise InputError("There is nothing to record here. Try a run or a job.")

    def _open_tools_menu(self) -> None:
        from robotgrid.ui.dialogs.tools_menu import ToolsMenu

        self.app_context.ask(ToolsMenu())

    def _open_help(self) -> None:
        from robotgrid.ui.dialogs.help import HelpScreen

        keys = self.listed_keys()
        self.app_context.ask(HelpScreen(self.HELP_INTRODUCTION, keys, self.HELP_SHOWS_TILES))

    def _export(self) -> None:
        from robotgrid.ui.dialogs.export_menu import export_menu

        self.app_context.ask(export_menu(self.app, self.exported_run(), self.filming, self.start))

    def _switch_theme(self) -> None:
        other_theme = LIGHT if self.app.current_theme.dark else DARK
        self.app.theme = other_theme.name
