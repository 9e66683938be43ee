"""Autosave: once a minute, when a run is replaced, and on leaving.

A run waits in memory until it has been written, so a write that fails is tried again.
"""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from robotgrid.atomic_files import real_path, unused_name
from robotgrid.errors import USER_ERRORS, as_input_error
from robotgrid.formatting import printable, with_count
from robotgrid.training.timeline import UserChange
from robotgrid.training.trainer import Trainer
from robotgrid.ui.background_work import in_background
from robotgrid.ui.run_session import RunSession

AUTOSAVE_SECONDS = 60  # a crash, or a window closed on Windows, loses no more than this


class SessionPosition(NamedTuple):
    """Where a session's run stands. Steps alone do not say, as it can be rewound and changed."""

    steps: int
    changes: tuple[UserChange, ...]

    @classmethod
    def of(cls, session: RunSession) -> "SessionPosition":
        timeline = session.past()
        return cls(session.run.position.steps, tuple(timeline.changes[: timeline.applied]))

    def leads_to(self, later: "SessionPosition") -> bool:
        """Did the run pass through this position on its way to the other?

        It did if the other is no earlier, and its changes are these and then only later ones.
        """
        count = len(self.changes)
        if self.steps > later.steps or later.changes[:count] != self.changes:
            return False
        return all(change.step >= self.steps for change in later.changes[count:])


@dataclass
class SessionFiles:
    """The files that hold one session's run, and the position that each holds."""

    saved: dict[Path, SessionPosition] = field(default_factory=dict)  # or opened, by the user
    autosaved: dict[Path, SessionPosition] = field(default_factory=dict)  # or waiting to be


class Autosaver:
    """Saving takes two steps. `_queue` copies the run, which must be done on the app's own thread,
    as the run is changing there. `_write` then writes the copies, on any thread.
    """

    def __init__(self, get_session: Callable[[], RunSession], warn: Callable[[str], None]) -> None:
        """`warn` puts a message on screen, and may be called from any thread."""
        self._get_session = get_session
        self._warn = warn
        self._files: WeakKeyDictionary[RunSession, SessionFiles] = WeakKeyDictionary()
        self._waiting: dict[Path, Trainer] = {}  # copies to write, by where each will go
        self._waiting_lock = threading.Lock()
        self._writing_lock = threading.Lock()  # leaving waits on it for a write that is under way
        self._has_warned = False
        self._saved_here: list[Path] = []

    @property
    def waiting_count(self) -> int:
        return len(self._waiting)

    def files_of(self, session: RunSession) -> SessionFiles:
        return self._files.setdefault(session, SessionFiles())

    def note_saved(self, session: RunSession, path: Path, position: SessionPosition) -> None:
        """The user's own file holds the run, so no autosave of it or its past is still owed."""
        files = self.files_of(session)
        files.saved[real_path(path)] = position
        with self._waiting_lock:
            for autosave, earlier in list(files.autosaved.items()):
                if autosave in self._waiting and earlier.leads_to(position):
                    del self._waiting[autosave]
                    del files.autosaved[autosave]

    def autosave_replaced(self, session: RunSession) -> None:
        """Autosave, in the background, a run that another is about to replace."""
        if self._queue(session):
            self._has_warned = False  # warn afresh, as a failure now would lose another run
            threading.Thread(target=self._write_or_warn, daemon=True).start()

    async def autosave_in_background(self) -> None:
        """Autosave the present run in the background. The app calls this once a minute."""
        self._queue(self._get_session())
        await in_background(self._write_or_warn)

    def autosave_now(self) -> str:
        """Autosave at once. Return what went wrong, if anything did."""
        self._queue(self._get_session())
        return self._write()

    def autosave_all(self) -> list[str]:
        """Autosave for the last time. Return what the user must be told once the screen is gone."""
        news = [printable(f"Saved {path}") for path in self._saved_here]
        problem = self.autosave_now()
        if problem:
            lost = with_count(self.waiting_count, "run")
            news.append(
                f"Autosave failed, and {lost} could not be kept: {problem}. "
                "Set ROBOTGRID_DATA to a folder that can be written"
            )
        return news

    def save_waiting_here(self) -> None:
        """Save each run that autosave could not, under a new name in the current folder."""
        from robotgrid.storage.saved_runs import SUFFIX, save_run

        with self._writing_lock:
            for autosave, run in list(self._waiting.items()):
                path = unused_name(run.level.file_stem, SUFFIX)
                save_run(run, path)
                self._saved_here.append(path)
                del self._waiting[autosave]
                for files in self._files.values():
                    if autosave in files.autosaved:
                        files.saved[real_path(path)] = files.autosaved.pop(autosave)

    def _queue(self, session: RunSession) -> bool:
        """Set a copy of the run aside to be written, unless a file holds it. Return if we did."""
        if session.run.algorithm is None or not session.run.position.steps:
            return False  # a student's agent cannot be saved, and a new run is not worth it
        run: Trainer = session.past().trainer
        now = SessionPosition.of(session)
        if self._is_in_a_file(session, now):
            return False
        path = self._path_for(session, run, now)
        self.files_of(session).autosaved[path] = now
        with self._waiting_lock:
            self._waiting[path] = run.copy()
        return True

    def _is_in_a_file(self, session: RunSession, now: SessionPosition) -> bool:
        """Does a file already hold the run at this very position, or is one about to?"""
        files = self.files_of(session)
        known = files.saved | files.autosaved
        if not known:  # `--resume` may have opened it, from a file whose name we are not told
            return not now.changes and now.steps in session.run.files.values()
        return any(
            position == now and (path in self._waiting or os.path.isfile(path))
            for path, position in known.items()
        )

    def _path_for(self, session: RunSession, run: Trainer, now: SessionPosition) -> Path:
        """An autosave replaces one of the run's own past, so that a rewind destroys nothing."""
        from robotgrid.storage.autosave import fresh_name, is_autosave

        for path, position in self.files_of(session).autosaved.items():
            if position.leads_to(now) and (path in self._waiting or is_autosave(path)):
                return path
        return fresh_name(run)

    def _write(self) -> str:
        """Try to write each run that waits. Return what went wrong, if anything did."""
        problem = ""
        with self._writing_lock:
            with self._waiting_lock:
                waiting = list(self._waiting.items())
            for path, run in waiting:
                from robotgrid.storage.autosave import write_autosave

                try:
                    write_autosave(run, path)
                except USER_ERRORS as error:
                    problem = str(as_input_error(error))
                    continue
                with self._waiting_lock:
                    if self._waiting.get(path) is run:  # a later copy may have come meanwhile
                        del self._waiting[path]
        return problem

    def _write_or_warn(self) -> None:
        problem = self._write()
        if problem and not self._has_warned:
            self._warn(f"Autosave failed: {problem}. It tries again each minute. S saves the run.")
        self._has_warned = bool(problem)
