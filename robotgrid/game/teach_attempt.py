"""A player's work on a Teach level, which comes back as it was left."""

from typing import Any

from robotgrid.game.teaching_by_hand import Teaching
from robotgrid.levels.level import Level
from robotgrid.storage.saved_attempts import SavedAttempt, typed


class TeachAttempt:
    """Only the moves are stored. The robot's table is made again by teaching them."""

    def __init__(self, level: Level, fingerprint: str) -> None:
        self.level = level
        self.teaching = Teaching(level)
        self.before_reset: list[tuple[int, int]] = []  # the moves that the last reset took away
        self.carried_over: int | None = None  # the cell under the robot, while it is lifted
        self.shows_hint = False
        self.has_won = False  # it has walked home alone, and nothing was done since
        self.saved = SavedAttempt(fingerprint)
        self.saved.restore(self._restore)

    def start_over(self) -> None:
        """Reset the robot to knowing nothing. Undo can bring its moves back."""
        if self.teaching.taught_moves:
            self.before_reset = self.teaching.taught_moves
        self.teaching = Teaching(self.level)
        self.carried_over = None

    def undo(self) -> None:
        """Take back the last move. With none left, take back the last reset."""
        if self.before_reset and not self.teaching.taught_moves:
            self.teaching = Teaching(self.level, self.before_reset)
            self.before_reset = []
        else:
            self.teaching.undo()
        self.carried_over = None

    def save(self) -> None:
        """This is a stored format, so the names in it must stay as they are."""
        self.saved.save(
            {
                "moves": self.teaching.taught_moves,
                "moves_before_reset": self.before_reset,
                "cell": self.teaching.cell,
                "carried_over": self.carried_over,
                "shows_hint": self.shows_hint,
                "has_won": self.has_won,
            }
        )

    def _restore(self, work: dict[str, Any]) -> None:
        """Everything is checked before anything is kept, so a damaged file changes nothing."""
        teaching = Teaching(self.level, work["moves"])
        teaching.carry(work["cell"])
        before_reset = Teaching(self.level, work["moves_before_reset"]).taught_moves
        carried_over = work["carried_over"]
        if carried_over is not None and not 0 <= typed(carried_over, int) < self.level.places:
            raise ValueError("the robot is carried off the map")
        shows_hint = bool(work["shows_hint"])
        has_won = bool(work["has_won"]) and teaching.stars > 0

        self.teaching = teaching
        self.before_reset = before_reset
        self.carried_over = carried_over
        self.shows_hint = shows_hint
        self.has_won = has_won
