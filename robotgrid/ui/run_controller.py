"""Controlling the run on screen: playing it, replacing it, and what several tools do with it."""

import asyncio
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial

from robotgrid.errors import InputError
from robotgrid.game.robot_opponent import GreedyRun
from robotgrid.mdp.world import MoveKind
from robotgrid.render.scene import Scene
from robotgrid.training.run import FOREVER, Run
from robotgrid.ui.auto_pace import AutoPace
from robotgrid.ui.background_work import let_screen_redraw
from robotgrid.ui.playback import Playback
from robotgrid.ui.replaced_runs import ReplacedRun
from robotgrid.ui.run_session import RunSession

SESSION_BYTES = 1_000_000  # a rough allowance for all but the tables and the curves

# Compiling the training loop is worth its while after a batch this large, or a wait this long.
STEPS_WORTH_COMPILING = 1000
SECONDS_WORTH_COMPILING = 1

# How the greedy run is shown
ROUTE_SECONDS = 8  # for the whole route, if its length is known
SLOWEST_ROUTE_SPEED = 5  # moves a second
USUAL_ROUTE_SPEED = 8  # if its length is not known
ROUTE_GLIDE = 0.17  # seconds to act out a move
ROUTE_FRAME = 0.03  # the fewest seconds between frames
MOST_MOVES_A_FRAME = 200


def _episodes_for_a_batch(episodes_left: int) -> int:
    """Leave the last episode to a batch of its own, in which every step is traced."""
    return max(1, episodes_left - 1)


class RunController:
    """It lasts as long as its screen does, while a reset or another level replaces `session`."""

    def __init__(
        self, session: RunSession, request_compiling: Callable[[Run], None], paused: bool
    ) -> None:
        self.session = session
        self.request_compiling = request_compiling
        self.playback = Playback(self._advance, lambda: self.run.position.steps, paused)
        self.auto_pace = AutoPace(session, self.playback.pace)
        self.before_replacing: Callable[[RunSession], None] = lambda session: None
        # The name of what is shown in place of the curves, such as "diagnosis", or "" for nothing.
        self.message_panel = ""

    @property
    def run(self) -> Run:
        return self.session.run

    def scene(self) -> Scene:
        scene = self.session.scene()
        scene.seconds = ROUTE_GLIDE if self.session.demo else self.playback.glide
        return scene

    def start_judging(self) -> None:
        judging = self.session.background_judge.work(self.playback.changed)
        self.playback.host.start(judging, "judging")

    def solve_again_if_needed(self) -> None:
        """Tuning may change γ, editing changes the map, and rewinding may undo either."""
        if self.session.background_judge.is_out_of_date:
            self.session.background_judge.forget_solution()
            self.start_judging()

    def load(self, session: RunSession) -> None:
        """Put another run on screen. If this one has begun, undo can bring it back."""
        if self.run.position.steps:
            self.playback.replace(self.set_aside())
        self.show(session)

    def set_aside(self) -> ReplacedRun:
        """What the undo list needs: a way to bring this run back, and the memory that it takes."""
        size = SESSION_BYTES
        with suppress(InputError):  # an agent that cannot be copied has no checkpoints
            for checkpoint in self.session.past().checkpoints:
                size += checkpoint.trainer.size + checkpoint.trainer.history.sums.nbytes
            size += self.run.size
        return ReplacedRun(partial(self.show, self.session), self.run.position.steps, size)

    def show(self, session: RunSession) -> None:
        """Put another run on screen, and leave the undo list alone."""
        playback = self.playback
        self.before_replacing(self.session)
        self.session = session
        self.auto_pace = AutoPace(session, playback.pace)
        self.message_panel = ""
        playback.stride.steps = 1
        playback.pace.restart()
        self.start_judging()
        playback.pause(then_play=playback.playing)

    def reset(self) -> None:
        self.load(self.session.restarted(self.run.tuned_level))

    @property
    def _episodes_left(self) -> int:
        return self.run.settings.episodes - self.run.position.episodes

    def _advance(self, steps: int) -> None:
        """Take steps. Left alone, it trains for the level's episodes and then shows its route."""
        pace = self.playback.pace
        is_left_alone = self.playback.playing and pace.chosen is None and self._episodes_left > 0
        if not is_left_alone:
            self.session.advance(steps)
        elif pace.speed_factor == 1:
            self.auto_pace.advance(steps, _episodes_for_a_batch(self._episodes_left))
        else:
            self.session.advance(steps, _episodes_for_a_batch(self._episodes_left))

        if steps > STEPS_WORTH_COMPILING:
            self.request_compiling(self.run)
        if is_left_alone and self._episodes_left <= 0:
            self.playback.start_activity("", self.show_route())

    async def fast_forward(
        self, episode: int = FOREVER, stop_on: Collection[MoveKind] = ()
    ) -> None:
        """Run at full speed until this many episodes are done, or a move is of a `stop_on` kind."""
        playback = self.playback
        started = time.perf_counter()
        while self.run.position.episodes < episode:
            episodes = _episodes_for_a_batch(episode - self.run.position.episodes)
            with playback.stride.timing(playback.steps_taken) as steps:
                has_stopped = self.session.advance(steps, episodes, stop_on)
            playback.is_stale = True
            if has_stopped:
                return
            if time.perf_counter() - started > SECONDS_WORTH_COMPILING:
                self.request_compiling(self.run)
            await let_screen_redraw()

    async def show_route(self) -> None:
        """Walk one episode by the table alone, with no exploring or learning."""
        run = self.run
        greedy_run = GreedyRun(run.level, run.greedy(), run.seed + run.position.steps)
        self.session.demo = greedy_run
        speed = self._route_speed()
        moves_a_frame = min(MOST_MOVES_A_FRAME, max(1, int(speed * ROUTE_FRAME)))
        while not greedy_run.is_over:
            self.playback.is_stale = True
            await asyncio.sleep(max(1 / speed, ROUTE_FRAME))
            for _ in range(moves_a_frame):
                if not greedy_run.is_over:
                    greedy_run.step()

    def _route_speed(self) -> float:
        """In moves a second. A long route is walked faster."""
        verdict = self.session.background_judge.verdict
        if verdict and verdict.route:
            return max(SLOWEST_ROUTE_SPEED, len(verdict.route.moves) / ROUTE_SECONDS)
        return USUAL_ROUTE_SPEED
