"""One student's files, on disk and ready to be marked."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from robotgrid.errors import InputError
from robotgrid.students.agents.loading import split_name
from robotgrid.students.submissions.course_sites import HandIn
from robotgrid.students.submissions.file_listing import FileEntry, readable
from robotgrid.students.submissions.programs_and_helpers import ProgramFile, programs_among
from robotgrid.students.submissions.unpacking import unpack

LONGEST_NAME = 80


@dataclass
class Submission:
    name: str
    id: str = ""
    is_late: bool = False
    folder: Path = Path()  # where its files are now, which may be a scratch folder
    shared_folder: Path | None = None  # it may import from here too
    sources: dict[Path, str] = field(default_factory=dict)  # each file, and where it came from
    files: list[str] = field(default_factory=list)  # all that was handed in, as the user finds it
    replaced: list[str] = field(default_factory=list)  # those that a later upload replaced
    refusal: str = ""  # why it was not opened
    programs: list[ProgramFile] = field(default_factory=list)
    named: str = ""  # FILE or FILE:CLASS, if the user named this very program

    @classmethod
    def of_named_file(cls, name: str) -> "Submission":
        path = Path(split_name(name)[0])
        submission = cls(student_name(path.stem), folder=path.parent, named=name)
        submission.add_file(path, name)
        return submission

    def add_file(self, path: Path, source: str) -> None:
        self.sources[path] = source
        if readable(source) not in self.files:
            self.files.append(readable(source))


@dataclass
class Download:
    """Every student's submission in what the user named."""

    submissions: list[Submission] = field(default_factory=list)
    shared: list[str] = field(default_factory=list)  # the files that were taken as nobody's

    def add(self, other: "Download") -> None:
        self.submissions += other.submissions
        self.shared += other.shared


def student_name(text: str) -> str:
    return readable(text, LONGEST_NAME) or "no name"


def submissions_of(handed: HandIn, spare_folder: Path, shared: Path | None) -> list[Submission]:
    """One for each of a team. They are unpacked in `spare_folder`, if they need to be."""
    submission = Submission("", is_late=handed.is_late, shared_folder=shared)
    files = [entry for entry in handed.entries if entry.is_file]
    submission.folder = _own_folder(handed.entries) or spare_folder
    sources = {submission.folder.joinpath(*entry.parts): entry.source for entry in files}
    try:
        if submission.folder == spare_folder:
            sources = unpack(handed.entries, spare_folder)
        submission.sources = sources
    except InputError as error:
        submission.refusal = str(error)
    submission.programs = programs_among(submission.sources)
    submission.replaced = [readable(entry.source) for entry in handed.replaced]
    listed = list(sources.values()) or [entry.source for entry in files]  # as for an empty zip
    submission.files = [*dict.fromkeys(map(readable, listed)), *submission.replaced]
    return [
        replace(submission, name=student_name(name), id=readable(id, LONGEST_NAME))
        for name, id in handed.students
    ]


def _own_folder(entries: list[FileEntry]) -> Path | None:
    """The folder that they are in, if they need no unpacking or renaming."""
    files = [entry for entry in entries if entry.is_file]
    if not files or not files[0].path or any(entry.problem or entry.is_zip for entry in entries):
        return None
    folder = files[0].path.parents[len(files[0].parts) - 1]
    return folder if all(one.path == folder.joinpath(*one.parts) for one in files) else None
