"""Steps a second through the real commands, beside the peers, in one run. Needs jax.

    python -m tests.benchmarks.learning

robotgrid's figures cover the whole process: start-up, episode records, verdict and report.
"""

import itertools
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time

from robotgrid.learning.algorithms import ALGORITHMS
from tests.benchmarks import peers
from tests.helpers import trainer
from tests.terminal import ROBOTGRID

FLAGS = [
    "--alpha",
    "0.1",
    "--gamma",
    "0.95",
    "--epsilon",
    "0.3",
    "--epsilon-decay",
    "1",
    "--seed",
    "0",
]
PEERS = {
    "Gymnasium loop": peers.gymnasium_loop,
    "plain lists": peers.plain_lists,
    "JAX": peers.jitted_jax,
    "JAX, 1,000 seeds": lambda name: peers.jitted_jax(name, 1000),
}


def timed(*words, fast=True):
    """A command's CPU seconds, its workers' included, and its wall seconds."""

    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    cpu, wall = used(), time.perf_counter()
    environment = os.environ | {"ROBOTGRID_FAST": str(int(fast))}
    subprocess.run(
        [*ROBOTGRID, *map(str, words)], check=True, stdout=subprocess.DEVNULL, env=environment
    )
    return used() - cpu, time.perf_counter() - wall


def peer_rate(peer, name):
    """Runs in its own process, held to one core."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    learn, rates = PEERS[peer](name), []
    for _ in range(3):
        steps, began = 0, time.process_time()
        while time.process_time() - began < 0.7:
            steps += learn()
        rates.append(steps / (time.process_time() - began))
    print(statistics.median(rates))


COMPILE = """
import time; from tests.helpers import trainer
run = trainer("frozen-lake-8x8"); began = time.perf_counter(); run.compile()
print(time.perf_counter() - began)
"""


def traces():
    """A step of a trace method should cost the same, however large the table."""
    for is_fast in (False, True):
        for size, algorithm in itertools.product((32, 512), ("sarsa-lambda", "q-lambda")):
            rows = ["S".ljust(size, "."), *["." * size] * (size - 2), "G".rjust(size, ".")]
            run = trainer("\n".join(rows), algorithm=algorithm, slip=0.2)
            if is_fast:
                run.compile()
            run.advance(1000)
            began, steps, live = time.process_time(), 10**6 if is_fast else 10**4, []
            for _ in range(10):
                run.advance(steps)
                live.append(run.learner.traces.size)
            each = (time.process_time() - began) / (10 * steps) * 1e9
            label = f"{'fast' if is_fast else 'base'}, {algorithm}, {size}x{size}"
            print(f"{label}: {each:.0f} ns a step, with {statistics.mean(live):.0f} live traces")


def main():
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"NUMBA_CACHE_DIR": empty}
        for what in ("first compile", "from the cache"):
            seconds = subprocess.check_output([sys.executable, "-c", COMPILE], env=environment)
            print(f"{what}: {float(seconds):.2f} s, with loading numba")
    traces()
    for name in peers.ENVIRONMENTS:
        print(f"{name}: million steps per CPU second")
        for peer in PEERS:
            rate = subprocess.check_output([sys.executable, "-m", __spec__.name, peer, name])
            print(f"  {peer:28}{float(rate) / 1e6:8.3f}", flush=True)
        for label, fast, steps in (("base", False, 3 * 10**6), ("fast", True, 3 * 10**8)):
            for algorithm, kind in [*ALGORITHMS.items(), ("planning 10", None)]:
                flags = ["--algorithm", algorithm] if kind else ["--planning", 10]
                count = steps // (1 if kind and kind.section[0] == 6 else 10)
                count //= 10 if kind and kind.section == (8, 4) else 1
                timed("train", name, *FLAGS, *flags, "--steps", count // 20, fast=fast)  # compiles
                cpu, _ = timed("train", name, *FLAGS, *flags, "--steps", count, fast=fast)
                print(f"  {label + ', ' + algorithm:28}{count / cpu / 1e6:8.3f}", flush=True)
        cpu, wall = timed(
            "compare",
            name,
            *FLAGS,
            "--vary",
            "algorithm=q-learning",
            "--seeds",
            1000,
            "--steps",
            10**6,
        )
        print(f"  {'fast, 1,000 seeds':28}{1000 / cpu:8.3f}   per wall second {1000 / wall:.3f}")


if __name__ == "__main__":
    peer_rate(*sys.argv[1:]) if sys.argv[1:] else main()
