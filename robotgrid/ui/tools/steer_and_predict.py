"""Joining in the learning: make the robot's moves, or predict its updates."""

from robotgrid.render.scene import Scene
from robotgrid.ui.key_bindings import DIGITS, PASS, Key, arrows, digits
from robotgrid.ui.tools.base import Tool
from robotgrid.ui.widgets.screen_bars import VerdictText


class SteerAndPredictTool(Tool):
    def own_keys(self) -> list[Key]:
        return [
            Key("o", self._toggle_coaching, "Coach", "Your moves update the robot's Q-table"),
            Key("p", self._predict, "Predict", "Work out the next update before it happens"),
            Key("space", self._stop_coaching),
            *arrows(self._steer, letters=True),
            *digits(self._choose),
        ]

    def close(self) -> bool:
        was_coaching = self.session.coaching
        self.session.coaching = False
        return was_coaching

    def story(self, scene: Scene) -> VerdictText | None:
        if not self.session.coaching:
            return None
        if scene.level.grid:
            how = "Arrows or WASD move it"
        else:
            names = scene.level.world.actions
            numbered = zip(DIGITS, self._choices(), strict=False)
            how = ", ".join(f"{digit} {names[action]}" for digit, action in numbered)
        advice = "g shows what it learned; space lets it go alone."
        return VerdictText("coach", None, f"{how}.", advice)

    def _toggle_coaching(self) -> None:
        self.session.require_algorithm("Coaching")
        self.session.coaching = not self.session.coaching
        self.session.selected = None
        self.playback.pause()

    def _stop_coaching(self) -> object:
        self.close()
        return PASS  # so that the same press of space also starts the run

    def _steer(self, direction: int) -> object:
        return self._choose(direction) if self.session.level.grid else PASS

    def _choose(self, index: int) -> object:
        """While coaching, make the robot take this one of the actions that are open to it."""
        if not self.session.coaching:
            return PASS
        choices = self._choices()
        if index >= len(choices):
            return PASS
        self.session.timeline("Coaching").change(choices[index])
        self.playback.step()
        return None

    def _choices(self) -> list[int]:
        run = self.session.run
        return run.world.choices(run.position.state)

    def _predict(self) -> None:
        from robotgrid.ui.dialogs.predict_update import PredictScreen

        self.session.require_algorithm("Predicting")
        self.playback.pause()
        self.app_context.ask(PredictScreen(self.session, self.playback))
