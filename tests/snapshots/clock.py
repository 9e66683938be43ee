"""A pretend clock, so that the app does the same on a busy machine as on an idle one.

Work takes no time on this clock. It moves only when the event loop has nothing to do and every
background thread has finished, and then it jumps to the next timer. So a test can wait for a
minute at almost no cost, and nothing is ever caught half done.
"""

import asyncio
import selectors
import sys
import threading
import time
from contextlib import contextmanager

import pytest

# A sleep up to this long only lets the screen redraw in the middle of some work. Any longer one
# is rounded up to LEAST_JUMP, so that an animation costs one or two frames rather than thirty.
SHORT_SLEEP = 0.002
LEAST_JUMP = 0.5
THREAD_TIMEOUT = 120  # real seconds

REAL_MONOTONIC = time.monotonic
REAL_PERF_COUNTER = time.perf_counter
REAL_THREAD_TIME = time.thread_time

_now = None  # None while the real clocks are in use


# A module that is first imported during a test keeps these, so they must go on working.
def _monotonic():
    return REAL_MONOTONIC() if _now is None else _now


def _perf_counter():
    return REAL_PERF_COUNTER() if _now is None else _now


def _thread_time():
    return REAL_THREAD_TIME() if _now is None else _now


class _JumpingSelector(selectors.DefaultSelector):
    """An event loop sleeps by calling `select`. This one moves the clock instead."""

    def __init__(self):
        super().__init__()
        self.older_threads = set(threading.enumerate())

    def select(self, timeout=None):
        global _now
        while threads := set(threading.enumerate()) - self.older_threads:
            thread = threads.pop()
            thread.join(THREAD_TIMEOUT)
            assert not thread.is_alive(), f"{thread.name} never ends, so time cannot move on"
        events = super().select(0)
        if not events and timeout != 0:
            assert timeout is not None, "every task is waiting, and no timer will wake one"
            _now += timeout if timeout <= SHORT_SLEEP else max(timeout, LEAST_JUMP)
        return events


class _JumpingLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        super().__init__(_JumpingSelector())

    def run_in_executor(self, executor, work, *args):
        """Do the work at once, because an executor's threads never end."""
        future = self.create_future()
        try:
            future.set_result(work(*args))
        except Exception as error:
            future.set_exception(error)
        return future


@contextmanager
def pretend_time():
    """Yield an asyncio.Runner, and keep its loop, Textual and robotgrid on the pretend clock."""
    global _now
    with pytest.MonkeyPatch.context() as patch:
        for module_name, module in list(sys.modules.items()):
            if module_name.partition(".")[0] in ("time", "textual", "robotgrid"):
                for name, value in list(vars(module).items()):
                    if value is REAL_MONOTONIC:
                        patch.setattr(module, name, _monotonic)
                    elif value is REAL_PERF_COUNTER:
                        patch.setattr(module, name, _perf_counter)
                    elif value is REAL_THREAD_TIME:
                        patch.setattr(module, name, _thread_time)
        patch.setattr("textual.timer.sleep", asyncio.sleep)  # on Windows it is a real sleep
        _now = 1000.0
        try:
            with asyncio.Runner(loop_factory=_JumpingLoop) as runner:
                yield runner
        finally:
            _now = None
