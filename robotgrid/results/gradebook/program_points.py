"""Points for a program: what became of each check, and what that earns.

A check that was not made is never simply a zero. If there was nothing for it to look at, it is left
out, and the others share its points. If a fault elsewhere hid it, a person is asked to look.
"""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from robotgrid.results.gradebook.check_weights import Weights
from robotgrid.results.program_mark_report import Mark
from robotgrid.results.program_training import MarkedTraining
from robotgrid.students.marking.findings import CHECK_OF_CODE, FAIL, PASS, UNEXAMINED, Finding

PARTLY = "partly"
HIDDEN = "hidden"  # a fault elsewhere kept the check from being made
LEFT_OUT = "left-out"  # there was nothing for it to look at

TITLES = {
    "update": "The update",
    "ending": "The ending",
    "exploring": "Exploring",
    "loop": "The loop",
    "learned": "What it learned",
}
PASSING_REMARKS = {
    "update": "Its values move as the rule says.",
    "ending": "It learns rightly from the last step of an episode.",
    "exploring": "We found nothing wrong with how it chooses its actions.",
    "loop": "It learns from each step, at that step's own state and action.",
}
UNSEEN_REMARKS = {
    "ending": "We saw no ending that could show whether it is right.",
    "exploring": "We saw too few of its own choices to tell.",
}
LATEST_EPISODES = 50
FAULTS_THAT_HIDE = ("update", "loop")  # the other checks rest on these two


class Check(NamedTuple):
    """One part of a student's work that carries points, and what it earned."""

    name: str
    title: str
    outcome: str  # PASS, PARTLY, FAIL, HIDDEN, LEFT_OUT or UNEXAMINED
    share: float | None  # of its points that it earned, or None if it does not count
    remark: str = ""
    faults: Sequence[Finding] = ()
    worth: float = 0  # its points, with its part of any that were left out

    @property
    def points(self) -> float | None:
        return None if self.share is None else self.share * self.worth


def checks_of(mark: Mark, weights: Weights) -> list[Check]:
    """A check for each weight above 0.

    Those that count are scaled up to share the points of those that were left out, so the worths
    always add up to the weights' total.
    """
    asked = {name: weight for name, weight in weights.of_program.items() if weight}
    checks = [_check(name, mark, weights.hidden) for name in asked]
    counted = sum(asked[check.name] for check in checks if check.share is not None)
    if not counted:
        return [one._replace(outcome=UNEXAMINED, worth=asked[one.name]) for one in checks]
    scale = sum(asked.values()) / counted
    return [
        check._replace(worth=0 if check.share is None else asked[check.name] * scale)
        for check in checks
    ]


def has_worked(mark: Mark) -> bool:
    """Whether it was seen to learn or to plan at all, rightly or not."""
    return bool(mark.trainings or mark.examination.checked) or mark.status == PASS


def _check(name: str, mark: Mark, hidden_share: float) -> Check:
    """What became of one check. `hidden_share` is what it earns if another fault hides it."""
    examination = mark.examination
    faults = [fault for fault in mark.faults if CHECK_OF_CODE[fault.code] == name]

    def result(outcome: str, share: float | None, remark: str = "") -> Check:
        return Check(name, TITLES[name], outcome, share, remark, faults)

    if mark.status == UNEXAMINED:
        return result(UNEXAMINED, None)
    if faults:
        return result(FAIL, 0)

    has_own_run = any(training.summary.world for training in mark.trainings)
    if not has_worked(mark):  # as with a starter that nobody has touched
        return result(HIDDEN, 0, "It does not work yet, so this could not be checked.")
    if examination.planners:
        if name not in examination.checks:
            return result(LEFT_OUT, None, "A planner is given its world, and does not try it out.")
        if name in examination.checked:
            return result(PASS, 1, "It is right in each of our worlds.")
    elif name in ("loop", "learned") and not has_own_run:
        return result(LEFT_OUT, None, "It has no training loop of its own.")
    if name == "learned":
        if any(fault.code == "never-rewarded" for fault in mark.faults):
            return result(FAIL, 0, "It met no reward, so it learned nothing.")
        if best := _best_training(mark):
            share, training = best
            return result(outcome_of(share), share, _advice(training, share))
        if any(training.verdict for training in mark.trainings):
            return result(LEFT_OUT, None, "We stopped its training early, so it was not judged.")
        if not any(training.summary.recipe for training in mark.trainings):
            return result(LEFT_OUT, None, "We have no answer key for its world.")
    elif name in examination.checked:
        return result(PASS, 1, PASSING_REMARKS[name])

    is_hidden = any(CHECK_OF_CODE[fault.code] in FAULTS_THAT_HIDE for fault in mark.faults)
    if is_hidden or mark.reasons:
        return result(HIDDEN, hidden_share, "This cannot be checked until the rest is mended.")
    return result(LEFT_OUT, None, UNSEEN_REMARKS.get(name, "There was nothing to check."))


def outcome_of(share: float) -> str:
    """What became of a check that earned this share of its points."""
    if share == 0:
        return FAIL
    return PASS if share == 1 else PARTLY


def _best_training(mark: Mark) -> tuple[float, MarkedTraining] | None:
    """The largest share that any of its trainings earns for `learned`, with that training."""
    best = None
    for training in mark.trainings:
        share = _learned_share(training)
        if share is not None and (best is None or share > best[0]):
            best = (share, training)
    return best


def _learned_share(training: MarkedTraining) -> float | None:
    """The share of the points for `learned` that a training earns.

    One run has its luck, so getting home half as often as the best policy earns them all.
    None if it cannot be judged. A run that we stopped may earn the points, but cannot lose them.
    """
    verdict = training.verdict
    if verdict is None:
        return None
    if verdict.gets_home or _scores_well_while_exploring(training):
        return 1.0
    if training.summary.was_cut:
        return None
    if not verdict.arrival or not verdict.best.arrival:
        return 0.0
    share = min(1.0, 2 * verdict.arrival / verdict.best.arrival)
    has_to_guess = verdict.undecided is not None or verdict.dawdles
    return round(share / 2 if has_to_guess else share, 2)


def _scores_well_while_exploring(training: MarkedTraining) -> bool:
    """Whether its latest episodes' median score is within a factor of two of the best.

    SARSA's table is for a robot that explores. Followed greedily, it may loop by bad luck.
    """
    best = training.verdict.best.expected_score if training.verdict else None
    latest = training.summary.scores[-LATEST_EPISODES:]
    if not best or len(latest) < LATEST_EPISODES:
        return False
    return median(latest) >= (best / 2 if best > 0 else best * 2)


def _advice(training: MarkedTraining, share: float) -> str:
    if share == 1:
        return str(training)
    return (
        f"{training} For all the points it must get home half as often as the best, without "
        "guessing. Mend any fault first; then try more episodes, more exploring, or a smaller α."
    )
