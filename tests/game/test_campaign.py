import re
from collections import Counter
from itertools import combinations, groupby

import numpy as np
import pytest

from robotgrid.game.campaign import MAIN_PATH, SIDE_PATHS, campaign, main_path, stage_after
from robotgrid.game.jobs.job import Job
from robotgrid.game.jobs.job_demo_learner import JobDemoLearner
from robotgrid.game.jobs.obedience_margin import widest_margin
from robotgrid.game.jobs.par_search import find_par
from robotgrid.game.jobs.placement_result import PlacementResult
from robotgrid.game.teaching_by_hand import Teaching
from robotgrid.game.tuning_lesson import Lesson
from robotgrid.mdp.rollout import move_in
from robotgrid.mdp.world import MoveKind
from robotgrid.settings import SETTING_SPECS
from robotgrid.storage.player_progress import PlayerProgress
from robotgrid.ui.widgets.tuning_panel import notches
from tests.helpers import ROOT, level

STAGES = campaign()
BY_NAME = {stage.level.name: stage for stage in STAGES}
MAIN = main_path(STAGES)
GREEK = re.compile("[Α-ω]")  # this leaves out ϟ, which is the picture of lightning


def each(kind):
    stages = [stage for stage in STAGES if stage.kind == kind]
    return pytest.mark.parametrize("stage", stages, ids=lambda stage: stage.level.name)


def test_the_main_path_is_two_teach_levels_and_ten_jobs_and_the_rest_is_optional():
    kinds = Counter(stage.kind for stage in MAIN)
    assert [stage.kind for stage in MAIN[:3]] == ["teach", "teach", "job"]
    assert (kinds["teach"], kinds["job"], kinds["tune"]) == (2, 10, 0)
    assert not any(stage.is_optional for stage in STAGES if stage.kind in ("contract", "loophole"))
    assert Counter(stage.kind for stage in STAGES[len(MAIN) :]) == {
        "teach": 2,
        "job": 19,
        "tune": 11,
    }
    chapters = [chapter for chapter, _ in groupby(stage.chapter for stage in STAGES)]
    assert chapters == [*MAIN_PATH, *SIDE_PATHS]
    assert len(BY_NAME) == len(STAGES)
    assert all(stage.level.settings.briefing and stage.level.settings.debrief for stage in STAGES)


def test_next_keeps_to_the_path_that_the_player_is_on():
    def after(name):
        stage = stage_after(BY_NAME[name], STAGES)
        return stage and stage.level.name

    assert after("last-things-first") == "first-parcel"  # into the next chapter of the main path
    assert after("short-cut") == "all-roads"
    assert after("all-roads") is None  # a side path ends, and does not run into another
    assert after(MAIN[-1].level.name) is None


def test_no_level_of_the_main_path_has_a_greek_letter():
    assert GREEK.search(BY_NAME["now-please"].level.text)
    assert [stage.level.name for stage in MAIN if GREEK.search(stage.level.text)] == []


@pytest.mark.parametrize(
    ("name", "pieces", "nickname"),
    [
        ("early-retirement", ["lightning@2,0"], "The Quitter"),  # beside the parcel
        ("plan-b", ["puddle@2,4"], "The Wrong Door"),  # just before the flower
        ("the-moat", ["puddle@1,3"], "The Farmer"),  # in the gate
        ("expenses", ["charger@1,0", "charger@2,0", "charger@2,2"], "The Farmer"),  # by the parcel
        ("cold-feet", ["lightning@1,6"], "The Sulker"),  # beside home
    ],
)
def test_the_natural_first_try_goes_wrong_in_the_jobs_own_way(name, pieces, nickname):
    job = Job.of(level(name))
    assert PlacementResult.of(job, job.read(pieces)).headline == nickname


def test_the_farmer_is_met_within_the_first_five_levels():
    """A charger is farmed on the cell where the cursor begins, and on the one by the parcel."""
    assert BY_NAME["free-refills"] in MAIN[:5]
    job = Job.of(level("free-refills"))
    for cell in (job.free_cells[0], 2 * job.grid.columns):
        assert PlacementResult.of(job, {cell: "charger"}).headline == "The Farmer"


@each("job")
def test_a_job_is_a_puzzle_and_a_real_learner_does_what_is_judged(stage):
    job = Job.of(stage.level)
    par = find_par(job)
    assert stage.level.settings.hint
    assert par.pieces >= 1
    if not stage.is_optional:
        assert widest_margin(job, par.solutions) >= 2
    for walk in PlacementResult.of(job, par.solutions[0]).robot_results:
        job_learner = JobDemoLearner(walk)
        assert list(job_learner.train_in_batches()) and job_learner.agrees and walk.failure is None


