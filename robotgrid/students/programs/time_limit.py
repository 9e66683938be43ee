"""Running a program in a thread of its own, so that we can leave it at any point.

Time here is CPU time, so a busy machine gives a program no less of it.
"""

import threading
import time
from collections.abc import Callable
from typing import NoReturn

from robotgrid.students.own_code import Line, own_lines
from robotgrid.training.agent_errors import interrupt_thread

SECONDS_BETWEEN_CHECKS = 0.02
# It may use no CPU at all, as when it waits for a lock. That is measured in checks and not in
# seconds, because a machine that stalls would stall the checks too.
MOST_IDLE_CHECKS = 150


class ProgramThread:
    """Runs one piece of work. The work can leave by itself, or we can give up on it."""

    def __init__(self) -> None:
        self._is_over = threading.Event()
        self._failure: BaseException | None = None

    def leave(self) -> NoReturn:
        """Call this from the program's thread, to stop it for good.

        An exception would run the program's `finally` blocks, and a bare `except` would swallow it.
        """
        self._is_over.set()
        while True:
            threading.Event().wait()

    def run(self, work: Callable[[], None], may_go_on: Callable[[], bool]) -> Line | None:
        """Returns None if the work ends or leaves, and otherwise the line where we gave up."""
        thread = threading.Thread(target=self._work, args=(work,), daemon=True)
        thread.start()
        used = time.process_time()
        idle_checks = 0
        while not self._is_over.wait(SECONDS_BETWEEN_CHECKS):
            idle_checks += 1
            if time.process_time() - used > SECONDS_BETWEEN_CHECKS:
                used = time.process_time()
                idle_checks = 0
            if not may_go_on() or idle_checks > MOST_IDLE_CHECKS:
                lines = own_lines(interrupt_thread(thread.ident or 0, KeyboardInterrupt))
                return lines[-1] if lines else Line("", 0)
        if self._failure:
            raise self._failure
        return None

    def _work(self, work: Callable[[], None]) -> None:
        try:
            work()
        except BaseException as error:
            self._failure = error
        self._is_over.set()
