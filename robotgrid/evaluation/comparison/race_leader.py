"""Two runs side by side: what to plot, and who leads at what."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from robotgrid.formatting import join_words, short_number, times_in_100
from robotgrid.training.episode_history import LENGTH, RETURN
from robotgrid.training.run import Run

if TYPE_CHECKING:
    from robotgrid.evaluation.verdict import Verdict

LEAST_ARRIVAL = 0.1  # unless one of them gets home more often than this, neither is praised for it


class _Lead(NamedTuple):
    side: int  # 0 or 1
    phrase: str  # such as "gets home more (90 in 100 to 40)"


def series_to_plot(runs: Sequence[Run]) -> int:
    """RETURN, or LENGTH where every episode earns the same, so only its length tells runs apart."""
    returns = np.concatenate([run.history.means(RETURN) for run in runs])
    is_flat = returns.size > 1 and np.ptp(returns) <= 1e-9 * abs(returns).max()
    if is_flat and any(run.position.goals for run in runs):
        return LENGTH
    return RETURN


def who_leads(
    names: Sequence[str], runs: Sequence[Run], verdicts: Sequence["Verdict | None"]
) -> str:
    """A sentence on which of two runs has learned the better policy, and which trains better."""
    leads = [_lead_in_policy(*verdicts), _lead_in_training(runs)]
    clauses = []
    for side, name in enumerate(names):
        phrases = [lead.phrase for lead in leads if lead and lead.side == side]
        if phrases:
            clauses.append(f"{name} {join_words(phrases)}")
    if not clauses:
        return "Neither leads yet."
    return f"On this seed, {'; '.join(clauses)}."


def _lead_in_policy(first: "Verdict | None", second: "Verdict | None") -> _Lead | None:
    """Who was optimal sooner; failing that, who is optimal; failing that, who gets home more."""
    if first is None or second is None:
        return None
    if first.is_learned and second.is_learned and first.optimal_by and second.optimal_by:
        side = 1 if second.optimal_by < first.optimal_by else 0
        episodes = [str(first.optimal_by), str(second.optimal_by)]
        return _lead_if_visible(side, "was optimal sooner (episode {} against {})", episodes)
    if first.is_learned != second.is_learned:
        side = 1 if second.is_learned else 0
        return _Lead(side, "alone has learned the best policy")
    if first.arrival is None or second.arrival is None:
        return None
    if max(first.arrival, second.arrival) <= LEAST_ARRIVAL:
        return None
    side = 1 if second.arrival > first.arrival else 0
    arrivals = [times_in_100(first.arrival), times_in_100(second.arrival)]
    return _lead_if_visible(side, "gets home more ({} in 100 against {})", arrivals)


def _lead_in_training(runs: Sequence[Run]) -> _Lead | None:
    """Who did better at what is plotted, over the episodes that both have finished."""
    episodes = min(run.position.episodes for run in runs)
    if episodes == 0:
        return None
    series = series_to_plot(runs)
    first, second = (run.history.mean_until(series, episodes) for run in runs)
    means = [short_number(first, digits=3), short_number(second, digits=3)]
    if series == LENGTH:
        side = 1 if second < first else 0
        return _lead_if_visible(side, "takes fewer steps an episode ({} against {})", means)
    if not _have_comparable_returns(runs):
        return None
    side = 1 if second > first else 0
    return _lead_if_visible(side, "earns more while training ({} against {})", means)


def _have_comparable_returns(runs: Sequence[Run]) -> bool:
    """Do their maps have the same settings, and so the same rewards? Only the slip may differ."""
    first, second = (run.settings.group("grid") | {"slip": 0} for run in runs)
    return first == second


def _lead_if_visible(side: int, template: str, numbers: Sequence[str]) -> _Lead | None:
    """Fill in the leader's number and then the other's. Numbers that read the same are no lead."""
    if numbers[0] == numbers[1]:
        return None
    return _Lead(side, template.format(numbers[side], numbers[1 - side]))
