"""At 80x24, every word that a shipped level has to say is on the screen."""

import re

import pytest

from robotgrid.game.campaign import campaign
from robotgrid.game.contracts.contract import Contract
from robotgrid.game.contracts.loophole_puzzle import Loophole
from robotgrid.game.contracts.price_survey import PriceSurvey
from robotgrid.game.contracts.puzzle_session import ContractAttempt, LoopholeAttempt, Planting
from tests.snapshots.user import at_the_app


def cut_texts(user, stage, *texts):
    """Open a level as it was saved. Return the texts that are not whole, and any line with "…"."""
    if stage.kind == "teach":
        user.start_task(stage.level.name)
    else:
        user.swap_task(stage.level)
    lines = [line.text for line in user.lines()]
    shown = re.sub(r"\s+", " ", " ".join(lines))
    cut = [text for text in texts if text not in shown] + [line for line in lines if "…" in line]
    return [(stage.level.name, text) for text in cut]


def tries_at(stage):
    """The work on a level, and the choices to try: for a contract a win, and then a miss."""
    if stage.kind == "loophole":
        loophole = Loophole.of(stage.level)
        return LoopholeAttempt(loophole), [Planting(*loophole.solutions()[0])]
    contract = Contract.of(stage.level)
    win = dict.fromkeys(contract.clauses, 0) | PriceSurvey.of(contract).solutions[0]
    return ContractAttempt(contract), [win, contract.obvious]


@pytest.mark.parametrize("kind", ["teach", "job", "contract", "loophole"])
def test_no_text_of_a_shipped_level_is_cut_off(kind):
    stages = [stage for stage in campaign() if stage.kind == kind]
    cut = []
    with at_the_app() as user:
        user.start_task(stages[0].level.name)
        for stage in stages:
            settings = stage.level.settings
            cut += cut_texts(user, stage, settings.briefing)
            if kind in ("contract", "loophole"):
                work, choices = tries_at(stage)
                for choice in choices:
                    work.change(choice)
                    verdict = work.judge()
                    work.save()
                    if verdict.solved:
                        cut += cut_texts(user, stage, settings.debrief, settings.source)
                    else:
                        cut += cut_texts(user, stage, verdict.misbehaviour.deed, "Payslip:")
    assert cut == []
