"""Errors in a user's own code, traced to their line."""

import inspect
import traceback

from robotgrid.errors import InputError


class AgentError(InputError):
    """The agent's own code failed, or answered with something unusable."""


def files_of(kind: object) -> list[str]:
    """Where a class's methods were written, leaving out those that it inherits from us."""
    methods = [method for _, method in inspect.getmembers(kind, inspect.isfunction)]
    own = [method for method in methods if not method.__module__.startswith("robotgrid.")]
    return [method.__code__.co_filename for method in own] or [getattr(kind, "__name__", "agent")]


def blamed(error: BaseException, *files: str) -> AgentError:
    """Point at the deepest line of the student's file that the error passed through."""
    problem = f"{type(error).__name__}: {error}"
    if isinstance(error, AgentError):
        return error
    if isinstance(error, SyntaxError):
        return AgentError(f"{error.filename}:{error.lineno}: SyntaxError: {error.msg}")
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in files]
    if not own:
        return AgentError(f"{files[0]}: {problem}")
    last = own[-1]
    return AgentError(f"{last.filename}:{last.lineno}: in {last.name}: `{last.line}` {problem}")
