"""The result of `train`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from robotgrid.errors import InputError
from robotgrid.evaluation.diagnosis.diagnose import diagnose
from robotgrid.evaluation.diagnosis.remedies import Diagnosis
from robotgrid.evaluation.judge import Judge
from robotgrid.evaluation.trial_episodes import TrialScores, roll_out
from robotgrid.evaluation.verdict import Verdict
from robotgrid.formatting import short_number, with_count
from robotgrid.levels.map_changes import missed_change
from robotgrid.mdp.episode import Move
from robotgrid.mdp.world import Floats
from robotgrid.render.plain_text import draw_curve, draw_policy
from robotgrid.render.textbook_names import algorithm_name, chance_phrases, shared_settings
from robotgrid.render.values_to_plot import WorldValues
from robotgrid.results.result_base import INDENT, Report, Result, Section, WrappedText
from robotgrid.settings import PLOTS
from robotgrid.storage.csv_export import curves_csv, q_csv
from robotgrid.storage.saved_runs import save_run
from robotgrid.training.episode_history import LENGTH, RETURN
from robotgrid.training.run import Run
from robotgrid.training.trainer import Trainer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LONGEST_WRITTEN_ROUTE = 40  # moves
TEXT_CURVE_POINTS = 64


class Training(Result):
    """Print it for the map, arrows and verdict. Nothing is solved until it is asked for."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.level = run.level
        self.seed = run.seed
        self.episodes = run.position.episodes
        self.steps = run.position.steps

    # What it learned

    @cached_property
    def q(self) -> Floats:
        """States by actions: 0 in a state with no actions, minus infinity for a forbidden one."""
        self.run.snapshot()  # this makes a student's agent report every row
        return np.where(self.run.world.can_act[:, None], self.run.q, 0.0)

    @property
    def returns(self) -> Floats:
        return self.run.history.means(RETURN)

    @property
    def lengths(self) -> Floats:
        return self.run.history.means(LENGTH)

    # How good that is

    @cached_property
    def _judge(self) -> Judge:
        return Judge.of(self.run.world, self.run.settings)

    @cached_property
    def verdict(self) -> Verdict:
        return self._judge.verdict(self.run)

    @cached_property
    def diagnosis(self) -> Diagnosis:
        return diagnose(self.run, self._judge, self.verdict)

    @cached_property
    def trials(self) -> TrialScores | None:
        """The greedy policy's mean score and its standard deviation, by running it."""
        self.run.snapshot()
        return roll_out(self.run.world, self.run.greedy(), self.run.settings.max_steps)

    @property
    def route(self) -> list[str] | None:
        """The names of the greedy policy's actions, from the start, if it has one sure route."""
        return self.verdict.route.actions(self.run.world) if self.verdict.route else None

    @property
    def optimal(self) -> bool | None:
        return self.verdict.optimal

    @property
    def arrival(self) -> float | None:
        return self.verdict.arrival

    @property
    def expected_score(self) -> float | None:
        return self.verdict.expected_score

    @property
    def greedy_value(self) -> float | None:
        return self.verdict.greedy_value

    @property
    def optimal_value(self) -> float | None:
        return self.verdict.optimal_value

    @property
    def _decided_moves(self) -> Sequence[Move]:
        """The greedy route, up to the first state where its best actions tie."""
        route = self.verdict.route
        return route.moves[: route.first_tie] if route else []

    # Files and figures

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Without `overwrite`, it replaces no file but this same run as it was earlier."""
        if not isinstance(self.run, Trainer):
            raise InputError("your own agent cannot be saved, as only its Q-values can be seen")
        self.run.world.need_table()
        save_run(self.run, Path(path), overwrite)

    def q_csv(self) -> str:
        return q_csv(self.run)

    def curves_csv(self) -> str:
        return curves_csv(self.run)

    def plot(self) -> "Figure":
        from robotgrid.render.figures.line_charts import RunCurve
        from robotgrid.render.figures.value_figures import training_figure

        run = self.run
        route = () if run.world.why_no_table else self._decided_moves
        shown = WorldValues.learned(self.level, self.q, run.visits, route)
        if not run.world.has_choices and self._judge.solution:
            shown = shown._replace(true_values=self._judge.solution.values)
        if run.world.is_bandit and self._judge.solution:
            shown = shown._replace(true_q=self._judge.solution.q)
        what = "policy" if shown.has_policy else "values"
        title = f"{self.level.title}: {what} after {with_count(self.episodes, 'episode')}"
        label = PLOTS["return"]
        points = self.returns
        if len(np.unique(points)) == 1 and len(np.unique(self.lengths)) > 1:
            # Every episode earned the same, as in a maze that pays only at its goal.
            label = PLOTS["steps"]
            points = self.lengths
        width = run.history.width  # episodes in each point of the curve
        curve = RunCurve(label, points[: self.episodes // width], width)  # only the full points
        return training_figure(shown, title, self._how_trained, curve)

    @property
    def _how_trained(self) -> str:
        """For a figure. A user's own agent may ignore the settings, so they are not claimed."""
        seed = f"one run, seed {self.seed}"
        if not isinstance(self.run, Trainer):
            return " · ".join([self.run.learner_name, *chance_phrases(self.level), seed])
        level = replace(self.level, settings=self.run.settings)
        return f"{algorithm_name(level)} · {shared_settings([level])} · {seed}"

    # JSON

    def _json_fields(self) -> dict[str, Any]:
        """What was trained, how good it is, its curves and its table."""
        return {
            "seed": self.seed,
            "settings": self.run.settings.group("learning"),
            "episodes": self.episodes,
            "steps": self.steps,
            "route": self.route,
            "arrival": self.arrival,
            "expected_score": self.expected_score,
            "trials": self.trials._asdict() if self.trials else None,
            "greedy_value": self.greedy_value,
            "optimal_value": self.optimal_value,
            "optimal": self.optimal,
            **self._verdict_fields(),
            "episodes_per_point": self.run.history.width,
            "returns": _as_json_numbers(self.returns),
            "lengths": _as_json_numbers(self.lengths),
            "q": self._q_by_name(),
        }

    def _verdict_fields(self) -> dict[str, Any]:
        """The part of the JSON that differs from one kind of training to another."""
        verdict = self.verdict
        diagnosis = self.diagnosis
        remedy = None
        if diagnosis.remedy:
            remedy = {
                "settings": diagnosis.remedy.changes,
                "episodes": diagnosis.remedy.episodes,
                "restart": diagnosis.remedy.restarts,
                "level": self.run.level.text if diagnosis.remedy.keeps_map else None,
            }
        return {
            "learned": verdict.is_learned,
            "optimal_by": verdict.optimal_by,
            "closeness": verdict.share,
            "verdict": str(verdict),
            "diagnosis": {"code": diagnosis.code, "message": diagnosis.message, "remedy": remedy},
        }

    def _q_by_name(self) -> dict[str, dict[str, float]]:
        """The Q-table by the names of states and actions, without the forbidden actions."""
        world = self.run.world
        table = {}
        for state, row in zip(world.states, self.q.tolist(), strict=True):
            entries = zip(world.actions, row, strict=True)
            table[state] = {action: value for action, value in entries if value != -np.inf}
        return table

    # Text

    def report(self) -> Report:
        """What it learned and the verdict on that, and then the learning curve."""
        run = self.run
        counts = f"{with_count(self.episodes, 'episode')}, {with_count(self.steps, 'step')}"
        drawing, verdict = self._drawing_and_verdict()
        missed = missed_change(run.first_level, self.steps)
        if missed:
            verdict.append(f"It {missed}.")
        curve: Section = []
        if self.episodes:
            curve.append(f"Reward per episode, 1 to {self.episodes:,}")
            curve += draw_curve(run.history.means(RETURN, TEXT_CURVE_POINTS))
        return Report(
            self.level,
            title_parts=[
                run.learner_name,
                *chance_phrases(self.level),
                f"seed {self.seed}",
                counts,
            ],
            subtitle=f"Wired as {run.wiring}" if run.wiring else "",
            sections=[drawing, verdict, curve],
        )

    def _drawing_and_verdict(self) -> tuple[Section, Section]:
        """The two sections of the report that differ from one kind of training to another."""
        run = self.run
        verdict = self.verdict
        if not run.world.has_choices and not verdict.problem:
            return self._values_and_error()  # any policy is optimal, so there is no praise to give

        moves = self._decided_moves
        drawing = draw_policy(self.level, run.q, run.greedy(), moves)
        words: Section = [f"Greedy policy: {verdict.headline}"]
        words += [INDENT + detail for detail in verdict.details]
        if run.world.is_random and self.trials:
            words.append(f"{INDENT}{self.trials}")

        route = self.route or []
        route_is_decided = verdict.optimal or len(moves) == len(route)
        if 0 < len(route) <= LONGEST_WRITTEN_ROUTE and route_is_decided:
            label = "Its choice: " if run.world.is_bandit else "Route: "
            words.append(WrappedText(label + " ".join(route), later_indent=INDENT))

        diagnosis = f"Diagnosis: {self.diagnosis.code}. {self.diagnosis.message}"
        if self.diagnosis.remedy:
            diagnosis += f" Remedy: {self.diagnosis.remedy}."
        words.append(WrappedText(diagnosis, later_indent=INDENT, breaks_at_hyphens=False))
        return [*drawing], words

    def _values_and_error(self) -> tuple[Section, Section]:
        run = self.run
        none_chosen = np.zeros_like(run.world.allowed)
        *drawing, _blank, _legend = draw_policy(self.level, run.q, none_chosen, route=[])
        error = short_number(float(self._judge.rms_error(run.q, "best")), 3)
        return [*drawing], [f"With no choices, it learns only values. Their RMS error is {error}."]


def _as_json_numbers(values: Floats) -> list[float]:
    """Whole numbers print shorter, and much faster, as integers."""
    is_whole = (values == np.rint(values)).all()
    is_exact = (abs(values) < 2**53).all()  # beyond that, a float cannot hold every integer
    if is_whole and is_exact:
        return list(values.astype(np.int64).tolist())
    return list(values.tolist())
