"""The words on a comparison's figure, which must say what it shows with no report beside it."""

from typing import Any

from robotgrid.evaluation.comparison.comparison import Comparison
from robotgrid.evaluation.comparison.learning_curves import PlotSpec
from robotgrid.formatting import with_count
from robotgrid.render.textbook_names import (
    algorithm_name,
    algorithm_names,
    setting_phrase,
    shared_settings,
    variant_names,
)


class CompareFigureText:
    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self.levels = [variant.level for variant in comparison.variants]
        self.varied = list(comparison.vary)
        self.is_over_setting = comparison.plot.over == "setting"
        self._episode = "step" if comparison.plot.is_by_pull else "episode"  # as the book has it
        self.seeds = min(variant.seeds for variant in comparison.variants)

    def title(self) -> str:
        first, *others = self.comparison.charts
        what = "rewards and choices" if others else first.title
        return f"{self.comparison.level.title}: {what}"

    def how(self) -> str:
        """What all the curves have in common. The legend says how they differ."""
        algorithms = {algorithm_name(level) for level in self.levels}
        parts = [
            algorithms.pop() if len(algorithms) == 1 else "",
            shared_settings(self.levels),
            f"mean of {self.seeds:,} seeds" if self.seeds > 1 else "1 seed",
        ]
        return " · ".join(filter(None, parts))

    def labels(self) -> list[str]:
        """One for each curve. Over a setting, a curve runs through all that setting's values."""
        if not self.is_over_setting:
            return variant_names(self.levels, self.varied)
        points_per_curve = len(self.comparison.vary[self.varied[-1]])
        last_of_each_curve = self.levels[points_per_curve - 1 :: points_per_curve]
        return variant_names(last_of_each_curve, self.varied[:-1])

    def along_x(self, x: Any) -> Any:
        """A curve's x values, with algorithms and ways of exploring under the book's names."""
        if self.is_over_setting and self.varied[-1] == "algorithm":
            return algorithm_names(self.levels[: len(x)])
        if self.is_over_setting and self.varied[-1] == "exploration":
            return [setting_phrase("exploration", value) for value in x]
        return x

    def y_label(self, plot: PlotSpec) -> str:
        """What is measured, and over how much of a run each point is a mean."""
        if self.is_over_setting:
            return f"{plot.title}\n(mean over {self._length_of_run()})"
        if not plot.is_noisy:
            return plot.title
        if plot.over == "steps":
            return f"{plot.title}\n(mean since the last point)"
        widths = {variant.smoothed.width or 1 for variant in self.comparison.variants}
        if widths == {1}:
            return plot.title
        count = f"{max(widths):,}" if len(widths) == 1 else f"{min(widths):,} to {max(widths):,}"
        return f"{plot.title}\n(means of {count} {self._episode}s)"

    def _length_of_run(self) -> str:
        if self.comparison.steps:
            return with_count(self.comparison.steps, "step")
        lengths = {level.settings.episodes for level in self.levels}
        return with_count(lengths.pop(), self._episode) if len(lengths) == 1 else "the run"

    def notes(self) -> list[str]:
        return [
            "bands: 95% intervals" if self.seeds > 1 else "",
            "measured at the marks" if self.comparison.plot.is_sparse else "",
        ]
