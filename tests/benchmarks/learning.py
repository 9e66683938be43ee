"""Steps a second through the real commands, beside the peers, in one run. Needs jax.

    python -m tests.benchmarks.learning

robotgrid's figures cover the whole process: start-up, episode records, verdict and report.
"""

import os
import resource
import statistics
import subprocess
import sys
import time

from robotgrid.settings import ALGORITHMS
from tests.benchmarks import peers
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


def main():
    timed("train", "--steps", 10**7)  # fills numba's cache
    for name in peers.ENVIRONMENTS:
        print(f"{name}: million steps per CPU second")
        for peer in PEERS:
            rate = subprocess.check_output([sys.executable, "-m", __spec__.name, peer, name])
            print(f"  {peer:28}{float(rate) / 1e6:8.3f}", flush=True)
        for label, fast, steps in (("base", False, 3 * 10**6), ("fast", True, 3 * 10**8)):
            for algorithm in ALGORITHMS:
                cpu, _ = timed(
                    "train", name, *FLAGS, "--algorithm", algorithm, "--steps", steps, fast=fast
                )
                print(f"  {label + ', ' + algorithm:28}{steps / cpu / 1e6:8.3f}", flush=True)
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
