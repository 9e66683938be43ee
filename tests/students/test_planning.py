"""Marking value iteration, policy iteration and policy evaluation."""

import json
import random

import numpy as np
import pytest

import robotgrid
from robotgrid.students.planning.outcome_tables import TableRow, exact_q
from tests.students.planners import (
    BEST,
    EVALUATION,
    FOLLOWED,
    POLICY_ITERATION,
    VALUE_ITERATION,
    WORTH,
    changed,
    examined,
)

VI = "value-iteration"
PI = "policy-iteration"
PE = "policy-evaluation"
BASES = {VI: VALUE_ITERATION, PI: POLICY_ITERATION, PE: EVALUATION}

IGNORES_DONE = (" * (not done)", "")
SIGNED = ("abs(new - V[s])", "new - V[s]")
FIRST_OUTCOME = ("in env.P[s][a]:", "in [(1, *env.P[s][a][0][1:])]:")
BEST_FROM_ZERO = ("new = max(", "new = max(0, *")
ONLY_POLICY = ("return V, policy", "return policy")
GREEDY_WITHOUT_GAMMA = ("[greedy_policy(env, V, gamma)]", "[greedy_policy(env, V)]")


def codes(findings):
    return [finding.code for finding in findings]


def test_exact_values_agree_with_linear_algebra():
    dice = random.Random(1)
    for _ in range(5):
        table = [
            [
                [TableRow(p, dice.randrange(4), dice.uniform(-5, 5), p < 0.2) for p in (0.1, 0.9)]
                for _ in range(2)
            ]
            for _ in range(4)
        ]
        moves = np.zeros((4, 4))
        rewards = np.zeros(4)
        for state, actions in enumerate(table):
            for row in actions[1]:
                moves[state, row.next_state] += 0 if row.done else row.chance
                rewards[state] += row.chance * row.reward
        q = exact_q(table, 0.9, np.array([[0.0, 1.0]] * 4))
        assert q[:, 1] == pytest.approx(np.linalg.solve(np.eye(4) - 0.9 * moves, rewards))


