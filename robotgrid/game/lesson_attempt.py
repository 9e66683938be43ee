"""A player's work on a lesson, which comes back as it was left."""

from typing import Any

from robotgrid.formatting import printable
from robotgrid.game.tuning_lesson import Grade, Lesson
from robotgrid.levels.level import Level
from robotgrid.setting_values import format_value
from robotgrid.settings import check_settings
from robotgrid.storage.saved_attempts import SavedAttempt, typed


class LessonAttempt:
    """The work starts as it was last saved. Whoever changes it must call `save`."""

    def __init__(self, lesson: Lesson) -> None:
        self.lesson = lesson
        self.changes: dict[str, Any] = {}
        self.grade: Grade | None = None  # of the settings as they are now
        self.tries = 0
        self.shows_hint = False
        self.saved = SavedAttempt(lesson.fingerprint)
        self.saved.restore(self._restore)

    @property
    def level(self) -> Level:
        """The lesson's level, with the player's settings."""
        return self.lesson.attempt(self.changes)

    def change(self, name: str, value: Any) -> None:
        """Change one setting. Raises InputError if the lesson does not allow that."""
        changes = self.changes | {name: value}
        if name == "alpha":  # a decay would override it
            changes.pop("alpha-decay", None)
        self.lesson.attempt(changes)  # it refuses what the lesson does not allow
        self.changes = changes
        self.grade = None

    def take_grade(self, grade: Grade) -> None:
        """Grading the same settings again, to watch the robots walk, is not another try."""
        if self.grade is None:
            self.tries += 1
        self.grade = grade

    def save(self) -> None:
        """This is a stored format, so the names in it must stay as they are."""
        grade = None
        if self.grade:
            grade = {
                "stars": self.grade.stars,
                "mark": self.grade.mark,
                "marks": self.grade.marks,
                "home": self.grade.home,
                "trouble": self.grade.trouble,
            }
        self.saved.save(
            {
                "changes": {name: format_value(value) for name, value in self.changes.items()},
                "grade": grade,
                "tries": self.tries,
                "shows_hint": self.shows_hint,
            }
        )

    def _restore(self, work: dict[str, Any]) -> None:
        """Everything is checked before anything is kept, so a damaged file changes nothing."""
        changes = check_settings(dict(work["changes"]))
        self.lesson.attempt(changes)
        grade = None if work["grade"] is None else _read_grade(work["grade"])
        tries = typed(work["tries"], int)
        shows_hint = bool(work["shows_hint"])

        self.changes = changes
        self.grade = grade
        self.tries = tries
        self.shows_hint = shows_hint


def _read_grade(stored: dict[str, Any]) -> Grade:
    if stored["stars"] not in (0, 1, 2, 3) or not isinstance(stored["home"], int):
        raise ValueError("this is not a grade")
    return Grade(
        stars=int(stored["stars"]),
        mark=float(stored["mark"]),
        marks=[float(mark) for mark in stored["marks"]],
        home=stored["home"],
        trouble=printable(str(stored["trouble"])),
    )
