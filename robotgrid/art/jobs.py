"""A job's board, with its order marked on it."""

from robotgrid.art.scene import Scene
from robotgrid.game.jobs.job import Job
from robotgrid.worlds.level import Level


def at_the_start(job: Job, level: Level) -> Scene:
    """`level` is the job's own, with or without pieces on it."""
    start, rules = int(level.world.starts[0]), job.level.settings
    scene = Scene(level, start, crowd=[start] * (len(job.robots) - 1))
    if rules.must_avoid:
        scene.signs = dict.fromkeys(job.robots[0].order.flowers, "✗")
    for number, robot in enumerate(job.robots if rules.must_reach else (), 1):
        scene.signs |= dict.fromkeys(robot.order.doors, str(number))
    return scene
