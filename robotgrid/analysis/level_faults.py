"""Faults of the level itself: its best policy is not the one meant, or cannot be learned."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from robotgrid.analysis.judge import Judge
from robotgrid.analysis.model import MOST_TO_FACTOR, Model
from robotgrid.analysis.remedies import Diagnosis, Remedy, fresh_start, start_again
from robotgrid.analysis.routes import Fate, follow
from robotgrid.analysis.solver import Solution, solve
from robotgrid.analysis.verdict import Verdict
from robotgrid.errors import InputError
from robotgrid.learning.run import Run, Snapshot
from robotgrid.text import counted, short
from robotgrid.worlds.world import Event, Floats, World

MOST_TO_SEARCH = 50_000


def level_fault(run: Run, judge: Judge, verdict: Verdict) -> Diagnosis | None:
    key = judge.solution
    if key is None:
        return None
    fate = _best_fate(judge)
    dawdles = verdict.route.fate is Fate.LOOP if verdict.route else judge.gamma == 0
    if fate is Fate.GOAL and verdict.optimal and dawdles:
        fate = Fate.LOOP  # the goal is out of sight at this γ, so not going is just as good
    if fate is Fate.LOOP:
        cycle = follow(key.world.likeliest(), key.chosen).cycle
        worth = "has no limit" if key.start_value == math.inf else f"is {short(key.start_value)}"
        message = (
            f"Your rewards make never finishing the best thing to do: at γ {short(judge.gamma)} "
            f"its value {worth}, and the goal offers no more. More training will not change that."
        )
        return Diagnosis("loop-is-optimal", message, _better_rewards(run, fate), cycle)
    if fate is Fate.MINE:
        message = (
            f"Your rewards make quitting the best thing to do: at γ {short(judge.gamma)}, ending "
            f"on a mine is worth {short(key.start_value)}, more than the way to the goal. "
            "More training will not change that."
        )
        return Diagnosis("quitting-is-optimal", message, _better_rewards(run, fate))
    if verdict.is_learned or judge.problem:
        return None
    return _needs_memory(run, judge) or _cap_too_short(run, judge)


def _counting(world: World, counts: Floats) -> World:
    return replace(world, reward=counts.astype(float))


def _expected(key: Solution, counts: Floats) -> float:
    """The expected total, under the optimal policy, of something counted per outcome."""
    return Model(_counting(key.world, counts), 1).start_value(key.chosen)[0]


def _best_fate(judge: Judge) -> Fate | None:
    """Where the optimal policy ends up, if the world has a goal and that can be told."""
    key = judge.solution
    if key is None or not key.world.has_goal:
        return None
    if key.start_value == math.inf:
        return Fate.LOOP
    if judge.best_route:
        return judge.best_route.fate
    if judge.problem or len(key.world.states) > MOST_TO_FACTOR:
        return None
    is_goal = key.world.event == Event.GOAL
    arrives = _expected(key, is_goal)
    # On thin ice, or after a good gamble, even a policy that wants the goal may seldom arrive.
    if arrives > 0.5 or arrives > 0.1 * solve(_counting(key.world, is_goal), 1).start_value:
        return Fate.GOAL
    crashes = _expected(key, key.world.event == Event.MINE)
    return Fate.MINE if crashes > 1 - arrives - crashes else Fate.LOOP


def _candidates(run: Run, fate: Fate) -> Iterator[dict[str, Any]]:
    """Changes that could make the goal worth reaching, the gentlest first."""
    rules, is_grid = run.settings, run.level.grid is not None
    fixes: dict[str, Any] = {}
    if is_grid and fate is Fate.LOOP:
        if rules.recharge:
            fixes["recharge"] = False
            yield dict(fixes)
        if max(rules.step_reward, rules.bump_reward) > 0:
            fixes |= {"step-reward": -1.0, "bump-reward": -1.0}
            yield dict(fixes)
    stake = max(100.0, 4.0 * run.level.places * abs(rules.step_reward))
    if is_grid and fate is Fate.MINE:
        fixes["mine-reward"] = min(-stake, 2 * rules.mine_reward)
        yield dict(fixes)
    if is_grid and rules.goal_reward < stake:
        fixes["goal-reward"] = stake
        yield dict(fixes)
    for gamma in (0.95, 0.99, 0.999, 0.9, 0.8, 0.5):
        if gamma != rules.gamma:
            yield fixes | {"gamma": gamma}
    if is_grid:
        yield fixes | {"goal-reward": 100 * max(stake, rules.goal_reward), "gamma": 0.99}


def _better_rewards(run: Run, fate: Fate) -> Remedy | None:
    """The first change that, by the solver's word, sends the best policy to the goal."""
    level = run.tuned_level
    for changes in _candidates(run, fate):
        try:
            changed = level.changed(changes)
        except InputError:
            continue
        is_large = level.places > MOST_TO_FACTOR  # too slow to check, so offer the likeliest
        if is_large or _best_fate(Judge(changed.world, changed.settings.gamma)) is Fate.GOAL:
            return fresh_start(changed, changes)
    return None


