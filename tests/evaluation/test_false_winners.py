"""Equal variants name a winner about one time in twenty, however many there are."""

import numpy as np
import pytest

import robotgrid
from robotgrid.evaluation.comparison.comparison import MEASURES, Comparison
from robotgrid.evaluation.comparison.statistics import Difference, are_significant
from robotgrid.ui.widgets.comparison_results import ComparisonSnapshot

SEEDS = 20


def share_with_a_winner(arms, times, lead=0.0):
    """Every measure is independent noise, but that the first arm's return may be higher."""
    rng = np.random.default_rng(0)
    vary = {"alpha": np.linspace(0.1, 0.9, arms).tolist()}
    comparison = Comparison(robotgrid.load("way-home"), vary, SEEDS)
    winners = 0
    for _ in range(times):
        for variant in comparison.variants:
            variant.seeds = SEEDS
            variant.samples |= {measure: rng.normal(size=SEEDS).tolist() for measure in MEASURES}
            variant.samples["optimal_share"] = rng.integers(2, size=SEEDS).tolist()
        comparison.variants[0].samples["training_return"] = rng.normal(lead, size=SEEDS).tolist()
        columns = comparison.summaries().values()
        winners += any(figure.standing == "worse" for column in columns for figure in column)
    return winners / times


@pytest.mark.parametrize(("arms", "times"), [(2, 600), (6, 300)])
def test_equal_variants_seldom_have_a_winner_in_any_column(arms, times):
    assert 0.015 < share_with_a_winner(arms, times) < 0.07


def test_a_lead_of_one_standard_deviation_is_usually_found():
    """A lone t-test at 2.5%, with 20 seeds a side, finds it 79 times in 100."""
    assert share_with_a_winner(2, 200, lead=1) > 0.72


def test_a_difference_that_is_found_passes_its_share_to_the_rest():
    assert are_significant([Difference(0.04, 0.5), Difference(0.02, 0.5)]) == [True, True]
    assert are_significant([Difference(0.04, 0.5), Difference(0.03, 0.5)]) == [False, False]


def test_the_app_names_no_winner_until_the_comparison_is_over():
    result = robotgrid.compare("S.G", {"epsilon": [0, 1]}, seeds=6, episodes=20, workers=1)
    assert ComparisonSnapshot.of(result).conclusion == ""
    assert "epsilon 0 earns most" in ComparisonSnapshot.of(result, is_final=True).conclusion
