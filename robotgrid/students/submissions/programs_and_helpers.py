"""Telling the programs that are to be marked from their helpers, by reading them.

This happens in the main process, so it goes by patterns and never by Python's parser, which one
odd file could keep busy. A file with a syntax error also still has its helpers that way.
"""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from robotgrid.students.programs.source import LARGEST_CODE, LARGEST_FILE, is_program

IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+([\w., \t]*)", re.MULTILINE)
LEARNING_WORDS = (
    "reward",
    "gamma|discount",
    "alpha|learning_?rate",
    "epsilon",
    r"\.step\(",
    r"q.?\[",
)
HELPER_NAME = re.compile(
    r"__\w+__|setup|conftest|tests?(_.*)?|.*_test|utils?|utilities|helpers?|config|constants"
    r"|settings|plot(s|ting)?",
    re.IGNORECASE,
)


class ProgramFile:
    """A script or a notebook, and what its text suggests. It is never run here."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = path.stem
        self.is_readable = True
        try:
            self.text = _code_in(path)[:LARGEST_CODE]
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            self.text = ""
            self.is_readable = False  # its examination will give the reason

    @cached_property
    def imports(self) -> set[str]:
        """Every name in its imports that could be a file or a folder beside it."""
        names = set()
        for package, imported in IMPORT.findall(self.text):
            if package.partition(".")[0] not in sys.stdlib_module_names:
                without_aliases = re.sub(r"\bas\s+\w+", "", imported)
                names.update(re.findall(r"\w+", f"{package} {without_aliases}"))
        return names - sys.stdlib_module_names - {self.name}

    @cached_property
    def learning_words(self) -> int:
        """How many of the words of reinforcement learning it uses."""
        return sum(bool(re.search(word, self.text, re.IGNORECASE)) for word in LEARNING_WORDS)

    @property
    def is_module(self) -> bool:
        return self.path.suffix == ".py"

    @property
    def is_named_like_helper(self) -> bool:
        return bool(HELPER_NAME.fullmatch(self.name))

    def defines(self, name: str) -> bool:
        """Whether it has a class, a function or a variable of this name at its top level."""
        return bool(re.search(rf"^(class +|def +)?{name}\b *[(:=]", self.text, re.MULTILINE))


def _code_in(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(LARGEST_FILE)
    if path.suffix.lower() == ".ipynb":
        cells = json.loads(content)["cells"]
        return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    if b"\0" in content:
        raise ValueError("it is not text that Python reads")
    return content.decode("utf-8-sig", "replace").replace("\r", "\n")


def programs_among(paths: Iterable[Path]) -> list[ProgramFile]:
    return [ProgramFile(path) for path in paths if is_program(path.name)]


class ImportGraph:
    """Which of some programs import which."""

    def __init__(self, programs: Sequence[ProgramFile]) -> None:
        self.programs = programs
        modules = defaultdict(list)
        for program in programs:
            if program.is_module:
                modules[program.name].append(program)
        self._modules_imported_by = {
            program: [module for name in sorted(program.imports) for module in modules[name]]
            for program in programs
        }

    def with_helpers(self, *programs: ProgramFile) -> list[ProgramFile]:
        """These, the files that they import, and the files that those import in turn."""
        found = list(programs)
        seen = set(programs)
        for importer in found:
            found += [
                module for module in self._modules_imported_by[importer] if module not in seen
            ]
            seen.update(self._modules_imported_by[importer])
        return found

    def unimported(self) -> list[ProgramFile]:
        """Those that are nobody's helper. Files that only import each other are all kept."""
        imported = {module for modules in self._modules_imported_by.values() for module in modules}
        mains = [program for program in self.programs if program not in imported]
        helpers = set(self.with_helpers(*mains)) & imported
        return [program for program in self.programs if program not in helpers]


def mains_and_helpers(
    programs: Sequence[ProgramFile], wanted_names: Sequence[str] = ()
) -> tuple[list[ProgramFile], list[ProgramFile]]:
    """Sort one student's files into the programs to mark, and the helpers to try if those fail.

    Each list begins with the file that uses the most words of reinforcement learning.

    A teacher may give a training loop of their own, which imports `wanted_names` from each
    submission. Then the files that define all those names are the ones to mark.
    """
    programs = sorted(programs, key=lambda program: -program.learning_words)
    if wanted_names:
        defining = [one for one in programs if all(map(one.defines, wanted_names))]
        if defining:
            return defining, []
    mains = _main_programs(programs)
    helpers = [one for one in programs if one.learning_words and one not in mains]
    return mains, helpers


def _main_programs(programs: list[ProgramFile]) -> list[ProgramFile]:
    """The files that no other imports, and that may learn, either themselves or by a helper."""
    # Files with names such as test_agent.py are left out first. If one of those imports agent.py,
    # that does not make agent.py a helper.
    candidates = [one for one in programs if not one.is_named_like_helper]
    unimported = ImportGraph(candidates).unimported()

    # But the learning itself may well be in a file such as utils.py, so here every file counts.
    all_imports = ImportGraph(programs)
    learners = [one for one in unimported if _may_learn(all_imports.with_helpers(one))]
    if learners:
        return learners
    # Nothing looks like a learner. One file is still examined, so that the report can say why.
    return unimported[:1] if unimported else programs[:1]


def _may_learn(files: list[ProgramFile]) -> bool:
    """A file that we cannot read gets the benefit of the doubt."""
    return any(one.learning_words or not one.is_readable for one in files)
