"""A user at the app, on the pretend clock. Only this file knows the app's keys and insides."""

import asyncio
import random
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest
from textual.notifications import Notification

from robotgrid.game.jobs.job import Job
from robotgrid.ui.screen_registry import SCREEN_REGISTRY
from robotgrid.ui.screens.user_program import ProgramScreen
from tests.snapshots.clock import pretend_time
from tests.snapshots.describing import describe_screen
from tests.ui.driving import opened

SETTLING = 3  # pretend seconds, which outlast any one animation and the wait for a new verdict
MOST_WAITS = 100

SCREENS = {
    "play": "m",
    "game": "k",
    "levels": "l",
    "race": "R",
    "compare": "c",
    "sweeps": "i",
    "editor": "E",
    "gallery": "G",
}
TASKS = {  # a level for each screen
    "lesson": "ripples",
    "job": "keep-off",
    "teach": "baby-steps",
    "contract": "mind-the-vase",
    "loophole": "the-bounty",
}
TOOLS = {
    "help": "question_mark",
    "tools menu": "colon",
    "export": "X",
    "save": "S",
    "saved runs": "O",
    "jump": "j",
    "source": "C",
    "predict": "p",
    "tune": "t",
    "why": "y",
    "diagnosis": "x",
    "next difference": "u",
    "coach": "o",
    "builder": "W",
    "numbers": "number_sign",
    "next view": "v",
    "next method": "t",
    "fog": "f",
    "theme": "T",
}


class User:
    """Each method is one thing that a user does. None is async: each runs the loop until done."""

    def __init__(self, runner, driver):
        self._runner = runner
        self._driver = driver

    def open(self, screen):
        self._press(SCREENS[screen])
        self.wait()

    def use(self, tool):
        self._press(TOOLS[tool])
        self.wait()

    def start_task(self, level):
        """Open a job, a lesson or a level that is taught by hand."""
        self._runner.run(self._driver.play(level))
        self.wait()

    def open_program(self, file):
        """As `robotgrid FILE --paused` does."""
        app = self._driver.app

        def open_screen():
            app.app_context.ask(ProgramScreen(app.app_context, Path(file), seed=0, paused=True))

        self._read(partial(app.call_later, open_screen))

    def swap_task(self, level):
        """Put another level of the same kind on this screen, which is quicker than opening it."""
        screen = self._driver.app.screen

        def swap():
            if level.settings.tray:
                screen._load_job(Job.of(level))
            else:
                screen.load(level)
            screen.sync()

        self._read(swap)
        self.wait(0.2)

    def finish_the_game(self):
        """Go straight to the ending, with two stars on each of 39 levels, and sit through it."""
        self._enter("ending", [2] * 39)
        self.wait(60)

    def open_network_for(self, steps):
        """As `robotgrid deep --steps` does, since left alone it trains for a long time."""
        self._enter("table_vs_network", None, steps)

    def visit_every_screen(self):
        """Yield the watch screen and then each other one, leaving each by its Back button."""
        app = self._driver.app
        yield app.screen
        for name in SCREEN_REGISTRY:
            if name in TASKS:
                self.start_task(TASKS[name])
            elif name == "ending":
                self._enter(name, [1])
            elif name == "table_vs_network":
                self.open_network_for(steps=1)
            else:
                self._enter(name)
            self.wait()
            assert app.app_context.open_screens[-1] == name
            yield app.screen
            while app.app_context.open_screens:
                self.click("‹ Back")

    def click(self, text):
        self._runner.run(self._driver.click(text))

    def go_back(self):
        self._press("escape")

    def confirm(self):
        self._press("enter")

    def type(self, text):
        self._press(*text)

    def answer(self, text):
        self.type(text)
        self.confirm()

    def move(self, ways):
        """Move the robot, a cursor or a slider, as in "down down right"."""
        self._press(*ways.split())

    def step(self, times=1):
        for _ in range(times):
            self._press("n")

    def reset(self):
        self._press("r")

    def train_to_episode(self, episode):
        self.use("jump")
        self.answer(str(episode))
        self.wait()

    def train_without_watching(self):
        """In a job, start the robot learning, and skip to what it makes of the rewards."""
        self._press("enter", "enter")

    def also_vary(self, setting):
        """In a comparison, fill in the second setting and run it."""
        self._press("t", "tab")
        self.answer(setting)

    def click_cell(self, row, column):
        async def click():
            await self._driver.drag(self._driver.cell(row, column))

        self._runner.run(click())

    def wait(self, seconds=SETTLING):
        self._runner.run(asyncio.sleep(seconds))

    def wait_for(self, text):
        for _ in range(MOST_WAITS):
            if text in self._read(lambda: self._driver.text):
                return
            self.wait()
        pytest.fail(f"{text!r} never showed:\n{self._read(lambda: self._driver.text)}")

    def look(self):
        """Describe the screen once it is at rest, and then clear away any notices."""
        app = self._driver.app

        def steady_cursors():
            for box in app.screen.query("Input, TextArea"):
                box.cursor_blink = False
            for box in app.screen.query("TextArea"):
                box.highlight_cursor_line = False  # its shade depends on Textual's version
                box.notify_style_update()  # forget the lines that are already drawn
                box.refresh()

        def describe():
            return describe_screen(app.screen._compositor.render_strips())

        self._read(steady_cursors)
        before = None
        for _ in range(MOST_WAITS):
            self.wait()
            now = self._read(describe)
            if now == before:
                self._read(app.clear_notifications)
                return now
            before = now
        pytest.fail(f"The screen never came to rest:\n{now}")

    def lines(self):
        """The screen as it is at this moment, as Textual's strips."""
        return self._read(self._driver.app.screen._compositor.render_strips)

    def _enter(self, screen, *details):
        app = self._driver.app
        self._read(partial(app.call_later, app.app_context.go, screen, *details))

    def _press(self, *keys):
        for key in keys:
            self._runner.run(self._driver.press(key))
            self.wait(0.5)

    def _read(self, work):
        """Textual's widgets can be touched only from inside the event loop."""

        async def inside():
            return work()

        return self._runner.run(inside())


@contextmanager
def at_the_app(level="way-home", size=(80, 24), **settings):
    """Yield a User at the watch screen, which is paused, with seed 1."""
    with pytest.MonkeyPatch.context() as patch, pretend_time() as runner:
        patch.setattr(random, "SystemRandom", partial(random.Random, 1))  # it picks fresh seeds
        patch.setattr(Notification, "time_left", 1e6)  # a notice stays until it has been seen
        app = opened(level, size, **settings)
        user = User(runner, runner.run(app.__aenter__()))
        try:
            user.wait()
            yield user
        finally:
            runner.run(app.__aexit__(None, None, None))
