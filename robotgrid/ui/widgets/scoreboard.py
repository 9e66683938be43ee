"""The panel beside a game played by hand: the score, the last move, and what comes next."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from rich.segment import Segment

from robotgrid.formatting import short_number, signed, with_count
from robotgrid.game.manual_play import FirstSearch, ManualGame
from robotgrid.game.robot_opponent import GreedyRun
from robotgrid.levels.level import Level
from robotgrid.levels.tile_kinds import TileKind
from robotgrid.mdp.world import World
from robotgrid.render.scene import Scene
from robotgrid.ui.widgets.labelled_values import Figures, figure_lines
from robotgrid.ui.widgets.panel import Line, Panel, Pressed, wrapped
from robotgrid.ui.widgets.pixels_as_text import icon
from robotgrid.ui.widgets.q_update_panel import choice_in_words, result_in_words

if TYPE_CHECKING:
    from robotgrid.game.play_medals import Award, PlayPar

ACTIONS_PER_PAGE = 9  # one for each of the keys 1 to 9
MOST_OUTCOMES = 6  # listed for one action
LISTED_REWARDS = ("goal-reward", "mine-reward", "lightning-reward")
WIDEST_FIGURES = 46
TALL_PANEL = 12  # a taller one has blank lines between its parts
WIDE_PANEL = 60  # a wider one lies under a wide map, where lines are few
LINES_PER_ICON = 5  # with the blank line above it
TIE_TOLERANCE = 1e-9
FOG_INTRODUCTION = "Find the goal. Like the robot, you know only what you have stepped on."


@dataclass
class ScoreboardData:
    """A game, and what it is measured against. The screen fills this in as things are known."""

    game: ManualGame
    par: "PlayPar | None" = None
    award: "Award | None" = None
    record_key: str = ""  # what the player's record on this level is stored under
    best: float | None = None  # that record
    is_record: bool = False  # this game has just set it
    wants_ghost: bool = False
    ghost: GreedyRun | None = None  # a trained robot that plays alongside
    robot_search: FirstSearch | None = None  # what it cost a robot to find the goal in fog
    page: int = 0  # of the menu of actions; it counts on past the last, and wraps round

    @property
    def offered(self) -> list[int]:
        """The actions that the number keys stand for."""
        choices = self.game.choices
        pages = max(1, math.ceil(len(choices) / ACTIONS_PER_PAGE))
        first = (self.page % pages) * ACTIONS_PER_PAGE
        return choices[first : first + ACTIONS_PER_PAGE]


class Scoreboard(Panel):
    data: ScoreboardData | None = None

    def show(self, data: ScoreboardData, scene: Scene) -> None:
        self.data = data
        self.scene = scene
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        """The figures, the last move, and then the ending, the menu of actions or the prices."""
        data = self.data
        if data is None:
            return []
        game = data.game
        gap: list[Line] = [[]] if height > TALL_PANEL else []
        lines = [self.heading("You", width)]
        lines += figure_lines(_figures(data), self.colours, min(width, WIDEST_FIGURES))
        lines += gap
        if data.par and data.par.judge.is_cut_off:
            lines += wrapped(data.par.judge.problem, width, self.colours.bad)
        lines += self._last_move_or_introduction(game, width)
        lines += gap
        if game.is_over:
            lines += self._ending(data, width)
        elif not game.level.grid:
            lines += self._action_menu(data, width)
        elif not game.fog:
            lines += self._price_list(game.level, height - len(lines))
        return lines

    def on_click(self) -> None:
        if self.data and self.data.game.is_over and self.data.game.has_finished:
            self.post_message(Pressed("enter"))

    def _last_move_or_introduction(self, game: ManualGame, width: int) -> list[Line]:
        colours = self.colours
        level = game.level
        move = self.scene.last
        if move:
            words = f"{choice_in_words(move, level.world)} {result_in_words(move, level)}"
            return wrapped(f"{signed(move.reward)}  {words}", width, colours.by_sign(move.reward))
        if not level.grid:
            return wrapped(level.settings.about, width, colours.text)
        introduction = FOG_INTRODUCTION if game.fog else level.settings.about
        lines = wrapped(introduction, width, colours.text)
        return [*lines, [], [colours.dim("Arrows or WASD move.")]]

    def _price_list(self, level: Level, height: int) -> list[Line]:
        """What each kind of tile on this map pays, with its picture if there is room."""
        colours = self.colours
        prices = _tile_prices(level)
        lines = [[colours.dim(f"Each step: {signed(level.settings.step_reward)}")]]
        for kind, price in prices.items():
            words = [
                colours.text(f" {kind.written} "),
                colours.by_sign(price)(signed(price), bold=True),
            ]
            if colours.art and height > LINES_PER_ICON * len(prices):
                first, second, *rest = icon(kind.spec, colours.art)
                lines += [[], first, second + words, *rest]
            else:
                lines.append([colours.gold(kind.spec.glyph), *words])
        return lines if len(lines) <= height else []

    def _action_menu(self, data: ScoreboardData, width: int) -> list[Line]:
        """A market also says what each trade may pay, as nothing else on screen would."""
        colours = self.colours
        level = data.game.level
        state = data.game.episode.state
        answers = self.scene.value_table  # there only if the player has asked to see them
        lines = []
        for number, action in enumerate(data.offered, start=1):
            name = colours.text(level.world.actions[action])
            answer = f"  Q* {short_number(answers.q[state, action])}" if answers else ""
            lines.append([colours.robot(f"{number} ", bold=True), name, colours.good(answer)])
            if level.settings.view == "market":
                odds = _odds_in_words(level.world, state, action)
                for line in wrapped(odds, width - 2, colours.dim):
                    lines.append([colours.dim("  "), *line])
        if len(data.game.choices) > ACTIONS_PER_PAGE:
            lines.append([colours.dim("tab shows more")])
        return lines

    def _ending(self, data: ScoreboardData, width: int) -> list[Line]:
        """A banner with any medal, remarks on the game, and the keys to press next."""
        colours = self.colours
        first_line = [self._banner(data.game)]
        if data.award and data.award.medal:
            first_line.append(colours.gold(f"  ● {data.award.medal} medal", bold=True))
        lines = [first_line]

        remarks = _remarks_on_medal(data) + _remarks_on_robots(data)
        if width > WIDE_PANEL:
            remarks = [" ".join(remarks)]
        for remark in remarks:
            lines += wrapped(remark, width, colours.text)

        keys = "r plays again"
        if data.game.has_finished:
            keys += " · enter goes on"
        return [*lines, [colours.dim(keys)]]

    def _banner(self, game: ManualGame) -> Segment:
        colours = self.colours
        has_ended = game.moves[-1].ended  # running out of moves does not count as an ending
        if game.has_won and has_ended and not game.level.grid:
            return colours.gold.chip("THE END")
        if game.has_won:
            return colours.good.chip("★ YOU WIN")
        if has_ended:
            return colours.bad.chip("✸ YOU LOSE")
        if game.level.world.has_goal:
            return colours.bad.chip("OUT OF MOVES")
        return colours.gold.chip("TIME")


def _figures(data: ScoreboardData) -> Figures:
    """The score and the moves, and whichever other figures this game has."""
    game = data.game
    figures = [("score", short_number(game.episode.score)), ("moves", f"{len(game.moves):,}")]
    if game.fog:
        figures.append(("moves, all tries", f"{game.search.moves:,}"))
        figures.append(("deaths", str(game.search.deaths)))
    if data.par is None:  # it is still being worked out
        figures.append(("par", "…"))
    elif data.par.judge.is_cut_off:
        figures.append(("par", "none"))
    elif data.par.score is not None:
        label = "par, on average" if game.level.world.has_luck else "par"
        figures.append((label, short_number(data.par.score)))
    if data.wants_ghost:
        score = short_number(data.ghost.episode.score) if data.ghost else "training…"
        figures.append(("ghost's score", score))
    return figures


def _remarks_on_medal(data: ScoreboardData) -> list[str]:
    """Why the game won no medal, if it did not, and how it stands to the player's record."""
    game = data.game
    award = data.award
    par = data.par
    remarks = []
    if award and par and par.score is not None:
        if game.level.world.has_luck:
            remarks.append(f"Luck aside, your choices were worth {short_number(award.score)}.")
        if not award.medal:
            moves = with_count(len(game.moves), "move")
            remarks.append(f"No medal: {award.mistakes} of {moves} fell short.")
    if award:
        if game.assisted:
            remarks.append("No record: you had help.")
        elif data.is_record:
            remarks.append("A new personal best!")
        elif par and data.best is not None:
            remarks.append(f"Your record is {par.written_mark(data.best)}.")
    if not game.has_finished and game.level.world.has_goal:
        remarks.append("Only getting home earns a medal.")
    return remarks


