"""Examining programs, each in a process of its own, several at once.

A student's code may loop for ever or crash Python, so it never runs in this process. For each
program, a thread has a server start a process (see `__main__.py`), waits for it, and reads what it
wrote. The server has already imported NumPy and the checks, which saves each program that time.
"""

import json
import re
import signal
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from robotgrid.processes import JobServer, usable_cores
from robotgrid.students.marking.findings import Examination

REQUEST_FILE = "request.json"
SENT_FILE = "sent.pickle"
RESULT_FILE = "result.json"

SECONDS_BETWEEN_REPORTS = 0.05
# The process keeps its own limit, in CPU time, and the system ends one that cannot. This last
# limit is by the clock, so it is far longer than a busy machine needs. Windows has only this one.
WALL_SECONDS_PER_CPU_SECOND = 6 if sys.platform == "win32" else 60
WALL_SECONDS_TO_START = 30

ENVIRONMENT = {
    "MPLBACKEND": "agg",  # so that no library opens a window
    "SDL_VIDEODRIVER": "dummy",
    "PYTHONHASHSEED": "0",  # so that a set of strings has the same order in every run
    "PYTHONUTF8": "1",  # so that a data file reads the same in every locale
}


class Request(NamedTuple):
    file: str  # a whole path; for a class or a function, the folder that it should run in
    class_name: str = ""
    method: str | None = None
    seconds: float = 5
    connector: str = ""  # the whole path of a teacher's training loop, which imports the file
    folders: Sequence[str] = ()  # more to import from, after its own


class StoppedError(Exception):
    """The user asked for the marking to stop."""


class Examiner:
    def __init__(self) -> None:
        self._running: set[JobServer] = set()
        self._idle: list[JobServer] = []
        self._is_stopped = False

    def examine_all(
        self,
        requests: Sequence[tuple[Request, Any]],
        workers: int | None,
        report: Callable[[float], bool],
        meanwhile: Callable[[], object] = lambda: None,
    ) -> list[Examination]:
        """Examine `workers` at a time, but never more than we have cores for.

        Each request comes with its class or function, or with None if it is for a file. `report`
        is called with the share that is done, and returns False to stop, which raises StoppedError.
        `meanwhile` is called once the first have started.

        A program gets less done in a CPU second while others share the processor's caches. So any
        that ran out of time in company is examined again, alone.
        """
        at_once = 1
        if len(requests) > 1:
            at_once = min(workers or len(requests), len(requests), usable_cores())
        examinations = self._examine_together(requests, at_once, report, meanwhile)
        slow = [number for number, one in enumerate(examinations) if ran_out_of_time(one)]
        if slow and at_once > 1:

            def report_retries(done: float) -> bool:
                return report((len(requests) + done * len(slow)) / (len(requests) + len(slow)))

            again = self._examine_together([requests[n] for n in slow], 1, report_retries)
            for number, examination in zip(slow, again, strict=True):
                examinations[number] = examination
        return examinations

    def _examine_together(
        self,
        requests: Sequence[tuple[Request, Any]],
        at_once: int,
        report: Callable[[float], bool],
        meanwhile: Callable[[], object] = lambda: None,
    ) -> list[Examination]:
        with closing(self), ThreadPoolExecutor(at_once) as threads:
            try:
                futures = [threads.submit(self.examine, *request) for request in requests]
                meanwhile()
                while waiting := wait(futures, SECONDS_BETWEEN_REPORTS).not_done:
                    if not report(1 - len(waiting) / len(futures)):
                        raise StoppedError
                return [future.result() for future in futures]
            except BaseException:
                self._is_stopped = True
                threads.shutdown(wait=False, cancel_futures=True)
                for server in list(self._running):
                    server.stop()
                raise

    def examine(self, request: Request, subject: Any = None) -> Examination:
        with tempfile.TemporaryDirectory(prefix="robotgrid-", ignore_cleanup_errors=True) as name:
            folder = Path(name)
            (folder / REQUEST_FILE).write_text(json.dumps(request), "utf-8")
            if subject is not None:
                from robotgrid.students.programs.sent_objects import save_object

                save_object(subject, folder / SENT_FILE)
            status = self._run_process(folder, request.seconds)
            try:
                return _read_examination(folder)
            except (OSError, ValueError, LookupError, TypeError):
                pass
        if status is None or (sys.platform != "win32" and status == -signal.SIGXCPU):
            message = (
                f"It was still running well after its {request.seconds:g} s. Look for an "
                "endless loop."
            )
            return Examination.impossible("timed-out", message)
        message = (
            f"Its process ended, with status {status}. Take out any call of os._exit or the like."
        )
        return Examination.impossible("cannot-run", message)

    def _run_process(self, folder: Path, seconds: float) -> int | None:
        """Return the process's exit status, or None if it had to be killed."""
        try:
            server = self._idle.pop()
        except IndexError:
            server = JobServer("robotgrid.students.marking", ENVIRONMENT)
        self._running.add(server)
        if self._is_stopped:  # just as this one was starting
            server.stop()
        try:
            status = server.run(
                folder, WALL_SECONDS_TO_START + WALL_SECONDS_PER_CPU_SECOND * seconds
            )
        except BaseException:
            server.close()
            raise
        finally:
            self._running.discard(server)
        if server.is_alive:
            self._idle.append(server)
        else:
            server.close()
        return status

    def close(self) -> None:
        """End the servers that `examine` keeps for its next call. `examine_all` does so itself."""
        while self._idle:
            self._idle.pop().close()


def ran_out_of_time(examination: Examination) -> bool:
    has_timed_out = any(doubt.code == "timed-out" for doubt in examination.doubts)
    return has_timed_out or examination.ran_out_of_time


def _read_examination(folder: Path) -> Examination:
    """An exception may quote the scratch folder or an address, which differ from run to run."""
    text = (folder / RESULT_FILE).read_text("utf-8")
    text = text.replace(folder.name, "robotgrid")
    text = re.sub(r" at 0x[0-9A-Fa-f]+>", ">", text)
    return Examination.from_json(json.loads(text))
