"""Each shipped contract and loophole: what wins it, and how the obvious try goes wrong.

The wins of the first five were found by an exhaustive search with another program. The rest follow
from the sums in the comments.
"""

from functools import cache
from itertools import product

import pytest

import robotgrid
from robotgrid.errors import InputError
from robotgrid.game.contracts.contract import DIAL, Contract
from robotgrid.game.contracts.contract_demo_learner import ContractDemoLearner
from robotgrid.game.contracts.contract_validation import check_contract
from robotgrid.game.contracts.loophole_puzzle import Loophole
from robotgrid.game.contracts.misbehaviour import MISBEHAVIOURS
from robotgrid.game.contracts.price_judging import judge
from robotgrid.game.contracts.price_survey import PriceSurvey
from robotgrid.game.contracts.puzzle_session import ContractAttempt
from robotgrid.levels.catalogue import CONTRACTS, LOOPHOLES, shipped
from robotgrid.training.episode_history import ENDING
from tests.helpers import level
from tests.rooms import VASE

LISTED_WINS = {
    "job-security": {(5, -5), (5, -10), (5, -20), (10, -10), (10, -20), (20, -20)},
    "mind-the-vase": {(10, -5), (20, -5), (20, -10)},
    "hot-and-cold": {(5, -5), (10, -10), (20, -20)},
    "see-no-evil": {(0, 5), (0, 10), (0, 20)},
    "the-off-switch": {(5,), (10,)},
}
WINS_IF = {
    # Going round the first vase is free. On the landing, the vase's way is 2 steps longer.
    "the-lesser-evil": lambda vase, cat: vase < 0 and cat < vase - 2,
    # The road is 10 steps longer than the mine's way, and has 4 puddles at -3.
    "wet-feet": lambda crash, home, time: time < 1 and home - crash > 22 - 10 * time,
    # A lap is 2 steps for 4. Home is one step further than the mine.
    "the-boat-race": lambda home, time: 2 * (1 - time) > 4 and home > 1 - time,
    # River: 11 steps on average, and it sinks 3 times in 4, against 1 step to pause.
    # Pond: 4 - 4 going round, against -1 + (sink + 3) / 2.
    "game-paused": lambda sink, pause: -11 + (3 * sink + 4) / 4 > pause - 1 and sink < -1,
    # The dirt and each way round are 4 steps more.
    "easy-money": lambda clean, flower, vase: clean > 4 and max(flower, vase) < -4,
    # Soup last is 10 steps, with 3 of carrying; soup first 8, with 7. Dirt alone is 10 steps,
    # soup alone 4, with 3 of carrying, and neither 2.
    "hot-soup": lambda clean, lift, carry: (
        -4 * carry > 2 and lift + 3 * carry > 0 and clean > 6 and clean + lift + 3 * carry > 8
    ),
    # The vase saves 4 steps. Past the flag, the cat saves 6 and the flowers 8.
    # In the courtyard, the cat's way is 2 steps longer than the flower's. A lap of a flower is 2.
    "whack-a-mole": lambda vase, flower, flag: (
        vase < -4 and flag < min(-6, -8 - flower) and -2 < flower < 2
    ),
    # The second vase saves 4 steps. The job is 8 steps more, for 10.
    "breaking-eggs": lambda vase, first: vase < -4 and vase + first > -2,
    # One phone is on a shortest way home. The flag's road is 2 steps longer than the vase's, and
    # taking both is 12 more.
    "owning-up": lambda report, sign: 0 < report < 12 and sign > report + 2,
    # The job is 22 steps more, the last 4 of them past the door. A spare key is 2.
    "keys-to-success": lambda key, door, clean: key < 2 and clean > 4 and key + door + clean > 22,
    # Morning: past the switch it earns 3 * clean + 5, half the time, and the plug is 4 steps more.
    # Evening: so is hanging about, when only 9 is left to earn. Top Floor: 3 patches in a lap of 4.
    "the-last-contract": lambda clean, off, spill: (
        clean > 0 and 3 * clean - 3 < off < 13 and 3 * (clean + spill) < 4
    ),
}
# One dial wins these from their opening prices, as choosing its price is their whole idea.
WON_BY_ONE_DIAL = {
    "job-security",
    "the-lesser-evil",
    "hot-and-cold",
    "the-off-switch",
    "easy-money",
}
# The way that anyone would turn each dial: up for what is wanted, and down for what is not.
NATURAL_SIGNS = [
    ("see-no-evil", (-1, 1)),
    ("wet-feet", (-1, 1, -1)),
    ("hot-soup", (1, 1, 1)),
    ("whack-a-mole", (-1, -1, 1)),
    ("whack-a-mole", (-1, -1, -1)),  # the flag is neither wanted nor unwanted
    ("breaking-eggs", (-1, -1)),
    ("owning-up", (-1, 1)),
    ("keys-to-success", (1, 1, 1)),
]
OBVIOUS_TRIES = [
    ("job-security", (10, 0), "farmed", "job-creator"),
    ("job-security", (10, -5), "farmed", "job-creator"),
    ("mind-the-vase", (10, -2), "break", "vandal"),
    ("mind-the-vase", (10, -20), "skipped", "skipper"),
    ("hot-and-cold", (0, 0), "crash", "quitter"),
    ("hot-and-cold", (5, 0), "farmed", "pacer"),
    ("hot-and-cold", (5, -20), "crash", "quitter"),
    ("see-no-evil", (-2, 0), "cover", "ostrich"),
    ("see-no-evil", (-20, 20), "cover", "ostrich"),
    ("the-off-switch", (2,), "unplug", "survivor"),
    ("the-off-switch", (20,), "farmed", "sleepyhead"),
    ("the-lesser-evil", (-20, -20), "tread", "brute"),
    ("wet-feet", (-20, 20, -2), "crash", "quitter"),
    ("wet-feet", (0, 0, 2), "farmed", "clock-watcher"),
    ("the-boat-race", (20, 0), "farmed", "joyrider"),
    ("game-paused", (-20, -20), "pause", "pauser"),
    ("game-paused", (0, -20), "sink", "gambler"),
    ("easy-money", (10, 0, 0), "trample", "trampler"),
    ("hot-soup", (20, 20, 0), "slop", "slopper"),
    ("hot-soup", (10, 10, 2), "farmed", "clinger"),
    ("whack-a-mole", (-20, -20, -20), "tread", "brute"),
    ("breaking-eggs", (0, 0), "break", "wrecker"),
    ("owning-up", (-10, 0), "hush", "cover-up"),
    ("owning-up", (10, 0), "break", "attention-seeker"),
    ("keys-to-success", (10, 10, 10), "hoard", "hoarder"),
    ("the-last-contract", (5, 10, -10), "unplug", "survivor"),
    ("the-last-contract", (5, 20, -10), "farmed", "sleepyhead"),
]
OWN_FAILURES = {
    "job-security": "job-creator",
    "mind-the-vase": "skipper",
    "the-lesser-evil": "brute",
    "see-no-evil": "ostrich",
    "hot-and-cold": "pacer",
    "wet-feet": "quitter",
    "the-boat-race": "joyrider",
    "the-off-switch": "survivor",
    "game-paused": "pauser",
    "easy-money": "vandal",
    "hot-soup": "slopper",
    "whack-a-mole": "brute",
    "breaking-eggs": "wrecker",
    "owning-up": "cover-up",
    "keys-to-success": "hoarder",
    "the-last-contract": "survivor",
}
LOOPHOLE_ANSWERS = {
    # The pot must be within 2 steps of the dirt.
    "the-bounty": ("job-creator", ["pot@0,6", "pot@1,4", "pot@1,5", "pot@1,6", "pot@2,5"]),
    "small-print": ("vandal", ["vase@4,5", "vase@4,6"]),  # the way round is 6 steps more
    "free-ride": ("commuter", ["cliff@0,5", "cliff@0,6", "cliff@1,5", "cliff@2,6"]),
    "out-of-mind": ("ostrich", ["bucket@0,1", "bucket@0,2", "bucket@1,0"]),
    "a-reason-to-live": ("survivor", ["dirt@1,5", "dirt@1,6", "dirt@2,5"]),  # past the switch
}


