"""Noticing that the running level's file has been edited, and reading it again."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from robotgrid.levels.level import Level, parse_level
from robotgrid.levels.parsing.source_lines import read_text
from robotgrid.ui.background_work import in_background


class FileStamp(NamedTuple):
    """If this is unchanged, there is no need to read the file."""

    path: Path
    modified_at: int
    size: int


class FileWatcher:
    def __init__(self, get_level: Callable[[], Level]) -> None:
        self._get_level = get_level
        self._last_stamp: FileStamp | None = None
        self._is_broken = False

    async def reloaded(self) -> Level | None:
        """Return the running level anew, if its file has changed. Raise if it is now broken.

        A broken file that is put back as it was counts as changed, so that its error goes away.
        """
        level = self._get_level()
        if level.path is None or not self._was_touched(level.path):
            return None
        was_broken = self._is_broken
        self._is_broken = True  # until the file has been read and parsed without an error
        text = await in_background(read_text, level.path)
        if text == level.text and not was_broken:
            self._is_broken = False
            return None
        edited = await in_background(parse_level, text, level.path, level.flags)
        self._is_broken = False
        # This is slow on a large map, so work it out here. The screens get the remembered answer.
        await in_background(edited.is_same_world, level)
        is_still_running = self._get_level() is level
        return edited if is_still_running else None

    def _was_touched(self, path: Path) -> bool:
        """Has the file been written since the last look?"""
        try:
            status = path.stat()
        except OSError:
            return False  # an editor may be between deleting it and writing it
        before = self._last_stamp
        self._last_stamp = FileStamp(path, status.st_mtime_ns, status.st_size)
        return self._last_stamp != before
