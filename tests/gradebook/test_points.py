"""Points, and every form of the gradebook, from examinations that are written out here."""

import csv
import io
import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from robotgrid.errors import InputError
from robotgrid.results.gradebook.check_weights import Weights
from robotgrid.results.gradebook.csv_table import gradebook_csv
from robotgrid.results.gradebook.feedback_page import feedback_page, page_names
from robotgrid.results.gradebook.gradescope import gradescope_results
from robotgrid.results.gradebook.program_points import checks_of
from robotgrid.results.gradebook.rows import Gradebook, Row
from robotgrid.results.gradebook.terminal_table import gradebook_lines
from robotgrid.results.mark_entry_point import mark_of
from robotgrid.students.marking.findings import (
    CHECK_OF_CODE,
    CHECKS,
    Examination,
    Finding,
    TrainingSummary,
)

LAKE = ["FrozenLake-v1", {"is_slippery": False}, 100]
DOWN, RIGHT = 1, 2
WAY_HOME = {0: DOWN, 4: DOWN, 8: RIGHT, 9: DOWN, 13: RIGHT, 14: RIGHT}
INTO_A_HOLE = {0: DOWN, 4: RIGHT}


def on_the_lake(policy, was_cut=False):
    q = [[float(policy.get(state) == action) for action in range(4)] for state in range(16)]
    return TrainingSummary("FrozenLake-v1", recipe=LAKE, q=q, was_cut=was_cut)


SCRIPT = on_the_lake(WAY_HOME)
BARE_CLASS = TrainingSummary("")
OWN_WORLD = TrainingSummary("Maze")
USUAL = Weights()


def row_of(training, *codes, checked=CHECKS, weights=USUAL, doubts=()):
    examination = Examination(
        faults=[Finding(code, f"About {code}.", "q.py:3: x < y") for code in codes],
        doubts=[Finding(code, f"About {code}.") for code in doubts],
        checked=list(checked) if training else [],
        trainings=[training] if training else [],
    )
    mark = mark_of("q.py", examination, {})
    return Row("ada", mark=mark, checks=checks_of(mark, weights))


@pytest.mark.parametrize(
    ("training", "codes", "points"),
    [
        (SCRIPT, [], 100),
        (SCRIPT, ["bootstraps-past-end"], 85),
        (SCRIPT, ["no-discount", "wrong-rate"], 60),
        (on_the_lake(INTO_A_HOLE), [], 85),
        (on_the_lake(INTO_A_HOLE, was_cut=True), [], 100),
        (on_the_lake(WAY_HOME, was_cut=True), ["never-explores"], 85),
        (on_the_lake({}, was_cut=True), ["never-rewarded"], 70),
        (OWN_WORLD, ["never-explores"], 100 * 70 / 85),
        (BARE_CLASS, [], 100),
        (BARE_CLASS, ["wrong-future"], 100 * 30 / 70),
        (BARE_CLASS, ["stale-traces"], 100 * 70 / 85),
    ],
)
def test_each_check_earns_its_weight_among_those_that_apply(training, codes, points):
    row = row_of(training, *codes)
    assert (row.points, row.out_of, row.for_a_person) == (round(points, 2), 100, [])
    assert row.status == ("fail" if codes else "pass")


def test_a_check_that_a_fault_hid_earns_half_for_now_and_a_person_is_told_the_range():
    row = row_of(TrainingSummary("FrozenLake-v1", recipe=LAKE), "state-not-advanced", checked=[])
    assert row.points == 85 / 2 and "from 0 to 85 points" in row.for_a_person[0]
    strict = row_of(OWN_WORLD, "no-discount", checked=["loop"], weights=Weights(hidden=0))
    assert strict.score == round(15 / 85, 4)


@pytest.mark.parametrize(("typical_score", "score"), [(-19, 1), (-40, 0.85)])
def test_a_table_that_loops_costs_nothing_if_its_own_episodes_went_well(typical_score, score):
    """The best route along the cliff scores -13, and this table always goes up."""
    recipe = ["CliffWalking-v1", {}, None]
    training = TrainingSummary(
        "Cliff", recipe=recipe, q=[[1, 0, 0, 0]] * 48, scores=[typical_score] * 50
    )
    assert row_of(training).score == score


def test_a_program_that_never_learns_earns_nothing_but_is_shown_to_a_person():
    row = row_of(None, "wrong-update")
    assert (row.status, row.score) == ("fail", 0) and row.for_a_person


def test_a_planner_is_marked_on_its_backup_its_ending_and_its_loop():
    faults = [Finding("signed-change", "")]
    examination = Examination(faults, checked=["update", "ending", "loop"], planners=["In f()."])
    checks = checks_of(mark_of("q.py", examination, {}), USUAL)
    assert Row("ada", checks=checks).score == round(55 / 70, 4)


