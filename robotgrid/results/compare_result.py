"""The result of `compare`: a table, curves and a conclusion, as text, JSON, CSV or a figure.

A *variant* is one combination of the settings that vary, trained on many seeds. A *measure* is
something that is measured of each variant, such as its reward while training.
"""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from robotgrid.evaluation.comparison.comparison import (
    CHART_POINTS,
    Comparison,
    MeasureSummary,
    Variant,
)
from robotgrid.evaluation.comparison.learning_curves import PlotSpec
from robotgrid.evaluation.comparison.statistics import mean_and_margin
from robotgrid.formatting import join_words, short_number, times_in_100, with_count
from robotgrid.levels.map_changes import missed_change
from robotgrid.mdp.world import Floats
from robotgrid.render.plain_text import bars, columns
from robotgrid.render.textbook_names import epsilon_decays, setting_name
from robotgrid.results.compare_figure_text import CompareFigureText
from robotgrid.results.result_base import Report, Result, Section, WrappedText
from robotgrid.setting_values import format_value
from robotgrid.storage.csv_export import as_csv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from robotgrid.render.figures.line_charts import Panel

MARKS = {"best": "*", "within noise": "≈", "worse": " ", "": " "}  # for each standing
MARKS_LEGEND = "* best  ≈ within noise of the best  ± 95% interval  (n) seeds that count"
SHADES = " ░▒▓█"  # from worst to best
MOST_NAMED_LEADERS = 3

# What a plotted measure can be, where that is not just anything from 0 up.
BOUNDS = {"return": (-np.inf, np.inf), "best": (0, 1)}
# The quantiles between which a measure's chart is scaled, where that is not all of it.
SCALED_BETWEEN = {"steps": (0, 0.95), "return": (0.05, 1)}


class ChartLine(NamedTuple):
    """One line of a chart. A mean is NaN where nothing was measured."""

    name: str
    x: Any
    mean: Floats
    band: Floats  # half the 95% interval

    def measured(self) -> "ChartLine":
        """Only the points that were measured."""
        return self._only(~np.isnan(self.mean))

    def thinned(self, most: int) -> "ChartLine":
        """At most this many of its points, with the first and the last."""
        count = len(self.x)
        return self._only(np.linspace(0, count - 1, min(most, count)).round().astype(int))

    def _only(self, points: np.ndarray) -> "ChartLine":
        return ChartLine(self.name, self.x[points], self.mean[points], self.band[points])


class HeatCell(NamedTuple):
    mean: float | None  # None if nothing was measured
    goodness: float  # from 0 for the worst mean to 1 for the best


