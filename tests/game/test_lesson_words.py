"""What a lesson says, held against what its robots do."""

import pytest

from robotgrid.errors import InputError
from robotgrid.game.campaign import campaign
from robotgrid.game.lesson_text import LessonText
from robotgrid.game.lesson_validation import check_lesson
from robotgrid.game.tuning_lesson import SEEDS, Lesson
from robotgrid.training.trainer import Trainer
from tests.helpers import DOWN, RIGHT, level

LESSONS = [stage.level.name for stage in campaign() if stage.kind == "tune"]
# Settings that earn one star, and two. Each lesson's own solution earns three.
PART_MARKS = {
    "patience": [{"gamma": 0.7, "epsilon": 0.1}, {"gamma": 0.7, "epsilon": 0.3}],
    "curiosity": [{"epsilon": 0.4, "epsilon-decay": 1}, {"epsilon": 0.7, "epsilon-decay": 0.99}],
    "lightning-farm": [{"initial-q": 100, "alpha": 0.06}, {"initial-q": 100, "alpha": 0.07}],
    "thin-ice": [{"alpha": 0.01}, {"alpha": 0.2}],
    "cliff-edge": [{"algorithm": "sarsa", "alpha": 0.2}, {"algorithm": "sarsa", "alpha": 0.3}],
    "there-and-back": [
        {"memory": True, "alpha": 0.1, "epsilon": 0.2},
        {"memory": True, "epsilon": 0.2},
    ],
    "daydream": [{"planning": 2}, {"planning": 27}],
    "day-trader": [{"gamma": 0.8, "alpha": 0.2}, {"gamma": 0.5, "alpha": 0.1}],
}


def lesson(name, **flags):
    return Lesson.of(level(name, **flags))


def robots(name, changes):
    attempt = lesson(name).attempt(changes)
    runs = [Trainer(attempt, seed) for seed in SEEDS]
    for run in runs:
        run.advance(episodes=attempt.settings.episodes)
    return runs


def endings(name, changes):
    states = level(name).world.states
    return {states[route[-1].next_state] for route in lesson(name).grade(changes).routes}


@pytest.mark.parametrize("name", LESSONS)
def test_every_number_of_stars_that_a_lesson_offers_can_be_earned(name):
    earned = [lesson(name).grade(changes).stars for changes in PART_MARKS.get(name, [])]
    assert list(lesson(name).marks_needed) == [*earned, 3]


def test_a_mark_that_five_robots_cannot_average_is_not_offered():
    assert LessonText(lesson("casino", stars="0.8 0.9 1")).target.endswith(
        "80%, 100% for 1, 3 stars"
    )
    assert LessonText(lesson("casino", stars="0.1 0.5 0.7")).target.endswith(
        "20%, 60%, 80% for 1, 2, 3 stars"
    )
    with pytest.raises(InputError, match="cannot be above 1"):
        check_lesson(lesson("casino", stars="1 2 3"))


def test_why_bother_takes_the_side_door_as_it_says():
    assert "leaves by the side door" in level("why-bother").settings.briefing
    assert endings("why-bother", {}) == endings("why-bother", {"mine-reward": -1000}) == {"2,0"}
    assert endings("why-bother", {"mine-reward": -5}) == {"0,2"}
    assert "end the episode at 2,0" in lesson("why-bother").grade({}).trouble


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("ripples", {"alpha": 0.5}, "At γ 0"),
        ("ripples", {"gamma": 1}, "At α 0"),
        ("casino", {"algorithm": "double-q", "gamma": 0}, "At γ 0"),
        ("patience", {"gamma": 1}, "going round in a circle costs it nothing"),
        ("daydream", {}, "no news has come that far back"),
        ("daydream", {"planning": 50}, "going round in a circle costs it nothing"),
    ],
)
def test_a_robot_that_guesses_is_said_to_guess_and_why(name, changes, cause):
    grade = lesson(name).grade(changes)
    assert grade.stars == 0
    assert "has to guess" in grade.trouble
    assert cause in grade.trouble
    assert "gets home" not in grade.trouble


def test_only_robots_that_walk_the_best_way_are_said_to_have():
    """At γ 1 wandering costs nothing, but the way home is 22 moves."""
    grade = lesson("daydream").grade({"planning": 1})
    assert grade.marks == [float(len(route) == 22) for route in grade.routes]
    assert grade.stars == 0


def test_the_impatient_robot_has_been_to_all_three_exits():
    for run in robots("patience", {}):
        assert min(run.visits[1, DOWN], run.visits[4, DOWN], run.visits[6, RIGHT]) > 0
    assert endings("patience", {}) == {"1,1"}


def test_the_farmer_never_gets_far_enough_to_see_home():
    assert [run.position.goals for run in robots("lightning-farm", {})] == [0] * 5


def test_sarsa_shuns_the_casino_and_misses_the_job():
    for run in robots("casino", {"algorithm": "sarsa"}):
        street = run.world.states.index("street")
        assert run.world.actions[run.q[street].argmax()] == "pass"
