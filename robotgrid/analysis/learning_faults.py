"""Faults of the learning: the level is sound, but this run has not found its best policy."""

from typing import Any

import numpy as np

from robotgrid.analysis.judge import Judge
from robotgrid.analysis.remedies import Diagnosis, Remedy, start_again
from robotgrid.analysis.routes import Fate, follow
from robotgrid.analysis.verdict import Verdict
from robotgrid.learning.run import Run
from robotgrid.learning.trainer import Trainer
from robotgrid.settings import KEYS
from robotgrid.text import counted, short, signed

LITTLE_EXPLORING = 0.05
MOSTLY_RANDOM = 0.75
SETTLED = 15  # once α × visits passes this, a value has long forgotten where it began
RECENT = 4  # snapshots; they cover about the last third of a run


def ignores_table(run: Run, verdict: Verdict) -> Diagnosis | None:
    """A good table is of no use to a robot that does not act on it."""
    if not verdict.is_learned:
        return None
    randomness, strayed, misses = run.conduct()
    by_epsilon = isinstance(run, Trainer) and not strayed
    if randomness >= MOSTLY_RANDOM and by_epsilon:
        evidence = f"at ε {short(run.epsilon, 2)}, it takes most steps at random"
    elif randomness >= MOSTLY_RANDOM:
        evidence = f"{strayed:.0%} of its latest steps took an action that it rates below the best"
    elif misses * (verdict.arrival or 0) >= 50:
        evidence = f"none of its last {misses:,} episodes got home"
    else:
        return None
    message = f"The table is good ({verdict.headline}), but the robot ignores it: {evidence}."
    remedy = Remedy({"epsilon": 0.1}, 100) if by_epsilon else None
    return Diagnosis("ignores-table", message, remedy)


def learning_fault(run: Run, judge: Judge, verdict: Verdict) -> Diagnosis:
    for check in (_reward_loop, _goal_never_reached):
        if run.world.has_goal and (fault := check(run, judge)):
            return fault
    if judge.problem:
        return Diagnosis("unknown", f"The policy cannot be judged. {judge.problem}")
    if not isinstance(run, Trainer):  # an agent's α and ε are its own affair
        return _still_learning(run, judge, verdict)
    if not (run.settings.alpha or run.settings.alpha_decay):
        message = "α is 0, so no update changes the table, and there is no learning to judge."
        return Diagnosis("unknown", message, Remedy({"alpha": 0.1}, _more(run)))
    return (
        _stopped_exploring(run, judge)
        or _alpha_too_high(run)
        or _still_learning(run, judge, verdict)
    )


def _more(run: Run) -> int:
    return min(max(500, 2 * run.at.episodes, 10 * run.level.places), 10**6)


def _steadier(run: Run) -> dict[str, Any]:
    """In a random world, more experience only helps if it is averaged."""
    return {"alpha-decay": 0.6} if run.world.is_random and run.settings.alpha_decay < 0.5 else {}


def _reward_loop(run: Run, judge: Judge) -> Diagnosis | None:
    world = run.world.likeliest()
    cycle = follow(world, run.greedy()).cycle
    entries = [move.state * len(world.actions) + move.action for move in cycle]
    rewards = world.reward[world.first[entries]]  # without bonuses, which pay only once
    if not cycle or rewards.max() <= 0 or rewards.sum() <= 0:
        return None
    laps = int(run.visits.ravel()[entries].min())
    if laps < 10:
        return None
    cells = " → ".join(world.states[move.state] for move in cycle[:6])
    message = (
        f"The robot paces {cells} for {signed(rewards.sum())} a lap, and has made each of "
        f"those moves at least {laps:,} times. Its table rates that above all else it has tried."
    )
    if judge.fate is Fate.GOAL:
        message += " By the answer key, finishing is worth more."
    remedy = start_again(run, {})
    return Diagnosis("reward-loop", message, remedy, cycle)


def _goal_never_reached(run: Run, judge: Judge) -> Diagnosis | None:
    if run.at.goals:
        return None
    seen, states = run.visits.any(axis=1).sum(), run.world.can_act.sum()
    message = (
        f"It has not learned yet: in {counted(run.at.episodes, 'episode')} it has never reached "
        f"the goal, so the table holds no trace of it. It has tried {seen:,} of {states:,} states."
    )
    if isinstance(run, Trainer) and not (run.settings.alpha or run.settings.alpha_decay):
        message += " And with α at 0, it could learn nothing from it."
    elif run.at.episodes < 20:
        return Diagnosis("goal-never-reached", message, Remedy({}, _more(run)))
    longer = 4 * run.level.places
    changes = {"max-steps": longer} if longer > run.settings.max_steps else {}
    return Diagnosis("goal-never-reached", message, start_again(run, changes))


def _changing(run: Run) -> np.ndarray:
    """Per state: has its greedy action changed in the last few snapshots?"""
    greedy = run.greedy()
    changed = np.zeros(len(greedy), bool)
    for snapshot in run.snapshots[-RECENT:]:
        changed |= (snapshot.greedy(run.world.shape) != greedy).any(axis=1)
    return changed


