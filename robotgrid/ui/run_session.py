"""One run that is being watched, and how it is being looked at."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from robotgrid.errors import InputError
from robotgrid.game.robot_opponent import GreedyRun
from robotgrid.levels.level import Level
from robotgrid.mdp.episode import Move, remembered_states
from robotgrid.mdp.world import Flags, MoveKind
from robotgrid.render.scene import Scene, ValueTable, View
from robotgrid.settings import is_live
from robotgrid.training.episode_history import SCREEN_POINTS
from robotgrid.training.run import FOREVER, Run
from robotgrid.training.step_record import StepRecord
from robotgrid.training.timeline import Timeline
from robotgrid.ui.background_judge import BackgroundJudge

if TYPE_CHECKING:
    from robotgrid.solving.solution import Solution

TRAIL = 50  # steps traced at the end of each batch
MOST_ROUTE_MOVES = 3000  # the error view checks at most this many of the route's moves


class RunSession:
    """A run with its past, its verdict, and the user's selection. `scene` says what to draw."""

    def __init__(self, run: Run) -> None:
        # Rewinding needs copies of the run, so one that cannot be copied has no Timeline.
        self._run_or_timeline = Timeline(run) if run.can_copy else run
        self.background_judge = BackgroundJudge(lambda: self.run)
        self.view = View.LEARNED
        self.selected: int | None = None  # a place; None follows the robot
        self.selected_action: int | None = None
        self.demo: GreedyRun | None = None  # while there is one, it is drawn instead of the run
        self.cycle: Sequence[Move] = ()  # a loop that a diagnosis has found
        self.pending_move: Move | None = None  # the move that a prediction is about
        self.coaching = False
        self.shows_numbers = False
        self.saved_as: Path | None = None  # by the user

    @property
    def run(self) -> Run:
        if not isinstance(self._run_or_timeline, Timeline):
            return self._run_or_timeline
        run: Run = self._run_or_timeline.trainer
        return run

    @property
    def level(self) -> Level:
        return self.run.level

    def require_algorithm(self, feature: str) -> None:
        """Refuse a feature, such as "Tuning", if what is learning is a student's own agent."""
        if self.run.algorithm is None:
            raise InputError(
                f"{feature} needs the built-in learner, as your agent's workings are its own"
            )

    def timeline(self, feature: str) -> Timeline:
        """The Timeline, for a feature that a student's own agent cannot have."""
        self.require_algorithm(feature)
        return self.past()

    def past(self) -> Timeline:
        """The Timeline, for a feature that needs only to rewind. It refuses if there is none."""
        if not isinstance(self._run_or_timeline, Timeline):
            raise InputError("Rewinding needs a copy of your agent, which cannot be made")
        return self._run_or_timeline

    def restarted(self, level: Level, seed: int | None = None) -> "RunSession":
        """A new run of the same kind of learner, with the same solution if that still holds."""
        level.check_readable()
        run = self.run
        if seed is None:
            seed = run.seed
        session = RunSession(run.restarted(level, seed, SCREEN_POINTS))
        session.shows_numbers = self.shows_numbers
        if session.run.world is run.world:
            session.view = self.view
            if all(level.settings[name] == run.settings[name] for name in ("gamma", "max-steps")):
                session.background_judge.judge = self.background_judge.judge
        return session

    def carry_on_in(self, level: Level) -> bool:
        """Go on with this run in a level whose file was edited. Return False if it cannot.

        It can if the world is the same, and each changed setting can be tuned during a run.
        """
        old_level = self.run.first_level
        before = old_level.settings.group("learning")
        after = level.settings.group("learning")
        changes = {name: value for name, value in after.items() if value != before[name]}
        if not old_level.is_same_world(level):
            return False
        if changes:
            are_tunable = all(is_live(name) and name != "max-steps" for name in changes)
            if self.run.algorithm is None or not are_tunable:
                return False
            self.tune(changes)
        self._run_or_timeline.replace_level(replace(level, world=old_level.world))
        return True

    def advance(
        self, steps: int, episodes: int = FOREVER, stop_on: Collection[MoveKind] = ()
    ) -> bool:
        """Take up to so many steps and episodes. Return whether a `stop_on` move ended that."""
        self.clear_overlays()
        self.background_judge.request_verdict()
        # A batch that ends with an episode stops at a step that cannot be known in advance.
        trace = steps if episodes == 1 else TRAIL
        return self._run_or_timeline.advance(steps, episodes, trace=trace, stop_on=stop_on)

    def clear_overlays(self) -> None:
        """Stop drawing a greedy run or a diagnosed loop, as the run or its map has changed."""
        self.demo = None
        self.cycle = ()

    def tune(self, changes: Mapping[str, Any]) -> None:
        self.timeline("Tuning").change(changes)

    def here(self) -> int:
        return self.scene().place_in_focus

    def select(self, place: int, action: int | None = None) -> None:
        self.selected = place
        self.selected_action = action

    # What to draw

    def scene(self) -> Scene:
        """All that the board and the Q-table should show now."""
        run = self.run
        scene = Scene(
            run.level,
            run.position.state,
            selected=self.selected,
            selected_action=self.selected_action,
            route=self._route(),
            cycle=self.cycle,
            shows_numbers=self.shows_numbers,
        )
        demo_moves = len(self.demo.moves) if self.demo else None
        scene.beat = (run.position.steps, demo_moves)
        self._add_robot(scene)
        scene.value_table = self._value_table(scene)
        return scene

    def _add_robot(self, scene: Scene) -> None:
        """Show where the robot is, how it came there, and which bonuses it has taken."""
        run = self.run
        if self.demo:
            scene.robot = self.demo.episode.state
            scene.moves = self.demo.moves
            scene.gone = self.demo.episode.gone
            return
        steps = [] if self.pending_move else run.recent(TRAIL)
        if steps:
            last = steps[-1]
            scene.robot = last.move.next_state
            scene.moves = [step.move for step in steps]
            scene.gone = run.gone(last.episode)
            _add_updates(scene, last)
        else:
            scene.pending_move = self.pending_move
            scene.gone = run.gone(run.position.episodes)

    def _route(self) -> Sequence[Move]:
        """The best route, or else the greedy one for as far as the table decides it."""
        verdict = self.background_judge.verdict
        if verdict is None:
            return ()
        if self.view is View.OPTIMAL:
            return verdict.best_route.moves if verdict.best_route else ()
        return verdict.route.moves[: verdict.route.first_tie] if verdict.route else ()

    def _value_table(self, scene: Scene) -> ValueTable:
        """The values for the chosen view. Until there is a solution, the learned ones are shown."""
        run = self.run
        judge = self.background_judge.judge
        value_table = ValueTable(run.world, run.q, run.visits, state=scene.robot or 0)
        if self.view is View.VISITS:
            value_table.view = self.view
        elif self.view is not View.LEARNED and judge and judge.solution:
            solution = judge.solution
            layer = solution.world.layer_of(scene.state_in(solution.world))
            value_table.view = self.view
            value_table.optimal = solution.q[layer]
            value_table.is_wrong = solution.is_wrong[layer]
            if self.view is View.ERROR:
                value_table.is_wrong = self._mended_on_route(value_table.is_wrong, scene, solution)
        return value_table

    def _mended_on_route(self, is_wrong: Flags, scene: Scene, solution: "Solution") -> Flags:
        """Judge each arrow on the route by the bonuses that will be left when the robot is there.

        `is_wrong` judges every arrow by the bonuses that are left now. By that, an arrow further
        along the best route could look wrong, for leading away from a bonus that will be gone.
        """
        is_wrong = is_wrong.copy()
        route = scene.route[:MOST_ROUTE_MOVES]
        states = remembered_states(self.run.world, solution.world, route)
        for move, state in zip(route, states, strict=True):
            if move.state in scene.states:
                is_wrong[scene.place_of(state)] = solution.is_wrong[state]
        return is_wrong


def _add_updates(scene: Scene, step: StepRecord) -> None:
    """Show the step's main update, and how far it moved each entry in all."""
    if step.update:
        scene.updated = (step.update.state, step.update.action)
    for update in step.updates:
        entry = (update.state, update.action)
        scene.changes[entry] = scene.changes.get(entry, 0.0) + update.new - update.old
