"""Points for answer files. Each is graded again here, on our own copy of its level."""

from collections.abc import Sequence
from pathlib import Path

from robotgrid.errors import InputError
from robotgrid.formatting import MOST_STARS, star_rating
from robotgrid.game.campaign import Stage, campaign
from robotgrid.game.handed_in_answers import Answer, TooSlowError, grade_answer
from robotgrid.levels.loading import load_level
from robotgrid.results.gradebook.program_points import Check, outcome_of
from robotgrid.students.marking.findings import FAIL, UNEXAMINED
from robotgrid.students.submissions.file_listing import readable

LONGEST_TITLE = 60
LONGEST_REMARK = 400


class AnswerGrader:
    """`levels` are those that the teacher set, and each is `worth` so many points.

    If none were set, an answer may be to any level that we ship.
    """

    def __init__(self, levels: Sequence[str], worth: float) -> None:
        self.worth = worth
        self.set_stages = [Stage.of(load_level(level)) for level in dict.fromkeys(levels)]
        for stage in self.set_stages:
            if stage.kind == "teach":
                raise InputError(f"{stage.level.name} is taught by hand, so it has no answer file")
        self._graded: dict[tuple[str, tuple[str, ...]], Check] = {}

    def checks_of(self, files: Sequence[Path]) -> tuple[list[Check], list[str]]:
        """A check for each level, by its best answer, and notes on answers to other levels."""
        best: dict[str, Check] = {}
        doubtful = []
        notes = []
        for path in files:
            name = readable(path.name, LONGEST_TITLE)
            try:
                answer = Answer.read(path)
                stage = self._stage_for(answer)
            except InputError as error:
                doubtful.append(self._check(name, name, UNEXAMINED, None, f"{name}: {error}."))
                continue
            if stage is None:
                notes.append(f"{name} answers a level that was not set.")
                continue
            check = self._grade(stage, answer.choices)
            earlier = best.get(stage.fingerprint)
            if earlier is None or _rank(check) > _rank(earlier):
                best[stage.fingerprint] = check
        if not self.set_stages:
            return [*best.values(), *doubtful], notes

        # A file that we could not grade may have been the answer that seems to be missing.
        doubts = " ".join(check.remark for check in doubtful)
        checks = []
        for stage in self.set_stages:
            level = stage.level
            missing = self._check(level.name, level.title, FAIL, 0, "No answer was handed in.")
            if doubts or not files:
                missing = self._check(level.name, level.title, UNEXAMINED, None, doubts)
            checks.append(best.get(stage.fingerprint, missing))
        return checks, notes

    def _stage_for(self, answer: Answer) -> Stage | None:
        """None if it is for a level of ours that was not set."""
        for stage in self.set_stages:
            if _is_for(answer, stage):
                return stage
        is_named_as_set = any(stage.level.name == answer.level for stage in self.set_stages)
        if not is_named_as_set:
            for stage in campaign():
                if _is_for(answer, stage):
                    return None if self.set_stages else stage
        name = readable(answer.level, LONGEST_TITLE)
        if is_named_as_set or any(stage.level.name == answer.level for stage in campaign()):
            raise InputError(f"it answers a version of {name} with other rules than ours")
        raise InputError(f"it answers {name}, which we do not have. Give its file with --level")

    def _grade(self, stage: Stage, choices: tuple[str, ...]) -> Check:
        """Each distinct answer is graded once, as many students hand in the same one."""
        if (stage.fingerprint, choices) not in self._graded:
            share: float | None
            try:
                stars, remark = grade_answer(stage, choices)
                share = stars / MOST_STARS
                outcome = outcome_of(share)
                remark = f"{star_rating(stars)} {' '.join(choices) or 'No change'}: {remark}"
            except InputError as error:
                outcome = FAIL
                share = 0
                remark = f"The level does not allow this answer: {str(error).rstrip('.')}."
            except TooSlowError:
                outcome = UNEXAMINED
                share = None
                remark = "Its settings take too long to grade."
            check = self._check(stage.level.name, stage.level.title, outcome, share, remark)
            self._graded[stage.fingerprint, choices] = check
        return self._graded[stage.fingerprint, choices]

    def _check(
        self, name: str, title: str, outcome: str, share: float | None, remark: str
    ) -> Check:
        return Check(
            f"answer:{readable(name, LONGEST_TITLE)}",
            readable(title, LONGEST_TITLE),
            outcome,
            share,
            readable(remark, LONGEST_REMARK),
            worth=self.worth,
        )


def _is_for(answer: Answer, stage: Stage) -> bool:
    """`was` lists the fingerprints of a level's earlier versions, whose answers still count."""
    return answer.fingerprint in (stage.fingerprint, *stage.level.settings.was.split())


def _rank(check: Check) -> float:
    return -1 if check.share is None else check.share
