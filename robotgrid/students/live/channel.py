"""The program's end of the pipes to the app."""

import os
import pickle
import shutil
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import NoReturn

from robotgrid.students.live.code_quotes import code_at
from robotgrid.students.live.messages import Busy, StepRequest
from robotgrid.students.own_code import own_lines

LATE_SECONDS = 2  # after so long without an answer, the app is told where the program is


class Channel:
    """Make this before the Program, which alters the functions that it uses.

    Two threads keep listening, whatever the program is doing. One reads requests, and ends the
    process when the pipe closes, as it does even if the app is killed. The other reports delays.
    """

    def __init__(self, path: Path, scratch: Path) -> None:
        self._path = path
        self._scratch = scratch
        self._delete_folder = shutil.rmtree
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        # The program must not read our requests, or write among our answers.
        nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(nowhere, 0)
        os.dup2(nowhere, 1)
        if sys.platform != "win32":
            os.setsid()  # so that a signal to all the app's processes leaves this one to tidy up

        self._requests = SimpleQueue[StepRequest]()
        self._sending = threading.Lock()
        self._requested_at: float | None = None
        threading.Thread(target=self._read_requests, daemon=True).start()
        threading.Thread(target=self._report_delays, daemon=True).start()

    def send(self, message: object) -> None:
        with self._sending, suppress(OSError):  # the other thread will see that the app is gone
            self._output.write(pickle.dumps(message))
            self._output.flush()

    def answer(self, message: object) -> StepRequest:
        """Send this, and wait for the next request."""
        self._requested_at = None
        self.send(message)
        request = self._requests.get()
        self._requested_at = time.monotonic()
        return request

    def end_with(self, message: object) -> NoReturn:
        """Send this, and wait to be ended. Raising would run the program's `finally` blocks."""
        while True:
            self.answer(message)

    def _read_requests(self) -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self._requests.put(pickle.load(self._input))
        try:
            os.chdir(self._scratch)  # the FileGuard fails once its current folder is deleted
            self._delete_folder(self._scratch, ignore_errors=True)
        finally:
            os._exit(0)

    def _report_delays(self) -> None:
        while not threading.Event().wait(LATE_SECONDS / 2):
            requested_at = self._requested_at
            if requested_at is not None and time.monotonic() - requested_at > LATE_SECONDS:
                frame = sys._current_frames()[threading.main_thread().ident or 0]
                lines = own_lines(traceback.extract_stack(frame))
                self.send(Busy(code_at(lines[-1] if lines else None, self._path)))
