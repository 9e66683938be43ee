"""What a comparison can plot, and one run's curve of it."""

from typing import NamedTuple

import numpy as np

from robotgrid.analysis.judge import Judge
from robotgrid.errors import InputError
from robotgrid.learning.history import ENDING, LENGTH, RETURN
from robotgrid.learning.run import Run
from robotgrid.settings import PLOT_AXES, PLOTS
from robotgrid.worlds.world import Floats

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
    def tables(self) -> tuple[str, ...]:
        """Those whose past it is worked out from."""
        return {"error": ("q",), "best": ("visits",)}.get(self.measure, ())


def step_points(steps: int) -> Floats:
    return np.linspace(0, steps, min(steps, STEP_POINTS) + 1)[1:].round()


def _errors(run: Run, judge: Judge, tables: Floats) -> Floats:
    allowed = run.world.allowed
    truth = judge.target(run.settings.policy)[: len(allowed)][allowed]
    return np.asarray(np.sqrt(((tables[:, allowed] - truth) ** 2).mean(axis=1)))


def _best_shares(run: Run, judge: Judge, visits: Floats) -> Floats:
    """Only states that have a wrong action count as choices."""
    judge.target("best")
    assert judge.solution
    is_wrong, made = judge.solution.is_wrong[: len(run.q)] & run.world.allowed, visits.copy()
    made[1:] -= visits[:-1]
    choices = made[:, is_wrong.any(axis=1)].sum(axis=(1, 2))
    return np.asarray(1 - made[:, is_wrong].sum(axis=1) / choices.clip(1))


def curve_of(run: Run, judge: Judge, plot: Plot) -> Floats:
    """Tables are kept on a thinning schedule, and the episodes between are filled in."""
    history, episodes = run.history, np.arange(1, run.at.episodes + 1)
    if plot.tables:
        (name,) = plot.tables
        past = run.past[name] | {run.at.episodes: getattr(run, name)}
        ends, tables = np.array(list(past)), np.array(list(past.values()), float)
        if plot.measure == "error":
            curve = np.interp(episodes, ends, _errors(run, judge, tables))
        else:
            middles = (ends + np.append(0, ends[:-1]) + 1) / 2
            curve = np.interp(episodes, middles, _best_shares(run, judge, tables))
    elif plot.measure == "goals":
        curve = np.cumsum(history.means(ENDING) > 0).astype(float)
    else:
        curve = history.means(RETURN if plot.measure == "return" else LENGTH)
    if plot.over != "steps":
        return curve
    finished = np.searchsorted(np.cumsum(history.means(LENGTH)), step_points(run.at.steps), "right")
    return np.append(curve[0] if curve.size and plot.measure != "goals" else 0, curve)[finished]
