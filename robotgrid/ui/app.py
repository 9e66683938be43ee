"""The app: which screen is open, and on what level.

Screens other than the first are imported when opened, so that the first frame is quick.
"""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from textual.screen import Screen

from robotgrid.errors import InputError
from robotgrid.learning.run import Run, fresh_seed
from robotgrid.text import printable
from robotgrid.ui.background import in_background
from robotgrid.ui.keeper import EVERY, Keeper
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.screens.dialogs import Menu
from robotgrid.ui.screens.inspect import InspectScreen
from robotgrid.ui.screens.watch import WatchScreen
from robotgrid.ui.services import Accelerator, FileWatcher
from robotgrid.ui.session import Session
from robotgrid.ui.shell import Shell
from robotgrid.worlds.drafts import Draft, kept_drafts
from robotgrid.worlds.level import Level

if TYPE_CHECKING:
    from robotgrid.deep.contest import Contest
    from robotgrid.game.lessons import Lesson

Opening = Callable[["RobotGridApp"], object]


class RobotGridApp(Shell):
    def __init__(self, run: Run, paused: bool = False, opening: Opening | None = None) -> None:
        """`opening` opens some other screen over the watch screen, before the first frame."""
        super().__init__()
        self.home, self.opening = WatchScreen(Session(run), paused), opening
        self.accelerator = Accelerator(self)
        self.keeper = Keeper(lambda: self.home.session)
        self.files = FileWatcher(lambda: self._training_screen.session.level)

    def get_default_screen(self) -> Screen[None]:
        return self.home

    def on_mount(self) -> None:
        if self.opening:
            self.opening(self)
        self.set_interval(1, self._reload_if_edited)
        self.set_interval(EVERY, self.keeper.keep_meanwhile)
        self.home.call_after_refresh(lambda: self.home.start(self._offer_kept_work(), "kept"))

    async def _offer_kept_work(self) -> None:
        def look() -> tuple[list[Draft], list[str]]:
            from robotgrid.learning.keeping import kept_folder, runs_in

            return kept_drafts(), [str(found) for found in runs_in(kept_folder())[:1]]

        drafts, runs = await in_background(look)
        if drafts:
            choices: dict[str, Callable[[], object]] = {
                "Go on editing it": partial(self.edit, drafts[0]),
                "Ask me next time": lambda: None,
                "Throw it away": partial(drafts[0].keep, None),
            }
            name = printable(drafts[0].name)
            self.push_screen(Menu(f"Your changes to {name} were never saved", choices))
        elif runs and self.home.is_active:
            self.notify(f"O opens your last run: {runs[0]}.", markup=False)

    @property
    def _training_screen(self) -> InspectScreen:
        """The open lesson, or else the watch screen."""
        return next((s for s in self.screen_stack[::-1] if isinstance(s, InspectScreen)), self.home)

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
            if level := await self.files.reloaded():
                for screen in self.screen_stack:
                    if isinstance(screen, BaseScreen):
                        screen.level_reloaded(level)
        except InputError as error:
            if self.home.is_active:
                self.home.show_file_error(error)
            else:
                self.complain(error)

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

        self.home.session.timeline("Racing")
        self._open(RaceScreen(self.level, self.seed, rivals, paused))

    def action_compare(self) -> None:
        self.home.session.timeline("Comparing")

        async def load() -> None:  # it brings SciPy and the plotting library
            module = await in_background(import_module, "robotgrid.ui.screens.compare")
            if self.home.is_active:
                self._open(module.CompareScreen(self.level))

        self.home.start(load(), "open")

    def action_sweeps(self) -> None:
        async def load(level: Level) -> None:
            module = await in_background(import_module, "robotgrid.ui.screens.sweeps")
            sweeps = await in_background(module.Sweeps, level.world, level.settings.gamma)
            if self.home.is_active:
                self._open(module.SweepsScreen(level, self.seed, sweeps))

        self.home.start(load(self.level), "open")

    def action_deep(
        self, contest: "Contest | None" = None, steps: int | None = None, paused: bool = False
    ) -> None:
        from robotgrid.deep.contest import STEPS, Contest
        from robotgrid.ui.screens.deep import DeepScreen

        self._open(DeepScreen(contest or Contest(27, self.seed), steps or STEPS, paused))

    def edit(self, draft: Draft) -> None:
        from robotgrid.ui.screens.editor import EditorScreen

        self._open(EditorScreen(draft))

    def edit_file(self, path: Path) -> None:
        from robotgrid.worlds.source import read_text

        self.edit(Draft(path, read_text(path), path.stem))

    def action_edit(self) -> None:
        level = self.home.session.level
        if level.path:
            self.edit_file(level.path)
        else:
            self.edit(Draft(None, level.text, level.file_stem))

    def action_new_level(self) -> None:
        from robotgrid.worlds.generate import generate

        self.edit(Draft(None, generate("maze", 9, 11, fresh_seed()), "maze"))
