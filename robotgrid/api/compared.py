"""The result of `compare`."""

import math
import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from robotgrid.analysis.comparison import CHART_POINTS, MEASURES, Comparison, Figure, Variant
from robotgrid.analysis.curves import step_points
from robotgrid.analysis.statistics import binned, mean_and_margin
from robotgrid.api.pictures import bars, columns
from robotgrid.api.showing import Pictured
from robotgrid.learning.export import as_csv
from robotgrid.text import counted, in_100, listed, short
from robotgrid.values import written
from robotgrid.worlds.changing import missed_change
from robotgrid.worlds.world import Floats

if TYPE_CHECKING:
    from matplotlib import figure

MARKS = {"best": "*", "within noise": "≈", "worse": " ", "": " "}
KEY_TO_MARKS = "* best  ≈ within noise of the best  ± 95% interval  (n) seeds that count"
SHADES = " ░▒▓█"


def written_figure(measure: str, figure: Figure, seeds: int) -> str:
    if figure.mean is None:
        return "- "
    if measure in ("optimal_share", "arrival"):
        percent = in_100(figure.mean).replace("under ", "<").replace("over ", ">")
        return f"{percent}%{MARKS[figure.standing]}"
    is_exact = not figure.margin or figure.margin < 1e-9 * abs(figure.mean)
    spread = "" if is_exact else f" ±{short(figure.margin or 0, 2)}"
    count = f" ({figure.seeds})" if figure.seeds < seeds else ""
    return f"{short(figure.mean, 3)}{spread}{count}{MARKS[figure.standing]}"


