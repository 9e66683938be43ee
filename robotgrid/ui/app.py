"""The app: which screen is open, and the few things that all screens share.

Screens other than the first are imported when opened, so that the first frame is quick.
"""

import asyncio
import os
import signal
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.app import App, SystemCommand
from textual.binding import Binding
from textual.screen import ModalScreen, Screen

from robotgrid.errors import InputError
from robotgrid.learning.run import Run, fresh_seed
from robotgrid.text import printable
from robotgrid.ui.background import in_background
from robotgrid.ui.keys import key
from robotgrid.ui.palette import DARK, LIGHT
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.screens.watch import WatchScreen
from robotgrid.ui.services import Accelerator, FileWatcher
from robotgrid.ui.session import Session
from robotgrid.worlds.level import Level

if TYPE_CHECKING:
    from robotgrid.deep.contest import Contest
    from robotgrid.game.lessons import Lesson
    from robotgrid.game.progress import Progress

Opening = Callable[["RobotGridApp"], object]


class RobotGridApp(App[None]):
    CSS_PATH = "robotgrid.tcss"
    TITLE = "robotgrid"
    ALLOW_SELECT = False  # a drag paints or points; it does not select text
    BINDINGS = [
        Binding("ctrl+c", "quit", show=False, priority=True),
        key("ctrl+x", "export", "Export", "The screen as SVG, or the Q-table or curves as CSV"),
        key("ctrl+t", "switch_theme", "Light or dark", "Switch the theme"),
    ]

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
        self.home, self.opening = WatchScreen(Session(run), paused), opening
        self.accelerator = Accelerator(self)
        self.files = FileWatcher(lambda: self.home.session.level)
        self._reported_problem = ""

    def get_default_screen(self) -> Screen[None]:
        return self.home

    def on_mount(self) -> None:
        if self.opening:
            self.opening(self)
        self.set_interval(1, self._reload_if_edited)
        if not self.is_headless:
            sys.setswitchinterval(0.001)  # a background thread must hand back the lock quickly
            for number in (signal.SIGTERM, signal.SIGINT):
                with suppress(NotImplementedError):  # Windows has no such handlers
                    asyncio.get_running_loop().add_signal_handler(
                        number, self.exit, None, 128 + number
                    )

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

    def _complain(self, error: InputError) -> None:
        screens = [screen for screen in self.screen_stack if isinstance(screen, BaseScreen)]
        screens[-1].complain(error)

    def attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except InputError as error:
            self._complain(error)

    async def run_action(self, *arguments: Any, **options: Any) -> bool:
        try:
            return await super().run_action(*arguments, **options)
        except InputError as error:
            self._complain(error)
            return True

    # Help and the command palette both list whatever keys the screen has.

    def _keys(self, screen: Screen[Any]) -> list[tuple[str, Binding, Any]]:
        active = screen.active_bindings.values()
        described = [
            item
            for item in active
            if item.binding.tooltip and item.node in (screen, self) and item.binding.key != "ctrl+q"
        ]
        return [(self.get_key_display(item.binding), item.binding, item.node) for item in described]

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for name, binding, node in self._keys(screen):
            if binding.action != "command_palette":
                run = partial(self.run_action, binding.action, node)
                yield SystemCommand(binding.description, f"{binding.tooltip} ({name})", run)

    def action_help(self) -> None:
        from robotgrid.ui.screens.help import HelpScreen

        self.push_screen(
            HelpScreen([(name, binding) for name, binding, _ in self._keys(self.screen)])
        )

    def action_switch_theme(self) -> None:
        self.theme = (LIGHT if self.current_theme.dark else DARK).name

    def action_export(self) -> None:
        from robotgrid.ui.exporting import export_menu

        if not isinstance(self.screen, ModalScreen):
            session = getattr(self.screen, "session", None)
            self.push_screen(export_menu(self, session and session.run))

    async def action_quit(self) -> None:
        """Unsaved work is asked about first. A second ctrl+c, over that question, quits."""
        confirm = getattr(self.screen, "confirm", None)
        confirm(self.exit) if confirm else self.exit()

    # Opening screens

    @property
    def level(self) -> Level:
        return self.home.session.run.tuned_level

    @property
    def seed(self) -> int:
        return self.home.session.run.seed

    def _open(self, screen: BaseScreen) -> None:
        """A screen that is already open, further down, is replaced rather than stacked."""
        while any(type(other) is type(screen) for other in self.screen_stack[1:]):
            self.pop_screen()
        self.push_screen(screen)

    def open_level(self, level: Level) -> None:
        """Go on with whatever the user was doing, watching, playing or racing, on another level."""
        from robotgrid.game.lessons import Lesson

        kinds = {type(screen).__name__ for screen in self.screen_stack}
        while len(self.screen_stack) > 1:
            self.pop_screen()
        self.home.playing = True
        self.attempt(lambda: self.home.load(self.home.session.afresh(level)))
        if level.settings.may_change:
            self.attempt(lambda: self.open_lesson(Lesson.of(level)))
        elif "PlayScreen" in kinds:
            self.action_play()
        elif "RaceScreen" in kinds:
            self.attempt(self.action_race)

    async def _reload_if_edited(self) -> None:
        try:
            level = await self.files.reloaded()
            if level:
                self.home.load(self.home.session.afresh(level))
        except InputError as error:
            self.home.show_file_error(error)
            if not self.home.is_active:
                self._complain(error)
        else:
            for screen in self.screen_stack if level else ():
                if isinstance(screen, BaseScreen) and level:
                    screen.level_reloaded(level)

    def action_play(self, fog: bool = False) -> None:
        from robotgrid.ui.scene import View
        from robotgrid.ui.screens.play import PlayScreen

        revealed = self.home.session.view in (View.OPTIMAL, View.ERROR)
        self._open(PlayScreen(self.home.session.level, self.seed, fog, revealed))

    def action_levels(self) -> None:
        from robotgrid.ui.screens.levels import LevelsScreen

        self._open(LevelsScreen())

    def action_lessons(self) -> None:
        from robotgrid.ui.screens.lessons import LessonsScreen

        self._open(LessonsScreen())

    def open_lesson(self, lesson: "Lesson") -> None:
        from robotgrid.ui.screens.lesson import LessonScreen

        if type(self.screen).__name__ != "LessonsScreen":
            self.action_lessons()  # so that leaving the lesson leads to the next
        self._open(LessonScreen(lesson))

    def action_race(self, rivals: str = "", paused: bool = False) -> None:
        from robotgrid.ui.screens.race import RaceScreen

        self._open(RaceScreen(self.level, self.seed, rivals, paused))

    def action_compare(self) -> None:
        async def load() -> None:  # it brings SciPy and the plotting library
            module = await in_background(import_module, "robotgrid.ui.screens.compare")
            if self.home.is_active:
                self._open(module.CompareScreen(self.level))

        self.home.start(load(), "open")

    def action_sweeps(self) -> None:
        from robotgrid.analysis.sweeps import Sweeps
        from robotgrid.ui.screens.sweeps import SweepsScreen

        async def load(level: Level) -> None:
            sweeps = await in_background(Sweeps, level.world, level.settings.gamma)
            if self.home.is_active:
                self._open(SweepsScreen(level, self.seed, sweeps))

        self.home.start(load(self.level), "open")

    def action_deep(
        self, contest: "Contest | None" = None, steps: int | None = None, paused: bool = False
    ) -> None:
        from robotgrid.deep.contest import STEPS, Contest
        from robotgrid.ui.screens.deep import DeepScreen

        self._open(DeepScreen(contest or Contest(27, self.seed), steps or STEPS, paused))

    def _edit(self, path: Path | None, text: str, name: str) -> None:
        from robotgrid.ui.screens.editor import EditorScreen
        from robotgrid.worlds.editing import Draft

        self._open(EditorScreen(Draft(path, text), name))

    def edit_file(self, path: Path) -> None:
        from robotgrid.worlds.source import read_text

        self._edit(path, read_text(path), printable(path.stem))

    def action_edit(self) -> None:
        level = self.home.session.level
        self.edit_file(level.path) if level.path else self._edit(None, level.text, level.file_stem)

    def action_new_level(self) -> None:
        from robotgrid.worlds.generate import generate

        self._edit(None, generate("maze", 9, 11, fresh_seed()), "maze")
