"""Every command that needs no screen, on every shipped level, as text and as JSON."""

import json

import pytest

import robotgrid
from robotgrid.evaluation import trial_episodes
from robotgrid.levels.catalogue import every_shipped
from tests.helpers import command, level


def commands_for(name, settings):
    """Each command's words, and the status that it must end with."""
    can_be_graded = settings.tray or settings.may_change or settings.clauses or settings.plant
    briefly = ["--seeds", 2, "--steps", 100, "--workers", 1]
    return [
        (["check", name], 0),
        (["solve", name], 0),
        (["train", name, "--steps", 300, "--seed", 1], 0),
        (["compare", name, "--vary", "alpha=0.1,0.5", *briefly], 0),
        (["grade", name], 0 if can_be_graded else 2),
    ]


def refuse_constant(constant):
    raise AssertionError(f"{constant} is not JSON")


@pytest.mark.parametrize("name", every_shipped())
def test_every_command_runs_on_every_shipped_level(name, capsys, monkeypatch):
    monkeypatch.setattr(
        trial_episodes, "EPISODES", 10
    )  # a barely trained robot wanders in each trial
    loaded = level(name)
    for words, expected in commands_for(name, loaded.settings):
        status, text, complaint = command(capsys, *words)
        json_status, document, _ = command(capsys, *words, "--json")
        assert (status, json_status) == (expected, expected), (words, complaint)
        if expected:
            assert name in complaint and not text and not document
        else:
            assert loaded.title in text and not complaint, words
            assert json.loads(document, parse_constant=refuse_constant), words
    assert loaded.title in str(robotgrid.solve(name))
