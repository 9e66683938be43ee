"""The app's end of a program's process: starting it, talking to it, and ending it."""

import pickle
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from robotgrid.processes import start_module
from robotgrid.students.live.messages import StepRequest
from robotgrid.students.marking.marking_process import ENVIRONMENT


class ProgramProcess:
    """`job` is STEPPING or MARKING. The file is read as the process starts."""

    def __init__(self, path: Path, job: str, seed: int = 0) -> None:
        self._scratch = tempfile.mkdtemp(prefix="robotgrid-")
        arguments = (job, str(path.absolute()), self._scratch, str(seed))
        self._process = start_module(
            "robotgrid.students.live",
            *arguments,
            folder=self._scratch,
            environment=ENVIRONMENT,
            has_pipes=True,
        )

    def send(self, order: StepRequest) -> None:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # it has ended, which `receive` will tell
            self._process.stdin.write(pickle.dumps(order))
            self._process.stdin.flush()

    def receive(self) -> Any:
        """Wait for its next message. Returns None if the process has ended."""
        assert self._process.stdout
        try:
            return pickle.load(self._process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            return None

    def close(self) -> None:
        """Kill it, and delete whatever it wrote. Any thread that waits in `receive` gets None."""
        self._process.kill()
        self._process.wait()
        for stream in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                assert stream
                stream.close()
        shutil.rmtree(self._scratch, ignore_errors=True)
