"""What all screens share: the main run, the player's progress, and how to open one another."""

import inspect
from collections.abc import Callable
from functools import cached_property, partial
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from textual.app import App
from textual.screen import Screen

from robotgrid.errors import USER_ERRORS, as_input_error
from robotgrid.formatting import printable
from robotgrid.learning.algorithms import ALGORITHMS
from robotgrid.levels.level import Level
from robotgrid.students.agents.loading import register_agent
from robotgrid.training.run import Run
from robotgrid.ui.autosaver import Autosaver
from robotgrid.ui.background_compiler import BackgroundCompiler
from robotgrid.ui.background_work import in_background
from robotgrid.ui.key_bindings import Key
from robotgrid.ui.run_controller import RunController
from robotgrid.ui.run_session import RunSession
from robotgrid.ui.screen_registry import SCREEN_REGISTRY

if TYPE_CHECKING:
    from robotgrid.storage.player_progress import PlayerProgress

ERROR_SECONDS = 8
WARNING_SECONDS = 12


def run_or_notify(app: App[Any], action: Callable[[], object]) -> None:
    """Do an action. If it refuses, by raising InputError, show the reason."""
    try:
        action()
    except USER_ERRORS as error:
        app.notify(
            str(as_input_error(error)), severity="warning", timeout=ERROR_SECONDS, markup=False
        )


def _screen_module(name: str) -> ModuleType:
    return import_module(f"robotgrid.ui.screens.{name}")


class AppContext:
    """Every screen is handed this. `home` controls the main run, which the watch screen shows."""

    def __init__(self, app: App[None], run: Run, paused: bool) -> None:
        self.app = app
        self.compiler = BackgroundCompiler(app)
        self.home = RunController(RunSession(run), self.compiler.request_compiling, paused)
        self.autosaver = Autosaver(lambda: self.home.session, self.warn)
        self.home.before_replacing = self.autosaver.autosave_replaced
        self.home.playback.set_aside = self.home.set_aside
        self._reported_problem = ""
        self._screen_names: WeakKeyDictionary[Screen[Any], str] = WeakKeyDictionary()

    @property
    def level(self) -> Level:
        return self.home.run.tuned_level

    @property
    def rival_level(self) -> Level:
        """The level for a race or a comparison, with any user's agent as its `algorithm`."""
        agent = self.home.run.agent_class
        if agent is None or ALGORITHMS[self.home.run.settings.algorithm].agent_class:
            return self.level
        return self.level.changed({"algorithm": register_agent(agent, agent), "planning": 0})

    @property
    def seed(self) -> int:
        return self.home.run.seed

    @cached_property
    def progress(self) -> "PlayerProgress":
        from robotgrid.storage.player_progress import PlayerProgress

        return PlayerProgress()

    def report_progress_problem(self) -> None:
        """Warn if the player's progress cannot be read or written, but only once a problem."""
        if self.progress.problem != self._reported_problem:
            self._reported_problem = self.progress.problem
            self.warn(self.progress.problem)

    def discover(self, name: str) -> bool:
        """Put any misbehaviour of this name in the gallery, and return whether it is new there."""
        from robotgrid.game.contracts.discovered_misbehaviour import record_found
        from robotgrid.game.contracts.misbehaviour import MISBEHAVIOURS

        named = [one for one in MISBEHAVIOURS.values() if one.name == name]
        is_new = bool(record_found(self.progress, named))
        self.report_progress_problem()
        return is_new

    def warn(self, problem: str) -> None:
        """Say that work is at risk. Any thread may call this."""
        self.app.notify(
            printable(problem), severity="warning", timeout=WARNING_SECONDS, markup=False
        )

    def ask(self, dialog: Screen[None]) -> None:
        self.app.push_screen(dialog)

    def screen_keys(self, *names: str) -> list[Key]:
        """The keys that open the screens of these names."""
        keys = []
        for name in names:
            entry = SCREEN_REGISTRY[name]
            keys.append(Key(entry.keys, partial(self.go, name), entry.title, entry.tip))
        return keys

    def gallery_key(self, first: str = "") -> Key:
        """The key that opens the gallery, at the misbehaviour of this name if there is one."""
        tip = "Each kind of misbehaviour that you have discovered"
        return Key("G", partial(self.go, "gallery", first), "Gallery", tip)

    def go(self, name: str, *details: object) -> None:
        """Open a screen of SCREEN_REGISTRY. Any `details` are passed to its module's `enter`."""
        if SCREEN_REGISTRY[name].starts_runs:
            self.level.check_readable()
        if SCREEN_REGISTRY[name].is_slow:
            self.home.playback.host.start(self._go_when_loaded(name, *details), "open")
        else:
            self._open(name, _screen_module(name).enter(self, *details))

    async def _go_when_loaded(self, name: str, *details: object) -> None:
        """Load a slow screen, and open it unless the user has gone elsewhere meanwhile."""
        asked_from = self.app.screen
        module = await in_background(_screen_module, name)
        screen = module.enter(self, *details)
        if inspect.isawaitable(screen):
            screen = await screen
        if self.app.screen is asked_from:
            self._open(name, screen)

    @property
    def open_screens(self) -> list[str]:
        """The names of the screens that lie over the watch screen, with the top one last."""
        names = self._screen_names
        return [names[screen] for screen in self.app.screen_stack if screen in names]

    def _open(self, name: str, screen: Screen[None]) -> None:
        """A screen that is already open, further down, is replaced rather than stacked."""
        while name in self.open_screens:
            self.app.pop_screen()
        self._screen_names[screen] = name
        self.app.clear_notifications()
        self.app.push_screen(screen)

    def back(self) -> None:
        self.app.clear_notifications()
        self.app.pop_screen()

    def play(self, level: Level) -> None:
        """Open a level that sets a task, over the campaign's map, so that Back leads there."""
        if "campaign" not in self.open_screens:
            self.go("campaign")
        if level.settings.clauses:
            self.go("contract", level)
        elif level.settings.plant:
            self.go("loophole", level)
        elif level.settings.tray:
            self.go("job", level)
        elif level.settings.teach:
            self.go("teach", level)
        else:
            self.go("lesson", level)

    def continue_campaign(self, won: Level) -> None:
        self.go("campaign", won)

    def open_level(self, level: Level) -> None:
        """Go on with whatever the user was doing, watching, playing or racing, on another level."""
        followers = [name for name in self.open_screens if SCREEN_REGISTRY[name].follows_level]
        while len(self.app.screen_stack) > 1:
            self.back()

        def start_on_level() -> None:
            self.home.playback.playing = True
            self.home.load(self.home.session.restarted(level))
            if level.sets_task:
                self.play(level)
            elif followers:
                self.go(followers[0])

        run_or_notify(self.app, start_on_level)
