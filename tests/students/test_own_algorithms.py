"""A copy of one of our files with a line changed; and compiling, which must never cost a run."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import robotgrid
from robotgrid.errors import InputError
from robotgrid.evaluation.comparison import parallel_runs
from robotgrid.learning.algorithms import ALGORITHMS
from robotgrid.training import time_slices
from robotgrid.training.jit import compiled_driver
from robotgrid.training.timeline import Timeline
from tests.helpers import ROOT, command, level, needs_numba
from tests.terminal import ROBOTGRID
from tests.ui.driving import opened

FILES = sorted((ROOT / "robotgrid/learning/algorithms").glob("[a-z]*.py"))


@pytest.fixture(autouse=True)
def forgetting(monkeypatch):
    monkeypatch.setattr(compiled_driver, "READY", {})
    monkeypatch.setattr(compiled_driver, "PROBLEMS", {})
    monkeypatch.setattr(compiled_driver, "report_problem", compiled_driver._to_stderr)


def copied(name="q_learning", old="", new=""):
    text = (ROOT / f"robotgrid/learning/algorithms/{name}.py").read_text("utf-8")
    assert old in text
    Path("mine.py").write_text(text.replace(old, new), "utf-8")
    return "mine.py"


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_an_unchanged_copy_learns_what_ours_does(file):
    ours = {"planning": 10} if file.stem == "dyna" else {"algorithm": file.stem.replace("_", "-")}
    theirs = robotgrid.train(agent=copied(file.stem), seed=1, steps=500)
    assert (theirs.q == robotgrid.train(seed=1, steps=500, **ours).q).all()
    assert "mine" in str(theirs)


def test_a_changed_line_or_default_takes_effect():
    agent = copied(old="max(self.q", new="min(self.q")
    assert not robotgrid.train(agent=agent, seed=1).optimal
    shorter = robotgrid.train(
        agent=copied("n_step_sarsa", "setting(4", "setting(1"), seed=1, steps=300
    )
    assert (shorter.q == robotgrid.train(algorithm="sarsa", seed=1, steps=300).q).all()


COUNTING = """
    boost = setting(1.0, "its own", 0, 9)

    def prepare(self) -> None:
        self.steps = 0

    def learn(self, state, action, reward, next_state, ended):
        self.steps += 1
        reward += self.boost * bonus(self.steps)
