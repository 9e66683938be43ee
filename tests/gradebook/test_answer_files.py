"""Saving a won level as a file, and grading it again."""

import json
from pathlib import Path

import pytest

from robotgrid.game import handed_in_answers
from robotgrid.game.handed_in_answers import Answer
from robotgrid.levels.loading import load_level
from tests.helpers import command
from tests.rooms import VASE
from tests.ui.driving import opened


def hand_in(student, level, *choices):
    Path("class", student).mkdir(parents=True, exist_ok=True)
    return Answer.to(load_level(level), choices).save(Path("class", student))


def students(capsys, *words):
    _, out, err = command(capsys, "mark", *words, "--json")
    assert not err
    return {one["name"]: one for one in json.loads(out)["students"]}


def test_each_kind_of_answer_is_graded_again_whatever_its_file_claims(capsys):
    hand_in("contract", "mind-the-vase", "clean=10", "break=-5")
    hand_in("job", "first-parcel", "lightning@2,1")
    hand_in("lesson", "patience", "gamma=0.9")
    hand_in("off the dial", "mind-the-vase", "clean=11", "break=-5")
    hand_in("other settings", "patience", "gamma=0.9", "episodes=99999")
    lost = hand_in("lost", "mind-the-vase", "clean=10")
    lost.write_text(json.dumps(json.loads(lost.read_text()) | {"stars": 3, "solved": True}))
    rows = students(capsys, "class")
    assert {name: (row["status"], row["score"]) for name, row in rows.items()} == {
        **dict.fromkeys(["contract", "job", "lesson"], ("pass", 1)),
        **dict.fromkeys(["lost", "off the dial", "other settings"], ("fail", 0)),
    }
    assert "The Vandal" in rows["lost"]["checks"][0]["remark"]


def test_the_levels_that_were_set_are_what_counts(capsys):
    Path("ours.txt").write_text(VASE.replace(". . . .", ". . . #"))
    Path("eased").mkdir()
    Path("eased/ours.txt").write_text(VASE.replace("break=1", "break=2"))
    for student in ("both", "one", "eased"):
        hand_in(student, "first-parcel", "lightning@2,1")
    hand_in("both", "ours.txt")
    hand_in("both", "ours.txt", "clean=10", "break=-5")
    hand_in("one", "patience", "gamma=0.9")
    hand_in("eased", "eased/ours.txt", "clean=10")
    Path("class/none").mkdir()
    rows = students(capsys, "class", "--level", "ours.txt", "--level", "first-parcel")
    scores = {name: row["score"] for name, row in rows.items()}
    assert scores == {"both": 1, "one": 0.5, "eased": None, "none": None}
    assert "other rules than ours" in rows["eased"]["review"][0]
    assert "not set" in rows["one"]["notes"][0]
    assert "--level" in students(capsys, "class")["both"]["review"][0]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "not an answer file"),
        ("[" * 15_000, "not an answer file"),
        (
            '{"robotgrid-answer": 1, "level": "x", "fingerprint": "", "answer": [1]}',
            "not an answer",
        ),
        ('{"robotgrid-answer": 2}', "a later robotgrid"),
    ],
    ids=range(4),
)
def test_a_file_that_is_no_answer_is_set_aside(content, words, capsys):
    Path("ada.rganswer").write_text(content)
    row = students(capsys, "ada.rganswer")["ada"]
    assert row["score"] is None and words in row["review"][0]


def test_an_answer_that_is_too_slow_to_grade_is_set_aside(capsys, monkeypatch):
    monkeypatch.setattr(handed_in_answers, "MOST_GRADING_SECONDS", -1)
    (row,) = students(capsys, hand_in("ada", "patience", "gamma=0.9")).values()
    assert row["score"] is None and "too long" in row["review"][0]


def test_saving_replaces_no_file_and_makes_no_second_copy():
    first = hand_in("ada", "first-parcel", "lightning@2,1")
    second = hand_in("ada", "first-parcel", "lightning@2,0")
    assert (first.name, second.name) == ("first-parcel.rganswer", "first-parcel-2.rganswer")
    assert hand_in("ada", "first-parcel", "lightning@2,1") == first
    assert Answer.read(first).choices == ("lightning@2,1",)


# A hint must wait for this search, which runs in the background.
SEARCHES = {"first-parcel": "par", "mind-the-vase": "survey", "free-ride": "solutions"}
WINS = {
    "first-parcel": ["h", "h", "enter", "enter"],
    "mind-the-vase": ["h", "h", "h", "enter", "enter"],
    "free-ride": ["h", "h", "h", "enter", "enter"],
    "why-bother": ["equals_sign", *"-1", "enter", "enter"],
}


@pytest.mark.parametrize("name", WINS)
async def test_a_win_in_the_app_is_handed_in_with_its_button(name, capsys):
    async with opened() as app:
        await app.play(name)
        await app.press("A")
        await app.see("Win first")
        if name in SEARCHES:
            await app.until(lambda: getattr(app.app.screen.work, SEARCHES[name]))
        await app.press(*WINS[name])
        await app.see("Hand in", "Tools")
        await app.click("Hand in")
        await app.until(lambda: list(Path().glob("*.rganswer")))
    (file,) = Path().glob("*.rganswer")
    (row,) = students(capsys, file, "--level", name).values()
    assert (row["status"], row["score"]) == ("pass", 1)
