"""A teacher's connector: a training loop that gets each student's code by `import submission`.

We watch the connector as we would any script. Of the student's file it is given only what that
file defines, so a notebook's own experiments are not run first.
"""

import ast
import importlib.abc
import importlib.machinery
import importlib.util
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from robotgrid.errors import InputError
from robotgrid.students.programs.definitions import Assignment, only_defines
from robotgrid.students.programs.program_error import ProgramError
from robotgrid.students.programs.running import OnError, Program
from robotgrid.students.programs.source import Cell, read_cells

MODULE = "submission"


def names_wanted_by(connector: Path) -> list[str]:
    """What it takes from a submission. Raises InputError if it is no connector."""
    try:
        trees = [ast.parse(cell.text) for cell in read_cells(connector)]
    except InputError as error:
        raise InputError(f"{connector}: {error}") from None
    except SyntaxError as error:
        raise InputError(f"{connector}:{error.lineno}: {error.msg}") from None
    except ValueError as error:
        raise InputError(f"{connector}: {error}") from None

    names = []
    for node in [node for tree in trees for node in ast.walk(tree)]:
        if isinstance(node, ast.ImportFrom) and node.module == MODULE:
            names += [alias.name for alias in node.names if alias.name != "*"]
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == MODULE:
            names.append(node.attr)
    if not names:
        raise InputError(
            f"{connector} takes nothing from the student's file. Add a line such as: "
            f"from {MODULE} import QLearningAgent"
        )
    return list(dict.fromkeys(names))


class ConnectedProgram(Program):
    """The connector, run as if it were in the student's folder."""

    def __init__(self, path: Path, connector: Path, scratch: Path) -> None:
        self._submitted = read_cells(path)
        finder = _SubmissionFinder(path, self._submitted, names_wanted_by(connector))
        sys.meta_path.insert(0, finder)
        super().__init__(path, read_cells(connector), scratch)

    def run(self, on_error: OnError, name: str = "__main__") -> None:
        """Its globals are then forgotten, so that no class in them is tried in a loop of ours."""
        super().run(lambda error: on_error(_as_unwritten(error)), name)
        self.variables = {}

    @property
    def text(self) -> str:
        return "\n".join(cell.text for cell in self.cells + self._submitted)


def _as_unwritten(error: ProgramError) -> ProgramError:
    """Where others raise NotImplementedError, Berkeley's starter calls a function that exits."""
    for depth, line in enumerate(error.lines, 1):
        if "raiseNotDefined(" in line.text:
            lines = error.lines[:depth]
            return error._replace(kind=NotImplementedError, lines=lines, is_raised_there=True)
    return error


class _SubmissionFinder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Answers `import submission` with what the student's file defines."""

    def __init__(self, path: Path, cells: list[Cell], wanted_names: list[str]) -> None:
        self.path = path
        self.cells = cells
        self.wanted_names = wanted_names

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name != MODULE:
            return None
        return importlib.util.spec_from_file_location(name, self.path, loader=self)

    def exec_module(self, module: ModuleType) -> None:
        """An error counts only if it leaves the connector without something that it wants."""
        errors: list[Exception] = []
        own_names: set[str] = set()
        for cell in self.cells:
            if cell.saved_as:
                cell.save()
                continue
            try:
                cell.compiled()  # so that its lines can be quoted
            except SyntaxError as error:
                errors.append(error)
                continue
            for statement in ast.parse(cell.text).body:
                if _should_run(statement, own_names):
                    code = compile(ast.Module([statement], []), cell.name, "exec")
                    try:
                        exec(code, vars(module))
                    except Exception as error:
                        errors.append(error)
                if isinstance(statement, ast.FunctionDef | ast.ClassDef):
                    own_names.add(statement.name)
        missing = [name for name in self.wanted_names if name not in vars(module)]
        if missing:
            raise errors[0] if errors else ImportError(f"the submission defines no {missing[0]}")


def _should_run(statement: ast.stmt, own_names: set[str]) -> bool:
    """Whether it only defines something, or is a `try` round statements that do.

    Any assignment counts, unless it calls one of `own_names`: the file's functions and classes.
    """

    def calls_no_own_code(assignment: Assignment) -> bool:
        calls = [node for node in ast.walk(assignment) if isinstance(node, ast.Call)]
        return not any(getattr(call.func, "id", "") in own_names for call in calls)

    if isinstance(statement, ast.Try):
        return all(_should_run(inner, own_names) for inner in statement.body)
    return only_defines(statement, calls_no_own_code)
