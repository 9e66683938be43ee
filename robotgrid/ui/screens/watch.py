"""The home screen: a run with every tool, and the way to all else."""

from robotgrid.ui.desk import Desk
from robotgrid.ui.doors import DOORS
from robotgrid.ui.screens.run import RunScreen
from robotgrid.ui.tools.builder import Builder
from robotgrid.ui.tools.coach import Coach
from robotgrid.ui.tools.doctor import Doctor
from robotgrid.ui.tools.files import Files
from robotgrid.ui.tools.inspector import Inspector
from robotgrid.ui.tools.narrator import Narrator
from robotgrid.ui.tools.time_travel import TimeTravel
from robotgrid.ui.tools.tuner import Tuner
from robotgrid.ui.tools.why import Why


def watch_screen(desk: Desk) -> RunScreen:
    tools = Doctor, Builder, Why, Tuner, Coach, Inspector, TimeTravel, Files, Narrator
    buttons = {"m": "Play", "k": "Game", "l": "Levels"}
    return RunScreen(desk, desk.home, tools, buttons, [name for name in DOORS if DOORS[name].keys])
