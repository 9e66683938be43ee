"""Sending a class or a function from a notebook's process to the one that runs it."""

import inspect
import io
import linecache
import marshal
import pickle
from pathlib import Path
from types import CodeType
from typing import Any

from robotgrid.errors import InputError
from robotgrid.students.own_code import is_own_file
from robotgrid.students.programs.own_worlds import watch_if_world
from robotgrid.students.programs.running import Program


def save_object(subject: Any, path: Path) -> None:
    """With all that it refers to, and with the source of the notebook's cells, for quoting."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            """cloudpickle would drop the name of each function's file, which reports need."""
            if isinstance(value, CodeType):
                return marshal.loads, (marshal.dumps(value),)
            return super().reducer_override(value)

    pickled = io.BytesIO()
    lines = {file: linecache.getlines(file) for file in list(linecache.cache) if is_own_file(file)}
    try:
        Pickler(pickled).dump(subject)
    except Exception as error:  # an object can refuse to be pickled in any way at all
        raise InputError(
            f"{subject.__name__} cannot be sent to another process ({error}). Save it in a file, "
            "and mark that"
        ) from None
    path.write_bytes(pickle.dumps((pickled.getvalue(), lines)))


class SentObject(Program):
    """Stands for a program that defines one class or function, and does nothing else."""

    def __init__(self, file: Path, own_folder: Path, scratch: Path) -> None:
        self._pickled, lines = pickle.loads(file.read_bytes())
        for name, source in lines.items():
            linecache.cache[name] = (0, None, source, name)
        self._text = ""
        super().__init__(own_folder / "sent", [], scratch)

    @property
    def text(self) -> str:
        return self._text

    def begin_run(self, name: str = "__main__") -> None:
        """Its one global is the object that was sent. It has no cells to run."""
        self._forget_own_modules()
        if b"gym" in self._pickled:
            self.prepare_gym()
        subject = pickle.loads(self._pickled)
        self.variables = {subject.__name__: subject}
        functions = [subject, *vars(subject).values()]
        for function in filter(inspect.isfunction, functions):
            self._text += "".join(linecache.getlines(function.__code__.co_filename))
            self._watch_worlds_in(function.__globals__)

    def _watch_worlds_in(self, variables: dict[str, Any]) -> None:
        """These were made in the other process, so nothing of ours saw them being made."""
        for name, value in list(variables.items()):
            if isinstance(value, type):
                watch_if_world(value, self.connection)
                continue
            watch_if_world(type(value), self.connection)
            is_gymnasiums = type(value).__module__.startswith("gymnasium.")
            if is_gymnasiums and hasattr(value, "unwrapped") and value.spec:
                import gymnasium

                spec = value.spec
                variables[name] = gymnasium.make(
                    spec.id, max_episode_steps=spec.max_episode_steps, **spec.kwargs
                )
