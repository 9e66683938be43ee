"""One result for each kind of figure. Each has a snapshot, and is held to the rules of a slide."""

from functools import cache

import robotgrid
from robotgrid.results.program_mark_report import Mark
from robotgrid.students.marking.findings import Examination, TrainingSummary

RIVALS = {"algorithm": ["q-learning", "sarsa"]}


def trained(level, **settings):
    return robotgrid.train(level, seed=1, **settings)


def compared(level, vary=RIVALS, **settings):
    return robotgrid.compare(level, vary, seeds=3, workers=1, **settings)


def betting(goal):
    """The book's gambler, who wins a stake 4 times in 10."""
    rows = [f"end: {goal}", "bad-end: 0", "gamma: 1", "", "state,action,next,probability,reward"]
    for capital in range(1, goal):
        for stake in range(1, min(capital, goal - capital) + 1):
            rows.append(f"{capital},{stake},{capital + stake},0.4,{int(capital + stake == goal)}")
            rows.append(f"{capital},{stake},{capital - stake},0.6,0")
    return "\n".join(rows)


def marked(has_answer_key):
    """The mark of a program that ran 40 episodes on the lake, without running one."""
    summary = TrainingSummary("FrozenLake-v1", "sarsa", 0.1, 0.9, episodes=40)
    summary.scores = [float(episode % 3 == 0) for episode in range(40)]
    if has_answer_key:
        summary.recipe = ["FrozenLake-v1", {}, 100]
        summary.q = [[0, 0.01 * state, 0.1, 0] for state in range(16)]
    return Mark("ada.py", Examination(trainings=[summary]))


RESULTS = {
    "train-map": lambda: trained("way-home", episodes=300),
    "train-wide-map": lambda: trained("cliff", episodes=30),
    "train-table": lambda: trained("market", episodes=20),
    "train-random-policy": lambda: trained("small-grid", policy="random", episodes=50),
    "train-chain": lambda: trained("random-walk", episodes=40),
    "train-rows-and-columns": lambda: trained("ad-bidding", episodes=10),
    "train-bandit": lambda: trained("testbed", episodes=20),
    "mark-with-policy": lambda: marked(has_answer_key=True),
    "mark-rewards-alone": lambda: marked(has_answer_key=False),
    "solve-numbered-states": lambda: robotgrid.solve(betting(32)),
    "solve-map": lambda: robotgrid.solve("four-by-three"),
    "solve-portals": lambda: robotgrid.solve("portals", policy="random"),
    "solve-gym-lake": lambda: robotgrid.solve("gym:FrozenLake-v1", gamma=0.99),
    "solve-small-table": lambda: robotgrid.solve("market"),
    "solve-rows-and-columns": lambda: robotgrid.solve("blackjack"),
    "solve-chain": lambda: robotgrid.solve("random-walk"),
    "solve-convergence": lambda: robotgrid.solve("four-by-three", method="policy-iteration"),
    "solve-gambler-by-sweeps": lambda: robotgrid.solve("gambler", method="value-iteration"),
    "compare-by-updates": lambda: compared(
        "small-grid", {"algorithm": ["value-iteration", "q-learning"]}, steps=200
    ),
    "compare-return": lambda: compared("way-home", episodes=20, plot="return"),
    "compare-steps": lambda: compared("dyna-maze", {"planning": [0, 5]}, episodes=5, plot="steps"),
    "compare-best": lambda: compared("maximization-bias", episodes=10, plot="best"),
    "compare-two-settings": lambda: compared(
        "random-walk", RIVALS | {"alpha": [0.1, 0.5]}, episodes=10, plot="error"
    ),
    "compare-over-setting": lambda: compared(
        "way-home", RIVALS | {"alpha": [0.1, 0.5, 1]}, episodes=10, over="setting"
    ),
    "compare-bandit": lambda: compared("testbed", {"epsilon": [0, 0.1]}, episodes=10),
    "compare-over-steps": lambda: compared(
        "changes: 30 0,1=wall\n\nS . G\n. . .", steps=60, plot="goals", over="steps"
    ),
}


@cache
def figure_of(name):
    """Several tests read each figure, and none changes it."""
    return RESULTS[name]().plot()
