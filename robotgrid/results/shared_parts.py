"""Parts of a report, or of its JSON, that several kinds of result have."""

from typing import TYPE_CHECKING

from robotgrid.evaluation.policy_measure import finite_or_none
from robotgrid.formatting import short_number
from robotgrid.levels.level import Level
from robotgrid.mdp.world import Floats
from robotgrid.render.plain_text import draw_values, list_states
from robotgrid.results.result_base import Section, WrappedText
from robotgrid.settings import OWN_PROBLEM

if TYPE_CHECKING:
    pass


def values_section(level: Level, values: Floats) -> Section:
    """The values on the map, or else in a list."""
    if level.grid:
        return [*draw_values(level, values)]
    return [*list_states(level, [], lambda state: [short_number(values[state])])]


def reward_draw_title(level: Level) -> list[str]:
    """For a title. With `reward-spread`, an answer holds for only one of the level's problems."""
    return [f"problem {level.reward_draw}"] if level.settings.reward_spread else []


def reward_draw_advice(level: Level) -> WrappedText:
    """How to choose the problem, unless the user already has."""
    if not level.settings.reward_spread or level.settings.problem != OWN_PROBLEM:
        return WrappedText("")
    return WrappedText(
        f"Each seed meets its own problem, and this is seed {level.reward_draw}'s. "
        "For seed 7's, add --problem 7."
    )


def by_state_name(level: Level, values: Floats) -> dict[str, float | None]:
    """`values` may lack the later states, in which lightning has been taken. Endless is None."""
    return dict(zip(level.world.states, map(finite_or_none, values.tolist()), strict=False))
