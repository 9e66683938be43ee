"""Autosave, undo and redo: a failure is said and tried again, and no run is destroyed."""

import asyncio
import random
from pathlib import Path

import pytest

import robotgrid
from robotgrid.settings import SEED
from robotgrid.storage.autosave import autosave_folder, runs_in
from robotgrid.storage.level_drafts import kept_drafts
from robotgrid.storage.saved_runs import load_run, save_run
from robotgrid.ui.autosaver import Autosaver
from robotgrid.ui.replaced_runs import MOST_BYTES, ReplacedRun, UndoList
from robotgrid.ui.run_session import RunSession
from robotgrid.ui.tools.change_settings import SettingsTool
from tests.helpers import trainer
from tests.ui.driving import opened


def block_the_data_folder():
    Path("data").write_text("a plain file where the data folder should be")


def autosaved_steps():
    return sorted(found.steps for found in runs_in(autosave_folder()))


def rewind(session, step):
    list(session.past().seek(step))


def session_and_keeper():
    session = RunSession(trainer("way-home"))
    warnings = []
    return session, Autosaver(lambda: session, warnings.append), warnings


def test_a_failed_autosave_is_said_once_and_tried_again_though_the_run_stands_still():
    block_the_data_folder()
    session, autosaver, warnings = session_and_keeper()
    session.advance(30)
    asyncio.run(autosaver.autosave_in_background())
    asyncio.run(autosaver.autosave_in_background())
    assert len(warnings) == 1 and warnings[0].startswith("Autosave failed: cannot write")
    assert "1 run could not be kept" in autosaver.autosave_all()[0]
    Path("data").unlink()
    asyncio.run(autosaver.autosave_in_background())
    assert (autosaved_steps(), autosaver.autosave_all()) == ([30], [])


async def test_an_unwritable_folder_is_said_at_the_start_and_quitting_offers_another_place():
    block_the_data_folder()
    async with opened() as app:
        await app.see("Autosave cannot write")
        await app.press("n", "n", "r")
        await app.see("Autosave failed")
        await app.press("n", "q")
        await app.see("Save 2 runs in the current folder")
        await app.press("enter")
        await app.until(lambda: len(runs_in(Path())) == 2)
    assert [
        load_run(Path(f"{name}.rgrun")).position.steps for name in ("way-home", "way-home-2")
    ] == [
        2,
        1,
    ]
    assert app.app.app_context.autosaver.autosave_all() == [
        "Saved way-home.rgrun",
        "Saved way-home-2.rgrun",
    ]


async def test_a_run_that_the_user_saved_is_not_reported_as_lost():
    block_the_data_folder()
    async with opened() as app:
        await app.press("n")
        await app.app.app_context.autosaver.autosave_in_background()
        await app.press("n", "S", "enter")
        await app.see("Saved way-home.rgrun")
    assert app.app.app_context.autosaver.autosave_all() == []


async def test_a_draft_that_cannot_be_autosaved_is_said_and_tried_again():
    block_the_data_folder()
    async with opened() as app:
        await app.press("E", "#")
        await app.see("Autosave failed")
        Path("data").unlink()
        await app.press("#")
        await app.until(kept_drafts)


async def test_a_replaced_run_is_autosaved_at_once():
    async with opened() as app:
        await app.press("n", "n", "n", "r")
        await app.until(lambda: autosaved_steps() == [3], seconds=10)


def test_autosave_replaces_the_runs_past_but_not_a_future_that_was_rewound():
    session, autosaver, _ = session_and_keeper()
    for _ in range(2):
        session.advance(100)
        autosaver.autosave_now()
    assert autosaved_steps() == [200]
    rewind(session, 50)
    autosaver.autosave_now()
    assert autosaved_steps() == [50, 200]
    session.tune({"alpha": 0.9})
    session.advance(250)  # longer, but another future
    autosaver.autosave_now()
    assert autosaved_steps() == [200, 300]


def test_autosave_leaves_its_file_alone_once_the_user_has_saved_over_it():
    session, autosaver, _ = session_and_keeper()
    session.advance(10)
    autosaver.autosave_now()
    save_run(trainer("cliff"), runs_in(autosave_folder())[0].path, overwrite=True)
    session.advance(10)
    autosaver.autosave_now()
    assert autosaved_steps() == [0, 20]


@pytest.mark.parametrize("seed", range(4))
def test_after_any_rewinds_and_changes_an_autosave_holds_the_run_on_screen(seed):
    rng = random.Random(seed)
    session, autosaver, _ = session_and_keeper()
    for _ in range(9):
        if rng.random() < 0.5:
            rewind(session, rng.choice([10, 20]))
        if rng.random() < 0.5:
            session.tune({"alpha": rng.choice([0.2, 0.5, 0.9])})
        session.advance(10)
        autosaver.autosave_now()
        tables = [load_run(found.path).q.tolist() for found in runs_in(autosave_folder())]
        assert session.run.q.tolist() in tables


async def test_saving_after_a_rewind_leaves_the_longer_file_whole():
    async with opened() as app:
        app.session.advance(500)
        await app.press("S", "enter")
        await app.see("Saved way-home.rgrun")
        rewind(app.session, 79)
        await app.press("S")
        await app.see("way-home-2.rgrun", "step 500")
        await app.press("enter")
        await app.see("Saved way-home-2.rgrun")
        app.session.tune({"alpha": 0.9})
        app.session.advance(1000)  # longer, but another future
        await app.press("S", *"way-home", "enter")
        await app.see("holds this run at step 500")
    assert sorted(found.steps for found in runs_in(Path())) == [79, 500]


def test_a_rewound_run_is_refused_its_own_later_file():
    session = RunSession(trainer("way-home"))
    session.advance(500)
    save_run(session.run, Path("a.rgrun"))
    rewind(session, 79)
    with pytest.raises(robotgrid.InputError, match="later step, 500"):
        save_run(session.run, Path("a.rgrun"))


async def test_undo_reaches_the_first_run_after_seven_new_seeds_and_redo_goes_forward():
    async with opened() as app:
        (tuner,) = (tool for tool in app.app.screen.tools if isinstance(tool, SettingsTool))
        for seed in range(2, 9):
            app.session.advance(5)
            tuner.set_value(SEED, seed)
        await app.press(*"z" * 7)
        assert (app.run.seed, app.run.position.steps) == (1, 5)
        await app.press("Z", "Z")
        assert (app.run.seed, app.run.position.steps) == (3, 5)
        await app.press("r", "z", "z")  # a new run does not throw away those that were undone
        assert app.run.seed == 4


def test_short_of_memory_the_undo_list_forgets_the_shortest_runs():
    runs = UndoList()
    for steps in (9000, 5, 1, 7, 2, 8, 6, 3):
        runs.add(ReplacedRun(lambda: None, steps, MOST_BYTES // 6))
    assert [run.steps for run in runs.earlier] == [9000, 5, 7, 8, 6, 3]
