"""The result of `train` on an environment that has no answer key."""

from typing import Any

from robotgrid.api.training import Training


class Tried(Training):
    """Its verdict is from trial runs, so nothing is called optimal."""

    @property
    def route(self) -> None:
        return None

    optimal = greedy_value = optimal_value = route

    @property
    def arrival(self) -> float | None:
        return self.trials and self.trials.arrival

    @property
    def expected_score(self) -> float | None:
        return self.trials and self.trials.mean

    @property
    def words(self) -> str:
        figures = self.trials or "does not end a trial episode"
        return f"{figures}. This verdict is from trial runs, as {self.run.world.doubt}"

    def judgment(self) -> dict[str, Any]:
        unknown = dict.fromkeys(("learned", "optimal_by", "closeness", "diagnosis"))
        return unknown | {"verdict": self.words}

    def report(self) -> list[str]:
        return [f"Greedy policy: {self.words}."]
