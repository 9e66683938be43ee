"""Why this number? One entry's visits, latest updates, value over time, and Q*."""

import asyncio
from dataclasses import replace

import numpy as np

from robotgrid.formatting import short_number, with_count
from robotgrid.mdp.world import MoveKind
from robotgrid.render.scene import Scene
from robotgrid.training.episode_history import History
from robotgrid.training.run import Run
from robotgrid.training.step_log import NOTHING
from robotgrid.training.step_record import StepRecord, Update
from robotgrid.ui.background_work import drain
from robotgrid.ui.key_bindings import Key
from robotgrid.ui.run_session import RunSession
from robotgrid.ui.tools.base import Tool, ToolContext
from robotgrid.ui.widgets.panel import Line, Panel, padded, width_of
from robotgrid.ui.widgets.q_update_panel import update_in_one_line
from robotgrid.ui.widgets.sparklines import SparklineSeries, sparkline

WHY = "why"  # this tool's name for what it shows in place of the curves
MOST_UPDATES = 8
MOST_CHART_POINTS = 512
SEARCH_SECONDS = 0.15  # between looks at whether there are new updates to search for
NARROWEST_CHART = 20
CHART_GAP = 2  # columns between the text and the chart
TARGET_WIDTH = 26  # columns in which to write an update's target


class EntryHistoryTool(Tool):
    bottom: "EntryHistoryPanel"

    def __init__(self, tool_context: ToolContext) -> None:
        super().__init__(tool_context)
        self.bottom = EntryHistoryPanel()

    def own_keys(self) -> list[Key]:
        return [Key("y", self._toggle, "Why this number?", "The updates behind the selected entry")]

    def _toggle(self) -> None:
        """If nothing is selected, the panel opens on the entry that was last updated."""
        session = self.session
        session.require_algorithm("Why this number")
        if self.run_controller.message_panel == WHY:
            self.run_controller.message_panel = ""
            return
        self.run_controller.message_panel = WHY
        if session.selected is None:
            action = None
            updated = session.scene().updated
            if updated:
                _, action = updated
            session.select(session.here(), action)

    def show(self, scene: Scene) -> None:
        """If only a place is selected, explain its best action."""
        self.bottom.display = self.run_controller.message_panel == WHY
        if self.bottom.display and scene.selected is not None and scene.value_table:
            if scene.selected_action is None:
                scene.selected_action = int(scene.value_table.q[scene.selected].argmax())
                self.session.selected_action = scene.selected_action
            self.bottom.show(self.session, scene)


def _gone_before_leaving(scene: Scene, place: int) -> set[int]:
    """The bonuses that count as gone, for the Q* of a move out of this place.

    A move that has just taken a bonus is worth what it was with that bonus still there.
    """
    last = scene.last
    if last and scene.place_of(last.state) == place and last.kind == MoveKind.LIGHTNING:
        return set(scene.gone) - {scene.place_of(last.next_state)}
    return set(scene.gone)


def _is_from_elsewhere(update: Update, step: StepRecord) -> bool:
    """Was the entry updated on a step that it took no part in, as by planning or a trace?"""
    return (update.state, update.action) != (step.move.state, step.move.action)


