"""Faults of the learning: the level is sound, but this run has not found its best policy.

Each check returns a Diagnosis if it finds its fault, and otherwise None. `learning_fault` tries
them in order.
"""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from robotgrid.evaluation.diagnosis.remedies import Diagnosis, Remedy, start_again
from robotgrid.evaluation.judge import MOST_MISSED, Judge
from robotgrid.evaluation.policy_routes import RouteEnding, follow_policy
from robotgrid.evaluation.verdict import Verdict
from robotgrid.formatting import short_number, signed, times_in_100, with_count
from robotgrid.learning.algorithms.monte_carlo import MonteCarlo
from robotgrid.mdp.episode import Move
from robotgrid.mdp.world import Flags
from robotgrid.setting_values import LARGEST_REWARD
from robotgrid.solving.soft_policies import soft_values
from robotgrid.training.greedy_policy import greedy_in
from robotgrid.training.run import Run

FEW_EPISODES = 20  # too few to show that anything is stuck
RECENT_SNAPSHOTS = 4  # they cover about the last third of a run
LITTLE_EXPLORING = 0.05  # an ε, or the like
MOSTLY_RANDOM = 0.75  # where 0 is greedy, and 1 is pure chance
MANY_MISSED_ARRIVALS = 50  # that the table promised, in a row: too many to be bad luck
BLOWN_UP = 10  # times the largest true value, or the noise, by which an estimate is too high
MANY_LAPS = 10  # of a loop that pays
MOST_CELLS_NAMED = 5  # of a loop
# A policy that allows for exploring gains something over the optimal one, while it explores. An
# on-policy robot has learned its own task once it has this share of that gain.
MOST_OF_DETOUR = 0.75
# At ε 1 all policies act alike and are worth the same, so they are compared at this ε instead.
NEARLY_ALL_RANDOM = 0.999

# For telling that α is too high:
HIGH_ALPHA = 0.05
SETTLED = 15  # once α × visits passes this, a value has long forgotten where it began
MANY_VISITS = 0.15  # the share of all visits that must be to states whose best action changes

NOISY_RETURNS = "A whole return holds the luck of every later move, which is slow to average out."


class Mistake(NamedTuple):
    """One of the robot's states where its greedy action is wrong, and the action that is right."""

    state: int
    better_action: int


def ignores_table(run: Run, verdict: Verdict) -> Diagnosis | None:
    """A good table is of no use to a robot that does not act on it."""
    if not verdict.is_learned:
        return None
    # `randomness` runs from 0 for greedy to 1 for pure chance. `strayed` is the share of its latest
    # steps that were not greedy, and `misses` counts its episodes since it last got home.
    randomness, strayed, misses = run.behaviour()
    is_due_to_epsilon = run.algorithm is not None and not strayed
    if randomness >= MOSTLY_RANDOM and is_due_to_epsilon:
        evidence = f"at ε {short_number(run.epsilon, 2)}, it takes most steps at random"
    elif randomness >= MOSTLY_RANDOM:
        evidence = f"{strayed:.0%} of its latest steps took an action that it rates below the best"
    elif misses * (verdict.arrival or 0) >= MANY_MISSED_ARRIVALS:
        evidence = f"none of its last {misses:,} episodes got home"
    else:
        return None
    message = f"The table is good ({verdict.headline}), but the robot ignores it: {evidence}."
    remedy = Remedy({"epsilon": 0.1}, episodes=100) if is_due_to_epsilon else None
    return Diagnosis("ignores-table", message, remedy)


def learning_fault(run: Run, judge: Judge, verdict: Verdict) -> Diagnosis:
    """Why a run has not learned, on a level with no fault of its own."""
    fault = _values_blew_up(run, judge) or _too_few_pulls(run, verdict)
    if fault:
        return fault
    if run.world.has_goal:
        fault = _reward_loop(run, judge) or _goal_never_reached(run)
        if fault:
            return fault
    if judge.problem:
        return Diagnosis("unknown", f"The policy cannot be judged. {judge.problem}")
    cause = _cause_of_mistakes(run, judge, verdict)
    if verdict.arrival is not None and verdict.arrival < (verdict.best.arrival or 0) / 2:
        return _with_failure_first(cause, run, verdict)
    return cause


