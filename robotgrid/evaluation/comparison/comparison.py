"""Comparing settings over many seeds: which runs are needed, and what their results add up to.

A variant is one combination of the varied settings. Each variant is trained once on each seed
(`seed_run.py`, by way of `parallel_runs.py`), and each run gives one sample of every measure. For
each measure, the best variant is then tested against the others, to see if its lead could be luck.
"""

import itertools
import math
from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from robotgrid.errors import InputError
from robotgrid.evaluation.comparison.learning_curves import PlotSpec
from robotgrid.evaluation.comparison.seed_run import MOST_VARIANTS, SeedResult, SeedRun
from robotgrid.evaluation.comparison.statistics import (
    Difference,
    RunningCurve,
    SmoothedCurve,
    are_significant,
    is_constant,
    mean_and_margin,
    p_value,
    p_value_of_wins,
)
from robotgrid.evaluation.comparison.varied_levels import side_effects, vary_level
from robotgrid.levels.level import Level
from robotgrid.mdp.world import Floats
from robotgrid.setting_values import SettingSpec, format_value
from robotgrid.settings import SEED, find_settings
from robotgrid.training.run import FOREVER

CHART_POINTS = 50
SEEDS = SettingSpec(20, "runs of each variant", "run", 1, 1e6, name="seeds")


class MeasureColumn(NamedTuple):
    title: str
    winner_phrase: str  # what the winner does
    sign: int = 1  # -1 where less is better


MEASURES = {
    "training_return": MeasureColumn("training return", "earns most while training"),
    "training_steps": MeasureColumn(
        "steps per episode", "takes the fewest steps while training", sign=-1
    ),
    "arrival": MeasureColumn("gets home", "gets home most often afterwards"),
    "greedy_value": MeasureColumn("greedy value", "ends with the best greedy policy"),
    "optimal_share": MeasureColumn("seeds optimal", "is optimal in the most seeds"),
    "episodes_to_optimal": MeasureColumn("episodes to optimal", "becomes optimal soonest", sign=-1),
}
# Where one of these is plotted, its mean over the run is a measure too, named "curve_mean".
CURVE_MEASURES = {
    "goals": MeasureColumn("mean goals", "reaches its goals soonest"),
    "error": MeasureColumn("mean error", "has the least error", sign=-1),
    "best": MeasureColumn("best choices", "makes the most best choices"),
}
# Seeds with no value (looping at γ = 1, or never optimal) make the mean of the rest look too good.
# So a variant is ranked by these measures only if at least this share of its seeds have a value.
LEAST_SHARE_MEASURED = {"greedy_value": 1.0, "episodes_to_optimal": 0.5}


class MeasureSummary(NamedTuple):
    """One measure of one variant."""

    mean: float | None
    margin: float | None  # of the 95% confidence interval
    seeds: int  # the seeds that have a value
    standing: str  # "best", "within noise" of the best, "worse", or "" where there is no telling


def _no_samples() -> dict[str, list[float]]:
    return {measure: [] for measure in (*MEASURES, "curve_mean", "best_share")}


