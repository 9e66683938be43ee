"""The lines under the board, which say how the run is going when no other tool has words there."""

from robotgrid.game.run_commentary import describe_run
from robotgrid.render.scene import Scene
from robotgrid.ui.tools.base import Tool
from robotgrid.ui.widgets.screen_bars import VerdictText

INVITATION = "Your turn: press m to play this level, or k to begin the game."


class CommentaryTool(Tool):
    def story(self, scene: Scene) -> VerdictText:
        """What is happening, marked with whether the robot has learned the level."""
        run = self.session.run
        if run.settings.policy == "random":
            words = "It moves at random, and learns what that is worth."
            return VerdictText("predicting", None, words)
        if not run.world.has_choices:
            words = "It has no choices, and learns what each state is worth."
            return VerdictText("predicting", None, words)

        verdict = self.session.background_judge.verdict
        is_showing_each_step = scene.seconds and not self.session.demo
        last_step = next(iter(run.recent(1)), None) if is_showing_each_step else None
        words = describe_run(run, verdict, last_step)
        is_trained = run.position.episodes >= run.settings.episodes
        if verdict and verdict.is_cut_off:
            return VerdictText("no way home", False, words)
        if verdict and verdict.is_learned and run.position.steps:
            invitation = INVITATION if is_trained and not self.playback.playing else ""
            return VerdictText("learned", True, words, invitation, is_invitation=True)
        if verdict and is_trained:
            details = " · ".join([*verdict.details, "x asks why"])
            words = f"By its table alone (the greedy policy): {verdict.headline}"
            return VerdictText("not learned", False if verdict.fails else None, words, details)
        return VerdictText("learning", None, words)
