"""Slowing down for what a newcomer should see: the first crash, the first goal, and success.

This applies only until the user chooses a speed.
"""

from robotgrid.game.run_commentary import CRASHES
from robotgrid.mdp.world import MoveKind
from robotgrid.ui.playback_speed import Pace
from robotgrid.ui.run_session import RunSession

SLOW_STEPS = 4  # shown slowly, before the step that is worth seeing
LINGER = 3.5  # seconds to read about that step
MOST_ENTRIES = 20_000  # a larger table takes too long to copy for a look ahead


class AutoPace:
    def __init__(self, session: RunSession, pace: Pace) -> None:
        self.session = session
        self.pace = pace
        is_under_way = session.run.position.steps > 0  # as a run opened from a file is
        self._has_shown_crash = is_under_way
        self._has_shown_success = is_under_way

    @property
    def _awaited(self) -> tuple[MoveKind, ...]:
        """The kinds of move that are still worth stopping for."""
        run = self.session.run
        if run.position.goals or not run.world.has_goal:
            return ()
        return (MoveKind.GOAL,) if self._has_shown_crash else (MoveKind.GOAL, *CRASHES)

    def advance(self, steps: int, episodes: int) -> None:
        """Take up to this many steps and episodes, but stop at anything that is worth seeing."""
        verdict = self.session.background_judge.verdict
        if verdict and verdict.is_learned and not self._has_shown_success:
            self._has_shown_success = True
            self.pace.linger(LINGER)
            return

        awaited = self._awaited
        steps_away = self._look_ahead(steps + SLOW_STEPS, awaited)
        if steps_away is not None:
            steps = max(1, steps_away - SLOW_STEPS)
            self.pace.is_slowed = True

        has_happened = self.session.advance(steps, episodes, awaited)
        if has_happened:
            self._has_shown_crash = True
            self.pace.linger(LINGER)
            if self.session.run.position.goals:
                self.pace.drop_to_easy_gear()  # so that the goal's value can be seen spreading

    def _look_ahead(self, steps: int, awaited: tuple[MoveKind, ...]) -> int | None:
        """Return in how many steps an awaited move comes, if that is no more than `steps`.

        A copy of the run is sent ahead. It has the same random numbers, so the real run will take
        the very same steps.
        """
        run = self.session.run
        if not awaited or run.algorithm is None or run.q.size > MOST_ENTRIES:
            return None
        ahead = run.copy()
        if not ahead.advance(steps, stop_on=awaited):
            return None
        return ahead.position.steps - run.position.steps
