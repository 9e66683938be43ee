"""One lesson: watch a broken robot, change what you may, and have it graded."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from robotgrid.analysis.remedies import Remedy
from robotgrid.game.lessons import SEEDS, Grade, Lesson
from robotgrid.learning.history import SCREEN_POINTS
from robotgrid.learning.trainer import Trainer
from robotgrid.settings import Key
from robotgrid.text import starred
from robotgrid.ui import keys
from robotgrid.ui.background import drain
from robotgrid.ui.keys import key
from robotgrid.ui.screens.inspect import InspectScreen
from robotgrid.ui.session import Session
from robotgrid.ui.widgets.bars import Ruling
from robotgrid.ui.widgets.note import Paragraph
from robotgrid.worlds.level import Level, parse_level

HASTE = 3  # a lesson is retried many times, so it speeds up this much sooner


class LessonScreen(InspectScreen):
    BINDINGS = [
        key("enter", "grade", "Grade", "Train five robots with your settings", show=True),
        key("h", "hint", "Hint", "Show the briefing, a hint, or the updates and curves", True),
        key("x", "diagnose", "Stuck?", "Why it is stuck", show=True),
        keys.BACK,
        key("k", "app.lessons", "Lessons", "Back to the list"),
        replace(keys.LEVELS, show=False),
        keys.HELP,
        keys.QUIT,
        *keys.arrows("point"),
    ]

    def __init__(self, lesson: Lesson) -> None:
        super().__init__(Session(Trainer(lesson.level, SEEDS[0], SCREEN_POINTS)))
        self.lesson = lesson
        self.changes: dict[str, Any] = {}
        self.grade: Grade | None = None  # of the settings as they are now
        self.pace.haste = HASTE

    def begin(self) -> None:
        super().begin()
        if not self.changes and not self.drawer and not self.focused:
            self.action_tune()
            self._brief()

    def load(self, session: Session) -> None:
        """Each change of a setting starts a run, and changing it back repeats the old one."""
        self.show(session)

    def action_reset(self) -> None:
        self.offer_undo(partial(self.show, self.session))
        super().action_reset()

    def ruling(self) -> Ruling | None:
        """Only the grade passes or fails a lesson, so nothing above it can say otherwise."""
        lesson, verdict, grade = self.lesson, self.session.referee.verdict, self.grade
        if verdict is None:
            return None
        words = lesson.progress(self.session.run, verdict)
        if grade is None:
            return Ruling("this robot", None, words, " · ".join(verdict.details))
        return Ruling("graded", grade.stars > 0, lesson.outcome(grade), lesson.target.capitalize())

    def _brief(self) -> None:
        self.note(
            "briefing",
            "Briefing",
            self.lesson.level.settings.briefing,
            aside="h hint · enter grades",
        )

    def level_reloaded(self, level: Level) -> None:
        before, self.lesson = (
            self.lesson,
            Lesson.of(parse_level(level.text, level.path or level.name)),
        )
        if self.lesson.fingerprint != before.fingerprint or not self.session.take_up(level):
            self.changes, self.grade = {}, None
            self.load(self.session.afresh(self.lesson.level))
        self._brief()

    def tunable(self) -> tuple[Mapping[str, Any], str]:
        rules = self.session.level.settings
        goal = f"Graded after {rules.episodes:,} episodes: {self.lesson.target}."
        return {name: rules[name] for name in self.lesson.may_change}, goal

    def set_value(self, setting: Key, value: Any) -> None:
        """The grade is for a whole run, so each change starts one."""
        changes = self.changes | {setting.name: value}
        if setting.name == "alpha":
            changes.pop("alpha-decay", None)
        level = self.lesson.attempt(changes)
        self._ways_back.clear()
        self.changes, self.playing, self.grade = changes, True, None
        if self.drawer not in ("", "hint"):
            self._brief()
        self.load(self.session.afresh(level))

    def offer(self, remedy: Remedy | None) -> list[Paragraph]:
        return [Paragraph("In a lesson, the remedy is yours to find.", "dim")] if remedy else []

    def action_hint(self) -> None:
        if self.drawer == "hint":
            self.open_drawer("")
        elif self.drawer:
            hint = Paragraph(self.lesson.level.settings.hint, "gold")
            self.note("hint", "Hint", hint, aside="h shows the updates and curves")
        else:
            self._brief()

    def action_grade(self) -> None:
        if self.drawer == "passed":
            return super().action_leave()
        self.note("grade", "Grading", Paragraph(f"Training {len(SEEDS)} robots…", "dim"))
        self.activity = "grading"
        self.errand(self._grade())

    async def _grade(self) -> None:
        lesson = self.lesson
        await self.session.referee.ready()
        self.grade = grade = await drain(lesson.grading(self.changes))
        assert grade
        title = starred(grade.stars)
        if grade.stars:
            self.robotgrid.progress.record(lesson.fingerprint, "stars", grade.stars)
            self.robotgrid.report_progress_problem()
            aside = "enter goes on" if grade.stars == 3 else "tune for more, or enter"
            self.note("passed", title, lesson.level.settings.debrief, aside=aside)
        else:
            self.note(
                "grade", title, "No star yet. Change a setting with ← and →, or press h for a hint."
            )
        await self.hurry(self.session.run.settings.episodes)
        await self.show_route()

    def action_leave(self) -> None:
        if self.drawer in ("why", "diagnosis"):
            self._brief()
        else:
            super().action_leave()
