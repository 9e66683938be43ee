"""Doing a comparison's runs: in this process, in worker processes, or on any Executor.

Starting workers and compiling both take time, so the first runs are done here, and timed. Workers
or the compiler are brought in only if the rest would take long enough to repay them. Many runs of
a bandit need neither, as they can go in lockstep. The results are the same whichever way is taken.
"""

import math
import time
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Executor, Future, wait

from robotgrid.evaluation.comparison.comparison import Comparison
from robotgrid.evaluation.comparison.seed_run import (
    BatchResult,
    become_worker,
    clear_caches,
    run_batch,
    run_seed,
    run_seeds_together,
)
from robotgrid.processes import can_fork, usable_cores, worker_pool
from robotgrid.training.bandit_pulls import can_pull_together
from robotgrid.training.jit.compiled_driver import WORTH_COMPILING, report_problem_once

PROBE_SECONDS = 0.03  # seconds of work done here, to learn how long the whole will take
SECONDS_WORTH_PROCESSES = 1.0  # seconds; shorter work is over before the workers have started
SECONDS_WORTH_FORKING = 0.15  # likewise, where they can start as copies of this process
SECONDS_BETWEEN_YIELDS = 0.03  # each yield is a chance for the caller to cancel
SECONDS_PER_BATCH = 0.15  # how much work is sent to a worker at once
BATCHES_PER_WORKER = 3  # sent ahead of time, so that no worker waits for its next
LEAST_SECONDS_PER_RUN = 1e-4

FEWEST_IN_LOCKSTEP = 100  # seeds; with fewer, NumPy's cost for each call outweighs its speed
MOST_PULLS_HELD = 8_000_000  # by the runs that go in lockstep, of all variants: about 150 MB

# We cannot ask a caller's executor how many workers it has, and have not yet timed a run on it.
GUESSED_WORKERS = 16
GUESSED_SECONDS_PER_RUN = 0.01

PendingBatches = deque[Future[BatchResult]]  # the oldest first


def run_comparison(
    comparison: Comparison, executor: Executor | None = None, workers: int | None = None
) -> Generator[None, None, None]:
    """Do every run and add its result to the comparison, yielding often.

    Closing the generator cancels the rest at once. An `executor`, if given, does all the work.
    Otherwise, at most `workers` processes do it: by default, one for each core.
    """
    try:
        if executor:
            yield from _run_on_executor(comparison, executor)
        elif size := _lockstep_size(comparison):
            yield from _run_in_lockstep(comparison, size)
        else:
            seconds_per_run = yield from _run_here(comparison, may_hand_over=workers != 1)
            if comparison.done < comparison.total:
                yield from _run_on_processes(comparison, seconds_per_run, workers)
    finally:
        clear_caches()


def _lockstep_size(comparison: Comparison) -> int:
    """How many seeds should go in lockstep at a time, or 0 if each run should go alone."""
    variants = comparison.variants
    if not comparison.plot.is_by_pull or not all(can_pull_together(one.level) for one in variants):
        return 0
    pulls_per_seed = sum(variant.seed_run.pulls(variant.level) + 1 for variant in variants)
    groups = math.ceil(comparison.seeds * pulls_per_seed / MOST_PULLS_HELD)
    size = math.ceil(comparison.seeds / groups)
    return size if size >= FEWEST_IN_LOCKSTEP else 0


def _run_in_lockstep(comparison: Comparison, size: int) -> Iterator[None]:
    seeds = range(comparison.first_seed, comparison.first_seed + comparison.seeds)
    for first in range(0, len(seeds), size):
        group = seeds[first : first + size]
        by_variant = []
        for variant in comparison.variants:
            results = yield from run_seeds_together(variant.level, variant.seed_run, group)
            by_variant.append(results)
        for results_of_seed in zip(*by_variant, strict=True):
            for result in results_of_seed:
                comparison.add(result)
            yield


class _TooLongError(Exception):
    """Abandons a run in this process, as it and the rest are better done by workers."""

    def __init__(self, seconds_per_run: float) -> None:
        super().__init__()
        self.seconds_per_run = seconds_per_run


