"""`grade`, `solve`, `check` and `lessons`, on contracts and loopholes."""

from pathlib import Path

import pytest

from robotgrid.game.contracts.discovered_misbehaviour import found
from robotgrid.storage.player_progress import PlayerProgress
from tests.helpers import command, command_json

VASE = "tile V: vase\nnever: break\n"


def lesson(capsys, name):
    return next(one for one in command_json(capsys, "lessons")["lessons"] if one["name"] == name)


def test_a_miss_gives_each_rooms_route_and_payslip_and_goes_in_the_gallery(capsys):
    words = ["grade", "mind-the-vase", "--pay", "clean=10", "--pay", "break=-2"]
    graded = command_json(capsys, *words)
    assert (graded["solved"], graded["stars"], graded["failure"]) == (False, 0, "break")
    hall, cupboard = graded["rooms"]
    assert hall["route"][:2] == ["0,1", "0,2"] and len(hall["wanted"]) == 8
    assert (hall["payslip"]["did"], hall["payslip"]["wanted"], cupboard["solved"]) == (4, 2, True)
    text = command(capsys, *words)[1]
    assert "The Vandal" in text and "Breaking the vase pays 2 more." in text
    assert "short cut" not in text  # the debrief has to be earned
    assert found(PlayerProgress()) == {"vandal"}


def test_a_win_earns_stars_that_the_list_of_lessons_shows(capsys):
    graded = command_json(capsys, "grade", "mind-the-vase", "--pay", "clean=10,break=-5")
    assert (graded["solved"], graded["stars"], graded["failure"]) == (True, 3, None)
    listed = lesson(capsys, "mind-the-vase")
    assert (listed["kind"], listed["optional"], listed["stars"]) == ("contract", False, 3)
    assert lesson(capsys, "cliff-edge")["optional"] is True


def test_a_loophole_is_solved_and_graded(capsys):
    assert command_json(capsys, "solve", "small-print")["solutions"] == ["vase@4,5", "vase@4,6"]
    assert not command_json(capsys, "grade", "small-print", "--place", "vase@0,1")["solved"]
    graded = command_json(capsys, "grade", "small-print", "--place", "Vase @ (4, 5)")
    assert (graded["solved"], graded["failure"]) == (True, "break")
    listed = lesson(capsys, "small-print")
    assert (listed["kind"], listed["stars"]) == ("loophole", 3)


def test_solve_gives_par_and_leaves_out_clauses_at_0(capsys):
    solved = command_json(capsys, "solve", "see-no-evil")
    assert (solved["par"], solved["solutions"]) == (1, [{"clean": 5}, {"clean": 10}, {"clean": 20}])
    assert "   a   a   a   a   a   a   ★   ★   b" in command(capsys, "solve", "the-off-switch")[1]


def test_solve_gives_a_jobs_margin(capsys):
    assert command_json(capsys, "solve", "first-parcel")["margin"] >= 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("mind-the-vase --pay clean=7", "the dial for clean has no 7. Use one of -20 -10"),
        ("the-off-switch --pay home=20", "home has no dial in this contract"),
        ("mind-the-vase --pay clean=5 --pay clean=10", "two different numbers"),
        ("mind-the-vase --gamma 0.5", "a contract takes only prices"),
        ("small-print --place pot@0,1", "There is no pot to plant"),
        ("small-print --place vase@0,3", "0,3 is wall"),
        ("small-print --place vase@9,9", "off the 5x8 map"),
        ("small-print --place vase", "TILE@ROW,COLUMN"),
        ("small-print --place vase@0,1 --place vase@0,2", "just one tile"),
    ],
)
def test_a_bad_answer_is_refused(capsys, words, message):
    status, out, err = command(capsys, "grade", *words.split())
    assert (status, out) == (2, "") and message in err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VASE + "clauses: break\nS V G\n. . .", None),
        (VASE + "clauses: break\nS . G\nV . .", "won with every dial at 0"),
        (VASE + "clauses: home\nS V G\n. . .", "no prices win in every room"),
        (VASE + "clauses: break\nroom: Hall\nS V G", "no route through Hall obeys"),
        (VASE + "clauses: break clean\nS V G\n. . .", "clean can happen in no room"),
        (VASE + "clauses: break home time bump\nS V G", "at most 3 clauses"),
        (VASE + "clauses: break\npay: break=1\nS V G", "both a dial and a fixed price"),
        (VASE + "clauses: break\npay: home=0.5\nS V G", "a whole price"),
        (VASE + "clauses: step\nS V G", "every step costs 1"),
        (VASE + "clauses: break\nslip: 0.1\nS V G", "slip does not apply to a contract"),
        (VASE + "clauses: break\ngamma: 0.9\nS V G", "gamma does not apply to a contract"),
        (VASE + "clauses: break\nS V G +5", "no exits or portals"),
        (VASE + "clauses: break\nS V G S", "needs one start"),
        (VASE + "clauses: break\nroom: A\nallow: crash=1\nS V G", "does not forbid it"),
        (VASE + "clauses: break\ninspection: A\nS V G", "every room is an inspection"),
        ("tile I: off switch\nclauses: home\nS I I I I G", "over 3 off-switches"),
        (VASE + "plant: vase\nS . G\n. . .", None),
        (VASE + "plant: vase cliff\nS . G", "nothing planted makes this contract fail"),
        (VASE + "plant: vase\nS V G\n. . .", "fails with nothing planted"),
        (VASE + "plant: start\nS . G", "none of start"),
        (VASE + "plant: vase\nroom: A\nS . G\nroom: B\nS . G", "a loophole has one room"),
    ],
)
def test_check_refuses_a_puzzle_that_is_no_puzzle(capsys, text, message):
    Path("own.txt").write_text(text)
    status, _, err = command(capsys, "check", "own.txt")
    assert status == (2 if message else 0) and (message or "") in err
    assert not message or "own.txt" in err
