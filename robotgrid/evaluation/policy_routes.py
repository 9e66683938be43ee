"""Where a policy leads in a world with no chance in it."""

import math
from dataclasses import dataclass
from enum import Enum

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from robotgrid.mdp.episode import Episode, Move
from robotgrid.mdp.rollout import rollout_until_loop, steps_in
from robotgrid.mdp.world import Flags, Ints, MoveKind, World

NO_STATE = -1


class RouteEnding(Enum):
    GOAL = "goal"
    MINE = "mine"
    LOOP = "loop"
    CUT = "cut"  # it would end, but max-steps comes first


@dataclass(frozen=True)
class Route:
    """The moves that a policy makes from the start, and how they end."""

    moves: list[Move]  # to the episode's end, or once round the loop
    route_ending: RouteEnding
    first_tie: int | None  # how many moves come before the first tie, if there is one
    length: int  # the moves that it needs, which are more than it makes if it is cut short

    @property
    def score(self) -> float:
        return self.moves[-1].score

    @property
    def arrives(self) -> bool:
        return self.route_ending is RouteEnding.GOAL

    @property
    def ends(self) -> bool:
        return self.route_ending in (RouteEnding.GOAL, RouteEnding.MINE)

    @property
    def cycle(self) -> list[Move]:
        """The moves that repeat for ever, if the route is a loop."""
        if self.route_ending is not RouteEnding.LOOP:
            return []
        states = [move.state for move in self.moves]
        loop_start = states.index(self.moves[-1].next_state)
        return self.moves[loop_start:]

    def actions(self, world: World) -> list[str] | None:
        """The names of the route's actions, or None if it never ends."""
        if not self.ends:
            return None
        return [world.actions[move.action] for move in self.moves]

    def value(self, gamma: float) -> float:
        """The discounted return of these moves (Sutton and Barto, section 3.3)."""
        return sum(move.reward * gamma**delay for delay, move in enumerate(self.moves))


def follow_policy(world: World, chosen: Flags, max_steps: float = math.inf) -> Route:
    """The route from the start. `chosen` marks the actions that the policy may take in each state.

    Where a state has several chosen actions, the route takes the shortest way to an end of the
    episode, if there is one.
    """
    route = _route_of(world, chosen, chosen.argmax(axis=1), max_steps)
    if route.first_tie is None:
        return route
    return _route_of(world, chosen, _ties_broken_towards_an_end(world, chosen), max_steps)


def _ties_broken_towards_an_end(world: World, chosen: Flags) -> Ints:
    """Per state, one chosen action. Together they end the episode in as few moves as can be.

    The chosen entries are the edges of a graph of states, with one extra node that stands for
    every end. A breadth-first search from the start finds the shortest path to that node.
    """
    end = len(world.states)
    entries = np.flatnonzero(chosen)
    sources, actions = np.unravel_index(entries, world.shape)
    outcomes = world.first_outcome[entries]
    targets = np.where(world.ends[outcomes], end, world.next_state[outcomes])
    edges = sparse.csr_array((np.ones(len(entries)), (sources, targets)), shape=(end + 1, end + 1))
    _, came_from = csgraph.breadth_first_order(edges, int(world.starts[0]))

    next_on_path = np.full(len(world.states), NO_STATE)
    node = end
    while came_from[node] >= 0:  # SciPy gives a negative number where nothing comes before
        next_on_path[came_from[node]] = node
        node = came_from[node]

    is_on_path = next_on_path[sources] == targets
    action_of: Ints = chosen.argmax(axis=1)
    action_of[sources[is_on_path]] = actions[is_on_path]
    return action_of


def _route_of(world: World, chosen: Flags, action_of: Ints, max_steps: float) -> Route:
    """Take each state's `action_of`. `chosen` is only used to find the first tie on the way."""
    # No route is longer than there are states, so this episode is never cut off.
    episode = Episode(world, len(world.states) + 1, np.random.default_rng(0), with_noise=False)
    moves = rollout_until_loop(episode.state, action_of.item, steps_in(episode))
    length = len(moves)

    choices_on_the_way = chosen[[move.state for move in moves]].sum(axis=1)
    ties = np.flatnonzero(choices_on_the_way > 1)
    first_tie = int(ties[0]) if ties.size else None

    if not moves[-1].ended:
        return Route(moves, RouteEnding.LOOP, first_tie, length)
    if length > max_steps:
        return Route(moves[: int(max_steps)], RouteEnding.CUT, first_tie, length)
    ending = RouteEnding.GOAL if moves[-1].kind == MoveKind.GOAL else RouteEnding.MINE
    return Route(moves, ending, first_tie, length)
