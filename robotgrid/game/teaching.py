"""Teaching by hand: the player carries and steers a real Q-learner, which then walks alone."""

import numpy as np

from robotgrid.errors import InputError
from robotgrid.game.orders import move_in
from robotgrid.learning.steps import Step
from robotgrid.learning.trainer import Trainer
from robotgrid.worlds.episode import Move
from robotgrid.worlds.level import Level
from robotgrid.worlds.world import Event

CARRY_ON = 1.5  # two stars, for up to this many times the fewest moves


class Teaching:
    def __init__(self, level: Level) -> None:
        if level.grid is None or level.settings.slip or len(level.grid.bonus_cells):
            raise InputError(f"{level.name}: teach needs a map with no slip and no lightning")
        self.level, self.run = level, Trainer(level, 0)
        self.lessons: list[tuple[int, int]] = []  # each a cell and a move
        self.cell = int(level.world.starts[0])

    def carry(self, cell: int) -> None:
        if not self.level.world.can_act[cell]:
            raise InputError("The robot cannot stand there.")
        self.cell = cell

    def steer(self, action: int) -> Step:
        run = self.run
        run.at = run.at._replace(state=self.cell, length=0)
        run.force(action)
        run.advance(1, trace=1)
        self.lessons.append((self.cell, action))
        self.cell = int(self.level.world.starts[0]) if run.at.length == 0 else run.at.state
        return run.recent(1)[0]

    def undo(self) -> None:
        lessons, self.lessons, self.run = self.lessons, [], Trainer(self.level, 0)
        for self.cell, action in lessons[:-1]:
            self.steer(action)
        if lessons:
            self.cell = lessons[-1][0]

    def walk(self, start: int) -> list[Move]:
        """It follows its table, and stops rather than guess: luck must not pass for learning."""
        greedy, moves, state = self.run.greedy(), list[Move](), start
        while greedy[state].sum() == 1 and all(move.state != state for move in moves):
            moves.append(move_in(self.level.world, state, int(np.argmax(greedy[state]))))
            state = moves[-1].next_state
        return moves

    def gets_home(self, start: int) -> bool:
        return any(move.event == Event.GOAL for move in self.walk(start))

    @property
    def stars(self) -> int:
        if not all(map(self.gets_home, self.level.world.starts.tolist())):
            return 0
        moves, par = len(self.lessons), self.level.settings.teach
        return 1 + (moves <= CARRY_ON * par) + (moves <= par)
