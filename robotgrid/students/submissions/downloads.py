"""Finding each student's submission in what the user named: files, folders and zips.

Whatever no course site has named goes by one rule: each folder, zip or file at the top is a
student. A folder or a zip that is all alone only wraps the class, and is looked through.

A *group* is the entries of one file, zip or folder at the top: itself, and all that is in it.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import count
from pathlib import Path

from robotgrid.atomic_files import real_path
from robotgrid.errors import InputError
from robotgrid.students.agents.loading import split_name
from robotgrid.students.submissions.course_sites import HandIn, Student, split_by_site
from robotgrid.students.submissions.file_listing import (
    LARGEST_SUBMISSION,
    FileEntry,
    entry_of,
    folder_entries,
    zip_entries,
)
from robotgrid.students.submissions.loose_files import LooseFiles
from robotgrid.students.submissions.submission import (
    Download,
    Submission,
    student_name,
    submissions_of,
)
from robotgrid.students.submissions.unpacking import unpack

MOST_STUDENTS = 2000
LARGEST_DOWNLOAD = 4_000_000_000  # bytes, once unpacked


def find_submissions(
    names: Sequence[str], scratch: Path, ignored: Collection[str] = (), is_one_student: bool = False
) -> Download:
    """Zips and renamed files are unpacked in `scratch`. `ignored` are the command's own files."""
    names = list(dict.fromkeys(names))
    for name in names:
        if not os.path.exists(name) and not os.path.isfile(split_name(name)[0]):  # noqa: PTH110
            raise InputError(f"there is no file or folder {name}")
    finder = _Finder(scratch, ignored)
    if len(names) == 1 and _is_one_program(names[0]):
        download = Download([Submission.of_named_file(names[0])])
    elif is_one_student:
        download = finder.one_student(names)
    elif len(names) == 1:
        download = finder.one_name(names[0])
    else:
        download = finder.several_names(names)
    if not download.submissions:
        raise InputError(f"there is nothing to mark in {names[0]}")
    if not any(submission.named for submission in download.submissions):
        download.submissions.sort(key=lambda one: (one.name.casefold(), one.id))
    return download


class _Finder:
    """Turns names into submissions. What needs unpacking goes into new folders in `scratch`."""

    def __init__(self, scratch: Path, ignored: Collection[str]) -> None:
        self.scratch = scratch
        self.ignored = [real_path(Path(name)) for name in ignored]
        self._folder_numbers = count(1)

    # What the user named

    def one_name(self, name: str) -> Download:
        entries = self._listed(name)
        if entries[0].is_zip or _is_named_by_site(entries[0]):
            return self._class_of(entries)
        return self._class_of(_below(entries), Path(name))

    def several_names(self, names: list[str]) -> Download:
        """A shell's `*` names a download's parts one by one, so each may be just one student."""
        download = Download()
        named_by_site = []
        for name in names:
            entries = self._listed(name)
            if _is_named_by_site(entries[0]):
                named_by_site += entries
            elif _is_one_program(name):
                download.submissions.append(Submission.of_named_file(name))
            else:
                download.add(self._student_or_class(entries))
        download.add(self._class_of(named_by_site))
        return download

    def one_student(self, names: list[str]) -> Download:
        entries = []
        for listed in map(self._listed, names):
            if _holds_a_class(listed):
                raise InputError("this is a whole class, and --gradescope is for one student")
            entries += _below(listed)
        return Download(self._student(real_path(Path(names[0])).stem, entries))

    def _listed(self, name: str) -> list[FileEntry]:
        """The file or the folder itself, and then all that is in it but the command's own files."""
        path = Path(name)
        whole = real_path(path)
        top = entry_of(path, whole.name if path.name in ("", "..") else path.name)
        if top.is_file:
            return [top]
        ignored = [one.relative_to(whole).parts for one in self.ignored if whole in one.parents]
        return [top] + [
            entry.at(*top.parts, *entry.parts)
            for entry in folder_entries(path)
            if not any(entry.parts[: len(parts)] == parts for parts in ignored)
        ]

    def _student_or_class(self, group: list[FileEntry]) -> Download:
        """A folder or a zip is a class if it holds programs of two students or more."""
        download = self._class_of(group)
        if _holds_a_class(group):
            return download
        if sum(bool(one.programs) for one in download.submissions) < 2:
            return Download(self._student(_name_of(group), _below(group)))
        for submission in download.submissions:
            submission.name = student_name(f"{_name_of(group)}/{submission.name}")
        return download

    # A class

    def _class_of(
        self, entries: list[FileEntry], folder: Path | None = None, wrapper: str = ""
    ) -> Download:
        """`folder` is where the entries are, if on disk. `wrapper` names what they were all in."""
        handed, others = split_by_site(entries)
        groups = _by_top_name(others)
        if len(groups) == 1 and not handed:
            inner = _opened(others)
            if inner and not _is_one_refused_student(inner):
                inner_folder = None if _is_top_file(others) else others[0].path
                return self._class_of(inner, inner_folder, wrapper or _name_of(others))
        _check_size([one.entries for one in handed] + groups)

        folder = folder or self._spare_folder()
        download = Download()
        for one in handed:
            download.submissions += submissions_of(one, self._spare_folder(folder), folder)
        download.add(self._unnamed_students(groups, folder, download.submissions))

        has_folders = any(one.folder != folder and one.files for one in download.submissions)
        if wrapper and not handed and len(download.submissions) < 2 and not has_folders:
            return Download(self._student(wrapper, entries))  # it was one student's after all
        return download

    def _unnamed_students(
        self, groups: list[list[FileEntry]], folder: Path, named: list[Submission]
    ) -> Download:
        """The students among groups that no site has named. `named` are those that one has."""
        download = Download()
        with_folders = []
        sources: dict[Path, str] = {}
        for group in groups:
            if _holds_a_class(group):
                download.add(self._class_of(group))
            elif _is_top_file(group) and (placed := self._placed(group, folder)):
                sources |= placed
            else:
                with_folders += self._student(_name_of(group), _below(group), folder)

        loose = LooseFiles(sources, folder)
        students = []
        for submission in with_folders:
            if submission.refusal or not loose.uses(submission):
                students.append(submission)
                continue
            download.shared += submission.files
            is_unpacked_here = self._is_scratch(folder) and submission.folder.exists()
            if is_unpacked_here and not (folder / submission.name).exists():
                submission.folder.rename(folder / submission.name)
        download.submissions += students
        download.add(loose.as_students(named + students))
        return download

    def _placed(self, group: list[FileEntry], folder: Path) -> dict[Path, str]:
        """Put a loose file in the class's folder. Empty if it is a zip, or must be refused."""
        if any(entry.is_zip or entry.problem for entry in group):
            return {}
        if not self._is_scratch(folder):
            return {folder / group[0].parts[0]: group[0].source}
        try:
            return unpack(group, folder)
        except InputError:
            return {}

    def _student(
        self, name: str, entries: list[FileEntry], shared: Path | None = None
    ) -> list[Submission]:
        return submissions_of(HandIn([Student(name)], entries), self._spare_folder(shared), shared)

    def _spare_folder(self, shared: Path | None = None) -> Path:
        """A new one. It is inside the shared folder if that is in scratch, so that ../map works."""
        parent = shared if shared and self._is_scratch(shared) else self.scratch
        return parent / f".unpacked-{next(self._folder_numbers)}"

    def _is_scratch(self, folder: Path) -> bool:
        return folder.is_relative_to(self.scratch)


