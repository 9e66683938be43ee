import csv
import io
import json
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

import robotgrid
from robotgrid.cli.main import main
from robotgrid.errors import InputError
from robotgrid.students.marking.examine_class import examine_class
from robotgrid.students.marking.update_check import Intent
from robotgrid.ui import app as shell
from tests.helpers import level
from tests.students import agents
from tests.terminal import ROBOTGRID, needs_posix
from tests.ui.driving import opened

SOURCE = """
import random
class Mine:
    def __init__(self, n_states, n_actions):
        self.q_table = [[0.0] * n_actions for _ in range(n_states)]
        self.alpha, self.gamma = 0.1, 0.95
    def choose_action(self, s):
        ranked = [(value, random.random(), a) for a, value in enumerate(self.q_table[s])]
        return random.choice(ranked)[2] if random.random() < 0.3 else max(ranked)[2]
    def update(self, s, a, r, s2):
        {first}
        target = r + {discount}max(self.q_table[s2])
        self.q_table[s][a] += self.alpha * (target - self.q_table[s][a])
"""


def write(name, first="pass", discount="self.gamma * "):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(SOURCE.format(first=first, discount=discount))
    return name


def examined(kind, method=None, is_thorough=False):
    intent = Intent(method, says_sarsa=kind.method == "sarsa", says_q_learning=True)
    return examine_class(kind, intent, is_thorough=is_thorough)


@pytest.mark.parametrize("kind", agents.EVERY, ids=lambda kind: kind.__name__)
def test_each_agent_gets_its_own_code_and_no_other(kind):
    examination = examined(kind, kind.method)
    assert [fault.code for fault in examination.faults] == [kind.fault] * bool(kind.fault)
    assert not examination.doubts


@pytest.mark.parametrize(
    ("kind", "code"), [(agents.FirstTie, "biased-ties"), (agents.CutIsEnd, "cut-is-end")]
)
def test_a_common_and_mostly_harmless_habit_is_only_a_note(kind, code):
    examination = examined(kind)
    assert (examination.status, [note.code for note in examination.notes]) == ("pass", [code])


def test_with_no_method_set_any_known_one_passes_and_is_named():
    for kind in (agents.Plain, agents.Sarsa, agents.Expected, agents.Double):
        examination = examined(kind)
        assert (examination.status, examination.trainings[0].method) == ("pass", kind.method)


def test_a_count_of_actions_written_into_the_code_is_found():
    class AlwaysFour(agents.Plain):
        def choose(self, s):
            return np.random.randint(4) if np.random.rand() < self.epsilon else self.best(s)

    (fault,) = examined(AlwaysFour, is_thorough=True).faults
    assert "in a world of 6 actions, and never with action 4" in fault.message


def test_a_class_with_actions_of_its_own_is_not_blamed_for_them():
    class Cards:
        def __init__(self):
            self.q = {}

        def choose(self, state):
            row = self.q.setdefault(state, {"hit": 0.0, "stand": 0.0})
            return max(row, key=row.get)

        def learn(self, state, action, reward, next_state):
            row = self.q.setdefault(state, {"hit": 0.0, "stand": 0.0})
            row[action] = row.get(action, 0) + reward

    assert examine_class(Cards, Intent()).status == "unexamined"


def test_a_class_is_not_blamed_for_an_argument_that_we_left_out():
    class NeedsMore(agents.Plain):
        def learn(self, s, a, r, s2, siguientes=()):
            future = max((self.q[s2][b] for b in siguientes), default=0)
            self.q[s][a] += self.alpha * (r + self.gamma * future - self.q[s][a])

    examination = examined(NeedsMore)
    assert examination.status == "unexamined" and "siguientes" in examination.doubts[0].message


def test_rates_that_are_swapped_on_the_way_in_are_found():
    class Swaps(agents.Plain):
        def __init__(self, states, actions, settings):
            super().__init__(states, actions)
            self.gamma, self.alpha = settings.alpha, settings.gamma

    assert [fault.code for fault in examined(Swaps).faults] == ["wrong-rate"]


