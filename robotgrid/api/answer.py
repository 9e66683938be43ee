"""The result of `solve`."""

import math
import textwrap
from typing import Any

import numpy as np

from robotgrid.analysis.judge import Judge
from robotgrid.analysis.routes import Fate
from robotgrid.api.pictures import draw_policy
from robotgrid.errors import InputError
from robotgrid.text import counted, short
from robotgrid.worlds.level import Level
from robotgrid.worlds.world import Floats, Ints


class Answer:
    """The optimal values and policy while no lightning has been taken, and the best route."""

    def __init__(self, level: Level) -> None:
        self.level = level
        self._judge = judge = Judge(level.world, level.settings.gamma)
        if judge.solution is None:
            raise InputError(f"{level.path or level.name}: {judge.problem}")
        self._key = key = judge.solution
        self.values: Floats = key.values[: level.places]
        self.q: Floats = key.q[: level.places]
        self.policy: Ints = key.policy[: level.places]
        self.start_value: float | None = judge.optimal_value
        self.route = judge.best_route.actions(level.world) if judge.best_route else None
        self.problem: str = judge.problem

    def to_dict(self) -> dict[str, Any]:
        """What `solve --json` prints. An action that cannot be told from the others is null."""
        world, places = self.level.world, self.level.places
        states = [world.states[state] for state in range(places)]
        is_known = ~self._key.too_faint[:places] & np.isfinite(self.values)
        choices = zip(self.policy.tolist(), is_known.tolist(), strict=True)
        actions = [world.actions[action] if known else None for action, known in choices]
        values = [value if math.isfinite(value) else None for value in self.values.tolist()]
        acting = np.flatnonzero(world.can_act[:places]).tolist()
        return {
            "level": self.level.name,
            "title": self.level.title,
            "gamma": self.level.settings.gamma,
            "start_value": self.start_value,
            "route": self.route,
            "problem": self.problem or None,
            "values": dict(zip(states, values, strict=True)),
            "policy": {states[state]: actions[state] for state in acting},
        }

    def __repr__(self) -> str:
        level, route, key = self.level, self._judge.best_route, self._key
        lines = [f"{level.title} · answer key at gamma {short(level.settings.gamma, 6)}", ""]
        if self.start_value is not None:
            chosen = (
                key.chosen[: level.places]
                | (key.too_faint[:, None] & key.world.allowed)[: level.places]
            )
            lines += [*draw_policy(level, self.q, chosen, route.moves if route else []), ""]
            lines.append(f"Start value: {short(self.start_value, 8)}")
        if route and self.route:
            moves = " ".join(self.route[:60]) + " ..." * (len(self.route) > 60)
            ending = ", and ends on a mine" if route.fate is Fate.MINE else ""
            length = counted(len(self.route), "move")
            lines.append(f"Best route: {length}, score {short(route.score)}{ending}")
            lines += textwrap.wrap(moves, 80, initial_indent="  ", subsequent_indent="  ")
        elif route:
            lines.append("The best policy never ends the episode.")
        return "\n".join(lines + textwrap.wrap(self.problem, 80))