def _cause_of_mistakes(run: Run, judge: Judge, verdict: Verdict) -> Diagnosis:
    if run.algorithm is None:  # an agent's α and ε are its own affair
        return _map_changed(run, judge) or _still_learning(run, judge, verdict)
    if _has_zero_alpha(run):
        message = "α is 0, so no update changes the table, and there is no learning to judge."
        return Diagnosis("unknown", message, Remedy({"alpha": 0.1}, _more_episodes(run)))
    return (
        _allows_for_exploring(run, judge, verdict)
        or _map_changed(run, judge)
        or _stopped_exploring(run, judge)
        or _alpha_too_high(run)
        or _still_learning(run, judge, verdict)
    )


def _with_failure_first(cause: Diagnosis, run: Run, verdict: Verdict) -> Diagnosis:
    """For a policy that seldom gets home: say so before the cause, which may sound mild."""
    route = verdict.route
    cycle = route.cycle if route and route.first_tie is None else []
    if len(cycle) == 1:
        failure = f"it never gets home, but stays at {run.world.states[cycle[0].state]} for ever"
    elif cycle:
        failure = f"it never gets home, but goes {_loop_in_words(run, cycle)} for ever"
    elif not verdict.arrival:
        failure = "it never gets home"
    else:
        failure = f"it gets home in only {times_in_100(verdict.arrival)} of 100 tries"
    return replace(cause, message=f"By its table alone {failure}. {cause.message}", cycle=cycle)


# The checks, in the order in which they are tried


def _values_blew_up(run: Run, judge: Judge) -> Diagnosis | None:
    """Has luck driven a value far above any true one?

    This is maximization bias (Sutton and Barto, section 6.7). Round a loop with little or no
    discount, each lucky estimate is the target of the next, and so the bias piles up.
    """
    if run.algorithm is None or not run.world.reward_noise or judge.problem:
        return None
    assert judge.solution
    true_values = judge.solution.values
    scale = max(abs(true_values).max(), run.world.reward_noise)
    highest = float(run.q.max())
    if not highest > max(true_values.max(), run.settings.initial_q) + BLOWN_UP * scale:
        return None
    message = (
        f"Its values have blown up: one is {short_number(highest)}, and no true value is above "
        f"{short_number(true_values.max())}. The rewards are noisy, and each update builds on the "
        "luckiest estimate. Round a loop, that luck adds up faster than the steps cost."
    )
    changes = _changes_to_average_noise(run) or {"algorithm": "double-q"}
    return Diagnosis("values-blew-up", message, start_again(run, changes))


def _too_few_pulls(run: Run, verdict: Verdict) -> Diagnosis | None:
    if not verdict.doubt:
        return None
    message = f"Its favourite arm is a good one, but that may be luck: {verdict.doubt}."
    changes = {}
    if run.uses_epsilon and (run.epsilon < 0.1 or run.settings.epsilon_decay < 1):
        changes = {"epsilon": max(0.1, round(run.epsilon, 2)), "epsilon-decay": 1.0}
    return Diagnosis("still-learning", message, Remedy(changes, _more_episodes(run)))


def _reward_loop(run: Run, judge: Judge) -> Diagnosis | None:
    """Does the greedy policy go round a loop that pays, as the robot has often really done?"""
    world = run.world.most_likely_world()
    cycle = follow_policy(world, run.greedy()).cycle
    states = [move.state for move in cycle]
    actions = [move.action for move in cycle]
    outcomes = [world.outcomes_of(move.state, move.action)[0] for move in cycle]
    rewards = world.reward[outcomes]  # without bonuses, which pay only once
    if not cycle or rewards.sum() <= 0:
        return None
    laps = int(run.visits[states, actions].min())
    if laps < MANY_LAPS:
        return None
    message = (
        f"The robot paces {_loop_in_words(run, cycle)} for {signed(rewards.sum())} a lap, and has "
        f"made each of those moves at least {laps:,} times. Its table rates that above all else "
        "it has tried."
    )
    if judge.route_ending is RouteEnding.GOAL:
        message += " By the answer key, finishing is worth more."
    return Diagnosis("reward-loop", message, start_again(run, {}), cycle)


