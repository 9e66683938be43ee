"""Finding a job's par: the fewest pieces that solve it.

The search tries every placement of no pieces, then of one, and so on until some solve the job. So
par is proved, and not estimated.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, combinations, islice
from typing import NamedTuple

import numpy as np

from robotgrid.errors import InputError
from robotgrid.formatting import with_count
from robotgrid.game.jobs.job import Job, Placement, states_with
from robotgrid.game.jobs.placement_solver import PlacementSolver

MOST_PLACEMENTS = 200_000
NUMBERS_IN_A_BATCH = 500_000  # each placement needs a matrix of states by states
SMALLEST_BATCH = 8


class JobPar(NamedTuple):
    pieces: int | None  # None if no placement that was tried solves the job
    solutions: list[Placement]  # every winning placement of that many pieces
    placements: int  # how many placements of that many pieces there are

    def __str__(self) -> str:
        if self.pieces is None:
            return "No placement solves this job."
        solve = "solves" if len(self.solutions) == 1 else "solve"
        among = with_count(self.placements, "placement")
        return f"Par is {self.pieces}: {len(self.solutions):,} of {among} {solve} it."


def piece_combinations(job: Job, size: int) -> list[Counter[str]]:
    """Each different way to take this many pieces from the tray."""
    different = set(combinations(sorted(job.tray.elements()), size))
    return [Counter(pieces) for pieces in sorted(different)]


def placements(cells: Sequence[int], pieces: Counter[str]) -> Iterator[Placement]:
    """Each way to put all these pieces on these cells.

    It chooses cells for the first kind of piece, and then calls itself for the other kinds.
    """
    if not pieces:
        yield {}
        return
    piece, count = next(iter(pieces.items()))
    other_pieces = pieces - Counter({piece: count})
    for taken in combinations(cells, count):
        first_part = dict.fromkeys(taken, piece)
        other_cells = [cell for cell in cells if cell not in taken]
        for other_part in placements(other_cells, other_pieces):
            yield first_part | other_part


def count_placements(job: Job, size: int) -> int:
    """How many placements of this many pieces there are. Swapping like pieces makes no new one."""
    total = 0
    for pieces in piece_combinations(job, size):
        swaps = math.prod(math.factorial(count) for count in pieces.values())
        total += math.perm(len(job.free_cells), size) // swaps
    return total


def batches(job: Job, size: int) -> Iterator[list[Placement]]:
    """Every placement of this many pieces, in lists that a PlacementSolver can take."""
    for pieces in piece_combinations(job, size):
        states = states_with(job.level.world, pieces["lightning"])
        batch_size = max(SMALLEST_BATCH, NUMBERS_IN_A_BATCH // states**2)
        remaining = placements(job.free_cells, pieces)
        while batch := list(islice(remaining, batch_size)):
            yield batch


def find_par(
    job: Job, report: Callable[[float], bool] = lambda done: True, most_pieces: int | None = None
) -> JobPar:
    """Search for par. Raises InputError if there are too many placements, or it is stopped.

    After each batch, `report` is given the share done of the longest that the search could be. It
    returns whether to go on. With `most_pieces`, no placement of more pieces than that is tried.
    """
    if most_pieces is None:
        most_pieces = job.tray.total()
    counts = [count_placements(job, size) for size in range(most_pieces + 1)]
    totals = accumulate(counts, initial=0)
    longest_search = max(total for total in totals if total <= MOST_PLACEMENTS)
    solver = PlacementSolver(job)
    done = 0
    for size, count in enumerate(counts):
        if done + count > MOST_PLACEMENTS:
            raise InputError(
                f"par is over {size - 1}, and the search stops at {MOST_PLACEMENTS:,} placements. "
                "Use a smaller tray, or a map with less floor"
            )
        solutions: list[Placement] = []
        for batch in batches(job, size):
            solutions += _solutions_in(batch, solver)
            done += len(batch)
            if not report(done / longest_search):
                raise InputError("the search for par was stopped")
        if solutions:
            return JobPar(size, solutions, count)
    return JobPar(None, [], 0)


def _solutions_in(batch: list[Placement], solver: PlacementSolver) -> list[Placement]:
    """The placements under which every robot obeys. Each tries only those that are left."""
    for gamma, order in solver.job.robots:
        obeys = solver.routes(batch, gamma).obey(order)
        batch = [batch[index] for index in np.flatnonzero(obeys)]
        if not batch:
            break
    return batch
