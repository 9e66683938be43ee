"""What a diagnosis says, and how its remedy is carried out."""

from dataclasses import dataclass, field
from typing import Any

from robotgrid.learning.run import Run
from robotgrid.settings import LIVE_KEYS, written
from robotgrid.worlds.episode import Move
from robotgrid.worlds.level import Level
from robotgrid.worlds.world import Event


@dataclass(frozen=True)
class Remedy:
    changes: dict[str, Any]
    episodes: int  # to train for afterwards

    @property
    def restarts(self) -> bool:
        return not self.changes.keys() <= LIVE_KEYS

    def __str__(self) -> str:
        changes = ", ".join(f"{name} {written(value)}" for name, value in self.changes.items())
        training = (
            f"train {self.episodes:,} {'episodes afresh' if self.restarts else 'more episodes'}"
        )
        return f"set {changes}; {training}" if changes else training


@dataclass(frozen=True)
class Diagnosis:
    code: str
    message: str
    remedy: Remedy | None = None
    cycle: list[Move] = field(default_factory=list)  # a loop worth drawing


def level_as_tuned(run: Run) -> Level:
    """The run's level, with the learning settings that it has now."""
    now, before = run.settings.group("learning"), run.level.settings.group("learning")
    changes = {name: value for name, value in now.items() if value != before[name]}
    if "alpha" in changes:
        changes["alpha-decay"] = now["alpha-decay"]
    return run.level.changed(changes)


def optimism(run: Run) -> dict[str, Any]:
    """Settings under which whatever is untried looks as good as the best reward there is."""
    world = run.world
    prizes = world.reward[world.event == Event.GOAL] if world.has_goal else world.reward
    hope = max(0.0, float(prizes.max()))
    if not world.has_goal and run.settings.gamma < 1:
        hope = round(min(hope / (1 - run.settings.gamma), 1e12), 2)
    return {"initial-q": hope}


def fresh_start(run: Run, changes: dict[str, Any]) -> Remedy:
    """A remedy that starts again, with optimism and a learning rate that can wear it off."""
    extra = optimism(run)
    if run.settings.alpha < 0.5 and not (run.world.is_random or run.settings.alpha_decay):
        extra["alpha"] = 0.5
    extra = {name: value for name, value in extra.items() if value != run.settings[name]}
    return Remedy(changes | extra, max(1000, run.settings.episodes, 10 * run.level.places))