def _goal_never_reached(run: Run) -> Diagnosis | None:
    """A young run needs only more episodes. An older one needs optimism, and perhaps more steps."""
    if run.position.goals:
        return None
    episodes = run.position.episodes
    tried = run.visits.any(axis=1).sum()
    message = (
        f"It has not learned yet: in {with_count(episodes, 'episode')} it has never reached the "
        f"goal, so the table holds no trace of it. It has tried {tried:,} of "
        f"{run.world.can_act.sum():,} states."
    )
    if _has_zero_alpha(run):
        message += " And with α at 0, it could learn nothing from it."
    elif episodes < FEW_EPISODES:
        return Diagnosis("goal-never-reached", message, Remedy({}, _more_episodes(run)))
    enough_steps = 4 * run.level.places
    changes = {"max-steps": enough_steps} if enough_steps > run.settings.max_steps else {}
    return Diagnosis("goal-never-reached", message, start_again(run, changes))


def _allows_for_exploring(run: Run, judge: Judge, verdict: Verdict) -> Diagnosis | None:
    """An on-policy robot is right to leave the optimum, if it gains by that while it explores.

    This is SARSA's longer, safer way along the cliff (Sutton and Barto, example 6.6).
    """
    if not (_is_on_policy(run) and run.uses_epsilon and run.epsilon > 0 and verdict.gets_home):
        return None
    if (verdict.arrival or 0) < (1 - MOST_MISSED) * (verdict.best.arrival or 0):
        return None
    assert judge.solution
    epsilon = min(run.epsilon, NEARLY_ALL_RANDOM)
    values = soft_values(judge.solution, run.greedy()[judge.seen_as], epsilon)
    if values is None or math.isclose(values.best, values.optimal, rel_tol=1e-6, abs_tol=1e-12):
        return None
    if values.own - values.optimal < MOST_OF_DETOUR * (values.best - values.optimal):
        return None
    if run.epsilon >= NEARLY_ALL_RANDOM:
        evidence = (
            "At ε 1 every move is random, so it learns what each action is worth if random moves "
            "follow it. By that measure, its choices are better than the optimal policy's."
        )
    else:
        evidence = (
            f"While it explores at ε {short_number(run.epsilon, 2)}, its policy is worth "
            f"{short_number(values.own)}, the optimal policy only {short_number(values.optimal)}, "
            f"and the best possible {short_number(values.best)}."
        )
    message = (
        f"It has learned what {run.settings.algorithm} should: a policy that allows for its own "
        f"exploring. {evidence}"
    )
    return Diagnosis("allows-for-exploring", message)


def _map_changed(run: Run, judge: Judge) -> Diagnosis | None:
    """The table suited the first map, and what it learned there is now its mistake."""
    if not run.edits:
        return None
    mistake = _costliest_mistake(run, judge)
    if mistake is None:
        return None
    at_change = run.snapshots[0]  # a change of map starts the snapshots again
    old_greedy = at_change.greedy(run.world.shape)
    episodes_since = max(0, run.position.episodes - at_change.episode)
    is_old_mistake = np.array_equal(old_greedy[mistake.state], run.greedy()[mistake.state])
    if episodes_since >= FEW_EPISODES and not is_old_mistake:
        return None
    if not _was_spoiled_by_change(old_greedy, run, judge):
        return None
    since = f"in {with_count(episodes_since, 'episode')} since" if episodes_since else "yet"
    message = (
        f"What it learned on the first map is no longer best, and it has not relearned {since}. "
        f"{_mistake_in_words(run, mistake)}"
    )
    return Diagnosis("map-changed", message, start_again(run, {}))


def _was_spoiled_by_change(old_greedy: Flags, run: Run, judge: Judge) -> bool:
    """Was this policy learned on the first map, or at least far better there, and is not now?"""
    first_world = run.first_level.world
    # A cell that is now a wall has no choices in the snapshot, but has kept its values.
    has_choices = old_greedy.any(axis=1, keepdims=True)
    on_first_map = np.where(has_choices, old_greedy, greedy_in(run.q, first_world.allowed))
    first_judge = Judge.of(first_world, run.settings, judge.measurer.model.cancel)
    then = first_judge.standing(on_first_map & first_world.allowed)
    now = judge.standing(old_greedy)
    has_lost_way = (now.own.arrival or 0) < (then.own.arrival or 0) / 2 and then.undecided is None
    return not now.is_learned and (then.is_learned or has_lost_way)


