"""Loading a user's agent or algorithm. Only `--agent` leads here: a level never names code."""

import inspect
import linecache
import runpy
import sys
from pathlib import Path
from typing import Any

from robotgrid.errors import InputError, did_you_mean
from robotgrid.learning.algorithm import Algorithm
from robotgrid.learning.algorithms import ALGORITHMS
from robotgrid.learning.blame import blamed
from robotgrid.settings import dashed, declare_settings_of

MODULE = "agent"


def load_agent(name: str) -> Any:
    """Run `my_agent.py:MyAgent`, and return the class. A file's one learner needs no naming."""
    file, _, class_name = name.rpartition(":")
    if not file or not class_name.isidentifier():
        file, class_name = name, ""
    try:
        Path(file).stat()
    except OSError:
        raise InputError(f"there is no file {file}") from None
    sys.path.append(str(Path(file).resolve().parent))  # it may import its neighbours
    linecache.updatecache(file)  # so that its source is shown as it was when it ran
    try:
        names = runpy.run_path(file, run_name=MODULE)
    except (Exception, SystemExit) as error:
        raise blamed(error, file) from error
    own = [n for n, item in names.items() if inspect.isclass(item) and item.__module__ == MODULE]
    learners = [n for n in own if hasattr(names[n], "learn")] or own
    if not class_name and len(learners) != 1:
        choice = f"one of {', '.join(learners)}" if learners else "a class, but it has none"
        raise InputError(f"{file} must name {choice}, as in {file}:{(learners or ['MyAgent'])[0]}")
    class_name = class_name or learners[0]
    if not inspect.isclass(names.get(class_name)):
        raise InputError(f"{file} has no class {class_name}.{did_you_mean(class_name, names)}")
    return names[class_name]


def is_algorithm(agent: object) -> bool:
    return isinstance(agent, type) and issubclass(agent, Algorithm)


def enrol(agent: Any, kind: Any) -> str:
    """Make a user's algorithm a choice of `algorithm`, in this process alone. Return its name.

    `agent` is how it was given, by which another process can load it too.
    """
    if kind in ALGORITHMS.values():
        return str(kind.name)
    stem = (
        Path(agent.removesuffix(f":{kind.__name__}")).stem
        if isinstance(agent, str)
        else kind.__name__
    )
    names = filter(None, map(dashed, (kind.name, stem, f"my-{stem}")))
    name = next(n for n in names if n not in ALGORITHMS or ALGORITHMS[n].source is not None)
    own = {"name": name, "source": agent, "__module__": kind.__module__}
    ALGORITHMS[name] = type(kind.__name__, (kind,), own)
    declare_settings_of(kind)
    return name
