"""How many steps are due: at a chosen speed, or at one that picks up by itself."""

import math
from bisect import bisect

from robotgrid.text import abbreviated

SPEEDS = (1, 3, 10, 30, 100, 300, 1000, 10_000, math.inf)  # steps a second
GEAR_CHANGES = (5, 9, 13, 17, 20, 23, 28, 32)  # seconds of running, when left alone


class Pace:
    def __init__(self, gear: int | None = None) -> None:
        self.chosen = gear  # None until a speed key takes over
        self.running_time = 0.0
        self.haste = 1  # how much sooner than usual it picks up
        self.owed = 0.0

    @property
    def gear(self) -> int:
        return bisect(GEAR_CHANGES, self.running_time) if self.chosen is None else self.chosen

    @property
    def speed(self) -> float:
        return SPEEDS[self.gear]

    @property
    def label(self) -> str:
        speed = "max" if self.speed == math.inf else f"{abbreviated(self.speed)}/s"
        return f"auto {speed}" if self.chosen is None else speed

    def shift(self, change: int) -> None:
        self.chosen = min(max(self.gear + change, 0), len(SPEEDS) - 1)
        self.owed = min(self.owed, 1)

    def take(self, seconds: float, most: int) -> int:
        """Let time pass, and return the steps to take now. A backlog is dropped, not chased."""
        self.running_time += seconds * self.haste
        if self.speed == math.inf:
            return most
        self.owed = min(self.owed + seconds * self.speed, 1 + self.speed / 4)
        steps = min(most, int(self.owed))
        self.owed -= steps
        return steps

    @property
    def wait(self) -> float:
        """Seconds until another step is due, but short enough to notice a change of speed."""
        return min(0.05, max(0.001, (1 - self.owed) / self.speed))