class CompareResult(Result):
    """Print it for the curves and the table.

    `summaries[measure][index]` is one cell of the table: that variant's mean, its margin, and how
    it stands against the others.
    """

    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self.level = comparison.level
        self.variants: list[Variant] = comparison.variants
        self.measures = comparison.measures
        self.summaries = comparison.summaries()
        self.plotted = comparison.plotted  # the measure that sums up the plotted curve
        self.shown = [self.plotted]  # the measures in the table
        if comparison.plot.is_by_pull:
            self.shown = ["training_return", "best_share", "greedy_value", "optimal_share"]
        elif self.level.world.has_choices:
            if self.level.world.has_goal:
                self.shown.append("arrival")
            self.shown += ["greedy_value", "optimal_share", "episodes_to_optimal"]

    @property
    def figures(self) -> dict[str, list[MeasureSummary]]:
        """The name that `summaries` has in the JSON, and in docs/python.md."""
        return self.summaries

    @property
    def _last_setting(self) -> str:
        """Of the settings that vary, the one that changes from each variant to the next."""
        return list(self.comparison.vary)[-1]

    @property
    def _last_values(self) -> list[Any]:
        return list(self.comparison.vary[self._last_setting])

    # The table and the conclusion

    def table(self) -> list[list[str]]:
        """Two rows of titles, and then a row for each variant."""
        top = [""]
        bottom = [""]
        for measure in self.shown:
            first_word, rest = self.measures[measure].title.split(maxsplit=1)
            top.append(f"{first_word} ")  # the space lies over the numbers' marks
            bottom.append(f"{rest} ")
        rows = [top, bottom]
        for index, variant in enumerate(self.variants):
            cells = [
                _table_cell(measure, self.summaries[measure][index], variant.seeds)
                for measure in self.shown
            ]
            rows.append([variant.label, *cells])
        return rows

    def conclusion(self) -> str:
        """Who won at what, by more than luck, and where nobody did."""
        wins: dict[tuple[str, ...], list[str]] = {}  # by the leaders: what they were best at
        draws = []
        for measure in self.shown:
            leaders = self._leaders(measure)
            if any(summary.standing == "worse" for summary in self.summaries[measure]):
                wins.setdefault(leaders, []).append(self.measures[measure].winner_phrase)
            elif leaders:
                draws.append(self.measures[measure].title)

        sentences = [f"{_named(leaders)} {join_words(won)}." for leaders, won in wins.items()]
        if draws:
            sentences.append(f"Differences in {join_words(draws)} are within noise.")
        for variant in self.variants:
            if variant.side_effects:
                sentences.append(f"{variant.label} ran with {variant.side_effects}.")
        sentences += self._decay_note()
        missed = missed_change(self.level, min(variant.fewest_steps for variant in self.variants))
        if missed:
            sentences.append(f"Some runs {missed}: train for more steps.")
        return " ".join(sentences)

    def _decay_note(self) -> list[str]:
        """A label such as "epsilon 0.1" would otherwise be taken for the book's constant ε."""
        varied = ":".join(self.comparison.vary).split(":")
        if "epsilon" not in varied or "epsilon-decay" in varied:
            return []
        for variant in self.variants:
            settings = variant.level.settings
            if settings.in_use("epsilon") and epsilon_decays(settings):
                return [
                    f"Each epsilon is only where ε starts: it is multiplied by "
                    f"{format_value(settings.epsilon_decay)} after each episode, down to "
                    f"{format_value(settings.epsilon_min)}. "
                    "To keep it constant, set epsilon-decay 1."
                ]
        return []

    def _leaders(self, measure: str) -> tuple[str, ...]:
        """The labels of the best variant, and of any that cannot be told from it."""
        return tuple(
            variant.label
            for variant, summary in zip(self.variants, self.summaries[measure], strict=True)
            if summary.standing in ("best", "within noise")
        )

    def heat_map(self) -> list[list[HeatCell]]:
        """Where two settings vary: the plotted measure, with a row for each value of the first."""
        means = [summary.mean for summary in self.summaries[self.plotted]]
        known = [mean for mean in means if mean is not None]
        worst = min(known, default=0.0)
        best = max(known, default=0.0)
        if self.measures[self.plotted].sign < 0:  # less is better
            worst, best = best, worst
        span = best - worst if best != worst else 1
        cells = [HeatCell(mean, 0.0 if mean is None else (mean - worst) / span) for mean in means]
        width = len(self._last_values)
        return [cells[first : first + width] for first in range(0, len(cells), width)]

    # The chart

    @property
    def across(self) -> str:
        """What the chart's x axis counts."""
        over = self.comparison.plot.over
        if over == "setting":
            return self._last_setting
        return "step" if self.comparison.plot.is_by_pull else over.removesuffix("s")

    def lines(self, chart: PlotSpec | None = None) -> list[ChartLine]:
        """What is plotted, or another of the `charts`. A noisy curve is smoothed."""
        # Only a bandit has a second chart, which is of how often it chose a best arm.
        is_second_chart = chart is not None and chart != self.comparison.plot
        if self.comparison.plot.over == "setting":
            return self._lines_over_setting()
        lines = []
        for variant in self.variants:
            x = variant.curve_x
            curve = variant.best_arm_share if is_second_chart else variant.curve
            smoothed = variant.smoothed_best_arm_share if is_second_chart else variant.smoothed
            if self.comparison.plot.is_noisy:
                x, curve = smoothed.at(x)
            lines.append(ChartLine(variant.label, x, curve.mean, curve.band))
        return lines

    def _lines_over_setting(self) -> list[ChartLine]:
        """Each variant is one point. A line joins those that differ only in the last setting."""
        values = self._last_values
        indices = list(range(len(values)))
        if not isinstance(values[0], str):  # numbers go from low to high, and words stay as given
            indices = np.argsort(values).tolist()
        x = [values[index] for index in indices]
        other_settings = list(self.comparison.vary)[:-1]

        lines = []
        for first in range(0, len(self.variants), len(values)):
            variants = [self.variants[first + index] for index in indices]
            points = [mean_and_margin(variant.samples["curve_mean"]) for variant in variants]
            means, margins = np.array(points, float).T  # None becomes NaN
            shared = variants[0].settings
            name = " ".join(f"{other} {format_value(shared[other])}" for other in other_settings)
            lines.append(ChartLine(name, x, means, margins))
        return lines

    def scale(self, points: Floats, chart: PlotSpec | None = None) -> tuple[float, float]:
        """The lowest and highest values that a chart of these points should show.

        It leaves out the first few episodes, which can be a hundred times worse than the rest.
        """
        plot = chart or self.comparison.plot
        quantiles = (0, 1) if plot.is_by_pull else SCALED_BETWEEN.get(plot.measure, (0, 1))
        low, high = np.quantile(points, quantiles).tolist()
        return low, high

    def plot(self) -> "Figure":
        """The curves, each in the band of its 95% interval."""
        from robotgrid.render.figures.line_charts import curves_figure

        comparison = self.comparison
        over = comparison.plot.over
        has_groups = comparison.is_grid and over != "setting"
        map_changes = []
        if over == "steps":
            map_changes = [step for step in self.level.schedule if step < (comparison.steps or 0)]
        words = CompareFigureText(comparison)
        return curves_figure(
            title=words.title(),
            how=words.how(),
            panels=[self._panel(chart, words) for chart in comparison.charts],
            x_label=setting_name(self.across),
            group_size=len(self._last_values) if has_groups else 1,
            map_changes=map_changes,
            notes=words.notes(),
        )

    def _panel(self, chart: PlotSpec, words: CompareFigureText) -> "Panel":
        from robotgrid.render.figures.line_charts import Panel, Series

        lines = self.lines(chart)
        bounds = BOUNDS.get(chart.measure, (0, np.inf))
        series = [
            Series(label, words.along_x(line.x), line.mean, line.band, bounds, chart.is_sparse)
            for label, line in zip(words.labels(), lines, strict=True)
        ]
        y_limits = self._y_limits(lines) if chart.is_noisy else None
        return Panel(series, words.y_label(chart), y_limits, is_share=chart.measure == "best")

    def _y_limits(self, lines: list[ChartLine]) -> tuple[float, float] | None:
        """The scale with a margin round it, or None to leave the choice to matplotlib."""
        points = _measured_means(lines)
        if not points.size:
            return None
        low, high = self.scale(points)
        margin = 0.15 * (high - low)
        return (low - margin, high + margin) if high > low else None

    # JSON and CSV

    def _json_head(self) -> dict[str, Any]:
        return {"level": self.level.name}

    def _json_fields(self) -> dict[str, Any]:
        return {
            "seeds": self.comparison.seeds,
            "first_seed": self.comparison.first_seed,
            "measure": self.comparison.plot.measure,
            "over": self.comparison.plot.over,
            "conclusion": self.conclusion(),
            "variants": [self._variant_fields(index) for index in range(len(self.variants))],
        }

    def _variant_fields(self, index: int) -> dict[str, Any]:
        """One variant's part of the JSON. docs/commands.md lists the keys."""
        variant = self.variants[index]
        summaries = {measure: column[index] for measure, column in self.summaries.items()}
        expected_score, _ = mean_and_margin(variant.expected_scores)
        return {
            "settings": variant.settings,
            "seeds": variant.seeds,
            "steps": variant.total_steps,
            # Each measure comes twice: as a bare mean, and under "figures" with its statistics.
            **{measure: summary.mean for measure, summary in summaries.items()},
            "expected_score": expected_score,
            "figures": {measure: summary._asdict() for measure, summary in summaries.items()},
            **_curve_fields(variant),
        }

    def csv(self) -> str:
        """The curves: a row for each variant and episode, or for each step that is plotted.

        A cell is empty where nothing was measured.
        """
        tables = [self._csv_columns(variant) for variant in self.variants]
        rows: list[list[object]] = [[*self.comparison.vary, *tables[0]]]
        for variant, table in zip(self.variants, tables, strict=True):
            settings = [
                value if isinstance(value, int | float) else format_value(value)
                for value in variant.settings.values()
            ]
            for numbers in zip(*(column.tolist() for column in table.values()), strict=True):
                cells = [None if math.isnan(number) else number for number in numbers]
                rows.append([*settings, *cells])
        return as_csv(rows)

    def _csv_columns(self, variant: Variant) -> dict[str, np.ndarray]:
        """A variant's columns of numbers, by their titles."""
        plot = self.comparison.plot
        name = "length" if plot.measure == "steps" else plot.measure
        plotted = {f"mean_{name}": variant.curve.mean, f"{name}_margin": variant.curve.band}
        measured_at = variant.curve_x.astype(int)
        if plot.over == "steps":
            return {"step": measured_at, **plotted, "seeds": variant.curve.counts}

        episodes = len(variant.returns.counts)
        table: dict[str, np.ndarray] = {
            "episode": np.arange(1, episodes + 1),
            "mean_return": variant.returns.mean,
            "return_margin": variant.returns.band,
            "mean_length": variant.lengths.mean,
        }
        if plot.is_by_pull:
            table |= {
                "mean_best": variant.best_arm_share.mean,
                "best_margin": variant.best_arm_share.band,
            }
        if self.plotted == "curve_mean":  # something else is plotted, perhaps for a few episodes
            for title, values in plotted.items():
                table[title] = np.full(episodes, np.nan)
                table[title][measured_at - 1] = values  # episodes count from 1
        return table

    # Text

    def report(self) -> Report:
        if self.comparison.plot.over == "setting":
            sections = [self._means_section()]
        else:
            sections = [self._curves_section(chart) for chart in self.comparison.charts]
        sections.append([*columns(self.table()), MARKS_LEGEND])
        if self.comparison.is_grid:
            sections.append(self._heat_map_section())
        sections.append([WrappedText(self.conclusion(), breaks_at_hyphens=False)])
        seeds = min(variant.seeds for variant in self.variants)
        return Report(self.level, [f"{with_count(seeds, 'seed')} each"], sections)

    def _means_section(self) -> Section:
        """A chart over a setting has so few points that they are written as a table."""
        lines = self.lines()
        rows = [[self.across, *map(format_value, lines[0].x)]]
        for line in lines:
            cells = ["-" if np.isnan(mean) else short_number(mean, 3) for mean in line.mean]
            rows.append([line.name, *cells])
        return [_heading(self.comparison.plot), *columns(rows)]

    def _curves_section(self, plot: PlotSpec) -> Section:
        """Each variant's curve as two rows of bars, all on one scale, and its last value."""
        lines = [line.thinned(CHART_POINTS) for line in self.lines(plot)]
        points = _measured_means(lines)
        if not points.size:
            return [f"No {plot.title} was measured, so there is no curve."]
        low, high = self.scale(points, plot)
        ends = [int(variant.curve_x.max(initial=0)) for variant in self.variants]
        latest_end = max(ends)

        scale = f"bars from {short_number(low)} to {short_number(high)}"
        section: Section = [f"{_heading(plot)}, {self.across}s 1 to {latest_end:,}; {scale}"]
        if plot.is_sparse and max(len(line.x) for line in lines) < latest_end:
            section.append("A bar is one measurement. The later ones are further apart.")
        width = max(len(line.name) for line in lines)
        for line, end in zip(lines, ends, strict=True):
            top, bottom = _bars_with_gaps(line.mean, low, high)
            measured = line.measured().mean
            last = short_number(measured[-1], 3) if measured.size else "-"
            if end < latest_end:
                last += f" by {end:,}"
            section.append(f"{'':{width}} │{top}")
            section.append(f"{line.name:{width}} │{bottom} {last}")
        return section

    def _heat_map_section(self) -> Section:
        row_setting, column_setting = self.comparison.vary
        rows = [[f"{row_setting} \\ {column_setting}", *map(format_value, self._last_values)]]
        for value, cells in zip(self.comparison.vary[row_setting], self.heat_map(), strict=True):
            rows.append([format_value(value), *map(_shaded, cells)])
        title = self.measures[self.plotted].title.capitalize()
        return [f"{title} (solid is best)", *columns(rows)]


