"""Following a policy from a state, a step at a time.

`rollout` is given two functions. The *policy* says which action to take in a state, and
`take_step` carries that action out. Which `take_step` to use depends on the world:

- where chance plays a part, `steps_in(episode)`, which draws its luck from the episode;
- where it plays none, `partial(move_in, world)`, which can start from any state.
"""

from collections.abc import Callable, Iterator
from typing import Protocol, TypeVar

from robotgrid.mdp.episode import Episode, Move
from robotgrid.mdp.world import MoveKind, World

Policy = Callable[[int], int | None]  # the action to take in a state, or None to stop there


class Step(Protocol):
    """The little that a rollout must know about a step. A Move will do."""

    @property
    def next_state(self) -> int: ...

    @property
    def is_last(self) -> bool: ...


AnyStep = TypeVar("AnyStep", bound=Step)


def rollout(
    start: int, policy: Policy, take_step: Callable[[int, int], AnyStep]
) -> Iterator[AnyStep]:
    """Yield each step, until the episode is over or the policy gives no action.

    A step is only taken when it is asked for, so a caller can stop early, or show one a frame.
    There is no limit on steps: a policy that goes round in a loop never ends.
    """
    state = start
    while True:
        action = policy(state)
        if action is None:
            return
        step = take_step(state, action)
        yield step
        if step.is_last:
            return
        state = step.next_state


def rollout_until_loop(
    start: int, policy: Policy, take_step: Callable[[int, int], Move]
) -> list[Move]:
    """The moves of a rollout with no chance in it: to its end, or once round its loop.

    With no chance, a robot that comes back to a state would do the same again for ever.
    """
    moves = []
    passed = set()
    for move in rollout(start, policy, take_step):
        moves.append(move)
        passed.add(move.state)
        if move.next_state in passed:
            break
    return moves


def steps_in(episode: Episode) -> Callable[[int, int], Move]:
    """A `take_step` that moves an episode on. The rollout must start at `episode.state`."""
    return lambda _state, action: episode.step(action)


def move_in(world: World, state: int, action: int) -> Move:
    """What an action does, in a world with no chance in it.

    The move belongs to no episode, so its length and score mean nothing, and it takes no bonus.
    """
    outcome = world.first_outcome.item(state * len(world.actions) + action)
    return Move(
        state=state,
        action=action,
        next_state=world.next_state.item(outcome),
        reward=world.reward.item(outcome),
        kind=MoveKind(world.move_kind.item(outcome)),
        actual_action=action,
        cut_off=False,
        length=1,
        score=0,
        events=world.events_of(outcome),
    )
