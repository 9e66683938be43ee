"""A player's work on one job: the pieces placed, their undo, hints, tries and stars."""

from typing import Any, NamedTuple

from robotgrid.errors import InputError
from robotgrid.formatting import star_rating, with_count
from robotgrid.game.jobs.job import Job, Placement
from robotgrid.game.jobs.job_generator import DAILY
from robotgrid.game.jobs.par_search import JobPar
from robotgrid.game.jobs.placement_result import PlacementResult
from robotgrid.game.stars_and_hints import MISSES_FOR_A_NUDGE, stars_for_a_win
from robotgrid.storage.saved_attempts import SavedAttempt, typed

MOST_MARKS = 20  # a result to share has a ✓ or ✗ for each try, or with more than this, a count


class JobTry(NamedTuple):
    """One press of Train."""

    pieces: int
    hints: int  # how many had been taken by then
    is_won: bool


class JobAttempt:
    """The work starts as it was last saved. Whoever changes it must call `save`."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.par: JobPar | None = None  # until the search ends
        self.par_pieces: int | None = None  # saved, so that stars need not wait for the search
        self.placement = job.draft
        self.earlier: list[Placement] = []  # for undo, the oldest first
        self.revealed: Placement = {}  # the pieces that hints have given away
        self.tries: list[JobTry] = []
        self.verdict: PlacementResult | None = None  # on the latest try, until the board is changed
        self.held = next(iter(job.tray))  # the piece that the player will place next
        self.cursor = next(iter(job.free_cells), 0)
        self._file = SavedAttempt(job.fingerprint)
        self._is_restored = False
        self._file.restore(self._restore)
        # `was` lists the fingerprints of earlier versions of the job. Work on one of those is
        # taken up, if its pieces fit this one.
        for fingerprint in job.level.settings.was.split():
            if not self._is_restored and not self.problem:
                SavedAttempt(fingerprint).restore(self._restore)

    # Placing

    def left(self, piece: str) -> int:
        """How many of this piece are still in the tray."""
        return self.job.left(self.placement, piece)

    @property
    def must_try_draft(self) -> bool:
        """A job's draft is there to be watched, so it cannot be moved until it has been."""
        is_untouched = not self.tries and not self.earlier
        return is_untouched and bool(self.placement) and self.placement == self.job.draft

    def change(self, placement: Placement) -> None:
        self._check_may_change()
        self.verdict = None
        if placement != self.placement:
            self.earlier.append(self.placement)
            self.placement = placement

    def _check_may_change(self) -> None:
        if self.must_try_draft:
            raise InputError("Press enter first, to see what the robot makes of this.")

    def undo(self) -> None:
        if not self.earlier:
            raise InputError("There is nothing to undo.")
        self.verdict = None
        self.placement = self.earlier.pop()

    def with_piece(self, piece: str, cell: int, kept: Placement | None = None) -> Placement:
        """The board with this piece in place of whatever is on the cell.

        With none left in the tray, the first one placed moves, unless `kept` has it there too.
        """
        kept = kept or {}
        others = dict(self.placement)
        others.pop(cell, None)
        if self.job.left(others, piece) <= 0:
            alike = [other for other, name in others.items() if name == piece]
            movable = [other for other in alike if kept.get(other) != piece]
            del others[movable[0]]
        return self.job.with_piece(others, piece, cell)

    def hint(self) -> tuple[int, Placement]:
        """One more piece of the solution that is nearest to the player's own placement.

        Returns that piece's cell, and the board with the piece on it.
        """
        self._check_may_change()
        if self.par is None:
            raise InputError("No solution is known yet.")
        if not self.par.solutions:
            raise InputError(str(self.par))

        def nearness(solution: Placement) -> tuple[int, int]:
            """Agreeing with earlier hints comes before agreeing with the board."""
            pieces = solution.items()
            return len(pieces & self.revealed.items()), len(pieces & self.placement.items())

        nearest = max(self.par.solutions, key=nearness)
        missing = [item for item in nearest.items() if item not in self.placement.items()]
        if not missing:
            raise InputError("A solution is on the board. Take away any other piece, and train.")
        cell, piece = missing[0]
        self.revealed[cell] = piece
        return cell, self.with_piece(piece, cell, nearest)

    def check_may_start_again(self) -> None:
        """Starting again forgets the hints. Before a win, that would make them free."""
        if self.is_daily:
            raise InputError("The job of the day keeps every try and hint. r clears the board.")
        if not self.best_stars:
            raise InputError("You can play again once you have won. r clears the board.")

    def start_again(self) -> None:
        self.check_may_start_again()
        self.placement = {}
        self.earlier = []
        self.revealed = {}
        self.tries = []
        self.verdict = None

    # Judging

    def set_par(self, par: JobPar) -> None:
        self.par = par
        self.par_pieces = par.pieces

    def judge(self) -> PlacementResult:
        """Find what the robots do with the board as it is, and count that as a try."""
        self.verdict = PlacementResult.of(self.job, self.placement)
        is_won = not self.verdict.failure
        self.tries.append(JobTry(len(self.placement), len(self.revealed), is_won))
        return self.verdict

    def stars_of(self, one: JobTry) -> int:
        if not one.is_won:
            return 0
        return stars_for_a_win(is_at_par=one.pieces == self.par_pieces, hints=one.hints)

    @property
    def best_stars(self) -> int:
        return max(map(self.stars_of, self.tries), default=0)

    @property
    def is_begun(self) -> bool:
        return bool(self.earlier or self.tries or self.revealed)

    @property
    def nudge(self) -> str:
        """The job's own hint is free, once the player has missed twice."""
        misses = [one for one in self.tries if not one.is_won]
        return self.job.level.settings.hint if len(misses) >= MISSES_FOR_A_NUDGE else ""

    @property
    def is_daily(self) -> bool:
        return self.job.level.title.startswith(DAILY)

    def to_share(self) -> str:
        """The day's best win and every try that led to it, with nothing about where pieces go.

        It is empty for any other job, and until the job is won and its par is known.
        """
        if not self.is_daily or not self.best_stars or self.par_pieces is None:
            return ""
        stars = [self.stars_of(one) for one in self.tries]
        tries = self.tries[: stars.index(self.best_stars) + 1]
        if len(tries) > MOST_MARKS:
            marks = f"in {len(tries)} tries"
        else:
            marks = "".join("✓" if one.is_won else "✗" for one in tries)
        line = f"robotgrid {self.job.level.title} {star_rating(self.best_stars)} {marks}"
        if tries[-1].hints:
            line += f", {with_count(tries[-1].hints, 'hint')}"
        return line

    # Saving

    @property
    def problem(self) -> str:
        """Why the work is not being saved, if it is not."""
        return self._file.problem

    def save(self) -> None:
        """This is a stored format: tests/data/job-attempt-1.json must always open."""
        self._file.save(
            {
                "pieces": self._written(self.placement),
                "undo": [self._written(placement) for placement in self.earlier],
                "hints": self._written(self.revealed),
                "tries": [
                    {"pieces": one.pieces, "hints": one.hints, "won": one.is_won}
                    for one in self.tries
                ],
                "judged": self.verdict is not None,
                "par": self.par_pieces,
                "cursor": self.job.written_piece(self.cursor, self.held),
            }
        )

    def _written(self, placement: Placement) -> list[str]:
        """In the order of placing, which decides the piece that moves when the tray is empty."""
        return [self.job.written_piece(cell, piece) for cell, piece in placement.items()]

    def _restore(self, saved: dict[str, Any]) -> None:
        """Everything is read before anything is kept, so a damaged file changes nothing."""
        job = self.job
        placement = job.read(saved["pieces"])
        earlier = [job.read(pieces) for pieces in saved["undo"]]
        revealed = job.read(saved["hints"])
        tries = [
            JobTry(typed(one["pieces"], int), typed(one["hints"], int), typed(one["won"], bool))
            for one in saved["tries"]
        ]
        is_judged = typed(saved["judged"], bool)
        if is_judged and not tries:
            raise ValueError("a verdict with no try")
        par_pieces = None if saved["par"] is None else typed(saved["par"], int)
        cursor, held = job.read_piece(saved["cursor"])
        if held not in job.tray:
            raise ValueError("a piece that the tray does not have")
        verdict = PlacementResult.of(job, placement) if is_judged else None
        if verdict and tries[-1].is_won != (verdict.failure is None):
            verdict = None  # it was judged by an earlier version's rules

        self._is_restored = True
        self.placement = placement
        self.earlier = earlier
        self.revealed = revealed
        self.tries = tries
        self.verdict = verdict
        self.par_pieces = par_pieces
        self.cursor = cursor
        self.held = held
