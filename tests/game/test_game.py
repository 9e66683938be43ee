import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from robotgrid.errors import InputError
from robotgrid.game.campaign import Stage
from robotgrid.game.manual_play import FirstSearch, ManualGame
from robotgrid.game.play_medals import PlayPar
from robotgrid.game.prediction_quiz import PredictionQuestion
from robotgrid.game.robot_opponent import GreedyRun, robot_search
from robotgrid.game.tuning_lesson import Lesson
from robotgrid.storage.player_progress import PlayerProgress
from tests.helpers import DATA, DOWN, LEFT, RIGHT, UP, coach, level, trained, trainer

BEST = (DOWN, DOWN, RIGHT, RIGHT, RIGHT, DOWN, DOWN, DOWN, RIGHT, RIGHT)


def played(name, *actions, seed=0, **flags):
    game = ManualGame(level(name, **flags), seed)
    for action in actions:
        game.move(action)
    return game


def test_par_is_the_solvers_route_and_a_patient_player_can_beat_it():
    par = PlayPar.of(level("way-home"))
    detour = played("way-home", *map("udlr".index, "ddrruuddrdddllrrrr"))
    assert par.score == 109 and par.award(detour).medal == "gold"
    assert detour.has_won and detour.episode.score == 113  # 100 + 5 × 5 - 12


@pytest.mark.parametrize(
    ("actions", "award"),
    [
        (BEST, ("gold", 109)),
        ((DOWN,) * 5 + (RIGHT,) * 5, ("silver", 103)),
        ((UP,) * 7 + (DOWN,) * 5 + (RIGHT,) * 5, ("", 96)),
        ((UP,) * 20 + BEST, ("", 89)),
        ((RIGHT, DOWN), None),
    ],
)
def test_medals(actions, award):
    found = PlayPar.of(level("way-home")).award(played("way-home", *actions))
    assert (found and found[:2]) == award


def test_in_a_random_world_the_choices_are_judged_and_not_the_luck():
    loaded = level("frozen-lake")
    endings = set()
    par = PlayPar.of(loaded)
    for seed in range(20):
        game = ManualGame(loaded, seed)
        while not game.is_over:
            game.move(int(par.judge.solution.policy[game.episode.state]))
        endings.add(game.has_won)
        award = par.award(game)
        assert (award and award[:3]) == (("gold", par.score, 1) if game.has_won else None)
    assert endings == {True, False}
    assert PlayPar.of(level("market")).award(played("market", *[0] * 50)).medal == ""


def test_undo_restores_the_lightning_and_the_luck_and_counts_as_help():
    game = played("way-home", DOWN, DOWN, DOWN, slip=0.5, seed=4)
    before = list(game.moves)
    for _ in before:
        game.undo()
    assert game.assisted and not game.episode.gone
    for move in before:
        game.move(move.action)
    assert game.moves == before
    game.retry()
    assert not game.assisted


def test_fog_remembers_over_retries_until_the_first_arrival():
    game = played("S.#/M.G", RIGHT, RIGHT, LEFT, DOWN)
    assert game.seen == {0, 1, 2, 3}
    game.retry()
    for action in (RIGHT, DOWN, RIGHT):
        game.move(action)
    game.retry()
    game.move(DOWN)
    assert game.search == FirstSearch(moves=7, deaths=1, arrived=True)


def test_the_robots_search_is_counted_the_same_way():
    search = robot_search(level("MSG"))
    assert search.arrived and search.deaths <= 1 and search.deaths < search.moves < 20


def test_a_greedy_run_learns_nothing_and_notices_a_loop():
    for flags, score, loops in (({}, 109, False), ({"recharge": True}, None, True)):
        run = trained("way-home", 1, **flags)
        before = run.q.copy()
        demo = GreedyRun(run.level, run.greedy(), 0)
        while not demo.is_over:
            demo.step()
        assert demo.is_looping == loops and (run.q == before).all()
        assert loops or demo.episode.score == score


@pytest.mark.parametrize(
    ("answer", "mark"),
    [(8.5, "right"), (8.52, "right"), (9.5, "forgot-gamma"), (7, "forgot-alpha"),
     (4.5, "forgot-future"), (-3, "td-error"), (13.5, "kept-old"), (-1.5, "lost-old"),
     (8.7, "wrong")],
)  # fmt: skip
def test_predictions_name_the_mistake(answer, mark):
    run = trainer("S.G", initial_q=10, alpha=0.5, gamma=0.8, step_reward=-1)
    run.force(RIGHT)  # 10 + 0.5 × (-1 + 0.8 × 10 - 10) = 8.5
    question = PredictionQuestion.about_next_step(run)
    assert question.mark(answer) == mark
    assert run.position.steps == 0 and coach(run, RIGHT).update.new == 8.5


def test_bootstrapping_from_a_terminal_state_is_recognised():
    run = trainer("SG", initial_q=10, alpha=0.5, gamma=0.8)
    run.force(RIGHT)
    assert [PredictionQuestion.about_next_step(run).mark(answer) for answer in (55, 59)] == [
        "right",
        "bootstrapped",
    ]


def test_a_lesson_allows_only_its_own_settings():
    with pytest.raises(InputError, match="does not let episodes change, only initial-q, alpha"):
        Lesson.of(level("lightning-farm")).grade({"episodes": 5000})


def test_a_record_belongs_to_the_levels_content():
    assert level("S.G").fingerprint == level("title: Other\ns _ g").fingerprint
    assert (
        len(
            {
                level("S.G").fingerprint,
                level("S..G").fingerprint,
                level("S.G", slip=0.1).fingerprint,
            }
        )
        == 3
    )


def test_progress_saved_in_format_1_opens_whole(tmp_path):
    (tmp_path / "progress.sqlite").write_bytes((DATA / "progress-1.sqlite").read_bytes())
    progress = PlayerProgress(tmp_path)
    assert Stage.of(level("ripples")).stars(progress) == 3
    assert progress.best(ManualGame(level("way-home"), 0).fingerprint, "best") == 109


def test_copies_of_the_app_keep_each_others_records():
    copies = [PlayerProgress() for _ in range(4)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda n: copies[n % 4].record(f"level {n % 10}", "best", n), range(40)))
    assert PlayerProgress().records == {(f"level {n}", "best"): 30 + n for n in range(10)}


@pytest.mark.parametrize("fault", ["damaged", "newer"])
def test_a_damaged_or_newer_file_is_reported_and_never_overwritten(fault, tmp_path):
    path = tmp_path / "progress.sqlite"
    PlayerProgress(tmp_path).record("a", "stars", 1)
    if fault == "damaged":
        path.write_bytes(path.read_bytes()[:5000])
    else:
        with closing(sqlite3.connect(path)) as file:
            file.execute("PRAGMA user_version = 2")
    before = path.read_bytes()
    progress = PlayerProgress(tmp_path)
    assert progress.record("b", "stars", 2) and progress.best("b", "stars") == 2
    assert fault in progress.problem and path.read_bytes() == before


def test_a_folder_that_cannot_be_written_costs_only_the_saving():
    Path("file").write_text("")
    progress = PlayerProgress(Path("file/folder"))
    assert progress.record("a", "stars", 2) and progress.best("a", "stars") == 2
    assert "cannot be saved" in progress.problem
