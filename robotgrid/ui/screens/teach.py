"""Teaching by hand: carry and steer the robot, watch its table change, and let it walk alone."""

import asyncio
from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal

from robotgrid.art.performance import Performance
from robotgrid.art.scene import Scene, Sheet
from robotgrid.game.campaign import Stage
from robotgrid.game.teaching import Teaching
from robotgrid.learning.steps import Step
from robotgrid.text import counted, short, starred
from robotgrid.ui.desk import Desk
from robotgrid.ui.keys import Key, arrows
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.transport import LONGEST_GLIDE
from robotgrid.ui.widgets.board import Board, Picked
from robotgrid.ui.widgets.note import Note, Paragraph
from robotgrid.ui.widgets.q_table import QTable
from robotgrid.worlds.grid import ACTIONS
from robotgrid.worlds.level import Level
from robotgrid.worlds.world import Event


def enter(desk: Desk, level: Level) -> BaseScreen:
    return TeachScreen(desk, level)


class TeachScreen(BaseScreen):
    SEEING = (
        "This robot learns only from the moves that you make for it. Each move copies a little of "
        "the next cell's worth back to the cell that it left. So a move teaches nothing until it "
        "leads somewhere that is known to be good. Carrying the robot is free, and teaches "
        "nothing. Press enter when you think that it can get home alone."
    )

    def __init__(self, desk: Desk, level: Level) -> None:
        super().__init__(desk)
        self.level, self.fingerprint = level, Stage.of(level).fingerprint
        self.board, self.table, self.note = Board(), QTable(), Note(id="words")
        self.teaching = Teaching(level)
        self.lifted: int | None = None  # the cell that it is being carried over
        self.step: Step | None = None
        self.parade: Performance | None = None
        self.words: list[Paragraph | str] = [level.settings.briefing]
        self.has_won = False

    def compose(self) -> ComposeResult:
        yield self.status
        with Horizontal(id="top"):
            yield self.board
            yield self.table
        yield self.note
        yield self.controls

    def own_keys(self) -> list[Key]:
        return [
            Key("enter", self._go_on, "Walk alone", "See whether it knows the way"),
            Key("space", self._lift, "Carry", "Pick the robot up, or put it down. Or shift+arrow"),
            Key("b", self._undo, "Step back", "Undo the last move, and what it taught"),
            Key("r", self._reset, "Reset", "Start again from nothing"),
            Key("h", self._hint, "Hint", "A nudge"),
            *(Key(f"shift+{name}", partial(self._carry, way)) for way, name in enumerate(ACTIONS)),
            *arrows(self._steer, letters=True),
        ]

    def on_mount(self) -> None:
        self.paint()

    def _say(self, *words: Paragraph | str) -> None:
        self.workers.cancel_node(self)
        self.words, self.parade, self.step, self.has_won = list(words), None, None, False

    def _hint(self) -> None:
        self._say(self.level.settings.briefing, Paragraph(self.level.settings.hint, "gold"))

    def _reset(self) -> None:
        self.teaching, self.lifted = Teaching(self.level), None
        self._say(self.level.settings.briefing)

    def _undo(self) -> None:
        self.teaching.undo()
        self._say("That move is forgotten.")

    def _lift(self) -> None:
        if self.lifted is None:
            self.lifted = self.teaching.cell
            self._say("You are carrying it, which teaches nothing. Space puts it down.")
        else:
            self._put_down(self.lifted)

    def _carry(self, way: int) -> None:
        assert self.level.grid
        for cell in self.level.grid.beside(self.teaching.cell, way):
            self._put_down(cell)

    def _put_down(self, cell: int) -> None:
        self.teaching.carry(cell)
        self.lifted = None
        self._say("Now an arrow makes it take one step from here, and learn from that.")

    def on_picked(self, event: Picked) -> None:
        if not event.is_dragged or self.level.world.can_act[event.place]:
            self.attempt(lambda: self._put_down(event.place))

    def _steer(self, way: int) -> None:
        assert self.level.grid
        if self.lifted is not None:
            self.lifted = next(iter(self.level.grid.beside(self.lifted, way)), self.lifted)
            return
        step = self.teaching.steer(way)
        self._say(
            self._lesson(step), *[Paragraph("It is back at the start.", "dim")] * step.move.ended
        )
        self.step = step

    def _lesson(self, step: Step) -> str:
        move, update, world = step.move, step.update, self.level.world
        if update is None or update.new == update.old:
            why = (
                "it knew that already"
                if update and update.old
                else "nothing good is known there yet"
            )
            return f"It learned nothing from that move: {why}."
        what = {Event.GOAL: "Home!", Event.MINE: "Ouch!"}.get(
            move.event, "That leads to a good cell."
        )
        entry = f"{world.actions[move.action]} from {world.states[move.state]}"
        return f"{what} It now believes that {entry} is worth {short(update.new, 3)}."

    def _go_on(self) -> None:
        if self.has_won:
            return self.desk.go_on_from(self.level)
        self._say("It is on its own now.")
        self.lifted = None
        self.start(self._walk_alone(), "walk", self.sync)

    async def _walk_alone(self) -> None:
        teaching, rules = self.teaching, self.level.settings
        for start in self.level.world.starts.tolist():
            moves, teaching.cell = teaching.walk(start), start
            self.parade = Performance([moves])
            await self.parade.play(self.sync)
            if not teaching.gets_home(start):
                stop = moves[-1].next_state if moves else start
                teaching.cell = stop if self.level.world.can_act[stop] else start
                place = self.level.world.states[stop]
                lost = Paragraph(
                    f"It is lost at {place}: no move from there looks best yet.", "gold"
                )
                self.words = [
                    lost,
                    "A move only looks good once the cell it leads to does. Teach on.",
                ]
                return
            await asyncio.sleep(0.4)
        self.desk.progress.record(self.fingerprint, "stars", teaching.stars)
        self.desk.report_progress_problem()
        tally = f"Taught in {counted(len(teaching.lessons), 'move')}; par is {rules.teach}."
        verdict = Paragraph(f"{starred(teaching.stars)}  {tally}", "gold", True, "enter")
        self.words, self.has_won = [verdict, rules.debrief], True

    def paint(self) -> None:
        teaching, run, step = self.teaching, self.teaching.run, self.step
        cell = teaching.cell if self.lifted is None else self.lifted
        scene = Scene(
            self.level, cell, sheet=Sheet(run.world, run.q, run.visits), selected=self.lifted
        )
        scene.beat, scene.seconds = len(teaching.lessons), LONGEST_GLIDE / 2
        if step:
            scene.moves, scene.updated = [step.move], step.move[:2]
            scene.changes = {one[:2]: one.new - one.old for one in step.updates}
        if self.parade:
            self.parade.stage(scene)
        facts = [("par", str(self.level.settings.teach)), ("moves", str(len(teaching.lessons)))]
        self.status.show(self.level.title, "carrying" * (self.lifted is not None), facts)
        self.board.show(scene)
        self.table.title = "What it believes"
        self.table.show(scene)
        self.note.show("", *self.words)
        self.controls.show(
            *(self.control(way, "") for way in ("up", "down", "left", "right")),
            self.control("space", "Carry", self.lifted is not None),
            self.control("enter", "Next      " if self.has_won else "Walk alone", self.has_won),
            self.control("r", "Reset"),
            self.control("colon", "Tools"),
        )
