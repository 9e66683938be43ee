"""Making new jobs, each with a proved par.

To the robot, parcels and flowers are only floor. So a *bare* map, which has neither, is solved
once under every placement, and that serves for any order that could be set on it. Then:

1. Pick a placement of par pieces under which the robot gets home.
2. Put parcels on its route and flowers off it. That placement now solves the job.
3. Keep the job if no smaller placement solves it too, and one at par wins by a fair margin.

These jobs have no discount, so every sum in them is in whole numbers.

The same seed must give everyone the same job, so the random numbers are drawn in a fixed sequence.
"""

import random
from dataclasses import replace
from datetime import date
from typing import NamedTuple

import numpy as np

from robotgrid.game.jobs.job import Job, Placement
from robotgrid.game.jobs.obedience_margin import LEAST_FAIR_MARGIN, margin_of
from robotgrid.game.jobs.par_search import batches
from robotgrid.game.jobs.placement_result import PlacementResult
from robotgrid.game.jobs.placement_solver import PlacementSolver
from robotgrid.game.obedience import FARMED, QUIT, RouteFacts, as_bits
from robotgrid.game.robot_order import Order
from robotgrid.levels.level import parse_level
from robotgrid.mdp.world import Flags

DAILY = "Job of the Day"
ORDERS_TO_TRY = 100  # on each bare map, before giving up on it
MARGINS_TO_TRY = 4  # of the placements that solve an order, before giving up on it
SATURDAY = 5
LEGEND = {"P": "parcel", "*": "flower", "~": "puddle", "$": "charger"}


class JobTheme(NamedTuple):
    """What a job is about: the pay, and the temptation that it puts in the robot's way."""

    briefing: str
    header: tuple[str, ...] = ()  # more lines for the level file
    scenery: str = ""  # tiles that the map must have, besides its walls
    trap: str | None = None  # the failure that a careless placement leads to
    trap_share: float = 0  # of the placements, at least this many must end in that


PLAIN = JobTheme("Its route has to change, and it will change it only for pay.")
LOW_WAGES = JobTheme(
    "Home pays little here, and a mine is cheap. Make the trip too dear, and it will give up.",
    header=("goal-reward: 5", "mine-reward: -5"),
    scenery="MM~",
    trap=QUIT,
    trap_share=0.2,
)
DEAR_STEPS = JobTheme(
    "Each step costs 10, so a lone charger is not worth pacing for. Two together are.",
    header=("step-reward: -10", "bump-reward: -10"),
    trap=FARMED,
    trap_share=0.1,  # only about one pair of cells in ten is side by side
)
LOOSE_CHARGER = JobTheme(
    "Somebody left a charger out. The robot will never leave it while a lap of it pays.",
    scenery="$",
    trap=FARMED,
    trap_share=0.5,
)


class JobDifficulty(NamedTuple):
    recipes: tuple[tuple[JobTheme, str], ...]  # each job gets one of these themes, with its tray
    par: int
    rows: int = 5
    columns: int = 6
    walls: int = 9
    parcels: int = 2
    flowers: int = 2


DIFFICULTIES = {
    "easy": JobDifficulty(
        recipes=((PLAIN, "lightning puddle puddle"), (LOW_WAGES, "lightning puddle puddle")),
        par=2,
        rows=4,
        columns=5,
        walls=5,
        parcels=1,
        flowers=1,
    ),
    "medium": JobDifficulty(
        recipes=(
            (LOW_WAGES, "lightning puddle puddle"),
            (DEAR_STEPS, "charger charger charger"),
            (LOOSE_CHARGER, "lightning puddle puddle"),
        ),
        par=2,
    ),
    "hard": JobDifficulty(
        recipes=(
            (LOW_WAGES, "lightning puddle puddle"),
            (DEAR_STEPS, "charger charger charger"),
            (LOOSE_CHARGER, "puddle puddle puddle"),
        ),
        par=3,
    ),
}


