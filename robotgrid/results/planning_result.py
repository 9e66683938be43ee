"""The result of `solve` with a `method`: what the sweeps found, and the work that they took."""

from collections.abc import Callable
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from robotgrid.evaluation.given_policy_values import GivenPolicy
from robotgrid.evaluation.judge import Judge
from robotgrid.evaluation.policy_measure import PolicyMeasure, finite_or_none
from robotgrid.evaluation.policy_routes import Route, follow_policy
from robotgrid.evaluation.verdict import PolicyStanding
from robotgrid.formatting import short_number, with_count
from robotgrid.learning.planning import POLICY_EVALUATION
from robotgrid.levels.level import Level
from robotgrid.mdp.world import Flags, Floats, Ints
from robotgrid.render.plain_text import bars, draw_policy, draw_values
from robotgrid.render.textbook_names import setting_phrase
from robotgrid.render.values_to_plot import WorldValues
from robotgrid.results.result_base import Report, Result, Section, WrappedText
from robotgrid.results.shared_parts import (
    by_name_or_number,
    by_state_name,
    policy_as_read_section,
    reward_draw_advice,
    start_value_label,
    values_section,
    world_title_parts,
)
from robotgrid.solving.planning_run import PlanningRun
from robotgrid.solving.policy_reader import ReadPolicy

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SWEEPS_DRAWN = (1, 2, 3, 32)  # those of the book's Figure 4.3
CHART_WIDTH = 60
CHART_HEIGHT = 5
MOST_ROUNDS_LISTED = 20
MOST_STATES_CHECKED = 50_000  # with more, checking by the answer key takes longer than the sweeps


