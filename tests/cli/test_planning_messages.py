"""What the planning and bandit commands tell a student who has only the book to go by."""

import pytest

import robotgrid
from robotgrid import InputError
from tests.helpers import TABLE, command

ARMS = "end: z\nreward-noise: 1\n" + TABLE + "s,A,z,1,1\ns,B,z,1,1.5\ns,C,z,1,0.2"


def words_of(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("solve cliff --method value-iteration --theta 1e-4", "use --tolerance"),
        ("solve cliff --method value-iteration --episodes 9", "use --max-sweeps"),
        ("solve cliff --alpha 0.5", "alpha is for a robot that learns"),
        ("solve cliff --algorithm value-iteration", "--method value-iteration"),
        ("solve cliff --tol 1", '"--tolerance"'),
        ("solve market --heads 0.5", "heads does nothing"),
        ("compare cliff --vary method=value-iteration,policy-iteration --theta 1", "--tolerance"),
        ("compare testbed --vary c=1,2", '"confidence"'),
        ("compare cliff --vary tol=1,2", "--tolerance"),
    ],
)
def test_a_flag_that_would_do_nothing_names_the_one_meant(line, words, capsys):
    status, _, complaint = command(capsys, *line.split())
    assert status == 2 and words in complaint


def test_python_refuses_it_too():
    with pytest.raises(InputError, match="tolerance"):
        robotgrid.solve("cliff", method="value-iteration", theta=1e-4)


def test_a_tolerance_too_coarse_for_the_policy_is_blamed_and_a_finer_one_cures_it():
    coarse = robotgrid.solve("gambler", heads=0.55, method="value-iteration")
    assert "chance of heads 0.55" in words_of(coarse)
    assert coarse.converged and "Use a smaller tolerance" in words_of(coarse)
    fine = robotgrid.solve(coarse.level, method="value-iteration", tolerance=1e-13)
    assert fine.optimal and fine.best_actions[51] == fine.best_actions["51"] == ["1"]


def test_a_slow_first_round_is_explained():
    result = robotgrid.solve("cliff", method="policy-iteration", tolerance=0.5)
    assert f"{result.sweeps_by_round[0]:,} of the sweeps went on valuing the" in words_of(result)


def test_a_mean_over_starts_is_called_one():
    report = words_of(robotgrid.solve("small-grid"))
    assert "Start value (the mean over 14 starts): -2" in report


def test_a_figure_of_three_sweeps_is_the_books_grid():
    figure = robotgrid.solve("small-grid", method="policy-evaluation", max_sweeps=3).plot()
    assert "after 3 sweeps" in figure.get_suptitle()
    texts = [text.get_text().replace("−", "-") for text in figure.axes[0].texts]
    assert sum(text.startswith("-2.4") for text in texts) == 4


def test_a_decaying_epsilon_is_not_passed_off_as_constant():
    for decay, is_noted in (0.995, True), (1, False):
        result = robotgrid.compare(
            ARMS, {"epsilon": [0, 0.1]}, seeds=2, episodes=5, epsilon_decay=decay
        )
        assert ("epsilon-decay 1" in words_of(result)) == is_noted


def test_a_bandit_has_arms_and_no_routes():
    assert "Best arm: B, which pays 1.5 on average" in words_of(robotgrid.solve(ARMS))
    report = words_of(robotgrid.train(ARMS, seed=1))
    assert "reward noise 1" in report and "oute" not in report
