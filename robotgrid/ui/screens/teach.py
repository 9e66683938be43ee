"""The screen for teaching by hand: steer the robot, watch its table change, and let it walk alone.

Each move that the player steers is one Q-learning update (Sutton and Barto, section 6.5), made by
`Teaching`. Carrying the robot to another cell makes none.
"""

import asyncio
from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal

from robotgrid.formatting import join_words, printable, short_number, star_rating, with_count
from robotgrid.game.campaign import Stage
from robotgrid.game.teach_attempt import TeachAttempt
from robotgrid.game.teaching_by_hand import Teaching
from robotgrid.levels.grid import ACTIONS
from robotgrid.levels.level import Level
from robotgrid.mdp.episode import Move
from robotgrid.mdp.world import MoveKind, World
from robotgrid.render.route_playback import RoutePlayback
from robotgrid.render.scene import Scene, ValueTable
from robotgrid.training.step_record import StepRecord
from robotgrid.ui.app_context import AppContext
from robotgrid.ui.key_bindings import Key, arrows
from robotgrid.ui.playback import LONGEST_GLIDE
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.widgets.board import Board, Picked
from robotgrid.ui.widgets.q_table import QTable
from robotgrid.ui.widgets.screen_bars import Control, ControlBar
from robotgrid.ui.widgets.text_panel import Note, Paragraph

CARRYING = "You are carrying it, which teaches nothing. Arrows move it, and space puts it down."
KEEP_GOING = "Teach it until the way home shines. h shows the briefing again, with a hint."
KNOWS_THE_WAY = "It knows the way now. Press enter, and it walks alone."
SECONDS_BETWEEN_WALKS = 0.4  # where a level has several starts


def enter(app_context: AppContext, level: Level) -> BaseScreen:
    return TeachScreen(app_context, level)


