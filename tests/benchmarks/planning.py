"""Planning, beside QuantEcon's DiscreteDP: python -m tests.benchmarks.planning

It needs `pip install quantecon`. Times are of the CPU, the best of three, and include building each
side's model from arrays. Both sweep from 0 until no value changes by 1e-6.
"""

import time
from functools import partial

import numpy as np
from quantecon.markov import DiscreteDP
from scipy import sparse

import robotgrid
from robotgrid.solving.sparse_model import expected_per_entry, transition_matrix

TOLERANCE = 1e-6
MOST_FOR_POLICY_ITERATION = 10_000  # states


def slippery_field(size):
    cells = np.random.default_rng(0).choice(list(".#M"), (size, size), p=[0.88, 0.1, 0.02])
    cells[:3, :3] = "."
    cells[-3:, -3:] = "."
    cells[0, 0] = "S"
    cells[-1, -1] = "G"
    return robotgrid.load(cells.tolist(), slip=0.2, title=f"{size}x{size}, slippery")


def for_quantecon(level):
    """A function that makes its model, which has no walls, and one more state for the end."""
    world = level.world
    entries = np.flatnonzero(world.allowed)
    moves = transition_matrix(world)[entries][:, np.flatnonzero(world.can_act)]
    moves = sparse.vstack([moves, sparse.csr_array((1, moves.shape[1]))])
    ending = (1 - moves.sum(axis=1)).round(14).clip(min=0).reshape(-1, 1)
    moves = sparse.csr_matrix(sparse.hstack([moves, sparse.csr_array(ending)]))
    rewards = np.append(expected_per_entry(world.reward, world, world.entries())[entries], 0)
    states, actions = np.nonzero(world.allowed[world.can_act])
    states = np.append(states, states[-1] + 1)
    return partial(DiscreteDP, rewards, moves, level.settings.gamma, states, np.append(actions, 0))


def timed(work):
    seconds = []
    for _ in range(3):
        began = time.process_time()
        result = work()
        seconds.append(time.process_time() - began)
    return result, f"{1000 * min(seconds):.1f} ms"


def compare_on(level):
    make = for_quantecon(level)
    gamma = level.settings.gamma
    options = {
        "v_init": np.zeros(level.world.can_act.sum() + 1),
        "epsilon": TOLERANCE * 2 * gamma / (1 - gamma),
        "max_iter": 10**6,
    }
    ours, our_time = timed(
        lambda: robotgrid.solve(level, method="value-iteration", tolerance=TOLERANCE)
    )
    theirs, their_time = timed(lambda: make().solve("value_iteration", **options))
    print(f"{level.title}: {ours.sweeps} sweeps in {our_time}; {theirs.num_iter} in {their_time}")
    if len(level.world.states) <= MOST_FOR_POLICY_ITERATION:
        by_rounds, our_time = timed(
            lambda: robotgrid.solve(level, method="policy-iteration", tolerance=TOLERANCE)
        )
        _, their_time = timed(lambda: make().solve("policy_iteration"))
        print(f"  policy iteration: {by_rounds.sweeps} sweeps in {our_time}; {their_time}")
        _, our_time = timed(lambda: robotgrid.solve(level))
        print(f"  the exact solver, which also solves each policy's equations: {our_time}")
    _, our_time = timed(lambda: robotgrid.solve(level, policy=ours.policy))
    _, their_time = timed(lambda: make().evaluate_policy(theirs.sigma))
    print(f"  valuing a policy: {our_time}; {their_time}", flush=True)


if __name__ == "__main__":
    print("Ours first, and then QuantEcon's")
    for level in robotgrid.load("frozen-lake-8x8"), slippery_field(100), slippery_field(500):
        compare_on(level)
