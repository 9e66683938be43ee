import signal

import pytest

from tests.terminal import Terminal, needs_posix

pytestmark = needs_posix


@pytest.mark.parametrize(("way", "status"), [("q", 0), ("\x03", 0), (signal.SIGTERM, 143)])
def test_leaving_at_full_speed_restores_the_terminal(way, status):
    with Terminal("--seed", "1") as terminal:
        terminal.wait_for("Q-table")
        terminal.press("+" * 8)
        terminal.wait_for("optimal by episode")
        terminal.press(way) if isinstance(way, str) else terminal.process.send_signal(way)
        assert terminal.finish() == status
        assert terminal.is_restored
        assert b"\x1b[?1049l" in terminal.output and b"Traceback" not in terminal.output


@pytest.mark.parametrize(
    "environment",
    [{"NO_COLOR": "1"}, {"TERM": "xterm", "COLORTERM": ""}, {"PYTHONIOENCODING": "cp1252"}],
)
def test_a_plain_terminal_can_play_and_win(environment):
    with Terminal("play", **environment) as terminal:
        terminal.wait_for("109")
        terminal.press("ssdddsssdd")
        terminal.wait_for("gold medal")
        terminal.wait_for("▀" if "PYTHONIOENCODING" in environment else "^_^")
        assert "YOU WIN" in terminal.text


def test_comparing_starts_its_workers_and_can_be_cancelled():
    with Terminal("cliff", "--paused", "--episodes", "3000", ROBOTGRID_FAST="0") as terminal:
        terminal.wait_for("Q-table")
        terminal.press("c")
        terminal.wait_for("sarsa earns most")
        terminal.press("\x1b")
        terminal.wait_for("cancelled")
        terminal.press("q")
        assert terminal.finish() == 0


def test_a_long_training_shows_a_progress_bar():
    with Terminal("train", "--steps", "1e12", ROBOTGRID_FAST="0") as terminal:
        terminal.wait_for("Training")
        assert "%" in terminal.text


def test_the_plot_is_drawn_with_no_colour():
    with Terminal("--paused", "--episodes", "5", NO_COLOR="1") as terminal:
        terminal.wait_for("Q-table")
        terminal.press("c")
        terminal.wait_for("80 of 80")
        terminal.wait_for("episode ± 95%")
        terminal.press("q")
        assert terminal.finish() == 0