class TeachScreen(BaseScreen):
    HELP_INTRODUCTION = (
        "This robot learns only from the moves that you make for it. Each move copies a little of "
        "the next cell's worth back to the cell that it left. So a move teaches nothing until it "
        "leads somewhere that is known to be good. Carrying the robot is free, and teaches "
        "nothing. Press enter when you think that it can get home alone."
    )

    def __init__(self, app_context: AppContext, level: Level) -> None:
        super().__init__(app_context)
        self.level = level
        self.fingerprint = Stage.of(level).fingerprint
        self.work = TeachAttempt(level, self.fingerprint)
        self.board = Board()
        self.table = QTable()
        self.note = Note(id="words")
        self.steering_bar = ControlBar()
        self.last_step: StepRecord | None = None  # only while steering was the last thing done
        self.route_playback: RoutePlayback | None = None
        self.is_walking = False
        self.paragraphs = self._opening_paragraphs()

    @property
    def teaching(self) -> Teaching:
        return self.work.teaching

    def compose(self) -> ComposeResult:
        yield self.status
        with Horizontal(id="top"):
            yield self.board
            yield self.table
        yield self.note
        yield self.steering_bar
        yield self.controls

    def own_keys(self) -> list[Key]:
        # These are not listed, as some terminals send them as plain arrows, which steer.
        carrying_keys = [
            Key(f"shift+{arrow}", partial(self._carry_one_cell, direction))
            for direction, arrow in enumerate(ACTIONS)
        ]
        return [
            Key("enter", self._walk_or_go_on, "Walk alone", "See whether it knows the way"),
            Key(
                "space",
                self._pick_up_or_put_down,
                "Carry",
                "Pick the robot up, or put it down. Or click a cell",
            ),
            Key("b", self._undo, "Step back", "Undo the last move, and what it taught"),
            Key("r", self._start_over, "Reset", "Start again from nothing"),
            Key("h", self._show_hint, "Hint", "A nudge"),
            *carrying_keys,
            *arrows(self._carry_or_steer, letters=True),
        ]

    def on_mount(self) -> None:
        self.paint()

    # What is said under the board

    def _opening_paragraphs(self) -> list[Paragraph]:
        """The level opens as the player left it."""
        if self.work.has_won:
            return self._winning_paragraphs()
        if self.work.shows_hint:
            return self._hint_paragraphs()
        if self.work.carried_over is not None:
            return [Paragraph(CARRYING)]
        paragraphs = [Paragraph(self.level.settings.briefing)]
        if self.teaching.taught_moves:
            paragraphs.append(Paragraph("It is as you left it. Press r to start over.", "dim"))
        return paragraphs

    def _hint_paragraphs(self) -> list[Paragraph]:
        settings = self.level.settings
        hint = settings.hint or "This level has no hint."
        return [Paragraph(settings.briefing), Paragraph(hint, "gold")]

    def _winning_paragraphs(self) -> list[Paragraph]:
        settings = self.level.settings
        moves = with_count(len(self.teaching.taught_moves), "move")
        result = f"{star_rating(self.teaching.stars)}  Taught in {moves}; par is {settings.teach}."
        return [Paragraph(result, "gold", bold=True, key="enter"), Paragraph(settings.debrief)]

    def _finish_action(self, *paragraphs: Paragraph, is_hint: bool = False) -> None:
        """Whatever the player does ends here: stop any walk, say something, and save the work."""
        self._stop_walking()
        self.paragraphs = list(paragraphs)
        self.last_step = None
        self.work.has_won = False
        self.work.shows_hint = is_hint
        self.work.save()

    def _show_hint(self) -> None:
        self._finish_action(*self._hint_paragraphs(), is_hint=True)

    # Carrying and steering

    def _carry_or_steer(self, direction: int) -> None:
        if self.work.carried_over is None:
            self._steer(direction)
            return
        assert self.level.grid
        for cell in self.level.grid.beside(self.work.carried_over, direction):  # none at the edge
            self.work.carried_over = cell
        self._finish_action(Paragraph(CARRYING))

    def _steer(self, direction: int) -> None:
        step = self.teaching.steer(direction)
        paragraphs = [Paragraph(_what_it_learned(step, self.level.world))]
        if step.move.ended:
            paragraphs.append(Paragraph("It is back at the start.", "dim"))
        if self.teaching.stars:
            paragraphs.append(Paragraph(KNOWS_THE_WAY, "gold", key="enter"))
        else:
            paragraphs.append(Paragraph(KEEP_GOING, "dim"))
        self._finish_action(*paragraphs)
        self.last_step = step

    def _pick_up_or_put_down(self) -> None:
        if self.work.carried_over is None:
            self.work.carried_over = self.teaching.cell
            self._finish_action(Paragraph(CARRYING))
        else:
            self._put_down(self.work.carried_over)

    def _carry_one_cell(self, direction: int) -> None:
        assert self.level.grid
        for cell in self.level.grid.beside(self.teaching.cell, direction):  # none at the edge
            self._put_down(cell)

    def on_picked(self, event: Picked) -> None:
        """A click on a wall is refused with a reason, but a drag passes over one in silence."""
        if not event.is_dragged or self.level.world.can_act[event.place]:
            self.attempt(partial(self._put_down, event.place))

    def _put_down(self, cell: int) -> None:
        self.teaching.carry(cell)
        self.work.carried_over = None
        words = "Now an arrow makes it take one step from here, and learn from that."
        self._finish_action(Paragraph(words))

    def _undo(self) -> None:
        """With no move to take back, it takes back the last reset."""
        had_moves = bool(self.teaching.taught_moves)
        self.work.undo()
        words = "That move is forgotten." if had_moves else "It remembers your moves again."
        self._finish_action(Paragraph(words))

    def _start_over(self) -> None:
        paragraphs = [Paragraph(self.level.settings.briefing)]
        if self.teaching.taught_moves:
            words = "It has forgotten everything. Press b to undo that."
            paragraphs.append(Paragraph(words, "dim"))
        self.work.start_over()
        self._finish_action(*paragraphs)

    # Walking alone

    def _walk_or_go_on(self) -> None:
        if not self.work.has_won:
            self._start_walking()
        elif self.is_walking:  # skip the rest of a winning walk
            self._stop_walking()
            self.paragraphs = self._winning_paragraphs()
        else:
            self.app_context.continue_campaign(self.level)

    def _start_walking(self) -> None:
        """The result is settled and saved before the walk, which only acts it out."""
        self.work.carried_over = None
        self._finish_action(Paragraph("It is on its own now."))
        stars = self.teaching.stars
        if stars:
            self.app_context.progress.record(self.fingerprint, "stars", stars)
            self.app_context.report_progress_problem()
            self.work.has_won = True
            self.work.save()
        self.is_walking = True
        self.start(self._walk_alone(), "walk", then=self.sync)

    def _stop_walking(self) -> None:
        self.workers.cancel_node(self)
        self.route_playback = None
        self.is_walking = False

    async def _walk_alone(self) -> None:
        self.paragraphs = await self._walk_from_each_start()
        self.is_walking = False
        self.work.save()

    async def _walk_from_each_start(self) -> list[Paragraph]:
        """Show the walks, up to the first that fails, and return what to say about them."""
        teaching = self.teaching
        for start in self.level.world.starts.tolist():
            moves = teaching.walk(start)
            teaching.cell = start
            self.route_playback = RoutePlayback([moves])
            await self.route_playback.play(self.sync)
            if not teaching.gets_home(start):
                if moves and not moves[-1].ended:  # it stays where it got lost
                    teaching.cell = moves[-1].next_state
                failure = Paragraph(_why_it_failed(teaching, start, moves), "gold")
                return [failure, Paragraph(_what_to_teach_next(teaching, start))]
            await asyncio.sleep(SECONDS_BETWEEN_WALKS)
        return self._winning_paragraphs()

    # Drawing

    def paint(self) -> None:
        is_carried = self.work.carried_over is not None
        moves = len(self.teaching.taught_moves)
        facts = [("par", str(self.level.settings.teach)), ("moves", str(moves))]
        self.status.show(self.level.title, "carrying" if is_carried else "", facts)
        scene = self._scene()
        self.board.show(scene)
        self.table.title = "What it believes"
        self.table.show(scene)
        problem = self.work.saved.problem
        warnings = [Paragraph(printable(problem), "bad")] if problem else []
        self.note.show("", *self.paragraphs, *warnings)
        self._show_controls(is_carried)

    def _scene(self) -> Scene:
        """The robot on a floor that is lit by its Q-table, with whatever its last move changed."""
        run = self.teaching.run
        carried_over = self.work.carried_over
        cell = self.teaching.cell if carried_over is None else carried_over
        value_table = ValueTable(run.world, run.q, run.visits)
        scene = Scene(self.level, cell, value_table=value_table, selected=carried_over)
        scene.beat = len(self.teaching.taught_moves)
        scene.seconds = LONGEST_GLIDE / 2
        if self.last_step:
            move = self.last_step.move
            scene.moves = [move]
            scene.updated = (move.state, move.action)
            for update in self.last_step.updates:
                scene.changes[update.state, update.action] = update.new - update.old
        if self.route_playback:
            self.route_playback.stage(scene)
        return scene

    def _show_controls(self, is_carried: bool) -> None:
        """Labels that take each other's place are padded, so that no button moves."""
        self.steering_bar.show(
            *(self.control(arrow, "") for arrow in ACTIONS),
            self.control("space", "Put down" if is_carried else "Carry   ", is_on=is_carried),
            Control("", "or click a cell to carry it there", None),
        )
        may_go_on = self.work.has_won and not self.is_walking
        self.controls.show(
            self.control("enter", "Next      " if may_go_on else "Walk alone", is_on=may_go_on),
            self.control("b", "Undo"),
            self.control("h", "Hint", is_on=self.work.shows_hint),
            self.control("r", "Reset"),
            self.control("colon", "Tools"),
        )