def _costliest_mistake(run: Run, judge: Judge) -> tuple[int, int] | None:
    """A much-visited state where the greedy action is wrong, and the action that is right."""
    key, greedy = judge.solution, run.greedy()
    assert key
    chosen = np.tile(greedy, (len(key.world.states) // len(greedy), 1))
    reached = key.model.chain(chosen).states
    loss = np.where(chosen[reached] & key.is_wrong[reached], key.loss[reached], 0).max(axis=1)
    if not loss.any():
        return None
    visits = run.visits[reached % len(greedy)].sum(axis=1) + 1
    state = reached[(loss.clip(max=1e100) * visits).argmax()]
    return int(state % len(greedy)), int(key.policy[state])


def _neglect(run: Run, state: int, better: int) -> str:
    tries, visits = int(run.visits[state, better]), int(run.visits[state].sum())
    return (
        f"At {run.world.states[state]} it should choose {run.world.actions[better]}, "
        f"which it has tried {counted(tries, 'time')} in {counted(visits, 'visit')}."
    )


def _stopped_exploring(run: Run, judge: Judge) -> Diagnosis | None:
    if not run.uses_epsilon or run.epsilon >= LITTLE_EXPLORING or run.at.episodes < 20:
        return None
    mistake = _costliest_mistake(run, judge)
    if mistake is None or _changing(run)[mistake[0]]:
        return None
    how = "has decayed to" if run.epsilon < run.settings.epsilon else "is"
    message = (
        f"ε {how} {short(run.epsilon, 2)}, so the robot {'seldom' if run.epsilon else 'never'} "
        f"tries anything new, and its mistake stands. {_neglect(run, *mistake)}"
    )
    exploring: dict[str, Any] = {"epsilon": 0.5, "epsilon-min": 0.3}
    if run.learner.on_policy:  # it would learn to fear their own exploring
        exploring = {"epsilon": 0.3, "epsilon-decay": 0.995, "epsilon-min": 0.01}
    if run.world.is_random:
        remedy = Remedy(exploring | _steadier(run), _more(run))
        return Diagnosis("stopped-exploring", message, remedy)
    return Diagnosis("stopped-exploring", message, start_again(run, exploring))


def _alpha_too_high(run: Run) -> Diagnosis | None:
    rules, visits = run.settings, run.visits.sum(axis=1)
    if not run.world.is_random or len(run.snapshots) < 2 * RECENT:
        return None
    rate = visits.clip(1) ** -rules.alpha_decay if rules.alpha_decay else rules.alpha
    settled = (rate * visits > SETTLED * run.world.allowed.sum(axis=1)) & (rate >= 0.05)
    jumping = settled & _changing(run)
    if visits[jumping].sum() < 0.15 * visits.sum():
        return None
    now = f"alpha-decay {rules.alpha_decay:g}" if rules.alpha_decay else f"α {rules.alpha:g}"
    message = (
        f"The world is random, and at {now} each lucky or unlucky step throws a value about: "
        f"the best action still changes in {counted(int(jumping.sum()), 'well-tried state')}."
    )
    changes = _steadier(run)
    if run.epsilon < 0.1:  # a calmer rate would also freeze the values that are out of date
        changes |= {"epsilon": 0.3, "epsilon-min": 0.1}
    return Diagnosis("alpha-too-high", message, Remedy(changes, _more(run)))


def _still_learning(run: Run, judge: Judge, verdict: Verdict) -> Diagnosis:
    changing, mistake = int(_changing(run).sum()), _costliest_mistake(run, judge)
    rules, episodes = run.settings, run.at.episodes
    on_policy = isinstance(run, Trainer) and run.learner.on_policy
    explores = run.epsilon >= LITTLE_EXPLORING or not run.uses_epsilon
    if on_policy and explores and episodes >= 200:
        how = f"at ε {short(run.epsilon, 2)}" if run.uses_epsilon else f"by {rules.exploration}"
        message = (
            f"{rules.algorithm} learns what is best for a robot that explores {how}. "
            "That can differ from the optimum, with no fault."
        )
        return Diagnosis(
            "unknown", message, Remedy({"algorithm": KEYS["algorithm"].default}, _more(run))
        )
    evidence = _neglect(run, *mistake) if mistake else ""
    is_exploring = mistake and explores
    if not (changing or is_exploring or episodes < 20):
        message = f"This run does not show the cause. The verdict: {verdict.headline}. {evidence}"
        return Diagnosis("unknown", message.strip())
    sign = "it is still exploring" if is_exploring else "it has had little time"
    if changing:
        sign = f"the best action has lately changed in {counted(changing, 'state')}"
    message = (
        f"It has not learned yet, and no fault of the level shows: after "
        f"{counted(episodes, 'episode')}, {sign}. {evidence}"
    )
    # More of the same only helps if the robot goes on exploring, and remembers what it finds.
    changes = _steadier(run)
    if rules.epsilon_min < 0.2 and episodes >= 100 and not on_policy:
        changes |= {"epsilon": max(0.3, round(run.epsilon, 2)), "epsilon-min": 0.3}
    if rules.alpha < 0.1 and not (rules.alpha_decay or run.world.is_random):
        changes["alpha"] = 0.3
    return Diagnosis("still-learning", message.strip(), Remedy(changes, _more(run)))
