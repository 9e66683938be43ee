"""The screen that shows the campaign's map, from which the player opens a level.

The map's stops are numbered from 0. First comes a stop for each stage: those of the campaign, then
any in the current folder. Next come a stop for each kind of endless job, and one for the gallery.
Last comes a stop for each earlier endless job that was begun and not won. Where they lie is up to
the `MapLayout`.
"""

from collections.abc import Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import NamedTuple

from textual.app import ComposeResult
from textual.containers import Horizontal

from robotgrid.errors import InputError
from robotgrid.formatting import star_rating
from robotgrid.game.campaign import (
    MAIN_PATH,
    OWN_CHAPTER,
    Stage,
    campaign,
    main_path,
    own_stages,
    stage_after,
)
from robotgrid.game.contracts.discovered_misbehaviour import found
from robotgrid.game.contracts.misbehaviour import MISBEHAVIOURS
from robotgrid.game.jobs.job import Job
from robotgrid.game.jobs.job_attempt import JobAttempt
from robotgrid.game.jobs.job_generator import DIFFICULTIES, generate_job, job_of_the_day
from robotgrid.game.jobs.saved_endless_jobs import DAILY_KIND, ENDLESS_KINDS, EndlessJobs
from robotgrid.levels.grid import LEFT, RIGHT, UP
from robotgrid.levels.level import Level
from robotgrid.render.campaign_map.emblems import emblems_of
from robotgrid.render.campaign_map.land_looks import CALENDAR, DIE, MUSEUM
from robotgrid.render.campaign_map.layout import MapLayout, Stop
from robotgrid.render.job_scenes import starting_scene
from robotgrid.render.scene import Scene
from robotgrid.training.run import fresh_seed
from robotgrid.ui.app_context import AppContext
from robotgrid.ui.background_work import in_background
from robotgrid.ui.key_bindings import Key, arrows
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.widgets.board import Board
from robotgrid.ui.widgets.campaign_map import CampaignMap, Chosen
from robotgrid.ui.widgets.chapter_bar import ChapterBar
from robotgrid.ui.widgets.job_messages import result_to_share, saving_problems
from robotgrid.ui.widgets.text_panel import Note, Paragraph


class EndlessStop(NamedTuple):
    """How the map presents one kind of endless job."""

    key: str
    title: str
    description: str


ENDLESS_STOPS = {
    DAILY_KIND: EndlessStop(
        "D", "Job of the day", "The same job for everyone today, with a result to paste."
    ),
    "easy": EndlessStop("1", "An easy job", "A small map, and par 2."),
    "medium": EndlessStop("2", "A medium job", "Par 2, and a reason to quit or to farm."),
    "hard": EndlessStop("3", "A hard job", "Par 3, and a reason to quit or to farm."),
}
ENDLESS_CHAPTER = "Endless"
EARLIER_CHAPTER = "Earlier"
GALLERY_CHAPTER = "Museum"
GALLERY_TITLE = "The Gallery"
# The lands from west to east, each with the side paths below and above its road.
LANDS = MAIN_PATH | {
    "Manor": (*MAIN_PATH["Manor"], GALLERY_CHAPTER),
    ENDLESS_CHAPTER: (EARLIER_CHAPTER, OWN_CHAPTER),
}
KINDS_IN_WORDS = {
    "teach": "teach it by hand",
    "job": "a job",
    "contract": "a contract",
    "loophole": "a loophole",
    "tune": "tune its learning",
}
STARS_PER_LEVEL = 3


def enter(app_context: AppContext, just_won: Level | None = None) -> BaseScreen:
    return CampaignScreen(app_context, just_won)


