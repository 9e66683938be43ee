"""Bringing a run that an earlier robotgrid saved up to the present format.

So far there is one earlier format, 1. A saved run is a JSON `document` and some `arrays`:
see `saved_runs.py`.
"""

import re
from typing import Any

import numpy as np

from robotgrid.levels.parsing.table_rows import HEADING, NOTES
from robotgrid.training.episode_history import LENGTH
from robotgrid.training.step_log import NOTHING
from robotgrid.training.step_record import COACHED
from robotgrid.training.trainer import Trainer

# A number such as 2.000 or -12.500 that makes up a whole field, in a row that commas do not divide.
THREE_DECIMALS = re.compile(r"(?<![^\s;|+−-])\d{1,3}\.\d{3}(?![^\s;|])")


def restore_format_1(run: Trainer, document: dict[str, Any], arrays: dict[str, Any]) -> None:
    """Fill in a new run's learner, and change the rest of `document` and `arrays` to format 2."""
    progress = document["progress"]
    _restore_tables(run, arrays)
    run.learner.epsilon = float(progress["epsilon"])
    run.learner.rolls += int(progress["rolls"])  # format 1 counted them from the start of the run
    if hasattr(run.learner, "model"):
        _restore_model(run, arrays, entries_tried=progress["tried"])

    document["coached"] = progress["action"] != NOTHING and progress["how"] == COACHED
    if progress["state"] == NOTHING:  # between two episodes, the next start was not yet drawn
        progress["state"] = run.position.state

    # How each episode ended was not kept, so that series of the history is added as zeros.
    arrays["history"] = np.pad(arrays["history"], ((0, 1), (0, 0)))
    # Nor were cut episodes counted. Only one of the full length can have been cut.
    episodes_per_point = document["episodes_per_point"]
    is_full_length = arrays["history"][LENGTH] == run.settings.max_steps * episodes_per_point
    progress["cuts"] = int(np.count_nonzero(is_full_length)) * episodes_per_point


def _restore_tables(run: Trainer, arrays: dict[str, Any]) -> None:
    """Format 1 kept each table flat, and Double Q's two tables end to end in one array."""
    tables = {"q": arrays["q"], "visits": arrays["visits"]}
    if arrays["halves"].size:
        tables["q1"], tables["q2"] = np.split(arrays["halves"], 2)
    for name, flat in tables.items():
        np.copyto(vars(run.learner)[name], flat.reshape(run.world.shape), casting="equiv")


def _restore_model(run: Trainer, arrays: dict[str, Any], entries_tried: int) -> None:
    """Dyna's model counted each of the World's own outcomes, and kept what it had last paid."""
    world = run.world
    model = run.learner.model
    for entry in arrays["tried"][:entries_tried].tolist():
        state, action = divmod(entry, len(world.actions))
        for outcome in range(world.first_outcome[entry], world.first_outcome[entry + 1]):
            times_seen = int(arrays["seen_times"][outcome])
            if times_seen == 0:
                continue
            reward = float(arrays["seen_reward"][outcome])
            next_state = world.next_state.item(outcome)
            model.make_room()
            index = model.add(state, action, reward, next_state, world.ends.item(outcome))
            # Adding it has counted it once.
            model.times[index] += times_seen - 1
            model.tries[entry] += times_seen - 1


def level_of_format_1(text: str) -> str:
    """Rewrite a saved level so that it is read today as it was then. Only a table needs this.

    A table's states were numbered in the order written. Some lines that are now refused as
    doubtful were let through: comments among the rows, notes that are numbers, and 2.000.
    """
    header, _, body = text.partition("\n\n")
    if not HEADING.match(body):
        return text
    heading, *rows = [line for line in body.split("\n") if not line.lstrip().startswith("#")]

    has_notes_column = heading.strip(' ,"').lower().endswith(NOTES)
    if has_notes_column:
        columns_before_notes = heading.rstrip(", ").count(",")
        rows = [_first_columns(row, columns_before_notes) for row in rows]

    may_have_decimal_commas = re.search("[;|\t]", heading) or "," not in heading
    if may_have_decimal_commas:  # 2.000 could then mean two thousand, but 2.0000 cannot
        rows = [THREE_DECIMALS.sub(r"\g<0>0", row) for row in rows]
    return "\n".join([header, "numbering: as-written", "", heading, *rows])


def _first_columns(row: str, count: int) -> str:
    """The row up to its `count`-th comma, or all of it if it has fewer or quotes a field before."""
    found = re.match(rf'(?:[^,"]*,){{{count}}}', row)
    return found[0] if found else row
