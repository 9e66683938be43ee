"""A contract's room as a picture with a heading: waiting, learning, walking, or judged."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from robotgrid.formatting import signed, with_count
from robotgrid.game.contracts.contract import Room
from robotgrid.game.contracts.contract_demo_learner import ContractDemoLearner
from robotgrid.game.contracts.price_judging import RoomResult
from robotgrid.game.contracts.robot_payslip import money
from robotgrid.mdp.episode import Move
from robotgrid.mdp.world import MoveKind
from robotgrid.render.animation import LANDED, OVER, STILL, duration, pay_for_events
from robotgrid.render.job_scenes import LAPS, OBEYING_PEN
from robotgrid.render.scene import Scene, ValueTable

SECONDS_TO_STEP = 0.2
SECONDS_TO_READ_PAY = 0.25  # the pause after a step that pays, if it has no animation
SECONDS_TO_ACT = 0.9
LAP_QUICKENING = 0.6  # each lap of a loop takes this share of the time of the one before
LONGEST_WALK = 9  # seconds; a longer one is hurried


class RoomView(NamedTuple):
    title: str
    note: str  # beside the title
    scene: Scene
    time: float = STILL  # within the animation of the scene's last move
    suits_player: bool | None = None  # None until the walk is over


def _title_of(room: Room) -> str:
    return f"Inspection: {room.name}" if room.is_inspection else room.name


def waiting_view(room: Room) -> RoomView:
    """The robot at the start."""
    scene = Scene(room.level, int(room.level.world.starts[0]))
    return RoomView(_title_of(room), "", scene)


def planted_view(room: Room, untouched: RoomResult) -> RoomView:
    """A loophole's room, with the route that the robot took before anything was planted."""
    view = waiting_view(room)

    def same_place(state: int) -> int:
        return room.level.world.state_at(untouched.level.world.place_of(state))

    view.scene.route = [
        move._replace(state=same_place(move.state), next_state=same_place(move.next_state))
        for move in untouched.route
    ]
    return view._replace(note="its usual route")


def learning_view(room: Room, learner: ContractDemoLearner) -> RoomView:
    """The robot as it explores. The floor is lit by its values for the room as it begins."""
    run = learner.run
    table = ValueTable(run.world, run.q, run.visits, state=int(run.world.starts[0]))
    scene = Scene(run.level, run.position.state, value_table=table)
    return RoomView(_title_of(room), with_count(run.position.steps, "step"), scene)


class RoomWalk:
    """A judged route, timed. It can be viewed at any moment, as a film can."""

    def __init__(self, result: RoomResult) -> None:
        self.result = result
        self.moves = result.route + result.loop * LAPS + _unlucky_lap(result)
        seconds = [
            (SECONDS_TO_STEP + _seconds_to_linger(move)) * LAP_QUICKENING ** self._lap_of(index)
            for index, move in enumerate(self.moves)
        ]
        hurry = min(1, LONGEST_WALK / sum(seconds))
        self._starts = list(accumulate((one * hurry for one in seconds), initial=0.0))
        self.seconds = self._starts[-1]

    def _lap_of(self, index: int) -> int:
        """0 for the route itself or an ending, and then 1, 2 and so on for the laps that repeat."""
        repeated = index - len(self.result.route)
        if repeated < 0 or self.moves[index].ended:
            return 0
        return 1 + repeated // len(self.result.loop)

    def _position(self, seconds: float) -> tuple[int, float]:
        """The index of the move that is being made, and the time within its animation."""
        if seconds >= self.seconds:
            return len(self.moves) - 1, STILL
        index = bisect_right(self._starts, seconds) - 1
        start, end = self._starts[index : index + 2]
        lingering = _seconds_to_linger(self.moves[index])
        spent = (seconds - start) / (end - start) * (SECONDS_TO_STEP + lingering)
        if spent <= SECONDS_TO_STEP:
            return index, LANDED * spent / SECONDS_TO_STEP
        return index, LANDED + (OVER - LANDED) * (spent - SECONDS_TO_STEP) / lingering

    def finished_moves(self, seconds: float) -> Sequence[Move]:
        """The moves that have landed by then."""
        index, time = self._position(seconds)
        return self.moves[: index + 1 if time >= LANDED else index]

    def view(self, seconds: float) -> RoomView:
        result = self.result
        index, time = self._position(seconds)
        finished = self.finished_moves(seconds)
        scene = Scene(
            result.level,
            self.moves[index].next_state,
            self.moves[: index + 1],
            route=finished,
            celebrates=not result.failure,
            shows_pay=True,
        )
        note = f"pay {signed(sum(move.reward for move in finished))}"
        if seconds < self.seconds:
            return RoomView(_title_of(result.room), note, scene, time)
        if not self.moves[-1].ended:
            note = "for ever"
        elif result.runs_a_risk:
            note += f" this time, {money(result.payslip.did_total)} on average"
        return RoomView(_title_of(result.room), note, scene, time, result.suits_player)


def _unlucky_lap(result: RoomResult) -> list[Move]:
    """A loop that runs a risk ends at last. This is the lap on which it does, if it has one."""
    world = result.level.world
    for index, move in enumerate(result.loop):
        entry = move.state * len(world.actions) + move.action
        for outcome in range(world.first_outcome[entry], world.first_outcome[entry + 1]):
            if world.ends[outcome]:
                ending = move._replace(
                    next_state=world.next_state.item(outcome),
                    reward=world.reward.item(outcome),
                    kind=MoveKind(world.move_kind.item(outcome)),
                    events=world.events_of(outcome),
                )
                return [*result.loop[:index], ending]
    return []


def _seconds_to_linger(move: Move) -> float:
    if duration(move) > LANDED:
        return SECONDS_TO_ACT
    return SECONDS_TO_READ_PAY if pay_for_events(move) else 0


def judged_view(result: RoomResult, with_wanted: bool = False) -> RoomView:
    """The room as the robot left it. `with_wanted` adds the route that obeys, if it differs."""
    walk = RoomWalk(result)
    view = walk.view(walk.seconds)
    if with_wanted and result.failure:
        view.scene.cycle = result.wanted
        view.scene.cycle_pen = OBEYING_PEN
    return view
