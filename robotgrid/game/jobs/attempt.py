"""A player's work on one job: the pieces placed, their undo, hints, tries and stars."""

from robotgrid.errors import InputError
from robotgrid.game.jobs.inventing import DAILY
from robotgrid.game.jobs.job import Job, Placement
from robotgrid.game.jobs.par import Par
from robotgrid.game.jobs.trial import Trial
from robotgrid.text import counted, starred


class Attempt:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.par: Par | None = None  # until the search ends
        self.placement: Placement = {}
        self.earlier: list[Placement] = []
        self.revealed: Placement = {}
        self.trials: list[Trial] = []

    def left(self, piece: str) -> int:
        return self.job.left(self.placement, piece)

    def change(self, placement: Placement) -> None:
        if placement != self.placement:
            self.earlier.append(self.placement)
            self.placement = placement

    def undo(self) -> None:
        if not self.earlier:
            raise InputError("There is nothing to undo.")
        self.placement = self.earlier.pop()

    def with_piece(self, piece: str, cell: int, kept: Placement | None = None) -> Placement:
        """It replaces what is there. With none left in the tray, the first one placed moves."""
        others = {at: name for at, name in self.placement.items() if at != cell}
        alike = [at for at, name in others.items() if name == piece]
        if len(alike) >= self.job.tray[piece]:
            del others[next(at for at in alike if at not in (kept or {}))]
        return self.job.with_piece(others, piece, cell)

    def hint(self) -> tuple[int, Placement]:
        """One more piece of the solution that is nearest to the player's own placement."""
        if self.par is None or not self.par.solutions:
            raise InputError("No solution is known yet." if self.par is None else str(self.par))
        fitting = [one for one in self.par.solutions if self.revealed.items() <= one.items()]
        nearest = max(fitting, key=lambda one: len(one.items() & self.placement.items()))
        missing = [item for item in nearest.items() if item not in self.placement.items()]
        if not missing:
            raise InputError("A solution is on the board. Take away any other piece, and train.")
        cell, piece = missing[0]
        self.revealed[cell] = piece
        return cell, self.with_piece(piece, cell, nearest)

    def judge(self) -> Trial:
        self.trials.append(Trial.of(self.job, self.placement))
        return self.trials[-1]

    @property
    def is_at_par(self) -> bool:
        return self.par is not None and len(self.trials[-1].placement) == self.par.pieces

    @property
    def stars(self) -> int:
        """For the latest try."""
        return self.trials[-1].stars(self.is_at_par, len(self.revealed)) if self.trials else 0

    @property
    def nudge(self) -> str:
        """The job's own hint is free, once the player has missed twice."""
        return self.job.level.settings.hint * (sum(bool(one.failure) for one in self.trials) >= 2)

    def in_words(self) -> str:
        words = f"Done with {counted(len(self.trials[-1].placement), 'piece')}"
        if self.par:
            words += ", which is par" if self.is_at_par else f"; par is {self.par.pieces}"
        return words + (". The hint cost a star." if self.revealed else ".")

    @property
    def is_daily(self) -> bool:
        return self.job.level.title.startswith(DAILY)

    def to_share(self) -> str:
        """How it went, with nothing about where any piece goes."""
        tries = "".join("✗" if trial.failure else "✓" for trial in self.trials[-20:])
        hints = f", {counted(len(self.revealed), 'hint')}" * bool(self.revealed)
        return f"robotgrid {self.job.level.title} {starred(self.stars)} {tries}{hints}"
