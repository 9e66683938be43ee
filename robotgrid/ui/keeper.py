"""Keeping runs that were not saved: now and then, when one is replaced, and on leaving."""

import threading
from collections.abc import Callable
from pathlib import Path

from robotgrid.errors import REFUSALS, explained
from robotgrid.learning.trainer import Trainer
from robotgrid.ui.background import in_background
from robotgrid.ui.session import Session

EVERY = 60  # seconds; a crash, or a window closed on Windows, loses no more than this
WORTH_KEEPING = 1000  # steps, in a run that was replaced


class Keeper:
    def __init__(self, current: Callable[[], Session]) -> None:
        self.current = current
        self._waiting: list[tuple[Trainer, Path]] = []
        self._lock = threading.Lock()

    def _note(self, session: Session, least: int = 1) -> None:
        run = session.run
        if isinstance(run, Trainer) and run.at.steps >= least:
            from robotgrid.learning.keeping import fresh_name

            if run.at.steps not in (session.kept_steps, *run.files.values()):
                session.kept_as, session.kept_steps = (
                    session.kept_as or fresh_name(run),
                    run.at.steps,
                )
                self._waiting.append((run.copy(), session.kept_as))

    def _write(self) -> list[str]:
        problems = []
        with self._lock:  # leaving waits here for a write that is under way
            while self._waiting:
                from robotgrid.learning.keeping import keep

                try:
                    keep(*self._waiting.pop(0))
                except REFUSALS as error:
                    problems.append(f"The run was not kept: {explained(error)}")
        return problems

    def replaced(self, session: Session) -> None:
        self._note(session, WORTH_KEEPING)
        threading.Thread(target=self._write, daemon=True).start()

    async def keep_meanwhile(self) -> None:
        self._note(self.current())
        await in_background(self._write)

    def keep_all(self) -> list[str]:
        """Return what went wrong."""
        self._note(self.current())
        return self._write()
