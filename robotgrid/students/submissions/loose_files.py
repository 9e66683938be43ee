"""The files that lie at the top of a download, in no student's folder and under no site's name.

Each is a student, unless it is a helper or a data file that the others may share.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from robotgrid.students.programs.source import is_program
from robotgrid.students.submissions.file_listing import readable
from robotgrid.students.submissions.programs_and_helpers import (
    ImportGraph,
    ProgramFile,
    programs_among,
)
from robotgrid.students.submissions.submission import Download, Submission, student_name

NOBODYS_FILE = re.compile(
    r"(readme|licen[cs]e|makefile|requirements|notes|report|write-?up)\b.*"
    r"|.*\.(csv|tsv|json|ya?ml|toml|ini|cfg|log|npy|npz|pkl|pickle|rgrun)",
    re.IGNORECASE,
)
MOST_WORDS_IN_HELPER = 2  # a test.py or a utils.py with more is somebody's whole program


class LooseFiles:
    def __init__(self, sources: dict[Path, str], folder: Path) -> None:
        """`sources` has each file in `folder`, and where it came from."""
        self.sources = sources
        self.folder = folder
        self.programs = programs_among(sources)
        self.graph = ImportGraph(self.programs)

    def uses(self, neighbour: Submission) -> bool:
        """Whether one of them imports this folder, or reads data from it. It is then no student."""
        if neighbour.programs:
            return any(neighbour.name in program.imports for program in self.programs)
        path_into_it = rf"[\"'](\./)?{re.escape(neighbour.name)}[\"'/\\]"
        return any(re.search(path_into_it, program.text) for program in self.programs)

    def as_students(self, neighbours: Sequence[Submission]) -> Download:
        """Files that differ only in their suffix, as ada.py and ada.pdf do, are one student's."""
        students: dict[str, Submission] = {}
        mains = self._mains(neighbours)
        for main in mains:
            student = students.setdefault(main.path.stem, self._new_student(main.path))
            for program in self.graph.with_helpers(main):
                student.add_file(program.path, self.sources[program.path])
                student.programs.append(program)

        owned = {main.path for main in mains}
        by_folder = {neighbour.name: neighbour for neighbour in neighbours}
        for path in [path for path in self.sources if not is_program(path.name)]:
            if path.stem in by_folder and path.stem not in students:
                by_folder[path.stem].add_file(path, self.sources[path])
            elif path.stem in students or not self._is_nobodys(path, neighbours):
                student = students.setdefault(path.stem, self._new_student(path))
                student.add_file(path, self.sources[path])
            else:
                continue
            owned.add(path)
        shared = [readable(source) for path, source in self.sources.items() if path not in owned]
        return Download(list(students.values()), shared)

    def _is_nobodys(self, path: Path, neighbours: Sequence[Submission]) -> bool:
        """Any other file, even dan.txt or a photograph, may be all that someone handed in."""
        programs = self.programs + [one for neighbour in neighbours for one in neighbour.programs]
        is_used = any(path.name in program.text for program in programs)
        return is_used or bool(NOBODYS_FILE.fullmatch(path.name))

    def _new_student(self, path: Path) -> Submission:
        return Submission(student_name(path.stem), folder=self.folder)

    def _mains(self, neighbours: Sequence[Submission]) -> list[ProgramFile]:
        """The programs that are each somebody's submission, and are nobody's helper."""
        wanted = {name for neighbour in neighbours for name in _wanted_from_outside(neighbour)}
        return [
            program
            for program in self.graph.unimported()
            if not (program.is_module and program.name in wanted)
            and (not program.is_named_like_helper or program.learning_words > MOST_WORDS_IN_HELPER)
        ]


def _wanted_from_outside(submission: Submission) -> set[str]:
    """The modules that it imports and does not bring."""
    imported = {name for program in submission.programs for name in program.imports}
    return imported - {program.path.stem for program in submission.programs}
