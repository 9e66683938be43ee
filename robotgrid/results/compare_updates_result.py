"""The result of `compare` by updates, which is how planners are set against learners."""

import statistics
from typing import TYPE_CHECKING, Any

import numpy as np

from robotgrid.evaluation.comparison.by_updates import Side, UpdatesComparison
from robotgrid.evaluation.policy_measure import finite_or_none
from robotgrid.formatting import short_number, with_count
from robotgrid.render.plain_text import columns
from robotgrid.render.textbook_names import setting_phrase, shared_settings, variant_names
from robotgrid.results.result_base import Report, Result, Section, WrappedText
from robotgrid.results.shared_parts import world_title_parts
from robotgrid.storage.csv_export import as_csv

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class UpdatesResult(Result):
    """`variants` has a Side for each planner and each learner that finished a run."""

    def __init__(self, comparison: UpdatesComparison) -> None:
        self.level = comparison.level
        self._comparison = comparison
        self.variants = [side for side in comparison.sides if side.optimal_by]

    @property
    def _seeds(self) -> int:
        """How many every learner has finished, or 0 if there are only planners."""
        learners = [side for side in self.variants if not side.is_planner]
        return min((len(side.optimal_by) for side in learners), default=0)

    def _json_fields(self) -> dict[str, Any]:
        return {
            "gamma": self.level.settings.gamma,
            "over": "updates",
            "plot": "error",
            "seeds": self._seeds,
            "tolerance": self._comparison.options.tolerance,
            "variants": [_fields_of(side) for side in self.variants],
        }

    def csv(self) -> str:
        """A row for each point of each curve. `margin` is half of its 95% interval."""
        rows: list[list[object]] = [["variant", "updates", "mean_error", "margin"]]
        for side in self.variants:
            points = zip(side.updates, side.errors.mean.tolist(), _margins(side), strict=True)
            rows += [[side.label, *point] for point in points]
        return as_csv(rows)

    def plot(self) -> "Figure":
        from robotgrid.render.figures.line_charts import Series
        from robotgrid.render.figures.planning import updates_figure

        learners = [side for side in self.variants if not side.is_planner]
        varied = learners[0].settings if learners else ()
        learner_names = iter(variant_names([side.level for side in learners], varied))
        series = []
        for side in self.variants:
            if side.is_planner:
                name = side.label.replace("-", " ").capitalize()
                band = None
            else:
                name = next(learner_names)
                band = side.errors.band
            updates = np.array(side.updates, float)
            series.append(Series(name, updates, side.errors.mean, band, bounds=(0, np.inf)))
        how = f"dynamic programming · {setting_phrase('gamma', self.level.settings.gamma)}"
        how = " · ".join([how, *world_title_parts(self.level)])
        if learners:
            settings = shared_settings([side.level for side in learners])
            how = f"learners: {settings} · mean of {with_count(self._seeds, 'seed')}"
        note = "bands: 95% intervals" if self._seeds > 1 else ""
        return updates_figure(f"{self.level.title}: error by updates", how, series, note)

    def report(self) -> Report:
        parts = ["by updates"]
        if self._seeds:
            parts.append(f"{with_count(self._seeds, 'seed')} for each learner")
        return Report(self.level, parts, [self._table(), self._notes()])

    def _table(self) -> Section:
        rows = [["", "sweeps", "rounds", "updates", "error at end", "optimal by"]]
        for side in self.variants:
            planner = side.planner
            error = short_number(side.errors.mean[-1], 3)
            margin = _margins(side)[-1]
            rows.append(
                [
                    side.label,
                    f"{planner.sweeps:,}" if planner else "",
                    f"{planner.rounds:,}" if planner and planner.rounds else "",
                    f"{side.updates[-1]:,}",
                    f"{error} ±{short_number(margin, 2)}" if margin else error,
                    _optimal_by_in_words(side),
                ]
            )
        if self._comparison.values_random_policy:
            rows = [row[:-1] for row in rows]  # no policy is learned, so none is optimal
        return [*columns(rows)]

    def _notes(self) -> Section:
        notes = [
            "An update is one target for one state and action. A planner's averages over every "
            "outcome, and a learner's uses one step. The error is the root mean square over the "
            "values of the states that can be reached."
        ]
        if not self._comparison.values_random_policy:
            notes.append(
                '"Optimal by" is the update from which the greedy policy stayed optimal. '
                "For a learner it is the median seed's, with the seeds that got there in brackets."
            )
        if self.level.world.has_bonuses and any(side.is_planner for side in self.variants):
            notes.append(
                "A planner's states also say which lightning is gone, so it has more to update. "
                "With memory, a learner has the same states."
            )
        for side in self.variants:
            if side.planner and side.planner.problem:
                notes.append(f"{side.label}: {side.planner.problem}")
            elif side.planner and side.planner.slow_start:
                notes.append(f"{side.label}: {side.planner.slow_start}")
        return [WrappedText(note, breaks_at_hyphens=False) for note in notes]


def _margins(side: Side) -> list[float | None]:
    """None where there is only one run."""
    return [finite_or_none(margin) for margin in side.errors.band.tolist()]


def _median_optimal_by(side: Side) -> int | None:
    """None unless at least half of the runs became optimal."""
    median = statistics.median_low(np.inf if by is None else by for by in side.optimal_by)
    return None if median == np.inf else int(median)


def _optimal_runs(side: Side) -> int:
    return sum(by is not None for by in side.optimal_by)


def _optimal_by_in_words(side: Side) -> str:
    median = _median_optimal_by(side)
    words = "not yet" if median is None else f"{median:,}"
    if side.is_planner:
        return words
    return f"{words} ({_optimal_runs(side)}/{len(side.optimal_by)})"


def _fields_of(side: Side) -> dict[str, Any]:
    planner = side.planner
    return {
        "label": side.label,
        "settings": side.settings,
        "runs": len(side.optimal_by),
        "sweeps": planner.sweeps if planner else None,
        "rounds": planner.rounds if planner else None,
        "problem": planner.problem if planner and planner.problem else None,
        "updates": side.updates[-1],
        "error": float(side.errors.mean[-1]),
        "updates_to_optimal": _median_optimal_by(side),
        "optimal_runs": _optimal_runs(side),
        "curve_at": side.updates,
        "curve": side.errors.mean.tolist(),
        "curve_margin": _margins(side),
    }