ARRAYS = """\
def value_iteration(P, R, discount, tolerance=1e-4):
    V = np.zeros(P.shape[{states}])
    while True:
        Q = {q}
        if np.abs(Q.max(axis=1) - V).max() < tolerance:
            return {result}
        V = Q.max(axis=1)
"""
AGENT = """\
class ValueIterationAgent:
    def __init__(self, mdp, discount=0.9, iterations=100):
        self.mdp, self.discount = mdp, discount
        self.values = dict.fromkeys(mdp.getStates(), 0)
        for _ in range(iterations):
            self.values = {
                s: max((self.worth(s, a) for a in mdp.getPossibleActions(s)), default=0)
                for s in mdp.getStates()
            }

    def worth(self, s, a):
        return sum(
            chance * (self.mdp.getReward(s, a, s2) + self.discount * self.values[s2])
            for s2, chance in self.mdp.getTransitionStatesAndProbs(s, a)
        )

    def getPolicy(self, s):
        return max(self.mdp.getPossibleActions(s), key=lambda a: self.worth(s, a))
"""
SOLVER = """\
class Solver:
    def __init__(self, env, gamma):
        self.P, self.gamma = env.unwrapped.P, gamma
        self.q = [[0] * env.action_space.n for _ in range(env.observation_space.n)]

    def fit(self, theta=1e-3):
        old = None
        while old != self.q:
            old = self.q
            self.q = [
                [sum(p * (r if done else r + self.gamma * max(old[s2])) for p, s2, r, done in rows)
                 for rows in self.P[s].values()]
                for s in self.P
            ]
"""
ONE_SWEEP_AT_A_TIME = """\
def value_iteration_step(P, R, V, gamma):
    return (R + gamma * P @ V).max(axis=1)
"""
RIGHT = {
    "value iteration": (VI, VALUE_ITERATION),
    "policy iteration": (PI, POLICY_ITERATION),
    "only a policy": (PI, changed(POLICY_ITERATION, *ONLY_POLICY)),
    "only the two halves": (PI, POLICY_ITERATION.partition("def policy_iteration")[0]),
    "a policy of chances": (PE, EVALUATION),
    "a policy of actions": (PE, changed(EVALUATION, " @ policy[s]", "[int(policy[s])]")),
    "a policy as a function": (PE, changed(EVALUATION, " @ policy[s]", "[policy(s)]")),
    "globals, with a γ of its own": (
        VI,
        changed(VALUE_ITERATION, "env, gamma=1, theta=1e-8):", "):\n    gamma, theta = 0.95, 0.01"),
    ),
    "a change and a counter among its parameters": (
        VI,
        changed(
            VALUE_ITERATION,
            "theta=1e-8",
            "theta=1e-8, delta=1, i=0, iterations=99",
            "while True",
            "while delta > theta and i < iterations",
        ),
    ),
    "a number of sweeps, and an env that it draws": (
        VI,
        changed(
            VALUE_ITERATION,
            "gamma=1, theta=1e-8",
            "gamma, max_sweeps",
            "while True",
            "for _ in range(max_sweeps)",
            "change < theta",
            "env.render_values(V) or not change",
        ),
    ),
    "outcomes with no done, in env.MDP": (
        VI,
        changed(VALUE_ITERATION, *IGNORES_DONE, ", done in env.P", " in env.MDP"),
    ),
    "16 states taken for granted": (
        VI,
        changed(VALUE_ITERATION, "range(env.nS):", "set(range(16)) - {0, 5, 7, 11, 12, 15}:"),
    ),
    "a hundred thousand sweeps": (
        VI,
        changed(VALUE_ITERATION, "while True", "for _ in range(100_000)", "break", "pass"),
    ),
    "P[s, a, s′]": (VI, ARRAYS.format(states=0, q="R + discount * P @ V", result="Q")),
    "P[a, s, s′]": (
        VI,
        ARRAYS.format(states=1, q="(P * (R + discount * V)).sum(2).T", result="Q.argmax(1), V, 3"),
    ),
    "T[s, a], the next state": (VI, ARRAYS.format(states=0, q="R + discount * V[P]", result="V")),
    "R[s]": (VI, ARRAYS.format(states=0, q="R[:, None] + discount * P @ V", result="{'v': V}")),
    "an agent over an MDP": (VI, AGENT),
    "a class with no telling name": (VI, SOLVER),
    "one sweep for each call": (VI, ONE_SWEEP_AT_A_TIME),
}


@pytest.mark.parametrize("style", RIGHT)
def test_right_code_passes_in_any_style(style):
    method, text = RIGHT[style]
    examination = examined(text, method)
    assert examination.faults + examination.doubts + examination.notes == []
    assert examination.checked == ["ending", "loop", "update"]


