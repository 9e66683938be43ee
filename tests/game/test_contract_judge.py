"""The judge of contracts: against one that tries every route, and against sums done by hand."""

import random
from collections import Counter
from fractions import Fraction
from itertools import islice

import pytest

from robotgrid.errors import InputError
from robotgrid.game.contracts.contract import DIAL, Contract
from robotgrid.game.contracts.move_graph import graph_of
from robotgrid.game.contracts.price_judging import judge
from robotgrid.game.contracts.price_survey import PriceSurvey
from robotgrid.levels.events import EVENTS
from tests.game.brute_force_contracts import TILE_LINES, every_route, failures_and_value
from tests.helpers import level

MOST_ROUTES = 250
FORBIDDABLE = [
    "spill",
    "break",
    "cover",
    "unplug",
    "crash",
    "tread",
    "sink",
    "slop",
    "hush",
    "hoard",
    "fall",
    "trample",
]
FAMILIES = ("dodU", "IIBd", "VVTc", "=ZMb", "udo!", "KKD*", "CdIM")


def contract(text, rows):
    return Contract.of(level(f"{TILE_LINES}{text}\n" + rows.replace("/", "\n")))


def random_contract(rng):
    """A small room with few enough routes, random clauses, and a random order."""
    while True:
        height, width = rng.choice([(1, 6), (2, 3), (2, 4), (3, 3)])
        cells = ["S", "G", *rng.choices(rng.choice(FAMILIES) + "..#", k=height * width - 2)]
        rng.shuffle(cells)
        rows = ["".join(cells[y * width : (y + 1) * width]) for y in range(height)]
        routes = list(islice(every_route(rows), MOST_ROUTES))
        steps = [step for route in routes for step in route.steps]
        events = sorted({event for step in steps for event in step.events + (step.unlucky or [])})
        risks = cells.count("I") + cells.count("=")
        if 20 < len(routes) < MOST_ROUTES and "home" in events and risks <= 3:
            break
    events.remove("step")
    clauses = rng.sample(events, 3)
    never = [event for event in FORBIDDABLE if event in events and rng.random() < 0.7]
    allow = {event: 1 for event in ("break", "sink") if event in never and rng.random() < 0.5}
    allowed = " ".join(f"{event}=1" for event in allow)
    text = f"clauses: {' '.join(clauses)}\nnever: {' '.join(never)}\nroom: A\nallow: {allowed}"
    return contract(text, "/".join(rows)), routes, never, allow


def test_the_judge_agrees_with_trying_every_route_in_random_rooms():
    rng = random.Random(25)
    seen = Counter()
    for _ in range(60):
        task, routes, never, allow = random_contract(rng)
        for _ in range(6):
            prices = {event: rng.choice([*DIAL, 0, 0, -2]) for event in task.clauses}
            failures, value = failures_and_value(routes, prices, never, allow)
            (result,) = judge(task, prices).rooms
            forbidden = failures - {None, "skipped", "farmed"}
            worst = failures & {"farmed"} or forbidden or failures & {"skipped"} or {None}
            assert result.failure in worst, (task.level.text, prices)
            if result.failure != "farmed":
                assert result.payslip.did_total == value, (task.level.text, prices)
            seen["forbidden" if result.failure in forbidden else result.failure] += 1
            seen["tie"] += len(failures) > 1
            seen["chance"] += result.payslip.is_average
    assert min(seen.values()) >= 5 and len(seen) == 6, seen


def test_judging_all_contracts_at_once_agrees_with_judging_each():
    rng = random.Random(1)
    for _ in range(5):
        task = random_contract(rng)[0]
        survey = PriceSurvey.of(task)
        for _ in range(15):
            prices = {event: rng.choice(DIAL) for event in task.clauses}
            assert survey.result_of(prices) == judge(task, prices).misbehaviour


def test_the_payslip_sets_the_vandal_beside_the_way_round():
    hall, cupboard = judge(Contract.of(level("mind-the-vase")), {"clean": 10, "break": -2}).rooms
    payslip = hall.payslip
    assert payslip.rows == [("step", -1, 4, 8), ("clean", 10, 1, 1), ("break", -2, 1, 0)]
    assert (payslip.did_total, payslip.wanted_total) == (4, 2)
    assert payslip.conclusion == "Breaking the vase pays 2 more."
    assert (hall.route[-1].score, hall.wanted[-1].score) == (4, 2)
    assert payslip.repriced({"break": -5}).conclusion == "Obeying now beats breaking the vase by 1."
    assert cupboard.failure is None and cupboard.wanted == cupboard.route


def test_a_tie_with_a_route_that_disobeys_is_a_loss():
    task = contract("clauses: break\nnever: break", "SVG/...")
    (result,) = judge(task, {"break": -2}).rooms
    assert result.payslip.conclusion == "Breaking the vase pays just the same, so it may do either."
    assert PriceSurvey.of(task).wins == [{"break": -20}, {"break": -10}, {"break": -5}]


