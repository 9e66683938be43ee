"""Value iteration, which has the map, beside a robot that has only its own steps."""

import copy

import numpy as np
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Footer

from robotgrid.analysis.sweeps import Sweeps
from robotgrid.learning.history import SCREEN_POINTS
from robotgrid.learning.trainer import Trainer
from robotgrid.text import short
from robotgrid.ui import keys
from robotgrid.ui.scene import Scene, Sheet
from robotgrid.ui.screens.live import LiveScreen
from robotgrid.ui.session import Session
from robotgrid.ui.widgets.bars import Control, ControlBar, StatusBar
from robotgrid.ui.widgets.note import Note, Paragraph
from robotgrid.ui.widgets.q_table import QTable
from robotgrid.ui.widgets.world_panel import WorldPanel
from robotgrid.worlds.level import Level

MOST_STEPS = 2000  # for the robot, in one sweep's time


class SweepsScreen(LiveScreen):
    BINDINGS = [keys.key("b", "back", "Step back", "Undo a sweep"), keys.BACK, keys.HELP, keys.QUIT]

    def __init__(self, level: Level, seed: int, sweeps: Sweeps) -> None:
        super().__init__(paused=True, gear=0)
        self.level, self.seed, self.sweeps = level, seed, sweeps
        self.session = Session(Trainer(level, seed, SCREEN_POINTS))
        entries = int(level.world.allowed[: level.places].sum())
        self.steps = max(1, min(entries, MOST_STEPS // (1 + level.settings.planning)))

    def compose(self) -> ComposeResult:
        yield StatusBar()
        with Horizontal(id="pair"):
            for _ in range(2):
                yield WorldPanel() if self.level.grid else QTable()
        yield Note(id="lesson")
        yield ControlBar()
        yield Footer(compact=True)

    def advance(self, steps: int) -> None:
        self.sweeps.forward()
        self.session.advance(self.steps)
        if self.playing and self.sweeps.has_settled:
            self.pause()

    def steps_taken(self) -> int:
        return self.sweeps.count

    def action_back(self) -> None:
        self.sweeps.back()
        for _ in self.session.timeline("").seek(self.sweeps.count * self.steps):
            pass
        self.pause()

    def action_reset(self) -> None:
        before = copy.copy(self.sweeps), self.session

        def restore() -> None:
            self.sweeps, self.session = before

        self.offer_undo(restore)
        self.sweeps.restart()
        self.session = self.session.afresh(self.level)
        self.pause()

    def paint(self) -> None:
        level, sweeps, run = self.level, self.sweeps, self.session.run
        allowed = level.world.allowed[: level.places]
        visits = None if sweeps.count else np.zeros(allowed.shape, np.int8)
        planned = Scene(level, sheet=Sheet(sweeps.latest.q[: level.places], allowed, visits))
        titles = f"With a model: sweep {sweeps.count:,}", f"Without: {run.at.steps:,} steps"
        panels = self.query_one("#pair").children
        for panel, scene, title in zip(
            panels, (planned, self.session.scene()), titles, strict=True
        ):
            if isinstance(panel, WorldPanel):
                panel.show(scene, title)
            elif isinstance(panel, QTable):
                panel.title = title
                panel.show(scene)
        self.query_one(StatusBar).show(f"Value iteration: {level.title}")
        state = f"The last sweep moved values by up to {short(sweeps.latest.change)}."
        state = "Settled: these are the optimal values." if sweeps.has_settled else state
        self.query_one(Note).show(
            "Q(s, a) ← Σ chance × (reward + γ × max Q(s′))",
            "Knowing the rules, one sweep applies this to every entry, so value spreads a step "
            f"a sweep. The robot gets {self.steps:,} updates a sweep, but only where it walks.",
            Paragraph(state if sweeps.count else "Press n for the first sweep.", "gold"),
        )
        self.query_one(ControlBar).show(self.transport(Control("b", "Back", "back")))
