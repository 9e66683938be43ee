"""A job: place rewards, watch a robot learn them, and see what it makes of them."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from threading import Event

from textual.app import ComposeResult
from textual.containers import Horizontal

from robotgrid.art.jobs import at_the_start
from robotgrid.art.performance import Performance
from robotgrid.art.scene import Scene, Sheet
from robotgrid.errors import InputError
from robotgrid.game.campaign import Stage
from robotgrid.game.jobs.attempt import Attempt
from robotgrid.game.jobs.job import Job
from robotgrid.game.jobs.par import find_par
from robotgrid.game.jobs.pupil import LEAST_STEPS, Pupil
from robotgrid.game.jobs.trial import Trial
from robotgrid.text import counted, starred
from robotgrid.ui.background import breathe, cancellable
from robotgrid.ui.desk import Desk
from robotgrid.ui.keys import PASS, Key, arrows
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.widgets.board import Board, Picked
from robotgrid.ui.widgets.job_words import briefing, ending, reasons
from robotgrid.ui.widgets.note import Note, Paragraph
from robotgrid.ui.widgets.orders import COLOURS, OrderPanel
from robotgrid.worlds.drafts import Draft
from robotgrid.worlds.level import Level

LAPS = 3  # of an endless loop, shown before the verdict


def enter(desk: Desk, level: Level) -> BaseScreen:
    return JobScreen(desk, Job.of(level))


class JobScreen(BaseScreen):
    SEEING = (
        "You cannot steer this robot, and it cannot read the order. It will learn whichever route "
        "pays best, counting later pay for a little less. Your pieces change that pay: lightning "
        "and chargers draw it, and puddles put it off. Place some, press enter, and it learns "
        "before your eyes and then walks. If two routes pay the same it takes the wrong one, so "
        "yours has to pay more."
    )

    def __init__(self, desk: Desk, job: Job) -> None:
        super().__init__(desk)
        self.board, self.panel, self.note = Board(), OrderPanel(), Note(id="words")
        self._take_on(job)

    def _take_on(self, job: Job) -> None:
        self.job, self.work, self.held = job, Attempt(job), next(iter(job.tray))
        self.cursor, self.searched = next(iter(job.free_cells), 0), "par: 0%"
        self.stage = Stage.of(job.level)
        self.is_warned = False  # of what a hint costs
        self._clear_result()

    def _clear_result(self) -> None:
        self.trial: Trial | None = None
        self.pupils: list[Pupil] = []
        self.parade: Performance | None = None
        self.is_judged = self.is_skipping = self.asks_why = False
        self.level = self.job.placed(self.work.placement)

    def compose(self) -> ComposeResult:
        yield self.status
        with Horizontal(id="top"):
            yield self.board
            yield self.panel
        yield self.note
        yield self.controls

    def own_keys(self) -> list[Key]:
        pieces = list(enumerate(self.job.tray, 1))
        return [
            Key("enter", self._go_on, "Train", "Let the robot learn your rewards; again, to skip"),
            Key("space", self._toggle, "Place", "Put the held piece here, or take one back"),
            Key("b", self._undo, "Step back", "Undo the last change"),
            Key("r", partial(self._change, {}), "Reset", "Take every piece back"),
            Key("y", self._why, "Why?", "The pay of its route, beside the pay of yours"),
            Key("h", self._hint, "Hint", "Place one piece of a solution; it costs a star"),
            Key("escape", lambda: self._why() if self.asks_why else PASS),
            Key("backspace,delete", self._take_back),
            *(Key(str(number), partial(self._place, piece)) for number, piece in pieces),
            *(Key(f"hold-{n}", partial(setattr, self, "held", piece)) for n, piece in pieces),
            Key("E,ctrl+e", self._edit, "Edit the level", "Make a job of your own from this one"),
            *arrows(self._point, letters=True),
        ]

    def on_mount(self) -> None:
        self.paint()
        self.start(self._find_par(self.work), "par", self.sync)

    async def _find_par(self, work: Attempt) -> None:
        def search(cancel: Event) -> None:
            def report(done: float) -> bool:
                self.searched = f"par: {done:.0%}"
                return not cancel.is_set()

            work.par = find_par(work.job, report)

        progress = self.set_interval(0.25, self.sync)
        try:
            await cancellable(search)
        except InputError as error:
            self.searched = "par unknown"
            self.complain(error)
        finally:
            progress.stop()
        self._award()

    def level_reloaded(self, level: Level) -> None:
        if level.path == self.job.level.path and level.settings.tray:
            self.workers.cancel_node(self)
            self._take_on(Job.of(level))
            self.on_mount()

    # Placing

    def _point(self, way: int) -> None:
        self.cursor = next(iter(self.job.grid.beside(self.cursor, way)), self.cursor)
        if self.is_judged and not self.work.stars:
            self._clear_result()

    def on_picked(self, event: Picked) -> None:
        if not event.is_dragged:
            self.cursor = event.place
            self.attempt(self._toggle)

    def _change(self, placement: dict[int, str]) -> None:
        self.workers.cancel_group(self, "run")
        self.work.change(placement)
        self._clear_result()

    def _toggle(self) -> None:
        if self.cursor in self.work.placement:
            self.held = self.work.placement[self.cursor]
            return self._take_back()
        self._place(
            next(
                (piece for piece in (self.held, *self.job.tray) if self.work.left(piece)), self.held
            )
        )

    def _take_back(self) -> None:
        self._change({at: piece for at, piece in self.work.placement.items() if at != self.cursor})

    def _place(self, piece: str) -> None:
        self._change(self.work.with_piece(piece, self.cursor))
        self.held = piece

    def _undo(self) -> None:
        self.workers.cancel_group(self, "run")
        self.work.undo()
        self._clear_result()

    def _hint(self) -> None:
        if not self.is_warned:
            self.is_warned = True
            return self.mention("Press h again to place one piece of a solution. It costs a star.")
        self.cursor, placement = self.work.hint()
        self._change(placement)
        self.mention(f"A {placement[self.cursor]} goes at {self.job.name_of(self.cursor)}.")

    def _edit(self) -> None:
        level = self.job.level
        self.desk.go("editor", Draft(level.path, level.text, level.file_stem))

    # Running

    def _go_on(self) -> None:
        if self.is_judged and self.trial and not self.trial.failure:
            self.desk.go_on_from(self.job.level)
        elif self.trial and not self.is_judged:
            self.is_skipping = True
            if self.parade:
                self.parade.done = self.parade.length
        else:
            self._clear_result()
            self.mention("")
            self.trial = self.work.judge()
            self._award()  # the answer key has spoken, so leaving now loses nothing
            self.start(self._run(self.trial), "run")

    async def _run(self, trial: Trial) -> None:
        self.pupils = [Pupil(walk) for walk in trial.walks]
        studies = [pupil.study() for pupil in self.pupils]
        while steps := max(next(study, 0) for study in studies):
            if self.is_skipping or steps > LEAST_STEPS:
                await breathe()
            else:
                self.sync()
                await asyncio.sleep(0.03)
        self.parade = Performance([walk.route + walk.loop * LAPS for walk in trial.walks])
        self.parade.done = self.parade.length * self.is_skipping
        await self.parade.play(self.sync)
        self.is_judged = True
        if not trial.failure and self.work.is_daily:
            self.app.copy_to_clipboard(self.work.to_share())
        self.sync()

    def _award(self) -> None:
        if self.work.stars:
            self.desk.progress.record(self.job.fingerprint, "stars", self.work.stars)
            self.desk.report_progress_problem()

    def filming(self) -> Callable[[], bytes]:
        from robotgrid.api.films import check_filmable, film_jobs

        check_filmable(self.level)
        if self.trial is None:
            raise InputError("Press enter first, to see what the robot does.")
        return partial(film_jobs, self.trial)

    def _why(self) -> None:
        if not self.is_judged:
            raise InputError("Press enter first, to see what the robot does.")
        self.asks_why = not self.asks_why

    # Drawing

    def paint(self) -> None:
        work, job, par = self.work, self.job, self.work.par
        best = self.stage.stars(self.desk.progress)
        is_running = bool(self.trial) and not self.is_judged
        mode = ("walking" if self.parade else "learning") * is_running
        facts = [("try", str(max(1, len(work.trials))))] + [("best", starred(best))] * (
            not is_running
        )
        self.status.show(job.level.title, mode, [*facts, ("cell", job.name_of(self.cursor))])
        pupil, is_pair = self._shown_pupil, len(job.robots) > 1
        whose = f"{COLOURS[self.pupils.index(pupil)]}'s values" if pupil else "Two robots"
        self.board.show(self._scene(), whose * is_pair)
        walks = self.trial.walks if self.trial and self.is_judged else []
        pieces = (
            self.searched
            if par is None
            else f"par {par.pieces}"
            if par.solutions
            else "no solution"
        )
        self.panel.show(job, work.placement, self.held, walks, pieces)
        self.note.show("", *self._words())
        is_won = self.is_judged and self.trial and not self.trial.failure
        self.controls.show(
            self.control("space", "Place"),
            self.control(
                "enter", "Skip " if is_running else "Next " if is_won else "Train", bool(is_won)
            ),
            self.control("b", "Undo"),
            self.control("r", "Clear"),
            self.control("y", "Why?", self.asks_why),
            self.control("h", "Hint"),
            self.control("colon", "Tools"),
        )

    @property
    def _shown_pupil(self) -> Pupil | None:
        """Of two robots, the floor shows the values of one that went wrong."""
        telling = self.trial.telling if self.trial and self.is_judged else None
        return next((pupil for pupil in self.pupils if telling in (None, pupil.walk)), None)

    def _scene(self) -> Scene:
        scene = at_the_start(self.job, self.level)
        if self.asks_why and self.trial:
            walk = self.trial.telling
            scene.route, scene.cycle = walk.route, walk.wanted * bool(walk.failure)
            return scene
        if self.parade:
            self.parade.stage(scene)
        elif self.pupils:
            scene.robot, *scene.crowd = (pupil.run.at.state for pupil in self.pupils)
        if not self.trial or self.is_judged:
            scene.selected = self.cursor
        if self.is_judged:  # back to the board as it was placed, with the answer key's values
            scene.robot, scene.cleared = (scene.robot or 0) % self.level.places, ()
            scene.moves = [move._replace(next_state=scene.robot) for move in scene.moves[-1:]]
            assert self.trial
            scene.sheet = Sheet(
                self.level.world, self.trial.telling.q[: self.level.places].round(9)
            )
        elif (pupil := self._shown_pupil) and (not self.parade or pupil.agrees):
            run, places = pupil.run, self.level.places
            layer = scene.layer if self.parade and pupil is self.pupils[0] else 0
            rows = slice(layer * places, (layer + 1) * places)
            scene.sheet = Sheet(run.world, run.q[rows], run.visits[rows])
        return scene

    def _words(self) -> Sequence[Paragraph | str]:
        if self.trial is None:
            return briefing(self.work)
        if self.is_judged:
            return reasons(self.trial.telling) if self.asks_why else ending(self.work, self.trial)
        if self.parade:
            return ["It has made up its mind. Here it goes…"]
        steps = counted(self.pupils[0].run.at.steps if self.pupils else 0, "step")
        return [f"It is trying moves and counting its pay: {steps} so far."]