# The method, the change, the code, and the numbers of its message, which can be checked on paper.
BUGS = [
    (VI, ("gamma * V[s2]", "V[s2]"), "no-discount", "A is worth 9, and it says 10."),
    (VI, ("gamma * V[s2]", "gamma**2 * V[s2]"), "wrong-discount", "worth 9, and it says 8.1."),
    (VI, ("(reward + gamma *", "gamma * (reward +"), "wrong-discount", "7, and it says 6.3."),
    (VI, ("chance * (", "("), "ignores-chances", "A is worth 8, and it says 24."),
    (VI, FIRST_OUTCOME, "ignores-chances", "A is worth 8, and it says 20."),
    (VI, ("q[a] +=", "q[a] ="), "ignores-chances", "A is worth 8, and it says 3."),
    (VI, ("chance * (reward", "(chance * reward"), "ignores-chances", "14.4, and it says 43.2."),
    (VI, ("if change < theta", "if True"), "one-sweep", "A is worth 9, and it says 0."),
    (VI, ("max(change, abs(new - V[s]))", "abs(new - V[s])"), "one-sweep", "9, and it says 0."),
    (VI, ("while True", "for _ in range(2)"), "stops-early", "A is worth 72.9, and it says 0."),
    (VI, SIGNED, "signed-change", "A is worth -9, and it says 0."),
    (VI, ("abs(new - V[s])", "V[s] - new"), "signed-change", "A is worth 9, and it says 0."),
    (VI, ("new = max(", "new = min("), "wrong-max", "A is worth 12, and it says 4."),
    (VI, ("new = max(", "new = sum("), "wrong-backup", "A is worth 7, and it says 28."),
    (
        VI,
        ("new = max(lookahead(env, V, s, gamma)", "new = max(lookahead(env, V, s, gamma)[1:]"),
        "wrong-max",
        "overlooks its first",
    ),
    (VI, BEST_FROM_ZERO, "wrong-max", "A is worth -4, and it says 0."),
    (VI, ("np.argmax", "np.argmin"), "wrong-policy", "and it takes action 0, worth 4."),
    (
        VI,
        ("np.zeros(env.nS)", "np.zeros(env.nS, int)", "new - V", "int(new) - V"),
        "integer-table",
        "2.5, and it says 2.",
    ),
    (VI, (WORTH, "chance * (reward + gamma * V[s2]) * (not done)"), "wrong-ending", "it says 0."),
    (
        VI,
        (
            "V[s] = new",
            "pass",
            "while True",
            "for _ in range(9)",
            "greedy_policy(env, V, gamma), V",
            "V",
        ),
        "no-answer",
        "returns 0 for A",
    ),
    (
        VI,
        ("greedy_policy(env, V, gamma), V", "greedy_policy(env, V, theta), V"),
        "wrong-policy",
        "action 0, worth 7.2.",
    ),
    (PI, GREEDY_WITHOUT_GAMMA, "improvement-without-discount", "worth 9.5, and it says 9."),
    (PI, (*GREEDY_WITHOUT_GAMMA, *ONLY_POLICY), "improvement-without-discount", "0, worth 9."),
    (PI, ("(policy, env, gamma)", "(policy, env)"), "no-discount", "worth 9, and it says 10."),
    (
        PI,
        ("(better == policy).all()", "True", "V, policy\n", "V, better\n"),
        "stops-early",
        "12, and it says 8.",
    ),
    (
        PI,
        ("(better == policy).all()", "better.all() == policy.all()"),
        "stops-early",
        "7.29, and it says 2.",
    ),
    (PE, (FOLLOWED, f"{BEST} + 0 * policy[s][0]"), "ignores-policy", "worth 4, and it says 12."),
    (
        PE,
        (" @ policy[s]", "[policy[s].argmax()] + 0 * policy[s][0]"),
        "ignores-policy",
        "6, and it says 4.",
    ),
    (PE, SIGNED, "signed-change", "A is worth -9, and it says 0."),
]


@pytest.mark.parametrize(("method", "change", "code", "numbers"), BUGS)
def test_each_bug_is_named_once_with_its_numbers(method, change, code, numbers):
    examination = examined(changed(BASES[method], *change), method)
    assert codes(examination.faults) == [code]
    assert numbers in examination.faults[0].message


APART = (
    f"q[a] += {WORTH}",
    "if done:\n                q[a] += chance * reward\n"
    "            else:\n                q[a] += chance * (reward + V[s2])",
)
CHOOSES_BY_IF = (
    f"new = {BEST}",
    "new = 1e9\n            for q in lookahead(env, V, s, gamma):\n"
    "                if q < new:\n                    new = q",
)


@pytest.mark.parametrize(
    ("method", "source", "change", "line"),
    [
        (VI, VALUE_ITERATION, ("chance * (", "("), "q[a] += (reward + gamma"),
        (VI, VALUE_ITERATION, ("new = max(", "new = min("), "new = min("),
        (VI, VALUE_ITERATION, ("new = max(", "new = sum("), "new = sum("),
        (VI, VALUE_ITERATION, APART, "q[a] += chance * (reward + V[s2])"),
        (PI, POLICY_ITERATION, ("q[a] +=", "q[a] ="), "q[a] = chance"),
        (VI, AGENT, ("self.discount * self", "self"), "return sum("),
        (VI, SOLVER, ("p * (r if", "(r if"), "self.q = ["),
        # No one line can be shown to be wrong in these.
        (VI, VALUE_ITERATION, CHOOSES_BY_IF, "def value_iteration("),
        (VI, VALUE_ITERATION, SIGNED, "def value_iteration("),
        (VI, VALUE_ITERATION, ("np.argmax", "np.argmin"), "def value_iteration("),
    ],
)
def test_a_fault_points_at_the_line_that_works_out_the_wrong_value(method, source, change, line):
    (fault,) = examined(changed(source, *change), method).faults
    assert fault.line.split(": ", 1)[1].startswith(line)


