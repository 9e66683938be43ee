"""The screen for playing a level by hand: in the open, in fog, or against the robot's ghost.

The game's rules are in `ManualGame`. Par, the ghost's training and the robot's own search in fog
are all worked out in the background, so the player can move before any of them is ready.
"""

from threading import Event

from textual.app import ComposeResult
from textual.containers import Horizontal

from robotgrid.errors import InputError
from robotgrid.game.manual_play import FirstSearch, ManualGame, unseen_map
from robotgrid.game.robot_opponent import GreedyRun, ghost_training, robot_search
from robotgrid.levels.grid import ACTIONS, DOWN, LEFT, RIGHT, UP
from robotgrid.levels.level import Level
from robotgrid.levels.loading import load_level
from robotgrid.mdp.world import Flags
from robotgrid.render.gym_maps import layout
from robotgrid.render.scene import Scene, ValueTable, View
from robotgrid.training.run import fresh_seed
from robotgrid.ui.app_context import AppContext
from robotgrid.ui.background_work import cancellable, drain, in_background
from robotgrid.ui.key_bindings import Key, arrows, digits
from robotgrid.ui.playback import LONGEST_GLIDE
from robotgrid.ui.screens.bandit import BanditScreen
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.widgets.board import Board, Picked
from robotgrid.ui.widgets.scoreboard import Scoreboard, ScoreboardData
from robotgrid.ui.widgets.screen_bars import Control

MOST_GHOST_TRAINING_STEPS = 2_000_000
MOST_GHOST_MOVES = 10_000
ACTION_BUTTONS = 4  # how many of a table world's actions get a button
ACTION_LABEL_WIDTH = 7
TRADE_BY_DIRECTION = {UP: "buy", DOWN: "sell", LEFT: "hold", RIGHT: "hold"}
LEVELS_IN_TURN = (  # after a win, enter opens the next of these
    "way-home",
    "dyna-maze",
    "cliff",
    "windy",
    "four-by-three",
    "frozen-lake",
    "portals",
    "market",
    "testbed",
)


def enter(app_context: AppContext, fog: bool = False) -> BaseScreen:
    session = app_context.home.session
    if session.level.world.is_bandit:
        return BanditScreen(app_context, app_context.level)
    shows_solution = session.view in (View.OPTIMAL, View.ERROR)
    return PlayScreen(app_context, session.level, app_context.seed, fog, shows_solution)


def _level_after(name: str) -> str:
    if name not in LEVELS_IN_TURN:
        return LEVELS_IN_TURN[0]
    return LEVELS_IN_TURN[(LEVELS_IN_TURN.index(name) + 1) % len(LEVELS_IN_TURN)]


