"""Walking routes that are already known, a move at a time, for the eye."""

import asyncio
from collections.abc import Callable, Sequence

from robotgrid.art.scene import Scene
from robotgrid.worlds.episode import Move
from robotgrid.worlds.kinds import Kind

BEAT = 0.22  # seconds a move
LONGEST = 6  # seconds; a longer route is walked faster


class Performance:
    def __init__(self, routes: Sequence[Sequence[Move]]) -> None:
        self.routes, self.done = [route for route in routes if route], 0
        self.length = max(map(len, routes), default=0)
        self.beat = min(BEAT, LONGEST / max(1, self.length))

    async def play(self, show: Callable[[], None]) -> None:
        while self.done < self.length:
            show()
            await asyncio.sleep(max(self.beat, 0.03))
            self.done = min(self.length, self.done + max(1, round(0.03 / self.beat)))
        show()

    def stage(self, scene: Scene) -> None:
        """The first route is the robot's, and the rest are its companions'."""
        if not self.routes:
            return
        walked = [route[: self.done] for route in self.routes]
        first, *others = (
            moves[-1].next_state if moves else route[0].state
            for moves, route in zip(walked, self.routes, strict=True)
        )
        scene.robot, scene.crowd, scene.moves, scene.route = first, others, walked[0], walked[0]
        if len(walked) == 2:  # a pair can be told apart
            scene.cycle = walked[1]
        scene.beat, scene.seconds = (id(self), len(walked[0])), 0.9 * self.beat
        scene.updated, scene.changes, scene.gone = None, {}, ()
        if grid := scene.level.grid:
            cells = {move.next_state % scene.level.places for moves in walked for move in moves}
            taken = Kind.PARCEL, Kind.FLOWER, *[Kind.LIGHTNING] * (not grid.settings.recharge)
            scene.cleared = {cell for cell in cells if grid.tiles[cell].kind in taken}
