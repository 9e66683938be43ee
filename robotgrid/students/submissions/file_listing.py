"""Listing a folder or a zip in one form, without unpacking anything."""

import io
import os
import posixpath
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from robotgrid.errors import InputError
from robotgrid.formatting import printable

LARGEST_SUBMISSION = 200_000_000  # bytes, once unpacked
MOST_ENTRIES = 100_000  # in one folder or zip
DEEPEST_FOLDER = 30
DEEPEST_ZIP = 4  # zips inside each other, counting the download itself
LONGEST_PATH = 300  # characters that are shown
LONGEST_LINK = 4096
ANSWER_SUFFIX = ".rganswer"

# What an editor, an operating system or an installer left there. So is any name that begins ".".
CLUTTER = {"__macosx", "__pycache__", "site-packages", "node_modules", "thumbs.db", "desktop.ini"}
VIRTUAL_ENVIRONMENT_FILE = "pyvenv.cfg"

# From the zip format: what begins each line of its index, and two of an entry's flags.
INDEX_SIGNATURE = b"PK\x01\x02"
ENCRYPTED_FLAG = 0x1
UTF8_NAME_FLAG = 0x800

READING_ERRORS = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)


class FileEntry(NamedTuple):
    """A file or a folder. Folders are listed too, so that an empty one is not overlooked."""

    parts: tuple[str, ...]  # its path from the folder that is being looked at
    source: str  # where the user would find it, as in "class.zip/ada/agent.py"
    size: int = 0
    read: Callable[[], bytes] | None = None  # None for a folder
    path: Path | None = None  # None inside a zip
    zips_around: int = 0
    problem: str = ""  # why it must be refused, as words to follow its name

    @property
    def is_file(self) -> bool:
        return self.read is not None

    @property
    def is_zip(self) -> bool:
        return self.is_file and self.parts[-1].lower().endswith(".zip")

    def at(self, *parts: str) -> "FileEntry":
        return self._replace(parts=parts)


def readable(name: str, longest: int = LONGEST_PATH) -> str:
    """A file's or a student's name as short, safe text. Its middle goes if it is too long."""
    # Python keeps each byte of a name that is not UTF-8 as a surrogate. Latin-1 is the likeliest.
    name = re.sub("[\udca0-\udcff]", lambda byte: chr(ord(byte[0]) - 0xDC00), name)
    name = printable(unicodedata.normalize("NFC", name)).strip()
    if len(name) > longest:
        kept = (longest - 1) // 2
        return f"{name[:kept]}…{name[-kept:]}"
    return name


def is_answer(path: Path) -> bool:
    return path.name.lower().endswith(ANSWER_SUFFIX)


def is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in CLUTTER


def entry_of(path: Path, *parts: str) -> FileEntry:
    """A file or a folder on disk. By default, its only part is its name."""
    entry = FileEntry(parts or (path.name,), str(path), path=path)
    if os.path.isdir(path):  # noqa: PTH112
        return entry
    if os.path.isfile(path):
        return entry._replace(size=path.stat().st_size, read=path.read_bytes)
    return entry._replace(read=bytes, problem="is a broken link, or is no ordinary file")


def folder_entries(folder: Path) -> list[FileEntry]:
    """All that is in it, at any depth, in the order of their names."""
    entries = []
    for entry in _walk(folder, ()):
        entries.append(entry)
        if len(entries) > MOST_ENTRIES:
            raise InputError(f"{folder} holds over {MOST_ENTRIES:,} files. Name a smaller folder")
    return entries


def _walk(folder: Path, above: tuple[str, ...]) -> Iterator[FileEntry]:
    try:
        names = sorted(path.name for path in folder.iterdir() if not is_clutter(path.name))
    except OSError as error:
        if not above:
            raise InputError(f"cannot read {folder}: {error.strerror}") from None
        yield FileEntry(above, str(folder), problem=f"cannot be read: {error.strerror}")
        return
    for name in names:
        path = folder / name
        entry = entry_of(path, *above, name)
        if entry.is_file:
            yield entry
        elif len(entry.parts) > DEEPEST_FOLDER:
            yield entry._replace(problem=f"is over {DEEPEST_FOLDER} folders deep")
        elif not os.path.isfile(path / VIRTUAL_ENVIRONMENT_FILE):
            yield entry
            if not above or not path.is_symlink():  # a student's link could lead anywhere
                yield from _walk(path, entry.parts)


