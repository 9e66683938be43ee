"""Acting out one try at a contract, in real time: the robots learn, and then they walk.

The rooms that obey walk together, and then each that fails has the stage to itself. Any
inspection comes last, and goes the same way.
"""

import asyncio
import time
from collections.abc import Callable, Sequence
from enum import Enum

from robotgrid.game.contracts.contract_demo_learner import ContractDemoLearner
from robotgrid.game.contracts.price_judging import RoomResult
from robotgrid.mdp.episode import Move
from robotgrid.render.room_scenes import RoomWalk, learning_view, waiting_view

FRAME_SECONDS = 1 / 30
SECONDS_OF_SLOW_LEARNING = 2  # any more learning is hurried
SHORTEST_PAUSE = 0.001  # lets the screen read a key
SECONDS_BEFORE_WALKING = 0.5
SECONDS_AFTER_WALKING = 0.4
SECONDS_TO_KNOCK = 1.8


class Phase(Enum):
    LEARNING = "learning"
    WALKING = "walking"
    KNOCKING = "inspection"


class TryPlayback:
    """While `play` runs, the attributes say what to show."""

    def __init__(self, results: Sequence[RoomResult]) -> None:
        """There is one result for each room, with any inspection last."""
        self._results = results
        self.views = [waiting_view(one.room) for one in results if not one.room.is_inspection]
        self.phase = Phase.LEARNING
        self.focus: int | None = None  # the room that has the stage to itself
        self.moves: Sequence[Move] = ()  # made so far, if only one room is walking

    async def play(self, show: Callable[[], None]) -> None:
        """Call `show` whenever there is something new to draw. To skip, cancel the task."""
        await self._learn_and_walk(range(len(self.views)), show)
        for index in range(len(self.views), len(self._results)):
            self.views.append(waiting_view(self._results[index].room))
            self._begin(Phase.KNOCKING, index)
            show()
            await asyncio.sleep(SECONDS_TO_KNOCK)
            await self._learn_and_walk([index], show)

    def _begin(self, phase: Phase, *rooms: int) -> None:
        self.phase = phase
        self.focus = rooms[0] if len(rooms) == 1 else None
        self.moves = ()

    async def _learn_and_walk(self, rooms: Sequence[int], show: Callable[[], None]) -> None:
        await self._learn(rooms, show)
        failing = [index for index in rooms if self._results[index].failure]
        obeying = [index for index in rooms if index not in failing]
        if obeying:
            await self._walk(obeying, show)
        for index in failing:
            await self._walk([index], show)

    async def _learn(self, rooms: Sequence[int], show: Callable[[], None]) -> None:
        self._begin(Phase.LEARNING, *rooms)
        learners = {index: ContractDemoLearner(self._results[index]) for index in rooms}
        trainings = [learner.train_in_batches() for learner in learners.values()]
        began = time.perf_counter()
        last_shown = began
        # Each trains for a batch, and yields its steps so far. One that has finished gives 0.
        while max(next(training, 0) for training in trainings):
            now = time.perf_counter()
            is_hurried = now - began > SECONDS_OF_SLOW_LEARNING
            if not is_hurried or now - last_shown > FRAME_SECONDS:
                last_shown = now
                for index, learner in learners.items():
                    self.views[index] = learning_view(self._results[index].room, learner)
                show()
            await asyncio.sleep(SHORTEST_PAUSE if is_hurried else FRAME_SECONDS)
        await asyncio.sleep(SECONDS_BEFORE_WALKING)
        for index in rooms:
            self.views[index] = waiting_view(self._results[index].room)

    async def _walk(self, rooms: Sequence[int], show: Callable[[], None]) -> None:
        """It goes by the clock, so a slow terminal drops frames and keeps the pace."""
        self._begin(Phase.WALKING, *rooms)
        walks = {index: RoomWalk(self._results[index]) for index in rooms}
        end = max(walk.seconds for walk in walks.values())
        began = time.perf_counter()
        seconds = 0.0
        while seconds < end:
            seconds = time.perf_counter() - began
            for index, walk in walks.items():
                self.views[index] = walk.view(seconds)
            if self.focus is not None:
                self.moves = walks[self.focus].finished_moves(seconds)
            show()
            await asyncio.sleep(FRAME_SECONDS)
        await asyncio.sleep(SECONDS_AFTER_WALKING)