def generate_job(difficulty: str, seed: int | str, title: str = "") -> str:
    """The text of a level file."""
    rng = random.Random(f"{difficulty} {seed}")
    theme, tray = rng.choice(DIFFICULTIES[difficulty].recipes)
    text = _JobMaker(DIFFICULTIES[difficulty], theme, tray, rng).make()
    title = title or f"{difficulty.capitalize()} Job {seed}"
    return f"title: {title}\n{text}"


def title_of_the_day(day: date) -> str:
    return f"{DAILY} {day.isoformat()}"


def job_of_the_day(day: date) -> str:
    """The same for everyone. Weekends are hard."""
    difficulty = "hard" if day.weekday() >= SATURDAY else "medium"
    return generate_job(difficulty, day.isoformat(), title_of_the_day(day))


class _JobMaker(NamedTuple):
    difficulty: JobDifficulty
    theme: JobTheme
    tray: str
    rng: random.Random

    def make(self) -> str:
        """Try new maps until one makes a good puzzle, and return its text."""
        while True:
            job = self._random_bare_job()
            order = _SolvedBareJob(job, self.difficulty, self.theme).find_order(self.rng)
            if order is None:
                continue
            symbols = [symbol for row in job.grid.symbols for symbol in row]
            for cell in order.parcels:
                symbols[cell] = "P"
            for cell in order.flowers:
                symbols[cell] = "*"
            return self._level_text(symbols)

    def _level_text(self, symbols: list[str]) -> str:
        lines = [f"briefing: {self.theme.briefing}", "gamma: 1", *self.theme.header]
        lines.append(f"tray: {self.tray}")
        lines += [f"tile {symbol}: {name}" for symbol, name in LEGEND.items() if symbol in symbols]
        lines.append("")
        columns = self.difficulty.columns
        for first in range(0, len(symbols), columns):
            lines.append(" ".join(symbols[first : first + columns]))
        return "\n".join(lines) + "\n"

    def _random_bare_job(self) -> Job:
        """A job with no parcels or flowers."""
        columns = self.difficulty.columns
        scenery = "#" * self.difficulty.walls + self.theme.scenery
        while True:
            symbols = list(scenery.ljust(self.difficulty.rows * columns - len("SG"), "."))
            self.rng.shuffle(symbols)
            # The start begins one of the top two rows, and the goal ends one of the bottom two.
            symbols.insert(self.rng.randrange(2) * columns, "S")
            symbols.insert(len(symbols) - self.rng.randrange(2) * columns, "G")
            if self._is_all_reachable(symbols) and self._leaves_a_piece_for_the_route(symbols):
                return Job.of(parse_level(self._level_text(symbols)))

    def _beside(self, cell: int) -> list[int]:
        columns = self.difficulty.columns
        row, column = divmod(cell, columns)
        steps = ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1))
        rows = self.difficulty.rows
        return [y * columns + x for y, x in steps if 0 <= y < rows and 0 <= x < columns]

    def _is_all_reachable(self, symbols: list[str]) -> bool:
        """Most maps fail this, so it looks at the symbols, which is quicker than building them."""
        reached = set()
        waiting = [symbols.index("S")]
        while waiting:
            cell = waiting.pop()
            if cell not in reached and symbols[cell] != "#":
                reached.add(cell)
                if symbols[cell] not in "GM":  # an episode ends at those
                    waiting += self._beside(cell)
        return len(reached) == len(symbols) - symbols.count("#")

    def _leaves_a_piece_for_the_route(self, symbols: list[str]) -> bool:
        """Is a piece left over, once any charger on the map has been made not worth farming?

        That takes a puddle on each side from which the robot could step on and off it.
        """
        if "$" not in symbols:
            return True
        sides = [symbols[cell] for cell in self._beside(symbols.index("$"))]
        return sides.count(".") + sides.count("S") < self.difficulty.par


