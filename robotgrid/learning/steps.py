"""One step as the screen tells it: what happened, and the arithmetic of the update."""

from typing import NamedTuple

from robotgrid.settings import ALGORITHMS
from robotgrid.worlds.episode import Move
from robotgrid.worlds.world import Event, World


class Update(NamedTuple):
    algorithm: str
    gamma: float
    epsilon: float
    future: float  # what the algorithm took the next state to be worth
    target: float
    old: float
    alpha: float
    new: float
    next_action: int = -1  # SARSA's
    table: str = "A"  # which of Double Q's two tables learned

    @property
    def td_error(self) -> float:
        return self.target - self.old


class Step(NamedTuple):
    number: int
    episode: int  # counted from 0
    move: Move
    how: int
    update: Update


def read_step(row: list[float], world: World) -> Step:
    """Read what `loop.write_down` wrote."""
    number, episode, entry, outcome, event, how, next_action, length, half, algorithm, is_last = (
        map(int, row[:11])
    )
    reward, score, epsilon, gamma, future, target, old, alpha, new = row[11:]
    state, action = divmod(entry, len(world.actions))
    next_state, went = world.next_state.item(outcome), world.went.item(outcome)
    cut_off = bool(is_last) and event < Event.MINE
    move = Move(state, action, next_state, reward, Event(event), went, cut_off, length, score)
    update = Update(
        ALGORITHMS[algorithm], gamma, epsilon, future, target, old, alpha, new, next_action,
        "B" if half else "A",
    )  # fmt: skip
    return Step(number, episode, move, how, update)
