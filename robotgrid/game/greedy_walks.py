"""Where a table's best moves can lead, in a world with no chance in it.

Where several moves tie for best, the robot may take any of them. So a table gives not one route
but a graph of them, and a claim about the robot must hold for every route in that graph. Below,
`is_best` marks the best actions of each state.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from robotgrid.mdp.episode import Move
from robotgrid.mdp.rollout import move_in, rollout_until_loop
from robotgrid.mdp.world import Flags, MoveKind, World

MovesByState = dict[int, list[Move]]  # the moves that may be made from each state


def best_moves(world: World, is_best: Flags, state: int) -> list[Move]:
    return [move_in(world, state, action) for action in np.flatnonzero(is_best[state]).tolist()]


def explore_best_moves(
    world: World, is_best: Flags, start: int
) -> Iterator[tuple[int, list[Move]]]:
    """Yield each state that best moves can reach from `start`, with the best moves from it."""
    seen = set()
    waiting = [start]
    while waiting:
        state = waiting.pop()
        if state in seen:
            continue
        seen.add(state)
        moves = best_moves(world, is_best, state)
        yield state, moves
        waiting += [move.next_state for move in moves if not move.ended]


def routes_using_only(graph: MovesByState, is_allowed: Callable[[Move], bool]) -> MovesByState:
    """The part of a graph in which allowed moves can go on to an end, or for ever.

    A state with no allowed move is a dead end, and is left out. So is any move into it, and that
    may make a dead end of the state before.
    """
    kept = {state: list(filter(is_allowed, moves)) for state, moves in graph.items()}
    moves_into = defaultdict(list)
    for moves in kept.values():
        for move in moves:
            if not move.ended:
                moves_into[move.next_state].append(move)

    dead_ends = [state for state, moves in kept.items() if not moves]
    while dead_ends:
        state = dead_ends.pop()
        del kept[state]
        for move in moves_into[state]:
            kept[move.state].remove(move)
            if not kept[move.state]:
                dead_ends.append(move.state)
    return kept


def endless_routes(graph: MovesByState) -> MovesByState:
    """The part of a graph in which the robot can go on for ever. With no loop, it is empty."""
    return routes_using_only(graph, lambda move: not move.ended)


def shortest_path(graph: MovesByState, start: int, is_wanted: Callable[[Move], bool]) -> list[Move]:
    """The fewest moves from `start` whose last is a wanted one, or none. It is breadth-first."""
    came_by: dict[int, Move] = {}
    waiting = deque([start])
    while waiting:
        for move in graph[waiting.popleft()]:
            if is_wanted(move):
                path = [move]
                while path[-1].state != start:
                    path.append(came_by[path[-1].state])
                return path[::-1]
            if not move.ended and move.next_state != start and move.next_state not in came_by:
                came_by[move.next_state] = move
                waiting.append(move.next_state)
    return []


def first_route(world: World, graph: MovesByState, start: int) -> list[Move]:
    """Take each state's first move, to the end of the episode or once round a loop."""
    return rollout_until_loop(start, lambda state: graph[state][0].action, partial(move_in, world))


def always_gets_home(world: World, is_best: Flags, start: int) -> bool:
    """Does every way of following the best moves reach a goal, without going round in a loop?"""
    graph: MovesByState = {}
    for state, moves in explore_best_moves(world, is_best, start):
        if any(move.ended and move.kind != MoveKind.GOAL for move in moves):
            return False
        graph[state] = moves
    return not endless_routes(graph)


def walk_without_guessing(world: World, is_best: Flags, start: int) -> list[Move]:
    """Follow the best moves to the end of the episode, or once round a loop.

    It stops at a tie unless every choice gets home, as luck must not pass for learning.
    """
    is_sure = always_gets_home(world, is_best, start)

    def policy(state: int) -> int | None:
        actions: list[int] = np.flatnonzero(is_best[state]).tolist()
        if len(actions) > 1 and not is_sure:
            return None
        return actions[0]

    return rollout_until_loop(start, policy, partial(move_in, world))