def zip_entries(archive: FileEntry) -> list[FileEntry]:
    """All that is in a zip. If it must be refused, the one entry is the zip, with its problem."""
    try:
        entries = _read_index(archive)
    except InputError as error:
        return [archive._replace(problem=str(error)).at(archive.parts[-1])]
    except READING_ERRORS:
        return [archive._replace(problem="is damaged, or is not a zip").at(archive.parts[-1])]
    environments = {one.parts[:-1] for one in entries if one.parts[-1] == VIRTUAL_ENVIRONMENT_FILE}
    kept = [_without_clutter(entry, environments) for entry in entries]
    return [entry for entry in kept if entry.parts]


def _without_clutter(entry: FileEntry, environments: set[tuple[str, ...]]) -> FileEntry:
    """Clutter is replaced by the folder that it is in, which a zip need not list by itself."""
    for depth, part in enumerate(entry.parts):
        if is_clutter(part) or entry.parts[: depth + 1] in environments:
            return FileEntry(entry.parts[:depth], entry.source, zips_around=entry.zips_around)
    return entry


def _read_index(archive: FileEntry) -> list[FileEntry]:
    assert archive.read
    if archive.problem:
        raise InputError(archive.problem)
    if archive.zips_around >= DEEPEST_ZIP:
        raise InputError(f"is inside {DEEPEST_ZIP} other zips, which is too deep")
    if archive.size <= LARGEST_SUBMISSION:
        content = archive.read()
        if content.count(INDEX_SIGNATURE) > MOST_ENTRIES:  # far quicker than reading the index
            raise InputError(f"holds over {MOST_ENTRIES:,} files")
        opened = zipfile.ZipFile(io.BytesIO(content))
    elif archive.path:
        opened = zipfile.ZipFile(archive.path)
    else:
        raise InputError(f"is over {LARGEST_SUBMISSION // 10**6} MB")
    entries = [_zip_entry(archive, opened, member) for member in opened.infolist()]
    return [entry for entry in entries if entry.parts]


def _zip_entry(archive: FileEntry, opened: zipfile.ZipFile, member: zipfile.ZipInfo) -> FileEntry:
    name = member.filename
    if not member.flag_bits & UTF8_NAME_FLAG:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so
            name = name.encode("cp437").decode("utf-8")
    name = name.replace("\\", "/")  # as some Windows programs write it
    inward = re.sub(r"^(\.{0,2}/)+", "", name)  # whose it is shows in the first real name
    parts = [part for part in inward.split("/") if part not in ("", ".")]
    return FileEntry(
        parts=tuple(re.sub(r"^\.\.$|:", "_", part) for part in parts[: DEEPEST_FOLDER + 1]),
        source=f"{archive.source}/{name}",
        size=member.file_size,
        read=None if name.endswith("/") else partial(opened.read, member),
        zips_around=archive.zips_around + 1,
        problem=_problem_of(opened, member, name),
    )


def _problem_of(opened: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> str:
    """Why a file in a zip is unsafe or impossible to unpack, or "" if it is neither."""
    if ".." in name.split("/") or _leaves_zip(name):
        return "points outside its zip"
    if name.count("/") > DEEPEST_FOLDER:
        return f"is over {DEEPEST_FOLDER} folders deep"
    if member.flag_bits & ENCRYPTED_FLAG:
        return "needs a password"
    # Only these two are unpacked a little at a time, and so cannot outgrow their stated size.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "is compressed in an unusual way"
    if stat.S_ISLNK(member.external_attr >> 16):  # any other link is unpacked as a small file
        with opened.open(member) as link:
            target = link.read(LONGEST_LINK).decode("latin-1")
        if _leaves_zip(posixpath.join(posixpath.dirname(name), target)):
            return "is a link that points outside its zip"
    return ""


def _leaves_zip(name: str) -> bool:
    return bool(re.match(r"/|[A-Za-z]:/|\.\.(/|$)", posixpath.normpath(name)))
