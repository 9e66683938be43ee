"""The `robotgrid` command: runs one command, and turns each way of failing into an exit status."""

import os
import sys
from contextlib import suppress
from importlib import import_module

from robotgrid.cli.argument_parsing import parse
from robotgrid.cli.arguments import COMMANDS
from robotgrid.cli.console import garbage_collection_paused, prepare_streams, print_error
from robotgrid.errors import InputError, as_input_error

FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130  # as shells report ctrl+c
PIPE_CLOSED = 141  # as shells report SIGPIPE


def main(words: list[str] | None = None) -> int:
    """Run the command in `words`, or else on the command line, and return its exit status."""
    prepare_streams()
    # Our matrices are tiny or sparse, and starting BLAS's threads only delays the first frame.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        return _run_command(sys.argv[1:] if words is None else words)
    except InputError as error:
        print_error(error)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # as under `| head`
        _discard_output()
        return PIPE_CLOSED
    except (OSError, MemoryError) as error:
        _discard_output()
        print_error(as_input_error(error))
        return FAILED


def _run_command(words: list[str]) -> int:
    """A command is a function of the same name, which returns an exit status, or None for 0."""
    try:
        args = parse(words)
        with garbage_collection_paused():  # only this one module is loaded, for a quick start
            module = import_module(f"robotgrid.cli.{COMMANDS[args.command].module}")
        status: int | None = getattr(module, args.command)(args)
        return status or 0
    finally:
        if sys.stdout:
            sys.stdout.flush()  # now, so that a failure to write is reported like any other


def _discard_output() -> None:
    """Send what could not be printed to nowhere, or Python would try again as it exits."""
    with suppress(OSError, ValueError, AttributeError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
