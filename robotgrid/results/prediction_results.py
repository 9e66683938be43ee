"""Prediction: what a policy is worth, exactly or as a learner estimates it.

See Sutton and Barto, sections 4.1 and 6.1.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from robotgrid.errors import InputError
from robotgrid.evaluation.given_policy_values import GivenPolicy
from robotgrid.evaluation.policy_measure import finite_or_none
from robotgrid.evaluation.random_policy import random_policy_values
from robotgrid.formatting import short_number, times_in_100, with_count
from robotgrid.levels.level import Level
from robotgrid.mdp.world import Floats
from robotgrid.render.book_names import setting_phrase
from robotgrid.render.plain_text import draw_values, list_states
from robotgrid.render.world_values import WorldValues
from robotgrid.results.report import Report, Result, Section, WrappedText
from robotgrid.results.train_result import Training
from robotgrid.settings import OWN_PROBLEM
from robotgrid.solving.array_model import evenly

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class PolicyValues(Result):
    """The result of `solve` with a `policy`. A value with no limit is infinite, or else NaN."""

    def __init__(self, level: Level, chances: Floats | None = None) -> None:
        """`chances` is by the level's states and actions. By default, the policy is random."""
        level.world.need_table()
        world = level.world.with_memory()
        self.level = level
        self._kind = "random" if chances is None else "given"
        if chances is None:
            chances = evenly(level.world.allowed)
        self.chances = chances
        self._shown_states = level.world.before_any_lightning
        seen_as = level.world.states_matching(world)
        self._exact = GivenPolicy(world, level.settings, chances[seen_as])
        self.values = self._exact.values[self._shown_states]
        self.start_value = self._exact.start_value
        self.problem = self._exact.problem
        if self.problem and self._kind == "random":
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
            "policy": self._kind,
            "gamma": self.level.settings.gamma,
            "start_value": self.start_value,
            "arrival": self.arrival,
            "expected_score": self.expected_score,
            "problem": self.problem or None,
            "values": by_state_name(self.level, self.values),
        }

    def plot(self) -> "Figure":
        from robotgrid.render.figures.worlds import values_figure

        if self.problem:
            raise InputError(f"there is no figure. {self.problem}")
        gamma = setting_phrase("gamma", self.level.settings.gamma)
        how = " · ".join(["solved exactly", gamma, *which_problem(self.level)])
        shown = WorldValues(self.level, self.values)
        return values_figure(shown, f"the {self._kind} policy's values", how)

    def report(self) -> Report:
        gamma = short_number(self.level.settings.gamma, 6)
        summary: Section = []
        if self.start_value is not None:
            summary.append(f"Start value: {short_number(self.start_value, 8)}")
        if self._kind == "given":
            summary.append(WrappedText(self._measure_in_words(), breaks_at_hyphens=False))
        summary += [WrappedText(self.problem), other_problems(self.level)]
        return Report(
            self.level,
            title_parts=[f"the {self._kind} policy at gamma {gamma}", *which_problem(self.level)],
            sections=[values_section(self.level, self.values), summary],
        )

    def _measure_in_words(self) -> str:
        if self.expected_score is None:
            return ""
        words = f"scores {short_number(self.expected_score)} on average"
        if self.arrival is not None:
            words = f"gets home {times_in_100(self.arrival)} times in 100, and {words}"
        return f"In up to {with_count(self.level.settings.max_steps, 'move')}, it {words}."


class PredictionResult(Training):
    """The result of `train` with `policy="random"`."""

    @property
    def values(self) -> Floats:
        world = self.level.world
        return random_policy_values(world, self.run.q[world.before_any_lightning])

    @property
    def _true_values(self) -> Floats:
        world = self.level.world
        return random_policy_values(world, self._judge.target("random")[world.before_any_lightning])

    @property
    def error(self) -> float:
        """The root mean square gap to the true values, over the states that have actions."""
        world = self.level.world
        gaps = self.values - self._true_values
        can_act = world.can_act[world.before_any_lightning]
        return float(np.sqrt((gaps[can_act] ** 2).mean()))

    def _verdict_fields(self) -> dict[str, Any]:
        return {"values": by_state_name(self.level, self.values), "error": self.error}

    def plot(self) -> "Figure":
        from robotgrid.render.figures.worlds import values_figure

        shown = WorldValues(self.level, self.values, true_values=self._true_values)
        how = f"{self._how_trained} · {with_count(self.episodes, 'episode')}"
        return values_figure(shown, "the random policy's estimated values", how)

    def _drawing_and_verdict(self) -> tuple[Section, Section]:
        error = short_number(self.error, 3)
        verdict = f"Its estimate of the random policy's values has an RMS error of {error}."
        return values_section(self.level, self.values), [verdict]


def values_section(level: Level, values: Floats) -> Section:
    """The values on the map, or else in a list."""
    if level.grid:
        return [*draw_values(level, values)]
    return [*list_states(level, [], lambda state: [short_number(values[state])])]


def which_problem(level: Level) -> list[str]:
    """For a title. With `reward-spread`, an answer holds for only one of the level's problems."""
    return [f"problem {level.problem}"] if level.settings.reward_spread else []


def other_problems(level: Level) -> WrappedText:
    """How to choose the problem, unless the user already has."""
    if not level.settings.reward_spread or level.settings.problem != OWN_PROBLEM:
        return WrappedText("")
    return WrappedText(
        f"Each seed meets its own problem, and this is seed {level.problem}'s. "
        "For seed 7's, add --problem 7."
    )


def by_state_name(level: Level, values: Floats) -> dict[str, float | None]:
    """`values` may lack the later states, in which lightning has been taken. Endless is None."""
    return dict(zip(level.world.states, map(finite_or_none, values.tolist()), strict=False))
