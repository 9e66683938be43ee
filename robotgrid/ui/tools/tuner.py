"""Changing settings while the run goes on."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from robotgrid import settings, values
from robotgrid.art.scene import Scene
from robotgrid.errors import InputError
from robotgrid.learning.algorithms import ALGORITHMS
from robotgrid.ui.desk import attempt
from robotgrid.ui.dialogs.asking import Prompt
from robotgrid.ui.keys import Key
from robotgrid.ui.tools.tool import Kit, Tool
from robotgrid.ui.widgets.tuning import TuningPanel

FIRST = "alpha", "gamma", "epsilon", "epsilon-decay", "epsilon-min", "alpha-decay", "algorithm"
LAST = "exploration", "planning", "initial-q"


class Tuner(Tool):
    side: TuningPanel

    def __init__(self, kit: Kit) -> None:
        super().__init__(kit)
        self.side = TuningPanel(self._change, self._type)

    def own_keys(self) -> list[Key]:
        return [Key("t", self.toggle, "Tune", "Change how it learns, while it runs")]

    def toggle(self) -> None:
        self.session.timeline("Tuning")
        if self.side.is_mounted:
            self.side.display = not self.side.display
            self.side.screen.set_focus(self.side if self.side.display else None)

    def close(self) -> bool:
        if was_open := self.side.display:
            self.toggle()
        return was_open

    def show(self, scene: Scene) -> None:
        if self.side.display:
            self.side.show(*self.tunable())

    def tunable(self) -> tuple[Mapping[str, Any], str]:
        """The values to offer, and a footnote."""
        run = self.bench.run
        own = (name for name in settings.KEYS if name not in settings.FIELDS)  # an algorithm's
        now = run.settings.group("learning") | {"epsilon": float(f"{run.epsilon:.3g}")}
        used = {name: now[name] for name in (*FIRST, *own, *LAST) if run.settings.in_use(name)}
        return used | {"seed": run.seed}, ""

    def set_value(self, setting: values.Key, value: Any) -> None:
        session, level = self.session, self.bench.run.tuned_level
        if setting.name == "algorithm" and ALGORITHMS[value].guest:
            raise InputError(f"{value} is an agent with a table of its own. Run it with --agent")
        if settings.is_live(setting.name):
            # Stepping through the algorithms must not stop at one that cannot plan.
            stops_planning = setting.name == "algorithm" and not ALGORITHMS[value].plans
            session.tune({setting.name: value} | ({"planning": 0} if stops_planning else {}))
        elif setting is settings.SEED:
            self.bench.load(session.afresh(level, value))
        else:
            self.bench.load(session.afresh(level.changed({setting.name: value})))

    def _change(self, setting: values.Key, value: Any) -> None:
        attempt(self.desk.app, partial(self.set_value, setting, value))
        self.transport.host.sync()

    def _type(self, setting: values.Key, text: str) -> None:
        def accept(text: str) -> None:
            self.set_value(setting, setting.read(text))

        self.desk.ask(Prompt(setting.name, setting.help, text, accept))
