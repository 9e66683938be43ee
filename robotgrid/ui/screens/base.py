"""What every full screen has in common."""

import weakref
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, cast

from textual.css.query import NoMatches
from textual.screen import Screen
from textual.worker import Worker

from robotgrid.errors import REFUSALS, InputError, explained
from robotgrid.worlds.level import Level

if TYPE_CHECKING:
    from robotgrid.ui.app import RobotGridApp


class BaseScreen(Screen[None]):
    AUTO_FOCUS = ""
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (34, "-tall")]

    @property
    def robotgrid(self) -> "RobotGridApp":
        return cast("RobotGridApp", self.app)

    def start(
        self, work: Coroutine[Any, Any, object], group: str, then: Callable[[], None] = lambda: None
    ) -> Worker[None]:
        """Run a task and `then`, unless this screen closes or another of its group replaces it."""

        async def guarded() -> None:
            try:
                await work
            except REFUSALS as error:
                self.complain(explained(error))
            except NoMatches:
                if self in self.app.screen_stack and self.app.is_running:
                    raise
                return  # a closing screen loses its widgets before its tasks are cancelled
            then()

        # A task that is cancelled before it begins would otherwise leave `work` never awaited.
        weakref.finalize(guarded, work.close)
        return self.run_worker(guarded, group=group, exclusive=True)

    def complain(self, error: InputError) -> None:
        self.notify(str(error), severity="warning", timeout=8, markup=False)

    def level_reloaded(self, level: Level) -> None:
        """This level's file was edited. A screen that shows it takes up the new one."""

    def action_leave(self) -> None:
        if self.is_active:
            self.app.pop_screen()