def _run_here(comparison: Comparison, may_hand_over: bool) -> Generator[None, None, float]:
    """Do runs in this process, until they are all done or it is clear that the rest will be long.

    In that case, if `may_hand_over`, stop, and return about how many seconds a run takes.
    If not, compile the remaining runs, and do them all here.

    The seconds are of CPU time. By the clock, short work looks long on a busy machine, and that is
    just where workers are slowest to start.
    """
    if not may_hand_over:
        long_seconds = WORTH_COMPILING
    elif can_fork():
        long_seconds = SECONDS_WORTH_FORKING
    else:
        long_seconds = SECONDS_WORTH_PROCESSES
    began = time.thread_time()
    untimed_runs = 0
    should_compile = False

    def check_time_left(share_of_this_run: float) -> None:
        nonlocal should_compile
        seconds_spent = time.thread_time() - began
        timed_runs = max(comparison.done - untimed_runs + share_of_this_run, 1e-9)
        seconds_per_run = seconds_spent / timed_runs
        runs_left = comparison.total - comparison.done - share_of_this_run
        if seconds_spent > PROBE_SECONDS and seconds_per_run * runs_left > long_seconds:
            if may_hand_over:
                raise _TooLongError(seconds_per_run)
            should_compile = True

    try:
        while comparison.done < comparison.total:
            seed_run = comparison.seed_run(comparison.done)
            comparison.add(run_seed(seed_run, should_compile, check_time_left))
            if comparison.done == 1:  # the first run also solved the level, so it is no guide
                began = time.thread_time()
                untimed_runs = 1
            yield
    except _TooLongError as error:
        return error.seconds_per_run
    return 0.0


def _run_on_executor(comparison: Comparison, executor: Executor) -> Iterator[None]:
    """A caller's executor is not ours to shut down, so unfinished work is only withdrawn."""
    pending = PendingBatches()
    try:
        yield from _run_in_batches(
            comparison, executor, pending, GUESSED_SECONDS_PER_RUN, GUESSED_WORKERS
        )
    finally:
        for future in pending:
            future.cancel()


def _run_on_processes(
    comparison: Comparison, seconds_per_run: float, most_workers: int | None
) -> Iterator[None]:
    runs_left = comparison.total - comparison.done
    workers = min(most_workers or usable_cores(), runs_left)
    with worker_pool(workers, become_worker) as pool:
        yield from _run_in_batches(comparison, pool, PendingBatches(), seconds_per_run, workers)


def _run_in_batches(
    comparison: Comparison,
    executor: Executor,
    pending: PendingBatches,
    seconds_per_run: float,
    workers: int,
) -> Iterator[None]:
    """Keep each worker a few batches ahead, and add the results in the order that they were sent.

    `seconds_per_run` is a first guess, which each finished batch corrects. `pending` starts empty,
    and holds the unfinished batches, so that the caller can cancel them.
    """
    most_pending = BATCHES_PER_WORKER * workers
    sent = comparison.done
    should_compile = False
    while pending or sent < comparison.total:
        while sent < comparison.total and len(pending) < most_pending:
            unsent = comparison.total - sent
            if seconds_per_run * unsent / workers > WORTH_COMPILING:
                should_compile = True
            size = _batch_size(seconds_per_run, unsent, most_pending)
            seed_runs = [comparison.seed_run(number) for number in range(sent, sent + size)]
            pending.append(executor.submit(run_batch, seed_runs, should_compile))
            sent += size

        if wait([pending[0]], SECONDS_BETWEEN_YIELDS).done:
            batch = pending.popleft().result()
            seconds_per_run = batch.seconds_per_run
            # This is a copy, as a worker that is a thread shares the dictionary with us.
            for what, reason in list(batch.compile_problems.items()):
                report_problem_once(what, reason)
            for result in batch.results:
                comparison.add(result)
        yield


def _batch_size(seconds_per_run: float, unsent: int, most_pending: int) -> int:
    """Enough runs to be worth sending, but fewer near the end, so the workers finish together."""
    runs_in_time = int(SECONDS_PER_BATCH / max(seconds_per_run, LEAST_SECONDS_PER_RUN))
    fair_share = unsent // most_pending
    return max(1, min(runs_in_time, fair_share))
