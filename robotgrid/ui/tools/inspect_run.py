"""Looking inside a run: selecting an entry, the numbers, the answer key and the source."""

from robotgrid.levels.grid import DOWN, LEFT, UP
from robotgrid.render.scene import Scene, View
from robotgrid.ui.key_bindings import Key, arrows
from robotgrid.ui.tools.base import Tool
from robotgrid.ui.widgets.screen_bars import VerdictText

EXPLANATIONS = {
    View.OPTIMAL: "Q*, the values that a perfect learner would end with.",
    View.ERROR: "Brighter cells are further from Q*. ✗ marks a wrong arrow in a visited cell.",
    View.VISITS: "Brighter cells have been tried more often.",
}
BONUS_CAVEAT = "The robot can't see which lightning is left, so some errors remain."


class InspectValuesTool(Tool):
    def own_keys(self) -> list[Key]:
        return [
            Key("number_sign", self._toggle_numbers, "Numbers", "Show each cell's four Q-values"),
            Key("v", self._next_view, "Answer key", "Optimal values, the error, or visit counts"),
            Key("C", self._open_source, "The code", "Read the running algorithm's real source"),
            Key("tab", self._next_action, "Next action", "Arrows select a state; tab, an action"),
            *arrows(self._move_selection, letters=True),
        ]

    def close(self) -> bool:
        session = self.session
        was_open = session.selected is not None or session.view is not View.LEARNED
        session.selected = None
        session.selected_action = None
        session.view = View.LEARNED
        return was_open

    def story(self, scene: Scene) -> VerdictText | None:
        view = self.session.view
        if view is View.LEARNED:
            return None
        needs_caveat = view is not View.VISITS and scene.level.world.has_bonuses
        caveat = BONUS_CAVEAT if needs_caveat else ""
        return VerdictText(view.value, None, EXPLANATIONS[view], caveat)

    def _toggle_numbers(self) -> None:
        self.session.shows_numbers = not self.session.shows_numbers

    def _next_view(self) -> None:
        """Go on to the next View. If the level has no solution, skip those that need one."""
        session = self.session
        views = list(View)
        session.view = views[(views.index(session.view) + 1) % len(views)]
        judge = session.background_judge.judge
        if session.view is View.OPTIMAL and judge and judge.optimal_value is None:
            self.playback.host.show_notice(judge.problem)
            session.view = View.VISITS

    def _open_source(self) -> None:
        from robotgrid.ui.dialogs.source_viewer import SourceScreen

        self.app_context.ask(SourceScreen(self.session.run))

    def _move_selection(self, direction: int) -> None:
        """The first arrow only selects. In a table world, left and right choose the action."""
        session = self.session
        level = session.level
        here = session.here()
        if session.selected is None:
            session.select(here)
        elif level.grid:
            neighbours = level.grid.beside(here, direction)
            session.select(neighbours[0] if neighbours else here)
        elif direction == UP:
            session.select(max(here - 1, 0))
        elif direction == DOWN:
            session.select(min(here + 1, level.places - 1))
        else:
            self._next_action(-1 if direction == LEFT else 1)

    def _next_action(self, change: int = 1) -> None:
        session = self.session
        if session.selected_action is None:
            action = 0
        else:
            action = (session.selected_action + change) % len(session.run.world.actions)
        session.select(session.here(), action)