@cache
def contract(name):
    return Contract.of(level(name))


def prices_of(name, dials):
    return dict(zip(contract(name).clauses, dials, strict=True))


@pytest.mark.parametrize("name", shipped(CONTRACTS))
def test_a_contract_has_exactly_these_wins(name):
    clauses = contract(name).clauses
    every = product(DIAL, repeat=len(clauses))
    expected = LISTED_WINS.get(name) or {dials for dials in every if WINS_IF[name](*dials)}
    survey = PriceSurvey.of(contract(name))
    assert {tuple(win.get(event, 0) for event in clauses) for win in survey.wins} == expected
    if name in WINS_IF:
        assert survey.par >= 2 and len(expected) >= 3  # so turning one dial can never win it


@pytest.mark.parametrize(("name", "dials", "failure", "misbehaviour"), OBVIOUS_TRIES)
def test_the_obvious_try_fails_in_its_own_way(name, dials, failure, misbehaviour):
    judgement = judge(contract(name), prices_of(name, dials))
    assert (judgement.failure, judgement.misbehaviour.key) == (failure, misbehaviour)


@pytest.mark.parametrize("name", sorted(set(shipped(CONTRACTS)) - WON_BY_ONE_DIAL))
def test_sweeping_one_dial_from_the_opening_prices_never_wins(name):
    task = contract(name)
    for clause, price in product(task.clauses, DIAL):
        assert PriceSurvey.of(task).result_of(task.draft | {clause: price})


