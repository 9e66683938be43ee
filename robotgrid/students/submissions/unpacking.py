"""Putting one student's files on disk, under their own names and with their zips opened."""

from pathlib import Path

from robotgrid.atomic_files import unused_name
from robotgrid.errors import InputError
from robotgrid.students.submissions.file_listing import (
    LARGEST_SUBMISSION,
    READING_ERRORS,
    FileEntry,
    readable,
    zip_entries,
)

MOST_FILES = 2000
LONGEST_NAME = 60  # characters, in a message


def unpack(entries: list[FileEntry], folder: Path) -> dict[Path, str]:
    """Write them in `folder`, and return where each file came from.

    Raises InputError, with the reason, if they must be refused. Sizes are checked before anything
    is written.
    """
    sources = {}
    for entry in _StudentLimits().files_of(entries):
        assert entry.read
        path = folder.joinpath(*entry.parts)
        try:
            if not path.absolute().is_relative_to(folder.absolute()) or ".." in entry.parts:
                raise ValueError("only a name that is special to Windows could get this far")
            path.parent.mkdir(parents=True, exist_ok=True)
            path = unused_name(str(path.with_suffix("")), path.suffix)
            path.write_bytes(entry.read())
        except READING_ERRORS as error:
            reason = getattr(error, "strerror", None) or "it is damaged"
            raise refusal(entry, f"cannot be unpacked: {reason}") from None
        sources[path] = entry.source
    return sources


def refusal(entry: FileEntry, problem: str) -> InputError:
    return InputError(f"{readable(entry.parts[-1], LONGEST_NAME)} {problem}")


class _StudentLimits:
    """One student's limits, which all of their zips share."""

    def __init__(self) -> None:
        self.size = 0
        self.count = 0

    def files_of(self, entries: list[FileEntry]) -> list[FileEntry]:
        """Each zip is replaced by what is in it."""
        for entry in entries:
            self._take(entry)
        files = [entry for entry in entries if entry.is_file and not entry.is_zip]
        for archive in [entry for entry in entries if entry.is_zip]:
            inside = self.files_of(zip_entries(archive))
            folder = archive.parts[:-1]
            depth = len(folder)
            taken = {one.parts[depth] for one in files if one.parts[:-1][:depth] == folder}
            if any(one.parts[0] in taken for one in inside):
                folder += (f"{archive.parts[-1]} unzipped",)
            files += [one.at(*folder, *one.parts) for one in inside]
        return files

    def _take(self, entry: FileEntry) -> None:
        self.size += entry.size
        self.count += entry.is_file
        if entry.problem:
            raise refusal(entry, entry.problem)
        if self.size > LARGEST_SUBMISSION:
            raise refusal(entry, f"takes it over the limit of {LARGEST_SUBMISSION // 10**6} MB")
        if self.count > MOST_FILES:
            raise InputError(f"it has over {MOST_FILES:,} files")
