"""Values as colours: one even scale, its colour bar, and numbers written in the cells."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from robotgrid.formatting import fitted
from robotgrid.mdp.world import Floats
from robotgrid.render.figures.slide import SMALLEST_TEXT, text_width

UNKNOWN = "#dfe2e8"
# Only the lighter part is used, so that black can be read on every value. It has no red or strong
# green, which are kept for endings.
VALUE_COLOURS = ListedColormap(colormaps["YlGnBu"](np.linspace(0, 0.62, 256))).with_extremes(
    bad=UNKNOWN
)
LARGEST_NUMBER = 22  # points
MOST_NUMBERS = 500  # with more cells than this, no numbers are written, as they could not fit


def draw_heat_map(axes: Axes, values: Floats, label: str, bar_height: float = 1) -> None:
    """A cell for each value, with the colours spread from the lowest to the highest."""
    known = values[np.isfinite(values)]
    low, high = (known.min(), known.max()) if known.size else (0.0, 0.0)
    if high - low <= 1e-9 * abs(high):  # rounding error must not be spread over the whole scale
        low, high = low - 1, high + 1
    image = axes.imshow(
        values, VALUE_COLOURS, vmin=low, vmax=high, aspect="auto", interpolation="nearest"
    )
    assert isinstance(axes.figure, Figure)
    bar = axes.figure.colorbar(
        image, ax=axes, label=label, pad=0.02, aspect=16 * bar_height, shrink=bar_height
    )
    bar.locator = MaxNLocator(6, steps=[1, 2, 5, 10], min_n_ticks=3)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)


def part_cells(axes: Axes, rows: int, columns: int) -> None:
    """White lines between the cells, unless those are so small that the lines would hide them."""
    if max(rows, columns) <= 50:
        width = min(2, 25 / max(rows, columns))
        axes.hlines(np.arange(0.5, rows - 1), -0.5, columns - 0.5, "white", lw=width, zorder=1)
        axes.vlines(np.arange(0.5, columns - 1), -0.5, rows - 0.5, "white", lw=width, zorder=1)


def written_alike(values: Floats) -> list[str]:
    """The numbers, all to the same decimal place, which suits the largest of them."""
    largest = abs(values[np.isfinite(values)]).max(initial=0)
    if largest >= 1e5 or 0 < largest < 0.05:
        return [fitted(value, 6) for value in values.tolist()]
    is_whole = np.allclose(values, values.round(), rtol=0, atol=1e-6)
    if is_whole or largest >= 100:
        decimals = 0
    elif largest > 3:
        decimals = 1
    else:
        decimals = 2
    return [
        f"{round(value, decimals) + 0.0:.{decimals}f}" if np.isfinite(value) else fitted(value, 6)
        for value in values.tolist()
    ]


def size_to_fit(texts: Sequence[str], width: float, height: float) -> float | None:
    """The size at which each text fits in a box, or None if that is too small to read."""
    if not 0 < len(texts) <= MOST_NUMBERS:
        return None
    widest = text_width(max(texts, key=len), LARGEST_NUMBER)
    size = min(LARGEST_NUMBER, height, LARGEST_NUMBER * width / widest)
    return int(size) if size >= SMALLEST_TEXT else None