def _what_it_learned(step: StepRecord, world: World) -> str:
    """A sentence or two about the update that one steered move made."""
    move = step.move
    update = step.update
    if update is None or update.new == update.old:
        if update and update.old != 0:
            return "It learned nothing from that move: it knew that already."
        return "It learned nothing from that move: nothing good is known there yet."
    if move.kind == MoveKind.GOAL:
        reaction = "Home!"
    elif move.kind in (MoveKind.MINE, MoveKind.CLIFF):
        reaction = "Ouch!"
    elif move.kind == MoveKind.BUMP:
        reaction = "Bump! It stays where it is."
    elif update.new > update.old:
        reaction = "That was better than it expected."
    else:
        reaction = "That was worse than it expected."
    entry = f"{world.actions[move.action]} from {world.states[move.state]}"
    return f"{reaction} It now believes that {entry} is worth {short_number(update.new, 3)}."


def _why_it_failed(teaching: Teaching, start: int, moves: list[Move]) -> str:
    """Say how a walk missed home: it ended elsewhere, went round a loop, or stopped at a tie."""
    world = teaching.level.world
    last_state = moves[-1].next_state if moves else start
    place = world.states[last_state]
    if moves and moves[-1].ended:
        return f"Its best moves end at {place}, which is not home."
    if any(move.state == last_state for move in moves):
        return f"Its best moves go round in a circle, back to {place}."
    is_best = teaching.run.greedy()[last_state]
    if is_best.all():
        return f"It is lost at {place}: no move from there looks best yet."
    tied = join_words([name for action, name in enumerate(world.actions) if is_best[action]])
    why = f"{tied} look equally good, and it cannot count on all of them to get it home"
    return f"It is lost at {place}: {why}."


def _what_to_teach_next(teaching: Teaching, start: int) -> str:
    move = teaching.helpful_move(start)
    if move is None:
        return "More moves along this way would change nothing. Undo with b, or reset with r."
    world = teaching.level.world
    return (
        "A move learns from its reward, and from the cell that it leads to. To teach it "
        f"more, bring it to {world.states[move.state]} and steer {world.actions[move.action]}."
    )
