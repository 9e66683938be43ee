"""Keeping a run's verdict up to date in the background, while the run goes on."""

import asyncio
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from robotgrid.evaluation.bandit_judge import reason_for_doubt
from robotgrid.mdp.world import World
from robotgrid.settings import Settings
from robotgrid.training.agent_errors import AgentError
from robotgrid.training.run import Run
from robotgrid.ui.background_work import cancellable, in_background

if TYPE_CHECKING:
    from robotgrid.evaluation.judge import Judge
    from robotgrid.evaluation.verdict import Verdict

# After a verdict, the judge rests for this many times as long as it took, so that learning goes on.
REST_FACTOR = 10
SHORTEST_REST = 0.1  # seconds
LONGEST_REST = 2.0


def make_judge(world: World, settings: Settings, cancel: threading.Event | None = None) -> "Judge":
    """Solve the world. Call this in the background: even importing SciPy outlasts a frame."""
    from robotgrid.evaluation.judge import Judge

    judge = Judge.of(world, settings, cancel)
    # Each of these is worked out when it is first read. Read them now, rather than while drawing.
    if judge.solution:
        _ = judge.solution.q
        _ = judge.solution.is_wrong
        _ = judge.route_ending
        _ = judge.best
    if settings.aim == "closeness":
        _ = judge.random_value
    return judge


async def solve_in_background(world: World, settings: Settings) -> "Judge":
    return await cancellable(make_judge, world, settings)


class BackgroundJudge:
    """Holds a run's Judge, which has the exact solution, and its latest verdict.

    Either is None until it has been worked out. The user may change γ or the map at any time, even
    while the world is being solved, so each result is checked before it is kept.
    """

    def __init__(self, get_run: Callable[[], Run]) -> None:
        self._get_run = get_run  # a rewind replaces the run, so ask for it each time
        self._judged_problem = self._problem_now()
        self.judge: Judge | None = None
        self.verdict: Verdict | None = None
        self._verdict_wanted = asyncio.Event()
        self._solving = asyncio.Lock()

    def _problem_now(self) -> object:
        """All that can change during a run, and that the solution depends on."""
        run = self._get_run()
        return run.settings.gamma, run.settings.max_steps, run.edits

    @property
    def is_out_of_date(self) -> bool:
        return self._judged_problem != self._problem_now()

    def request_verdict(self) -> None:
        """The run has changed."""
        self._verdict_wanted.set()

    def forget_solution(self) -> None:
        self.judge = None
        self.verdict = None
        self._judged_problem = self._problem_now()

    async def ready(self) -> "Judge":
        """Return the Judge for the run as it is now, solving the world first if need be."""
        async with self._solving:
            while self.judge is None or self.is_out_of_date:
                self.forget_solution()
                problem = self._judged_problem
                run = self._get_run()
                judge = await solve_in_background(run.world, run.settings)
                self.judge = judge if problem == self._judged_problem else None
            return self.judge

    async def fresh(self) -> "Verdict":
        """Return a verdict on the run as it is now."""
        judge = await self.ready()
        run = self._get_run()
        checked_episodes = [snapshot.episode for snapshot in run.snapshots]
        snapshots = [*run.snapshots, run.snapshot()]
        verdict = await in_background(judge.verdict_on, snapshots, reason_for_doubt(run))
        if verdict.optimal_by not in checked_episodes:  # the next check would give a later number
            verdict = replace(verdict, optimal_by=None)
        if judge is self.judge and not self.is_out_of_date:
            self.verdict = verdict
        return verdict

    async def work(self, announce: Callable[[], None]) -> None:
        """Until cancelled, make a new verdict whenever the run has changed, and call `announce`."""
        while True:
            await self.ready()
            self._verdict_wanted.clear()
            began = time.perf_counter()
            try:
                await self.fresh()
            except AgentError:
                return  # the run's next step raises the same error, and that one is shown
            announce()
            rest = REST_FACTOR * (time.perf_counter() - began)
            await asyncio.sleep(min(LONGEST_REST, max(SHORTEST_REST, rest)))
            await self._verdict_wanted.wait()
