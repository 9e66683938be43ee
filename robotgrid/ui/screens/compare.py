"""The screen that compares settings over many seeds: which is better, and is it luck?

The runs are trained in the background, and the curves and the table fill in as they finish.
"""

import threading
import time
from contextlib import closing
from typing import NamedTuple

import numpy as np
from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Input, Label
from textual_plot import HiResMode, PlotWidget

from robotgrid.errors import InputError
from robotgrid.evaluation.comparison.comparison import Comparison
from robotgrid.evaluation.comparison.parallel_runs import run_comparison
from robotgrid.levels.level import Level
from robotgrid.mdp.world import Floats, Ints
from robotgrid.results.compare_result import CompareResult
from robotgrid.run_setup import refuse_unused, usual_rivals
from robotgrid.settings import PLOTS, read_vary
from robotgrid.ui.app_context import AppContext
from robotgrid.ui.background_work import in_background
from robotgrid.ui.colour_palette import Palette, blend, palette
from robotgrid.ui.key_bindings import PASS, Key
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.widgets.comparison_results import (
    MARKERS,
    ComparisonSnapshot,
    HeatMap,
    ResultsTable,
)

SECONDS_BETWEEN_REDRAWS = 0.4  # a plot is too slow to draw every frame
SECONDS_TO_STOP = 0.1  # long enough to end the worker processes before a quit
AXIS_LABEL_WIDTH = 8  # columns
HEADROOM = 0.15  # above and below the curves, as a share of their range
BAND_FADE = 0.6  # how far the edges of a band fade towards the background
MARKERS_PER_CURVE = 6


def enter(app_context: AppContext) -> BaseScreen:
    return CompareScreen(app_context, app_context.rival_level)