@dataclass
class Variant:
    """One combination of the varied settings, and the results of its runs so far."""

    settings: dict[str, Any]  # only those that vary
    level: Level
    seed_run: SeedRun  # each of its runs is this one, with another seed
    side_effects: str  # other settings in which it differs from its rivals, as "planning 10"
    smoothed: SmoothedCurve  # of what is plotted, where that is noisy
    seeds: int = 0  # that are done
    total_steps: int = 0  # of training, in all those seeds together
    fewest_steps: int = FOREVER  # of any one seed
    # Each curve is a mean over the seeds. These two have a point for each episode.
    returns: RunningCurve = field(default_factory=RunningCurve)
    lengths: RunningCurve = field(default_factory=RunningCurve)
    curve: RunningCurve = field(default_factory=RunningCurve)  # of what is plotted
    curve_x: Floats = field(default_factory=lambda: np.zeros(0))  # each point's episode or step
    # Only for a bandit: at each pull, the share of the seeds that chose a best arm.
    best_arm_share: RunningCurve = field(default_factory=RunningCurve)
    smoothed_best_arm_share: SmoothedCurve = field(
        default_factory=lambda: SmoothedCurve(CHART_POINTS, lengths_differ=False)
    )
    expected_scores: list[float] = field(default_factory=list)  # of each seed's greedy policy
    # By measure: its value in each seed that has one.
    samples: dict[str, list[float]] = field(default_factory=_no_samples)

    @property
    def label(self) -> str:
        """Such as "sarsa, alpha 0.5"."""
        return ", ".join(
            format_value(value) if name == "algorithm" else f"{name} {format_value(value)}"
            for name, value in self.settings.items()
        )

    def add(self, result: SeedResult) -> None:
        """Take one more seed's result into account."""
        self.seeds += 1
        self.total_steps += result.steps
        self.fewest_steps = min(self.fewest_steps, result.steps)
        self.returns.add(result.returns)
        self.lengths.add(result.lengths)
        if result.chose_best is not None:
            self.best_arm_share.add(result.chose_best)
        # What is plotted is often a curve that is kept anyway, and need not be added up twice.
        if result.curve.values is result.returns:
            self.curve = self.returns
        elif result.curve.values is result.chose_best:
            self.curve = self.best_arm_share
        else:
            self.curve.add(result.curve.values)
        self.curve_x = result.curve.x[: len(self.curve.counts)]
        if self.seed_run.plot.is_noisy:
            self.smoothed.add(result.curve.values)
            if result.chose_best is not None:
                self.smoothed_best_arm_share.add(result.chose_best)
        if result.expected_score is not None:
            self.expected_scores.append(result.expected_score)
        for measure, value in _measures_of(result).items():
            if value is not None:
                self.samples[measure].append(float(value))


def _measures_of(result: SeedResult) -> dict[str, float | None]:
    """One run's value of each measure, or None where it has none."""
    return {
        "training_return": _mean_of(result.returns),
        "training_steps": _mean_of(result.lengths),
        "arrival": result.arrival,
        "greedy_value": result.greedy_value,
        "optimal_share": result.optimal,
        "episodes_to_optimal": result.optimal_by,
        "curve_mean": result.curve.mean(),
        "best_share": _mean_of(result.chose_best),
    }


def _mean_of(values: Floats | None) -> float | None:
    """NumPy's own `mean` gives the same number, but takes three times as long on a short array."""
    if values is None or not values.size:
        return None
    return float(np.add.reduce(values)) / values.size


