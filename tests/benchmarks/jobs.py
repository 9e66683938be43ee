"""Judging, solving and inventing jobs: python -m tests.benchmarks.jobs"""

import time

from robotgrid.game.campaign import campaign
from robotgrid.game.jobs.job import Job
from robotgrid.game.jobs.job_generator import DIFFICULTIES, generate_job
from robotgrid.game.jobs.obedience_margin import widest_margin
from robotgrid.game.jobs.par_search import find_par
from robotgrid.game.jobs.placement_result import PlacementResult


def seconds(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


jobs = [Job.of(stage.level) for stage in campaign() if stage.kind == "job"]
print("slowest par", max(seconds(find_par, job) for job in jobs))
print(
    "slowest trial",
    max(seconds(PlacementResult.of, job, find_par(job).solutions[0]) for job in jobs),
)
print("slowest margin", max(seconds(widest_margin, job, find_par(job).solutions) for job in jobs))
for name in DIFFICULTIES:
    print(
        "slowest of 50,", name, max(seconds(generate_job, name, seed) for seed in range(100, 150))
    )