class BackgroundComparison:
    """One comparison, which a thread trains while the screen draws its `latest` snapshot."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self.latest = self._snapshot()
        self.is_running = True
        self.cancelled = threading.Event()  # set by the screen, to ask the thread to stop
        self.stopped = threading.Event()  # set by the thread, once its worker processes are gone

    async def finish(self) -> None:
        """Train every run. Cancelling this task stops the thread too."""
        try:
            await in_background(self._train)
        finally:
            self.cancelled.set()
            self.is_running = False

    def _train(self) -> None:
        snapshot_time = time.monotonic()
        try:
            with closing(run_comparison(self.comparison)) as progress:
                for _ in progress:
                    if self.cancelled.is_set():
                        break
                    if time.monotonic() - snapshot_time > SECONDS_BETWEEN_REDRAWS:
                        self.latest = self._snapshot()
                        snapshot_time = time.monotonic()
            self.latest = self._snapshot(is_final=True)
        finally:
            self.stopped.set()

    def _snapshot(self, is_final: bool = False) -> ComparisonSnapshot:
        return ComparisonSnapshot.of(CompareResult(self.comparison), is_final)


class CompareScreen(BaseScreen):
    HELP_INTRODUCTION = (
        "Each setting is being trained many times, with different luck. A curve is the mean of "
        "those runs. The faint lines beside it show how unsure that mean is. In the table, * "
        "marks the best, and ≈ marks any that are too close to it to call. Press t to vary "
        "something else."
    )

    def __init__(self, app_context: AppContext, level: Level) -> None:
        super().__init__(app_context)
        self.level = level
        self.background: BackgroundComparison | None = None
        self.drawn_snapshot: ComparisonSnapshot | None = None
        self.measure: str | None = None  # one of PLOTS; with None, the comparison chooses

    def compose(self) -> ComposeResult:
        yield self.status
        with Horizontal(id="form"):
            yield Label("vary")
            yield Input(usual_rivals(self.level), id="first", compact=True)
            yield Label("and")
            yield Input(placeholder="(optional)", id="second", compact=True)
            yield Label("seeds")
            yield Input("40", id="seeds", compact=True)
            yield Label("episodes")
            yield Input(str(self.level.settings.episodes), id="episodes", compact=True)
        yield Label(id="plotted", markup=False)
        with Horizontal(id="top"):
            yield PlotWidget(allow_pan_and_zoom=False)
            yield HeatMap()
        with VerticalScroll(id="results"):
            yield ResultsTable()
        yield self.controls

    def own_keys(self) -> list[Key]:
        return [
            Key("t", self._focus_form, "Change", "Choose what varies; enter runs it"),
            Key("v", self._next_measure, "Plot", "Return, steps, goals, error, or best choices"),
            Key("r", self._start_comparing, "Run again", "Start the comparison again"),
            Key("R", self._open_race, "Race", "Watch the first two values learn side by side"),
            Key("escape", self._leave_form_or_stop),
        ]

    def on_mount(self) -> None:
        self._show_controls(is_running=True)
        plot = self.query_one(PlotWidget)
        plot.can_focus = False
        plot.margin_top = 0
        plot.margin_bottom = 1
        plot.margin_left = AXIS_LABEL_WIDTH
        self.redraw_timer = self.set_interval(SECONDS_BETWEEN_REDRAWS, self.paint, pause=True)
        self._start_comparing()

    def on_unmount(self) -> None:
        if self.background:
            self.background.cancelled.set()
            if self.background.is_running and not self.app.is_running:
                self.background.stopped.wait(SECONDS_TO_STOP)

    # The form, and the keys

    def _text_in(self, box_id: str) -> str:
        return self.query_one(f"#{box_id}", Input).value.strip()

    def _focus_form(self) -> None:
        self.set_focus(self.query_one("#first"))  # `focus()` waits, and would lose the next keys

    def on_input_submitted(self) -> None:
        self.set_focus(None)
        self._start_comparing()

    def _next_measure(self) -> None:
        measures = list(PLOTS)
        current = self.background.comparison.plot.measure if self.background else "return"
        self.measure = measures[(measures.index(current) + 1) % len(measures)]
        self._start_comparing()

    def _open_race(self) -> None:
        """A race is between two values, so "alpha=0.1,0.3,0.5" becomes "alpha=0.1,0.3"."""
        parts = self._text_in("first").split(",")
        self.app_context.go("race", ",".join(parts[:2]))

    def _leave_form_or_stop(self) -> object:
        """With neither to do, escape passes on to its usual job of closing the screen."""
        if isinstance(self.focused, Input):
            self.set_focus(None)
            return None
        if self.background and not self.background.cancelled.is_set():
            self.background.cancelled.set()
            return None
        return PASS

    # Comparing

    def _start_comparing(self) -> None:
        self.start(self._compare(), "compare")

    async def _compare(self) -> None:
        self.background = BackgroundComparison(await self._read_form())
        self.redraw_timer.resume()
        self.paint()
        await self.background.finish()
        self.redraw_timer.pause()
        self.paint()

    async def _read_form(self) -> Comparison:
        """The comparison that the form asks for. Raises InputError if it makes no sense."""
        texts = [self._text_in("first"), self._text_in("second")]
        vary = read_vary([text for text in texts if text])
        if not vary:
            raise InputError("say what to vary, such as algorithm=q-learning,sarsa")
        level = self.level.changed({"episodes": self._text_in("episodes")})
        seeds = self._text_in("seeds")
        comparison = await in_background(Comparison, level, vary, seeds, plot=self.measure)
        refuse_unused(comparison.vary, [variant.level for variant in comparison.variants])
        return comparison

    # Drawing

    def paint(self) -> None:
        if self.background is None or self not in self.app.screen_stack:
            return
        snapshot = self.background.latest
        total = self.background.comparison.total
        if snapshot.done == total:
            mode = ""
        elif self.background.cancelled.is_set():
            mode = "cancelled"
        else:
            mode = f"running {snapshot.done / total:.0%}"
        facts = [("runs", f"{snapshot.done:,} of {total:,}")]
        self.status.show(f"Compare: {self.level.title}", mode, facts)
        self._show_controls(self.background.is_running)
        if snapshot is not self.drawn_snapshot:
            self.drawn_snapshot = snapshot
            self._show_results(snapshot)

    def _show_controls(self, is_running: bool) -> None:
        stop = [self.control("escape", "Stop")] if is_running else []
        self.controls.show(
            self.control("t", "Change"),
            self.control("v", "Plot"),
            self.control("r", "Run again"),
            self.control("R", "Race"),
            self.control("colon", "Tools"),
            *stop,  # last, so that no other button moves when it goes
        )

    def _show_results(self, snapshot: ComparisonSnapshot) -> None:
        self.query_one(ResultsTable).show(snapshot)
        self.query_one(HeatMap).show(snapshot.compared)
        colours = palette(self.app)
        curves = _measured_curves(snapshot, colours)
        self.query_one("#plotted", Label).update(_plot_title(snapshot, has_curves=bool(curves)))
        plot = self.query_one(PlotWidget)
        plot.clear()
        if curves:
            _draw_curves(plot, curves, snapshot.compared, colours)


class PlottedCurve(NamedTuple):
    """One setting's learning curve, as a mean over seeds."""

    episodes: Floats
    mean: Floats
    band: Floats  # half the width of the mean's 95% confidence interval
    colour: str