def _is_one_program(name: str) -> bool:
    return not os.path.isdir(name) and not name.lower().endswith(".zip")  # noqa: PTH112


def _is_named_by_site(entry: FileEntry) -> bool:
    handed, _ = split_by_site([entry])
    return bool(handed)


def _by_top_name(entries: list[FileEntry]) -> list[list[FileEntry]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[entry.parts[0]].append(entry)
    return list(groups.values())


def _is_top_file(group: list[FileEntry]) -> bool:
    return all(entry.is_file and len(entry.parts) == 1 for entry in group)


def _name_of(group: list[FileEntry]) -> str:
    name = group[0].parts[0]
    return Path(name).stem if _is_top_file(group) else name


def _below(group: list[FileEntry]) -> list[FileEntry]:
    """What is in a folder, by paths from there. A file stays as it is, as does any problem."""
    below = [entry.at(*entry.parts[1:]) for entry in group if len(entry.parts) > 1]
    return below + [one for one in group if len(one.parts) == 1 and (one.problem or one.is_file)]


def _opened(group: list[FileEntry]) -> list[FileEntry]:
    """What is in it. An ordinary file has nothing in it."""
    if _is_top_file(group):
        return zip_entries(group[0]) if group[0].is_zip else []
    return _below(group)


def _holds_a_class(group: list[FileEntry]) -> bool:
    """Whether a site has named several students in it, as in one section's download."""
    while len(_by_top_name(group)) == 1 and not group[0].problem:
        if _is_top_file(group) and group[0].zips_around:
            return False  # it would have to be unpacked just to look
        group = _opened(group)
    return len(split_by_site(group)[0]) > 1


def _is_one_refused_student(entries: list[FileEntry]) -> bool:
    """With no sign of several students, one bad entry gets the whole zip refused."""
    students = {entry.parts[0] for entry in entries if len(entry.parts) > 1 or entry.is_zip}
    is_bad = any((one.problem or one.size > LARGEST_SUBMISSION) and not one.path for one in entries)
    is_unopened = len(entries) == 1 and bool(entries[0].problem)
    return (is_bad or is_unopened) and len(students) < 2 and not split_by_site(entries)[0]


def _check_size(students: list[list[FileEntry]]) -> None:
    if len(students) > MOST_STUDENTS:
        raise InputError(f"there are over {MOST_STUDENTS:,} submissions. Mark them in parts")
    sizes = [sum(entry.size for entry in group if entry.zips_around) for group in students]
    if sum(size for size in sizes if size <= LARGEST_SUBMISSION) > LARGEST_DOWNLOAD:
        raise InputError(f"the zip holds over {LARGEST_DOWNLOAD // 10**9} GB. Unzip it first")
