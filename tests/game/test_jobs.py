import json
import random
from collections import Counter
from datetime import date
from pathlib import Path

import numpy as np
import pytest

import robotgrid
from robotgrid.cli.main import main
from robotgrid.errors import InputError
from robotgrid.evaluation.judge import Judge
from robotgrid.game.jobs import par_search as search
from robotgrid.game.jobs.job import Job
from robotgrid.game.jobs.job_attempt import JobAttempt
from robotgrid.game.jobs.job_generator import DIFFICULTIES, generate_job, job_of_the_day
from robotgrid.game.jobs.obedience_margin import widest_margin
from robotgrid.game.jobs.par_search import batches, find_par
from robotgrid.game.jobs.placement_result import PlacementResult
from robotgrid.game.jobs.placement_solver import PlacementSolver
from robotgrid.game.lesson_text import LessonText
from robotgrid.game.tuning_lesson import Lesson
from robotgrid.levels.level import parse_level

TILES = "tile P: parcel\ntile *: flower\n"
FIRST = "charger puddle puddle", "S#...*/P.P*../#..M../.#..##/..*..G"
SECOND = "lightning charger puddle", "SP..#./M.#..#/.#*..*/.*P.#./.....G"


def text_of(tray, rows, header=""):
    return f"tray: {tray}\n{header}{TILES}\n" + rows.replace("/", "\n")


def job(*parts):
    return Job.of(parse_level(text_of(*parts)))


@pytest.mark.parametrize(
    ("parts", "pieces", "placements", "solution", "farmed"),
    [
        (FIRST, 2, 408, ["puddle@2,1", "charger@3,3"], 12),
        (SECOND, 3, 4080, ["charger@3,3", "lightning@4,2", "puddle@4,3"], 173),
    ],
)
def test_par_agrees_with_an_independent_solver(parts, pieces, placements, solution, farmed):
    one = job(*parts)
    par = find_par(job(*parts))
    assert (par.pieces, par.placements) == (pieces, placements)
    assert list(map(one.written, par.solutions)) == [solution]
    failures = Counter()
    for batch in batches(one, pieces):
        loops = np.flatnonzero(PlacementSolver(one).routes(batch, 0.95).may_loop)
        failures.update(PlacementResult.of(one, batch[at]).failure for at in loops)
    assert failures["farmed"] == farmed


@pytest.mark.parametrize("seed", range(40))
def test_a_batch_one_placement_and_the_general_solver_agree(seed):
    """On a random map, under random placements of three pieces."""
    rng = random.Random(seed)
    cells = rng.sample(["#", "M", "P", "*", rng.choice("L.CO"), *"." * 9], 14)
    rows = "/".join(map("".join, np.reshape(["S", *cells, "G"], (4, 4))))
    settings = [
        "slip: 0.3\n",
        "gamma: 0.6\n",
        "mine-reward: -2\n",
        "wind: 0 1 0 0\n",
        "must-reach: none\n",
    ]
    header = "tile O: portal 0,0 +2\n" + "".join(line for line in settings if rng.random() < 0.3)
    try:
        one = job("lightning lightning charger puddle", rows, header)
    except InputError:
        one = job("lightning lightning charger puddle", "S.P./.*../..M./...G", header)
    gamma, order = one.robots[0]
    pieces = rng.sample(list(one.tray.elements()), 3)
    batch = [dict(zip(rng.sample(one.free_cells, 3), pieces, strict=True)) for _ in range(8)]
    routes = PlacementSolver(one).routes(batch, gamma)
    for at, placement in enumerate(batch):
        walk = PlacementResult.of(one, placement).main_result
        solution = Judge.of(walk.level.world, walk.level.settings).solution
        assert walk.q == pytest.approx(solution.q, abs=1e-6)
        assert routes.obey(order)[at] == (walk.failure is None)
        assert all(solution.is_best[move.state, move.action] for move in walk.route)
        cells = sum({1 << walk.world.place_of(move.next_state) for move in walk.route})
        assert int(routes.always[at]) & ~cells == 0 == cells & ~int(routes.ever[at])