class EntryHistoryPanel(Panel):
    """The entry's value and its latest updates, beside a chart of it since it was selected."""

    session: RunSession | None = None
    entry = NOTHING  # its index in the flattened Q-table
    _charted_step = NOTHING

    def show(self, session: RunSession, scene: Scene) -> None:
        """Add a point to the chart. Start afresh for another entry or run, or after a rewind."""
        run = session.run
        place = scene.selected or 0
        self.state = scene.states[place]
        self.action = scene.selected_action or 0
        entry = self.state * len(run.world.actions) + self.action
        was_rewound = run.position.steps < self._charted_step
        if session is not self.session or entry != self.entry or was_rewound:
            self._start_following(session, entry)
        if run.position.steps != self._charted_step:
            self._charted_step = run.position.steps
            self._values.extend(np.full((1, 1), run.q.item(entry)))
        self._look_up_optimal(session, scene, place)
        self.redraw()

    def _start_following(self, session: RunSession, entry: int) -> None:
        self.session = session
        self.entry = entry
        self._charted_step = NOTHING
        self._values = History.of(1, MOST_CHART_POINTS)
        self._updating_steps: list[StepRecord] = []  # each holds only its update of this entry
        self.run_worker(self._keep_finding_updates(session), exclusive=True)

    def _look_up_optimal(self, session: RunSession, scene: Scene, place: int) -> None:
        """Q* depends on which bonuses are left, even though the robot's own state does not."""
        gone = _gone_before_leaving(scene, place)
        self._has_bonuses_gone = bool(gone)
        self._optimal: float | None = None
        judge = session.background_judge.judge
        if judge and judge.solution:
            world = judge.solution.world
            layer = world.layer_of(replace(scene, gone=gone).state_in(world))
            self._optimal = judge.solution.q[layer].item(place, self.action)

    async def _keep_finding_updates(self, session: RunSession) -> None:
        """Past updates are not kept, so replay them, and again whenever the run has moved on."""
        searched_step = NOTHING
        while self.display:
            if session.run.position.steps != searched_step:
                searched_step = session.run.position.steps
                search = session.past().past_updates(self.state, self.action, MOST_UPDATES)
                self._updating_steps = await drain(search) or []
                self.redraw()
            await asyncio.sleep(SEARCH_SECONDS)
        self.session = None

    def draw(self, width: int, height: int) -> list[Line]:
        """The text goes on the left, and the chart on the right."""
        if self.session is None:
            return []
        colours = self.colours
        run = self.session.run
        title = f"Why Q({run.world.states[self.state]}, {run.world.actions[self.action]})?"
        if not run.world.allowed.item(self.entry):
            words = "The robot never acts from here. Arrows pick a cell, tab an action."
            return [self.heading(title, width), [colours.dim(words)]]

        chart_width = max(NARROWEST_CHART, width // 3 - 6)
        text_width = width - chart_width - CHART_GAP
        text = self._text_lines(run, title, text_width)
        series = SparklineSeries("since selected", lambda most: self._values.means(0, most), "gold")
        lines = []
        for row, chart_line in enumerate(sparkline(series, colours, chart_width, height - 1)):
            text_line = text[row] if row < len(text) else []
            lines.append(padded(text_line, text_width + CHART_GAP, colours.text) + chart_line)
        return lines

    def _text_lines(self, run: Run, title: str, width: int) -> list[Line]:
        """A heading, the entry's value, and then its updates with the latest first."""
        steps = self._updating_steps
        has_stars = any(_is_from_elsewhere(step.updates[0], step) for step in steps)
        note = "* from elsewhere" if has_stars else "tab: next action"
        lines = [self.heading(title, width, note), self._value_line(run)]

        updates = [self._update_line(step) for step in reversed(steps)]
        if any(width_of(line) > width for line in updates):
            updates = [line[1:] for line in updates]  # leave out their episodes
        lines += updates
        if not updates and not run.visits.item(self.entry):
            lines.append([self.colours.dim("Never tried, so it still holds its initial value.")])
        return lines

    def _value_line(self, run: Run) -> Line:
        colours = self.colours
        value = short_number(run.q.item(self.entry))
        visits = with_count(run.visits.item(self.entry), "visit")
        line = [colours.gold(value, bold=True), colours.text(f" after {visits}")]
        if self._optimal is not None:
            line += [colours.dim("   Q* "), colours.good(short_number(self._optimal), bold=True)]
            if self._has_bonuses_gone:
                line.append(colours.dim(" with the bolts then left"))
        return line

    def _update_line(self, step: StepRecord) -> Line:
        """Such as "ep 2    10 + 0.1×(100 − 10) = 19"."""
        colours = self.colours
        (update,) = step.updates
        star = "*" if _is_from_elsewhere(update, step) else ""
        when = f"ep {step.episode + 1}{star}"
        return [
            colours.dim(f"{when:7} "),
            colours.text(update_in_one_line(update, TARGET_WIDTH)),
            colours.dim(" = "),
            colours.gold(short_number(update.new)),
        ]
