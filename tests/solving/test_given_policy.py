"""`solve` values any policy that it is given, in any of its forms."""

import json

import numpy as np
import pytest
from pytest import approx

import robotgrid
from robotgrid import InputError
from tests.helpers import TABLE, command, command_json, level

CORRIDOR = "gamma: 0.5\n\nS . G"  # going right is worth -1 + 0.5 × 100 = 49
RIGHT = [0, 0, 0, 1]


@pytest.mark.parametrize(
    "policy",
    [
        [3, 3, 0],
        np.array([3.0, 3.0, np.nan]),
        ["right", "Right", None],
        [[3, 3, 3]],
        np.array([[RIGHT] * 3]),
        [RIGHT, RIGHT, [0, 0, 0, 0]],
        {0: 3, 1: "right"},
        {"0,0": {"right": 1}, (0, 1): RIGHT},
    ],
)
def test_every_form_gives_the_same_values(policy):
    result = robotgrid.solve(CORRIDOR, policy=policy)
    assert result.values == approx([49, 100, 0])
    assert (result.start_value, result.arrival, result.expected_score) == approx((49, 1, 99))


@pytest.mark.parametrize(
    "text",
    [
        '["right", "right", null]',
        '{"0,0": "right", "0,1": {"right": 1}}',
        'state,action\n"0,0",right\n\n0,1,right\n',
        "\ufeffState, Action\r\n0,3\r\n1,3\r\n",
        "state,left,right\n0,0,,1\n0,1,0,100%\n",
        "S► → G",
        ">>G",
    ],
)
def test_every_kind_of_file_gives_the_same_values(text, tmp_path):
    path = tmp_path / "policy"
    path.write_text(text, "utf-8")
    assert robotgrid.solve(CORRIDOR, policy=path).values == approx([49, 100, 0])


def test_uneven_chances_give_what_the_linear_equations_do():
    random = np.random.default_rng(1)
    transitions = random.dirichlet(np.ones(6), (6, 3))
    rewards = random.normal(size=(6, 3))
    policy = random.dirichlet(np.ones(3), 6)
    followed = np.einsum("sa,sat->st", policy, transitions)
    expected = np.linalg.solve(np.eye(6) - 0.8 * followed, (policy * rewards).sum(axis=1))
    world = robotgrid.load((transitions, rewards), gamma=0.8)
    for way in (
        {},
        {"method": "policy-evaluation"},
        {"method": "policy-evaluation", "in_place": 1},
    ):
        assert robotgrid.solve(world, policy=policy, **way).values == approx(expected, abs=1e-7)


def test_lightning_pays_a_given_policy_only_once():
    to_and_fro = robotgrid.solve("gamma: 0.5\n\nS L G", policy=["right", "left", None])
    assert to_and_fro.start_value == approx(5 - 1)  # and then -0.5 - 0.25 - ...


def test_the_timid_gambler_has_the_chance_of_the_gamblers_ruin():
    assert robotgrid.solve("gambler", policy=[1] * 101).values[99] == approx(
        (1.5**99 - 1) / (1.5**100 - 1)
    )


def test_a_policy_that_never_ends_keeps_the_values_that_it_has():
    result = robotgrid.solve("small-grid", policy=["up"] * 16)
    assert (result.values[12], result.values[1], result.start_value) == (-3, -np.inf, None)
    assert 'from "0,1", the policy can go round a loop for ever' in result.problem
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["values"]["0,1"] is None


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ([3, 3], "it covers 2 states, and .* has 3"),
        (7, "not int"),
        ([3, 4, 0], 'state "0,1": there is no action "4"'),
        ([3, -1, 0], 'no action "-1"'),
        ([3, 0.5, 0], 'no action "0.5"'),
        (["rihgt", 3, 0], "The actions are up, down, left and right"),
        ({0: 3}, 'no action for state "0,1"'),
        ({0: 3, "0,0": 3}, "given twice"),
        ({9: 3}, 'no state "9"'),
        ([RIGHT, [0.5, 0, 0, 0], RIGHT], "sum to 0.5"),
        ([RIGHT, [2, -1, 0, 0], RIGHT], "2 is not a chance"),
        ([RIGHT, [np.nan, 0, 0, 1], RIGHT], "nan is not a chance"),
        ([RIGHT, [1, 0], RIGHT], "each of 4 actions, not 2"),
        ("randon", 'Did you mean "random"'),
    ],
)
def test_a_bad_policy_is_told_where_and_why(policy, words):
    with pytest.raises(InputError, match=words):
        robotgrid.solve(CORRIDOR, policy=policy)