def test_unexamined_is_never_a_zero_in_any_form():
    row = row_of(SCRIPT, checked=["loop"], doubts=["unknown-update"])
    assert (row.to_dict()["score"], row.for_a_person) == (None, ["About unknown-update."])
    (cells,) = csv.DictReader(io.StringIO(gradebook_csv(Gradebook([row], []))))
    assert (cells["status"], cells["score"], cells["points"]) == ("unexamined", "", "")
    results = json.loads(gradescope_results(row))
    assert "score" not in results and results["tests"] == [] and "not a zero" in results["output"]
    assert "not a zero" in feedback_page(row)


def test_a_class_is_set_aside_if_only_what_it_learned_carries_points():
    row = row_of(BARE_CLASS, weights=Weights(0, 0, 0, 0, learned=10))
    assert (row.status, row.score) == ("unexamined", None) and row.for_a_person


@given(
    st.sampled_from([BARE_CLASS, OWN_WORLD]),
    st.lists(st.sampled_from(sorted(CHECK_OF_CODE)), min_size=1, max_size=3),
    st.sets(st.sampled_from(CHECKS)),
    st.lists(st.integers(1, 50), min_size=5, max_size=5),
)
def test_a_fault_always_costs_points_and_the_total_never_changes(training, codes, checked, numbers):
    row = row_of(training, *codes, checked=checked, weights=Weights(*numbers))
    assert 0 <= row.score < 1 and row.out_of == sum(numbers)


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        # Without `learned`, 40 becomes 47.06 and each 15 becomes 17.65.
        (row_of(OWN_WORLD), "100/100 47.1 17.7 17.6 17.6 -"),
        # Without `loop` as well, each 15 becomes 21.43.
        (row_of(BARE_CLASS, "wrong-future"), "42.9/100 0 21.5 21.4 - -"),
    ],
)
def test_the_points_that_the_table_shows_add_up_to_its_total(row, cells):
    assert gradebook_lines(Gradebook([row], []))[1].split()[2:8] == cells.split()


def test_gradescopes_tests_add_up_and_say_what_to_mend():
    results = json.loads(gradescope_results(row_of(SCRIPT, "no-discount")))
    tests = results["tests"]
    assert [(one["score"], one["max_score"]) for one in tests] == [(0, 40)] + [(15, 15)] * 4
    assert (results["score"], tests[0]["status"]) == (60, "failed")
    assert tests[0]["output"] == "About no-discount.\nLook at q.py:3: x < y"


def test_weights_are_read_as_notepad_saves_them():
    Path("w.toml").write_bytes("# ours\r\nupdate = 7.5\r\nloop = 0\r\n".encode("utf-8-sig"))
    assert Weights.read("w.toml") == Weights(update=7.5, loop=0)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("updat = 3", 'Did you mean "update"'),
        ("update: 3", "line 1"),
        ("update = -1", "from 0 to"),
        ("update = nan", "from 0 to"),
        ("update = true", "must be a number"),
        ("hidden = 2", "from 0 to 1"),
        ("update=0\nending=0\nexploring=0\nloop=0\nlearned=0", "more than 0"),
    ],
)
def test_a_bad_weight_is_refused_with_its_reason(text, words):
    Path("w.toml").write_text(text)
    with pytest.raises(InputError, match=words):
        Weights.read("w.toml")


def test_a_programs_words_stay_short_text_in_every_form():
    noise = "=1+1 <script>\x1b[2J\n" * 52_000
    examination = Examination([Finding("crashed", noise, noise)], wiring=noise)
    examination.trainings.append(TrainingSummary(noise))
    mark = mark_of("=\x1b<script>.py", examination, {})
    row = Row("=HYPERLINK(<script>)", mark=mark, checks=checks_of(mark, USUAL))
    book = Gradebook([row, row], [])
    texts = [gradebook_csv(book), "\n".join(gradebook_lines(book)), feedback_page(row)]
    for text in [*texts, gradescope_results(row), json.dumps(book.to_dict())]:
        assert "\x1b" not in text and "u001b" not in text and len(text) < 60_000
    assert "<script" not in feedback_page(row)
    cells = [cell for line in csv.reader(io.StringIO(texts[0])) for cell in line]
    assert not [cell for cell in cells if cell.startswith("=")]


@given(
    st.lists(
        st.text("aA é\x1b/\\.:ﬁ") | st.sampled_from(["../a", "A", "a", "a 2", "CON", "李" * 300]),
        max_size=6,
    )
)
def test_each_page_has_a_plain_name_of_its_own(names):
    pages = page_names([(name, "") for name in names])
    assert len({page.casefold() for page in pages}) == len(names)
    for page in pages:
        assert re.fullmatch(r"[\w-]+\.html", page) and len(page.encode()) < 240
        assert page != "CON.html"