def _stopped_exploring(run: Run, judge: Judge) -> Diagnosis | None:
    """Has its worst mistake stood for a while, with the right action now hardly ever tried?"""
    mistake = _costliest_mistake(run, judge)
    if mistake is None or run.position.episodes < FEW_EPISODES:
        return None
    if _will_try_better_action(run, mistake) or _lately_changed(run)[mistake.state]:
        return None
    if run.uses_epsilon:
        reason, changes = _epsilon_too_low(run)
    else:
        reason, changes = _temperature_or_confidence_too_low(run, mistake)
    message = f"{reason}, and its mistake stands. {_mistake_in_words(run, mistake)}"
    if run.world.has_luck:
        remedy = _train_with(run, changes | _changes_to_average_noise(run))
        return Diagnosis("stopped-exploring", message, remedy)
    return Diagnosis("stopped-exploring", message, start_again(run, changes))


def _epsilon_too_low(run: Run) -> tuple[str, dict[str, Any]]:
    """Why an ε-greedy robot has stopped exploring, and the settings that start it again."""
    verb = "has decayed to" if run.epsilon < run.settings.epsilon else "is"
    how_often = "seldom" if run.epsilon else "never"
    epsilon = short_number(run.epsilon, 2)
    reason = f"ε {verb} {epsilon}, so the robot {how_often} tries anything new"
    if _is_on_policy(run):  # with a lasting ε, it would learn to fear its own exploring
        return reason, {"epsilon": 0.3, "epsilon-decay": 0.995, "epsilon-min": 0.01}
    return reason, {"epsilon": 0.5, "epsilon-min": 0.3}


def _temperature_or_confidence_too_low(run: Run, mistake: Mistake) -> tuple[str, dict[str, Any]]:
    """The same for softmax and UCB, each of which has one setting that is measured in reward."""
    settings = run.settings
    gap = _gap_to_favourite(run, mistake)
    if settings.exploration == "softmax":
        name = "temperature"
        enough = gap / 3  # it then tries the action a twentieth as often as its favourite
    else:
        name = "confidence"
        tries = run.visits[mistake.state, mistake.better_action]
        enough = 2 * gap * math.sqrt(tries)  # it then tries the action some dozens of times
    reason = (
        f"At {name} {short_number(settings[name])}, {settings.exploration} has all but stopped "
        f"trying an action that it rates {short_number(gap, 3)} below its favourite"
    )
    larger = min(max(enough, 2 * settings[name]), LARGEST_REWARD)
    return reason, {name: float(f"{larger:.2g}")}


def _alpha_too_high(run: Run) -> Diagnosis | None:
    """Do well-tried states still change their best action, as luck throws their values about?

    With a constant α, values never settle where their targets vary (Sutton and Barto, section 2.5).
    """
    settings = run.settings
    noise = _source_of_noise(run)
    if not noise or len(run.snapshots) < 2 * RECENT_SNAPSHOTS:
        return None
    visits = run.visits.sum(axis=1)
    alpha = visits.clip(min=1) ** -settings.alpha_decay if settings.alpha_decay else settings.alpha
    is_well_tried = alpha * visits > SETTLED * run.world.allowed.sum(axis=1)
    is_jumping = is_well_tried & (alpha >= HIGH_ALPHA) & _lately_changed(run)
    if visits[is_jumping].sum() < MANY_VISITS * visits.sum():
        return None

    if settings.alpha_decay:
        rate = f"alpha-decay {settings.alpha_decay:g}"
    else:
        rate = f"α {settings.alpha:g}"
    message = (
        f"{noise}, and at {rate} each lucky or unlucky step throws a value about: the best action "
        f"still changes in {with_count(int(is_jumping.sum()), 'well-tried state')}."
    )
    if _has_noisy_returns(run):
        return Diagnosis("alpha-too-high", f"{message} {NOISY_RETURNS}", _use_q_learning(run))
    changes = _changes_to_average_noise(run)
    if run.epsilon < 0.1:  # a calmer rate would also freeze the values that are out of date
        changes |= {"epsilon": 0.3, "epsilon-min": 0.1}
    return Diagnosis("alpha-too-high", message, _train_with(run, changes))


