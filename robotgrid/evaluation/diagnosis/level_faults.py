"""Faults of the level itself: its best policy is not the one meant, or cannot be learned."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from robotgrid.errors import InputError
from robotgrid.evaluation.diagnosis.remedies import (
    Diagnosis,
    Remedy,
    fresh_start,
    level_to_mend,
    start_again,
)
from robotgrid.evaluation.judge import Judge
from robotgrid.evaluation.policy_routes import Route, RouteEnding, follow_policy
from robotgrid.evaluation.verdict import NO_WAY_HOME, Verdict
from robotgrid.formatting import short_number, times_in_100, with_count
from robotgrid.levels.tile_kinds import TileKind
from robotgrid.mdp.world import Ints
from robotgrid.solving.solution import Solution
from robotgrid.solving.sparse_model import MOST_TO_FACTOR
from robotgrid.training.run import Run

MOST_TO_SEARCH = 50_000  # partial routes, in looking for one that needs no memory
GAMMAS_TO_TRY = 0.95, 0.99, 0.999, 0.9, 0.8, 0.5


def level_fault(run: Run, judge: Judge, verdict: Verdict) -> Diagnosis | None:
    """The first fault of the level that shows, if any does."""
    solution = judge.solution
    if judge.is_cut_off:
        message = f"{NO_WAY_HOME} No training can help until a way to it is open again."
        return Diagnosis("no-way-home", message)
    if solution is None:
        return None
    if judge.route_ending is RouteEnding.LOOP:
        return _loop_is_optimal(run, solution)
    if judge.route_ending is RouteEnding.MINE:
        return _quitting_is_optimal(run, solution)
    if verdict.is_learned or judge.problem:
        return None
    if judge.route_ending is RouteEnding.CUT:
        return _step_cap_too_short(run, judge)
    return _no_hurry(run, judge, verdict) or _needs_memory(run, judge)


def _likeliest_route(solution: Solution) -> Route:
    """Where the best policy goes if the likeliest thing always happens."""
    return follow_policy(solution.world.most_likely_world(), solution.chosen)


# The rewards ask for something other than going home


def _loop_is_optimal(run: Run, solution: Solution) -> Diagnosis:
    value = solution.start_value
    worth = "has no limit" if value == math.inf else f"is {short_number(value)}"
    message = (
        "Your rewards make never finishing the best thing to do: at γ "
        f"{short_number(solution.model.gamma)} its value {worth}, and the goal offers no more. "
        "More training will not change that."
    )
    remedy = _better_rewards(run, RouteEnding.LOOP)
    return Diagnosis("loop-is-optimal", message, remedy, _likeliest_route(solution).cycle)


def _quitting_is_optimal(run: Run, solution: Solution) -> Diagnosis:
    message = (
        "Your rewards make quitting the best thing to do: at γ "
        f"{short_number(solution.model.gamma)}, ending {_where_it_quits(run, solution)} is worth "
        f"{short_number(solution.start_value)}, and the goal offers no more. "
        "More training will not change that."
    )
    return Diagnosis("quitting-is-optimal", message, _better_rewards(run, RouteEnding.MINE))


def _where_it_quits(run: Run, solution: Solution) -> str:
    """The judge counts an exit that does not pay as a mine, so we look at the tile itself."""
    grid = run.level.grid
    route = _likeliest_route(solution)
    if grid is None or route.route_ending is not RouteEnding.MINE:
        return "in a loss"
    place = solution.world.place_of(route.moves[-1].next_state)
    if grid.tiles[place].kind is TileKind.MINE:
        return "on a mine"
    row, column = divmod(place, grid.columns)
    return f"at the exit at {row},{column}"


def _no_hurry(run: Run, judge: Judge, verdict: Verdict) -> Diagnosis | None:
    """Every action that it takes is a best one, and still it does worse than the best policy."""
    if judge.gamma not in (0, 1) or not verdict.is_flawless or verdict.arrival is None:
        return None
    if verdict.guesses_at:
        failure = f"It does not know the way home: it has to guess at {verdict.guesses_at}."
    else:
        failure = f"It wanders, and gets home in time {times_in_100(verdict.arrival)} times in 100."
    if judge.gamma == 0:
        outlook = "A move is worth only its own reward, so no training passes news of home back."
    else:
        outlook = "More training may change its route, but nothing favours a short one."
    message = (
        f"{failure} Your rewards give it no reason to hurry: at γ {short_number(judge.gamma)}, "
        f"dawdling is as good as heading home. {outlook}"
    )
    cycle = verdict.route.cycle if verdict.route else []
    return Diagnosis("loop-is-optimal", message, start_again(run, {"gamma": 0.95}), cycle)


def _better_rewards(run: Run, bad_ending: RouteEnding) -> Remedy | None:
    """The first change after which, according to the solver, the best policy heads for the goal."""
    level = level_to_mend(run)
    for changes in _changes_to_try(run, bad_ending):
        try:
            changed = level.changed(changes)
        except InputError:
            continue
        if level.places > MOST_TO_FACTOR:  # too slow to check, so offer the likeliest
            return fresh_start(run, changed, changes)
        ending = Judge.of(changed.world, changed.settings).route_ending
        if ending in (RouteEnding.GOAL, RouteEnding.CUT):
            return fresh_start(run, changed, changes)
    return None


def _changes_to_try(run: Run, bad_ending: RouteEnding) -> Iterator[dict[str, Any]]:
    """Changes that could make the goal worth reaching, the gentlest first.

    Each change of a reward is kept for those that follow. A table lists its own rewards, so only
    its γ can change.
    """
    settings = run.settings
    is_map = run.level.grid is not None
    # More than it costs to walk over the whole map, four times.
    large_reward = max(100.0, 4.0 * run.level.places * abs(settings.step_reward))
    changes: dict[str, Any] = {}
    if is_map and bad_ending is RouteEnding.LOOP:
        if settings.recharge:
            changes["recharge"] = False
            yield dict(changes)
        if max(settings.step_reward, settings.bump_reward) > 0:
            changes |= {"step-reward": -1.0, "bump-reward": -1.0}
            yield dict(changes)
    if is_map and bad_ending is RouteEnding.MINE:
        changes["mine-reward"] = min(-large_reward, 2 * settings.mine_reward)
        yield dict(changes)
    if is_map and settings.goal_reward < large_reward:
        changes["goal-reward"] = large_reward
        yield dict(changes)
    for gamma in GAMMAS_TO_TRY:
        if gamma != settings.gamma:
            yield changes | {"gamma": gamma}
    if is_map:
        huge_reward = 100 * max(large_reward, settings.goal_reward)
        yield changes | {"goal-reward": huge_reward, "gamma": 0.99}


# The robot cannot see enough to follow the best route


def _needs_memory(run: Run, judge: Judge) -> Diagnosis | None:
    """Does the best route need to know which lightning is gone, though the robot cannot see that?

    Then the robot's state lacks the Markov property (Sutton and Barto, section 3.1).
    """
    solution = judge.solution
    world = run.world
    if solution is None or not world.has_bonuses:
        return None
    conflict = _two_ways_out(judge.best_route or _likeliest_route(solution), judge.seen_as)
    if conflict is None:
        return None
    if world.is_random:
        can_do_without = _is_learned_ignoring_lightning(judge)
    else:
        can_do_without = _has_best_route_without_revisits(solution, judge.seen_as)
    if can_do_without:
        return None
    state, first_action, next_action = conflict
    message = (
        f"The best route leaves {world.states[state]} {world.actions[first_action]} the first "
        f"time and {world.actions[next_action]} the next. The robot sees only where it is, not "
        "which lightning is gone, so no Q-table over cells can hold that route."
    )
    return Diagnosis("needs-memory", message, start_again(run, {"memory": True}))


def _two_ways_out(route: Route, seen_as: Ints) -> tuple[int, int, int] | None:
    """The first of the robot's states that a route leaves in two ways, and those two actions.

    The route is in the solution's states. `seen_as` gives the robot's own state for each.
    """
    first_actions: dict[int, int] = {}
    for move in route.moves:
        state = seen_as.item(move.state)
        first_action = first_actions.setdefault(state, move.action)
        if move.action != first_action:
            return state, first_action, move.action
    return None


def _is_learned_ignoring_lightning(judge: Judge) -> bool:
    """Is the policy for a map with no lightning left, which needs no memory, good enough?"""
    assert judge.solution
    # Of the solution's states that look alike to the robot, the last has no lightning left.
    last_alike = np.zeros(len(judge.world.states), int)
    np.maximum.at(last_alike, judge.seen_as, np.arange(len(judge.seen_as)))
    return judge.standing(judge.solution.chosen[last_alike]).is_learned


def _has_best_route_without_revisits(solution: Solution, seen_as: Ints) -> bool:
    """In a world with no chance: is there a best route that never comes back to a cell?

    `seen_as` gives the robot's own state for each of the solution's.
    This is a depth-first search along best actions. If it takes too long, the answer is no.
    """
    world = solution.world
    stack = [(int(world.starts[0]), frozenset[int]())]
    for _ in range(MOST_TO_SEARCH):
        if not stack:
            break
        state, visited = stack.pop()
        visited |= {seen_as.item(state)}
        for action in np.flatnonzero(solution.is_best[state]).tolist():
            outcome = world.outcomes_of(state, action)[0]
            if world.ends[outcome]:
                return True
            next_state = int(world.next_state[outcome])
            if seen_as[next_state] not in visited:
                stack.append((next_state, visited))
    return False


# Episodes are cut short too soon


def _step_cap_too_short(run: Run, judge: Judge) -> Diagnosis | None:
    """For a level whose best policy usually needs more moves than max-steps allows."""
    max_steps = run.settings.max_steps
    arrival = judge.best.arrival or 0
    position = run.position
    if arrival and not position.cuts:  # the cap would matter, but is not what holds this run back
        return None
    if judge.best_route:
        needed = judge.best_route.length
        fact = (
            f"The best route takes {with_count(needed, 'move')}, "
            f"but max-steps allows {max_steps:,}."
        )
    else:
        assert judge.best_endings
        needed = round(judge.best_endings.mean_length)
        fact = (
            f"The best policy averages {with_count(needed, 'move')}, so in the {max_steps:,} that "
            f"max-steps allows it gets home only {times_in_100(arrival)} times in 100."
        )
    message = (
        f"{fact} Of this run's {with_count(position.episodes, 'episode')}, {position.cuts:,} were "
        f"cut short and {position.goals:,} reached a goal."
    )
    longer = min(max(200, 4 * run.level.places, 4 * needed), 10**9)
    return Diagnosis("step-cap-too-short", message, start_again(run, {"max-steps": longer}))