def test_the_report_gives_a_step_whose_numbers_add_up_and_the_line(capsys):
    assert main(["mark", write("mine.py", discount=""), "--json"]) == 1
    (fault,) = json.loads(capsys.readouterr().out)["agents"][0]["faults"]
    pattern = r"reward (\S+) into .* is (\S+) should .* from (\S+) to (\S+)\. Yours went to (\S+),"
    reward, best, old, right, own = map(float, re.search(pattern, fault["message"]).groups())
    assert right == pytest.approx(old + 0.1 * (reward + 0.95 * best - old), abs=1e-3)
    assert own == pytest.approx(old + 0.1 * (reward + best - old), abs=1e-3) and own != right
    assert fault["message"].endswith("as if γ were 1.")
    assert fault["line"].startswith("mine.py:13: self.q_table[s][a] += ")


def test_one_bad_file_costs_only_its_own_row(capsys):
    firsts = {
        "dies": "__import__('os')._exit(3)",
        "good": "print('x')",
    }
    for name, first in firsts.items():
        write(f"class/{name}.py", first)
    Path("class/=empty.py").write_text("class A: pass")
    assert main(["mark", "class", "--csv"]) == 1
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert [(row["status"], row["codes"]) for row in rows] == [
        ("unexamined", "no-training"),
        ("unexamined", "cannot-run"),
        ("pass", ""),
    ]


def test_an_endless_loop_is_given_up_on_with_its_line():
    (reason,) = robotgrid.mark(write("mine.py", "while True: pass"), seconds=1).reasons
    assert (reason.code, reason.line) == ("timed-out", "mine.py:11: while True: pass")


@pytest.mark.parametrize("name", ["NoGamma", "PastEnd", "Swapped", "OneList", "Backwards"])
def test_training_names_the_bug_before_it_advises_more(name):
    kind = getattr(agents, name)
    diagnosis = robotgrid.train(agent=kind, seed=1, episodes=20).diagnosis
    assert (diagnosis.code, diagnosis.remedy) == (kind.fault, None)


@pytest.mark.parametrize("kind", [agents.Tutorial, agents.Pairs, agents.Sarsa, agents.Double])
def test_a_sound_agent_of_any_method_plugs_in_and_is_healthy(kind):
    result = robotgrid.train(level("S../.M./..G"), agent=kind, seed=1)
    assert result.diagnosis.code == "healthy" and f"Wired as {kind.__name__}" in str(result)


def test_values_that_the_rewards_cannot_reach_are_flagged():
    class Runaway(agents.Plain):
        def learn(self, s, a, r, s2, done):
            self.q[s][a] += abs(r)

    diagnosis = robotgrid.train(level("S.G"), agent=Runaway, seed=1).diagnosis
    assert diagnosis.code == "impossible-values" and "more than 100" in diagnosis.message


def test_a_count_never_lands_in_a_rate_and_any_names_still_get_the_counts():
    class RatesFirst(agents.Plain):
        def __init__(self, lr=0.5, df=0.9):
            super().__init__(3, 4, lr, df)

    class Terse(agents.Plain):
        def __init__(self, n, m=2):
            super().__init__(n, m)

    made = [
        robotgrid.train("S.G", agent=k, episodes=1).run.learner.adapter for k in (RatesFirst, Terse)
    ]
    assert (made[0].agent.alpha, made[0].agent.gamma, made[1].agent.q.shape) == (0.5, 0.9, (3, 4))


def test_actions_may_be_a_list_and_names_may_be_in_camel_case():
    text = SOURCE.format(first="pass", discount="0.9 * ").replace("n_actions", "actions")
    text = text.replace("[0.0] * actions", "[0.0] * len(actions)").replace(
        "choose_action", "chooseAction"
    )
    Path("mine.py").write_text(
        text.replace(
            "self.alpha, self.gamma = 0.1, 0.95", "self.alpha, self.actions = 0.1, actions"
        )
    )
    assert main(["mark", "mine.py"]) == 0


