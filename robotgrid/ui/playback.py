"""Play, pause, step and speed, for anything that advances in steps. It knows nothing of Textual.

One task does a few milliseconds of work at a time, and sleeps while paused or covered.
"""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any, Protocol

from robotgrid.errors import USER_ERRORS, InputError, as_input_error
from robotgrid.training.time_slices import SCREEN_SLICE, SliceSizer
from robotgrid.ui.playback_speed import Pace
from robotgrid.ui.replaced_runs import ReplacedRun, UndoList

# The robot glides from one cell to the next, when there is time for that.
LONGEST_GLIDE = 0.3  # seconds
GLIDE_SHARE = 0.9  # of the time between two steps
FASTEST_GLIDING = 10  # steps a second


class Task(Protocol):
    def cancel(self) -> object: ...


class PlaybackHost(Protocol):
    """Whatever shows the run."""

    def start(
        self, work: Coroutine[Any, Any, object], group: str, then: Callable[[], None] = ...
    ) -> Task: ...
    def sync(self) -> None: ...
    def show_error(self, error: InputError) -> None: ...
    def show_notice(self, news: str) -> None: ...


class Playback:
    """At any time it is playing, paused, or busy with an activity.

    An activity is work that ends by itself, such as finishing an episode or showing the route.
    """

    host: PlaybackHost

    def __init__(
        self,
        advance: Callable[[int], None],
        steps_taken: Callable[[], int],
        paused: bool = False,
        gear: int | None = None,
    ) -> None:
        """`advance(n)` takes up to n steps, and `steps_taken()` counts all that it has taken."""
        self.advance = advance
        self.steps_taken = steps_taken
        self.playing = not paused
        self.pace = Pace(gear)
        self.stride = SliceSizer(SCREEN_SLICE)  # steps between two looks at the keyboard
        self.is_stale = False  # something has changed since the last frame
        self.activity = ""  # its name, for the status bar
        self.awake = asyncio.Event()  # the host sets this while it is playing and not covered
        self.undo_list = UndoList()
        # Redo needs a way to set aside the run that is on screen now.
        self.set_aside: Callable[[], ReplacedRun] | None = None
        self._activity_task: Task | None = None

    @property
    def is_busy(self) -> bool:
        return self._activity_task is not None

    @property
    def is_moving(self) -> bool:
        return self.playing or self.is_busy

    @property
    def mode(self) -> str:
        """A word for the status bar."""
        if self.is_busy:
            return self.activity
        return "" if self.playing else "paused"

    @property
    def glide(self) -> float:
        """Seconds in which to act out a move; none if the next would come too soon."""
        if not self.playing:
            return 0 if self.is_busy else LONGEST_GLIDE
        if self.pace.speed > FASTEST_GLIDING:
            return 0
        return min(LONGEST_GLIDE, GLIDE_SHARE / self.pace.speed)

    async def drive(self) -> None:
        """Take steps as they fall due, whenever `awake` is set. This runs until it is cancelled."""
        while True:
            await self.awake.wait()
            before = time.perf_counter()
            while self.awake.is_set():
                now = time.perf_counter()
                steps = self.pace.take(now - before, self.stride.steps)
                if steps:
                    self._advance_or_pause(steps)
                before = now
                await asyncio.sleep(self.pace.wait)

    def _advance_or_pause(self, steps: int) -> None:
        try:
            with self.stride.timing(self.steps_taken):
                self.advance(steps)
        except USER_ERRORS as error:
            self.pause()
            self.host.show_error(as_input_error(error))
        self.is_stale = True

    def changed(self) -> None:
        """Show it with the next frame, or now if no frame is coming."""
        self.is_stale = True
        if not self.is_moving:
            self.host.sync()

    def pause(self, then_play: bool = False) -> None:
        """Cancel any activity, and stand still or, with `then_play`, play on."""
        self.playing = then_play
        if self._activity_task:
            self._activity_task.cancel()
            self._activity_task = None
        self.host.sync()

    def toggle(self) -> None:
        self.pause(then_play=not self.is_moving)

    def step(self) -> None:
        self.playing = False
        self.advance(1)
        self.pause()

    def start_activity(self, activity: str, work: Coroutine[Any, Any, object]) -> None:
        """Pause, and do something that may take a while. Running or stepping cancels it."""

        def done() -> None:
            self._activity_task = None
            self.host.sync()

        self.pause()
        self._activity_task = self.host.start(work, "activity", done)
        self.activity = activity
        self.host.sync()

    def offer_undo(self, restore: Callable[[], None]) -> None:
        self.replace(ReplacedRun(restore))

    def replace(self, old: ReplacedRun) -> None:
        """A new run is taking the place of this one."""
        self.undo_list.add(old)
        self.host.show_notice("A new run. z brings back the last one.")

    def undo(self) -> None:
        if not self.undo_list.earlier:
            raise InputError("There is no earlier run to bring back.")
        self.host.show_notice("The run before. Z goes forward again." if self.set_aside else "")
        self._swap(take_from=self.undo_list.earlier, put_on=self.undo_list.undone)

    def redo(self) -> None:
        if not self.undo_list.undone:
            raise InputError("There is no later run to go forward to.")
        self.host.show_notice("")
        self._swap(take_from=self.undo_list.undone, put_on=self.undo_list.earlier)

    def _swap(self, take_from: list[ReplacedRun], put_on: list[ReplacedRun]) -> None:
        """Bring back the last run of one list, and add the run that it replaces to the other."""
        if self.set_aside:
            put_on.append(self.set_aside())
        self.playing = False
        take_from.pop().restore()
