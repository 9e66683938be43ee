"""Planning homework in several styles, to be altered into each classic bug."""

import linecache
import time
from itertools import count

import numpy as np

from robotgrid.students.marking.examine_planning import PlanningExaminer
from robotgrid.students.planning.timed_questions import Clock
from tests.students.programs import altered

WORTH = "chance * (reward + gamma * V[s2] * (not done))"

LOOKAHEAD = f"""\
def lookahead(env, V, s, gamma):
    q = np.zeros(env.nA)
    for a in range(env.nA):
        for chance, s2, reward, done in env.P[s][a]:
            q[a] += {WORTH}
    return q

"""
SWEEPS = """\
    V = np.zeros(env.nS)
    while True:
        change = 0
        for s in range(env.nS):
            new = BACKUP
            change = max(change, abs(new - V[s]))
            V[s] = new
        if change < theta:
            break
"""
GREEDY = """\
def greedy_policy(env, V, gamma=1):
    return np.array([np.argmax(lookahead(env, V, s, gamma)) for s in range(env.nS)])

"""
BEST = "max(lookahead(env, V, s, gamma))"
VALUE_ITERATION = (
    LOOKAHEAD
    + GREEDY
    + "def value_iteration(env, gamma=1, theta=1e-8):\n"
    + SWEEPS.replace("BACKUP", BEST)
    + "    return greedy_policy(env, V, gamma), V\n"
)
FOLLOWED = "lookahead(env, V, s, gamma) @ policy[s]"
EVALUATION = (
    LOOKAHEAD
    + "def policy_evaluation(policy, env, gamma=1, theta=1e-8):\n"
    + SWEEPS.replace("BACKUP", FOLLOWED)
    + "    return V\n\n"
)
POLICY_ITERATION = (
    EVALUATION
    + GREEDY
    + """\
def policy_iteration(env, gamma=1):
    policy = np.ones((env.nS, env.nA)) / env.nA
    while True:
        V = policy_evaluation(policy, env, gamma)
        better = np.eye(env.nA)[greedy_policy(env, V, gamma)]
        if (better == policy).all():
            return V, policy
        policy = better
"""
)

_numbers = count()


def changed(source, *pairs):
    return altered(*pairs, source=source)


def examined(text, method=None, seconds_per_call=5):
    """Examine it in this process, as a marking process costs a second to start."""
    name = f"homework{next(_numbers)}.py"
    linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
    variables = {"np": np}
    exec(compile(text, name, "exec"), variables)
    clock = Clock(time.process_time() + 30, seconds_per_call)
    return PlanningExaminer(variables, text, clock).examine(method)