class Comparison:
    """Every combination of the values in `vary`, each to be trained on the same seeds.

    Making one checks the request, and trains nothing. `seed_run` then gives out the runs, `add`
    takes in their results, and `summaries` sums up those that have come so far.
    """

    def __init__(
        self,
        level: Level,
        vary: Mapping[str, Sequence[object]],
        seeds: int | str,
        first_seed: int = 0,
        steps: int | None = None,
        plot: str | None = None,
        over: str = "episodes",
    ) -> None:
        if not isinstance(vary, Mapping):
            raise InputError('say what to vary as a dictionary, such as {"alpha": [0.1, 0.5]}')
        level.world.need_table()
        self.level = level
        self.steps = steps
        self.seeds: int = SEEDS.read(seeds)
        self.first_seed: int = SEED.read(first_seed)
        self.plot = PlotSpec.of(plot or _default_plot(level), over, steps)
        self.plot = self.plot.suited_to(level.world, self.seeds)
        self.charts = [self.plot]  # what a report or a figure draws
        if self.plot.is_by_pull and not plot and over != "setting":
            self.charts.append(self.plot._replace(measure="best"))

        self.measures = dict(MEASURES)
        if self.plot.is_by_pull:
            self.measures["best_share"] = CURVE_MEASURES["best"]
        if self.plot.is_by_pull and self.plot.measure == "best":
            self.plotted = "best_share"
        elif self.plot.measure in CURVE_MEASURES:
            self.measures["curve_mean"] = CURVE_MEASURES[self.plot.measure]
            self.plotted = "curve_mean"  # the measure that sums up what is plotted
        elif self.plot.measure == "steps":
            self.plotted = "training_steps"
        else:
            self.plotted = "training_return"

        if len(vary) > 2:
            raise InputError("vary one or two settings, not more")
        # Each axis lists the changes that it makes, as {"alpha": 0.1}, then {"alpha": 0.5}.
        self.axes = [_read_axis(names, values) for names, values in vary.items()]
        self.vary = {
            name: [changes[name] for changes in axis] for axis in self.axes for name in axis[0]
        }
        if len(self.vary) < sum(len(axis[0]) for axis in self.axes):
            raise InputError("a setting is varied twice. List all its values once")
        if len(self.vary) > len(self.axes) and over == "setting":
            raise InputError("settings that vary together cannot be plotted over setting")
        if steps is not None and "episodes" in self.vary:
            raise InputError("episodes cannot vary when steps are given. Leave one out")
        self.variants = self._make_variants()
        self.done = 0  # how many runs have been added

    @property
    def is_grid(self) -> bool:
        """Do two settings vary, with a variant for each pair of their values?"""
        return len(self.axes) == len(self.vary) == 2

    def _make_variants(self) -> list[Variant]:
        """Every variant's level is made now, so that a bad one is refused before any work."""
        combinations = list(itertools.product(*self.axes))
        if len(combinations) > MOST_VARIANTS:
            raise InputError(
                f"that makes {len(combinations)} variants; the most is {MOST_VARIANTS}"
            )
        all_settings = [
            {name: value for changes in combination for name, value in changes.items()}
            for combination in combinations
        ]
        levels = [vary_level(self.level, settings) for settings in all_settings]
        all_effects = side_effects(self.level, levels, list(self.vary))
        # Runs of the same number of steps finish different numbers of episodes.
        lengths_differ = self.steps is not None and self.plot.over != "steps"

        variants = []
        for settings, level, effects in zip(all_settings, levels, all_effects, strict=True):
            seed_run = SeedRun.of(level, self.steps, self.plot)
            smoothed = SmoothedCurve(CHART_POINTS, lengths_differ)
            variants.append(Variant(settings, level, seed_run, effects, smoothed))
        return variants

    @property
    def total(self) -> int:
        """How many runs there are in all."""
        return self.seeds * len(self.variants)

    def seed_run(self, number: int) -> SeedRun:
        """Every variant gets one seed before any gets the next, so the curves fill in together."""
        seed_offset, index = divmod(number, len(self.variants))
        return self.variants[index].seed_run._replace(seed=self.first_seed + seed_offset)

    def add(self, result: SeedResult) -> None:
        """Add the next run's result. A fixed order keeps the rounding the same for any workers."""
        self.variants[self.done % len(self.variants)].add(result)
        self.done += 1

    def summaries(self) -> dict[str, list[MeasureSummary]]:
        """For each measure, a summary for each variant."""
        standings = self._standings()
        summaries: dict[str, list[MeasureSummary]] = {}
        for measure in self.measures:
            summaries[measure] = []
            for index, variant in enumerate(self.variants):
                samples = variant.samples[measure]
                mean, margin = mean_and_margin(samples)
                standing = standings.get((measure, index), "")
                summaries[measure].append(MeasureSummary(mean, margin, len(samples), standing))
        return summaries

    def _standings(self) -> dict[tuple[str, int], str]:
        """Whether each is "best", "within noise" or "worse", by measure and index of variant.

        In each measure, the variant with the best mean is tested against each of the others. Every
        test is one more chance to be fooled by luck, so all of them are decided together.
        """
        rankings = {}
        for measure in self.measures:
            ranking = self._ranking(measure)
            if ranking:
                rankings[measure] = ranking
        risk_shares = self._risk_shares(list(rankings))

        standings = {}
        differences = {}
        for measure, (best, *rivals) in rankings.items():
            standings[measure, best] = "best"
            # The best is picked after seeing the results, so any pair might have been tested.
            pairs = math.comb(len(rivals) + 1, 2)
            for rival in rivals:
                chance = self._p_value(measure, best, rival)
                differences[measure, rival] = Difference(chance, risk_shares[measure] / pairs)

        are_real = are_significant(list(differences.values()))
        for (measure, rival), is_real in zip(differences, are_real, strict=True):
            standings[measure, rival] = "worse" if is_real else "within noise"
        return standings

    def _risk_shares(self, measures: Sequence[str]) -> dict[str, float]:
        """How the risk of naming a false winner is divided. The shares add up to 1.

        The plotted measure is the question that was asked, so it gets as much as all the rest.
        """
        weights = dict.fromkeys(measures, 1)
        if self.plotted in weights:
            weights[self.plotted] = max(1, len(measures) - 1)
        total = sum(weights.values())
        return {measure: weight / total for measure, weight in weights.items()}

    def _p_value(self, measure: str, first: int, second: int) -> float:
        test = p_value_of_wins if measure == "optimal_share" else p_value
        return test(self.variants[first].samples[measure], self.variants[second].samples[measure])

    def _ranking(self, measure: str) -> list[int]:
        """The indices of the variants that a measure can rank, the best first.

        It is empty if there is nothing to decide: fewer than two can be ranked, or all are equal.
        """
        if self._has_mixed_units(measure):
            return []
        least_share = LEAST_SHARE_MEASURED.get(measure, 0)
        samples = {}
        for index, variant in enumerate(self.variants):
            values = variant.samples[measure]
            if values and len(values) >= least_share * variant.seeds:
                samples[index] = values
        if len(samples) < 2 or is_constant(np.concatenate(list(samples.values()))):
            return []
        is_more_better = self.measures[measure].sign > 0
        means = {index: float(np.mean(values)) for index, values in samples.items()}
        return sorted(means, key=lambda index: means[index], reverse=is_more_better)

    def _has_mixed_units(self, measure: str) -> bool:
        """Under other rewards, returns are in other units. So are values, or under another γ."""
        rewards_vary = any(name.endswith("-reward") for name in self.vary)
        is_value_error = measure == "curve_mean" and self.plot.measure == "error"
        if measure == "greedy_value" or is_value_error:
            return rewards_vary or "gamma" in self.vary
        return rewards_vary and measure == "training_return"