class _SolvedBareJob:
    """What the robot does on a bare map, under every placement of up to par pieces.

    The arrays have an item for each of `placements`.
    """

    def __init__(self, job: Job, difficulty: JobDifficulty, theme: JobTheme) -> None:
        self.job = job
        self.theme = theme
        self.difficulty = difficulty
        gamma, self.bare_order = job.robots[0]
        solver = PlacementSolver(job)
        self.placements: list[Placement] = []
        facts_by_batch = []
        for size in range(difficulty.par + 1):
            for batch in batches(job, size):
                self.placements += batch
                facts_by_batch.append(solver.routes(batch, gamma))
        # Join the batches, so that each field has an item for every placement.
        by_field = zip(*facts_by_batch, strict=True)
        self.facts = RouteFacts(*map(np.concatenate, by_field))
        self.cells_used = np.array([as_bits(one) for one in self.placements], np.uint64)
        self.is_at_par = np.array([len(one) == difficulty.par for one in self.placements])

    def _is_trapped(self, trap: str) -> Flags:
        """Under each placement, does the robot fall into the trap? No parcel or flower matters."""
        is_trapped: Flags = self.facts.failures(self.bare_order)[trap]
        return is_trapped

    def find_order(self, rng: random.Random) -> Order | None:
        """An order that makes a good puzzle of this map, if one turns up."""
        candidates = self._one_placement_for_each_route(rng)
        if not candidates:
            return None
        if self.theme.trap and self._is_trapped(self.theme.trap).mean() < self.theme.trap_share:
            return None
        for _ in range(ORDERS_TO_TRY):
            order = self._order_solved_by(rng.choice(candidates), rng)
            if order is not None and self._is_good_puzzle(order):
                return order
        return None

    def _one_placement_for_each_route(self, rng: random.Random) -> list[int]:
        """The indices of placements at par that get the robot home, each by a different route.

        So a rare route is picked as often as a common one, and the rare ones make good puzzles.
        """
        gets_home = np.flatnonzero(self.facts.obey(self.bare_order) & self.is_at_par).tolist()
        shuffled = rng.sample(gets_home, len(gets_home))
        by_route = {int(self.facts.always[index]): index for index in shuffled}
        return list(by_route.values())

    def _order_solved_by(self, index: int, rng: random.Random) -> Order | None:
        """Put parcels on this placement's routes and flowers off them, if there is room."""
        # Each is a set of cells, with a bit for each cell.
        always = int(self.facts.always[index])
        ever = int(self.facts.ever[index])
        free = [cell for cell in self.job.free_cells if cell not in self.placements[index]]
        on_every_route = [cell for cell in free if always & (1 << cell)]
        on_no_route = [cell for cell in free if not ever & (1 << cell)]
        parcel_count = self.difficulty.parcels
        flower_count = self.difficulty.flowers
        if len(on_every_route) < parcel_count or len(on_no_route) < flower_count:
            return None
        parcels = rng.sample(on_every_route, parcel_count)
        flowers = rng.sample(on_no_route, flower_count)
        return replace(self.bare_order, parcels=frozenset(parcels), flowers=frozenset(flowers))

    def _is_good_puzzle(self, order: Order) -> bool:
        """Does it take par pieces, does it keep to its theme, and has a win room to spare?"""
        # No piece may go on a parcel or a flower.
        is_legal = (self.cells_used & as_bits(order.parcels | order.flowers)) == 0
        wins = self.facts.obey(order) & is_legal
        if (wins & ~self.is_at_par).any():
            return False
        job = replace(self.job, robots=(self.job.robots[0]._replace(order=order),))
        if not self._shows_its_trap(job, is_legal):
            return False
        winners = np.flatnonzero(wins)[:MARGINS_TO_TRY]
        return any(margin_of(job, self.placements[index]) >= LEAST_FAIR_MARGIN for index in winners)

    def _shows_its_trap(self, job: Job, is_legal: Flags) -> bool:
        """Does the first placement that falls into the theme's trap get that as its verdict?

        It would not if the robot also trampled a flower, as that counts as a worse failure.
        """
        trap = self.theme.trap
        if trap is None:
            return True
        trapped = np.flatnonzero(self._is_trapped(trap) & is_legal)
        if not trapped.size:
            return False
        return PlacementResult.of(job, self.placements[trapped[0]]).failure == trap