def _curve_fields(variant: Variant) -> dict[str, Any]:
    """A variant's curves for the JSON: the plotted one, and those that every comparison has."""
    is_measured = variant.curve.counts > 0
    curve_mean, _ = mean_and_margin(variant.samples["curve_mean"])
    fields = {
        "curve": variant.curve.mean[is_measured].tolist(),
        "curve_at": variant.curve_x[is_measured].astype(int).tolist(),
        "curve_mean": curve_mean,
        "mean_returns": variant.returns.mean.tolist(),
        "mean_lengths": variant.lengths.mean.tolist(),
        "return_margins": variant.returns.band.tolist() if variant.seeds > 1 else None,
    }
    is_bandit = variant.best_arm_share.curves > 0
    if is_bandit:
        fields["best_shares"] = variant.best_arm_share.mean.tolist()
    return fields


def _heading(plot: PlotSpec) -> str:
    """A bandit's titles already say that they are means."""
    return plot.title.capitalize() if plot.is_by_pull else f"Mean {plot.title}"


def _table_cell(measure: str, summary: MeasureSummary, seeds: int) -> str:
    """Such as "12.5 ±0.3 (18)*": the mean, its margin, how many seeds count, and its mark."""
    if summary.mean is None:
        return "- "
    mark = MARKS[summary.standing]
    if measure in ("optimal_share", "arrival"):
        percent = times_in_100(summary.mean).replace("under ", "<").replace("over ", ">")
        return f"{percent}%{mark}"
    text = short_number(summary.mean, 3)
    is_rounding_error = (summary.margin or 0) < 1e-9 * abs(summary.mean)
    if summary.margin and not is_rounding_error:
        text += f" ±{short_number(summary.margin, 2)}"
    if summary.seeds < seeds:
        text += f" ({summary.seeds})"
    return text + mark


def _shaded(cell: HeatCell) -> str:
    if cell.mean is None:
        return "-"
    shade = SHADES[round(cell.goodness * (len(SHADES) - 1))]
    return f"{short_number(cell.mean, 3)} {shade}{shade}"


def _measured_means(lines: list[ChartLine]) -> Floats:
    """Every point of every line, in one array."""
    return np.concatenate([line.measured().mean for line in lines])


def _bars_with_gaps(values: Floats, low: float, high: float) -> list[str]:
    """Two rows of bars, with a space for each NaN."""
    gaps = np.isnan(values)
    rows = []
    for row in bars(np.where(gaps, low, values), low, high, height=2):
        characters = [" " if is_gap else bar for bar, is_gap in zip(row, gaps, strict=True)]
        rows.append("".join(characters))
    return rows


def _named(leaders: tuple[str, ...]) -> str:
    if len(leaders) == 1:
        return leaders[0]
    if len(leaders) > MOST_NAMED_LEADERS:
        return f"One of {len(leaders)} (marked * or ≈, too close to call)"
    return f"{' or '.join(leaders)} (too close to call)"
