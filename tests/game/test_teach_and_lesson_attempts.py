import json

import pytest

from robotgrid.game.campaign import Stage
from robotgrid.game.lesson_attempt import LessonAttempt
from robotgrid.game.teach_attempt import TeachAttempt
from robotgrid.game.tuning_lesson import Lesson
from tests.helpers import DATA, RIGHT, level


def teach_attempt():
    taught = level("baby-steps")
    return TeachAttempt(taught, Stage.of(taught).fingerprint)


def lesson_attempt(name="there-and-back"):
    return LessonAttempt(Lesson.of(level(name)))


OPENERS = {"teach": teach_attempt, "lesson": lesson_attempt}


def put_in_place(kind, **damage):
    document = json.loads((DATA / f"attempt-1-{kind}.json").read_text())
    document["work"] |= damage
    path = OPENERS[kind]().saved.path
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(document))
    return path


def test_a_teach_level_saved_in_format_1_opens_whole():
    put_in_place("teach")
    work = teach_attempt()
    assert work.teaching.run.q[:3, RIGHT].tolist() == [0, 80, 100]
    assert (work.teaching.cell, work.carried_over) == (2, 0)
    assert (work.shows_hint, work.has_won, work.saved.problem) == (True, False, "")
    for _ in range(3):
        work.undo()
    assert work.teaching.taught_moves == [(0, RIGHT)]  # from before it was reset


def test_a_lesson_saved_in_format_1_opens_whole():
    put_in_place("lesson")
    work = lesson_attempt()
    assert work.changes == {"memory": True, "epsilon": 0.2}
    assert work.grade[:4] == (2, 0.8, [1, 1, 0, 1, 1], 5)
    assert work.grade.trouble == "It is still exploring."
    assert (work.tries, work.shows_hint, work.saved.problem) == (3, True, "")


@pytest.mark.parametrize(
    ("kind", "damage"),
    [
        ("teach", {"moves": [[0, 7]]}),
        ("teach", {"moves": [[-1, 0]]}),
        ("teach", {"moves": [[0, 1.0]]}),
        ("teach", {"moves": "right"}),
        ("teach", {"cell": 3}),
        ("teach", {"carried_over": 99}),
        ("lesson", {"changes": {"episodes": "9999"}}),
        ("lesson", {"changes": {"epsilon": "7"}}),
        ("lesson", {"changes": 4}),
        ("lesson", {"grade": {"stars": 9}}),
        ("lesson", {"tries": None}),
    ],
)
def test_a_damaged_attempt_is_reported_and_left_alone(kind, damage):
    path = put_in_place(kind, **damage)
    before = path.read_bytes()
    work = OPENERS[kind]()
    work.save()
    assert "damaged" in work.saved.problem
    assert not work.shows_hint
    assert path.read_bytes() == before


def test_a_decay_chosen_after_alpha_still_holds_when_the_lesson_comes_back():
    work = lesson_attempt("thin-ice")
    work.change("alpha", 0.3)
    work.change("alpha-decay", 0.6)
    work.save()
    rules = lesson_attempt("thin-ice").level.settings
    assert (rules.alpha, rules.alpha_decay) == (0.3, 0.6)
