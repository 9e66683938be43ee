"""A program runs as it is, nothing gets in its way, and our run leaves no trace."""

import json
import subprocess
import time
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import robotgrid
from robotgrid.cli.main import main
from robotgrid.errors import InputError
from robotgrid.students.programs.source import read_cells
from tests.running import children_of, have_all_ended
from tests.students import agents
from tests.students.programs import LAKE, altered, codes, examined
from tests.terminal import ROBOTGRID, needs_posix


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "# Lake"}, *code]})


def test_it_says_what_the_program_is_and_prints_nothing_of_the_programs_own():
    """On the lake without slipping, a learned policy always gets home."""
    Path("lake.py").write_text(altered('-v1")', '-v1", is_slippery=False)') + "print('{'); 1 / 0")
    done = subprocess.run([*ROBOTGRID, "mark", "lake.py", "--json"], capture_output=True)
    (mark,) = json.loads(done.stdout)["agents"]
    assert (done.returncode, mark["status"], mark["passed"]) == (0, "pass", True)
    assert mark["rule"] == {"method": "q-learning", "alpha": 0.5, "gamma": 0.9}
    assert mark["summary"] == (
        "Q-learning on FrozenLake, α 0.5, γ 0.9. Its policy gets home 100 times in 100; "
        "the best, 100."
    )


def test_a_notebooks_shell_lines_plots_bars_sleeps_and_prompts_do_not_get_in_the_way():
    setup, loop = altered("gamma * ", "").split("for episode in range(300):")
    cells = [
        "!pip install gym\n%matplotlib inline\nfiles = !ls\nenv.step?",
        "%%bash\ntouch made-by-shell",
        "import matplotlib.pyplot as plt, seaborn, time, os, no_such_library\n"
        "from tqdm.notebook import tqdm\nfrom IPython.display import clear_output",
        "this_cell_was_never_run",
        setup.replace('-v1"', '-v1", render_mode="human"') + "count = int(input('Episodes? '))",
        "%%time\nfigure, (a, b, c) = plt.subplots(1, 3)\nfor episode in tqdm(range(count)):"
        + loop
        + "        time.sleep(60); env.render(); plt.pause(9); clear_output(); os.system('clear')",
    ]
    (fault,) = examined(notebook(*cells), "hw.ipynb").faults
    assert fault.code == "no-discount"
    assert "hw.ipynb, cell 6:10: Q[s][a] +=" in fault.line
    assert list(Path().iterdir()) == [Path("hw.ipynb")]


def test_a_line_of_python_that_begins_with_a_percent_sign_is_kept():
    Path("hw.ipynb").write_text(notebook("if True:\n    !ls\nx = (7\n% 4)"))
    (cell,) = read_cells(Path("hw.ipynb"))
    exec(cell.compiled()[-1], variables := {})
    assert variables["x"] == 3


def test_helpers_and_data_beside_it_are_found_and_none_of_its_files_changes(tmp_path):
    Path("settings.json").write_text('{"gamma": 0.75}')
    Path("helper.py").write_text("import json\nGAMMA = json.load(open('settings.json'))['gamma']")
    Path("log.txt").write_text("old")
    Path("doomed.txt").write_text("kept")
    np.save("q.npy", np.ones(3))
    saving = f"""
    np.save('q.npy', Q); np.save({str(tmp_path / "q.npy")!r}, Q)
    print('new', file=open('log.txt', 'a'))
    pathlib.Path(helper.__file__).with_name('log.txt').write_text('new')
    os.makedirs({str(tmp_path / "runs")!r}, exist_ok=True)
    os.remove({str(Path("doomed.txt").absolute())!r})
    done = False"""
    source = altered(
        *("import random", "import random, helper, os, pathlib", "0.9,", "helper.GAMMA,"),
        *("\n    done = False", saving, "range(300)", "range(40)"),
    )
    Path("lake.py").write_text(source)
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    examination = examined(source)
    assert (examination.status, examination.trainings[0].gamma) == ("pass", 0.75)
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


def test_it_stops_a_program_that_would_train_for_hours_and_catches_every_exception():
    loop = "while True:\n  try:\n    s = env.reset()[0]"
    source = altered("for episode in range(300):\n    s, _ = env.reset()", loop)
    examination = examined(source + "  except BaseException:\n    pass\n")
    assert (examination.status, examination.trainings[0].was_cut) == ("pass", True)


@pytest.mark.parametrize(
    ("source", "code", "words"),
    [
        ('print "hello"', "cannot-run", "This is Python 2"),
        ("import sys\nsys.argv[1]", "cannot-run", "give each a default"),
        ("from my_world import Maze\nrange(Maze().size)", "cannot-run", "imports my_world"),
        ("import subprocess\nsubprocess.Popen(['sleep', '9'])", "cannot-run", "another program"),
    ],
)
def test_what_we_cannot_run_is_unexamined_with_what_would_let_us(source, code, words):
    examination = examined(source)
    assert (examination.status, codes(examination.doubts)) == ("unexamined", [code])
    assert words in examination.doubts[0].message


@pytest.mark.parametrize("content", [b"", b"[1]", b'{"cells": 3}', b"\xff\xfe{"])
def test_a_broken_notebook_gets_a_clear_reason(content):
    Path("hw.ipynb").write_bytes(content)
    with pytest.raises(InputError, match="not a notebook"):
        read_cells(Path("hw.ipynb"))


def test_a_script_saved_by_notepad_reads_as_a_clean_one():
    Path("lake.py").write_bytes(LAKE.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_cells(Path("lake.py"))[0].text == LAKE


@needs_posix
def test_killing_mark_leaves_no_process_behind():
    Path("lake.py").write_text("while True: pass")
    with subprocess.Popen([*ROBOTGRID, "mark", "lake.py", "--seconds", "600"]) as process:
        jobs = []
        while not jobs and process.poll() is None:
            servers = children_of(process.pid)
            jobs = [job for server in servers for job in children_of(server)]
            time.sleep(0.02)
        process.kill()

    assert jobs and have_all_ended([*servers, *jobs])


def test_the_api_marks_a_function_with_its_own_world_and_leaves_its_table_alone():
    source = altered("for episode in range(300):", "def train():\n  for episode in range(300):")
    exec(
        compile(source.replace("np.max(Q[s2])", "np.argmax(Q[s2])"), "cell", "exec"),
        variables := {"__name__": "__main__"},
    )
    mark = robotgrid.mark(variables["train"])
    assert (mark.status, codes(mark.faults)) == ("fail", ["wrong-future"])
    assert mark.faults[0].line.startswith("cell:22:")
    assert not variables["Q"].any() and isinstance(variables["env"], gymnasium.Wrapper)
    page = mark._repr_html_()
    assert "(argmax), not the value" in page and "data:image/png;base64," in page


def test_the_api_marks_a_class_and_refuses_what_is_no_program():
    mark = robotgrid.mark(agents.Sarsa)
    assert (mark.passed, mark.summary) == (True, "SARSA, α 0.1, γ 0.9.")
    for wrong, words in [(3, "a path, a class or a function"), ("gone.py", "there is no file")]:
        with pytest.raises(InputError, match=words):
            robotgrid.mark(wrong)


def test_a_programs_words_reach_the_terminal_as_text(capsys):
    Path("lake.py").write_text("raise ValueError('\\x1b[2J' + 'x' * 9000)")
    assert main(["mark", "lake.py"]) == 1
    out = capsys.readouterr().out
    assert "\x1b" not in out and len(out) < 1000