def _remarks_on_robots(data: ScoreboardData) -> list[str]:
    """How the player did beside the ghost, and beside a robot that searched the same fog."""
    game = data.game
    remarks = []
    if data.ghost and game.has_finished:
        lead = game.episode.score - data.ghost.episode.score
        if lead > TIE_TOLERANCE:
            remarks.append(f"You beat the ghost by {short_number(lead)}.")
        elif lead < -TIE_TOLERANCE:
            remarks.append(f"You trail the ghost by {short_number(-lead)}.")
        else:
            remarks.append("You tie with the ghost.")
    if data.robot_search and data.robot_search.moves:
        remarks.append(f"You: {_search_in_words(game.search)}.")
        remarks.append(f"Robot: {_search_in_words(data.robot_search)}.")
    return remarks


def _search_in_words(search: FirstSearch) -> str:
    cost = f"{with_count(search.deaths, 'death')}, {with_count(search.moves, 'move')}"
    return cost if search.arrived else f"{cost}, and still lost"


def _odds_in_words(world: World, state: int, action: int) -> str:
    """An entry's outcomes, such as "60% pays +1, 40% pays -1"."""
    entry = state * len(world.actions) + action
    outcomes = range(world.first_outcome[entry], world.first_outcome[entry + 1])
    return ", ".join(
        f"{world.probability[outcome]:.0%} pays {signed(world.reward[outcome], 3)}"
        for outcome in outcomes[:MOST_OUTCOMES]
    )


@lru_cache(maxsize=4)
def _tile_prices(level: Level) -> dict[TileKind, float]:
    """What the map's goals, mines and lightning pay, and any tile whose event has a price.

    A tile with a reward of its own is left out, as it shows that on the board.
    """
    assert level.grid
    kinds_on_map = {tile.kind for tile in set(level.grid.tiles) if tile.reward is None}
    prices = {}
    for kind in TileKind:
        is_priced = bool(kind.spec.events) and kind.spec.event in level.grid.prices
        if kind in kinds_on_map and (is_priced or kind.spec.reward in LISTED_REWARDS):
            prices[kind] = level.grid.usual_reward(kind.spec)
    return prices