def _measured_curves(snapshot: ComparisonSnapshot, colours: Palette) -> list[PlottedCurve]:
    """The curves that have any points yet. There are at most as many as there are colours."""
    curves = []
    for (episodes, mean, band), pen in zip(snapshot.curves, colours.series, strict=False):
        if episodes.size:
            curves.append(PlottedCurve(episodes, mean, band, pen.ink))
    return curves


def _plot_title(snapshot: ComparisonSnapshot, has_curves: bool) -> str:
    plotted = snapshot.compared.comparison.plot
    if not has_curves:
        return f"No {plotted.title} has been measured"
    title = f"{plotted.title} ± 95%, against episodes"
    if plotted.is_sparse:
        title += "; measured at the marks"
    return title[0].upper() + title[1:]  # capitalize() would spoil "RMS"


def _draw_curves(
    plot: PlotWidget, curves: list[PlottedCurve], result: CompareResult, colours: Palette
) -> None:
    """Draw each curve as a line with markers on it, between the faint edges of its band.

    A sparse measure is taken only now and then, so it gets a marker at each point and no line.
    """
    low, high = result.scale(np.concatenate([curve.mean for curve in curves]))
    headroom = HEADROOM * (high - low) or 1
    bottom = low - headroom
    top = high + headroom
    plot.set_ylimits(bottom, top)
    plot.set_xlimits(0, max(float(curve.episodes[-1]) for curve in curves) + 1)

    def draw_line(episodes: Floats, values: Floats, colour: str) -> None:
        """A value that is off the scale is drawn just out of sight, however far off it is."""
        clipped = values.clip(low - 2 * headroom, high + 2 * headroom)
        plot.plot(episodes, clipped, colour, HiResMode.BRAILLE)

    for curve in curves:  # the bands go first, so that the means are drawn over them
        if np.isfinite(curve.band).all():
            faint = blend(curve.colour, colours.paper, BAND_FADE)
            draw_line(curve.episodes, curve.mean - curve.band, faint)
            draw_line(curve.episodes, curve.mean + curve.band, faint)
    for number, curve in enumerate(curves):
        if result.comparison.plot.is_sparse:
            marked: Ints = np.arange(len(curve.mean))
        else:
            draw_line(curve.episodes, curve.mean, curve.colour)
            marked = _points_to_mark(len(curve.mean), number, len(curves))
        is_in_view = (bottom < curve.mean[marked]) & (curve.mean[marked] < top)
        marked = marked[is_in_view]
        plot.scatter(curve.episodes[marked], curve.mean[marked], MARKERS[number], curve.colour)


def _points_to_mark(points: int, curve_number: int, curve_count: int) -> Ints:
    """Evenly spaced points, shifted along for each curve so that no marker hides another."""
    shift = (curve_number + 0.5) / curve_count
    shares = (np.arange(MARKERS_PER_CURVE) + shift) / MARKERS_PER_CURVE
    return (shares * points).astype(int)
