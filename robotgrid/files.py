"""Writing a file so that a crash leaves the old one or the new one, and nobody's work is lost."""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from robotgrid.errors import InputError
from robotgrid.text import digest


def data_folder() -> Path:
    import platformdirs

    return Path(os.environ.get("ROBOTGRID_DATA") or platformdirs.user_data_dir("robotgrid"))


def real(path: Path) -> Path:
    """Where a path leads. Unlike `resolve`, this does not raise on a loop of links."""
    return Path(os.path.realpath(path))


def check_writable(path: Path) -> None:
    """Fail now, rather than after a long job, if the result will have nowhere to go."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        mode = stat.S_IFREG | stat.S_IWUSR
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    if not stat.S_ISREG(mode):
        raise InputError(f"cannot write {path}: it is not a file. Give a file name")
    if not mode & 0o222 or (path.exists() and not os.access(path, os.W_OK)):
        raise InputError(f"cannot write {path}: it is read-only. Choose another name")
    if not os.access(real(path).parent, os.W_OK):
        raise InputError(f"cannot write {path}: its folder is missing or read-only")


def write_atomically(path: Path, content: bytes) -> None:
    check_writable(path)
    target = real(path)  # write through a symbolic link, not over it
    draft = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.tmp")
    try:
        try:
            with draft.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def content_of(path: Path) -> bytes:
    """Empty if there is no such file, as there is then nothing to lose."""
    check_writable(path)
    try:
        return path.read_bytes() if path.exists() else b""
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _receipt(path: Path) -> Path:
    return data_folder() / "exports" / digest(str(real(path)))[:32]


def check_export(path: Path, subject: str) -> None:
    """A CSV cannot say who wrote it, so each export leaves a receipt in the data folder."""
    if content := content_of(path):
        with suppress(OSError):
            if _receipt(path).read_bytes() == digest(subject, content).encode():
                return
        raise InputError(
            f"{path} exists, and is not an unchanged export of the same thing. "
            "Choose another name, or add --overwrite"
        )


def write_export(path: Path, subject: str, text: str | bytes) -> None:
    write_atomically(path, content := text.encode() if isinstance(text, str) else text)
    with suppress(OSError):  # without a receipt, the file is only never replaced
        _receipt(path).parent.mkdir(parents=True, exist_ok=True)
        _receipt(path).write_text(digest(subject, content))


def unused_name(stem: str, suffix: str) -> Path:
    """Return a name that no file has yet."""
    path, number = Path(stem + suffix), 1
    while os.path.lexists(path):
        number += 1
        path = Path(f"{stem}-{number}{suffix}")
    return path


def typed_path(text: str, suffix: str = "") -> Path:
    """A file name as typed into the app, where no shell has expanded `~`."""
    if not text or len(text.encode()) > 240 or not text.isprintable():
        raise InputError("type a file name, of at most 240 plain characters")
    path = Path(text).expanduser() if text.startswith(("~/", "~\\")) else Path(text)
    return path if path.suffix or not path.name else path.with_name(path.name + suffix)


def newest_first(paths: list[Path]) -> list[Path]:
    times = {}
    for path in paths:
        with suppress(OSError):  # another copy of the app may just have removed it
            times[path] = path.stat().st_mtime
    return sorted(times, key=times.__getitem__, reverse=True)