class PlayScreen(BaseScreen):
    HELP_INTRODUCTION = (
        "You are the robot now. Each move pays or costs, and your score is the total. Par is what "
        "the best play scores. The ghost is a trained robot to race. In fog you see only what you "
        "have stepped on, which is all that a robot ever sees."
    )

    def __init__(
        self, app_context: AppContext, level: Level, seed: int, fog: bool, shows_solution: bool
    ) -> None:
        super().__init__(app_context)
        self.top = Horizontal(id="top")
        self.board = Board()
        self.scoreboard = Scoreboard()
        self.standings = ScoreboardData(ManualGame(level, seed, fog))
        self.shows_solution = shows_solution
        self.game.assisted = shows_solution
        self.ghost_policy: Flags | None = None  # until a robot has been trained

    @property
    def game(self) -> ManualGame:
        return self.standings.game

    def compose(self) -> ComposeResult:
        yield self.status
        with self.top:
            yield self.board
            yield self.scoreboard
        yield self.controls

    def own_keys(self) -> list[Key]:
        return [
            Key("enter", self._next_level, "Next level", "After a win; in fog, another unseen map"),
            Key("r", self._retry, "Retry", "Start again"),
            Key("b", self._undo, "Step back", "Undo a move; this try then sets no record"),
            Key(
                "f",
                self._toggle_fog,
                "Fog",
                "A new map, seen as the robot sees one: by stepping on it",
            ),
            Key("g", self._toggle_ghost, "Ghost", "Race the trained robot's greedy run"),
            Key(
                "v",
                self._toggle_solution,
                "Answer key",
                "Show the best moves; this try sets no record",
            ),
            Key("tab", self._next_page, "More actions", "In a table world, offer the next nine"),
            Key("m", self.leave, "Watch", "Go back to the robot"),
            *self.app_context.screen_keys("campaign", "levels"),
            *arrows(self._steer, letters=True),
            *digits(self._take_offered_action),
        ]

    # Starting a level

    def on_mount(self) -> None:
        self._show_and_find_par()

    def _show_and_find_par(self) -> None:
        self.paint()
        self.call_after_refresh(lambda: self.start(self._find_par(self.standings), "par"))

    async def _find_par(self, standings: ScoreboardData) -> None:
        def find(cancel: Event) -> None:
            from robotgrid.game.play_medals import PlayPar  # it brings SciPy, which is slow to load

            standings.record_key = standings.game.fingerprint
            standings.par = PlayPar.of(standings.game.level, cancel)

        await cancellable(find)
        self._update_standings()

    def _start_level(self, level: Level, fog: bool) -> None:
        self.standings = ScoreboardData(ManualGame(level, self.game.seed, fog))
        self.shows_solution = False
        self.ghost_policy = None
        self.workers.cancel_node(self)
        self._show_and_find_par()

    def _start_in_fog(self) -> None:
        """The player has seen the map on show, so fog brings another."""
        self._start_level(unseen_map(fresh_seed()), fog=True)

    def level_reloaded(self, level: Level) -> None:
        """Start again only if the edit changed the game, and not, say, the title."""
        if level.path != self.game.level.path:
            return
        if ManualGame(level, seed=0).fingerprint != self.game.fingerprint:
            self._start_level(level, fog=self.game.fog and level.grid is not None)

    def _toggle_fog(self) -> None:
        if self.game.fog:
            self._start_level(self.app_context.home.session.level, fog=False)
        else:
            self._start_in_fog()

    def _next_level(self) -> None:
        if not (self.game.is_over and self.game.has_finished):
            raise InputError("Finish this level first, or press l to pick another.")
        if self.game.fog:
            self._start_in_fog()
        else:
            self.app_context.open_level(load_level(_level_after(self.game.level.name)))

    # Moving

    def on_picked(self, event: Picked) -> None:
        """A click on a neighbouring cell steps there."""
        level = self.game.level
        if level.grid is None:
            return
        place = level.world.place_of(self.game.episode.state)
        for direction in (UP, DOWN, LEFT, RIGHT):
            if event.place in level.grid.beside(place, direction):
                self._move(direction)

    def _steer(self, direction: int) -> None:
        action = _action_for_arrow(self.game.level, direction)
        if action is not None:
            self._move(action)

    def _take_offered_action(self, index: int) -> None:
        offered = self.standings.offered
        if index < len(offered):
            self._move(offered[index])

    def _next_page(self) -> None:
        self.standings.page += 1
        self.paint()

    def _move(self, action: int) -> None:
        if not self.game.is_over:
            self.game.move(action)
            self._move_ghost()
            self._update_standings()

    def _retry(self) -> None:
        self.game.retry()
        self._after_going_back()

    def _undo(self) -> None:
        if self.game.fog:
            raise InputError("There is no undo in fog: the robot has none either.")
        self.game.undo()
        self._after_going_back()

    def _after_going_back(self) -> None:
        """After a retry or an undo, the medal no longer holds and the ghost must start again."""
        self.standings.award = None
        self.standings.is_record = False
        if self.shows_solution:
            self.game.assisted = True
        self._restart_ghost()
        self.paint()

    def _toggle_solution(self) -> None:
        par = self.standings.par
        if self.game.fog:
            raise InputError("There is no answer key in fog. Press f to lift it.")
        if par and par.judge.optimal_value is None:
            raise InputError(par.judge.problem)
        self.shows_solution = not self.shows_solution
        if not self.game.is_over:
            self.game.assisted = True
        self.paint()

    # Medals and records

    def _update_standings(self) -> None:
        """Called after each move and when par is found, as a medal needs both, in either order."""
        standings = self.standings
        self._award_medal()
        standings.best = self.app_context.progress.best(standings.record_key, "best")
        self.app_context.report_progress_problem()
        if self.game.fog and self.game.search.arrived and standings.robot_search is None:
            standings.robot_search = FirstSearch()  # an empty one, until the real one is ready
            self.start(self._let_robot_search(standings), "search")
        self.paint()

    def _award_medal(self) -> None:
        standings = self.standings
        if not self.game.is_over or standings.par is None or standings.award:
            return
        award = standings.par.award(self.game)
        standings.award = award
        if award and award.counts and not self.game.assisted:
            progress = self.app_context.progress
            standings.is_record = progress.record(standings.record_key, "best", award.mark)

    async def _let_robot_search(self, standings: ScoreboardData) -> None:
        """See how long an untrained robot takes to find home, to set beside the player's search."""
        standings.robot_search = await in_background(robot_search, standings.game.level)
        self.paint()

    # The ghost

    def _toggle_ghost(self) -> None:
        if self.game.fog:
            raise InputError("The ghost would give the way away. Press f to lift the fog.")
        self.standings.wants_ghost = not self.standings.wants_ghost
        if self.ghost_policy is None:
            self.start(self._train_ghost(), "ghost")
        self._retry()

    async def _train_ghost(self) -> None:
        training = ghost_training(self.game.level, self.game.seed, MOST_GHOST_TRAINING_STEPS)
        run = await drain(training)
        assert run
        self.ghost_policy = run.greedy()
        if not self.game.is_over:
            self._after_going_back()

    def _restart_ghost(self) -> None:
        game = self.game
        self.standings.ghost = None
        if self.standings.wants_ghost and self.ghost_policy is not None:
            self.standings.ghost = GreedyRun(game.level, self.ghost_policy, game.seed + game.tries)
            self._move_ghost()

    def _move_ghost(self) -> None:
        """It makes a move for each of the player's, and runs on to its end once they finish."""
        ghost = self.standings.ghost
        if ghost is None:
            return
        if self.game.is_over:
            moves_due = min(self.game.level.settings.max_steps, MOST_GHOST_MOVES)
        else:
            moves_due = len(self.game.moves)
        while not ghost.is_over and len(ghost.moves) < moves_due:
            ghost.step()

    # Drawing

    def paint(self) -> None:
        game = self.game
        scene = self._scene()
        mode = "fog" if scene.seen is not None else "your turn"
        facts = [("seed", str(game.seed)), ("try", str(game.tries))]
        self.status.show(game.level.title, mode, facts)
        self.board.show(scene)
        self.top.set_class(self.board.is_wide, "-stacked")
        self.scoreboard.show(self.standings, scene)
        self.controls.show(
            *self._move_controls(),
            self.control("r", "Retry", is_on=game.is_over),
            self.control("f", "Fog", is_on=game.fog),
            self.control("g", "Ghost", is_on=self.standings.wants_ghost),
            self.control("colon", "Tools"),
        )

    def _scene(self) -> Scene:
        """The board. Fog lifts once the player has found home."""
        game = self.game
        scene = Scene(game.level, game.episode.state, game.moves, game.episode.gone)
        scene.beat = (game.tries, len(game.moves))
        scene.seconds = LONGEST_GLIDE / 2
        if game.fog and not game.search.arrived:
            scene.seen = game.seen
        if self.standings.ghost:
            scene.other_robots = [self.standings.ghost.episode.state]
        if self.shows_solution:
            scene.value_table = self._solution_table(scene)
        return scene

    def _solution_table(self, scene: Scene) -> ValueTable | None:
        """The optimal values for the map as it is now, or None until they are known."""
        par = self.standings.par
        if par is None or par.judge.solution is None:
            return None
        solution = par.judge.solution
        state = scene.state_in(solution.world)
        table = ValueTable(solution.world, solution.q, view=View.OPTIMAL, state=state)
        table.optimal = table.q
        table.is_wrong = solution.is_wrong[solution.world.layer_of(state)]
        return table

    def _move_controls(self) -> list[Control]:
        """Four arrows for a map. For a table world, the first few actions, with their numbers."""
        level = self.game.level
        if level.grid:
            return [self.control(arrow, "") for arrow in ACTIONS]
        controls = []
        for number, action in enumerate(self.standings.offered[:ACTION_BUTTONS], start=1):
            label = level.world.actions[action][:ACTION_LABEL_WIDTH].ljust(ACTION_LABEL_WIDTH)
            controls.append(self.control(str(number), label))
        return controls


def _action_for_arrow(level: Level, direction: int) -> int | None:
    """The action that an arrow key stands for in this level, if any.

    On a map, or a table that is drawn as one, an arrow moves that way. In a market the arrows
    trade: up buys, down sells, and sideways holds.
    """
    if level.grid:
        return direction
    stand_in_map = layout(level)
    if stand_in_map:
        return stand_in_map.actions[direction]
    names = [name.lower() for name in level.world.actions]
    trade = TRADE_BY_DIRECTION[direction]
    return names.index(trade) if trade in names else None