def test_a_best_that_is_kept_from_state_to_state_is_named():
    text = changed(
        VALUE_ITERATION,
        *("change = 0", "change = 0\n        best = -np.inf"),
        *(f"new = {BEST}", f"new = best = max(best, {BEST})"),
        *("range(env.nS):", "range(1, env.nS - 1):"),
    )
    assert codes(examined(text, VI).faults) == ["stale-best"]


def test_two_bugs_are_both_named():
    text = changed(VALUE_ITERATION, *SIGNED, "chance * (", "(")
    assert codes(examined(text, VI).faults) == ["signed-change", "ignores-chances"]


def test_a_bug_in_arrays_is_not_put_down_to_their_axes():
    text = ARRAYS.format(states=1, q="(R + P @ V).T", result="V")
    examination = examined(text, VI)
    assert codes(examination.faults) == ["no-discount"]
    assert examination.wiring == "We gave it arrays: P[a, s, s′] and R[a, s]."


# Each has one action. In LAKE it pays and may slip, and in CLIFF it costs, and the end moves on.
LAKE = "{0: {0: [(0.5, 0, 0, False), (0.5, 1, 1, True)]}, 1: {0: [(1, 1, 0, True)]}}"
CLIFF = "{0: {0: [(1, 1, -1, True)]}, 1: {0: [(1, 0, -1, False)]}}"


@pytest.mark.parametrize(
    ("change", "code", "harmless_in", "harmful_in"),
    [
        (IGNORES_DONE, "bootstraps-past-end", LAKE, CLIFF),
        (SIGNED, "signed-change", LAKE, CLIFF),
        (BEST_FROM_ZERO, "wrong-max", LAKE, CLIFF),
        (FIRST_OUTCOME, "ignores-chances", CLIFF, LAKE),
    ],
)
def test_a_flaw_fails_only_in_a_kind_of_world_that_shows_it(change, code, harmless_in, harmful_in):
    text = changed(VALUE_ITERATION, *change)
    harmless = examined(f"{text}P = {harmless_in}", VI)
    assert (harmless.status, codes(harmless.notes)) == ("pass", [f"harmless-{code}"])
    assert codes(examined(f"{text}P = {harmful_in}", VI).faults) == [code]


def test_ignoring_done_is_a_note_unless_it_names_a_world_where_that_matters():
    text = changed(VALUE_ITERATION, *IGNORES_DONE)
    assert examined(text, VI).status == "pass"
    assert examined(f"# For Taxi-v3\n{text}", VI).status == "fail"


def test_a_loop_fails_only_if_it_is_shown_to_be_endless():
    never_reset = changed(
        VALUE_ITERATION, "    while True:\n        change = 0", "    change = 0\n    while True:"
    )
    (fault,) = examined(never_reset, VI, seconds_per_call=0.2).faults
    assert fault.code == "never-stops"
    assert fault.line.endswith("while True:")
    counted = changed(never_reset, "while True:", "n = 0\n    while n < 10**7:\n        n += 1")
    examination = examined(counted, VI, seconds_per_call=0.2)
    assert (examination.status, codes(examination.doubts)) == ("unexamined", ["timed-out"])


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ("def policy_iteration(env): return env.P", "no-planner", "no value iteration"),
        ("def value_iteration(env, knob): return knob", "cannot-connect", "for knob"),
        ("def value_iteration(env): return env.walls", "cannot-run", "our world has no walls"),
        ("def value_iteration(): return np.arange(16.0)", "cannot-connect", "reads env.P"),
    ],
)
def test_what_we_cannot_call_is_unexamined_with_a_reason(text, code, words):
    examination = examined(text, VI)
    assert (examination.status, codes(examination.doubts)) == ("unexamined", [code])
    assert words in examination.doubts[0].message


def test_values_that_grow_for_ever_are_a_fault():
    text = changed(VALUE_ITERATION, "new = max(", "new = V[s] + max(")
    (fault,) = examined(text, VI, seconds_per_call=0.2).faults
    assert "grow without limit" in fault.message


