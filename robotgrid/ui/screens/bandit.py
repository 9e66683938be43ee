"""The screen for playing a bandit by hand, against a robot. The rules are in `BanditGame`."""

from functools import partial

from textual.app import ComposeResult

from robotgrid.errors import InputError
from robotgrid.formatting import signed
from robotgrid.game.bandit_game import MEDALS, BanditGame
from robotgrid.game.bandit_match import BanditMatch
from robotgrid.levels.level import Level
from robotgrid.training.run import fresh_seed
from robotgrid.ui.app_context import AppContext
from robotgrid.ui.key_bindings import Key
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.widgets.bandit_game_panels import ARM_KEYS, ArmClicked, SlotMachines, TugOfWar
from robotgrid.ui.widgets.text_panel import Note, Paragraph

PAGE = 5  # arms
HABITS = {
    "ε-greedy": "mostly pulls its best arm so far, and now and then any arm",
    "UCB": "favours the arms that it knows least about",
    "greedy": "always pulls its best arm so far",
    "softmax": "pulls an arm more often the better it has paid",
}


class BanditScreen(BaseScreen):
    HELP_INTRODUCTION = (
        "Each machine pays by chance, and some pay more than others on average. Every pull spent "
        "on finding the best is one less to spend on it. A dot is one payment, and a green line is "
        "their mean. The robot plays the same machines out of your sight. At the end, the true "
        "values are shown, and the winner is whoever pulled the better machines, luck aside."
    )
    HELP_SHOWS_TILES = False

    def __init__(self, app_context: AppContext, level: Level) -> None:
        super().__init__(app_context)
        self.tug_of_war = TugOfWar()
        self.machines = SlotMachines()
        self.note = Note()
        self._reported_problem = ""
        self._open_match(level)

    def _open_match(self, level: Level) -> None:
        """Whoever has watched the robot learn a problem knows its best arm, and needs another."""
        run = self.app_context.home.run
        if run.position.steps:
            self.match = BanditMatch(level, fresh_seed(), watched_seed=run.seed)
        else:
            self.match = BanditMatch(level, run.seed)
        self.selected = self.game.arms[-1] if self.game.arms else 0
        self.resumed_at = len(self.game.arms)  # pulls that were made on an earlier visit

    @property
    def game(self) -> BanditGame:
        return self.match.game

    def compose(self) -> ComposeResult:
        yield self.status
        yield self.tug_of_war
        yield self.machines
        yield self.note
        yield self.controls

    def on_mount(self) -> None:
        self.paint()

    def own_keys(self) -> list[Key]:
        return [
            Key(
                "space,down",
                lambda: self._pull(self.selected),
                "Pull",
                "The marked machine. Or click one, or press its number",
            ),
            Key("left", partial(self._select, -1), "Machine to the left", "Move the mark"),
            Key("right", partial(self._select, 1), "Machine to the right", "Move the mark"),
            Key("pageup", partial(self._select, -PAGE)),
            Key("pagedown", partial(self._select, PAGE)),
            Key("enter", self._play_again, "Play again", "After a game, start the next"),
            Key("r", self._next_game, "New game", "Give this one up, and start another"),
            Key("o", self.match.next_robot, "Opponent", "Play a robot that explores another way"),
            Key("m", self.leave, "Watch", "Go back to the robot"),
            *self.app_context.screen_keys("compare", "campaign", "levels"),
            *(Key(name, partial(self._pull, arm)) for arm, name in enumerate(ARM_KEYS)),
        ]

    def on_arm_clicked(self, event: ArmClicked) -> None:
        self.attempt(partial(self._pull, event.arm))

    def _pull(self, arm: int) -> None:
        if arm < len(self.game.names):
            self.selected = arm
            self.resumed_at = 0
            self.match.pull(arm)

    def _select(self, change: int) -> None:
        self.selected = (self.selected + change) % len(self.game.names)

    def _play_again(self) -> None:
        if not self.game.is_over:
            raise InputError("Press space to pull the marked machine, or r for a new game.")
        self._next_game()

    def _next_game(self) -> None:
        self.match.next_game()
        self.resumed_at = 0

    def level_reloaded(self, level: Level) -> None:
        known = self.match.level
        if level.path == known.path and level.fingerprint != known.fingerprint:
            if level.world.is_bandit:
                self._open_match(level)
                self.sync()
            else:
                self.leave()

    def paint(self) -> None:
        game = self.game
        match = self.match
        facts = [("seed", str(game.seed))]
        if match.wins or match.losses:
            facts.insert(0, ("won", f"{match.wins} of {match.wins + match.losses}"))
        self.status.show(game.level.title, "" if game.is_over else "your turn", facts)
        self.tug_of_war.show(game)
        self.machines.show(game, self.selected)
        self.note.show("", *(_words_at_end(game) if game.is_over else self._words_in_play()))
        if game.is_over:
            controls = [self.control("enter", "Play again", is_on=True)]
        else:
            controls = [
                self.control("left", ""),
                self.control("right", ""),
                self.control("space", "Pull")._replace(is_stepper=True),
                self.control("r", "New game"),
            ]
        self.controls.show(*controls, self.control("o", "Opponent"), self.control("colon", "Tools"))
        if match.saved.problem not in ("", self._reported_problem):
            self._reported_problem = match.saved.problem
            self.app_context.warn(match.saved.problem)

    def _words_in_play(self) -> list[Paragraph]:
        game = self.game
        untried = len(game.names) - len(set(game.arms))
        if not game.arms:
            advice = "Which machine pays best? Click one, or press its number."
        elif self.resumed_at:
            advice = "This is the game that you left. Play on, or press r for a new one."
        elif game.pulls_left <= len(game.names):
            advice = "Few pulls are left, so there is little time to use anything new."
        elif untried:
            advice = f"Stay with a good one, or explore? You have not tried {untried} of them."
        else:
            advice = "You have tried them all, but a few pulls can mislead."
        habit = f"The robot {HABITS[game.robot]}."
        if game.is_known:
            habit += " You have seen these arms before, so this game is only practice."
        return [Paragraph(advice, bold=True), Paragraph(habit, "dim")]


def _words_at_end(game: BanditGame) -> list[Paragraph]:
    """Who chose better, whether the totals agree, and how the player stands among many robots."""
    result = game.result
    took_more = sum(game.rewards) - sum(game.robot_rewards)
    if result.lead > 0 and game.doubt:
        headline = Paragraph(f"No win: {game.doubt}.", bold=True)
    elif result.lead > 0:
        words = "You win!" if took_more > 0 else "You win: the robot was only luckier."
        headline = Paragraph(words, "good", bold=True)
    elif result.lead < 0:
        words = "The robot wins: you were only luckier." if took_more > 0 else "The robot wins."
        headline = Paragraph(words, "robot", bold=True)
    else:
        headline = Paragraph("A draw.", bold=True)
    if result.medal:
        headline = headline._replace(text=f"{headline.text}  ● You earn a {result.medal} medal.")

    best = max(game.true_values) * game.total_pulls
    worths = (
        f"Luck aside: you {signed(result.worth, 3)}, the robot {signed(result.robot_worth, 3)}, "
        f"and the best machine every time {signed(best, 3)}."
    )
    field = f"You did better than {int(100 * result.share_beaten)}% of ε-greedy robots here."
    if game.doubt and result.lead <= 0 and result.share_beaten >= MEDALS["bronze"]:
        field = f"No medal: {game.doubt}."
    return [headline, Paragraph(worths), Paragraph(field, "dim")]
