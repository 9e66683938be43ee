"""Running only the definitions in a script or a notebook, so that its class can be used by itself.

A file often defines an agent, and then trains it in a world of Gymnasium's. That training is of no
use to `--agent`, may take an hour, and may need a library that is not installed.
"""

import ast
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import Any

from robotgrid.students.programs.gym_imports import LIBRARIES
from robotgrid.students.programs.source import Cell
from robotgrid.students.programs.stand_ins import Anything

FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef
DEFINITIONS = FUNCTIONS | ast.ClassDef | ast.Import | ast.ImportFrom
Assignment = ast.Assign | ast.AnnAssign


def run_definitions(cells: list[Cell], variables: dict[str, Any]) -> None:
    """Run the cells as far as their training. After that, run only what defines something."""
    trees = {}
    for cell in cells:
        if not cell.saved_as:
            cell.compiled()  # this reports a syntax error, and keeps the lines for quoting
            trees[cell.name] = ast.parse(cell.text)
    training_functions = _training_functions(list(trees.values()))
    missing: set[str] = set()  # the names that stand for a Gymnasium that is not installed
    has_training_begun = False
    for name, tree in trees.items():
        kept = []
        for statement in tree.body:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                missing |= _take_out_missing_gym(statement)
                if not statement.names:
                    continue
            if not isinstance(statement, DEFINITIONS) and not _runs_only_in_script(statement):
                uses_missing = bool(missing & set(_names_in(statement)))
                if uses_missing or _trains(statement, training_functions):
                    has_training_begun = True
            if not has_training_begun or only_defines(statement, _is_literal):
                kept.append(statement)
        variables.update({name: Anything() for name in missing - variables.keys()})
        exec(compile(ast.Module(kept, []), name, "exec", dont_inherit=True), variables)


def _take_out_missing_gym(statement: ast.Import | ast.ImportFrom) -> set[str]:
    """Alter the import so that it no longer fails. Returns the names that it would have bound."""
    names = set()
    for alias in list(statement.names):
        module = alias.name if isinstance(statement, ast.Import) else statement.module or ""
        library = module.partition(".")[0]
        if library in LIBRARIES and find_spec(library) is None:
            statement.names.remove(alias)
            names.add(alias.asname or alias.name.partition(".")[0])
    return names


def _runs_only_in_script(statement: ast.stmt) -> bool:
    """Whether it is `if __name__ == "__main__":`, which is false when we load the file."""
    return isinstance(statement, ast.If) and "__main__" in ast.unparse(statement.test)


def _names_in(node: ast.AST) -> Iterator[str]:
    return (part.id for part in ast.walk(node) if isinstance(part, ast.Name))


def called_in(node: ast.AST) -> set[str]:
    """The names of the functions and methods that it calls."""
    calls = [part.func for part in ast.walk(node) if isinstance(part, ast.Call)]
    return {getattr(call, "attr", None) or getattr(call, "id", "") for call in calls}


def _trains(node: ast.AST, training_functions: set[str]) -> bool:
    """Whether it calls `step` in a loop, or calls a function that does."""
    loops = [part for part in ast.walk(node) if isinstance(part, ast.For | ast.While)]
    steps_in_loop = any("step" in called_in(loop) for loop in loops)
    return steps_in_loop or not training_functions.isdisjoint(called_in(node))


def _training_functions(trees: list[ast.Module]) -> set[str]:
    """The names of the functions that train, either themselves or through one another."""
    functions = [node for tree in trees for node in ast.walk(tree) if isinstance(node, FUNCTIONS)]
    names: set[str] = set()
    while True:
        found = {function.name for function in functions if _trains(function, names)}
        if found == names:
            return names
        names = found


def only_defines(statement: ast.stmt, is_constant: Callable[[Assignment], bool]) -> bool:
    """Whether it is an import, a class, a function, or an assignment that counts as a constant."""
    if isinstance(statement, Assignment):
        return is_constant(statement)
    return isinstance(statement, DEFINITIONS)


def _is_literal(assignment: Assignment) -> bool:
    """As `GAMMA = 0.9` is. Any name that it read or wrote into might come from the training."""
    if assignment.value is None or any(_names_in(assignment.value)):
        return False
    return not any(
        isinstance(part, ast.Attribute | ast.Subscript) and isinstance(part.ctx, ast.Store)
        for part in ast.walk(assignment)
    )