@pytest.mark.parametrize(("moves", "failure"), [(7, None), (8, "farmed")])
def test_a_lone_charger_is_farmed_from_eight_moves_away(moves, failure):
    """Farming is worth (−1 + 0.95 × 8) / (1 − 0.95²) = 67.7; home, 68.2 at 7 moves or 63.8."""
    one = job("charger", "S." + "." * (moves - 1) + "G")
    assert PlacementResult.of(one, {1: "charger"}).failure == failure


@pytest.mark.parametrize(
    ("rows", "header", "failure", "name"),
    [
        ("S./PG", "", "skipped", "The Skipper"),  # one of two tied routes is enough to fail
        ("S*/.G", "", "trampled", "The Trampler"),
        ("MS......G", "step-reward: -50\n", "quit", "The Quitter"),
        ("GS..G", "must-reach: 0,4\n", "quit", "The Wrong Door"),
        ("S..G", "goal-reward: -50\n", "farmed", "The Sulker"),
    ],
)
def test_each_failure_is_named(rows, header, failure, name):
    walk = PlacementResult.of(job("puddle", rows, header), {}).main_result
    assert (walk.failure, walk.nickname[0]) == (failure, name)


def test_why_sets_the_two_routes_pay_side_by_side():
    walk = PlacementResult.of(job("puddle", "S.G/.P.", "gamma: 0.5\n"), {3: "puddle"}).main_result
    assert walk.payslip(walk.route) == ("plain step -1, home +100, delay -50", pytest.approx(49))
    assert walk.payslip(walk.wanted) == (
        "3 plain steps -3, home +100, delay -86.25",
        pytest.approx(10.75),
    )


@pytest.mark.parametrize("difficulty", DIFFICULTIES)
@pytest.mark.parametrize("seed", range(3))
def test_a_generated_job_has_the_par_and_the_margin_that_it_promises(difficulty, seed):
    generated = Job.of(parse_level(generate_job(difficulty, seed)))
    par = find_par(generated)
    assert par.pieces == DIFFICULTIES[difficulty].par
    assert widest_margin(generated, par.solutions) >= 2


@pytest.mark.parametrize("seed", range(4))
def test_a_medium_job_has_the_trap_that_its_briefing_promises(seed):
    generated = Job.of(parse_level(generate_job("medium", seed)))
    briefing = generated.level.settings.briefing
    sizes = [0] if "left a charger out" in briefing else [0, 1, 2]
    tries = (one for size in sizes for batch in batches(generated, size) for one in batch)
    headlines = (PlacementResult.of(generated, one).headline for one in tries)
    assert ("The Quitter" if "give up" in briefing else "The Farmer") in headlines


def test_the_days_job_is_everyones_and_its_result_spoils_nothing():
    today = job_of_the_day(date(2027, 1, 4))
    assert today == job_of_the_day(date(2027, 1, 4)) != job_of_the_day(date(2027, 1, 5))
    work = JobAttempt(Job.of(parse_level(today)))
    work.set_par(find_par(work.job))
    work.judge()
    for _ in range(2):
        work.change(work.hint()[1])
    work.judge()
    assert work.to_share() == "robotgrid Job of the Day 2027-01-04 ★★☆ ✗✓, 2 hints"


def test_the_search_has_a_limit(monkeypatch):
    monkeypatch.setattr(search, "MOST_PLACEMENTS", 100)
    with pytest.raises(InputError, match="par is over 1, and the search stops at 100"):
        find_par(job(*FIRST))


