"""Animated GIFs of a robot learning and then walking, drawn by the same code as the app's board.

Each kind of GIF is a stream of Frames. A frame is drawn as soon as it is made, so a run can be
filmed while it trains.
"""

import io
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from time import perf_counter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from robotgrid.errors import InputError
from robotgrid.evaluation.random_policy_values import random_policy_values
from robotgrid.game.contracts.contract_demo_learner import ContractDemoLearner
from robotgrid.game.contracts.price_judging import RoomResult
from robotgrid.game.jobs.job_demo_learner import JobDemoLearner
from robotgrid.game.jobs.placement_result import PlacementResult
from robotgrid.game.robot_opponent import GreedyRun
from robotgrid.levels.level import Level
from robotgrid.render.animation import LANDED, STILL, duration
from robotgrid.render.colours import DARK
from robotgrid.render.gym_maps import layout, scene_on_map
from robotgrid.render.job_scenes import playback_of, show_only
from robotgrid.render.pixel_board import draw_board
from robotgrid.render.plottable import need_plotting
from robotgrid.render.room_scenes import RoomWalk, learning_view
from robotgrid.render.route_playback import RoutePlayback
from robotgrid.render.scene import MOST_MARKS, Scene, ValueTable
from robotgrid.training.run import Run
from robotgrid.training.time_slices import compile_if_long, run_in_slices
from robotgrid.training.timeline import Timeline

if TYPE_CHECKING:
    from PIL.Image import Image

LEARNING_FRAMES = 40
MOST_ANIMATED_MOVES = 40
LONG_WALK_FRAMES = 20  # a walk of more moves than that is shown in this many stills
PLACEMENT_FRAMES = 12  # for which a job's pieces are shown before the learning
FILMED_BATCHES = range(0, 64, 4)  # of a job's learning
FRAME_MILLISECONDS = 100
ENDING_MILLISECONDS = 1800

# In pixels:
LONGEST_SIDE = 420  # of the board
NARROWEST = 260  # room for the caption
CAPTION_HEIGHT = 30
MARGIN = 8

MOST_LABELS = 200


class Frame(NamedTuple):
    scene: Scene
    time: float  # within the animation of the scene's last move
    caption: str


def check_gif_possible(level: Level) -> None:
    need_plotting()
    if not (level.grid or layout(level)):
        raise InputError("a GIF shows a map, and this level is a table. Use a figure")


# A run


def training_gif(run: Run, report: Callable[[float], bool]) -> bytes:
    """Train the run for as long as is planned, filming it.

    `report` hears the share done, and returns whether to go on.
    """
    return _encode(_run_frames(_train_in_stages(run, report)))


def replay_gif(replay: Timeline, steps: int) -> bytes:
    """Film a run again, from where the timeline is up to this many steps."""

    def stages() -> Iterator[Run]:
        for stop in _stops(replay.trainer.position.steps, steps):
            replay.advance(stop - replay.trainer.position.steps)
            yield replay.trainer

    return _encode(_run_frames(stages()))


def _stops(start: int, end: int) -> list[int]:
    """The steps or episodes at which to take a frame: closer at first, when most is happening."""
    shares = [(frame / LEARNING_FRAMES) ** 2.5 for frame in range(LEARNING_FRAMES + 1)]
    return sorted({start + round((end - start) * share) for share in shares})


def _train_in_stages(run: Run, report: Callable[[float], bool]) -> Iterator[Run]:
    """Train the run, and yield it each time that it is due to be filmed."""
    start = run.position
    is_by_episodes = run.planned_steps is None
    if run.planned_steps is None:
        stops = _stops(start.episodes, max(start.episodes, run.settings.episodes))
    else:
        stops = _stops(start.steps, max(start.steps, run.planned_steps))

    share_of_frames = 0.0

    def report_within_stage(_share_of_stage: float) -> bool:
        return report(share_of_frames)

    began = perf_counter()
    for number, stop in enumerate(stops):
        share_of_frames = number / len(stops)
        if is_by_episodes:
            run_in_slices(run, episodes=stop - run.position.episodes, report=report_within_stage)
        else:
            run_in_slices(run, steps=stop - run.position.steps, report=report_within_stage)
        # No one stage need be long enough for compiling to pay, so consider them all together.
        share_of_training = (stop - stops[0]) / max(1, stops[-1] - stops[0])
        compile_if_long(run, perf_counter() - began, share_of_training, is_by_episodes)
        yield run
        if not report(share_of_frames):
            return


def _run_frames(stages: Iterable[Run]) -> Iterator[Frame]:
    """A still of each stage of the learning, and then a walk by the greedy policy."""
    for run in stages:
        yield Frame(_scene_of(run), STILL, f"Learning: episode {run.position.episodes:,}")
    if run.settings.policy == "random":
        return
    walk = GreedyRun(run.level, run.greedy(), run.seed)
    while not walk.is_over and len(walk.moves) < MOST_MARKS:
        walk.step()
    ending = f"Score {walk.episode.score:g}" if walk.moves[-1].is_last else "Still not home"
    playback = RoutePlayback([walk.moves])
    yield from _walk_frames(_scene_of(run), run, playback, "What it learned", ending)


def _scene_of(run: Run) -> Scene:
    state = run.position.state
    return Scene(run.level, state, value_table=_value_table_of(run, state))


