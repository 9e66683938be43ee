"""The first screen: the main run with every tool, and a key to each of the other screens."""

from collections.abc import Callable

from robotgrid.formatting import with_count
from robotgrid.ui.app_context import AppContext
from robotgrid.ui.dialogs.prompts_and_menus import Menu
from robotgrid.ui.screen_registry import SCREEN_REGISTRY
from robotgrid.ui.screens.run_base import RunScreen
from robotgrid.ui.tools.change_settings import SettingsTool
from robotgrid.ui.tools.commentary import CommentaryTool
from robotgrid.ui.tools.diagnose import DiagnoseTool
from robotgrid.ui.tools.edit_map import EditMapTool
from robotgrid.ui.tools.inspect_run import InspectValuesTool
from robotgrid.ui.tools.q_value_history import EntryHistoryTool
from robotgrid.ui.tools.rewind_and_skip import SeekTool
from robotgrid.ui.tools.save_and_open import SaveAndOpenTool
from robotgrid.ui.tools.steer_and_predict import SteerAndPredictTool


class WatchScreen(RunScreen):
    def confirm(self, leave: Callable[[], object]) -> None:
        """Before quitting, offer another place for any run that autosave cannot write."""
        autosaver = self.app_context.autosaver

        def save_here() -> None:
            autosaver.save_waiting_here()
            leave()

        problem = autosaver.autosave_now()
        if not problem:
            leave()
            return
        runs = with_count(autosaver.waiting_count, "run")
        choices: dict[str, Callable[[], object]] = {
            f"Save {runs} in the current folder, and quit": save_here,
            "Go back": lambda: None,
            "Quit without saving": leave,
        }
        self.app_context.ask(Menu("Autosave failed", choices))


def watch_screen(app_context: AppContext) -> RunScreen:
    """The tools' order is that of the tools menu, and that in which they are offered a key."""
    tools = (
        DiagnoseTool,
        EditMapTool,
        EntryHistoryTool,
        SettingsTool,
        SteerAndPredictTool,
        InspectValuesTool,
        SeekTool,
        SaveAndOpenTool,
        CommentaryTool,
    )
    buttons = {"m": "Play", "k": "Game", "l": "Levels"}
    linked_screens = [name for name, entry in SCREEN_REGISTRY.items() if entry.keys]
    return WatchScreen(app_context, app_context.home, tools, buttons, linked_screens)
