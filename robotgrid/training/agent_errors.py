"""Errors and endless loops in a user's own code, traced to the line that caused them."""

import ctypes
import inspect
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, wait
from types import FunctionType

from robotgrid.errors import InputError


class AgentError(InputError):
    """The agent's own code failed, or answered with something unusable."""


def no_input(prompt: str = "") -> str:
    """Stands in for `input`, which would wait for ever behind the app's screen."""
    raise EOFError("an agent cannot ask for input")


def run_with_time_limit(seconds: float, work: Callable[[], None]) -> None:
    """Do the work in another thread, and raise AgentError with its line if it takes too long.

    Python cannot kill a thread. We stop waiting for it, and ask it to stop.
    """
    result: Future[None] = Future()

    def run() -> None:
        try:
            work()
            result.set_result(None)
        except BaseException as error:
            result.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread_id = thread.ident or 0
    if wait([result], seconds).done:
        return result.result()
    stack = interrupt_thread(thread_id, SystemExit)
    if not stack:  # it finished just now
        return result.result()
    raise AgentError(f"{_describe(stack[-1])} did not come back within {seconds:g} s")


def interrupt_thread(
    thread_id: int, exception: type[BaseException]
) -> list[traceback.FrameSummary]:
    """Raise an exception inside another thread, so that its endless loop keeps no processor busy.

    Returns the calls that the thread was in, outermost first. There are none if it had ended.
    """
    frame = sys._current_frames().get(thread_id)
    if frame is None:
        return []
    stack = traceback.extract_stack(frame)
    ctypes.pythonapi.PyThreadState_SetAsyncExc(
        ctypes.c_ulong(thread_id), ctypes.py_object(exception)
    )
    return stack


def _describe(frame: traceback.FrameSummary) -> str:
    return f"{frame.filename}:{frame.lineno}: in {frame.name}: `{frame.line}`"


def user_methods(user_class: object) -> list[FunctionType]:
    """A class's methods, leaving out those that it inherits from us."""
    methods = [method for _, method in inspect.getmembers(user_class, inspect.isfunction)]
    return [method for method in methods if not method.__module__.startswith("robotgrid.")]


def files_of(user_class: object) -> list[str]:
    """Where a user wrote a class's methods. If that is unknown, its name has to do."""
    files = [method.__code__.co_filename for method in user_methods(user_class)]
    return files or [getattr(user_class, "__name__", "agent")]


def as_agent_error(error: BaseException, *files: str) -> AgentError:
    """Point at the deepest line of the student's files that the error passed through."""
    if isinstance(error, AgentError):
        return error
    if isinstance(error, SyntaxError):
        return AgentError(f"{error.filename}:{error.lineno}: SyntaxError: {error.msg}")
    problem = f"{type(error).__name__}: {error}"
    frames = traceback.extract_tb(error.__traceback__)
    own_frames = [frame for frame in frames if frame.filename in files]
    if not own_frames:
        return AgentError(f"{files[0]}: {problem}")
    return AgentError(f"{_describe(own_frames[-1])} {problem}")
