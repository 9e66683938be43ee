"""The result of `compare`."""

import math
from typing import Any

import numpy as np

from robotgrid.analysis.comparison import MEASURES, Comparison, Figure, Variant
from robotgrid.analysis.statistics import binned
from robotgrid.api.pictures import bars, columns
from robotgrid.learning.export import as_csv
from robotgrid.settings import written
from robotgrid.text import counted, short

MARKS = {"best": "*", "within noise": "≈", "worse": " ", "": " "}
KEY_TO_MARKS = "* best  ≈ within noise of the best  ± 95% interval  (n) seeds that count"
SHADES = " ░▒▓█"


def written_figure(measure: str, figure: Figure, seeds: int) -> str:
    if figure.mean is None:
        return "- "
    if measure == "optimal_share":
        return f"{figure.mean:.0%}{MARKS[figure.standing]}"
    is_exact = not figure.margin or figure.margin < 1e-9 * abs(figure.mean)
    spread = "" if is_exact else f" ±{short(figure.margin or 0, 2)}"
    count = f" ({figure.seeds})" if figure.seeds < seeds else ""
    return f"{short(figure.mean, 3)}{spread}{count}{MARKS[figure.standing]}"


class Compared:
    """Print it for the curves and the table."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self.variants: list[Variant] = comparison.variants
        self.figures = {measure: comparison.figures(measure) for measure in MEASURES}

    def table(self) -> list[list[str]]:
        rows = [["", *(f"{title} " for title in MEASURES.values())]]
        for index, variant in enumerate(self.variants):
            cells = [written_figure(m, self.figures[m][index], variant.seeds) for m in MEASURES]
            rows.append([variant.label, *cells])
        return rows

    def conclusion(self) -> str:
        """One sentence on training return: who won, or that it may be luck."""
        labels: dict[str, list[str]] = {standing: [] for standing in MARKS}
        for variant, figure in zip(self.variants, self.figures["training_return"], strict=True):
            labels[figure.standing].append(variant.label)
        if not labels["best"]:
            return ""
        best, close = labels["best"][0], labels["within noise"]
        if not close:
            return f"{best} earns most while training, by more than luck."
        others = close[0] if len(close) == 1 else f"{len(close)} others"
        return f"{best} earns most while training, but is within noise of {others}."

    def heat_map(self) -> list[list[tuple[float | None, float]]]:
        """Where two settings vary: each training return, and its place from worst 0 to best 1."""
        means = [figure.mean for figure in self.figures["training_return"]]
        known = [mean for mean in means if mean is not None] or [0.0]
        low, span = min(known), (max(known) - min(known)) or 1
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
                    "figures": {measure: figure._asdict() for measure, figure in figures.items()},
                    "mean_returns": variant.returns.mean.tolist(),
                    "mean_lengths": variant.lengths.mean.tolist(),
                    "return_margins": variant.returns.band.tolist() if variant.seeds > 1 else None,
                }
            )
        run = self.comparison
        head = {"level": run.level.name, "seeds": run.seeds, "first_seed": run.first_seed}
        return head | {"variants": variants}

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

    def _curves(self) -> list[str]:
        curves = [binned(variant.returns.mean, 50)[1] for variant in self.variants]
        every = np.concatenate(curves)
        if not every.size:
            return []
        low, high = float(np.quantile(every, 0.05)), float(every.max())
        episodes = max(len(variant.returns.mean) for variant in self.variants)
        width = max(len(variant.label) for variant in self.variants)
        lines = [
            f"Mean return, episodes 1 to {episodes:,}; bars from {short(low)} to {short(high)}"
        ]
        for variant, curve in zip(self.variants, curves, strict=True):
            top, bottom = bars(curve, low, high, 2)
            lines += [f"{'':{width}} │{top}", f"{variant.label:{width}} │{bottom}"]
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
            lines += ["", "Training return (solid is best)", *columns(rows)]
        return "\n".join([*lines, "", self.conclusion()]).rstrip()
