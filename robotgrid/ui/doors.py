"""Every screen beyond the first, declared once.

Each names a module of `screens`, imported when it is opened, whose `enter(desk)` makes the screen.
"""

from typing import NamedTuple


class Door(NamedTuple):
    keys: str
    title: str
    tip: str
    is_slow: bool = False  # it brings SciPy, so it is loaded in the background
    follows_level: bool = False  # choosing another level from it leads back to it


DOORS = {
    "play": Door("m", "Play", "Play this level yourself; the run waits", follows_level=True),
    "campaign": Door("k", "The game", "Teach a robot, pay it to do jobs, and tune it"),
    "levels": Door("l", "Levels", "Browse, search and edit levels"),
    "race": Door("R", "Race", "Two settings learning side by side", follows_level=True),
    "compare": Door("c", "Compare", "Settings against each other, over many seeds", is_slow=True),
    "sweeps": Door("i", "Sweeps", "Value and policy iteration, which have the map", is_slow=True),
    "deep": Door("N", "Neural network", "Where the table breaks and a network takes over"),
    "editor": Door("E,ctrl+e", "Edit the level", "Its text, beside a map to paint on"),
    **dict.fromkeys(("teach", "job", "lesson", "ending"), Door("", "", "")),  # off the campaign
}
