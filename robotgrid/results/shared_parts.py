"""Parts of a report, or of its JSON, that several kinds of result have."""

from robotgrid.evaluation.policy_measure import finite_or_none
from robotgrid.formatting import short_number
from robotgrid.levels.level import Level
from robotgrid.mdp.world import Floats
from robotgrid.render.plain_text import draw_values, list_states
from robotgrid.results.result_base import Section, WrappedText
from robotgrid.settings import OWN_PROBLEM


def how_solved(level: Level) -> str:
    """For a figure's subtitle. Values are not exact if the table itself is an estimate."""
    return "solved from an estimated table" if level.estimated_from else "solved exactly"


def values_section(level: Level, values: Floats) -> Section:
    """The values on the map, or else in a list."""
    if level.grid:
        return [*draw_values(level, values)]
    return [*list_states(level, [], lambda state: [short_number(values[state])])]


def reward_draw_title(level: Level) -> list[str]:
    """For a title. With `reward-spread`, an answer holds for only one draw of the rewards.

    Users know a draw by the book's word for it, a problem (Sutton and Barto, section 2.3).
    """
    return [f"problem {level.reward_draw}"] if level.settings.reward_spread else []


def reward_draw_advice(level: Level) -> WrappedText:
    """How to choose the draw, unless the user already has."""
    if not level.settings.reward_spread or level.settings.problem != OWN_PROBLEM:
        return WrappedText("")
    return WrappedText(
        f"Each seed meets its own problem, and this is seed {level.reward_draw}'s. "
        "For seed 7's, add --problem 7."
    )


def by_state_name(level: Level, values: Floats) -> dict[str, float | None]:
    """The values for JSON, with None for any that is not finite.

    `values` may be shorter than the states, if it leaves out those in which lightning is gone.
    """
    return dict(zip(level.world.states, map(finite_or_none, values.tolist()), strict=False))
