"""Keeping a program from changing anything outside a scratch folder.

The program runs in an empty folder that stands for its own. A file of its own that it opens is
copied in first, so it finds its data, and whatever it saves replaces only the copy. A write to
anywhere else goes to the scratch folder as well, and deleting or renaming there does nothing. It
can start no other program, and open no connection.

This guards against honest programs' habits. It is no sandbox against one that means harm.
"""

import builtins
import io
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
FOLDERS_ABOVE = 3  # so that a path such as ../../data/map.txt is still in the scratch folder

# Functions of `os` that change what a path names, and how many of their arguments are paths.
CHANGING_FUNCTIONS = {
    "remove": 1,
    "unlink": 1,
    "rmdir": 1,
    "mkdir": 1,
    "chmod": 1,
    "utime": 1,
    "truncate": 1,
    "rename": 2,
    "replace": 2,
    "link": 2,
    "symlink": 2,
}
# Python's audit events: https://docs.python.org/3/library/audit_events.html
REFUSED_EVENTS = {
    "subprocess.Popen": "start another program",
    "os.exec": "start another program",
    "os.spawn": "start another program",
    "os.posix_spawn": "start another program",
    "os.startfile": "start another program",
    "os.fork": "start another process",
    "os.forkpty": "start another process",
    "_posixsubprocess.fork_exec": "start another process",
    "_winapi.CreateProcess": "start another process",
    "socket.connect": "use the network",
    "socket.bind": "use the network",
    "socket.getaddrinfo": "use the network",
}
AUDITED_EVENTS = {*REFUSED_EVENTS, "open", "sqlite3.connect"}


class RefusedError(PermissionError):
    """The program tried something that would leave a trace."""


class FileGuard:
    """`own_folder` is where the program really is. Once installed, a guard cannot be removed."""

    def __init__(self, own_folder: Path, scratch: Path) -> None:
        self.own_folder = own_folder
        self.scratch = scratch.resolve()
        self.runs = 0
        self.folder = self.scratch  # the one that stands for `own_folder`
        self._real_open = io.open

    def enter_new_folder(self) -> None:
        """Each run starts afresh, so that none loads the table that another saved."""
        self.runs += 1
        self.folder = self.scratch.joinpath(str(self.runs), *["folder"] * FOLDERS_ABOVE)
        self.folder.mkdir(parents=True)
        os.chdir(self.folder)

    def install(self) -> None:
        sys.dont_write_bytecode = True
        builtins.open = io.open = self._open
        for name, path_count in CHANGING_FUNCTIONS.items():
            setattr(os, name, self._only_in_scratch(getattr(os, name), path_count))
        shutil.rmtree = self._only_in_scratch(shutil.rmtree, 1)  # type: ignore[assignment]
        os.path.exists = self._exists_or_is_copied(os.path.exists)  # type: ignore[assignment]

        # Nearly always these clear the screen or install something, so the program goes on.
        os.system = subprocess.call = subprocess.check_call = _succeed
        subprocess.run = _run_nothing  # type: ignore[assignment]

        # Python calls this whenever the tracer looks at a frame, so it must be quick. A plain
        # function is: for a method, each call begins with a failed search for `__cantrace__`.
        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event in AUDITED_EVENTS:
                self._audit(event, arguments)

        sys.addaudithook(audit)

    def is_in_scratch(self, path: Any) -> bool:
        return Path(os.path.realpath(os.fsdecode(path))).is_relative_to(self.scratch)

    def original_of(self, path: Any) -> Path:
        """The user's file that a path in the scratch folder stands for."""
        relative = os.path.relpath(os.fsdecode(path), self.folder)
        return Path(os.path.normpath(self.own_folder / relative))

    def _open(self, file: Any, mode: str = "r", *arguments: Any, **keywords: Any) -> Any:
        is_path = isinstance(file, str | bytes | os.PathLike) and file != os.devnull
        if is_path:
            file = self._path_to_open(Path(os.fsdecode(file)), mode)
        return self._real_open(file, mode, *arguments, **keywords)

    def _path_to_open(self, path: Path, mode: str) -> str:
        """The copy in the scratch folder, or the path itself if a file elsewhere is only read."""
        is_writing = bool(set(mode) & set("wax+"))
        if self.is_in_scratch(path):
            original = self.original_of(path)
            copy = path
        else:
            original = path.absolute()
            copy = self.scratch.joinpath(str(self.runs), "elsewhere", *original.resolve().parts[1:])
            if not is_writing and not copy.exists():
                return str(path)
        if is_writing:
            copy.parent.mkdir(parents=True, exist_ok=True)
        if "w" not in mode:
            self._copy_in(original, copy)
        return str(copy)

    def _copy_in(self, original: Path, copy: Path) -> None:
        if not os.path.lexists(copy) and os.path.isfile(original):
            copy.parent.mkdir(parents=True, exist_ok=True)
            with self._real_open(original, "rb") as source, self._real_open(copy, "wb") as target:
                shutil.copyfileobj(source, target)

    def _exists_or_is_copied(self, exists: Callable[[Any], bool]) -> Callable[[Any], bool]:
        """Its text files are there when it looks, but not a saved table, so it trains afresh."""

        def guarded(path: Any) -> bool:
            is_text = isinstance(path, str) and path.endswith((".txt", ".json", ".yaml", ".csv"))
            if is_text and self.is_in_scratch(path):
                self._copy_in(self.original_of(path), Path(path))
            return exists(path)

        return guarded

    def _only_in_scratch(self, function: Callable[..., Any], path_count: int) -> Callable[..., Any]:
        """The function, made to do nothing unless its first `path_count` paths are in scratch."""

        def guarded(*arguments: Any, **keywords: Any) -> Any:
            paths = [path for path in arguments[:path_count] if not isinstance(path, int)]
            if paths and all(self.is_in_scratch(path) for path in paths):
                return function(*arguments, **keywords)
            return None

        return guarded

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Python calls this before each such event, so it catches what the functions above miss."""
        if event in REFUSED_EVENTS:
            raise RefusedError(f"it may not {REFUSED_EVENTS[event]} here")
        opens_to_write = event == "open" and arguments[2] & WRITING_FLAGS
        if opens_to_write or event == "sqlite3.connect":
            path = arguments[0]
            if not isinstance(path, int) and path != os.devnull and not self.is_in_scratch(path):
                raise RefusedError(f"it may not write to {path} here")


def _succeed(*arguments: Any, **keywords: Any) -> int:
    return 0


def _run_nothing(command: Any, *arguments: Any, **keywords: Any) -> Any:
    return subprocess.CompletedProcess(command, 0, "", "")
