"""What one training loop of a student's program learned, judged against its world's solution."""

import json
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from robotgrid.errors import InputError
from robotgrid.formatting import short_number, times_in_100, with_count
from robotgrid.levels.level import Level
from robotgrid.students.marking.findings import (
    TrainingSummary,
)
from robotgrid.students.marking.futures import METHOD_TITLES

if TYPE_CHECKING:
    from robotgrid.evaluation.verdict import Verdict

LATEST_EPISODES = 100


@cache
def level_of_recipe(recipe: str) -> Level:
    """The level of a world that a program made. `recipe` is its GymRecipe, as JSON."""
    import gymnasium

    from robotgrid.levels.gym_import.env_to_level import env_level

    id, keywords, time_limit = json.loads(recipe)
    env = gymnasium.make(id, max_episode_steps=time_limit or -1, **keywords)  # -1 means no limit
    return env_level(env, f"gym:{id}")


class MarkedTraining:
    """One training loop of a program, with the judge's verdict if its world has an answer key."""

    def __init__(self, summary: TrainingSummary) -> None:
        self.summary = summary

    @cached_property
    def level(self) -> Level | None:
        try:
            return level_of_recipe(json.dumps(self.summary.recipe)) if self.summary.recipe else None
        except InputError:
            return None

    @cached_property
    def verdict(self) -> "Verdict | None":
        if self.level is None or not np.isfinite(self.summary.q or np.nan).all():
            return None
        from robotgrid.evaluation.external_q_table import verdict_on

        return verdict_on(self.summary.q, self.level)

    def __str__(self) -> str:
        return f"{self.what_it_is()} {self._what_it_learned()}".strip()

    def what_it_is(self) -> str:
        summary = self.summary
        if summary.method is None or summary.alpha is None or summary.gamma is None:
            return f"It trains on {summary.world}." if summary.world else ""
        words = METHOD_TITLES[summary.method]
        if summary.has_traces_or_planning:
            words += " with traces or planning"
        if summary.world:
            words += f" on {summary.world}"
        alpha = ("α from " if summary.alpha_falls else "α ") + short_number(summary.alpha, 3)
        if summary.method == "monte-carlo" and summary.alpha_falls:
            alpha = "by the mean of its returns"
        return f"{words}, {alpha}, γ {short_number(summary.gamma)}."

    def _what_it_learned(self) -> str:
        summary = self.summary
        verdict = self.verdict
        subject = "Its"
        if summary.was_cut:
            subject = f"After the {with_count(summary.episodes, 'episode')} that we watched, its"
        if verdict and verdict.arrival is not None and verdict.best.arrival is not None:
            count = times_in_100(verdict.arrival)
            words = f"{subject} policy gets home {count} time{'' if count == '1' else 's'} in 100"
            words += f"; the best, {times_in_100(verdict.best.arrival)}."
            own_score = verdict.expected_score
            best_score = verdict.best.expected_score
            says_more = best_score is not None and abs(best_score - verdict.best.arrival) > 1e-6
            if says_more and own_score is not None and best_score is not None:
                words += (
                    f" It scores {short_number(own_score, 3)}; the best, "
                    f"{short_number(best_score, 3)}."
                )
            return words
        if (
            verdict
            and verdict.expected_score is not None
            and verdict.best.expected_score is not None
        ):
            own = short_number(verdict.expected_score, 3)
            return (
                f"{subject} policy scores {own}; the best, "
                f"{short_number(verdict.best.expected_score, 3)}."
            )
        latest = summary.scores[:-1][-LATEST_EPISODES:]  # the very last may be unfinished
        if not latest:
            return ""
        which = "that we watched " if summary.was_cut else ""
        words = (
            f"The last {with_count(len(latest), 'episode')} {which}scored "
            f"{short_number(float(np.mean(latest)), 3)} on average."
        )
        return words if summary.recipe else f"{words} We have no answer key for this world."

    def to_dict(self) -> dict[str, Any]:
        summary = self.summary
        verdict = self.verdict
        return {
            "world": summary.world or None,
            "rule": {"method": summary.method, "alpha": summary.alpha, "gamma": summary.gamma},
            "episodes": summary.episodes,
            "steps": summary.steps,
            "stopped_early": summary.was_cut,
            "first_rewarded_episode": summary.first_rewarded_episode,
            "entries_tried": summary.entries_tried,
            "arrival": verdict.arrival if verdict else None,
            "best_arrival": verdict.best.arrival if verdict else None,
            "learned": verdict.is_learned if verdict else None,
        }
