"""One lesson: watch a broken robot, change what you may, and have it graded."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from robotgrid import values
from robotgrid.art.performance import Performance
from robotgrid.art.scene import Scene
from robotgrid.game.lessons import SEEDS, Grade, Lesson
from robotgrid.learning.history import SCREEN_POINTS
from robotgrid.learning.trainer import Trainer
from robotgrid.text import starred
from robotgrid.ui.background import drain
from robotgrid.ui.bench import Bench
from robotgrid.ui.desk import Desk
from robotgrid.ui.keys import Key
from robotgrid.ui.screens.run import RunScreen
from robotgrid.ui.session import Session
from robotgrid.ui.tools.doctor import Doctor
from robotgrid.ui.tools.inspector import Inspector
from robotgrid.ui.tools.time_travel import TimeTravel
from robotgrid.ui.tools.tool import Kit
from robotgrid.ui.tools.tuner import Tuner
from robotgrid.ui.tools.why import Why
from robotgrid.ui.widgets.bars import Ruling
from robotgrid.ui.widgets.note import Paragraph
from robotgrid.worlds.level import Level, parse_level

HASTE = 3  # a lesson is retried many times, so it speeds up this much sooner


def enter(desk: Desk, level: Level) -> RunScreen:
    lesson = Lesson.of(level)
    session = Session(Trainer(lesson.level, SEEDS[0], SCREEN_POINTS))
    bench = Bench(session, desk.accelerator.want_speed, paused=False)
    bench.transport.pace.haste = HASTE
    buttons = {"enter": "Grade", "h": "Hint", "x": "Stuck?"}
    teacher = partial(Teacher, lesson=lesson, buttons=buttons)
    tools = teacher, partial(Doctor, may_cure=False), Why, Inspector, TimeTravel
    return RunScreen(desk, bench, tools, buttons, ["campaign", "levels"])


class Teacher(Tuner):
    """A tuner that offers only what the lesson allows, and grades the result."""

    def __init__(self, kit: Kit, lesson: Lesson, buttons: dict[str, str]) -> None:
        super().__init__(kit)
        self.lesson, self.buttons = lesson, buttons
        self.changes: dict[str, Any] = {}
        self._graded_at = 0  # the step at which the graded robots took the board
        self.grade: Grade | None = None  # of the settings as they are now
        self.parade: Performance | None = None

    def begin(self) -> None:
        self.toggle()
        self._brief()

    def own_keys(self) -> list[Key]:
        return [
            Key("enter", self._ask_for_grade, "Grade", "Train five robots with your settings"),
            Key("h", self._hint, "Hint", "Show the briefing, a hint, or the curves"),
            *super().own_keys(),
        ]

    def show(self, scene: Scene) -> None:
        super().show(scene)
        self.buttons["enter"] = "Next " if self.bench.drawer == "passed" else "Grade"
        if (
            self.parade
            and self.grade
            and not self.transport.playing
            and self.bench.run.at.steps == self._graded_at
        ):
            self.parade.stage(scene)

    def close(self) -> bool:
        if self.bench.drawer in ("why", "diagnosis"):
            self._brief()
        else:
            self.desk.back()
        return True

    def story(self, scene: Scene) -> Ruling:
        """Only the grade passes or fails a lesson, so nothing above it can say otherwise."""
        lesson, verdict, grade = self.lesson, self.session.referee.verdict, self.grade
        if grade:
            return Ruling(
                "graded", grade.stars > 0, lesson.outcome(grade), lesson.target.capitalize()
            )
        if verdict is None:
            return Ruling.of(None)
        words = lesson.progress(self.session.run, verdict)
        return Ruling("not graded", None, f"So far: {words}")

    def _brief(self) -> None:
        briefing = self.lesson.level.settings.briefing
        self.drawer.open("briefing", "Briefing", briefing, aside="h hint · enter grades")

    def level_reloaded(self, level: Level) -> None:
        before = self.lesson
        self.lesson = Lesson.of(parse_level(level.text, level.path or level.name))
        if self.lesson.fingerprint != before.fingerprint or not self.session.take_up(level):
            self.changes, self.grade = {}, None
            self.bench.show(self.session.afresh(self.lesson.level))
        self._brief()

    def tunable(self) -> tuple[Mapping[str, Any], str]:
        rules = self.session.level.settings
        return {name: rules[name] for name in self.lesson.may_change}, self.lesson.goal

    def set_value(self, setting: values.Key, value: Any) -> None:
        """The grade is for a whole run, so each change starts one."""
        changes, reading = self.changes | {setting.name: value}, self.bench.drawer
        if setting.name == "alpha":
            changes.pop("alpha-decay", None)
        level = self.lesson.attempt(changes)
        self.transport.ways_back.clear()
        self.changes, self.transport.playing, self.grade = changes, True, None
        self.bench.show(self.session.afresh(level))
        if reading in ("", "hint"):
            self.bench.drawer = reading
        else:
            self._brief()

    def _hint(self) -> None:
        if self.bench.drawer == "hint":
            self.bench.drawer = ""
        elif self.bench.drawer:
            hint = Paragraph(self.lesson.level.settings.hint, "gold")
            self.drawer.open("hint", "Hint", hint, aside="h shows the curves")
        else:
            self._brief()

    def _ask_for_grade(self) -> None:
        if self.bench.drawer == "passed":
            return self.desk.go_on_from(self.lesson.level)
        self.drawer.open("grade", "Grading", Paragraph(f"Training {len(SEEDS)} robots…", "dim"))
        self.transport.errand("grading", self._grade())

    async def _grade(self) -> None:
        lesson = self.lesson
        await self.session.referee.ready()
        self.grade = grade = await drain(lesson.grading(self.changes))
        assert grade
        title, self.transport.activity = starred(grade.stars), ""
        if grade.stars:
            self.desk.progress.record(lesson.fingerprint, "stars", grade.stars)
            self.desk.report_progress_problem()
            aside = "enter goes on" if grade.stars == 3 else "tune for more, or enter"
            self.drawer.open("passed", title, lesson.level.settings.debrief, aside=aside)
        else:
            trouble = [] if lesson.order else [grade.trouble]
            self.drawer.open("grade", f"{title} No star yet", *trouble, aside="← → tune · h hint")
        await self.bench.hurry(self.session.run.settings.episodes)
        self.parade, self._graded_at = Performance(grade.routes), self.bench.run.at.steps
        await self.parade.play(self.transport.changed)
