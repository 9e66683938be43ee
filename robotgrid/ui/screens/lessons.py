"""The campaign: the list of lessons, with the stars earned so far."""

from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import OptionList

from robotgrid.art.scene import Scene
from robotgrid.game.lessons import Lesson, campaign, own_lessons
from robotgrid.text import starred
from robotgrid.ui.desk import Desk
from robotgrid.ui.keys import Key
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.widgets.board import Board
from robotgrid.ui.widgets.note import Note


def enter(desk: Desk) -> BaseScreen:
    return LessonsScreen(desk)


class LessonsScreen(BaseScreen):
    AUTO_FOCUS = "OptionList"

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.lessons: list[Lesson] = campaign() + own_lessons(Path())

    def compose(self) -> ComposeResult:
        yield self.status
        with Horizontal(id="top"):
            yield OptionList(id="list", compact=True)
            with Vertical():
                yield Board()
                yield Note()
        yield self.controls

    def own_keys(self) -> list[Key]:
        begin = self.query_one(OptionList).action_select if self.is_mounted else self.sync
        return [
            Key("enter", begin, "Begin", "Open the highlighted one"),
            *self.desk.doors("levels"),
        ]

    def on_mount(self) -> None:
        labels = {"enter": "Begin", "l": "Levels", "colon": "Tools"}
        self.controls.show(*(self.control(*item) for item in labels.items()))

    def on_screen_resume(self) -> None:
        """Show the stars, and move on to a lesson that has none. Nothing is locked."""
        progress, options = self.desk.progress, self.query_one(OptionList)
        progress.read()
        stars = [int(progress.best(lesson.fingerprint, "stars") or 0) for lesson in self.lessons]
        before = options.highlighted or 0
        options.set_options(
            Content(f"{starred(earned)} {number:2} {lesson.level.title}")
            for number, (lesson, earned) in enumerate(zip(self.lessons, stars, strict=True), 1)
        )
        options.highlighted = next(
            (at for at in range(before, len(stars)) if not stars[at]), before
        )
        self.status.show("Lessons", "", [("stars", f"{sum(stars)} of {3 * len(stars)}")])
        self.desk.report_progress_problem()

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        level = self.lessons[event.option_index].level
        self.query_one(Board).show(Scene(level, int(level.world.starts[0])), level.title)
        self.query_one(Note).show(
            "",
            level.settings.briefing,
        )

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.desk.go("lesson", self.lessons[event.option_index])