class PlanningResult(Result):
    """Everything here is from the sweeps' own values. The answer key only checks them.

    Attributes:
        sweeps: how many passes it made over the states.
        rounds: how many policies it valued, in policy iteration. Otherwise 0.
        residuals: the largest change to any value, in each sweep.
        updates: how many times it backed up a state and an action.
        problem: why it did not converge, or "".
    """

    def __init__(
        self,
        level: Level,
        run: PlanningRun,
        report: Callable[[float], bool | None],
        given: ReadPolicy | None = None,
    ):
        """Makes the run's sweeps. `report` often hears the share done, and may return False."""
        self.level = level
        self._run = run
        self._given = given
        self._early_values: dict[int, Floats] = {}
        run.finish(report, self._keep_if_drawn)

        self._shown_states = level.world.before_any_lightning
        self.method = run.method
        self.sweeps = run.sweeps
        self.rounds = run.rounds
        self.residuals = run.residuals
        self.updates = run.updates
        self.converged = run.has_converged
        self.problem = run.problem
        values = run.values
        self.values: Floats = values[self._shown_states]
        self.start_value = float(values[run.world.starts] @ run.world.start_probability)

    def _keep_if_drawn(self) -> None:
        if self._run.sweeps in SWEEPS_DRAWN:
            self._early_values[self._run.sweeps] = self._run.values

    @property
    def sweeps_by_round(self) -> list[int]:
        return self._run.sweeps_by_round

    # The policy that is greedy for the values

    @cached_property
    def q(self) -> Floats:
        return self._run.arrays.q_table(self._run.values)[self._shown_states]

    @cached_property
    def _greedy(self) -> Flags:
        return self._run.greedy()

    @cached_property
    def policy(self) -> Ints:
        return np.asarray(self._greedy[self._shown_states].argmax(axis=1))

    @cached_property
    def best_actions(self) -> dict[str, list[str]]:
        """For each state that has actions: every greedy one."""
        world = self.level.world
        rows = zip(world.states, self._greedy[self._shown_states].tolist(), strict=False)
        best = {name: list(compress(world.actions, row)) for name, row in rows if any(row)}
        return by_name_or_number(self.level, best)

    @cached_property
    def _route(self) -> Route | None:
        """None in a random world, or if the policy has to guess and never ends."""
        world = self._run.world
        if world.is_random or not self._seeks_best or not self.converged:
            return None
        route = follow_policy(world, self._greedy, self.level.settings.max_steps)
        return route if route.ends or route.first_tie is None else None

    @property
    def route(self) -> list[str] | None:
        return self._route.actions(self.level.world) if self._route else None

    @property
    def _seeks_best(self) -> bool:
        return self.method != POLICY_EVALUATION

    @cached_property
    def error_bound(self) -> float | None:
        """No value is further than this from the exact one. There is no such bound at γ 1.

        Each sweep changes the values at most γ times as much as the one before. So if the next
        would change them by Δ, all those to come can move them by Δ / (1 - γ).
        """
        run = self._run
        if run.gamma == 1:
            return None
        values = run.values
        states = run.arrays.every_state
        if self._seeks_best:
            next_values = run.arrays.max_q(states, values)
        else:
            assert run.policy is not None
            next_values = run.arrays.mean_q(states, values, run.policy)
        return run.arrays.distance(next_values, values[states]) / (1 - run.gamma)

    # Against the answer key, which is only worked out if one of these is asked for. Each is None
    # where that cannot tell, and in a world of more than MOST_STATES_CHECKED states.

    @property
    def _is_checked(self) -> bool:
        return len(self._run.world.states) <= MOST_STATES_CHECKED

    @cached_property
    def _judge(self) -> Judge:
        return Judge.of(self._run.world, self.level.settings)

    @cached_property
    def _standing(self) -> PolicyStanding:
        if not self._is_checked:
            return PolicyStanding(PolicyMeasure(), undecided=None)
        return self._judge.standing(self._greedy)

    @cached_property
    def error(self) -> float | None:
        """The largest gap between a value and the exact one."""
        run = self._run
        if not self._is_checked:
            return None
        if self._seeks_best:
            assert self._judge.solution
            exact = self._judge.solution.values
        else:
            assert run.policy is not None
            exact = GivenPolicy(run.world, self.level.settings, run.policy).values
        return finite_or_none(float(abs(run.values - exact).max()))

    @property
    def optimal(self) -> bool | None:
        """Is the greedy policy optimal, with its ties taken evenly?"""
        return self._standing.optimal

    @property
    def arrival(self) -> float | None:
        return self._standing.own.arrival

    @property
    def expected_score(self) -> float | None:
        return self._standing.own.expected_score

    # Showing it

    def _json_fields(self) -> dict[str, Any]:
        options = self._run.options
        return {
            "gamma": self.level.settings.gamma,
            "method": self.method,
            "tolerance": options.tolerance,
            "in_place": options.in_place,
            "converged": self.converged,
            "problem": self.problem or None,
            "sweeps": self.sweeps,
            "rounds": self.rounds,
            "sweeps_by_round": self.sweeps_by_round,
            "updates": self.updates,
            "residuals": self.residuals,
            "error": self.error,
            "error_bound": self.error_bound,
            "start_value": self.start_value,
            "optimal": self.optimal,
            "arrival": self.arrival,
            "expected_score": self.expected_score,
            "route": self.route,
            "values": by_state_name(self.level, self.values),
            "policy": {name: actions[0] for name, actions in self.best_actions.items()},
            "best_actions": dict(self.best_actions),
        }

    def plot(self) -> "Figure":
        """How the sweeps converged, or if max-sweeps cut them short on a map, the map by then."""
        from robotgrid.render.figures import planning as figures
        from robotgrid.render.figures.value_figures import values_figure

        run = self._run
        work = figures.Convergence(self.residuals, run.round_starts, run.options.tolerance)
        ending = "" if self.converged else ", not converged"
        gamma = setting_phrase("gamma", run.gamma)
        how = f"{self._method_in_words} · {gamma} · {self._work_in_words}{ending}"
        how = " · ".join([how, *world_title_parts(self.level)])
        if self.level.has_map and not self.converged and self.sweeps == run.options.max_sweeps:
            shown = WorldValues(self.level, self.values, self.q, self._greedy[self._shown_states])
            what = f"values and greedy policy after {with_count(self.sweeps, 'sweep')}"
            return values_figure(shown, what, how)
        if not figures.is_number_line(self.level.world):
            return figures.convergence_figure(self.level, how, work)
        curves = {
            f"sweep {sweep}": values
            for sweep, values in self._early_values.items()
            if sweep < self.sweeps
        }
        curves[f"sweep {self.sweeps:,}, the last"] = self.values
        return figures.number_line_figure(self.level, how, curves, self._greedy, work)

    @property
    def _method_in_words(self) -> str:
        words = self.method.replace("-", " ")
        return f"{words} in place" if self._run.options.in_place else words

    @property
    def _work_in_words(self) -> str:
        sweeps = with_count(self.sweeps, "sweep")
        return f"{sweeps} in {with_count(self.rounds, 'round')}" if self.rounds else sweeps

    def report(self) -> Report:
        gamma = short_number(self.level.settings.gamma, 6)
        sections = [*self._value_sections(), self._residuals_section(), self._summary_section()]
        sections.insert(0, policy_as_read_section(self.level, self._given))
        sections[-1].append(reward_draw_advice(self.level))
        title_parts = [f"{self._method_in_words} at gamma {gamma}", *world_title_parts(self.level)]
        return Report(self.level, title_parts, sections)

    def _value_sections(self) -> list[Section]:
        level = self.level
        if not self._seeks_best:
            return [values_section(level, self.values)]
        moves = list(self._route.moves) if self._route else []
        greedy = self._greedy[self._shown_states]
        sections: list[Section] = [[*draw_policy(level, self.q, greedy, moves)]]
        if level.grid:
            sections.append(["Values", *draw_values(level, self.values)])
        return sections

    def _residuals_section(self) -> Section:
        """A bar stands for one sweep, or for the largest change in several."""
        residuals = np.array(self.residuals)
        top = residuals.max()
        bottom = max(residuals.min(), min(self._run.options.tolerance, top))
        if top <= bottom:
            return []
        starts = np.unique(np.linspace(0, self.sweeps, CHART_WIDTH, endpoint=False).astype(int))
        largest_per_bar = np.maximum.reduceat(residuals, starts)  # from each start to the next
        heights = np.log(largest_per_bar.clip(min=bottom))
        rows = bars(heights, np.log(bottom), np.log(top), CHART_HEIGHT)
        labels = [short_number(top, 3), *[""] * (CHART_HEIGHT - 2), short_number(bottom, 3)]
        return [
            f"The largest change in sweeps 1 to {self.sweeps:,}, on a log scale",
            *(f"{label:>8} │{row}".rstrip() for label, row in zip(labels, rows, strict=True)),
        ]

    def _summary_section(self) -> Section:
        updates = with_count(self.updates, "update")
        last = self.residuals[-1]
        change = f"values by up to {short_number(last, 3)}" if last else "nothing"
        ending = "Converged" if self.converged else "Stopped"
        section: Section = [
            WrappedText(f"{ending} after {self._work_in_words} ({updates})."),
            f"The tolerance is {short_number(self._run.options.tolerance)}, "
            f"and the last sweep changed {change}.",
        ]
        if 1 < self.rounds <= MOST_ROUNDS_LISTED:
            counts = ", ".join(map(str, self.sweeps_by_round))
            section.append(WrappedText(f"Sweeps in each round: {counts}."))
        section.append(WrappedText(self._run.slow_start))
        so_far = "" if self.converged else " so far"
        label = start_value_label(self.level)
        section.append(f"{label}{so_far}: {short_number(self.start_value, 8)}")
        section.append(WrappedText(self._accuracy_in_words()))
        if self.level.schedule:
            section.append("This is the map before its first change.")
        section.append(WrappedText(self.problem, breaks_at_hyphens=False))
        return section

    def _accuracy_in_words(self) -> str:
        if not self._is_checked:
            words = f"With over {MOST_STATES_CHECKED:,} states, the policy is not checked."
            if self.error_bound is None:
                return words
            return f"No value can be off by more than {self.error_bound:.3g}. {words}"
        if self.error is None:
            return ""
        words = "The values are exact."
        if self.error:
            words = f"The values differ from the exact ones by up to {short_number(self.error, 2)}."
        if not self._seeks_best or self.optimal is None:
            return words
        if self.optimal:
            return f"{words} Their greedy policy is optimal."
        if self._standing.is_flawless:
            return f"{words} Their greedy policy takes only best actions, but it may not get home."
        words += " Their greedy policy, with ties taken evenly, is not optimal."
        if self.converged and self.error:
            words += (
                " In some states, the best action leads by too little for these values to show it."
                " Use a smaller tolerance, or leave out the method for the exact answer."
            )
        return words
