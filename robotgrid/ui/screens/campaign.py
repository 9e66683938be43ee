"""The campaign's map, and beyond its end the jobs that never run out."""

from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from robotgrid.art.jobs import at_the_start
from robotgrid.art.scene import Scene
from robotgrid.game.campaign import campaign, own_stages
from robotgrid.game.jobs.inventing import DIFFICULTIES, invent, job_of_the_day
from robotgrid.game.jobs.job import Job
from robotgrid.learning.run import fresh_seed
from robotgrid.text import starred
from robotgrid.ui.background import in_background
from robotgrid.ui.desk import Desk
from robotgrid.ui.keys import Key, arrows
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.widgets.board import Board
from robotgrid.ui.widgets.note import Note, Paragraph
from robotgrid.ui.widgets.trail import Chosen, Stop, Trail, rows_of
from robotgrid.worlds.level import Level, parse_level

ENDLESS = {
    "day": ("Job of the day", "The same job for everyone today, with a result to paste."),
    "easy": ("An easy job", "A new one each time: a small map, and par 2."),
    "medium": ("A medium job", "A new one each time: chargers, and par 2."),
    "hard": ("A hard job", "A new one each time, with par 3."),
}


def enter(desk: Desk, after: Level | None = None) -> BaseScreen:
    return CampaignScreen(desk, after)


class CampaignScreen(BaseScreen):
    SEEING = (
        "This is the game's map, and nothing on it is locked. First you teach a robot by hand. "
        "Then you pay it to do jobs, without steering it at all. Last you mend the settings by "
        "which it learns. Beyond the end there is a job of the day, and new jobs for ever."
    )

    def __init__(self, desk: Desk, after: Level | None) -> None:
        """If a level has just been won, the one `after` it opens at once."""
        super().__init__(desk)
        self.path, self.after = campaign(), after
        self.stages = self.path + own_stages(Path())
        self.trail, self.board, self.note = Trail(), Board(), Note()
        self._read_stars()
        self.here = next((at for at, stars in enumerate(self.stars) if not stars), len(self.stars))

    def _read_stars(self) -> None:
        self.desk.progress.read()
        self.stars = [stage.stars(self.desk.progress) for stage in self.stages]
        pairs = zip(self.stages, self.stars, strict=True)
        self.stops = [
            Stop(stage.chapter, starred(stars), stars > 0, stage.level.title)
            for stage, stars in pairs
        ]
        self.stops += [
            Stop("Endless", f" {key} ", False, title)
            for key, (title, _) in zip("D123", ENDLESS.values(), strict=True)
        ]

    def compose(self) -> ComposeResult:
        yield self.status
        with Horizontal(id="top"):
            yield self.trail
            with Vertical():
                yield self.board
                yield self.note
        yield self.controls

    def own_keys(self) -> list[Key]:
        return [
            Key("enter", self._begin, "Begin", "Open the highlighted level. Nothing is locked"),
            Key("D", partial(self._invent, "day"), *ENDLESS["day"]),
            *(
                Key(str(n), partial(self._invent, name), *ENDLESS[name])
                for n, name in enumerate(DIFFICULTIES, 1)
            ),
            Key("end", partial(setattr, self, "here", len(self.stages) - 1)),
            *self.desk.doors("levels"),
            *arrows(self._move),
        ]

    def on_mount(self) -> None:
        self.paint()
        if self.after:
            self.app.call_later(self.attempt, partial(self._go_on, self.after))

    def on_screen_resume(self) -> None:
        self._read_stars()
        self.desk.report_progress_problem()
        self.sync()

    def _go_on(self, won: Level) -> None:
        paths, count = [stage.level.path for stage in self.stages], len(self.path)
        if won.name in DIFFICULTIES and not won.path:
            self._invent(won.name)
        elif won.path in paths:
            self.here = paths.index(won.path) + 1
            if self.here == count:
                self.desk.go("ending", self.stars[:count])
            elif self.here < len(paths):
                self._begin()

    def _move(self, way: int) -> None:
        rows = rows_of(self.stops)
        row = next(at for at, numbers in enumerate(rows) if self.here in numbers)
        if way < 2:
            there = rows[min(max(row + 2 * way - 1, 0), len(rows) - 1)]
            self.here = there[min(self.here - rows[row][0], len(there) - 1)]
        else:
            self.here = min(max(self.here + 2 * way - 5, 0), len(self.stops) - 1)

    def on_chosen(self, event: Chosen) -> None:
        """One click selects a stop, and a second opens it."""
        is_again, self.here = event.is_click and event.number == self.here, event.number
        self.attempt(self._begin if is_again else self.sync)

    def _begin(self) -> None:
        if self.here < len(self.stages):
            self.desk.play(self.stages[self.here].level)
        else:
            self._invent(list(ENDLESS)[self.here - len(self.stages)])

    def _invent(self, name: str) -> None:
        async def load(make: Callable[[], str]) -> None:
            level = parse_level(await in_background(make), name)
            if self.is_active:
                self.desk.play(level)

        self.here, today = len(self.stages) + list(ENDLESS).index(name), date.today()
        make = (
            partial(job_of_the_day, today) if name == "day" else partial(invent, name, fresh_seed())
        )
        self.start(load(make), "invent")

    def paint(self) -> None:
        earned = f"{sum(self.stars)} of {3 * len(self.stars)}"
        self.status.show("Teach it, pay it, tune it", "", [("stars", earned)])
        self.trail.show(self.stops, self.here)
        if self.here < len(self.stages):
            level = self.stages[self.here].level
            scene = Scene(level, int(level.world.starts[0]))
            scene = at_the_start(Job.of(level), level) if level.settings.tray else scene
            self.board.show(scene, level.title)
            self.note.show("", level.settings.briefing)
        else:
            title, words = list(ENDLESS.values())[self.here - len(self.stages)]
            self.board.show(None)
            self.note.show(title, words, Paragraph("Par is proved, so it can be done.", "dim"))
        labels = {"enter": "Begin", "D": "Today's job", "1": "Easy", "2": "Medium", "3": "Hard"}
        self.controls.show(*(self.control(*item) for item in (labels | {"colon": "Tools"}).items()))
