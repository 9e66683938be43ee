"""A frame from a user's program, as a Scene that the board and the Q-table can draw."""

import numpy as np

from robotgrid.levels.level import Level
from robotgrid.mdp.episode import Move
from robotgrid.mdp.world import ENDINGS, NO_BONUS, MoveKind, World
from robotgrid.render.scene import Scene, ValueTable
from robotgrid.settings import Settings
from robotgrid.students.live.messages import Frame, ShownStep, ShownWorld

NO_STATES_YET = ("…",)


def level_of_shown_world(shown_world: ShownWorld) -> Level:
    """A level that is only for drawing, and has no text.

    We do not know what the world's actions do, so in this one each leaves the robot where it is.
    """
    states = shown_world.states or NO_STATES_YET
    actions = shown_world.actions or NO_STATES_YET
    entries = len(states) * len(actions)
    state_of_entry, action_of_entry = np.divmod(np.arange(entries), len(actions))
    world = World(
        states=states,
        actions=actions,
        first_outcome=np.arange(entries + 1),
        next_state=state_of_entry,
        probability=np.ones(entries),
        reward=np.zeros(entries),
        move_kind=np.full(entries, MoveKind.MOVE),
        actual_action=action_of_entry,
        bonus=np.full(entries, NO_BONUS),
        bonus_reward=np.zeros(0),
        starts=np.zeros(1, int),
        start_probability=np.ones(1),
    )
    settings = (
        Settings(view="map", picture=shown_world.picture) if shown_world.picture else Settings()
    )
    return Level(shown_world.name, settings, world, None, "", None, {}, [])


def scene_of_frame(frame: Frame, level: Level) -> Scene:
    world = level.world
    is_at_rest = frame.ending is not None and frame.last is None  # so only its policy is drawn
    scene = Scene(level, None if is_at_rest else frame.robot, beat=frame.steps)
    if frame.q.shape == world.shape:
        q = np.where(world.allowed, frame.q, -np.inf)
        scene.value_table = ValueTable(world, q, frame.visits)
    step = frame.last
    if step is None:
        return scene

    if move := move_of(step, frame, level):
        scene.moves = [move]
    changed = [step.entry] if step.entry and not step.is_misplaced else []
    for change in changed + step.others:
        if change.place:
            scene.updated = scene.updated or change.place
            scene.changes[change.place] = change.new - change.old
    return scene


def move_of(step: ShownStep, frame: Frame, level: Level) -> Move | None:
    """None if its states or its action are not in the table."""
    if step.state is None or step.action is None or step.next_state is None:
        return None
    world = level.world
    kind = MoveKind.MOVE
    if step.terminated:
        cells = level.settings.picture.replace("/", "")
        is_goal = cells[step.next_state : step.next_state + 1] == "G" or step.reward > 0
        kind = MoveKind.GOAL if is_goal else MoveKind.MINE
    entry = step.state * len(world.actions) + step.action
    for outcome in range(world.first_outcome[entry], world.first_outcome[entry + 1]):
        is_same_ending = (world.move_kind[outcome] in ENDINGS) == step.terminated
        if world.next_state[outcome] == step.next_state and is_same_ending:
            kind = MoveKind(world.move_kind[outcome])
    return Move(
        state=step.state,
        action=step.action,
        next_state=step.next_state,
        reward=step.reward,
        kind=kind,
        actual_action=step.action,
        cut_off=step.truncated and not step.terminated,
        length=frame.length,
        score=frame.score,
    )
