"""A screen with something running on it: play, pause, step and speed.

One async worker does a few milliseconds of work at a time, and one timer repaints. Both sleep
while paused or covered, so an idle screen costs nothing.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Coroutine
from typing import Any

from textual.worker import Worker

from robotgrid.errors import REFUSALS, InputError, explained
from robotgrid.learning.slices import Stride
from robotgrid.ui.background import SLICE
from robotgrid.ui.keys import key
from robotgrid.ui.pace import Pace
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.widgets.bars import Control

FRAME = 1 / 30
MOST_UNDOS = 5


class LiveScreen(BaseScreen):
    BINDINGS = [
        key("space", "toggle_play", "Play or pause", "Start or stop the learning"),
        key("n", "step", "Step", "Take one step"),
        key("plus,add", "speed(1)", "Faster", "Up to as fast as it can go"),
        key("minus,subtract", "speed(-1)", "Slower", "Down to one step a second"),
        key("r", "reset", "Reset", "Start again from nothing"),
        key("z", "undo_reset", "Undo the reset", "Bring back the run that was last replaced"),
    ]

    def __init__(self, paused: bool = False, gear: int | None = None) -> None:
        super().__init__()
        self.playing, self.pace = not paused, Pace(gear)
        self.stride = Stride(SLICE)
        self.is_stale = False
        self._errand: Worker[None] | None = None
        self._awake = asyncio.Event()
        self._ways_back: deque[Callable[[], None]] = deque(maxlen=MOST_UNDOS)

    def advance(self, steps: int) -> None:
        """Take up to this many steps."""
        raise NotImplementedError

    def steps_taken(self) -> int:
        raise NotImplementedError

    def paint(self) -> None:
        """Hand each panel what it should show."""
        raise NotImplementedError

    def begin(self) -> None:
        """Start any background work. The first frame is already on screen."""

    def on_mount(self) -> None:
        self._frames = self.set_interval(FRAME, self._frame, pause=True)
        self.paint()
        self.call_after_refresh(self.begin)
        self.start(self._drive(), "drive")

    def on_screen_resume(self) -> None:
        self.sync()

    def on_screen_suspend(self) -> None:
        self.sync()

    @property
    def is_busy(self) -> bool:
        return self._errand is not None

    def sync(self) -> None:
        """Repaint, and wake or rest the worker and the timer to match."""
        if not (self.is_mounted and self.app.is_running and self in self.app.screen_stack):
            return
        is_running = self.playing and self.is_active
        (self._awake.set if is_running else self._awake.clear)()
        (self._frames.resume if is_running or self.is_busy else self._frames.pause)()
        self.is_stale = False
        self.paint()

    def verdict_changed(self) -> None:
        if self.playing or self.is_busy:
            self.is_stale = True
        else:
            self.sync()

    def _frame(self) -> None:
        if self.is_stale and self.is_active and self.app.is_running:
            self.is_stale = False
            self.paint()

    async def _drive(self) -> None:
        while True:
            await self._awake.wait()
            before = time.perf_counter()
            while self._awake.is_set():
                now = time.perf_counter()
                if steps := self.pace.take(now - before, self.stride.steps):
                    try:
                        with self.stride.timing(self.steps_taken):
                            self.advance(steps)
                    except REFUSALS as error:
                        self.pause()
                        self.complain(explained(error))
                    self.is_stale = True
                before = now
                await asyncio.sleep(self.pace.wait)

    def pause(self) -> None:
        self.playing = False
        if self._errand:
            self._errand.cancel()
            self._errand = None
        self.sync()

    def errand(self, work: Coroutine[Any, Any, object]) -> None:
        """Pause, and do something that may take a while. Any transport key calls it off."""
        self.pause()
        self._errand = self.start(work, "errand", then=self._errand_done)
        self.sync()

    def _errand_done(self) -> None:
        self._errand = None
        self.sync()

    def action_toggle_play(self) -> None:
        was_idle = not (self.playing or self.is_busy)
        self.pause()
        self.playing = was_idle
        self.sync()

    def action_step(self) -> None:
        self.pause()
        self.advance(1)
        self.sync()

    def offer_undo(self, restore: Callable[[], None]) -> None:
        self._ways_back.append(restore)
        self.app.clear_notifications()
        self.notify("A new run. z brings back the last one.", timeout=4)

    def action_undo_reset(self) -> None:
        if not self._ways_back:
            raise InputError("There is no earlier run to bring back.")
        self.app.clear_notifications()
        self.playing = False
        self._ways_back.pop()()
        self.sync()

    def action_speed(self, change: int) -> None:
        self.pace.shift(change)
        self.sync()

    def transport(self, *extras: Control) -> list[Control]:
        is_moving = self.playing or self.is_busy
        return [
            Control("space", "Pause" if is_moving else "Run  ", "toggle_play", not is_moving),
            Control("n", "Step", "step"),
            *extras,
            Control("-", "", "speed(-1)"),
            Control("", self.pace.label.center(10), "speed(1)"),
            Control("+", "", "speed(1)"),
            Control("r", "Reset", "reset"),
        ]