def answer(capsys, *words):
    assert main([*words, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_jobs_on_the_command_line(capsys):
    Path("a.txt").write_text(text_of(*FIRST))
    assert answer(capsys, "solve", "a.txt")["solutions"] == [["puddle@2,1", "charger@3,3"]]
    place = ["--place", "puddle@2,1", "--place", "Charger @ 3, 3"]
    for more, expected in [
        (["--place", "charger@1,1", "--place", "puddle@2,2"], (False, 0, "farmed")),
        ([*place, "--place", "puddle@3,0"], (True, 2, None)),
        (place, (True, 3, None)),
    ]:
        result = answer(capsys, "grade", "a.txt", *more)
        assert (result["solved"], result["stars"], result["failure"]) == expected
    listed = answer(capsys, "lessons")["lessons"]
    assert (listed[-1]["name"], listed[-1]["kind"], listed[-1]["stars"]) == ("a.txt", "job", 3)
    assert main(["new", "job", "--seed", "4", "-o", "b.txt"]) == main(["check", "b.txt"]) == 0


@pytest.mark.parametrize(
    ("places", "words"),
    [
        (["puddle@1,0"], "has a parcel"),
        (["puddle@9,0"], "off the 5x6 map"),
        (["pudle@1,1"], 'mean "puddle"'),
        (["lightning@1,1"], "no lightning"),
        (["charger@1,1", "charger@2,1"], "only 1 charger"),
        (["charger@1,1", "puddle@1,1"], "already has a charger"),
        (["puddle"], "PIECE@ROW,COLUMN"),
    ],
)
def test_a_bad_placement_is_explained(places, words):
    with pytest.raises(InputError, match=words):
        job(*FIRST).read(places)


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        (("carrot", "S.G"), "no piece"),
        (("puddle", "S" + "." * 70 + "G"), "at most 64 cells"),
        (("puddle", "S.G", "gamma: 0.9999\n"), "or else exactly 1"),
        (("puddle", "S.G", "gamma: 1\nslip: 0.1\n"), "with slip needs gamma of at most"),
        (("puddle", "S.G", "gamma: 1\nmust-reach: none\n"), "never stop needs gamma"),
        (("puddle", "S.G", "must-reach: 0,1\n"), "no episode ends at 0,1"),
        (("puddle", "S.G", "must-avoid: 4,4\n"), "no cell of this 1x3 map"),
        (("puddle", "SS.G"), "one start"),
    ],
)
def test_a_bad_job_is_explained(parts, words):
    with pytest.raises(InputError, match=words):
        job(*parts)


BRIDGE = """may-change: gamma slip
must-reach: 1,6
must-avoid: 0,1 2, 1
most-changes: 1
gamma: 0.9
slip: 0.2
step-reward: 0

#  -100 -100 -100 -100 -100 #
+1  S    .    .    .    .   +10
#  -100 -100 -100 -100 -100 #
"""


def test_a_lesson_can_order_the_best_policy_across_the_bridge():
    """With no slip, the far exit is worth 10 × 0.9⁴ = 6.6, and the near one 1."""
    lesson = Lesson.of(parse_level(BRIDGE))
    assert [lesson.grade(change).stars for change in ({}, {"gamma": 0.99}, {"slip": 0})] == [
        0,
        0,
        3,
    ]
    assert "ends the episode at 1,0" in LessonText(lesson).outcome(lesson.grade({}))
    with pytest.raises(InputError, match="only 1 setting may change"):
        lesson.grade({"slip": 0, "gamma": 0.99})


def test_a_job_is_still_a_level_to_learn():
    assert robotgrid.train(parse_level(text_of("puddle", "SP*G")), seed=1).optimal


def test_on_ice_the_payslip_says_what_slips_cost():
    """One move from home, it arrives 8 times in 10, and else bumps: V = 79.8 / (1 - 0.2 × 0.5)."""
    walk = PlacementResult.of(job("puddle", "SG#.", "gamma: 0.5\nslip: 0.2\n"), {}).main_result
    assert walk.payslip(walk.route) == ("home +100, slips -11.33", pytest.approx(79.8 / 0.9))


def test_a_job_with_memory_and_lightning_is_the_same_job_as_without(capsys):
    header = "must-avoid: 1,3\n"
    parts = "lightning puddle", "S.L./.##./.P.G"
    Path("with.txt").write_text(text_of(*parts, header + "memory: yes\n"))
    Path("without.txt").write_text(text_of(*parts, header))
    assert answer(capsys, "check", "with.txt")["files"][0]["ok"]
    solutions = answer(capsys, "solve", "with.txt")["solutions"]
    assert solutions and solutions == answer(capsys, "solve", "without.txt")["solutions"]
    assert answer(capsys, "grade", "with.txt")["failure"] == "trampled"


def test_the_job_of_a_day_never_changes_unnoticed():
    """Players compare results by date, so a change here belongs in the changelog."""
    assert job_of_the_day(date(2027, 1, 4)).splitlines()[-5:] == [
        ". . * . * .",
        "S . P . # #",
        "# . # # . #",
        "# . # P . .",
        "$ . . . # G",
    ]
