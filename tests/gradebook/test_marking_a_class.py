"""`mark` on a whole download. Each real process costs a CPU second, so most tests start none."""

import csv
import io
import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from robotgrid.students.marking import marking_process
from robotgrid.students.marking.findings import CHECKS, Examination, Finding, TrainingSummary
from robotgrid.students.marking.marking_process import Examiner, Request, StoppedError
from tests.gradebook.downloads import write_folder, write_zip, zipped
from tests.helpers import command
from tests.students.programs import altered, examined
from tests.terminal import needs_posix


def marked(capsys, *words):
    _, out, err = command(capsys, "mark", *words, "--json")
    assert not err
    return json.loads(out)


def files_under(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def test_a_canvas_download_is_marked_with_its_helpers_and_data_and_is_left_unchanged(capsys):
    script = altered(
        "alpha, gamma, epsilon = 0.5, 0.9, 0.6",
        "from utils import alpha, gamma, epsilon; open('log.txt', 'w').close()",
        "range(300)",
        "range(60)",
        "gamma * np.max",
        "np.max",
    )
    files = {"ed_3_30_report.pdf": "%PDF"}
    for prefix in ("ada_LATE_1", "bob_2"):
        files[f"{prefix}_10_lake-1.py"] = script
        files[f"{prefix}_11_utils.py"] = (
            "import json\nalpha, gamma, epsilon = json.load(open('config.json'))"
        )
        files[f"{prefix}_12_config.json"] = "[0.25, 0.9, 0.6]"
    before = files_under(write_folder("class", files))
    result = marked(capsys, "class", "--feedback", "pages", "--seconds", 20)

    ada, bob, ed = result["students"]
    assert (ada["name"], ada["late"], ada["status"], len(ada["files"])) == ("ada", True, "fail", 3)
    assert ada["faults"] == bob["faults"] and ada["faults"][0]["line"].startswith("lake.py:21: ")
    assert (ed["score"], ed["reasons"][0]["code"]) == (None, "nothing-to-mark")
    assert [(Path(one["file"]).name, one["rule"]["alpha"]) for one in result["agents"]] == [
        ("ada_LATE_1_10_lake-1.py", 0.25),
        ("bob_2_10_lake-1.py", 0.25),
    ]
    page = Path("pages/bob-2.html").read_text("utf-8")
    assert "as if γ were 1" in page and "lake.py:21" in page and "ada" not in page
    assert files_under("class") == before


def test_a_program_that_forks_leaves_no_process():
    (doubt,) = examined("import os\nos.fork() if hasattr(os, 'fork') else os.startfile('x')").doubts
    assert "may not start another" in doubt.message


@needs_posix
def test_the_system_ends_a_sum_that_no_thread_can_interrupt():
    code = "from robotgrid.processes import *; limit_cpu_time(0); sum(range(10**12))"
    status = subprocess.call([sys.executable, "-c", code])
    assert status == -marking_process.signal.SIGXCPU


@pytest.fixture
def requests(monkeypatch):
    """No process is started: a file's last line says how its examination turns out."""
    seen = []

    def examine(self, request, subject=None):
        seen.append(request)
        outcome = Path(request.file).read_text().split("\n")[-1].removeprefix("# ")
        if outcome in ("no-training", "cannot-run"):
            return Examination.impossible(outcome, "We could not.")
        if outcome == "crashed":
            return Examination([Finding(outcome, "It stopped.")])
        faults = [] if outcome == "right" else [Finding(outcome, "It is wrong.")]
        return Examination(faults, checked=list(CHECKS), trainings=[TrainingSummary("Maze")])

    monkeypatch.setattr(Examiner, "examine", examine)
    return seen


def program(outcome, imports=""):
    return f"{imports}\ngamma = 1\n# {outcome}"


@pytest.mark.parametrize(
    ("outcomes", "status", "counted", "needs_person"),
    [
        (["no-discount", "right"], "pass", "1.py", True),
        (["crashed", "right"], "pass", "1.py", False),
        (["no-discount", "never-explores"], "fail", "1.py", False),
        (["cannot-run", "no-discount"], "fail", "1.py", False),
        (["crashed", "cannot-run"], "unexamined", "1.py", True),
        (["no-training", "crashed"], "fail", "1.py", True),
    ],
)
def test_a_students_best_program_counts(requests, capsys, outcomes, status, counted, needs_person):
    files = {f"ada/{number}.py": program(outcome) for number, outcome in enumerate(outcomes)}
    ada, _ = marked(capsys, write_folder("class", files | {"bob/": ""}))["students"]
    assert (ada["status"], Path(ada["marked"]).name) == (status, counted)
    assert bool(ada["review"]) == needs_person


def test_a_helper_is_examined_only_if_no_program_could_be(requests, capsys):
    files = {
        "ada/main.py": program("right", "import brain"),
        "ada/brain.py": program("no-discount"),
        "ada/draw.py": "import turtle",
        "bob/main.py": program("cannot-run", "from brain import x"),
        "bob/brain.py": program("right"),
    }
    result = marked(capsys, write_folder("class", files))
    assert [Path(one["file"]).parts[1:] for one in result["agents"]] == [
        ("ada", "main.py"),
        ("bob", "brain.py"),
    ]
    assert len(requests) == 3


def test_the_same_files_are_examined_once_but_not_with_other_data(requests, capsys):
    files = {f"{name}/q.py": program("right") for name in ("ada", "bob", "cy")}
    files |= {"ada/map.txt": "SG", "bob/map.txt": "SG", "cy/map.txt": "S.G"}
    result = marked(capsys, write_zip("class", files))
    assert [one["score"] for one in result["students"]] == [1, 1, 1] and len(requests) == 2


def test_the_table_has_every_student_and_says_who_needs_a_person(requests, capsys):
    files = {"ada.py": program("right"), "bob.py": program("no-discount"), "utils.py": ""}
    write_folder("class", files | {"cy.zip": zipped({"../q.py": ""}), "w.toml": "update = 5"})
    status, out, _ = command(capsys, "mark", "class", "--weights", "class/w.toml")
    assert status == 1
    assert out.splitlines()[:4] == [
        "student  status       points  update  ending  exploring  loop  learned",
        "ada      pass          65/65     6.5    19.5       19.5  19.5        -",
        "bob      FAIL        58.5/65       0    19.5       19.5  19.5        -  no-discount",
        "cy       unexamined                                                     refused",
    ]
    assert "cy: We did not open it, as q.py points outside its zip." in out
    assert "utils.py" in out and "Of 3 students, 1 passed, 1 failed, and 1 could not" in out


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")
def test_odd_file_names_reach_the_csv_as_text(requests, capsys):
    names = [os.fsdecode(b"Jos\xe9.py"), "\x1b[2J.py", " =1+1.py"]
    write_folder("class", dict.fromkeys(names, program("right")))
    assert command(capsys, "mark", "class", "--csv", "marks.csv", "--feedback", "pages")[0] == 0
    text = Path("marks.csv").read_text("utf-8")
    assert [row["name"] for row in csv.DictReader(io.StringIO(text))] == [
        "'=1+1",
        "José",
        "\ufffd[2J",
    ]
    assert "\x1b" not in text and len(list(Path("pages").iterdir())) == 3


def test_marking_again_replaces_our_pages_but_not_one_that_the_teacher_edited(requests, capsys):
    write_folder("class", {"ada.py": program("no-discount"), "bob.py": program("right")})
    words = ["mark", "class", "--feedback", "class/pages"]
    command(capsys, *words)
    write_folder("class", {"ada.py": program("right")})
    assert command(capsys, *words)[0] == 0
    assert "100 of 100 points" in Path("class/pages/ada.html").read_text("utf-8")
    Path("class/pages/ada.html").write_text("Well done")
    status, _, error = command(capsys, *words)
    assert status == 2 and "--overwrite" in error
    assert Path("class/pages/ada.html").read_text() == "Well done"


def test_for_gradescope_a_folder_is_one_student(requests, capsys):
    write_folder("submission", {"a.py": program("no-training"), "src/q.py": program("right")})
    assert command(capsys, "mark", "submission", "--gradescope")[0] == 0
    assert json.loads(Path("results.json").read_text())["score"] == 100
    write_folder("class", {"ada_1_2_q.py": "", "bob_3_4_q.py": ""})
    assert "a whole class" in command(capsys, "mark", "class", "--gradescope", "r.json")[2]


class CrowdedExaminer(Examiner):
    """Each examination runs out of time, in one way or the other, unless it runs alone."""

    def __init__(self):
        super().__init__()
        self.at_work = []
        self.most_at_once = 0

    def examine(self, request, subject=None):
        self.at_work.append(threading.get_ident())
        company = len(self.at_work)
        time.sleep(0.01)
        company = max(company, len(self.at_work))
        self.most_at_once = max(self.most_at_once, company)
        self.at_work.pop()
        if company == 1:
            return Examination()
        if int(request.file) % 2:
            return Examination(ran_out_of_time=True)
        return Examination.impossible("timed-out", "")


@pytest.mark.parametrize("cores", [1, 4])
def test_24_workers_use_only_our_cores_and_a_time_out_is_retried_alone(cores, monkeypatch):
    monkeypatch.setattr(marking_process, "usable_cores", lambda: cores)
    examiner = CrowdedExaminer()
    requests = [(Request(str(number)), None) for number in range(24)]
    assert examiner.examine_all(requests, 24, lambda done: True) == [Examination()] * 24
    assert examiner.most_at_once <= cores and (cores == 1 or examiner.most_at_once > 1)


def test_stopping_kills_what_is_running():
    Path("endless.py").write_text("while True: pass")
    examiner = Examiner()
    request = Request(str(Path("endless.py").absolute()), seconds=600)
    with pytest.raises(StoppedError):
        examiner.examine_all([(request, None)] * 3, None, lambda done: False)
    assert not examiner._running
