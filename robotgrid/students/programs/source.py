"""Reading a script or a notebook as cells of plain Python. A script is one cell."""

import __future__

import ast
import importlib.util
import json
import linecache
import re
from collections.abc import Iterator
from pathlib import Path
from types import CodeType
from typing import NamedTuple

from robotgrid.errors import InputError
from robotgrid.students.programs.rewriting import rewritten

PROGRAM_SUFFIXES = (".py", ".ipynb")
LARGEST_FILE = 50_000_000  # bytes; a notebook holds its pictures too
LARGEST_CODE = 1_000_000  # characters

# These run the rest of the cell, or of the line, as ordinary Python.
RUNS_PYTHON = r"%%?(time|timeit|capture|prun)\b"
# `!pip install gym`, `%matplotlib inline`, `files = !ls`, `env.step?` and a bare `pip install gym`
IPYTHON_LINE = re.compile(r"(\w+\s*=\s*)?[!%]|\?|[\w.]+\?\??\s*$|(pip|conda|cd|ls)\s+[\w./-]")


class Cell(NamedTuple):
    name: str  # for messages: "lake.py", or "hw.ipynb, cell 3"
    text: str
    saved_as: str = ""  # the file that `%%writefile` makes of it, in place of running it

    def save(self) -> None:
        """Do what `%%writefile` does."""
        Path(self.saved_as).write_text(self.text, "utf-8")

    def compiled(self) -> list[CodeType]:
        """Its statements, one by one. This also lets its lines be quoted."""
        lines = self.text.splitlines(keepends=True)
        linecache.cache[self.name] = (len(self.text), None, lines, self.name)
        tree = rewritten(self.text, self.name)
        # Compiling it whole finds any syntax error, and what it imports from __future__.
        flags = compile(tree, self.name, "exec", dont_inherit=True).co_flags
        flags &= __future__.annotations.compiler_flag
        modules = [ast.Module([statement], []) for statement in _statements(tree)]
        return [compile(one, self.name, "exec", flags, dont_inherit=True) for one in modules]


def _statements(tree: ast.Module) -> Iterator[ast.stmt]:
    """Those under `if __name__ == "__main__":` each get a copy of that line."""
    for statement in tree.body:
        if isinstance(statement, ast.If) and _is_main_block(statement):
            for inner in statement.body:
                yield ast.copy_location(ast.If(statement.test, [inner], []), statement)
        else:
            yield statement


def _is_main_block(statement: ast.If) -> bool:
    return "__name__" in ast.unparse(statement.test) and not statement.orelse


def is_program(name: str) -> bool:
    return name.lower().endswith(PROGRAM_SUFFIXES)


def read_cells(path: Path) -> list[Cell]:
    """Raises InputError, with the reason, if the file cannot be read."""
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"it is over {LARGEST_FILE // 10**6} MB")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}") from None

    if path.suffix.lower() == ".ipynb":
        cells = _notebook_cells(data, str(path))
    else:
        cells = [Cell(str(path), _as_plain_python(_decoded(data)))]
    if sum(len(cell.text) for cell in cells) > LARGEST_CODE:
        raise InputError(f"it has over {LARGEST_CODE:,} characters of code")
    return cells


def _decoded(data: bytes) -> str:
    try:
        return importlib.util.decode_source(data)
    except (SyntaxError, UnicodeError):
        raise InputError(
            "it is not UTF-8 text, so Python cannot run it. Save it as UTF-8"
        ) from None


def _notebook_cells(data: bytes, name: str) -> list[Cell]:
    """The code cells, numbered from 1. A cell's source is a string, or a list of its lines."""
    try:
        cells = json.loads(data)["cells"]
        texts = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError("it is not a notebook of format 4. Save it again from Jupyter") from None
    return [_cell(f"{name}, cell {number}", text) for number, text in enumerate(texts, 1)]


def _cell(name: str, text: str) -> Cell:
    first_line, _, rest = text.lstrip().partition("\n")
    if first_line.startswith("%%writefile"):
        return Cell(name, rest, saved_as=Path(first_line.split()[-1]).name)
    if first_line.startswith("%%") and not re.match(RUNS_PYTHON, first_line):
        return Cell(name, "")  # it is in another language, as after %%bash
    return Cell(name, _as_plain_python(text))


def _as_plain_python(text: str) -> str:
    """Take out IPython's own lines, keeping the others' numbers.

    A line of Python can begin with % too, so only a line that Python refuses is ever changed.
    """
    lines = text.split("\n")
    while True:
        try:
            ast.parse("\n".join(lines))
        except SyntaxError as error:
            index = min(error.lineno or 1, len(lines)) - 1
        except (ValueError, RecursionError, MemoryError):
            return text
        else:
            return "\n".join(lines)

        statement = lines[index].lstrip()
        indent = lines[index].removesuffix(statement)
        if timed := re.match(r"%time(it)?\s+(?!-)", statement):
            lines[index] = indent + statement[timed.end() :]
        elif IPYTHON_LINE.match(statement):
            lines[index] = indent + "pass" if indent and _opens_block(lines[:index]) else ""
        elif indent and not "".join(lines[:index]).strip():
            lines = [line.removeprefix(indent) for line in lines]  # IPython allows this too
        else:
            return "\n".join(lines)


def _opens_block(lines_before: list[str]) -> bool:
    """Whether a statement must come next, as it must after `if x:`."""
    return "\n".join(lines_before).rstrip().endswith(":")