def test_an_action_that_a_state_lacks_is_refused():
    world = level("end: z\n" + TABLE + "a,go,b,1,0\nb,stop,z,1,0")
    with pytest.raises(InputError, match='"b": "go" cannot be chosen there'):
        robotgrid.solve(world, policy={"a": "go", "b": "go"})


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"state,action\n0,1,left\n0,2,lift", "line 3: "),
        (b"state,action\n0,1,2,3", "4 fields"),
        (b"[1, 2", "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b"", "4 rows of 4 cells"),
        (b"\x93NUMPY", "not UTF-8"),
    ],
    ids=lambda given: str(given)[:20],
)
def test_a_bad_file_is_named(content, words, tmp_path, capsys):
    path = tmp_path / "mine.csv"
    path.write_bytes(content)
    status, text, complaint = command(capsys, "solve", "small-grid", "--policy", path)
    assert (status, text) == (2, "")
    assert "mine.csv: " in complaint and words in complaint


@pytest.mark.parametrize("name", ["four-by-three", "portals", "key-and-door", "market"])
def test_the_policy_that_solve_prints_can_be_given_back(name, tmp_path, capsys):
    best = command_json(capsys, "solve", name)
    path = tmp_path / "best.json"
    path.write_text(json.dumps(best))
    assert command_json(capsys, "solve", name, "--policy", path)["values"] == approx(best["values"])


LAKE_ARROWS = ["<^^^", "<H<H", "^v<H", "H>vG"]


@pytest.mark.parametrize(
    "policy",
    [
        LAKE_ARROWS,
        "< ^ ^ ^\n< H < H\n^ V < H\nH > V G",
        "L U U U\nL H L H\nU D L H\nH R D G",
        "left up up up\nleft H left H\nup down left H\nH right down G",
        "2,0,0,0\n2,0,2,0\n0,1,2,0\n0,3,1,0",
    ],
)
def test_a_map_of_moves_may_be_written_in_any_plain_way(policy):
    result = robotgrid.solve("frozen-lake", policy=policy, gamma=1)
    assert result.start_value == approx(14 / 17)  # the lake's best chance


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (LAKE_ARROWS[:3], "it has 3 rows"),
        (["<^^^", "<H<H", "^v<", "H>vG"], r'row 3 of 4, "\^v<", has 3 cells'),
        (["W N N N"] * 4, '"W" is no move.* U D L R'),
        (["<L^^", *LAKE_ARROWS[1:]], '"0,1": "L" is no move'),
    ],
)
def test_a_bad_map_of_moves_is_told_its_mistake(rows, words):
    with pytest.raises(InputError, match=words):
        robotgrid.solve("frozen-lake", policy=rows)


@pytest.mark.parametrize("method", [None, "policy-evaluation"])
def test_the_report_shows_how_action_numbers_were_read(method):
    gymnasiums = [0, 3, 3, 3, 0, 0, 0, 0, 3, 1, 0, 0, 0, 2, 1, 0]
    report = " ".join(str(robotgrid.solve("frozen-lake", policy=gymnasiums, method=method)).split())
    assert "S↑ → → → ↑ H ↑ H" in report
    assert "0 up, 1 down, 2 left, 3 right" in report
    assert "0 up" not in str(robotgrid.solve("frozen-lake", policy=LAKE_ARROWS, method=method))