"""


def counting(size=3.0):
    text = (ROOT / "robotgrid/learning/algorithms/q_learning.py").read_text("utf-8")
    start, stop = text.index("\n    def learn"), text.index("        target =")
    helper = f"\nSIZE = {size}\n\n\ndef bonus(steps):\n    return SIZE / steps\n"
    head = text[:start].replace("import Algorithm", "import Algorithm, setting")
    Path("mine.py").write_text(head + COUNTING + text[stop:] + helper, "utf-8")
    return "mine.py"


def test_it_rewinds_and_saves_with_its_own_memory():
    line = Timeline(robotgrid.train(agent=counting(), seed=1, steps=0).run)
    line.advance(300)
    q = line.trainer.q.copy()
    line.advance(300)
    list(line.seek(300))
    assert line.trainer.learner.steps == 300 and (line.trainer.q == q).all()
    robotgrid.train(agent="mine.py", seed=1, steps=100).save("mine.rgrun")
    assert (robotgrid.train(agent="mine.py", resume="mine.rgrun", steps=200).run.q == q).all()
    del ALGORITHMS["mine"]
    with pytest.raises(InputError, match="Add its --agent"):
        robotgrid.train(resume="mine.rgrun")


@needs_numba
def test_it_is_compiled_and_no_edit_leaves_a_stale_copy():
    tables = []
    for size in (3.0, 50.0, 3.0):  # only a constant that a helper reads is edited
        slow, fast = (robotgrid.train(agent=counting(size), seed=1, steps=0).run for _ in range(2))
        slow.advance(3000)
        fast.compile()
        fast.advance(3000)
        assert fast.is_compiled and (fast.q == slow.q).all() and fast.learner.steps == 3000
        tables.append(fast.q.tolist())
    assert tables[0] == tables[2] != tables[1]


@needs_numba
def test_one_that_cannot_be_compiled_runs_anyway_and_says_so_once(capsys):
    agent = copied(old="        target =", new="        import fractions\n        target =")
    run = robotgrid.train(agent=agent, seed=1, steps=0).run
    for _ in range(2):
        run.compile()
        run.advance(100)
    assert not run.is_compiled and capsys.readouterr().err.count("cannot compile mine") == 1


@pytest.mark.parametrize(
    ("new", "message"),
    [("self.q[999]", r"mine.py:\d+: in learn: .*IndexError"), ("[1e308 * 10]", "NaN or infinity")],
)
def test_a_mistake_in_it_is_named(new, message):
    with pytest.raises(InputError, match=message):
        robotgrid.train(agent=copied(old="self.q[next_state]", new=new), seed=1, steps=20)


def test_it_is_compared_with_ours_in_other_processes_too(capsys, monkeypatch):
    agent = copied(old="max(self.q", new="min(self.q")
    here = robotgrid.compare("way-home", agent=agent, seeds=6, episodes=150, workers=1).to_dict()
    monkeypatch.setattr(parallel_runs, "PROBE_SECONDS", 0)
    monkeypatch.setattr(parallel_runs, "SECONDS_WORTH_PROCESSES", 0)
    monkeypatch.setattr(parallel_runs, "SECONDS_WORTH_FORKING", 0)
    assert robotgrid.compare("way-home", agent=agent, seeds=6, episodes=150).to_dict() == here
    assert [variant["settings"]["algorithm"] for variant in here["variants"]] == [
        "q-learning",
        "mine",
    ]
    assert "q-learning earns most" in command(capsys, "compare", "--agent", agent, "--seeds", 6)[1]


def test_a_level_cannot_name_it():
    with pytest.raises(InputError, match="is unknown"):
        level(f"algorithm: {copied()}\nS.G")


async def test_it_rewinds_races_and_shows_its_own_working_and_source_in_the_app():
    agent = copied(old="reward + self.gamma", new="reward + 0.25 * self.gamma")
    async with opened(agent=agent, size=(120, 40), initial_q=8) as app:
        await app.press("n", "n", "b")
        await app.see("-1 + 0.25 × 0.95 × up 8")
        await app.press("C")
        await app.see("mine.py", "reward + 0.25 * self.gamma")
        await app.press("escape", "R")
        await app.see("q-learning · episode", "mine · episode")


@needs_numba
def test_a_long_job_switches_to_compiled_code(monkeypatch):
    monkeypatch.setattr(time_slices, "WORTH_COMPILING", 0)
    monkeypatch.delenv("ROBOTGRID_FAST", raising=False)
    used, real = [], compiled_driver.compiled_engine
    monkeypatch.setattr(
        compiled_driver, "compiled_engine", lambda *parts: used.append(1) or real(*parts)
    )
    robotgrid.train(steps=10**12, progress=lambda done: not used and done < 5e-6)
    assert used


@needs_numba
async def test_the_app_switches_to_compiled_code_at_speed():
    async with opened(paused=False) as app:
        await app.press(*"+" * 8)
        await app.until(lambda: app.run.is_compiled)
        steps = app.run.position.steps
        await app.until(lambda: app.run.position.steps > steps)


TRAIN = """
import robotgrid
from robotgrid.training import time_slices as slices
slices.WORTH_COMPILING = 0
print(robotgrid.train(seed=1, steps=300_000).q.sum())
"""


def train_in_another_process(before="", **variables):
    environment = os.environ | {"NUMBA_CACHE_DIR": "cache"} | variables
    command = [sys.executable, "-c", before + TRAIN]
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=True)
    assert float(done.stdout) == robotgrid.train(seed=1, steps=300_000).q.sum()
    return done.stderr


@needs_numba
@pytest.mark.parametrize("fault", ["import", "no cache"])
def test_a_broken_numba_costs_only_speed_and_is_mentioned_once(fault):
    before = ""
    if fault == "import":
        Path("numba.py").write_text("raise ImportError('Numba needs NumPy 1.0 or less')")
    else:
        before = "import numba.core.caching as c; c.CacheImpl._locator_classes = []"
    complaint = train_in_another_process(before)
    assert complaint.count("\n") == 1 and "goes on in plain Python" in complaint


@needs_numba
def test_an_emptied_cache_file_is_built_again():
    assert train_in_another_process() == ""
    files = list(Path("cache").rglob("*.nb?"))
    for file in files:
        file.write_bytes(b"")
    assert train_in_another_process() == ""
    assert files and all(file.stat().st_size for file in files)


@needs_numba
def test_with_numba_switched_off_it_quietly_learns_in_plain_python():
    assert train_in_another_process(NUMBA_DISABLE_JIT="1") == ""


@needs_numba
def test_sum_gives_the_same_numbers_interpreted_stepped_and_compiled():
    agent = copied(old="max(self.q[next_state])", new="sum(self.q[next_state]) / 4")
    plain, stepped, compiled = (robotgrid.train(agent=agent, seed=1, steps=0).run for _ in range(3))
    plain.advance(1500)
    for _ in range(1500):
        stepped.advance(1, trace=1)
    compiled.compile()
    compiled.advance(1500)
    assert compiled.is_compiled and (plain.q == compiled.q).all() and (plain.q == stepped.q).all()


@needs_numba
def test_one_that_numba_would_run_differently_stays_interpreted(capsys):
    # Python's whole numbers never overflow, and numba's do.
    agent = copied(
        old="        target =", new="        reward += (state + 2) ** 70 % 7\n        target ="
    )
    run = robotgrid.train(agent=agent, seed=1, steps=0).run
    run.compile()
    assert not run.is_compiled and "its numbers would differ" in capsys.readouterr().err


def test_help_lists_the_settings_that_algorithms_declare():
    text = subprocess.check_output([*ROBOTGRID, "train", "--help"], text=True, errors="replace")
    assert all(flag in text for flag in ("--n ", "--trace-decay", "--kappa", "--temperature"))
