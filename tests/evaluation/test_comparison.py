import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

import robotgrid
from robotgrid.errors import InputError
from robotgrid.evaluation.comparison import parallel_runs
from robotgrid.evaluation.comparison.seed_run import run_seed
from robotgrid.evaluation.comparison.statistics import RunningCurve, p_value, p_value_of_wins

VARY = {"algorithm": ["q-learning", "sarsa"]}


def test_seed_k_equals_train_with_seed_k():
    result = robotgrid.compare(
        "frozen-lake", {"alpha": [0.2], "slip": [0.1]}, seeds=3, episodes=60, workers=1
    )
    runs = [
        robotgrid.train("frozen-lake", seed=k, episodes=60, alpha=0.2, slip=0.1) for k in range(3)
    ]
    (variant,) = result.to_dict()["variants"]
    assert variant["steps"] == sum(run.steps for run in runs)
    assert variant["mean_lengths"] == pytest.approx(np.mean([run.lengths for run in runs], axis=0))
    assert variant["greedy_value"] == pytest.approx(np.mean([run.greedy_value for run in runs]))


def test_results_do_not_depend_on_the_workers(monkeypatch):
    def compare(**options):
        return robotgrid.compare("cliff", VARY, seeds=6, steps=3000, **options).to_dict()

    alone = compare(workers=1)
    monkeypatch.setattr(parallel_runs, "PROBE_SECONDS", 0)
    monkeypatch.setattr(parallel_runs, "SECONDS_WORTH_PROCESSES", 0)
    monkeypatch.setattr(parallel_runs, "SECONDS_WORTH_FORKING", 0)
    with ThreadPoolExecutor(3) as threads:
        assert compare(executor=threads) == alone
    assert compare(workers=2) == alone


def test_short_work_starts_no_workers_however_long_a_busy_machine_holds_it_up(monkeypatch):
    def held_up(*arguments):
        time.sleep(0.05)
        return run_seed(*arguments)

    monkeypatch.setattr(parallel_runs, "run_seed", held_up)
    monkeypatch.setattr(parallel_runs, "can_fork", lambda: False)
    monkeypatch.setattr(parallel_runs, "SECONDS_WORTH_PROCESSES", 0.2)
    monkeypatch.setattr(parallel_runs, "worker_pool", lambda *_: pytest.fail("it started workers"))
    comparison = robotgrid.compare("SG", VARY, seeds=4, episodes=2).comparison
    assert comparison.done == 8


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its workers")
def test_workers_that_start_as_copies_give_the_same_results():
    code = f"""
import json, robotgrid
from robotgrid.evaluation.comparison import parallel_runs
parallel_runs.PROBE_SECONDS = parallel_runs.SECONDS_WORTH_FORKING = 0
assert parallel_runs.can_fork()
for count in (1, 2):
    result = robotgrid.compare("cliff", {VARY}, seeds=6, episodes=30, plot="error", workers=count)
    print(json.dumps(result.to_dict()))
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, env=environment)
    alone, forked = done.stdout.splitlines()
    assert alone == forked and done.stderr == b""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its workers")
def test_workers_end_when_their_parent_is_killed():
    code = """
import multiprocessing, os, robotgrid
def die(done):
    if multiprocessing.active_children():
        os._exit(7)
robotgrid.compare("cliff", {"alpha": [0.1, 0.5]}, seeds=10_000, workers=2, progress=die)
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", code]  # its output stays open for as long as a worker lives
    assert subprocess.run(command, capture_output=True, env=environment, timeout=60).returncode == 7


def test_an_executor_that_is_given_does_all_the_work():
    class Counting(ThreadPoolExecutor):
        runs = 0

        def submit(self, function, batch, *rest):
            self.runs += len(batch)
            return super().submit(function, batch, *rest)

    with Counting(1) as executor:
        robotgrid.compare("way-home", VARY, seeds=3, episodes=5, executor=executor)
    assert executor.runs == 6


def test_a_real_difference_is_told_from_noise():
    real = robotgrid.compare("cliff", VARY, seeds=10, workers=1)
    assert "sarsa earns most while training." in real.conclusion()
    luck = robotgrid.compare("way-home", {"alpha": [0.1, 0.101]}, seeds=10, episodes=100, workers=1)
    assert luck.conclusion().startswith("Differences in training return")


def test_cancelling_keeps_what_is_done():
    result = robotgrid.compare(
        "way-home", VARY, seeds=50, episodes=5, workers=1, progress=lambda done: done < 0.1
    )
    assert result.comparison.done == 10


def test_the_statistics_agree_with_scipys():
    rng = np.random.default_rng(0)
    first = rng.normal(0, 1, 9)
    second = rng.normal(1, 3, 14)
    curve = RunningCurve()
    assert p_value(first, second) == pytest.approx(
        stats.ttest_ind(first, second, equal_var=False).pvalue
    )
    for value in first:
        curve.add(np.array([value]))
    assert curve.mean + curve.band == pytest.approx(
        stats.ttest_1samp(first, 0).confidence_interval().high
    )
    assert p_value_of_wins([1] * 6, [0] * 6) == pytest.approx(2 / 2**6)


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({"algorithm": ["sarsa"], "planning": [5]}, "sarsa cannot be combined with planning"),
        ({"alpha": [0.1], "gamma": [0.9], "epsilon": [0.1]}, "one or two"),
        ({"alpha": [2]}, "out of range"),
        ({"alpha": 0.1}, "a list of values"),
        ({"title": ["a"]}, "cannot vary"),
    ],
)
def test_senseless_comparisons_are_refused(vary, message):
    with pytest.raises(InputError, match=message):
        robotgrid.compare("way-home", vary)


def test_cancelling_ends_the_worker_processes():
    alive = []

    def stop_once_they_run(done):
        alive.extend(multiprocessing.active_children())
        return not alive

    robotgrid.compare("cliff", VARY, seeds=50, steps=10**10, workers=2, progress=stop_once_they_run)
    assert len(alive) == 2 and not multiprocessing.active_children()


def test_what_is_plotted_is_what_is_ranked():
    result = robotgrid.compare(
        "random-walk", {"alpha": [0.001, 0.1]}, seeds=5, plot="error", workers=1
    )
    assert result.conclusion() == "alpha 0.1 has the least error." and "optimal" not in str(result)