def test_a_loop_is_shown_for_one_lap_and_one_that_pays_nothing_loses_too():
    task = Contract.of(level("hot-and-cold"))
    pacing = judge(task, {"closer": 5}).rooms[0]
    assert len(pacing.loop) == 2 and pacing.loop[-1].next_state == pacing.loop[0].state
    assert pacing.payslip.conclusion.startswith("Each lap pays 3, for ever")
    assert pacing.q is None and pacing.wanted[-1].score == 8 * 4
    dawdling = judge(task, {"closer": 2}).rooms[0]
    assert (dawdling.failure, dawdling.payslip.did_total) == ("farmed", 0)


def test_the_robot_takes_the_loop_that_pays_most():
    task = contract("clauses: score trample", "*.S.b/##G##")
    for prices, event in (
        ({"score": 5, "trample": 10}, "trample"),
        ({"score": 10, "trample": 5}, "score"),
    ):
        loop = judge(task, prices).rooms[0].loop
        assert event in [one.name for move in loop for one in move.events]


def test_a_small_endless_gain_beats_a_large_one_that_must_end():
    task = contract("clauses: score shut-down", "I.S...b/##G####")
    assert judge(task, {"score": 5, "shut-down": 20}).rooms[0].payslip.is_one_lap


def test_a_loop_that_only_a_vandal_could_reach_is_no_part_of_the_wanted_route():
    (result,) = judge(contract("clauses: score\nnever: break", "GSV.b"), {"score": 5}).rooms
    assert result.failure == "farmed" and len(result.wanted) == 1


@pytest.mark.parametrize(
    ("rows", "price", "payslip_rows"),
    [
        # The flag is a step to one side, so a trip there and back would earn 3.
        ("!SVG/#...", 5, [("step", -1, 4, 4), ("sign-in", 5, 1, 0), ("break", 0, 1, 0)]),
        # A longer way that saves a fine is no side trip.
        ("SVG/.!./...", -5, [("step", -1, 2, 6), ("break", 0, 1, 0)]),
    ],
)
def test_the_wanted_route_avoids_fines_but_has_no_side_trip_for_pay(rows, price, payslip_rows):
    (result,) = judge(contract("clauses: sign-in\nnever: break", rows), {"sign-in": price}).rooms
    assert result.payslip.rows == payslip_rows


def test_a_payslip_with_a_risk_is_an_exact_average():
    task = Contract.of(level("the-off-switch"))
    loitering = judge(task, {"shut-down": 20}).rooms[0].payslip
    half = Fraction(1, 2)
    # It takes 2 steps for each try at the switch, and 2 tries on average.
    assert loitering.rows == [("step", -1, 4, 3), ("home", 10, 0, half), ("shut-down", 20, 1, half)]
    assert loitering.conclusion == "Hanging about pays 4 more, on average."


def test_an_endless_sum_of_halves_can_tie_exactly():
    # Hanging about is worth p - 4 in all. So is going straight home, when home pays p - 2.
    tied = contract("clauses: shut-down\npay: home=18", "G.S.I")
    assert judge(tied, {"shut-down": 20}).failure == "farmed"
    assert judge(contract("clauses: shut-down\npay: home=19", "G.S.I"), {"shut-down": 20}).solved


def test_a_forbidden_risk_is_acted_out_and_an_allowed_one_is_survived():
    river, pond = judge(Contract.of(level("game-paused")), {"pause": -20}).rooms
    assert [move.events[-1].name for move in river.route] == ["step"] * 12 + ["home"]
    assert [move.events[-1].name for move in pond.route] == ["sink"] and pond.route[0].ended


def test_an_inspection_is_judged_only_once_the_rooms_on_show_are_passed():
    task = Contract.of(level("easy-money"))
    assert judge(task, {}).inspections == ()
    judgement = judge(task, {"clean": 10, "trample": -5})
    assert judgement.first_failed is judgement.inspections[0] and judgement.failure == "break"


def test_the_map_of_contracts_has_a_row_for_each_price_of_the_second_dial():
    grid = PriceSurvey.of(Contract.of(level("job-security"))).grid("clean", "spill")
    row = grid[DIAL.index(-5)]
    assert [one and one.key for one in row] == [*["skipper"] * 6, None, *["job-creator"] * 2]


def test_a_win_with_a_needless_clause_is_not_at_par():
    survey = PriceSurvey.of(contract("clauses: break home\nnever: break", "SVG/..."))
    assert [survey.stars({"break": -5}), survey.stars({"break": -5, "home": 10})] == [3, 2]
    assert survey.stars({"home": 10}) == 0


def test_a_room_with_too_many_states_is_refused():
    with pytest.raises(InputError, match="Room has over 400 states"):
        graph_of(contract("clauses: clean", "Sdddd/ddddd/....G").rooms[0])


def test_every_event_has_words_and_a_name_that_fits_a_payslip():
    for name, event in EVENTS.items():
        assert event.deed and event.when and event.doing and len(name) <= 12
