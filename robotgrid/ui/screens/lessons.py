"""The campaign: the list of lessons, with the stars earned so far."""

from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Footer, OptionList

from robotgrid.game.lessons import Lesson, campaign, own_lessons
from robotgrid.text import starred
from robotgrid.ui import keys
from robotgrid.ui.scene import Scene
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.widgets.bars import StatusBar
from robotgrid.ui.widgets.note import Note, Paragraph
from robotgrid.ui.widgets.world_panel import WorldPanel


class LessonsScreen(BaseScreen):
    AUTO_FOCUS = "OptionList"
    BINDINGS = [keys.BACK, keys.LEVELS, keys.HELP, keys.QUIT]

    def __init__(self) -> None:
        super().__init__()
        self.lessons: list[Lesson] = campaign() + own_lessons(Path())

    def compose(self) -> ComposeResult:
        yield StatusBar()
        with Horizontal(id="top"):
            yield OptionList(id="list", compact=True)
            with Vertical():
                yield WorldPanel()
                yield Note()
        yield Footer(compact=True)

    def on_screen_resume(self) -> None:
        """Show the stars, and move on to a lesson that has none. Nothing is locked."""
        progress, options = self.robotgrid.progress, self.query_one(OptionList)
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
        self.query_one(StatusBar).show(
            "Lessons", "", [("stars", f"{sum(stars)} of {3 * len(stars)}")]
        )
        self.robotgrid.report_progress_problem()

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        level = self.lessons[event.option_index].level
        self.query_one(WorldPanel).show(Scene(level, int(level.world.starts[0])), level.title)
        self.query_one(Note).show(
            "", level.settings.briefing, Paragraph("enter begins", "gold", True)
        )

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.robotgrid.open_lesson(self.lessons[event.option_index])