class Compared(Pictured):
    """Print it for the curves and the table."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self.variants: list[Variant] = comparison.variants
        self.measures, world = comparison.measures, comparison.level.world
        self.figures = {measure: comparison.figures(measure) for measure in self.measures}
        self.plotted = "training_steps" if comparison.plot.measure == "steps" else "training_return"
        self.plotted = "curve_mean" if "curve_mean" in self.measures else self.plotted
        of_policy = [
            *["arrival"] * world.has_goal,
            "greedy_value",
            "optimal_share",
            "episodes_to_optimal",
        ]
        self.shown = [self.plotted, *of_policy * world.has_choices]

    def table(self) -> list[list[str]]:
        """Two rows of titles, and then a row for each variant."""
        titles = [self.measures[measure].title.split(maxsplit=1) for measure in self.shown]
        rows = [["", *(f"{word} " for word in words)] for words in zip(*titles, strict=True)]
        for index, variant in enumerate(self.variants):
            cells = [written_figure(m, self.figures[m][index], variant.seeds) for m in self.shown]
            rows.append([variant.label, *cells])
        return rows

    def conclusion(self) -> str:
        """Who won at what, by more than luck, and where nobody did."""
        feats: dict[tuple[str, ...], list[str]] = {}
        even = []
        for measure in self.shown:
            standings = [figure.standing for figure in self.figures[measure]]
            pairs = zip(self.variants, standings, strict=True)
            leaders = tuple(
                v.label for v, standing in pairs if standing in ("best", "within noise")
            )
            if "worse" in standings:
                feats.setdefault(leaders, []).append(self.measures[measure].feat)
            elif leaders:
                even.append(self.measures[measure].title)
        sentences = [f"{_named(leaders)} {listed(won)}." for leaders, won in feats.items()]
        if even:
            sentences.append(f"Differences in {listed(even)} are within noise.")
        fewest = min(variant.fewest_steps for variant in self.variants)
        if missed := missed_change(self.comparison.level, fewest):
            sentences.append(f"Some runs {missed}: train for more steps.")
        return " ".join(sentences)

    def heat_map(self) -> list[list[tuple[float | None, float]]]:
        """Where two settings vary: each plotted mean, and its place from worst 0 to best 1."""
        means = [figure.mean for figure in self.figures[self.plotted]]
        known = sorted([mean for mean in means if mean is not None] or [0.0])
        low, high = (known[0], known[-1])[:: self.measures[self.plotted].sign]
        span = (high - low) or 1
        cells = [(mean, 0.0 if mean is None else (mean - low) / span) for mean in means]
        width = len(list(self.comparison.vary.values())[-1])
        return [cells[start : start + width] for start in range(0, len(cells), width)]

    def to_dict(self) -> dict[str, Any]:
        """What `compare --json` prints."""
        variants = []
        for index, variant in enumerate(self.variants):
            figures = {measure: self.figures[measure][index] for measure in MEASURES}
            variants.append(
                {"settings": variant.settings, "seeds": variant.seeds, "steps": variant.steps}
                | {measure: figure.mean for measure, figure in figures.items()}
                | {
                    "expected_score": mean_and_margin(variant.expected_scores)[0],
                    "figures": {measure: figure._asdict() for measure, figure in figures.items()},
                    "curve": variant.curve.mean.tolist(),
                    "curve_mean": mean_and_margin(variant.samples["curve_mean"])[0],
                    "mean_returns": variant.returns.mean.tolist(),
                    "mean_lengths": variant.lengths.mean.tolist(),
                    "return_margins": variant.returns.band.tolist() if variant.seeds > 1 else None,
                }
            )
        run = self.comparison
        head = {"level": run.level.name, "seeds": run.seeds, "first_seed": run.first_seed}
        return head | run.plot._asdict() | {"conclusion": self.conclusion(), "variants": variants}

    def csv(self) -> str:
        """The curves: one row for each variant and episode."""
        names = ["episode", "mean_return", "return_margin", "mean_length"]
        rows: list[list[object]] = [[*self.comparison.vary, *names]]
        for variant in self.variants:
            values = [
                v if isinstance(v, int | float) else written(v) for v in variant.settings.values()
            ]
            curves = variant.returns.mean, variant.returns.band, variant.lengths.mean
            for episode, (mean, band, length) in enumerate(np.column_stack(curves).tolist(), 1):
                rows.append([*values, episode, mean, None if math.isnan(band) else band, length])
        return as_csv(rows)

    def scale(self, points: Floats) -> tuple[float, float]:
        """Leaves out the first few episodes, which can be a hundred times worse than the rest."""
        shares = {"steps": (0, 0.95), "return": (0.05, 1)}.get(self.comparison.plot.measure, (0, 1))
        low, high = np.quantile(points, shares).tolist()
        return low, high

    @property
    def across(self) -> str:
        over = self.comparison.plot.over
        return list(self.comparison.vary)[-1] if over == "setting" else over.removesuffix("s")

    def lines(self, is_smoothed: bool = True) -> list[tuple[str, Any, Floats, Floats]]:
        """What is plotted: each line's name, its x, its mean, and half its 95% band."""
        run, lines = self.comparison, list[tuple[str, Any, Floats, Floats]]()
        if run.plot.over == "setting":
            *others, (_, values) = run.vary.items()
            for at in range(0, len(self.variants), len(values)):
                row = self.variants[at : at + len(values)]
                figures = np.array(
                    [mean_and_margin(one.samples["curve_mean"]) for one in row], float
                )
                name = " ".join(f"{key} {written(row[0].settings[key])}" for key, _ in others)
                order = np.arange(len(values)) if isinstance(values[0], str) else np.argsort(values)
                lines.append(
                    (name, [values[at] for at in order], figures[order, 0], figures[order, 1])
                )
            return lines
        for variant in self.variants:
            size, curve = (
                len(variant.curve.mean),
                variant.smoothed if is_smoothed else variant.curve,
            )
            x = (
                step_points(run.steps or 0)
                if run.plot.over == "steps"
                else np.arange(1.0, size + 1)
            )
            x = binned(x[:size], CHART_POINTS)[1] if is_smoothed else x[:size]
            lines.append(
                (variant.label, x[: len(curve.mean)], curve.mean[: len(x)], curve.band[: len(x)])
            )
        return lines

    def plot(self) -> "figure.Figure":
        from robotgrid.api.figures import Series, curves_figure

        run, limits = self.comparison, None
        is_noisy = run.plot.measure in ("return", "steps") and run.plot.over != "setting"
        bounds = {"return": (-np.inf, np.inf), "best": (0, 1)}.get(run.plot.measure, (0, np.inf))
        series = [Series(*line, bounds) for line in self.lines(is_noisy)]
        if is_noisy and (every := np.concatenate([one.mean for one in series])).size:
            low, high = self.scale(every)
            limits = (low - 0.15 * (high - low), high + 0.15 * (high - low)) if high > low else None
        title = f"{run.level.title}: mean of {counted(run.seeds, 'run')}"
        alike = len(list(run.vary.values())[-1]) if run.plot.over != "setting" else 1
        changes = [
            step
            for step in run.level.schedule
            if run.plot.over == "steps" and step < (run.steps or 0)
        ]
        return curves_figure(
            title,
            series,
            self.across,
            run.plot.title,
            limits,
            alike * (len(run.vary) == 2),
            changes,
        )

    def _curves(self) -> list[str]:
        plot, found = self.comparison.plot, self.lines()
        every = np.concatenate([mean for _, _, mean, _ in found])
        if not every.size or np.isnan(every).any():
            return []
        if plot.over == "setting":
            rows = [[name, *(short(value, 3) for value in mean)] for name, _, mean, _ in found]
            table = columns([[self.across, *map(written, found[0][1])], *rows])
            return [f"Mean {plot.title}", *table, ""]
        low, high = self.scale(every)
        last = (
            self.comparison.steps
            if plot.over == "steps"
            else max(len(v.curve.mean) for v in self.variants)
        )
        width = max(len(name) for name, *_ in found)
        lines = [
            f"Mean {plot.title}, {plot.over} 1 to {last:,}; bars from {short(low)} to {short(high)}"
        ]
        for name, _, mean, _ in found:
            top, bottom = bars(mean, low, high, 2)
            lines += [f"{'':{width}} │{top}", f"{name:{width}} │{bottom} {short(mean[-1], 3)}"]
        return [*lines, ""]

    def __repr__(self) -> str:
        run = self.comparison
        seeds = min(variant.seeds for variant in self.variants)
        lines = [f"{run.level.title} · {counted(seeds, 'seed')} each", "", *self._curves()]
        lines += [*columns(self.table()), KEY_TO_MARKS]
        if len(run.vary) == 2:
            (down, downs), (across, acrosses) = run.vary.items()
            rows = [[f"{down} \\ {across}", *map(written, acrosses)]]
            for value, cells in zip(downs, self.heat_map(), strict=True):
                texts = [
                    "-" if mean is None else f"{short(mean, 3)} {SHADES[round(4 * place)] * 2}"
                    for mean, place in cells
                ]
                rows.append([written(value), *texts])
            lines += [
                "",
                f"{self.measures[self.plotted].title.capitalize()} (solid is best)",
                *columns(rows),
            ]
        conclusion = textwrap.wrap(self.conclusion(), 80, break_on_hyphens=False)
        return "\n".join([*lines, "", *conclusion]).rstrip()


def _named(leaders: tuple[str, ...]) -> str:
    if len(leaders) == 1:
        return leaders[0]
    if len(leaders) > 3:
        return f"One of {len(leaders)} (marked * or ≈, too close to call)"
    return f"{' or '.join(leaders)} (too close to call)"
