"""What `robotgrid.mark` calls: it has one program examined, and makes a Mark of what was found.

The examining is in `students/marking/`. `gradebook/class_marking.py` does the same for a class.
"""

import importlib.util
import inspect
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from robotgrid.errors import InputError
from robotgrid.formatting import quoted
from robotgrid.results.program_mark_report import Mark
from robotgrid.students.agents.loading import split_name
from robotgrid.students.marking.findings import Examination, Finding
from robotgrid.students.marking.futures import METHOD_TITLES
from robotgrid.students.marking.marking_process import Examiner, Request
from robotgrid.students.planning.name_hints import PLANNING_TITLES
from robotgrid.students.submissions.file_listing import readable

LONGEST_MESSAGE = 1500  # characters
LONGEST_WORLD_NAME = 80


def load_judge() -> None:
    """Import the judge, which takes half a second. Call it while waiting for a program to run."""
    importlib.import_module("robotgrid.evaluation.external_q_table")
    if importlib.util.find_spec("gymnasium"):
        importlib.import_module("gymnasium.envs.toy_text")


def mark_one(subject: Any, method: str | None, seconds: float) -> Mark:
    """`subject` is a file's name, a class or a function. `seconds` is its time limit."""
    methods = [*METHOD_TITLES, *PLANNING_TITLES]
    if method is not None and method not in methods:
        raise InputError(f"method must be one of {', '.join(methods)}, not {quoted(str(method))}")
    folders = {}
    if isinstance(subject, str | os.PathLike):
        name = os.fspath(subject)
        file, class_name = split_name(name)
        if not os.path.isfile(file):
            raise InputError(f"there is no file {name}")
        folders[Path(file).parent] = Path(file).parent
        request = Request(str(Path(file).absolute()), class_name, method, seconds)
        subject = None
    elif inspect.isclass(subject) or inspect.isfunction(subject):
        name = subject.__name__
        request = Request(
            str(Path.cwd()), name if inspect.isclass(subject) else "", method, seconds
        )
    else:
        raise InputError(f"mark takes a path, a class or a function, not {type(subject).__name__}")
    workers = 1
    requests = [(request, subject)]
    (examination,) = Examiner().examine_all(requests, workers, lambda done: True, load_judge)
    return mark_of(name, examination, folders)


def mark_of(name: str, examination: Examination, folders: Mapping[Path, Path]) -> Mark:
    """Make a Mark, in which any text that came from the program is cut short and made safe.

    Its messages name files by their whole paths. `folders` says what to call each folder instead.
    """
    prefixes = {_prefix(whole.absolute()): _prefix(short) for whole, short in folders.items()}

    def tidied(text: str) -> str:
        for whole in sorted(prefixes, key=len, reverse=True):
            text = text.replace(whole, prefixes[whole])
        return readable(text, LONGEST_MESSAGE)

    copy = Examination.from_json(examination.to_json())
    for findings in (copy.faults, copy.notes, copy.doubts):
        findings[:] = [Finding(*map(tidied, finding)) for finding in findings]
    copy.planners = [tidied(planner) for planner in copy.planners]
    copy.wiring = tidied(copy.wiring)
    for training in copy.trainings:
        training.world = readable(training.world, LONGEST_WORLD_NAME)
    return Mark(readable(name), copy)


def _prefix(folder: Path) -> str:
    """What the paths in a folder begin with, which is nothing for the current folder."""
    return str(folder / "_").removesuffix("_")