def _needs_memory(run: Run, judge: Judge) -> Diagnosis | None:
    key, places = judge.solution, len(run.world.states)
    if key is None or not len(run.world.bonus_reward):
        return None
    route = judge.best_route or follow(key.world.likeliest(), key.chosen)
    first_way: dict[int, int] = {}
    for move in route.moves:
        place = move.state % places
        if first_way.setdefault(place, move.action) != move.action:
            if (
                _does_without_lightning(judge)
                if run.world.is_random
                else _has_plain_route(key, places)
            ):
                return None
            ways = [run.world.actions[action] for action in (first_way[place], move.action)]
            message = (
                f"The best route leaves {run.world.states[place]} {ways[0]} the first time and "
                f"{ways[1]} the next. The robot sees only where it is, not which lightning is "
                "gone, so no Q-table over cells can hold that route."
            )
            return Diagnosis("needs-memory", message, start_again(run, {"memory": True}))
    return None


def _does_without_lightning(judge: Judge) -> bool:
    """Is the policy for a map with no lightning left, which needs no memory, good enough?"""
    assert judge.solution
    plain = judge.solution.chosen[-len(judge.world.states) :]
    return judge.verdict_on([Snapshot(0, np.packbits(plain).tobytes())]).is_learned


def _has_plain_route(key: Solution, places: int) -> bool:
    """Is another route just as good, and never comes back to a cell?"""
    world = key.world
    stack = [(int(world.starts[0]), frozenset[int]())]
    for _ in range(MOST_TO_SEARCH):
        if not stack:
            break
        state, passed = stack.pop()
        passed |= {state % places}
        for action in np.flatnonzero(world.allowed[state] & ~key.is_wrong[state]):
            outcome = world.first[state * len(world.actions) + action]
            if world.ends[outcome]:
                return True
            if world.next_state[outcome] % places not in passed:
                stack.append((int(world.next_state[outcome]), passed))
    return False


def _cap_too_short(run: Run, judge: Judge) -> Diagnosis | None:
    key, cap = judge.solution, run.settings.max_steps
    if key is None or not run.world.has_goal:
        return None
    if judge.best_route:
        needed, takes = float(len(judge.best_route.moves)), "The best route takes"
    elif len(key.world.states) <= MOST_TO_FACTOR:
        needed, takes = _expected(key, np.ones(len(key.world.reward))), "The best policy averages"
    else:
        return None
    if not cap < needed < 1e8:
        return None
    message = (
        f"{takes} {counted(round(needed), 'move')}, but max-steps cuts every episode short "
        f"after {cap:,}. The robot has reached the goal {counted(run.at.goals, 'time')}."
    )
    longer = max(200, 4 * run.level.places, 4 * round(needed))
    return Diagnosis("step-cap-too-short", message, start_again(run, {"max-steps": longer}))