def _still_learning(run: Run, judge: Judge, verdict: Verdict) -> Diagnosis:
    """The last resort: it may only need more time, if something shows that it can still improve."""
    episodes = run.position.episodes
    changed_states = int(_lately_changed(run).sum())
    mistake = _costliest_mistake(run, judge)
    evidence = _mistake_in_words(run, mistake) if mistake else ""
    if changed_states:
        sign = f"the best action has lately changed in {with_count(changed_states, 'state')}"
    elif mistake and _will_try_better_action(run, mistake):
        sign = "it is still exploring"
    elif episodes < FEW_EPISODES:
        sign = "it has had little time"
    else:
        message = f"This run does not show the cause. The verdict: {verdict.headline}. {evidence}"
        return Diagnosis("unknown", message.strip())
    message = (
        f"It has not learned yet, and no fault of the level shows: after "
        f"{with_count(episodes, 'episode')}, {sign}. {evidence}"
    )
    message = message.strip()
    if _has_noisy_returns(run) and episodes >= run.settings.episodes:
        return Diagnosis("still-learning", f"{message} {NOISY_RETURNS}", _use_q_learning(run))
    return Diagnosis("still-learning", message, _keep_training(run))


def _keep_training(run: Run) -> Remedy | None:
    """More of the same only helps if the robot goes on exploring, and remembers what it finds."""
    settings = run.settings
    changes = _changes_to_average_noise(run)
    if settings.epsilon_min < 0.2 and run.position.episodes >= 100 and not _is_on_policy(run):
        changes |= {"epsilon": max(0.3, round(run.epsilon, 2)), "epsilon-min": 0.3}
    if settings.alpha < 0.1 and not settings.alpha_decay and not run.world.has_luck:
        changes["alpha"] = 0.3
    return _train_with(run, changes)


# Evidence and remedies that several checks share


def _is_on_policy(run: Run) -> bool:
    return run.algorithm is not None and run.learner.on_policy


def _has_zero_alpha(run: Run) -> bool:
    return run.algorithm is not None and not (run.settings.alpha or run.settings.alpha_decay)


def _more_episodes(run: Run) -> int:
    """How long a remedy trains on for: twice as long as so far, and longer on a large level."""
    return min(max(500, 2 * run.position.episodes, 10 * run.level.places), 10**6)


def _train_with(run: Run, changes: dict[str, Any]) -> Remedy | None:
    """More episodes with these changes, or a fresh start if they turn on `alpha-decay`.

    That counts the visits so far. In mid-run it would drop α at once, and freeze every mistake.
    """
    episodes = _more_episodes(run)
    if "alpha-decay" not in changes:
        return Remedy(changes, episodes)
    remedy = start_again(run, changes)
    return remedy and replace(remedy, episodes=max(remedy.episodes, episodes))


def _loop_in_words(run: Run, cycle: list[Move]) -> str:
    """Such as "2,0 → 2,1 → 2,0"."""
    names = [run.world.states[move.state] for move in cycle]
    last = names[0] if len(names) <= MOST_CELLS_NAMED else "…"
    return " → ".join([*names[:MOST_CELLS_NAMED], last])


def _source_of_noise(run: Run) -> str:
    """Why the same move is not always updated towards the same target, or "" if it is."""
    if run.world.is_random:
        return "The world is random"
    if run.world.reward_noise:
        return "The rewards are noisy"
    # An on-policy algorithm that cannot replay a step is one that learns from the moves after it.
    if _is_on_policy(run) and not run.learner.plans:
        explores_by_epsilon = run.uses_epsilon and run.epsilon >= LITTLE_EXPLORING
        if explores_by_epsilon or run.settings.exploration == "softmax":
            return "It learns from its own random moves too"
    return ""


