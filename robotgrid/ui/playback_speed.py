"""How many steps are due: at a speed that the user chose, or at one that rises by itself."""

import math
from bisect import bisect

from robotgrid.formatting import abbreviated

SPEEDS = (1, 3, 10, 30, 100, 300, 1000, 10_000, math.inf)  # steps a second; a gear is an index here
GEAR_CHANGES = (4, 7, 10, 13, 18, 26, 32, 36)  # left alone, it speeds up after these many seconds
SLOW_GEAR = 1  # the highest gear in which something worth seeing is shown
EASY_GEAR = 3
LONGEST_BACKLOG = 0.25  # seconds' worth of steps that may be owed; any more are dropped
SHORTEST_WAIT = 0.001  # seconds
LONGEST_WAIT = 0.05  # seconds, so that a change of speed is soon noticed


class Pace:
    """Turns time that has passed into steps to take.

    Steps fall due at the present speed, and a fraction is carried over. At 3 steps a second, half a
    second gives one step, and half a step stays owed.
    """

    def __init__(self, gear: int | None = None) -> None:
        self.chosen = gear  # None until a speed key takes over
        self.speed_factor = 1  # how many times sooner than usual it speeds up
        self.restart()

    def restart(self) -> None:
        self.running_time = 0.0  # seconds
        self.steps_owed = 0.0
        self.rest = 0.0  # seconds still to stand still for
        self.is_slowed = False  # something worth seeing is near

    @property
    def gear(self) -> int:
        if self.chosen is not None:
            return self.chosen
        gear = bisect(GEAR_CHANGES, self.running_time)
        return min(gear, SLOW_GEAR) if self.is_slowed or self.rest else gear

    @property
    def speed(self) -> float:
        return SPEEDS[self.gear]

    @property
    def label(self) -> str:
        speed = "max" if self.speed == math.inf else f"{abbreviated(self.speed)}/s"
        return f"auto {speed}" if self.chosen is None else speed

    def shift(self, change: int) -> None:
        """Go up or down by this many gears. From now on the speed is the user's to choose."""
        top_gear = len(SPEEDS) - 1
        self.chosen = min(max(self.gear + change, 0), top_gear)
        self.steps_owed = min(self.steps_owed, 1)
        self.rest = 0

    def linger(self, seconds: float) -> None:
        """Take no steps for this long, so that there is time to read what has just happened."""
        self.rest = seconds
        self.steps_owed = 0
        self.is_slowed = False

    def drop_to_easy_gear(self) -> None:
        """Turn back the clock by which it speeds up, to when it first reached EASY_GEAR."""
        self.running_time = min(self.running_time, GEAR_CHANGES[EASY_GEAR - 1])

    def take(self, seconds: float, most: int) -> int:
        """Let time pass, and return how many steps to take now, up to `most`."""
        if self.rest:
            self.rest = max(0, self.rest - seconds)
            return 0
        self.running_time += seconds * self.speed_factor
        if self.speed == math.inf:
            return most
        most_owed = 1 + self.speed * LONGEST_BACKLOG
        self.steps_owed = min(self.steps_owed + seconds * self.speed, most_owed)
        steps = min(most, int(self.steps_owed))
        self.steps_owed -= steps
        return steps

    @property
    def wait(self) -> float:
        """Seconds to sleep before asking for steps again."""
        until_next_step = (1 - self.steps_owed) / self.speed
        return min(LONGEST_WAIT, max(SHORTEST_WAIT, until_next_step))