def _value_table_of(run: Run, state: int) -> ValueTable:
    """A copy of the run's table, for the map as it is in this state."""
    q = run.q.copy()
    if run.settings.policy == "random":  # it has values, and no move that it prefers
        q = np.where(run.world.allowed, random_policy_values(run.world, q)[:, None], q)
    return ValueTable(run.world, q, run.visits.copy(), state=state)


def _walk_frames(
    background: Scene, run: Run, playback: RoutePlayback, caption: str, ending: str
) -> Iterator[Frame]:
    """The playback's moves on the background, and a last still whose caption is `ending`."""
    is_animated = playback.length <= MOST_ANIMATED_MOVES
    moves_at_once = 1 if is_animated else math.ceil(playback.length / LONG_WALK_FRAMES)
    while playback.done < playback.length:
        playback.advance(moves_at_once)
        scene = replace(background)  # a copy
        playback.stage(scene)
        if scene.value_table and run.world.has_objects:  # it may have walked into another layer
            scene.value_table = _value_table_of(run, scene.robot or 0)
        if is_animated:
            for time in np.arange(0.5, duration(scene.last) + 0.1, 0.5).tolist():
                yield Frame(scene, time, caption)
        else:
            yield Frame(scene, LANDED, caption)
        if playback.done == playback.length:
            yield Frame(scene, STILL, ending)


# A job


def jobs_gif(result: PlacementResult) -> bytes:
    """Film one placement."""
    return _encode(job_frames(result))


def job_frames(result: PlacementResult) -> Iterator[Frame]:
    """The pieces, then the learning of the robot that the verdict is about, then every walk."""
    main = result.main_result
    start = main.route[0].state
    placed = Scene(main.level, start, other_robots=[start] * (len(result.robot_results) - 1))
    for _ in range(PLACEMENT_FRAMES):
        yield Frame(placed, STILL, "You place the rewards")

    job_learner = JobDemoLearner(main)
    for batch, _ in enumerate(job_learner.train_in_batches()):
        if batch in FILMED_BATCHES:
            scene = _scene_of(job_learner.run)
            show_only(scene, main, job_learner.run.position.state)
            yield Frame(scene, STILL, "It learns what pays")

    # The routes come from the solution, so show the learner's arrows only if they agree with it.
    background = _scene_of(job_learner.run) if job_learner.agrees else Scene(main.level)
    verdict = main.headline if result.failure else result.headline
    caption = "It does what you paid for"
    yield from _walk_frames(background, job_learner.run, playback_of(result), caption, verdict)


# A contract or a loophole


def rooms_gif(results: Sequence[RoomResult]) -> bytes:
    """Film the first room in which the robot disobeys, or else the first room."""
    result = next((one for one in results if one.failure), results[0])
    return _encode(room_frames(result))


def room_frames(result: RoomResult) -> Iterator[Frame]:
    learner = ContractDemoLearner(result)
    for batch, _ in enumerate(learner.train_in_batches()):
        if batch in FILMED_BATCHES:
            yield Frame(learning_view(result.room, learner).scene, STILL, "It learns what pays")
    walk = RoomWalk(result)
    for seconds in np.arange(0, walk.seconds, FRAME_MILLISECONDS / 1000).tolist():
        view = walk.view(seconds)
        yield Frame(view.scene, view.time, view.note.capitalize())
    ending = result.misbehaviour.name if result.misbehaviour else "It obeys"
    yield Frame(walk.view(walk.seconds).scene, STILL, ending)


# From frames to a file


def _encode(frames: Iterable[Frame]) -> bytes:
    """The content of a GIF file that shows these frames, over and over."""
    need_plotting()
    images = []
    milliseconds = []
    for frame in frames:
        images.append(_draw_frame(frame))
        ends_a_walk = frame.time == STILL and bool(frame.scene.moves)
        milliseconds.append(ENDING_MILLISECONDS if ends_a_walk else FRAME_MILLISECONDS)
    content = io.BytesIO()
    images[0].save(
        content,
        "GIF",
        save_all=True,
        append_images=images[1:],
        duration=milliseconds,
        loop=0,  # for ever
        optimize=True,
    )
    return content.getvalue()


def _draw_frame(frame: Frame) -> "Image":
    """The board with its labels, and the caption below, in the few colours that a GIF can have."""
    from PIL import Image, ImageDraw

    scene = scene_on_map(frame.scene) or frame.scene
    assert scene.level.grid
    cells_across = max(scene.level.grid.rows, scene.level.grid.columns)
    cell_pixels = max(1, min(10, LONGEST_SIDE // cells_across))
    zoom = max(1, LONGEST_SIDE // (cell_pixels * cells_across))
    canvas = draw_board(scene, cell_pixels, DARK, time=frame.time)
    board = Image.fromarray(canvas.rgb(zoom))

    width = max(board.width, NARROWEST) + 2 * MARGIN
    height = MARGIN + board.height + CAPTION_HEIGHT
    image = Image.new("RGB", (width, height), DARK.gap)
    left = (width - board.width) // 2
    image.paste(board, (left, MARGIN))

    pen = ImageDraw.Draw(image)
    for label in canvas.labels[:MOST_LABELS]:
        pen.text(
            (left + label.x * zoom, MARGIN + label.y * zoom),
            label.text,
            "white",
            anchor="mm",  # the point is the text's middle
            font_size=14,
            stroke_width=2,
            stroke_fill=DARK.gap,
        )
    caption_middle = (width / 2, height - CAPTION_HEIGHT / 2 - 2)
    pen.text(caption_middle, frame.caption, DARK.mark, anchor="mm", font_size=18)
    return image.quantize(128, dither=Image.Dither.NONE)