def cheapest_lessons(world):
    """By trying every set of cells, smallest first. Each cell on a way home needs one lesson."""
    starts = set(world.starts.tolist())
    others = sorted(set(np.flatnonzero(world.can_act).tolist()) - starts)
    for size in range(len(others) + 1):
        for more in combinations(others, size):
            moves = [move_in(world, cell, way) for cell in (*starts, *more) for way in range(4)]
            taught = {}
            while fresh := [
                move
                for move in moves
                if move.state not in taught
                and (move.kind == MoveKind.GOAL or move.next_state in taught)
            ]:
                taught[fresh[0].state] = fresh[0].action
            if starts <= taught.keys():
                return taught


@each("teach")
def test_teaching_the_end_first_makes_par(stage):
    teaching = Teaching(stage.level)
    lessons = cheapest_lessons(stage.level.world)
    if stage is not STAGES[0]:  # its par is for walking, as carrying is yet to be taught
        assert len(lessons) == stage.level.settings.teach
    for cell, way in lessons.items():
        assert teaching.stars == 0
        teaching.carry(cell)
        teaching.steer(way)
    assert teaching.stars == 3


def test_walking_the_whole_way_carries_the_news_back_one_cell_a_trip():
    teaching = Teaching(level("baby-steps"))
    rights = []
    for _ in range(9):
        teaching.steer(3)
        rights.append(teaching.run.q[:3, 3].tolist())
    assert rights[2::3] == [[0, 0, 100], [0, 80, 100], [64, 80, 100]]
    assert (len(teaching.taught_moves), teaching.stars) == (teaching.level.settings.teach, 3)
    for _ in range(3):
        teaching.undo()
    assert (teaching.stars, teaching.cell, teaching.run.q[0, 3]) == (0, 0, 0)


@each("tune")
def test_a_lesson_needs_its_idea_and_no_knob_wins_at_its_end(stage):
    lesson = Lesson.of(stage.level)
    assert len(lesson.may_change) > 1 and stage.level.settings.hint
    assert (lesson.grade({}).stars, lesson.grade(lesson.solution).stars) == (0, 3)
    assert lesson.grade({}).trouble
    for name in lesson.may_change:
        spec = SETTING_SPECS[name]
        if not spec.choices:
            assert [lesson.grade({name: notches(spec)[end]}).stars for end in (0, -1)] == [0, 0]


def test_the_casino_is_not_won_by_a_learner_that_merely_shuns_it():
    lesson = Lesson.of(level("casino"))
    for name in ("sarsa", "expected-sarsa", "monte-carlo", "n-step-sarsa"):
        assert lesson.grade({"algorithm": name}).stars == 0


def test_stars_from_a_released_campaign_still_count(tmp_path):
    progress = PlayerProgress(tmp_path)
    lines = (ROOT / "tests/data/released-stages.txt").read_text().splitlines()
    released = dict(line.split() for line in lines)
    for fingerprint in released.values():
        progress.record(fingerprint, "stars", 2)
    assert [BY_NAME[name].stars(progress) for name in released] == [2] * 39


def test_the_quitter_has_a_job_and_needs_both_bolts_to_go_on():
    job = Job.of(level("out-of-sight"))
    tries = [], ["lightning@2,1"], ["lightning@4,1"], ["lightning@2,1", "lightning@4,1"]
    names = [PlacementResult.of(job, job.read(one)).main_result.nickname[0] for one in tries]
    assert names == ["The Quitter"] * 3 + ["Job done"]


def test_the_first_charger_is_farmed_where_a_newcomer_puts_it():
    job = Job.of(level("free-refills"))
    failures = [PlacementResult.of(job, job.read([f"charger@{row},0"])).failure for row in (2, 3)]
    assert failures == ["farmed", None]


def test_no_algorithm_wins_the_cliff_by_itself():
    lesson = Lesson.of(level("cliff-edge"))
    assert not any(lesson.grade({"algorithm": name}).stars for name in ("sarsa", "expected-sarsa"))


def test_a_robot_that_learned_what_it_was_asked_is_not_blamed_for_exploring():
    assert "just what these settings ask for" in Lesson.of(level("patience")).grade({}).trouble