class CampaignScreen(BaseScreen):
    HELP_INTRODUCTION = (
        "This is the game's map, and nothing on it is locked. On the wide road you teach a robot "
        "by hand, pay it to do jobs, write its contracts, and find the loopholes in other "
        "people's. The narrow paths are optional. By the sea there is a job of the day, and new "
        "jobs for ever. Arrows walk the robot, or one click goes to a stop and another opens it."
    )

    def __init__(self, app_context: AppContext, just_won: Level | None) -> None:
        """If a level has just been won, the one after it opens at once."""
        super().__init__(app_context)
        self.just_won = just_won
        self.stages = campaign() + own_stages(Path())
        self.emblems = emblems_of(self.stages)
        self.saved_endless_jobs = EndlessJobs()
        self.chapter_bar = ChapterBar()
        self.campaign_map = CampaignMap()
        self.board = Board()
        self.note = Note()
        self._read_saved_work()
        self.highlighted = self._next_on_main_path()
        self._clicked: int | None = None  # the map holds still for the stop that was last clicked

    def compose(self) -> ComposeResult:
        yield self.status
        yield self.chapter_bar
        yield self.campaign_map
        with Horizontal(id="stop"):
            yield self.board
            yield self.note
        yield self.controls

    def own_keys(self) -> list[Key]:
        endless_keys = [
            Key(stop.key, partial(self._open_endless_job, kind), stop.title, stop.description)
            for kind, stop in ENDLESS_STOPS.items()
        ]
        return [
            Key(
                "enter",
                self._open_highlighted,
                "Begin",
                "Open the highlighted level. Nothing is locked",
            ),
            *endless_keys,
            self.app_context.gallery_key(),
            Key("J", self._replace_job, "New job", "Another easy, medium or hard job"),
            Key("Y", self._copy_result, "Copy the result", "The job of the day's line to paste"),
            Key(
                "pagedown", partial(self._go_to_land, 1), "Next land", "Go east, to its first stop"
            ),
            Key("pageup", partial(self._go_to_land, -1), "Previous land", "Go west"),
            Key("F", self._go_to_own_levels, OWN_CHAPTER, "Go to the levels in the current folder"),
            Key("home", partial(self._highlight_on_main_path, 0)),
            Key("end", partial(self._highlight_on_main_path, -1)),
            *self.app_context.screen_keys("levels"),
            *arrows(self._move_highlight),
        ]

    def on_mount(self) -> None:
        self.paint()
        if self.just_won:
            self.app.call_later(self.attempt, partial(self._open_level_after, self.just_won))

    def on_screen_resume(self) -> None:
        """The player is back from a level, so stars and saved work may have changed."""
        if self.saved_endless_jobs.problem:
            self.saved_endless_jobs.save()
        self.saved_endless_jobs.read()
        self._read_saved_work()
        self.highlighted = min(self.highlighted, len(self._stops()) - 1)
        self.app_context.report_progress_problem()
        self.sync()

    # What is at each stop

    def _read_saved_work(self) -> None:
        self.app_context.progress.read()
        today = date.today()
        # The work on the latest job of each kind. A kind is missing until a job has been made.
        self.current_work: dict[str, JobAttempt] = {}
        for kind in ENDLESS_KINDS:
            job = self.saved_endless_jobs.current(kind, today)
            if job:
                self.current_work[kind] = JobAttempt(job)
        self.earlier_work = [JobAttempt(job) for job in self.saved_endless_jobs.earlier(today)]

    def _stars_of(self, stages: Sequence[Stage]) -> list[int]:
        return [stage.stars(self.app_context.progress) for stage in stages]

    def _stars_of_job(self, job: Job) -> int:
        return int(self.app_context.progress.best(job.fingerprint, "stars") or 0)

    def _next_on_main_path(self) -> int:
        """Its first stop with no stars, or else the job of the day."""
        stars = self._stars_of(main_path(self.stages))
        return stars.index(0) if 0 in stars else len(self.stages)

    def _stops(self) -> list[Stop]:
        """Every stop on the map, in order. An endless job shows its key until it has stars."""
        stops = []
        for stage, emblem in zip(self.stages, self.emblems, strict=True):
            stars = stage.stars(self.app_context.progress)
            title = stage.level.title
            stops.append(Stop(stage.chapter, title, star_rating(stars), stars > 0, emblem))
        for kind, endless_stop in ENDLESS_STOPS.items():
            work = self.current_work.get(kind)
            stars = self._stars_of_job(work.job) if work else 0
            mark = star_rating(stars) if stars else f"key {endless_stop.key}"
            emblem = CALENDAR if kind == DAILY_KIND else DIE
            stops.append(Stop(ENDLESS_CHAPTER, endless_stop.title, mark, stars > 0, emblem))
        count = len(found(self.app_context.progress))
        mark = f"{count}/{len(MISBEHAVIOURS)}"
        is_full = count == len(MISBEHAVIOURS)
        stops.append(Stop(GALLERY_CHAPTER, GALLERY_TITLE, mark, is_full, MUSEUM))
        for work in self.earlier_work:
            stars = self._stars_of_job(work.job)
            title = work.job.level.title
            stops.append(Stop(EARLIER_CHAPTER, title, star_rating(stars), stars > 0, DIE))
        return stops

    def _map_layout(self) -> MapLayout:
        return MapLayout(self._stops(), LANDS)

    @property
    def _gallery_stop(self) -> int:
        return len(self.stages) + len(ENDLESS_KINDS)

    @property
    def _highlighted_kind(self) -> str:
        """The kind of endless job that the highlighted stop makes, or "" if it makes none."""
        index = self.highlighted - len(self.stages)
        return ENDLESS_KINDS[index] if 0 <= index < len(ENDLESS_KINDS) else ""

    @property
    def _highlighted_work(self) -> JobAttempt | None:
        """The work on the endless job at the highlighted stop, if there is such a job."""
        index = self.highlighted - self._gallery_stop - 1
        if index >= 0:
            return self.earlier_work[index]
        return self.current_work.get(self._highlighted_kind)

    # Moving about the map

    def _move_highlight(self, direction: int) -> None:
        layout = self._map_layout()
        step = -1 if direction in (LEFT, UP) else 1
        if direction in (LEFT, RIGHT):
            self.highlighted = layout.along(self.highlighted, step)
        else:
            self.highlighted = layout.across(self.highlighted, step)

    def _go_to_land(self, step: int) -> None:
        self.highlighted = self._map_layout().first_in_next_land(self.highlighted, step)

    def _go_to_own_levels(self) -> None:
        chapters = [stage.chapter for stage in self.stages]
        if OWN_CHAPTER not in chapters:
            raise InputError("No level file in this folder, or in its levels folder, sets a task.")
        self.highlighted = chapters.index(OWN_CHAPTER)

    def _highlight_on_main_path(self, index: int) -> None:
        self.highlighted = self.stages.index(main_path(self.stages)[index])

    def _highlight_kind(self, kind: str) -> None:
        self.highlighted = len(self.stages) + ENDLESS_KINDS.index(kind)

    def on_chosen(self, event: Chosen) -> None:
        """One click highlights a stop, and a second opens it."""
        if event.is_click and event.number == self.highlighted:
            self.attempt(self._open_highlighted)
        else:
            self.highlighted = event.number
            self._clicked = event.number if event.is_click else None
            self.attempt(self.sync)

    # Opening levels

    def _open_highlighted(self) -> None:
        work = self._highlighted_work
        if self.highlighted < len(self.stages):
            self.app_context.play(self.stages[self.highlighted].level)
        elif self.highlighted == self._gallery_stop:
            self.app_context.go("gallery")
        elif self._highlighted_kind:
            self._open_endless_job(self._highlighted_kind)
        elif work:
            self.app_context.play(work.job.level)

    def _open_level_after(self, won: Level) -> None:
        """Go on along the same path, or to another endless job of the same kind."""
        if won.name in ENDLESS_KINDS and not won.path:
            self._open_endless_job_after(won)
        for stage in self.stages:
            if stage.level.path == won.path:
                self._open_stage_after(stage)

    def _open_stage_after(self, won: Stage) -> None:
        """Each new land is shown on the map first, and the last leads to the ending."""
        following = stage_after(won, self.stages)
        if following:
            self.highlighted = self.stages.index(following)
            if following.chapter == won.chapter:
                self._open_highlighted()
            else:
                self.show_notice(f"You have reached {following.chapter}. Press enter to go on.")
        elif won.is_optional:
            self.show_notice(f"That is the end of this side path, {won.chapter}.")
        else:
            self._highlight_kind(DAILY_KIND)
            self.app_context.go("ending", self._stars_of(main_path(self.stages)))

    def _open_endless_job_after(self, won: Level) -> None:
        kind = won.name
        self._highlight_kind(kind)
        if kind == DAILY_KIND:  # there is no next daily job until tomorrow
            return
        latest = self.current_work.get(kind)
        if latest and latest.job.level.text != won.text:
            # It was an earlier job that was won, so the latest is still waiting.
            self._open_endless_job(kind)
        else:
            self._open_new_job(kind)

    def _open_endless_job(self, kind: str) -> None:
        """Go back to the job of this kind, or else make one."""
        self._highlight_kind(kind)
        job = self.saved_endless_jobs.current(kind, date.today())
        if job:
            self.workers.cancel_group(self, "new job")
            self.app_context.play(job.level)
        else:
            self._open_new_job(kind)

    def _replace_job(self) -> None:
        if self._highlighted_kind not in DIFFICULTIES:
            raise InputError("Move to the easy, medium or hard job first, at the end of the map.")
        self._open_new_job(self._highlighted_kind)

    def _open_new_job(self, kind: str) -> None:
        """Generate a job in the background, and open it unless the player has gone elsewhere."""

        async def generate_and_open() -> None:
            if kind == DAILY_KIND:
                text = await in_background(job_of_the_day, date.today())
            else:
                text = await in_background(generate_job, kind, fresh_seed())
            if self.is_active:
                job = self.saved_endless_jobs.add(kind, text)
                self.app_context.play(job.level)

        self.start(generate_and_open(), "new job")

    def _copy_result(self) -> None:
        """Copy the result at the highlighted stop, or else today's."""
        for work in (self._highlighted_work, self.current_work.get(DAILY_KIND)):
            if work and work.to_share():
                self.app.copy_to_clipboard(work.to_share())
                self.show_notice("Copied, if your terminal allows it.")
                return
        raise InputError("There is no result to copy yet. D opens the job of the day.")

    # Drawing

    def paint(self) -> None:
        main = self._tally(main_path(self.stages))
        side = self._tally([stage for stage in self.stages if stage.is_optional])
        self.status.show("The map", "", [("side paths", side), ("main path", main)])
        self._show_map()
        work = self._highlighted_work
        if self.highlighted < len(self.stages):
            self._preview_stage(self.stages[self.highlighted])
        elif self.highlighted == self._gallery_stop:
            self._preview_gallery()
        elif work:
            self._preview_work(work)
        else:
            self._preview_kind(self._highlighted_kind)
        self.board.set_class(self.board.scene is None, "-empty")
        self._show_controls()

    def _tally(self, stages: Sequence[Stage]) -> str:
        return f"★ {sum(self._stars_of(stages))}/{STARS_PER_LEVEL * len(stages)}"

    def _show_map(self) -> None:
        """The map holds still under a click, so that a second click lands on the same stop."""
        layout = self._map_layout()
        if self._clicked != self.highlighted:
            self._clicked = None
        self.chapter_bar.show(layout, self.highlighted)
        self.campaign_map.show(layout, self.highlighted, keeps_still=self._clicked is not None)

    def _preview_stage(self, stage: Stage) -> None:
        level = stage.level
        if stage.kind == "job":
            scene = starting_scene(Job.of(level), level)
        else:
            scene = Scene(level, int(level.world.starts[0]))
        self.board.show(scene)
        kind = KINDS_IN_WORDS[stage.kind]
        aside = f"{kind}, on a side path" if stage.is_optional else kind
        self.note.show(level.title, Paragraph(level.settings.briefing, key="enter"), aside=aside)

    def _preview_gallery(self) -> None:
        count = len(found(self.app_context.progress))
        words = (
            "Each way in which a robot has done what you said, and not what you meant, gets its "
            "portrait here. It pays to get things wrong."
        )
        aside = f"{count} of {len(MISBEHAVIOURS)} found"
        self.board.show(None)
        self.note.show(GALLERY_TITLE, Paragraph(words, key="enter"), aside=aside)

    def _preview_kind(self, kind: str) -> None:
        """No job of this kind has been made yet, so there is only a description to show."""
        stop = ENDLESS_STOPS[kind]
        promise = Paragraph("Each job is solved before you get it, so it can be done.", "dim")
        problems = saving_problems(self.saved_endless_jobs.problem)
        self.board.show(None)
        self.note.show(stop.title, *problems, stop.description, promise)

    def _preview_work(self, work: JobAttempt) -> None:
        """An endless job as the player left it."""
        job = work.job
        self.board.show(starting_scene(job, job.placed(work.placement)))
        paragraphs = result_to_share(work)
        if not paragraphs:
            words = "It is as you left it. Press enter to go back to it"
            words += ", or J for a new one." if self._highlighted_kind in DIFFICULTIES else "."
            paragraphs = [Paragraph(words)]
        problems = saving_problems(self.saved_endless_jobs.problem)
        self.note.show(job.level.title, *problems, *paragraphs)

    def _show_controls(self) -> None:
        labels = {"enter": "Begin", "D": "Today", "1": "Easy", "2": "Medium", "3": "Hard"}
        work = self._highlighted_work
        if work and work.to_share():
            labels["Y"] = "Copy"
        elif work and self._highlighted_kind in DIFFICULTIES:
            labels["J"] = "New"
        labels["G"] = "Gallery"
        labels["colon"] = "Tools"
        self.controls.show(*(self.control(key, label) for key, label in labels.items()))