def _default_plot(level: Level) -> str:
    """Where every episode earns the same, only its length can tell the variants apart."""
    world = level.world
    if world.is_bandit:
        return "return"
    pays_on_the_way = world.reward[~world.ends].any() or world.has_bonuses
    if not pays_on_the_way and world.ends.any() and is_constant(world.reward[world.ends]):
        return "steps"
    return "return"


def _read_axis(names: str, values: Sequence[object]) -> list[dict[str, Any]]:
    """Check the values over which a setting is to vary, and give each in its own type.

    Settings that vary together are joined by colons, as are their values: "alpha:gamma" takes
    "0.1:0.9", or (0.1, 0.9).
    """
    specs = find_settings(names)
    title = ":".join(spec.name for spec in specs)
    for spec in specs:
        if spec.group not in ("grid", "noise", "learning"):
            raise InputError(f"{spec.name} cannot vary. Vary a rule or a learning setting")
    if isinstance(values, str) or not isinstance(values, Sized) or len(values) == 0:
        raise InputError(f"give {title} a list of values to compare")

    axis = []
    for value in values:
        parts: Any = [value]
        if len(specs) > 1:
            parts = value if isinstance(value, tuple | list) else str(value).split(":")
        if len(parts) != len(specs):
            raise InputError(f"{title} needs {len(specs)} values at a time, joined by colons")
        axis.append({spec.name: spec.read(part) for spec, part in zip(specs, parts, strict=True)})
    if len({tuple(changes.values()) for changes in axis}) < len(axis):
        raise InputError(f"{title} lists a value twice. Separate values by commas: 0.1,0.5")
    return axis
