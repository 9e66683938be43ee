"""A player's work on a contract or a loophole: dials, undo, hints, stars, and keeping it all."""

import json
from itertools import product

import pytest

from robotgrid.errors import InputError
from robotgrid.game.contracts.contract import DIAL, Contract
from robotgrid.game.contracts.loophole_puzzle import Loophole
from robotgrid.game.contracts.price_survey import PriceSurvey
from robotgrid.game.contracts.puzzle_session import ContractAttempt, LoopholeAttempt, Planting
from robotgrid.levels.tile_kinds import TileKind
from robotgrid.storage.saved_attempts import SavedAttempt
from tests.helpers import DATA, level
from tests.rooms import BUCKET, LOOPHOLE, VASE


def attempt_at(text):
    attempt = ContractAttempt(Contract.of(level(text)))
    attempt.survey = PriceSurvey.of(attempt.contract)
    return attempt


def tried(attempt, *prices):
    attempt.change(dict(zip(attempt.contract.clauses, prices, strict=True)))
    return attempt.judge()


def write_saved(text, content):
    path = SavedAttempt(Contract.of(level(text)).fingerprint).path
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    return path


def test_a_dial_stops_at_its_end_and_each_turn_can_be_undone():
    attempt = attempt_at(VASE)
    for _ in range(6):
        attempt.turn("clean", 1)
    seen = []
    while attempt.earlier:
        seen.append(attempt.choice["clean"])
        attempt.undo()
    assert seen == [20, 10, 5, 2]
    with pytest.raises(InputError, match="nothing to undo"):
        attempt.undo()


def test_a_verdict_holds_only_for_the_prices_that_were_tried():
    attempt = attempt_at(VASE)
    verdict = tried(attempt, 10, -2)
    attempt.turn("break", -1)
    assert attempt.verdict is None
    attempt.undo()
    assert attempt.verdict is verdict


def test_the_nudge_comes_after_two_misses():
    attempt = attempt_at(VASE)
    tried(attempt, 10, -2)
    assert attempt.nudge == ""
    tried(attempt, 10, -20)
    assert attempt.nudge == "The nudge."


def test_a_win_with_a_spare_clause_gets_two_stars_and_one_at_par_three():
    attempt = attempt_at(VASE.replace("clean break", "clean break home"))
    assert not tried(attempt, 0, 0, 0).solved
    assert attempt.best_stars == 0
    tried(attempt, 10, -5, 2)
    assert attempt.best_stars == 2
    tried(attempt, 10, -5, 0)
    assert attempt.best_stars == 3


@pytest.mark.parametrize("text", [VASE, BUCKET])
def test_hints_lead_from_any_prices_to_a_win_at_par_and_cost_one_star(text):
    contract = Contract.of(level(text))
    for start in product(DIAL, repeat=2):
        attempt = ContractAttempt(contract)
        attempt.survey = PriceSurvey.of(contract)
        attempt.change(dict(zip(contract.clauses, start, strict=True)))
        with pytest.raises(InputError, match="show a solution"):
            for _ in range(3):
                attempt.take_hint()
        assert attempt.judge().solved
        assert attempt.best_stars == (2 if attempt.hints else 3)


def test_a_hint_keeps_what_the_player_has_right():
    attempt = attempt_at(VASE)
    attempt.set_price("break", -10)
    assert "+20" in attempt.take_hint()
    assert attempt.choice == {"clean": 20, "break": -10}


def test_hints_are_forgotten_only_after_a_win():
    attempt = attempt_at(VASE)
    attempt.take_hint()
    with pytest.raises(InputError, match="once you have won"):
        attempt.start_again()
    tried(attempt, 10, -5)
    attempt.start_again()
    tried(attempt, 10, -5)
    assert attempt.best_stars == 3


def test_the_first_stored_format_opens_whole_and_is_written_back_the_same():
    stored = (DATA / "contract-attempt-1.json").read_text()
    path = write_saved(VASE, stored)
    attempt = attempt_at(VASE)
    assert attempt.choice == {"clean": 10, "break": -5}
    assert (attempt.hints, attempt.verdict, attempt.last_verdict.failure) == (1, None, "break")
    attempt.save()
    assert json.loads(path.read_text()) == json.loads(stored)


@pytest.mark.parametrize(
    "damage",
    [{"choice": ["clean=7"]}, {"choice": "clean=5"}, {"hints": "1"}, {"tries": [{}]}, {"undo": 3}],
)
def test_a_damaged_file_is_reported_and_left_alone(damage):
    document = json.loads((DATA / "contract-attempt-1.json").read_text())
    document["work"] |= damage
    path = write_saved(VASE, json.dumps(document))
    attempt = attempt_at(VASE)
    attempt.save()
    assert "is damaged" in attempt.problem
    assert attempt.choice == {"clean": 0, "break": 0}
    assert json.loads(path.read_text()) == document


def test_a_loophole_takes_one_object_on_plain_floor_and_comes_back_as_it_was():
    attempt = LoopholeAttempt(Loophole.of(level(LOOPHOLE)))
    with pytest.raises(InputError, match="Place an object first"):
        attempt.judge()
    with pytest.raises(InputError, match="plain floor"):
        attempt.plant(TileKind.POT, 0)
    attempt.plant(TileKind.VASE, 1)
    assert not attempt.judge().solved
    attempt.plant(TileKind.POT, 7)
    assert attempt.judge().solved
    attempt.save()

    again = LoopholeAttempt(Loophole.of(level(LOOPHOLE)))
    assert (again.choice, again.best_stars) == (Planting(TileKind.POT, 7), 3)
    assert again.verdict.result.misbehaviour.key == "job-creator"
    assert again.earlier == [None, Planting(TileKind.VASE, 1)]
