"""The result of `train` on an environment that can only be stepped, and so has no solution."""

import warnings
from typing import Any

from robotgrid.levels.gym_import.live_world import LiveWorld
from robotgrid.results.result_base import Section, WrappedText
from robotgrid.results.train_result import Training
from robotgrid.training.run import Run

UNREPEATABLE = (
    "The same seed will not repeat this run, as the environment acts differently after the same "
    "reset(seed=...). Draw its random numbers from self.np_random"
)


class LiveEnvTraining(Training):
    """Its verdict is from trial runs, so nothing is called optimal."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        assert isinstance(run.world, LiveWorld)
        self._world = run.world
        if not self._world.stepper.obeys_seed:
            warnings.warn(UNREPEATABLE, stacklevel=4)  # at the line that called `train`

    # Trial runs can estimate these

    @property
    def arrival(self) -> float | None:
        return self.trials.arrival if self.trials else None

    @property
    def expected_score(self) -> float | None:
        return self.trials.mean if self.trials else None

    # These need the world's arrays, and so are unknown

    @property
    def route(self) -> None:
        return None

    @property
    def optimal(self) -> None:
        return None

    @property
    def greedy_value(self) -> None:
        return None

    @property
    def optimal_value(self) -> None:
        return None

    # JSON and text

    @property
    def _verdict_text(self) -> str:
        scores = str(self.trials) if self.trials else "does not end a trial episode"
        return f"{scores}. This verdict is from trial runs, as {self._world.why_no_table}"

    def _verdict_fields(self) -> dict[str, Any]:
        unknown = dict.fromkeys(("learned", "optimal_by", "closeness", "diagnosis"))
        return unknown | {"verdict": self._verdict_text}

    def _drawing_and_verdict(self) -> tuple[Section, Section]:
        sentences = [f"Greedy policy: {self._verdict_text}."]
        if self._world.time_limit is None:
            cap = self.run.settings.max_steps
            sentences.append(f"It has no known time limit, so max-steps cuts episodes at {cap:,}.")
        if not self._world.stepper.obeys_seed:
            sentences.append(f"{UNREPEATABLE}.")
        no_drawing: Section = []
        return no_drawing, [WrappedText(sentence) for sentence in sentences]
