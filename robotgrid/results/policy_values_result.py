"""The result of `solve` with a `policy`: what each state is worth under that policy, exactly.

The book calls this policy evaluation (Sutton and Barto, section 4.1).
"""

from typing import TYPE_CHECKING, Any

from robotgrid.errors import InputError
from robotgrid.evaluation.given_policy_values import GivenPolicy
from robotgrid.formatting import short_number, times_in_100, with_count
from robotgrid.levels.level import Level
from robotgrid.mdp.world import Floats
from robotgrid.render.textbook_names import setting_phrase
from robotgrid.render.values_to_plot import WorldValues
from robotgrid.results.result_base import Report, Result, Section, WrappedText
from robotgrid.results.shared_parts import (
    by_state_name,
    how_solved,
    policy_as_read_section,
    reward_draw_advice,
    start_value_label,
    values_section,
    world_title_parts,
)
from robotgrid.solving.array_model import evenly
from robotgrid.solving.policy_reader import ReadPolicy

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class PolicyValues(Result):
    """The attributes mean what a SolveResult's do, but are of this policy and not of the best.

    In `values`, a loop that gains or loses for ever gives an infinite value, and one whose total
    never settles gives NaN. `problem` then says why.
    """

    def __init__(self, level: Level, given: ReadPolicy | None = None) -> None:
        """By default, the policy is random."""
        level.world.need_table()
        world = level.world.with_memory()  # its states also say which lightning is gone
        self.level = level
        self._policy_name = "given" if given else "random"
        self._given = given
        chances = given.chances if given else evenly(level.world.allowed)
        self.chances = chances
        self._shown_states = level.world.before_any_lightning
        own_state = level.world.states_matching(world)
        self._exact = GivenPolicy(world, level.settings, chances[own_state])
        self.values = self._exact.values[self._shown_states]
        self.start_value = self._exact.start_value
        self.problem = self._exact.problem
        if self.problem and self._policy_name == "random":
            raise InputError("the random policy has no finite value here. Use a gamma below 1")

    @property
    def q(self) -> Floats:
        return self._exact.q[self._shown_states]

    @property
    def arrival(self) -> float | None:
        return self._exact.measure.arrival

    @property
    def expected_score(self) -> float | None:
        return self._exact.measure.expected_score

    def _json_fields(self) -> dict[str, Any]:
        return {
            "policy": self._policy_name,
            "gamma": self.level.settings.gamma,
            "start_value": self.start_value,
            "arrival": self.arrival,
            "expected_score": self.expected_score,
            "problem": self.problem or None,
            "values": by_state_name(self.level, self.values),
        }

    def plot(self) -> "Figure":
        from robotgrid.render.figures.value_figures import values_figure

        if self.problem:
            raise InputError(f"there is no figure. {self.problem}")
        gamma = setting_phrase("gamma", self.level.settings.gamma)
        how = " · ".join([how_solved(self.level), gamma, *world_title_parts(self.level)])
        shown = WorldValues(self.level, self.values)
        return values_figure(shown, f"the {self._policy_name} policy's values", how)

    def report(self) -> Report:
        gamma = short_number(self.level.settings.gamma, 6)
        summary: Section = []
        if self.start_value is not None:
            summary.append(f"{start_value_label(self.level)}: {short_number(self.start_value, 8)}")
        if self._policy_name == "given":
            summary.append(WrappedText(self._measure_in_words(), breaks_at_hyphens=False))
        summary += [WrappedText(self.problem), reward_draw_advice(self.level)]
        return Report(
            self.level,
            title_parts=[
                f"the {self._policy_name} policy at gamma {gamma}",
                *world_title_parts(self.level),
            ],
            sections=[
                policy_as_read_section(self.level, self._given),
                values_section(self.level, self.values),
                summary,
            ],
        )

    def _measure_in_words(self) -> str:
        if self.expected_score is None:
            return ""
        words = f"scores {short_number(self.expected_score)} on average"
        if self.arrival is not None:
            words = f"gets home {times_in_100(self.arrival)} times in 100, and {words}"
        return f"In up to {with_count(self.level.settings.max_steps, 'move')}, it {words}."
