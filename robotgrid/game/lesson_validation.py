"""Refusing a lesson that its author has made pointless, or impossible to win."""

from robotgrid.errors import InputError
from robotgrid.formatting import (
    MOST_STARS,
    with_count,
)
from robotgrid.game.lesson_text import LessonText
from robotgrid.game.tuning_lesson import Lesson


def check_lesson(lesson: Lesson) -> None:
    """Refuse a lesson that teaches nothing, or that cannot be won as its author thinks."""
    try:
        if not lesson.order and MOST_STARS not in lesson.marks_needed:
            raise InputError("stars: a share of the robots cannot be above 1. Lower the marks")
        grade = lesson.grade({})
        if grade.stars:
            raise InputError(
                f"this lesson earns {with_count(grade.stars, 'star')} with nothing changed. "
                "Give the robot settings that fail, or raise the marks in stars"
            )
        if not lesson.solution:
            return
        grade = lesson.grade(lesson.solution)
        if grade.stars < MOST_STARS:
            raise InputError(
                f"its solution earns {with_count(grade.stars, 'star')}, not {MOST_STARS}: "
                f"{LessonText(lesson).outcome(grade)} Mend the solution, or allow more episodes"
            )
    except InputError as error:
        raise InputError(f"{lesson.level.path or lesson.level.name}: {error}") from None
