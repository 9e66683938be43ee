"""Getting the compiled loop ready, and running long jobs with it once that pays."""

import subprocess
import sys
import time
from collections.abc import Callable

from robotgrid.learning import compiled
from robotgrid.learning.run import FOREVER, Run
from robotgrid.learning.tables import NOTHING, Orders
from robotgrid.learning.trainer import Trainer
from robotgrid.worlds.level import parse_level

WORTH_COMPILING = 1.5  # seconds of work left; less is done before numba could even load


def compile_loop(actions: int) -> None:
    """Compile the loop, or load it from numba's cache, for worlds with this many actions."""
    if actions in compiled.READY or not compiled.is_available():
        return
    rows = "".join(f"s,a{action},s,1,1\n" for action in range(actions))
    tiny = Trainer(parse_level(f"state,action,next,probability,reward\n{rows}"), seed=0)
    orders, dice = Orders(0, 0, 0, 0, NOTHING, False), tiny.dice.read(0, 1)
    compiled.jitted()(tiny.rules, tiny.brain, tiny.knobs, tiny.at, orders, dice, tiny.notes)
    compiled.READY[actions] = compiled.jitted()


def compile_elsewhere(actions: int) -> "subprocess.Popen[bytes]":
    """Fill numba's cache from another process, as compiling here would hold Python's lock."""
    command = [sys.executable, "-P", "-m", __name__, str(actions)]
    quiet = subprocess.DEVNULL
    return subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)


def run_job(
    run: Run,
    steps: int = FOREVER,
    episodes: int = FOREVER,
    report: Callable[[float], bool] = lambda done: True,
) -> None:
    """Advance by this many steps or episodes, in slices of about 50 ms.

    After each slice `report` hears the share done, and returns whether to go on.
    """
    began, start, size = time.perf_counter(), run.at, run.brief_stride
    while True:
        tick = time.perf_counter()
        run.advance(
            min(size, start.steps + steps - run.at.steps),
            start.episodes + episodes - run.at.episodes,
        )
        now = time.perf_counter()
        done = max(
            (run.at.steps - start.steps) / steps if steps else 1,
            (run.at.episodes - start.episodes) / episodes if episodes else 1,
        )
        if not report(done) or done >= 1:
            return
        size = max(1, min(8 * size, int(size * 0.05 / max(now - tick, 1e-6))))
        # Episodes shorten as the robot learns, so an early guess from them runs far too high.
        is_telling = now - began > (0.5 if steps == FOREVER else 0.02)
        is_long = (now - began) * (1 - done) > WORTH_COMPILING * done
        if is_telling and is_long and isinstance(run, Trainer):
            compile_loop(len(run.world.actions))


if __name__ == "__main__":
    compile_loop(int(sys.argv[1]))
