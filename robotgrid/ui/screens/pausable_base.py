"""A screen with something to run, pause and step: its keys, its buttons and its frame timer."""

from collections.abc import Callable
from functools import partial

from robotgrid.ui.app_context import AppContext
from robotgrid.ui.key_bindings import Key
from robotgrid.ui.playback import Playback
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.widgets.screen_bars import Control

FRAME_SECONDS = 1 / 30
SPEED_LABEL_WIDTH = 10  # wide enough for any speed, so that the buttons beside it never move


class PlaybackScreen(BaseScreen):
    """Steps only mark the playback as stale, and a timer repaints. Paused, it does no work."""

    def __init__(self, app_context: AppContext, playback: Playback, is_home: bool = False) -> None:
        super().__init__(app_context, is_home)
        self.playback = playback
        playback.host = self

    def begin(self) -> None:
        """Start any background work. The first frame is already on screen."""

    def on_mount(self) -> None:
        self._frame_timer = self.set_interval(FRAME_SECONDS, self._paint_if_stale, pause=True)
        self.paint()
        self.call_after_refresh(self.begin)
        self.start(self.playback.drive(), "drive")

    def on_screen_resume(self) -> None:
        self.sync()

    def on_screen_suspend(self) -> None:
        self.sync()

    def sync(self) -> None:
        """Repaint, and start or stop the steps and the frame timer to match the playback."""
        if not (self.is_mounted and self._is_open):
            return
        playback = self.playback
        is_running = playback.playing and self.is_active
        if is_running:
            playback.awake.set()
        else:
            playback.awake.clear()
        if is_running or playback.is_busy:
            self._frame_timer.resume()
        else:
            self._frame_timer.pause()
        playback.is_stale = False
        self.paint()

    def _paint_if_stale(self) -> None:
        if self.playback.is_stale and self.is_active and self.app.is_running:
            self.playback.is_stale = False
            self.paint()

    def playback_keys(self, reset: Callable[[], None]) -> list[Key]:
        """The keys that run, step, change the speed, reset, and undo a reset."""
        playback = self.playback
        shift = playback.pace.shift
        keys = [
            Key("space", playback.toggle, "Run or pause", "Start or stop the learning"),
            Key("n", playback.step, "Step", "Take one step"),
            Key("plus,add", partial(shift, 1), "Faster", "Up to as fast as it can go"),
            Key("minus,subtract", partial(shift, -1), "Slower", "Down to one step a second"),
            Key("r", reset, "Reset", "Start again from nothing"),
            Key("z", playback.undo, "Undo the reset", "Bring back the run that was last replaced"),
        ]
        if playback.set_aside:
            keys.append(Key("Z", playback.redo, "Redo", "Go forward to the run that z left"))
        return keys

    def show_controls(self, *extras: Control) -> None:
        """Show the buttons for the playback, and then any `extras`."""
        is_moving = self.playback.is_moving
        self.controls.show(
            self.control("space", "Pause" if is_moving else "Run  ", not is_moving),
            self.control("n", "Step"),
            self.control("minus", ""),
            Control("", self.playback.pace.label.center(SPEED_LABEL_WIDTH), None),
            self.control("plus", ""),
            *extras,
            self.control("colon", "Tools"),
        )
