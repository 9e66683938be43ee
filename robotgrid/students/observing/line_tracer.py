"""Hearing of each line of the user's code just after it has run, as a debugger does."""

import sys
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any

from robotgrid.students.own_code import Line, is_own_file


class LineTracer:
    """Calls `after_line(line)` while it is on. It works for the thread that turned it on.

    Python's `sys.settrace` tells of a line *before* it runs. So each report is about the line
    before, which has by then finished.
    """

    def __init__(self, after_line: Callable[[Line], None]) -> None:
        self.after_line = after_line
        self.is_on = False
        self._running: Line | None = None
        self._earlier_tracer: Any = None

    def turn_on(self, frames: Sequence[FrameType]) -> None:
        """`frames` are the user's functions that have already begun, outermost first."""
        self._running = Line.of(frames[-1]) if frames else None
        if not self.is_on:
            self.is_on = True
            self._earlier_tracer = sys.gettrace()
            sys.settrace(self._on_call)
        for frame in frames:
            frame.f_trace = self._on_line

    def turn_off(self) -> None:
        if self.is_on:
            self.is_on = False
            sys.settrace(self._earlier_tracer)

    def pause(self) -> None:
        """Stop tracing until `resume`. Traced code is slow, and our own need not be traced."""
        if self.is_on:
            sys.settrace(None)

    def resume(self) -> None:
        if self.is_on:
            sys.settrace(self._on_call)

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        code = frame.f_code
        is_expression = code.co_name in ("<listcomp>", "<genexpr>", "<lambda>")
        return self._on_line if is_own_file(code.co_filename) and not is_expression else None

    def _on_line(self, frame: FrameType, event: str, argument: object) -> Any:
        finished = self._running
        # After a return, the caller's line goes on, and may yet store what was returned.
        current = frame.f_back if event == "return" else frame
        is_own = current is not None and is_own_file(current.f_code.co_filename)
        self._running = Line.of(current) if current and is_own else None
        if finished and self.is_on:
            self.after_line(finished)
        return self._on_line