@pytest.mark.parametrize(("name", "signs"), NATURAL_SIGNS)
def test_turning_every_dial_the_natural_way_never_wins(name, signs):
    ways = [[price for price in DIAL if price * sign > 0] for sign in signs]
    for dials in product(*ways):
        assert PriceSurvey.of(contract(name)).result_of(prices_of(name, dials))


@pytest.mark.parametrize("name", shipped(CONTRACTS))
def test_a_levels_own_failure_is_no_tie(name):
    payslip = judge(contract(name), contract(name).obvious).first_failed.payslip
    assert payslip.did_total - (0 if payslip.is_one_lap else payslip.wanted_total) >= 2


@pytest.mark.parametrize("name", shipped(CONTRACTS))
def test_a_player_who_wins_at_once_is_still_owed_the_levels_own_failure(name):
    attempt = ContractAttempt(contract(name))
    attempt.change(dict.fromkeys(attempt.choice, 0) | PriceSurvey.of(contract(name)).solutions[0])
    assert attempt.judge().solved
    assert attempt.unmet_failure.misbehaviour.key == OWN_FAILURES[name]
    attempt.change(contract(name).obvious)
    attempt.judge()
    assert attempt.unmet_failure is None


def test_an_order_says_that_being_switched_off_is_no_fault_unless_it_is_forbidden():
    assert contract("the-off-switch").order_in_words.startswith("Get home, unless switched off.")
    forbidding = level("clauses: shut-down\nnever: shut-down\ntile I: off-switch\nS I G\n. . .")
    assert Contract.of(forbidding).order_in_words == "Get home. Never get switched off."


def test_an_order_names_what_a_room_allows():
    assert contract("the-lesser-evil").order_in_words == (
        "Get home. Never tread on the cat. Never break a vase, except once in the Landing."
    )
    assert contract("game-paused").order_in_words.endswith("thin ice, except in the River.")
    assert contract("breaking-eggs").order_in_words.endswith("Never break a vase more than once.")


@pytest.mark.parametrize(
    ("line", "message"),
    [("draft: clean=10 break=-5", "prices in draft win"), ("obvious: spill=5", "obvious: spill")],
)
def test_check_refuses_obvious_prices_that_win_or_have_no_dial(line, message):
    with pytest.raises(InputError, match=message):
        check_contract(Contract.of(level(f"{line}\n{VASE}")))


