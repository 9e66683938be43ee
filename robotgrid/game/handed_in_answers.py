"""A player's answer to a level, as a small file to hand in.

The file holds only what the player chose, and which level that was for. It holds no result and no
rules, so whoever grades it works out both from their own copy of the level.
"""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from robotgrid.atomic_files import content_of, unused_name, write_atomically
from robotgrid.errors import InputError
from robotgrid.game.campaign import Stage
from robotgrid.game.contracts.contract import Contract
from robotgrid.game.contracts.loophole_puzzle import Loophole
from robotgrid.game.contracts.price_judging import judge
from robotgrid.game.contracts.price_survey import PriceSurvey
from robotgrid.game.jobs.job import Job
from robotgrid.game.jobs.par_search import find_par
from robotgrid.game.jobs.placement_result import PlacementResult
from robotgrid.game.lesson_text import LessonText
from robotgrid.game.stars_and_hints import stars_for_a_win
from robotgrid.game.tuning_lesson import Lesson
from robotgrid.levels.level import Level
from robotgrid.setting_values import format_value
from robotgrid.settings import check_settings
from robotgrid.students.submissions.file_listing import ANSWER_SUFFIX

FORMAT = 1
LARGEST_FILE = 20_000  # bytes
MOST_GRADING_SECONDS = 60  # of CPU time; a lesson may let its player ask for any amount of training


class Answer(NamedTuple):
    level: str  # its name, for messages
    fingerprint: str
    choices: tuple[str, ...]  # such as "puddle@2,1", "clean=10" or "alpha=0.5"

    @classmethod
    def to(cls, level: Level, choices: Sequence[str]) -> "Answer":
        return cls(level.name, Stage.of(level).fingerprint, tuple(choices))

    @classmethod
    def read(cls, path: Path) -> "Answer":
        """Raises InputError, with the reason, if the file is no answer."""
        try:
            if path.stat().st_size > LARGEST_FILE:
                raise ValueError("it is too large")
            fields = json.loads(path.read_bytes())
            is_from_later_version = fields["robotgrid-answer"] > FORMAT
            if not is_from_later_version:
                return cls._checked(fields["level"], fields["fingerprint"], fields["answer"])
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            raise InputError("it is not an answer file. Save it again from the game") from None
        raise InputError("it was saved by a later robotgrid. Upgrade this one to read it")

    @classmethod
    def _checked(cls, level: Any, fingerprint: Any, choices: Any) -> "Answer":
        texts = [level, fingerprint, *choices]
        if not isinstance(choices, list) or not all(isinstance(text, str) for text in texts):
            raise TypeError("an answer is made of text")
        return cls(level, fingerprint, tuple(choices))

    def save(self, folder: Path) -> Path:
        """Write it under its level's name. No other file is replaced, and no copy is made twice."""
        fields = {
            "robotgrid-answer": FORMAT,
            "level": self.level,
            "fingerprint": self.fingerprint,
            "answer": self.choices,
        }
        content = f"{json.dumps(fields, indent=2)}\n".encode()
        stem = "".join(one if one.isalnum() else "-" for one in self.level)[:60] or "level"
        for path in sorted(folder.glob(f"{stem}*{ANSWER_SUFFIX}")):
            has_same_size = path.is_file() and path.stat().st_size == len(content)
            if has_same_size and content_of(path) == content:
                return path
        path = unused_name(str(folder / stem), ANSWER_SUFFIX)
        write_atomically(path, content)
        return path


class TooSlowError(Exception):
    """Grading was given up, which says nothing of whether the answer wins."""


def written_changes(changes: Mapping[str, Any]) -> list[str]:
    """A lesson's choices, as an answer holds them."""
    return [f"{name}={format_value(value)}" for name, value in changes.items()]


def grade_answer(stage: Stage, choices: Sequence[str]) -> tuple[int, str]:
    """The stars, and a sentence on what happened. Raises InputError if the rules forbid it."""
    graders = {
        "contract": _grade_prices,
        "loophole": _grade_planting,
        "job": _grade_placement,
        "tune": _grade_changes,
    }
    if stage.kind not in graders:
        raise InputError("this level is taught by hand, and takes no answer")
    return graders[stage.kind](stage.level, choices)


def _grade_prices(level: Level, choices: Sequence[str]) -> tuple[int, str]:
    contract = Contract.of(level)
    prices = contract.read_prices(choices)
    misbehaviour = judge(contract, prices).misbehaviour
    if misbehaviour:
        return 0, f"{misbehaviour.name}. {misbehaviour.deed}"
    return PriceSurvey.of(contract).stars(prices), "The robot obeys in every room."


def _grade_planting(level: Level, choices: Sequence[str]) -> tuple[int, str]:
    if len(choices) != 1:
        raise InputError("a loophole takes just one tile")
    loophole = Loophole.of(level)
    attempt = loophole.attempt(*loophole.read(choices[0]))
    return attempt.stars, attempt.remark


def _grade_placement(level: Level, choices: Sequence[str]) -> tuple[int, str]:
    job = Job.of(level)
    result = PlacementResult.of(job, job.read(choices))
    _, remark = result.main_result.nickname
    return stars_for_a_placement(job, result), f"{result.headline}. {remark}"


def stars_for_a_placement(
    job: Job, result: PlacementResult, report: Callable[[float], bool] = lambda done: True
) -> int:
    """A placement that works is at par if no placement of fewer pieces does."""
    if result.failure:
        return 0
    with_fewer = find_par(job, report, most_pieces=len(result.placement) - 1)
    return stars_for_a_win(not with_fewer.solutions)


def _grade_changes(level: Level, choices: Sequence[str]) -> tuple[int, str]:
    lesson = Lesson.of(level)
    written = [choice.partition("=") for choice in choices]
    changes = check_settings({name: value for name, _, value in written})
    deadline = time.thread_time() + MOST_GRADING_SECONDS
    for grade in lesson.grading(changes):  # noqa: B007  # the last is the whole grade
        if time.thread_time() > deadline:
            raise TooSlowError
    return grade.stars, LessonText(lesson).outcome(grade)
