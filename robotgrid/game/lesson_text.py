"""What a lesson tells the player: what earns stars, how a robot is doing, and how it was graded."""

import textwrap
from typing import TYPE_CHECKING

from robotgrid.formatting import (
    short_number,
    star_rating,
    with_count,
)
from robotgrid.game.lesson_robot_mark import GradedRobot
from robotgrid.game.tuning_lesson import SEEDS, Grade, Lesson
from robotgrid.setting_values import format_value
from robotgrid.training.run import Run

if TYPE_CHECKING:
    from robotgrid.evaluation.verdict import Verdict

AIM_WORDS = {
    "optimal": "share of robots that learn the best policy",
    "closeness": "how near the robots come to the best policy",
    "score": "mean score of the greedy policy",
    "training": "mean reward per episode while learning",
}


class LessonText:
    """A *mark* is how well a robot meets the lesson's `aim`. The mean mark decides the stars."""

    def __init__(self, lesson: Lesson) -> None:
        self.lesson = lesson
        self.level = lesson.level
        self.order = lesson.order

    def written_mark(self, mark: float) -> str:
        is_share = self.level.settings.aim in ("optimal", "closeness")
        return f"{100 * mark:.3g}%" if is_share else short_number(mark, 3)

    @property
    def _written_marks_needed(self) -> str:
        return ", ".join(map(self.written_mark, self.lesson.marks_needed.values()))

    @property
    def target(self) -> str:
        """What earns stars, as in "the best policy must get home, avoiding 1,2"."""
        settings = self.level.settings
        if self.order:
            ending = f"end at {settings.must_reach}" if settings.must_reach else "get home"
            if not self.order.exits:
                ending = "never end the episode"
            words = f"the best policy must {ending}"
            if settings.must_avoid:
                words += f", avoiding {settings.must_avoid}"
        else:
            stars = ", ".join(map(str, self.lesson.marks_needed))
            words = f"{AIM_WORDS[settings.aim]}; {self._written_marks_needed} for {stars} stars"
        if settings.most_changes:
            words += f"; change at most {with_count(settings.most_changes, 'setting')}"
        return words

    @property
    def goal(self) -> str:
        """The target as a sentence, with how it is graded."""
        if self.order:
            return f"Graded by the answer key: {self.target}."
        return f"Graded after {self.level.settings.episodes:,} episodes: {self.target}."

    def progress(self, run: Run, verdict: "Verdict") -> str:
        """How one robot stands so far, in the terms that the grade will use."""
        if not run.position.episodes:
            return "it is on its first try"
        if self.order:
            return verdict.headline
        robot = GradedRobot(run, verdict)
        if robot.is_guessing:
            return f"it has to guess at {run.world.states[robot.guessing_state]}"
        aim = self.level.settings.aim
        has_mark_to_show = aim == "training" or (aim != "optimal" and verdict.gets_home)
        if not has_mark_to_show:
            return verdict.headline
        mark = self.written_mark(robot.mark)
        words_by_aim = {
            "closeness": f"comes to {mark} of the best",
            "score": f"scores {mark}",
            "training": f"has earned {mark} an episode",
        }
        return f"it {words_by_aim[aim]}; stars need {self._written_marks_needed}"

    def outcome(self, grade: Grade) -> str:
        """One sentence on how the robots did."""
        if self.order:
            return grade.trouble
        if self.level.settings.aim == "optimal":
            did_what = "took the best way home" if self.level.grid else "learned the best policy"
            return f"{sum(grade.marks):.0f} of {len(SEEDS)} robots {did_what}."
        words = f"{len(SEEDS)} robots averaged {self.written_mark(grade.mark)}"
        if grade.home < len(SEEDS):
            words += f", and {len(SEEDS) - grade.home} of them found no sure way home"
        return f"{words}."

    def report(self, grade: Grade) -> str:
        """The whole lesson and its grade, for the command line."""
        settings = self.level.settings
        given = ", ".join(
            f"{name} (given: {format_value(settings[name])})" for name in self.lesson.may_change
        )
        paragraphs = [
            settings.title,
            settings.briefing,
            f"You may change {given}. {self.goal}",
            f"{star_rating(grade.stars)}  {self.outcome(grade)}",
        ]
        if not self.order:  # with an order, the outcome has already told the trouble
            paragraphs.append(grade.trouble)
        if grade.stars:
            paragraphs.append(settings.debrief)
        elif settings.hint:
            paragraphs.append(f"Hint: {settings.hint}")
        return "\n\n".join(textwrap.fill(text, width=80) for text in paragraphs if text)
