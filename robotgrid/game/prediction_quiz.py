"""A quiz: the player predicts the next update, and a wrong answer's likely mistake is named.

The right answer is `old + α × (target - old)` (Sutton and Barto, section 6.5). Each common mistake
in that sum gives some other number, so the mistake is found by looking for the nearest of those.
"""

from dataclasses import dataclass

from robotgrid.training.greedy_policy import row_best
from robotgrid.training.step_record import StepRecord
from robotgrid.training.trainer import Trainer

RIGHT = "right"
WRONG = "wrong"
EXPLANATIONS = {
    RIGHT: "Right.",
    "forgot-gamma": "You forgot γ: the next state's value is discounted before it is added.",
    "forgot-alpha": "You forgot α: that is the target, and a value moves only part of the way.",
    "bootstrapped": "You bootstrapped from a terminal state: after the end, nothing more comes.",
    "forgot-future": "You left out the next state's value: the target is more than the reward.",
    "td-error": "That is the TD error. Scale it by α, and add it to the old value.",
    "kept-old": "You did not subtract the old value: α scales the error, not the target.",
    "lost-old": "That is the change. Add it to the old value.",
    WRONG: "Not quite.",
}

# How far off an answer may be.
ANSWER_ROUNDING = 0.005  # a share of the answer, which may be rounded to three digits
INPUT_ROUNDING = 0.001  # a share of the numbers that it is worked from, which show four digits
FLOAT_ROUNDING = 1e-12


@dataclass(frozen=True)
class PredictionQuestion:
    step: StepRecord
    gamma: float
    next_values: list[float]  # the next state's row, with minus infinity where not allowed
    tempting_values: list[float]  # those that one might wrongly bootstrap from at an episode's end

    @classmethod
    def about_next_step(cls, run: Trainer) -> "PredictionQuestion":
        """Look ahead on a copy. The real run will take the very same step."""
        copy = run.copy()
        copy.advance(1, trace=1)
        step = copy.recent(1)[0]
        start_value, own_value = row_best(run.q[[run.world.starts[0], step.move.state]]).tolist()
        return cls(
            step=step,
            gamma=run.settings.gamma,
            next_values=run.q[step.move.next_state].tolist(),
            tempting_values=[run.settings.initial_q, start_value, own_value],
        )

    @property
    def is_one_step(self) -> bool:
        """Is it Q-learning's update: of this move, towards its reward and the best next value?"""
        move = self.step.move
        update = self.step.update
        if update is None or (update.state, update.action) != (move.state, move.action):
            return False
        future = 0 if move.ended else self.gamma * max(self.next_values)
        return update.target == move.reward + future

    def mark(self, answer: float) -> str:
        """Return RIGHT, the name of the mistake that gives this answer, or WRONG."""
        update = self.step.update
        assert update

        def distance(candidate: tuple[str, float]) -> float:
            _, value = candidate
            return round(abs(value - answer), 12)  # so that rounding errors break no tie

        # The first of the nearest wins, so a mistake that changes nothing here counts as right.
        name, value = min(self._likely_answers(), key=distance)
        largest_input = max(abs(update.old), update.alpha * abs(update.target or 0.0))
        allowance = ANSWER_ROUNDING * abs(value) + INPUT_ROUNDING * largest_input + FLOAT_ROUNDING
        return name if abs(value - answer) <= allowance else WRONG

    def _likely_answers(self) -> list[tuple[str, float]]:
        """The right answer, and then the one that each mistake would give."""
        update = self.step.update
        assert update
        reward = self.step.move.reward
        target = update.target or 0.0
        undiscounted_future = (target - reward) / (self.gamma or 1)

        def moved_towards(target: float) -> float:
            return update.old + update.alpha * (target - update.old)

        answers = [
            (RIGHT, update.new),
            ("forgot-gamma", moved_towards(reward + undiscounted_future)),
            ("forgot-alpha", target),
            ("forgot-future", moved_towards(reward)),
            ("td-error", update.td_error),
            ("kept-old", update.old + update.alpha * target),
            ("lost-old", update.alpha * update.td_error),
        ]
        if self.step.move.ended:
            for value in self.tempting_values:
                answers.append(("bootstrapped", moved_towards(reward + self.gamma * value)))
        return answers
