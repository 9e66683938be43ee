"""Writing a file so that a crash leaves the old one or the new one, never half."""

import os
import shutil
from pathlib import Path

from robotgrid.errors import InputError


def write_atomically(path: Path, content: bytes) -> None:
    target = path.resolve()  # write through a symbolic link, not over it
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is not a file. Give a file name")
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            try:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
                file.close()
                if target.exists():
                    shutil.copymode(target, draft)
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def check_writable(path: Path) -> None:
    """Fail now, rather than after a long job, if the result will have nowhere to go."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder. Give a file name")
    if not os.access(path.resolve().parent, os.W_OK):
        raise InputError(f"cannot write {path}: its folder is missing or read-only")


def unused_name(stem: str, suffix: str) -> Path:
    """Return a name in the current folder that no file has yet."""
    path, number = Path(stem + suffix), 1
    while path.exists():
        number += 1
        path = Path(f"{stem}-{number}{suffix}")
    return path


def typed_path(text: str) -> Path:
    """A file name as typed into the app, where no shell has expanded `~`."""
    if not text or len(text.encode()) > 250 or not text.isprintable():
        raise InputError("type a file name, of at most 250 plain characters")
    return Path(text).expanduser() if text.startswith("~/") else Path(text)