def _has_noisy_returns(run: Run) -> bool:
    """Is it Monte Carlo, in a world where the only luck is that of its own exploring?"""
    is_monte_carlo = run.algorithm is MonteCarlo
    return is_monte_carlo and not run.world.has_luck and bool(_source_of_noise(run))


def _use_q_learning(run: Run) -> Remedy | None:
    """Q-learning's targets do not depend on its exploring, so they have none of that luck."""
    return start_again(run, {"algorithm": "q-learning"})


def _changes_to_average_noise(run: Run) -> dict[str, Any]:
    """Where luck plays a part, more experience only helps if it is averaged."""
    if _source_of_noise(run) and run.settings.alpha_decay < 0.5:
        return {"alpha-decay": 0.6}
    return {}


def _lately_changed(run: Run) -> Flags:
    """Per state: has its greedy action changed in the last few snapshots?"""
    greedy = run.greedy()
    has_changed = np.zeros(len(greedy), bool)
    for snapshot in run.snapshots[-RECENT_SNAPSHOTS:]:
        has_changed |= (snapshot.greedy(run.world.shape) != greedy).any(axis=1)
    return has_changed


def _costliest_mistake(run: Run, judge: Judge) -> Mistake | None:
    """Of the states that the greedy policy reaches, the one with the largest loss times visits."""
    solution = judge.solution
    assert solution
    chosen = run.greedy()[judge.seen_as]
    reached = solution.model.chain(chosen).states
    is_mistake = chosen[reached] & solution.is_wrong[reached]
    loss = np.where(is_mistake, solution.loss[reached], 0).max(axis=1)
    if not loss.any():
        return None
    visits = run.visits[judge.seen_as[reached]].sum(axis=1) + 1
    cost = loss.clip(max=1e100) * visits  # so that visits still decide among infinite losses
    state = reached[cost.argmax()]
    return Mistake(int(judge.seen_as[state]), int(solution.policy[state]))


def _mistake_in_words(run: Run, mistake: Mistake) -> str:
    state, action = mistake
    tries = with_count(int(run.visits[state, action]), "time")
    visits = with_count(int(run.visits[state].sum()), "visit")
    return (
        f"At {run.world.states[state]} it should choose {run.world.actions[action]}, "
        f"which it has tried {tries} in {visits}."
    )


def _gap_to_favourite(run: Run, mistake: Mistake) -> float:
    """How far below its favourite the robot rates the action that is really better."""
    values = run.q[mistake.state]
    return float(values.max() - values[mistake.better_action])


def _will_try_better_action(run: Run, mistake: Mistake) -> bool:
    """Does its way of exploring still give that action a fair chance?"""
    if run.algorithm is None:
        return run.behaviour().strayed >= LITTLE_EXPLORING / 2
    if run.uses_epsilon:
        return run.epsilon >= LITTLE_EXPLORING
    if run.settings.exploration == "softmax":
        return _softmax_will_try(run, mistake)
    return _ucb_will_try(run, mistake)


def _softmax_will_try(run: Run, mistake: Mistake) -> bool:
    """Is the better action at least as likely as a small ε would make it?"""
    values = run.q[mistake.state]
    weights = np.exp((values - values.max()) / run.settings["temperature"])
    chance = weights[mistake.better_action] / weights.sum()
    even_chance = 1 / run.world.allowed[mistake.state].sum()
    return bool(chance >= LITTLE_EXPLORING * even_chance)


def _ucb_will_try(run: Run, mistake: Mistake) -> bool:
    """Would UCB choose it after as many visits again, if all of them went to its favourite?

    UCB adds c · √(ln t / N(a)) to each action's value (Sutton and Barto, section 2.7).
    """
    tries = run.visits[mistake.state]
    if not tries[mistake.better_action]:
        return True
    visits = tries.sum()
    favourite = run.q[mistake.state].argmax()
    log_visits = math.log(2 * visits)
    own_uncertainty = math.sqrt(log_visits / tries[mistake.better_action])
    favourite_uncertainty = math.sqrt(log_visits / (tries[favourite] + visits))
    lead = run.settings["confidence"] * (own_uncertainty - favourite_uncertainty)
    return bool(lead >= _gap_to_favourite(run, mistake))
