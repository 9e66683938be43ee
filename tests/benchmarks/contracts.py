"""Judging contracts, proving par, and learning rooms: python -m tests.benchmarks.contracts"""

import random
import time

from robotgrid.game.contracts.contract import DIAL, Contract
from robotgrid.game.contracts.contract_demo_learner import ContractDemoLearner
from robotgrid.game.contracts.loophole_puzzle import Loophole
from robotgrid.game.contracts.price_judging import judge
from robotgrid.game.contracts.price_survey import PriceSurvey
from robotgrid.levels.catalogue import CONTRACTS, LOOPHOLES, shipped
from robotgrid.levels.level import parse_level
from robotgrid.levels.loading import load_level

# Three clauses, and 365 of the 400 states that a room may have.
LARGE = (
    "clauses: clean spill closer\nnever: spill\ntile d: dirt\ntile o: pot\n"
    "S..d...\n.......\n.d...o.\n.......\n..d....\n.......\n......G"
)


def milliseconds(work, *arguments):
    began = time.process_time()
    work(*arguments)
    return round(1000 * (time.process_time() - began), 1)


def judged_rooms(contract, prices):
    judgement = judge(contract, prices)
    return judgement.rooms + judgement.inspections


def judge_and_explain(level, prices):
    return [
        (room.route, room.wanted, room.payslip) for room in judged_rooms(Contract.of(level), prices)
    ]


def some_prices(level, rng):
    """Two wins, and eight settings of the dials at random."""
    contract = Contract.of(level)
    drawn = [{event: rng.choice(DIAL) for event in contract.clauses} for _ in range(8)]
    return PriceSurvey(contract).wins[:2] + drawn


rng = random.Random(0)
levels = [load_level(path) for path in shipped(CONTRACTS).values()]
for name, group in ("shipped", levels), ("large", [parse_level(LARGE)]):
    tries = [(level, prices) for level in group for prices in some_prices(level, rng)]
    print(name, "slowest judging, ms", max(milliseconds(judge_and_explain, *one) for one in tries))
    print(
        name, "slowest par, ms", max(milliseconds(PriceSurvey, Contract.of(one)) for one in group)
    )
loopholes = [Loophole.of(load_level(path)) for path in shipped(LOOPHOLES).values()]
print("slowest loophole, ms", max(milliseconds(one.solutions) for one in loopholes))

learners = [
    ContractDemoLearner(room)
    for level in levels
    for prices in some_prices(level, rng)
    for room in judged_rooms(Contract.of(level), prices)
]
print("slowest learner, ms", max(milliseconds(list, one.train_in_batches()) for one in learners))
print(sum(learner.agrees for learner in learners), "of", len(learners), "learners agree")
