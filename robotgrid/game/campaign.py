"""The campaign: a main path, the side paths that branch from it, and a teacher's own levels.

Each level on a path is a *stage*, and its settings say which kind of task it sets:

    teach: 6           teach it by hand, with a par of 6 moves       teaching_by_hand.py
    tray: puddle       place rewards so that it obeys an order       jobs/job.py
    clauses: clean     price events so that it obeys in every room   contracts/contract.py
    plant: pot         make someone else's contract go wrong         contracts/loophole_puzzle.py
    may-change: alpha  tune its settings until it learns             tuning_lesson.py

A shipped stage names its `chapter`. Its `order` setting is its position in that chapter, and has
nothing to do with the order that a robot must obey.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from robotgrid.errors import InputError
from robotgrid.formatting import digest
from robotgrid.game.contracts.contract import Contract
from robotgrid.game.contracts.loophole_puzzle import Loophole
from robotgrid.game.jobs.job import Job
from robotgrid.game.teaching_by_hand import check_teachable
from robotgrid.game.tuning_lesson import Lesson
from robotgrid.levels.catalogue import CAMPAIGN, opening_of, own_files, shipped
from robotgrid.levels.level import Level
from robotgrid.levels.loading import load_level
from robotgrid.storage.player_progress import PlayerProgress

# The chapters of the main path, in the order of play, each with the side paths that leave it.
MAIN_PATH = {
    "School": ("Night School",),
    "Village": ("Lures", "Penalties"),
    "Manor": ("Farming",),
    "Highlands": ("Impatience", "Ice"),
    "Factory": ("Tune", "Two Robots"),
    "Back Alleys": (),
    "Head Office": ("Fine Tuning",),
}
SIDE_PATHS = [side_path for side_paths in MAIN_PATH.values() for side_path in side_paths]
OWN_CHAPTER = "This folder"
# A file that has none of these words sets no task, and need not be loaded.
TASK_SETTING = r"may[-_ ]change|tray|teach|clauses|plant"


class Stage(NamedTuple):
    level: Level
    kind: str  # teach, job, contract, loophole or tune
    fingerprint: str  # stars are kept under this
    chapter: str

    @classmethod
    def of(cls, level: Level, chapter: str = "") -> "Stage":
        """Raises InputError if the level sets no task, or a faulty one."""
        settings = level.settings
        chapter = chapter or settings.chapter or "Tune"
        if settings.clauses:
            return cls(level, "contract", Contract.of(level).fingerprint, chapter)
        if settings.plant:
            return cls(level, "loophole", Loophole.of(level).fingerprint, chapter)
        if settings.tray:
            return cls(level, "job", Job.of(level).fingerprint, chapter)
        if settings.teach:
            check_teachable(level)
            return cls(level, "teach", digest([level.fingerprint, settings.teach]), chapter)
        return cls(level, "tune", Lesson.of(level).fingerprint, chapter)

    @property
    def is_optional(self) -> bool:
        """Is it off the main path?"""
        return self.chapter not in MAIN_PATH

    def stars(self, progress: PlayerProgress) -> int:
        """The most won on this stage, or on an earlier version of it.

        The level's `was` setting lists the fingerprints of those versions.
        """
        fingerprints = [self.fingerprint, *self.level.settings.was.split()]
        return int(max(progress.best(fingerprint, "stars") or 0 for fingerprint in fingerprints))


def campaign() -> list[Stage]:
    """The stages that come with robotgrid: the main path in order, and then each side path."""
    return list(_shipped_stages())


@cache  # the map is opened again after every win
def _shipped_stages() -> tuple[Stage, ...]:
    paths = [path for folder in CAMPAIGN for path in shipped(folder).values()]
    stages = _by_position([Stage.of(load_level(path)) for path in paths])
    chapters = [*MAIN_PATH, *SIDE_PATHS]
    return tuple(sorted(stages, key=lambda stage: chapters.index(stage.chapter)))


def own_stages(folder: Path) -> list[Stage]:
    """A teacher's own: the level files in a folder that set a task, leaving out faulty ones."""
    stages = []
    for path in own_files(folder):
        with suppress(InputError):
            if re.search(TASK_SETTING, opening_of(path)):
                stages.append(Stage.of(load_level(path), OWN_CHAPTER))
    return _by_position(stages)


def _by_position(stages: list[Stage]) -> list[Stage]:
    return sorted(stages, key=lambda stage: stage.level.settings.order)


def main_path(stages: Sequence[Stage]) -> list[Stage]:
    return [stage for stage in stages if not stage.is_optional]


def stage_after(stage: Stage, stages: Sequence[Stage]) -> Stage | None:
    """The next stage of the same path, or None at its end. A side path is one chapter."""
    if stage.is_optional:
        path = [other for other in stages if other.chapter == stage.chapter]
    else:
        path = main_path(stages)
    following = path[path.index(stage) + 1 :]
    return following[0] if following else None
