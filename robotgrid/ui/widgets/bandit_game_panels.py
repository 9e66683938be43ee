"""The panels for playing a bandit: its machines, and the tug of war with the robot."""

import numpy as np
from textual import events
from textual.geometry import Offset
from textual.message import Message

from robotgrid.formatting import with_count
from robotgrid.game.bandit_game import BanditGame
from robotgrid.render.canvas import Canvas
from robotgrid.render.colours import rgb
from robotgrid.render.sprites import ROBOT, sprite, stamp
from robotgrid.ui.widgets.panel import Line, Panel, Pressed, left_and_right, padded
from robotgrid.ui.widgets.pixels_as_text import canvas_as_lines
from robotgrid.ui.widgets.slot_machine_row import Machine, MachineRow, amount, usual_range

ARM_KEYS = "1234567890"
FACE_PIXELS = 8
# The tug of war's bar is full at a lead of this many times the range of one pull's reward.
CLEAR_LEAD = 3


class SlotMachines(Panel):
    """The machines as the player has found them. True values are shown once the game is over."""

    game: BanditGame | None = None
    selected = 0

    def __init__(self) -> None:
        super().__init__()
        self._row = MachineRow(estimate_label="mean", needs_plates=True)

    def show(self, game: BanditGame, selected: int) -> None:
        self.game = game
        self.selected = selected
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        game = self.game
        if game is None:
            return []
        machines = [self._machine(game, arm) for arm in range(len(game.names))]
        return self._row.lines(game.level, machines, self.selected, self.colours, width, height)

    def _machine(self, game: BanditGame, arm: int) -> Machine:
        paid = game.paid_by(arm)
        key = ARM_KEYS[arm] if arm < len(ARM_KEYS) else ""
        machine = Machine(
            game.names[arm],
            paid,
            pulls=len(paid),
            estimate=sum(paid) / len(paid) if paid else None,
            was_just_pulled=game.arms[-1:] == [arm],
            is_selected=arm == self.selected,
            plate=f"▸{key or ' '}◂" if arm == self.selected else key,
        )
        if not game.is_over:
            return machine
        return machine._replace(
            plate=f"★ {key}".strip() if game.is_best[arm] else key,
            true_value=game.true_values[arm],
            is_best=game.is_best[arm],
            robot_pulls=game.robot_arms.count(arm),
        )

    def is_stepper_at(self, offset: Offset) -> bool:
        return True  # pulling one arm again and again is the point

    def on_click(self, event: events.Click) -> None:
        x = event.x - self.MARGIN
        arm = self._row.arm_at(x)
        if arm is not None:
            self.post_message(ArmClicked(arm))
        elif len(self._row.arms_shown) < len(self.game.names if self.game else ()):
            is_on_left_arrow = x < self._row.left - 2
            self.post_message(Pressed("pageup" if is_on_left_arrow else "pagedown"))


class ArmClicked(Message):
    def __init__(self, arm: int) -> None:
        super().__init__()
        self.arm = arm


class TugOfWar(Panel):
    """Both totals, a rope that the leader pulls their way, the pulls left, and the robot's face."""

    ON_CARD = False
    game: BanditGame | None = None

    def show(self, game: BanditGame) -> None:
        self.game = game
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        game = self.game
        if game is None:
            return []
        colours = self.colours
        own_total = sum(game.rewards)
        robot_total = sum(game.robot_rewards)
        low, high = usual_range(game.level)
        lead = (own_total - robot_total) / (CLEAR_LEAD * (high - low))
        face = self._face(game, lead)
        if face:
            width -= FACE_PIXELS + 2

        own = [colours.gold(f"You  {amount(own_total, 8)}", bold=True)]
        robot = [colours.robot(f"{amount(robot_total, 8)}  The {game.robot} robot", bold=True)]
        own_cells = round(width * (1 + min(1.0, max(-1.0, lead))) / 2)
        rope = [colours.gold("█" * own_cells), colours.robot("▒" * (width - own_cells))]
        left = [colours.text(f"{with_count(game.pulls_left, 'pull')} left")]
        last = []
        if game.arms:
            last = [colours.dim(f"its last pull paid {amount(game.robot_rewards[-1], 6)}")]
        lines = [
            [],
            left_and_right(own, robot, width, colours.text),
            rope,
            left_and_right(left, last, width, colours.text),
        ]
        if not face:
            return lines
        return [
            [*padded(line, width + 2, colours.text), *part]
            for line, part in zip(lines, face, strict=True)
        ]

    def _face(self, game: BanditGame, lead: float) -> list[Line]:
        """Nothing, in a terminal with too few colours for pictures."""
        theme = self.colours.art
        if theme is None:
            return []
        mood = "calm"
        if game.is_over and game.result.lead:
            mood = "hurt" if game.result.lead > 0 else "glad"
        elif abs(lead) > 0.2:
            mood = "shocked" if lead > 0 else "sly"
        pixels = np.tile(rgb(self.colours.paper), (FACE_PIXELS, FACE_PIXELS, 1))
        stamp(pixels, sprite(ROBOT[mood], FACE_PIXELS, theme), 0, 0)
        return canvas_as_lines(Canvas(pixels, theme, FACE_PIXELS))
