"""Starting other processes: one of our modules in a child Python, a job server, or a pool.

Every process that robotgrid starts is started here. The libraries are imported inside the functions
that need them, so that a command which starts no process does not wait for them to load.
"""

import gc
import glob
import json
import math
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, suppress
from pathlib import Path
from threading import TIMEOUT_MAX, Event, Thread, Timer
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from concurrent.futures import Executor
    from subprocess import Popen

# NumPy would otherwise start a thread for every core in each of our processes.
_ONE_MATHS_THREAD = {"OPENBLAS_NUM_THREADS": "1"}
_IDLE_WORKER_SECONDS = 10  # on Windows, this limit is what ends workers whose parent was killed
_PARENT_CHECK_SECONDS = 0.5
_PARENT_VARIABLE = "ROBOTGRID_PARENT"


def usable_cores() -> int:
    """How many cores this process may use. In a container, that is fewer than the machine has."""
    import loky

    return int(loky.cpu_count())


def start_module(
    module: str,
    *arguments: str,
    folder: str | Path | None = None,
    environment: Mapping[str, str] | None = None,
    has_pipes: bool = False,
) -> "Popen[bytes]":
    """Start `python -m MODULE ARGUMENTS...`, and return without waiting for it.

    The child imports from the same places as this process does, so it runs the same robotgrid.
    It is cut off from the terminal: it reads nothing, and what it prints is thrown away. With
    `has_pipes`, its input and output are instead the `stdin` and `stdout` of what this returns.
    It runs in `folder` (by default ours), with `environment` added to our environment variables.
    The caller must wait for it or kill it.
    """
    import subprocess

    import_path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    variables = {**os.environ, **_ONE_MATHS_THREAD, "PYTHONPATH": import_path}
    variables[_PARENT_VARIABLE] = str(os.getpid())
    if environment:
        variables.update(environment)
    # Without -P, a file such as random.py in the child's folder would replace the real module.
    command = [sys.executable, "-P", "-m", module, *arguments]
    stream = subprocess.PIPE if has_pipes else subprocess.DEVNULL
    return subprocess.Popen(
        command,
        stdin=stream,
        stdout=stream,
        stderr=subprocess.DEVNULL,
        cwd=folder,
        env=variables,
    )


def can_fork() -> bool:
    """Whether workers can start as copies of this process, which takes almost no time.

    A copy is only safe when the process has a single thread, and only Linux lists the threads.
    """
    return sys.platform == "linux" and len(glob.glob("/proc/self/task/*")) == 1


class JobServer:
    """A module that does one job at a time, each in a fresh process, by calling `serve_jobs`.

    multiprocessing's fork server will not do for this. It cannot be given an environment, such as
    a hash seed, and its children run the user's main script again.
    """

    def __init__(self, module: str, environment: Mapping[str, str]) -> None:
        self._process = start_module(module, environment=environment, has_pipes=True)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def run(self, folder: Path, seconds: float) -> int | None:
        """Do the job in this folder. Return its exit status, or None if it took over `seconds`."""
        assert self._process.stdin and self._process.stdout
        deadline = time.monotonic() + seconds
        timer = Timer(min(seconds, TIMEOUT_MAX), self.stop)
        timer.daemon = True
        timer.start()
        try:
            with suppress(OSError):  # it has ended, which its answer will tell
                self._process.stdin.write(json.dumps(str(folder)).encode() + b"\n")
                self._process.stdin.flush()
            answer = self._process.stdout.readline()
            status = int(answer) if answer else self._process.wait()
        finally:
            timer.cancel()
        if time.monotonic() < deadline:
            return status
        self.close()
        return None

    def stop(self) -> None:
        """End the server and its job, without waiting. Any thread may call this."""
        self._process.terminate()

    def close(self) -> None:
        self.stop()
        with suppress(OSError), self._process:  # leaving this closes the pipes, and waits
            pass