def test_right_code_that_takes_its_rewards_from_elsewhere_does_not_fail():
    text = changed(VALUE_ITERATION, "(reward +", "((s2 == 3 and s != 3) +")
    rows = "[(1, min(s + a, 3), int(s + a == 3 > s), s + a >= 3)]"
    examination = examined(f"{text}P = [[{rows} for a in (0, 1)] for s in range(4)]", VI)
    assert (examination.status, codes(examination.doubts)) == ("unexamined", ["cannot-connect"])


def test_policy_iteration_that_compares_the_likeliest_actions_passes_with_a_note():
    stable = ("(better == policy).all()", "(better.argmax(1) == policy.argmax(1)).all()")
    examination = examined(changed(POLICY_ITERATION, *stable, "V, policy\n", "V, better\n"), PI)
    assert (examination.status, codes(examination.notes)) == ("pass", ["harmless-stops-early"])


def test_code_that_minimises_costs_does_not_fail():
    text = changed(
        VALUE_ITERATION, "reward", "cost", "new = max(", "new = min(", "argmax", "argmin"
    )
    assert examined(text, VI).status == "unexamined"


def test_code_for_torch_is_not_blamed_for_our_stand_in():
    stand_in = "from robotgrid.students.programs.stand_ins import StandInModule\n"
    text = changed(VALUE_ITERATION, "np.zeros", "torch.zeros")
    examination = examined(f"{stand_in}torch = StandInModule('torch')\n{text}", VI)
    assert (examination.status, codes(examination.doubts)) == ("unexamined", ["missing-library"])


def test_an_untouched_starter_fails():
    text = "def value_iteration(env, gamma):\n    raise NotImplementedError"
    assert codes(examined(text, VI).faults) == ["no-answer"]


def test_with_no_method_each_planner_is_examined_and_other_code_is_left_alone():
    assert examined(POLICY_ITERATION).planners == [
        "Policy iteration, in policy_iteration(env, gamma).",
        "Policy evaluation, in policy_evaluation(policy, env, gamma, theta).",
    ]
    assert examined("def evaluate_policy(env, policy): return env.step(0)[1]") is None


# The rest start a marking process.

SCRIPT = """\
import gym
import matplotlib.pyplot as plt
import numpy as np

P = gym.make("CliffWalking-v0").P
V = np.zeros(len(P))
for sweep in range(20):
    for s in P:
        V[s] = max(sum(p * (r + 0.95 * V[s2]) for p, s2, r, _ in P[s][a]) for a in P[s])
np.save("values", V)
plt.plot(V)
"""


def test_a_script_with_no_function_is_given_our_worlds_and_leaves_no_trace(tmp_path):
    pytest.importorskip("gymnasium")
    (tmp_path / "cliff.py").write_text(SCRIPT)
    mark = robotgrid.mark(tmp_path / "cliff.py", seconds=20)
    assert mark.summary == "Value iteration, in the script itself."
    assert codes(mark.faults) == ["bootstraps-past-end"]
    assert "With γ 0.95, A is worth 5, and it says 14.5." in mark.faults[0].message
    assert mark.to_dict()["checks"] == {"update": "pass", "ending": "fail", "loop": "pass"}
    assert [path.name for path in tmp_path.iterdir()] == ["cliff.py"]


def test_a_notebook_is_marked_although_its_top_level_crashes_and_hangs(tmp_path):
    # This helper is named like a world's step, and reads a global that is never defined.
    text = changed(VALUE_ITERATION, "lookahead(env, V, s, gamma)", "one_step(s, V)")
    sources = [f"import numpy as np\n1 / 0\nwhile True: pass\n{text}", "print 'done'"]
    cells = [{"cell_type": "code", "source": source} for source in sources]
    (tmp_path / "hw.ipynb").write_text(json.dumps({"cells": cells}))
    mark = robotgrid.mark(tmp_path / "hw.ipynb", VI)
    assert mark.passed
    assert mark.lines()[1] == "    Value iteration, in value_iteration(env, gamma, theta)."


def test_a_function_can_be_marked_from_python():
    variables = {"np": np, "__name__": "__main__"}
    exec(changed(VALUE_ITERATION, *SIGNED), variables)
    assert codes(robotgrid.mark(variables["value_iteration"], VI).faults) == ["signed-change"]
