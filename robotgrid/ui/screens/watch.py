"""The home screen: a run to inspect, cure, coach, predict and keep, and the way to all else."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from robotgrid.analysis.remedies import Remedy
from robotgrid.errors import InputError
from robotgrid.files import typed_path, unused_name
from robotgrid.learning.agents import AgentRun
from robotgrid.learning.blame import AgentError
from robotgrid.learning.history import SCREEN_POINTS
from robotgrid.text import printable
from robotgrid.ui import keys
from robotgrid.ui.background import in_background
from robotgrid.ui.keys import key
from robotgrid.ui.scene import Scene
from robotgrid.ui.screens.dialogs import Menu, Prompt
from robotgrid.ui.screens.inspect import InspectScreen
from robotgrid.ui.session import Session
from robotgrid.ui.widgets.note import Paragraph
from robotgrid.worlds.level import Level


class WatchScreen(InspectScreen):
    BINDINGS = [
        key("m", "app.play", "Play", "Play this level yourself; the run waits", show=True),
        keys.LESSONS,
        keys.LEVELS,
        key("x", "diagnose", "Stuck?", "Why it is stuck, and what would help", show=True),
        key("c", "app.compare", "Compare", "Settings against each other, over many seeds", True),
        keys.HELP,
        keys.QUIT,
        key("enter", "cure", "Apply the remedy", "After a diagnosis, do what it suggests"),
        key("o", "coach", "Coach", "Your moves update the robot's Q-table"),
        key("p", "predict", "Predict", "Work out the next update before it happens"),
        key("i", "app.sweeps", "Value iteration", "The Bellman equation, sweep by sweep"),
        key("R", "app.race", "Race", "Two settings learning side by side"),
        key("N", "app.deep", "Neural network", "Where the table breaks and a network takes over"),
        key("E,ctrl+e", "app.edit", "Edit the level", "Its text, beside a live preview"),
        key("S,ctrl+s", "save", "Save the run", "To go on with it later"),
        key("O,ctrl+o", "open", "Open a saved run", "It goes on as if it had never stopped"),
        key("escape", "leave", "Close", "Close a panel, and follow the robot again"),
        *keys.arrows("steer", letters=True),
        *keys.digits("choose"),
    ]

    def show(self, session: Session) -> None:
        self.remedy = None
        self.robotgrid.keeper.replaced(self.session)
        super().show(session)
        if self.drawer:
            self.open_drawer("")

    def mode(self) -> str:
        return "coach" if self.session.coaching and not self.session.demo else super().mode()

    def remark(self, scene: Scene) -> str:
        if not self.session.coaching:
            return super().remark(scene)
        actions = enumerate(
            (scene.level.world.actions[action] for action in self._choices()[:9]), 1
        )
        moves = (
            "Arrows or WASD move it"
            if scene.level.grid
            else ", ".join(f"{n} {a}" for n, a in actions)
        )
        return f"{moves}. g shows what it learned; space lets it go alone."

    def complain(self, error: InputError) -> None:
        if isinstance(error, AgentError):
            advice = Paragraph("Mend the file, and start robotgrid again.", "dim")
            self.note("error", "Your agent stopped", Paragraph(str(error), "bad"), advice)
        else:
            super().complain(error)

    def level_reloaded(self, level: Level) -> None:
        if level.path != self.session.level.path:
            return
        if self.session.take_up(level):
            self.open_drawer("" if self.drawer == "error" else self.drawer)
        else:
            self.load(self.session.afresh(level))

    def show_file_error(self, error: InputError) -> None:
        advice = Paragraph("The level as it was keeps running until the file is mended.", "dim")
        self.note("error", "The edited file is broken", Paragraph(str(error), "bad"), advice)

    def action_leave(self) -> None:
        if not self.close_something():
            self.session.coaching = False
            self.sync()

    # Curing

    def offer(self, remedy: Remedy | None) -> list[Paragraph]:
        if remedy is None:
            return []
        if isinstance(self.session.run, AgentRun):
            return [Paragraph(f"Try in your agent or level: {remedy}.", "gold")]
        self.remedy = remedy
        return [Paragraph(f"Press enter to {remedy}.", "gold", True)]

    def action_cure(self) -> None:
        if self.drawer == "diagnosis" and self.remedy:
            self.start(self._cure(self.remedy), "cure")

    async def _cure(self, remedy: Remedy) -> None:
        if remedy.restarts:
            level = await in_background(self.session.run.tuned_level.changed, remedy.changes)
            self.load(self.session.afresh(level))
        else:
            self.session.tune(remedy.changes)
        self.open_drawer("")
        self.activity = "curing"
        self.errand(self._train_and_show(self.session.run.at.episodes + remedy.episodes))

    async def _train_and_show(self, episode: int) -> None:
        await self.hurry(episode)
        await self.show_route()

    # Coaching and predicting

    def action_coach(self) -> None:
        self.session.timeline("Coaching")
        self.session.coaching, self.session.selected = not self.session.coaching, None
        self.pause()

    def action_toggle_play(self) -> None:
        self.session.coaching = False
        super().action_toggle_play()

    def action_steer(self, way: int) -> None:
        if self.session.coaching and self.session.level.grid:
            self.action_choose(way)
        else:
            self.action_point(way)

    def action_choose(self, action: int) -> None:
        if self.session.coaching and action < len(choices := self._choices()):
            self.session.timeline("Coaching").change(choices[action])
            self.action_step()

    def _choices(self) -> list[int]:
        run = self.session.run
        return run.world.choices(run.at.state)

    def action_predict(self) -> None:
        from robotgrid.ui.screens.predict import PredictScreen

        self.session.timeline("Predicting")
        self.pause()
        self.app.push_screen(PredictScreen(self.session, self.action_step))

    # Keeping

    def action_save(self) -> None:
        from robotgrid.learning.saving import SUFFIX, check_target, save_run

        session, timeline = self.session, self.session.timeline("Saving")

        async def save(path: Path) -> None:
            await in_background(save_run, timeline.trainer.copy(), path)
            session.saved_as = path
            self.notify(printable(f"Saved {path}"), markup=False)

        def accept(text: str) -> None:
            check_target(path := typed_path(text, SUFFIX), timeline.trainer)
            self.start(save(path), "save")

        name = session.saved_as or unused_name(session.level.file_stem, SUFFIX)
        self.app.push_screen(Prompt("Save the run", "A file name.", printable(str(name)), accept))

    async def action_open(self) -> None:
        from robotgrid.learning.keeping import kept_folder, runs_in
        from robotgrid.learning.saving import load_run

        async def load(path: Path) -> None:
            session = Session(await in_background(load_run, path, SCREEN_POINTS))
            session.saved_as = None if path.parent == kept_folder() else path
            self.playing = False
            self.load(session)

        def accept(path: Path) -> None:
            self.start(load(path), "open")

        def ask() -> None:
            self.app.push_screen(
                Prompt("Open a run", "Its path.", "", lambda text: accept(typed_path(text)))
            )

        choices: dict[str, Callable[[], None]] = {}
        for found in await in_background(runs_in, Path(), kept_folder()):
            if found.path != self.session.kept_as:
                when = time.strftime("%d %b %H:%M:%S", time.localtime(found.path.stat().st_mtime))
                name = f"kept {when}" if found.is_kept else printable(found.path.name)
                choices[f"{name}: {found}"] = partial(accept, found.path)
        self.app.push_screen(Menu("Open a run", choices | {"Type a path…": ask}))