def serve_jobs(job: Callable[[Path], None]) -> None:
    """Be a JobServer: call `job(folder)` in a fresh process, in each folder that we are sent.

    Those processes are copies of this one, so whatever it has imported costs them nothing. Where a
    copy is not safe, this process does the first job itself, and then ends.
    """
    import multiprocessing.connection

    # A job must neither read our requests nor print into our answers.
    requests = os.fdopen(os.dup(0), "rb")
    answers = os.fdopen(os.dup(1), "wb", buffering=0)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    gc.freeze()  # or the garbage collector would touch, and so copy, all that we have imported

    def do_job(folder: Path) -> None:
        requests.close()
        answers.close()
        end_with_parent()
        os.chdir(folder)
        job(folder)

    while line := requests.readline():
        folder = Path(json.loads(line))
        if sys.platform != "linux" or not can_fork():
            do_job(folder)
            return
        os.environ[_PARENT_VARIABLE] = str(os.getpid())
        copy = multiprocessing.get_context("fork").Process(target=do_job, args=(folder,))
        copy.start()
        try:
            signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that `finally` runs
            # Nothing is sent during a job, so `requests` is only ready if our parent has ended.
            if copy.sentinel in multiprocessing.connection.wait([copy.sentinel, requests.fileno()]):
                copy.join()
        finally:
            copy.kill()
            copy.join()
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
        answers.write(b"%d\n" % (copy.exitcode or 0))


@contextmanager
def worker_pool(workers: int, prepare: Callable[[Event], None]) -> "Iterator[Executor]":
    """A pool of worker processes that lasts as long as the `with` block.

    Each worker first calls `prepare(cancelled)`. That event is set when the block is left, and the
    block then waits for the workers, so a long task must look at it every few milliseconds and
    give up once it is set. (Killing the workers instead would need pgrep or psutil.)
    """
    import multiprocessing

    import loky  # unlike multiprocessing, it needs no `if __name__ == "__main__"` guard

    with redirect_stderr(sys.__stderr__):  # starting them needs a real file, not Textual's
        context = multiprocessing.get_context("fork") if can_fork() else loky.backend.get_context()
        cancelled = context.Event()
        pool = loky.ProcessPoolExecutor(
            workers,
            context=context,
            timeout=_IDLE_WORKER_SECONDS,
            initializer=_start_worker,
            initargs=(prepare, cancelled),
            env=_ONE_MATHS_THREAD,
        )
        pool.submit(int)  # the workers start with the first task, so give them a trivial one now
    try:
        yield pool
    finally:
        cancelled.set()
        pool.shutdown()


def _start_worker(prepare: Callable[[Event], None], cancelled: Event) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # ctrl+c is for the parent to act on
    end_with_parent()
    prepare(cancelled)


def limit_cpu_time(seconds: float) -> None:
    """Have the system end this process, by SIGXCPU, once it has used so much more CPU time.

    That stops even a sum such as 10**10**10, during which no thread of ours can run. Windows has
    no such limit.
    """
    if sys.platform != "win32":
        import resource

        _, ceiling = resource.getrlimit(resource.RLIMIT_CPU)
        limit = math.ceil(time.process_time() + seconds)
        if ceiling == resource.RLIM_INFINITY or limit < ceiling:
            resource.setrlimit(resource.RLIMIT_CPU, (limit, ceiling))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # the signal would leave a core dump


def end_with_parent() -> None:
    """Call this in a child process, to make it end soon after its parent does.

    A parent that is killed cannot stop its children. A forked worker, for example, would wait for
    ever to hand over its results. An orphan is given a new parent, so a thread watches for that.
    """
    parent = os.getppid()
    if sys.platform != "win32":  # there, a launcher stands between the two
        parent = int(os.environ.pop(_PARENT_VARIABLE, parent))  # it may have died already

    def watch() -> None:
        while os.getppid() == parent:
            Event().wait(_PARENT_CHECK_SECONDS)  # under a user's program, time.sleep does nothing
        os._exit(1)

    Thread(target=watch, daemon=True).start()
