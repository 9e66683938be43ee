"""Every screen but the watch screen, each declared once.

A screen's name is that of a module in `screens`. The module is imported only when the screen is
opened, and its `enter(app_context, ...)` makes the screen.
"""

from typing import NamedTuple


class ScreenEntry(NamedTuple):
    keys: str = ""  # that open it from the watch screen
    title: str = ""
    tip: str = ""
    is_slow: bool = False  # it imports SciPy, so it is loaded in the background
    follows_level: bool = False  # choosing another level from it leads back to it
    starts_runs: bool = False  # it trains on the main run's map, which must have a way home


SCREEN_REGISTRY = {
    "play": ScreenEntry("m", "Play", "Play this level yourself; the run waits", follows_level=True),
    "campaign": ScreenEntry("k", "The game", "Teach a robot, pay it to do jobs, and tune it"),
    "levels": ScreenEntry("l", "Levels", "Browse, search and edit levels"),
    "race": ScreenEntry(
        "R", "Race", "Two settings learning side by side", follows_level=True, starts_runs=True
    ),
    "compare": ScreenEntry(
        "c",
        "Compare",
        "Settings against each other, over many seeds",
        is_slow=True,
        starts_runs=True,
    ),
    "sweeps": ScreenEntry(
        "i",
        "Sweeps",
        "Value and policy iteration, which have the map",
        is_slow=True,
        starts_runs=True,
    ),
    "table_vs_network": ScreenEntry(
        "N", "Neural network", "Where the table breaks and a network takes over"
    ),
    "editor": ScreenEntry("E,ctrl+e", "Edit the level", "Its text, beside a map to paint on"),
    # These have no keys, as they are opened from the campaign's map.
    "teach": ScreenEntry(),
    "job": ScreenEntry(),
    "contract": ScreenEntry(),
    "loophole": ScreenEntry(),
    "gallery": ScreenEntry(),
    "lesson": ScreenEntry(),
    "ending": ScreenEntry(),
}
