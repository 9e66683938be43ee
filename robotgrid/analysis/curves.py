"""What a comparison can plot, and one run's curve of it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from robotgrid.analysis.judge import Judge
from robotgrid.errors import InputError
from robotgrid.learning.history import ENDING, LENGTH, RETURN
from robotgrid.learning.run import Run
from robotgrid.settings import PLOT_AXES, PLOTS
from robotgrid.worlds.changing import edited
from robotgrid.worlds.world import Floats, Ints, World

STEP_POINTS = 200


class Plot(NamedTuple):
    measure: str = "return"
    over: str = "episodes"

    @classmethod
    def of(cls, measure: str, over: str, steps: int | None) -> "Plot":
        if measure not in PLOTS or over not in PLOT_AXES:
            raise InputError(f"plot one of {', '.join(PLOTS)}, over {', '.join(PLOT_AXES)}")
        if over == "steps" and not steps:
            raise InputError("to plot over steps, say how many to train for, as in --steps 3000")
        return cls(measure, over)

    @property
    def title(self) -> str:
        return PLOTS[self.measure]

    @property
    def table(self) -> str | None:
        """The one whose past it is worked out from, if any."""
        return {"error": "q", "best": "visits"}.get(self.measure)


def step_points(steps: int) -> Floats:
    return np.linspace(0, steps, min(steps, STEP_POINTS) + 1)[1:].round()


def _errors(run: Run, judge: Judge, tables: Floats) -> Floats:
    return judge.rms_error(tables, run.settings.policy)


def _best_shares(run: Run, judge: Judge, tables: Floats) -> Floats:
    """Only states that have a wrong action count as choices."""
    judge.target("best")
    assert judge.solution
    is_wrong = judge.solution.is_wrong[: len(run.q)] & judge.world.allowed
    choices = tables[:, is_wrong.any(axis=1)].sum(axis=(1, 2))
    return np.asarray(1 - tables[:, is_wrong].sum(axis=1) / choices.clip(1))


def _by_map(run: Run, episodes: Ints, tables: Floats) -> Iterator[tuple[World, Floats]]:
    """The tables in runs, each with the world as it was at the time. The last is of now."""
    level = run.first_level
    if not level.schedule:
        yield run.world, tables
        return
    steps = np.cumsum(run.history.means(LENGTH))[episodes[:-1] - 1]
    changes = np.searchsorted(list(level.schedule), [*steps, run.at.steps + 0.5])
    for count in np.unique(changes).tolist():
        edits = sum(list(level.schedule.values())[:count], ())
        yield edited(level, edits).world, tables[changes == count]


def curve_of(run: Run, judge_of: Callable[[World], Judge], plot: Plot) -> Floats:
    """Tables are kept on a thinning schedule, and the episodes between are filled in."""
    history, episodes = run.history, np.arange(1, run.at.episodes + 1)
    if name := plot.table:
        past = run.past[name] | {run.at.episodes: getattr(run, name)}
        ends, tables = np.array(list(past)), np.array(list(past.values()), float)
        measure, places = _errors, ends.astype(float)
        if plot.measure == "best":  # of the choices made since the table before
            tables[1:] -= tables[:-1]
            measure, places = _best_shares, (ends + np.append(0, ends[:-1]) + 1) / 2
        parts = [measure(run, judge_of(world), some) for world, some in _by_map(run, ends, tables)]
        curve = np.interp(episodes, places, np.concatenate(parts))
    elif plot.measure == "goals":
        curve = np.cumsum(history.means(ENDING) > 0).astype(float)
    else:
        curve = history.means(RETURN if plot.measure == "return" else LENGTH)
    if plot.over != "steps":
        return curve
    finished = np.searchsorted(np.cumsum(history.means(LENGTH)), step_points(run.at.steps), "right")
    return np.append(curve[0] if curve.size and plot.measure != "goals" else 0, curve)[finished]
