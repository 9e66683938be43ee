"""The `robotgrid` command: runs one command, and turns each way of failing into a status."""

import os
import sys
from contextlib import suppress

from robotgrid.cli.arguments import parse
from robotgrid.cli.terminal import collector_off, complain, prepare_streams
from robotgrid.errors import InputError, explained

FAILED, BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141


def main(words: list[str] | None = None) -> int:
    prepare_streams()
    # Our matrices are tiny or sparse, and starting BLAS's threads only delays the first frame.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        try:
            arguments = parse(sys.argv[1:] if words is None else words)
            with collector_off():
                from robotgrid.cli import commands

            return int(getattr(commands, arguments.command)(arguments) or 0)
        finally:
            if sys.stdout:
                sys.stdout.flush()
    except InputError as error:
        complain(error)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except (OSError, MemoryError) as error:
        with suppress(OSError, ValueError, AttributeError):  # or Python tries again as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # as under `| head`
            return PIPE_CLOSED
        complain(explained(error))
        return FAILED