def test_an_agent_can_hear_that_an_episode_was_cut_short():
    cuts = []

    class Listens(agents.Plain):
        def learn(self, state, action, reward, next_state, ended, truncated=False):
            cuts.append(truncated)

    robotgrid.train("S........G", agent=Listens, episodes=2, max_steps=3)
    assert cuts == [False, False, True] * 2


def test_agents_are_compared_with_ours_and_with_each_other():
    ours = robotgrid.compare("S.G", agent=write("one.py"), seeds=2, episodes=5)
    both = robotgrid.compare("S.G", agent=["one.py", agents.Sarsa], seeds=2, episodes=5)
    assert [v.label for v in (*ours.variants, *both.variants)] == [
        "q-learning",
        "one",
        "one",
        "my-sarsa",
    ]
    alone = [robotgrid.train("S.G", agent="one.py", seed=s, episodes=5).returns for s in (0, 1)]
    assert both.variants[0].returns.mean == pytest.approx(np.mean(alone, axis=0))


async def test_an_agent_is_checked_rewound_and_raced_in_the_app():
    async with opened(agent=write("mine.py")) as app:
        await app.press("e", "n", "n")
        await app.see("textbook", "at α 0.1, γ 0.95", "✓")
        q, at = app.run.q.copy(), app.run.position
        await app.press("b", "b", "n", "n")
        assert app.run.position == at and (app.run.q == q).all()
        await app.press("R")
        await app.see("q-learning · episode", "mine · episode")


async def test_an_endless_agent_cannot_lock_the_app(monkeypatch):
    monkeypatch.setattr(shell, "PATIENCE", 0.3)
    async with opened(agent=write("mine.py", "while True: pass")) as app:
        await app.press("n")
        await app.see("Your agent stopped", "mine.py:11", "did not come back")


@needs_posix
def test_ctrl_c_stops_the_training_of_an_endless_agent():
    write("mine.py", "open('began', 'w').close(); __import__('time').sleep(600)")
    with subprocess.Popen([*ROBOTGRID, "train", "--agent", "mine.py"]) as process:
        while not Path("began").exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130


def test_a_bare_table_gets_the_same_verdict():
    result = robotgrid.train("frozen-lake", seed=1, episodes=300)
    pairs = {(s, a): value for (s, a), value in np.ndenumerate(result.q)}
    for table in (result.q, result.q.tolist(), result.q.reshape(4, 4, 4), pairs):
        assert robotgrid.judge(table, "frozen-lake").arrival == result.arrival
    assert str(robotgrid.judge([[0, 0, 0, 1], [0] * 4], "SG")).startswith("optimal ·")
    with pytest.raises(InputError, match="16 states by 4 actions"):
        robotgrid.judge(np.zeros((4, 16)), "frozen-lake")


def test_a_growing_epsilon_and_a_dropped_last_reward_are_named(capsys):
    source = SOURCE.format(first="pass", discount="self.gamma * ").replace("< 0.3", "< self.eps")
    source = source.replace("        self.alpha,", "        self.eps = 1.0\n        self.alpha,")
    Path("grows.py").write_text(source.replace("pass", "self.eps = min(1e9, self.eps / 0.99)"))
    drops = source.replace("r, s2)", "r, s2, done)").replace("= r + self", "= (r + self")
    Path("drops.py").write_text(drops.replace("[s2])\n", "[s2])) * (1 - done)\n"))
    assert main(["mark", "drops.py", "grows.py", "--json"]) == 1
    dropped, grown = (one["faults"][0] for one in json.loads(capsys.readouterr().out)["agents"])
    assert "last reward did not count" in dropped["message"] and "drops.py:14" in dropped["line"]
    assert grown["code"] == "wrong-exploration" and "/ 0.99" in grown["line"]
