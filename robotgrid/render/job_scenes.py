"""A job's board, with its order marked on it: before a try, after one, and when asked why."""

from robotgrid.game.jobs.job import Job
from robotgrid.game.jobs.placement_result import PlacementResult, RobotResult
from robotgrid.game.jobs.route_parting import Parting
from robotgrid.levels.level import Level
from robotgrid.render.colours import PenName
from robotgrid.render.route_playback import RoutePlayback
from robotgrid.render.scene import Scene, ValueTable

PARTING_SIGN = "◆"
LAPS = 3  # of an endless loop, shown before the verdict
OBEYING_PEN: PenName = "text"  # for a route that obeys the order; no robot has this colour
PENS_BY_ROBOT_NAME: dict[str, PenName] = {"": "gold", "Blue": "robot", "Violet": "violet"}


def pen_of(result: RobotResult) -> PenName:
    """The colour of a robot's route, and of the words about it."""
    return PENS_BY_ROBOT_NAME[result.name]


def playback_of(result: PlacementResult) -> RoutePlayback:
    routes = [robot.route + robot.loop * LAPS for robot in result.robot_results]
    return RoutePlayback(routes, celebrates=not result.failure)


def starting_scene(job: Job, level: Level) -> Scene:
    """Every robot at the start, a cross on each flower to spare, and a number on each one's exit.

    `level` is the job's own, with or without pieces on it.
    """
    start = int(level.world.starts[0])
    scene = Scene(level, start, other_robots=[start] * (len(job.robots) - 1))
    if job.level.settings.must_avoid:
        scene.signs = dict.fromkeys(job.robots[0].order.flowers, "✗")
    if job.level.settings.must_reach:
        for number, robot in enumerate(job.robots, 1):
            scene.signs |= dict.fromkeys(robot.order.exits, str(number))
    return scene


def unpaid_scene(job: Job, unpaid: PlacementResult) -> Scene:
    """The job before any piece is placed, with the route that each robot would take."""
    first, *others = unpaid.robot_results
    scene = starting_scene(job, first.level)
    scene.route = first.route
    scene.route_pen = pen_of(first)
    for second in others:
        scene.cycle = second.route
        scene.cycle_pen = pen_of(second)
    return scene


def judged_scene(job: Job, result: PlacementResult, finished: RoutePlayback) -> Scene:
    """The end of the walk, on a floor that is lit by the solution's values.

    Collected parcels are gone. Lightning and flowers are back, as the next try is planned here.
    """
    main = result.main_result
    scene = starting_scene(job, main.level)
    finished.stage(scene)
    scene.cleared = main.order.parcels.intersection(scene.cleared)
    # Its last state would hide whatever it took on the way, so use the first for that place.
    last_move = scene.moves[-1]
    scene.robot = main.level.world.state_at(scene.place_of(last_move.next_state))
    scene.moves = [last_move._replace(next_state=scene.robot)]
    # Rounding lets values that are equal but for floating-point error tie.
    scene.value_table = ValueTable(main.level.world, main.q.round(9), is_ranked=True)
    return scene


def explained_scene(job: Job, result: RobotResult) -> Scene:
    """One robot alone at the start, with its route and, if it failed, a route that obeys.

    A sign marks the cell where those part.
    """
    scene = starting_scene(job, result.level)
    show_only(scene, result, result.route[0].state)
    scene.route = result.route
    scene.route_pen = pen_of(result)
    scene.cycle = result.wanted if result.failure else ()
    scene.cycle_pen = OBEYING_PEN
    parting = Parting.of(result)
    if parting:
        scene.signs[scene.place_of(parting.state)] = PARTING_SIGN
    return scene


def show_only(scene: Scene, result: RobotResult, state: int) -> None:
    """Show this robot alone, in its own colour: a scene's `robot` is blue, and others violet."""
    if result.robot == 0:
        scene.robot = state
        scene.other_robots = []
    else:
        scene.robot = None
        scene.other_robots = [state]
