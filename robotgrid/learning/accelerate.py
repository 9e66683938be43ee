"""Switching to compiled code, once that pays and if it works. Nothing else depends on it."""

import ctypes
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from robotgrid.learning.driver import Books, Progress, Until, drive
from robotgrid.learning.engines import Engine
from robotgrid.learning.layout import Layout, code_digest
from robotgrid.learning.memory import Memory
from robotgrid.text import digest, printable
from robotgrid.worlds.world import World

WORTH_COMPILING = 0.6  # seconds of work left; less is done before numba could even load

READY: dict[object, Any] = {}  # compiled drivers; None for one that could not be made
PROBLEMS: dict[str, str] = {}  # those that have been told


def _to_stderr(problem: str) -> None:
    print(problem, file=sys.stderr)


tell: Callable[[str], object] = _to_stderr  # the app and the workers have their own ways


def is_available() -> bool:
    return os.environ.get("ROBOTGRID_FAST") != "0" and find_spec("numba") is not None


def key_of(world: World, learner: Any) -> object:
    """Each of these gets its own machine code."""
    return type(learner), len(world.actions), world.is_random, len(world.bonus_reward) > 0


def _parts(world: World, learner: Any, books: Books) -> SimpleNamespace:
    return SimpleNamespace(books=books, learner=learner, rules=world.rules_as_arrays)


def compile_driver(world: World, learner: Any, books: Books) -> None:
    """Compile the driver for this kind of run, or load it from numba's cache."""
    key = key_of(world, learner)
    if key in READY or not is_available():
        return
    layout = Layout.of(_parts(world, learner, books))
    try:
        import numba

        from robotgrid.learning import compiling

        name, helpers = code_digest(layout, [drive, compiling._draw])  # type: ignore[list-item]
        name = digest([name, numba.__version__], Path(compiling.__file__).read_bytes())
        READY[key] = layout, compiling.compiled(layout, helpers, name, learner.is_ours)
    except Exception as error:  # a broken numba fails in any way at all, and none may cost a run
        READY[key] = None
        lines = [
            line for line in str(error).splitlines() if line.strip() and "Failed in" not in line
        ]
        reason = f"{type(error).__name__}: {''.join(lines[:1])[:200]}"
        what = "numba is not working" if learner.is_ours else f"numba cannot compile {learner.name}"
        tell_once(what, reason)


def tell_once(what: str, reason: str) -> None:
    if what not in PROBLEMS:
        PROBLEMS[what] = reason
        tell(printable(f"{what}, so learning goes on in plain Python, more slowly. ({reason})"))


def is_ready(world: World, learner: Any, books: Books) -> bool:
    ready = READY.get(key_of(world, learner))
    # A user's algorithm may since have gained an attribute, or turned a whole number into a float.
    return bool(ready) and (learner.is_ours or ready[0] == Layout.of(_parts(world, learner, books)))  # type: ignore[index]


@contextmanager
def compiled(world: World, learner: Any, books: Books) -> Iterator[Engine]:
    (layout, fast), parts = READY[key_of(world, learner)], _parts(world, learner, books)
    block = bytearray(8 * layout.size)
    address = ctypes.addressof(ctypes.c_char.from_buffer(block))

    mirrors = layout.pack(parts, block)
    # Between two calls, only the books and the memories are touched from outside.
    shared = [mirror for mirror in mirrors if isinstance(mirror.thing, Books | Memory)]

    def run(at: Progress, until: Until) -> Progress:
        for mirror in shared:
            mirror.write()
        try:
            result: Progress = fast(address, tuple(at), tuple(map(int, until)))
        finally:
            for mirror in shared:
                mirror.read()
        return result

    try:
        yield Engine(run, lambda name: getattr(learner, name).copy())
    finally:
        for mirror in mirrors:
            if not isinstance(mirror.thing, Books | Memory):
                mirror.read()
