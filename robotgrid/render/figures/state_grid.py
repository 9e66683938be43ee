"""The rows and columns in which a figure sets out the states of a world that has no map."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from robotgrid.levels.gym_import.live_world import LiveWorld
from robotgrid.levels.level import Level
from robotgrid.mdp.world import Floats, Ints
from robotgrid.render.state_layout import NO_STATE, lay_out_states

# What joins the two parts of a name: the v of hard13v2, or the dash of noon-3.
JOINT = re.compile(r"(?<=\d)[a-z]$|[\W_]+$")


class StateGrid(NamedTuple):
    states: Ints  # by row and column, or NO_STATE
    rows: Sequence[str]
    columns: Sequence[str]
    row_label: str
    column_label: str
    actions: Sequence[str]


def state_grid(level: Level, values: Floats) -> StateGrid | None:
    """None if nothing suggests a grid. `values` is NaN for a state that was never visited."""
    live = level.estimated_from or level.world
    if not isinstance(live, LiveWorld) or len(live.stepper.numbering.sizes) == 1:
        return _by_name(level)
    if level.estimated_from:
        # Its table gives a value even to an observation that never occurs.
        world = level.world
        return _by_observation(live, np.unique(world.from_states()[world.can_happen()]))
    return _by_observation(live, np.flatnonzero(~np.isnan(values)))


def _by_name(level: Level) -> StateGrid | None:
    world = level.world
    layout = lay_out_states(world)
    if not layout.rows:
        return None
    states = np.where(world.can_act[layout.states], layout.states, NO_STATE)
    row_label, _, column_label = level.settings.state_label.partition(" / ")
    if not column_label:
        row_label, column_label = f"{row_label}: start of its name", f"{row_label}: end of its name"
    rows = _without_joint(layout.rows)
    return StateGrid(states, rows, layout.columns, row_label, column_label, world.actions)


def _without_joint(rows: list[str]) -> list[str]:
    shorter = [JOINT.sub("", row) for row in rows]
    return shorter if all(shorter) and len(set(shorter)) == len(rows) else rows


def _by_observation(world: LiveWorld, visited: Ints) -> StateGrid | None:
    """For a Gymnasium Tuple: its second part runs across, and the others run down.

    Much of such a space may never occur, so only the rows and columns that were visited are kept.
    """
    if not visited.size:
        return None
    numbering = world.stepper.numbering
    parts = np.transpose(np.unravel_index(visited, numbering.sizes)) + numbering.lows
    down = [*range(2, len(numbering.sizes)), 0]  # so that the first part changes fastest
    rows, row_of = np.unique(parts[:, down], axis=0, return_inverse=True)
    columns, column_of = np.unique(parts[:, 1], return_inverse=True)
    states = np.full((len(rows), len(columns)), NO_STATE)
    states[row_of.ravel(), column_of] = visited

    if type(world.stepper.env.unwrapped).__name__ == "BlackjackEnv" and _has_own_spaces(world):
        hands = [f"{'soft' if has_ace else 'hard'} {total}" for has_ace, total in rows.tolist()]
        cards = ["A" if card == 1 else str(card) for card in columns.tolist()]
        return StateGrid(states, hands, cards, "player's hand", "dealer's card", ("stick", "hit"))
    row_names = [", ".join(map(str, row)) for row in rows.tolist()]
    column_names = list(map(str, columns.tolist()))
    row_label = "observation" + ", ".join(f"[{part}]" for part in down)
    return StateGrid(states, row_names, column_names, row_label, "observation[1]", world.actions)


def _has_own_spaces(world: LiveWorld) -> bool:
    """A wrapper that replaces them may have given the numbers other meanings."""
    env = world.stepper.env
    inner = env.unwrapped
    return (
        env.observation_space is inner.observation_space and env.action_space is inner.action_space
    )
