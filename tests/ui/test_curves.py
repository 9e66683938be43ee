"""The colours of a sparkline's bars."""

from functools import partial

import numpy as np
import pytest

from robotgrid.training.episode_history import ENDING, RETURN, SERIES, History
from robotgrid.ui.colour_palette import Palette
from robotgrid.ui.widgets.sparklines import SparklineSeries, sparkline

HOME = 1
CRASH = -1
OTHER = 0


@pytest.mark.parametrize(
    ("endings", "pen"),
    [
        ([HOME, HOME, HOME, CRASH], "good"),
        ([HOME, HOME, HOME, OTHER], "good"),
        ([HOME, HOME, HOME, CRASH, CRASH], "good"),
        ([HOME, OTHER, OTHER, OTHER], "dim"),
        ([HOME, HOME, CRASH, CRASH], "dim"),
        ([HOME, CRASH, CRASH, CRASH], "bad"),
    ],
)
def test_a_bar_is_coloured_by_how_its_episodes_ended(endings, pen):
    records = np.ones((SERIES, 10 * len(endings)))
    records[ENDING] = endings * 10
    history = History()
    history.extend(records)
    means = partial(history.means, RETURN)
    curve = SparklineSeries("Reward", means, "good", endings=partial(history.means, ENDING))
    colours = Palette(dark=True, on_card=True, count=1 << 24)
    _, row = sparkline(curve, colours, 15, 1)  # 5 columns of scale leave 10 bars
    assert row[-1] == getattr(colours, pen)("█" * 10)
