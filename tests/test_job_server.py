"""Each job gets a fresh process in its own folder, whether or not the server can copy itself."""

import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

from robotgrid.processes import JobServer
from tests.running import is_running

SERVER = """
import os
from robotgrid import processes

if os.environ["COPIES"] == "no":
    processes.can_fork = lambda: False
jobs_done = []
processes.serve_jobs(lambda folder: exec(open("job.py").read()))
"""
ENDLESS = "open('pid', 'w').write(str(os.getpid())); sum(range(10**12))"  # no thread can stop it


@pytest.fixture(params=["yes", "no"], ids=["copies", "no copies"])
def start(request, monkeypatch, tmp_path):
    Path("served.py").write_text(SERVER)
    monkeypatch.syspath_prepend(tmp_path)
    return lambda: JobServer("served", {"COPIES": request.param, "PYTHONHASHSEED": "0"})


def job(name, code):
    folder = Path(name).absolute()
    folder.mkdir()
    (folder / "job.py").write_text(code)
    return folder


def test_a_job_has_its_own_folder_status_and_variables_and_prints_to_nobody(start):
    code = (
        "jobs_done.append(1); print(99, flush=True); import sys\n"
        "open('seen', 'w').write(f'{jobs_done} {sys.flags.hash_randomization} {sys.stdin.read()}')"
    )
    server = start()
    for name, status in [("first", 7), ("naïve", 0), ("third", 3)]:
        if not server.is_alive:
            server.close()
            server = start()
        assert server.run(job(name, f"{code}\nos._exit({status})"), 60) == status
        assert Path(name, "seen").read_text() == "[1] 0 "
    server.close()
    assert not server.is_alive


def test_a_job_that_takes_too_long_is_given_up(start):
    with closing(start()) as server:
        assert server.run(job("endless", ENDLESS), 0.2) is None
        assert not server.is_alive


def test_stopping_ends_a_job_that_cannot_end_itself(start):
    folder = job("endless", ENDLESS)
    with closing(start()) as server:
        waiting = threading.Thread(target=server.run, args=(folder, 60))
        waiting.start()
        while waiting.is_alive() and not any(file.read_text() for file in folder.glob("pid")):
            time.sleep(0.01)
        server.stop()
        waiting.join()
    assert not is_running((folder / "pid").read_text())
