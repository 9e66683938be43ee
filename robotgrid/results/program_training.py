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
        """Its world as a level of ours. None unless it is a Gymnasium world that we can load."""
        try:
            return level_of_recipe(json.dumps(self.summary.recipe)) if self.summary.recipe else None
        except InputError:
            return None

    @cached_property
    def verdict(self) -> "Verdict | None":
        """None if we lack its level or its table, or if the table is not all finite numbers."""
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
        comparison = _beside_the_best(verdict) if verdict else ""
        if comparison and summary.was_cut:
            episodes = with_count(summary.episodes, "episode")
            return f"After the {episodes} that we watched, its policy {comparison}"
        if comparison:
            return f"Its policy {comparison}"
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


def _beside_the_best(verdict: "Verdict") -> str:
    """Such as "gets home 70 times in 100; the best, 74." Empty if nothing could be measured."""
    best = verdict.best
    scores = ""
    if verdict.expected_score is not None and best.expected_score is not None:
        own_score = short_number(verdict.expected_score, 3)
        scores = f"scores {own_score}; the best, {short_number(best.expected_score, 3)}."
    if verdict.arrival is None or best.arrival is None:
        return scores

    count = times_in_100(verdict.arrival)
    times = "time" if count == "1" else "times"
    arrivals = f"gets home {count} {times} in 100; the best, {times_in_100(best.arrival)}."
    # Where only the goal pays, and pays 1, the score is just the chance of getting home again.
    score_says_more = abs((best.expected_score or 0) - best.arrival) > 1e-6
    return f"{arrivals} It {scores}" if scores and score_says_more else arrivals
