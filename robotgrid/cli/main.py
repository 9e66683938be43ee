"""The `robotgrid` command: runs one command, and turns each way of failing into a status."""

import os
import sys

from robotgrid.cli.arguments import parse
from robotgrid.cli.terminal import collector_off, prepare_streams
from robotgrid.errors import InputError

BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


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
            sys.stdout.flush()
    except InputError as error:
        print(error, file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # as under `| head`; stop Python from flushing into it again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
