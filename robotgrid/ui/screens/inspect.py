"""A run on screen, with the tools for looking inside it and changing it."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from robotgrid.analysis.remedies import Remedy
from robotgrid.learning.algorithms import ALGORITHMS
from robotgrid.learning.history import History
from robotgrid.settings import FIELDS, KEYS, SEED, Key, is_live
from robotgrid.text import short
from robotgrid.ui.background import in_background
from robotgrid.ui.keys import key
from robotgrid.ui.scene import Scene, View
from robotgrid.ui.screens.dialogs import Prompt
from robotgrid.ui.screens.training import TrainingScreen
from robotgrid.ui.widgets.curves import Curve
from robotgrid.ui.widgets.note import Note, Paragraph
from robotgrid.ui.widgets.q_table import QTable
from robotgrid.ui.widgets.tuning import TuningPanel
from robotgrid.ui.widgets.why import WhyPanel
from robotgrid.ui.widgets.world_panel import Picked
from robotgrid.worlds.world import Floats


class InspectScreen(TrainingScreen):
    """Selecting, tuning, the answer key and the two "why" questions. Lessons have these too."""

    BINDINGS = [
        key("t", "tune", "Tune", "Change α, γ, ε and more while it runs"),
        key("v", "view", "Answer key", "Show learned values, optimal values, the error, or visits"),
        key("y", "why", "Why this number?", "The updates behind the selected entry"),
        key("C", "source", "The code", "Read the running algorithm's real source"),
        key("tab", "next_action", "Next action", "Select the next action of the selected state"),
    ]

    drawer = ""  # what stands in place of the update and the curves: "why", or a note's name

    def open_drawer(self, name: str) -> None:
        self.drawer = name
        self.query_one("#bottom").display = not name
        self.query_one(WhyPanel).display = name == "why"
        self.query_one("#note").display = name not in ("", "why")
        if name != "why":
            self.session.selected_action = None
        self.sync()

    def note(self, name: str, title: str, *paragraphs: Paragraph | str, aside: str = "") -> None:
        self.query_one("#note", Note).show(title, *paragraphs, aside=aside)
        self.open_drawer(name)

    def paint_scene(self, scene: Scene) -> None:
        self.check_answer_key()
        if (tuning := self.query_one(TuningPanel)).display:
            tuning.show(*self.tunable())
        if self.drawer == "why" and scene.selected is not None:
            self.query_one(WhyPanel).show(self.session, scene)
        super().paint_scene(scene)

    def remark(self, scene: Scene) -> str:
        session = self.session
        if session.view not in (View.OPTIMAL, View.ERROR):
            return ""
        if len(session.run.world.bonus_reward):
            return "Q* is for the lightning left now. The robot can't see that, so errors remain."
        return "Cells show their largest error. ✗ marks a wrong arrow in a visited cell." * (
            session.view is View.ERROR
        )

    def curves(self, history: History) -> list[Curve]:
        """A table world can be learned whole, so there the error against Q* is worth watching."""
        curves, judge = super().curves(history), self.session.referee.judge
        if not (judge and (found := judge.largest_errors(self.session.run))):
            return curves
        episodes, errors = list(found), list(found.values())

        def evenly(most: int) -> Floats:
            return np.interp(
                np.linspace(episodes[0], episodes[-1], min(most, len(errors))), episodes, errors
            )

        error = Curve("|Q−Q*|", evenly, "gold", 4, short(errors[-1], 2), low=0)
        return [
            curves[0]._replace(title="Reward", weight=4),
            *(c._replace(weight=3) for c in curves[1:]),
            error,
        ]

    # Selecting

    def on_picked(self, event: Picked) -> None:
        self.session.selected = event.place
        if event.action is not None or self.drawer == "why":
            self.session.selected_action = (
                self._best_action() if event.action is None else event.action
            )
        self.sync()

    def _best_action(self) -> int:
        sheet = self.session.scene().sheet
        assert sheet
        return int(sheet.q[self.session.selected].argmax())

    def _here(self) -> int:
        scene = self.session.scene()
        if scene.selected is not None:
            return scene.selected
        return (scene.updated[0] if scene.updated else scene.robot or 0) % scene.level.places

    def action_point(self, way: int) -> None:
        level, here = self.session.level, self._here()
        if self.session.selected is None:
            self.on_picked(Picked(here))
        elif level.grid:
            self.on_picked(Picked(next(iter(level.grid.beside(here, way)), here)))
        elif way < 2:
            self.on_picked(Picked(min(max(here + 2 * way - 1, 0), level.places - 1)))
        else:
            self.action_next_action(2 * way - 5)

    def action_next_action(self, way: int = 1) -> None:
        action, count = self.session.selected_action, len(self.session.run.world.actions)
        self.on_picked(Picked(self._here(), 0 if action is None else (action + way) % count))

    def action_why(self) -> None:
        self.session.timeline("Why this number")
        if self.drawer == "why":
            return self.open_drawer("")
        scene = self.session.scene()
        action = (
            scene.updated[1] if scene.selected is None and scene.updated else scene.selected_action
        )
        self.drawer = "why"
        self.on_picked(Picked(self._here(), action))
        self.open_drawer("why")

    def action_source(self) -> None:
        from robotgrid.ui.screens.source import SourceScreen

        self.app.push_screen(SourceScreen(self.session.run))

    def action_view(self) -> None:
        views, judge = list(View), self.session.referee.judge
        self.session.view = views[(views.index(self.session.view) + 1) % len(views)]
        if self.session.view is View.OPTIMAL and judge and judge.optimal_value is None:
            self.notify(judge.problem, markup=False)
            self.session.view = View.VISITS
        self.sync()

    def close_something(self) -> bool:
        """Close the panel or mode that was opened last. Return whether there was one."""
        if self.drawer:
            self.open_drawer("")
        elif self.query_one(TuningPanel).display:
            self.action_tune()
        elif self.session.selected is not None or self.session.view is not View.LEARNED:
            self.session.selected, self.session.view = None, View.LEARNED
            self.sync()
        else:
            return False
        return True

    # Tuning

    def tunable(self) -> tuple[Mapping[str, Any], str]:
        """The values to offer, and a footnote."""
        run = self.session.run
        first = (
            "alpha",
            "gamma",
            "epsilon",
            "epsilon-decay",
            "epsilon-min",
            "alpha-decay",
            "algorithm",
        )
        names = [
            *first,
            *(n for n in KEYS if n not in FIELDS),
            "exploration",
            "planning",
            "initial-q",
        ]
        values = run.settings.group("learning") | {"epsilon": float(f"{run.epsilon:.3g}")}
        return {name: values[name] for name in names if run.settings.in_use(name)} | {
            "seed": run.seed
        }, ""

    def action_tune(self) -> None:
        self.session.timeline("Tuning")
        tuning = self.query_one(TuningPanel)
        tuning.display = not tuning.display
        self.query_one(QTable).display = not tuning.display
        self.set_focus(tuning if tuning.display else None)
        self.sync()

    def on_tuning_panel_changed(self, event: TuningPanel.Changed) -> None:
        self.robotgrid.attempt(partial(self.set_value, event.key, event.value))
        self.sync()

    def on_tuning_panel_typing_begun(self, event: TuningPanel.TypingBegun) -> None:
        def accept(text: str) -> None:
            self.set_value(event.key, event.key.read(text))

        self.app.push_screen(Prompt(event.key.name, event.key.help, event.text, accept))

    def set_value(self, setting: Key, value: Any) -> None:
        session = self.session
        if is_live(setting.name):
            # Stepping through the algorithms must not stop at one that cannot plan.
            stops_planning = setting.name == "algorithm" and not ALGORITHMS[value].plans
            session.tune({setting.name: value} | ({"planning": 0} if stops_planning else {}))
        elif setting is SEED:
            self.load(session.afresh(session.run.tuned_level, value))
        else:
            self.load(session.afresh(session.run.tuned_level.changed({setting.name: value})))

    def action_reset(self) -> None:
        self.load(self.session.afresh(self.session.run.tuned_level))
        if self.drawer in ("why", "diagnosis", "error"):
            self.open_drawer("")

    # Why is it stuck?

    remedy: Remedy | None = None

    def action_diagnose(self) -> None:
        if self.drawer == "diagnosis":
            return self.open_drawer("")
        self.remedy = None
        self.note("diagnosis", "Why is it stuck?", Paragraph("Looking…", "dim"))
        self.activity = "diagnosing"
        self.errand(self._diagnose())

    async def _diagnose(self) -> None:
        session = self.session
        verdict, judge = await session.referee.fresh(), await session.referee.ready()
        from robotgrid.analysis.diagnosis import diagnose

        found = await in_background(diagnose, session.run, judge, verdict)
        if self.drawer == "diagnosis":
            session.cycle = found.cycle
            title = f"Why is it stuck? {found.code}"
            self.note(
                "diagnosis", title, found.message, *self.offer(found.remedy), aside="esc closes"
            )

    def offer(self, remedy: Remedy | None) -> list[Paragraph]:
        return []
