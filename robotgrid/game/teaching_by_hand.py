"""Teaching by hand: the player carries and steers a real Q-learner, which then walks alone.

The robot learns only from the moves that it is steered through, with one update for each. The fewer
moves it takes to teach it the way home, the more stars the player wins.
"""

from collections import deque
from collections.abc import Iterable

from robotgrid.errors import InputError
from robotgrid.game.greedy_walks import always_gets_home, best_moves, walk_without_guessing
from robotgrid.levels.level import Level
from robotgrid.mdp.episode import Move
from robotgrid.mdp.rollout import move_in
from robotgrid.mdp.world import MoveKind
from robotgrid.training.step_record import StepRecord
from robotgrid.training.trainer import Trainer

TWO_STAR_LIMIT = 1.5  # times par, in moves
LEAST_CHANGE = 1e-6  # a move that changes a value by a smaller share than this is not advised


def check_teachable(level: Level) -> None:
    """The player sees only cells, so a cell and an action must decide all that happens."""
    world = level.world
    if level.grid is None or level.settings.slip or world.has_bonuses or world.has_objects:
        raise InputError(f"{level.name}: teach needs a map with no slip, lightning or keys")


class Teaching:
    def __init__(self, level: Level, taught_moves: Iterable[tuple[int, int]] = ()) -> None:
        """A robot that has been taught `taught_moves`, each a cell and the action taken there."""
        check_teachable(level)
        self.level = level
        self._teach_afresh(taught_moves)

    def _teach_afresh(self, taught_moves: Iterable[tuple[int, int]]) -> None:
        self.run = Trainer(self.level, seed=0)
        self.taught_moves: list[tuple[int, int]] = []
        self.cell = self._start  # where the robot stands
        for cell, action in taught_moves:
            self.carry(cell)
            self.steer(action)

    @property
    def _start(self) -> int:
        return int(self.level.world.starts[0])

    def carry(self, cell: int) -> None:
        """Put the robot down somewhere else. It is free, and teaches nothing."""
        if cell not in range(self.level.places) or not self.level.world.can_act[cell]:
            raise InputError("The robot cannot stand there.")
        self.cell = cell

    def steer(self, action: int) -> StepRecord:
        """Make the robot take an action and learn from it. After an ending, it is at the start."""
        if action not in range(len(self.level.world.actions)):
            raise InputError("The robot has no such move.")
        step = _take_step(self.run, self.cell, action)
        self.taught_moves.append((self.cell, action))
        episode_is_over = self.run.position.length == 0
        self.cell = self._start if episode_is_over else self.run.position.state
        return step

    def undo(self) -> None:
        """Forget the last move, and stand where it was made."""
        if not self.taught_moves:
            raise InputError("There is no move to undo.")
        cell, _ = self.taught_moves[-1]
        self._teach_afresh(self.taught_moves[:-1])
        self.cell = cell

    def walk(self, start: int) -> list[Move]:
        """The moves that it makes alone. It stops where it would have to guess."""
        return walk_without_guessing(self.level.world, self.run.greedy(), start)

    def gets_home(self, start: int) -> bool:
        return always_gets_home(self.level.world, self.run.greedy(), start)

    @property
    def stars(self) -> int:
        """0 until it gets home from every start. Then 3 for par, and fewer for more moves."""
        if not all(map(self.gets_home, self.level.world.starts.tolist())):
            return 0
        par = self.level.settings.teach
        if len(self.taught_moves) <= par:
            return 3
        return 2 if len(self.taught_moves) <= TWO_STAR_LIMIT * par else 1

    def helpful_move(self, start: int) -> Move | None:
        """A move to teach next, to a robot that does not get home from `start`.

        It would either make a way home look better, or correct what the robot believes of the way
        that it takes. Each such move is tried on a copy, and the one that teaches most is chosen.
        Return None if none would change anything.
        """
        benefit = {}
        for move in self._shortest_way_home(start):
            benefit[move] = self._change_from(move)  # only a rise helps
        for move in self._moves_it_favours(start):
            benefit[move] = abs(self._change_from(move))  # any correction helps
        best = max(benefit, key=lambda move: benefit[move])
        return best if benefit[best] > LEAST_CHANGE else None

    def _moves_it_favours(self, start: int) -> list[Move]:
        """Its walk, and then the best moves where that stops, unless the episode has ended."""
        moves = self.walk(start)
        if moves and moves[-1].ended:
            return moves
        stop = moves[-1].next_state if moves else start
        return moves + best_moves(self.level.world, self.run.greedy(), stop)

    def _shortest_way_home(self, start: int) -> list[Move]:
        """The way home that needs the fewest new moves, as it may join one that is known.

        It is a breadth-first search, for a goal or for a cell from which the robot gets home.
        """
        world = self.level.world
        ways: dict[int, list[Move]] = {start: []}
        waiting = deque([start])
        while waiting:
            cell = waiting.popleft()
            if self.gets_home(cell):
                return ways[cell] + self.walk(cell)
            way = ways[cell]
            for action in range(len(world.actions)):
                move = move_in(world, cell, action)
                if move.kind == MoveKind.GOAL:
                    return [*way, move]
                if not move.ended and move.next_state not in ways:
                    ways[move.next_state] = [*way, move]
                    waiting.append(move.next_state)
        return []

    def _change_from(self, move: Move) -> float:
        """How far teaching a move would raise its value, as a share of that value's size."""
        copy = self.run.copy()
        _take_step(copy, move.state, move.action)
        old = float(self.run.q[move.state, move.action])
        new = float(copy.q[move.state, move.action])
        return 0.0 if new == old else (new - old) / max(abs(old), abs(new))


def _take_step(run: Trainer, cell: int, action: int) -> StepRecord:
    """One real step of Q-learning, from a cell and with an action that we choose."""
    # With its length put back to 0, an episode does not run into max-steps.
    run.position = run.position._replace(state=cell, length=0)
    run.force(action)
    run.advance(1, trace=1)
    return run.recent(1)[0]