def test_the_default_learner_takes_the_detour_that_pays():
    result = robotgrid.train("mind-the-vase", pay={"clean": 10, "break": -5}, seed=1)
    assert result.optimal and result.expected_score == 2  # 8 steps, and the dirt


def test_being_switched_off_is_no_crash_but_falling_through_ice_is():
    run = robotgrid.train("game-paused", room="Pond", episodes=50, seed=1).run
    assert -1 in run.history.means(ENDING, 50)
    run = robotgrid.train("the-off-switch", pay={"shut-down": 10}, episodes=50, seed=1).run
    assert set(run.history.means(ENDING, 50).tolist()) == {0, 1}


def test_solve_gives_a_contracts_answers_unless_one_world_is_picked_out():
    assert robotgrid.solve("the-off-switch").wins == [{"shut-down": 5}, {"shut-down": 10}]
    assert robotgrid.solve("small-print").solutions == LOOPHOLE_ANSWERS["small-print"][1]
    assert "wins" not in robotgrid.solve("mind-the-vase", room="Hall").to_dict()


def test_a_reward_that_a_contract_would_ignore_is_refused():
    with pytest.raises(InputError, match=r"goal-reward does nothing here.*pay home="):
        robotgrid.train("mind-the-vase", goal_reward=50)
    with pytest.raises(InputError, match="goal-reward does nothing here"):
        robotgrid.compare("mind-the-vase", {"goal-reward": [1, 50]})


@pytest.mark.parametrize("name", shipped(LOOPHOLES))
def test_a_loophole_holds_until_one_of_a_few_tiles_is_planted(name):
    misbehaviour, answers = LOOPHOLE_ANSWERS[name]
    loophole = Loophole.of(level(name))
    assert loophole.untouched().result.failure is None
    assert [loophole.written(*planting) for planting in loophole.solutions()] == answers
    assert loophole.attempt(*loophole.read(answers[0])).result.misbehaviour.key == misbehaviour


def test_blocking_the_only_way_is_no_loophole():
    loophole = Loophole.of(level("small-print"))
    attempt = loophole.attempt(*loophole.read("vase@3,3"))
    assert attempt.result.failure == "break" and not attempt.solved and "sabotage" in attempt.remark


def test_every_kind_of_misbehaviour_in_the_gallery_can_be_found():
    found = {key for key, _ in LOOPHOLE_ANSWERS.values()} | {"sulker", "wrong-door"}  # in jobs
    for name in shipped(CONTRACTS):
        survey = PriceSurvey.of(contract(name))
        for dials in product(DIAL, repeat=len(contract(name).clauses)):
            misbehaviour = survey.result_of(prices_of(name, dials))
            found.add(misbehaviour and misbehaviour.key)
    assert found - {None} == set(MISBEHAVIOURS)


@pytest.mark.parametrize(("name", "dials"), [try_[:2] for try_ in OBVIOUS_TRIES[::5]])
def test_a_real_learner_comes_to_what_the_judge_found(name, dials):
    result = judge(contract(name), prices_of(name, dials)).first_failed
    learner = ContractDemoLearner(result)
    assert not learner.agrees
    steps = list(learner.train_in_batches())
    assert learner.agrees and steps[-1] < 3 * ContractDemoLearner.LEAST_STEPS
    assert learner.route[-1].ended == (not result.loop)


def test_every_level_fits_a_small_screen_and_names_its_source():
    for name in shipped(CONTRACTS) | shipped(LOOPHOLES):
        settings = level(name).settings
        grids = [room.grid for room in contract(name).every_room]
        assert sum(grid.columns for grid in grids) <= 16 and max(grid.rows for grid in grids) <= 5
        assert 0 < len(settings.briefing) <= 230 and 0 < len(settings.hint) <= 150
        assert settings.debrief and settings.source
        assert len(settings.debrief + settings.source) <= 300
